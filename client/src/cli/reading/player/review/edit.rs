//! Opening the working file in an editor.

use std::path::Path;
use std::process::Command;

use debrief_proto::resolve::{Mode, Resolve};
use debrief_proto::{Error, ErrorKind};
use url::Url;

use super::{Player, Stop};
use crate::Result;
use crate::cli::editor;
use crate::cli::reading::player::Screen;
use crate::cli::reading::player::entry::Side;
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
        self.refresh_pane();
        Ok(())
    }

    fn editor(&mut self) -> Result<Command> {
        if let Some((trace, step)) = self.trace.as_ref().zip(self.step()) {
            return self.step_editor(&request(trace, &step.identity, Mode::Workspace));
        }
        let (path, line) = self.working_place().unwrap_or_default();
        let root = Path::new(self.change.as_ref().map_or("", |change| &change.review.root));
        // A link, or a thread that came with a trace, may lead out of the worktree.
        let file = dunce::canonicalize(root.join(path)).ok();
        match file.filter(|file| root.is_absolute() && file.starts_with(root) && file.is_file()) {
            Some(file) => editor::command(&file, line),
            None => {
                Err(Error::new(ErrorKind::NotFound, format!("the workspace has no text at {path}")))
            }
        }
    }

    /// The file of this thread or hunk, and the line that is nearest to it.
    fn working_place(&self) -> Option<(&str, Option<u32>)> {
        if let Stop::Thread(place) = self.stop()? {
            let thread = &self.threads[place];
            let range = thread.place.or(thread.now.as_ref().and_then(|now| now.range));
            return Some((&thread.code.as_ref()?.path, range.map(|range| range.start_line)));
        }
        let listing = &self.pane.as_ref()?.listing;
        let mut sources =
            listing.entries().iter().skip(listing.cursor()).filter_map(|it| it.source);
        let line = sources.find(|(side, _)| *side == Side::Right).map(|(_, line)| line);
        Some((&self.file()?.path, line))
    }

    /// The daemon gives the file, since a trace may name one that is outside the workspace.
    fn step_editor(&mut self, request: &Resolve) -> Result<Command> {
        let working = self.daemon.call(request)?;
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
