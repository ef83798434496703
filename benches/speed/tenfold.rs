//! Each command whose work can grow, in a usual project and in one with ten times as much of all.

use serde_json::json;

use crate::fixture::{self, capture};
use crate::report::{Target, percentile, ratio, time};
use crate::support::World;

const USUAL: usize = 20;
const ROUNDS: usize = 3;

/// In an order in which each finds what it needs, and a round leaves things as it found them.
const COMMANDS: [&str; 34] = [
    "status",
    "watch",
    "capture",
    "list",
    "show t0",
    "resolve t0 e1",
    "diff t0",
    "check --fresh",
    "coverage t0",
    "rebind t0 --follow",
    "export t0 --format markdown",
    "export t0 --format html",
    "export t0 --format tour",
    "pin t1 --commit HEAD --follow --embed",
    "unpin t1",
    "import a.tour --name tour",
    "rm tour",
    "rm t2",
    "restore t2",
    "record start recorded",
    "record step recorded --path src/file0.rs --lines 1",
    "record end recorded",
    "rm recorded",
    "checkpoint",
    "turns",
    "review --all",
    "review mark",
    "review comment src/file0.rs:1 Why?",
    "review send",
    "comment t0 e1 Why?",
    "comments",
    "purge src/file0.rs --dry-run",
    "gc",
    "doctor",
];

pub(crate) fn run() {
    let worlds = [USUAL, 10 * USUAL].map(project);
    let mut times = vec![[Vec::new(), Vec::new()]; COMMANDS.len()];
    for _ in 0..ROUNDS {
        for (command, times) in COMMANDS.iter().zip(&mut times) {
            let words: Vec<_> = command.split(' ').collect();
            for (world, times) in worlds.iter().zip(times) {
                times.push(time(|| {
                    let ran = world.ctl(&words);
                    assert!(
                        ran.code < 2 && !ran.stderr.contains("error:"),
                        "{command}: {}",
                        ran.stderr
                    );
                }));
            }
        }
    }
    for (command, times) in COMMANDS.iter().zip(times) {
        let [usual, large] = times.map(|times| percentile(times, 50));
        ratio(&format!("`{command}`, tenfold"), large, ("usual", usual), Target::AtMost(12.0));
    }
}

/// It has this many changed files, turns, comments and traces. Three of those have as many steps.
fn project(size: usize) -> World {
    let world = fixture::repository(size);
    let mut socket = world.socket();
    world.tick();
    for number in 0..size {
        let (name, steps) = (format!("t{number}"), if number < 3 { size } else { 10 });
        world.write(&World::trace_path(&name), fixture::trace_text(&name, steps, size));
    }
    capture(&mut socket, &world, None);
    for number in 0..size {
        let path = fixture::source_path(number);
        world.write(&path, format!("// A new first line\n{}", world.read(&path)));
        socket.call("checkpoint", json!({"workspace": world.dir}));
        socket
            .call("review.comment", json!({"workspace": world.dir, "path": path, "text": "Why?"}));
    }
    let stop =
        |number| json!({"file": fixture::source_path(number), "line": 3, "description": "A"});
    let steps: Vec<_> = (0..size).map(stop).collect();
    world.write("a.tour", json!({"title": "A tour", "steps": steps}).to_string());
    world
}
