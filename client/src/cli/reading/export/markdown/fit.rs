//! Keeping a document within a size: what goes first, and saying what went.

use crate::cli::style::count;

/// How much of each part a document may hold.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// Lines of each file of the whole change.
    pub(super) file_lines: usize,
    /// Files of the whole change.
    pub(super) files: usize,
    /// Lines around each highlight.
    pub(super) context: usize,
    /// Characters of a line of code.
    pub(super) line_length: usize,
    /// Lines of each step's code.
    pub(super) step_lines: usize,
    /// Characters of each narration, title and message.
    pub(super) words: usize,
    pub(super) steps: usize,
}

impl Allowance {
    pub(super) const ALL: Self = Self {
        file_lines: usize::MAX,
        files: usize::MAX,
        context: usize::MAX,
        line_length: usize::MAX,
        step_lines: usize::MAX,
        words: usize::MAX,
        steps: usize::MAX,
    };
}

type Part = fn(&mut Allowance) -> &mut usize;

/// What is cut, in order, each down to this much before the next is touched.
const CUTS: [(Part, usize); 9] = [
    (|it| &mut it.line_length, 500),
    (|it| &mut it.file_lines, 0),
    (|it| &mut it.files, 50),
    (|it| &mut it.context, 0),
    (|it| &mut it.step_lines, 0),
    (|it| &mut it.words, 400),
    (|it| &mut it.files, 0),
    (|it| &mut it.steps, 0),
    (|it| &mut it.words, 0),
];

/// The fullest document that `write` can make. It gives `None` for one past `limit` characters.
pub(super) fn fullest<T>(limit: usize, write: impl Fn(Allowance) -> Option<T>) -> Option<T> {
    let mut allowance = Allowance::ALL;
    if let Some(whole) = write(allowance) {
        return Some(whole);
    }
    for (part, least) in CUTS {
        // No part of a document that fits has more units than the document has characters.
        let mut too_much = limit.min(*part(&mut allowance));
        *part(&mut allowance) = least;
        let Some(mut best) = write(allowance) else { continue };
        let mut enough = least;
        while enough + 1 < too_much {
            let middle = enough.midpoint(too_much);
            *part(&mut allowance) = middle;
            match write(allowance) {
                Some(fuller) => (best, enough) = (fuller, middle),
                None => too_much = middle,
            }
        }
        return Some(best);
    }
    None
}

/// What a document lacks.
#[derive(Default)]
pub(super) struct LeftOut {
    pub(super) file_lines: usize,
    pub(super) files: usize,
    pub(super) context: usize,
    pub(super) line_ends: usize,
    pub(super) step_lines: usize,
    pub(super) text_ends: usize,
    pub(super) faults: usize,
    pub(super) steps: usize,
}

impl LeftOut {
    /// A sentence, unless nothing is left out.
    pub(super) fn in_words(&self, limit: usize) -> Option<String> {
        let parts = [
            ("the last ", self.steps, "step", ""),
            ("", self.faults, "warning", " about the trace"),
            ("the end of ", self.text_ends, "text", ""),
            ("", self.step_lines, "line", " of the steps' code"),
            ("", self.context, "line", " around highlights"),
            ("", self.files, "changed file", ""),
            ("", self.file_lines, "line", " of the change"),
            ("the end of ", self.line_ends, "long line", ""),
        ];
        let parts: Vec<_> = parts
            .into_iter()
            .filter(|(_, number, ..)| *number > 0)
            .map(|(before, number, noun, after)| format!("{before}{}{after}", count(number, noun)))
            .collect();
        let list = match parts.split_last()? {
            (last, []) => last.clone(),
            (last, others) => format!("{} and {last}", others.join(", ")),
        };
        Some(format!("To stay within {limit} characters, this export leaves out {list}."))
    }
}

/// The start of a text, and `…`, if it has more than `most` characters.
pub(super) fn clipped(text: &str, most: usize) -> Option<String> {
    text.char_indices().nth(most).map(|(end, _)| format!("{}…", &text[..end]))
}
