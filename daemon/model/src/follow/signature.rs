//! Rolling hashes of some lines and their neighbours. `docs/travel.md` has the formula.

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::text::{Range, Text};

/// How many lines that are not blank count as one side's neighbours.
const NEIGHBOURS: usize = 3;
const MODULUS: u64 = (1 << 61) - 1;
const BASE: u64 = 0x0b5a_d4ec_eda1_ce2b;

type Sum = Digest<8>;

/// A test is absent if it would pick several places in the author's own text. An edited block
/// would otherwise be followed to a copy of it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Signature {
    sum: Sum,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    both: Option<Sum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before: Option<Sum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after: Option<Sum>,
}

/// One place that has the lines.
#[derive(Clone, Copy)]
struct Place {
    start_line: u32,
    both: Sum,
    before: Sum,
    after: Sum,
}

impl Signature {
    /// `None` unless the text holds the range.
    pub(super) fn of(text: &Text, range: Range) -> Option<Self> {
        let start = range.start_line.checked_sub(1)? as usize;
        let lines = text.line_hashes().get(start..range.end_line as usize)?;
        let sum = written(fold(lines));
        let starts = only_start(text, start, lines).map(|start| vec![start]);
        let starts = starts.unwrap_or_else(|| starts_with_sum(text, lines.len(), sum));
        let places = places(text, starts, lines.len(), sum);
        let own = places.iter().find(|place| place.start_line == range.start_line)?;
        let test = |side: fn(&Place) -> Sum| {
            only(places.iter().filter(|place| side(place) == side(own))).map(side)
        };
        let (both, before, after) = (test(|it| it.both), test(|it| it.before), test(|it| it.after));
        Some(Self { sum, both, before, after })
    }

    /// Where a text has the lines that stood at `old`. The caller confirms it with a strong hash.
    pub(super) fn find(&self, text: &Text, old: Range) -> Option<Range> {
        let more = old.end_line.checked_sub(old.start_line)?;
        let count = more as usize + 1;
        let places = places(text, starts_with_sum(text, count, self.sum), count, self.sum);
        let mut passing: Vec<_> = places.iter().filter(|it| Some(it.both) == self.both).collect();
        if passing.is_empty() {
            let passes =
                |it: &&Place| Some(it.before) == self.before || Some(it.after) == self.after;
            passing.extend(places.iter().filter(passes));
        }
        let start_line = only(passing.into_iter())?.start_line;
        Some(Range { start_line, end_line: start_line + more, ..old })
    }

    /// Where a text has a single line: where it can be followed to, or else at `likely`.
    pub(super) fn find_line(&self, text: &Text, likely: Option<u32>) -> Option<u32> {
        let is_there = |line: &u32| {
            let hash = line.checked_sub(1).and_then(|at| text.line_hashes().get(at as usize));
            hash.is_some_and(|hash| written(fold([hash])) == self.sum)
        };
        self.find(text, Range::lines(1, 1))
            .map(|found| found.start_line)
            .or(likely.filter(is_there))
    }
}

/// `start`, if no other run begins and ends as these lines do. Comparing is far quicker than summing.
fn only_start(text: &Text, start: usize, lines: &[u64]) -> Option<usize> {
    let (hashes, ends) = (text.line_hashes(), lines.first().zip(lines.last())?);
    let runs = hashes.iter().zip(&hashes[lines.len() - 1..]);
    (runs.filter(|run| *run == ends).count() == 1).then_some(start)
}

/// Where each run of `count` lines begins that has this sum.
fn starts_with_sum(text: &Text, count: usize, sum: Sum) -> Vec<usize> {
    let (hashes, wanted) = (text.line_hashes(), u64::from_be_bytes(*sum.bytes()));
    let Some(first) = hashes.get(..count).filter(|first| !first.is_empty()) else {
        return Vec::new();
    };
    // What takes a line out of the sum, once `count` more have followed it.
    let leaving = MODULUS - first.iter().fold(1, |power, _| multiply_add(power, BASE, 0));
    let mut rolling = fold(first);
    let mut starts = Vec::from_iter((rolling == wanted).then_some(0));
    for (left, (old, new)) in hashes.iter().zip(&hashes[count..]).enumerate() {
        rolling = multiply_add(*old, leaving, multiply_add(rolling, BASE, *new));
        if rolling == wanted {
            starts.push(left + 1);
        }
    }
    starts
}

fn places(text: &Text, starts: Vec<usize>, count: usize, sum: Sum) -> Vec<Place> {
    let (hashes, filled) = (text.line_hashes(), text.filled_lines());
    let wanted = u64::from_be_bytes(*sum.bytes());
    let with = |sum, lines: &[usize]| {
        let start = multiply_add(sum, BASE, lines.len() as u64);
        lines.iter().fold(start, |sum, at| multiply_add(sum, BASE, hashes[*at]))
    };
    let place = |start: usize| {
        let [above, below] =
            [start, start + count].map(|line| filled.partition_point(|at| *at < line));
        let after = &filled[below..filled.len().min(below + NEIGHBOURS)];
        let before = with(wanted, &filled[above.saturating_sub(NEIGHBOURS)..above]);
        Place {
            start_line: start as u32 + 1,
            both: written(with(before, after)),
            before: written(before),
            after: written(with(wanted, after)),
        }
    };
    starts.into_iter().map(place).collect()
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn fold<'a>(hashes: impl IntoIterator<Item = &'a u64>) -> u64 {
    hashes.into_iter().fold(0, |sum, hash| multiply_add(sum, BASE, *hash))
}

fn multiply_add(value: u64, factor: u64, addend: u64) -> u64 {
    let wide = u128::from(value) * u128::from(factor) + u128::from(addend);
    // Two to the 61st is 1 in this modulus.
    ((wide as u64 & MODULUS) + (wide >> 61) as u64) % MODULUS
}

fn written(sum: u64) -> Sum {
    Digest::from(sum.to_be_bytes())
}
