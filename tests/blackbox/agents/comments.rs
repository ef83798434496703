//! Comments, from the reviewer to the agent and back.

use std::fs;

use serde_json::{Value, json};

use super::{assert_exact, feedback, project};
use crate::support::{World, numbered, step};

fn reviewed() -> World {
    let world = project();
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2), step("e2", "src/a.rs", 5, 6)]);
    world.ctl(&["comment", "demo", "e2", "Rename this"]).ok();
    world
}

fn open(world: &World) -> Vec<Value> {
    world.json(&["comments"])["comments"].as_array().unwrap().clone()
}

fn shown(world: &World) -> Vec<Value> {
    let trace = world.socket().call("trace.get", json!({"workspace": world.dir, "trace": "demo"}));
    trace["steps"].as_array().unwrap().iter().map(|step| step["comment"].clone()).collect()
}

#[test]
fn saving_changes_no_other_byte_and_no_binding() {
    let target = r#"{"id": "e2", "mine":{"n":1.50,"big":12345678901234567890123}, "title":"\u00e9","filePath":"src/a.rs","range":{"startLine":5}"#;
    let file = |ending: &str| {
        format!(
            "{}\n\nnot json\n{target}{ending}\n{{\"id\":\"e3\",\"title\":\"unfinis",
            step("e1", "src/a.rs", 1, 2)
        )
    };
    let saved_as: [fn(String) -> Vec<u8>; 3] = [
        String::into_bytes,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in saved_as {
        let world = project();
        let path = World::trace_path("demo");
        world.write(&path, save(file("}")));
        world.ctl(&["capture"]).ok();
        world.write("src/a.rs", numbered("new", 10));

        world.ctl(&["comment", "demo", "e2", "first"]).ok();
        world.ctl(&["comment", "demo", "e2", "Say \"why\"\nhere"]).ok();
        let expected = save(file(r#","comment":"Say \"why\"\nhere"}"#));
        assert_eq!(fs::read(world.dir.join(&path)).unwrap(), expected);
        assert_exact(&world, "demo", "e2", "old 5");
        assert_eq!(open(&world).len(), 1);

        world.ctl(&["comment", "demo", "e2", ""]).ok();
        assert_eq!(fs::read(world.dir.join(&path)).unwrap(), save(file("}")));
        assert_eq!(open(&world), [] as [Value; 0]);
    }
}

#[test]
fn comments_come_with_the_code_that_the_reviewer_saw() {
    let world = reviewed();
    world.write("src/a.rs", numbered("new", 10));
    let text = world.ctl(&["comments"]).ok();
    for part in ["demo c1, on step e2", "Rename this", "src/a.rs:5-6", "5 | old 5", "has changed"] {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
fn a_rewrite_loses_no_comment_and_gives_none_to_another_step() {
    let world = reviewed();
    world.write_trace(
        "demo",
        &[step("e2", "src/a.rs", 9, 9), with_id(step("e2", "src/a.rs", 5, 6), "e7")],
    );
    world.ctl(&["daemon", "stop"]).ok();
    assert_eq!(open(&world)[0]["step"], "e7");
    assert_eq!(shown(&world), [Value::Null, json!("Rename this")]);
    assert_eq!(world.json(&["list"])["traces"][0]["comments"], 1);

    world.write_trace("demo", &[with_id(step("other", "src/a.rs", 9, 9), "e2")]);
    let [comment] = &open(&world)[..] else { panic!("one comment is open") };
    assert_eq!(
        (&comment["step"], &comment["code"]["lines"]),
        (&Value::Null, &json!(["old 5", "old 6"]))
    );
    assert_eq!(shown(&world), [Value::Null]);
    world.ctl(&["comment", "demo", "c1", "--done"]).ok();
    assert_eq!(open(&world), [] as [Value; 0]);
}

fn with_id(mut step: Value, id: &str) -> Value {
    step["id"] = id.into();
    step
}

#[test]
fn a_comment_that_another_program_saved_is_kept_too() {
    let world = project();
    let mut commented = step("e1", "src/a.rs", 1, 2);
    commented["comment"] = "From another editor".into();
    world.write_trace("demo", &[commented]);
    world.ctl(&["capture"]).ok();
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2)]);
    assert_eq!(open(&world)[0]["text"], "From another editor");
}

#[test]
fn a_reply_leaves_a_comment_open_until_it_is_done() {
    let world = reviewed();
    world.ctl(&["comment", "demo", "e2", "--reply", "To what?"]).ok();
    assert_eq!(open(&world)[0]["replies"], json!(["To what?"]));
    world.ctl(&["comment", "demo", "c1", "--done", "Renamed"]).ok();
    assert!(!world.read(&World::trace_path("demo")).contains("comment"));
    assert_eq!(world.ctl(&["comments"]).ok(), "No open comments.\n");
    let all = world.json(&["comments", "--all"])["comments"][0].take();
    assert_eq!((&all["done"], &all["replies"]), (&json!(true), &json!(["To what?", "Renamed"])));

    assert!(world.ctl(&["comment", "demo", "e1", "--done"]).fails(1).contains("no open comment"));
    world.ctl(&["comment", "demo", "e2", "Rename this"]).ok();
    assert_eq!(open(&world)[0]["id"], "c2");
}

#[test]
fn the_review_loop_ends_clean() {
    let world = reviewed();
    world.write("src/a.rs", numbered("old", 10).replace("old 5", "renamed 5"));
    let mut reworded = step("e2", "src/a.rs", 5, 6);
    reworded["narration"] = "It has a better name now.".into();
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2), reworded]);
    let text = feedback(&world, "demo");
    world.ctl(&["check"]).fails(1);

    let advice = text.split('`').find_map(|part| part.strip_prefix("debriefctl rebind "));
    let advice: Vec<_> = ["rebind"].into_iter().chain(advice.expect(&text).split(' ')).collect();
    world.ctl(&advice).ok();
    assert_eq!(open(&world)[0]["code"]["lines"][0], "old 5");
    world.ctl(&["comment", "demo", "e2", "--done", "Renamed"]).ok();
    world.ctl(&["check", "--fresh"]).ok();
    assert!(world.resolve("demo", "e2")["content"].as_str().unwrap().contains("renamed 5"));
    assert_eq!(open(&world), [] as [Value; 0]);
}

#[test]
fn a_comment_past_the_limit_is_refused_and_controls_never_reach_the_terminal() {
    let world = reviewed();
    let long =
        json!({"workspace": world.dir, "trace": "demo", "step": "e1", "text": "x".repeat(70_000)});
    assert_eq!(world.socket().request("comment", long)["error"]["data"]["kind"], "tooLarge");
    world.ctl(&["comment", "demo", "e1", "\u{1b}[2Jgone"]).ok();
    assert!(world.ctl(&["comments"]).ok().contains("\\u{1b}[2Jgone"));
}
