//! Other people's text, made safe and fitted to a width in terminal cells.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::theme::Theme;
use crate::cli::reading::prose::{self, Piece, Run};
use crate::cli::style;

const TAB: usize = 4;

pub(super) type Rows = Vec<Line<'static>>;

/// Text to look for. Case matters only if it has a capital.
#[derive(Clone)]
pub(super) struct Pattern(pub(super) String);

impl Pattern {
    /// The bytes of each match.
    pub(super) fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let ignores_case = !self.0.chars().any(char::is_uppercase);
        text.char_indices().filter_map(move |(start, _)| {
            let mut rest = text[start..].chars();
            let fits = self.0.chars().all(|wanted| {
                rest.next().is_some_and(|found| {
                    found == wanted || (ignores_case && found.to_lowercase().eq([wanted]))
                })
            });
            fits.then(|| start..text.len() - rest.as_str().len())
        })
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.find_in(text).next().is_some()
    }
}

/// One line, with escapes for control characters and spaces for tabs.
pub(super) fn safe(text: &str) -> String {
    let (mut expanded, mut column) = (String::new(), 0);
    for (position, part) in style::line(text).split('\t').enumerate() {
        if position > 0 {
            expanded += &" ".repeat(TAB - column % TAB);
        }
        expanded += part;
        column = part.width();
    }
    expanded
}

pub(super) fn span(text: &str, style: Style) -> Span<'static> {
    Span::styled(safe(text), style)
}

/// Cuts text into rows of at most `width` cells, after a space where the row then stays half full.
pub(super) fn breaks(text: &str, width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used) = (0, 0);
    // Where the last space ended, and how much of the row was used by then.
    let mut space = None;
    // No character is wider than its bytes.
    for (at, cluster) in text.grapheme_indices(true).take_while(|_| text.len() > width) {
        let cells = cluster.width();
        if used + cells > width && used > 0 {
            let (end, filled) = space.take().unwrap_or((at, used));
            rows.push(start..end);
            (start, used) = (end, used - filled);
        }
        used += cells;
        if cluster == " " && used > width / 2 {
            space = Some((at + 1, used));
        }
    }
    rows.push(start..text.len());
    rows
}

/// The part of some spans that lies in a range of their bytes.
pub(super) fn slice(spans: &[Span<'_>], range: &Range<usize>) -> Vec<Span<'static>> {
    let mut end = 0;
    let parts = spans.iter().filter_map(|span| {
        let start = end;
        end += span.content.len();
        let (from, to) = (range.start.max(start), range.end.min(end));
        (from < to)
            .then(|| Span::styled(span.content[from - start..to - start].to_owned(), span.style))
    });
    parts.collect()
}

/// The same spans, with `style` over a range of their bytes.
pub(super) fn restyle(spans: &[Span<'_>], range: Range<usize>, style: Style) -> Vec<Span<'static>> {
    let styled = slice(spans, &range).into_iter().map(|span| span.patch_style(style)).collect();
    [slice(spans, &(0..range.start)), styled, slice(spans, &(range.end..usize::MAX))].concat()
}

/// A row in which the matches of a search stand out.
pub(super) fn with_matches(
    mut row: Line<'static>,
    sought: Option<&Pattern>,
    theme: &Theme,
) -> Line<'static> {
    let words = row.to_string();
    for found in sought.into_iter().flat_map(|pattern| pattern.find_in(&words)) {
        row.spans = restyle(&row.spans, found, theme.found);
    }
    row
}

/// `body` after `lead`, and under it.
pub(super) fn hanging_indent(lead: Span<'static>, body: &[Span<'_>], width: usize) -> Rows {
    let joined: String = body.iter().map(|span| &*span.content).collect();
    let indent = Span::raw(" ".repeat(lead.width()));
    let rows = breaks(&joined, width.saturating_sub(lead.width()));
    let leads = std::iter::once(lead).chain(std::iter::repeat(indent));
    rows.iter()
        .zip(leads)
        .map(|(row, lead)| [vec![lead], slice(body, row)].concat().into())
        .collect()
}

/// Plain text of any number of lines, after a label.
pub(super) fn labelled(label: Span<'static>, text: &str, style: Style, width: usize) -> Rows {
    let indent = Span::raw(" ".repeat(label.width()));
    let leads = std::iter::once(label).chain(std::iter::repeat(indent));
    text.lines()
        .zip(leads)
        .flat_map(|(line, lead)| hanging_indent(lead, &[span(line, style)], width))
        .collect()
}

pub(super) fn plain(text: &str, style: Style, width: usize) -> Rows {
    labelled(Span::raw(""), text, style, width)
}

/// A narration or summary.
pub(super) fn markdown(text: &str, theme: &Theme, width: usize) -> Rows {
    let rows = prose::pieces(text).into_iter().flat_map(|piece| match piece {
        Piece::Line { lead, runs } => {
            let body: Vec<_> = runs.iter().flat_map(|words| run(words, theme)).collect();
            hanging_indent(Span::styled(lead, theme.quiet), &body, width)
        }
        Piece::Code { text, .. } => labelled(Span::raw("  "), &text, theme.name, width),
        Piece::Gap => vec![Line::default()],
    });
    rows.collect()
}

fn run(Run { text, text_style }: &Run, theme: &Theme) -> Vec<Span<'static>> {
    let mut style = if text_style.code { theme.name } else { Style::new() };
    if text_style.strong {
        style = style.bold();
    }
    if text_style.emphasis {
        style = style.italic();
    }
    match &text_style.link {
        Some(address) if address.trim_end_matches('/') != text.trim_end_matches('/') => {
            vec![span(text, style.underlined()), span(&format!(" ({address})"), theme.quiet)]
        }
        _ => vec![span(text, style)],
    }
}

/// At most `width` cells of one safe line, ending in `…` if it was cut.
pub(super) fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    fitting(text.graphemes(true), width).concat() + "…"
}

/// The same, keeping the end, which says most of a path.
pub(super) fn clip_start(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    ["…"].into_iter().chain(fitting(text.graphemes(true).rev(), width).into_iter().rev()).collect()
}

fn fitting<'a>(clusters: impl Iterator<Item = &'a str>, width: usize) -> Vec<&'a str> {
    let mut used = 0;
    let fits = clusters.take_while(|cluster| {
        used += cluster.width();
        used < width
    });
    fits.collect()
}
