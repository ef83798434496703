//! Gemini CLI's sessions: a log of messages, rewinds, and rewrites of the whole history.

use std::collections::{HashMap, HashSet};

use debrief_proto::replay::BubbleKind;
use serde_json::{Value, json};

use super::Head;
use super::body::COMPACTED;
use super::input::Span;
use super::transcript::{Agent, Link, Outline, note_reconstruction};
use crate::chat::dialect::Dialect;
use crate::chat::model::{Loose, Request, excerpt};

const DIALECT: Dialect = Dialect::Gemini;
/// How text begins that is not a prompt.
const NOT_TYPED: [&str; 5] =
    ["<session_context>", "<hook_context>", "System: Please continue.", "/", "?"];

pub(super) struct Gemini {
    /// What the first message of the history follows.
    start: Link,
    history: Vec<Entry>,
    /// Where each id is in the history.
    positions: HashMap<String, usize>,
    current: Option<usize>,
}

struct Entry {
    id: String,
    node: usize,
    is_prompt: bool,
    /// The turn that it was written in, if that is known.
    turn: Option<usize>,
    /// How many of its tool calls and results have been counted.
    counted: (usize, usize),
}

impl Gemini {
    pub(super) fn new(outline: &Outline) -> Self {
        let start = outline.start();
        Self { start, history: Vec::new(), positions: HashMap::new(), current: None }
    }

    /// Adds a message to the history, or replaces the one with its id. Gives its position.
    fn place(&mut self, outline: &mut Outline, span: Span, message: &Value) -> usize {
        let id = message["id"].text();
        if let Some(&position) = self.positions.get(id).filter(|_| !id.is_empty()) {
            outline.nodes[self.history[position].node].span = span;
            return position;
        }
        let parent = self.history.last().map_or(self.start, |last| Link::Node(last.node));
        let (node, is_prompt) = (outline.add(span, parent), kind(message) == BubbleKind::User);
        self.positions.insert(id.to_owned(), self.history.len());
        self.history.push(Entry {
            id: id.to_owned(),
            node,
            is_prompt,
            turn: None,
            counted: (0, 0),
        });
        self.history.len() - 1
    }

    fn scan_message(&mut self, outline: &mut Outline, span: Span, message: &Value) {
        let known = self.history.len();
        let position = self.place(outline, span, message);
        let (entry, kind) = (&mut self.history[position], kind(message));
        if kind == BubbleKind::Other {
            outline.unknown.add(message["type"].text());
        }
        if position == known {
            // The model may answer something that does not look like a prompt.
            let is_first = outline.ends.is_empty() && !outline.is_partial;
            if entry.is_prompt || is_first && kind == BubbleKind::Assistant {
                let shown = message.get("displayContent").filter(|shown| !shown.is_null());
                let typed = Some(shown.unwrap_or(&message["content"])).filter(|_| entry.is_prompt);
                let prompt = typed.map(|typed| excerpt(&text(typed))).unwrap_or_default();
                let id = message["id"].name().unwrap_or_else(|| format!("turn-{}", known + 1));
                let time = message["timestamp"].name();
                self.current = Some(outline.begin_turn(id, prompt, time, entry.node));
            }
            entry.turn = self.current;
            let is_work = matches!(kind, BubbleKind::Assistant | BubbleKind::Tool);
            if let Some(end) = self.current.filter(|_| is_work).map(|at| &mut outline.ends[at]) {
                (end.tip, end.model) = (entry.node, message["model"].name().or(end.model.take()));
            }
        }
        let calls = message["toolCalls"].items();
        let results = calls.iter().filter(|call| !call["result"].is_null()).count();
        let (had_calls, had_results) = entry.counted;
        entry.counted = (calls.len().max(had_calls), results.max(had_results));
        outline.count_tools(entry.turn, entry.counted.0 - had_calls, entry.counted.1 - had_results);
    }

    fn rewrite(&mut self, outline: &mut Outline, span: Span, messages: &[Value]) {
        let (old, positions) =
            (std::mem::take(&mut self.history), std::mem::take(&mut self.positions));
        self.start = Link::Root;
        // A list that opens the file is the only record of its turns. A later one repeats them.
        let is_first = outline.ends.is_empty() && !outline.is_partial;
        let (mut keeps_any, mut is_compaction) = (false, false);
        for (message, item) in messages.iter().zip(0..) {
            let span = span.of_item(item);
            if is_first {
                self.scan_message(outline, span, message);
                continue;
            }
            let position = self.place(outline, span, message);
            let entry = &mut self.history[position];
            match positions.get(&entry.id).map(|&position| &old[position]) {
                Some(was) => (entry.turn, entry.counted, keeps_any) = (was.turn, was.counted, true),
                None => is_compaction |= kind(message) == BubbleKind::History,
            }
        }
        // A prompt that is dropped with no summary in its place was taken back.
        if keeps_any && !is_compaction {
            let dropped =
                old.iter().filter(|was| was.is_prompt && !self.positions.contains_key(&was.id));
            dropped
                .filter_map(|was| was.turn)
                .for_each(|turn| outline.list.turns[turn].live = false);
        }
    }

