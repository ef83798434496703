//! Codex's rollouts: the items that the model saw, among events that say what the user saw.

mod request;

use std::collections::HashSet;

use debrief_model::digest::Digest;
use serde_json::Value;

use super::Head;
use super::input::Span;
use super::transcript::{Agent, Link, Outline};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt};
use crate::model::Request;
use crate::section_kind::SectionKind;

const BOOKKEEPING: &str = "session_meta world_state token_usage_record \
    inter_agent_communication inter_agent_communication_metadata";
/// Events that change neither the history nor its turns. Nor do those of a tool's progress.
const QUIET_EVENTS: &str = "agent_message agent_reasoning agent_reasoning_raw_content \
    token_count context_compacted item_started item_completed entered_review_mode \
    exited_review_mode thread_settings_applied thread_goal_updated thread_name_updated \
    sub_agent_activity guardian_assessment undo_completed view_image_tool_call \
    dynamic_tool_call_request dynamic_tool_call_response error warning";

pub(super) struct Codex {
    tip: Link,
    model: Option<String>,
    task: Option<Task>,
    /// The turn in progress.
    current: Option<usize>,
    is_answered: bool,
    /// A user's item that no event has yet shown to be typed.
    unclaimed: Option<Start>,
    /// Whether the file has events for prompts. Without them, items must do.
    has_prompt_events: bool,
    /// The live turns, for rolling back.
    live: Vec<Live>,
    ids: HashSet<String>,
}

/// From `task_started` to its end. It is one turn, however often the user spoke during it.
struct Task {
    id: Option<String>,
    base: Link,
}

struct Start {
    /// What the history was before it.
    base: Link,
    text: String,
    time: Option<String>,
}

struct Live {
    turn: usize,
    base: Link,
    has_prompt: bool,
}

impl Codex {
    pub(super) fn new(outline: &Outline) -> Self {
        Self {
            tip: outline.start(),
            model: None,
            task: None,
            current: None,
            is_answered: false,
            unclaimed: None,
            has_prompt_events: false,
            live: Vec::new(),
            ids: HashSet::new(),
        }
    }

    fn add(&mut self, outline: &mut Outline, span: Span) -> usize {
        let node = outline.add(span, self.tip);
        self.tip = Link::Node(node);
        node
    }

    fn begin(&mut self, outline: &mut Outline, start: Start) {
        let Link::Node(tip) = self.tip else { return };
        let time = start.time.as_deref().unwrap_or_default();
        let id = self.task.as_ref().and_then(|task| task.id.clone()).unwrap_or_else(|| {
            Digest::<6>::of_parts(&[time.as_bytes(), start.text.as_bytes()]).to_string()
        });
        let id = if self.ids.insert(id.clone()) { id } else { format!("{id}.{}", self.ids.len()) };
        self.ids.insert(id.clone());
        // An editor puts what is open in it before the typed words.
        let typed = start.text.rsplit("## My request for Codex:").next().unwrap_or_default();
        let turn = outline.begin_turn(id, excerpt(typed), start.time, tip);
        outline.ends[turn].model = self.model.clone();
        let base = self.task.as_ref().map_or(start.base, |task| task.base);
        self.live.push(Live { turn, base, has_prompt: !start.text.is_empty() });
        (self.current, self.is_answered) = (Some(turn), false);
    }

    fn scan_event(&mut self, outline: &mut Outline, span: Span, record: &Value) {
        let event = &record["payload"];
        if let Some(text) = request::typed(event) {
            let start = Start { base: self.tip, text, time: record["timestamp"].name() };
            let base = self.unclaimed.take().map_or(start.base, |item| item.base);
            let node = self.add(outline, span);
            self.has_prompt_events = true;
            match self.current.filter(|_| self.task.is_some()) {
                Some(turn) => outline.ends[turn].tip = node,
                None => self.begin(outline, Start { base, ..start }),
            }
            return;
        }
        match event["type"].text() {
            "task_started" | "turn_started" => {
                // Some versions record the prompt just before its task.
                if self.is_answered || self.task.is_some() {
                    self.current = None;
                }
                self.task = Some(Task { id: event["turn_id"].name(), base: self.tip });
            }
            "task_complete" | "turn_complete" | "turn_aborted" => {
                self.claim(outline);
                (self.task, self.current) = (None, None);
            }
            "thread_rolled_back" => self.roll_back(outline, event["num_turns"].as_u64()),
            kind if QUIET_EVENTS.split(' ').any(|quiet| quiet == kind) => {}
            kind if ["_begin", "_end", "_delta"].iter().any(|end| kind.ends_with(end)) => {}
            kind => outline.unknown.add(&format!("event_msg/{kind}")),
        }
    }

