//! `debriefctl purge`.

use super::*;

const KEY: &str = "conf/[prod].key";
const VERSIONS: [&str; 2] = ["hunter2 one\n", "hunter2 two\n"];

/// Both versions of the key are captured: in a trace that stays, and in one that has been deleted.
fn leaked() -> World {
    let world = watched();
    world.write(KEY, VERSIONS[0]);
    world.record("u", &[step("k1", KEY, 1, 1)]);
    world.remove(&World::trace_path("u"));
    world.write(KEY, VERSIONS[1]);
    world.record("t", &[line("e1", 2), step("k2", KEY, 1, 1)]);
    world.ctl(&["comment", "t", "k2", "Not this"]).ok();
    world.remove(KEY);
    world
}

/// The files on the whole machine that hold a version of the key, compressed or not.
fn copies(world: &World) -> Vec<PathBuf> {
    let names = VERSIONS.map(|text| blake3::hash(text.as_bytes()).to_string());
    let mut files = files(world.dir.parent().unwrap());
    files.retain(|file| {
        let bytes = fs::read(file).unwrap_or_default();
        let found = format!("{} {}", file.display(), String::from_utf8_lossy(&bytes));
        found.contains("hunter2") || names.iter().any(|name| found.contains(name))
    });
    files
}

#[test]
fn every_copy_goes_and_the_other_steps_stay() {
    let world = leaked();
    let tree = worktree(&world, "agent");
    tree.write(KEY, VERSIONS[0]);
    tree.record("w", &[step("k3", KEY, 1, 1)]);
    tree.remove(KEY);
    tree.ctl(&["unwatch"]).ok();
    assert_eq!(world.verdict("t", "k2"), "exact: hunter2 two");
    let before = copies(&world);
    let foretold = world.json(&["purge", KEY, "--dry-run"]);
    assert_eq!(copies(&world), before);

    let mut socket = world.socket();
    socket.call("subscribe", json!({}));
    let purged = world.at("src").json(&["purge", "../conf/[prod].key"]);
    assert_eq!((&purged, &purged["texts"]), (&foretold, &json!(2)));
    assert_eq!(purged["traces"], json!(["t", "u", "w"].map(World::trace_path)));
    socket.change(|change| change["info"]["missing"] == 1);
    world.stop();
    assert_eq!(copies(&world), [] as [PathBuf; 0]);
    assert_has(world.resolve("t", "k2"), "purged");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_has(world.ctl(&["comments"]).ok(), "Not this");
    assert_has(world.ctl(&["purge", KEY]).ok(), "no copy");
    world.ctl(&["doctor"]).ok();
}

#[test]
fn exclude_keeps_it_out_and_old_steps_never_capture_it_again() {
    let world = leaked();
    world.ctl(&["purge", "conf"]).ok();
    world.write(KEY, VERSIONS[0]);
    world.append_step("t", &line("e2", 3));
    world.capture();
    assert_eq!(copies(&world), [world.dir.join(KEY)]);

    assert_eq!(world.json(&["purge", KEY, "--exclude"])["excluded"], true);
    world.record("v", &[step("k4", KEY, 1, 1)]);
    assert_eq!(copies(&world), [world.dir.join(KEY)]);
    assert_has(world.resolve("v", "k4"), "excluded");
}

#[test]
fn copies_under_other_names_go_too_and_those_of_others_are_named() {
    let world = watched();
    world.write(KEY, VERSIONS[0]);
    std::os::unix::fs::symlink(KEY, world.dir.join("link")).unwrap();
    world.record("t", &[step("k1", "link", 1, 1)]);
    world.write(KEY, VERSIONS[1]);
    world.write("twin", VERSIONS[1]);
    world.record("u", &[step("k2", KEY, 1, 1), step("k3", "twin", 1, 1)]);
    world.git(&["add", "conf"]);
    let foreign = format!(".debrief/replay/theirs/snapshots/{KEY}");
    world.write(&foreign, "theirs\n");

    let purged = world.json(&["purge", KEY]);
    assert_eq!(purged["twins"], json!(["twin"]));
    assert_eq!(each(&purged["warnings"], "code"), json!(["in-git", "foreign-copy"]));
    assert_eq!(copies(&world), [KEY, "twin"].map(|path| world.dir.join(path)));
    assert!(world.has(&foreign));
    assert_has(world.ctl(&["purge", "../outside"]).fails(1), "not a file or folder inside");
}
