//! The Copilot CLI's `events.jsonl`: all that happened in a session, of which the model saw some.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Head;
use super::body::COMPACTED;
use super::input::Span;
use super::transcript::{Agent, Link, Outline, note_reconstruction};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt};
use crate::model::{Place, Request};
use crate::note::{Note, NoteCode};
use crate::section_kind::SectionKind;

/// Events, and families of them, that say nothing of what the model was sent, or say it again.
const BOOKKEEPING: &str = "session. hook. model. permission. subagent. mcp. external_tool. \
    human_response. tool_search. assistant.turn_ assistant.fusion_ assistant.reasoning \
    tool.execution_start tool.user_requested skill.invoked abort";

pub(super) struct CopilotCli {
    tip: Link,
    turn: Option<usize>,
    /// The user's messages that were typed.
    prompts: BTreeSet<Span>,
    /// The system prompts, and the contexts of session-start hooks. The latest of each leads a request.
    preambles: [Vec<usize>; 2],
    /// What a hook last sent the agent back with. It comes again as a message of the user's.
    sent_back: Option<String>,
    /// What has been said since a compaction began in the background. That is kept.
    since_compaction: Option<Vec<Span>>,
    /// The text of each skill that was used, by its hash.
    skills: HashMap<String, Span>,
}

impl CopilotCli {
    pub(super) fn new(outline: &Outline) -> Self {
        Self {
            tip: outline.start(),
            turn: None,
            prompts: BTreeSet::new(),
            preambles: Default::default(),
            sent_back: None,
            since_compaction: None,
            skills: HashMap::new(),
        }
    }

    fn add(&mut self, outline: &mut Outline, span: Span) -> usize {
        let node = outline.add(span, self.tip);
        self.tip = Link::Node(node);
        self.since_compaction.iter_mut().for_each(|kept| kept.push(span));
        node
    }

    fn scan_user(&mut self, outline: &mut Outline, span: Span, event: &Value) {
        let (data, node) = (&event["data"], self.add(outline, span));
        let text = data["content"].text();
        let is_typed = matches!(data["source"].text(), "" | "user")
            && data["isAutopilotContinuation"] != true
            && self.sent_back.take().is_none_or(|reason| reason != text);
        if is_typed {
            self.prompts.insert(span);
        }
        if self.turn.is_none() || is_typed && data["delivery"] != "steering" {
            let id = event["id"].name().unwrap_or_else(|| format!("event-{node}"));
            let prompt = if is_typed { excerpt(text) } else { String::new() };
            self.turn = Some(outline.begin_turn(id, prompt, event["timestamp"].name(), node));
        }
    }

    fn scan_work(&mut self, outline: &mut Outline, span: Span, data: &Value, results: usize) {
        let node = self.add(outline, span);
        outline.count_tools(self.turn, data["toolRequests"].items().len(), results);
        if let Some(end) = self.turn.map(|turn| &mut outline.ends[turn]) {
            end.tip = node;
            end.model = data["model"].name().or(end.model.take());
            end.request = data["requestId"].name().or(end.request.take());
        }
    }
}

impl Agent for CopilotCli {
    fn scan(&mut self, outline: &mut Outline, span: Span, event: &Value) {
        let data = &event["data"];
        if event["agentId"].is_string() || data["parentToolCallId"].is_string() {
            return;
        }
        match (event["type"].text(), data["hookType"].text()) {
            ("user.message", _) => self.scan_user(outline, span, event),
            ("assistant.message", _) => self.scan_work(outline, span, data, 0),
            ("tool.execution_complete", _) if data["isUserRequested"] == true => {}
            ("tool.execution_complete", _) => self.scan_work(outline, span, data, 1),
            ("system.message", _) => self.preambles[0].push(outline.add(span, Link::Root)),
            ("hook.end", "sessionStart") => self.preambles[1].push(outline.add(span, Link::Root)),
            ("hook.end", "agentStop") => {
                self.sent_back = data["output"]["reason"].as_str().map(str::to_owned);
            }
            ("skill.invoked", _) => {
                let hash = hex::encode(Sha256::digest(data["content"].text()));
                self.skills.insert(format!("sha256:{hash}"), span);
            }
            ("skill.context_delivered_ref", _) => {
                if let Some(&skill) = self.skills.get(data["contentId"].text()) {
                    self.add(outline, skill);
                }
                self.add(outline, span);
            }
            ("skill.context_delivered" | "system.notification" | "session.truncation", _) => {
                self.add(outline, span);
            }
            ("session.context_cleared", _) => self.tip = Link::Root,
            ("session.compaction_start", _) => self.since_compaction = Some(Vec::new()),
            ("session.compaction_complete", _) => {
                let kept = self.since_compaction.take().unwrap_or_default();
                if data["success"] == true && data["summaryContent"].is_string() {
                    self.tip = Link::Root;
                    for span in [span].into_iter().chain(kept) {
                        self.add(outline, span);
                    }
                }
            }
            (kind, _) if BOOKKEEPING.split(' ').any(|quiet| kind.starts_with(quiet)) => {}
            (kind, _) => outline.unknown.add(kind),
        }
    }

