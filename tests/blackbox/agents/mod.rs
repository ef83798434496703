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

use serde_json::{Value, json};

use crate::support::{Ran, World, highlighted, numbered};

/// A watched repository with `src/a.rs`, whose lines are `old 1` to `old 10`.
fn project() -> World {
    let world = World::repo();
    world.write("src/a.rs", numbered("old", 10));
    world.commit("start");
    world.watch();
    world
}

/// Runs `debriefctl` with `input` as its standard input.
fn piped(world: &World, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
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

#[track_caller]
fn assert_exact(world: &World, trace: &str, step: &str, lines: &str) {
    let answer = world.resolve(trace, step);
    assert_eq!(
        (&*highlighted(&answer), &answer["confidence"]),
        (lines, &json!("exact")),
        "{answer}"
    );
}
