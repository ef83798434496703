//! A window on more rows than fit.

use std::ops::Range;

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Scrollbar, ScrollbarOrientation, ScrollbarState};

use super::theme::Theme;

#[derive(Default)]
pub(super) struct Scroll {
    pub(super) top: usize,
    /// As last drawn.
    height: usize,
    total: usize,
}

impl Scroll {
    /// Obeys a key that scrolls. Says whether it was one.
    pub(super) fn press(&mut self, key: KeyEvent) -> bool {
        self.distance(key).map(|rows| self.by(rows)).is_some()
    }

    /// How many rows down a key moves, if it is one that scrolls.
    pub(super) fn distance(&self, key: KeyEvent) -> Option<isize> {
        let page = self.height.saturating_sub(1).max(1).cast_signed();
        let control = key.modifiers == KeyModifiers::CONTROL;
        Some(match key.code {
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::PageDown => page,
            KeyCode::PageUp => -page,
            KeyCode::Char('d') if control => (page + 1) / 2,
            KeyCode::Char('u') if control => -(page + 1) / 2,
            _ => return None,
        })
    }

    pub(super) fn by(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    /// Puts these rows in the middle or, if they are too many, starts just above them.
    pub(super) fn centre(&mut self, rows: Range<usize>, area: Rect) {
        let spare = usize::from(area.height).saturating_sub(rows.len());
        let above = if rows.len() > area.height.into() { area.height / 5 } else { 0 };
        self.top = rows.start.saturating_sub((spare / 2).max(above.min(2).into()));
    }

    /// Whether some rows were out of view when last drawn.
    pub(super) fn overflows(&self) -> bool {
        self.total > self.height
    }

    /// Whether it has been drawn, and the last row was then in view.
    pub(super) fn is_at_end(&self) -> bool {
        self.height > 0 && self.top + self.height >= self.total
    }

    /// Draws the rows in view, and a bar in the last column if they are not all.
    pub(super) fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        theme: &Theme,
        total: usize,
        mut row: impl FnMut(usize) -> Line<'static>,
    ) {
        (self.height, self.total) = (area.height.into(), total);
        let last_top = total.saturating_sub(self.height);
        self.top = self.top.min(last_top);
        let body = Rect { width: area.width.saturating_sub(1), ..area };
        for (place, index) in body.rows().zip(self.top..total) {
            frame.render_widget(row(index), place);
        }
        if self.overflows() && !area.is_empty() {
            let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight)
                .begin_symbol(None)
                .end_symbol(None)
                .track_symbol(None)
                .thumb_symbol("▐")
                .style(theme.quiet);
            let mut state = ScrollbarState::new(last_top + 1).position(self.top);
            frame.render_stateful_widget(bar, area, &mut state);
        }
    }

    pub(super) fn draw_rows(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        theme: &Theme,
        rows: &[Line<'static>],
    ) {
        self.draw(frame, area, theme, rows.len(), |index| rows[index].clone());
    }
}

/// How many cells a row has in `area`, beside the bar.
pub(super) fn room(area: Rect) -> usize {
    area.width.saturating_sub(1).into()
}
