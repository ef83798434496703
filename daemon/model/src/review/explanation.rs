//! Which changed lines the steps of a trace show.
//!
//! A step's text may be older than the file, so its lines are followed through a diff: to count
//! and to mark them, never for a highlight.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::ChangedFile;
use crate::checkpoint::{FileChange, FilePath};
use crate::diff::{self, ChangedRun, within_lines};
use crate::digest::ContentId;
use crate::path::RelPath;
use crate::shown::{ShownSide, ShownStep};
use crate::text::{self, Text};
use crate::trace::SideRole;

/// The positions of some steps in their trace, in order.
pub(super) type Steps = Vec<usize>;

/// What one side of a step shows.
pub struct ShownLines {
    pub path: RelPath,
    /// Empty if it is not known.
    pub text: Arc<Text>,
    /// Counted from 0. A step that only opens its file has none.
    pub runs: Vec<Range<usize>>,
    pub(super) role: SideRole,
    /// Whether the lines that were removed among these are shown with them.
    pub(super) shows_removed: bool,
}

/// A step's own lines, counted from 0 in the text that it shows.
#[derive(Debug, Default, PartialEq)]
pub struct StepLines {
    pub added: Vec<usize>,
    /// Each run of removed lines, with the line before which it stood.
    pub removed: Vec<(usize, Vec<String>)>,
}

/// What the steps of one trace show of each file.
#[derive(Default)]
pub struct Explanation {
    files: HashMap<FilePath, Vec<(usize, ShownLines)>>,
    /// Many steps show the same text.
    compared: RefCell<HashMap<[ContentId; 2], Arc<[ChangedRun]>>>,
}

impl ShownLines {
    /// A highlight shows its range. Each side of a diff step also shows its changed lines.
    pub fn of_step(step: &ShownStep) -> Vec<Self> {
        let texts = step.left.as_ref().and_then(ShownSide::known_text).zip(step.shown.known_text());
        let changes = texts.map(|(left, right)| diff::of_texts(left, right));
        let of_side = |side: &ShownSide| {
            let text = side.known_text().cloned().unwrap_or_default();
            let highlight = side.range.map(|range| {
                (range.start_line as usize).saturating_sub(1)..range.end_line as usize
            });
            let changed = changes.as_deref().unwrap_or_default().iter().map(|change| {
                if side.role == SideRole::Left { &change.left } else { &change.right }
            });
            let runs = highlight.into_iter().chain(changed.cloned());
            Some(Self {
                path: side.reference.path.clone()?,
                runs: runs.map(|run| run.start..run.end.min(text.line_count())).collect(),
                text,
                role: side.role,
                shows_removed: step.left.is_none() && !side.is_partial(),
            })
        };
        step.sides().filter_map(of_side).collect()
    }

    fn lines(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().cloned().flatten()
    }
}

impl Explanation {
    /// `prefix` is the place of the trace's workspace in the work tree.
    pub fn add(&mut self, step: usize, prefix: &str, shown: ShownLines) {
        let path = FilePath::new(format!("{prefix}{}", shown.path));
        self.files.entry(path).or_default().push((step, shown));
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &FilePath> {
        self.files.keys()
    }

    pub fn mentions(&self, change: &FileChange) -> bool {
        [&change.path, change.old_path()].into_iter().any(|name| self.files.contains_key(name))
    }

    /// The lines of `text` that are the very lines which a step shows.
    pub fn shown_in(&self, text: &Text, shown: &ShownLines) -> Vec<usize> {
        let changes = self.compare(text, &shown.text);
        shown.lines().filter_map(|line| diff::origin(&changes, line)).collect()
    }

    /// The steps that show each line of the file's left text as removed, and each of its right text.
    pub(super) fn steps_by_line(&self, file: &ChangedFile) -> Option<[Vec<Steps>; 2]> {
        let [left, right] = file.texts.as_ref().filter(|_| self.mentions(&file.change))?;
        let mut sides = [left, right].map(|text| vec![Steps::new(); text.line_count() + 1]);
        for (step, shown) in self.sides_of(file) {
            let lines = match shown.role {
                SideRole::Left => [self.shown_in(left, shown), Vec::new()],
                SideRole::Shown => {
                    let removed = self.removed_among(left, shown).into_iter().map(|(line, _)| line);
                    [removed.collect(), self.shown_in(right, shown)]
                }
            };
            for (side, lines) in sides.iter_mut().zip(lines) {
                for line in lines {
                    if let Err(place) = side[line].binary_search(step) {
                        side[line].insert(place, *step);
                    }
                }
            }
        }
        Some(sides)
    }

    /// For each step on a file, what had been added and removed where it points when it was written.
    pub fn step_lines(&self, file: &ChangedFile) -> Vec<(usize, StepLines)> {
        let Some([left, _]) = file.texts.as_ref().filter(|_| self.mentions(&file.change)) else {
            return Vec::new();
        };
        let old: Vec<_> = left.lines().collect();
        let of_side = |(step, shown): &(usize, ShownLines)| {
            let changes = self.compare(left, &shown.text);
            let mut added: Vec<_> =
                shown.lines().filter(|line| diff::origin(&changes, *line).is_none()).collect();
            added.sort_unstable();
            added.dedup();
            let removed = self.removed_among(left, shown);
            let removed = removed
                .chunk_by(|one, next| one.1 == next.1)
                .map(|run| (run[0].1, run.iter().map(|(line, _)| old[*line].to_owned()).collect()));
            (*step, StepLines { added, removed: removed.collect() })
        };
        self.sides_of(file).filter(|(_, it)| it.role == SideRole::Shown).map(of_side).collect()
    }

    fn sides_of(&self, file: &ChangedFile) -> impl Iterator<Item = &(usize, ShownLines)> {
        file.names().filter_map(|name| self.files.get(name)).flatten()
    }

    /// The lines of `left` that the step's text lacks within its highlight, each with the line
    /// before which it stood. One that went after the step was written is not among them.
    fn removed_among(&self, left: &Text, shown: &ShownLines) -> Vec<(usize, usize)> {
        let Some(range) = shown.runs.first().filter(|it| shown.shows_removed && !it.is_empty())
        else {
            return Vec::new();
        };
        let mut removed = Vec::new();
        for ChangedRun { left: old, right: new } in self.compare(left, &shown.text).iter() {
            if range.start <= new.start && new.end <= range.end {
                removed.extend(old.clone().map(|line| (line, new.start)));
            } else if new.start < range.end && range.start < new.end {
                let [was, is] = [(left, old), (&*shown.text, new)].map(|(text, lines)| {
                    let range = text::Range::lines(lines.start as u32 + 1, lines.end as u32);
                    text.highlighted(Some(range)).collect::<Vec<_>>()
                });
                let pairs = within_lines::pairs(&was, &is).into_iter();
                let inside = pairs.filter(|(_, line)| range.contains(&(new.start + line)));
                let place = new.start.max(range.start);
                removed.extend(inside.map(|(line, _)| (old.start + line, place)));
            }
        }
        removed
    }

    fn compare(&self, left: &Text, right: &Text) -> Arc<[ChangedRun]> {
        let compare = || diff::of_texts(left, right);
        self.compared.borrow_mut().entry([left.id(), right.id()]).or_insert_with(compare).clone()
    }
}
