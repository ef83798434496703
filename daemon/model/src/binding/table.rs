//! The binding table of `docs/binding.md`, row by row. The first row that fits wins.

use super::{
    Awaited, Basis, BundledText, ClaimedText, CommittedText, Decision, Evidence, FromGit, History,
    PinnedText, Present, SourceTimes,
};
use crate::confidence::Confidence;
use crate::dating::FileTime;
use crate::text::{MaybeText, NoText};

impl Evidence<'_> {
    pub fn decide(&self) -> Decision {
        if let Some(earlier) = self.row_2_bound_before() {
            return earlier;
        }
        if self.is_excluded {
            return Decision::new(Err(NoText::Excluded), Basis::Older);
        }
        let present = self.rows_7_and_9_to_11_present();
        let decided = self
            .row_1_pinned()
            .or_else(|| self.row_3_own_commit(&present))
            .or_else(|| self.row_4_from_git(&present))
            .or_else(|| self.row_5_bundled())
            .or_else(|| self.row_6_reworded(&present))
            .unwrap_or_else(|| self.against_other_traces(self.row_8_shared_commit(present)));
        self.awaiting_own_commit(decided)
    }

    /// Whether a tool brought the step, or git had it before the trace was as it is now.
    pub fn is_from_elsewhere(&self) -> bool {
        self.timing.is_by_tool() || (self.from_git.is_some() && !self.was_added_as_is)
    }

    /// A pin also outranks a binding that was made before it: `shown` sees to that.
    fn row_1_pinned(&self) -> Option<Decision> {
        let PinnedText { entry, text, commit } = self.pinned.clone()?;
        let basis = if entry.side.absent { Basis::NoFile } else { Basis::Pin };
        let decision = Decision::new(Ok(text), basis).no_surer_than(entry.side.confidence);
        let range = entry.range.filter(|range| Some(*range) != self.range);
        let (pointers, path) = (entry.side.pointers.clone(), entry.side.path.clone());
        Some(Decision { range, pointers, path, ..decision.at(commit) })
    }

    /// A binding stands, unless it was made for want of something that git may have now.
    fn row_2_bound_before(&self) -> Option<Decision> {
        self.earlier.clone().filter(|earlier| earlier.awaits.is_none())
    }

    fn row_3_own_commit(&self, present: &Decision) -> Option<Decision> {
        let claimed = self.claim.as_ref().filter(|claim| !claim.shared)?.decision()?;
        // A checkout writes a trace beside sources that are older than it, which proves nothing.
        Some(match present.confidence == Confidence::Exact && self.in_git(present).is_none() {
            true if self.agree(&claimed, &present.text) => present.clone(),
            true => claimed.doubted(Basis::CommitDisputed, Some(&present.text)),
            false => claimed,
        })
    }

    fn row_4_from_git(&self, present: &Decision) -> Option<Decision> {
        Some(match self.in_git(present)? {
            FromGit::Committed(history) => history.decide().0,
            FromGit::OtherCommits { oldest, later } => {
                let oldest = oldest.decide().0;
                let mut later = later.iter().map(|history| &history.introduced.text);
                match later.find(|text| !self.agree(&oldest, text)) {
                    Some(other) => oldest.doubted(Basis::CommitsDisputed, Some(other)),
                    None => oldest,
                }
            }
            FromGit::Staged(text) if self.timing.is_by_tool() => {
                Decision::new(text.clone(), Basis::PutByTool)
            }
            FromGit::Staged(text) => {
                let staged = Decision::new(text.clone(), Basis::Staged);
                let was_there_first = matches!(present.basis, Basis::Unchanged | Basis::Older)
                    && present.text.is_ok();
                match was_there_first && !self.agree(&staged, &present.text) {
                    true => staged.doubted(Basis::StagedDisputed, Some(&present.text)),
                    false => staged,
                }
            }
            FromGit::Ref(Some(then)) => then.decision(Basis::MovedRef),
            FromGit::Ref(None) => Decision { basis: Basis::MovedRef, ..present.clone() }
                .no_surer_than(Basis::MovedRef.confidence()),
        })
    }

    fn row_5_bundled(&self) -> Option<Decision> {
        let names_its_commit =
            matches!(self.present, Present::Revision { text: Ok(_), moved: None, .. });
        let BundledText { text, recorded, range } =
            self.bundled.clone().filter(|_| !names_its_commit && self.earlier.is_none())?;
        let decision = Decision { range, ..Decision::new(Ok(text), Basis::Bundle) };
        Some(decision.no_surer_than(recorded.unwrap_or(Confidence::Exact)))
    }

    /// A typo fix and a rewrite after a code change look alike, unless the lines are as they were.
    fn row_6_reworded(&self, present: &Decision) -> Option<Decision> {
        let last = self.replaced.last().filter(|_| self.earlier.is_none())?;
        let known = || self.replaced.iter().rev().filter(|earlier| earlier.text.is_ok());
        if let Some(changed) = known().find(|earlier| !self.agree(earlier, &present.text)) {
            return Some(changed.clone().doubted(Basis::Reworded, Some(&present.text)));
        }
        let never_known = Decision { replaces: last.replaces, ..present.clone() };
        let kept = known().next().cloned().unwrap_or(never_known.doubted(Basis::Reworded, None));
        Some(if self.timing.is_by_tool() { kept.doubted(Basis::PutByTool, None) } else { kept })
    }

    /// The working file, or a diff side's revision, weighed by its times.
    fn rows_7_and_9_to_11_present(&self) -> Decision {
        if let Some(captured) = self.captured_before() {
            return Decision { awaits: None, ..captured.clone() };
        }
        match self.present.clone() {
            Present::Outside => Decision::new(Err(NoText::Outside), Basis::Older),
            Present::File { text: Ok(working), earlier_step: Some((side, text)), .. }
                if working.id() != text.id() =>
            {
                Decision::new(Ok(text), Basis::EarlierStep).no_surer_than(side.confidence)
            }
            Present::File { text, times, .. } => Decision::new(text, self.weigh_file(times)),
            Present::Revision { commit, text, moved } => {
                Decision::new(text, self.weigh_revision(moved)).at(Some(commit))
            }
            Present::UnknownRevision(awaits) => {
                Decision { awaits, ..Decision::new(Err(NoText::UnknownRevision), Basis::Ref) }
            }
        }
    }

    /// The clock is coarse, so a tie proves nothing.
    fn weigh_file(&self, source: SourceTimes) -> Basis {
        let (absent_until, is_single) = (self.timing.absent_until(), self.timing.is_single_write());
        let is_before = |time| self.is_before_step(time);
        // Swapping a folder leaves the times of its files alone.
        let is_tied = is_single && Some(source.folders) == absent_until;
        let same_folders = is_before(source.folders) || (is_tied && is_before(source.folders - 1));
        let unread = self.timing.unread();
        if self.timing.is_by_tool() {
            Basis::PutByTool
        } else if source.unsteady || source.file > self.timing.written() {
            Basis::Newer
        } else if unread.is_some_and(|span| span.is_certain && span.surrounds(source.file)) {
            Basis::ChangedBetweenSteps
        } else if is_before(source.file) {
            if same_folders { Basis::Unchanged } else { Basis::Older }
        } else if !is_single && !self.is_last_step && Some(source.file) > self.timing.born() {
            Basis::ChangedBetweenSteps
        } else {
            Basis::Older
        }
    }

    fn weigh_revision(&self, moved: Option<FileTime>) -> Basis {
        match (moved, self.timing.absent_until()) {
            (None, _) => Basis::Revision,
            (Some(_), _) if self.timing.is_by_tool() => Basis::MovedRef,
            (Some(moved), _) if self.is_before_step(moved) => Basis::Revision,
            (Some(moved), None) if moved <= self.timing.written() => Basis::Ref,
            _ => Basis::MovedRef,
        }
    }

    /// Whether a change at this time provably came before the step existed.
    fn is_before_step(&self, time: FileTime) -> bool {
        Some(time) < self.timing.absent_until()
            && !self.timing.unread().is_some_and(|span| span.contains(time))
    }

    /// It stands between rows 7 and 9: proof outranks it, and it outranks a guess.
    fn row_8_shared_commit(&self, present: Decision) -> Decision {
        let shared = self.claim.as_ref().filter(|claim| claim.shared);
        match shared.and_then(ClaimedText::decision) {
            _ if present.confidence == Confidence::Exact => present,
            Some(claimed) if self.agree(&claimed, &present.text) => claimed,
            Some(claimed) => claimed.doubted(Basis::CommitDisputed, Some(&present.text)),
            None => present,
        }
    }

    /// A step that another trace binds to other lines is suspect.
    fn against_other_traces(&self, decided: Decision) -> Decision {
        let mut others = self.elsewhere.iter().map(|text| Ok(text.clone()));
        match others.find(|text| !self.agree(&decided, text)) {
            Some(other) if decided.other.is_none() && self.earlier.is_none() => {
                decided.doubted(Basis::BoundElsewhere, Some(&other))
            }
            _ => decided,
        }
    }

    /// Where the repository lacks the commit of row 3, row 9 is suspect, and all is tried again.
    fn awaiting_own_commit(&self, decided: Decision) -> Decision {
        let Some(ClaimedText { commit, shared: false, text: None }) = &self.claim else {
            return decided;
        };
        let decided = match decided.basis {
            Basis::Older => decided.doubted(Basis::CommitAbsent, None),
            _ => decided,
        };
        Decision { awaits: Some(Awaited::Claim(commit.clone())), ..decided }
    }

    /// On a second try, what was captured on the first stands for the working file.
    fn captured_before(&self) -> Option<&Decision> {
        self.earlier.as_ref().filter(|earlier| earlier.commit.is_none() && earlier.text.is_ok())
    }

    /// A step that was captured here, and committed since, did not come out of git.
    fn in_git(&self, present: &Decision) -> Option<&FromGit> {
        let is_proven = self.was_added_as_is && present.confidence == Confidence::Exact;
        self.from_git.as_ref().filter(|_| self.captured_before().is_none() && !is_proven)
    }

    fn agree(&self, decision: &Decision, other: &MaybeText) -> bool {
        let range = decision.range.or(self.range);
        matches!((&decision.text, other), (Ok(text), Ok(other)) if text.agrees(other, range))
    }
}

