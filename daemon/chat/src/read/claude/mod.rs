//! Claude Code's transcripts: a tree of records, each of which names its parent.

mod history;
mod request;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;

use super::Head;
use super::input::Span;
use super::transcript::{Agent, Link, Outline};
use crate::dialect::Dialect;
use crate::loose::{Loose, excerpt, tagged};
use crate::model::Request;
use crate::note::Note;

/// Records that say nothing of what the model was sent, or say it a second time.
const BOOKKEEPING: &str = "summary ai-title custom-title last-prompt agent-name agent-color \
    agent-setting tag file-history-snapshot file-history-delta attribution-snapshot \
    queue-operation pr-link frame-link permission-mode mode started result relocated \
    worktree-state bridge-session atis-latch cost-state api-request api-request-blob \
    api-request-shape api-request-route call-started tools-used";

/// How text begins that the program wrote in the user's name.
const NOT_TYPED: [&str; 5] =
    ["<local-command-", "<bash-std", "<task-notification>", "[Request interrupted", "<teammate-"];

/// An id, hashed so that an outline's size does not follow the length of ids.
type Id = u64;

#[derive(Default)]
pub(super) struct Claude {
    /// Whether the file is a subagent's own.
    is_sidechain: bool,
    hasher: RandomState,
    /// The latest record with each id.
    by_uuid: HashMap<Id, usize>,
    /// Some versions give one id to every record of a hook, so those are told apart by their parents.
    by_uuid_and_parent: HashMap<(Id, Option<Id>), usize>,
    /// One for each node.
    facts: Vec<Facts>,
    /// The reply that made each tool call.
    callers: HashMap<Id, Id>,
    compactions: Vec<Compaction>,
    /// Whether the model has yet answered each turn.
    answered: Vec<bool>,
    /// The last message of the file.
    leaf: Option<usize>,
}

struct Facts {
    parent: Option<Id>,
    turn: Option<usize>,
    /// The reply that it is a part of, or whose tool call it answers.
    reply: Option<Id>,
    is_message: bool,
    is_result: bool,
}

struct Compaction {
    node: usize,
    /// What came before it.
    follows: Option<Id>,
    /// The record after which the messages that it kept belong.
    anchor: Option<Id>,
    /// Those messages; or, in older files, the first and last of them.
    kept: Vec<Id>,
    kept_between: Option<(Id, Id)>,
}

impl Claude {
    pub(super) fn new(is_sidechain: bool) -> Self {
        Self { is_sidechain, ..Self::default() }
    }

    fn id(&self, value: &Value) -> Option<Id> {
        value.as_str().map(|text| self.hasher.hash_one(text))
    }

    fn node(&self, id: Option<Id>) -> Option<usize> {
        self.by_uuid.get(&id?).copied()
    }

    fn compaction(&self, node: usize, record: &Value) -> Compaction {
        let metadata = &record["compactMetadata"];
        let (listed, segment) = (&metadata["preservedMessages"], &metadata["preservedSegment"]);
        Compaction {
            node,
            follows: self.id(&record["logicalParentUuid"]),
            anchor: self.id(&listed["anchorUuid"]).or(self.id(&segment["anchorUuid"])),
            kept: listed["uuids"].items().iter().filter_map(|uuid| self.id(uuid)).collect(),
            kept_between: self.id(&segment["headUuid"]).zip(self.id(&segment["tailUuid"])),
        }
    }

    /// Notes a message's tool calls and results, and whether its turn now ends with it.
    fn scan_message(&mut self, outline: &mut Outline, node: usize, record: &Value) {
        let (message, turn) = (&record["message"], self.facts[node].turn);
        let blocks = |kind: &'static str| {
            message["content"].items().iter().filter(move |block| block["type"] == kind)
        };
        outline.count_tools(turn, blocks("tool_use").count(), blocks("tool_result").count());
        let is_reply = record["type"] == "assistant";
        if is_reply {
            let id = message["id"].as_str().unwrap_or(record["uuid"].text());
            let reply = self.hasher.hash_one((turn, id));
            let calls: Vec<_> =
                blocks("tool_use").filter_map(|call| self.id(&call["id"])).collect();
            self.callers.extend(calls.into_iter().map(|call| (call, reply)));
            self.facts[node].reply = Some(reply);
        } else if let Some(result) = blocks("tool_result").next() {
            let caller = self.id(&result["tool_use_id"]).and_then(|call| self.callers.get(&call));
            (self.facts[node].reply, self.facts[node].is_result) = (caller.copied(), true);
        }
        self.leaf = Some(node);
        let Some(turn) = turn else { return };
        let is_work = is_reply && message["model"] != "<synthetic>" || self.facts[node].is_result;
        if is_work {
            (self.answered[turn], outline.ends[turn].tip) = (true, node);
        }
        if is_work && is_reply {
            outline.ends[turn].model = message["model"].name();
            outline.ends[turn].request = record["requestId"].name();
        }
    }
}

