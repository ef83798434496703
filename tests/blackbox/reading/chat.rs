//! `debriefctl replay play`, in a real pseudo-terminal.

use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::{World, numbered};

#[test]
fn a_replay_is_browsed_with_bubbles_that_fold() {
    let world = World::repo();
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    let call =
        json!({"id": "c1", "type": "function", "function": {"name": "grep", "arguments": "{}"}});
    let request = json!({"model": "any", "messages": [
        {"role": "system", "content": numbered("rule", 60)},
        {"role": "user", "content": "Find the bug"},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "found \x1b]0;owned\x07"},
    ]});
    world.write("request.json", request.to_string());
    let fork = world.json(&["replay", "open", "request.json"])["id"].take();
    world.ctl(&["replay", "edit", fork.as_str().unwrap(), "2", "--text", "Fix the bug"]).ok();

    let mut terminal = Terminal::ctl(&world, &["replay", "play"]);
    terminal.shows(&["Replayed prompt", "1/4", "60 lines, collapsed", "Edited", "Fix the bug"]);
    terminal.shows(&["▸ System #1", "Calls grep", "replayed"]).hides("rule 2").hides("› ");
    terminal.press("t").shows(&["› ▸ System #1"]).press("t").hides("› ");
    terminal.press("\r").shows(&["rule 2", "rule 15"]).hides("Fix the bug");
    terminal.press(&"j".repeat(200)).shows(&[r"found \u{1b}]0;owned"]).hides("rule 15");
    terminal.press("g\r").shows(&["1/4", "60 lines, collapsed"]);
    terminal.press("nd").shows(&["2/4", "- Find the bug", "+ Fix the bug"]);
    terminal.press("xi").shows(&["Session", "request.json"]);
    terminal.press("x-").hides("Calls grep").press("+").shows(&["2/4", "Calls grep"]);
    terminal.press("q");
    assert!(terminal.ends().success());
    assert!(!terminal.bytes().contains("\x1b]0;"));
}
