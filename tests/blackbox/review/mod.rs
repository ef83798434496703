//! `debriefctl review`: the base, what has been read, and what steps explain.

mod bases;
mod histories;
mod marks;
mod parts;
mod patches;
mod steps;

use serde_json::Value;

use crate::support::{World, numbered};

/// A repository on `main` with `a.txt` and `b.txt` committed, of 40 lines each.
fn project() -> World {
    let world = World::repo();
    world.write("a.txt", numbered("a", 40));
    world.write("b.txt", numbered("b", 40));
    world.commit("Start");
    world
}

/// The same, pushed to `origin`, and somebody else's clone of that.
fn shared_project() -> (World, World) {
    let world = project();
    world.git(&["init", "-q", "--bare", "-b", "main", "../origin.git"]);
    world.git(&["remote", "add", "origin", "../origin.git"]);
    world.git(&["push", "-q", "-u", "origin", "main"]);
    world.git(&["clone", "-q", "../origin.git", "../other"]);
    let other = world.at("../other");
    (world, other)
}

/// Replaces one whole line of a file with any text.
#[track_caller]
fn edit(world: &World, path: &str, line: &str, text: &str) {
    let (old, line) = (format!("\n{}", world.read(path)), format!("\n{line}\n"));
    assert!(old.contains(&line), "{path} lacks {line}");
    let text = if text.is_empty() { "\n".to_owned() } else { format!("\n{text}\n") };
    world.write(path, &old.replacen(&line, &text, 1)[1..]);
}

/// Somebody else changes a line, and pushes that.
fn push_edit(other: &World, path: &str, line: &str, text: &str) {
    other.git(&["pull", "-q"]);
    edit(other, path, line, text);
    other.commit("Upstream");
    other.git(&["push", "-q"]);
}

#[track_caller]
fn review(world: &World, arguments: &[&str]) -> Value {
    world.json(&[&["review"], arguments].concat())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn hunks(review: &Value) -> impl Iterator<Item = &Value> {
    list(&review["files"]).flat_map(|file| list(&file["hunks"]))
}

fn changed(hunk: &Value) -> impl Iterator<Item = &str> {
    list(&hunk["lines"]).map(|line| line.as_str().unwrap()).filter(|line| !line.starts_with(' '))
}

/// The added and removed lines that `review` shows, joined by commas.
#[track_caller]
fn shown(world: &World, arguments: &[&str]) -> String {
    hunks(&review(world, arguments)).flat_map(changed).collect::<Vec<_>>().join(", ")
}

/// The id of the hunk that has this line.
#[track_caller]
fn hunk_with<'a>(review: &'a Value, line: &str) -> &'a str {
    let hunk = hunks(review).find(|hunk| changed(hunk).any(|other| other == line));
    hunk.unwrap_or_else(|| panic!("no hunk has {line}: {review}"))["id"].as_str().unwrap()
}

#[track_caller]
fn read_all(world: &World) {
    review(world, &[]);
    review(world, &["mark"]);
}

fn codes(warnings: &Value) -> Vec<&str> {
    list(warnings).map(|warning| warning["code"].as_str().unwrap()).collect()
}
