//! Numbered lines of a source, with the highlighted ones marked.

use std::io::{self, Write};

use anstyle::Style;
use debrief_proto::diff::Hunk;
use debrief_proto::resolve::{Range, Resolved};

use super::badge;
use crate::cli::style::{self, paint};

/// How many lines are shown on each side of a highlight, unless the user says otherwise.
pub(in crate::cli) const CONTEXT: u32 = 2;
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
    let place = paint(style::NAME, location(&answer.path, answer.range));
    let drift = match (answer.lines_changed, answer.workspace_differs) {
        (true, _) => " · these lines have since changed",
        (false, true) => " · the working file has changed",
        (false, false) => "",
    };
    writeln!(out, "{indent}{place}  {}{}", badge::of(answer), paint(style::QUIET, drift))?;
    badge::warnings(out, indent, answer.confidence, &answer.warnings)?;
    answer.range.map_or(Ok(()), |range| excerpt(out, indent, &answer.content, range, context))
}

/// The lines of `range` and `context` more on each side. Lines that the text lacks are left out.
pub(in crate::cli) fn excerpt(
    out: &mut dyn Write,
    indent: &str,
    content: &str,
    range: Range,
    context: u32,
) -> io::Result<()> {
    let (first, last) =
        (range.start_line.saturating_sub(context), range.end_line.saturating_add(context));
    let lines: Vec<_> = (1..=last)
        .zip(content.trim_start_matches('\u{feff}').lines())
        .skip_while(|(number, _)| *number < first)
        .collect();
    let digits = lines.last().map_or(0, |(number, _)| number.to_string().len()).max(3);
    for (number, text) in lines {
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
