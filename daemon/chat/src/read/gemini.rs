//! Gemini CLI's sessions: a log of messages, rewinds, patches, and rewrites of the whole history.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Head;
use super::body::COMPACTED;
use super::input::Span;
use super::transcript::{Agent, Link, Outline, note_reconstruction};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt};
use crate::model::Request;
use crate::note::NoteCode;
use crate::section_kind::SectionKind;

const DIALECT: Dialect = Dialect::Gemini;
/// How text begins that is not a prompt.
const NOT_TYPED: [&str; 6] = [
    "<session_context>",
    "<hook_context>",
    "System: Please continue.",
    "System: Potential loop detected",
    "/",
    "?",
];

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
    /// The patches to it. In a history their nodes come just before its own.
    patches: Vec<Span>,
    kind: SectionKind,
    /// Whether it names a model, as a reply does and the program's copy of one does not.
    is_from_model: bool,
    /// The turn in progress just before it was written, and where that ended.
    prior: Option<(usize, usize)>,
    /// The turn that it was written in, if that is known.
    turn: Option<usize>,
    /// How many of its tool calls and results have been counted.
    counted: (usize, usize),
}

impl Entry {
    fn is_prompt(&self) -> bool {
        self.kind == SectionKind::User
    }
}

impl Gemini {
    pub(super) fn new(outline: &Outline) -> Self {
        let start = outline.start();
        Self { start, history: Vec::new(), positions: HashMap::new(), current: None }
    }

    fn end(&self) -> Link {
        self.history.last().map_or(self.start, |last| Link::Node(last.node))
    }

    /// Adds a message to the history, or replaces the one with its id. Gives its position.
    fn place(&mut self, outline: &mut Outline, span: Span, message: &Value) -> usize {
        let id = message["id"].text();
        if let Some(&position) = self.positions.get(id).filter(|_| !id.is_empty()) {
            outline.nodes[self.history[position].node].span = span;
            return position;
        }
        let node = outline.add(span, self.end());
        self.positions.insert(id.to_owned(), self.history.len());
        self.history.push(Entry {
            id: id.to_owned(),
            node,
            patches: Vec::new(),
            kind: kind(message),
            is_from_model: message["model"].is_string(),
            prior: self.current.map(|turn| (turn, outline.ends[turn].tip)),
            turn: None,
            counted: (0, 0),
        });
        self.history.len() - 1
    }

