//! Numbered, coloured code. Long lines wrap, so that no highlighted text is out of sight.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::scroll::{self, Scroll};
use super::text;
use super::theme::Theme;
use crate::cli::reading::outline::{CodeLine, Mark};
use crate::cli::reading::syntax::{Lexer, Tokens};

/// Colouring starts at most this many lines above the view, so that a long file opens at once.
const LEXED_LINES_ABOVE: usize = 300;

pub(super) struct Listing {
    path: String,
    lines: Vec<(Option<u32>, Mark, String)>,
    /// The lines that the narration points at.
    pointed: Vec<u32>,
    digits: usize,
    /// For each row at `width`, its line and its bytes there.
    rows: Vec<(usize, Range<usize>)>,
    width: usize,
    lexer: Lexer,
    /// The tokens of consecutive lines, from `first_lexed` on.
    tokens: Vec<Tokens>,
    first_lexed: usize,
    pub(super) scroll: Scroll,
    /// Whether the view follows the marked lines, as it does until the reader scrolls.
    pub(super) centred: bool,
}

impl Listing {
    pub(super) fn new<'a>(
        path: &str,
        lines: impl IntoIterator<Item = CodeLine<'a>>,
        pointed: Vec<u32>,
    ) -> Self {
        let lines: Vec<_> =
            lines.into_iter().map(|line| (line.number, line.mark, text::safe(line.text))).collect();
        let highest = lines.iter().filter_map(|(number, ..)| *number).max().unwrap_or(0);
        Self {
            path: path.to_owned(),
            lines,
            pointed,
            digits: highest.to_string().len().max(3),
            rows: Vec::new(),
            width: usize::MAX,
            lexer: Lexer::new(path),
            tokens: Vec::new(),
            first_lexed: 0,
            scroll: Scroll::default(),
            centred: true,
        }
    }

    /// Whether both have the same lines, with the same marks.
    pub(super) fn has_same_lines(&self, other: &Self) -> bool {
        (&self.path, &self.lines, &self.pointed) == (&other.path, &other.lines, &other.pointed)
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        self.lay_out(scroll::room(area).saturating_sub(self.digits + 3));
        if self.centred {
            let marked =
                |row: &(usize, _)| !matches!(self.lines[row.0].1, Mark::Context | Mark::Gap);
            let first = self.rows.iter().position(marked).unwrap_or(0);
            let end = self.rows.iter().rposition(marked).map_or(0, |last| last + 1);
            self.scroll.centre(first..end, area);
        }
        let mut scroll = std::mem::take(&mut self.scroll);
        scroll.draw(frame, area, theme, self.rows.len(), |row| self.row(row, theme));
        self.scroll = scroll;
    }

    fn lay_out(&mut self, width: usize) {
        if std::mem::replace(&mut self.width, width) == width {
            return;
        }
        let top_line = self.rows.get(self.scroll.top).map_or(0, |(line, _)| *line);
        self.rows.clear();
        for (line, (.., text)) in self.lines.iter().enumerate() {
            self.rows.extend(text::breaks(text, width).into_iter().map(|bytes| (line, bytes)));
        }
        self.scroll.top = self.rows.partition_point(|(line, _)| *line < top_line);
    }

    fn row(&mut self, row: usize, theme: &Theme) -> Line<'static> {
        let (line, bytes) = self.rows[row].clone();
        self.lex_through(line);
        let (number, mark, text) = &self.lines[line];
        let (sign, gutter, shade) = theme.mark(*mark);
        let (label, pointer) = match number {
            Some(_) if bytes.start > 0 => ("↪".to_owned(), ' '),
            Some(number) if self.pointed.contains(number) => (number.to_string(), '▸'),
            Some(number) => (number.to_string(), ' '),
            None => (String::new(), ' '),
        };
        let digits = self.digits;
        let mut spans = vec![Span::styled(format!("{label:>digits$}{pointer}{sign} "), gutter)];
        let tokens = self.tokens[line - self.first_lexed].iter().map(|(range, token)| {
            Span::styled(&text[range.clone()], token.map_or(Style::new(), |kind| theme.token(kind)))
        });
        spans.extend(text::slice(&tokens.collect::<Vec<_>>(), &bytes));
        Line::from(spans).style(shade)
    }

    fn lex_through(&mut self, line: usize) {
        if line < self.first_lexed
            || line > self.first_lexed + self.tokens.len() + LEXED_LINES_ABOVE
        {
            self.first_lexed = line.saturating_sub(LEXED_LINES_ABOVE);
            self.tokens.clear();
            self.lexer = Lexer::new(&self.path);
        }
        for (_, mark, text) in self.lines[..=line].iter().skip(self.first_lexed + self.tokens.len())
        {
            self.tokens.push(match mark {
                Mark::Gap => {
                    self.lexer = Lexer::new(&self.path);
                    Tokens::new()
                }
                // The lines after it continue the new side, not this one.
                Mark::Removed => self.lexer.clone().next_line(text),
                _ => self.lexer.next_line(text),
            });
        }
    }
}
