//! A file's lines with its changes among them, of which a page shows some.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use debrief_proto::diff::Hunk;
use debrief_proto::review::{ReviewHunk, ReviewStep};

/// How many lines stand on each side of those that matter.
pub(in crate::cli) const CONTEXT: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::cli) enum Sign {
    #[default]
    Kept,
    Added,
    Removed,
}

#[derive(Debug, Clone, Default)]
pub(in crate::cli) struct Row {
    pub(in crate::cli) sign: Sign,
    /// Its number in the old text, if it is there and that is known.
    pub(in crate::cli) left: Option<u32>,
    /// Its number in the new text. A removed line has that of the line before which it stood.
    pub(in crate::cli) position: u32,
    pub(in crate::cli) text: String,
    /// The words that changed, in characters.
    pub(in crate::cli) words: Vec<Range<usize>>,
    /// The id of its hunk, if it changed and the hunk has one.
    pub(in crate::cli) hunk: Option<String>,
}

impl Row {
    /// Its number in the new text, if it is there.
    pub(in crate::cli) fn right(&self) -> Option<u32> {
        (self.sign != Sign::Removed).then_some(self.position)
    }

    pub(in crate::cli) fn is_changed(&self) -> bool {
        self.sign != Sign::Kept
    }

    /// Whether `next` is the very next row of the file.
    pub(super) fn adjoins(&self, next: &Self) -> bool {
        next.position <= self.position + u32::from(self.sign != Sign::Removed)
    }
}

/// The rows of one file that are known, in order.
#[derive(Default)]
pub(in crate::cli) struct Listing {
    pub(in crate::cli) path: String,
    pub(in crate::cli) rows: Vec<Row>,
}

impl Listing {
    /// Numbered lines of a text, with the changes that `hunks` make to arrive at it.
    pub(in crate::cli) fn new<'a>(
        path: &str,
        lines: impl IntoIterator<Item = (u32, &'a str)>,
        hunks: &[ReviewHunk],
    ) -> Self {
        let mut present = kept_rows(lines);
        let mut removed = Vec::new();
        for row in hunks.iter().flat_map(hunk_rows) {
            match row.sign {
                Sign::Removed => removed.push(row),
                Sign::Added => drop(present.insert(row.position, row)),
                Sign::Kept => drop(present.entry(row.position).or_insert(row)),
            }
        }
        let mut rows = interleave(removed, present);
        let mut growth = 0;
        for row in rows.iter_mut().filter(|_| !hunks.is_empty()) {
            row.left = row.position.checked_add_signed(-growth);
            match row.sign {
                Sign::Kept => {}
                Sign::Added => (row.left, growth) = (None, growth + 1),
                Sign::Removed => growth -= 1,
            }
        }
        Self { path: path.to_owned(), rows }
    }

    /// The same for the frozen hunks of a diff step.
    pub(in crate::cli) fn of_diff<'a>(
        path: &str,
        lines: impl IntoIterator<Item = (u32, &'a str)>,
        hunks: &[Hunk],
    ) -> Self {
        let nameless = hunks.iter().map(|hunk| ReviewHunk {
            right_start: hunk.right_start,
            right_lines: hunk.right_lines,
            lines: hunk.lines.clone(),
            ..ReviewHunk::default()
        });
        Self::new(path, lines, &nameless.collect::<Vec<_>>())
    }

    /// The text that a step's author saw, with that step's part in a change.
    pub(in crate::cli) fn of_step<'a>(
        path: &str,
        lines: impl IntoIterator<Item = (u32, &'a str)>,
        part: Option<&ReviewStep>,
    ) -> Self {
        let mut present = kept_rows(lines);
        for number in part.iter().flat_map(|part| &part.added) {
            present.entry(*number).and_modify(|row| row.sign = Sign::Added);
        }
        let removed = part.iter().flat_map(|part| &part.removed).flat_map(|run| {
            let row = Row { sign: Sign::Removed, position: run.before, ..Row::default() };
            run.lines.iter().map(move |text| Row { text: text.clone(), ..row.clone() })
        });
        Self { path: path.to_owned(), rows: interleave(removed.collect(), present) }
    }

