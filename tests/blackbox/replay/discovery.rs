//! With no file, the workspace's latest agent session.

use serde_json::json;

use super::fixtures::{Lines, gemini_session, rollout};
use super::*;
use crate::support::Ran;

fn claude_project(folder: &str) -> String {
    folder.replace(|character: char| !character.is_ascii_alphanumeric(), "-")
}

fn claude(folder: &str, prompt: &str) -> String {
    Lines { folder: folder.to_owned(), ..Lines::default() }.user(prompt, prompt).to_string()
}

#[test]
fn the_latest_session_of_any_agent_in_this_workspace_is_taken() {
    let world = opted_in();
    for folder in [".debrief", "src", "nested/.git", "../project-2"] {
        world.write(&format!("{folder}/keep"), "");
    }
    let root = world.dir.display().to_string();
    let available =
        || world.socket().call("replay.available", json!({"workspace": root}))["available"].clone();
    assert_eq!(available(), false);
    let after = |path: &str, content: &str| {
        world.tick();
        world.write(&format!("../home/{path}"), content);
        text(&world.at("src").json(&["replay", "open"])["prompt"]).to_owned()
    };
    let in_claude = |folder: &str| format!(".claude/projects/{}/one.jsonl", claude_project(folder));
    assert_eq!(after(&in_claude(&root), &claude(&root, "Claude")), "Claude");
    assert_eq!(available(), true);
    let in_codex = |name: &str| format!(".codex/sessions/2026/03/04/rollout-{name}.jsonl");
    assert_eq!(
        after(&in_codex("a"), &rollout(&format!("{root}/src")).task("t", "Codex", "1").text),
        "Codex"
    );
    world.write("../home/.gemini/tmp/project/.project_root", &root);
    let gemini = ".gemini/tmp/project/chats/session-a.jsonl";
    assert_eq!(after(gemini, &gemini_session().gemini("u", "user", "Gemini").text), "Gemini");

    let mut subagent = Lines::default();
    subagent
        .codex("session_meta", json!({"id": "sub", "cwd": root, "source": {"subagent": "review"}}));
    let (sibling, nested) = (format!("{root}-2"), format!("{root}/nested"));
    let others = [
        (in_claude(&sibling), claude(&sibling, "Sibling")),
        (in_claude(&nested), claude(&nested, "Nested")),
        (in_codex("b"), subagent.task("t", "Subagent", "1").to_string()),
        (in_codex("c"), rollout(&root).text),
        (
            gemini.replace("project", "other"),
            gemini_session().gemini("u", "user", "Other").to_string(),
        ),
    ];
    for (path, content) in others {
        assert_eq!(after(&path, &content), "Gemini", "{path}");
    }
}

#[test]
fn the_callers_own_agent_folders_are_searched() {
    let world = opted_in();
    let root = world.dir.display().to_string();
    world.write(
        &format!("../moved/projects/{}/one.jsonl", claude_project(&root)),
        claude(&root, "Moved"),
    );
    world.ctl(&["replay", "turns"]).fails(1);
    let mut command = world.ctl_command(&["replay", "turns"]);
    assert!(Ran::of(command.env("CLAUDE_CONFIG_DIR", "../moved")).ok().contains("Moved"));
}
