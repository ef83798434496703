//! One line of a listing: code, or words that stand among the code.

use std::ops::Range;

use super::text;
use crate::cli::reading::outline::{CodeLine, Mark};

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) role: Role,
    pub(super) number: Option<u32>,
    pub(super) mark: Mark,
    /// Safe for the terminal.
    pub(super) text: String,
    /// The bytes of `text` that stand out: changed words, or a label.
    pub(super) words: Vec<Range<usize>>,
    /// Whether a highlighted line was added or removed.
    pub(super) change: Option<Mark>,
    /// Whether the narration points at it.
    pub(super) is_pointed: bool,
    /// The line that a comment here would be on.
    pub(super) source: Option<(Side, u32)>,
    /// The hunk that it belongs to, by its position in its file.
    pub(super) hunk: Option<usize>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Role {
    Code,
    /// Stands for lines that are left out. The range has those of them that can be shown.
    Gap(Range<u32>),
    /// Opens a hunk, or stands for a whole file that is folded.
    Heading {
        is_read: bool,
    },
    /// Part of the thread with this name.
    Thread(String),
}

/// The old or the new text of a change. A step shows a new one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Left,
    Right,
}

impl Entry {
    /// Words that are not code, after a label that stands out.
    pub(super) fn labelled(role: Role, label: &str, words: &str) -> Self {
        let line = CodeLine { number: None, mark: Mark::Gap, text: &format!("{label}{words}") };
        let label = 0..text::safe(label).len();
        Self { role, words: vec![label], ..line.into() }
    }

    /// Has these characters of the line `raw` stand out.
    pub(super) fn stress(&mut self, raw: &str, characters: Range<usize>) {
        let byte = |count| text::safe(&raw.chars().take(count).collect::<String>()).len();
        self.words.push(byte(characters.start)..byte(characters.end));
    }

    pub(super) fn is_marked(&self) -> bool {
        !matches!(self.mark, Mark::Context | Mark::Gap)
    }

    /// Whether this stands for the same thing as an entry of another listing of the same code.
    pub(super) fn is_same_line(&self, other: &Self) -> bool {
        match (&self.role, &other.role) {
            (Role::Heading { .. }, Role::Heading { .. }) => self.hunk == other.hunk,
            (Role::Gap(lines), Role::Gap(others)) => lines.start == others.start,
            (role, other_role) => {
                (role, self.number, &self.text) == (other_role, other.number, &other.text)
            }
        }
    }
}

impl From<CodeLine<'_>> for Entry {
    fn from(CodeLine { number, mark, text }: CodeLine<'_>) -> Self {
        Self {
            role: if mark == Mark::Gap { Role::Gap(0..0) } else { Role::Code },
            number,
            mark,
            text: text::safe(text),
            words: Vec::new(),
            change: None,
            is_pointed: false,
            source: None,
            hunk: None,
        }
    }
}
