//! Pinning from the player.

use debrief_proto::share::{Pin, PreviewPin};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Dialog, Player};
use crate::cli::reading::player::text::{self, Rows};
use crate::cli::reading::player::widgets::Popup;
use crate::cli::reading::player::{Theme, plain};
use crate::cli::share::pin_report::{self, Row, Tone};
use crate::cli::style;
use crate::cli::traces::show::address;

/// A pin that waits for the reader's yes.
pub(super) struct PinQuestion {
    request: Pin,
    popup: Popup,
}

impl PinQuestion {
    pub(super) fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        self.popup.draw(frame, theme);
    }
}

impl Player<'_> {
    pub(super) fn ask_to_pin(&mut self) {
        let Some(trace) = &self.trace else {
            return self.message = "There is no trace to pin.".into();
        };
        let (workspace, trace) = (trace.workspace.clone(), Some(address(trace)));
        let preview = match self.daemon.call(&PreviewPin { workspace, trace, commit: None }) {
            Ok(preview) => preview,
            Err(error) => return self.popup = Some(Popup::error("Not pinned", error)),
        };
        let report = pin_report::preview(&preview);
        // A single key is too easily pressed to write without asking.
        let question = format!("{} y/n", preview.question.as_deref().unwrap_or("Pin it?"));
        let popup = Popup::new("Pin", move |theme, width| {
            let mut rows = lay_out(&report, theme, width);
            rows.push(Line::default());
            rows.extend(text::plain(&style::block(&question), Style::new().bold(), width));
            rows
        });
        self.dialog = Some(Dialog::Pin(PinQuestion { request: preview.pin, popup }));
    }

    /// Until the question under the text has been on the screen, `y` only turns the page.
    pub(super) fn answer_pin(&mut self, mut question: PinQuestion, key: KeyEvent) {
        let is_yes = plain(key) == KeyCode::Char('y');
        if is_yes && question.popup.has_shown_end() {
            let folder = self.daemon.folder.clone();
            self.popup = Some(match self.daemon.call(&question.request) {
                Err(error) => Popup::error("Not pinned", error),
                Ok(pinned) => {
                    let report = pin_report::outcome(&pinned, &folder);
                    Popup::new("Pinned", move |theme, width| lay_out(&report, theme, width))
                }
            });
        } else if question.popup.scroll(if is_yes { KeyCode::PageDown.into() } else { key }) {
            self.dialog = Some(Dialog::Pin(question));
        }
    }
}

fn lay_out(report: &[Row], theme: &Theme, width: usize) -> Rows {
    let rows = report.iter().flat_map(|row| {
        let (lead, body) = match row.tone {
            Tone::Heading => (Style::new(), Style::new().bold()),
            Tone::Plain => (theme.name, Style::new()),
            Tone::Quiet => (theme.quiet, theme.quiet),
            Tone::Warning => (theme.doubt, Style::new()),
            Tone::Verbatim => (theme.quiet, Style::new()),
        };
        let lead = Span::styled(text::clip(&text::safe(&row.lead), width / 2), lead);
        text::hanging_indent(lead, &[text::span(&row.text, body)], width)
    });
    rows.collect()
}