    fn scan_message(&mut self, outline: &mut Outline, span: Span, message: &Value) {
        let known = self.history.len();
        let position = self.place(outline, span, message);
        let (entry, kind) = (&mut self.history[position], kind(message));
        if kind == SectionKind::Other {
            outline.unknown.add(message["type"].text());
        }
        if position == known {
            // The model may answer something that does not look like a prompt.
            let is_first = outline.ends.is_empty() && !outline.is_partial;
            if entry.is_prompt() || is_first && kind == SectionKind::Assistant {
                let shown = message.get("displayContent").filter(|shown| !shown.is_null());
                let typed =
                    Some(shown.unwrap_or(&message["content"])).filter(|_| entry.is_prompt());
                let prompt = typed.map(|typed| excerpt(&text(typed))).unwrap_or_default();
                let id = message["id"].name().unwrap_or_else(|| format!("turn-{}", known + 1));
                let time = message["timestamp"].name();
                self.current = Some(outline.begin_turn(id, prompt, time, entry.node));
            }
            entry.turn = self.current;
            let is_work = matches!(kind, SectionKind::Assistant | SectionKind::Tool);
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
                None => is_compaction |= kind(message) == SectionKind::History,
            }
        }
        // A prompt that is dropped with no summary in its place was taken back.
        if keeps_any && !is_compaction {
            let dropped =
                old.iter().filter(|was| was.is_prompt() && !self.positions.contains_key(&was.id));
            dropped
                .filter_map(|was| was.turn)
                .for_each(|turn| outline.list.turns[turn].live = false);
        }
    }

    /// Changes, removes and reorders messages. Earlier turns keep the history that they were sent.
    fn patch(&mut self, outline: &mut Outline, span: Span, patch: &Value) {
        let listed = patch["updates"].items().iter().zip(0..);
        let updates = listed.map(|(update, item)| (update, span.of_item(item)));
        let mut changed = self.history.len();
        for (update, span) in [(patch, span)].into_iter().chain(updates) {
            if let Some(position) = self.position(&update["id"]) {
                self.history[position].patches.push(span);
                changed = changed.min(position);
            }
        }
        let named = |field: &str| patch[field].items().iter().filter_map(|id| self.position(id));
        let removed: HashSet<usize> = named("removeIds").collect();
        let ranks: HashMap<usize, usize> = named("orderIds").zip(0..).collect();
        changed = removed.iter().chain(ranks.keys()).copied().fold(changed, usize::min);
        self.settle_turns(outline, &removed);

        let mut rest: Vec<_> = (changed..).zip(self.history.split_off(changed)).collect();
        rest.sort_by_key(|(position, _)| ranks.get(position));
        for (position, mut entry) in rest {
            self.positions.remove(&entry.id);
            if removed.contains(&position) {
                continue;
            }
            let patched = |parent, &span| Link::Node(outline.add(span, parent));
            let parent = entry.patches.iter().fold(self.end(), patched);
            entry.node = outline.add(outline.nodes[entry.node].span, parent);
            self.positions.insert(entry.id.clone(), self.history.len());
            self.history.push(entry);
        }
    }

    fn position(&self, id: &Value) -> Option<usize> {
        self.positions.get(id.as_str()?).copied()
    }

    /// A compaction writes its summary and copies of what it keeps as new messages, and only then
    /// removes the old ones. The copies make no turns. Prompts removed with nothing in their place
    /// were taken back.
    fn settle_turns(&mut self, outline: &mut Outline, removed: &HashSet<usize>) {
        let is_chat = |&&position: &&usize| self.history[position].kind != SectionKind::Metadata;
        let Some(&last) = removed.iter().filter(is_chat).max() else { return };
        let (old, after) = self.history.split_at_mut(last + 1);
        if after.iter().all(|entry| entry.kind == SectionKind::Metadata) {
            let tail = old.iter().enumerate().rev().take_while(|(at, _)| removed.contains(at));
            for turn in tail.filter(|(_, was)| was.is_prompt()).filter_map(|(_, was)| was.turn) {
                outline.list.turns[turn].live = false;
            }
            return;
        }
        let are_copies = after.iter().any(|entry| entry.kind == SectionKind::Assistant)
            && after.iter().all(|entry| !entry.is_from_model);
        let is_latest = |&(turn, _): &(usize, usize)| {
            turn < outline.ends.len() && old.iter().all(|was| was.turn <= Some(turn))
        };
        let Some((turn, tip)) = after[0].prior.filter(|prior| are_copies && is_latest(prior))
        else {
            return;
        };
        outline.list.turns.truncate(turn + 1);
        outline.ends.truncate(turn + 1);
        (outline.ends[turn].tip, self.current) = (tip, Some(turn));
        after.iter_mut().for_each(|copy| (copy.turn, copy.prior) = (None, None));
    }

    fn rewind(&mut self, outline: &mut Outline, id: &str) {
        let removed = self.history.split_off(self.positions.get(id).copied().unwrap_or(0));
        for entry in &removed {
            self.positions.remove(&entry.id);
        }
        // A compaction gives new ids to the prompts that it keeps, so they are matched by count.
        let prompts = removed.iter().filter(|entry| entry.is_prompt()).count();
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
        } else if record["$patch"].is_object() {
            self.patch(outline, span, &record["$patch"]);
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
        if record["$patch"].is_object() {
            let item = span.item.map(|item| format!("/updates/{item}")).unwrap_or_default();
            let mut field = |name: &str| record.pluck(&format!("/$patch{item}/{name}"));
            return json!({"$patch": {"content": field("content"), "toolCalls": field("toolCalls")}});
        }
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

    fn request(&self, _: &Head, model: Option<&str>, records: Vec<Value>) -> Request {
        let messages = patched(records);
        let mut request = Request::new(DIALECT, json!({"model": model}));
        note_reconstruction(&mut request, "the system prompt and the tool definitions");
        // Newer versions record a result beside its call, and again as the message that was sent.
        let sent = messages.iter().flat_map(|message| message["content"].items());
        let mut answered: HashSet<_> = sent.filter_map(result_id).collect();
        for mut message in messages {
            let kind = kind(&message);
            let content = parts(message.pluck("/content"));
            match kind {
                SectionKind::Metadata | SectionKind::Other => {}
                SectionKind::Assistant => push_reply(&mut request, message, content, &mut answered),
                SectionKind::Tool => {
                    push(&mut request, "user", content, Some(SectionKind::Context))
                }
                _ => push(&mut request, "user", content, Some(kind)),
            }
            if kind == SectionKind::History {
                request.note(NoteCode::Trimmed, COMPACTED);
            }
        }
        request
    }
}

/// The messages of a history, each with the patches before it applied.
fn patched(records: Vec<Value>) -> Vec<Value> {
    let (mut messages, mut patches) = (Vec::new(), Vec::new());
    for mut record in records {
        if record["$patch"].is_object() {
            patches.push(record.pluck("/$patch"));
            continue;
        }
        for mut patch in patches.drain(..) {
            if let Some(fields) = record.as_object_mut().filter(|_| !patch["content"].is_null()) {
                fields.insert("content".to_owned(), patch.pluck("/content"));
            }
            let calls = record.get_mut("toolCalls").and_then(Value::as_array_mut);
            for call in calls.into_iter().flatten().filter(|call| call.is_object()) {
                let mut changes = patch["toolCalls"].items().iter();
                let change = changes.find(|change| change["id"] == call["id"]);
                if let Some(result) = change.and_then(|change| change.get("result")) {
                    call["result"] = result.clone();
                }
            }
        }
        messages.push(record);
    }
    messages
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
        push(request, "user", results, Some(SectionKind::Context));
    }
}

fn push(request: &mut Request, role: &str, parts: Vec<Value>, prose: Option<SectionKind>) {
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

fn kind(message: &Value) -> SectionKind {
    let content = &message["content"];
    match message["type"].text() {
        "gemini" => SectionKind::Assistant,
        "info" | "error" | "warning" => SectionKind::Metadata,
        "user" if content.items().iter().any(|part| part.get("functionResponse").is_some()) => {
            SectionKind::Tool
        }
        "user" => match text(content).trim() {
            text if text.contains("<state_snapshot>") && text.ends_with('>') => {
                SectionKind::History
            }
            text if NOT_TYPED.iter().any(|start| text.starts_with(start)) => SectionKind::Context,
            "" => SectionKind::Context,
            _ => SectionKind::User,
        },
        _ => SectionKind::Other,
    }
}
