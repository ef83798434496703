//! Threads on steps, lines, files and the review.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::project;
use crate::support::{Socket, World, numbered, step};

pub(super) fn comment(world: &World, arguments: &[&str]) -> String {
    let thread = world.json(&[&["review", "comment"], arguments].concat());
    thread["thread"].as_str().unwrap().to_owned()
}

/// One field of each open thread.
pub(super) fn each(world: &World, pointer: &str) -> Value {
    let list = world.json(&["comments"]);
    let threads = list["comments"].as_array().unwrap().iter();
    threads.map(|thread| thread.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn traced() -> World {
    let world = project();
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2), step("e2", "src/a.rs", 5, 6)]);
    world
}

fn subscribed(world: &World) -> Socket {
    let mut socket = world.socket();
    socket.call("subscribe", json!({"workspace": world.dir}));
    socket
}

#[test]
fn every_kind_of_thread_is_listed_in_one_shape() {
    let world = traced();
    comment(&world, &["On the review"]);
    comment(&world, &["src/a.rs", "On a file"]);
    comment(&world.at("src"), &["a.rs:3-4", "On lines"]);
    comment(&world, &["--trace", "demo", "--step", "e2", "On a step"]);
    world.ctl(&["comment", "demo", "e2", "On the same step"]).ok();
    assert_eq!(each(&world, "/thread"), json!(["t4", "t5", "t1", "t2", "t3"]));
    assert_eq!(each(&world, "/id"), json!(["t4", "c1", "t1", "t2", "t3"]));
    assert_eq!(each(&world, "/name"), json!(["demo", "demo", "", "", ""]));
    assert_eq!(each(&world, "/state"), json!(["draft", "queued", "draft", "draft", "draft"]));
    let lines = json!([["old 5", "old 6"], ["old 5", "old 6"], null, [], ["old 3", "old 4"]]);
    assert_eq!(each(&world, "/code/lines"), lines);
    let step = world.json(&["show", "demo", "e2"])["steps"][0].take();
    assert_eq!(step["comment"], "On the same step\n\nOn a step");
    assert_eq!(step["threads"].as_array().unwrap().len(), 2);
}

#[test]
fn a_thread_is_on_the_text_that_was_shown_and_gives_its_code_then_and_now() {
    let world = project();
    let shown = numbered("old", 10).replace("old 5", "five");
    world.write("src/a.rs", &shown);
    world.ctl(&["review"]).ok();
    world.write("src/a.rs", format!("top\n{shown}"));
    comment(&world, &["src/a.rs:5", "Why a word?"]);
    let now = |pointers: [&str; 3]| pointers.map(|pointer| each(&world, pointer)[0].take());
    let state = || Value::from(now(["/code/lines", "/place/startLine", "/now/lines"]));
    assert_eq!(state(), json!([["five"], 6, null]));

    world.write("src/a.rs", format!("top\n{}", shown.replace("five", "5\n5b")).replace('\n', "\r\n"));
    assert_eq!(state(), json!([["five"], null, ["5", "5b"]]));
    let text = world.ctl(&["comments"]).ok();
    assert!(["5 | five", "Now:       src/a.rs:6-7", "7 | 5b"].iter().all(|it| text.contains(it)), "{text}");

    std::fs::remove_file(world.dir.join("src/a.rs")).unwrap();
    assert_eq!(state(), json!([["five"], null, []]));
}

