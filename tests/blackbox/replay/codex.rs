//! Codex's rollouts.

use serde_json::json;

use super::fixtures::{bulk, item, rollout};
use super::*;

#[test]
fn an_older_rollout_shows_each_text_once_and_sets_context_apart() {
    let world = opted_in();
    let mut lines = rollout("/");
    let typed = |text: &str| json!({"type": "user_message", "message": text});
    lines.item("user", "<environment_context>x</environment_context>").item("user", "List");
    lines
        .codex("event_msg", typed("List"))
        .codex("response_item", json!({"type": "ghost_snapshot"}));
    lines.codex(
        "response_item",
        json!({"type": "function_call", "call_id": "c", "name": "shell", "arguments": "{}"}),
    );
    lines.codex(
        "response_item",
        json!({"type": "function_call_output", "call_id": "c", "output": "a.txt"}),
    );
    lines
        .codex("event_msg", json!({"type": "agent_message", "message": "One"}))
        .item("assistant", "One");
    lines
        .codex("event_msg", typed("<b>Bold</b>"))
        .item("user", "<b>Bold</b>")
        .item("assistant", "Yes");
    let timeline = open(&world, lines);
    let expected = [
        "system: Rules",
        "context: <environment_context>x</environment_context>",
        "user: List",
        "assistant shell():",
        "tool shell(): a.txt",
        "assistant: One",
        "user: <b>Bold</b>",
        "assistant: Yes",
    ];
    assert_eq!(bubbles(&timeline), expected);
    assert_eq!(codes(&timeline), ["reconstructed"]);
    assert_eq!(turns(&world), ["List", "<b>Bold</b>"]);
    assert_eq!(bubbles(&open_turn(&world, "1")), expected[..6]);
}

#[test]
fn turns_are_found_even_if_the_events_for_prompts_are_renamed() {
    let world = opted_in();
    let mut lines = rollout("/");
    lines.task("t1", "One", "1").task("t2", "Two", "2").codex("hologram", json!({}));
    let timeline = open(&world, lines.text.replace("item_completed", "item_done"));
    assert_eq!(turns(&world), ["One", "Two"]);
    assert!(warning(&timeline, "unknown-records").contains("event_msg/item_done (2), hologram"));
}

#[test]
fn a_rollback_cancels_turns_and_any_compaction_within_them() {
    let world = opted_in();
    let mut lines = rollout("/");
    lines.task("t1", "One", "1").task("t2", "Two", "2");
    lines.codex("compacted", json!({"message": "Summary", "replacement_history": [item("user", "Two"), item("user", "Summary")]}));
    let compacted = open(&world, lines.task("t3", "Three", "3"));
    assert_eq!(
        bubbles(&compacted),
        ["system: Rules", "user: Two", "history: Summary", "user: Three", "assistant: 3"]
    );
    assert_eq!(codes(&compacted), ["reconstructed", "trimmed"]);
    let expected = json!({"model": "gpt-x", "input": [item("user", "Two"), item("user", "Summary"), item("user", "Three")], "instructions": "Rules"});
    assert_eq!(payload(&world, &compacted), expected);

    lines.codex("event_msg", json!({"type": "thread_rolled_back", "num_turns": 2}));
    assert_eq!(open(&world, &lines)["replay_parent_turn_id"], "t1");
    let after = open(&world, lines.task("t4", "Four", "4"));
    assert_eq!(
        bubbles(&after),
        ["system: Rules", "user: One", "assistant: 1", "user: Four", "assistant: 4"]
    );
    assert_eq!(turns(&world), ["One", "-Two", "-Three", "Four"]);
}

#[test]
fn a_rollback_may_reach_past_the_end_of_a_large_rollout() {
    let world = opted_in();
    let mut lines = rollout("/");
    lines.task("t1", "One", "1");
    for number in 0..4 {
        lines.task(&format!("b{number}"), "More", &bulk());
    }
    lines.codex("compacted", json!({"replacement_history": [item("user", "Summary")]}));
    let last = open(&world, lines.task("t2", "Two", "2"));
    assert_eq!(bubbles(&last), ["system: Rules", "user: Summary", "user: Two", "assistant: 2"]);
    lines.codex("event_msg", json!({"type": "thread_rolled_back", "num_turns": 5}));
    let last = open(&world, lines.task("t3", "Three", "3"));
    assert_eq!(
        bubbles(&last),
        ["system: Rules", "user: One", "assistant: 1", "user: Three", "assistant: 3"]
    );
}

#[test]
fn a_compressed_rollout_reads_as_a_plain_one() {
    let world = opted_in();
    let mut lines = rollout("/");
    let plain = open(&world, lines.task("t1", "One", "1").task("t2", "Two", "2"));
    world.write("chat", zstd::encode_all(lines.text.as_bytes(), 0).unwrap());
    assert_eq!(world.json(&["replay", "open", "chat"])["bubbles"], plain["bubbles"]);
}

#[test]
fn history_that_is_in_another_rollout_is_said_to_be_missing() {
    let mut lines = fixtures::Lines::default();
    lines.codex("session_meta", json!({"id": "child", "history_base": {"thread_id": "parent"}}));
    let timeline = open(&opted_in(), lines.task("t1", "One", "1"));
    assert!(warning(&timeline, "partial-history").contains("parent"));
}
