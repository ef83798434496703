//! Opening a step's working file in an editor.

use std::process::Command;

use debrief_proto::resolve::Mode;
use debrief_proto::{Error, ErrorKind};
use url::Url;

use super::Player;
use crate::Result;
use crate::cli::editor;
use crate::cli::reading::player::Screen;
use crate::cli::reading::player::widgets::Popup;
use crate::cli::traces::show::request;

impl Player<'_> {
    pub(super) fn edit(&mut self, screen: &mut Screen) -> Result<()> {
        let mut editor = match self.editor() {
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
            Ok(_) => String::new(),
        };
        self.show(self.showing);
        Ok(())
    }

    /// The daemon gives the file, since a trace may name one that is outside the workspace.
    fn editor(&mut self) -> Result<Command> {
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
        editor::command(&file, line)
    }
}
