//! How far long work has got, on one line of a terminal.
//!
//! indicatif's bars link libm, and loading that would add a tenth to the cost of every hook.

use std::io::{self, IsTerminal};

use crossterm::execute;
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType, DisableLineWrap, EnableLineWrap};
use debrief_proto::event::Progress;

use super::style;

/// Its line is wiped when it is dropped.
#[derive(Default)]
pub(super) struct ProgressLine {
    shown: String,
}

impl ProgressLine {
    pub(super) fn show(&mut self, progress: &Progress) {
        let percent = progress.done.saturating_mul(100).checked_div(progress.total).unwrap_or(0);
        self.draw(format!("{percent:3}% {}", style::line(&progress.message)));
    }

    fn draw(&mut self, line: String) {
        if line != self.shown && io::stderr().is_terminal() {
            let wipe = Clear(ClearType::CurrentLine);
            let _ = execute!(
                io::stderr(),
                wipe,
                DisableLineWrap,
                Print(&line),
                Print('\r'),
                EnableLineWrap
            );
            self.shown = line;
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.draw(String::new());
    }
}
