//! The list of a workspace's traces, unread ones first.

use debrief_proto::trace::{ListTraces, Trace, TraceInfo, TraceList};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};

use super::daemon::News;
use super::widgets::{self, Keys, Popup};
use super::{DaemonClient, Flow, Screen, Theme, View, text};
use crate::Result;
use crate::cli::style;
use crate::cli::traces::list;

const KEYS: &Keys = &[("↑↓", "choose"), ("Enter", "play"), ("q", "quit")];
const EMPTY: &str = "No traces yet. They appear here as they are written.
`debriefctl init` teaches your agent to leave them; `debriefctl demo` shows one.";

pub(super) struct Picker<'a> {
    daemon: &'a mut DaemonClient,
    list: TraceList,
    at: usize,
    popup: Option<Popup>,
    pub(super) chosen: Option<Trace>,
}

impl<'a> Picker<'a> {
    pub(super) fn new(daemon: &'a mut DaemonClient, workspace: String) -> Result<Self> {
        let list = TraceList { workspace, traces: Vec::new() };
        let mut picker = Self { daemon, list, at: 0, popup: None, chosen: None };
        picker.reload().map(|()| picker)
    }

    fn reload(&mut self) -> Result<()> {
        let mut list = self.daemon.call(&ListTraces { workspace: self.list.workspace.clone() })?;
        list.traces.sort_by_key(|trace| !trace.unread);
        let before = self.list.traces.get(self.at).map(|trace| &trace.path);
        self.at = list.traces.iter().position(|trace| Some(&trace.path) == before).unwrap_or(0);
        self.list = list;
        Ok(())
    }

    fn open(&mut self) -> Flow {
        let Some(info) = self.list.traces.get(self.at) else {
            return Flow::Stay;
        };
        match self.daemon.call(&super::trace_at(&self.list.workspace, &info.path)) {
            Ok(trace) => self.chosen = Some(trace),
            Err(error) => self.popup = Some(Popup::error("Cannot play it", error)),
        }
        if self.chosen.is_some() { Flow::Switch } else { Flow::Stay }
    }
}

impl View for Picker<'_> {
    fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        let heights = [Constraint::Length(2), Constraint::Fill(1), Constraint::Length(1)];
        let [header, body, footer] = Layout::vertical(heights).areas(frame.area());
        let traces = &self.list.traces;
        let unread = traces.iter().filter(|trace| trace.unread).count();
        let counts = format!("{}, {unread} unread", style::count(traces.len(), "trace"));
        let name = text::span(&self.list.workspace, theme.accent.bold());
        widgets::header(frame, header, name, vec![Span::styled(counts, theme.quiet)]);
        if traces.is_empty() {
            frame.render_widget(
                Text::from(text::plain(EMPTY, Style::new(), body.width.into())),
                body,
            );
        }
        let longest =
            traces.iter().map(|trace| text::span(&trace.name, Style::new()).width()).max();
        widgets::list(frame, body, theme, (self.at, traces.len()), |index, width| {
            row(&traces[index], theme, longest.unwrap_or(0).min(width / 3), width)
        });
        widgets::footer(frame, footer, theme, "", KEYS);
        self.popup.iter_mut().for_each(|popup| popup.draw(frame, theme));
    }

    fn press(&mut self, key: KeyEvent, _: &mut Screen) -> Result<Flow> {
        if Popup::intercept(&mut self.popup, key) {
            return Ok(Flow::Stay);
        }
        match super::plain(key) {
            KeyCode::Char('q') | KeyCode::Esc => return Ok(Flow::Quit),
            KeyCode::Enter | KeyCode::Right | KeyCode::Char('l' | ' ') => return Ok(self.open()),
            _ => self.at = widgets::choose(key, self.at, self.list.traces.len()).unwrap_or(self.at),
        }
        Ok(Flow::Stay)
    }

    fn tick(&mut self) -> bool {
        let has_changed =
            self.daemon.news().iter().any(|news| matches!(news, News::Connected | News::Trace(_)));
        if has_changed && let Err(error) = self.reload() {
            self.popup = Some(Popup::error("Cannot list the traces", error));
        }
        has_changed
    }
}

fn row(trace: &TraceInfo, theme: &Theme, names: usize, width: usize) -> Line<'static> {
    let (mark, weight) =
        if trace.unread { ("● ", Style::new().bold()) } else { ("  ", Style::new()) };
    let name = vec![text::span(&trace.name, theme.name.patch(weight))];
    let mut left = vec![Span::styled(mark, theme.accent)];
    left.extend(widgets::justify(name, Vec::new(), names, Span::raw(" ")).spans);
    left.push(text::span(&format!("  {}", trace.title), weight));
    let mut right: Vec<_> = super::review::problem_counts(trace, theme)
        .into_iter()
        .flat_map(|note| ["  ".into(), note])
        .collect();
    let facts =
        format!(" {:>9} {:>14}", style::count(trace.steps, "step"), list::age(&trace.modified));
    right.push(Span::styled(facts, theme.quiet));
    widgets::justify(left, right, width, Span::raw(" "))
}
