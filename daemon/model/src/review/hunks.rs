//! A file's changed lines in hunks, which end where a step's lines end.

use std::ops::Range;

use super::explanation::Steps;
use super::{ChangedFile, Explanation, folds};
use crate::checkpoint::FilePath;
use crate::diff::{self, BOM, CONTEXT, ChangedRun, Hunk, within_lines};
use crate::digest::Digest;

#[derive(Debug, Clone)]
pub struct ReviewHunk {
    /// The positions of the steps that show all of its changed lines.
    pub steps: Vec<usize>,
    pub(super) runs: Vec<ChangedRun>,
    /// How many unchanged lines it has before and after. No two hunks share one.
    context: (usize, usize),
}

/// A hunk as clients show it.
pub struct HunkLines {
    /// It depends only on the file's name, its right text and the hunk's own changes, so it stays
    /// the same while other hunks are marked.
    pub id: String,
    pub hunk: Hunk,
    /// Positions in the hunk's lines, each with some of its characters that changed.
    pub words: Vec<(usize, Range<usize>)>,
    pub is_white_space: bool,
}

impl ReviewHunk {
    /// How many lines it adds and removes.
    pub fn size(&self) -> u64 {
        self.runs.iter().map(|run| (run.left.len() + run.right.len()) as u64).sum()
    }
}

impl ChangedFile {
    pub fn hunks(&self, explanation: &Explanation) -> Vec<ReviewHunk> {
        let by_line = explanation.steps_by_line(self);
        let pieces = self.runs.iter().flat_map(|run| match &by_line {
            Some([left, right]) => split(run, left, right),
            None => vec![(run.clone(), Steps::new())],
        });
        let mut hunks: Vec<ReviewHunk> = Vec::new();
        let mut end = 0;
        for (run, steps) in pieces {
            let gap = std::mem::replace(&mut end, run.right.end)..run.right.start;
            let mut before = gap.len().min(CONTEXT);
            if let Some(last) = hunks.last_mut() {
                // Another step's lines part two hunks whether or not they are still unread.
                let is_parted = by_line.as_ref().is_some_and(|[_, right]| {
                    right[gap.clone()].iter().flatten().any(|step| !steps.contains(step))
                });
                if last.steps == steps && gap.len() <= 2 * CONTEXT && !is_parted {
                    last.runs.push(run);
                    continue;
                }
                last.context.1 = gap.len().div_ceil(2).min(CONTEXT);
                before = (gap.len() - last.context.1).min(CONTEXT);
            }
            hunks.push(ReviewHunk { steps, runs: vec![run], context: (before, 0) });
        }
        if let Some(last) = hunks.last_mut() {
            let rest = self.contents()[1].split_inclusive('\n').skip(end);
            last.context.1 = rest.take(CONTEXT).count();
        }
        hunks
    }

    pub fn hunk_lines(&self, hunks: &[ReviewHunk]) -> Vec<HunkLines> {
        let [left, right] = self.contents().map(diff::exact_lines);
        let [old, new] = [&left, &right].map(|lines| {
            let mut bare: Vec<_> = lines.iter().copied().map(diff::bare).collect();
            bare.iter_mut().take(1).for_each(|it| *it = it.strip_prefix(BOM).unwrap_or(it));
            bare
        });
        let of_hunk = |hunk: &ReviewHunk| {
            let (first, last) = (&hunk.runs[0], &hunk.runs[hunk.runs.len() - 1]);
            let (before, after) = hunk.context;
            let (mut lines, mut words, mut at) = (Vec::new(), Vec::new(), first.right.start - before);
            let mut is_white_space = true;
            for run in &hunk.runs {
                let (removed, added) = (&old[run.left.clone()], &new[run.right.clone()]);
                lines.extend(signed(" ", &new[at..run.right.start]));
                for (was, is) in within_lines::pairs(removed, added) {
                    let places = [lines.len() + was, lines.len() + removed.len() + is];
                    let changed = within_lines::changed_words(removed[was], added[is]);
                    for (line, spans) in places.into_iter().zip(changed) {
                        words.extend(spans.into_iter().map(|span| (line, span)));
                    }
                }
                lines.extend(signed("-", removed).chain(signed("+", added)));
                is_white_space =
                    is_white_space && folds::is_white_space(&self.change.path, removed, added);
                at = run.right.end;
            }
            lines.extend(signed(" ", &new[at..at + after]));
            words.sort_by_key(|(line, span)| (*line, span.start));
            let (left_start, left_lines) = diff::header(first.left.start - before..last.left.end + after);
            let (right_start, right_lines) = diff::header(first.right.start - before..at + after);
            let shown = Hunk { left_start, left_lines, right_start, right_lines, lines };
            HunkLines { id: self.hunk_id(hunk, &left), hunk: shown, words, is_white_space }
        };
        hunks.iter().map(of_hunk).collect()
    }

    pub(super) fn hunk_id(&self, hunk: &ReviewHunk, left: &[&str]) -> String {
        let right = self.change.after.as_ref().and_then(|version| version.text().ok());
        let mut facts = right.map_or(Vec::new(), |id| id.bytes().to_vec());
        for run in &hunk.runs {
            let numbers = [run.right.start, run.right.end, run.left.len()];
            facts.extend(numbers.into_iter().flat_map(|number| (number as u64).to_le_bytes()));
            left[run.left.clone()].iter().for_each(|line| facts.extend(line.as_bytes()));
        }
        let path = &self.change.path;
        format!("{}{}", id_prefix(path), Digest::<5>::of_parts(&[path.bytes(), &facts]))
    }
}

/// What the ids of a file's hunks start with, so that one is found without looking at other files.
pub(super) fn id_prefix(path: &FilePath) -> String {
    let fold = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    format!("{:06x}", path.bytes().iter().fold(0x811c_9dc5, fold) >> 8)
}

fn signed(sign: &str, lines: &[&str]) -> impl Iterator<Item = String> {
    lines.iter().map(move |line| [sign, line].concat())
}

/// Cuts a run into pieces, all of whose lines the same steps show.
fn split(run: &ChangedRun, left: &[Steps], right: &[Steps]) -> Vec<(ChangedRun, Steps)> {
    let added: Vec<_> = right[run.right.clone()].chunk_by(Steps::eq).collect();
    // A removed line is explained no better than what has since taken its place.
    let with_added = |steps: &Steps| {
        let is_there = |step: &&usize| added.is_empty() || added.iter().any(|it| it[0].contains(step));
        steps.iter().filter(is_there).copied().collect::<Steps>()
    };
    let removed: Vec<_> = left[run.left.clone()].iter().map(with_added).collect();
    let mut removed = removed.chunk_by(Steps::eq).peekable();
    let (mut pieces, mut next, mut at) = (Vec::new(), 0, (run.left.start, run.right.start));
    while let Some(first) = removed.peek().or(added.get(next)).map(|lines| lines[0].clone()) {
        let comes_later = added[next..].iter().any(|lines| lines[0] == first);
        let steps = if comes_later { added[next][0].clone() } else { first };
        let old = removed.next_if(|lines| lines[0] == steps).map_or(0, <[_]>::len);
        let new = added.get(next).filter(|lines| lines[0] == steps).map_or(0, |lines| lines.len());
        next += usize::from(new > 0);
        pieces.push((ChangedRun { left: at.0..at.0 + old, right: at.1..at.1 + new }, steps));
        at = (at.0 + old, at.1 + new);
    }
    pieces
}
