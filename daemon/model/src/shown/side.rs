//! One file of a step, as a reader gets it.

use std::sync::Arc;

use super::Texts;
use crate::binding::{Basis, BoundSide, Decision};
use crate::confidence::Confidence;
use crate::pin_file::PinnedSide;
use crate::text::{MaybeText, NewTexts, NoText, Range, Text};
use crate::trace::{Reference, SideRole};
use crate::warning::{self, Code, Warning};
use crate::words;

const NO_SNAPSHOT: &str = "Authored snapshot missing; highlighting may be incorrect.";
const WORKSPACE_MODE: &str =
    "You are viewing workspace version; highlights may not match if file changed.";

#[derive(Debug, Clone)]
pub struct ShownSide {
    pub role: SideRole,
    pub reference: Reference,
    pub source: Source,
    /// If the confidence is missing, this is the working file, or why there is none.
    pub text: MaybeText,
    pub range: Option<Range>,
    pub commit: Option<String>,
    /// Whether the trace's pin covers it, even if git cannot supply it now.
    pub is_pinned: bool,
    pub warnings: Vec<Warning>,
    confidence: Confidence,
    /// The decision that the text rests on, before any fault of the step itself.
    decision: Decision,
}

/// Where a text is served from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Git,
    Snapshot,
    Workspace,
}

/// How the working file differs from a text that is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Drift {
    pub file_differs: bool,
    pub lines_changed: bool,
}

impl ShownSide {
    /// A working file, or a file in `commit`, that the user asked for by name.
    pub fn of_file(reference: &Reference, text: MaybeText, commit: Option<String>) -> Self {
        let source = if commit.is_some() { Source::Git } else { Source::Workspace };
        let (decision, warning) = match (&text, source) {
            (Ok(_), _) => (Decision::new(text.clone(), Basis::Unchanged), None),
            (Err(NoText::Absent), _) | (Err(NoText::NotInGit), Source::Git) => {
                (Decision::no_file(), None)
            }
            (Err(why), _) => {
                (Decision::new(text.clone(), Basis::Unchanged), Some(no_text(reference, *why)))
            }
        };
        let warnings = Vec::from_iter(warning);
        Self {
            text,
            ..Self::new(SideRole::Shown, reference, None, source, decision.at(commit), warnings)
        }
    }

    pub fn name(&self) -> &str {
        self.reference.name()
    }

    pub fn confidence(&self) -> Confidence {
        self.confidence
    }

    /// The authored text, if one is known.
    pub fn known_text(&self) -> Option<&Arc<Text>> {
        self.text.as_ref().ok().filter(|_| !self.confidence.is_missing())
    }

    /// Whether this is the side of a diff on which there is no file.
    pub fn is_absent(&self) -> bool {
        self.decision.basis == Basis::NoFile
    }

    pub fn warning(&self, code: Code) -> Option<&Warning> {
        self.warnings.iter().find(|warning| warning.code == code)
    }

    /// The working file at its path, unless that is withheld from a step that came from git.
    pub fn working_text(&self, texts: &dyn Texts) -> MaybeText {
        match (&self.reference.path, self.known_text()) {
            (_, None) if self.confidence.is_missing() => self.text.clone(),
            (Some(path), _) => texts.working(path),
            (None, _) => Err(NoText::Outside),
        }
    }

    pub fn drift(&self, texts: &dyn Texts) -> Drift {
        let working = self.working_text(texts);
        let differs = |range| match (&self.text, &working) {
            (Ok(text), Ok(working)) => !text.agrees(working, range),
            (text, _) => text.is_ok(),
        };
        let file_differs = differs(None);
        Drift { file_differs, lines_changed: file_differs && differs(self.range) }
    }

