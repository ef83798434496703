//! Traces that a tool puts in the workspace, and authors' traces that a tool stores at once.

use std::fs::File;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use super::*;

/// A watched clone beside `old`, whose `origin/f` has a trace that was written beside `theirs`.
fn beside_a_colleagues_branch(options: &[&str]) -> World {
    let world = unwatched();
    world.git(&["switch", "-qc", "f"]);
    world.edit("theirs");
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.git(&["switch", "-q", "main"]);
    let clone = world.cloned(options);
    clone.watch();
    clone
}

fn shell(world: &World, script: &str) {
    crate::support::Ran::of(world.command("sh").args(["-ec", script])).ok();
}

#[test]
fn a_trace_from_another_branch_takes_that_branchs_text_whatever_brings_it() {
    let ways = [
        "git restore --source=origin/f .debrief",
        "git checkout -q origin/f -- .debrief",
        "git diff HEAD origin/f -- .debrief | git apply",
        "git archive origin/f .debrief | tar -xmf -",
        "git -c core.autocrlf=true restore --source=origin/f .debrief",
    ];
    for way in ways {
        let clone = beside_a_colleagues_branch(&[]);
        shell(&clone, way);
        assert_eq!(clone.verdict("t", "e1"), "inferred: theirs 2", "{way}");
    }
    let clone = beside_a_colleagues_branch(&["--ref-format=reftable"]);
    shell(&clone, ways[0]);
    assert_eq!(clone.verdict("t", "e1"), "inferred: theirs 2");
}

#[test]
fn a_step_that_is_appended_to_a_restored_trace_does_not_vouch_for_the_others() {
    let clone = beside_a_colleagues_branch(&[]);
    clone.signal(Signal::STOP);
    clone.git(&["restore", "--source=origin/f", ".debrief"]);
    clone.append_step("t", &line("e2", 3));
    clone.signal(Signal::CONT);
    assert_eq!(clone.verdict("t", "e1"), "inferred: theirs 2");
    assert_eq!(clone.verdict("t", "e2"), "exact: old 3");
}

#[test]
fn commits_that_hold_one_trace_beside_different_lines_make_it_suspect() {
    let clone = beside_a_colleagues_branch(&[]);
    let origin = clone.at("../project");
    origin.git(&["switch", "-qc", "g"]);
    origin.git(&["restore", "--source=f", ".debrief"]);
    origin.edit("rebased");
    origin.commit("Trace");
    clone.git(&["fetch", "-q"]);
    clone.git(&["restore", "--source=origin/f", ".debrief"]);
    assert_has(clone.verdict("t", "e1"), "suspect: ");
}

#[test]
fn a_deleted_trace_that_is_brought_back_takes_the_text_of_its_commit() {
    let world = unwatched();
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.remove(".debrief");
    world.edit("new");
    world.commit("New");
    world.watch();
    world.git(&["restore", "--source=HEAD~1", ".debrief"]);
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
}

/// A watched repository beside `new`, with a stashed trace that was written unseen beside `old`.
fn with_a_stashed_trace(ref_format: &str) -> World {
    let world = World::plain();
    world.git(&["init", "-q", ref_format]);
    world.edit("old");
    world.commit("Start");
    world.write_trace("t", &[line("e1", 2)]);
    world.git(&["stash", "-q", "-u"]);
    world.edit("new");
    world.commit("Edit");
    world.watch();
    world
}

#[test]
fn an_unseen_step_that_comes_out_of_a_stash_is_suspect() {
    for ref_format in ["--ref-format=files", "--ref-format=reftable"] {
        let world = with_a_stashed_trace(ref_format);
        world.git(&["stash", "pop", "-q"]);
        assert_eq!(world.verdict("t", "e1"), "suspect: new 2", "{ref_format}");
    }
}

#[test]
fn a_popped_trace_that_is_rewritten_before_it_is_read_is_not_exact() {
    let world = with_a_stashed_trace("--ref-format=files");
    world.signal(Signal::STOP);
    world.git(&["stash", "pop", "-q"]);
    world.write_trace("t", &[line("e0", 1), line("e1", 2)]);
    world.signal(Signal::CONT);
    assert_ne!(world.resolve("t", "e1")["confidence"], "exact");
}

