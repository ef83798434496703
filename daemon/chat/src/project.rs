//! From a request to what clients show of it.

use std::collections::HashMap;

use debrief_model::diff;
use debrief_proto::replay::{
    Bubble, BubblePage, DeletedSection, ForkInfo, SectionDiff, Timeline, ToolCall,
};
use serde_json::Value;

use super::dialect::Dialect;
use super::model::{Place, Request, Section};
use super::parity;
use super::read::Tally;
use crate::note::{Note, NoteCode};
use crate::section_kind::SectionKind;
use crate::wire;

/// A section with more lines or bytes than these is long.
const LONG_LINES: usize = 12;
const LONG_BYTES: usize = 1200;

pub(crate) fn timeline(fork: ForkInfo, request: &Request, page: Option<BubblePage>) -> Timeline {
    let pairs = Pairs::of(request);
    let total = request.survivors().count();
    let page = page.unwrap_or_default();
    let limit = page.limit.unwrap_or(total);
    let offset = page.offset.unwrap_or(total.saturating_sub(limit)).min(total);
    let (deleted, survivors): (Vec<_>, Vec<_>) =
        request.sections.iter().enumerate().partition(|(_, section)| section.changes().deleted);
    let bubble = |(position, section): (usize, &Section)| {
        bubble(request.dialect, position, section, pairs.calls.get(&position).cloned())
    };
    let left_out = |(position, section): (usize, &Section)| DeletedSection {
        id: section.id.clone(),
        index: position + 1,
        label: section.label.clone(),
    };
    let hash = (request.dialect == Dialect::Copilot).then(|| parity::hash(&request.messages()));
    Timeline {
        label: "Replayed prompt".to_owned(),
        reconstructed: request.reconstructed,
        payload_hash: hash,
        last_logged_hash: request.last_logged_hash,
        warnings: wire::warnings(notes(&fork, request, &pairs, hash)),
        offset,
        bubbles: survivors.into_iter().skip(offset).take(limit).map(bubble).collect(),
        deleted_sections: deleted.into_iter().map(left_out).collect(),
        fork,
    }
}

pub(crate) fn diff(dialect: Dialect, section: &Section) -> SectionDiff {
    let side = |text: String, message: &Value| {
        let calls = dialect.calls(message).into_iter();
        let calls = calls.map(|call| format!("{} {}", call.name, call.arguments));
        let parts = Some(text).filter(|text| !text.is_empty()).into_iter().chain(calls);
        parts.map(|part| part + "\n").collect::<String>()
    };
    let original = side(dialect.text(&section.original), &section.original);
    let edited = match section.changes().deleted {
        true => String::new(),
        false => side(dialect.text(section.message()), section.message()),
    };
    SectionDiff {
        section: section.id.clone(),
        label: section.label.clone(),
        hunks: wire::hunks(diff::hunks(&original, &edited, &diff::changes(&original, &edited))),
        original,
        edited,
    }
}

fn bubble(dialect: Dialect, position: usize, section: &Section, tool: Option<ToolCall>) -> Bubble {
    let (text, tool_calls) = (section.text(dialect), dialect.calls(section.message()));
    let texts = || tool_calls.iter().chain(&tool).map(|call| &call.arguments).chain([&text]);
    let is_long = texts().map(String::len).sum::<usize>() > LONG_BYTES
        || texts().flat_map(|text| text.lines()).count() > LONG_LINES;
    let is_prefix = matches!(
        section.kind,
        SectionKind::System | SectionKind::History | SectionKind::Context | SectionKind::Metadata
    );
    Bubble {
        id: section.id.clone(),
        index: position + 1,
        kind: section.kind.into(),
        label: section.label.clone(),
        edited: section.is_edited(),
        collapsed: is_prefix || is_long,
        editable: section.is_editable(dialect),
        deletable: section.is_deletable(),
        answer: section.place == Place::Answer,
        replayed: section.kind == SectionKind::Tool || !tool_calls.is_empty(),
        text,
        tool_calls,
        tool,
    }
}

/// Tool calls and their results, matched by id.
#[derive(Default)]
struct Pairs {
    /// The call that the section at each position answers, even if that call is deleted.
    calls: HashMap<usize, ToolCall>,
    orphans: Tally,
    /// Calls whose result is deleted.
    unanswered: Tally,
}

impl Pairs {
    fn of(request: &Request) -> Self {
        let mut pairs = Self::default();
        let mut made: HashMap<String, (ToolCall, &Section)> = HashMap::new();
        for (position, section) in request.sections.iter().enumerate() {
            let calls = request.dialect.calls(section.message());
            made.extend(calls.into_iter().map(|call| (call.id.clone(), (call, section))));
            let Some(id) = request.dialect.answers(section.message()) else { continue };
            let found = made.get(&id);
            let caller = found.map(|(_, caller)| caller).filter(|caller| !caller.changes().deleted);
            match (section.changes().deleted, caller) {
                (false, None) => pairs.orphans.add(&section.label),
                (true, Some(caller)) => pairs.unanswered.add(&caller.label),
                _ => {}
            }
            pairs.calls.extend(found.map(|(call, _)| (position, call.clone())));
        }
        pairs
    }
}

fn notes(fork: &ForkInfo, request: &Request, pairs: &Pairs, hash: Option<i32>) -> Vec<Note> {
    let mut warnings = Vec::new();
    if fork.stale {
        let message =
            "This fork is stale: its source turn has changed or gone since it was opened.";
        warnings.push(Note::new(NoteCode::Stale, message));
    }
    if request.survivors().next().is_none() {
        warnings.push(Note::new(NoteCode::Empty, "Nothing to replay: every section is deleted."));
    }
    warnings.extend(request.notes.iter().cloned());
    if let Some((ours, logged)) = hash.zip(request.last_logged_hash).filter(|(a, b)| a != b) {
        let message = format!(
            "Parity mismatch: this replay (hash {ours}) differs from the request that was last \
             logged (hash {logged})."
        );
        warnings.push(Note::new(NoteCode::ParityMismatch, message));
    }
    let mut unknown = Tally::default();
    for section in request.survivors() {
        request.dialect.unknown_parts(section.message()).iter().for_each(|name| unknown.add(name));
    }
    let tallies = [
        (&pairs.orphans, NoteCode::OrphanedToolResult, "orphaned tool result", "without a call"),
        (&pairs.unanswered, NoteCode::UnansweredToolCall, "tool call", "left without a result"),
        (&unknown, NoteCode::UnknownContent, "part", "of an unknown type, shown by a marker"),
    ];
    warnings.extend(
        tallies.iter().filter_map(|(tally, code, noun, rest)| tally.warning(*code, noun, rest)),
    );
    warnings
}
