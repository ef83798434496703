//! Making new texts out of changes. Every byte counts here.

use std::ops::Range;

use super::{ChangedRun, exact_changes, exact_lines, origin, reversed};

/// The left text with some of its runs to the right text made.
pub(crate) fn apply(left: &str, right: &str, runs: &[ChangedRun]) -> String {
    let (left, right) = (exact_lines(left), exact_lines(right));
    applied(&left, 0..left.len(), &right, runs)
}

fn applied(left: &[&str], part: Range<usize>, right: &[&str], runs: &[ChangedRun]) -> String {
    let (mut text, mut at) = (String::new(), part.start);
    for run in runs {
        push(&mut text, &left[at..run.left.start]);
        push(&mut text, &right[run.right.clone()]);
        at = run.left.end;
    }
    push(&mut text, &left[at..part.end]);
    text
}

/// A line that had no ending, being last, gets one if it is last no more.
fn push(text: &mut String, lines: &[&str]) {
    for line in lines {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(line);
    }
}

/// Makes those of the differences from `left` to `right` whose lines are chosen. Each test is
/// given a line's number and its run.
pub(crate) fn apply_lines(
    left: &str,
    right: &str,
    removes: impl Fn(usize, &ChangedRun) -> bool,
    adds: impl Fn(usize, &ChangedRun) -> bool,
) -> String {
    let (old, new) = (exact_lines(left), exact_lines(right));
    let (mut text, mut at) = (String::new(), 0);
    for run in exact_changes(left, right).runs {
        let added = run.right.clone().filter(|line| adds(*line, &run));
        let added: Vec<_> = added.map(|line| new[line]).collect();
        // The new lines stand where the first that they replace did.
        let place = run.left.clone().find(|line| removes(*line, &run)).unwrap_or(run.left.end);
        push(&mut text, &old[at..place]);
        push(&mut text, &added);
        let kept = (place..run.left.end).filter(|line| !removes(*line, &run));
        push(&mut text, &kept.map(|line| old[line]).collect::<Vec<_>>());
        at = run.left.end;
    }
    push(&mut text, &old[at..]);
    text
}

/// Makes `target` agree with `right` where these runs from `left` to `right` are, and nowhere else.
pub(crate) fn carry(target: &str, left: &str, right: &str, runs: &[ChangedRun]) -> String {
    if target == left {
        return apply(left, right, runs);
    }
    let from_left = exact_changes(left, target).runs;
    let holds = |side: fn(&ChangedRun) -> &Range<usize>, line: usize| {
        let next = runs.get(runs.partition_point(|run| side(run).end <= line));
        next.is_some_and(|run| side(run).contains(&line))
    };
    let removes = |line, there: &ChangedRun| match origin(&from_left, line) {
        Some(old) => holds(|run| &run.left, old),
        // The runs know nothing of a line that only the target has, so its place decides.
        None => {
            let next = runs.get(runs.partition_point(|run| run.right.end < there.right.end));
            next.is_some_and(|run| run.right.start <= there.right.start)
        }
    };
    apply_lines(target, right, removes, |line, _| holds(|run| &run.right, line))
}

/// Whether each of these runs from `left` to `right` has been made in `target`.
pub(crate) fn made_in(
    target: &str,
    left: &str,
    right: &str,
) -> impl Fn(&ChangedRun) -> bool + use<> {
    let (to_left, to_right) = (exact_changes(target, left).runs, exact_changes(target, right).runs);
    let from_target = reversed(&to_right);
    move |run| {
        let remains =
            |line| origin(&to_left, line).is_some_and(|it| origin(&from_target, it).is_none());
        let next = to_right.partition_point(|other| other.right.end <= run.right.start);
        let lacks = to_right.get(next).is_some_and(|other| other.right.start < run.right.end);
        (!lacks || run.right.is_empty()) && !run.left.clone().any(remains)
    }
}

pub(crate) struct Merged {
    pub(crate) text: String,
    pub(crate) is_clean: bool,
}

/// `onto`, with the changes from `old` to `changed`. Where they touch its own, it stays as it is.
pub(crate) fn merge(old: &str, changed: &str, onto: &str) -> Merged {
    let runs = [onto, changed].map(|side| exact_changes(old, side).runs);
    let (old, sides) = (exact_lines(old), [onto, changed].map(exact_lines));
    let mut merged = Merged { text: String::new(), is_clean: true };
    let (mut at, mut next) = (0, [0, 0]);
    let upcoming = |side: usize, next: [usize; 2]| runs[side].get(next[side]);
    while let Some(start) = (0..2).filter_map(|it| Some(upcoming(it, next)?.left.start)).min() {
        let (first, mut end) = (next, start);
        while let Some(side) =
            (0..2).find(|it| upcoming(*it, next).is_some_and(|run| run.left.start <= end))
        {
            end = end.max(runs[side][next[side]].left.end);
            next[side] += 1;
        }
        let [own, other] =
            [0, 1].map(|it| applied(&old, start..end, &sides[it], &runs[it][first[it]..next[it]]));
        let [has_own, has_other] = [0, 1].map(|it| next[it] > first[it]);
        merged.is_clean &= !has_own || !has_other || own == other;
        let chosen = if has_own { own } else { other };
        push(&mut merged.text, &old[at..start]);
        push(&mut merged.text, &exact_lines(&chosen));
        at = end;
    }
    push(&mut merged.text, &old[at..]);
    merged
}
