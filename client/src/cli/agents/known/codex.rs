//! Codex.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, context_for, folder_from_env};
use crate::cli::agents::Event;
use crate::cli::agents::hook::Payload;
use crate::cli::agents::init::{HookCommand, HookEntry, Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "codex",
    product: "Codex",
    programs: &["codex"],
    marks: &[".codex"],
    shell_variable: "CODEX_THREAD_ID",
    user_folder,
    parts,
    approval: |scope| match scope {
        Scope::User => Some("trust the hooks in /hooks; until then they are skipped"),
        _ => Some("trust this project and the hooks in /hooks; until then they are skipped"),
    },
    scope_for_subfolders: None,
    borrows_hook: |_, _| false,
    saves_late: |_| false,
    answer,
};

fn user_folder(home: &Path) -> PathBuf {
    folder_from_env("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))
}

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    let (base, folder) = match scope {
        Scope::Project => (&place.root, place.root.join(".codex")),
        Scope::User => (&place.home, user_folder(&place.home)),
        Scope::Local => return Vec::new(),
    };
    let hooks = vec![
        hook(Event::SessionStart, "SessionStart"),
        hook(Event::TurnStart, "UserPromptSubmit"),
        hook(Event::AfterWrite, "PostToolUse")
            .matching("apply_patch|Bash|mcp__debrief__record_step"),
        hook(Event::TurnEnd, "Stop"),
        hook(Event::SessionEnd, "SessionEnd"),
    ];
    vec![
        Part::hooks(folder.join("hooks.json"), hooks),
        Part::toml_server(folder.join("config.toml")),
        Part::shared_skill(base),
    ]
}

fn hook(event: Event, name: &'static str) -> HookEntry {
    let (command, timeout) = (HookCommand::new(AGENT.name, event), event.timeout_seconds());
    let former =
        json!({"hooks": [{"type": "command", "command": command.posix(), "timeout": timeout}]});
    let mut entry = former.clone();
    entry["hooks"][0]["commandWindows"] = command.powershell().into();
    HookEntry::new(name, entry, former)
}

fn answer(event: Event, _: &Payload, text: &str) -> Option<Value> {
    Some(match event {
        Event::SessionStart => context_for("SessionStart", text),
        Event::TurnStart => context_for("UserPromptSubmit", text),
        Event::AfterWrite => context_for("PostToolUse", text),
        Event::TurnEnd => json!({"decision": "block", "reason": text}),
        Event::BeforeTool | Event::SessionEnd => return None,
    })
}
