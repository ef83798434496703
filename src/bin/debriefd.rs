//! The daemon.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use debrief_client::Home;
use debrief_daemon::Options;

/// Capture the text that each step of a trace points at, and answer queries on a local socket
///
/// debriefctl starts this on demand. DEBRIEF_HOME moves its state, settings and socket.
#[derive(Parser)]
#[command(name = "debriefd", version)]
struct Arguments {
    /// Leave the caller's session, log to the file only, and close standard error once listening
    #[arg(long)]
    detach: bool,
    /// Serve the index of replay forks in this folder to the daemon that started this process
    #[arg(long, hide = true, value_name = "DIR")]
    fork_index: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if let Some(folder) = arguments.fork_index {
        let served = debrief_daemon::serve_fork_index(&folder);
        return served.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let served = Home::from_env().and_then(|home| {
        debrief_daemon::run(&Options {
            state_dir: home.state_dir().to_owned(),
            config_file: home.config_file(),
            log_file: home.log_file(),
            lock_file: home.lock_file(),
            socket: home.socket(),
            detach: arguments.detach,
        })
    });
    let Err(error) = served else {
        return ExitCode::SUCCESS;
    };
    let _ =
        writeln!(io::stderr(), "debriefd: {error}. {}", error.hint.as_deref().unwrap_or_default());
    ExitCode::FAILURE
}
