//! Copilot's raw messages, whose roles and part types are numbers.

use serde_json::{Value, json};

use super::{CallAt, Part, Shape, TextAt, function_calls, marker};
use crate::loose::{Loose, excerpt};
use crate::section_kind::SectionKind;

pub(super) struct Copilot;

impl Shape for Copilot {
    fn kind(&self, message: &Value) -> SectionKind {
        let name = message["name"].text().to_lowercase();
        match message["role"].as_u64() {
            Some(0) => SectionKind::System,
            Some(1) if name.contains("history") => SectionKind::History,
            Some(1) if name.contains("context") => SectionKind::Context,
            Some(1) if name.contains("prediction") => SectionKind::Prediction,
            Some(1) => SectionKind::User,
            Some(2) => SectionKind::Assistant,
            Some(3) => SectionKind::Tool,
            _ => SectionKind::Other,
        }
    }

    fn text_at(&self, _: &Value) -> TextAt {
        TextAt::Parts("/content")
    }

    fn part(&self, part: &Value) -> Part {
        match part["type"].as_u64() {
            Some(0) => {
                let url = part["imageUrl"]["url"].as_str().unwrap_or("about:blank");
                Part::Marker(format!("![image]({url})"))
            }
            Some(1) => Part::Text,
            Some(2) => Part::Marker(match &part["value"] {
                Value::String(text) => text.clone(),
                other => format!("<opaquePart {} />", excerpt(&other.to_string())),
            }),
            Some(3) => Part::Marker(match part["cacheType"].as_str() {
                Some(kind) => format!("<cacheBreakpoint type=\"{kind}\" />"),
                None => "<cacheBreakpoint />".to_owned(),
            }),
            Some(4) => marker("document"),
            _ => Part::Unknown,
        }
    }

    fn empty_part(&self, _: &Value) -> Value {
        json!({"type": 1, "text": ""})
    }

    fn calls(&self, message: &Value) -> Vec<CallAt> {
        function_calls(message, "toolCalls")
    }

    fn answers(&self, message: &Value) -> Option<String> {
        (message["role"] == 3).then(|| message["toolCallId"].text().to_owned())
    }
}
