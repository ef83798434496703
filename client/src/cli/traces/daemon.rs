//! `debriefctl daemon`.

use std::time::Duration;
use std::{fs, io};

use debrief_proto::daemon::{Greeting, Hello};
use debrief_proto::{Error, ErrorKind};
use serde_json::json;

use crate::cli::{Context, Outcome, style};
use crate::{Client, Result};

/// How long `status` waits for a daemon that is paused or stuck.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// Start the daemon, unless it is running
    Start {
        /// Point the links that `init` made at this program, which an editor may have moved
        #[arg(long, hide = true)]
        relink: bool,
    },
    /// Stop the daemon, and wait until it has exited
    Stop,
    /// Say whether the daemon is running, without starting it
    Status,
    /// Print the end of the daemon's log
    Logs {
        /// How many lines to print
        #[arg(short = 'n', long, default_value_t = 200)]
        lines: usize,
    },
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Start { relink } => {
                if relink {
                    // `doctor` tells of links that lead nowhere.
                    let _ = crate::cli::agents::renew_links(&context.home);
                }
                let greeting = context.call(&Hello::default())?;
                running(context, &greeting)
            }
            Self::Stop => stop(context),
            Self::Status => status(context),
            Self::Logs { lines } => logs(context, lines),
        }
    }
}

fn running(context: &Context, greeting: &Greeting) -> Result<Outcome> {
    let mut reply = json!(greeting);
    reply["running"] = true.into();
    context.emit(&reply, |out| {
        let (version, socket) = (style::line(&greeting.version), style::line(&greeting.socket));
        writeln!(out, "debriefd {version} is running as process {}, on {socket}", greeting.pid)
    })
}

fn stop(context: &Context) -> Result<Outcome> {
    let pid = Client::stop(&context.home)?;
    context.emit(&json!({"stopped": pid.is_some(), "pid": pid}), |out| match pid {
        Some(pid) => writeln!(out, "Stopped debriefd (process {pid})."),
        None => writeln!(out, "debriefd was not running."),
    })
}

fn status(context: &Context) -> Result<Outcome> {
    if let Some(mut client) = Client::connect(&context.home)? {
        client.set_timeout(Some(REPLY_TIMEOUT))?;
        return running(context, &client.call(&Hello::default())?);
    }
    let socket = context.home.socket();
    let reply = json!({"running": false, "pid": null, "socket": socket.to_string_lossy()});
    context.emit(&reply, |out| {
        writeln!(out, "debriefd is not running. `debriefctl daemon start` starts it.")
    })?;
    Ok(Outcome::NoDaemon)
}

fn logs(context: &Context, wanted: usize) -> Result<Outcome> {
    let file = context.home.log_file();
    let mut bytes = Vec::new();
    // Just after a rotation, the lines of interest are in the older file.
    for part in [file.with_added_extension("1"), file.clone()] {
        match fs::read(&part) {
            Ok(more) => bytes.extend(more),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => {
                let cause = format!("cannot read {}: {cause}", part.display());
                return Err(Error::new(ErrorKind::Io, cause));
            }
        }
    }
    let text = String::from_utf8_lossy(&bytes);
    let all: Vec<_> = text.lines().collect();
    let lines = &all[all.len().saturating_sub(wanted)..];
    let file = file.to_string_lossy();
    context.emit(&json!({"file": file, "lines": lines}), |out| {
        if all.is_empty() {
            return writeln!(out, "Nothing is logged yet in {}", style::line(&file));
        }
        lines.iter().try_for_each(|line| writeln!(out, "{}", style::line(line)))
    })
}
