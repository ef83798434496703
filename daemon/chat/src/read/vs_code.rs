//! A chat that VS Code has exported: each prompt with what was shown, and for an agent's also what
//! was sent.

use serde_json::{Value, json};

use super::Head;
use super::body::COMPACTED;
use super::input::Span;
use super::transcript::{Agent, Link, Outline, note_reconstruction, time_of};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt};
use crate::model::{Place, Request};
use crate::note::NoteCode;
use crate::section_kind::SectionKind;

const USER: u8 = 1;
const ASSISTANT: u8 = 2;
const TOOL: u8 = 3;

pub(super) struct VsCode;

pub(super) fn is_export(record: &Value) -> bool {
    let has = |field: &str| record.get(field).is_some();
    record["requests"].is_array() && (has("responderUsername") || has("initialLocation"))
}

impl Agent for VsCode {
    fn scan(&mut self, outline: &mut Outline, span: Span, export: &Value) {
        let mut tip = Link::Root;
        for (entry, item) in export["requests"].items().iter().zip(0..) {
            // Early versions saved the prompt as a bare string.
            let Some(prompt) = entry["message"]["text"].as_str().or(entry["message"].as_str())
            else {
                outline.unknown.add("a request without a message");
                continue;
            };
            let node = outline.add(span.of_item(item), tip);
            tip = Link::Node(node);
            let id = entry["requestId"].name().unwrap_or_else(|| format!("turn-{}", item + 1));
            let turn = outline.begin_turn(id, excerpt(prompt), time_of(&entry["timestamp"]), node);
            let metadata = &entry["result"]["metadata"];
            outline.ends[turn].model = metadata["resolvedModel"].name().or(entry["modelId"].name());
            for call in metadata["toolCallRounds"].items().iter().flat_map(calls) {
                let has_result = metadata["toolCallResults"].get(call["id"].text()).is_some();
                outline.count_tools(Some(turn), 1, has_result.into());
            }
        }
    }

    fn extract(&self, export: &mut Value, span: Span) -> Value {
        let mut entry = export.pluck(&format!("/requests/{}", span.item.unwrap_or(0)));
        let mut metadata = entry.pluck("/result/metadata");
        let results = metadata.get_mut("toolCallResults").and_then(Value::as_object_mut);
        for result in results.into_iter().flat_map(|results| results.values_mut()) {
            let mut text = String::new();
            result["content"].items().iter().for_each(|part| render(part, &mut text));
            *result = text.into();
        }
        let shown: String = entry["response"].items().iter().map(shown_text).collect();
        let typed = entry["message"]["text"].as_str().or(entry["message"].as_str());
        let failure = &entry["result"]["errorDetails"]["message"];
        json!({"typed": typed, "shown": shown, "failure": failure, "metadata": metadata})
    }

    fn request(&self, _: &Head, model: Option<&str>, entries: Vec<Value>) -> Request {
        let mut request = Request::new(Dialect::Copilot, json!({"model": model}));
        let is_rendered = |entry: &Value| entry["metadata"]["renderedUserMessage"].is_array();
        let lacks = if entries.iter().all(is_rendered) {
            "the system prompt and the tool definitions, and may hold more of a long tool result \
             than was sent"
        } else {
            "the system prompt, the tool definitions and the context that was added to a prompt"
        };
        note_reconstruction(&mut request, lacks);
        let mut contexts = entries.iter().map(|entry| &entry["metadata"]["renderedGlobalContext"]);
        if let Some(context) = contexts.find(|context| context.is_array()) {
            push(
                &mut request,
                json!({"role": USER, "content": context}),
                Some(SectionKind::Context),
            );
        }
        let preamble = request.sections.len();
        for entry in &entries {
            push_turn(&mut request, entry, preamble);
        }
        if let Some(failure) = entries.last().and_then(|entry| entry["failure"].as_str()) {
            request.note(NoteCode::NoAnswer, format!("The request failed: {}", excerpt(failure)));
        }
        request
    }
}

fn push_turn(request: &mut Request, entry: &Value, preamble: usize) {
    let metadata = &entry["metadata"];
    let rendered = Some(metadata["renderedUserMessage"].clone()).filter(Value::is_array);
    let prompt = rendered.unwrap_or_else(|| text_parts(entry["typed"].text()));
    push(request, json!({"role": USER, "content": prompt}), None);
    let shown = [json!({"response": entry["shown"]})];
    let rounds = Some(metadata["toolCallRounds"].items()).filter(|rounds| !rounds.is_empty());
    for round in rounds.unwrap_or(&shown) {
        // A summary stands for its round, and for all that came before.
        let mut summaries = metadata["summaries"].items().iter().chain([&metadata["summary"]]);
        let own = summaries.rfind(|it| it.is_object() && it["toolCallRoundId"] == round["id"]);
        if let Some(summary) = round["summary"].as_str().or(own.and_then(|it| it["text"].as_str()))
        {
            request.sections.truncate(preamble);
            let message = json!({"role": USER, "content": text_parts(summary)});
            push(request, message, Some(SectionKind::History));
            request.note(NoteCode::Trimmed, COMPACTED);
        } else {
            push_round(request, round, &metadata["toolCallResults"]);
        }
    }
}

fn push_round(request: &mut Request, round: &Value, results: &Value) {
    let made = calls(round).iter().map(|call| {
        let function = json!({"name": call["name"], "arguments": call["arguments"]});
        json!({"id": call["id"], "type": "function", "function": function})
    });
    let (text, made) = (round["response"].text(), made.collect::<Vec<_>>());
    if made.is_empty() && !text.is_empty() {
        push(request, json!({"role": ASSISTANT, "content": text_parts(text)}), None);
    } else if !made.is_empty() {
        let message = json!({"role": ASSISTANT, "content": text_parts(text), "toolCalls": made});
        push(request, message, None);
    }
    for id in calls(round).iter().map(|call| call["id"].text()) {
        if let Some(text) = results[id].as_str() {
            push(
                request,
                json!({"role": TOOL, "toolCallId": id, "content": text_parts(text)}),
                None,
            );
        }
    }
}

fn push(request: &mut Request, message: Value, prose: Option<SectionKind>) {
    request.push_at(Place::Message(request.sections.len()), message, prose);
}

fn calls(round: &Value) -> &[Value] {
    round["toolCalls"].items()
}

fn text_parts(text: &str) -> Value {
    json!([{"type": 1, "text": text}])
}

/// The words of an answer as the chat showed them. Its other parts are buttons and progress.
fn shown_text(part: &Value) -> &str {
    match part["kind"].text() {
        "" => part["value"].text(),
        "markdownContent" | "markdownVuln" => part["content"]["value"].text(),
        "inlineReference" => {
            let reference = &part["inlineReference"];
            let names = [&part["name"], &reference["name"], &reference["path"]];
            names.into_iter().find_map(Value::as_str).unwrap_or(reference["uri"]["path"].text())
        }
        _ => "",
    }
}

/// A part of a tool's result is text, data, or a tree whose leaves are text.
fn render(part: &Value, text: &mut String) {
    if part["lineBreakBefore"] == true && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    match (part["value"].as_str().or(part["text"].as_str()), part["mimeType"].as_str()) {
        (Some(words), _) => text.push_str(words),
        (_, Some(kind)) => text.push_str(&format!("[{kind}]")),
        _ => {
            let children = part["value"].get("node").into_iter().chain(part["children"].items());
            children.for_each(|child| render(child, text));
        }
    }
}
