//! Setting agents up, their hooks, live recording, MCP and comments.

mod comments;
mod handback;
mod hook;
mod init;
mod mcp;
mod races;
mod record;
mod revise;
mod threads;
mod worktrees;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Ran, World, assert_exact, numbered};

/// A watched repository with `src/a.rs`, whose lines are `old 1` to `old 10`.
fn project() -> World {
    let world = World::repo();
    world.write("src/a.rs", numbered("old", 10));
    world.commit("start");
    world.watch();
    world
}

/// A folder with nothing in it but what hooks need of the system, and git again under these names.
fn path_with(world: &World, programs: &[&str]) -> PathBuf {
    let folder = world.home().with_file_name("programs");
    let path = std::env::var_os("PATH").unwrap();
    let find = |name| std::env::split_paths(&path).map(|it| it.join(name)).find(|it| it.exists());
    fs::create_dir_all(&folder).unwrap();
    for name in
        programs.iter().chain(&["git", "printenv"]).filter(|name| !folder.join(name).exists())
    {
        symlink(
            find(if programs.contains(name) { "git" } else { name }).unwrap(),
            folder.join(name),
        )
        .unwrap();
    }
    folder
}

/// Runs `debriefctl` with `input` as its standard input.
fn piped(world: &World, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    Ran::of(world.ctl_command(arguments).stdin(file.reopen().unwrap()))
}

#[track_caller]
fn hook(world: &World, agent: &str, event: &str, payload: &Value) -> Value {
    serde_json::from_str(&piped(world, &["hook", agent, event], payload.to_string()).ok()).unwrap()
}

/// What Claude Code is told after it has written a trace.
#[track_caller]
fn feedback(world: &World, trace: &str) -> String {
    let payload = json!({
        "session_id": "s1", "cwd": world.dir, "hook_event_name": "PostToolUse", "tool_name": "Write",
        "tool_input": {"file_path": world.dir.join(World::trace_path(trace))},
    });
    let answer = hook(world, "claude", "after-write", &payload);
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}
