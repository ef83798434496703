//! The contents of a Gemini request.

use serde_json::{Value, json};

use super::{CallAt, Part, Shape, TextAt, kind_of_role, marker};
use crate::loose::Loose;
use crate::section_kind::SectionKind;

pub(super) struct Gemini;

impl Shape for Gemini {
    fn parts_field(&self) -> &'static str {
        "parts"
    }

    fn kind(&self, message: &Value) -> SectionKind {
        kind_of_role(message)
    }

    fn stands_alone(&self, part: &Value) -> Option<SectionKind> {
        let thought = (part["thought"] == true).then_some(SectionKind::Reasoning);
        part.get("functionResponse").map(|_| SectionKind::Tool).or(thought)
    }

    fn text_at(&self, message: &Value) -> TextAt {
        let Some(result) = message["parts"][0].get("functionResponse") else {
            return TextAt::Parts("/parts");
        };
        let response = &result["response"];
        let is_only = |field: &str| {
            response[field].is_string() && response.as_object().is_some_and(|all| all.len() == 1)
        };
        if is_only("output") {
            TextAt::Parts("/parts/0/functionResponse/response/output")
        } else if is_only("error") {
            TextAt::Parts("/parts/0/functionResponse/response/error")
        } else {
            TextAt::Json("/parts/0/functionResponse/response")
        }
    }

    fn part(&self, part: &Value) -> Part {
        if part["text"].is_string() {
            Part::Text
        } else if part["functionCall"].is_object() {
            Part::Call
        } else if let Some(data) = part.get("inlineData").or(part.get("fileData")) {
            marker(data["mimeType"].as_str().unwrap_or("file"))
        } else {
            Part::Unknown
        }
    }

    fn empty_part(&self, _: &Value) -> Value {
        json!({"text": ""})
    }

    fn calls(&self, message: &Value) -> Vec<CallAt> {
        let call = |(position, part): (usize, &Value)| {
            part.get("functionCall").map(|call| CallAt {
                id: id(call),
                name: call["name"].text().to_owned(),
                arguments: format!("/parts/{position}/functionCall/args"),
            })
        };
        message["parts"].items().iter().enumerate().filter_map(call).collect()
    }

    fn answers(&self, message: &Value) -> Option<String> {
        message["parts"][0].get("functionResponse").map(id)
    }
}

/// Ids are optional, and without one a call and its result are paired by name.
fn id(function: &Value) -> String {
    function["id"].as_str().unwrap_or(function["name"].text()).to_owned()
}