    /// The working file at the same line numbers.
    #[must_use]
    pub fn in_workspace(self, texts: &dyn Texts) -> Self {
        let (text, drift) = (self.working_text(texts), self.drift(texts));
        let mut side = Self { source: Source::Workspace, commit: None, text, ..self };
        side.warnings.insert(0, Warning::new(Code::WorkspaceMode, WORKSPACE_MODE));
        match side.text {
            Err(why) if !side.confidence.is_missing() => {
                side.confidence = Confidence::Missing;
                side.warnings.push(no_text(&side.reference, why));
            }
            Ok(_) if drift.lines_changed => side.doubt(Warning::new(
                Code::LinesChanged,
                "These lines have changed since this step was written.",
            )),
            _ => {}
        }
        side
    }

    /// Takes on the doubts of another step that shows the same text.
    pub fn share_doubts(&mut self, other: Self) {
        self.confidence = self.confidence.max(other.confidence);
        warning::add_new(&mut self.warnings, other.warnings);
    }

    /// The decision by which a binding would show this text without the pin file.
    pub fn to_decision(&self) -> Decision {
        self.decision.clone()
    }

    /// Whether `bound` shows the same lines as surely, so that nothing is lost with the pin file.
    pub fn is_kept_by(&self, bound: &Self) -> bool {
        let is_rebound = |side: &Self| side.decision.basis == Basis::Rebound;
        match (self.known_text(), bound.known_text()) {
            (Some(text), Some(own)) => {
                text.agrees(own, self.range)
                    && self.range == bound.range
                    && bound.confidence <= self.confidence
                    && (is_rebound(bound) || !is_rebound(self))
            }
            (text, _) => text.is_none(),
        }
    }

    /// What a pin file says of it, short of where git has it.
    pub fn to_pin_entry(&self) -> PinnedSide {
        let needs_note = matches!(self.confidence, Confidence::Inferred | Confidence::Suspect);
        let note = self.warnings.first().filter(|first| needs_note || first.code == Code::Rebound);
        PinnedSide {
            commit: None,
            blob: None,
            absent: self.is_absent(),
            lines: self.known_text().map(|text| text.lines_hash(self.range)),
            confidence: self.confidence,
            note: note.map(|warning| warning.message.clone()),
        }
    }

    /// Adds its text to `texts`, and gives the side by which it can be shown again.
    pub(crate) fn record(&self, texts: &mut NewTexts) -> BoundSide {
        self.to_decision().record(self.reference.path.clone(), texts)
    }

    pub(super) fn new(
        role: SideRole,
        reference: &Reference,
        range: Option<Range>,
        source: Source,
        decision: Decision,
        warnings: Vec<Warning>,
    ) -> Self {
        Self {
            role,
            reference: reference.clone(),
            source,
            text: decision.text.clone(),
            range,
            commit: decision.commit.clone(),
            is_pinned: false,
            warnings,
            confidence: decision.confidence,
            decision,
        }
    }

    /// A side that has no authored text, and shows `instead`.
    pub(super) fn missing(
        role: SideRole,
        reference: &Reference,
        range: Option<Range>,
        why: NoText,
        instead: MaybeText,
        mut causes: Vec<Warning>,
    ) -> Self {
        causes.insert(0, Warning::new(Code::SnapshotMissing, NO_SNAPSHOT));
        let decision = Decision::new(Err(why), Basis::Older);
        Self {
            text: instead,
            ..Self::new(role, reference, range, Source::Workspace, decision, causes)
        }
    }

    pub(super) fn check_range(&mut self) {
        if let (Ok(text), Some(range)) = (&self.text, self.range)
            && !text.holds(self.range)
        {
            let message = format!("Line{}.", words::past_end(range, self.name(), text));
            self.doubt(Warning::new(Code::RangePastEnd, message));
        }
    }

    pub(super) fn doubt(&mut self, warning: Warning) {
        self.confidence = self.confidence.max(Confidence::Suspect);
        self.warnings.push(warning);
    }
}

fn no_text(reference: &Reference, why: NoText) -> Warning {
    Warning::new(why.code(), format!("{} {}.", reference.name(), why.predicate()))
}
