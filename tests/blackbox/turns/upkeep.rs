//! Turns expire, and `status`, `gc`, `purge` and `doctor` cover them.

use std::time::{Duration, SystemTime};

use super::manners::stored;
use super::*;
use crate::support::{eventually, step};
use crate::traces::files;

const TURNS: &str = ".git/debrief/turns/main";

fn ids(world: &World) -> Value {
    each(&world.json(&["turns"])["turns"], "id")
}

fn backdate(world: &World, turn: u32) {
    let file = fs::File::open(world.dir.join(format!("{TURNS}/{turn}"))).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(31 * 24 * 3600)).unwrap();
}

#[test]
fn equal_texts_are_stored_once() {
    let world = project();
    for round in 0..4 {
        world.in_turn(|| {
            ["x", "y"].iter().for_each(|name| world.write(name, ["same\n", "other\n"][round % 2]))
        });
    }
    assert_eq!(files(&world.dir.join(".git/debrief/blobs")).len(), 2);
    assert_eq!(world.json(&["status"])["usage"]["turns"], 4);
    assert_has(world.ctl(&["status"]).ok(), "Turns      4 in ");
}

#[test]
fn old_turns_go_without_gc_and_leave_the_texts_that_a_trace_shows() {
    let world = project();
    world.watch();
    world.in_turn(|| {
        world.sh("echo traced text >a.txt; echo passing text >src/b.txt");
        world.record("t", &[step("e1", "a.txt", 1, 1)]);
    });
    world.in_turn(|| world.sh("git checkout -q ."));
    world.in_turn(|| world.write("new", "x\n"));
    world.stop();
    [1, 2].into_iter().for_each(|turn| backdate(&world, turn));
    eventually("they expire", || (ids(&world) == json!(["3"])).then_some(()));
    assert_has(world.ctl(&["review", "--turn", "1"]).fails(1), "turn 1 is no longer kept");
    assert_eq!(world.verdict("t", "e1"), "exact: traced text");
    world.ctl(&["doctor"]).ok();
    assert_eq!(world.in_turn(|| world.write("new", "y\n"))["id"], "4");
}

#[test]
fn the_oldest_turns_go_to_keep_within_the_cap() {
    let world = project();
    world.ctl(&["config", "set", "turns.maxMegabytes", "1"]).ok();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..6 {
        // About 300 KB, once compressed.
        let noise: String =
            std::iter::repeat_with(|| random.alphanumeric()).take(400_000).collect();
        world.in_turn(|| {
            world.write(&format!("f{round}"), noise);
            world.commit("noise");
        });
    }
    let texts = || files(&world.dir.join(".git/debrief/blobs")).len();
    // A new daemon looks at once.
    world.stop();
    eventually("they expire", || {
        (ids(&world) == json!(["6", "5", "4"]) && texts() == 3).then_some(())
    });
    world.ctl(&["config", "set", "turns.keepDays", "0"]).ok();
    world.ctl(&["gc"]).ok();
    assert_eq!((ids(&world), texts()), (json!([]), 0));
}

#[test]
fn purge_takes_a_file_out_of_every_turn_and_checkpoint() {
    let world = project();
    world.in_turn(|| world.sh("echo secret one >src/key; echo kept >a.txt"));
    world.in_turn(|| world.sh("echo secret two >src/key"));
    world.ctl(&["review"]).ok();
    assert_has(
        world.at("src").ctl(&["purge", "key", "--exclude"]).ok(),
        "2 versions of src/key, shown by:\n  2 turns",
    );
    world.in_turn(|| world.write("other", "x\n"));
    assert_lacks(stored(&world), "secret");
    let first = world.ctl(&["review", "--turn", "1", "--all"]);
    assert_has(&first.stderr, "src/key was stored, and has since been purged");
    assert_has(first.ok(), "+kept");
    assert_eq!(world.entries(), ["claude other", "claude src/key", "claude a.txt src/key"]);
    world.ctl(&["doctor"]).ok();
}

#[test]
fn doctor_finds_a_turns_lost_text_again_and_sets_damaged_documents_aside() {
    let world = project();
    world.in_turn(|| world.write("a.txt", "one\n"));
    world.in_turn(|| world.write("new", "two\n"));
    let patch = world.patch_of("1");
    world.stop();
    files(&world.dir.join(".git/debrief/blobs"))
        .iter()
        .for_each(|blob| fs::remove_file(blob).unwrap());
    world.write(&format!("{TURNS}/2"), "damaged");
    world.write(".git/debrief/sessions/main/timeline", "damaged");
    assert_has(world.ctl(&["status"]).ok(), "2 stored documents cannot be read");
    assert_has(world.ctl(&["gc"]).fails(1), "doctor --repair");
    world.hear("s1", "turn-start");
    assert_has(
        world.ctl(&["doctor"]).stdout,
        "the stored copy of a.txt is missing (in a turn or review)",
    );

    world.ctl(&["doctor", "--repair"]).ok();
    assert_eq!(world.patch_of("1"), patch);
    assert_eq!(listed(&world.in_turn(|| world.write("later", "x\n"))), ["added later"]);
    world.ctl(&["doctor"]).ok();
}
