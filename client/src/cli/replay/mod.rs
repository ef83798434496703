//! `debriefctl replay`.

mod diff;
mod edit;
mod list;
mod open;
mod opt_in;
mod payload;
mod show;
mod timeline;
mod turns;

use std::env;

use debrief_proto::replay::{AgentHomes, ListForks, RemoveFork, ShowFork, UndoFork};
use debrief_proto::{Error, ErrorKind};

use super::reading::{Background, browse_replay};
use super::{Context, Outcome, style};
use crate::Result;
pub(super) use opt_in::Command;

/// See what a model was sent, and edit it, without calling the model
#[derive(clap::Subcommand)]
pub(super) enum Action {
    /// Replay one turn of a request or transcript, and keep it as a fork
    Open(open::Arguments),
    /// List the turns of a request or transcript
    Turns {
        /// By default, this workspace's latest agent session
        #[arg(value_hint = clap::ValueHint::FilePath)]
        file: Option<String>,
    },
    /// List this workspace's forks, newest first
    List(list::Arguments),
    /// Show a fork again
    Show(show::Arguments),
    /// Browse a fork in the terminal, expanding and collapsing its bubbles
    Play {
        /// The fork's id, or the start of it; by default this workspace's newest
        fork: Option<String>,
        /// The terminal's background [default: ask the terminal]
        #[arg(long, value_enum)]
        theme: Option<Background>,
    },
    /// Change, delete or restore a section of a fork
    Edit(edit::Arguments),
    /// Show how a fork's sections were edited
    Diff {
        /// The fork's id, or the start of it
        fork: String,
        /// A section's number or id; by default all that are edited or deleted
        section: Option<String>,
    },
    /// Swap a fork with the version that it replaced
    Undo {
        /// The fork's id, or the start of it
        fork: String,
    },
    /// Print a fork's request, with its edits, as JSON
    Payload {
        /// The fork's id, or the start of it; by default this workspace's newest
        fork: Option<String>,
    },
    /// Remove forks
    Rm {
        /// Each fork's id, or the start of it
        #[arg(required = true, value_name = "FORK")]
        forks: Vec<String>,
    },
}

impl Action {
    fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Open(arguments) => open::run(context, arguments),
            Self::Turns { file } => turns::run(context, file),
            Self::List(arguments) => list::run(context, arguments),
            Self::Show(arguments) => show::run(context, arguments),
            Self::Play { fork, theme } => {
                let fork = chosen(context, fork)?;
                let timeline = context.call(&ShowFork { fork, page: None })?;
                browse_replay(context, timeline, theme)
            }
            Self::Edit(arguments) => edit::run(context, arguments),
            Self::Diff { fork, section } => diff::run(context, fork, section),
            Self::Undo { fork } => {
                let timeline = context.call(&UndoFork { fork, page: None })?;
                context.emit(&timeline, |out| timeline::summary(out, "Undone", &timeline))
            }
            Self::Payload { fork } => payload::run(context, fork),
            Self::Rm { forks } => remove(context, forks),
        }
    }
}

fn remove(context: &mut Context, forks: Vec<String>) -> Result<Outcome> {
    for fork in forks {
        let removed = context.call(&RemoveFork { fork })?;
        context.emit(&removed, |out| writeln!(out, "Removed fork {}", style::line(&removed.id)))?;
    }
    Ok(Outcome::Done)
}

/// The fork that was named, or else this workspace's newest.
fn chosen(context: &mut Context, fork: Option<String>) -> Result<String> {
    if let Some(fork) = fork {
        return Ok(fork);
    }
    let list = context.call(&ListForks { workspace: Some(context.workspace()), session: None })?;
    list.forks.into_iter().next().map(|fork| fork.id).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "Nothing to replay: this workspace has no forks")
            .hint("`debriefctl replay open` makes one.")
    })
}

/// Where this user's agents keep their sessions. The daemon has another environment.
fn homes() -> Option<AgentHomes> {
    let folder = |name: &str| {
        std::path::absolute(env::var_os(name)?).ok().map(|path| path.display().to_string())
    };
    Some(AgentHomes {
        home: env::home_dir().map(|path| path.display().to_string()),
        claude_config_dir: folder("CLAUDE_CONFIG_DIR"),
        codex_home: folder("CODEX_HOME"),
        gemini_cli_home: folder("GEMINI_CLI_HOME"),
        copilot_home: folder("COPILOT_HOME"),
        xdg_data_home: folder("XDG_DATA_HOME"),
    })
}
