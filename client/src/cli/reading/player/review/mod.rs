//! Playing a trace and reviewing a change: what is open, and where in it the reader is.

mod change;
mod comment;
mod draw;
mod edit;
mod hunks;
mod keys;
mod live;
mod marks;
mod pane;
mod pin;
mod scope;
mod search;
mod send;
mod stops;
mod subject;
mod threads;
mod timeline;
mod unsaved;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use debrief_proto::agent::Thread;
use debrief_proto::thread::Round;
use debrief_proto::trace::{MarkRead, Trace};
use ratatui::Frame;
use ratatui::crossterm::event::KeyEvent;

use super::listing::Listing;
use super::scroll::Scroll;
use super::widgets::Popup;
use super::{DaemonClient, Flow, Screen, Theme, View};
use crate::Result;
use crate::cli::traces::show::address;
pub(super) use change::Change;
pub(super) use draw::problem_counts;
use pane::{Pane, Showing};
use stops::{Bookmark, Stop};

const SPEEDS: [f32; 6] = [0.5, 0.75, 1.0, 1.5, 2.0, 4.0];
const USUAL_SPEED: usize = 2;

/// What the player is opened on. It fetches the other itself.
pub(super) enum Start {
    Trace(Box<Trace>),
    Change(Box<Change>),
}

pub(super) struct Player<'a> {
    daemon: &'a mut DaemonClient,
    /// A review needs no trace.
    trace: Option<Trace>,
    /// A trace that was written elsewhere has no change.
    change: Option<Change>,
    /// Every thread of the workspace.
    threads: Vec<Thread>,
    round: Round,
    stops: Vec<Stop>,
    /// The files and threads among them.
    listed: HashSet<Bookmark>,
    lists_every_file: bool,
    /// The place in `stops`.
    at: usize,
    showing: Showing,
    /// `None` for a stop without code.
    pane: Option<Pane>,
    /// What the reader has opened and closed in each file.
    folds: HashMap<String, hunks::Folds>,
    narration: Scroll,
    toggled_timeline: bool,
    /// Whether to move on to new steps as they are written.
    following: bool,
    /// Since when auto-play has shown this step.
    playing: Option<Instant>,
    speed: usize,
    search: Option<search::Search>,
    /// The marks that were made here, oldest first.
    marks: Vec<marks::Marked>,
    /// Shown until the next key.
    message: String,
    dialog: Option<Dialog>,
    popup: Option<Popup>,
}

/// What takes the keys until it is answered.
enum Dialog {
    Comment(Box<comment::Draft>),
    Pin(pin::PinQuestion),
    Send(Popup),
    Scope(scope::Chooser),
    Search(tui_input::Input),
}

impl<'a> Player<'a> {
    pub(super) fn new(daemon: &'a mut DaemonClient, start: Start) -> Self {
        let mut player = Self {
            daemon,
            trace: None,
            change: None,
            threads: Vec::new(),
            round: Round::default(),
            stops: Vec::new(),
            listed: HashSet::new(),
            lists_every_file: false,
            at: 0,
            showing: Showing::Authored,
            pane: None,
            folds: HashMap::new(),
            narration: Scroll::default(),
            toggled_timeline: false,
            following: false,
            playing: None,
            speed: USUAL_SPEED,
            search: None,
            marks: Vec::new(),
            message: String::new(),
            dialog: None,
            popup: None,
        };
        match start {
            Start::Trace(trace) => player.open_trace(*trace),
            Start::Change(change) => player.open_change(*change),
        }
        player
    }

    /// Whether the change was asked for, and is not just the one that a trace was written for.
    fn is_review(&self) -> bool {
        self.change.as_ref().is_some_and(|change| !change.request.scope.as_traced)
    }

    fn listing(&mut self) -> Option<&mut Listing> {
        self.pane.as_mut().map(|pane| &mut pane.listing)
    }

    fn is_at_last_step(&self) -> bool {
        self.at + 1 == self.starts()[0].max(1)
    }

    fn go(&mut self, stop: usize) {
        self.at = stop.min(self.stops.len().saturating_sub(1));
        self.following &= self.is_at_last_step();
        self.playing = self.playing.map(|_| Instant::now());
        self.narration = Scroll::default();
        self.show(Showing::Authored);
        if self.is_at_last_step() {
            self.mark_trace_read();
        }
    }

