//! Gemini CLI.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, context_for, folder_from_env};
use crate::cli::agents::Event;
use crate::cli::agents::hook::Payload;
use crate::cli::agents::init::{HookCommand, HookEntry, Part, Place, Scope};

pub(super) static AGENT: Agent = Agent {
    name: "gemini",
    product: "Gemini CLI",
    programs: &["gemini"],
    marks: &[".gemini", "GEMINI.md"],
    shell_variable: "GEMINI_CLI",
    user_folder: |home| own_home(home).join(".gemini"),
    parts,
    approval: |scope| {
        (scope == Scope::Project)
            .then_some("trust this folder; it then warns once of the new hooks")
    },
    scope_for_subfolders: Some(Scope::User),
    borrows_hook: |_, _| false,
    saves_late: |_| false,
    answer,
};

fn own_home(home: &Path) -> PathBuf {
    folder_from_env("GEMINI_CLI_HOME").unwrap_or_else(|| home.to_owned())
}

fn parts(place: &Place, scope: Scope) -> Vec<Part> {
    let base = match scope {
        Scope::Project => place.root.clone(),
        Scope::User => own_home(&place.home),
        Scope::Local => return Vec::new(),
    };
    let hooks = vec![
        hook(Event::SessionStart, "SessionStart"),
        hook(Event::TurnStart, "BeforeAgent"),
        hook(Event::AfterWrite, "AfterTool")
            .matching("write_file|replace|run_shell_command|mcp_debrief_record_step"),
        hook(Event::TurnEnd, "AfterAgent"),
        hook(Event::SessionEnd, "SessionEnd"),
    ];
    let settings = base.join(".gemini/settings.json");
    vec![Part::hooks(settings.clone(), hooks), Part::server(settings), Part::shared_skill(&base)]
}

fn hook(event: Event, name: &'static str) -> HookEntry {
    let command = HookCommand::new(AGENT.name, event);
    let entry = |text| {
        json!({"hooks": [{
            "name": format!("debrief-{}", event.name()),
            "type": "command",
            "command": text,
            "timeout": event.timeout_seconds() * 1000,
        }]})
    };
    HookEntry::new(name, entry(command.for_any_shell_unexpanded()), entry(command.posix()))
}

fn answer(event: Event, _: &Payload, text: &str) -> Option<Value> {
    Some(match event {
        Event::SessionStart => context_for("SessionStart", text),
        Event::TurnStart => context_for("BeforeAgent", text),
        Event::AfterWrite => context_for("AfterTool", text),
        Event::TurnEnd => json!({"decision": "deny", "reason": text}),
        Event::BeforeTool | Event::SessionEnd => return None,
    })
}
