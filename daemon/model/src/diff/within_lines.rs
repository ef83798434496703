//! Which removed line an added one replaces, and the words in which the two differ.

use std::ops::Range;

use super::bounded::trimmed;
use super::{ChangedRun, between};

/// The most pairs of lines that are weighed against each other in one run.
const PAIR_LIMIT: usize = 2_500;
/// Lines with more words than this between their first and last difference differ in all of those.
const WORD_LIMIT: usize = 400;

/// Runs of letters and digits, runs of white space, and each other character.
pub(crate) fn words(line: &str) -> Vec<&str> {
    let class = |letter: char| match letter {
        // Scripts from here on are mostly written without spaces.
        '\u{2e80}'.. => None,
        _ if letter.is_alphanumeric() || letter == '_' => Some(true),
        _ => letter.is_whitespace().then_some(false),
    };
    let (mut words, mut start, mut last) = (Vec::new(), 0, None);
    for (at, letter) in line.char_indices() {
        let this = class(letter);
        if at > 0 && (this.is_none() || this != last) {
            words.push(&line[start..at]);
            start = at;
        }
        last = this;
    }
    words.extend((!line.is_empty()).then(|| &line[start..]));
    words
}

/// Pairs removed lines with added ones, in order. Lists of one length are paired line by line.
pub(crate) fn pairs(removed: &[&str], added: &[&str]) -> Vec<(usize, usize)> {
    if removed.len() == added.len() {
        return (0..added.len()).map(|line| (line, line)).collect();
    }
    if !(1..=PAIR_LIMIT).contains(&(removed.len() * added.len())) {
        return Vec::new();
    }
    let [old, new] = [removed, added].map(|lines| {
        let sorted = |line| {
            let mut words = words(line);
            words.retain(|word| !word.trim().is_empty());
            words.sort_unstable();
            words
        };
        lines.iter().copied().map(sorted).collect::<Vec<_>>()
    });
    // The best total likeness of the lines from each two positions on.
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for left in (0..old.len()).rev() {
        for right in (0..new.len()).rev() {
            let paired = best[left + 1][right + 1] + likeness(&old[left], &new[right]);
            best[left][right] = paired.max(best[left + 1][right]).max(best[left][right + 1]);
        }
    }
    let (mut found, mut left, mut right) = (Vec::new(), 0, 0);
    while best[left][right] > 0 {
        if best[left][right] == best[left][right + 1] {
            right += 1;
        } else if best[left][right] == best[left + 1][right] {
            left += 1;
        } else {
            found.push((left, right));
            (left, right) = (left + 1, right + 1);
        }
    }
    found
}

/// The percentage of their bytes that two sorted lists of words share; 0 if it is under a third.
fn likeness(left: &[&str], right: &[&str]) -> usize {
    let bytes = |words: &[&str]| words.iter().map(|word| word.len()).sum::<usize>();
    let mut others = right.iter().peekable();
    let shared = left.iter().filter(|word| {
        while others.next_if(|other| other < word).is_some() {}
        others.next_if_eq(word).is_some()
    });
    let shared: usize = shared.map(|word| word.len()).sum();
    let percent = 200 * shared / (bytes(left) + bytes(right)).max(1);
    if percent < 33 { 0 } else { percent }
}

/// The characters of each line that the other lacks. None, if the lines have too little in common
/// for that to help.
pub(crate) fn changed_words(left: &str, right: &str) -> [Vec<Range<usize>>; 2] {
    // Of a line that is indented further, only the added part has changed.
    let alike = left.bytes().zip(right.bytes());
    let margin = alike.take_while(|(one, other)| one == other && b" \t".contains(one)).count();
    let (old, new) = (words(&left[margin..]), words(&right[margin..]));
    let middle = trimmed(&old, &new, ChangedRun { left: 0..old.len(), right: 0..new.len() });
    let sizes = [middle.left.len(), middle.right.len()];
    let runs = if sizes.iter().all(|size| (2..=WORD_LIMIT).contains(size)) {
        between(old.iter().copied(), new.iter().copied())
    } else {
        vec![middle]
    };
    let visible = |words: &[&str]| words.iter().map(|word| word.trim().len()).sum::<usize>();
    let removed: usize = runs.iter().map(|run| visible(&old[run.left.clone()])).sum();
    if 8 * (visible(&old) - removed) < visible(&old) + visible(&new) {
        return Default::default();
    }
    [
        characters(margin, &old, runs.iter().map(|run| run.left.clone())),
        characters(margin, &new, runs.iter().map(|run| run.right.clone())),
    ]
}

/// Where runs of words are in a line whose words start at `margin`. Two that only white space parts are one.
fn characters(
    margin: usize,
    words: &[&str],
    runs: impl Iterator<Item = Range<usize>>,
) -> Vec<Range<usize>> {
    let width = |words: &[&str]| words.iter().map(|word| word.chars().count()).sum::<usize>();
    let (mut spans, mut word, mut column) = (Vec::<Range<usize>>::new(), 0, margin);
    for run in runs.filter(|run| !run.is_empty()) {
        let gap = &words[word..run.start];
        let start = column + width(gap);
        (word, column) = (run.end, start + width(&words[run]));
        match spans.last_mut().filter(|_| gap.iter().all(|word| word.trim().is_empty())) {
            Some(last) => last.end = column,
            None => spans.push(start..column),
        }
    }
    spans
}
