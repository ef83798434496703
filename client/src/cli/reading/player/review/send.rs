//! Ending a round: sending the comments to the agent, or approving.

use debrief_proto::thread::{SendReview, ThreadState, Verdict};
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::live::Stale;
use super::{Dialog, Player, comment};
use crate::cli::reading::player::widgets::Popup;
use crate::cli::reading::player::{Theme, plain, text};
use crate::cli::style;

impl Player<'_> {
    pub(super) fn ask_to_send(&mut self) {
        let drafts = format!("{} to send.", style::count(self.round.drafts, "comment"));
        let mut doubts = Vec::new();
        if let Some(change) = &self.change {
            let unread = change.review.progress.unread_lines as usize;
            if unread > 0 {
                doubts.push(format!("{} still unread.", style::count(unread, "line")));
            }
            if change.has_newer {
                doubts.push("The files have changed since. R shows the newer changes.".to_owned());
            }
        }
        let last = self.round.state.map(|_| format!("Last round: {}", self.round.summary));
        self.dialog = Some(Dialog::Send(Popup::new("Send the review", move |theme, width| {
            let mut rows = text::plain(&drafts, Style::new().bold(), width);
            rows.extend(text::plain(&doubts.join("\n"), theme.doubt, width));
            rows.extend(last.iter().flat_map(|last| text::plain(last, theme.quiet, width)));
            rows.push(Line::default());
            for (key, action) in [("Enter  ", "Request changes"), ("a      ", "Approve")] {
                rows.push(vec![Span::styled(key, theme.accent), Span::raw(action)].into());
            }
            rows
        })));
    }

    pub(super) fn answer_send(&mut self, mut question: Popup, key: KeyEvent) {
        let approve = match plain(key) {
            KeyCode::Enter => false,
            KeyCode::Char('a') => true,
            _ => return self.dialog = question.scroll(key).then_some(Dialog::Send(question)),
        };
        let shown = self.change.as_ref().map(|change| &change.request);
        let request = SendReview {
            workspace: self.daemon.workspace(),
            approve,
            checkpoint: shown.and_then(|request| request.scope.checkpoint.clone()),
            reader: shown.and_then(|request| request.reader.clone()),
            once: Some(comment::unique_word()),
        };
        match self.daemon.call(&request) {
            Ok(round) => {
                self.message = round.summary;
                let reloaded = self.reload(Stale { threads: true, ..Stale::default() });
                self.report(reloaded);
            }
            Err(error) => self.popup = Some(Popup::error("Not sent", error)),
        }
    }

    /// Where the comments stand, for the header.
    pub(super) fn round_in_short(&self, theme: &Theme) -> Option<Span<'static>> {
        if self.round.drafts > 0 {
            return Some(Span::styled(style::count(self.round.drafts, "draft"), theme.remark));
        }
        match (self.round.verdict.filter(|_| self.is_review())?, self.round.state?) {
            (Verdict::Approved, _) => Some(Span::styled("approved", theme.good)),
            (_, ThreadState::Done) => None,
            (_, state) => Some(Span::styled(super::threads::state_word(state), theme.remark)),
        }
    }

    /// What to tell a reader who leaves.
    pub(in crate::cli::reading::player) fn reminders(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if matches!(&self.dialog, Some(Dialog::Comment(draft)) if draft.is_kept()) {
            lines.push("What you typed is kept. In the next comment, ↑ brings it back.".to_owned());
        }
        if self.round.drafts > 0 {
            let drafts = style::count(self.round.drafts, "draft comment");
            lines.push(format!("{drafts} not sent yet: `debriefctl review send` does that."));
        }
        lines
    }
}
