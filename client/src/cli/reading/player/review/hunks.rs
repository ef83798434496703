//! A changed file: its hunks, the lines between them, and which of those are folded away.

use std::collections::HashMap;
use std::ops::Range;

use debrief_proto::Warning;
use debrief_proto::review::{GetReviewText, ReviewFile, ReviewHunk};
use debrief_proto::turn::FileStatus;

use super::Player;
use super::pane::Pane;
use crate::cli::reading::outline::{CodeLine, Mark};
use crate::cli::reading::player::entry::{Entry, Role, Side};
use crate::cli::reading::player::listing::Listing;
use crate::cli::reading::player::text::Pattern;
use crate::cli::style;

/// How many unchanged lines are shown beside a hunk at first.
const CONTEXT: u32 = 3;
/// How many more a key shows.
const MORE_CONTEXT: u32 = 10;
/// Placing each changed word takes a pass over its line, and a minified line has thousands.
const MAX_WORDS_IN_LINE: usize = 100;

/// What the reader has opened and closed in one file.
#[derive(Default)]
pub(super) struct Folds {
    /// Whether a file that starts folded has been opened.
    is_open: bool,
    /// Whether each hunk is open, by its id, once it has been laid out.
    hunks: HashMap<String, bool>,
    /// The lines of the open hunks when last laid out. A hunk that a new step splits stays open.
    open_lines: Vec<Range<u32>>,
    more_context: u32,
    is_whole: bool,
    opened_gaps: Vec<Range<u32>>,
    /// The name and the content of the right text.
    text: Option<(String, String)>,
}

