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
        let places = places(text, lines.len(), sum);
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
        let places = places(text, more as usize + 1, self.sum);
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

/// Every run of `count` lines that has this sum.
fn places(text: &Text, count: usize, sum: Sum) -> Vec<Place> {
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
    let filled: Vec<_> = (0..hashes.len()).filter(|at| !Text::is_blank(hashes[*at])).collect();
    let with = |sum, lines: &[usize]| {
        let start = multiply_add(sum, BASE, lines.len() as u64);
        lines.iter().fold(start, |sum, at| multiply_add(sum, BASE, hashes[*at]))
    };
    let (mut above, mut below) = (0, 0);
    let place = |start: usize| {
        above += filled[above..].iter().take_while(|at| **at < start).count();
        below += filled[below..].iter().take_while(|at| **at < start + count).count();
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
