//! Numbered, coloured code with a cursor. Long lines wrap, so that no text is out of sight.

use std::ops::{Range, RangeInclusive};

use ratatui::Frame;
use ratatui::crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::entry::{Entry, Role};
use super::scroll::{self, Scroll};
use super::text::{self, Pattern};
use super::theme::Theme;
use crate::cli::reading::outline::Mark;
use crate::cli::reading::syntax::{Lexer, Tokens};

/// Colouring starts at most this many lines above the view, so that a long file opens at once.
const LEXED_LINES_ABOVE: usize = 300;
/// How many rows stay in view beyond the cursor.
const MARGIN: usize = 2;

pub(super) struct Listing {
    path: String,
    entries: Vec<Entry>,
    digits: usize,
    /// Whether the gutter has a column for the changes within a highlight.
    has_changes: bool,
    /// For each row at `width`, its entry and its bytes there.
    rows: Vec<(usize, Range<usize>)>,
    width: usize,
    lexer: Lexer,
    /// The tokens of consecutive entries, from `first_lexed` on.
    tokens: Vec<Tokens>,
    first_lexed: usize,
    scroll: Scroll,
    view: View,
    /// An entry, and a byte of it, since one line may fill more than the screen.
    cursor: (usize, usize),
    /// The entry at which a selection began. It ends at the cursor.
    selected_from: Option<usize>,
}

/// Which rows the next frame shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    /// The marked lines, until the reader moves.
    Centred,
    /// The cursor, this many rows from the top.
    CursorAt(usize),
    /// The same as before, as far as the cursor allows.
    Steady,
}

impl Listing {
    pub(super) fn new(path: &str, entries: Vec<Entry>) -> Self {
        let highest = entries.iter().filter_map(|entry| entry.number).max().unwrap_or(0);
        Self {
            path: path.to_owned(),
            digits: highest.to_string().len().max(3),
            has_changes: entries.iter().any(|entry| entry.change.is_some()),
            rows: Vec::new(),
            width: usize::MAX,
            lexer: Lexer::new(path),
            tokens: Vec::new(),
            first_lexed: 0,
            scroll: Scroll::default(),
            view: View::Centred,
            cursor: (entries.iter().position(Entry::is_marked).unwrap_or(0), 0),
            selected_from: None,
            entries,
        }
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The position of the cursor in `entries`.
    pub(super) fn cursor(&self) -> usize {
        self.cursor.0
    }

    pub(super) fn at_cursor(&self) -> Option<&Entry> {
        self.entries.get(self.cursor.0)
    }

    /// Whether the cursor has left the place where it started.
    pub(super) fn has_moved(&self) -> bool {
        self.view != View::Centred
    }

    /// Puts the cursor on an entry, near the top, so that what follows it is in view.
    pub(super) fn jump_to(&mut self, entry: usize) {
        (self.cursor, self.view) = ((entry, 0), View::CursorAt(MARGIN));
    }

    /// Has a listing of hunks open at one of them, with its top in view if that is near.
    pub(super) fn start_at(&mut self, entry: usize) {
        (self.cursor, self.view) = ((entry, 0), View::CursorAt(2 * MARGIN));
    }

    /// Obeys a key that moves the cursor. Says whether it was one.
    pub(super) fn press(&mut self, key: KeyEvent) -> bool {
        let Some(distance) = self.scroll.distance(key) else {
            return false;
        };
        let row = self.cursor_row().saturating_add_signed(distance);
        if let Some((entry, bytes)) = self.rows.get(row).or(self.rows.last()) {
            (self.cursor, self.view) = ((*entry, bytes.start), View::Steady);
        }
        if distance.abs() > 1 {
            self.scroll.by(distance);
        }
        true
    }

    pub(super) fn toggle_selection(&mut self) {
        self.selected_from = self.selected_from.xor(Some(self.cursor.0));
    }

    /// Says whether there was a selection.
    pub(super) fn end_selection(&mut self) -> bool {
        self.selected_from.take().is_some()
    }

    pub(super) fn selection(&self) -> Option<RangeInclusive<usize>> {
        self.selected_from.map(|from| from.min(self.cursor.0)..=from.max(self.cursor.0))
    }

    /// Takes over the cursor and the selection from an earlier listing of the same code.
    pub(super) fn keep_place(&mut self, before: &Self) {
        let find = |old: usize| {
            let same = (0..self.entries.len()).filter(|new| {
                before.entries.get(old).is_some_and(|old| old.is_same_line(&self.entries[*new]))
            });
            same.min_by_key(|new| new.abs_diff(old))
        };
        self.selected_from = before.selected_from.and_then(find);
        if before.has_moved() {
            let nearby = (before.cursor.0.min(self.entries.len().saturating_sub(1)), 0);
            self.cursor = find(before.cursor.0).map_or(nearby, |entry| (entry, before.cursor.1));
            self.view = match before.view {
                View::Steady => {
                    View::CursorAt(before.cursor_row().saturating_sub(before.scroll.top))
                }
                other => other,
            };
        }
    }

    /// How many rows it takes in an area of this width.
    pub(super) fn height(&mut self, area: Rect) -> usize {
        let gutter = self.digits + 4 + usize::from(self.has_changes);
        self.lay_out(scroll::room(area).saturating_sub(gutter));
        self.rows.len()
    }

    pub(super) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        theme: &Theme,
        sought: Option<&Pattern>,
    ) {
        let total = self.height(area);
        let (cursor, height) = (self.cursor_row(), usize::from(area.height));
        if let View::CursorAt(row) = self.view {
            (self.scroll.top, self.view) = (cursor.saturating_sub(row), View::Steady);
        }
        if self.view == View::Centred {
            let marked = |row: &(usize, _)| self.entries[row.0].is_marked();
            let end = self.rows.iter().rposition(marked).map_or(0, |last| last + 1);
            self.scroll.centre(cursor..end, area);
        } else {
            let margin = MARGIN.min(height.saturating_sub(1) / 2);
            let lowest = (cursor + margin + 1).saturating_sub(height);
            self.scroll.top = self.scroll.top.max(lowest).min(cursor.saturating_sub(margin));
        }
        let mut scroll = std::mem::take(&mut self.scroll);
        scroll.draw(frame, area, theme, total, |row| self.row(row, row == cursor, theme, sought));
        self.scroll = scroll;
    }

