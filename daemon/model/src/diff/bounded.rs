//! Comparing lines in bounded time. The runs always turn one side into the other; past the limits
//! they may only hold more lines than they need to.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Token};

use super::ChangedRun;

/// The histogram algorithm reads best, but can take the square of this many lines.
const HISTOGRAM_LIMIT: usize = 6_000;
/// Myers' algorithm takes up to n√n steps for n lines. One pair of texts gets this many.
const STEP_LIMIT: usize = 30_000_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Runs {
    pub runs: Vec<ChangedRun>,
    /// Whether some part was too long to compare, and is one run.
    pub is_coarse: bool,
}

pub(super) fn compare<T: Eq + Hash + Default + AsRef<[u8]>>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
) -> Runs {
    let mut input = InternedInput::default();
    input.update_before(left);
    input.update_after(right);
    let (left, right) = (&input.before[..], &input.after[..]);
    let middle = trimmed(left, right, ChangedRun { left: 0..left.len(), right: 0..right.len() });
    if middle.left.len() + middle.right.len() <= HISTOGRAM_LIMIT {
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        return Runs { runs: runs_of(&diff, 0, 0).collect(), is_coarse: false };
    }
    let (mut found, mut steps_left, mut from) = (Runs::default(), STEP_LIMIT, (0, 0));
    let anchors = anchors(left, right, input.interner.num_tokens() as usize);
    for to in anchors.into_iter().chain([(left.len(), right.len())]) {
        let gap = trimmed(left, right, ChangedRun { left: from.0..to.0, right: from.1..to.1 });
        from = (to.0 + 1, to.1 + 1);
        let lines = gap.left.len() + gap.right.len();
        if gap.left.is_empty() || gap.right.is_empty() || lines == 2 {
            found.runs.extend((lines > 0).then_some(gap));
        } else if let Some(rest) = steps_left.checked_sub(lines * lines.isqrt()) {
            steps_left = rest;
            let mut part = InternedInput::default();
            part.update_before(left[gap.left.clone()].iter().map(|token| token.0));
            part.update_after(right[gap.right.clone()].iter().map(|token| token.0));
            let mut diff = Diff::compute(Algorithm::Myers, &part);
            diff.postprocess_no_heuristic(&part);
            found.runs.extend(runs_of(&diff, gap.left.start, gap.right.start));
        } else {
            found.runs.push(gap);
            found.is_coarse = true;
        }
    }
    found
}

/// The run without the items that its two sides begin and end with alike.
pub(super) fn trimmed<T: PartialEq>(left: &[T], right: &[T], run: ChangedRun) -> ChangedRun {
    let (old, new) = (&left[run.left.clone()], &right[run.right.clone()]);
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let from_end = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = from_end.take_while(|(old, new)| old == new).count();
    let cut = |side: Range<usize>| side.start + head..side.end - tail;
    ChangedRun { left: cut(run.left), right: cut(run.right) }
}

fn runs_of(diff: &Diff, left: usize, right: usize) -> impl Iterator<Item = ChangedRun> {
    let moved = |lines: Range<u32>, by| lines.start as usize + by..lines.end as usize + by;
    diff.hunks().map(move |hunk| ChangedRun {
        left: moved(hunk.before, left),
        right: moved(hunk.after, right),
    })
}

/// The longest list of lines that each side has exactly once, and in the same order.
fn anchors(left: &[Token], right: &[Token], kinds: usize) -> Vec<(usize, usize)> {
    let [in_left, in_right] = [left, right].map(|side| {
        let mut seen = vec![(0_u32, 0); kinds];
        for (line, token) in side.iter().enumerate() {
            seen[token.0 as usize] = (seen[token.0 as usize].0 + 1, line);
        }
        seen
    });
    let unique = left.iter().filter_map(|token| {
        match (in_left[token.0 as usize], in_right[token.0 as usize]) {
            ((1, old), (1, new)) => Some((old, new)),
            _ => None,
        }
    });
    let pairs: Vec<_> = unique.collect();
    // For each length, the pair that ends the best list of that length; for each pair, the one before.
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (position, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < pair.1);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = position,
            None => ends.push(position),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |position| before[*position]);
    let mut longest: Vec<_> = backwards.map(|position| pairs[position]).collect();
    longest.reverse();
    longest
}

#[cfg(test)]
mod tests {
    use super::super::{exact_changes, merge};

    #[test]
    fn a_long_file_with_every_other_line_changed_is_compared_line_by_line() {
        let text = |word| (0..30_000).map(|n| format!("same {n}\n{word} {n}\n")).collect::<String>();
        let found = exact_changes(&text("old"), &text("new"));
        assert_eq!((found.runs.len(), found.is_coarse), (30_000, false));
    }

    #[test]
    fn long_texts_are_turned_into_each_other_whether_or_not_they_are_past_the_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        for (lines, kinds, is_coarse) in [(4_000, 3, false), (4_000, 4_000, false), (60_000, 3, true)] {
            let mut text = || (0..lines).map(|_| format!("{}\n", random.u32(..kinds))).collect();
            let (left, right): (String, String) = (text(), text());
            let found = exact_changes(&left, &right);
            assert_eq!(found.is_coarse, is_coarse);
            assert!(merge::apply(&left, &right, &found.runs) == right);
        }
    }
}
