//! From Codex's records to a request in the form of the Responses API.

use serde_json::{Value, json};

use crate::dialect::Dialect;
use crate::loose::Loose;
use crate::model::{Place, Request};
use crate::note::NoteCode;
use crate::read::body::COMPACTED;
use crate::read::transcript::note_reconstruction;
use crate::section_kind::SectionKind;

const DIALECT: Dialect = Dialect::Responses;

pub(super) fn build(meta: &Value, model: Option<&str>, mut records: Vec<Value>) -> Request {
    let mut request = Request::new(DIALECT, json!({"model": model}));
    let base = &meta["base_instructions"];
    let instructions =
        [&base["text"], base, &meta["instructions"]].into_iter().find_map(Value::as_str);
    // For newer models, the tools and the system prompt are items like any other.
    let has_own_preamble = records.iter().map(|record| &record["payload"]).any(|payload| {
        let mut items = payload["replacement_history"].items().iter().chain([payload]);
        items.any(|item| item["type"] == "additional_tools")
    });
    note_reconstruction(
        &mut request,
        match instructions {
            _ if has_own_preamble => {
                "the request's options, and may hold more of a long tool result than was sent"
            }
            Some(_) => {
                "the tool definitions, and may hold more of the system prompt or of a long tool \
                 result than was sent"
            }
            None => "the system prompt and the tool definitions",
        },
    );
    if let Some(text) = instructions.filter(|text| !text.is_empty() && !has_own_preamble) {
        let message = json!({"role": "system", "content": text});
        request.push_at(Place::Field("instructions".to_owned()), message, None);
    }
    let is_compacted = records.first().is_some_and(|first| first["type"] == "compacted");
    if let Some(earlier) = meta["history_base"]["thread_id"].name().filter(|_| !is_compacted) {
        let message =
            format!("This replay is partial: its earlier history is in rollout {earlier}.");
        request.note(NoteCode::PartialHistory, message);
    }
    let typed = merge_prompts(&mut records);
    for (mut record, is_typed) in records.into_iter().zip(typed) {
        let payload = record.pluck("/payload");
        match record["type"].text() {
            "compacted" => push_compaction(&mut request, payload),
            "response_item" => push(&mut request, payload, is_typed.then_some(SectionKind::User)),
            _ => {}
        }
    }
    request
}

/// What the user typed, if that is what an event reports.
pub(super) fn typed(event: &Value) -> Option<String> {
    let item = &event["item"];
    match event["type"].text() {
        "user_message" => Some(event["message"].text().to_owned()),
        "item_completed" if item["type"] == "UserMessage" => {
            let parts = item["content"].items().iter().chain([item]);
            Some(parts.map(|part| part["text"].text()).collect())
        }
        _ => None,
    }
}

/// Whether a user's item looks like context that Codex added: all of it within one tag.
pub(super) fn is_injected(text: &str) -> bool {
    let text = text.trim();
    let is_tag = text.strip_prefix('<').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    is_tag && text.ends_with('>') || text.starts_with("# AGENTS.md instructions")
}

/// A prompt is recorded as an item and as an event, in either order. This makes an item of an
/// event that has none, and says which records were typed.
fn merge_prompts(records: &mut [Value]) -> Vec<bool> {
    let mut is_typed = vec![false; records.len()];
    for position in 0..records.len() {
        let Some(text) = typed(&records[position]["payload"]) else { continue };
        let item_text = |at: usize| {
            let item = &records.get(at).filter(|_| !is_typed[at])?["payload"];
            (item["role"] == "user").then(|| DIALECT.text(item))
        };
        let near = || position.checked_sub(1).into_iter().chain([position + 1]);
        let twin = near()
            .find(|&at| item_text(at).is_some_and(|item| item.contains(text.trim())))
            .or_else(|| near().find(|&at| item_text(at).is_some_and(|item| !is_injected(&item))));
        if twin.is_none() {
            records[position] = json!({"type": "response_item", "payload": user_item(&text)});
        }
        is_typed[twin.unwrap_or(position)] = true;
    }
    is_typed
}

fn push_compaction(request: &mut Request, mut compaction: Value) {
    request.note(NoteCode::Trimmed, COMPACTED);
    let replacement = compaction.pluck("/replacement_history");
    let summary = compaction["message"].text();
    if !replacement.is_array() {
        request.note(
            NoteCode::PartialHistory,
            "This replay is partial: the rollout does not say which earlier prompts were kept.",
        );
        return push(request, user_item(summary), Some(SectionKind::History));
    }
    let is_chat = |item: &Value| item.is_object() && item["type"] != "ghost_snapshot";
    for item in replacement.into_items().into_iter().filter(is_chat) {
        let is_summary = !summary.is_empty() && DIALECT.text(&item).contains(summary);
        push(request, item, is_summary.then_some(SectionKind::History));
    }
}

fn push(request: &mut Request, item: Value, kind: Option<SectionKind>) {
    let is_context = || item["role"] == "user" && is_injected(&DIALECT.text(&item));
    let kind = kind.or_else(|| is_context().then_some(SectionKind::Context));
    request.push_at(Place::Message(request.sections.len()), item, kind);
}

fn user_item(text: &str) -> Value {
    json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
}
