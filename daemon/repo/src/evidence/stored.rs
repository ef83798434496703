//! The object that a repository has for a trace, by which a tool's write is told from an author's.

use debrief_model::dating::TraceObject;
use debrief_system::platform::Stamp;

use crate::git::{Git, ObjectId};
use crate::trace_files::read_beside;
use crate::view::TraceView;

/// How many bytes are hashed in search of a state that the trace had before steps were appended.
const EARLIER_STATE_BUDGET: usize = 256 << 10;

/// A trace's bytes, looked up in its repository.
#[derive(Default)]
pub struct StoredTrace {
    /// The ids that the whole trace has as a blob, whether or not that exists.
    ids: Vec<ObjectId>,
    whole: Option<Found>,
    /// A state that it had before steps were appended, and how many steps that has.
    earlier: Option<(Found, usize)>,
}

#[derive(Clone, Copy)]
struct Found {
    id: ObjectId,
    object: TraceObject,
}

impl StoredTrace {
    /// Unless one write made the trace, steps may have been appended to what a tool wrote.
    pub fn find(git: &Git<'_>, view: &TraceView, is_single_write: bool) -> Self {
        let look_up = |ids: &[ObjectId], is_whole| {
            let id = ids.iter().copied().find(|id| git.has(*id))?;
            let is_staged = git.staged(&view.path) == Some(id);
            Some(Found {
                id,
                object: TraceObject { stored: git.stored_time(id), is_staged, is_whole },
            })
        };
        let ids = git.blob_ids(&view.file.bytes);
        let whole = look_up(&ids, true).or_else(|| look_up(&git.blob_ids(&grown(view)?), true));
        let is_older = whole.is_some_and(|it| it.object.stored < Some(view.stamp.changed));
        let earlier = (!is_single_write && !is_older).then(|| earlier_states(view));
        let earlier = earlier
            .into_iter()
            .flatten()
            .find_map(|(state, steps)| Some((look_up(&git.blob_ids(state), false)?, steps)));
        Self { ids, whole, earlier }
    }

    /// The first object to hold the step at this position, or for 0 any step.
    pub fn object(&self, position: usize) -> Option<TraceObject> {
        self.found(position).map(|found| found.object)
    }

    pub(super) fn blob(&self) -> Option<ObjectId> {
        self.found(0).map(|found| found.id)
    }

    fn found(&self, position: usize) -> Option<Found> {
        self.earlier.filter(|(_, steps)| position <= *steps).map(|(found, _)| found).or(self.whole)
    }

    /// Whether a blob is the trace as it is now.
    pub(super) fn is_whole_trace(&self, blob: Option<ObjectId>) -> bool {
        blob.is_some_and(|blob| self.ids.contains(&blob))
    }
}

/// The trace as it is now, if it has grown since it was read: a tool writes a long one in pieces.
fn grown(view: &TraceView) -> Option<Vec<u8>> {
    let root = &view.context.root;
    Stamp::at(&view.path.unchecked(root)).filter(|now| now.size > view.file.bytes.len() as u64)?;
    let now = read_beside(root, &view.path).ok()??.bytes;
    now.starts_with(&view.file.bytes).then_some(now)
}

/// The trace up to each new step that more follows, longest first, with its number of steps.
fn earlier_states(view: &TraceView) -> impl Iterator<Item = (&[u8], usize)> {
    let (bytes, mut hashed) = (&view.file.bytes, 0);
    let first_new = view.file.code_steps().find(|event| view.binding(event).is_none());
    let new = first_new.map_or(&[][..], |first| &view.file.events[first.index - 1..]);
    let states = new.iter().rev().filter_map(|event| {
        let end = event.span.end + memchr::memchr(b'\n', bytes.get(event.span.end..)?)?;
        (end + 1 < bytes.len()).then(|| (&bytes[..=end], event.index))
    });
    states.take_while(move |(state, _)| {
        hashed += state.len();
        hashed <= EARLIER_STATE_BUDGET
    })
}
