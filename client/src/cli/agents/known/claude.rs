//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, context_for, copilot, folder_from_env};
use crate::cli::agents::Event;
use crate::cli::agents::hook::Payload;
use crate::cli::agents::init::{HookCommand, HookEntry, Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "claude",
    product: "Claude Code",
    programs: &["claude"],
    marks: &[".claude", "CLAUDE.md"],
    shell_variable: "CLAUDECODE",
    user_folder,
    parts,
    approval: |scope| match scope {
        Scope::Project => Some("trust this folder, and accept the MCP server `debrief`"),
        Scope::Local => Some("trust this folder"),
        Scope::User => None,
    },
    scope_for_subfolders: Some(Scope::Local),
    borrows_hook: |_, _| false,
    saves_late: |_| false,
    answer,
};

const SKILL: &str = "skills/debrief/SKILL.md";

fn user_folder(home: &Path) -> PathBuf {
    folder_from_env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))
}

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    let hooks = vec![
        hook(Event::SessionStart, "SessionStart"),
        hook(Event::TurnStart, "UserPromptSubmit"),
        hook(Event::BeforeTool, "PreToolUse").matching("mcp__debrief__.*"),
        // Agents also write traces with shell commands, and through the MCP server.
        hook(Event::AfterWrite, "PostToolUse")
            .matching("Write|Edit|MultiEdit|Bash|PowerShell|mcp__debrief__record_step")
            .formerly_matching("Write|Edit|MultiEdit|Bash|mcp__debrief__record_step"),
        // A command can write a trace, and then fail.
        hook(Event::AfterWrite, "PostToolUseFailure").matching("Bash|PowerShell"),
        hook(Event::TurnEnd, "Stop"),
        hook(Event::SessionEnd, "SessionEnd"),
    ];
    let state = folder_from_env("CLAUDE_CONFIG_DIR").unwrap_or(place.home.clone());
    let state = state.join(".claude.json");
    let folder = match scope {
        Scope::User => user_folder(&place.home),
        Scope::Project | Scope::Local => place.root.join(".claude"),
    };
    let skill = Part::skill(folder.join(SKILL));
    match scope {
        Scope::User => {
            vec![Part::hooks(folder.join("settings.json"), hooks), Part::server(state), skill]
        }
        Scope::Project => {
            let mut server = Part::server(place.root.join(".mcp.json"));
            if let Some(servers) = copilot::servers_at_risk(place) {
                server = server.withheld_because(format!(
                    "Claude Code gets no MCP server in .mcp.json, as Copilot would then lose the \
                     servers in {servers}. `debriefctl init --local --agent claude` adds it for you alone."
                ));
            }
            vec![Part::hooks(folder.join("settings.json"), hooks), server, skill]
        }
        // It reads these for every subfolder and worktree of a repository.
        Scope::Local => {
            let main = place.main_checkout();
            let key = main.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let project = ["projects", &key, "mcpServers"];
            vec![
                Part::hooks(main.join(".claude/settings.local.json"), hooks),
                Part::server(state).under(&project),
                skill,
            ]
        }
    }
}

/// Windows may have Git Bash or PowerShell run it, and Cursor and Copilot run it too.
fn hook(event: Event, name: &'static str) -> HookEntry {
    let (command, timeout) = (HookCommand::new(AGENT.name, event), event.timeout_seconds());
    let entry = |text| json!({"hooks": [{"type": "command", "command": text, "timeout": timeout}]});
    HookEntry::new(name, entry(command.for_any_shell()), entry(command.posix()))
}

fn answer(event: Event, payload: &Payload, text: &str) -> Option<Value> {
    Some(match event {
        Event::SessionStart => context_for("SessionStart", text),
        Event::TurnStart => context_for("UserPromptSubmit", text),
        Event::BeforeTool => with_agent_folder(payload)?,
        Event::AfterWrite if payload.event_name() == Some("PostToolUseFailure") => {
            context_for("PostToolUseFailure", text)
        }
        Event::AfterWrite => context_for("PostToolUse", text),
        Event::TurnEnd => json!({"decision": "block", "reason": text}),
        Event::SessionEnd => return None,
    })
}

/// Adds the current folder to a call of an MCP tool. Its permissions are left to Claude Code.
fn with_agent_folder(payload: &Payload) -> Option<Value> {
    let mut input = payload.debrief_tool_input()?.clone();
    input.insert("agentFolder".into(), payload.current_folder()?.into());
    Some(json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}}))
}
