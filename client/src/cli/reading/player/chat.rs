//! A chat replay: one bubble after another, each of which folds.

use debrief_proto::replay::{Bubble, BubbleKind, DiffSection, Timeline};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::scroll::{self, Scroll};
use super::text::{self, Rows};
use super::widgets::{self, Keys, Popup};
use super::{DaemonClient, Flow, Screen, Theme, View};
use crate::Result;
use crate::cli::reading::outline;
use crate::cli::style;

const HINTS: &Keys = &[
    ("←→", "bubble"),
    ("↑↓", "scroll"),
    ("Enter", "expand/collapse"),
    ("d", "edits"),
    ("i", "source"),
    ("?", "help"),
    ("q", "quit"),
];
const KEYS: &Keys = &[
    ("→ n l", "Next bubble"),
    ("← p h", "Previous bubble"),
    ("g G", "First bubble, last bubble"),
    ("↓ ↑ j k", "Scroll; also PgDn, PgUp, Ctrl-D and Ctrl-U"),
    ("Enter Space", "Expand or collapse this bubble"),
    ("+ -", "Expand all, collapse all"),
    ("d", "What was edited in this bubble"),
    ("i", "The source session and request, and warnings"),
    ("t", "Show or hide the timeline"),
    ("q", "Quit"),
];

pub(super) struct Browser {
    daemon: DaemonClient,
    timeline: Timeline,
    folded: Vec<bool>,
    at: usize,
    /// The rows under each bubble's heading, once they have been needed.
    bodies: Vec<Option<Rows>>,
    /// The width and colours of those rows.
    laid_out_for: Option<(usize, Theme)>,
    scroll: Scroll,
    /// Whether the view follows the chosen bubble. Once the reader scrolls, it is the other way.
    anchored: bool,
    toggled_timeline: bool,
    popup: Option<Popup>,
}

impl Browser {
    pub(super) fn new(daemon: DaemonClient, timeline: Timeline) -> Self {
        Self {
            daemon,
            folded: timeline.bubbles.iter().map(|bubble| bubble.collapsed).collect(),
            bodies: vec![None; timeline.bubbles.len()],
            timeline,
            at: 0,
            laid_out_for: None,
            scroll: Scroll::default(),
            anchored: true,
            toggled_timeline: false,
            popup: None,
        }
    }

    fn fold(&mut self, which: impl IntoIterator<Item = usize>, folded: impl Fn(bool) -> bool) {
        for index in which.into_iter().take(self.folded.len()) {
            self.folded[index] = folded(self.folded[index]);
            self.bodies[index] = None;
        }
    }

    fn edits(&mut self) -> Option<Popup> {
        let section = self.timeline.bubbles.get(self.at)?.id.clone();
        let diff =
            match self.daemon.call(&DiffSection { fork: self.timeline.fork.id.clone(), section }) {
                Ok(diff) => diff,
                Err(error) => return Some(Popup::error("Cannot compare it", error)),
            };
        Some(Popup::new(&format!("Original → edited: {}", diff.label), move |theme, width| {
            if diff.hunks.is_empty() {
                return text::plain("It has not been edited.", Style::new(), width);
            }
            let rows = outline::diff_lines(&diff.hunks).into_iter().flat_map(|line| {
                let (sign, colour, _) = theme.mark(line.mark);
                text::hanging_indent(
                    Span::styled(format!("{sign} "), colour),
                    &[text::span(line.text, colour)],
                    width,
                )
            });
            rows.collect()
        }))
    }

