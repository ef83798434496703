//! GitHub Copilot, on the command line and in VS Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, context_for, folder_from_env};
use crate::cli::agents::Event;
use crate::cli::agents::hook::Payload;
use crate::cli::agents::init::{HookCommand, HookEntry, Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "copilot",
    product: "Copilot",
    programs: &["copilot"],
    marks: &[".github/hooks", ".github/copilot", ".github/copilot-instructions.md", SECOND_FILE],
    shell_variable: "COPILOT_CLI",
    user_folder,
    parts,
    approval: |scope| (scope != Scope::User).then_some("trust this folder"),
    scope_for_subfolders: None,
    borrows_hook: |name, payload| name == "claude" && payload.has("timestamp"),
    // VS Code edits a file in the editor first.
    saves_late: |payload| payload.event_name().is_some(),
    answer,
};

/// A project's servers are read from the first of these that exists.
const FIRST_FILE: &str = ".mcp.json";
const SECOND_FILE: &str = ".github/mcp.json";

fn user_folder(home: &Path) -> PathBuf {
    folder_from_env("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot"))
}

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    let hooks = vec![
        hook(Event::SessionStart, "sessionStart"),
        hook(Event::TurnStart, "userPromptSubmitted"),
        hook(Event::AfterWrite, "postToolUse")
            .matching(
                "create|edit|str_replace_editor|apply_patch|bash|powershell|debrief-record_step",
            )
            .formerly_matching(
                "create|edit|str_replace_editor|apply_patch|bash|debrief-record_step",
            ),
        hook(Event::TurnEnd, "agentStop"),
        hook(Event::SessionEnd, "sessionEnd"),
    ];
    let root = &place.root;
    match scope {
        Scope::User => {
            let folder = user_folder(&place.home);
            vec![
                Part::versioned_hooks(folder.join("hooks/debrief.json"), hooks),
                Part::server(folder.join("mcp-config.json")),
                Part::shared_skill(&place.home),
            ]
        }
        Scope::Project => {
            let hooks = Part::versioned_hooks(root.join(".github/hooks/debrief.json"), hooks);
            [vec![hooks, Part::shared_skill(root)], project_servers(place)].concat()
        }
        // It has no uncommitted file for a project's servers, so the skill's commands stand in.
        Scope::Local => vec![
            Part::hooks(root.join(".github/copilot/settings.local.json"), hooks),
            Part::shared_skill(root),
        ],
    }
}

/// Each place where the server could be. It belongs in the one that has the user's own.
fn project_servers(place: &Place) -> Vec<Part> {
    let read = servers_at_risk(place).unwrap_or(FIRST_FILE);
    let mut parts = Vec::new();
    for name in [FIRST_FILE, SECOND_FILE] {
        let server = Part::server(place.root.join(name));
        let (is_read, is_bare) = (name == read, is_bare(place, name));
        parts.push(server.clone().wanted_if(is_read && !is_bare));
        parts.push(server.under(&[]).wanted_if(is_read && is_bare));
    }
    parts
}

/// The file whose servers would be hidden by an `mcpServers` in `.mcp.json`.
pub(super) fn servers_at_risk(place: &Place) -> Option<&'static str> {
    if own_settings(place, FIRST_FILE).is_some() {
        is_bare(place, FIRST_FILE).then_some(FIRST_FILE)
    } else {
        own_settings(place, SECOND_FILE).map(|_| SECOND_FILE)
    }
}

/// Whether a file has its servers at the top, where they count only while it has no `mcpServers`.
fn is_bare(place: &Place, name: &str) -> bool {
    let Some(Value::Object(settings)) = own_settings(place, name) else { return false };
    let is_server = |value: &Value| value.get("command").or(value.get("url")).is_some();
    !settings.contains_key("mcpServers") && settings.values().any(is_server)
}

fn own_settings(place: &Place, name: &str) -> Option<Value> {
    place.settings_without(&Part::server(place.root.join(name)))
}

fn hook(event: Event, name: &'static str) -> HookEntry {
    let (command, seconds) = (HookCommand::new(AGENT.name, event), event.timeout_seconds());
    let former = json!({"type": "command", "bash": command.posix(), "timeoutSec": seconds});
    let mut entry = former.clone();
    entry["powershell"] = command.powershell().into();
    HookEntry::new(name, entry, former)
}

fn answer(event: Event, payload: &Payload, text: &str) -> Option<Value> {
    let (mut answer, mut nested) = match event {
        Event::SessionStart => {
            (json!({"additionalContext": text}), context_for("SessionStart", text))
        }
        Event::AfterWrite => (json!({"additionalContext": text}), context_for("PostToolUse", text)),
        Event::TurnEnd => (
            json!({"decision": "block", "reason": text}),
            json!({"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": text}}),
        ),
        // The answer to a prompt is dropped.
        Event::TurnStart | Event::BeforeTool | Event::SessionEnd => return None,
    };
    // The command line reads the top level and VS Code the nested form, and their payloads can be alike.
    if payload.event_name().is_some() {
        answer["hookSpecificOutput"] = nested["hookSpecificOutput"].take();
    }
    Some(answer)
}