#[test]
fn a_deleted_a_binary_and_an_excluded_file_take_comments_too() {
    let world = project();
    world.ctl(&["config", "set", "capture.exclude", r#"["*.key"]"#]).ok();
    world.git(&["switch", "-qc", "work"]);
    world.git(&["rm", "-q", "src/a.rs"]);
    world.commit("delete");
    world.write("logo.png", b"\x89PNG\0\xff");
    world.write("my.key", "secret\n");
    for _ in ["before any review", "after one"] {
        comment(&world, &["src/a.rs:2", "Keep this"]);
        for file in ["logo.png", "my.key"] {
            comment(&world, &[file, "Remove this"]);
            let refusal = world.ctl(&["review", "comment", &format!("{file}:1"), "No"]).fails(1);
            assert!(refusal.contains("no lines to comment on"), "{refusal}");
        }
        world.ctl(&["review"]).ok();
    }
    assert_eq!(each(&world, "/code/lines"), json!([["old 2"], [], [], ["old 2"], [], []]));
    assert_eq!(each(&world, "/inText")[2], Value::Null);
}

#[test]
fn a_bad_place_or_text_is_refused_in_words_and_stores_nothing() {
    let world = project();
    let long = "x".repeat(70_000);
    for (arguments, code, cause) in [
        (&["src/a.rs:11", "x"][..], 1, "line 11 is past the end of src/a.rs, which has 10 lines"),
        (&["src/a.rs:0", "x"], 1, "lines count from 1"),
        (&["src/a.rs:4-2", "x"], 1, "is before the first"),
        (&["src/b.rs:1", "x"], 1, "there is no file src/b.rs"),
        (&["../home", "x"], 1, "outside"),
        (&["src/a.rs:1", "x", "--checkpoint", "beef"], 1, "no checkpoint `beef`"),
        (&["src/a.rs:1"], 2, "no text"),
        (&[" "], 1, "empty"),
        (&[&long], 1, "64 KiB"),
    ] {
        let refusal = world.ctl(&[&["review", "comment"], arguments].concat()).fails(code);
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(world.ctl(&["review", "reply", "t1", "x"]).fails(1).contains("no thread `t1`"));
    assert_eq!(each(&world, "/text"), json!([]));
}

#[test]
fn an_answer_to_a_reply_keeps_every_message_and_each_is_announced_and_shown() {
    let world = traced();
    world.ctl(&["comment", "demo", "e1", "Retry more"]).ok();
    let mut socket = subscribed(&world);
    world.ctl(&["comment", "demo", "c1", "--reply", "3 or 4?"]).ok();
    let notice = socket.receive();
    assert_eq!(notice["method"], "review.changed");
    assert_eq!((&notice["params"]["part"], &notice["params"]["names"]), (&json!("threads"), &json!(["t1"])));
    socket.change(|change| change["info"]["answered"] == 1);
    assert!(world.ctl(&["list"]).ok().contains("1 comment, 1 answered"));

    world.ctl(&["comment", "demo", "e1", "Make it 4"]).ok();
    assert!(world.read(&World::trace_path("demo")).contains(r#""comment":"Make it 4""#));
    assert_eq!(each(&world, "/replies"), json!([["3 or 4?", "Make it 4"]]));
    world.ctl(&["review", "reply", "t1", "--as", "agent", "--done", "It is 4"]).ok();
    assert!(!world.read(&World::trace_path("demo")).contains("comment"));
    assert_eq!(each(&world, "/text"), json!([]));
    for command in [&["comments", "--all"][..], &["show", "demo"]] {
        let text = world.ctl(command).ok();
        let places = ["Retry more", "3 or 4?", "Make it 4", "It is 4"].map(|it| text.find(it));
        assert!(places[0].is_some() && places.is_sorted(), "{text}");
    }
}

#[test]
fn sending_puts_a_steps_request_in_its_field_and_closing_takes_it_out() {
    let world = traced();
    let written = world.read(&World::trace_path("demo"));
    let thread = comment(&world, &["--trace", "demo", "--step", "e1", "Why?"]);
    assert_eq!(world.read(&World::trace_path("demo")), written);
    world.ctl(&["review", "send"]).ok();
    assert!(world.read(&World::trace_path("demo")).contains(r#""comment":"Why?""#));
    assert_eq!(each(&world, "/thread"), json!([thread]));
    world.ctl(&["comment", "demo", "e1", "--done"]).ok();
    assert_eq!(world.read(&World::trace_path("demo")), written);
    assert_eq!(each(&world, "/thread"), json!([]));
}

#[test]
fn acknowledged_comments_outlive_a_kill_the_loss_of_their_trace_and_gc() {
    let world = traced();
    world.write("src/b.rs", "never committed\n");
    comment(&world, &["src/b.rs:1", "On lines"]);
    comment(&world, &["--trace", "demo", "--step", "e2", "A draft"]);
    world.ctl(&["comment", "demo", "e1", "Sent"]).ok();
    world.signal(Signal::KILL);
    world.write("src/b.rs", "other\n");
    world.write_trace("demo", &[step("other", "src/a.rs", 9, 9)]);
    assert_eq!(world.json(&["list"])["traces"][0]["comments"], 2);
    world.ctl(&["rm", "demo"]).ok();
    world.write("src/a.rs", "other\n");
    world.ctl(&["gc", "--keep-days", "0"]).ok();
    world.signal(Signal::KILL);
    assert_eq!(each(&world, "/code/lines/0"), json!(["never committed", "old 5", "old 1"]));
    assert_eq!(world.json(&["review", "wait", "--timeout", "0"])["comments"][0]["text"], "Sent");
    world.ctl(&["review", "reply", "t3", "--done"]).ok();
    assert_eq!(each(&world, "/text"), json!(["On lines", "A draft"]));
}

#[test]
fn threads_follow_a_trace_that_is_renamed() {
    let world = traced();
    world.ctl(&["comment", "demo", "e1", "In the field"]).ok();
    comment(&world, &["--trace", "demo", "--step", "e2", "A draft"]);
    std::fs::rename(world.dir.join(World::trace_path("demo")), world.dir.join(".debrief/new.jsonl")).unwrap();
    assert_eq!(each(&world, "/thread"), json!(["t1", "t2"]));
    assert_eq!(each(&world, "/step"), json!(["e1", "e2"]));
    assert_eq!(world.json(&["review", "reply", "t1", "--done"])["name"], "new");
    assert!(!world.read(".debrief/new.jsonl").contains("comment"));
}

#[test]
fn a_purged_text_leaves_its_thread() {
    let world = project();
    world.write("token.txt", "hunter2\n");
    comment(&world, &["token.txt:1", "Not here"]);
    std::fs::remove_file(world.dir.join("token.txt")).unwrap();
    world.ctl(&["purge", "token.txt"]).ok();
    let text = world.ctl(&["comments"]).ok();
    assert!(text.contains("Not here") && text.contains("purged") && !text.contains("hunter2"), "{text}");
}

#[test]
fn a_request_that_is_made_again_adds_nothing() {
    let world = project();
    let mut socket = world.socket();
    for _ in 0..2 {
        socket.call("review.comment", json!({"workspace": world.dir, "text": "A", "once": "1"}));
        let reply = json!({"workspace": world.dir, "thread": "t1", "text": "B", "once": "2"});
        socket.call("review.reply", reply);
    }
    assert_eq!(each(&world, "/replies"), json!([["B"]]));
    let verdicts = [(); 2].map(|()| {
        socket.call("review.send", json!({"workspace": world.dir, "once": "3"}));
        world.json(&["review", "wait", "--timeout", "0"])["verdict"].take()
    });
    assert_eq!(verdicts, [json!("changes"), Value::Null]);
}

#[test]
fn threads_belong_to_a_worktree_whichever_of_its_workspaces_asks() {
    let world = project();
    world.write("src/.debrief/replay/in/in.jsonl", format!("{}\n", step("e1", "a.rs", 3, 3)));
    let inner = world.at("src");
    inner.ctl(&["comment", "in", "e1", "On a step"]).ok();
    comment(&inner, &["a.rs:4", "On lines"]);
    for asker in [&world, &inner] {
        assert_eq!(each(asker, "/place/startLine"), json!([3, 4]));
        assert_eq!(each(asker, "/step"), json!(["e1", null]));
    }
    world.ctl(&["review", "reply", "t1", "--done"]).ok();
    assert!(!inner.read(&World::trace_path("in")).contains("comment"));

    world.git(&["worktree", "add", "-q", "../linked"]);
    assert_eq!(each(&world.at("../linked"), "/text"), json!([]));
}

#[test]
fn outside_git_comments_are_sent_and_nothing_can_be_approved() {
    let world = World::plain();
    world.write("a.txt", "one\n");
    comment(&world, &["a.txt:1", "Why?"]);
    assert!(world.ctl(&["review", "send", "--approve"]).fails(1).contains("git"));
    world.ctl(&["review", "send"]).ok();
    assert_eq!(world.json(&["review", "wait"])["comments"][0]["code"]["lines"], json!(["one"]));
}