    /// Takes the changed words of the same lines from a review's hunks.
    pub(in crate::cli) fn with_words_of<'a>(
        mut self,
        hunks: impl IntoIterator<Item = &'a ReviewHunk>,
    ) -> Self {
        let mut known = HashMap::<_, Vec<_>>::new();
        for row in hunks.into_iter().flat_map(hunk_rows).filter(Row::is_changed) {
            known.entry((row.sign, row.text)).or_default().push(row.words);
        }
        for row in self.rows.iter_mut().rev().filter(|row| row.is_changed()) {
            let words = known.get_mut(&(row.sign, row.text.clone())).and_then(Vec::pop);
            row.words = words.unwrap_or_default();
        }
        self
    }

    /// For each row, whether it is wanted or near one that is. It leaves no gap of a few rows.
    pub(in crate::cli) fn around(&self, is_wanted: impl Fn(&Row) -> bool) -> Vec<bool> {
        let mut shown = vec![false; self.rows.len()];
        let mut end = 0;
        for (at, _) in self.rows.iter().enumerate().filter(|(_, row)| is_wanted(row)) {
            let start = at.saturating_sub(CONTEXT);
            let start = if start <= end + CONTEXT { end } else { start };
            end = shown.len().min(at + CONTEXT + 1);
            shown[start..end].fill(true);
        }
        shown
    }
}

fn kept_rows<'a>(lines: impl IntoIterator<Item = (u32, &'a str)>) -> BTreeMap<u32, Row> {
    let row = |position, text: &str| Row { position, text: text.to_owned(), ..Row::default() };
    lines.into_iter().map(|(number, text)| (number, row(number, text))).collect()
}

fn hunk_rows(hunk: &ReviewHunk) -> Vec<Row> {
    // The header of a side without lines names the line before them.
    let mut next = hunk.right_start + u32::from(hunk.right_lines == 0);
    let rows = hunk.lines.iter().map(|line| {
        let (sign, text) = match line.split_at_checked(1).unwrap_or_default() {
            ("+", text) => (Sign::Added, text),
            ("-", text) => (Sign::Removed, text),
            (_, text) => (Sign::Kept, text),
        };
        let position = next;
        next += u32::from(sign != Sign::Removed);
        let hunk = (sign != Sign::Kept && !hunk.id.is_empty()).then(|| hunk.id.clone());
        Row { sign, position, text: text.to_owned(), hunk, ..Row::default() }
    });
    let mut rows: Vec<_> = rows.collect();
    for words in &hunk.words {
        if let Some(row) = rows.get_mut(words.line) {
            row.words.push(words.start..words.end);
        }
    }
    rows
}

fn interleave(mut removed: Vec<Row>, present: BTreeMap<u32, Row>) -> Vec<Row> {
    removed.extend(present.into_values());
    removed.sort_by_key(|row| row.position);
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hunk(right_start: u32, lines: &[&str]) -> ReviewHunk {
        let right_lines = lines.iter().filter(|line| !line.starts_with('-')).count() as u32;
        let lines = lines.iter().map(|line| line.to_string()).collect();
        ReviewHunk { right_start, right_lines, lines, ..ReviewHunk::default() }
    }

    fn numbers(listing: &Listing) -> Vec<(&str, Option<u32>, Option<u32>)> {
        listing.rows.iter().map(|row| (row.text.as_str(), row.left, row.right())).collect()
    }

    #[test]
    fn hunks_that_share_context_give_each_line_once_with_both_numbers() {
        let hunks =
            [hunk(1, &[" a", "-b", "-c", "+B", " d"]), hunk(3, &[" d", "+e"]), hunk(5, &["-g"])];
        let listing = Listing::new("a.txt", (1..).zip(["a", "B", "d", "e", "f"]), &hunks);
        let expected = [
            ("a", Some(1), Some(1)),
            ("b", Some(2), None),
            ("c", Some(3), None),
            ("B", None, Some(2)),
            ("d", Some(4), Some(3)),
            ("e", None, Some(4)),
            ("f", Some(5), Some(5)),
            ("g", Some(6), None),
        ];
        assert_eq!(numbers(&listing), expected);
    }

    #[test]
    fn a_short_gap_is_shown() {
        let listing = Listing::new("a.txt", (1..=40).map(|number| (number, "")), &[]);
        let shown = listing.around(|row| [10, 20, 31].contains(&row.position));
        let hidden: Vec<_> = (1..=40).filter(|number| !shown[number - 1]).collect();
        assert_eq!(hidden, [1, 2, 3, 4, 5, 6, 24, 25, 26, 27, 35, 36, 37, 38, 39, 40]);
    }
}
