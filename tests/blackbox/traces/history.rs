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
fn an_index_lock_that_stays_does_not_hold_up_an_authors_step() {
    let world = watched();
    world.write(".git/index.lock", "");
    world.write_trace("t", &[line("e1", 2)]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_blob_that_a_filter_wrote_is_not_shown() {
    let world = unwatched();
    for direction in ["clean", "smudge"] {
        world.git(&["config", "--global", &format!("filter.rot13.{direction}"), "tr a-z n-za-m"]);
    }
    world.write(".gitattributes", "*.rs filter=rot13\n");
    world.edit("secret");
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    let answer = world.cloned(&[]).resolve("t", "e1");
    assert_eq!(verdict(&answer), "missing: secret 2");
    assert_has(each(&answer["warnings"], "code"), "filtered");
}

#[test]
fn the_hint_in_a_partial_clone_brings_each_steps_text() {
    let world = published();
    world.append_step("t", &line("e2", 3));
    world.write_trace("u", &[line("u1", 4)]);
    world.commit("More steps");
    world.edit("later");
    world.commit("Later");
    world.git(&["config", "uploadpack.allowFilter", "true"]);
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        for (trace, id, expected) in
            [("t", "e1", "inferred: old 2"), ("u", "u1", "inferred: new 4")]
        {
            let clone = world.cloned(&[filter]);
            let answer = clone.resolve(trace, id);
            assert!(["suspect", "missing"].contains(&answer["confidence"].as_str().unwrap()));
            let warnings = answer["warnings"].to_string();
            let hint = warnings.split('`').find_map(|part| part.strip_prefix("git "));
            clone.git(&hint.expect(&warnings).split(' ').collect::<Vec<_>>());
            assert_eq!(clone.verdict(trace, id), expected, "{filter}");
        }
    }
}

#[test]
fn a_source_in_a_submodule_is_read_from_the_commit_that_is_recorded_for_it() {
    let world = World::repo();
    world.git(&["init", "-q", "library"]);
    let library = world.at("library");
    library.edit("old");
    library.commit("Start");
    world.git(&["submodule", "-q", "add", "./library", "library"]);
    let path = format!("library/{A}");
    world.write_trace("t", &[step("e1", &path, 2, 2)]);
    let tour =
        json!({"title": "Tour", "steps": [{"file": path, "line": 3, "description": "Here."}]});
    world.write(".tours/tour.tour", tour.to_string());
    world.commit("Trace and tour");
    library.edit("new");
    library.commit("New");
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
    world.ctl(&["import", ".tours/tour.tour"]).ok();
    assert_eq!(world.verdict("tour", "s1"), "inferred: old 3");
    assert_eq!(world.ctl(&["check", "tour"]).code, 0);
    assert_lacks(world.read(".debrief/replay/tour/tour.pin.json"), "\"lines\"");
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
