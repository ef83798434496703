//! Steps on real files, each committed along with its file's next real version.
//! `docs/sharing.md` has the figures.

use serde_json::json;

use crate::report;
use crate::support::{World, highlighted, step};

const FILES: usize = 100;
const STEPS_A_FILE: usize = 8;

struct Recorded {
    id: String,
    lines: String,
    /// Whether the next version has these lines, with three that are not blank on each side.
    survives: bool,
}

/// Takes the git directory of a real repository.
pub(crate) fn run(repository: &str) {
    let (world, mut random) = (World::repo(), fastrand::Rng::with_seed(1));
    let versions = changed_files(&world, repository);
    world.commit("Start");
    world.watch();
    let (mut steps, mut recorded) = (Vec::new(), Vec::new());
    for (number, (old, new)) in versions.iter().enumerate() {
        let (path, lines) = (format!("src/{number}.txt"), old.lines().collect::<Vec<_>>());
        world.write(&path, old);
        for _ in 0..STEPS_A_FILE {
            let first = random.usize(..lines.len());
            let own = first..lines.len().min(first + random.usize(1..=12));
            let id = format!("e{}", steps.len() + 1);
            steps.push(step(&id, &path, own.start as u32 + 1, own.end as u32));
            recorded.push(Recorded {
                id,
                lines: lines[own.clone()].join("\n"),
                survives: survives(&lines, own, new),
            });
        }
    }
    world.write_trace("t", &steps);
    world.ctl(&["capture"]).ok();
    for (number, (_, new)) in versions.iter().enumerate() {
        world.write(&format!("src/{number}.txt"), new);
    }
    world.commit("Work");

    let right = right_steps(&clone(&world, "unpinned", "--single-branch"), &recorded);
    let surviving = recorded.iter().filter(|step| step.survives).count();
    let found = right.iter().filter(|step| step.survives).count();
    report::share("All steps, in a clone", right.len(), recorded.len(), None);
    report::share("Steps whose lines and neighbours survive", found, surviving, Some(98));

    world.ctl(&["pin", "--follow", "--embed"]).ok();
    world.commit("Pin");
    let right = right_steps(&clone(&world, "pinned", "--depth=1"), &recorded);
    report::share("All steps, pinned, in a depth-1 clone", right.len(), recorded.len(), Some(100));
}

fn clone(world: &World, name: &str, option: &str) -> World {
    let (url, folder) = (format!("file://{}", world.dir.display()), format!("../{name}"));
    world.git(&["clone", "-q", option, &url, &folder]);
    world.at(folder)
}

/// Both versions of the text files that the newest commits changed.
fn changed_files(world: &World, repository: &str) -> Vec<(String, String)> {
    let git = |arguments: &[&str]| {
        world.command("git").args(["--git-dir", repository]).args(arguments).output().unwrap()
    };
    let log = git(&[
        "log",
        "-500",
        "--no-merges",
        "--raw",
        "--no-abbrev",
        "--diff-filter=M",
        "--format=",
    ]);
    let log = String::from_utf8(log.stdout).unwrap();
    let blob = |id| {
        String::from_utf8(git(&["cat-file", "blob", id]).stdout)
            .ok()
            .filter(|text| text.lines().count() >= 30)
    };
    let pairs = log.lines().filter_map(|line| {
        let mut ids = line.split(' ').skip(2);
        blob(ids.next()?).zip(blob(ids.next()?))
    });
    let pairs: Vec<_> = pairs.take(FILES).collect();
    assert_eq!(pairs.len(), FILES);
    pairs
}

fn survives(old: &[&str], own: std::ops::Range<usize>, new: &str) -> bool {
    let is_filled = |at: &usize| !old[*at].trim().is_empty();
    let start = (0..own.start).rev().filter(is_filled).nth(2).unwrap_or(0);
    let end = (own.end..old.len()).filter(is_filled).nth(2).map_or(old.len(), |last| last + 1);
    new.lines().collect::<Vec<_>>().windows(end - start).any(|lines| lines == &old[start..end])
}

/// The steps that are shown with no doubt. Each must have its author's lines.
fn right_steps<'a>(clone: &World, recorded: &'a [Recorded]) -> Vec<&'a Recorded> {
    let mut socket = clone.socket();
    let is_shown = |step: &&Recorded| {
        let answer =
            socket.call("resolve", json!({"workspace": clone.dir, "trace": "t", "step": step.id}));
        let is_sure = answer["confidence"] == "exact" || answer["confidence"] == "inferred";
        assert!(!is_sure || highlighted(&answer) == step.lines, "{}: {answer}", step.id);
        is_sure
    };
    recorded.iter().filter(is_shown).collect()
}