    /// The system prompt is written once, however often the rest is compacted.
    fn history(&self, outline: &Outline, tip: usize, _: &mut Vec<Note>) -> Option<Vec<usize>> {
        let chat = outline.ancestors(tip).filter(|_| !outline.is_partial)?;
        // A system prompt is written just after the message that it was first sent with.
        let limits = self.preambles.iter().zip([tip + 1, tip]);
        let latest = limits.filter_map(|(nodes, limit)| nodes.iter().rfind(|&&node| node <= limit));
        Some(latest.copied().chain(chat).collect())
    }

    fn extract(&self, event: &mut Value, span: Span) -> Value {
        let mut data = event["data"].clone();
        for unsent in ["/toolTelemetry", "/result/detailedContent"] {
            data.pluck(unsent);
        }
        json!({"type": event["type"], "data": data, "isTyped": self.prompts.contains(&span)})
    }

    fn request(&self, _: &Head, model: Option<&str>, events: Vec<Value>) -> Request {
        let mut request = Request::new(Dialect::Anthropic, json!({"model": model}));
        note_reconstruction(
            &mut request,
            "the tool definitions, attached files, and the words that Copilot puts around a \
             failed tool's error or a summary",
        );
        let mut skill = String::new();
        for event in events {
            push(&mut request, &event, &mut skill);
        }
        request
    }
}

fn push(request: &mut Request, event: &Value, skill: &mut String) {
    let data = &event["data"];
    let mut say = |text: &str, kind| {
        if !text.is_empty() {
            request.append(json!({"role": "user", "content": text}), Some(kind));
        }
    };
    match event["type"].text() {
        "system.message" => {
            let message = json!({"role": "system", "content": data["content"].text()});
            request.push_at(Place::Field("system".to_owned()), message, None);
        }
        "hook.end" => say(data["output"]["additionalContext"].text(), SectionKind::Context),
        "user.message" => say(
            data["transformedContent"].as_str().unwrap_or(data["content"].text()),
            if event["isTyped"] == true { SectionKind::User } else { SectionKind::Context },
        ),
        "assistant.message" => {
            let thought = data["reasoningText"].as_str().filter(|text| !text.is_empty());
            let text = data["content"].as_str().filter(|text| !text.is_empty());
            let calls = data["toolRequests"].items().iter().map(|call| {
                json!({"type": "tool_use", "id": call["toolCallId"], "name": call["name"], "input": call["arguments"]})
            });
            let blocks = (thought.map(|text| json!({"type": "thinking", "thinking": text})))
                .into_iter()
                .chain(text.map(|text| json!({"type": "text", "text": text})))
                .chain(calls)
                .collect::<Vec<_>>();
            if !blocks.is_empty() {
                request.append(json!({"role": "assistant", "content": blocks}), None);
            }
        }
        "tool.execution_complete" => {
            let text =
                data["result"]["content"].as_str().unwrap_or(data["error"]["message"].text());
            let result =
                json!({"type": "tool_result", "tool_use_id": data["toolCallId"], "content": text});
            request.append(json!({"role": "user", "content": [result]}), None);
        }
        "skill.invoked" => data["content"].text().clone_into(skill),
        "skill.context_delivered_ref" => {
            let body = std::mem::take(skill);
            say(
                &[data["prefix"].text(), &body, data["suffix"].text()].concat(),
                SectionKind::Context,
            );
        }
        "session.compaction_complete" => {
            say(data["summaryContent"].text(), SectionKind::History);
            request.note(NoteCode::Trimmed, COMPACTED);
        }
        "session.truncation" => request.note(
            NoteCode::Trimmed,
            "Copilot dropped some of these messages to fit, and did not record which.",
        ),
        _ => say(data["content"].text(), SectionKind::Context),
    }
}
