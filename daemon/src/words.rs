//! Phrases that messages share.

use debrief_proto::resolve::Range;

use crate::text::Text;

/// `1 step`, `2 steps`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A commit id as people are shown it.
pub(crate) fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// What follows "line" in saying that a text does not hold a range.
pub(crate) fn past_end(range: Range, name: &str, text: &Text) -> String {
    let subject = match (range.start_line, range.end_line) {
        (first, last) if first == last => format!(" {first} is"),
        (first, last) => format!("s {first}-{last} are"),
    };
    format!("{subject} past the end of {name}, which has {}", count(text.line_count(), "line"))
}
