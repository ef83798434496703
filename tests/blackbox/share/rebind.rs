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
        &["SUSPECT", "--to stored", "│ a 3", "│ three", "debriefctl rebind t e1 --to"],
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
