//! An opencode session, in the form that `opencode export` prints: messages, each with its parts.

pub(crate) mod database;

use serde_json::{Value, json};

use super::Head;
use super::body::COMPACTED;
use super::input::Span;
use super::transcript::{Agent, Link, Outline, note_reconstruction, time_of};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt};
use crate::model::Request;
use crate::note::NoteCode;
use crate::section_kind::SectionKind;

const PARTS: &str = "text file compaction subtask reasoning tool step-start step-finish patch \
    snapshot agent retry";

#[derive(Default)]
pub(super) struct Opencode {
    /// The messages that the model would be sent now, each with its id and its node.
    history: Vec<(String, usize)>,
}

pub(super) fn is_export(record: &Value) -> bool {
    record["info"]["id"].is_string() && record["messages"].is_array()
}

impl Opencode {
    fn add(&mut self, outline: &mut Outline, id: String, span: Span) -> usize {
        let parent = self.history.last().map_or(Link::Root, |(_, node)| Link::Node(*node));
        let node = outline.add(span, parent);
        self.history.push((id, node));
        node
    }

    /// The request for a summary and the summary now come first, and then the tail that was kept.
    fn compact(&mut self, outline: &mut Outline, asker: &str, tail: &str) {
        let position = |id: &str| self.history.iter().position(|(own, _)| own == id);
        let Some(start) = position(asker) else { return };
        let tail = position(tail).filter(|&tail| tail < start).unwrap_or(start);
        let mut kept = std::mem::take(&mut self.history).split_off(tail);
        kept.rotate_left(start - tail);
        for (id, node) in kept {
            self.add(outline, id, outline.nodes[node].span);
        }
    }
}

impl Agent for Opencode {
    fn scan(&mut self, outline: &mut Outline, span: Span, export: &Value) {
        let undone_from = &export["info"]["revert"]["messageID"];
        let (mut turn, mut tail, mut is_live) = (None, "", true);
        for (message, item) in export["messages"].items().iter().zip(0..) {
            let (info, parts) = (&message["info"], message["parts"].items());
            let id = info["id"].name().unwrap_or_else(|| format!("message-{item}"));
            let node = self.add(outline, id.clone(), span.of_item(item));
            is_live &= *undone_from != id;
            for kind in parts.iter().map(|part| part["type"].text()) {
                if !PARTS.split(' ').any(|known| known == kind) {
                    outline.unknown.add(&format!("part/{kind}"));
                }
            }
            match (info["role"].text(), typed(parts)) {
                ("user", Some(prompt)) => {
                    let time = time_of(&info["time"]["created"]);
                    let begun = outline.begin_turn(id, excerpt(prompt), time, node);
                    (outline.list.turns[begun].live, turn) = (is_live, Some(begun));
                }
                ("user", None) => {
                    let compaction = parts.iter().find(|part| part["type"] == "compaction");
                    tail = compaction.map_or(tail, |part| part["tail_start_id"].text());
                }
                ("assistant", _) if info["summary"] == true => {
                    if info["finish"].is_string() && info["error"].is_null() {
                        self.compact(outline, info["parentID"].text(), tail);
                    }
                }
                ("assistant", _) => {
                    let calls = parts.iter().filter(|part| part["type"] == "tool").count();
                    outline.count_tools(turn, calls, calls);
                    if let Some(end) = turn.map(|turn| &mut outline.ends[turn]) {
                        (end.tip, end.model, end.request) =
                            (node, info["modelID"].name(), Some(id));
                    }
                }
                (role, _) => outline.unknown.add(role),
            }
        }
    }

    fn extract(&self, export: &mut Value, span: Span) -> Value {
        let mut message = export.pluck(&format!("/messages/{}", span.item.unwrap_or(0)));
        message.pluck("/info/summary/diffs");
        message
    }

