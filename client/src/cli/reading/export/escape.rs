//! Other people's text, written as Markdown in which it can only be text.

use pulldown_cmark::{Alignment, Event, Tag, TagEnd};

use crate::cli::reading::prose::{self, Piece, Run};
use crate::cli::reading::syntax;
use crate::cli::style;

/// How [`prose`] begins the items of a task list.
const TASK_BOXES: [&str; 2] = ["[ ] ", "[x] "];

/// A narration or summary, with the little Markdown that is kept of it.
pub(super) fn prose(text: &str) -> String {
    let (mut blocks, mut others, mut depth) = (Vec::new(), Vec::new(), 0);
    let mut events = prose::events(text).into_iter();
    while let Some(event) = events.next() {
        match &event {
            // One in a list or a quote stays there, as aligned text.
            Event::Start(Tag::Table(columns)) if depth == 0 => {
                blocks.push(lines(std::mem::take(&mut others)));
                let rest = events.by_ref().take_while(|event| *event != Event::End(TagEnd::Table));
                blocks.push(table(columns, rest));
                continue;
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        others.push(event);
    }
    blocks.push(lines(others));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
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

fn lines(events: Vec<Event<'static>>) -> String {
    let pieces = prose::lay_out(events).into_iter().map(|piece| match piece {
        Piece::Line { mut lead, mut runs } => {
            let is_item = lead.ends_with("- ") || lead.ends_with(". ");
            if let Some(first) = runs.first_mut().filter(|run| is_item && !run.text_style.code)
                && let Some(task) = TASK_BOXES.iter().find(|task| first.text.starts_with(**task))
            {
                lead.extend(first.text.drain(..task.len()));
            }
            lead + runs.iter().map(run).collect::<String>().trim()
        }
        Piece::Code { language, text } => {
            fence(syntax::language(&language).unwrap_or_default(), &text)
        }
        Piece::Gap => String::new(),
    });
    pieces.collect::<Vec<_>>().join("\n")
}

fn table(columns: &[Alignment], events: impl Iterator<Item = Event<'static>>) -> String {
    let (mut rows, mut row, mut cell) = (Vec::new(), String::from("|"), Vec::new());
    for event in events {
        match event {
            Event::Start(Tag::TableHead | Tag::TableRow | Tag::TableCell) => {}
            Event::End(TagEnd::TableCell) => {
                cell.push(Event::End(TagEnd::Paragraph));
                // A bar ends a cell even in code, unless a backslash comes before it.
                let text = lines(std::mem::take(&mut cell)).replace("\\|", "|").replace('|', "\\|");
                row += &format!(" {} |", text.replace('\n', " "));
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                rows.push(std::mem::replace(&mut row, "|".to_owned()));
            }
            inline => cell.push(inline),
        }
    }
    let rules = columns.iter().map(|column| match column {
        Alignment::None => "---|",
        Alignment::Left => ":--|",
        Alignment::Center => ":-:|",
        Alignment::Right => "--:|",
    });
    rows.insert(1, format!("|{}", rules.collect::<String>()));
    rows.join("\n")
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
