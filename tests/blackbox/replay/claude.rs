//! Claude Code's transcripts.

use serde_json::json;

use super::fixtures::{Lines, bulk};
use super::*;

#[test]
fn the_live_branch_is_followed_with_its_parallel_results() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines.add(json!({"type": "summary", "summary": "A title"})).user("u1", "Read both");
    lines.calls("c1", "m1", "Read", json!({})).calls("c2", "m1", "Grep", json!({}));
    lines.under("c1").result("r1", "c1", "one").under("c2").result("r2", "c2", "two");
    lines.claude("p", json!({"type": "progress"})).says("a1", "Done");
    lines.user("u2", "In French").says("a2", "Fait");
    lines.under("a1").user("u3", "In German").says("a3", "Fertig");
    let last = open(&world, &lines);
    let shared = [
        "user: Read both",
        "assistant Read():",
        "assistant Grep():",
        "tool Read(): one",
        "tool Grep(): two",
        "assistant: Done",
    ];
    assert_eq!(bubbles(&last), [&shared[..], &["user: In German", "assistant: Fertig"]].concat());
    let ids =
        ["sessionId", "requestId", "replay_parent_turn_id", "model"].map(|key| text(&last[key]));
    assert_eq!(ids, ["claude-1", "req-a3", "u3", "claude-x"]);
    assert_eq!((codes(&last), &last["reconstructed"]), (vec!["reconstructed"], &json!(true)));
    let sent = payload(&world, &last);
    let roles: Vec<_> = items(&sent["messages"]).iter().map(|each| text(&each["role"])).collect();
    assert_eq!(roles, ["user", "assistant", "user", "assistant", "user"]);

    assert_eq!(turns(&world), ["Read both", "-In French", "In German"]);
    assert_eq!(bubbles(&open_turn(&world, "u1")), shared);
    let rewound = open_turn(&world, "@2");
    assert_eq!(bubbles(&rewound)[6..], ["user: In French", "assistant: Fait"]);
    assert!(codes(&rewound).contains(&"rewound"));
    assert!(
        world
            .ctl(&["replay", "open", "chat", "--turn", "4"])
            .fails(1)
            .contains("no turn `4` among its 3")
    );
}

#[test]
fn subagents_are_kept_apart_and_their_own_files_can_be_replayed() {
    let world = opted_in();
    let aside = |role: &str, text: &str| json!({"type": role, "isSidechain": true, "message": {"content": text}});
    let mut subagent = Lines::default();
    subagent.claude("s1", aside("user", "Search")).claude("s2", aside("assistant", "Found"));
    let mut lines = Lines::default();
    lines.user("u1", "Delegate").calls("c1", "m1", "Task", json!({})).result("r1", "c1", "Report");
    let timeline = open(&world, format!("{lines}{subagent}"));
    assert_eq!(bubbles(&timeline), ["user: Delegate", "assistant Task():", "tool Task(): Report"]);
    assert_eq!(turns(&world), ["Delegate"]);
    let own = open(&world, subagent);
    assert_eq!(bubbles(&own), ["user: Search", "assistant: Found"]);
    assert_eq!(own["location"], "subagent");
}

#[test]
fn a_compaction_replaces_the_history_but_for_what_it_kept() {
    let world = opted_in();
    let segment =
        json!({"preservedSegment": {"headUuid": "u2", "tailUuid": "a2", "anchorUuid": "s"}});
    let list = json!({"preservedMessages": {"uuids": ["u2", "a2"], "anchorUuid": "s"}});
    let kept = ["user: Kept", "assistant: Too"];
    for (metadata, parent, kept) in [
        (json!({}), "s", &[][..]),
        (segment.clone(), "s", &kept),
        (segment, "a2", &kept),
        (list, "s", &kept),
    ] {
        let mut lines = Lines::default();
        lines.user("u1", "Old").says("a1", "Older").user("u2", "Kept").says("a2", "Too");
        lines.compacts("s", "Summary", metadata).under(parent).user("u3", "New");
        let timeline = open(&world, lines);
        assert_eq!(bubbles(&timeline), [&["history: Summary"], kept, &["user: New"]].concat());
        assert_eq!(codes(&timeline), ["reconstructed", "trimmed"]);
        assert_eq!(turns(&world), ["Old", "Kept", "New"]);
        assert_eq!(bubbles(&open_turn(&world, "2")).len(), 4);
    }
}

