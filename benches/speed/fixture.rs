//! The sources, traces and repositories that are measured.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Socket, World, numbered, step};

pub(crate) const SOURCE_SIZE: usize = 20_000;

/// Text shaped like code: it has quotes to escape, and compresses about as well.
pub(crate) fn source(seed: u64) -> String {
    const WORDS: [&str; 12] = [
        "request", "buffer", "index", "path", "result", "config", "entry", "count", "name",
        "state", "value", "error",
    ];
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed), String::new());
    while text.len() < SOURCE_SIZE {
        let [a, b, c, d] = [(); 4].map(|()| WORDS[random.usize(..WORDS.len())]);
        let (indent, number) = ("    ".repeat(random.usize(1..4)), random.u32(..10_000));
        match random.u8(..4) {
            0 => writeln!(text, "{indent}return Err(format!(\"no {a} for {b} {number}\"));"),
            1 => writeln!(text, "{indent}if {a}.{b}() > {number} {{ {c}.push({d}); }}"),
            _ => writeln!(text, "{indent}let {a}_{number} = {b}.{c}(&{d})?;"),
        }
        .unwrap();
    }
    text
}

pub(crate) fn source_path(number: usize) -> String {
    format!("src/file{number}.rs")
}

/// Writes `count` sources, whose texts depend on the round.
pub(crate) fn write_sources(world: &World, count: usize, round: usize) {
    for number in 0..count {
        world.write(&source_path(number), source((round * count + number) as u64));
    }
}

/// A watched repository with `count` sources committed.
pub(crate) fn repository(count: usize) -> World {
    let world = World::repo();
    write_sources(&world, count, 0);
    world.commit("Start");
    world.watch();
    world
}

pub(crate) fn large_path(number: usize) -> String {
    format!("src/{}/{}/{number}.rs", number / 400, number / 20 % 20)
}

/// A watched repository with 20,000 small files committed, 20 to a folder.
pub(crate) fn large_repository() -> World {
    let world = World::repo();
    for number in 0..20_000 {
        world.write(&large_path(number), numbered(&format!("file {number}, line"), 40));
    }
    // Git rereads the files that are from the same second as its index.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    world.git(&["config", "gc.auto", "0"]);
    world.commit("Add the sources");
    world.git(&["gc", "-q"]);
    world.watch();
    world
}

/// Runs git on a repository of its own beside the world's, with every sync.
pub(crate) fn shadow_git(world: &World, arguments: &[&str]) {
    let place = ["--git-dir=../shadow.git", "--work-tree=."];
    world.git(&[&place, &["-c", "core.fsync=all", "-c", "gc.auto=0"][..], arguments].concat());
}

/// A step that no other trace has. The steps of one trace take turns among `files` sources.
pub(crate) fn own_step(trace: &str, number: usize, files: usize) -> Value {
    let line = (number / files % 300) as u32 + 1;
    let mut step = step(&format!("e{}", number + 1), &source_path(number % files), line, line + 5);
    step["narration"] =
        format!("Step {number} of {trace} explains what changed here, and why.").into();
    step
}

pub(crate) fn trace_text(trace: &str, steps: usize, files: usize) -> String {
    (0..steps).map(|number| format!("{}\n", own_step(trace, number, files))).collect()
}

/// Writes traces `t0`, `t1` and so on, with no pause between them.
pub(crate) fn write_traces(world: &World, count: usize, steps: usize, files: usize) {
    for name in (0..count).map(|number| format!("t{number}")) {
        world.write(&World::trace_path(&name), trace_text(&name, steps, files));
    }
}

pub(crate) fn resolve(socket: &mut Socket, world: &World, trace: &str, step: &str) -> Value {
    socket.call("resolve", json!({"workspace": world.dir, "trace": trace, "step": step}))
}

/// Returns once the trace, or with `None` every trace, is durable and has its bundle.
pub(crate) fn capture(socket: &mut Socket, world: &World, trace: Option<&str>) -> Value {
    socket.stream.get_ref().set_read_timeout(None).unwrap();
    socket.call("capture", json!({"workspace": world.dir, "trace": trace}))
}

/// One of the figures that Linux gives for the daemon's memory, in megabytes.
pub(crate) fn memory(world: &World, figure: &str) -> f64 {
    let pid = world.json(&["daemon", "status"])["pid"].take();
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.split_once(figure).unwrap().1;
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}
