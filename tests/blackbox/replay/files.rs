//! Files as people save them, and files that cannot be replayed.

use std::fs::File;

use serde_json::{Value, json};

use super::fixtures::{Lines, with_tools};
use super::*;

#[test]
fn a_byte_order_mark_crlf_and_utf16_change_nothing() {
    let world = opted_in();
    let mut lines = Lines::default();
    for clean in
        [lines.user("u1", "Grüße").says("a1", "👋").to_string(), format!("{:#}", with_tools())]
    {
        let expected = open(&world, &clean);
        let windows = format!("\u{feff}\r\n{}\r\n", clean.replace('\n', "\r\n"));
        for bytes in
            [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()]
        {
            world.write("chat", bytes);
            let timeline = world.json(&["replay", "open", "chat"]);
            assert_eq!(
                (&timeline["bubbles"], codes(&timeline)),
                (&expected["bubbles"], codes(&expected))
            );
        }
    }
}

#[test]
fn half_a_character_is_replaced_and_reported() {
    let timeline = open(
        &opted_in(),
        r#"{"messages":[{"role":"user","content":"\ud83d \\ud83d \ud83d\udc4b"}]}"#,
    );
    assert_eq!(bubbles(&timeline), ["user: \u{fffd} \\ud83d 👋"]);
    assert_eq!(codes(&timeline), ["invalid-text"]);
}

#[test]
fn a_request_that_cannot_be_mapped_names_the_place_and_leaves_the_old_fork() {
    let world = opted_in();
    let broken = |pointer: &str, value: Value| {
        let mut request = with_tools();
        *request.pointer_mut(pointer).unwrap() = value;
        request.to_string()
    };
    let cases = [
        (
            broken("/sections/2", json!({"sourceMessageIndex": 99})),
            "`sections[2]` has no `message`",
        ),
        (broken("/sections/1/message/content", 7.into()), "`sections[1].message.content`"),
        (broken("/originalMessages/3/role", "tool".into()), "`originalMessages[3].role`"),
        (broken("/sections", "none".into()), "`sections` is not a list"),
        (r#"{"messages":[{"role":"user"},5]}"#.to_owned(), "`messages[1]` is not a message"),
        (
            r#"{"logs":[{"kind":"request","requestMessages":{}}]}"#.to_owned(),
            "`logs[0].requestMessages.messages`",
        ),
        ("{\n\"messages\": [,]}".to_owned(), "line 2 column 14"),
        (r#"{"name":"x"}"#.to_owned(), "no known format"),
        (format!(r#"{{"input":{}{}}}"#, "[".repeat(110), "]".repeat(110)), "limit of 100 levels"),
    ];
    let refuse_all = || {
        for (content, place) in &cases {
            world.write("bad", content);
            let refusal = world.ctl(&["replay", "open", "bad"]).fails(1);
            assert!(refusal.contains(place) && refusal.contains("/bad"), "{refusal}");
        }
    };
    refuse_all();
    assert!(listed(&world, &["--all"]).is_empty());
    let fork = open(&world, with_tools());
    refuse_all();
    assert_eq!(world.json(&["replay", "show", id(&fork)]), fork);
}

#[test]
fn what_is_absent_irregular_or_too_large_is_refused() {
    let world = opted_in();
    assert!(world.ctl(&["replay", "open", "absent"]).fails(1).contains("there is no file"));
    assert!(world.command("mkfifo").arg("pipe").status().unwrap().success());
    for name in ["pipe", "."] {
        assert!(world.ctl(&["replay", "open", name]).fails(1).contains("not a regular file"));
    }
    for start in [String::new(), Lines::default().user("u1", "Hi").to_string()] {
        world.write("huge", start);
        File::options()
            .write(true)
            .open(world.dir.join("huge"))
            .unwrap()
            .set_len(65 << 20)
            .unwrap();
        assert!(world.ctl(&["replay", "open", "huge"]).fails(1).contains("limit of 64 MiB"));
    }
}

#[test]
fn a_long_read_reports_its_progress() {
    let world = opted_in();
    let mut lines = Lines::default();
    for number in 0..6 {
        lines.user(&format!("u{number}"), "More").says(&format!("a{number}"), &fixtures::bulk());
    }
    world.write("chat", &lines.text);
    let mut socket = world.socket();
    let call = json!({"id": 1, "method": "replay.turns", "params": {"workspace": world.dir, "file": "chat"}});
    socket.send(format!("{call}\n").as_bytes());
    let first = socket.receive();
    assert_eq!(
        (&first["method"], &first["params"]["total"]),
        (&json!("progress"), &json!(lines.text.len()))
    );
}

#[test]
fn the_transcript_of_another_agent_is_refused_as_that() {
    let world = opted_in();
    world.write("chat", "{\"said\": \"Hi\"}\n{\"said\": \"Hello\"}\n");
    assert!(
        world.ctl(&["replay", "open", "chat"]).fails(1).contains("no transcript that can be read")
    );
}
