//! Watching, binding, resolving and showing traces.

mod arrivals;
mod bundle;
mod commands;
mod demo;
mod forms;
mod histories;
mod history;
mod identity;
mod jj;
mod life;
mod limits;
mod manners;
mod names;
mod requests;
mod resolving;
mod socket;
mod store;
mod time;
mod tools;
mod untrusted;
mod workspaces;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{World, highlighted, numbered, step};

/// The source that most tests point at.
pub(crate) const A: &str = "src/a.rs";
/// The trace that most tests write, and the files beside it.
pub(crate) const TRACE: &str = ".debrief/replay/t/t.jsonl";
pub(crate) const METADATA: &str = ".debrief/replay/t/metadata.json";
pub(crate) const FINGERPRINTS: &str = ".debrief/replay/t/t.fingerprints";
pub(crate) const BUNDLE: &str = ".debrief/replay/t/.assets/snapshots";

/// A repository that no daemon has seen, in which `A` is committed as `old 1`, `old 2` and so on.
pub(crate) fn unwatched() -> World {
    let world = World::repo();
    world.edit("old");
    world.commit("Start");
    world
}

pub(crate) fn watched() -> World {
    let world = unwatched();
    world.watch();
    world
}

/// A watched repository with the trace `t` captured. Its step `e1` shows `old 2`.
pub(crate) fn captured() -> World {
    let world = watched();
    world.record("t", &[line("e1", 2)]);
    world
}

/// A step on one line of `A`.
pub(crate) fn line(id: &str, number: u32) -> Value {
    step(id, A, number, number)
}

pub(crate) fn with(mut step: Value, field: &str, value: impl Into<Value>) -> Value {
    step[field] = value.into();
    step
}

pub(crate) fn reworded(step: Value) -> Value {
    with(step, "narration", "In other words.")
}

pub(crate) fn diff_step(id: &str, left: &str, right: &str) -> Value {
    let sides = json!({"diffRef": {"left": left, "right": right}});
    json!({"id": id, "type": "showDiff", "title": id, "narration": "A change.", "metadata": sides})
}

/// One field of each item of a list.
pub(crate) fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// Every file at or below a folder.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// `<confidence>: <highlighted lines>` for an answer of `resolve`.
#[track_caller]
pub(crate) fn verdict(answer: &Value) -> String {
    let confidence = answer["confidence"].as_str().unwrap();
    assert!(confidence == "exact" || answer["warnings"] != json!([]), "no warning in {answer}");
    format!("{confidence}: {}", highlighted(answer))
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "`{part}` is in:\n{text}");
}

impl World {
    /// Gives every line of `A` other text, a clock tick clear of what came before.
    pub(crate) fn edit(&self, word: &str) {
        self.tick();
        self.write(A, numbered(word, 9));
    }

    /// Writes a trace and has it captured.
    #[track_caller]
    pub(crate) fn record(&self, name: &str, steps: &[Value]) {
        self.write_trace(name, steps);
        self.capture();
    }

    #[track_caller]
    pub(crate) fn capture(&self) {
        self.ctl(&["capture"]).ok();
        self.tick();
    }

    /// Does `write`, and waits until the watcher has read that many steps. No query helps it.
    pub(crate) fn noticed(&self, steps: usize, write: impl FnOnce()) {
        let mut socket = self.socket();
        socket.call("subscribe", json!({}));
        write();
        socket.change(|change| change["info"]["steps"] == steps);
    }

    #[track_caller]
    pub(crate) fn verdict(&self, trace: &str, step: &str) -> String {
        verdict(&self.resolve(trace, step))
    }

    #[track_caller]
    pub(crate) fn stop(&self) {
        self.ctl(&["daemon", "stop"]).ok();
        self.tick();
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.dir.join(to).parent().unwrap()).unwrap();
        fs::rename(self.dir.join(from), self.dir.join(to)).unwrap();
    }

    pub(crate) fn remove(&self, path: &str) {
        let path = self.dir.join(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.dir.join(path).symlink_metadata().is_ok()
    }

    /// A new clone beside this folder, with only the objects that its branches need.
    pub(crate) fn cloned(&self, options: &[&str]) -> World {
        let name = (1..).map(|count| format!("../clone{count}")).find(|name| !self.has(name));
        let (name, url) = (name.unwrap(), format!("file://{}", self.dir.display()));
        self.git(&[&["clone", "-q"], options, &[&url, &name]].concat());
        self.at(name)
    }
}