#[test]
fn an_unseen_step_that_a_rebase_sets_aside_is_suspect() {
    let world = watched();
    world.record("t", &[line("e0", 1)]);
    world.write("clash", "base\n");
    world.commit("Trace");
    world.stop();
    world.git(&["switch", "-qc", "upstream"]);
    world.edit("new");
    world.write("clash", "theirs\n");
    world.commit("Theirs");
    world.git(&["switch", "-q", "main"]);
    world.write("clash", "ours\n");
    world.commit("Ours");
    world.append_step("t", &line("e1", 2));
    shell(&world, "! git rebase --autostash upstream");
    world.capture();
    shell(&world, "echo both >clash; git add clash; GIT_EDITOR=true git rebase --continue");
    assert_eq!(world.verdict("t", "e1"), "suspect: new 2");
}

#[test]
fn a_write_that_a_hook_saw_is_the_agents_whatever_the_repository_has() {
    let clone = beside_a_colleagues_branch(&[]);
    clone.write_trace("t", &[line("e1", 2)]);
    assert_eq!(clone.verdict("t", "e1"), "inferred: theirs 2");
    let hook = json!({
        "workspace": clone.dir, "agent": "claude", "event": "afterWrite", "files": [TRACE],
    });
    clone.socket().call("hook", hook);
    assert_eq!(clone.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_step_that_is_staged_or_committed_before_the_daemon_reads_it_is_exact() {
    for store in
        ["git add -A", "git add -A; git commit -qm Trace", "git stash -qu; git stash pop -q"]
    {
        let world = watched();
        for (id, is_new_trace) in [("e1", true), ("e2", false)] {
            world.signal(Signal::STOP);
            if is_new_trace {
                world.write_trace("t", &[line(id, 2)]);
            } else {
                world.append_step("t", &line(id, 2));
            }
            world.tick();
            shell(&world, store);
            world.signal(Signal::CONT);
            let expected = if store.contains("stash") { "suspect: old 2" } else { "exact: old 2" };
            assert_eq!(world.verdict("t", id), expected, "{store}");
            world.capture();
        }
    }
}

#[test]
fn the_same_step_in_two_worktrees_is_not_bound_to_the_others_text() {
    let world = watched();
    world.git(&["worktree", "add", "-q", "../linked"]);
    let linked = world.at("../linked");
    linked.watch();
    linked.write(A, "old 1\nlinked 2\n");
    let steps = [line("e1", 1), line("e2", 2)];
    linked.record("t", &steps);
    world.record("t", &steps);
    assert_eq!(world.resolve("t", "e1")["content"], numbered("old", 9));
    assert_eq!(world.verdict("t", "e1"), "exact: old 1");
    assert_eq!(world.verdict("t", "e2"), "suspect: old 2");
    assert_eq!(linked.verdict("t", "e2"), "exact: linked 2");
}

#[test]
fn a_copy_that_is_dated_in_the_future_is_suspect() {
    let world = captured();
    world.write("../theirs.jsonl", format!("{}\n", line("u1", 2)));
    let tomorrow = SystemTime::now() + Duration::from_secs(24 * 3600);
    File::open(world.dir.join("../theirs.jsonl")).unwrap().set_modified(tomorrow).unwrap();
    world.signal(Signal::STOP);
    shell(&world, "cp -p ../theirs.jsonl .debrief/u.jsonl");
    world.signal(Signal::CONT);
    assert_eq!(world.verdict("u", "u1"), "suspect: old 2");
}

#[test]
fn a_search_and_replace_that_reaches_the_bundle_casts_no_doubt() {
    let world = captured();
    shell(&world, "grep -rl --exclude-dir=.git old . | xargs perl -pi -e s/old/new/");
    assert_eq!(world.read(&format!("{BUNDLE}/{A}")), numbered("new", 9));
    world.capture();
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}
