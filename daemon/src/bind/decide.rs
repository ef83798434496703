//! The binding table, as a pure function of what was observed.

use std::sync::Arc;

use debrief_proto::resolve::{Confidence, Range};

use super::{Awaited, Basis, Held, Side};
use crate::digest::Key;
use crate::path::RelPath;
use crate::store::Change;
use crate::text::{Fetched, Text};

/// Everything that bears on one file of a step that is not in its trace's manifest.
#[derive(Debug, Clone)]
pub(super) struct Evidence {
    pub(super) range: Option<Range>,
    /// The blob that the pin file names.
    pub(super) pinned: Option<Decision>,
    pub(super) claim: Option<Claimed>,
    /// If the step came from git, its text there, and the texts of the commits that reworded it.
    pub(super) committed: Option<(Decision, Vec<Fetched>)>,
    pub(super) bundled: Option<Decision>,
    /// The steps with its anchor that have left the trace, oldest first.
    pub(super) replaced: Vec<Decision>,
    /// The working file, or a diff side's revision, weighed by its times.
    pub(super) present: Decision,
    /// The texts that other traces have for the same step.
    pub(super) namesakes: Vec<Arc<Text>>,
}

/// The `commitSha` that a step arrived with.
#[derive(Debug, Clone)]
pub(super) struct Claimed {
    pub(super) commit: String,
    pub(super) shared: bool,
    /// `None` if the repository lacks the commit.
    pub(super) text: Option<Fetched>,
}

/// A text for a step, and how far it can be trusted.
#[derive(Debug, Clone)]
pub(crate) struct Decision {
    pub(crate) text: Fetched,
    pub(crate) basis: Basis,
    pub(crate) confidence: Confidence,
    pub(crate) commit: Option<String>,
    pub(crate) other: Option<Arc<Text>>,
    pub(crate) awaits: Option<Awaited>,
    /// Other lines than the step's, which came with the text.
    pub(crate) range: Option<Range>,
    /// The step whose text this was.
    pub(crate) replaces: Option<Key>,
}

impl Evidence {
    /// The first row that fits wins.
    pub(super) fn decide(&self) -> Decision {
        let own_claim = self.claim.as_ref().filter(|claim| !claim.shared);
        let decided = self
            .pinned
            .clone()
            .or_else(|| self.by_own_commit(own_claim?))
            .or_else(|| self.by_history())
            .or_else(|| self.bundled.clone())
            .or_else(|| self.by_earlier_wording())
            .unwrap_or_else(|| self.by_working_file());
        match own_claim.filter(|claim| claim.text.is_none()) {
            Some(Claimed { commit, .. }) => {
                let decided = if decided.basis == Basis::Older {
                    decided.doubted(Basis::CommitAbsent, None)
                } else {
                    decided
                };
                Decision { awaits: Some(Awaited::Claim(commit.clone())), ..decided }
            }
            None => decided,
        }
    }

    fn by_own_commit(&self, claim: &Claimed) -> Option<Decision> {
        let claimed = claim.decision()?;
        // A checkout writes a trace beside sources that are older than it, which proves nothing.
        Some(match self.present.confidence == Confidence::Exact && self.committed.is_none() {
            true if self.agree(&claimed, &self.present.text) => self.present.clone(),
            true => claimed.doubted(Basis::CommitDisputed, Some(&self.present.text)),
            false => claimed,
        })
    }

    fn by_history(&self) -> Option<Decision> {
        let (introduced, reworded) = self.committed.clone()?;
        let was_there_first = matches!(self.present.basis, Basis::Unchanged | Basis::Older)
            && self.present.text.is_ok();
        if introduced.basis == Basis::Staged
            && was_there_first
            && !self.agree(&introduced, &self.present.text)
        {
            return Some(introduced.doubted(Basis::StagedDisputed, Some(&self.present.text)));
        }
        Some(match reworded.iter().find(|later| !self.agree(&introduced, later)) {
            Some(later) => introduced.doubted(Basis::Reworded, Some(later)),
            None => introduced,
        })
    }

