//! `replay edit`.

use serde_json::json;

use super::fixtures::{Lines, raw, with_tools};
use super::*;
use crate::support::Ran;

#[test]
fn sections_are_changed_deleted_and_restored_and_the_source_is_untouched() {
    let world = opted_in();
    let fork = open(&world, with_tools());
    world.write("new.txt", "\u{feff}Snow?\r\n");
    edit(&world, &fork, &["user-1", "--text-from", "new.txt"]);
    edit(&world, &fork, &["3", "--arguments", r#"{ "city": "Bodø" }"#]);
    let edited = edit(&world, &fork, &["@5", "--delete"]);
    assert_eq!(
        bubbles(&edited)[1..],
        [
            "user*: Snow?",
            "assistant* weather(): Looking.",
            "tool weather(): Rain",
            "user: Tomorrow?"
        ]
    );
    assert_eq!(
        (&edited["counts"], &edited["version"]),
        (&json!({"total": 5, "edited": 2, "deleted": 1}), &json!(4))
    );
    let sent = payload(&world, &fork)["messages"].take();
    assert_eq!((&sent[1], &sent[4]), (&raw(1, "Snow?"), &raw(1, "Tomorrow?")));
    assert_eq!(sent[2]["toolCalls"][0]["function"]["arguments"], r#"{"city":"Bodø"}"#);
    assert!(world.ctl(&["replay", "diff", id(&fork), "3"]).ok().contains("Bodø"));

    edit(&world, &fork, &["2", "--text", "Weather?"]);
    edit(&world, &fork, &["3", "--restore"]);
    assert_eq!(edit(&world, &fork, &["5", "--restore"])["bubbles"], fork["bubbles"]);
    assert_eq!(world.read("chat"), with_tools().to_string());
}

#[test]
fn an_edit_that_is_refused_changes_nothing() {
    let world = opted_in();
    let fork = open(&world, with_tools());
    let cases = [
        (&["1", "--delete"][..], "cannot be deleted"),
        (&["7", "--delete"], "no section `7`"),
        (&["2", "--text", "New", "--arguments", "{}"], "calls no tool"),
        (&["3", "--arguments", "{"], "must be JSON"),
    ];
    for (words, cause) in cases {
        assert!(
            world.ctl(&[&["replay", "edit", id(&fork)], words].concat()).fails(1).contains(cause),
            "{cause}"
        );
    }
    let late = json!({"fork": id(&fork), "section": "2", "text": "New", "version": 7});
    assert_eq!(world.socket().request("replay.edit", late)["error"]["data"]["kind"], "refused");
    assert_eq!(world.json(&["replay", "show", id(&fork)]), fork);
}

#[test]
fn the_editor_is_given_the_text_or_the_arguments_and_its_work_is_never_lost() {
    let world = opted_in();
    let mut request = with_tools();
    request["originalMessages"][1]["content"].as_array_mut().unwrap().push(json!({"type": 3}));
    request["sections"][1]["message"] = request["originalMessages"][1].clone();
    let fork = open(&world, request);
    let in_editor = |editor: &str, words: &[&str]| {
        let mut command = world.ctl_command(&[&["replay", "edit", id(&fork)], words].concat());
        Ran::of(command.env("EDITOR", editor).env("TMPDIR", world.home()))
    };
    in_editor("true", &["2"]).ok();
    in_editor("false", &["2"]).fails(1);
    assert!(in_editor("", &["2"]).fails(1).contains("no terminal"));
    assert_eq!(listed(&world, &[])[0]["version"], 1);
    in_editor("sed -i -e s/Weather/Tides/", &["2"]).ok();
    in_editor("sed -i -e s/Oslo/Bergen/", &["3", "--call", "1"]).ok();
    let sent = payload(&world, &fork)["messages"].take();
    assert_eq!(sent[1]["content"], json!([{"type": 1, "text": "Tides?"}, {"type": 3}]));
    assert_eq!(sent[2]["toolCalls"][0]["function"]["arguments"], r#"{"city":"Bergen"}"#);
    let refusal = in_editor("sed -i -e s/}/oops/", &["3", "--call", "c1"]).fails(1);
    assert!(world.read(refusal.split_once("is kept in ").unwrap().1.trim()).contains("oops"));
}

#[test]
fn opening_a_turn_again_keeps_the_edits_of_sections_that_are_as_they_were() {
    let world = opted_in();
    let mut lines = Lines::default();
    let fork = open(
        &world,
        lines.user("u1", "One").calls("c", "m", "Read", json!({})).result("r", "c", "Old"),
    );
    edit(&world, &fork, &["1", "--text", "Uno"]);
    edit(&world, &fork, &["3", "--text", "Mine"]);
    let again = open(&world, lines.says("a1", "Done").text.replace("Old", "New"));
    assert_eq!(
        bubbles(&again),
        ["user*: Uno", "assistant Read():", "tool Read(): New", "assistant: Done"]
    );
    assert!(warning(&again, "edits-dropped").contains("replay undo"));
    assert!(
        world
            .ctl(&["replay", "edit", id(&fork), "4", "--text", "x"])
            .fails(1)
            .contains("model's answer")
    );
    assert_eq!(world.json(&["replay", "open", "chat", "--fresh"])["counts"]["edited"], 0);
}
