//! Checkpoints, and the turns between them.

mod changes;
mod limits;
mod manners;
mod sessions;
mod upkeep;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Ran, World, numbered};
use crate::traces::{assert_has, assert_lacks, each};

/// A repository with `a.txt` and `src/b.txt`, whose lines are `a 1` and `b 1` and so on.
fn project() -> World {
    let world = World::repo();
    world.write("a.txt", numbered("a", 10));
    world.write("src/b.txt", numbered("b", 10));
    world.commit("start");
    world
}

impl World {
    /// Runs an agent's hook as the agent would.
    fn hook_with(&self, agent: &str, event: &str, mut payload: Value) {
        payload["cwd"] = json!(self.dir);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, payload.to_string()).unwrap();
        let ran = Ran::of(self.ctl_command(&["hook", agent, event]).stdin(file.reopen().unwrap()));
        assert_eq!(ran.stderr, "");
        assert!(ran.ok().parse::<Value>().unwrap().is_object());
    }

    /// The same on the socket, where a loaded machine cannot make it late.
    fn hear(&self, session: &str, event: &str) {
        let hook =
            json!({"workspace": self.dir, "agent": "claude", "session": session, "event": event});
        self.socket().call("hook", hook);
    }

    /// Has `work` done in one turn, and gives the newest entry.
    pub(crate) fn in_turn(&self, work: impl FnOnce()) -> Value {
        self.hear("s1", "turn-start");
        work();
        self.hear("s1", "turn-end");
        self.json(&["turns"])["turns"][0].take()
    }

    /// Newest first: each entry's agent, files and warnings.
    pub(crate) fn entries(&self) -> Vec<String> {
        let describe = |turn: &Value| {
            let all = |list: &str, field: &str| -> Vec<String> {
                serde_json::from_value(each(&turn[list], field)).unwrap()
            };
            let codes = all("warnings", "code").into_iter().map(|code| format!("!{code}"));
            let agent = turn["agent"].as_str().unwrap_or("-").to_owned();
            [agent]
                .into_iter()
                .chain(all("files", "path"))
                .chain(codes)
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.json(&["turns"])["turns"].as_array().unwrap().iter().map(describe).collect()
    }

    pub(crate) fn patch_of(&self, turn: &str) -> String {
        self.ctl(&["review", "--turn", turn, "--all"]).ok()
    }

    fn sh(&self, script: &str) {
        Ran::of(self.command("sh").args(["-ec", script])).ok();
    }

    /// The id of the tree that committing everything would give.
    fn tree(&self) -> String {
        let script = "export GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git write-tree";
        Ran::of(self.command("sh").args(["-ec", script])).ok()
    }

    fn undo(&self, turn: &str) {
        self.write("../patch", self.patch_of(turn));
        self.git(&["apply", "-R", "../patch"]);
    }
}

/// Each file's status and path, and the code of its note.
fn listed(turn: &Value) -> Vec<String> {
    let describe = |file: &Value| {
        let parts = [&file["status"], &file["oldPath"], &file["path"], &file["note"]["code"]];
        parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    turn["files"].as_array().unwrap().iter().map(describe).collect()
}
