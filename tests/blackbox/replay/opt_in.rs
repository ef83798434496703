//! Nothing of replay exists until the user asks for it.

use std::fs;

use serde_json::json;

use super::fixtures::with_tools;
use super::{edit, id, open, opted_in};
use crate::support::World;

#[test]
fn replay_is_absent_from_help_and_capabilities_until_enabled() {
    let world = World::plain();
    let offered = || {
        let capabilities = world.socket().call("hello", json!({}))["capabilities"].to_string();
        let typo = world.ctl(&["replya"]).fails(2);
        [world.ctl(&["--help"]).ok(), capabilities, typo].map(|text| text.contains("replay"))
    };
    assert_eq!(offered(), [false; 3]);
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    assert_eq!(offered(), [true; 3]);
    world.ctl(&["config", "set", "replay.enabled", "false"]).ok();
    assert_eq!(offered(), [false; 3]);
}

#[test]
fn calling_it_says_how_to_opt_in_and_stores_nothing() {
    let world = World::plain();
    world.write("chat", with_tools().to_string());
    for words in
        [&["replay"][..], &["replay", "--help"], &["replay", "open", "chat"], &["replay", "edit"]]
    {
        assert!(world.ctl(words).fails(1).contains("config set replay.enabled true"));
    }
    assert!(
        world.ctl(&["replay", "open", "chat", "--json"]).stdout.contains(r#""kind":"disabled""#)
    );
    let params = json!({"workspace": world.dir, "file": "chat", "fork": "0", "section": "1"});
    for method in "available turns open show list edit undo diff payload remove".split(' ') {
        let response = world.socket().request(&format!("replay.{method}"), params.clone());
        assert_eq!(response["error"]["data"]["kind"], "disabled", "{method}");
    }
    let mut names = fs::read_dir(world.state()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!names.any(|name| name.to_string_lossy().contains("fork")));
}

#[test]
fn no_request_is_nothing_to_replay() {
    let world = opted_in();
    assert!(world.ctl(&["replay", "open"]).fails(1).contains("Nothing to replay"));
    assert!(world.ctl(&["replay", "show"]).fails(1).contains("Nothing to replay"));
    let mut deleted = with_tools();
    deleted["sections"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|each| each["deleted"] = true.into());
    let title = r#"{"type":"summary","summary":"A title"}"#;
    for content in
        ["", "\n", "[]", r#"{"messages":[]}"#, r#"{"prompts":[]}"#, title, &deleted.to_string()]
    {
        world.write("chat", content);
        assert!(
            world.ctl(&["replay", "open", "chat"]).fails(1).contains("Nothing to replay"),
            "{content}"
        );
    }
    assert_eq!(world.json(&["replay", "list"])["forks"], json!([]));
}

#[test]
fn deleting_the_last_section_leaves_nothing_to_replay_until_it_is_restored() {
    let world = opted_in();
    let fork = open(&world, json!({"messages": [{"role": "user", "content": "Hi"}]}));
    edit(&world, &fork, &["1", "--delete"]);
    for words in [
        ["replay", "show", id(&fork)],
        ["replay", "payload", id(&fork)],
        ["replay", "open", "chat"],
    ] {
        assert!(world.ctl(&words).fails(1).contains("Nothing to replay"));
    }
    assert_eq!(edit(&world, &fork, &["1", "--restore"])["counts"]["total"], 1);
}
