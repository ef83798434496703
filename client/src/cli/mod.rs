//! `debriefctl`. Each group of commands has a module, and each command a file in it.

mod agents;
mod context;
mod editor;
mod help;
mod install;
mod progress;
mod reading;
mod replay;
mod review;
mod scratch;
mod share;
mod style;
mod threads;
mod traces;
mod turns;
mod upkeep;
mod web;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use debrief_proto::ErrorKind;

use crate::Result;
use context::Context;

/// Review what a coding agent did, on the code exactly as it saw it
#[derive(Parser)]
#[command(name = "debriefctl", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    dir: Option<PathBuf>,
    /// Print JSON, for programs
    #[arg(long, global = true, display_order = 101)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str =
    "`debriefctl help COMMAND` says more. A trace is the file that holds an agent's walkthrough.
TRACE is its name or path. STEP is a step's id, or @N for the Nth event.

Exit codes: 0 done, warnings included; 1 refused, not found, or findings; 2 usage; 3 no daemon.";

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Traces(traces::Command),
    #[command(flatten)]
    Reading(reading::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Turns(turns::Command),
    #[command(flatten)]
    Share(share::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Replay(replay::Command),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    #[command(flatten)]
    Install(install::Command),
}

/// How a command ended, short of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    /// It ran, and found something wrong.
    Findings,
    /// It was asked about a daemon, and there is none.
    NoDaemon,
}

/// Runs `debriefctl` with this process's arguments.
pub fn main() -> ExitCode {
    if let Some(code) = agents::intercept_hook() {
        return code;
    }
    install::answer_completion(command_definition);
    let cli = Cli::from_arg_matches(&command_definition().get_matches())
        .unwrap_or_else(|usage| usage.exit());
    let outcome =
        Context::new(cli.dir, cli.json).and_then(|mut context| cli.command.run(&mut context));
    ExitCode::from(match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Findings) => 1,
        Ok(Outcome::NoDaemon) => 3,
        Err(error) => {
            context::report(&error, cli.json);
            match error.kind {
                ErrorKind::InvalidRequest => 2,
                ErrorKind::Unavailable => 3,
                _ => 1,
            }
        }
    })
}

/// The commands on offer to this user.
fn command_definition() -> clap::Command {
    help::grouped(Cli::command())
}

impl Command {
    fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Traces(command) => command.run(context),
            Self::Reading(command) => command.run(context),
            Self::Review(command) => command.run(context),
            Self::Turns(command) => command.run(context),
            Self::Share(command) => command.run(context),
            Self::Agents(command) => command.run(context),
            Self::Replay(command) => command.run(context),
            Self::Upkeep(command) => command.run(context),
            Self::Install(command) => command.run(context),
        }
    }
}
