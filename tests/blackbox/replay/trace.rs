//! `replay open --trace`.

use std::fs::{self, File};

use serde_json::json;

use super::fixtures::{Lines, rollout};
use super::*;
use crate::support::{Ran, numbered, step};

fn write_trace_as(world: &World, agent: &str, mut report: Value) {
    world.write("a.txt", numbered("line", 5));
    world.watch();
    world.write_trace("tour", &[step("e1", "a.txt", 1, 2)]);
    assert!(
        world.ctl(&["replay", "open", "--trace", "tour"]).fails(1).contains("no agent session")
    );
    report["cwd"] = json!(world.dir);
    world.write("../report", report.to_string());
    let mut hook = world.ctl_command(&["hook", agent, "after-write"]);
    // A hook gives up on a daemon that is slow, which on a loaded machine it may be.
    crate::support::eventually("the session is recorded", || {
        Ran::of(hook.stdin(File::open(world.dir.join("../report")).unwrap())).ok();
        world
            .json(&["show", "tour"])
            .to_string()
            .contains(text(&report["session_id"]))
            .then_some(())
    });
}

#[test]
fn the_turn_during_which_the_trace_was_written_is_replayed() {
    let world = opted_in();
    let mut lines = Lines::default();
    for (prompt, year) in [("Before", 2001), ("Write a tour", 2002), ("After", 2999)] {
        let time = format!("{year}-01-01T00:00:00Z");
        lines.claude(
            prompt,
            json!({"type": "user", "timestamp": time, "message": {"content": prompt}}),
        );
    }
    world.write("chat", lines.text);
    let report = json!({"session_id": "claude-1", "transcript_path": world.dir.join("chat"),
        "tool_name": "Write", "tool_input": {"file_path": world.dir.join(World::trace_path("tour"))}});
    write_trace_as(&world, "claude", report);
    let timeline = world.json(&["replay", "open", "--trace", "tour"]);
    assert_eq!(bubbles(&timeline), ["user: Before", "user: Write a tour"]);
    assert_eq!(codes(&timeline), ["reconstructed"]);
    fs::remove_file(world.dir.join("chat")).unwrap();
    assert!(world.ctl(&["replay", "open", "--trace", "tour"]).fails(1).contains("is gone"));
}

#[test]
fn a_transcript_that_the_hook_did_not_name_is_found_by_its_session() {
    let world = opted_in();
    let lines = rollout("/").task("t1", "Write a tour", "Done").text.replace("2026-", "2001-");
    world.write("../home/.codex/archived_sessions/rollout-a.jsonl", &lines);
    world.tick();
    world.write(
        "../home/.codex/archived_sessions/rollout-b.jsonl",
        lines.replace("codex-1", "codex-2"),
    );
    let patch =
        format!("*** Begin Patch\n*** Add File: {}\n*** End Patch", World::trace_path("tour"));
    let report = json!({"session_id": "codex-1", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    write_trace_as(&world, "codex", report);
    assert_eq!(world.json(&["replay", "open", "--trace", "tour"])["sessionId"], "codex-1");
}
