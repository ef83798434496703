//! `debriefctl restore`.

use super::*;

#[test]
fn asking_for_a_deleted_trace_points_here() {
    let world = captured();
    world.git(&["clean", "-qfdx"]);
    assert_has(world.ctl(&["show", "t"]).fails(1), "debriefctl restore");
    assert_lacks(world.ctl(&["show", "u"]).fails(1), "debriefctl restore");
}

#[test]
fn a_trace_lost_to_git_clean_comes_back_byte_for_byte_and_exact() {
    let world = watched();
    world.write(".debrief/replay/t/summary.md", "# What changed\n");
    world.tick();
    world.write(TRACE, format!("\u{feff}{}\r\nnot json\r\n", line("e1", 2)));
    world.ctl(&["comment", "t", "e1", "Why?"]).ok();
    world.capture();
    let before = contents(&world.dir.join(".debrief"));
    world.git(&["clean", "-qfdx"]);
    world.edit("new");
    world.stop();

    assert_has(world.ctl(&["restore"]).ok(), TRACE);
    assert_has(world.ctl(&["restore", "tt"]).fails(1), "Did you mean `t`?");
    assert_has(world.ctl(&["restore", "t"]).ok(), "summary.md");
    assert!(contents(&world.dir.join(".debrief")) == before);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.json(&["restore"])["traces"], json!([]));
}

#[test]
fn nothing_is_overwritten_or_written_through_a_link() {
    let world = watched();
    world.write(".debrief/replay/t/summary.md", "old\n");
    world.record("t", &[line("e1", 2)]);
    assert_has(world.ctl(&["restore", "t"]).fails(1), "not overwritten");
    world.rename(".debrief/replay/t", "elsewhere");
    world.remove("elsewhere/t.jsonl");
    std::os::unix::fs::symlink("../../elsewhere", world.dir.join(".debrief/replay/t")).unwrap();
    assert_has(world.ctl(&["restore", "t"]).fails(1), "symlink");
    assert!(!world.has("elsewhere/t.jsonl"));

    fs::remove_file(world.dir.join(".debrief/replay/t")).unwrap();
    world.write(".debrief/replay/t/summary.md", "new\n");
    world.at("src").ctl(&["restore", "../.debrief/replay/t"]).ok();
    assert_eq!(world.read(".debrief/replay/t/summary.md"), "new\n");
}

#[test]
fn all_brings_back_what_was_removed_and_not_what_was_renamed() {
    let world = captured();
    world.record("u", &[line("u1", 3)]);
    world.write(".debrief/u.jsonl", format!("{}\n", line("v1", 4)));
    world.ctl(&["rm", ".debrief/u.jsonl"]).ok();
    world.ctl(&["rm", "u"]).ok();
    world.rename(TRACE, ".debrief/replay/t/renamed.jsonl");
    assert_has(world.ctl(&["restore", "u"]).fails(1), "fits 2");
    assert_eq!(each(&world.json(&["restore", "--all"])["restored"], "name"), json!(["u", "u"]));
    assert!(world.has(".debrief/u.jsonl") && !world.has(TRACE));
}

#[test]
fn a_trace_outlives_the_worktree_that_it_was_written_in() {
    let world = watched();
    let tree = worktree(&world, "agent");
    tree.edit("theirs");
    let wordless = json!({"id": "e2", "type": "openFile", "filePath": A});
    tree.record("w", &[line("e1", 2), wordless]);
    assert_eq!(world.json(&["restore"])["traces"], json!([]));
    world.git(&["worktree", "remove", "--force", "../agent"]);
    assert_has(world.ctl(&["restore"]).ok(), "in the worktree agent");
    world.ctl(&["restore", "w"]).ok();
    assert_eq!(world.verdict("w", "e1"), "exact: theirs 2");
    assert_eq!(world.resolve("w", "e2")["content"], numbered("theirs", 9));
}
