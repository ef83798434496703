//! Watching, listing and showing traces.

pub(in crate::cli) mod badge;
mod capture;
pub(in crate::cli) mod code;
mod config;
mod daemon;
mod demo;
pub(in crate::cli) mod list;
pub(in crate::cli) mod pointers;
mod resolve;
mod rm;
pub(in crate::cli) mod show;
mod status;
mod unwatch;
mod watch;

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// See Debrief at work, in a scratch repository
    Demo,
    /// Capture this workspace's traces as they are written, from now on
    Watch,
    /// Stop watching this workspace, and keep its snapshots
    Unwatch(unwatch::Arguments),
    /// Say what is watched, and whether anything is amiss
    Status,
    /// List this workspace's traces, newest first
    #[command(alias = "ls")]
    List,
    /// Print a walkthrough with the code that its author saw
    Show(show::Arguments),
    /// Print the text behind one step, and where it came from
    Resolve(resolve::Arguments),
    /// Capture new steps now, and wait until they are safe on disk
    Capture(capture::Arguments),
    /// Delete a trace and the files that belong to it alone
    Rm(rm::Arguments),
    /// Read and change settings
    #[command(subcommand)]
    Config(config::Command),
    /// Start, stop and inspect the daemon
    #[command(subcommand)]
    Daemon(daemon::Command),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Demo => demo::run(context),
            Self::Watch => watch::run(context),
            Self::Unwatch(arguments) => unwatch::run(context, arguments),
            Self::Status => status::run(context),
            Self::List => list::run(context),
            Self::Show(arguments) => show::run(context, arguments),
            Self::Resolve(arguments) => resolve::run(context, arguments),
            Self::Capture(arguments) => capture::run(context, arguments),
            Self::Rm(arguments) => rm::run(context, arguments),
            Self::Config(command) => command.run(context),
            Self::Daemon(command) => command.run(context),
        }
    }
}
