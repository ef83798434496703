//! The Copilot CLI's events. `tests/agents` checks those of the real program.

use serde_json::json;

use super::fixtures::Lines;
use super::*;

fn session(folder: &str, events: &[(&str, Value)]) -> Lines {
    let mut lines = Lines::default();
    let start = json!({"sessionId": "copilot-1", "context": {"cwd": folder}});
    lines.add(json!({"type": "session.start", "data": start}));
    for (number, (kind, data)) in events.iter().enumerate() {
        lines.add(json!({"type": kind, "id": format!("event-{number}"), "data": data}));
    }
    lines
}

fn says(kind: &'static str, text: &str) -> (&'static str, Value) {
    (kind, json!({"content": text}))
}

#[test]
fn a_compaction_keeps_the_system_prompt_and_what_was_said_while_it_ran() {
    let world = opted_in();
    let events = [
        says("user.message", "One"),
        says("system.message", "Be terse."),
        says("assistant.message", "First"),
        ("session.compaction_start", json!({})),
        says("user.message", "Two"),
        ("assistant.message", json!({"content": "A subagent's", "parentToolCallId": "c"})),
        ("session.compaction_complete", json!({"success": true, "summaryContent": "So far"})),
        ("user.message", json!({"content": "Faster", "delivery": "steering"})),
        says("assistant.novelty", "?"),
        says("assistant.message", "Second"),
    ];
    let last = open(&world, session("/w", &events));
    assert_eq!(
        bubbles(&last),
        ["system: Be terse.", "history: So far", "user: Two", "user: Faster", "assistant: Second"]
    );
    assert!(warning(&last, "unknown-records").contains("assistant.novelty"));
    assert_eq!(turns(&world), ["One", "Two"]);
    let first = open_turn(&world, "1");
    assert_eq!(bubbles(&first), ["system: Be terse.", "user: One", "assistant: First"]);
}

#[test]
fn a_workspaces_session_is_found() {
    let world = opted_in();
    let home = world.at(world.home());
    for (name, folder) in [("own", world.dir.to_str().unwrap()), ("other", "/elsewhere")] {
        let lines = session(folder, &[says("user.message", name)]);
        home.write(&format!(".copilot/session-state/{name}/events.jsonl"), lines.text);
    }
    assert_eq!(bubbles(&world.json(&["replay", "open"])), ["user: own"]);
}
