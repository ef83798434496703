//! What every view has: a header, a timeline, a footer, and boxes over them.

use debrief_proto::Error;
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Padding};

use super::scroll::{self, Scroll};
use super::text::{self, Rows};
use super::theme::Theme;

/// From this width on, the timeline stands beside the rest.
const MIN_WIDTH_FOR_SIDEBAR: u16 = 110;
/// Prose is hard to read in longer lines.
pub(super) const PROSE_WIDTH: usize = 100;
/// How many rows of a list a page key passes.
const PAGE: usize = 10;

/// Keys, and what they do.
pub(super) type Keys = [(&'static str, &'static str)];

pub(super) struct Areas {
    pub(super) header: Rect,
    pub(super) timeline: Rect,
    pub(super) body: Rect,
    pub(super) footer: Rect,
}

/// Divides the screen. `toggled` hides a wide screen's timeline, and enlarges a narrow one's
/// from its `narrow_rows`.
pub(super) fn divide(
    frame: &mut Frame<'_>,
    theme: &Theme,
    toggled: bool,
    narrow_rows: u16,
) -> Areas {
    use Constraint::{Fill, Length};
    let [header, middle, footer] =
        Layout::vertical([Length(1), Fill(1), Length(1)]).areas(frame.area());
    let [timeline, body] = match (middle.width >= MIN_WIDTH_FOR_SIDEBAR, toggled) {
        (true, true) => [Rect::ZERO, middle],
        (true, false) => {
            let side = Length((middle.width / 4).clamp(30, 46));
            let [side, body] = Layout::horizontal([side, Fill(1)]).spacing(1).areas(middle);
            let edge = Block::new().borders(Borders::RIGHT).border_style(theme.quiet);
            frame.render_widget(&edge, side);
            [edge.inner(side), body]
        }
        (false, true) => [middle, Rect::ZERO],
        (false, false) => {
            let narrow_rows = Length(if middle.height >= 18 { narrow_rows } else { 0 });
            Layout::vertical([narrow_rows, Fill(1)]).areas(middle)
        }
    };
    Areas { header, timeline, body, footer }
}

/// A row of `width` cells with `left` cut, if need be, to make way for `right`.
pub(super) fn justify(
    left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    width: usize,
    filler: Span<'static>,
) -> Line<'static> {
    let mut room = width.saturating_sub(right.iter().map(Span::width).sum());
    let mut spans = Vec::new();
    for span in left {
        if room > 0 {
            let span = Span::styled(text::clip(&span.content, room), span.style);
            room -= span.width();
            spans.push(span);
        }
    }
    spans.push(Span::styled(filler.content.repeat(room), filler.style));
    spans.extend(right);
    spans.into()
}

/// A name, and facts about it.
pub(super) fn header(
    frame: &mut Frame<'_>,
    area: Rect,
    name: Span<'static>,
    facts: Vec<Span<'static>>,
) {
    let facts = facts.into_iter().flat_map(|fact| [Span::raw("  "), fact]).collect();
    frame.render_widget(justify(vec![name], facts, area.width.into(), Span::raw(" ")), area);
}

/// A line across the screen with words in it.
pub(super) fn rule(
    left: Span<'static>,
    right: Vec<Span<'static>>,
    width: usize,
    style: Style,
) -> Line<'static> {
    let left = vec![Span::styled("─ ", style), left, Span::raw(" ")];
    let right = right.into_iter().flat_map(|word| [Span::raw(" "), word]).collect();
    justify(left, right, width, Span::styled("─", style))
}

/// A list that keeps its chosen row in the middle.
pub(super) fn list(
    frame: &mut Frame<'_>,
    area: Rect,
    theme: &Theme,
    (chosen, total): (usize, usize),
    row: impl Fn(usize, usize) -> Line<'static>,
) {
    let mut scroll = Scroll::default();
    scroll.centre(chosen..chosen + 1, area);
    scroll.draw(frame, area, theme, total, |index| {
        let mut line = row(index, scroll::room(area).saturating_sub(2));
        line.spans.insert(0, Span::raw(if index == chosen { "› " } else { "  " }));
        if index == chosen { line.style(theme.chosen) } else { line }
    });
}

