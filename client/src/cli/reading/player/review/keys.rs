//! What each key does.

use std::time::Instant;

use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::pane::Showing;
use super::{Dialog, Player, SPEEDS};
use crate::Result;
use crate::cli::reading::player::entry::Role;
use crate::cli::reading::player::listing::Listing;
use crate::cli::reading::player::widgets::{Keys, Popup};
use crate::cli::reading::player::{Flow, Screen, plain};

const KEYS: &Keys = &[
    ("→ n l Space", "Next step, file or thread; ← p h Backspace: previous"),
    ("] [ g G", "Next or previous section; first; last, and follow new steps"),
    ("↓ ↑ j k", "Move the cursor; also PgDn, PgUp, Ctrl-D and Ctrl-U"),
    ("J K z", "Scroll the narration; back to the highlight"),
    ("u Tab", "Next unread"),
    ("m M U", "Mark or unmark the hunk or step; the file; undo a mark"),
    ("Enter", "Open or close a fold, show hidden lines, or open a thread"),
    ("x X", "More lines around each hunk; the whole file"),
    ("v c C", "Select lines; comment; comment on the whole review"),
    ("r D", "Reply to the thread; close it as done"),
    ("s", "Send the comments to the agent, or approve"),
    ("/", "Search; then n and N go to the matches, until Esc"),
    ("R", "Show the newer changes"),
    ("A f", "The whole change, or what is unread; list every file"),
    ("T o", "Choose a turn; choose another trace"),
    ("d w", "The step's text against the workspace; the working file"),
    ("e", "Open the working file in $EDITOR"),
    ("P", "Pin the trace to HEAD"),
    ("a", "Auto-play; + and - change its speed"),
    ("i t", "The summary and every warning; show or hide the timeline"),
    ("q", "Quit"),
];

