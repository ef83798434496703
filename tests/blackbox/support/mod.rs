//! A sealed home, a repository in it, and ways to drive the programs there.

#[cfg(unix)]
mod socket;
#[cfg(unix)]
pub(crate) mod terminal;
mod world;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[cfg(unix)]
pub(crate) use socket::Socket;
pub(crate) use world::{Ran, World};

/// How long any awaited event may take on a loaded machine.
pub(crate) const DEADLINE: Duration = Duration::from_secs(60);

/// A `highlightRange` event, worded after its id.
pub(crate) fn step(id: &str, path: &str, first: u32, last: u32) -> Value {
    json!({
        "id": id, "type": "highlightRange", "title": format!("Title {id}"),
        "narration": format!("About {id}."), "filePath": path,
        "range": {"startLine": first, "startCol": 0, "endLine": last, "endCol": 0},
    })
}

/// A file of `count` lines: `<word> 1`, `<word> 2` and so on.
pub(crate) fn numbered(word: &str, count: u32) -> String {
    (1..=count).map(|line| format!("{word} {line}\n")).collect()
}

/// The lines that an answer of `resolve` highlights.
pub(crate) fn highlighted(answer: &Value) -> String {
    let line = |name: &str| usize::try_from(answer["range"][name].as_u64().unwrap()).unwrap();
    let lines = answer["content"].as_str().unwrap().lines();
    lines.take(line("endLine")).skip(line("startLine") - 1).collect::<Vec<_>>().join("\n")
}

/// Polls until `probe` gives a value.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + DEADLINE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// How many times a test kills the daemon.
pub(crate) fn fault_rounds() -> usize {
    std::env::var("DEBRIEF_FAULT_ROUNDS").map_or(8, |rounds| rounds.parse().unwrap())
}

#[track_caller]
pub(crate) fn assert_exact(world: &World, trace: &str, step: &str, lines: &str) {
    let answer = world.resolve(trace, step);
    assert_eq!(
        (&*highlighted(&answer), &answer["confidence"]),
        (lines, &json!("exact")),
        "{answer}"
    );
}
