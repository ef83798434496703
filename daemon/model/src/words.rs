//! Phrases that messages share.

use crate::text::{Range, Text};

/// Brings what a partial clone left out.
pub(crate) const FETCH_ALL_OBJECTS: &str = "git fetch --refetch --no-filter";

/// How many characters of a source line a model is shown to recognise it by.
const PREVIEW_WIDTH: usize = 80;

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A commit id as people are shown it.
pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// What follows "line" in saying that a text does not hold a range.
pub fn past_end(range: Range, name: &str, text: &Text) -> String {
    let subject = match (range.start_line, range.end_line) {
        (first, last) if first == last => format!(" {first} is"),
        (first, last) => format!("s {first}-{last} are"),
    };
    format!("{subject} past the end of {name}, which has {}", count(text.line_count(), "line"))
}

/// Why a text does not hold a range, if it does not.
pub fn misfit(range: Range, name: &str, text: &Text) -> Option<String> {
    let Range { start_line, end_line, .. } = range;
    match start_line {
        0 => Some("lines count from 1".to_owned()),
        _ if end_line < start_line => {
            Some(format!("the last line, {end_line}, is before the first, {start_line}"))
        }
        _ if text.holds(Some(range)) => None,
        _ => Some(format!("line{}", past_end(range, name, text))),
    }
}

/// `src/a.rs:3-4`.
pub fn place(name: &str, range: Option<Range>) -> String {
    match range {
        None => name.to_owned(),
        Some(range) if range.start_line == range.end_line => format!("{name}:{}", range.start_line),
        Some(range) => format!("{name}:{}-{}", range.start_line, range.end_line),
    }
}

/// `src/a.rs:3 | the line`.
pub fn located_line(path: &str, number: usize, line: &str) -> String {
    format!("{path}:{number} | {}", clipped(line.trim(), PREVIEW_WIDTH))
}

/// At most this many characters, and then an ellipsis.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
