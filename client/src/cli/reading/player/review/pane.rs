//! The code of one stop, and how a step's is fetched from the daemon.

use std::collections::{HashMap, VecDeque};

use debrief_proto::Warning;
use debrief_proto::diff::{Diff, FileDiff};
use debrief_proto::resolve::{Confidence, Mode, Resolve, Resolved};
use debrief_proto::trace::Step;

use super::{Change, Player, Stop, hunks, threads};
use crate::cli::reading::outline::{self, CodeLine, Mark};
use crate::cli::reading::player::entry::{Entry, Side};
use crate::cli::reading::player::listing::Listing;
use crate::cli::traces::code;
use crate::cli::traces::show::request;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Showing {
    Authored,
    /// Authored against the workspace.
    Changes,
    Workspace,
}

pub(super) struct Pane {
    pub(super) place: String,
    /// Where the text is from.
    pub(super) label: String,
    /// Only a step's text can be in doubt.
    pub(super) confidence: Option<Confidence>,
    /// Names a step's text.
    pub(super) uri: String,
    pub(super) warnings: Vec<Warning>,
    /// What there is to say that is no warning.
    pub(super) remarks: Vec<String>,
    pub(super) listing: Listing,
}

impl Player<'_> {
    /// Gives `None` for a stop without code. A failure is a pane that says why.
    pub(super) fn load_pane(&mut self, stop: Stop, showing: Showing) -> Option<Pane> {
        match stop {
            Stop::Step(place) => self.step_pane(place, showing),
            Stop::File(place) => Some(self.file_pane(place)),
            Stop::Thread(place) => threads::then_and_now(&self.threads[place]),
        }
    }

    fn step_pane(&mut self, place: usize, showing: Showing) -> Option<Pane> {
        let trace = self.trace.as_ref()?;
        let step = &trace.steps[place];
        step.state.as_ref()?;
        let mode = if showing == Showing::Workspace { Mode::Workspace } else { Mode::Authored };
        let resolve = request(trace, &step.identity, mode);
        // A diff step's `diff` is its frozen sides, and its `resolve` the right one of them.
        let is_diff = match showing {
            Showing::Authored => step.kind == "showDiff",
            Showing::Changes => step.kind != "showDiff",
            Showing::Workspace => false,
        };
        let loaded = if is_diff {
            let Resolve { workspace, trace, step, .. } = resolve;
            self.daemon.call(&Diff { workspace, trace, step }).map(Pane::of_diff)
        } else {
            self.daemon.call(&resolve).map(|answer| Pane::of_file(answer, step))
        };
        let (pane, path, mut entries) = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                let place = code::location(step.path.as_deref().unwrap_or_default(), step.range);
                return Some(Pane {
                    label: "Not shown".to_owned(),
                    confidence: Some(Confidence::Missing),
                    warnings: vec![Warning::new("not-shown", error.cause)],
                    ..Pane::new(place, Listing::new("", Vec::new()))
                });
            }
        };
        if showing == Showing::Authored {
            for entry in entries.iter_mut().filter(|entry| entry.mark != Mark::Removed) {
                entry.source = entry.number.map(|line| (Side::Right, line));
            }
            if let Some(change) = &self.change {
                entries = with_changes(entries, step, change, is_diff);
            }
            let file = self.change.as_ref().and_then(|it| Some(it.hunks_of(step).first()?.0));
            let left = file.and_then(|file| file.left.clone());
            entries = self.with_threads(entries, &path, [&left, &None], Some(step));
        }
        Some(Pane { listing: Listing::new(&path, entries), ..pane })
    }
}

impl Pane {
    pub(super) fn new(place: String, listing: Listing) -> Self {
        Self {
            place,
            label: String::new(),
            confidence: None,
            uri: String::new(),
            warnings: Vec::new(),
            remarks: Vec::new(),
            listing,
        }
    }