#[test]
fn what_the_program_adds_is_context_and_begins_no_turn() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines.user("u1", "<command-name>/review</command-name><command-args>42</command-args>");
    lines.claude("m", json!({"type": "user", "isMeta": true, "message": {"content": "Review it"}}));
    lines.claude("t1", json!({"type": "attachment", "attachment": {"type": "todo_reminder"}}));
    lines.calls("c1", "m1", "Bash", json!({})).result("r1", "c1", "Long output");
    lines.claude("x", json!({"type": "system", "subtype": "microcompact_boundary", "microcompactMetadata": {"compactedToolIds": ["c1"]}}));
    lines.claude(
        "t2",
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Hurry"}}),
    );
    lines.user("n", "<task-notification>Built</task-notification>").says("a1", "Fine");
    let timeline = open(&world, &lines);
    let expected = [
        "context: Review it",
        "assistant Bash():",
        "tool Bash(): [cleared to save room]",
        "user: Hurry",
        "context: <task-notification>Built</task-notification>",
        "assistant: Fine",
    ];
    assert_eq!(bubbles(&timeline)[1..], expected);
    assert!(warning(&timeline, "unworded-attachments").contains("todo_reminder"));
    assert_eq!(turns(&world), ["/review 42"]);
}

#[test]
fn work_that_nobody_prompted_is_a_turn_too() {
    let mut lines = Lines::default();
    let timeline =
        open(&opted_in(), lines.compacts("s", "Summary", json!({})).says("a1", "Going on"));
    assert_eq!(bubbles(&timeline), ["history: Summary", "assistant: Going on"]);
}

#[test]
fn clearing_the_context_rewinds_nothing_and_breaks_nothing() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines.under("elsewhere").claude("h", json!({"type": "system", "subtype": "stop_hook_summary"}));
    lines.user("u1", "Plan").says("a1", "A plan").parent = None;
    lines.claude("p", json!({"type": "progress"})).user("u2", "Build");
    assert_eq!(bubbles(&open(&world, &lines)), ["user: Build"]);
    assert_eq!(turns(&world), ["Plan", "Build"]);
    assert_eq!(codes(&open_turn(&world, "1")), ["reconstructed"]);
}

#[test]
fn a_recorded_system_prompt_and_wordings_are_used() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines.user("u1", "Hi");
    lines.claude("t1", json!({"type": "attachment", "attachment": {"type": "date"}, "rendered": [{"content": "It is May"}]}));
    let snapshot = json!({"type": "prompt_snapshot", "systemPrompt": ["Be", "kind"], "tools": [{"name": "Read"}]});
    lines.claude("t2", json!({"type": "attachment", "attachment": snapshot})).says("a1", "Hello");
    let timeline = open(&world, lines);
    assert_eq!(
        bubbles(&timeline),
        ["system: Be\n\nkind", "user: Hi", "context: It is May", "assistant: Hello"]
    );
    assert_eq!(payload(&world, &timeline)["tools"], json!([{"name": "Read"}]));
}

