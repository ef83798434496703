//! Request bodies for OpenAI and Anthropic.

use serde_json::json;

use super::*;

#[test]
fn a_chat_completions_body_is_replayed_and_edited_in_its_own_form() {
    let world = opted_in();
    let mut body = json!({"model": "m", "messages": [
        {"role": "developer", "content": "Rules"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:"}}, {"type": "text", "text": "Add"}]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "a", "type": "function", "function": {"name": "add", "arguments": "{broken"}}]},
        {"role": "tool", "tool_call_id": "a", "content": "3"},
        {"role": "assistant", "content": "Three"},
        {"role": "user", "content": "Thanks"},
    ], "temperature": 0.5});
    let fork = open(&world, &body);
    let expected = [
        "system: Rules",
        "user: [image]\n\nAdd",
        "assistant add():",
        "tool add(): 3",
        "assistant: Three",
        "user: Thanks",
    ];
    assert_eq!(
        (bubbles(&fork), &fork["format"]),
        (expected.map(String::from).to_vec(), &json!("openaiChat"))
    );
    assert_eq!(payload(&world, &fork).to_string(), body.to_string());
    edit(&world, &fork, &["2", "--text", "[image]\n\nSum"]);
    edit(&world, &fork, &["3", "--arguments", "{still broken"]);
    body["messages"][1]["content"][1]["text"] = "Sum".into();
    body["messages"][2]["tool_calls"][0]["function"]["arguments"] = "{still broken".into();
    assert_eq!(payload(&world, &fork), body);

    assert_eq!(turns(&world), ["[image] Add", "Thanks"]);
    let first = open_turn(&world, "1");
    assert_eq!(bubbles(&first), expected[..5]);
    assert_eq!(
        (codes(&first), &first["bubbles"][4]["answer"]),
        (vec!["reconstructed"], &json!(true))
    );
    assert_eq!(items(&payload(&world, &first)["messages"]).len(), 4);
}

#[test]
fn a_responses_body_pairs_by_call_id_and_says_what_the_server_holds() {
    let world = opted_in();
    let mut body = json!({"instructions": "Rules", "previous_response_id": "resp_1", "input": [
        {"type": "compaction", "encrypted_content": "…"},
        {"role": "user", "content": "Patch"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]},
        {"type": "custom_tool_call", "id": "b", "call_id": "a", "name": "patch", "input": "*** Begin"},
        {"type": "custom_tool_call_output", "call_id": "a", "output": [{"type": "input_text", "text": "ok"}]},
        {"type": "function_call_output", "call_id": "b", "output": "stray"},
    ]});
    let fork = open(&world, &body);
    assert_eq!(
        bubbles(&fork)[2..],
        ["user: Patch", "reasoning: Hmm", "assistant patch():", "tool patch(): ok", "tool: stray"]
    );
    assert_eq!(codes(&fork), ["trimmed", "partial-history", "orphaned-tool-result"]);
    assert!(
        world
            .ctl(&["replay", "edit", id(&fork), "2", "--text", "x"])
            .fails(1)
            .contains("cannot be changed")
    );
    edit(&world, &fork, &["1", "--text", "Laws"]);
    body["instructions"] = "Laws".into();
    assert_eq!(payload(&world, &fork), body);

    let bare = json!({"model": "m", "input": "Hello"});
    let fork = open(&world, &bare);
    assert_eq!((bubbles(&fork), payload(&world, &fork)), (vec!["user: Hello".to_owned()], bare));
}

#[test]
fn an_anthropic_message_is_split_for_reading_and_joined_again_for_the_payload() {
    let world = opted_in();
    let call = |id: &str| json!({"type": "tool_use", "id": id, "name": id, "input": {"n": 1}});
    let result =
        |id: &str| json!({"type": "tool_result", "tool_use_id": id, "content": id.to_uppercase()});
    let mut body = json!({"system": [{"type": "text", "text": "Rules", "cache_control": {"type": "ephemeral"}}], "messages": [
        {"role": "user", "content": "One"},
        {"role": "user", "content": "Two"},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hmm", "signature": "s"}, call("a"), call("b")]},
        {"role": "user", "content": [result("b"), result("a"), {"type": "text", "text": "Go on"}]},
    ]});
    let fork = open(&world, &body);
    assert_eq!(
        bubbles(&fork)[3..],
        ["reasoning: Hmm", "assistant a() b():", "tool b(): B", "tool a(): A", "user: Go on"]
    );
    assert_eq!(turns(&world), ["One", "Two"]);
    assert_eq!(payload(&world, &fork).to_string(), body.to_string());

    let refused =
        |words: &[&str]| world.ctl(&[&["replay", "edit", id(&fork), "5"], words].concat()).fails(1);
    assert!(refused(&["--arguments", "{}"]).contains("makes 2 tool calls"));
    assert!(refused(&["--call", "b", "--arguments", "{n"]).contains("must be JSON"));
    edit(&world, &fork, &["5", "--call", "2", "--arguments", r#"{"n": 2}"#]);
    edit(&world, &fork, &["1", "--text", "Laws"]);
    edit(&world, &fork, &["7", "--text", "None"]);
    edit(&world, &fork, &["8", "--delete"]);
    body["system"][0]["text"] = "Laws".into();
    body["messages"][2]["content"][2]["input"]["n"] = 2.into();
    body["messages"][3]["content"][1]["content"] = "None".into();
    body["messages"][3]["content"].as_array_mut().unwrap().pop();
    assert_eq!(payload(&world, &fork), body);
}

#[test]
fn a_payload_keeps_every_digit_of_a_number() {
    let world = opted_in();
    let body =
        r#"{"model":"m","top_p":0.9238795325112867,"messages":[{"role":"user","content":"Hi"}]}"#;
    open(&world, body);
    assert!(world.ctl(&["replay", "payload"]).ok().contains("0.9238795325112867"));
}
