//! Bubbles in a terminal, and pages of them.

use serde_json::{Value, json};

use super::fixtures::{editable, raw, with_tools};
use super::*;

#[test]
fn bubbles_are_labelled_marked_and_say_how_to_get_back() {
    let world = opted_in();
    let mut request = with_tools();
    request["sections"][5]["editedContent"] = "And Friday?".into();
    request["sections"][4]["deleted"] = true.into();
    let fork = open(&world, request);
    let shown = world
        .ctl(&["replay", "show"])
        .ok()
        .replace(id(&fork), "ID")
        .replace(text(&fork["file"]), "FILE");
    let expected = r#"Replayed prompt  (the model was not called)
source   Copilot request, model-1
file     FILE
session  session-a
request  request-a
fork     ID, version 1: 5 sections, 1 edited, 1 deleted

▸ System #1  collapsed, 1 line

╭─ User #2
│ Weather?
╰─

╭─ Assistant #3  replayed
│ Looking.
│ → weather { "city": "Oslo" }
╰─

╭─ Tool #4  replayed
│ → weather { "city": "Oslo" }
│ Rain
╰─

╭─ User #6  Edited
│ And Friday?
╰─

Reopen   debriefctl replay show ID
Expand   debriefctl replay show ID --expand [SECTION]
Edit     debriefctl replay edit ID SECTION
Diff     debriefctl replay diff ID [SECTION]
"#;
    assert_eq!(shown, expected);
    let diff = world.json(&["replay", "diff", id(&fork), "user-5"]);
    assert_eq!(diff["hunks"][0]["lines"], json!(["-Tomorrow?", "+And Friday?"]));
    let all = world.ctl(&["replay", "diff", id(&fork)]).ok();
    assert!(
        all.contains("Wet.") && all.contains("And Friday?") && !all.contains("Weather?"),
        "{all}"
    );
}

#[test]
fn system_prefix_and_long_sections_are_collapsed_until_expanded() {
    let world = opted_in();
    let mut context = raw(1, "Open files");
    context["name"] = "context".into();
    let long = crate::support::numbered("row", 40);
    let fork = open(
        &world,
        editable("s", "r", &[raw(0, "Rules"), context, raw(1, &long), raw(1, "Short")]),
    );
    let collapsed: Value =
        items(&fork["bubbles"]).iter().map(|bubble| bubble["collapsed"].clone()).collect();
    assert_eq!(collapsed, json!([true, true, true, false]));
    let visible = |words: &[&str]| {
        let shown = world.ctl(&[&["replay", "show"], words].concat()).ok();
        ["Rules", "Open files", "row 1", "row 40"].map(|text| shown.contains(text))
    };
    assert_eq!(visible(&[]), [false, false, true, false]);
    assert_eq!(visible(&["--expand", "system-0,3"]), [true, false, true, true]);
    assert_eq!(visible(&["--expand"]), [true; 4]);
}

#[test]
fn a_long_timeline_is_paged_and_the_first_page_has_the_newest_prompt() {
    let world = opted_in();
    let said = |number: u8| raw(if number <= 40 { 1 } else { 2 }, &format!("<{number}>"));
    let fork = open(&world, (1..=80).map(said).collect::<Value>());
    assert_eq!(items(&fork["bubbles"]).len(), 80);
    let shown = |words: &[&str]| {
        let page = world.ctl(&[&["replay", "show"], words].concat()).ok();
        (1..=80).filter(|number| page.contains(&format!("<{number}>"))).collect::<Vec<_>>()
    };
    for (words, range) in [
        (&[][..], 40..=80),
        (&["--page", "2"], 10..=39),
        (&["--page", "3"], 1..=9),
        (&["--all"], 1..=80),
    ] {
        assert_eq!(shown(words), range.collect::<Vec<_>>());
    }
    assert!(world.ctl(&["replay", "show", "--page", "4"]).fails(1).contains("only 3 pages"));
    for (page, first) in [(json!({"limit": 2}), 78), (json!({"offset": 5, "limit": 2}), 5)] {
        let timeline = world.socket().call("replay.show", json!({"fork": id(&fork), "page": page}));
        assert_eq!(timeline["offset"], first);
        assert_eq!(timeline["bubbles"], json!(items(&fork["bubbles"])[first..first + 2]));
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let world = opted_in();
    let hostile = "a\u{1b}]0;title\u{7}\u{9b}2J\u{7f}";
    let mut request = editable(hostile, hostile, &[raw(1, hostile)]);
    (request["sections"][0]["label"], request["model"]) = (hostile.into(), hostile.into());
    let fork = open(&world, request);
    let (edited, id) = (format!("{hostile}!"), id(&fork));
    let commands = [
        &["edit", id, "1", "--text", &edited][..],
        &["open", "chat"],
        &["turns", "chat"],
        &["list"],
        &["diff", id],
        &["payload"],
    ];
    for words in commands {
        let mut command = world.ctl_command(&[&["replay"], words].concat());
        let shown = crate::support::Ran::of(command.env("CLICOLOR_FORCE", "1")).ok();
        assert!(
            shown.contains("title") && !shown.contains(['\u{7}', '\u{9b}', '\u{7f}']),
            "{shown:?}"
        );
    }
    assert_eq!(payload(&world, &fork)["messages"][0], raw(1, &edited));
}
