//! Chat replay.

mod bodies;
mod claude;
mod codex;
mod copilot;
mod copilot_cli;
mod discovery;
mod display;
mod editing;
mod files;
mod fixtures;
mod forks;
mod gemini;
mod index;
mod opencode;
mod opt_in;
mod trace;
mod vs_code;

use serde_json::Value;

use crate::support::World;
use fixtures::opted_in;

/// Writes `content` to a file, and replays its last turn.
#[track_caller]
fn open(world: &World, content: impl ToString) -> Value {
    world.write("chat", content.to_string());
    world.json(&["replay", "open", "chat"])
}

/// Replays a turn of the file that `open` wrote.
#[track_caller]
fn open_turn(world: &World, turn: &str) -> Value {
    world.json(&["replay", "open", "chat", "--turn", turn])
}

/// Each turn's prompt in that file, after `-` if it was rewound.
fn turns(world: &World) -> Vec<String> {
    let list = world.json(&["replay", "turns", "chat"]);
    let shown = |turn: &Value| {
        format!("{}{}", if turn["live"] == true { "" } else { "-" }, text(&turn["prompt"]))
    };
    items(&list["turns"]).iter().map(shown).collect()
}

/// Each bubble as `kind: text`, with the names of its tools, and `*` if it is edited.
fn bubbles(timeline: &Value) -> Vec<String> {
    let shown = |bubble: &Value| {
        let calls = items(&bubble["toolCalls"])
            .iter()
            .chain(Some(&bubble["tool"]).filter(|call| !call.is_null()));
        let names: String = calls.map(|call| format!(" {}()", text(&call["name"]))).collect();
        let mark = if bubble["edited"] == true { "*" } else { "" };
        format!("{}{mark}{names}: {}", text(&bubble["kind"]), text(&bubble["text"]))
            .trim_end()
            .to_owned()
    };
    items(&timeline["bubbles"]).iter().map(shown).collect()
}

fn codes(answer: &Value) -> Vec<&str> {
    items(&answer["warnings"]).iter().map(|warning| text(&warning["code"])).collect()
}

#[track_caller]
fn warning<'a>(answer: &'a Value, code: &str) -> &'a str {
    let found = items(&answer["warnings"]).iter().find(|warning| warning["code"] == code);
    text(&found.unwrap_or_else(|| panic!("no `{code}` among {}", answer["warnings"]))["message"])
}

#[track_caller]
fn edit(world: &World, fork: &Value, words: &[&str]) -> Value {
    world.json(&[&["replay", "edit", id(fork)], words].concat())
}

#[track_caller]
fn payload(world: &World, fork: &Value) -> Value {
    world.ctl(&["replay", "payload", id(fork)]).ok().parse().unwrap()
}

#[track_caller]
fn listed(world: &World, filter: &[&str]) -> Vec<Value> {
    items(&world.json(&[&["replay", "list"], filter].concat())["forks"]).to_vec()
}

fn id(fork: &Value) -> &str {
    text(&fork["id"])
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
