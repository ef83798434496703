//! What has become of a step's lines in another version of their file.

use std::sync::Arc;

use super::{ShownSide, Texts};
use crate::binding::Decision;
use crate::follow::{Fingerprint, Placement};
use crate::path::RelPath;
use crate::text::{NoText, Text};
use crate::trace::Event;
use crate::warning::{Code, Warning};
use crate::words::place;

/// How the working file differs from a text that is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Drift {
    pub file_differs: bool,
    /// Whether it has other text at the same numbers.
    pub lines_changed: bool,
}

/// What the working files have of a step.
#[derive(Debug, Clone)]
pub enum Fate {
    InPlace,
    Moved(Followed),
    Changed,
    /// The step is about a whole file, or is a diff, and that file differs.
    FileChanged,
    Gone(NoText),
}

/// A step's very lines in another text.
#[derive(Debug, Clone)]
pub struct Followed {
    pub path: RelPath,
    pub text: Arc<Text>,
    pub placement: Placement,
}

impl ShownSide {
    pub fn drift(&self, texts: &dyn Texts) -> Drift {
        let working = self.working_text(texts);
        let differs = |range: Option<_>| match (&self.text, &working, &self.original) {
            (_, Ok(working), Some(original)) if self.is_partial() && range.is_none() => {
                !original.is_of(working)
            }
            (Ok(text), Ok(working), _) => !text.agrees(working, range),
            (text, ..) => text.is_ok(),
        };
        let file_differs = differs(None);
        Drift {
            file_differs,
            lines_changed: (file_differs || self.is_partial()) && differs(self.range),
        }
    }

    pub fn fate(&self, event: &Event, texts: &dyn Texts) -> Fate {
        self.fate_as(Some(event), texts)
    }

    /// The same without its step, as for a comment. It is then taken for no diff.
    pub fn fate_as(&self, event: Option<&Event>, texts: &dyn Texts) -> Fate {
        let own = self.known_text().and(self.reference.path.as_ref());
        let Some(path) = own.filter(|_| !self.reference.is_revision()) else {
            return Fate::InPlace;
        };
        let (is_whole, drift) = (self.range.is_none() || is_diff(event), self.drift(texts));
        let (path, text) = match texts.working(path) {
            Err(NoText::Absent) if self.is_absent() => return Fate::InPlace,
            Ok(_) if is_whole && drift.file_differs => return Fate::FileChanged,
            Ok(_) if is_whole || !drift.lines_changed => return Fate::InPlace,
            Ok(text) => (path.clone(), text),
            Err(NoText::Absent) => {
                let renamed = texts.renamed(path, None);
                match renamed.and_then(|path| Some((texts.working(&path).ok()?, path))) {
                    Some((text, path)) => (path, text),
                    None => return Fate::Gone(NoText::Absent),
                }
            }
            Err(why) => return Fate::Gone(why),
        };
        match self.follow_as(event, &text) {
            Some(placement) => Fate::Moved(Followed { path, text, placement }),
            None if is_whole => Fate::FileChanged,
            None => Fate::Changed,
        }
    }

    /// Where another text has its very lines. A side of a diff has to be the very file.
    pub fn follow(&self, event: &Event, other: &Text) -> Option<Placement> {
        self.follow_as(Some(event), other)
    }

    fn follow_as(&self, event: Option<&Event>, other: &Text) -> Option<Placement> {
        let (text, written) =
            (self.known_text()?, event.map(Event::pointed_lines).unwrap_or_default());
        if self.original.is_none() && !self.is_partial() && text.agrees(other, None) {
            return Some(self.placement());
        }
        let own = (!self.is_partial()).then(|| Fingerprint::of(text, &self.placement(), &written));
        let usable = self.original.iter().chain(&own);
        let mut usable = usable.filter(|it| !is_diff(event) || it.is_of(other));
        usable.find_map(|fingerprint| fingerprint.place_in(other, &written))
    }

    /// The decision by which a binding would show the lines where they have moved to. Nobody has
    /// vouched for them, so it is no surer than before.
    pub fn followed_to(&self, followed: &Followed) -> Decision {
        let (pointers, path) = (followed.placement.pointers.clone(), Some(followed.path.clone()));
        let chosen = Decision::chosen(Some(followed.text.clone()), None);
        Decision { pointers, path, ..chosen.no_surer_than(self.confidence) }
    }
}

impl Fate {
    /// What every command and client says of it.
    pub fn remark(&self, side: &ShownSide) -> Option<Warning> {
        let (name, own) = (side.name(), place(side.name(), side.range));
        let (code, message) = match self {
            Self::InPlace => return None,
            Self::Moved(to) => {
                let to = place(to.path.as_str(), to.placement.range);
                (Code::LinesMoved, format!("{own} has moved to {to}."))
            }
            Self::Changed => {
                (Code::LinesChanged, format!("{own} has changed since this step was written."))
            }
            Self::FileChanged => {
                (Code::FileChanged, format!("{name} has changed since this step was written."))
            }
            Self::Gone(NoText::Absent) => {
                (Code::FileGone, format!("{name} is gone from the workspace."))
            }
            Self::Gone(why) => (Code::FileGone, format!("{name} {} now.", why.predicate())),
        };
        Some(Warning::new(code, message).into_note())
    }
}

fn is_diff(event: Option<&Event>) -> bool {
    event.is_some_and(|event| event.left.is_some())
}
