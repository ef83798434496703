//! Chats that VS Code has exported.

use serde_json::json;

use super::*;

fn export(requests: &[Value]) -> String {
    format!("{:#}", json!({"responderUsername": "GitHub Copilot", "requests": requests}))
}

fn agents_turn(summary: Value) -> Value {
    let leaf = |text: &str| json!({"type": 2, "text": text, "lineBreakBefore": true});
    let tree = json!({"node": {"type": 1, "children": [leaf("a.rs"), {"type": 1, "children": [leaf("b.rs")]}]}});
    let call = json!({"id": "c1", "name": "list_dir", "arguments": "{}"});
    json!({
        "requestId": "request_1", "modelId": "copilot/model-1", "timestamp": 1_772_600_000_000_i64,
        "message": {"text": "List them"},
        "response": [{"kind": "toolInvocationSerialized"}, {"value": "Two files."}],
        "result": {"metadata": {
            "renderedGlobalContext": [{"type": 1, "text": "<workspace/>"}],
            "renderedUserMessage": [{"type": 1, "text": "<userRequest>List them</userRequest>"}],
            "toolCallRounds": [
                {"id": "r1", "response": "Looking.", "toolCalls": [call]},
                {"id": "r2", "response": "Two files.", "toolCalls": []},
            ],
            "toolCallResults": {"c1": {"content": [{"value": tree}]}},
            "summary": summary,
        }},
    })
}

#[test]
fn an_agents_turn_is_what_was_sent_and_any_other_what_was_shown() {
    let world = opted_in();
    let reference = json!({"kind": "inlineReference", "name": "a.rs"});
    let asked = json!({"requestId": "request_2", "message": {"text": "Which?"},
        "response": [{"value": "See "}, reference, {"kind": "undoStop"}, {"value": "."}]});
    let last = open(&world, export(&[agents_turn(Value::Null), asked]));
    let expected = [
        "context: <workspace/>",
        "user: <userRequest>List them</userRequest>",
        "assistant list_dir(): Looking.",
        "tool list_dir(): a.rs\nb.rs",
        "assistant: Two files.",
        "user: Which?",
        "assistant: See a.rs.",
    ];
    assert_eq!(bubbles(&last), expected);
    assert!(warning(&last, "reconstructed").contains("the context that was added"));
    assert_eq!(turns(&world), ["List them", "Which?"]);
    let first = open_turn(&world, "request_1");
    assert_eq!(bubbles(&first), expected[..5]);
    assert_eq!((codes(&first), text(&first["model"])), (vec!["reconstructed"], "copilot/model-1"));
}

#[test]
fn a_summary_stands_for_its_round_and_all_before() {
    let world = opted_in();
    let turn = agents_turn(json!({"toolCallRoundId": "r1", "text": "Listed"}));
    let timeline = open(&world, export(&[turn]));
    assert_eq!(
        bubbles(&timeline),
        ["context: <workspace/>", "history: Listed", "assistant: Two files."]
    );
    assert_eq!(codes(&timeline), ["reconstructed", "trimmed"]);
}
