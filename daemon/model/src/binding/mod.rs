//! A binding: the text that a step's author saw, and how sure that is.
//!
//! [`Evidence`] is what was observed. `table` turns it into a [`Decision`], and a [`Binding`] is how
//! a manifest keeps the decisions for a step.

mod basis;
mod decision;
mod evidence;
pub(crate) mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::confidence::Confidence;
use crate::dating::FileTime;
use crate::digest::{ContentId, Key};
use crate::follow::Pointers;
use crate::path::RelPath;
use crate::text::{NewTexts, NoText, Range, Text};
use crate::trace::{Event, Reference, SideRole};
pub use basis::Basis;
pub use decision::{Decision, Decisions};
pub use evidence::{
    BundledText, ClaimedText, CommittedText, Evidence, FromGit, History, PinnedText, Present,
    SourceTimes,
};

/// What a step's author saw, as a manifest records it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub key: Key,
    /// Another key that the step may come to have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<Key>,
    pub anchor: Key,
    /// The step that this one is a rewording of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Key>,
    /// When the trace had last been written.
    pub saved: FileTime,
    pub shown: BoundSide,
    /// The left side of a diff step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<BoundSide>,
    /// The lines to highlight, where `rebind` chose others than the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    #[serde(default, skip_serializing_if = "Pointers::is_empty")]
    pub pointers: Pointers,
    /// Set if the step was authored or rebound here. Only such a step is given a fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local: Option<Local>,
}

/// How a binding came to be made on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Local {
    /// Its step was found in a trace. A fingerprint that comes with that trace knows better.
    Found,
    /// By `record` or `rebind`. It replaces any fingerprint that the step had.
    Stated,
}

/// One file of a step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BoundSide {
    /// `None` if it is outside the workspace.
    pub path: Option<RelPath>,
    #[serde(flatten)]
    stored: StoredText,
    confidence: Confidence,
    basis: Basis,
    /// The commit that the text was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The text that a suspect step may mean instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<ContentId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<Awaited>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum StoredText {
    Text {
        text: ContentId,
        lines: usize,
    },
    Nothing {
        #[serde(rename = "flaw")]
        why: NoText,
    },
}

/// What the repository lacked. When it arrives, the step is bound again.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Awaited {
    /// The `commitSha` that the step arrived with.
    Claim(String),
    /// A diff side's revision.
    Revision(String),
    /// A piece of history that a shallow or partial clone left out.
    Object(String),
}

impl Binding {
    /// Adds the decisions' texts to `texts`, and gives the binding that names them.
    pub fn new(event: &Event, decisions: Decisions, saved: FileTime, texts: &mut NewTexts) -> Self {
        let Decisions { left, shown } = decisions;
        let path = |role| event.side(role).and_then(|reference: &Reference| reference.path.clone());
        Self {
            key: event.key,
            alias: event.alias,
            anchor: event.anchor,
            replaces: shown.replaces,
            saved,
            range: shown.range,
            pointers: shown.pointers.clone(),
            local: None,
            left: left.map(|left| left.record(path(SideRole::Left), texts)),
            shown: shown.record(path(SideRole::Shown), texts),
        }
    }

    pub fn side(&self, role: SideRole) -> Option<&BoundSide> {
        match role {
            SideRole::Shown => Some(&self.shown),
            SideRole::Left => self.left.as_ref(),
        }
    }

    pub fn sides(&self) -> impl Iterator<Item = &BoundSide> {
        self.left.iter().chain([&self.shown])
    }

    /// The lines that one file of its step highlights.
    pub fn highlight(&self, event: &Event, role: SideRole) -> Option<Range> {
        self.range.or(event.range).filter(|_| role == SideRole::Shown)
    }

    /// Gives one file of its step another text, in which `range` is highlighted.
    pub fn replace(
        &mut self,
        event: &Event,
        role: SideRole,
        decision: Decision,
        range: Option<Range>,
        texts: &mut NewTexts,
    ) {
        let path = event.side(role).and_then(|reference| reference.path.clone());
        let pointers = decision.pointers.clone();
        let side = decision.record(path, texts);
        match role {
            SideRole::Shown => {
                self.pointers = pointers;
                (self.shown, self.range) = (side, range.filter(|_| range != event.range))
            }
            SideRole::Left => self.left = Some(side),
        }
    }

    /// Marks a new binding as local if it rests on this machine's files, or rewords one that does.
    #[must_use]
    pub fn found_here(self, reworded: Option<&Self>) -> Self {
        let is_local = match reworded {
            Some(earlier) => earlier.local.is_some(),
            None => self.sides().all(|side| side.basis.is_first_hand()),
        };
        Self { local: is_local.then_some(Local::Found), ..self }
    }

    /// Whether it trusts a working file, which a bundle that comes just afterwards may contradict.
    pub fn is_open_to_dispute(&self) -> bool {
        self.shown.basis.is_working_file() && !self.shown.confidence.is_in_doubt()
    }

    /// The same binding, made suspect by a bundle that has other lines.
    #[must_use]
    pub fn disputed_by_bundle(&self, bundled: &Arc<Text>, texts: &mut NewTexts) -> Self {
        let (basis, other) = (Basis::LateBundle, Some(texts.keep(bundled)));
        let shown =
            BoundSide { basis, confidence: basis.confidence(), other, ..self.shown.clone() };
        Self { shown, ..self.clone() }
    }
}

impl BoundSide {
    pub fn text(&self) -> Result<ContentId, NoText> {
        match self.stored {
            StoredText::Text { text, .. } => Ok(text),
            StoredText::Nothing { why } => Err(why),
        }
    }

    /// Every text that it names.
    pub fn texts(&self) -> impl Iterator<Item = ContentId> + use<> {
        self.text().into_iter().chain(self.other)
    }

    pub fn confidence(&self) -> Confidence {
        self.confidence
    }

    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// Forgets these texts. Gives whether its own was among them.
    pub fn purge(&mut self, ids: &HashSet<ContentId>) -> bool {
        self.other.take_if(|other| ids.contains(other));
        let is_purged = self.text().is_ok_and(|id| ids.contains(&id));
        if is_purged {
            self.stored = StoredText::Nothing { why: NoText::Purged };
            // With nothing awaited, no later fetch has the step bound again.
            (self.confidence, self.awaits) = (Confidence::Missing, None);
        }
        is_purged
    }
}
