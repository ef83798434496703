//! Other people's text, written as Markdown in which it can only be text.

use crate::cli::reading::prose::{self, Piece, Run};
use crate::cli::reading::syntax;
use crate::cli::style;

/// A narration or summary, with the little Markdown that is kept of it.
pub(super) fn prose(text: &str) -> String {
    let pieces = prose::pieces(text).into_iter().map(|piece| match piece {
        Piece::Line { lead, runs } => lead + runs.iter().map(run).collect::<String>().trim(),
        Piece::Code { language, text } => {
            fence(syntax::language(&language).unwrap_or_default(), &text)
        }
        Piece::Gap => String::new(),
    });
    pieces.collect::<Vec<_>>().join("\n")
}

/// Plain words, on one line.
pub(super) fn words(text: &str) -> String {
    let text = style::line(&text.lines().collect::<Vec<_>>().join(" "));
    let characters: Vec<char> = text.chars().collect();
    let opening = characters.iter().position(|at| !at.is_whitespace() && !at.is_ascii_digit());
    let mut escaped = String::with_capacity(text.len());
    for (at, &character) in characters.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| characters[at]);
        let after = characters.get(at + 1).copied();
        let in_word = |side: Option<char>| side.is_some_and(char::is_alphanumeric);
        let is_active = match character {
            '\\' | '`' | '*' | '[' | ']' | '#' | '|' | '~' | '$' => true,
            '_' => !(in_word(before) && in_word(after)),
            '(' => before == Some(']'),
            // It would turn a link that follows into an image.
            '!' => after.is_none(),
            // At the start of a line these open a block; on GitLab, `/` runs a quick action.
            '-' | '+' | '=' | '/' | '>' => Some(at) == opening,
            '.' | ')' => Some(at) == opening && in_word(before),
            ':' => Some(at) == opening && after == Some('-'),
            _ => false,
        };
        match character {
            '<' => escaped += "&lt;",
            '&' if after.is_some_and(|after| !after.is_whitespace()) => escaped += "&amp;",
            // A mention would notify somebody.
            '@' if !in_word(before) => escaped += "@&#8203;",
            _ if is_active => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Code on one line, between more backticks than it has in a row.
pub(super) fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_ticks(text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", style::line(text))
}

/// A block of code, likewise.
pub(super) fn fence(language: &str, text: &str) -> String {
    let ticks = "`".repeat(longest_ticks(text).max(2) + 1);
    format!("{ticks}{language}\n{}\n{ticks}", style::block(text))
}

/// A link around `label`, which is Markdown already.
pub(super) fn link(label: &str, address: &str) -> String {
    let mut target = String::new();
    for character in address.chars() {
        match character {
            '(' | ')' | '\\' | '`' => target += &format!("%{:02X}", u32::from(character)),
            _ => target.push(character),
        }
    }
    format!("[{label}]({target})")
}

fn run(Run { text, text_style }: &Run) -> String {
    // Emphasis may not begin or end with a space.
    let core = if text_style.code { text } else { text.trim() };
    let (before, after) = match text.split_once(core) {
        Some(sides) if !core.is_empty() => sides,
        _ => return text.clone(),
    };
    let mut written = if text_style.code { code(core) } else { words(core) };
    if let Some(address) = &text_style.link {
        written = link(&written, address);
    }
    let stars = "*".repeat(2 * usize::from(text_style.strong) + usize::from(text_style.emphasis));
    format!("{before}{stars}{written}{stars}{after}")
}

fn longest_ticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}