impl History {
    /// Row 4, for traces and tours alike. Also gives the rewording that raised a doubt, if one did.
    pub(crate) fn decide(&self) -> (Decision, Option<&CommittedText>) {
        let first = &self.introduced;
        let basis = match (self.is_cut_short, self.is_partial_clone) {
            (true, true) => Basis::PartialClone,
            (true, false) => Basis::Shallow,
            (false, _) => Basis::History,
        };
        let decision = Decision { awaits: self.awaits.clone(), ..first.decision(basis) };
        let differs = |later: &&CommittedText| match (&first.text, &later.text) {
            (Ok(text), Ok(other)) => {
                !text.highlighted(first.range).eq(other.highlighted(later.range))
            }
            (text, _) => text.is_ok(),
        };
        let Some(later) = self.reworded.iter().find(differs) else {
            return (decision, None);
        };
        // `rebind` offers the other text at the step's own line numbers.
        let other = Some(&later.text).filter(|_| later.range == first.range);
        (decision.doubted(Basis::Reworded, other), Some(later))
    }
}

impl CommittedText {
    fn decision(&self, basis: Basis) -> Decision {
        Decision::new(self.text.clone(), basis).at(Some(self.commit.clone()))
    }
}

impl ClaimedText {
    /// `None` unless the commit is there and has the file.
    fn decision(&self) -> Option<Decision> {
        let text = self.text.clone()?.ok()?;
        Some(Decision::new(Ok(text), Basis::Commit).at(Some(self.commit.clone())))
    }
}
