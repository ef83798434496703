//! Which lines differ between two texts.

mod bounded;
pub mod endings;
pub(crate) mod merge;
pub mod patch;
mod replacement;
pub mod within_lines;

use std::ops::Range;
use std::sync::{Arc, PoisonError};

use serde::{Deserialize, Serialize};

pub use crate::text::ChangedRun;
use crate::text::Text;
pub use bounded::Runs;
pub use replacement::replacement;

/// How many unchanged lines are shown on each side of a change.
pub(crate) const CONTEXT: usize = 3;
pub(crate) const BOM: &str = "\u{feff}";

/// Changed lines with their context, numbered as in a unified diff's header.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    pub left_start: u32,
    pub left_lines: u32,
    pub right_start: u32,
    pub right_lines: u32,
    /// Each starts with a space, `-` or `+`.
    pub lines: Vec<String>,
}

/// A line as it is compared: what its ending is does not count, only that it has one.
#[derive(PartialEq, Eq, Hash, Default)]
struct Line<'a> {
    text: &'a str,
    is_ended: bool,
}

impl AsRef<[u8]> for Line<'_> {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

/// The runs that differ, in order. A BOM, and CRLF against LF, are no difference.
pub fn changes(left: &str, right: &str) -> Vec<ChangedRun> {
    let compared = |text| {
        raw_lines(text)
            .map(split_ending)
            .map(|(text, end)| Line { text, is_ended: !end.is_empty() })
    };
    between(compared(left), compared(right))
}

/// The same. The right text keeps the last answer, for the next step on that pair.
pub fn of_texts(left: &Text, right: &Text) -> Arc<[ChangedRun]> {
    let mut last = right.last_comparison.lock().unwrap_or_else(PoisonError::into_inner);
    last.take_if(|(id, _)| *id != left.id());
    let compare = || (left.id(), changes(left.content(), right.content()).into());
    last.get_or_insert_with(compare).1.clone()
}

/// Where a line of the right side is on the left, unless it is one that changed.
pub fn origin(changes: &[ChangedRun], line: usize) -> Option<usize> {
    match changes[..changes.partition_point(|change| change.right.start <= line)].last() {
        Some(change) => Some(change.left.end + line.checked_sub(change.right.end)?),
        None => Some(line),
    }
}

/// The changes as clients show them.
pub fn hunks(left: &str, right: &str, changes: &[ChangedRun]) -> Vec<Hunk> {
    with_context(&bare_lines(left), &bare_lines(right), changes)
}

/// The same, with some lines of the right side taken in as context.
pub(crate) fn hunks_with(
    left: &str,
    right: &str,
    changes: &[ChangedRun],
    kept: impl Iterator<Item = Range<usize>>,
) -> Vec<Hunk> {
    let (left, right) = (bare_lines(left), bare_lines(right));
    // A change of no lines keeps the context around it.
    let marks = kept.flat_map(|lines| lines.start..lines.end.min(right.len())).filter_map(|line| {
        origin(changes, line).map(|old| ChangedRun { left: old..old, right: line..line })
    });
    let mut all: Vec<_> = marks.chain(changes.iter().cloned()).collect();
    all.sort_by_key(|change| (change.left.start, change.right.start));
    with_context(&left, &right, &all)
}

fn bare_lines(text: &str) -> Vec<&str> {
    raw_lines(text).map(|line| split_ending(line).0).collect()
}

/// The runs in which two lists of lines differ.
pub fn between<T: Eq + std::hash::Hash + Default + AsRef<[u8]>>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
) -> Vec<ChangedRun> {
    bounded::compare(left, right).runs
}

/// The runs in which any byte differs. They count the lines of [`exact_lines`].
pub fn exact_changes(left: &str, right: &str) -> Runs {
    bounded::compare(left.split_inclusive('\n'), right.split_inclusive('\n'))
}

/// Lines with their endings, and the first with any BOM.
pub fn exact_lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// One of those lines, as it is shown.
pub(crate) fn bare(line: &str) -> &str {
    split_ending(line).0
}

/// The same runs, from the right side to the left.
pub(crate) fn reversed(changes: &[ChangedRun]) -> Vec<ChangedRun> {
    let reverse =
        |run: &ChangedRun| ChangedRun { left: run.right.clone(), right: run.left.clone() };
    changes.iter().map(reverse).collect()
}

/// Joins the changes whose context would touch, as a unified diff does.
fn with_context(left: &[&str], right: &[&str], changes: &[ChangedRun]) -> Vec<Hunk> {
    let groups = changes.chunk_by(|one, next| next.left.start - one.left.end <= 2 * CONTEXT);
    let hunk = |group: &[ChangedRun]| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (before, after) =
            (CONTEXT.min(first.left.start), CONTEXT.min(left.len() - last.left.end));
        let mut lines = Vec::new();
        let mut add =
            |sign: char, run: &[&str]| lines.extend(run.iter().map(|line| format!("{sign}{line}")));
        let mut at = first.left.start - before;
        for change in group {
            add(' ', &left[at..change.left.start]);
            add('-', &left[change.left.clone()]);
            add('+', &right[change.right.clone()]);
            at = change.left.end;
        }
        add(' ', &left[at..at + after]);
        let (left_start, left_lines) = header(first.left.start - before..last.left.end + after);
        let (right_start, right_lines) = header(first.right.start - before..last.right.end + after);
        Hunk { left_start, left_lines, right_start, right_lines, lines }
    };
    groups.map(hunk).collect()
}

/// An empty side is numbered by the line before it.
pub(crate) fn header(lines: Range<usize>) -> (u32, u32) {
    (lines.start as u32 + u32::from(!lines.is_empty()), lines.len() as u32)
}

/// Lines with their endings, after any BOM.
fn raw_lines(text: &str) -> std::str::SplitInclusive<'_, char> {
    text.strip_prefix(BOM).unwrap_or(text).split_inclusive('\n')
}

fn split_ending(line: &str) -> (&str, &str) {
    line.split_at(line.lines().next().map_or(0, str::len))
}
