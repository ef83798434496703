//! The marks in a narration that point at lines.

use std::sync::LazyLock;

use regex::Regex;

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[line:([0-9]{1,9})\]( ?)|<line:([0-9]{1,9})>|</line(?::[0-9]{1,9})?>")
        .expect("the pattern is constant")
});

/// A `[line:N]` or `<line:N>` mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub line: u32,
    /// Where it stood in the narration without its marks, in characters.
    pub offset: usize,
}

/// The narration without its marks, and where each of them stood.
pub fn split(narration: &str) -> (String, Vec<Pointer>) {
    if !narration.contains("line") {
        return (narration.to_owned(), Vec::new());
    }
    let (mut text, mut pointers) = (String::new(), Vec::new());
    let (mut copied, mut offset) = (0, 0);
    for mark in MARK.captures_iter(narration) {
        let before = &narration[copied..mark.get_match().start()];
        text += before;
        offset += before.chars().count();
        let line = mark.get(1).or(mark.get(3)).and_then(|number| number.as_str().parse().ok());
        pointers.extend(line.map(|line| Pointer { line, offset }));
        // A mark between two spaces leaves one.
        let keeps_space = text.ends_with(|last: char| !last.is_whitespace());
        copied = mark
            .get(2)
            .filter(|_| keeps_space)
            .map_or(mark.get_match().end(), |space| space.start());
    }
    (text + &narration[copied..], pointers)
}
