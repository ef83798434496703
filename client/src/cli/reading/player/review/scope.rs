//! Choosing which change is shown: the newer one, all of it, or a turn.

use debrief_proto::review::{GetReview, ReviewScope};
use debrief_proto::turn::{AgentTurn, ListAgentTurns};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Constraint;
use ratatui::style::Style;
use ratatui::text::Span;

use super::{Change, Dialog, Player};
use crate::cli::reading::player::widgets::{self, Popup};
use crate::cli::reading::player::{Theme, plain, text};
use crate::cli::style;
use crate::cli::traces::list;

const MAX_WIDTH: u16 = 100;

pub(super) struct Chooser {
    choices: Vec<Choice>,
    at: usize,
}

struct Choice {
    scope: ReviewScope,
    name: String,
    facts: String,
    has_warnings: bool,
}

impl Choice {
    fn new(name: String, scope: ReviewScope) -> Self {
        Self { scope, name, facts: String::new(), has_warnings: false }
    }

    fn of_turn(turn: AgentTurn) -> Self {
        let agent = turn.agent.as_deref().unwrap_or("between turns");
        let files = style::count(turn.files.len(), "file");
        Self {
            name: format!("{:>3}  {agent}  {}", turn.id, turn.prompt.unwrap_or_default()),
            facts: format!(
                "  {files} +{} -{}  {}",
                turn.added,
                turn.removed,
                list::age(&turn.ended)
            ),
            has_warnings: style::count_warnings(&turn.warnings) > 0,
            scope: ReviewScope { turn: Some(turn.id), ..ReviewScope::default() },
        }
    }
}

impl Chooser {
    pub(super) fn draw(&self, frame: &mut Frame<'_>, theme: &Theme) {
        let height = u16::try_from(self.choices.len() + 2).unwrap_or(u16::MAX);
        let area = frame.area().centered(Constraint::Max(MAX_WIDTH), Constraint::Max(height));
        let keys = "↑↓ choose · Enter opens · Esc closes";
        let inside = widgets::boxed(frame, area, theme, "Review which change?", keys);
        widgets::list(frame, inside, theme, (self.at, self.choices.len()), |index, width| {
            let Choice { name, facts, has_warnings, .. } = &self.choices[index];
            let mut right = Vec::from_iter(has_warnings.then(|| Span::styled(" !", theme.bad)));
            right.push(text::span(facts, theme.quiet));
            widgets::justify(vec![text::span(name, Style::new())], right, width, Span::raw(" "))
        });
    }
}

impl Player<'_> {
    pub(super) fn ask_for_scope(&mut self) {
        let request = ListAgentTurns { workspace: self.daemon.workspace(), limit: None };
        let turns = match self.daemon.call(&request) {
            Ok(list) => list.turns,
            Err(error) => return self.popup = Some(Popup::error("Cannot list the turns", error)),
        };
        let shown = self.change.as_ref().map(|change| change.request.scope.clone());
        let ReviewScope { since, turn, .. } = shown.unwrap_or_default();
        let mut choices = vec![Choice::new("The branch's change".into(), ReviewScope::default())];
        if let Some(revision) = &since {
            let scope = ReviewScope { since: since.clone(), ..ReviewScope::default() };
            choices.push(Choice::new(format!("The change since {revision}"), scope));
        }
        choices.extend(turns.into_iter().map(Choice::of_turn));
        let is_shown =
            |choice: &Choice| (&choice.scope.since, &choice.scope.turn) == (&since, &turn);
        let at = choices.iter().position(is_shown).unwrap_or(0);
        self.dialog = Some(Dialog::Scope(Chooser { choices, at }));
    }

    pub(super) fn choose_scope(&mut self, mut chooser: Chooser, key: KeyEvent) {
        if plain(key) == KeyCode::Enter {
            let shown = self.change.as_ref().filter(|_| self.is_review());
            let request = shown.map(|change| change.original.clone()).unwrap_or_default();
            let scope = chooser.choices.swap_remove(chooser.at).scope;
            let scope = ReviewScope { all: request.scope.all, ..scope };
            self.open(GetReview { workspace: self.daemon.workspace(), scope, ..request });
        } else if let Some(at) = widgets::choose(key, chooser.at, chooser.choices.len()) {
            self.dialog = Some(Dialog::Scope(Chooser { at, ..chooser }));
        }
    }

    pub(super) fn show_newer(&mut self) {
        match self.change.as_ref().filter(|_| self.is_review()) {
            Some(change) => self.reopen(change.original.clone()),
            None => {
                self.message = "This is the trace's own change. T reviews the present one.".into()
            }
        }
    }

    /// The files stay as they were, though newer ones may be on offer.
    pub(super) fn toggle_all(&mut self) {
        let Some(change) = self.change.as_ref().filter(|_| self.is_review()) else {
            return self.message = "A trace is always played whole.".into();
        };
        let (mut held, mut original) = (change.request.clone(), change.original.clone());
        held.scope.all ^= true;
        original.scope.all = held.scope.all;
        self.reopen(held.clone());
        if let Some(change) = self.change.as_mut().filter(|change| change.original == held) {
            change.original = original;
            self.message = match held.scope.all {
                true => "Showing the whole change.".into(),
                false => "Showing what is unread.".into(),
            };
        }
    }

    pub(super) fn toggle_every_file(&mut self) {
        if self.trace.is_none() || self.change.is_none() {
            return self.message = "There are no other files to list.".into();
        }
        let here = self.here();
        self.lists_every_file ^= true;
        self.listed.clear();
        self.folds.clear();
        self.list_stops();
        let first_file = self.starts()[0];
        let kept = here.filter(|_| self.at >= first_file || !self.lists_every_file);
        self.go(kept.and_then(|bookmark| self.find(&bookmark)).unwrap_or(first_file));
    }

    /// Opens another reading of the same change, at the same stop unless that has been read.
    fn reopen(&mut self, request: GetReview) {
        let (here, shows_all) = (self.here(), request.scope.all);
        self.open(request);
        if let Some(stop) = here.and_then(|bookmark| self.find(&bookmark))
            && (shows_all || self.is_read(self.stops[stop]) == Some(false))
        {
            self.go(stop);
        }
    }

    fn open(&mut self, request: GetReview) {
        match Change::load(self.daemon, request) {
            Ok(change) => self.open_change(change),
            Err(error) => self.popup = Some(Popup::error("Cannot review it", error)),
        }
    }
}
