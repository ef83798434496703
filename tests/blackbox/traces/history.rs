//! Traces that come through git, with no pin.

use super::*;

/// A repository in which `t` was committed beside `old`, and `A` was then committed as `new`.
fn published() -> World {
    let world = unwatched();
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.edit("new");
    world.commit("New");
    world
}

#[test]
fn each_step_of_a_clone_shows_the_commit_that_introduced_it() {
    let world = published();
    world.append_step("t", &line("e2", 3));
    world.commit("Another step");
    world.edit("later");
    world.write_trace("t", &[with(line("e1", 2), "comment", "Why?"), line("e2", 3)]);
    world.commit("A comment");
    let clone = world.cloned(&[]);
    assert_eq!(clone.verdict("t", "e1"), "inferred: old 2");
    assert_eq!(clone.verdict("t", "e2"), "inferred: new 3");
    clone.capture();
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_walk_follows_a_renamed_trace() {
    let world = published();
    world.rename(TRACE, ".debrief/replay/u/u.jsonl");
    world.commit("Rename");
    assert_eq!(world.verdict("u", "e1"), "inferred: old 2");
}

#[test]
fn the_walk_follows_a_merge_to_the_branch_that_wrote_the_step() {
    let world = unwatched();
    world.git(&["switch", "-qc", "side"]);
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.git(&["switch", "-q", "main"]);
    world.edit("new");
    world.commit("New");
    world.git(&["merge", "-q", "--no-edit", "side"]);
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
}

#[test]
fn the_walk_stops_where_the_step_was_absent() {
    let world = published();
    world.write_trace("t", &[line("e9", 9)]);
    world.commit("Drop the step");
    world.write_trace("t", &[line("e9", 9), line("e1", 2)]);
    world.commit("Write it again");
    assert_eq!(world.verdict("t", "e1"), "inferred: new 2");
}

#[test]
fn a_reworded_step_is_followed_back_unless_its_lines_had_changed() {
    let world = unwatched();
    world.write_trace("t", &[line("e1", 1), line("e2", 2)]);
    world.commit("Trace");
    world.write(A, "old 1\nnew 2\n");
    world.commit("New");
    world.write_trace("t", &[reworded(line("e1", 1)), reworded(line("e2", 2))]);
    world.commit("Reword");
    assert_eq!(world.verdict("t", "e1"), "inferred: old 1");
    assert_eq!(world.resolve("t", "e1")["content"], numbered("old", 9));
    assert_has(world.verdict("t", "e2"), "suspect: ");
}

#[test]
fn a_shallow_boundary_is_suspect() {
    assert_eq!(published().cloned(&["--depth=1"]).verdict("t", "e1"), "suspect: new 2");
}

#[test]
fn the_text_outlives_the_history_that_gave_it() {
    let world = published();
    world.capture();
    world.stop();
    world.git(&["switch", "-q", "--orphan", "fresh"]);
    world.git(&["restore", "--source=main", "."]);
    world.commit("All at once");
    world.git(&["branch", "-qD", "main"]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
}

#[test]
fn a_trace_that_arrives_by_pull_is_not_bound_to_the_working_file() {
    let world = unwatched();
    let clone = world.cloned(&[]);
    clone.watch();
    world.edit("theirs");
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.edit("old");
    world.commit("Revert");
    clone.noticed(1, || drop(clone.git(&["pull", "-q"])));
    assert_eq!(clone.verdict("t", "e1"), "inferred: theirs 2");
}

#[test]
fn a_step_in_the_index_takes_the_indexs_source() {
    let world = unwatched();
    world.edit("staged");
    world.write_trace("t", &[line("e1", 2)]);
    world.git(&["add", "-A"]);
    world.edit("new");
    assert_eq!(world.verdict("t", "e1"), "inferred: staged 2");
}

#[test]
fn nothing_is_exact_beside_an_index_lock_that_stays() {
    let world = watched();
    world.write(".git/index.lock", "");
    world.write_trace("t", &[line("e1", 2)]);
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
}

#[test]
fn sha256_and_reftable_repositories_have_history_too() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let world = World::plain();
        world.git(&["init", "-q", format]);
        world.edit("old");
        world.write_trace("t", &[line("e1", 2)]);
        world.commit("Trace");
        world.edit("new");
        world.commit("New");
        assert_eq!(world.verdict("t", "e1"), "inferred: old 2", "{format}");
    }
}
