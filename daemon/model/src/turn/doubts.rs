//! What is not known of a turn. A checkpoint proves what changed, and never who changed it.

use std::collections::BTreeSet;

use super::Moment;
use crate::checkpoint::HeadMove;
use crate::warning::{Code, Warning};

pub(super) fn start_not_seen() -> Warning {
    let message = "Its start was not seen. It counts from the checkpoint before, or else from the last commit, so it may hold edits made before the prompt.";
    Warning::new(Code::StartNotSeen, message)
}

pub(super) fn end_not_seen() -> Warning {
    let message = "Its end was not seen, as happens when an agent is interrupted. It runs to a later checkpoint, so it may hold edits made after the agent stopped.";
    Warning::new(Code::EndNotSeen, message)
}

pub(super) fn interrupted() -> Warning {
    Warning::new(Code::Interrupted, "The agent was interrupted, so its work may be unfinished.")
}

pub(super) fn overlapped(agents: &BTreeSet<String>) -> Option<Warning> {
    let names = agents.iter().cloned().collect::<Vec<_>>().join(", ");
    let message = format!(
        "Another session ({names}) had a turn open in this worktree, so some of these changes may be its work."
    );
    (!agents.is_empty()).then(|| Warning::new(Code::Overlapped, message))
}

pub(super) fn late(start: &Moment, end: &Moment) -> Option<Warning> {
    let which = match (start.is_late, end.is_late) {
        (false, false) => return None,
        (true, false) => "Its first checkpoint",
        (false, true) => "Its last checkpoint",
        (true, true) => "Each of its checkpoints",
    };
    let message = format!(
        "{which} took so long that the agent was let go on, so some edits may be in the wrong one of two entries."
    );
    Some(Warning::new(Code::CheckpointLate, message))
}

/// Says so if HEAD moved by anything but a commit, since that brings changes that nobody typed.
/// `moves` are the reflog's entries from one moment to the other.
pub fn head_warning(start: &Moment, end: &Moment, moves: &[HeadMove]) -> Option<Warning> {
    let (from, to) = (&start.checkpoint.head, &end.checkpoint.head);
    if from == to {
        return None;
    }
    let mut causes: Vec<_> = moves
        .iter()
        .filter(|step| step.from.as_ref() != Some(&step.to))
        .map(HeadMove::cause)
        .filter(|cause| *cause != "commit")
        .collect();
    causes.sort_unstable();
    causes.dedup();
    let is_whole = moves.first().is_some_and(|first| first.from == *from)
        && moves.last().is_some_and(|last| Some(&last.to) == to.as_ref());
    let how = match (causes.is_empty(), is_whole) {
        (true, true) => return None,
        (true, false) => "git's reflog does not say how".to_owned(),
        (false, _) => causes.join(", "),
    };
    let [from, to] = [from, to].map(|commit| commit.as_deref().unwrap_or("nothing"));
    let message = format!(
        "HEAD moved from {from:.7} to {to:.7} ({how}), so some of these changes may have come from other commits."
    );
    Some(Warning::new(Code::HeadMoved, message))
}