    fn scan_item(&mut self, outline: &mut Outline, span: Span, record: &Value) {
        let item = &record["payload"];
        if item["type"] == "ghost_snapshot" {
            return;
        }
        let (kind, base) = (Dialect::Responses.kind(item), self.tip);
        if kind == SectionKind::Other {
            outline.unknown.add(&format!("response_item/{}", item["type"].text()));
        }
        if !item.is_object() {
            return;
        }
        let node = self.add(outline, span);
        let start = |text| Start { base, text, time: record["timestamp"].name() };
        let is_work =
            matches!(kind, SectionKind::Assistant | SectionKind::Reasoning | SectionKind::Tool);
        if is_work {
            self.claim(outline);
            let is_first = outline.ends.is_empty() && !outline.is_partial;
            if self.current.is_none() && (self.task.is_some() || is_first) {
                // A goal, or a word from another agent, starts a task that nobody typed.
                self.begin(outline, start(String::new()));
            }
            self.is_answered = true;
        } else if kind == SectionKind::User {
            let text = Dialect::Responses.text(item);
            let awaits_item = self.current.is_some() && !self.is_answered;
            if !awaits_item && !request::is_injected(&text) {
                self.unclaimed = Some(start(text));
            }
        }
        let is_call = item["type"].text().ends_with("_call");
        outline.count_tools(self.current, is_call.into(), (kind == SectionKind::Tool).into());
        if let Some(turn) = self.current.filter(|_| is_work || !self.is_answered) {
            (outline.ends[turn].tip, outline.ends[turn].model) = (node, self.model.clone());
        }
    }

    /// Takes a user's item for a prompt, where no event is going to say so.
    fn claim(&mut self, outline: &mut Outline) {
        let has_no_events = !self.has_prompt_events && self.task.is_none();
        let needs_turn = self.current.is_none() || has_no_events;
        if let Some(start) = self.unclaimed.take().filter(|_| needs_turn) {
            self.begin(outline, start);
        }
    }

    fn roll_back(&mut self, outline: &mut Outline, turns: Option<u64>) {
        let mut left = turns.unwrap_or(0);
        while left > 0 {
            let Some(last) = self.live.pop() else {
                if outline.is_partial {
                    self.tip = Link::Unseen;
                }
                break;
            };
            (outline.list.turns[last.turn].live, self.tip) = (false, last.base);
            left -= u64::from(last.has_prompt);
        }
        (self.task, self.current, self.unclaimed) = (None, None, None);
    }

    fn compact(&mut self, outline: &mut Outline, span: Span) {
        // A task that only asked for the summary is not a turn of the conversation.
        let is_chore = |last: &mut Live| {
            self.current == Some(last.turn)
                && !last.has_prompt
                && outline.list.turns[last.turn].tool_calls == 0
        };
        if self.live.pop_if(is_chore).is_some() {
            outline.list.turns.pop();
            outline.ends.pop();
            self.current = None;
        }
        self.tip = Link::Node(outline.add(span, Link::Root));
    }
}

impl Agent for Codex {
    fn scan(&mut self, outline: &mut Outline, span: Span, record: &Value) {
        match record["type"].text() {
            "event_msg" => self.scan_event(outline, span, record),
            "response_item" => self.scan_item(outline, span, record),
            "compacted" => self.compact(outline, span),
            "turn_context" => self.model = record["payload"]["model"].name(),
            kind if BOOKKEEPING.split(' ').any(|known| known == kind) => {}
            kind => outline.unknown.add(kind),
        }
    }

    fn finish(&mut self, outline: &mut Outline) {
        self.claim(outline);
    }

    fn extract(&self, record: &mut Value, _: Span) -> Value {
        record.take()
    }

    fn request(&self, head: &Head, model: Option<&str>, records: Vec<Value>) -> Request {
        request::build(head.meta(), model, records)
    }
}
