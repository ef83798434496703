//! Where captures are kept, and what happens when that goes wrong.

use rustix::process::Signal;

use super::*;
use crate::support::Ran;

const STORE: &str = ".git/debrief";

/// A text that compresses badly, so that its blob is the store's largest file.
fn noise() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    (0..4000).map(|_| format!("{:032x}\n", random.u128(..))).collect()
}

fn size(file: &Path) -> u64 {
    file.metadata().unwrap().len()
}

#[test]
fn a_capture_survives_a_kill_a_git_clean_and_a_move() {
    let world = captured();
    world.signal(Signal::KILL);
    world.edit("new");
    world.git(&["add", TRACE]);
    world.git(&["clean", "-qfdx"]);
    let parent = world.at("..");
    parent.rename("project", "moved");
    assert_eq!(parent.at("moved/src").verdict("t", "e1"), "exact: old 2");
    for file in files(&parent.dir.join("moved").join(STORE)) {
        let bytes = fs::read(file).unwrap();
        assert_lacks(String::from_utf8_lossy(&bytes), parent.dir.to_str().unwrap());
    }
}

#[test]
fn outside_git_the_store_ignores_itself_and_outlasts_git_init() {
    let world = World::plain();
    world.edit("old");
    world.watch();
    world.record("t", &[line("e1", 2)]);
    assert!(world.has(".debrief/.store"));
    world.edit("new");
    world.git(&["init", "-q"]);
    world.commit("Start");
    assert_lacks(world.git(&["ls-files"]), ".store");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    world.stop();
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_text_is_stored_once_however_many_traces_show_it() {
    let world = watched();
    world.write(A, noise());
    for round in 0..5 {
        world.record(&format!("t{round}"), &[line(&format!("e{round}"), 2)]);
    }
    let usage = &world.json(&["status"])["usage"];
    assert_eq!(usage["plainBytes"], 5 * noise().len());
    assert!(usage["storedBytes"].as_u64().unwrap() < 2 * noise().len() as u64, "{usage}");
}

#[test]
fn a_damaged_blob_is_never_served() {
    let world = watched();
    world.write(A, noise());
    world.record("t", &[line("e1", 2)]);
    world.stop();
    world.edit("new");
    world.remove(".debrief/replay/t/.assets");
    for file in files(&world.dir.join(STORE)).into_iter().filter(|file| size(file) > 50_000) {
        let mut bytes = fs::read(&file).unwrap();
        bytes[30_000] ^= 1;
        fs::remove_file(&file).and_then(|()| fs::write(&file, bytes)).unwrap();
    }
    assert_eq!(world.verdict("t", "e1"), "missing: new 2");
}

#[test]
fn an_unreadable_store_is_an_error_and_never_an_empty_one() {
    let world = captured();
    world.stop();
    world.edit("new");
    for file in files(&world.dir.join(STORE)) {
        fs::remove_file(&file).and_then(|()| fs::write(&file, "rubbish\nrubbish\n")).unwrap();
    }
    assert_has(world.ctl(&["resolve", "t", "e1"]).fails(1), STORE);
}

#[test]
fn a_full_disk_is_reported_and_no_older_snapshot_is_passed_off() {
    let world = captured();
    world.stop();
    let limited = r#"trap "" XFSZ; ulimit -f 0; "$0" daemon start"#;
    Ran::of(world.command("sh").args(["-c", limited, env!("CARGO_BIN_EXE_debriefctl")])).ok();
    world.edit("new");
    world.append_step("t", &line("e2", 2));
    assert_has(world.ctl(&["capture"]).fails(1), STORE);
    assert_has(world.ctl(&["list"]).ok(), "warning:");
    assert_eq!(highlighted(&world.resolve("t", "e2")), "new 2");
    world.stop();
    world.edit("later");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.verdict("t", "e2"), "suspect: later 2");
}

#[test]
fn a_store_that_cannot_be_made_is_reported() {
    let world = unwatched();
    world.write(STORE, "a file in the way");
    world.write_trace("t", &[line("e1", 2)]);
    assert_has(world.ctl(&["capture"]).fails(1), STORE);
    world.remove(STORE);
    world.capture();
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
}

#[test]
fn every_command_sees_that_a_snapshot_is_lost() {
    let world = captured();
    world.stop();
    world.remove(&format!(".git/debrief/blobs/{}", blake3::hash(world.read(A).as_bytes())));
    world.remove(FINGERPRINTS);
    world.edit("new");
    assert_eq!(world.resolve("t", "e1")["confidence"], "missing");
    assert_eq!(world.json(&["list"])["traces"][0]["missing"], 1);
    assert_eq!(each(&world.json(&["rebind", "t"])["steps"], "confidence"), json!(["missing"]));
    world.ctl(&["check"]).fails(1);
}
