//! `debriefctl service`.

mod manager;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use debrief_proto::{Error, ErrorKind, Warning};
use serde_json::json;

use crate::cli::agents::write_file;
use crate::cli::{Context, Outcome, style};
use crate::{Client, Home, Result, launch, platform};
use manager::{GENERATED_NOTICE, Manager, ManagerResult};

/// How long a service may take to start its daemon.
const START_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// Start the daemon now and at each login, and again if it crashes
    Install(ManagerArguments),
    /// Remove the service, leaving the daemon to start on demand
    Uninstall(ManagerArguments),
    /// Become the daemon, unless there is one. This is what the service runs
    #[command(hide = true)]
    Run,
}

#[derive(clap::Args)]
pub(in crate::cli) struct ManagerArguments {
    /// Lets one platform test the other's service
    #[arg(long, hide = true, value_enum, default_value_t = Manager::NATIVE)]
    manager: Manager,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Install(choice) => install(context, choice.manager),
            Self::Uninstall(choice) => uninstall(context, choice.manager),
            Self::Run => become_daemon(&context.home),
        }
    }
}

fn install(context: &Context, manager: Manager) -> Result<Outcome> {
    let (home, file) = (&context.home, own_file(manager)?);
    let program = env::current_exe().map_err(|cause| cannot("write", &file, &cause))?;
    let debrief_home = env::var_os("DEBRIEF_HOME").filter(|value| !value.is_empty());
    let definition = manager.definition(&program, debrief_home.map(|_| home.state_dir()))?;
    write_file(&file, &definition).map_err(|cause| cannot("write", &file, &cause))?;
    let started = match manager.enable() {
        Ok(()) => replace_running_daemon(home, manager, &file)?,
        refusal => refusal,
    };
    let warnings = warnings(&started, "The service is not running; the daemon starts on demand.");
    let name = file.to_string_lossy();
    let reply =
        json!({"manager": manager, "file": name, "started": started.is_ok(), "warnings": warnings});
    context.emit(&reply, |out| {
        writeln!(out, "Wrote {}", style::line(&name))?;
        if started.is_ok() {
            writeln!(out, "debriefd is running, and will start at each login.")?;
        }
        style::warnings(out, &warnings)
    })
}

/// Puts the service's daemon in place of one that was started on demand.
fn replace_running_daemon(home: &Home, manager: Manager, file: &Path) -> Result<ManagerResult> {
    let was_running = Client::stop(home)?.is_some();
    let started = manager.start(file, home).and_then(|()| {
        let answers = launch::wait(START_TIMEOUT, || matches!(Client::connect(home), Ok(Some(_))));
        answers.then_some(()).ok_or("no daemon appeared; see `debriefctl daemon logs`".into())
    });
    if was_running && started.is_err() {
        Client::start(home)?;
    }
    Ok(started)
}

fn uninstall(context: &Context, manager: Manager) -> Result<Outcome> {
    let file = own_file(manager)?;
    let removed = file.exists();
    let mut stopped = Ok(());
    if removed {
        // Launchd would stop it too, but without waiting until it has gone.
        let was_running = Client::stop(&context.home)?.is_some();
        stopped = manager.disable();
        let removal = fs::remove_file(&file);
        // Watched workspaces would otherwise go uncaptured until the next command.
        if was_running {
            Client::start(&context.home)?;
        }
        removal.map_err(|cause| cannot("remove", &file, &cause))?;
    }
    let warnings = warnings(&stopped, "The service will not start again, since its file is gone.");
    let name = file.to_string_lossy();
    let reply = json!({"manager": manager, "file": name, "removed": removed, "warnings": warnings});
    context.emit(&reply, |out| {
        if !removed {
            return writeln!(out, "No service is installed.");
        }
        writeln!(out, "Removed {}\nThe daemon starts on demand.", style::line(&name))?;
        style::warnings(out, &warnings)
    })
}

/// Finding a daemon is a success, which no manager restarts. Losing a closer race makes
/// `debriefd` fail, and the restart then finds the winner.
fn become_daemon(home: &Home) -> Result<Outcome> {
    if Client::connect(home)?.is_some() {
        return Ok(Outcome::Done);
    }
    let program = launch::daemon_program();
    Err(cannot("run", &program, &platform::replace_process(&program)))
}

/// The service's file, which must be absent or ours.
fn own_file(manager: Manager) -> Result<PathBuf> {
    let home = env::home_dir().ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "this user has no home folder").hint("Set HOME.")
    })?;
    let file = home.join(manager.file());
    match fs::read(&file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(file),
        Err(cause) => Err(cannot("read", &file, &cause)),
        Ok(bytes) if String::from_utf8_lossy(&bytes).contains(GENERATED_NOTICE) => Ok(file),
        Ok(_) => {
            let cause = format!("{} was not written by Debrief", file.display());
            Err(Error::new(ErrorKind::Refused, cause).hint("Move it away, and try again."))
        }
    }
}

fn warnings(result: &ManagerResult, consequence: &str) -> Vec<Warning> {
    let warning = |why| Warning::new("service-manager", format!("{why}\n{consequence}"));
    result.as_ref().err().map(warning).into_iter().collect()
}

fn cannot(verb: &str, path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
}
