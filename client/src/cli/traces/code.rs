//! Numbered lines of a source, with the highlighted ones marked.

use std::io::{self, Write};

use anstyle::Style;
use debrief_proto::Warning;
use debrief_proto::diff::{FileDiff, Hunk};
use debrief_proto::resolve::{Confidence, Range, Resolved};

use super::badge;
use crate::cli::style::{self, paint};

/// How many lines are shown on each side of a highlight, unless the user says otherwise.
pub(in crate::cli) const CONTEXT: u32 = 2;
pub(in crate::cli) const NO_DIFFERENCE: &str = "The two sides are the same.";
const NOT_COMPARED: &str = "There is no whole file to compare.";
/// A minified file is one line, which would fill many screens.
const LINE_LIMIT: usize = 400;

/// `src/a.rs:3-4`, without colour.
pub(in crate::cli) fn location(path: &str, range: Option<Range>) -> String {
    let path = style::line(path);
    match range {
        None => path,
        Some(range) if range.start_line == range.end_line => format!("{path}:{}", range.start_line),
        Some(range) => format!("{path}:{}-{}", range.start_line, range.end_line),
    }
}

/// An answer of `resolve`: its place and badge, its warnings, then its highlighted lines.
pub(in crate::cli) fn answer(
    out: &mut dyn Write,
    indent: &str,
    answer: &Resolved,
    context: u32,
) -> io::Result<()> {
    heading(out, indent, answer)?;
    answer.range.map_or(Ok(()), |range| excerpt(out, indent, answer, range, context))
}

pub(super) fn heading(out: &mut dyn Write, indent: &str, answer: &Resolved) -> io::Result<()> {
    let place = paint(style::NAME, location(&answer.path, answer.range));
    writeln!(out, "{indent}{place}  {}", badge::of(answer))?;
    badge::warnings(out, indent, answer.confidence, &answer.warnings)?;
    badge::since(out, indent, answer.since.as_ref())
}

/// The lines of `range` and `context` more on each side. Lines that the text lacks are left out.
pub(in crate::cli) fn excerpt(
    out: &mut dyn Write,
    indent: &str,
    answer: &Resolved,
    range: Range,
    context: u32,
) -> io::Result<()> {
    let (first, last) =
        (range.start_line.saturating_sub(context), range.end_line.saturating_add(context));
    let lines: Vec<_> = known_lines(answer)
        .take_while(|(number, _)| *number <= last)
        .skip_while(|(number, _)| *number < first)
        .collect();
    listing(out, indent, lines, range)
}

/// Numbered lines, of which those in `range` are highlighted.
pub(super) fn listing(
    out: &mut dyn Write,
    indent: &str,
    lines: Vec<(u32, &str)>,
    range: Range,
) -> io::Result<()> {
    let digits = lines.last().map_or(0, |(number, _)| number.to_string().len()).max(3);
    let mut previous = None;
    for (number, text) in lines {
        if previous.replace(number).is_some_and(|previous| previous + 1 < number) {
            writeln!(out, "{indent}{}", paint(style::QUIET, format!(" {:digits$} ┆", "")))?;
        }
        let (mark, gutter, body) = if (range.start_line..=range.end_line).contains(&number) {
            ('>', style::DOUBT, Style::new())
        } else {
            (' ', style::QUIET, style::QUIET)
        };
        let gutter = paint(gutter, format!("{mark}{number:digits$} │"));
        let text = if text.is_empty() { String::new() } else { format!(" {}", shown(text)) };
        writeln!(out, "{indent}{gutter}{}", paint(body, text))?;
    }
    Ok(())
}

/// An answer's lines with their numbers, without the placeholders of one that is partial.
pub(in crate::cli) fn known_lines(answer: &Resolved) -> impl Iterator<Item = (u32, &str)> {
    known_lines_from(answer, 1)
}

/// The same, where its content starts at line `first`.
pub(super) fn known_lines_from(answer: &Resolved, first: u32) -> impl Iterator<Item = (u32, &str)> {
    let lines = (first..=u32::MAX).zip(answer.content.trim_start_matches('\u{feff}').lines());
    lines.filter(|(number, _)| {
        let has_line = |known: &Range| (known.start_line..=known.end_line).contains(number);
        !answer.partial || answer.known.iter().any(has_line)
    })
}

/// A diff's warnings, without one that a step's `since` says quietly.
pub(in crate::cli) fn diff_warnings(diff: &FileDiff) -> Vec<Warning> {
    let since: Vec<_> = diff.steps.iter().filter_map(|step| step.since.as_ref()).collect();
    let warnings = diff.warnings.iter();
    warnings
        .filter(|warning| since.iter().all(|since| since.code != warning.code))
        .cloned()
        .collect()
}

/// What to say in place of a diff that has no hunks. For a missing side, its warnings say enough.
pub(in crate::cli) fn why_no_hunks(diff: &FileDiff) -> Option<&'static str> {
    let sides = [&diff.left, &diff.right];
    if !diff.hunks.is_empty() || sides.iter().any(|side| side.confidence == Confidence::Missing) {
        return None;
    }
    Some(if sides.iter().any(|side| side.partial) { NOT_COMPARED } else { NO_DIFFERENCE })
}

/// The hunks of a diff, numbered by the right side.
pub(in crate::cli) fn hunks(out: &mut dyn Write, indent: &str, hunks: &[Hunk]) -> io::Result<()> {
    let last = hunks.last().map_or(0, |hunk| hunk.right_start + hunk.right_lines);
    let digits = last.to_string().len().max(3) + 1;
    for (position, hunk) in hunks.iter().enumerate() {
        if position > 0 {
            writeln!(out, "{indent}{}", paint(style::QUIET, format!("{:digits$} ┆", "")))?;
        }
        let mut numbers = (hunk.right_start..).map(|number| number.to_string());
        for line in &hunk.lines {
            let (sign, text) = line.split_at_checked(1).unwrap_or_default();
            let (number, colour) = match sign {
                "-" => (None, style::REMOVED),
                "+" => (numbers.next(), style::GOOD),
                _ => (numbers.next(), style::QUIET),
            };
            let gutter = paint(style::QUIET, format!("{:>digits$} │", number.unwrap_or_default()));
            let text = format!("{} {}", style::line(sign), shown(text));
            writeln!(out, "{indent}{gutter}{}", paint(colour, text.trim_end()))?;
        }
    }
    Ok(())
}

/// One line of code, safe for a terminal. Tabs become spaces, since the gutter shifts their stops.
pub(in crate::cli) fn shown(text: &str) -> String {
    let cut = text.char_indices().nth(LINE_LIMIT).map_or(text.len(), |(at, _)| at);
    let kept = style::line(&text[..cut]).replace('\t', "    ");
    match text[cut..].chars().count() {
        0 => kept,
        more => format!("{kept}… ({})", style::count(more, "more character")),
    }
}
