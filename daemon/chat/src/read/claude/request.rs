//! From Claude Code's records to a request in Anthropic's form.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::prompt;
use crate::dialect::Dialect;
use crate::loose::Loose;
use crate::model::{Place, Request};
use crate::note::NoteCode;
use crate::read::Tally;
use crate::read::body::COMPACTED;
use crate::read::transcript::note_reconstruction;
use crate::section_kind::SectionKind;

pub(super) fn build(model: Option<&str>, mut records: Vec<Value>) -> Request {
    let mut request = Request::new(Dialect::Anthropic, json!({"model": model}));
    let mut snapshot = |field: &str| {
        let attachments = records.iter_mut().rev().filter_map(|each| each.get_mut("attachment"));
        let mut snapshots = attachments.filter(|each| each["type"] == "prompt_snapshot");
        snapshots.find(|each| !each[field].items().is_empty()).map(|each| each[field].take())
    };
    let (system, tools) = (snapshot("systemPrompt"), snapshot("tools"));
    note_reconstruction(
        &mut request,
        match (&system, &tools) {
            (None, _) => "the system prompt, the tool definitions and some reminders",
            (_, None) => "the tool definitions and the request's settings",
            _ => "the request's settings",
        },
    );
    if let Some(system) = system {
        let blocks = system.into_items().into_iter();
        let blocks: Value =
            blocks.map(|text| request.dialect.as_part(&Value::Null, text)).collect();
        let message = json!({"role": "system", "content": blocks});
        request.push_at(Place::Field("system".to_owned()), message, None);
    }
    if let Some(tools) = tools {
        request.frame["tools"] = tools;
    }
    clear_results(&mut request, &mut records);
    // Versions that record how they worded attachments sent none of those that have no wording.
    let has_wordings = records.iter().any(|record| record.get("rendered").is_some());
    let mut unworded = Tally::default();
    for mut record in records {
        let (role, kind, content) = match record["type"].text() {
            "assistant" if record["isApiErrorMessage"] == true => continue,
            "assistant" => ("assistant", None, record.pluck("/message/content")),
            "user" => ("user", Some(user_kind(&record)), record.pluck("/message/content")),
            "system" if record["subtype"] == "compact_boundary" => {
                request.note(NoteCode::Trimmed, COMPACTED);
                continue;
            }
            "system" if record["subtype"] == "local_command" => {
                ("user", Some(SectionKind::Context), record.pluck("/content"))
            }
            "attachment" => {
                let (kind, content) = attachment(&mut record);
                let name = record["attachment"]["type"].text();
                if content.is_null() && !has_wordings && !is_never_sent(name) {
                    unworded.add(name);
                }
                ("user", Some(kind), content)
            }
            _ => continue,
        };
        if content.is_string() || !content.items().is_empty() {
            request.append(json!({"role": role, "content": content}), kind);
        }
    }
    let predicate = "left out, since the transcript does not record the wording";
    request.notes.extend(unworded.warning(NoteCode::UnwordedAttachments, "attachment", predicate));
    request
}

pub(super) fn has_content(message: &Value) -> bool {
    message["content"].is_string() || message["content"].is_array()
}

fn user_kind(record: &Value) -> SectionKind {
    if record["isCompactSummary"] == true {
        SectionKind::History
    } else if prompt(record).is_some() {
        SectionKind::User
    } else {
        SectionKind::Context
    }
}

/// What an attachment is, and its content if that is known.
fn attachment(record: &mut Value) -> (SectionKind, Value) {
    let attached = &record["attachment"];
    let is_typed = attached["type"] == "queued_command"
        && attached["isMeta"] != true
        && attached["commandMode"].as_str().is_none_or(|mode| mode == "prompt");
    let mut parts = match attached["type"].text() {
        _ if record["rendered"].is_array() => {
            let wordings = record.pluck("/rendered").into_items().into_iter();
            wordings.flat_map(|mut each| each.pluck("/content").into_items()).collect()
        }
        "queued_command" => record.pluck("/attachment/prompt").into_items(),
        "hook_additional_context" => record.pluck("/attachment/content").into_items(),
        _ => Vec::new(),
    };
    for part in &mut parts {
        *part = Dialect::Anthropic.as_part(&Value::Null, part.take());
    }
    let content = if parts.is_empty() { Value::Null } else { parts.into() };
    (if is_typed { SectionKind::User } else { SectionKind::Context }, content)
}

fn is_never_sent(attachment: &str) -> bool {
    matches!(
        attachment,
        "prompt_snapshot" | "command_permissions" | "hook_success" | "hook_non_blocking_error"
    )
}

/// Empties the tool results that a small compaction dropped.
fn clear_results(request: &mut Request, records: &mut [Value]) {
    let mut dropped = HashSet::new();
    for record in records.iter_mut().rev() {
        let ids = record["microcompactMetadata"]["compactedToolIds"].items();
        dropped.extend(ids.iter().filter_map(Loose::name));
        let blocks = record.pointer_mut("/message/content").and_then(Value::as_array_mut);
        for block in blocks.into_iter().flatten() {
            if dropped.contains(block["tool_use_id"].text()) {
                block["content"] = "[cleared to save room]".into();
                request.note(
                    NoteCode::Trimmed,
                    "Older tool results were trimmed before this request.",
                );
            }
        }
    }
}
