//! `rebind`.

use super::*;

/// `e1` reworded after its lines changed: a typo fix and a rewrite look alike.
fn in_doubt() -> World {
    let world = recorded();
    edit(&world, "src/a.rs", "a 3", "three");
    let mut reworded = step("e1", "src/a.rs", 3, 4);
    reworded["narration"] = json!("Other words.");
    capture(&world, &[reworded, step("e2", "src/a.rs", 9, 9)]);
    assert_eq!(world.resolve("t", "e1")["confidence"], "suspect");
    world
}

#[test]
fn shows_the_candidates_and_changes_nothing() {
    let world = in_doubt();
    assert_has(
        &world.ctl(&["rebind", "t"]).ok(),
        &["SUSPECT", "--to stored", "│ a 3", "│ three", "debriefctl rebind t @1 --to"],
    );
    assert_eq!(world.json(&["rebind", "t"])["steps"].as_array().unwrap().len(), 1);
    assert_eq!(world.resolve("t", "e1")["confidence"], "suspect");
}

#[test]
fn each_candidate_gives_the_lines_that_it_showed() {
    let world = in_doubt();
    edit(&world, "src/a.rs", "a 4", "four");
    let candidates = world.json(&["rebind", "t", "e1"])["steps"][0]["candidates"].take();
    assert!(candidates.as_array().unwrap().len() >= 3, "{candidates:#}");
    for candidate in candidates.as_array().unwrap() {
        world.ctl(&["rebind", "t", "e1", "--to", candidate["to"].as_str().unwrap()]).ok();
        let answer = world.resolve("t", "e1");
        assert_eq!(json!(highlighted(&answer).lines().collect::<Vec<_>>()), candidate["lines"]);
        assert_ne!(answer["confidence"], "suspect");
        world.ctl(&["rebind", "t", "e1", "--to", "previous"]).ok();
        assert_eq!(world.resolve("t", "e1")["confidence"], "suspect");
    }
}

#[test]
fn settles_every_doubtful_step_for_good() {
    let world = in_doubt();
    assert_eq!(world.ctl(&["check"]).code, 1);
    assert_eq!(
        world.json(&["rebind", "t", "--to", "workspace"])["steps"].as_array().unwrap().len(),
        1
    );
    world.ctl(&["check"]).ok();
    world.write("src/a.rs", "later\n");
    world.ctl(&["daemon", "stop"]).ok();
    assert_shows(&world, "e1", "snapshot", "three\na 4");
}

#[test]
fn takes_a_revision_with_or_without_its_prefix() {
    let world = in_doubt();
    for to in ["git:HEAD", "main"] {
        world.ctl(&["rebind", "t", "e1", "--to", to]).ok();
        assert_shows(&world, "e1", "snapshot", LINES);
    }
    assert_has(
        &world.ctl(&["rebind", "t", "e1", "--to", "workspce"]).fails(1),
        &["`workspce`", "workspace"],
    );
}

#[test]
fn takes_other_lines_after_a_formatter_and_leaves_the_trace_alone() {
    let world = recorded();
    let trace = world.read(&World::trace_path("t"));
    edit(&world, "src/a.rs", "a 3", "\na\n3");
    world.ctl(&["rebind", "t", "e1", "--lines", "4-6"]).ok();
    assert_shows(&world, "e1", "snapshot", "a\n3\na 4");
    assert_eq!(world.read(&World::trace_path("t")), trace);
    world.ctl(&["check", "--fresh"]).ok();

    assert_has(&world.ctl(&["rebind", "t", "e1", "--lines", "20-40"]).fails(1), &["22 lines"]);
    world.ctl(&["rebind", "t", "e1", "--lines", "6-4"]).fails(2);
    world.ctl(&["rebind", "t", "e1", "--to", "previous"]).ok();
    assert_eq!(assert_shows(&world, "e1", "snapshot", LINES)["confidence"], "exact");
}

#[test]
fn one_step_that_cannot_take_the_text_stops_them_all() {
    let world = in_doubt();
    append(&world, &step("e3", "gone.rs", 1, 1));
    assert_has(&world.ctl(&["rebind", "t", "--to", "workspace"]).fails(1), &["e3", "gone.rs"]);
    assert_eq!(world.resolve("t", "e1")["confidence"], "suspect");
}