    fn go_on(&mut self) {
        match self.at + 1 < self.stops.len() {
            true => self.go(self.at + 1),
            false if self.is_review() => self.message = self.what_is_left(),
            false if self.is_at_last_step() => self.follow(),
            false => self.message = "This is the end.".into(),
        }
    }

    /// A review holds still, so it goes to its end and follows nothing.
    fn follow(&mut self) {
        if self.is_review() {
            return self.go(usize::MAX);
        }
        self.go(self.starts()[0].saturating_sub(1));
        self.following = true;
        self.message = "This is the last step. New ones are shown as they are written.".into();
    }

    fn go_to_section(&mut self, forwards: bool) {
        let first_stop =
            |start: usize| self.stops.partition_point(|stop| *stop < Stop::Step(start - 1));
        let sections = self.trace.iter().flat_map(|trace| &trace.sections);
        let mut starts = sections.map(|section| first_stop(section.start)).chain(self.starts());
        let found = match forwards {
            true => starts.find(|stop| (self.at + 1..self.stops.len()).contains(stop)),
            false => starts.rfind(|stop| *stop < self.at).or((self.at > 0).then_some(0)),
        };
        match found {
            Some(stop) => self.go(stop),
            None => self.message = "No more sections that way.".into(),
        }
    }

    fn show(&mut self, showing: Showing) {
        self.showing = showing;
        self.pane = self.stop().and_then(|stop| self.load_pane(stop, showing));
    }

    /// Lays out the code again. If it is of the same place, the cursor stays on its line.
    fn refresh_pane(&mut self) {
        let before = self.pane.take();
        self.show(self.showing);
        if let (Some(before), Some(pane)) = (before, &mut self.pane)
            && before.place == pane.place
        {
            pane.listing.keep_place(&before.listing);
        }
    }

    fn mark_trace_read(&mut self) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.info.unread) {
            let request = MarkRead { workspace: trace.workspace.clone(), trace: address(trace) };
            // It stays unread, which does not hinder reading.
            trace.info.unread = self.daemon.call(&request).is_err();
        }
    }

    /// Time to read the narration at 200 words a minute, and to look at the code.
    fn reading_time(&self) -> Duration {
        let characters = self.step().map_or(0, |step| step.title.len() + step.text.len());
        Duration::from_secs_f32((2.5 + characters as f32 / 20.0) / SPEEDS[self.speed])
    }
}

impl View for Player<'_> {
    fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        self.draw_all(frame, theme);
    }

    fn press(&mut self, key: KeyEvent, screen: &mut Screen) -> Result<Flow> {
        self.message.clear();
        if Popup::intercept(&mut self.popup, key) {
            return Ok(Flow::Stay);
        }
        let mut flow = Flow::Stay;
        match self.dialog.take() {
            Some(Dialog::Comment(draft)) => self.type_comment(draft, key),
            Some(Dialog::Pin(question)) => self.answer_pin(question, key),
            Some(Dialog::Send(question)) => self.answer_send(question, key),
            Some(Dialog::Scope(chooser)) => self.choose_scope(chooser, key),
            Some(Dialog::Search(input)) => self.type_search(input, key),
            None => flow = self.obey(key, screen)?,
        }
        // Whoever presses a key is still reading.
        self.playing = self.playing.map(|_| Instant::now());
        Ok(flow)
    }

    fn paste(&mut self, text: &str) {
        match &mut self.dialog {
            Some(Dialog::Comment(draft)) => draft.insert(text),
            Some(Dialog::Search(input)) => {
                comment::insert(input, text.lines().next().unwrap_or(""))
            }
            _ => {}
        }
    }

    fn tick(&mut self) -> bool {
        let has_changed = self.take_news();
        let is_busy = self.popup.is_some() || self.dialog.is_some();
        let is_due = self.playing.is_some_and(|since| since.elapsed() >= self.reading_time());
        let moves_on = is_due && !is_busy && self.at + 1 < self.starts()[0];
        if moves_on {
            self.message.clear();
            self.go(self.at + 1);
        }
        has_changed || moves_on
    }
}