/// The row of a list that a key chooses, if it is a key that moves.
pub(super) fn choose(key: KeyEvent, at: usize, total: usize) -> Option<usize> {
    let at = match super::plain(key) {
        KeyCode::Down | KeyCode::Char('j' | 'n') => at + 1,
        KeyCode::Up | KeyCode::Char('k' | 'p') => at.saturating_sub(1),
        KeyCode::PageDown => at + PAGE,
        KeyCode::PageUp => at.saturating_sub(PAGE),
        KeyCode::Home | KeyCode::Char('g') => 0,
        KeyCode::End | KeyCode::Char('G') => usize::MAX,
        _ => return None,
    };
    Some(at.min(total.saturating_sub(1)))
}

/// The message if there is one, or else as many of the keys as fit, and the way to the rest.
pub(super) fn footer(frame: &mut Frame<'_>, area: Rect, theme: &Theme, message: &str, keys: &Keys) {
    let width = usize::from(area.width);
    if !message.is_empty() {
        let message = text::clip(&text::safe(message), width);
        return frame.render_widget(Span::styled(message, theme.doubt), area);
    }
    let hint = |(key, action): &(&'static str, &str)| {
        [Span::styled(*key, theme.accent), Span::styled(format!(" {action}  "), theme.quiet)]
    };
    let mut hints: Vec<_> = keys.iter().map(hint).collect();
    while hints.len() > 2 && hints.iter().flatten().map(Span::width).sum::<usize>() > width + 2 {
        hints.remove(hints.len() - 3);
    }
    frame.render_widget(Line::from(hints.concat()), area);
}

type Content = Box<dyn Fn(&Theme, usize) -> Rows>;

/// A box over the view. It scrolls if need be, and any other key closes it.
pub(super) struct Popup {
    title: String,
    content: Content,
    scroll: Scroll,
    has_shown_end: bool,
}

impl Popup {
    pub(super) fn new(title: &str, content: impl Fn(&Theme, usize) -> Rows + 'static) -> Self {
        Self {
            title: text::safe(title),
            content: Box::new(content),
            scroll: Scroll::default(),
            has_shown_end: false,
        }
    }

    pub(super) fn help(keys: &'static Keys) -> Self {
        Self::new("Keys", |theme, width| {
            let rows = keys.iter().flat_map(|(key, action)| {
                let key = Span::styled(format!("{key:<16}"), theme.accent);
                text::labelled(key, action, Style::new(), width)
            });
            rows.collect()
        })
    }

    pub(super) fn error(title: &str, error: Error) -> Self {
        Self::new(title, move |theme, width| {
            let mut rows = text::plain(&error.cause, theme.bad, width);
            for detail in &error.details {
                rows.extend(text::labelled(Span::raw("  "), detail, Style::new(), width));
            }
            rows.extend(text::plain(error.hint.as_deref().unwrap_or(""), Style::new(), width));
            rows
        })
    }

    /// Gives a key to the popup, if one is open. Says whether it was.
    pub(super) fn intercept(popup: &mut Option<Self>, key: KeyEvent) -> bool {
        let was_open = popup.is_some();
        popup.take_if(|popup| !popup.scroll(key));
        was_open
    }

    /// Obeys a key that scrolls. Says whether it was one.
    pub(super) fn scroll(&mut self, key: KeyEvent) -> bool {
        self.scroll.press(key)
    }

    pub(super) fn has_shown_end(&self) -> bool {
        self.has_shown_end
    }

    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        let screen = frame.area();
        let width = screen.width.min(80);
        let rows = (self.content)(theme, width.saturating_sub(4).into());
        let height = u16::try_from(rows.len() + 2).unwrap_or(u16::MAX);
        let area = screen.centered(Constraint::Length(width), Constraint::Length(height));
        let keys =
            if height > area.height { "↓ PgDn scroll · Esc closes" } else { "Esc closes" };
        let inside = boxed(frame, area, theme, &self.title, keys);
        self.scroll.draw_rows(frame, inside, theme, &rows);
        self.has_shown_end |= self.scroll.is_at_end();
    }
}

/// Clears `area` and frames it. Gives the inside.
pub(super) fn boxed(
    frame: &mut Frame<'_>,
    area: Rect,
    theme: &Theme,
    title: &str,
    keys: &str,
) -> Rect {
    let block = Block::bordered()
        .border_style(theme.accent)
        .padding(Padding::left(1))
        .title(Span::styled(format!(" {title} "), Style::new().bold()))
        .title_bottom(Line::styled(format!(" {keys} "), theme.quiet).right_aligned());
    frame.render_widget(Clear, area);
    frame.render_widget(&block, area);
    block.inner(area)
}