#[test]
fn a_pinned_step_leaves_its_pin_and_stays_recoverable() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    edit(&world, "src/a.rs", "a 3", "three");
    world.commit("Pin, and edit");
    let clone = clone(&world, &[]);
    assert_has(&clone.ctl(&["rebind", "t", "e1", "--to", "workspace"]).ok(), &["debriefctl pin"]);
    assert_shows(&clone, "e1", "snapshot", "three\na 4");
    clone.ctl(&["rebind", "t", "e1", "--to", "previous"]).ok();
    assert_eq!(highlighted(&clone.resolve("t", "e1")), LINES);
}

#[test]
fn long_candidates_are_shown_from_where_they_differ() {
    let world = recorded();
    append(&world, &step("e2", "src/a.rs", 1, 20));
    append(
        &world,
        &json!({"id": "e3", "type": "openFile", "title": "All", "filePath": "src/a.rs"}),
    );
    edit(&world, "src/a.rs", "a 19", "nineteen");
    assert_has(&world.ctl(&["rebind", "t", "e2"]).ok(), &["19 │ a 19", "19 │ nineteen"]);
    assert_has(&world.ctl(&["rebind", "t", "e3"]).ok(), &["differs from `stored` at line 19"]);
    commit_sources(&world, "Edit");
    assert_has(&world.ctl(&["pin"]).fails(1), &["19 - a 19\n      19 + nineteen\n  e3"]);
}

#[test]
fn a_clone_is_told_that_a_pinned_text_was_chosen() {
    let world = in_doubt();
    world.ctl(&["rebind", "t", "--to", "workspace"]).ok();
    commit_sources(&world, "Edit");
    for _ in 0..2 {
        world.ctl(&["pin"]).ok();
        world.commit("Pin");
    }
    assert_eq!(
        codes(&assert_shows(&clone(&world, &[]), "e1", "git", "three\na 4")["warnings"]),
        ["rebound"]
    );
}

#[test]
fn settles_the_left_side_of_a_cloned_diff() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 1", "one");
    commit_sources(&world, "Second");
    append(&world, &diff_step("d1", "git:HEAD~1:src/a.rs", "src/a.rs"));
    world.git(&["add", "-A", "--", ".", ":!*.fingerprints"]);
    world.git(&["commit", "-q", "-m", "Share"]);
    let clone = clone(&world, &[]);
    assert_eq!(clone.json(&["diff", "t", "d1"])["left"]["confidence"], "suspect");
    clone.ctl(&["rebind", "t", "d1", "--to", "git:HEAD~2"]).ok();
    assert_has(&clone.ctl(&["diff", "t", "d1"]).ok(), &["-a 1\n+one\n"]);
    clone.ctl(&["check"]).ok();
}

#[test]
fn a_step_with_no_text_to_take_is_no_dead_end() {
    let world = recorded();
    append(&world, &step("e2", "src/typo.rs", 1, 1));
    let said = world.ctl(&["rebind", "t"]).ok();
    assert_has(&said, &["Correct or delete the step at .debrief/replay/t/t.jsonl:2"]);
    assert!(!said.contains("Take one"), "{said}");
}

#[test]
fn the_commands_that_it_suggests_work_where_ids_repeat() {
    let world = recorded();
    append(&world, &step("e1", "src/a.rs", 20, 21));
    assert_has(&world.ctl(&["rebind", "t"]).ok(), &["debriefctl rebind t @2 --to"]);
    assert_has(&world.ctl(&["check"]).stdout, &["debriefctl rebind t @2 --to stored --lines"]);
    world.ctl(&["rebind", "t", "@2", "--to", "stored", "--lines", "19-20"]).ok();
    assert_shows(&world, "@2", "snapshot", "a 19\na 20");
}

#[test]
fn a_chosen_text_says_so_after_a_clone_is_unpinned_and_in_an_excerpt() {
    let world = recorded();
    world.ctl(&["rebind", "t", "e1", "--lines", "5-6"]).ok();
    world.ctl(&["pin"]).ok();
    world.commit("Pin");
    let whole = clone(&world, &[]);
    whole.ctl(&["unpin"]).ok();
    assert_eq!(codes(&assert_shows(&whole, "e1", "snapshot", "a 5\na 6")["warnings"]), ["rebound"]);

    edit(&world, "src/a.rs", "a 5", "five");
    world.commit("Edit");
    world.git(&["clone", "-q", "--depth=1", &format!("file://{}", world.dir.display()), "../cut"]);
    let cut = world.at("../cut").resolve("t", "e1");
    assert_eq!(codes(&cut["warnings"]), ["rebound", "excerpt"]);
}
