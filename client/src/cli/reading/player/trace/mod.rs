//! Playing one trace: where the reader is, and how keys, time and new steps move them.

mod comment;
mod draw;
mod edit;
mod pane;
mod pin;

use std::time::{Duration, Instant};

use debrief_proto::trace::{MarkRead, Step, Trace};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::scroll::Scroll;
use super::widgets::{Keys, Popup};
use super::{DaemonClient, Flow, Screen, Theme, View};
use crate::Result;
use crate::cli::style;
use crate::cli::traces::show::address;
use comment::Draft;
pub(super) use draw::problem_counts;
use pane::{Pane, Showing};
use pin::PinQuestion;

const KEYS: &Keys = &[
    ("→ n l Space", "Next step"),
    ("← p h Backspace", "Previous step"),
    ("] [", "Next section, start of this or the previous section"),
    ("g G", "First step; last step, and follow new ones"),
    ("↓ ↑ j k", "Scroll the code; also PgDn, PgUp, Ctrl-D and Ctrl-U"),
    ("J K", "Scroll the narration"),
    ("z", "Back to the highlight"),
    ("d", "The diff of the authored text against the workspace"),
    ("w", "The working file, at the same line numbers"),
    ("e", "Open the working file in $EDITOR"),
    ("c", "Comment on this step"),
    ("P", "Pin the trace to HEAD"),
    ("a", "Auto-play; + and - change its speed"),
    ("i", "The summary, and every warning"),
    ("t", "Show or hide the timeline"),
    ("o", "Choose another trace"),
    ("q", "Quit"),
];
const SPEEDS: [f32; 6] = [0.5, 0.75, 1.0, 1.5, 2.0, 4.0];
const USUAL_SPEED: usize = 2;

pub(super) struct Player<'a> {
    daemon: &'a mut DaemonClient,
    trace: Trace,
    /// The places in `trace.steps` at which a reader stops.
    stops: Vec<usize>,
    /// The place in `stops`.
    at: usize,
    showing: Showing,
    /// `None` for a step without code.
    pane: Option<Pane>,
    narration: Scroll,
    toggled_timeline: bool,
    /// Whether to move on to new steps as they are written.
    following: bool,
    /// Since when auto-play has shown this step.
    playing: Option<Instant>,
    speed: usize,
    /// Shown until the next key.
    message: String,
    popup: Option<Popup>,
    draft: Option<Draft>,
    pin_question: Option<PinQuestion>,
}

impl<'a> Player<'a> {
    pub(super) fn new(daemon: &'a mut DaemonClient, trace: Trace) -> Self {
        let mut player = Self {
            daemon,
            stops: stops(&trace),
            trace,
            at: 0,
            showing: Showing::Authored,
            pane: None,
            narration: Scroll::default(),
            toggled_timeline: false,
            following: false,
            playing: None,
            speed: USUAL_SPEED,
            message: String::new(),
            popup: None,
            draft: None,
            pin_question: None,
        };
        player.mark_read();
        player.go(0);
        player
    }

    fn step(&self) -> Option<&Step> {
        self.stops.get(self.at).map(|place| &self.trace.steps[*place])
    }

    fn is_at_end(&self) -> bool {
        self.at + 1 >= self.stops.len()
    }

    fn go(&mut self, stop: usize) {
        self.at = stop.min(self.stops.len().saturating_sub(1));
        self.following &= self.is_at_end();
        self.playing = self.playing.map(|_| Instant::now());
        self.narration = Scroll::default();
        self.show(Showing::Authored);
        if self.is_at_end() {
            self.mark_read();
        }
    }

    fn show(&mut self, showing: Showing) {
        self.showing = showing;
        let step = self.stops.get(self.at).map(|place| &self.trace.steps[*place]);
        self.pane = step.and_then(|step| Pane::load(self.daemon, &self.trace, step, showing));
    }

    /// Fetches the code again. If its lines are as they were, it stays scrolled where it is.
    fn refresh_pane(&mut self) {
        let before = self.pane.take();
        self.show(self.showing);
        if let (Some(before), Some(pane)) = (before, &mut self.pane)
            && before.listing.has_same_lines(&pane.listing)
        {
            pane.listing = before.listing;
        }
    }

    fn toggle(&mut self, showing: Showing) {
        self.show(if self.showing == showing { Showing::Authored } else { showing });
    }

    fn follow(&mut self) {
        self.go(usize::MAX);
        self.following = true;
        self.message = "This is the last step. New ones are shown as they are written.".into();
    }

    fn go_to_section(&mut self, forwards: bool) {
        let first_stop = |start: usize| self.stops.partition_point(|place| place + 1 < start);
        let mut starts = self.trace.sections.iter().map(|section| first_stop(section.start));
        let found = match forwards {
            true => starts.find(|stop| (self.at + 1..self.stops.len()).contains(stop)),
            false => starts.rfind(|stop| *stop < self.at).or((self.at > 0).then_some(0)),
        };
        match found {
            Some(stop) => self.go(stop),
            None => self.message = "No more sections that way.".into(),
        }
    }

    fn mark_read(&mut self) {
        if self.trace.info.unread {
            let request =
                MarkRead { workspace: self.trace.workspace.clone(), trace: address(&self.trace) };
            // It stays unread, which does not hinder reading.
            self.trace.info.unread = self.daemon.call(&request).is_err();
        }
    }