impl Player<'_> {
    pub(super) fn obey(&mut self, key: KeyEvent, screen: &mut Screen) -> Result<Flow> {
        match plain(key) {
            _ if self.scroll(key) => {}
            KeyCode::Char('q') => return Ok(Flow::Quit),
            KeyCode::Char('o') => return Ok(Flow::Switch),
            KeyCode::Char('n') if self.search.is_some() => self.go_to_match(true),
            KeyCode::Char('N') => self.go_to_match(false),
            KeyCode::Char('/') => self.dialog = Some(Dialog::Search(Default::default())),
            KeyCode::Right | KeyCode::Char('n' | 'l' | ' ') => self.go_on(),
            KeyCode::Left | KeyCode::Backspace | KeyCode::Char('p' | 'h') => {
                self.go(self.at.saturating_sub(1));
            }
            KeyCode::Home | KeyCode::Char('g') => self.go(0),
            KeyCode::End | KeyCode::Char('G') => self.follow(),
            KeyCode::Char(']') => self.go_to_section(true),
            KeyCode::Char('[') => self.go_to_section(false),
            KeyCode::Char('J') => self.narration.by(1),
            KeyCode::Char('K') => self.narration.by(-1),
            KeyCode::Esc if self.listing().is_some_and(Listing::end_selection) => {}
            KeyCode::Esc if self.search.is_some() => self.search = None,
            KeyCode::Char('z') | KeyCode::Esc => self.show(Showing::Authored),
            KeyCode::Tab | KeyCode::Char('u') => self.go_to_unread(),
            KeyCode::Char('m') => self.mark_here(),
            KeyCode::Char('M') => self.mark_stop(),
            KeyCode::Char('U') => self.undo_mark(),
            KeyCode::Enter => self.open_at_cursor(),
            KeyCode::Char('x') => self.widen_context(),
            KeyCode::Char('X') => self.toggle_whole_file(),
            KeyCode::Char('v' | 'V') => self.select(),
            KeyCode::Char('c') => self.start_comment(),
            KeyCode::Char('C') => self.start_review_comment(),
            KeyCode::Char('r') => self.start_reply(),
            KeyCode::Char('D') => self.close_thread(),
            KeyCode::Char('s') => self.ask_to_send(),
            KeyCode::Char('R') => self.show_newer(),
            KeyCode::Char('A') => self.toggle_all(),
            KeyCode::Char('f') => self.toggle_every_file(),
            KeyCode::Char('T') => self.ask_for_scope(),
            KeyCode::Char('d' | 'w' | 'e') if self.pane.is_none() => {
                self.message = "No file is shown here.".into();
            }
            KeyCode::Char('d') => self.toggle(Showing::Changes),
            KeyCode::Char('w') => self.toggle(Showing::Workspace),
            KeyCode::Char('e') => self.edit(screen)?,
            KeyCode::Char('P') => self.ask_to_pin(),
            KeyCode::Char('a') => self.playing = self.playing.xor(Some(Instant::now())),
            KeyCode::Char('+' | '=') => self.speed = (self.speed + 1).min(SPEEDS.len() - 1),
            KeyCode::Char('-') => self.speed = self.speed.saturating_sub(1),
            KeyCode::Char('t') => self.toggled_timeline ^= true,
            KeyCode::Char('i') => self.popup = Some(self.overview()),
            KeyCode::Char('?') => self.popup = Some(Popup::help(KEYS)),
            _ => {}
        }
        Ok(Flow::Stay)
    }

    /// The keys that matter most here, first.
    pub(super) fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let listing = self.pane.as_ref().map(|pane| &pane.listing);
        let mut keys = Vec::new();
        if listing.is_some_and(|listing| listing.selection().is_some()) {
            keys.extend([("↑↓", "select"), ("c", "comment on these lines"), ("Esc", "cancel")]);
        } else if self.search.is_some() {
            keys.extend([("n N", "next and previous match"), ("Esc", "end the search")]);
        } else {
            keys.push(("←→", if self.step().is_some() { "step" } else { "move" }));
            if self.thread_here().is_some() {
                keys.extend([("r", "reply"), ("D", "done")]);
            }
            if self.is_review() {
                keys.extend([("m", "mark"), ("u", "unread"), ("c", "comment"), ("s", "send")]);
                keys.extend([("v", "select"), ("/", "search"), ("A", "all"), ("T", "turns")]);
                keys.extend(self.file().map(|_| ("x", "context")));
            } else {
                keys.extend((self.round.drafts > 0).then_some(("s", "send")));
                keys.push(("↑↓", "scroll"));
                let summary = self.trace.as_ref().and_then(|trace| trace.summary.as_ref());
                keys.extend(summary.map(|_| ("i", "summary")));
                keys.extend([("d", "diff"), ("c", "comment"), ("e", "edit"), ("a", "auto")]);
                keys.extend([("P", "pin"), ("[]", "section"), ("o", "traces")]);
            }
        }
        keys.extend([("?", "help"), ("q", "quit")]);
        keys
    }

    fn scroll(&mut self, key: KeyEvent) -> bool {
        match self.listing().filter(|listing| !listing.entries().is_empty()) {
            Some(listing) => listing.press(key),
            None => self.narration.press(key),
        }
    }

    fn toggle(&mut self, showing: Showing) {
        match self.step() {
            Some(_) => self.show(if self.showing == showing { Showing::Authored } else { showing }),
            None => self.message = "That is for a step. X shows the whole file.".into(),
        }
    }

    fn select(&mut self) {
        match self.listing().filter(|listing| !listing.entries().is_empty()) {
            Some(listing) => listing.toggle_selection(),
            None => self.message = "There are no lines here.".into(),
        }
    }

    fn open_at_cursor(&mut self) {
        let entry = self.listing().and_then(|listing| listing.at_cursor().cloned());
        match entry.map(|entry| (entry.role, entry.hunk)) {
            Some((Role::Gap(lines), _)) if !lines.is_empty() => self.open_gap(lines),
            Some((Role::Heading { .. }, hunk)) => self.toggle_fold(hunk),
            _ => self.go_to_thread(),
        }
    }
}