impl Agent for Claude {
    fn scan(&mut self, outline: &mut Outline, span: Span, record: &Value) {
        let kind = record["type"].text();
        let is_message = matches!(kind, "user" | "assistant");
        let uuid = self.id(&record["uuid"]);
        let is_known = match is_message {
            true => uuid.is_some() && request::has_content(&record["message"]),
            false => matches!(kind, "system" | "attachment" | "progress") || is_bookkeeping(record),
        };
        if !is_known {
            outline.unknown.add(kind);
        }
        let (Some(uuid), mut parent) = (uuid, self.id(&record["parentUuid"])) else { return };
        // A resumed session may write its old records again.
        if let Some(&known) = self.by_uuid_and_parent.get(&(uuid, parent)) {
            self.by_uuid.insert(uuid, known);
            return;
        }
        if self.node(Some(uuid)).is_some_and(|known| is_message || self.facts[known].is_message) {
            return;
        }
        if (record["isSidechain"] == true) != self.is_sidechain {
            return;
        }
        if let Some(session) = record["sessionId"].name() {
            outline.list.session_id = session;
        }
        let node = outline.add(span, Link::Root);
        if !is_message {
            self.by_uuid_and_parent.insert((uuid, parent), node);
        }
        let mut before = parent;
        if record["subtype"] == "compact_boundary" {
            self.compactions.push(self.compaction(node, record));
            (parent, before) = (None, self.id(&record["logicalParentUuid"]));
        }
        let inherited =
            self.node(before).or(node.checked_sub(1)).and_then(|at| self.facts[at].turn);
        // The model may work before anyone has typed: on a summary, or on another agent's word.
        let is_unprompted = kind == "assistant" && inherited.is_none() && !outline.is_partial;
        let turn = match prompt(record).or_else(|| is_unprompted.then(String::new)) {
            Some(prompt) => {
                self.answered.push(false);
                let id = record["uuid"].name().unwrap_or_default();
                Some(outline.begin_turn(id, prompt, record["timestamp"].name(), node))
            }
            None => inherited,
        };
        if let Some(parent) = self.node(parent) {
            outline.nodes[node].parent = Link::Node(parent);
        }
        self.by_uuid.insert(uuid, node);
        self.facts.push(Facts { parent, turn, reply: None, is_message, is_result: false });
        if is_message && is_known {
            self.scan_message(outline, node, record);
        } else if kind == "attachment"
            && let Some(turn) = turn.filter(|&turn| !self.answered[turn])
        {
            outline.ends[turn].tip = node;
        }
    }

    fn finish(&mut self, outline: &mut Outline) {
        // A record can come before its parent. In a part of a file, that id may have been used before.
        for (node, facts) in outline.nodes.iter_mut().zip(&self.facts) {
            if node.parent == Link::Root && facts.parent.is_some() {
                let later = self.node(facts.parent).filter(|_| !outline.is_partial);
                node.parent = later.map_or(Link::Unseen, Link::Node);
            }
        }
        self.mark_live(outline);
    }

    fn history(&self, outline: &Outline, tip: usize, notes: &mut Vec<Note>) -> Option<Vec<usize>> {
        let chain = self.chain(outline, tip, notes)?;
        Some(self.with_whole_replies(self.with_ends_of_turns(outline, chain, notes)))
    }

    fn extract(&self, record: &mut Value, _: Span) -> Value {
        // It holds whole files, before and after an edit, and the model saw none of that.
        record.pluck("/toolUseResult");
        if record["type"] == "progress" { Value::Null } else { record.take() }
    }

    fn request(&self, _: &Head, model: Option<&str>, records: Vec<Value>) -> Request {
        request::build(model, records)
    }
}

pub(super) fn is_bookkeeping(record: &Value) -> bool {
    BOOKKEEPING.split(' ').any(|kind| record["type"] == kind)
}

/// The start of what was typed, if the record begins a turn.
fn prompt(record: &Value) -> Option<String> {
    let message = &record["message"];
    if record["type"] != "user"
        || !request::has_content(message)
        || record["isMeta"] == true
        || record["isCompactSummary"] == true
        || message["content"].items().iter().any(|block| block["type"] == "tool_result")
    {
        return None;
    }
    let text = Dialect::Anthropic.text(message);
    let mut text = text.trim_start();
    if NOT_TYPED.iter().any(|start| text.starts_with(start)) {
        return None;
    }
    // Editors put what is open or selected before the typed words.
    while let Some((_, rest)) = ["system-reminder", "ide_opened_file", "ide_selection"]
        .iter()
        .find_map(|tag| text.strip_prefix(&format!("<{tag}>"))?.split_once(&format!("</{tag}>")))
    {
        text = rest.trim_start();
    }
    let part = |tag| tagged(text, tag).filter(|_| text.starts_with('<'));
    Some(excerpt(&match (part("command-name"), part("bash-input")) {
        (Some(name), _) => format!("{name} {}", part("command-args").unwrap_or_default()),
        (_, Some(command)) => format!("!{command}"),
        _ => text.to_owned(),
    }))
}
