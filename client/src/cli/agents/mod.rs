//! Working with agents.

mod comment;
mod comments;
mod hook;
mod init;
mod known;
#[cfg(feature = "mcp")]
mod mcp;
mod record;

use clap::ValueEnum;

use super::{Context, Outcome};
use crate::Result;

pub(super) use hook::intercept as intercept_hook;
pub(super) use init::{inspect_hooks, renew_links, write_file};
pub(super) use known::{WORKSPACE_VARIABLE, shell_variable};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Set up your coding agents, once in each project
    Init(init::Args),
    /// Ask for a change on a step and send that at once, or answer such a comment
    Comment(comment::Args),
    /// List the open comments with the code that they are about, ready for an agent
    Comments(comments::Args),
    #[command(subcommand)]
    Record(record::Command),
    /// Serve the tools for agents over MCP, on standard input and output
    #[cfg(feature = "mcp")]
    Mcp,
    /// Tell Debrief of a moment in an agent's session; `init` has agents run this
    ///
    /// Reads the agent's payload on standard input, prints one JSON object and always exits 0.
    Hook(hook::Args),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Init(args) => args.run(context),
            Self::Comment(args) => args.run(context),
            Self::Comments(args) => args.run(context),
            Self::Record(command) => command.run(context),
            #[cfg(feature = "mcp")]
            Self::Mcp => mcp::run(context),
            Self::Hook(args) => {
                hook::run(Some(context.dir.clone()), args.agent, args.event);
                Ok(Outcome::Done)
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Event {
    SessionStart,
    TurnStart,
    BeforeTool,
    AfterWrite,
    TurnEnd,
    SessionEnd,
}

impl Event {
    fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::TurnStart => "turn-start",
            Self::BeforeTool => "before-tool",
            Self::AfterWrite => "after-write",
            Self::TurnEnd => "turn-end",
            Self::SessionEnd => "session-end",
        }
    }

    /// The seconds that an agent is asked to allow the hook. Codex grants a session's end 3 at most.
    fn timeout_seconds(self) -> u64 {
        if self == Self::SessionEnd { 3 } else { 10 }
    }
}