    fn cursor_row(&self) -> usize {
        let up_to_cursor =
            |(entry, bytes): &(usize, Range<_>)| (*entry, bytes.start) <= self.cursor;
        self.rows.partition_point(up_to_cursor).saturating_sub(1)
    }

    fn lay_out(&mut self, width: usize) {
        if std::mem::replace(&mut self.width, width) == width {
            return;
        }
        let top_entry = self.rows.get(self.scroll.top).map_or(0, |(entry, _)| *entry);
        self.rows.clear();
        for (place, entry) in self.entries.iter().enumerate() {
            let breaks = text::breaks(&entry.text, width);
            self.rows.extend(breaks.into_iter().map(|bytes| (place, bytes)));
        }
        self.scroll.top = self.rows.partition_point(|(entry, _)| *entry < top_entry);
    }

    fn row(
        &mut self,
        row: usize,
        has_cursor: bool,
        theme: &Theme,
        sought: Option<&Pattern>,
    ) -> Line<'static> {
        let (place, bytes) = self.rows[row].clone();
        self.lex_through(place);
        let entry = &self.entries[place];
        let is_selected = self.selection().is_some_and(|selection| selection.contains(&place));
        let mut spans = self.gutter(entry, bytes.start > 0, theme);
        let edge = if has_cursor {
            "›"
        } else if is_selected {
            "┃"
        } else {
            " "
        };
        spans.insert(0, Span::styled(edge, theme.accent));
        if has_cursor || is_selected {
            spans.iter_mut().for_each(|span| span.style = span.style.patch(theme.chosen));
        }
        spans.push(Span::raw(" "));

        let mark = entry.change.unwrap_or(entry.mark);
        let (ink, emphasis) = match entry.role {
            Role::Code => (Style::new(), theme.changed_words(mark)),
            Role::Gap(_) => (theme.quiet, Style::new()),
            Role::Heading { is_read: true, .. } => (theme.quiet, theme.good),
            Role::Heading { .. } => (theme.quiet, theme.accent.not_dim()),
            Role::Thread(_) => (Style::new(), theme.remark.bold()),
        };
        let tokens = self.tokens[place - self.first_lexed].iter().map(|(range, token)| {
            Span::styled(&entry.text[range.clone()], token.map_or(ink, |kind| theme.token(kind)))
        });
        let mut body = text::slice(&tokens.collect::<Vec<_>>(), &bytes);
        let found = sought.into_iter().flat_map(|pattern| pattern.find_in(&entry.text));
        let stressed = entry.words.iter().map(|words| (words.clone(), emphasis));
        for (range, style) in stressed.chain(found.map(|range| (range, theme.found))) {
            if range.start < bytes.end && range.end > bytes.start {
                let within = range.start.saturating_sub(bytes.start)..range.end - bytes.start;
                body = text::restyle(&body, within, style);
            }
        }
        spans.extend(body);
        Line::from(spans).style(theme.mark(mark).2)
    }

    fn gutter(&self, entry: &Entry, is_continued: bool, theme: &Theme) -> Vec<Span<'static>> {
        let (sign, ink, _) = match entry.role {
            Role::Thread(_) => ('│', theme.remark, Style::new()),
            _ => theme.mark(entry.mark),
        };
        let (label, pointer) = match entry.number {
            _ if is_continued && entry.role == Role::Code => ("↪".to_owned(), ' '),
            Some(number) => (number.to_string(), if entry.is_pointed { '▸' } else { ' ' }),
            None => (String::new(), ' '),
        };
        let change = self.has_changes.then(|| {
            let (sign, ink, _) = theme.mark(entry.change.unwrap_or(Mark::Context));
            Span::styled(sign.to_string(), ink)
        });
        let digits = self.digits;
        change
            .into_iter()
            .chain([Span::styled(format!("{label:>digits$}{pointer}{sign}"), ink)])
            .collect()
    }

    fn lex_through(&mut self, place: usize) {
        if place < self.first_lexed
            || place > self.first_lexed + self.tokens.len() + LEXED_LINES_ABOVE
        {
            self.first_lexed = place.saturating_sub(LEXED_LINES_ABOVE);
            self.tokens.clear();
            self.lexer = Lexer::new(&self.path);
        }
        for entry in self.entries[..=place].iter().skip(self.first_lexed + self.tokens.len()) {
            self.tokens.push(match (&entry.role, entry.change.unwrap_or(entry.mark)) {
                // The lines after it continue the new side, not this one.
                (Role::Code, Mark::Removed) => self.lexer.clone().next_line(&entry.text),
                (Role::Code, _) => self.lexer.next_line(&entry.text),
                (role, _) => {
                    if matches!(role, Role::Gap(_)) {
                        self.lexer = Lexer::new(&self.path);
                    }
                    vec![(0..entry.text.len(), None)]
                }
            });
        }
    }
}
