//! The workspaces that are watched, and the file that remembers them across restarts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use debrief_model::dating::FileTime;
use debrief_model::error::{Error, Result};
use debrief_model::trace::layout::DEBRIEF;
use debrief_model::warning::{Code, Warning};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::root::find_root;
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::paths::Canonical;
use debrief_system::platform::Access;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::watch::Watcher;
use super::workspace::Services;
use super::{Listener, OpenedWorkspace, Workspace};
use crate::config::Config;

/// A daemon that starts forgets the workspaces that have been gone for this long.
const ABSENCE_LIMIT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Gives the listeners for the workspace at a root.
pub(crate) type Listeners = Box<dyn Fn(&Path) -> Vec<Box<dyn Listener>> + Send + Sync>;

pub(crate) struct Workspaces {
    services: Arc<Services>,
    listeners: Listeners,
    watched: Mutex<BTreeMap<PathBuf, Arc<Workspace>>>,
    file: PathBuf,
    /// Held while the file is written. It has what the file should have, and why it has not.
    remembered: Mutex<(Remembered, Option<Error>)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    /// Each root, with its scan time if it has no store to keep that in.
    workspaces: BTreeMap<String, Option<FileTime>>,
    /// The roots that were gone when they were last looked for, and since when.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    absent: BTreeMap<String, Timestamp>,
}

impl Workspaces {
    /// Starts watching the workspaces that were watched before, and catching up with them.
    pub(crate) fn restore(state_dir: &Path, config: Arc<Config>, listeners: Listeners) -> Self {
        // Events name paths without symlinks.
        let markers =
            state_dir.canonical().unwrap_or_else(|_| state_dir.to_owned()).join("cookies");
        let services = Arc::new(Services {
            watcher: Arc::new(Watcher::new(markers)),
            stores: Default::default(),
            config,
        });
        let file = state_dir.join("workspaces.json");
        let read = optional(std::fs::read(&file)).and_then(|bytes| {
            Ok(bytes.map(|bytes| serde_json::from_slice::<Remembered>(&bytes)).transpose()?)
        });
        let remembered = read
            .inspect_err(|cause| tracing::error!(%cause, "the list of workspaces is lost"))
            .ok()
            .flatten()
            .unwrap_or_default();
        let start = |(root, scan_time): (&String, &Option<FileTime>)| {
            (
                root.into(),
                Workspace::start(
                    root.into(),
                    services.clone(),
                    listeners(root.as_ref()),
                    *scan_time,
                ),
            )
        };
        let watched = Mutex::new(remembered.workspaces.iter().map(start).collect());
        let restored =
            Self { services, listeners, watched, file, remembered: Mutex::new((remembered, None)) };
        restored.forget_absent(ABSENCE_LIMIT, false);
        restored
    }

    /// The workspace that `folder` is in, which is watched from now on.
    pub(crate) fn open(&self, folder: &str) -> Result<OpenedWorkspace> {
        self.open_knowing(folder, |_| None)
    }

    /// The same. If it is new, `empty_at` may give a time at which its root had no traces.
    pub(crate) fn open_knowing(
        &self,
        folder: &str,
        empty_at: fn(&Path) -> Option<FileTime>,
    ) -> Result<OpenedWorkspace> {
        // Editors name the root itself, on every keypress.
        let is_root = |known: &Arc<Workspace>| {
            known.root.join(DEBRIEF).is_dir() && known.context().is_current()
        };
        if let Some(workspace) = self.get(folder.as_ref()).filter(is_root) {
            workspace.note_use();
            return Ok(OpenedWorkspace { workspace, folder: folder.into() });
        }
        let root = find_root(folder)?;
        let mut is_new = false;
        let workspace = self
            .watched
            .lock()
            .entry(root)
            .or_insert_with_key(|root| {
                is_new = true;
                Workspace::start(
                    root.clone(),
                    self.services.clone(),
                    (self.listeners)(root),
                    empty_at(root),
                )
            })
            .clone();
        if is_new {
            tracing::info!(root = ?workspace.root, "watching");
            self.remember(|remembered| _ = remembered.workspaces.insert(workspace.label(), None));
            // The caller may write a trace next, and that must not be part of the first scan.
            workspace.observe();
        }
        workspace.refresh_context();
        workspace.note_use();
        Ok(OpenedWorkspace { workspace, folder: folder.into() })
    }

    /// The workspace at this root, if it is watched.
    pub(crate) fn get(&self, root: &Path) -> Option<Arc<Workspace>> {
        self.watched.lock().get(root).cloned()
    }

    pub(crate) fn all(&self) -> Vec<Arc<Workspace>> {
        self.watched.lock().values().cloned().collect()
    }

    /// The context of a workspace that need not be watched.
    pub(crate) fn context(&self, root: &Path) -> Arc<WorkspaceContext> {
        self.get(root).map_or_else(
            || Arc::new(WorkspaceContext::find(root, &self.services.stores)),
            |workspace| workspace.refresh_context(),
        )
    }

    /// Makes all that a workspace has durable, along with the time of this scan.
    pub(crate) fn finish(&self, workspace: &Workspace) {
        let scan_time = workspace.finish();
        if scan_time.is_some() && !workspace.context().store.folder.path.exists() {
            self.remember(|remembered| {
                remembered
                    .workspaces
                    .get_mut(&workspace.label())
                    .into_iter()
                    .for_each(|kept| *kept = scan_time)
            });
        }
    }

    /// Stops watching. Gives whether it was watched.
    pub(crate) fn unwatch(&self, root: &Path) -> bool {
        let Some(workspace) = self.watched.lock().remove(root) else {
            return false;
        };
        workspace.finish();
        workspace.stop();
        // A command may have had it watched anew meanwhile.
        let watched = self.watched.lock();
        if !watched.contains_key(root) {
            self.services.watcher.release(root);
            self.remember(|remembered| _ = remembered.workspaces.remove(&workspace.label()));
        }
        true
    }

    /// Stops watching the workspaces that have been gone for `limit`, and gives their roots.
    pub(crate) fn forget_absent(&self, limit: SignedDuration, dry_run: bool) -> Vec<String> {
        let (now, known) = (Timestamp::now(), self.remembered.lock().0.absent.clone());
        let gone = self.all().into_iter().filter(|it| matches!(it.root.try_exists(), Ok(false)));
        let (expired, waiting): (BTreeMap<_, _>, _) = gone
            .map(|it| (it.label(), known.get(&it.label()).copied().unwrap_or(now)))
            .partition(|(_, since)| now.duration_since(*since) >= limit);
        if !dry_run {
            expired.keys().for_each(|root| _ = self.unwatch(Path::new(root)));
            if waiting != known {
                self.remember(|remembered| remembered.absent = waiting);
            }
        }
        expired.into_keys().collect()
    }

    /// Why a restart would forget some workspace.
    pub(crate) fn warning(&self) -> Option<Warning> {
        self.remembered.lock().1.as_ref()?;
        self.remember(|_| {});
        let error = self.remembered.lock().1.clone()?;
        Some(Warning::new(
            Code::NotRemembered,
            format!("A restart may forget this workspace: {error}"),
        ))
    }

    fn remember(&self, change: impl FnOnce(&mut Remembered)) {
        let (remembered, fault) = &mut *self.remembered.lock();
        change(remembered);
        let written = serde_json::to_vec_pretty(remembered)
            .map_err(Into::into)
            .and_then(|json| disk::write(&self.file, &json, Access::Private));
        *fault = written.cannot("write", &self.file).err();
    }
}
