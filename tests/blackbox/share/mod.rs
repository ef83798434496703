//! Pinning, comparing and checking traces.

mod check;
mod coverage;
mod diff;
mod excerpts;
mod fingerprints;
mod following;
mod hints;
mod interrupted;
mod lasting;
mod pin;
mod rebind;
mod refusals;
mod repositories;

use serde_json::{Value, json};

use crate::support::{World, highlighted, numbered, step};

const PIN: &str = ".debrief/replay/t/t.pin.json";
const FINGERPRINTS: &str = ".debrief/replay/t/t.fingerprints";
const METADATA: &str = ".debrief/replay/t/metadata.json";
/// What the step `e1` of [`record`] highlights.
const LINES: &str = "a 3\na 4";

/// A repository with `src/a.rs` committed, and the trace `t` about it captured but not committed.
fn recorded() -> World {
    let world = World::repo();
    record(&world);
    world
}

fn record(world: &World) {
    world.write("src/a.rs", numbered("a", 20));
    world.commit("Add a");
    world.watch();
    capture(world, &[step("e1", "src/a.rs", 3, 4)]);
}

/// Writes the trace `t`, and waits until it is captured.
fn capture(world: &World, steps: &[Value]) {
    world.write_trace("t", steps);
    world.ctl(&["capture"]).ok();
}

fn append(world: &World, step: &Value) {
    world.append_step("t", step);
    world.ctl(&["capture"]).ok();
}

fn diff_step(id: &str, left: &str, right: &str) -> Value {
    json!({
        "id": id, "type": "showDiff", "title": format!("Title {id}"), "narration": "What changed.",
        "metadata": {"diffRef": {"left": left, "right": right}},
    })
}

/// Replaces one line of a numbered file.
fn edit(world: &World, path: &str, old: &str, new: &str) {
    let text = format!("\n{}", world.read(path));
    assert!(text.contains(&format!("\n{old}\n")), "{path} has no line {old}");
    world.write(path, &text.replacen(&format!("\n{old}\n"), &format!("\n{new}\n"), 1)[1..]);
}

/// Commits the sources, and nothing of `.debrief/`.
fn commit_sources(world: &World, message: &str) -> String {
    world.git(&["add", "-A", "--", ".", ":!.debrief"]);
    world.git(&["commit", "-q", "-m", message]);
    world.git(&["rev-parse", "HEAD"])
}

/// A clone that has only what its branches reach.
fn clone(world: &World, options: &[&str]) -> World {
    let url = format!("file://{}", world.dir.display());
    world.git(&[&["clone", "-q"], options, &[&url, "../clone"]].concat());
    world.at("../clone")
}

/// Asserts where a step of `t` is served from and what it highlights, and gives the answer.
#[track_caller]
fn assert_shows(world: &World, step: &str, source: &str, lines: &str) -> Value {
    let answer = world.resolve("t", step);
    assert_eq!(
        (answer["source"].as_str().unwrap(), &*highlighted(&answer)),
        (source, lines),
        "{answer:#}"
    );
    answer
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

fn codes(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["code"].as_str().unwrap()).collect()
}

fn state(world: &World) -> Value {
    world.json(&["list"])["traces"][0]["state"].take()
}

fn read_json(world: &World, path: &str) -> Value {
    serde_json::from_str(&world.read(path)).unwrap()
}

/// Makes the pin what the first release wrote, which had no excerpts and no fingerprints.
fn strip_to_first_release(world: &World) {
    let mut pin = read_json(world, PIN);
    for entry in pin["steps"].as_object_mut().unwrap().values_mut() {
        entry
            .as_object_mut()
            .unwrap()
            .retain(|name, _| !["excerpt", "fingerprint"].contains(&&**name));
    }
    world.write(PIN, pin.to_string());
    world.commit("Pin");
    world.git(&["rm", "-q", FINGERPRINTS]);
    world.git(&["commit", "-q", "--amend", "--no-edit"]);
}

fn prepend(world: &World, path: &str, lines: &str) {
    world.write(path, format!("{lines}\n{}", world.read(path)));
}

/// Asserts that a step of `t` highlights these lines with no doubt and no warning. Gives the answer.
#[track_caller]
fn assert_calm(world: &World, step: &str, lines: &str) -> Value {
    let answer = world.resolve("t", step);
    let mut levels = answer["warnings"].as_array().unwrap().iter().map(|it| &it["level"]);
    assert!(answer["confidence"] == "exact" && levels.all(|level| level == "note"), "{answer:#}");
    assert_eq!(highlighted(&answer), lines, "{answer:#}");
    answer
}

/// A step on lines 3-4 of `src/a.rs` that points at lines 4 and 15.
fn pointing_step() -> Value {
    let mut step = step("e1", "src/a.rs", 3, 4);
    step["narration"] = "Set at [line:4] and used at [line:15].".into();
    step
}

/// The text of each line that the first step points at.
fn pointed(world: &World) -> Vec<String> {
    let (step, answer) = (world.json(&["show", "t"])["steps"][0].take(), world.resolve("t", "@1"));
    let lines: Vec<_> = answer["content"].as_str().unwrap().lines().collect();
    let pointers = step["pointers"].as_array().unwrap().iter();
    pointers.map(|it| lines[it["line"].as_u64().unwrap() as usize - 1].to_owned()).collect()
}
