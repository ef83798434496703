//! Whatever becomes of the index, every fork is listed.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::fixtures::{editable, raw};
use super::*;
use crate::support::{Ran, eventually};

const SESSIONS: usize = 4;
const TURNS: usize = 3;

fn with_forks() -> World {
    let world = opted_in();
    for number in 0..SESSIONS * TURNS {
        open(
            &world,
            editable(&format!("s{}", number % SESSIONS), &format!("r{number}"), &[raw(1, "Hi")]),
        );
    }
    world
}

#[track_caller]
fn assert_all_listed(world: &World) {
    let mut socket = world.socket();
    let mut count = |filter| items(&socket.call("replay.list", filter)["forks"]).len();
    for session in 0..SESSIONS {
        assert_eq!(count(json!({"session": format!("s{session}")})), TURNS);
    }
    assert_eq!(count(json!({"workspace": world.dir})), SESSIONS * TURNS);
}

fn rebuilds(world: &World) -> usize {
    fs::read_to_string(world.state().join("debriefd.log"))
        .unwrap()
        .matches("rebuilding the fork index")
        .count()
}

fn alter(folder: &Path, name: &str, mut change: impl FnMut(&mut Vec<u8>)) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.path().is_file() && entry.file_name().to_string_lossy().starts_with(name) {
            let mut bytes = fs::read(entry.path()).unwrap();
            change(&mut bytes);
            fs::write(entry.path(), bytes).unwrap();
        }
    }
}

#[test]
fn a_sound_index_is_built_once_and_kept_across_restarts() {
    let world = with_forks();
    assert_all_listed(&world);
    world.ctl(&["daemon", "stop"]).ok();
    assert_all_listed(&world);
    assert_eq!(rebuilds(&world), 1);
}

#[test]
fn every_fork_is_listed_with_the_index_deleted_truncated_or_flipped() {
    let world = with_forks();
    let index = world.state().join("forks.sled");
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..24 {
        // Half of the damage is done under a daemon that has the index open.
        if round % 2 == 0 {
            world.ctl(&["daemon", "stop"]).ok();
        }
        match round / 2 {
            0 => fs::remove_dir_all(&index).unwrap(),
            1 => fs::remove_file(index.join("db")).unwrap(),
            2 => alter(&index, "db", Vec::clear),
            3 => alter(&index, "db", |bytes| bytes.truncate(300)),
            4 => fs::remove_dir_all(&index).and_then(|()| fs::write(&index, "a file")).unwrap(),
            step => {
                alter(&index, ["db", "seal", "db", "conf", "snap", "db", ""][step - 5], |bytes| {
                    // Most of the database is empty, where a flip would prove nothing.
                    let used: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] > 1).collect();
                    if let Some(at) = random.choice(used) {
                        bytes[at] ^= 1 << random.u8(..8);
                    }
                })
            }
        }
        assert_all_listed(&world);
        assert!(index.join("seal.json").is_file(), "round {round}");
    }
    assert!(rebuilds(&world) > 8);
}

#[test]
fn an_index_that_is_out_of_step_is_rebuilt() {
    let world = with_forks();
    let (index, saved) = (world.state().join("forks.sled"), world.home().join("saved"));
    world.ctl(&["daemon", "stop"]).ok();
    fs::copy(index.join("db"), &saved).unwrap();
    let late = open(&world, editable("late", "r", &[raw(1, "Hi")]));
    world.ctl(&["daemon", "stop"]).ok();
    fs::copy(&saved, index.join("db")).unwrap();
    assert_eq!(listed(&world, &["--session", "late"]).len(), 1);

    let file = world.state().join(format!("forks/{}.jsonl", id(&late)));
    fs::copy(&file, &saved).unwrap();
    world.ctl(&["replay", "rm", id(&late)]).ok();
    world.tick();
    fs::copy(&saved, &file).unwrap();
    assert_eq!(listed(&world, &["--session", "late"]).len(), 1);
}

#[test]
fn the_index_is_closed_once_it_is_unused() {
    let world = with_forks();
    let is_open = || {
        let processes = Ran::of(world.command("ps").args(["-A", "-ww", "-o", "args="])).ok();
        processes.contains(&format!("--fork-index {}", world.state().display()))
    };
    eventually("the index opens", || (!listed(&world, &[]).is_empty() && is_open()).then_some(()));
    eventually("the index closes", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        (!is_open()).then_some(())
    });
    assert_all_listed(&world);
    assert_eq!(rebuilds(&world), 1);
}
