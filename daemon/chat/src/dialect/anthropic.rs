//! Anthropic's messages, which Claude Code also records.

use serde_json::Value;

use super::{CallAt, Part, Shape, TextAt, kind_of_role, marker};
use crate::loose::Loose;
use crate::section_kind::SectionKind;

pub(super) struct Anthropic;

impl Shape for Anthropic {
    fn kind(&self, message: &Value) -> SectionKind {
        kind_of_role(message)
    }

    fn stands_alone(&self, block: &Value) -> Option<SectionKind> {
        match block["type"].text() {
            "thinking" | "redacted_thinking" => Some(SectionKind::Reasoning),
            "compaction" => Some(SectionKind::History),
            name if name.ends_with("tool_result") => Some(SectionKind::Tool),
            _ => None,
        }
    }

    fn text_at(&self, message: &Value) -> TextAt {
        let block = &message["content"][0];
        match block["type"].text() {
            "thinking" if !block["thinking"].text().is_empty() => {
                TextAt::Parts("/content/0/thinking")
            }
            "thinking" | "redacted_thinking" => TextAt::Fixed("[encrypted reasoning]"),
            "compaction" | "tool_result" | "mcp_tool_result" => TextAt::Parts("/content/0/content"),
            name if name.ends_with("_tool_result") => TextAt::Json("/content/0/content"),
            _ => TextAt::Parts("/content"),
        }
    }

    fn part(&self, block: &Value) -> Part {
        match block["type"].text() {
            "text" => Part::Text,
            "tool_reference" => marker(&format!("tool: {}", block["tool_name"].text())),
            name @ ("image" | "document" | "search_result" | "container_upload" | "fallback") => {
                marker(name)
            }
            name if name.ends_with("tool_use") => Part::Call,
            _ => Part::Unknown,
        }
    }

    fn calls(&self, message: &Value) -> Vec<CallAt> {
        let blocks = message["content"].items().iter().enumerate();
        let calls = blocks.filter(|(_, block)| matches!(self.part(block), Part::Call));
        let call = |(position, block): (usize, &Value)| CallAt {
            id: block["id"].text().to_owned(),
            name: block["name"].text().to_owned(),
            arguments: format!("/content/{position}/input"),
        };
        calls.map(call).collect()
    }

    fn answers(&self, message: &Value) -> Option<String> {
        let block = &message["content"][0];
        (self.stands_alone(block) == Some(SectionKind::Tool))
            .then(|| block["tool_use_id"].text().to_owned())
    }
}
