//! One file of a step, as a reader gets it.

use std::sync::Arc;

use super::Texts;
use crate::binding::{Basis, BoundSide, Decision};
use crate::confidence::Confidence;
use crate::follow::{Fingerprint, Placement, Pointers, carry_pointers};
use crate::text::{MaybeText, NewTexts, NoText, Range, Text};
use crate::trace::{Event, Reference, SideRole};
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
    pub pointers: Pointers,
    /// Set if the text is partial, to the lines that are known. The others are empty.
    pub known: Option<Vec<Range>>,
    pub commit: Option<String>,
    /// Whether the trace's pin covers it, even if git cannot supply it now.
    pub is_pinned: bool,
    pub warnings: Vec<Warning>,
    /// The fingerprint of the file that its author saw, where this is another text.
    pub(super) original: Option<Fingerprint>,
    pub(super) confidence: Confidence,
    /// The decision that the text rests on, before any fault of the step itself.
    pub(super) decision: Decision,
}

/// Where a text is served from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Git,
    Snapshot,
    Workspace,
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

    pub fn is_partial(&self) -> bool {
        self.known.is_some()
    }

    /// What to call the version that is shown.
    pub fn origin(&self) -> String {
        match (self.source, self.commit.as_deref().map(words::short)) {
            _ if self.is_partial() => "Excerpt".to_owned(),
            (Source::Git, Some(commit)) if self.is_pinned => format!("Pinned ({commit})"),
            (Source::Git, Some(commit)) => format!("Commit {commit}"),
            (Source::Git, None) if self.is_pinned => "Pinned".to_owned(),
            (Source::Snapshot, Some(commit)) => format!("Snapshot of {commit}"),
            (Source::Git | Source::Snapshot, _) => "Snapshot".to_owned(),
            (Source::Workspace, _) => "Workspace".to_owned(),
        }
    }

    pub fn placement(&self) -> Placement {
        Placement { range: self.range, pointers: self.pointers.clone() }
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

    /// The working file at the same line numbers.
    #[must_use]
    pub fn in_workspace(self, texts: &dyn Texts) -> Self {
        let (text, drift) = (self.working_text(texts), self.drift(texts));
        let mut side = Self { source: Source::Workspace, commit: None, text, known: None, ..self };
        side.warnings.retain(|warning| warning.code != Code::Excerpt);
        side.warnings.insert(0, Warning::new(Code::WorkspaceMode, WORKSPACE_MODE));
        match side.text {
            Err(why) if !side.confidence.is_missing() => {
                side.confidence = Confidence::Missing;
                side.warnings.push(no_text(&side.reference, why));
            }
            Ok(_) if drift.lines_changed => {
                let message =
                    "The working file has other text at these lines than their author saw.";
                side.doubt(Warning::new(Code::LinesChanged, message));
            }
            _ => {}
        }
        side
    }

    /// Takes on the doubts of another step that shows the same text.
    pub fn share_doubts(&mut self, other: Self) {
        self.confidence = self.confidence.max(other.confidence);
        warning::add_new(&mut self.warnings, other.warnings);
    }

    /// The decision by which a binding would show this without the pin file. None keeps an excerpt.
    pub fn to_decision(&self) -> Decision {
        if self.is_partial() {
            return Decision::new(Err(NoText::NotInGit), Basis::Pin);
        }
        let (pointers, path) = (self.pointers.clone(), self.reference.path.clone());
        Decision { pointers, path, ..self.decision.clone() }
    }

    /// The decision for a text that the user chose in its place. `None` is a diff's absent side.
    pub fn rebound_to(
        &self,
        event: &Event,
        text: Option<Arc<Text>>,
        range: Option<Range>,
        commit: Option<String>,
    ) -> Decision {
        // Other lines in the place of doubtful ones are what the narration meant all along.
        let is_source = |(old, new): &(&Arc<Text>, &Arc<Text>)| {
            !self.confidence.is_in_doubt() || old.highlighted(self.range).eq(new.highlighted(range))
        };
        let texts = self.known_text().zip(text.as_ref()).filter(|_| self.role == SideRole::Shown);
        let pointers = texts.filter(is_source).map(|(old, new)| match old.agrees(new, None) {
            true => self.pointers.clone(),
            false => carry_pointers(old, &self.placement(), new, range, &event.pointed_lines()),
        });
        let (pointers, path) = (pointers.unwrap_or_default(), self.reference.path.clone());
        Decision { pointers, path, ..Decision::chosen(text, commit) }
    }

    /// Whether `bound` shows the same lines as surely, so that nothing is lost with the pin file.
    pub fn is_kept_by(&self, bound: &Self) -> bool {
        let is_rebound = |side: &Self| side.decision.basis == Basis::Rebound;
        match (self.known_text(), bound.known_text()) {
            (Some(_), Some(own))
                if self.original.as_ref().is_some_and(|it| it.is_of(own))
                    && self.range.is_none() =>
            {
                true
            }
            (Some(text), Some(own)) => {
                let is_followed = self.original.as_ref().is_some_and(|it| it.is_of(own));
                text.highlighted(self.range).eq(own.highlighted(bound.range))
                    && (self.range == bound.range || is_followed)
                    && bound.confidence <= self.confidence
                    && (is_rebound(bound) || !is_rebound(self))
            }
            (text, _) => text.is_none(),
        }
    }

    /// Adds its text to `texts`, and gives the side by which it can be shown again.
    pub(crate) fn record(&self, texts: &mut NewTexts) -> BoundSide {
        self.decision.clone().record(self.reference.path.clone(), texts)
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
            pointers: Pointers::default(),
            known: None,
            original: None,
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
            // Its author's machine has said the same, in the note of its fingerprint.
            self.warnings.retain(|warning| warning.message != message);
            self.doubt(Warning::new(Code::RangePastEnd, message));
        }
    }

    pub(super) fn check_pointers(&mut self, event: &Event) {
        let mut dropped = self.pointers.dropped().peekable();
        let written = dropped.peek().map(|_| event.pointed_lines()).unwrap_or_default();
        let dropped = dropped.filter(|line| written.binary_search(line).is_ok());
        let marks: Vec<_> = dropped.map(|line| format!("[line:{line}]")).collect();
        if !marks.is_empty() {
            let message = format!(
                "What the narration points at with {} is not found in this text, and is not marked.",
                marks.join(", ")
            );
            let warning = Warning::new(Code::PointerDropped, message);
            // Whoever rebound the step was told, and took these lines all the same.
            let is_accepted = self.decision.basis == Basis::Rebound;
            self.warnings.push(if is_accepted { warning.into_note() } else { warning });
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
