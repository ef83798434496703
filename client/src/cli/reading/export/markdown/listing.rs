//! Numbered lines of code, as the text of a fenced block.

use std::collections::BTreeSet;

use super::fit;
use crate::cli::reading::outline::{CodeLine, Mark};

/// The lines of one block, and which of them are still to be shown.
pub(super) struct Listing<'a> {
    lines: Vec<CodeLine<'a>>,
    /// The numbers of those that a narration points at.
    pointed: BTreeSet<u32>,
    /// Positions in `lines`, in order.
    shown: Vec<usize>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(lines: Vec<CodeLine<'a>>, pointed: BTreeSet<u32>) -> Self {
        let shown = (0..lines.len()).filter(|at| lines[*at].mark != Mark::Gap).collect();
        Self { lines, pointed, shown }
    }

    pub(super) fn count(&self) -> usize {
        self.shown.len()
    }

    /// Drops the context that is further than `reach` from a marked line. Gives how much went.
    pub(super) fn narrow(&mut self, reach: usize) -> usize {
        let is_marked = |at: &usize| self.lines[*at].mark != Mark::Context;
        let marked: Vec<usize> = self.shown.iter().copied().filter(is_marked).collect();
        let is_near = |at: usize| {
            let next = marked.partition_point(|other| *other < at.saturating_sub(reach));
            marked.get(next).is_some_and(|other| *other <= at.saturating_add(reach))
        };
        let kept = self.shown.iter().copied();
        self.keep(
            kept.filter(|at| marked.is_empty() || is_near(*at) || self.is_pointed(*at)).collect(),
        )
    }

    /// Keeps at most `most` lines: those that are pointed at, and then the first. Gives how many went.
    pub(super) fn shorten(&mut self, most: usize) -> usize {
        let (mut kept, others): (Vec<_>, Vec<_>) =
            self.shown.iter().partition(|at| self.is_pointed(**at));
        kept.extend(others);
        kept.truncate(most);
        kept.sort_unstable();
        self.keep(kept)
    }

    /// The text, and how many of its lines were cut at `line_length`.
    pub(super) fn text(&self, line_length: usize) -> (String, usize) {
        let last = self.shown.iter().filter_map(|at| self.lines[*at].number).max();
        let digits = last.unwrap_or(0).to_string().len();
        let (mut rows, mut cut) = (Vec::new(), 0);
        for (position, &at) in self.shown.iter().enumerate() {
            if position > 0 && self.shown[position - 1] + 1 < at {
                rows.push(format!("  {:digits$} ┆", ""));
            }
            let line = &self.lines[at];
            let sign = match line.mark {
                Mark::Highlight => '>',
                Mark::Added => '+',
                Mark::Removed => '-',
                Mark::Context | Mark::Gap => ' ',
            };
            let rule = if self.is_pointed(at) { '▶' } else { '│' };
            let clipped = fit::clipped(line.text, line_length);
            cut += usize::from(clipped.is_some());
            let text = clipped.as_deref().unwrap_or(line.text);
            let space = if text.is_empty() { "" } else { " " };
            rows.push(format!("{sign} {:digits$} {rule}{space}{text}", line.number.unwrap_or(0)));
        }
        (rows.join("\n"), cut)
    }

    fn is_pointed(&self, at: usize) -> bool {
        let line = &self.lines[at];
        line.mark != Mark::Removed && line.number.is_some_and(|it| self.pointed.contains(&it))
    }

    fn keep(&mut self, kept: Vec<usize>) -> usize {
        std::mem::replace(&mut self.shown, kept).len() - self.shown.len()
    }
}
