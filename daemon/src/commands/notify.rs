//! Telling subscribers of a trace when something that they can see of it has changed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use debrief_model::path::RelPath;
use debrief_model::trace::layout::{self, SUMMARY};
use debrief_proto::event::{Change, ReviewChanged, TraceChanged};
use debrief_proto::trace::TraceInfo;
use debrief_repo::view::TraceView;
use debrief_system::platform::Stamp;
use parking_lot::Mutex;

use super::{describe, thread};
use crate::capture::{Listener, TraceChange};

/// Whoever has subscribed.
pub(crate) trait Audience: Send + Sync {
    /// Tells those who follow `root`. The change is described only if someone does.
    fn publish(&self, root: &str, describe: &dyn Fn() -> TraceChanged);
    fn publish_review(&self, change: &ReviewChanged);
}

pub(super) struct Notifier {
    root: PathBuf,
    audience: Arc<dyn Audience>,
    /// A hash of what subscribers were last told of each trace.
    told: Mutex<HashMap<RelPath, u64>>,
}

impl Notifier {
    pub(super) fn new(root: &Path, audience: Arc<dyn Audience>) -> Self {
        Self { root: root.to_owned(), audience, told: Mutex::default() }
    }

    fn publish(&self, path: &RelPath, change: Change, info: impl Fn() -> Option<TraceInfo>) {
        let workspace = self.root.display().to_string();
        self.audience.publish(&workspace, &|| TraceChanged {
            workspace: workspace.clone(),
            name: layout::name(path),
            path: path.to_string(),
            change,
            info: info(),
        });
    }
}

impl Listener for Notifier {
    fn changed(&self, change: TraceChange<'_>) {
        match change {
            TraceChange::Current { view, .. }
                if view.file.is_blank() || !layout::is_managed(&view.path) => {}
            TraceChange::Current { view, had_steps } => {
                let now = visible_state(view);
                let told = self.told.lock().insert(view.path.clone(), now);
                if told != Some(now) {
                    let change =
                        if told.is_none() && !had_steps { Change::Added } else { Change::Changed };
                    self.publish(&view.path, change, || Some(describe::info(view)));
                }
            }
            TraceChange::Unreadable { path, error } => {
                self.publish(path, Change::Changed, || {
                    Some(describe::unreadable(&self.root, path, error))
                });
            }
            TraceChange::Gone { path, had_steps } => {
                if self.told.lock().remove(path).is_some() || had_steps {
                    self.publish(path, Change::Removed, || None);
                }
            }
            TraceChange::Invalidated(path) => drop(self.told.lock().remove(path)),
        }
    }
}

/// A hash of all that a client's picture of the trace depends on.
fn visible_state(view: &TraceView) -> u64 {
    let time = |path: RelPath| Stamp::at(&path.unchecked(&view.context.root)).map(|it| it.changed);
    let beside = [
        layout::pin_file(&view.path),
        layout::fingerprint_file(&view.path),
        view.path.sibling(SUMMARY),
    ]
    .map(time);
    let commit = view.companions.commit.as_ref().map(|claim| &claim.commit);
    let mut hasher = DefaultHasher::new();
    (view.stamp.changed, view.stamp.size, beside, commit).hash(&mut hasher);
    (view.manifest.history.len(), view.manifest.read, view.file.version()).hash(&mut hasher);
    view.companions.metadata.get("title").and_then(|title| title.as_str()).hash(&mut hasher);
    for own in describe::on_trace(view, &thread::store::open(&view.context)) {
        (&own.thread.name, own.thread.messages.len(), own.thread.state()).hash(&mut hasher);
    }
    hasher.finish()
}
