//! Copilot's editable requests, message lists and logs.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::{editable, raw, with_tools};
use super::*;

#[test]
fn edits_in_the_source_are_marked_and_deleted_sections_omitted() {
    let world = opted_in();
    let mut request = with_tools();
    let sections = &mut request["sections"];
    sections[1]["editedContent"] = "Weather in Bergen?".into();
    sections[2]["message"]["toolCalls"][0]["function"]["arguments"] = r#"{"city":"Bergen"}"#.into();
    (sections[4]["deleted"], sections[4]["editedContent"]) = (true.into(), "Gone".into());
    sections[5]["overrideState"] = json!({"scope": "session"});
    let timeline = open(&world, request);
    let expected = [
        "system: Be terse.",
        "user*: Weather in Bergen?",
        "assistant* weather(): Looking.",
        "tool weather(): Rain",
        "user*: Tomorrow?",
    ];
    assert_eq!(bubbles(&timeline), expected);
    assert_eq!(timeline["counts"], json!({"total": 5, "edited": 3, "deleted": 1}));
    assert_eq!(
        timeline["deletedSections"],
        json!([{"id": "assistant-4", "index": 5, "label": "Assistant #5"}])
    );
    let tool = &timeline["bubbles"][3];
    assert_eq!(tool["tool"]["arguments"], "{\n  \"city\": \"Bergen\"\n}");
    assert_eq!(
        (&tool["replayed"], &timeline["bubbles"][1]["replayed"]),
        (&json!(true), &json!(false))
    );
    let ids = ["label", "sessionId", "location", "requestId", "replay_parent_turn_id"]
        .map(|key| text(&timeline[key]));
    assert_eq!(ids, ["Replayed prompt", "session-a", "panel", "request-a", "request-a"]);
    assert_eq!((codes(&timeline).len(), &timeline["reconstructed"]), (0, &json!(false)));
}

#[test]
fn a_result_whose_call_is_deleted_is_an_orphan() {
    let world = opted_in();
    let mut request = with_tools();
    request["sections"][2]["deleted"] = true.into();
    let timeline = open(&world, request);
    assert!(warning(&timeline, "orphaned-tool-result").contains("Tool #4"));
    assert_eq!(bubbles(&timeline)[2], "tool weather(): Rain");
    edit(&world, &timeline, &["3", "--restore"]);
    assert_eq!(codes(&edit(&world, &timeline, &["4", "--delete"])), ["unanswered-tool-call"]);
}

#[test]
fn trimming_is_reported_only_past_the_limit() {
    let world = opted_in();
    let mut request = with_tools();
    request["metadata"]["maxPromptTokens"] = 100.into();
    request["metadata"]["tokenCount"] = 100.into();
    assert!(codes(&open(&world, &request)).is_empty());
    request["metadata"]["tokenCount"] = 101.into();
    assert!(warning(&open(&world, &request), "trimmed").contains("may omit truncated content"));
    request["metadata"]["tokenCount"] = Value::Null;
    (request["sections"][0]["tokenCount"], request["sections"][1]["tokenCount"]) =
        (60.into(), 60.into());
    assert_eq!(codes(&open(&world, &request)), ["trimmed"]);
}

#[test]
fn names_class_messages_and_other_parts_show_as_markers() {
    let named =
        |name: &str| json!({"role": 1, "name": name, "content": [{"type": 1, "text": "x"}]});
    let parts = json!({"role": 1, "content": [{"type": 1, "text": " Look"}, {"type": 0, "imageUrl": {"url": "a.png"}},
        {"type": 3, "cacheType": "ephemeral"}, {"type": 9}]});
    let list =
        json!([named("ChatHistory"), named("context"), named("Prediction"), raw(7, "x"), parts]);
    let timeline = open(&opted_in(), list);
    let last = "user: Look\n\n![image](a.png)\n\n<cacheBreakpoint type=\"ephemeral\" />\n\n[unknown content: type 9]";
    assert_eq!(bubbles(&timeline), ["history: x", "context: x", "prediction: x", "other: x", last]);
    assert_eq!(timeline["bubbles"][0]["label"], "History: ChatHistory");
    assert_eq!(codes(&timeline), ["unknown-records", "unknown-content"]);
}

