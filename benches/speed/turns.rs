//! The cost of checkpoints, in time and on disk.

use std::collections::HashSet;
use std::fs::File;

use serde_json::json;

use crate::fixture::{self, large_path, shadow_git};
use crate::report::{self, Target, percentile, time};
use crate::support::{Ran, World};

const CHANGED: usize = 20;
const ROUNDS: usize = 31;

pub(crate) fn run() {
    let world = fixture::large_repository();
    prompt_hook(&world);
    durable(&world);
    disk();
    listing();
    limits();
}

/// Gives 20 files of the large repository new texts of 20 KB, and gives those.
fn change(world: &World, round: usize) -> Vec<String> {
    let write = |number: usize| {
        let text = fixture::source((round * CHANGED + number) as u64);
        world.write(&large_path(number * 997), &text);
        text
    };
    (0..CHANGED).map(write).collect()
}

fn prompt_hook(world: &World) {
    world.write(
        "../payload",
        json!({"session_id": "1", "cwd": world.dir, "prompt": "Go on"}).to_string(),
    );
    let hook = |event: &str| {
        let payload = File::open(world.dir.join("../payload")).unwrap();
        time(|| drop(Ran::of(world.ctl_command(&["hook", "claude", event]).stdin(payload)).ok()))
    };
    let status = || time(|| drop(world.git(&["status"])));
    hook("turn-start");
    for (work, is_stored) in
        [("stored at the last stop", true), ("edited since the last stop", false)]
    {
        let round = |round: usize| {
            let round = round + usize::from(is_stored) * ROUNDS;
            if is_stored {
                change(world, round);
            }
            hook("turn-end");
            if !is_stored {
                change(world, round);
            }
            (hook("turn-start"), status())
        };
        let (own, git) = (0..ROUNDS).map(round).unzip();
        let work = format!("`turn-start` hook, 20,000 files, 20 changed and {work}");
        report::ratio(
            &work,
            percentile(own, 50),
            ("`git status`", percentile(git, 50)),
            Target::AtMost(1.5),
        );
    }
    hook("session-end");
}

fn durable(world: &World) {
    world.git(&["clone", "-q", "--bare", ".", "../shadow.git"]);
    shadow_git(world, &["reset", "-q"]);
    let round = |round: usize| {
        change(world, 100 + round);
        let own = time(|| {
            assert_eq!(
                world.json(&["checkpoint"])["turns"][0]["files"][CHANGED - 1]["status"],
                "modified"
            )
        });
        let git = time(|| {
            shadow_git(world, &["add", "-A"]);
            shadow_git(world, &["commit", "-q", "-m", "Turn"]);
        });
        (own, git)
    };
    let (own, git) = (0..ROUNDS).map(round).unzip();
    let baseline = ("shadow repository", percentile(git, 50));
    let work = "`checkpoint`, durable, 20,000 files, 20 changed";
    report::ratio(work, percentile(own, 50), baseline, Target::TimesAsFast(2.0));
}

fn disk() {
    const TURNS: usize = 1_000;
    let world = fixture::large_repository();
    let (mut socket, mut seen, mut compressed) = (world.socket(), HashSet::new(), 0);
    for round in 0..=TURNS {
        for text in change(&world, round)
            .into_iter()
            .filter(|text| seen.insert(blake3::hash(text.as_bytes())))
        {
            compressed += zstd::bulk::compress(text.as_bytes(), 3).unwrap().len();
        }
        socket.call("checkpoint", json!({"workspace": world.dir}));
    }
    let usage = world.json(&["status"])["usage"].take();
    assert_eq!(usage["turns"], TURNS);
    let (stored, compressed) = (usage["storedBytes"].as_f64().unwrap(), compressed as f64);
    let cost = (stored - (4_096 * TURNS) as f64) / compressed;
    let [stored, compressed] = [stored, compressed].map(|bytes| format!("{:.1} MB", bytes / 1e6));
    let (baseline, result) = (
        format!("their texts compressed {compressed}"),
        format!("{cost:.2} times, plus 4 KB a turn"),
    );
    report::row(
        ["Disk for 1,000 such turns", &stored, &baseline, &result, "at most 1.2"],
        cost <= 1.2,
    );
}

fn listing() {
    let [few, many] = [100, 10_000].map(|turns| {
        let world = fixture::repository(1);
        let mut socket = world.socket();
        for round in 0..=turns {
            world.write("notes", format!("{round}\n"));
            socket.call("checkpoint", json!({"workspace": world.dir}));
        }
        world
    });
    let list = |world: &World| assert_eq!(world.json(&["turns"])["turns"][99]["agent"], "manual");
    let [few, many] = report::medians(101, [&mut || list(&few), &mut || list(&many)]);
    report::ratio("`turns --json` among 10,000", many, ("among 100", few), Target::AtMost(1.5));
}

fn limits() {
    let world = fixture::repository(1);
    (0..100_000).for_each(|number| world.write(&format!("modules/{}/{number}", number / 100), "x"));
    File::create(world.dir.join("huge")).unwrap().set_len(1 << 30).unwrap();
    let mut own =
        || assert_eq!(world.json(&["checkpoint"])["warnings"][0]["code"], "files-left-out");
    let mut git = || drop(world.git(&["status", "--untracked-files=all"]));
    let [own, git] = report::medians(11, [&mut own, &mut git]);
    let work = "`checkpoint` beside 100,000 untracked files and one of 1 GiB";
    report::ratio(work, own, ("`git status -uall`", git), Target::AtMost(1.5));
}