    fn source(&self) -> Popup {
        let (fork, warnings) = (self.timeline.fork.clone(), self.timeline.warnings.clone());
        Popup::new(&self.timeline.label, move |theme, width| {
            let edit = format!("debriefctl replay edit {} SECTION", fork.id);
            let facts = [
                ("Session  ", &fork.session_id),
                ("Request  ", &fork.request_id),
                ("Turn     ", &fork.replay_parent_turn_id),
                ("File     ", &fork.file),
                ("Edit     ", &edit),
            ];
            let facts = facts.map(|(label, value)| (Span::styled(label, theme.quiet), value));
            let warnings =
                warnings.iter().map(|it| (Span::styled("Warning  ", theme.bad), &it.message));
            let rows = facts.into_iter().chain(warnings);
            rows.flat_map(|(label, value)| text::labelled(label, value, Style::new(), width))
                .collect()
        })
    }

    fn heading(&self, index: usize, theme: &Theme, width: usize) -> Line<'static> {
        let bubble = &self.timeline.bubbles[index];
        let colour = match bubble.kind {
            BubbleKind::User => theme.accent,
            BubbleKind::Assistant => theme.good,
            BubbleKind::Tool => theme.name,
            _ => theme.remark,
        };
        let arrow = if self.folded[index] { '▸' } else { '▾' };
        let number = format!(" #{}", bubble.index);
        let name = bubble.label.strip_suffix(&number).unwrap_or(&bubble.label);
        let label = text::span(&format!("{arrow} {name}{number}"), colour.bold());
        let marks = [
            (bubble.edited, " Edited", theme.doubt),
            (bubble.replayed, " replayed", theme.quiet),
            (bubble.answer, " the answer", theme.quiet),
        ];
        let marks = marks.into_iter().filter(|(applies, ..)| *applies);
        let marks = marks.map(|(_, word, colour)| Span::styled(word, colour)).collect();
        widgets::justify(vec![label], marks, width, Span::raw(" "))
    }

    /// Lays out whatever is not, and gives the row at which each bubble starts, and the last ends.
    fn lay_out(&mut self, theme: &Theme, width: usize, first: usize) -> Vec<usize> {
        if self.laid_out_for.replace((width, theme.clone())) != self.laid_out_for {
            self.bodies.fill(None);
        }
        let mut starts = vec![first];
        for (index, bubble) in self.timeline.bubbles.iter().enumerate() {
            let lay_out = if self.folded[index] { preview } else { body };
            let rows = self.bodies[index].get_or_insert_with(|| lay_out(bubble, theme, width));
            starts.push(starts[index] + rows.len() + 2);
        }
        starts
    }
}

