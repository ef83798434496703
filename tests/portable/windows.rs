//! What only Windows has.

use std::fs::File;
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::thread;
use std::time::Duration;

use super::support::{eventually, step};
use super::*;

const SHARE_NOTHING: u32 = 0;
const SHARE_READING: u32 = 1;

fn hold(world: &World, path: &str, sharing: u32) -> File {
    File::options().append(true).share_mode(sharing).open(world.dir.join(path)).unwrap()
}

#[test]
fn a_source_that_is_held_for_a_moment_is_waited_for() {
    let world = project();
    let held = hold(&world, SOURCE, SHARE_NOTHING);
    thread::scope(|scope| {
        scope.spawn(|| agent_writes(&world, "t", &[step("e1", SOURCE, 2, 2)]));
        thread::sleep(Duration::from_millis(300));
        drop(held);
    });
    assert_exact(&world, "t", "e1", "old 2");
}

#[test]
fn a_trace_that_is_held_open_loses_nothing_and_the_refusal_says_why() {
    let (world, path) = (project(), World::trace_path("t"));
    agent_writes(&world, "t", &[step("e1", SOURCE, 2, 2)]);
    let mut held = eventually("the daemon lets go", || {
        File::options().append(true).share_mode(SHARE_READING).open(world.dir.join(&path)).ok()
    });
    let refusal = world.ctl(&["comment", "t", "e1", "Why?"]).fails(1);
    assert!(refusal.contains("another program may have it open"), "{refusal}");
    writeln!(held, "{}", step("e2", SOURCE, 3, 3)).unwrap();
    drop(held);
    world.ctl(&["comment", "t", "e1", "Why?"]).ok();
    assert!(world.read(&path).contains("Why?") && world.read(&path).contains("About e2."));
}

#[test]
fn a_reserved_name_in_a_trace_is_never_opened() {
    let world = project();
    let names = [
        "NUL",
        "src/con.txt",
        "src/a.rs:stream",
        "C:src/a.rs",
        ".git./config",
        "GIT~1/config",
        r"\\localhost\c$\a",
    ];
    let steps: Vec<_> =
        names.iter().zip(1..).map(|(name, id)| step(&format!("e{id}"), name, 1, 1)).collect();
    agent_writes(&world, "t", &steps);
    for (name, id) in names.iter().zip(1..) {
        let answer = world.resolve("t", &format!("e{id}"));
        assert_eq!(
            (&answer["confidence"], &answer["content"]),
            (&json!("missing"), &json!("")),
            "{name}"
        );
    }
}

#[test]
fn paths_are_written_as_people_write_them() {
    let world = project();
    let (root, lower) = (world.dir.to_str().unwrap(), world.dir.to_str().unwrap().to_lowercase());
    assert_eq!(world.json(&["-C", &lower.replace('\\', "/"), "status"])["workspace"]["root"], root);
    agent_writes(&world, "t", &[step("e1", SOURCE, 2, 2)]);
    let working =
        world.json(&["resolve", r".debrief\replay\t\t.jsonl", "e1", "--mode", "workspace"]);
    let uri = working["uri"].as_str().unwrap();
    assert!(
        uri.starts_with(&format!("file:///{}/", &root[..2])) && uri.ends_with("/src/a.rs"),
        "{uri}"
    );
    assert!(
        world.json(&["daemon", "status"])["socket"].as_str().unwrap().starts_with(r"\\.\pipe\")
    );
}

#[test]
fn the_startup_script_starts_the_daemon() {
    let world = World::plain();
    let file = world.json(&["service", "install"])["file"].take();
    world.ctl(&["daemon", "stop"]).ok();
    let mut login = world.command("cmd");
    Ran::of(login.env_remove("DEBRIEF_HOME").args([
        "/c",
        "call",
        &file.as_str().unwrap().replace('/', "\\"),
    ]))
    .ok();
    world.ctl(&["daemon", "status"]).ok();
    assert_eq!(world.json(&["service", "uninstall"])["removed"], true);
}
