//! The items of OpenAI's Responses API, which Codex also records.

use serde_json::{Value, json};

use super::{CallAt, Part, Shape, TextAt, kind_of_role, marker};
use crate::loose::Loose;
use crate::section_kind::SectionKind;

pub(super) struct Responses;

impl Shape for Responses {
    fn kind(&self, item: &Value) -> SectionKind {
        match item["type"].text() {
            "" | "message" => kind_of_role(item),
            "reasoning" => SectionKind::Reasoning,
            "compaction" | "compaction_summary" | "context_compaction" | "item_reference" => {
                SectionKind::History
            }
            "additional_tools" => SectionKind::Metadata,
            "agent_message" => SectionKind::Context,
            name if name.ends_with("_call") => SectionKind::Assistant,
            name if name.ends_with("_output") => SectionKind::Tool,
            _ => SectionKind::Other,
        }
    }

    fn text_at(&self, item: &Value) -> TextAt {
        let has = |field: &str| !item[field].items().is_empty();
        match self.kind(item) {
            SectionKind::Reasoning if has("content") => TextAt::Parts("/content"),
            SectionKind::Reasoning if has("summary") => TextAt::Parts("/summary"),
            SectionKind::Reasoning => TextAt::Fixed("[encrypted reasoning]"),
            SectionKind::History if item["type"] == "item_reference" => {
                TextAt::Fixed("[an item that the server holds]")
            }
            SectionKind::History => TextAt::Fixed("[encrypted summary of the earlier history]"),
            _ if item["type"].text().ends_with("_call") => TextAt::Fixed(""),
            SectionKind::Tool | SectionKind::Metadata if has("tools") => TextAt::Json("/tools"),
            SectionKind::Tool if item["output"].is_object() => TextAt::Json("/output"),
            SectionKind::Tool if item.get("role").is_none() => TextAt::Parts("/output"),
            SectionKind::Other if item.get("content").is_none() => {
                TextAt::Fixed("[an item of an unknown type; the payload has it]")
            }
            _ => TextAt::Parts("/content"),
        }
    }

    fn part(&self, part: &Value) -> Part {
        match part["type"].text() {
            "input_text" | "output_text" | "summary_text" | "reasoning_text" | "text" => Part::Text,
            "input_image" => marker("image"),
            "input_audio" => marker("audio"),
            "input_file" => marker("file"),
            "encrypted_content" => marker("encrypted content"),
            "refusal" => marker(&format!("refusal: {}", part["refusal"].text())),
            _ => Part::Unknown,
        }
    }

    fn empty_part(&self, item: &Value) -> Value {
        let kind = if item["role"] == "assistant" { "output_text" } else { "input_text" };
        json!({"type": kind, "text": ""})
    }

    fn calls(&self, item: &Value) -> Vec<CallAt> {
        let Some(tool) = item["type"].text().strip_suffix("_call") else {
            return Vec::new();
        };
        let fields = ["arguments", "input", "action", "operation", "queries", "code"];
        let field = fields.into_iter().find(|field| item.get(field).is_some());
        vec![CallAt {
            // A tool that the server runs has no `call_id`, and no item for its result.
            id: item["call_id"].text().to_owned(),
            name: item["name"].as_str().unwrap_or(tool).to_owned(),
            arguments: format!("/{}", field.unwrap_or(fields[0])),
        }]
    }

    fn answers(&self, item: &Value) -> Option<String> {
        (self.kind(item) == SectionKind::Tool).then(|| item["call_id"].text().to_owned())
    }
}
