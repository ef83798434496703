//! Finding the very same lines in another version of their file. Nothing here is fuzzy.
//!
//! Lines are followed to the one place in which they stand between the same neighbours, or failing
//! that beside the same neighbours on one side. It takes only hashes, and one pass over the file.

mod pointers;
mod signature;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::digest::Key;
use crate::path::RelPath;
use crate::text::{Range, Text};
pub use pointers::Pointers;
use signature::Signature;

/// How many of a step's pointers outside its highlight are followed. Each costs a pass.
const OUTSIDE_POINTER_LIMIT: usize = 32;

/// Where a step's highlight and pointers stand in one text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Placement {
    pub range: Option<Range>,
    pub pointers: Pointers,
}

/// Hashes by which a text, and a step's lines in it, can be recognised. It holds no source text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The file's path, where that is not the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<RelPath>,
    /// The id that git would give the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<String>,
    /// The hash of all its lines.
    file: Key,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
    lines: Key,
    /// Absent unless the text holds the range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
    #[serde(default, skip_serializing_if = "Pointers::is_empty")]
    pointers: Pointers,
    /// By number, the lines outside the highlight that are pointed at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outside: Vec<(u32, Signature)>,
}

impl Placement {
    /// The same lines in a text of which nothing else is known. `written` is the step's pointers.
    pub(crate) fn unchecked(&self, written: &[u32]) -> Self {
        let inside = |line| self.range.is_some_and(|range| range.contains(line)).then_some(line);
        Self { range: self.range, pointers: self.pointers.moved(written, inside) }
    }
}

impl Fingerprint {
    /// `written` is the numbers that the step's pointers have in its narration.
    pub fn of(text: &Text, placement: &Placement, written: &[u32]) -> Self {
        let range = placement.range;
        let pointed = written.iter().filter_map(|line| placement.pointers.line_of(*line));
        let outside = pointed.filter(|line| range.is_some_and(|range| !range.contains(*line)));
        let signed = |line| Some((line, Signature::of(text, Range::lines(line, line))?));
        Self {
            path: None,
            blob: None,
            file: text.lines_hash(None),
            range,
            lines: text.lines_hash(range),
            signature: range.and_then(|range| Signature::of(text, range)),
            pointers: placement.pointers.clone(),
            outside: outside.take(OUTSIDE_POINTER_LIMIT).filter_map(signed).collect(),
        }
    }

    /// The hash of the highlighted lines.
    pub(crate) fn lines(&self) -> Key {
        self.lines
    }

    /// Whether this is the very file, line endings aside.
    pub fn is_of(&self, text: &Text) -> bool {
        self.file == text.lines_hash(None)
    }

    /// Where a text has the very same lines: where they can be followed to, or else in place.
    pub fn place_in(&self, text: &Text, written: &[u32]) -> Option<Placement> {
        if self.is_of(text) {
            return Some(Placement { range: self.range, pointers: self.pointers.clone() });
        }
        let (old, signature) = self.range.zip(self.signature)?;
        let mut places = signature.find(text, old).into_iter().chain([old]);
        let new =
            places.find(|it| text.holds(Some(*it)) && text.lines_hash(Some(*it)) == self.lines)?;
        let pointers = self.pointers.moved(written, |line| {
            let along = old.carry(line, new);
            if old.contains(line) {
                return along;
            }
            let mut known = self.outside.iter().take(OUTSIDE_POINTER_LIMIT);
            known.find(|(own, _)| *own == line)?.1.find_line(text, along)
        });
        Some(Placement { range: Some(new), pointers })
    }
}

/// Where a step's pointers stand once the user has moved its highlight to `range` of `new`.
pub(crate) fn carry_pointers(
    old: &Text,
    from: &Placement,
    new: &Text,
    range: Option<Range>,
    written: &[u32],
) -> Pointers {
    let ranges = from.range.zip(range);
    let are_same = old.highlighted(from.range).eq(new.highlighted(range));
    let mut budget = 0..OUTSIDE_POINTER_LIMIT;
    from.pointers.moved(written, |line| {
        let along = ranges.map_or(Some(line), |(from, to)| from.carry(line, to));
        let within = ranges.filter(|(from, _)| from.contains(line)).map(|(_, to)| to);
        if are_same && within.is_some() {
            return along;
        }
        let alone = budget.next().map(|_| Range::lines(line, line))?;
        Signature::of(old, alone)?.find_line(new, along).or_else(|| {
            let wanted = old.highlighted(Some(alone)).next()?;
            let lines = (within?.start_line..).zip(new.highlighted(within));
            let mut same = lines.filter(|(_, text)| *text == wanted);
            same.next().filter(|_| same.next().is_none()).map(|(number, _)| number)
        })
    })
}
