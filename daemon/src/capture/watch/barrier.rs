//! Events come in order. So when a file of our own is heard to go, all earlier ones have come.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use debrief_model::dating::FileTime;
use debrief_system::platform::{self, Stamp};
use notify::EventKind;
use parking_lot::{Condvar, Mutex};

const TIMEOUT: Duration = Duration::from_secs(2);

/// A time on the clock of one device.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DeviceTime {
    pub(crate) time: FileTime,
    pub(crate) device: u64,
}

pub(super) struct Barrier {
    folder: PathBuf,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_open: bool,
    issued: u64,
    /// The marker files that are being waited for, and whether each has been heard or lost.
    markers: BTreeMap<u64, (DeviceTime, Option<bool>)>,
    heard_until: Option<DeviceTime>,
}

impl Barrier {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, state: Mutex::default(), changed: Condvar::new() }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes its folder, and has `watch` watch it.
    pub(super) fn open(
        &self,
        watch: impl FnOnce(&Path) -> notify::Result<()>,
    ) -> notify::Result<()> {
        platform::create_own_folder(&self.folder)?;
        watch(&self.folder)?;
        self.state.lock().is_open = true;
        Ok(())
    }

    /// The latest barrier to have been heard.
    pub(super) fn heard_until(&self) -> Option<DeviceTime> {
        self.state.lock().heard_until
    }

    pub(super) fn pass(&self) -> Option<DeviceTime> {
        let number = {
            let mut state = self.state.lock();
            state.issued += 1;
            state.is_open.then_some(state.issued)?
        };
        let marker = self.folder.join(number.to_string());
        let stamp = Stamp::of_file(&File::create(&marker).ok()?).ok()?;
        self.state
            .lock()
            .markers
            .insert(number, (DeviceTime { time: stamp.changed, device: stamp.identity.0 }, None));
        let removed = fs::remove_file(&marker).is_ok();
        let mut state = self.state.lock();
        self.changed.wait_while_for(
            &mut state,
            |state| removed && state.markers[&number].1.is_none(),
            TIMEOUT,
        );
        let (moment, heard) = state.markers.remove(&number)?;
        (heard == Some(true)).then_some(moment)
    }

    pub(super) fn hear(&self, path: &Path, kind: EventKind) {
        let name = path.strip_prefix(&self.folder).ok().filter(|_| kind.is_remove());
        let Some(number) = name.and_then(|name| name.to_str()?.parse().ok()) else {
            return;
        };
        let mut state = self.state.lock();
        if let Some((moment, heard)) = state.markers.get_mut(&number) {
            heard.get_or_insert(true);
            state.heard_until = Some(*moment);
            self.changed.notify_all();
        }
    }

    /// Fails the barriers in progress, whose markers may be among the events that were lost.
    pub(super) fn fail_pending(&self) {
        self.state
            .lock()
            .markers
            .values_mut()
            .for_each(|(_, heard)| *heard = heard.or(Some(false)));
        self.changed.notify_all();
    }
}