    fn rewind(&mut self, outline: &mut Outline, id: &str) {
        let removed = self.history.split_off(self.positions.get(id).copied().unwrap_or(0));
        for entry in &removed {
            self.positions.remove(&entry.id);
        }
        // A compaction gives new ids to the prompts that it keeps, so they are matched by count.
        let prompts = removed.iter().filter(|entry| entry.is_prompt).count();
        let live = outline.list.turns.iter_mut().rev().filter(|turn| turn.live);
        live.take(prompts).for_each(|turn| turn.live = false);
        self.current = None;
    }
}

impl Agent for Gemini {
    fn scan(&mut self, outline: &mut Outline, span: Span, record: &Value) {
        let header = record.get("$set").or(record.get("projectHash").map(|_| record));
        if let Some(id) = record["$rewindTo"].as_str() {
            self.rewind(outline, id);
        } else if record["id"].is_string() {
            self.scan_message(outline, span, record);
        } else if let Some(header) = header {
            if let Some(messages) = header["messages"].as_array() {
                self.rewrite(outline, span, messages);
            }
        } else {
            let first_key = record.as_object().and_then(|fields| fields.keys().next());
            outline
                .unknown
                .add(record["type"].as_str().or(first_key.map(String::as_str)).unwrap_or(""));
        }
    }

    fn extract(&self, record: &mut Value, span: Span) -> Value {
        let holder = if record.get("$set").is_some() { "/$set" } else { "" };
        let mut message = match span.item {
            Some(item) => record.pluck(&format!("{holder}/messages/{item}")),
            None => record.take(),
        };
        let calls = message.get_mut("toolCalls").and_then(Value::as_array_mut);
        // It holds whole files, before and after an edit, and the model saw none of that.
        calls.into_iter().flatten().for_each(|call| drop(call.pluck("/resultDisplay")));
        message
    }

    fn request(&self, _: &Head, model: Option<&str>, messages: Vec<Value>) -> Request {
        let mut request = Request::new(DIALECT, json!({"model": model}));
        note_reconstruction(&mut request, "the system prompt and the tool definitions");
        // Newer versions record a result beside its call, and again as the message that was sent.
        let sent = messages.iter().flat_map(|message| message["content"].items());
        let mut answered: HashSet<_> = sent.filter_map(result_id).collect();
        for mut message in messages {
            let kind = kind(&message);
            let content = parts(message.pluck("/content"));
            match kind {
                BubbleKind::Metadata | BubbleKind::Other => {}
                BubbleKind::Assistant => push_reply(&mut request, message, content, &mut answered),
                BubbleKind::Tool => push(&mut request, "user", content, Some(BubbleKind::Context)),
                _ => push(&mut request, "user", content, Some(kind)),
            }
            if kind == BubbleKind::History {
                request.note("trimmed", COMPACTED);
            }
        }
        request
    }
}

fn push_reply(
    request: &mut Request,
    mut message: Value,
    content: Vec<Value>,
    answered: &mut HashSet<String>,
) {
    let calls = message.pluck("/toolCalls").into_items();
    let has = |field: &str| content.iter().any(|part| part.get(field).is_some());
    let thought = |thought: &Value| {
        let (subject, description) = (thought["subject"].text(), thought["description"].text());
        let heading = if subject.is_empty() { String::new() } else { format!("**{subject}** ") };
        json!({"text": heading + description, "thought": true})
    };
    let call = |call: &Value| json!({"functionCall": {"id": call["id"], "name": call["name"], "args": call["args"]}});
    // Content with calls or thoughts in it is the whole reply, as it was sent.
    let reply = if has("functionCall") || has("thought") {
        content
    } else {
        let thoughts = message["thoughts"].items().iter().map(thought);
        thoughts.chain(content).chain(calls.iter().map(call)).collect()
    };
    push(request, "model", reply, None);
    for mut call in calls {
        let mut results = match call.pluck("/result") {
            Value::String(output) => vec![json!({"functionResponse":
                {"id": call["id"], "name": call["name"], "response": {"output": output}}})],
            other => parts(other),
        };
        let ids: Vec<_> = results.iter().filter_map(result_id).collect();
        if ids.iter().any(|id| answered.contains(id)) {
            results.clear();
        }
        answered.extend(ids);
        push(request, "user", results, Some(BubbleKind::Context));
    }
}

fn push(request: &mut Request, role: &str, parts: Vec<Value>, prose: Option<BubbleKind>) {
    if !parts.is_empty() {
        request.append(json!({"role": role, "parts": parts}), prose);
    }
}

fn result_id(part: &Value) -> Option<String> {
    part["functionResponse"]["id"].name()
}

fn parts(content: Value) -> Vec<Value> {
    let given = content.into_items().into_iter().filter(|part| part != "");
    given.map(|part| DIALECT.as_part(&Value::Null, part)).collect()
}

fn text(content: &Value) -> String {
    DIALECT.text(&json!({"parts": content}))
}

fn kind(message: &Value) -> BubbleKind {
    let content = &message["content"];
    match message["type"].text() {
        "gemini" => BubbleKind::Assistant,
        "info" | "error" | "warning" => BubbleKind::Metadata,
        "user" if content.items().iter().any(|part| part.get("functionResponse").is_some()) => {
            BubbleKind::Tool
        }
        "user" => match text(content).trim() {
            text if text.contains("<state_snapshot>") && text.ends_with('>') => BubbleKind::History,
            text if NOT_TYPED.iter().any(|start| text.starts_with(start)) => BubbleKind::Context,
            "" => BubbleKind::Context,
            _ => BubbleKind::User,
        },
        _ => BubbleKind::Other,
    }
}
