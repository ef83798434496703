//! Where the `[line:N]` marks of a narration point, once its step's lines have moved.

use serde::{Deserialize, Serialize};

/// In order, each number that no longer holds, and its line now. With no line, it is dropped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pointers(Vec<(u32, Option<u32>)>);

impl Pointers {
    /// The line that a mark with this number points at.
    pub fn line_of(&self, written: u32) -> Option<u32> {
        let found = self.0.binary_search_by_key(&written, |(written, _)| *written);
        found.map_or(Some(written), |position| self.0[position].1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The numbers of the marks that point nowhere.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = u32> {
        self.0.iter().filter(|(_, line)| line.is_none()).map(|(written, _)| *written)
    }

    /// After each line has gone where `to` says. `written` is sorted.
    pub(super) fn moved(&self, written: &[u32], mut to: impl FnMut(u32) -> Option<u32>) -> Self {
        let now = written.iter().map(|number| (*number, self.line_of(*number).and_then(&mut to)));
        Self(now.filter(|(number, line)| Some(*number) != *line).collect())
    }
}
