//! Colours, and other people's text made safe for a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::mem;

use anstyle::{AnsiColor, Style};
use debrief_proto::{Level, Warning};
use textwrap::core::{Word, display_width};

pub(super) const HEADING: Style = Style::new().bold();
pub(super) const QUIET: Style = Style::new().dimmed();
pub(super) const NAME: Style = AnsiColor::Cyan.on_default();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const DOUBT: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const REMOVED: Style = AnsiColor::Red.on_default();
pub(super) const COMMENT: Style = AnsiColor::Magenta.on_default();

/// Prose is hard to read in lines that are longer than this.
const PROSE_WIDTH: usize = 100;

/// Colours text. The colour is dropped on output for a pipe or under `NO_COLOR`.
pub(super) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Text that must stay on one line. Control characters, tabs aside, are shown as escapes.
pub(super) fn line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\t') {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Text that may span lines.
pub(super) fn block(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// A line of JSON, which escapes the C0 controls only. Terminals also act on DEL and the C1 controls.
pub(super) fn json(text: &str) -> String {
    let mut line = String::with_capacity(text.len() + 1);
    let mut copied = 0;
    // In UTF-8, each of those begins with one of these bytes.
    let starts = memchr::memchr2_iter(0x7f, 0xc2, text.as_bytes());
    let found = starts.filter_map(|at| Some((at, text[at..].chars().next()?)));
    for (at, control) in found.filter(|(_, character)| character.is_control()) {
        line += &text[copied..at];
        line += &format!("\\u{:04x}", u32::from(control));
        copied = at + control.len_utf8();
    }
    line + &text[copied..]
}

/// A commit id as people read it.
pub(super) fn short(commit: &str) -> String {
    line(&commit.chars().take(7).collect::<String>())
}

/// `1 step`, `2 steps`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(super) fn bytes(size: u64) -> String {
    humansize::format_size(size, humansize::BINARY)
}

pub(super) fn warnings(out: &mut dyn Write, warnings: &[Warning]) -> io::Result<()> {
    warnings.iter().try_for_each(|each| warning(out, each.level, &each.message))
}

pub(super) fn warning(out: &mut dyn Write, level: Level, message: &str) -> io::Result<()> {
    match level {
        Level::Note => writeln!(out, "{}", paint(QUIET, format!("note: {}", block(message)))),
        _ => writeln!(out, "{} {}", paint(DOUBT, "warning:"), block(message)),
    }
}

/// How many of these are more than notes.
pub(super) fn count_warnings(warnings: &[Warning]) -> usize {
    warnings.iter().filter(|warning| warning.level != Level::Note).count()
}

/// Other people's prose after `lead`, and under it. It is wrapped for a terminal only, so that
/// `grep` finds whole sentences.
pub(super) fn paragraph(
    out: &mut dyn Write,
    lead: &str,
    style: Style,
    text: &str,
) -> io::Result<()> {
    let hanging = " ".repeat(display_width(lead));
    let options = wrapping(hanging.len());
    let text = block(text);
    let rows = text.lines().flat_map(|line| textwrap::wrap(line, &options));
    for (position, row) in rows.enumerate() {
        match position {
            0 => writeln!(out, "{lead}{}", paint(style, row))?,
            _ if row.is_empty() => writeln!(out)?,
            _ => writeln!(out, "{hanging}{}", paint(style, row))?,
        }
    }
    Ok(())
}

/// How to wrap prose that is indented by this many columns.
pub(super) fn wrapping(indent: usize) -> textwrap::Options<'static> {
    let room = columns()
        .map_or(usize::MAX, |columns| columns.min(PROSE_WIDTH).saturating_sub(indent).max(20));
    // A path or an address that is broken across lines cannot be copied.
    textwrap::Options::new(room)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
}

/// Rows of cells that are already safe, in aligned columns. On a terminal the last is cut to fit.
pub(super) fn table<const N: usize>(out: &mut dyn Write, rows: &[[String; N]]) -> io::Result<()> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0) + 2
    });
    let used: usize = widths.iter().take(N - 1).sum();
    let room = columns().map_or(usize::MAX, |columns| columns.saturating_sub(used).max(12));
    for row in rows {
        let mut text = String::new();
        for (cell, width) in row.iter().zip(widths).take(N - 1) {
            text += &format!("{cell}{}", " ".repeat(width - display_width(cell)));
        }
        let mut last = row[N - 1].clone();
        if display_width(&last) > room {
            let plain = anstream::adapter::strip_str(&last).to_string();
            let options = textwrap::Options::new(room - 1)
                .word_separator(textwrap::WordSeparator::Custom(unicode_words));
            last = format!("{}…", textwrap::wrap(&plain, options)[0]);
        }
        writeln!(out, "{}", (text + &last).trim_end())?;
    }
    Ok(())
}

/// Splits where Unicode allows a line to end, except at hyphens, which `textwrap` deals with.
fn unicode_words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let ends = unicode_linebreak::linebreaks(line).map(|(end, _)| end);
    let ends = ends.filter(|end| *end == line.len() || !line[..*end].ends_with(['-', '\u{ad}']));
    Box::new(ends.scan(0, |start, end| Some(Word::from(&line[mem::replace(start, end)..end]))))
}

/// The width of the terminal, if that is where standard output goes.
fn columns() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}
