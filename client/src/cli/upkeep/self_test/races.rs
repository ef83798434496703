//! Ways in which a source can change just as a step about it is saved.

use std::time::Duration;

use debrief_proto::agent::HookEvent;
use serde::Serialize;

use super::trial::Trial;
use crate::Result;

/// Far less than a model takes between two calls of its tools.
const PAUSE: Duration = Duration::from_millis(100);

/// The least that a race's steps may come to. None may ever be exact with other text.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Demand {
    Exact,
    /// The author's text, or a warning.
    RightOrFlagged,
    /// The files' times do not show the edit, so the step may be inferred with other text.
    NotWronglyExact,
}

type Race = (&'static str, Demand, fn(&mut Trial<'_>) -> Result<()>);

pub(super) const RACES: [Race; 12] = [
    ("an agent with hooks edits at once", Demand::Exact, |it| {
        for _ in 0..2 {
            it.edit()?.hook(HookEvent::OtherWrite)?.tick().append()?.hook(HookEvent::AfterWrite)?;
        }
        it.edit().map(drop)
    }),
    ("an agent records, and edits at once", Demand::Exact, |it| {
        it.edit()?.record()?.edit()?.record()?.edit().map(drop)
    }),
    ("an edit comes 100 ms after the step", Demand::RightOrFlagged, |it| {
        it.edit()?.wait(PAUSE).append()?.wait(PAUSE).tick().edit().map(drop)
    }),
    ("an edit comes at the next tick", Demand::RightOrFlagged, |it| {
        it.edit()?.tick().append()?.tick().edit().map(drop)
    }),
    ("steps and edits take turns", Demand::RightOrFlagged, |it| {
        (0..3).try_for_each(|_| it.tick().edit()?.tick().append().map(drop))
    }),
    ("the trace is rewritten after an edit", Demand::RightOrFlagged, |it| {
        it.edit()?.tick().append()?.tick().edit()?.tick().rewrite().map(drop)
    }),
    ("the trace is renamed into place after an edit", Demand::RightOrFlagged, |it| {
        it.edit()?.tick().draft()?.tick().edit()?.tick().place_draft().map(drop)
    }),
    ("the source is replaced by a rename", Demand::RightOrFlagged, |it| {
        it.edit()?.prepare_other()?.tick().append()?.tick().swap_file().map(drop)
    }),
    ("an edit sets the source's time back", Demand::RightOrFlagged, |it| {
        it.edit()?.tick().append()?.tick().edit_unnoticed().map(drop)
    }),
    ("the daemon is down for the step and the edit", Demand::RightOrFlagged, |it| {
        it.edit()?.stop()?.tick().append()?.tick().edit()?.start().map(drop)
    }),
    ("the source's folder is swapped", Demand::NotWronglyExact, |it| {
        it.edit()?.prepare_other()?.tick().append()?.tick().swap_folder().map(drop)
    }),
    ("an edit comes within the same tick", Demand::NotWronglyExact, |it| {
        it.edit()?.tick().append()?.edit().map(drop)
    }),
];
