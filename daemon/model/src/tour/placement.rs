//! Which text a step of a tour was written for. It is never exact, and never a guess.

use std::sync::Arc;

use super::pattern::locate;
use super::{Anchor, Step};
use crate::binding::{Basis, CommittedText, Decision, History, SourceTimes};
use crate::confidence::Confidence;
use crate::dating::FileTime;
use crate::pin_file::PinnedSide;
use crate::text::{MaybeText, NoText, Range, Text};
use crate::words::{FETCH_ALL_OBJECTS, short};

/// Where a step's file was looked for, and what was there.
pub enum Found {
    /// The tour carries the text.
    Embedded(Arc<Text>),
    /// It was not looked for.
    Refused(NoText),
    /// Git ignores the working file.
    Ignored,
    /// The commit that the tour's `ref` names.
    AtRef(CommittedText),
    /// The commits that added the step to its tour, and reworded it.
    InHistory(History),
    /// The tour gives no folder, and this many files of the commit have that name.
    Ambiguous { commit: String, files: usize, is_ref: bool },
    OnDisk {
        text: MaybeText,
        times: SourceTimes,
        /// When the tour was saved, if it is in the workspace.
        tour_saved: Option<FileTime>,
        /// HEAD, if it has the same text.
        commit: Option<String>,
    },
}

/// A step's text and lines, and how they were found.
pub struct Placement {
    pub range: Option<Range>,
    /// How it was found, or why it is in doubt.
    pub note: String,
    decision: Decision,
}

impl Placement {
    /// `unknown_ref` is the tour's `ref`, if the repository does not have it.
    pub fn of(step: &Step, path: &str, found: Found, unknown_ref: Option<&str>) -> Self {
        let unknown_ref = unknown_ref.filter(|_| !matches!(found, Found::Embedded(_)));
        let placed = Self::in_file(step, path, found).anchored(&step.anchor);
        match unknown_ref {
            Some(name) => placed.doubted(format!(
                "The tour was written for `{name}`, which this repository does not have."
            )),
            None => placed,
        }
    }

    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    pub fn confidence(&self) -> Confidence {
        self.decision.confidence
    }

    /// What a pin file says of it. `blob` is its text's id in git.
    pub fn to_pin_entry(&self, blob: Option<String>) -> PinnedSide {
        let lines = self.decision.text.as_ref().ok().map(|text| text.lines_hash(self.range));
        let entry = PinnedSide::new(lines, self.decision.confidence, Some(self.note.clone()));
        PinnedSide { commit: self.decision.commit.clone(), blob, ..entry }
    }

    fn in_file(step: &Step, path: &str, found: Found) -> Self {
        match found {
            Found::Embedded(text) => Self::new(path, Ok(text), None, "as the tour embeds it"),
            Found::Refused(why) => Self::new(path, Err(why), None, ""),
            Found::Ignored => Self {
                note: format!("git ignores {path}, so its text is not imported."),
                ..Self::new(path, Err(NoText::Excluded), None, "")
            },
            Found::AtRef(committed) => Self::in_commit(path, &committed, true),
            Found::InHistory(history) => Self::by_history(step, path, history),
            Found::Ambiguous { commit, files, is_ref } => {
                let place = place(&commit, is_ref);
                Self {
                    note: format!(
                        "{path} has no folder, and {files} files have that name {place}."
                    ),
                    ..Self::new(path, Err(NoText::NotInGit), None, "")
                }
            }
            Found::OnDisk { text, times, tour_saved, commit } => {
                let placed = Self::new(path, text, commit, "on disk when the tour was imported");
                match tour_saved {
                    Some(saved) if times.file <= saved && !times.unsteady => placed,
                    Some(_) => placed.doubted(format!(
                        "This step has no history in git, and {path} changed after the tour was saved."
                    )),
                    None => placed.doubted(format!(
                        "The tour is outside the workspace, so nothing says which version of {path} it means."
                    )),
                }
            }
        }
    }

    fn by_history(step: &Step, path: &str, mut history: History) -> Self {
        for version in [&mut history.introduced].into_iter().chain(&mut history.reworded) {
            version.range =
                version.text.as_ref().ok().and_then(|text| locate(&step.anchor, text).ok()?);
        }
        let (decision, rewording) = history.decide();
        let mut placed = Self::in_commit(path, &history.introduced, false);
        if history.is_cut_short {
            let fetch =
                if history.is_partial_clone { FETCH_ALL_OBJECTS } else { "git fetch --unshallow" };
            placed.note = format!(
                "This clone's history ends at {}, and the step may be older. Run `{fetch}`, and import the tour again.",
                short(&history.introduced.commit)
            );
        } else if let Some(later) = rewording {
            placed.note = format!(
                "This step was reworded in {} after its lines changed, so it may mean the old text or the new.",
                short(&later.commit)
            );
        }
        placed.decision = Decision {
            other: decision.other,
            ..placed.decision.no_surer_than(decision.confidence)
        };
        placed
    }

    fn in_commit(path: &str, committed: &CommittedText, is_ref: bool) -> Self {
        let CommittedText { commit, text, .. } = committed.clone();
        let text = text.map_err(|why| if why == NoText::NotInGit { NoText::Absent } else { why });
        let place = place(&commit, is_ref);
        Self::new(path, text, Some(commit), &place)
    }

    fn new(path: &str, text: MaybeText, commit: Option<String>, place: &str) -> Self {
        let note = match &text {
            Ok(_) => format!("This is the file {place}"),
            Err(why) => format!("{path} {} {place}", why.predicate()),
        };
        let commit = commit.filter(|_| text.is_ok());
        let decision = Decision::new(text, Basis::Pin).no_surer_than(Confidence::Inferred);
        Self { range: None, note: format!("{}.", note.trim_end()), decision: decision.at(commit) }
    }

    /// Finds the step's lines in the text.
    fn anchored(self, anchor: &Anchor) -> Self {
        let range = match (anchor, &self.decision.text) {
            (_, Ok(text)) => locate(anchor, text),
            (Anchor::Lines(range), Err(_)) => Ok(Some(*range)),
            (_, Err(_)) => Ok(None),
        };
        match range {
            Ok(range) if self.decision.text.as_ref().is_ok_and(|text| !text.holds(range)) => {
                let note = format!("The step is past the end of its file. {}", self.note);
                Self { range, ..self.doubted(note) }
            }
            Ok(range) => Self { range, ..self },
            Err(cause) => {
                let note = format!("No line is highlighted: {cause}. {}", self.note);
                self.doubted(note)
            }
        }
    }

    /// The first reason for doubt stands.
    fn doubted(self, note: String) -> Self {
        if self.decision.confidence.is_in_doubt() {
            return self;
        }
        Self { decision: self.decision.no_surer_than(Confidence::Suspect), note, ..self }
    }
}

fn place(commit: &str, is_ref: bool) -> String {
    let which =
        if is_ref { "the tour's `ref`" } else { "the commit that added this step to its tour" };
    format!("in {}, {which}", short(commit))
}