#[test]
fn the_parity_hash_is_that_of_the_json_that_javascript_prints() {
    let world = opted_in();
    let hash = |json: &str| {
        json.encode_utf16()
            .fold(149_417_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
    };
    let cases = [
        (
            r#"[ {"content": [{"type": 1, "text": "\u00e9\ud83d\udc4b\n"}], "role": 1} ]"#,
            "[{\"content\":[{\"type\":1,\"text\":\"é👋\\n\"}],\"role\":1}]",
        ),
        (
            r#"[{"role":1,"x":{"b":1.0,"10":1e21,"2":0.0000001,"01":-0.0,"a":2.5}}]"#,
            r#"[{"role":1,"x":{"2":1e-7,"10":1e+21,"b":1,"01":0,"a":2.5}}]"#,
        ),
    ];
    for (file, printed) in cases {
        assert_eq!(open(&world, file)["payloadHash"], hash(printed), "{file}");
    }
}

#[test]
fn each_replay_is_logged_with_counts_and_parity_but_no_text() {
    let world = opted_in();
    let mut request = editable(
        "session-b",
        "request-b",
        &[raw(0, "SECRET rules"), raw(1, "SECRET old"), raw(1, "SECRET new")],
    );
    request["metadata"]["lastLoggedHash"] = open(&world, &request)["payloadHash"].clone();
    let log = || fs::read_to_string(world.state().join("debriefd.log")).unwrap();
    assert!(codes(&open(&world, &request)).is_empty());
    assert!(!log().contains("parity"));
    request["metadata"]["lastLoggedMatches"] = true.into();
    request["sections"][1]["deleted"] = true.into();
    request["sections"][2]["editedContent"] = "SECRET edit".into();
    assert_eq!(codes(&open(&world, &request)), ["parity-mismatch"]);
    let event = r#"session_id="session-b" request_id="request-b" replay_parent_turn_id="request-b" total=2 edited=1 deleted=1"#;
    assert!(log().contains(event) && log().contains("replay parity mismatch"), "{}", log());
    assert!(!log().contains("SECRET"));
}

#[test]
fn messages_that_disagree_with_the_sections_are_reported() {
    let world = opted_in();
    let mut request = with_tools();
    request["messages"] = request["originalMessages"].clone();
    assert!(codes(&open(&world, &request)).is_empty());
    request["sections"][1]["deleted"] = true.into();
    assert_eq!(codes(&open(&world, &request)), ["messages-differ"]);
}

#[test]
fn a_log_replays_the_fullest_request_of_a_prompt_and_never_a_subagents() {
    let world = opted_in();
    let request = |id: &str, name: &str, messages: &[Value], answer: Value| {
        json!({"kind": "request", "name": name, "requestMessages": {"messages": messages},
            "metadata": {"requestId": id, "location": 7}, "response": {"type": "success", "message": answer}})
    };
    let (first, second) = ([raw(1, "Go")], [raw(1, "Go"), raw(2, "Step")]);
    let export = json!({"prompts": [
        {"prompt": "Go", "logs": [{"kind": "element"}, request("r1", "panel/agent", &first, json!(["Step"]))]},
        {"prompt": "Go", "logs": [{"kind": "toolCall", "response": ["ok"]}, request("r1", "panel/agent", &second, json!(["Do", "ne"]))]},
        {"prompt": "Go", "logs": [request("r2", "panel/agent", &first, json!("Again")),
            request("r3", "tool/runSubagent", &second, json!("Aside")), {"kind": "hologram"}]},
    ]});
    let last = open(&world, &export);
    assert_eq!(bubbles(&last), ["user: Go", "assistant: Again"]);
    assert!(warning(&last, "unknown-records").contains("hologram"));
    assert_eq!(turns(&world), ["Go", "Go"]);
    let earlier = open_turn(&world, "r1");
    assert_eq!(bubbles(&earlier), ["user: Go", "assistant: Step", "assistant: Done"]);
    assert_eq!(payload(&world, &earlier)["messages"], json!(second));
    assert!(codes(&edit(&world, &earlier, &["1", "--text", "Stop"])).contains(&"parity-mismatch"));
    assert_eq!(bubbles(&open(&opted_in(), &export["prompts"][0])), ["user: Go", "assistant: Step"]);
}
