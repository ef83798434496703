//! The body of a request to OpenAI or Anthropic.

use debrief_model::error::Result;
use serde_json::{Value, json};

use super::document::{check, push_all};
use crate::dialect::Dialect;
use crate::loose::Loose;
use crate::model::{Format, Origin, Place, Request, Section};
use crate::note::NoteCode;
use crate::section_kind::SectionKind;

pub(super) fn read(mut body: Value, origin: Origin) -> Result<Request> {
    let (dialect, format, system) = if body.get("input").is_some() {
        (Dialect::Responses, Format::OpenaiResponses, Some("instructions"))
    } else if is_anthropic(&body) {
        (Dialect::Anthropic, Format::AnthropicMessages, Some("system"))
    } else {
        (Dialect::OpenaiChat, Format::OpenaiChat, None)
    };
    let mut request = Request::new(dialect, Value::Null);
    request.origin = Origin { format, model: body["model"].name(), ..origin };
    let is_given = |field: &&str| !body[field].is_null() && body[field] != "";
    let list = dialect.list_field();
    let prompt = Some(list).filter(|_| dialect == Dialect::Responses && body[list].is_string());
    for (field, role) in [(system.filter(is_given), "system"), (prompt, "user")] {
        let Some(field) = field else { continue };
        let message = json!({"role": role, "content": body[field].take()});
        check(dialect, &message, field)?;
        request.push_at(Place::Field(field.to_owned()), message, None);
    }
    if prompt.is_none() {
        push_all(&mut request, body[list].take(), list)?;
    }
    let is_reference = |section: &&Section| section.original["type"] == "item_reference";
    let references = request.sections.iter().filter(is_reference).count();
    let summaries =
        request.sections.iter().filter(|section| section.kind == SectionKind::History).count();
    if summaries > references {
        request.note(NoteCode::Trimmed, COMPACTED);
    }
    let held = ["previous_response_id", "conversation"].iter().any(|key| !body[key].is_null());
    if held || references > 0 {
        request.note(
            NoteCode::PartialHistory,
            "This replay is partial: the request refers to history that only the server holds.",
        );
    }
    if body["truncation"] == "auto" {
        request
            .note(NoteCode::Trimmed, "The request lets the server trim its oldest items to fit.");
    }
    request.frame = body;
    Ok(request)
}

pub(super) const COMPACTED: &str =
    "The earlier history was trimmed by compaction: the model saw a summary in its place.";

/// A body with nothing but text fits both APIs, and reads the same as either.
fn is_anthropic(body: &Value) -> bool {
    let is_own = |block: &Value| {
        let name = block["type"].text();
        block.get("source").is_some()
            || ["tool_use", "tool_result", "thinking", "compaction"]
                .iter()
                .any(|own| name.ends_with(own))
    };
    let mut blocks = body["messages"].items().iter().flat_map(|message| message["content"].items());
    body.get("system").is_some()
        || blocks.any(is_own)
        || body["tools"].items().iter().any(|tool| tool.get("input_schema").is_some())
}
