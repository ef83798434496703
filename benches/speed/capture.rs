//! How soon sources are read, and what keeping them costs in time and disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::fixture::{self, capture, resolve};
use crate::report::{Target, percentile, ratio, row, time};
use crate::support::World;

const FILES: usize = 20;

pub(crate) fn run() {
    race(&fixture::repository(1), 1, Duration::from_millis(10), "");
    race(&fixture::repository(FILES), FILES, Duration::from_millis(5), "");
    durable();
    disk();
    first_look();
}

/// Each try has a new trace in a new folder. Every source is edited, and every step must be exact.
pub(crate) fn race(world: &World, files: usize, delay: Duration, during: &str) {
    let mut socket = world.socket();
    let texts = |round: usize| -> Vec<_> {
        (0..files).map(|number| fixture::source((round * files + number) as u64)).collect()
    };
    fixture::write_sources(world, files, 0);
    let exact = (0..100).filter(|round| {
        let (name, seen, edited) =
            (format!("race{}-{round}", during.len()), texts(*round), texts(round + 1));
        let trace = fixture::trace_text(&name, files, files);
        thread::sleep(Duration::from_millis(20));
        world.write(&World::trace_path(&name), trace);
        thread::sleep(delay);
        edited
            .iter()
            .enumerate()
            .for_each(|(number, text)| world.write(&fixture::source_path(number), text));
        seen.iter().enumerate().all(|(number, text)| {
            let answer = resolve(&mut socket, world, &name, &format!("@{}", number + 1));
            assert!(
                answer["confidence"] != "exact" || answer["content"] == **text,
                "an exact answer is wrong"
            );
            answer["confidence"] == "exact"
        })
    });
    let (exact, work) = (
        exact.count(),
        format!("Sources edited {delay:?} after a {files}-file trace is written{during}"),
    );
    row(
        [&work, &format!("exact in {exact}"), "100 tries", &format!("{exact}%"), "99%"],
        exact >= 99,
    );
}

fn durable() {
    let world = fixture::repository(FILES);
    let mut socket = world.socket();
    world.git(&["init", "-q", "--bare", "../shadow.git"]);
    let shadow = |arguments: &[&str]| fixture::shadow_git(&world, arguments);
    let (own, git): (Vec<_>, Vec<_>) = (1..=40)
        .map(|round| {
            fixture::write_sources(&world, FILES, round);
            let name = format!("t{round}");
            let trace = fixture::trace_text(&name, FILES, FILES);
            world.tick();
            let own = time(|| {
                world.write(&World::trace_path(&name), trace);
                capture(&mut socket, &world, Some(&name));
            });
            assert!(
                world
                    .dir
                    .join(format!(
                        ".debrief/replay/{name}/.assets/snapshots/{}",
                        fixture::source_path(FILES - 1)
                    ))
                    .exists()
            );
            (
                own,
                time(|| {
                    shadow(&["add", "src"]);
                    shadow(&["commit", "-q", "-m", "Snapshot"]);
                }),
            )
        })
        .unzip();
    ratio(
        "Durable capture of 20 changed files, with the bundle",
        percentile(own, 50),
        ("shadow repository", percentile(git, 50)),
        Target::TimesAsFast(2.0),
    );
}

/// Counts allocated blocks, those of folders included.
fn disk() {
    const TRACES: usize = 200;
    let world = fixture::repository(FILES);
    fixture::write_traces(&world, TRACES, FILES, FILES);
    let used = |folders: &[PathBuf]| -> u64 {
        let entries = folders
            .iter()
            .flat_map(walkdir::WalkDir::new)
            .map(|entry| entry.unwrap().path().symlink_metadata().unwrap());
        entries
            .map(|metadata| (metadata.ino(), metadata.blocks() * 512))
            .collect::<HashMap<_, _>>()
            .values()
            .sum()
    };
    capture(&mut world.socket(), &world, None);
    let (own, plain) = (
        used(&[".debrief", ".git/debrief"].map(|folder| world.dir.join(folder))),
        TRACES as u64 * used(&[world.dir.join("src")]),
    );
    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    let share = own as f64 / plain as f64;
    row(
        [
            "Disk for 200 traces over the same 20 files, with bundles",
            &megabytes(own),
            &format!("plain copies {}", megabytes(plain)),
            &format!("{share:.2} times"),
            "at most 0.2",
        ],
        share <= 0.2,
    );
}

fn first_look() {
    let (world, path) = (World::repo(), World::trace_path("old"));
    fixture::write_sources(&world, FILES, 0);
    world.write(&path, fixture::trace_text("old", 50, FILES));
    let introduced = world.commit("Start");
    let script = world.home().join("commits");
    let mut stream = File::create(&script).unwrap();
    for number in 0..5_000 {
        let parent = if number == 0 { format!("from {introduced}\n") } else { String::new() };
        let (file, text) =
            (format!("lib{}/file{}.rs", number % 25, number % 200), format!("// {number}\n"));
        write!(stream, "commit refs/heads/main\ncommitter Test <test@example.com> {} +0000\ndata 1\n.\n{parent}M 100644 inline {file}\ndata {}\n{text}\n", 2_000_000_000 + number, text.len()).unwrap();
    }
    assert!(
        world
            .command("git")
            .args(["fast-import", "--quiet"])
            .stdin(Stdio::from(File::open(script).unwrap()))
            .status()
            .unwrap()
            .success()
    );
    world.git(&["-c", "gc.writeCommitGraph=false", "gc", "-q"]);
    let mut socket = world.socket();
    let (own, git): (Vec<_>, Vec<_>) = (0..9)
        .map(|round| {
            let folder = format!("../clone{round}");
            world.git(&["clone", "-q", ".", &folder]);
            let clone = world.at(folder);
            let own = time(|| {
                assert_eq!(resolve(&mut socket, &clone, "old", "e50")["commit"], introduced)
            });
            capture(&mut socket, &clone, None);
            (own, time(|| assert_eq!(clone.git(&["log", "--format=%H", "--", &path]), introduced)))
        })
        .unzip();
    ratio(
        "First reading of a 50-step trace, 5,000 commits back",
        percentile(own, 50),
        ("`git log`", percentile(git, 50)),
        Target::AtMost(2.0),
    );
}
