//! `pin --follow`, `rebind --follow` and the lines that `rebind` proposes.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn a_pin_follows_only_when_asked_and_then_needs_no_second_asking() {
    let world = recorded();
    capture(&world, &[pointing_step()]);
    prepend(&world, "src/a.rs", "use one;");
    world.git(&["commit", "-q", "--amend", "-am", "Imported"]);
    assert_has(&world.ctl(&["pin"]).fails(1), &["src/a.rs:3-4 has moved to src/a.rs:4-5"]);
    world.ctl(&["pin", "--embed"]).fails(1);
    assert_eq!(world.json(&["pin", "--follow"])["followed"], json!(["e1"]));
    world.ctl(&["pin"]).ok();
    world.commit("Pin");
    let clone = clone(&world, &[]);
    assert_eq!(codes(&assert_calm(&clone, "e1", LINES)["warnings"]), ["same-lines"]);
    assert_eq!(pointed(&clone), ["a 4", "a 15"]);
}

#[test]
fn a_pointer_is_not_left_on_context_that_its_author_never_saw() {
    let world = recorded();
    capture(&world, &[pointing_step()]);
    edit(&world, "src/a.rs", "a 15", "other");
    world.git(&["commit", "-q", "--amend", "-am", "Edited"]);
    world.ctl(&["pin"]).ok();
    world.commit("Pin");
    let clone = clone(&world, &[]);
    assert_eq!(codes(&clone.resolve("t", "e1")["warnings"]), ["same-lines", "pointer-dropped"]);
    assert_eq!(pointed(&clone), ["a 4"]);
}

#[test]
fn rebind_follows_what_moved_and_proposes_what_replaced_the_rest() {
    let world = recorded();
    capture(
        &world,
        &[pointing_step(), step("e2", "src/a.rs", 10, 10), step("e3", "src/a.rs", 1, 1)],
    );
    edit(&world, "src/a.rs", "a 2", "a 2\nnew");
    edit(&world, "src/a.rs", "a 10", "call(\n  10,\n)");
    let rebound = world.json(&["rebind", "t", "--follow"]);
    assert_eq!((&rebound["steps"][0]["id"], rebound["steps"].get(1)), (&json!("e1"), None));
    assert_eq!(pointed(&world), ["a 4", "a 15"]);
    let proposed = &rebound["remaining"][0]["candidates"][1];
    assert_eq!(proposed["lines"], json!(["call(", "  10,", ")"]));
    world.ctl(&["rebind", "t", "e2", "--to", proposed["to"].as_str().unwrap()]).ok();
    world.ctl(&["check", "--fresh"]).ok();
    world.commit("Work");
    let clone = clone(&world, &[]);
    assert_calm(&clone, "e2", "call(\n  10,\n)");
    assert_eq!(pointed(&clone), ["a 4", "a 15"]);
}

#[test]
fn pointers_go_along_with_lines_that_are_chosen_by_hand() {
    let world = recorded();
    capture(&world, &[pointing_step()]);
    prepend(&world, "src/a.rs", "use one;\nuse two;");
    world.ctl(&["rebind", "t", "e1", "--lines", "5-6"]).ok();
    assert_eq!(pointed(&world), ["a 4", "a 15"]);
    world.ctl(&["rebind", "t", "e1", "--to", "previous"]).ok();
    assert_eq!(assert_calm(&world, "e1", LINES)["range"]["startLine"], 3);
    assert_eq!(pointed(&world), ["a 4", "a 15"]);
}

#[test]
fn every_command_says_moved_and_changed_alike() {
    let world = recorded();
    append(&world, &step("e2", "src/a.rs", 10, 10));
    prepend(&world, "src/a.rs", "use one;");
    edit(&world, "src/a.rs", "a 10", "ten");
    for step in ["e1", "e2"] {
        world.ctl(&["comment", "t", step, "Why?"]).ok();
    }
    for command in [&["show", "t"][..], &["comments"], &["check", "--fresh"], &["diff", "t"]] {
        let ran = world.ctl(command);
        let words = (ran.stdout + &ran.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert_has(&words, &["src/a.rs:3-4 has moved to src/a.rs:4-5", "src/a.rs:10 has changed"]);
    }
}

#[test]
fn a_rebind_that_cannot_write_the_pin_file_changes_nothing() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    let folder = world.dir.join(".debrief/replay/t");
    let set_mode =
        |mode| std::fs::set_permissions(&folder, PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o555);
    // Root writes in any folder, so its daemon is started without that power.
    if rustix::process::geteuid().is_root() {
        world.ctl(&["daemon", "stop"]).ok();
        let mut start = world.command("setpriv");
        start.args([
            "--bounding-set=-dac_override",
            env!("CARGO_BIN_EXE_debriefctl"),
            "daemon",
            "start",
        ]);
        crate::support::Ran::of(&mut start).ok();
    }
    world.ctl(&["rebind", "t", "e1", "--lines", "9"]).fails(1);
    set_mode(0o755);
    world.ctl(&["unpin"]).ok();
    assert_eq!(assert_calm(&world, "e1", LINES)["warnings"], json!([]));
}
