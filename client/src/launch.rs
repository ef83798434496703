//! Starting, replacing and stopping the daemon.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use debrief_proto::daemon::{Greeting, Hello, PROTOCOL, Shutdown};
use debrief_proto::{Error, ErrorKind};
use semver::Version;

use crate::{Client, Home, Result, platform};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// How long a daemon may take to greet, to start or to exit.
const DAEMON_TIMEOUT: Duration = Duration::from_secs(20);
/// How long an exited daemon's parent is given to reap it.
const REAP_TIMEOUT: Duration = Duration::from_millis(50);
/// The host of a daemon's console may keep its standard error open, so its socket is tried as well.
const LISTEN_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_INTERVAL: Duration = Duration::from_millis(2);

impl Client {
    /// Connects, starting the daemon if there is none and replacing one that is older.
    pub fn start(home: &Home) -> Result<Self> {
        if let Ok(Some((client, greeting))) = greet(home)
            && !is_older(&greeting)
        {
            return Ok(client);
        }
        let _startup_lock = lock_startup(home).map_err(|cause| cannot_start(home, &cause))?;
        let deadline = Instant::now() + DAEMON_TIMEOUT;
        let mut spawned = false;
        loop {
            match greet(home) {
                Ok(Some((client, greeting))) if spawned || !is_older(&greeting) => {
                    return Ok(client);
                }
                Ok(Some(_)) => drop(Self::stop(home)?),
                Ok(None) | Err(_) if !is_locked(home) && Instant::now() < deadline => {
                    spawn(home)?;
                    spawned = true;
                }
                Err(error) if Instant::now() >= deadline || Self::connect(home).is_err() => {
                    return Err(error);
                }
                // A live daemon without a socket is starting, stopping, or about to bind again.
                _ if Instant::now() < deadline => thread::sleep(RETRY_INTERVAL),
                _ => return Err(cannot_start(home, &"one is running, but has no socket")),
            }
        }
    }

    /// Stops the daemon and waits until it has exited. Gives its process id, if one was running.
    pub fn stop(home: &Home) -> Result<Option<u32>> {
        let Some((mut client, greeting)) = greet(home)? else {
            return Ok(None);
        };
        match client.call(&Shutdown {}) {
            Err(error) if error.kind != ErrorKind::Unavailable => return Err(error),
            _ => {}
        }
        if !wait(DAEMON_TIMEOUT, || !is_locked(home) || !platform::process_exists(greeting.pid)) {
            let cause = format!("the daemon (process {}) has not exited", greeting.pid);
            return Err(
                Error::new(ErrorKind::Unavailable, cause).hint("See `debriefctl daemon logs`.")
            );
        }
        wait(REAP_TIMEOUT, || !platform::process_exists(greeting.pid));
        Ok(Some(greeting.pid))
    }
}

/// The daemon beside this program, or else the one on `PATH`.
pub(crate) fn daemon_program() -> PathBuf {
    let name = format!("debriefd{}", env::consts::EXE_SUFFIX);
    let sibling = env::current_exe().map(|own| own.with_file_name(&name));
    sibling.ok().filter(|path| path.is_file()).unwrap_or_else(|| name.into())
}

fn greet(home: &Home) -> Result<Option<(Client, Greeting)>> {
    let Some(mut client) = Client::connect(home)? else {
        return Ok(None);
    };
    client.set_timeout(Some(DAEMON_TIMEOUT / 4))?;
    let greeting = client.call(&Hello { client: Some(format!("debrief-client {VERSION}")) })?;
    client.set_timeout(None)?;
    Ok(Some((client, greeting)))
}

fn is_older(daemon: &Greeting) -> bool {
    (daemon.protocol, Version::parse(&daemon.version).ok())
        < (PROTOCOL, Version::parse(VERSION).ok())
}

/// Orders the clients that would start a daemon.
fn lock_startup(home: &Home) -> io::Result<File> {
    platform::create_private_folder(home.state_dir())?;
    let lock = File::create(home.state_dir().join("start.lock"))?;
    lock.lock()?;
    Ok(lock)
}

fn is_locked(home: &Home) -> bool {
    File::open(home.lock_file())
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Returns once the daemon listens. It closes its standard error then, or says there why it cannot.
fn spawn(home: &Home) -> Result<()> {
    let program = daemon_program();
    let mut command = Command::new(&program);
    command.arg("--detach").current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        command.env_remove(name);
    }
    if home.config_file().parent() == Some(home.state_dir()) {
        command.env("DEBRIEF_HOME", home.state_dir());
    }
    let mut child = platform::spawn_daemon(&mut command).map_err(|cause| {
        cannot_start(home, &format!("{}: {cause}", program.display()))
            .hint("Install debriefd beside debriefctl, or on PATH.")
    })?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let _ = sender.send(child.stderr.take().and_then(|stderr| io::read_to_string(stderr).ok()));
        child.wait()
    });
    let complaint = loop {
        match receiver.recv_timeout(LISTEN_INTERVAL) {
            Err(RecvTimeoutError::Timeout) if !matches!(Client::connect(home), Ok(Some(_))) => {}
            said => break said.ok().flatten().unwrap_or_default(),
        }
    };
    // Losing the race to a daemon that a service manager started is no failure.
    if complaint.is_empty() || matches!(Client::connect(home), Ok(Some(_))) {
        return Ok(());
    }
    Err(cannot_start(home, &complaint.trim()))
}

fn cannot_start(home: &Home, cause: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("cannot start the daemon: {cause}")).hint(format!(
        "It must be able to write in {}. In a sandbox, run `debriefctl daemon start` outside it first.",
        home.state_dir().display()
    ))
}

pub(crate) fn wait(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(RETRY_INTERVAL);
    }
    true
}
