//! Replacing and removing recorded steps, and a trace's title and figures.

use serde_json::{Value, json};

use super::threads::{comment, each};
use super::{assert_exact, project};
use crate::support::{Ran, World, numbered, step};

fn revise(world: &World, options: &[&str]) -> Ran {
    world.ctl(&[&["record", "step", "demo"], options].concat())
}

fn steps(world: &World) -> Value {
    world.json(&["show", "demo"])["steps"].take()
}

#[test]
fn a_replaced_step_keeps_its_id_its_threads_and_what_is_not_given() {
    let world = project();
    let mut own = step("guard", "src/a.rs", 5, 6);
    own["narration"] = "See [line:6].".into();
    own["risks"] = json!([{"category": "security", "label": "Input"}]);
    own["mine"] = json!({"n": 1});
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2), own, step("e3", "src/a.rs", 9, 9)]);
    world.ctl(&["comment", "demo", "guard", "Use a word"]).ok();
    comment(&world, &["--trace", "demo", "--step", "guard", "And test it"]);
    let (written, before) = (world.read(&World::trace_path("demo")), steps(&world)[1].take());

    world.write("src/a.rs", format!("top\n{}", numbered("old", 10).replace("old 5", "five")));
    let echo = revise(&world, &["--replace", "guard", "--quote", "five\nold 6"]).ok();
    assert!(echo.contains("Replaced guard on src/a.rs:6-7"), "{echo}");
    world.write("src/a.rs", "later\nedit\n");
    assert_exact(&world, "demo", "guard", "five\nold 6");
    assert_exact(&world, "demo", "e3", "old 9");
    let after = steps(&world)[1].take();
    for field in ["identity", "title", "narration", "risks", "extra", "comment"] {
        assert_eq!(after[field], before[field], "{field}");
    }
    assert_eq!(after["pointers"][0]["line"], 7);
    let rewritten = world.read(&World::trace_path("demo"));
    assert!(written.lines().step_by(2).eq(rewritten.lines().step_by(2)));

    revise(&world, &["--replace", "guard", "--quote", "edit", "--title", "All", "--narration", "New."]).ok();
    assert_eq!(each(&world, "/step"), json!(["guard", "guard"]));
    assert_eq!(each(&world, "/code/lines/0"), json!(["old 5", "old 5"]));
}

#[test]
fn the_same_words_and_lines_can_be_given_new_code_but_only_by_a_quote() {
    let world = project();
    world.write_trace("demo", &[step("e1", "src/a.rs", 5, 5), step("e2", "src/a.rs", 8, 8)]);
    world.ctl(&["capture"]).ok();
    world.write("src/a.rs", numbered("old", 10).replace("old 5", "five").replace("old 6\n", ""));
    let written = world.read(&World::trace_path("demo"));
    assert!(revise(&world, &["--replace", "e1", "--title", "New"]).fails(1).contains("Quote the code"));
    assert!(revise(&world, &["--replace", "e1", "--quote", "old 5"]).fails(1).contains("src/a.rs"));
    assert!(revise(&world, &["--replace", "e9", "--quote", "five"]).fails(1).contains("no step"));
    revise(&world, &["--remove", "e1", "--title", "New"]).fails(2);
    assert_eq!(world.read(&World::trace_path("demo")), written);

    revise(&world, &["--replace", "e1", "--quote", "five"]).ok();
    revise(&world, &["--replace", "e2", "--title", "It has only moved"]).ok();
    assert_exact(&world, "demo", "e1", "five");
    assert_exact(&world, "demo", "e2", "old 8");
    world.ctl(&["check", "--fresh"]).ok();
}

#[test]
fn removing_one_of_two_equal_steps_leaves_the_other_its_own_code() {
    let world = project();
    world.ctl(&["record", "start", "demo"]).ok();
    for word in ["first", "second"] {
        world.write("src/a.rs", numbered(word, 3));
        revise(&world, &["--title", "The same", "--path", "src/a.rs", "--lines", "2"]).ok();
    }
    assert_eq!(revise(&world, &["--remove", "e1"]).ok(), "Removed e1  The same\n");
    assert_eq!(steps(&world).as_array().unwrap().len(), 1);
    assert_exact(&world, "demo", "e2", "second 2");
}

#[test]
fn steps_of_words_and_diffs_keep_their_kind() {
    let world = project();
    world.ctl(&["record", "start", "demo"]).ok();
    world.write("src/a.rs", "one\n");
    revise(&world, &["--type", "sectionStart", "--title", "Part"]).ok();
    revise(&world, &["--path", "src/a.rs", "--left", "git:HEAD:src/a.rs"]).ok();
    world.write("src/a.rs", "two\n");
    for step in ["e1", "e2"] {
        revise(&world, &["--replace", step, "--title", "New"]).ok();
    }
    assert_eq!([&steps(&world)[0]["type"], &steps(&world)[1]["type"]], ["sectionStart", "showDiff"]);
    assert!(world.ctl(&["diff", "demo", "e2"]).ok().contains("+two"));
}

#[test]
fn a_trace_has_a_title_of_its_own_and_says_how_much_it_explains() {
    let world = project();
    world.write("new.txt", numbered("new", 10));
    world.ctl(&["record", "start", "demo", "--title", "Count to ten"]).ok();
    revise(&world, &["--title", "Why", "--path", "new.txt", "--lines", "1-3"]).ok();
    assert!(world.ctl(&["record", "end", "demo"]).ok().contains("3 of the 10 changed lines"));
    let list = world.ctl(&["list"]).ok();
    assert!(list.contains("explains 30% of 10 lines") && list.contains("Count to ten"), "{list}");
    world.ctl(&["record", "end", "demo", "--title", "Count"]).ok();
    let page = world.ctl(&["show"]).ok();
    assert!(page.contains("explains 30% of 10 lines") && page.contains("Count\n"), "{page}");
}
