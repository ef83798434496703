//! The code that a thread is about: as the reviewer saw it, and what has become of it.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::binding::{Basis, BoundSide, Decision};
use crate::checkpoint::FilePath;
use crate::diff;
use crate::digest::PURGED;
use crate::error::{Error, ErrorKind, Result};
use crate::shown::{self, Fate, ShownSide, Texts};
use crate::text::{NewTexts, NoText, Range, Text};
use crate::warning::{self, Warning};
use crate::words;

/// A text, or the end of a sentence about its file that says why there is none.
pub type KeptText = std::result::Result<Arc<Text>, &'static str>;

/// Lines of a stored text, or with no range its whole file. It never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub(super) name: String,
    /// `None` for a file that has no text to keep, such as an image.
    pub(super) side: Option<BoundSide>,
    pub(super) range: Option<Range>,
}

/// A thread's code then and now.
pub struct ShownCode {
    pub then: ShownSide,
    /// What has become of it.
    pub remark: Option<Warning>,
    /// Where the working file has the very lines.
    pub place: Option<Range>,
    /// If it has them nowhere, what stands in their stead. It has no range if nothing does.
    pub now: Option<ShownSide>,
}

impl Code {
    /// Lines of what a step shows; by default those that it highlights.
    pub fn of_step(side: &ShownSide, lines: Option<Range>, texts: &mut NewTexts) -> Result<Self> {
        if let Some(lines) = lines {
            check_lines(side.name(), side.known_text().ok_or("has no text that is known"), lines)?;
        }
        let (name, range) = (side.name().to_owned(), lines.or(side.range));
        Ok(Self { name, side: Some(side.record(texts)), range })
    }

    /// Lines of a version of a file, for a thread in the workspace at `prefix`.
    pub fn of_file(
        file: &FilePath,
        prefix: &str,
        text: KeptText,
        range: Option<Range>,
        texts: &mut NewTexts,
    ) -> Result<Self> {
        let path = file.in_workspace(prefix);
        let name = path.as_ref().map_or_else(|| file.to_string(), ToString::to_string);
        if let Some(lines) = range {
            check_lines(&name, text.as_ref().map_err(|why| *why), lines)?;
        }
        let side =
            text.ok().map(|text| Decision::new(Ok(text), Basis::Unchanged).record(path, texts));
        Ok(Self { name, side, range })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn side(&self) -> Option<&BoundSide> {
        self.side.as_ref()
    }

    /// `None` if it has no text.
    pub fn show(&self, texts: &dyn Texts) -> Option<ShownCode> {
        let mut side = self.side.clone()?;
        side.purge(&HashSet::from([PURGED]));
        let then = shown::show_recorded(&side, &self.name, self.range, texts);
        let fate = then.fate_as(None, texts);
        let known = then.known_text().zip(self.range).filter(|_| side.path.is_some());
        let (place, now) = match (&fate, known) {
            (Fate::InPlace, Some(_)) => (self.range, None),
            (Fate::Moved(to), Some(_)) if Some(&to.path) == side.path.as_ref() => {
                (to.placement.range, None)
            }
            (Fate::Changed | Fate::Gone(NoText::Absent), Some((text, range))) => {
                let mut now = ShownSide::of_file(&then.reference, then.working_text(texts), None);
                now.range = now.known_text().and_then(|now| diff::replacement(text, range, now));
                (None, Some(now))
            }
            _ => (None, None),
        };
        Some(ShownCode { remark: self.remark(&then, &fate), then, place, now })
    }

    pub(super) fn file(&self, workspace: &str) -> FilePath {
        match self.side.as_ref().and_then(|side| side.path.as_ref()) {
            Some(path) => FilePath::new(format!("{workspace}{path}")),
            None => FilePath::parse(&self.name),
        }
    }

    fn remark(&self, then: &ShownSide, fate: &Fate) -> Option<Warning> {
        let code = match fate {
            Fate::Changed => warning::Code::LinesChanged,
            Fate::FileChanged => warning::Code::FileChanged,
            _ => return fate.remark(then),
        };
        let own = words::place(&self.name, self.range);
        let message = format!("{own} has changed since the version that this comment is on.");
        Some(Warning::new(code, message).into_note())
    }
}

fn check_lines(
    name: &str,
    text: std::result::Result<&Arc<Text>, &str>,
    lines: Range,
) -> Result<()> {
    let text = text.map_err(|why| {
        Error::new(ErrorKind::BadInput, format!("{name} {why}, so it has no lines to comment on"))
            .hint("Comment on the whole file instead.")
    })?;
    words::misfit(lines, name, text).map_or(Ok(()), |it| Err(Error::new(ErrorKind::BadInput, it)))
}
