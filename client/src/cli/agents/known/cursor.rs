//! Cursor, the editor and its command line.

use serde_json::{Value, json};

use super::Agent;
use crate::cli::agents::Event;
use crate::cli::agents::hook::Payload;
use crate::cli::agents::init::{HookCommand, HookEntry, Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "cursor",
    product: "Cursor",
    programs: &["cursor", "cursor-agent"],
    marks: &[".cursor", ".cursorrules"],
    shell_variable: "CURSOR_AGENT",
    user_folder: |home| home.join(".cursor"),
    parts,
    approval: |scope| {
        (scope == Scope::Project)
            .then_some("trust this workspace, and enable the MCP server `debrief`")
    },
    scope_for_subfolders: Some(Scope::User),
    borrows_hook: |_, payload| payload.has("cursor_version"),
    saves_late: |_| false,
    answer,
};

/// The editor does not start a server in the project's folder, and puts that folder in the place of
/// this. The command line does start it there, and leaves this as it is.
pub(in crate::cli) const WORKSPACE_VARIABLE: &str = "${workspaceFolder}";

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    let base = match scope {
        Scope::Project => &place.root,
        Scope::User => &place.home,
        Scope::Local => return Vec::new(),
    };
    let hooks = vec![
        hook(Event::SessionStart, "sessionStart"),
        hook(Event::TurnStart, "beforeSubmitPrompt"),
        hook(Event::AfterWrite, "postToolUse")
            .matching("Write|ApplyPatch|Shell|MCP:record_step")
            .formerly_matching("Write|Shell|MCP:record_step"),
        hook(Event::TurnEnd, "stop"),
        hook(Event::SessionEnd, "sessionEnd"),
    ];
    vec![
        Part::versioned_hooks(base.join(".cursor/hooks.json"), hooks),
        Part::server_in(base.join(".cursor/mcp.json"), WORKSPACE_VARIABLE),
        Part::shared_skill(base),
    ]
}

fn hook(event: Event, name: &'static str) -> HookEntry {
    let command = HookCommand::new(AGENT.name, event);
    let entry = |text| json!({"command": text, "timeout": event.timeout_seconds()});
    HookEntry::new(name, entry(command.for_any_shell()), entry(command.posix()))
}

fn answer(event: Event, _: &Payload, text: &str) -> Option<Value> {
    match event {
        Event::SessionStart | Event::AfterWrite => Some(json!({"additional_context": text})),
        Event::TurnEnd => Some(json!({"followup_message": text})),
        // The answer to a prompt can only stop it.
        Event::TurnStart | Event::BeforeTool | Event::SessionEnd => None,
    }
}
