//! The agents that Debrief knows. Each has one file here, and no other code asks which it is.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod other;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Event;
use super::hook::Payload;
use super::init::{Part, Place, Scope};
pub(in crate::cli) use cursor::WORKSPACE_VARIABLE;

pub(super) static AGENTS: [&Agent; 7] = [
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &cursor::AGENT,
    &copilot::AGENT,
    &opencode::AGENT,
    &other::AGENT,
];

/// Puts a text for the model into the form that an agent reads. `None` if it takes none then.
pub(super) type Answer = fn(Event, &Payload, &str) -> Option<Value>;

pub(super) struct Agent {
    /// Its name on the command line and on the socket.
    pub(super) name: &'static str,
    /// Its maker's name for it.
    pub(super) product: &'static str,
    /// What it is called on `PATH`.
    pub(super) programs: &'static [&'static str],
    /// The files and folders that show that a project is used with it.
    pub(super) marks: &'static [&'static str],
    /// What it sets in the environment of its shell commands.
    pub(super) shell_variable: &'static str,
    /// Where its user's own settings are, given the home folder.
    pub(super) user_folder: fn(&Path) -> PathBuf,
    /// What Debrief keeps in its settings, the hooks first. Nothing if it has none in that scope.
    pub(super) parts: fn(&Place, Scope) -> Vec<Part>,
    /// What it asks of its user before it uses new settings.
    pub(super) approval: fn(Scope) -> Option<&'static str>,
    /// The scope that a session in a subfolder reads, if it does not read the project's.
    pub(super) scope_for_subfolders: Option<Scope>,
    /// Whether it sent a payload to a hook that was set up for the agent of that name.
    pub(super) borrows_hook: fn(&str, &Payload) -> bool,
    /// Whether a tool's file may not be on disk yet, when its hook gets this payload.
    pub(super) saves_late: fn(&Payload) -> bool,
    pub(super) answer: Answer,
}

pub(super) fn named(name: &str) -> Option<&'static Agent> {
    AGENTS.into_iter().find(|agent| agent.name == name)
}

/// Who really ran the hook of the agent `name`, and how that one is answered.
pub(super) fn sender<'a>(name: &'a str, payload: &Payload) -> (&'a str, Answer) {
    let borrower = AGENTS.into_iter().find(|agent| (agent.borrows_hook)(name, payload));
    let agent = borrower.or_else(|| named(name));
    agent.map_or((name, other::AGENT.answer), |agent| (agent.name, agent.answer))
}

/// What shows that an agent runs this command, if one does.
pub(in crate::cli) fn shell_variable() -> Option<&'static str> {
    AGENTS.into_iter().map(|agent| agent.shell_variable).find(|name| env::var_os(name).is_some())
}

/// Debrief's own form, for any other agent. What is said is said once, so the agent must ask for it.
fn plain_answer(event: Event, payload: &Payload, text: &str) -> Option<Value> {
    let has_listener = !matches!(event, Event::BeforeTool | Event::SessionEnd);
    (has_listener && payload.takes_feedback()).then(|| json!({"feedback": text}))
}

/// An answer in the form that Claude Code began and others follow.
fn context_for(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}

fn folder_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
