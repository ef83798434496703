//! What a reader does besides reading: pinning, and opening an editor.

use std::process::Command;

use debrief_proto::resolve::Mode;
use debrief_proto::share::Pin;
use debrief_proto::{Error, ErrorKind};
use ratatui::style::Style;
use url::Url;

use super::Player;
use crate::Result;
use crate::cli::reading::player::widgets::Popup;
use crate::cli::reading::player::{Screen, text};
use crate::cli::traces::show::{address, request};
use crate::cli::{editor, style};

impl Player<'_> {
    pub(super) fn answer_pin(&mut self, confirmed: bool) {
        self.confirming_pin = false;
        if !confirmed {
            return;
        }
        let (workspace, trace) = (self.trace.workspace.clone(), Some(address(&self.trace)));
        self.popup = Some(match self.daemon.call(&Pin { workspace, trace, ..Pin::default() }) {
            Err(error) => Popup::error("Not pinned", error),
            Ok(pinned) => Popup::new("Pinned", move |theme, width| {
                let (steps, commit) =
                    (style::count(pinned.pinned, "step"), style::short(&pinned.commit));
                let files = pinned.files.join("\n  ");
                let report = format!("Pinned {steps} to {commit}. Commit these files:\n  {files}");
                let mut rows = text::plain(&report, Style::new(), width);
                for warning in &pinned.warnings {
                    rows.extend(text::plain(&warning.message, theme.doubt, width));
                }
                rows
            }),
        });
    }

    pub(super) fn edit(&mut self, screen: &mut Screen) -> Result<()> {
        let (mut editor, has_drifted) = match self.editor() {
            Ok(found) => found,
            Err(error) => {
                self.popup = Some(Popup::error("Cannot edit it", error));
                return Ok(());
            }
        };
        let name = editor.get_program().display().to_string();
        self.message = match screen.run_program(&mut editor)? {
            Err(cause) => format!("Cannot run {name}: {cause}. Set $EDITOR."),
            Ok(status) if !status.success() => format!("{name} ended with {status}."),
            Ok(_) if has_drifted => {
                "That was the working file, which has other text at these lines.".into()
            }
            Ok(_) => String::new(),
        };
        self.show(self.showing);
        Ok(())
    }

    /// The daemon gives the file, since a trace may name one that is outside the workspace.
    fn editor(&mut self) -> Result<(Command, bool)> {
        let step = self.step().map(|step| step.identity.clone()).unwrap_or_default();
        let working = self.daemon.call(&request(&self.trace, &step, Mode::Workspace))?;
        let is_there = !working.content.is_empty() || working.warnings.is_empty();
        let file = Url::parse(&working.uri).ok().and_then(|uri| uri.to_file_path().ok());
        let Some(file) = file.filter(|_| is_there) else {
            let cause = format!("the workspace has no text at {}", working.path);
            let reasons = working.warnings.into_iter().map(|warning| warning.message);
            return Err(Error::new(ErrorKind::NotFound, cause).details(reasons));
        };
        let line = working.range.map(|range| range.start_line);
        Ok((editor::command(&file, line)?, working.lines_changed))
    }
}
