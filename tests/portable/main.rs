//! Tests of the real programs that hold on Linux, macOS and Windows alike.

mod capture;
mod review;
mod sharing;
#[path = "../blackbox/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the black-box tests use the rest")]
mod support;
#[cfg(windows)]
mod windows;

use serde_json::{Value, json};

use support::{Ran, World, assert_exact, highlighted, numbered};

const SOURCE: &str = "src/a.rs";

/// A watched repository with one source, whose lines are `old 1` to `old 10`.
fn project() -> World {
    let world = World::repo();
    world.write(SOURCE, numbered("old", 10));
    world.write(".gitignore", ".debrief/**/.assets/**\n");
    world.commit("Start");
    world.watch();
    world
}

/// Runs a hook as Claude Code would, and gives its answer.
fn hook(world: &World, event: &str, mut payload: Value) -> String {
    (payload["session_id"], payload["cwd"]) = (json!("s1"), json!(world.dir));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, payload.to_string()).unwrap();
    Ran::of(world.ctl_command(&["hook", "claude", event]).stdin(file.reopen().unwrap())).ok()
}

/// The hook that follows an agent's write.
fn wrote(world: &World, path: &str) -> String {
    let input = json!({"file_path": world.dir.join(path)});
    hook(world, "after-write", json!({"tool_name": "Write", "tool_input": input}))
}

/// Writes a trace as an agent with hooks does, and gives what that is told.
fn agent_writes(world: &World, name: &str, steps: &[Value]) -> String {
    world.write_trace(name, steps);
    wrote(world, &World::trace_path(name))
}