impl View for Browser {
    fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        // A strip of headings above the same headings would read as more bubbles.
        let areas = widgets::divide(frame, theme, self.toggled_timeline, 0);
        let (width, height) = (scroll::room(areas.body), usize::from(areas.body.height));
        let warnings: Rows = (self.timeline.warnings.iter())
            .flat_map(|it| {
                text::labelled(Span::styled("! ", theme.bad), &it.message, theme.doubt, width)
            })
            .collect();
        let total = self.timeline.bubbles.len();
        if !areas.body.is_empty() {
            let starts = self.lay_out(theme, width, warnings.len());
            let bubble_at =
                |row: usize| starts.partition_point(|start| *start <= row).saturating_sub(1);
            let (start, end) = (starts[self.at], starts[(self.at + 1).min(total)]);
            let top = self.scroll.top.min(starts[total].saturating_sub(height));
            if self.anchored && (start < top || end > top + height) {
                let fits_warnings = self.at == 0 && start < height / 2;
                self.scroll.top = if fits_warnings { 0 } else { start };
            } else if !self.anchored && (end <= top || start >= top + height) {
                let edge = if end <= top { top } else { top + height - 1 };
                self.at = bubble_at(edge).min(total.saturating_sub(1));
            }
            let mut scroll = std::mem::take(&mut self.scroll);
            scroll.draw(frame, areas.body, theme, starts[total], |row| {
                let index = bubble_at(row);
                match row.checked_sub(starts[index]) {
                    None => warnings[row].clone(),
                    Some(0) if index == self.at => {
                        self.heading(index, theme, width).style(theme.chosen)
                    }
                    Some(0) => self.heading(index, theme, width),
                    Some(row) => self.bodies[index]
                        .as_ref()
                        .and_then(|rows| rows.get(row - 1))
                        .cloned()
                        .unwrap_or_default(),
                }
            });
            self.scroll = scroll;
        }
        widgets::list(frame, areas.timeline, theme, (self.at, total), |index, width| {
            self.heading(index, theme, width)
        });
        let Timeline { label, fork, warnings, .. } = &self.timeline;
        let counts = format!("{} edited, {} deleted", fork.counts.edited, fork.counts.deleted);
        let mut facts = vec![Span::styled(counts, theme.quiet)];
        if !warnings.is_empty() {
            facts.push(Span::styled(style::count(warnings.len(), "warning"), theme.doubt));
        }
        facts.push(format!("{}/{total}", (self.at + 1).min(total)).into());
        let name = text::span(&format!("{label} · {}", fork.session_id), theme.accent.bold());
        widgets::header(frame, areas.header, name, facts);
        widgets::footer(frame, areas.footer, theme, "", HINTS);
        self.popup.iter_mut().for_each(|popup| popup.draw(frame, theme));
    }

    fn press(&mut self, key: KeyEvent, _: &mut Screen) -> Result<Flow> {
        if Popup::intercept(&mut self.popup, key) {
            return Ok(Flow::Stay);
        }
        if self.scroll.press(key) {
            self.anchored = false;
            return Ok(Flow::Stay);
        }
        let (last, was_anchored) = (self.folded.len().saturating_sub(1), self.anchored);
        self.anchored = true;
        match super::plain(key) {
            KeyCode::Char('q') => return Ok(Flow::Quit),
            KeyCode::Right | KeyCode::Char('n' | 'l') => self.at = last.min(self.at + 1),
            KeyCode::Left | KeyCode::Char('p' | 'h') => self.at = self.at.saturating_sub(1),
            KeyCode::Home | KeyCode::Char('g') => self.at = 0,
            KeyCode::End | KeyCode::Char('G') => self.at = last,
            KeyCode::Enter | KeyCode::Char(' ') => self.fold([self.at], |folded| !folded),
            KeyCode::Char('+' | '=') => self.fold(0..=last, |_| false),
            KeyCode::Char('-') => self.fold(0..=last, |_| true),
            KeyCode::Char('t') => self.toggled_timeline ^= true,
            other => {
                self.anchored = was_anchored;
                self.popup = match other {
                    KeyCode::Char('d') => self.edits(),
                    KeyCode::Char('i') => Some(self.source()),
                    KeyCode::Char('?') => Some(Popup::help(KEYS)),
                    _ => None,
                };
            }
        }
        Ok(Flow::Stay)
    }
}

/// A bubble's text is shown as the model got it, not as Markdown.
fn body(bubble: &Bubble, theme: &Theme, width: usize) -> Rows {
    let indented = |text: &str, style| text::labelled(Span::raw("  "), text, style, width);
    let mut rows = Rows::new();
    if let Some(call) = &bubble.tool {
        rows.extend(indented(&format!("Result of {} {}", call.name, call.arguments), theme.quiet));
    }
    rows.extend(indented(&bubble.text, Style::new()));
    for call in &bubble.tool_calls {
        rows.extend(indented(&format!("Calls {} {}", call.name, call.arguments), theme.name));
    }
    rows
}

fn preview(bubble: &Bubble, theme: &Theme, width: usize) -> Rows {
    let call = bubble.tool_calls.first().map(|call| call.name.as_str());
    let opening = bubble.text.trim_start().lines().next().or(call).unwrap_or_default();
    let size = format!("  {}, collapsed", style::count(bubble.text.lines().count(), "line"));
    let opening = vec![text::span(&format!("  {opening}"), theme.quiet)];
    vec![widgets::justify(opening, vec![Span::styled(size, theme.quiet)], width, Span::raw(" "))]
}
