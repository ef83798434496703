//! A step keeps its text.

use std::fs;

use super::support::{eventually, step};
use super::*;

#[test]
fn the_demo_shows_the_authors_lines() {
    let demo = World::plain().json(&["demo"]);
    assert_eq!(demo["authored"]["confidence"], "exact");
    assert!(highlighted(&demo["authored"]).contains("raise TooMuch"));
}

#[test]
fn the_self_test_passes_and_leaves_nothing() {
    let world = World::repo();
    let names = || fs::read_dir(world.dir.join(".git")).unwrap().count();
    let before = names();
    let report = world.json(&["doctor", "--self-test"]);
    assert_eq!((&report["watching"], &report["races"][0]["exact"]), (&json!("events"), &json!(6)));
    assert!(!report.to_string().contains("project"), "{report}");
    assert_eq!((names(), world.state().exists()), (before, false));
}

#[test]
fn each_step_of_an_agent_with_hooks_is_exact() {
    let (world, mut steps) = (project(), Vec::new());
    for (id, word) in [("e1", "first"), ("e2", "second"), ("e3", "third")] {
        world.write(SOURCE, numbered(word, 10));
        wrote(&world, SOURCE);
        steps.push(step(id, SOURCE, 2, steps.len() as u32 + 2));
        assert!(agent_writes(&world, "t", &steps).contains(&format!("{id} src/a.rs:2 | {word} 2")));
    }
    world.write(SOURCE, "gone\n");
    assert_exact(&world, "t", "e1", "first 2");
    assert_exact(&world, "t", "e2", "second 2\nsecond 3");
    assert_exact(&world, "t", "e3", "third 2\nthird 3\nthird 4");
}

#[test]
fn by_birth_times_a_new_traces_steps_are_exact_though_no_hook_told_of_their_source() {
    let world = project();
    let probe = fs::File::create(world.home().join("probe")).unwrap();
    let born = || probe.metadata().unwrap().created().unwrap();
    let before = born();
    probe.set_modified(before + std::time::Duration::from_secs(60)).unwrap();
    world.write(SOURCE, numbered("new", 10));
    agent_writes(&world, "t", &[step("e1", SOURCE, 2, 2)]);
    world.write(SOURCE, "gone\n");
    let answer = world.resolve("t", "e1");
    assert_eq!(highlighted(&answer), "new 2");
    // Wine keeps no birth times.
    assert!(answer["confidence"] == "exact" || born() != before, "{answer}");
}

#[test]
fn many_traces_are_heard_of_without_polling_or_being_asked() {
    let world = project();
    for number in 0..30 {
        world.write_trace(&format!("t{number}"), &[step(&format!("e{number}"), SOURCE, 2, 2)]);
    }
    let captured = || {
        (0..30)
            .all(|it| world.dir.join(format!(".debrief/replay/t{it}/t{it}.fingerprints")).exists())
    };
    eventually("every trace is captured", || captured().then_some(()));
    world.write(SOURCE, "gone\n");
    assert_exact(&world, "t29", "e29", "old 2");
    assert_eq!(world.json(&["status"])["workspace"]["watching"], "events");
}

#[test]
fn what_was_captured_outlives_a_kill() {
    let world = project();
    agent_writes(&world, "t", &[step("e1", SOURCE, 2, 3)]);
    world.ctl(&["comment", "t", "e1", "Why?"]).ok();
    let pid = world.json(&["daemon", "status"])["pid"].to_string();
    let kill: &[&str] = if cfg!(windows) { &["taskkill", "/F", "/PID"] } else { &["kill", "-9"] };
    Ran::of(world.command(kill[0]).args(&kill[1..]).arg(&pid)).ok();
    eventually("the daemon is gone", || (world.ctl(&["daemon", "status"]).code == 3).then_some(()));
    world.write(SOURCE, "gone\n");
    assert_exact(&world, "t", "e1", "old 2\nold 3");
    assert_eq!(world.json(&["comments"])["comments"][0]["text"], "Why?");
    world.ctl(&["doctor"]).ok();
}

#[test]
fn a_long_path_an_absolute_one_and_backslashes_all_name_their_source() {
    let world = project();
    let long = format!("{}é b.rs", "a-folder-with-a-rather-long-name/".repeat(9));
    world.write(&long, numbered("deep", 3));
    wrote(&world, &long);
    let absolute = world.dir.join("src").join("a.rs");
    let steps = [
        step("e1", &long, 2, 2),
        step("e2", absolute.to_str().unwrap(), 3, 3),
        step("e3", "src\\a.rs", 4, 4),
    ];
    agent_writes(&world, "t", &steps);
    world.ctl(&["capture"]).ok();
    world.write(&long, "gone\n");
    for (id, line) in [("e1", "deep 2"), ("e2", "old 3"), ("e3", "old 4")] {
        assert_exact(&world, "t", id, line);
    }
    assert_eq!(world.json(&["review"])["files"][0]["path"], long);
    world.ctl(&["doctor"]).ok();
}

#[test]
fn a_name_in_another_case_is_the_same_file_where_the_disk_says_so() {
    let world = project();
    world.write("secret.env", "KEY=1\n");
    wrote(&world, "secret.env");
    world.ctl(&["config", "set", "capture.exclude", "*.env"]).ok();
    let told =
        agent_writes(&world, "t", &[step("e1", "SRC/A.rs", 2, 2), step("e2", "secret.ENV", 1, 1)]);
    assert_eq!(world.resolve("t", "e2")["confidence"], "missing");
    if !world.dir.join("SRC/A.rs").exists() {
        return assert_eq!(world.resolve("t", "e1")["confidence"], "missing");
    }
    assert!(told.contains("e1: The file is spelled src/a.rs."), "{told}");
    world.write(SOURCE, numbered("new", 10));
    assert_exact(&world, "T", "e1", "old 2");
    world.ctl(&["record", "start", "r"]).ok();
    let recorded = world.json(&["record", "step", "r", "--path", "SRC/A.RS", "--lines", "1"]);
    assert_eq!(recorded["code"]["path"], SOURCE);
    assert_eq!(world.json(&["review", "comment", "SRC/A.RS:1", "Why?"])["code"]["path"], SOURCE);
}