#[test]
fn unknown_records_and_broken_links_are_reported() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines
        .user("u1", "First")
        .claude("x1", json!({"type": "hologram"}))
        .add(json!({"type": "hologram"}))
        .says("a1", "Yes");
    lines.under("lost").user("u2", "Second").says("a2", "No");
    let timeline = open(&world, format!("{lines}{lines}{{\"type\":\"user\",\"uu"));
    assert_eq!(
        bubbles(&timeline),
        ["user: First", "assistant: Yes", "user: Second", "assistant: No"]
    );
    assert!(warning(&timeline, "unknown-records").starts_with("4 unknown records"));
    assert!(warning(&timeline, "bad-lines").contains("line 13"));
    assert!(codes(&timeline).contains(&"broken-history"));

    let mut cycle = Lines::default();
    cycle.under("a1").user("u1", "Round").says("a1", "And round");
    assert!(codes(&open(&world, cycle)).contains(&"broken-history"));

    let mut renamed = Lines::default();
    renamed
        .claude("u1", json!({"type": "human", "text": "Hi"}))
        .claude("u2", json!({"type": "user", "body": "Hi"}));
    world.write("chat", renamed.text);
    let refusal = world.ctl(&["replay", "open", "chat"]).fails(1);
    assert!(refusal.contains("Nothing to replay") && refusal.contains("human, user"), "{refusal}");
}

#[test]
fn a_large_transcript_is_read_only_as_far_back_as_the_turn_needs() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines.user("u1", "Early").add(json!({"type": "hologram"})).says("a1", "Kept");
    for number in 0..4 {
        lines.user(&format!("bulk{number}"), "More").says(&format!("b{number}"), &bulk());
    }
    let far = json!({"preservedMessages": {"uuids": ["a1"], "anchorUuid": "s"}});
    for (metadata, kept) in [(json!({}), &[][..]), (far, &["assistant: Kept"])] {
        let mut lines = lines.clone();
        lines.compacts("s", "Summary", metadata).user("u2", "Late");
        let timeline = open(&world, lines);
        assert_eq!(bubbles(&timeline), [&["history: Summary"], kept, &["user: Late"]].concat());
        assert_eq!(codes(&timeline).contains(&"unknown-records"), !kept.is_empty());
    }
    let rewound = open(&world, lines.under("a1").user("u2", "Late"));
    assert_eq!(bubbles(&rewound), ["user: Early", "assistant: Kept", "user: Late"]);
}

#[test]
fn a_hooks_records_that_share_one_id_are_told_apart() {
    let world = opted_in();
    let hook = || json!({"type": "progress"});
    let mut lines = Lines::default();
    lines.user("u1", "One").claude("h", hook()).says("a1", "First");
    lines.user("u2", "Two").claude("h", hook()).says("a2", "Second");
    // A resumed session may write them all again.
    for file in [lines.to_string(), format!("{lines}{lines}")] {
        let timeline = open(&world, file);
        let expected = ["user: One", "assistant: First", "user: Two", "assistant: Second"];
        assert_eq!(bubbles(&timeline), expected);
        assert_eq!(codes(&timeline), ["reconstructed"]);
        assert_eq!(turns(&world), ["One", "Two"]);
        assert_eq!(bubbles(&open_turn(&world, "1")), expected[..2]);
    }
}

#[test]
fn the_end_of_a_turn_that_the_chain_passes_by_is_put_back_or_named() {
    let world = opted_in();
    let mut lines = Lines::default();
    lines.user("u1", "One").calls("c1", "m1", "Read", json!({})).result("r1", "c1", "text");
    lines.says("a1", "First").under("r1");
    let start = ["user: One", "assistant Read():", "tool Read(): text"];

    let mut by_hook = lines.clone();
    by_hook.claude("s", json!({"type": "system", "subtype": "stop_hook_summary"}));
    let timeline = open(&world, by_hook.user("u2", "Two"));
    assert_eq!(bubbles(&timeline), [&start[..], &["assistant: First", "user: Two"]].concat());
    assert!(warning(&timeline, "broken-history").contains("\"One\" lies beside"));

    let timeline = open(&world, lines.user("u2", "Two"));
    assert_eq!(bubbles(&timeline), [&start[..], &["user: Two"]].concat());
    assert!(warning(&timeline, "broken-history").contains("\"One\" is left out"));
}