impl Player<'_> {
    pub(super) fn file_pane(&mut self, place: usize) -> Pane {
        let path = self.files()[place].path.clone();
        let mut folds = self.folds.remove(&path).unwrap_or_default();
        let is_folded = self.files()[place].fold.is_some() && !folds.is_open;
        let failure = if is_folded { None } else { self.read_text(place, &mut folds) };
        let file = &self.files()[place];
        let entries = match &file.fold {
            Some(fold) if is_folded => {
                let words = format!("{} Enter shows it.", fold.message);
                vec![heading(file.read, (file.added, file.removed), &words)]
            }
            _ => self.lay_out(file, &mut folds),
        };
        let entries =
            self.with_threads(entries, file.path.as_str(), [&file.left, &file.right], None);
        let is_next = |entry: &Entry| {
            entry.role == Role::Heading { is_read: false }
                && entry.hunk.is_none_or(|hunk| self.is_left_to_file(&file.hunks[hunk]))
        };
        let is_heading = |entry: &Entry| matches!(entry.role, Role::Heading { .. });
        let first = entries.iter().position(is_next).or(entries.iter().position(is_heading));
        let mut listing = Listing::new(&path, entries);
        listing.start_at(first.unwrap_or(0));
        let pane = Pane {
            label: format!("{} +{} -{}", status(file), file.added, file.removed),
            warnings: file.notes.iter().cloned().chain(failure).collect(),
            remarks: remarks(file),
            ..Pane::new(style::line(&path), listing)
        };
        self.folds.insert(path, folds);
        pane
    }

    /// Gives the reason if it cannot. The hunks are then shown without context.
    fn read_text(&mut self, place: usize, folds: &mut Folds) -> Option<Warning> {
        let file = &self.files()[place];
        let name = file.right.clone().filter(|_| !file.hunks.is_empty());
        if folds.text.as_ref().map(|(name, _)| name) == name.as_ref() {
            return None;
        }
        folds.text = None;
        let request = GetReviewText { workspace: self.daemon.workspace(), text: name? };
        match self.daemon.call(&request) {
            Ok(text) => folds.text = Some((request.text, text.content)),
            Err(error) => return Some(Warning::new("not-shown", format!("No context: {error}"))),
        }
        None
    }

    fn lay_out(&self, file: &ReviewFile, folds: &mut Folds) -> Vec<Entry> {
        let was_open = std::mem::take(&mut folds.open_lines);
        let mut hunks = Vec::new();
        for hunk in &file.hunks {
            let (entries, lines) = changed_lines(hunk);
            let is_open = *folds.hunks.entry(hunk.id.clone()).or_insert_with(|| {
                let starts_open = !hunk.white_space || file.fold.is_some();
                (starts_open && self.is_left_to_file(hunk))
                    || was_open
                        .iter()
                        .any(|open| open.start <= lines.start && lines.end <= open.end)
            });
            folds.open_lines.extend(is_open.then(|| lines.clone()));
            hunks.push((entries, lines, is_open || folds.is_whole));
        }
        let content =
            folds.text.as_ref().map_or("", |(_, text)| text.trim_start_matches('\u{feff}'));
        let text: Vec<_> = content.lines().collect();
        let mut between = Between { text, folds, next: 1, above: None, entries: Vec::new() };
        for (place, (hunk, (entries, lines, is_open))) in file.hunks.iter().zip(hunks).enumerate() {
            let count = |mark| entries.iter().filter(|entry| entry.mark == mark).count() as u32;
            let heading = heading(
                hunk.read,
                (count(Mark::Added), count(Mark::Removed)),
                &self.describe(hunk, is_open),
            );
            let before = between.fill(lines.start, is_open);
            let own =
                [heading].into_iter().chain(before).chain(entries.into_iter().filter(|_| is_open));
            between.entries.extend(own.map(|entry| Entry { hunk: Some(place), ..entry }));
            (between.next, between.above) = (lines.end, is_open.then_some(place));
        }
        between.fill(u32::MAX, false);
        between.entries
    }

    /// Why a hunk is folded, or which steps explain it.
    fn describe(&self, hunk: &ReviewHunk, is_open: bool) -> String {
        let steps = self.steps().iter().filter(|step| hunk.steps.contains(&step.id));
        let labels: Vec<_> = steps.map(|step| format!("“{}”", step.label)).collect();
        let words = [
            (!labels.is_empty()).then(|| format!("Explained in {}.", labels.join(" and "))),
            hunk.white_space.then(|| "White space only.".to_owned()),
            (!is_open).then(|| "Enter shows it.".to_owned()),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Opens or closes a hunk or, with none, the file.
    pub(super) fn toggle_fold(&mut self, hunk: Option<usize>) {
        let id = self.file().zip(hunk).map(|(file, hunk)| file.hunks[hunk].id.clone());
        self.change_folds(|folds| match id {
            Some(id) => *folds.hunks.entry(id).or_default() ^= true,
            None => folds.is_open ^= true,
        });
    }

    /// Shows some lines at each end of a gap.
    pub(super) fn open_gap(&mut self, Range { start, end }: Range<u32>) {
        let ends = [start..start + MORE_CONTEXT, end.saturating_sub(MORE_CONTEXT)..end];
        self.change_folds(|folds| {
            folds.opened_gaps.extend(ends.map(|lines| lines.start.max(start)..lines.end.min(end)));
        });
    }

    pub(super) fn widen_context(&mut self) {
        self.change_folds(|folds| {
            folds.is_open = true;
            folds.more_context += MORE_CONTEXT;
        });
    }

    pub(super) fn toggle_whole_file(&mut self) {
        self.change_folds(|folds| {
            (folds.is_open, folds.is_whole) = (true, !folds.is_whole);
            (folds.more_context, folds.opened_gaps) = (0, Vec::new());
        });
    }

    /// Opens whatever hides a match in the file that is shown, unless a step shows those lines.
    pub(super) fn unfold_matches(&mut self, pattern: &Pattern) {
        let hunks = self.file().into_iter().flat_map(|file| &file.hunks);
        let matching = hunks.filter(|hunk| {
            self.is_left_to_file(hunk) && hunk.lines.iter().any(|line| pattern.is_in(line))
        });
        let opened: Vec<_> = matching.map(|hunk| (hunk.id.clone(), true)).collect();
        if !opened.is_empty() {
            self.change_folds(|folds| {
                folds.is_open = true;
                folds.hunks.extend(opened);
            });
        }
    }

    fn change_folds(&mut self, change: impl FnOnce(&mut Folds)) {
        let Some(path) = self.file().map(|file| file.path.clone()) else {
            return self.message = "Nothing is folded here.".into();
        };
        change(self.folds.entry(path).or_default());
        self.refresh_pane();
    }
}

/// Lays out the unchanged lines between hunks.
struct Between<'a> {
    text: Vec<&'a str>,
    folds: &'a Folds,
    /// The first line of the right text that has not been passed.
    next: u32,
    /// The hunk that ends there, if it is open.
    above: Option<usize>,
    entries: Vec<Entry>,
}

