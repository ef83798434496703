//! The player, the exports, and CodeTour files.

mod calm;
mod chat;
mod export;
mod import;
mod markdown;
mod pinning;
mod player;
mod review;
mod review_threads;
mod web;

use serde_json::Value;

use crate::support::{World, numbered, step};

/// A watched repository with `a.txt` committed, and a trace `walk` of these steps captured.
fn recorded(steps: &[Value]) -> World {
    let world = World::repo();
    world.write("a.txt", numbered("old", 100));
    world.commit("Add a.txt");
    world.watch();
    record(&world, steps);
    world
}

fn record(world: &World, steps: &[Value]) {
    world.write_trace("walk", steps);
    world.ctl(&["capture"]).ok();
}

/// Commits this text as `a.txt`, and nothing else.
fn commit_source(world: &World, text: &str) {
    world.write("a.txt", text);
    world.git(&["commit", "-q", "-m", "Change a.txt", "a.txt"]);
}

/// `event`, with `fields` added or replaced.
fn with(mut event: Value, fields: Value) -> Value {
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event
}

fn two_steps() -> [Value; 2] {
    [step("e1", "a.txt", 40, 41), step("e2", "a.txt", 80, 80)]
}
