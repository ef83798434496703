//! Differences that cannot be seen in the lines themselves.

use super::BOM;
use crate::warning::{Code, Warning};

/// Says which of the line endings, the BOM and the final newline differ between two texts of a file.
pub fn notes(name: &str, left: &str, right: &str) -> Vec<Warning> {
    if left.is_empty() || right.is_empty() {
        return Vec::new();
    }
    let mut notes = Vec::new();
    if let (Some(was), Some(is)) = (style(left), style(right))
        && was != is
    {
        let message = format!("The line endings of {name} changed from {was} to {is}.");
        notes.push(Warning::new(Code::LineEndings, message));
    }
    let mut compare = |code, what, has: fn(&str) -> bool| {
        let verb = if has(right) { "gained" } else { "lost" };
        let note = || Warning::new(code, format!("{name} {verb} {what}."));
        notes.extend((has(left) != has(right)).then(note));
    };
    compare(Code::LineEndings, "a byte order mark", |text| text.starts_with(BOM));
    compare(Code::FinalNewline, "its final newline", |text| text.ends_with('\n'));
    notes
}

/// `None` if no line has an ending.
fn style(text: &str) -> Option<&'static str> {
    let all = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    match memchr::memmem::find_iter(text.as_bytes(), b"\r\n").count() {
        0 => (all > 0).then_some("LF"),
        some if some == all => Some("CRLF"),
        _ => Some("a mix of LF and CRLF"),
    }
}
