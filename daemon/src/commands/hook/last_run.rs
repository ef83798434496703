//! When each agent last ran a hook in a workspace: the time of a file in the state folder.

use std::fs;
use std::path::{Path, PathBuf};

use debrief_model::digest::Key;
use debrief_proto::upkeep::HookRun;
use jiff::Timestamp;

/// It is only for `doctor` to show, so it is not synced, and a failure is no matter.
pub(super) fn note(state_dir: &Path, root: &Path, agent: &str) {
    let folder = folder(state_dir, root);
    let file = folder.join(Key::of(agent.as_bytes()).to_string());
    let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(file, agent));
}

/// The latest first.
pub(in crate::commands) fn list(state_dir: &Path, root: &Path) -> Vec<HookRun> {
    let read = |file: fs::DirEntry| {
        let time = Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
        Some((time, fs::read_to_string(file.path()).ok().filter(|name| !name.is_empty())?))
    };
    let files = folder(state_dir, root).read_dir().into_iter().flatten().flatten();
    let mut runs: Vec<_> = files.filter_map(read).collect();
    runs.sort();
    runs.into_iter().rev().map(|(time, agent)| HookRun { agent, time: time.to_string() }).collect()
}

fn folder(state_dir: &Path, root: &Path) -> PathBuf {
    state_dir.join("hooks").join(Key::of(root.as_os_str().as_encoded_bytes()).to_string())
}
