//! What a release stored opens whole. `format-1/` is such a store with its traces: never rewrite it.

use super::*;
use crate::support::Ran;

/// Each step of the trace `t`, and what its author saw.
const STEPS: [(&str, &str); 5] = [
    ("e1", "exact: old 2"),
    ("e2", "exact: second 3"),
    ("moved", "exact: second 7"),
    ("absent", "missing: "),
    ("late", "suspect: third 5"),
];

fn copy(world: &World, part: &str, to: &str) {
    let from =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blackbox/upkeep/format-1").join(part);
    for file in files(&from) {
        let name = file.strip_prefix(&from).unwrap().display();
        world.write(&format!("{to}/{name}"), fs::read(&file).unwrap());
    }
}

/// The repository that the fixture was made in, with other text in its working file.
fn repository() -> World {
    let world = World::repo();
    world.edit("old");
    world.git(&["add", "-A"]);
    let mut commit = world.command("git");
    commit.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "1700000000 +0000")));
    Ran::of(commit.args(["commit", "-qm", "Start"])).ok();
    world.edit("today");
    world
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let world = repository();
    copy(&world, "traces", ".debrief/replay");
    world.remove(ASSETS);
    copy(&world, "store", STORE);
    for (step, verdict) in STEPS {
        assert_eq!(world.verdict("t", step), verdict);
    }
    let diff = world.json(&["diff", "t", "diff"]);
    assert_eq!(diff["left"]["content"], numbered("old", 9));
    assert_eq!(diff["right"]["content"], numbered("second", 9));
    let comments = world.json(&["comments"])["comments"].take();
    assert_eq!(each(&comments, "text"), json!(["Why?"]));
    assert_eq!(each(&comments, "replies"), json!([["Because."]]));
    let traces = world.json(&["list"])["traces"].take();
    let unread = traces.as_array().unwrap().iter().filter(|trace| trace["unread"] == true);
    assert_eq!(each(&unread.cloned().collect(), "name"), json!(["pinned"]));

    world.ctl(&["restore", "gone"]).ok();
    assert_eq!(world.verdict("gone", "g1"), "exact: third 6");
    world.ctl(&["doctor"]).ok();
}

#[test]
fn a_pin_and_a_bundle_of_format_1_play_without_their_store() {
    let world = repository();
    copy(&world, "traces", ".debrief/replay");
    assert_eq!(world.verdict("pinned", "p1"), "exact: old 4");
    assert_eq!(world.resolve("pinned", "p1")["source"], "git");
    for (step, verdict) in STEPS {
        assert_eq!(world.verdict("t", step), verdict.replace("exact", "inferred"));
    }
}
