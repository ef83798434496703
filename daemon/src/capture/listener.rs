//! How features hear of what capture does. Capture knows none of them.

use debrief_model::error::Error;
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_repo::view::TraceView;

/// Is called while its workspace binds nothing else, so it must not ask that workspace for a view.
pub(crate) trait Listener: Send + Sync {
    /// A trace's steps have been bound. Gives what else to record.
    fn bound(&self, _: &TraceView) -> Change {
        Change::default()
    }

    /// A new copy of a trace is about to be stored. Gives what to record before it.
    fn copying(&self, _: &TraceView) -> Option<Record> {
        None
    }

    fn changed(&self, _: TraceChange<'_>) {}
}

/// `had_steps` says whether the trace had steps when it was last read.
#[derive(Clone, Copy)]
pub(crate) enum TraceChange<'a> {
    /// It was bound or amended, and may be just as it was.
    Current {
        view: &'a TraceView,
        had_steps: bool,
    },
    Unreadable {
        path: &'a RelPath,
        error: &'a Error,
    },
    Gone {
        path: &'a RelPath,
        had_steps: bool,
    },
    /// Its manifest or its texts were replaced, and it is about to be read again.
    Invalidated(&'a RelPath),
}
