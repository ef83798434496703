//! OpenAI's Chat Completions messages.

use serde_json::Value;

use super::{CallAt, Part, Shape, TextAt, function_calls, kind_of_role, marker};
use crate::loose::Loose;
use crate::section_kind::SectionKind;

pub(super) struct OpenaiChat;

impl Shape for OpenaiChat {
    fn kind(&self, message: &Value) -> SectionKind {
        kind_of_role(message)
    }

    fn text_at(&self, _: &Value) -> TextAt {
        TextAt::Parts("/content")
    }

    fn part(&self, part: &Value) -> Part {
        match part["type"].text() {
            "text" => Part::Text,
            "image_url" | "image" => marker("image"),
            "input_audio" => marker("audio"),
            "file" | "document" => marker("file"),
            "refusal" => marker(&format!("refusal: {}", part["refusal"].text())),
            _ => Part::Unknown,
        }
    }

    fn calls(&self, message: &Value) -> Vec<CallAt> {
        // The older form has one call, which its name pairs with its result.
        let older = message["function_call"]["name"].name().map(|name| CallAt {
            id: name.clone(),
            name,
            arguments: "/function_call/arguments".to_owned(),
        });
        function_calls(message, "tool_calls").into_iter().chain(older).collect()
    }

    fn answers(&self, message: &Value) -> Option<String> {
        match message["role"].text() {
            "tool" => Some(message["tool_call_id"].text().to_owned()),
            "function" => Some(message["name"].text().to_owned()),
            _ => None,
        }
    }
}
