//! The name by which the daemon remembers what this terminal session was shown.

use std::env;

use crate::platform;

/// Agents set these for their commands, which may run in the terminal session of their user.
const AGENT_VARIABLES: [&str; 5] =
    ["CLAUDECODE", "CODEX_THREAD_ID", "COPILOT_CLI", "CURSOR_AGENT", "GEMINI_CLI"];

/// The `reader` parameter of a request.
pub(in crate::cli) fn reader() -> String {
    env::var("DEBRIEF_READER").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| {
        format!("{} {}", agent_variable().unwrap_or("terminal"), platform::terminal_session())
    })
}

/// What shows that an agent runs this command, if one does.
pub(super) fn agent_variable() -> Option<&'static str> {
    AGENT_VARIABLES.into_iter().find(|name| env::var_os(name).is_some())
}