    fn request(&self, _: &Head, model: Option<&str>, messages: Vec<Value>) -> Request {
        let mut request = Request::new(Dialect::Anthropic, json!({"model": model}));
        note_reconstruction(
            &mut request,
            "the system prompt, the tool definitions and what plugins changed on the way",
        );
        for message in &messages {
            let (info, parts) = (&message["info"], message["parts"].items());
            match info["role"].text() {
                "user" => parts.iter().for_each(|part| push_user_part(&mut request, part)),
                "assistant" => push_reply(&mut request, info, parts),
                _ => {}
            }
        }
        if let Some(error) = messages.last().and_then(|last| last["info"]["error"]["name"].name()) {
            request.note(NoteCode::NoAnswer, format!("The request ended with {error}."));
        }
        request
    }
}

/// What the user wrote, if anything of a message is theirs.
fn typed(parts: &[Value]) -> Option<&str> {
    let mut own = parts.iter().filter(|part| part["synthetic"] != true && part["ignored"] != true);
    let words = own.clone().find_map(|part| part["text"].as_str().or(part["prompt"].as_str()));
    words.or_else(|| own.any(|part| part["type"] == "file").then_some(""))
}

fn push_user_part(request: &mut Request, part: &Value) {
    let text = |text: &str| json!({"type": "text", "text": text});
    let (block, kind) = match part["type"].text() {
        "text" if part["ignored"] == true || part["text"] == "" => return,
        "text" if part["synthetic"] == true => (text(part["text"].text()), SectionKind::Context),
        "text" => (text(part["text"].text()), SectionKind::User),
        // The text of these follows in parts of its own.
        "file" if matches!(part["mime"].text(), "text/plain" | "application/x-directory") => return,
        "file" if part["mime"].text().starts_with("image/") => {
            (json!({"type": "image"}), SectionKind::Context)
        }
        "file" => (json!({"type": "document"}), SectionKind::Context),
        "compaction" => (text("What did we do so far?"), SectionKind::History),
        "subtask" => (text("The following tool was executed by the user"), SectionKind::Context),
        _ => return,
    };
    request.append(json!({"role": "user", "content": [block]}), Some(kind));
}

fn push_reply(request: &mut Request, info: &Value, parts: &[Value]) {
    let has_content = parts.iter().any(|part| matches!(part["type"].text(), "text" | "tool"));
    let was_interrupted = info["error"]["name"] == "MessageAbortedError" && has_content;
    if !info["error"].is_null() && !was_interrupted {
        return;
    }
    let is_summary = info["summary"] == true;
    if is_summary {
        request.note(NoteCode::Trimmed, COMPACTED);
    }
    // A reply may span several calls of the model.
    for step in parts.split(|part| part["type"] == "step-start") {
        let (mut blocks, mut results) = (Vec::new(), Vec::new());
        for part in step {
            match (part["type"].text(), part["text"].text()) {
                ("text", text) if !text.is_empty() => {
                    blocks.push(json!({"type": "text", "text": text}));
                }
                ("reasoning", text) => blocks.push(json!({"type": "thinking", "thinking": text})),
                ("tool", _) => {
                    let (id, state) = (&part["callID"], &part["state"]);
                    blocks.push(json!({"type": "tool_use", "id": id, "name": part["tool"], "input": state["input"]}));
                    results.push(
                        json!({"type": "tool_result", "tool_use_id": id, "content": result(state)}),
                    );
                }
                _ => {}
            }
        }
        for (role, content) in [("assistant", blocks), ("user", results)] {
            if !content.is_empty() {
                let kind = is_summary.then_some(SectionKind::History);
                request.append(json!({"role": role, "content": content}), kind);
            }
        }
    }
}

/// A tool's result, with opencode's own words where it has none.
fn result(state: &Value) -> &str {
    let before_interruption =
        state["metadata"]["output"].as_str().filter(|_| state["metadata"]["interrupted"] == true);
    match state["status"].text() {
        "completed" if state["time"]["compacted"].is_number() => {
            "[Old tool result content cleared]"
        }
        "completed" => state["output"].text(),
        "error" => before_interruption.unwrap_or(state["error"].text()),
        _ => "[Tool execution was interrupted]",
    }
}