    /// A typo fix and a rewrite after a code change look alike, unless the lines are as they were.
    fn by_earlier_wording(&self) -> Option<Decision> {
        let known = || self.replaced.iter().rev().filter(|earlier| earlier.text.is_ok());
        if let Some(changed) = known().find(|earlier| !self.agree(earlier, &self.present.text)) {
            return Some(changed.clone().doubted(Basis::Reworded, Some(&self.present.text)));
        }
        let never_known = || Decision {
            replaces: self.replaced.last().and_then(|earlier| earlier.replaces),
            ..self.present.clone()
        };
        known().next().cloned().or_else(|| {
            (!self.replaced.is_empty()).then(|| never_known().doubted(Basis::Reworded, None))
        })
    }

    fn by_working_file(&self) -> Decision {
        let shared = self
            .claim
            .as_ref()
            .filter(|claim| claim.shared && self.present.confidence != Confidence::Exact);
        let decided = match shared.and_then(Claimed::decision) {
            Some(claimed) if self.agree(&claimed, &self.present.text) => claimed,
            Some(claimed) => claimed.doubted(Basis::CommitDisputed, Some(&self.present.text)),
            None => self.present.clone(),
        };
        match self
            .namesakes
            .iter()
            .map(|text| Ok(text.clone()))
            .find(|text| !self.agree(&decided, text))
        {
            Some(namesake) if decided.other.is_none() => {
                decided.doubted(Basis::Namesake, Some(&namesake))
            }
            _ => decided,
        }
    }

    fn agree(&self, decision: &Decision, other: &Fetched) -> bool {
        matches!((&decision.text, other), (Ok(text), Ok(other)) if text.agrees(other, decision.range.or(self.range)))
    }
}

impl Claimed {
    /// `None` unless the commit is there and has the file.
    fn decision(&self) -> Option<Decision> {
        Some(Decision::new(Ok(self.text.clone()?.ok()?), Basis::Commit).at(&self.commit))
    }
}

impl Decision {
    pub(crate) fn new(text: Fetched, basis: Basis) -> Self {
        let confidence = if text.is_ok() { basis.confidence() } else { Confidence::Missing };
        Self {
            text,
            basis,
            confidence,
            commit: None,
            other: None,
            awaits: None,
            range: None,
            replaces: None,
        }
    }

    /// Says which commit the text is from.
    pub(crate) fn at(self, commit: impl ToString) -> Self {
        Self { commit: Some(commit.to_string()), ..self }
    }

    pub(crate) fn no_surer_than(self, confidence: Confidence) -> Self {
        Self { confidence: self.confidence.max(confidence), ..self }
    }

    /// Makes it suspect, and keeps the rival text. With no text of its own, it stays as it is.
    fn doubted(self, basis: Basis, rival: Option<&Fetched>) -> Self {
        if self.text.is_err() {
            return self;
        }
        Self {
            basis,
            other: rival.and_then(|rival| rival.clone().ok()),
            ..self.no_surer_than(basis.confidence())
        }
    }