    /// Gives a pane with no lines yet, its file, and the lines.
    fn of_file(answer: Resolved, step: &Step) -> (Self, String, Vec<Entry>) {
        let is_pointed = |line| step.pointers.iter().any(|pointer| Some(pointer.line) == line);
        let lines = known_lines(&answer).into_iter();
        let entries =
            lines.map(|line| Entry { is_pointed: is_pointed(line.number), ..line.into() });
        let entries = entries.collect();
        let pane = Self {
            place: code::location(&answer.path, answer.range),
            label: answer.origin,
            confidence: Some(answer.confidence),
            uri: answer.uri,
            warnings: answer.warnings,
            remarks: answer.since.into_iter().map(|since| since.message).collect(),
            listing: Listing::new("", Vec::new()),
        };
        (pane, answer.path, entries)
    }

    fn of_diff(diff: FileDiff) -> (Self, String, Vec<Entry>) {
        let since = diff.steps.iter().filter_map(|step| Some(&*step.since.as_ref()?.message));
        let remarks =
            code::why_no_hunks(&diff).into_iter().chain(since).map(str::to_owned).collect();
        let warnings = code::diff_warnings(&diff);
        let FileDiff { left, right, hunks, .. } = diff;
        let pane = Self {
            place: code::location(&right.path, None),
            label: format!("{} → {}", left.label, right.label),
            confidence: Some(left.confidence.max(right.confidence)),
            uri: right.uri,
            warnings,
            remarks,
            listing: Listing::new("", Vec::new()),
        };
        (pane, right.path, outline::diff_lines(&hunks).into_iter().map(Entry::from).collect())
    }
}

/// A step's lines, with the added ones marked and the removed ones among them. A diff has those already.
fn with_changes(lines: Vec<Entry>, step: &Step, change: &Change, is_diff: bool) -> Vec<Entry> {
    let mut entries = Vec::new();
    match change.step(step).filter(|_| !is_diff) {
        None => entries = lines,
        Some(changes) => {
            let mut removed = changes.removed.iter().peekable();
            for line in lines.into_iter().map(Some).chain([None]) {
                let number = line.as_ref().map_or(Some(u32::MAX), |line| line.number);
                while let Some(run) = removed.next_if(|run| Some(run.before) <= number) {
                    entries.extend(run.lines.iter().map(|text| Entry {
                        change: Some(Mark::Removed),
                        ..CodeLine { number: None, mark: Mark::Highlight, text }.into()
                    }));
                }
                let is_added = number.is_some_and(|it| changes.added.binary_search(&it).is_ok());
                entries.extend(
                    line.map(|line| Entry { change: is_added.then_some(Mark::Added), ..line }),
                );
            }
        }
    }
    // The step's hunks have the same changed lines in the same order, with their words and old numbers.
    let mut in_hunks: HashMap<_, VecDeque<Entry>> = HashMap::new();
    for (_, hunk) in change.hunks_of(step) {
        for line in hunks::changed_lines(hunk).0.into_iter().filter(Entry::is_marked) {
            in_hunks
                .entry((line.mark == Mark::Added, line.text.clone()))
                .or_default()
                .push_back(line);
        }
    }
    for entry in &mut entries {
        if let mark @ (Mark::Added | Mark::Removed) = entry.change.unwrap_or(entry.mark)
            && let Some(same) = in_hunks.get_mut(&(mark == Mark::Added, entry.text.clone()))
            && let Some(line) = same.pop_front()
        {
            (entry.words, entry.source) = (line.words, entry.source.or(line.source));
        }
    }
    entries
}

/// An answer's lines, with a gap for each run of those that are not known.
fn known_lines(answer: &Resolved) -> Vec<CodeLine<'_>> {
    let gap = CodeLine { number: None, mark: Mark::Gap, text: "" };
    let (mut lines, mut next) = (Vec::new(), 1);
    for (number, text) in code::known_lines(answer) {
        lines.extend((number != next).then_some(gap));
        lines.extend(outline::source_lines(number, [text].into_iter(), answer.range));
        next = number + 1;
    }
    lines.extend(answer.partial.then_some(gap));
    lines
}
