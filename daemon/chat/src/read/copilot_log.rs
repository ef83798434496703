//! Copilot's `.chatreplay.json`: for each prompt, a log of requests and tool calls.

use debrief_model::error::Result;
use debrief_proto::replay::Turn;
use serde_json::{Value, json};

use super::document::{Document, push_all};
use super::editable::{location, note_trimming};
use super::{Tally, misshapen};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt};
use crate::model::{Format, Origin, Place, Request};
use crate::note::NoteCode;
use crate::parity;

/// The entries of one typed prompt, each with its place in the file.
struct Prompt<'a> {
    text: &'a str,
    logs: Vec<(String, &'a Value)>,
}

pub(super) fn read(export: Value, origin: &Origin) -> Result<Document> {
    let mut document = Document::default();
    let list = &mut document.list;
    (list.format, list.session_id) = (Format::CopilotLog, origin.session.clone());
    let mut unknown = Tally::default();
    for prompt in prompts(&export)? {
        let mut calls = 0;
        for (_, log) in &prompt.logs {
            match log["kind"].text() {
                "toolCall" => {
                    calls += 1;
                    list.tool_results += usize::from(!log["response"].is_null());
                }
                "request" | "element" => {}
                other => unknown.add(other),
            }
        }
        list.tool_calls += calls;
        let requests: Vec<_> = prompt.logs.iter().filter(|(_, log)| is_request(log)).collect();
        // Titles, summaries and subagents are logged under the same prompt, with other names.
        let in_chat = requests.iter().rfind(|(_, log)| log["name"].text().starts_with("panel/"));
        let Some((place, fullest)) = in_chat.or(requests.last()) else { continue };
        let (first, index) = (requests[0].1, list.turns.len() + 1);
        let id = request_id(first).filter(|id| list.turns.iter().all(|turn| turn.id != *id));
        list.turns.push(Turn {
            index,
            id: id.unwrap_or_else(|| format!("turn-{index}")),
            prompt: excerpt(prompt.text),
            time: first["metadata"]["startTime"].name(),
            live: true,
            tool_calls: calls,
        });
        document.extents.push((index - 1, None));
        document.requests.push(request(fullest, place, origin));
    }
    list.warnings.extend(unknown.unknown_records());
    for request in document.requests.iter_mut().flatten() {
        request.notes.extend(unknown.unknown_records());
    }
    Ok(document)
}

fn prompts(export: &Value) -> Result<Vec<Prompt<'_>>> {
    let entries = match export.get("prompts") {
        Some(entries) => entries.as_array().ok_or_else(|| misshapen("prompts", "is not a list"))?,
        None => std::slice::from_ref(export),
    };
    let mut prompts: Vec<Prompt> = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let place = match export.get("prompts") {
            Some(_) => format!("prompts[{position}].logs"),
            None => "logs".to_owned(),
        };
        let logs = entry["logs"].as_array().ok_or_else(|| misshapen(&place, "is not a list"))?;
        let placed = logs.iter().enumerate().map(|(at, log)| (format!("{place}[{at}]"), log));
        let text = entry["prompt"].text();
        // One typed prompt can span entries; the same words typed again begin a new request.
        let first = logs.iter().find(|log| log["kind"] != "element");
        let continues = |last: &&mut Prompt| {
            let is_same = |first: &Value| {
                let id = &first["metadata"]["requestId"];
                last.logs
                    .iter()
                    .any(|(_, log)| is_request(log) && log["metadata"]["requestId"] == *id)
            };
            last.text == text && first.is_none_or(|first| !is_request(first) || is_same(first))
        };
        match prompts.last_mut().filter(continues) {
            Some(last) => last.logs.extend(placed),
            None => prompts.push(Prompt { text, logs: placed.collect() }),
        }
    }
    Ok(prompts)
}

fn is_request(log: &Value) -> bool {
    log["kind"] == "request" && !log["requestMessages"].is_null()
}

fn request_id(log: &Value) -> Option<String> {
    log["metadata"]["requestId"].name().or_else(|| log["id"].name())
}

fn request(log: &Value, place: &str, origin: &Origin) -> Result<Request> {
    let (metadata, messages) = (&log["metadata"], &log["requestMessages"]["messages"]);
    let mut frame = json!({"model": metadata["model"], "messages": null});
    for field in ["tools", "postOptions"].into_iter().filter(|field| !metadata[field].is_null()) {
        frame[field] = metadata[field].clone();
    }
    let mut request = Request::new(Dialect::Copilot, frame);
    request.origin = Origin {
        format: Format::CopilotLog,
        location: location(&metadata["location"]),
        request: request_id(log).unwrap_or_default(),
        model: metadata["model"].name(),
        ..origin.clone()
    };
    push_all(&mut request, messages.clone(), &format!("{place}.requestMessages.messages"))?;
    request.last_logged_hash = Some(parity::hash(messages.items()));
    let tokens = metadata["usage"]["prompt_tokens"].as_u64().unwrap_or(0);
    note_trimming(&mut request, tokens, &metadata["maxPromptTokens"]);
    let response = &log["response"];
    let answer: String = response["message"].clone().into_items().iter().map(Loose::text).collect();
    if !answer.is_empty() {
        let message = json!({"role": 2, "content": [{"type": 1, "text": answer}]});
        request.push_at(Place::Answer, message, None);
    }
    match response["type"].text() {
        "truncated" => request.note(NoteCode::AnswerCut, "The model's answer was cut short."),
        "canceled" => request.note(NoteCode::NoAnswer, "The request was cancelled."),
        "failure" => {
            let reason = excerpt(response["reason"].text());
            request.note(NoteCode::NoAnswer, format!("The request failed: {reason}"));
        }
        _ => {}
    }
    Ok(request)
}