impl Between<'_> {
    /// Adds the lines up to `end`, apart from those that lead into an open hunk, which it gives.
    fn fill(&mut self, end: u32, is_before_open_hunk: bool) -> Vec<Entry> {
        let end = end.min(self.text.len() as u32 + 1).max(self.next);
        let context = CONTEXT + self.folds.more_context;
        let leading =
            if is_before_open_hunk { end.saturating_sub(context).max(self.next) } else { end };
        let trailing = self.above.map_or(self.next, |_| self.next + context);
        let is_shown = |line: &u32| {
            self.folds.is_whole
                || *line < trailing
                || self.folds.opened_gaps.iter().any(|gap| gap.contains(line))
        };
        let mut line = self.next;
        while line < leading {
            let hidden = (line..leading).take_while(|line| !is_shown(line)).count();
            // A gap would take the same row as a single line.
            self.entries.push(if hidden > 1 {
                let words = format!("{hidden} unchanged lines");
                Entry::labelled(Role::Gap(line..line + hidden as u32), "", &words)
            } else {
                Entry { hunk: self.above.filter(|_| line < trailing), ..self.unchanged(line) }
            });
            line += hidden.max(1) as u32;
        }
        (leading..end).map(|line| self.unchanged(line)).collect()
    }

    fn unchanged(&self, line: u32) -> Entry {
        let text = self.text[line as usize - 1];
        let code = CodeLine { number: Some(line), mark: Mark::Context, text };
        Entry { source: Some((Side::Right, line)), ..code.into() }
    }
}

/// A hunk from its first changed line to its last, and the lines of the right text that they span.
pub(super) fn changed_lines(hunk: &ReviewHunk) -> (Vec<Entry>, Range<u32>) {
    // A side without lines is numbered by the line before it.
    let mut left = hunk.left_start + u32::from(hunk.left_lines == 0);
    let mut right = hunk.right_start + u32::from(hunk.right_lines == 0);
    let mut entries = Vec::new();
    let mut span: Option<Range<u32>> = None;
    for line in &hunk.lines {
        let (sign, text) = line.split_at_checked(1).unwrap_or_default();
        let (mark, source) = match sign {
            "-" => (Mark::Removed, (Side::Left, left)),
            "+" => (Mark::Added, (Side::Right, right)),
            _ => (Mark::Context, (Side::Right, right)),
        };
        entries.push(Entry {
            source: Some(source),
            ..CodeLine { number: Some(source.1), mark, text }.into()
        });
        let start = span.as_ref().map_or(right, |span| span.start);
        left += u32::from(mark != Mark::Added);
        right += u32::from(mark != Mark::Removed);
        span = if mark == Mark::Context { span } else { Some(start..right) };
    }
    for words in &hunk.words {
        if let Some(entry) =
            entries.get_mut(words.line).filter(|it| it.words.len() < MAX_WORDS_IN_LINE)
        {
            entry.stress(
                hunk.lines[words.line].get(1..).unwrap_or_default(),
                words.start..words.end,
            );
        }
    }
    entries.truncate(entries.iter().rposition(Entry::is_marked).map_or(0, |last| last + 1));
    entries.drain(..entries.iter().position(Entry::is_marked).unwrap_or(0));
    (entries, span.unwrap_or(right..right))
}

fn heading(is_read: bool, (added, removed): (u32, u32), words: &str) -> Entry {
    let label = if is_read { "✓ read" } else { "● unread" };
    let words = format!("  +{added} -{removed}  {words}");
    Entry::labelled(Role::Heading { is_read }, label, words.trim_end())
}

fn status(file: &ReviewFile) -> &'static str {
    match file.status {
        FileStatus::Added => "added",
        FileStatus::Deleted => "deleted",
        FileStatus::Renamed => "renamed",
        _ => "modified",
    }
}

fn remarks(file: &ReviewFile) -> Vec<String> {
    let modes = file.old_mode.as_ref().zip(file.new_mode.as_ref()).filter(|(old, new)| old != new);
    let remarks = [
        file.old_path.as_ref().map(|old| format!("It was named {old}.")),
        modes.map(|(old, new)| format!("Its mode changed from {old} to {new}.")),
    ];
    remarks.into_iter().flatten().collect()
}