    /// Adds its texts to `change`, and gives the side that names them.
    pub(crate) fn record(self, path: Option<RelPath>, change: &mut Change) -> Side {
        let held = match &self.text {
            Ok(text) => Held::Text { text: change.keep(text), lines: text.line_count() },
            Err(flaw) => Held::Nothing { flaw: *flaw },
        };
        let other = self.other.map(|other| change.keep(&other));
        Side {
            path,
            held,
            confidence: self.confidence,
            basis: self.basis,
            commit: self.commit,
            other,
            awaits: self.awaits,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Flaw;
    use Confidence::*;

    fn text(content: &str) -> Fetched {
        Ok(Text::new(content.to_owned()))
    }

    fn on_disk(content: &str, basis: Basis) -> Evidence {
        let range = Some(Range { start_line: 1, end_line: 1, ..Range::default() });
        let present = Decision::new(text(content), basis);
        Evidence {
            range,
            present,
            pinned: None,
            claim: None,
            committed: None,
            bundled: None,
            replaced: vec![],
            namesakes: vec![],
        }
    }

    fn claim(shared: bool, text: Option<Fetched>) -> Option<Claimed> {
        Some(Claimed { commit: "abcdef0".into(), shared, text })
    }

    fn verdict(evidence: &Evidence) -> (String, Confidence, Option<String>) {
        let decided = evidence.decide();
        (
            decided.text.unwrap().content().into(),
            decided.confidence,
            decided.other.map(|other| other.content().into()),
        )
    }

    #[test]
    fn rows_win_in_their_order() {
        let mut evidence = on_disk("disk", Basis::Older);
        evidence.pinned = Some(Decision::new(text("pin"), Basis::Pin));
        evidence.claim = claim(false, Some(text("commit")));
        evidence.committed = Some((Decision::new(text("history"), Basis::History), vec![]));
        evidence.bundled = Some(Decision::new(text("bundle"), Basis::Bundle));
        evidence.replaced = vec![Decision::new(text("disk\nthen"), Basis::Unchanged)];
        let removals: [fn(&mut Evidence); 6] = [
            |_| {},
            |e| e.pinned = None,
            |e| e.claim = None,
            |e| e.committed = None,
            |e| e.bundled = None,
            |e| e.replaced.clear(),
        ];
        let winners = removals.map(|remove| {
            remove(&mut evidence);
            verdict(&evidence).0
        });
        assert_eq!(winners, ["pin", "commit", "history", "bundle", "disk\nthen", "disk"]);
    }

    #[test]
    fn an_own_commit_is_checked_against_a_proven_file() {
        let mut evidence = Evidence {
            claim: claim(false, Some(text("same\nold"))),
            ..on_disk("same\nnew", Basis::Unchanged)
        };
        assert_eq!(verdict(&evidence), ("same\nnew".into(), Exact, None));
        evidence.claim = claim(false, Some(text("other")));
        assert_eq!(verdict(&evidence), ("other".into(), Suspect, Some("same\nnew".into())));
        evidence.committed = Some((Decision::new(text("history"), Basis::History), vec![]));
        assert_eq!(verdict(&evidence), ("other".into(), Inferred, None));
    }

    #[test]
    fn an_absent_commit_falls_through_and_is_awaited() {
        let evidence = Evidence { claim: claim(false, None), ..on_disk("disk", Basis::Older) };
        assert_eq!(verdict(&evidence), ("disk".into(), Suspect, None));
        assert_eq!(evidence.decide().awaits, Some(Awaited::Claim("abcdef0".into())));
    }

    #[test]
    fn a_shared_commit_yields_to_proof() {
        let shared =
            |basis| Evidence { claim: claim(true, Some(text("commit"))), ..on_disk("disk", basis) };
        assert_eq!(verdict(&shared(Basis::Unchanged)), ("disk".into(), Exact, None));
        assert_eq!(verdict(&shared(Basis::Older)), ("commit".into(), Suspect, Some("disk".into())));
    }

    #[test]
    fn a_rewording_over_changed_lines_keeps_both_texts() {
        let mut evidence = Evidence {
            replaced: vec![Decision::new(text("old"), Basis::Unchanged)],
            ..on_disk("new", Basis::Unchanged)
        };
        assert_eq!(verdict(&evidence), ("old".into(), Suspect, Some("new".into())));
        evidence.replaced = vec![Decision::new(Err(Flaw::Absent), Basis::Unchanged)];
        assert_eq!(verdict(&evidence), ("new".into(), Suspect, None));
    }

    #[test]
    fn a_step_from_git_never_takes_the_working_file() {
        let committed = Some((Decision::new(Err(Flaw::NotInGit), Basis::Staged), vec![]));
        let decided = Evidence { committed, ..on_disk("secret", Basis::Unchanged) }.decide();
        assert!(decided.text.is_err() && decided.other.is_none());
    }
}
