//! Gemini CLI's sessions.

use serde_json::{Value, json};

use super::fixtures::{bulk, gemini_session, message};
use super::*;

fn response() -> Value {
    json!({"functionResponse": {"id": "c", "name": "ls", "response": {"output": "a.txt"}}})
}

fn reply_with_call() -> Value {
    json!({"id": "g1", "type": "gemini", "content": "Looking", "model": "gemini-x",
        "thoughts": [{"subject": "Plan", "description": "List"}],
        "toolCalls": [{"id": "c", "name": "ls", "args": {}, "result": [response()]}]})
}

const FIRST_TURN: [&str; 5] = [
    "user: List",
    "reasoning: **Plan** List",
    "assistant ls(): Looking",
    "tool ls(): a.txt",
    "assistant: One",
];

#[test]
fn the_log_is_folded_with_its_replacements_and_rewinds() {
    let world = opted_in();
    let mut lines = gemini_session();
    lines.gemini("u1", "user", "List").gemini("g1", "gemini", "Looking").add(reply_with_call());
    lines.add(json!({"id": "r", "type": "user", "content": [response()]})).gemini(
        "i",
        "info",
        "Update ready",
    );
    lines
        .gemini("g2", "gemini", "One")
        .gemini("u2", "user", "Wrong")
        .gemini("g3", "gemini", "Oops");
    lines
        .add(json!({"$rewindTo": "u2"}))
        .add(json!({"$set": {"summary": "x"}}))
        .add(json!({"$novel": {}}));
    let timeline = open(&world, lines.gemini("u3", "user", "Right"));
    assert_eq!(bubbles(&timeline), [&FIRST_TURN[..], &["user: Right"]].concat());
    assert!(warning(&timeline, "unknown-records").contains("$novel"));
    assert_eq!(turns(&world), ["List", "-Wrong", "Right"]);
    assert_eq!(
        payload(&world, &timeline)["contents"][2],
        json!({"role": "user", "parts": [response()]})
    );
    world.write("chat", &lines.add(json!({"$rewindTo": "unknown"})).text);
    assert!(world.ctl(&["replay", "open", "chat"]).fails(1).contains("every turn was rewound"));
}

#[test]
fn the_older_whole_file_form_reads_the_same_indented_or_not() {
    let world = opted_in();
    let messages = [
        json!({"id": "u1", "type": "user", "content": "List"}),
        reply_with_call(),
        message("g2", "gemini", "One"),
    ];
    let session = json!({"sessionId": "gemini-1", "projectHash": "0f", "messages": messages});
    for content in [format!("{session}"), format!("{session:#}")] {
        let timeline = open(&world, content);
        assert_eq!(bubbles(&timeline), FIRST_TURN);
        assert_eq!([&timeline["sessionId"], &timeline["model"]], ["gemini-1", "gemini-x"]);
    }
}

#[test]
fn a_rewrite_is_a_compaction_or_else_takes_a_prompt_back() {
    let world = opted_in();
    let mut lines = gemini_session();
    lines.gemini("u1", "user", "Old").gemini("g1", "gemini", "Older");
    for number in 0..4 {
        lines.gemini(&format!("b{number}"), "gemini", &bulk());
    }
    let snapshot = "<state_snapshot>Short</state_snapshot>";
    let rewrite = json!({"$set": {"messages": [message("s", "user", snapshot), message("k", "gemini", "Noted")]}});
    lines.add(rewrite.clone()).gemini("u2", "user", "Aborted").add(rewrite);
    let timeline = open(&world, lines.gemini("u3", "user", "New"));
    assert_eq!(
        bubbles(&timeline),
        [&format!("history: {snapshot}"), "assistant: Noted", "user: New"]
    );
    assert_eq!(codes(&timeline), ["reconstructed", "trimmed"]);
    assert_eq!(turns(&world), ["Old", "-Aborted", "New"]);
}

#[test]
fn a_patch_changes_what_later_turns_were_sent() {
    let world = opted_in();
    let mut lines = gemini_session();
    lines.gemini("u1", "user", "List").add(reply_with_call()).gemini("g2", "gemini", "One");
    lines.gemini("u2", "user", "Aborted").add(json!({"$patch": {"removeIds": ["u2"]}}));
    let masked =
        json!({"functionResponse": {"id": "c", "name": "ls", "response": {"output": "masked"}}});
    lines.add(json!({"$patch": {"updates": [{"id": "g1", "toolCalls": [{"id": "c", "result": [masked]}]}]}}));
    lines.add(json!({"$patch": {"id": "g2", "content": [{"text": "Two"}]}}));
    lines.gemini("c", "user", "<hook_context>");
    lines.add(json!({"$patch": {"orderIds": ["c", "u1", "g1", "g2"]}}));
    lines.gemini("u3", "user", "Next").gemini("l", "user", "System: Potential loop detected.");
    let timeline = open(&world, lines.gemini("g3", "gemini", "Sorry"));
    let later = [
        "tool ls(): masked",
        "assistant: Two",
        "user: Next",
        "context: System: Potential loop detected.",
        "assistant: Sorry",
    ];
    assert_eq!(
        bubbles(&timeline),
        [&["context: <hook_context>"][..], &FIRST_TURN[..3], &later[..]].concat()
    );
    assert_eq!(codes(&timeline), ["reconstructed"]);
    assert_eq!(turns(&world), ["List", "-Aborted", "Next"]);
    assert_eq!(bubbles(&open_turn(&world, "1")), FIRST_TURN);
}

#[test]
fn the_copies_that_a_compaction_writes_before_its_patch_are_not_turns() {
    let world = opted_in();
    let mut lines = gemini_session();
    lines.gemini("u0", "user", "Old").gemini("g0", "gemini", "Older");
    lines.gemini("u1", "user", "List").add(reply_with_call());
    let snapshot = "<state_snapshot>Short</state_snapshot>";
    lines
        .gemini("s", "user", snapshot)
        .gemini("k", "gemini", "Noted")
        .gemini("copy", "user", "List");
    lines.add(json!({"$patch": {"removeIds": ["u0", "g0", "u1", "g1"]}}));
    assert_eq!(bubbles(&open(&world, &mut lines))[2..], FIRST_TURN[..4]);
    let timeline = open(&world, lines.gemini("g2", "gemini", "One"));
    assert_eq!(
        bubbles(&timeline),
        [&format!("history: {snapshot}"), "assistant: Noted", "user: List", "assistant: One"]
    );
    assert_eq!(timeline["replay_parent_turn_id"], "u1");
    assert_eq!(codes(&timeline), ["reconstructed", "trimmed"]);
    assert_eq!(turns(&world), ["Old", "List"]);
}
