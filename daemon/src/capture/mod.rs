//! From a write under `.debrief/` to a view of its trace that commands can answer from.
//!
//! `watch` hears the write. `observe` reads the trace and its sources at once. `bind` records what
//! was read, in order, and settles a trace once its writes pause. `edit` makes the daemon's own
//! changes to traces. A [`Workspace`] runs these parts, and tells its [`Listener`]s what they did.

mod bind;
mod deletions;
mod edit;
mod listener;
mod lookup;
mod observe;
mod registry;
mod views;
mod watch;
mod workspace;

pub(crate) use bind::Paused;
pub(crate) use edit::Editing;
pub(crate) use listener::{Listener, TraceChange};
pub(crate) use lookup::OpenedWorkspace;
pub(crate) use registry::Workspaces;
pub(crate) use workspace::Workspace;
