//! Finding text in the steps, the changed files and the threads.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::pane::Showing;
use super::{Bookmark, Dialog, Player, Stop};
use crate::cli::reading::player::entry::{Entry, Role};
use crate::cli::reading::player::text::{self, Pattern};

#[derive(Clone)]
pub(super) struct Search {
    pub(super) pattern: Pattern,
    /// Where it began. That step's whole file is searched, and of any other only the highlight.
    origin: Option<Bookmark>,
}

impl Player<'_> {
    pub(super) fn type_search(&mut self, mut input: Input, key: KeyEvent) {
        match key.code {
            KeyCode::Esc => {}
            KeyCode::Enter | KeyCode::Backspace if input.value().is_empty() => {}
            KeyCode::Enter => {
                let pattern = Pattern(text::safe(input.value()));
                self.search = Some(Search { pattern, origin: self.here() });
                self.go_to_match(true);
            }
            _ => {
                input.handle_event(&Event::Key(key));
                self.dialog = Some(Dialog::Search(input));
            }
        }
    }

    /// Looks on from the cursor, through the other stops, and around to the cursor again.
    pub(super) fn go_to_match(&mut self, forwards: bool) {
        let Some(search) = self.search.clone() else { return };
        self.unfold_matches(&search.pattern);
        if self.move_to_match(&search, forwards, false) {
            return;
        }
        let count = self.stops.len();
        for distance in 1..=count {
            let at = (self.at + if forwards { distance } else { count - distance }) % count;
            if self.has_match(self.stops[at], &search) {
                self.go(at);
                self.unfold_matches(&search.pattern);
                self.move_to_match(&search, forwards, true);
                return;
            }
        }
        if !self.move_to_match(&search, forwards, true) {
            self.message = format!("Not found: {}", search.pattern.0);
            self.search = None;
        }
    }

    /// Says whether the code that is shown has a match, beyond the cursor or else from its edge on.
    fn move_to_match(&mut self, search: &Search, forwards: bool, from_edge: bool) -> bool {
        let is_wanted = search.matcher(self.here());
        let Some(listing) = self.listing() else { return false };
        let (entries, cursor) = (listing.entries(), listing.cursor());
        let mut matches = (0..entries.len()).filter(|at| {
            (from_edge || if forwards { *at > cursor } else { *at < cursor })
                && is_wanted(&entries[*at])
        });
        let found = if forwards { matches.next() } else { matches.next_back() };
        found.map(|entry| listing.jump_to(entry)).is_some()
    }

    fn has_match(&mut self, stop: Stop, search: &Search) -> bool {
        let pattern = &search.pattern;
        let is_in_words = match stop {
            Stop::Step(place) => {
                let step = &self.steps()[place];
                pattern.is_in(&step.label) || pattern.is_in(&step.text)
            }
            Stop::File(place) => {
                let file = &self.files()[place];
                let hunks = file.hunks.iter().filter(|hunk| self.is_left_to_file(hunk));
                let mut lines = hunks.flat_map(|hunk| &hunk.lines);
                return pattern.is_in(&file.path)
                    || lines.any(|line| pattern.is_in(line.get(1..).unwrap_or_default()));
            }
            Stop::Thread(place) => {
                return self.threads[place].messages.iter().any(|it| pattern.is_in(&it.text));
            }
        };
        let is_wanted = search.matcher(Some(self.bookmark(stop)));
        is_in_words
            || (self.load_pane(stop, Showing::Authored))
                .is_some_and(|pane| pane.listing.entries().iter().any(is_wanted))
    }
}

impl Search {
    /// Tells whether an entry of this stop's code is a match.
    fn matcher(&self, stop: Option<Bookmark>) -> impl Fn(&Entry) -> bool {
        let takes_context = stop == self.origin || !matches!(stop, Some(Bookmark::Step(_)));
        move |entry| {
            let is_searched = match entry.role {
                Role::Code => takes_context || entry.is_marked(),
                Role::Thread(_) => true,
                _ => false,
            };
            is_searched && self.pattern.is_in(&entry.text)
        }
    }
}