    /// Reads the trace again, and stays on the same step however that has moved or changed.
    fn reload(&mut self) -> Result<()> {
        let trace =
            self.daemon.call(&super::trace_at(&self.trace.workspace, &self.trace.info.path))?;
        let (before, had) = (self.step().map(|step| step.identity.clone()), self.stops.len());
        self.stops = stops(&trace);
        self.trace = trace;
        self.draft.iter_mut().for_each(|draft| draft.update_step(&self.trace));
        let kept = before.as_deref().and_then(|identity| self.find(identity));
        let added = self.stops.len().saturating_sub(had);
        match kept {
            _ if self.following && added > 0 && self.draft.is_none() => self.go(usize::MAX),
            Some(stop) => {
                self.at = stop;
                self.refresh_pane();
                if added > 0 {
                    self.message = format!("{}. G follows them.", style::count(added, "new step"));
                }
            }
            None => {
                self.go(self.at);
                if before.is_some() {
                    self.message = "The trace was rewritten.".into();
                }
            }
        }
        Ok(())
    }

    /// The place in `stops` of the step with this identity.
    fn find(&self, identity: &str) -> Option<usize> {
        self.stops.iter().position(|place| self.trace.steps[*place].identity == identity)
    }

    /// Time to read the narration at 200 words a minute, and to look at the code.
    fn reading_time(&self) -> Duration {
        let characters = self.step().map_or(0, |step| step.title.len() + step.text.len());
        Duration::from_secs_f32((2.5 + characters as f32 / 20.0) / SPEEDS[self.speed])
    }

    fn scroll(&mut self, key: KeyEvent) -> bool {
        match &mut self.pane {
            Some(pane) => {
                let scrolled = pane.listing.scroll.press(key);
                pane.listing.centred &= !scrolled;
                scrolled
            }
            None => self.narration.press(key),
        }
    }
}

impl View for Player<'_> {
    fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        self.draw_all(frame, theme);
    }

    fn press(&mut self, key: KeyEvent, screen: &mut Screen) -> Result<Flow> {
        self.message.clear();
        let code = super::plain(key);
        if Popup::intercept(&mut self.popup, key) {
            return Ok(Flow::Stay);
        }
        if let Some(question) = self.pin_question.take() {
            self.answer_pin(question, key);
            return Ok(Flow::Stay);
        }
        match code {
            _ if self.draft.is_some() => self.type_comment(key),
            _ if self.scroll(key) => {}
            KeyCode::Char('q') => return Ok(Flow::Quit),
            KeyCode::Char('o') => return Ok(Flow::Switch),
            KeyCode::Right | KeyCode::Char('n' | 'l' | ' ') if self.is_at_end() => self.follow(),
            KeyCode::Right | KeyCode::Char('n' | 'l' | ' ') => self.go(self.at + 1),
            KeyCode::Left | KeyCode::Backspace | KeyCode::Char('p' | 'h') => {
                self.go(self.at.saturating_sub(1));
            }
            KeyCode::Home | KeyCode::Char('g') => self.go(0),
            KeyCode::End | KeyCode::Char('G') => self.follow(),
            KeyCode::Char(']') => self.go_to_section(true),
            KeyCode::Char('[') => self.go_to_section(false),
            KeyCode::Char('J') => self.narration.by(1),
            KeyCode::Char('K') => self.narration.by(-1),
            KeyCode::Char('z') | KeyCode::Esc => self.show(Showing::Authored),
            KeyCode::Char('d' | 'w' | 'e') if self.pane.is_none() => {
                self.message = "This step shows no file.".into();
            }
            KeyCode::Char('d') => self.toggle(Showing::Changes),
            KeyCode::Char('w') => self.toggle(Showing::Workspace),
            KeyCode::Char('e') => self.edit(screen)?,
            KeyCode::Char('c') => self.draft = self.step().cloned().map(Draft::new),
            KeyCode::Char('P') => self.ask_to_pin(),
            KeyCode::Char('a') => self.playing = self.playing.xor(Some(Instant::now())),
            KeyCode::Char('+' | '=') => self.speed = (self.speed + 1).min(SPEEDS.len() - 1),
            KeyCode::Char('-') => self.speed = self.speed.saturating_sub(1),
            KeyCode::Char('t') => self.toggled_timeline ^= true,
            KeyCode::Char('i') => self.popup = Some(self.overview()),
            KeyCode::Char('?') => self.popup = Some(Popup::help(KEYS)),
            _ => {}
        }
        // Whoever presses a key is still reading.
        self.playing = self.playing.map(|_| Instant::now());
        Ok(Flow::Stay)
    }

    fn paste(&mut self, text: &str) {
        self.draft.iter_mut().for_each(|draft| draft.insert(text));
    }

    fn tick(&mut self) -> bool {
        let has_changed = self.daemon.has_changes(|path| path == self.trace.info.path);
        if has_changed && let Err(error) = self.reload() {
            self.message = format!("Showing it as it was: {}", error.cause);
        }
        let is_busy = self.popup.is_some() || self.draft.is_some() || self.pin_question.is_some();
        let is_due = self.playing.is_some_and(|since| since.elapsed() >= self.reading_time());
        let moves_on = is_due && !is_busy && !self.is_at_end();
        if moves_on {
            self.message.clear();
            self.go(self.at + 1);
        }
        has_changed || moves_on
    }
}

fn stops(trace: &Trace) -> Vec<usize> {
    (0..trace.steps.len()).filter(|place| trace.steps[*place].stop).collect()
}
