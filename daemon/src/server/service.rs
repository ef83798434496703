//! The daemon's life, from its lock to its last write.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_system::failure::Failed;
use debrief_system::platform::create_private_folder;
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use tokio::sync::Notify;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, fmt};

use super::dispatch::Shared;
use super::socket::Socket;
use super::subscribers::Subscribers;
use super::{methods, platform};
use crate::commands::Daemon;
use crate::config::Config;
use crate::wire::ToWire;

/// The log is rotated at this size, and one older file is kept.
const LOG_LIMIT: usize = 4 << 20;
const TRIM_INTERVAL: Duration = Duration::from_secs(20);

/// Where a daemon keeps its files, and how it was started. For `debriefd` alone.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Options {
    pub state_dir: PathBuf,
    pub config_file: PathBuf,
    pub log_file: PathBuf,
    pub lock_file: PathBuf,
    pub socket: PathBuf,
    pub detach: bool,
}

/// Serves until told to stop. For `debriefd` alone.
#[doc(hidden)]
pub fn run(options: &Options) -> std::result::Result<(), debrief_proto::Error> {
    start(options).map_err(ToWire::to_wire)
}

fn start(options: &Options) -> Result<()> {
    platform::heap::tune();
    platform::allow_more_open_files();
    if options.detach {
        platform::leave_session();
    }
    create_private_folder(&options.state_dir).cannot("use", &options.state_dir)?;
    // Only the end of the process releases the lock, which is how `stop` knows of the end.
    std::mem::forget(lock(options)?);
    start_log(options);
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build().cannot("start in", &options.state_dir)?;
    let served = runtime.block_on(serve(options));
    runtime.shutdown_background();
    served
}

async fn serve(options: &Options) -> Result<()> {
    let termination = platform::termination().cannot("start in", &options.state_dir)?;
    let socket = Socket::bind(&options.socket)?;
    let (config, subscribers) =
        (Config::new(options.config_file.clone()), Arc::new(Subscribers::default()));
    let shared = Arc::new(Shared {
        daemon: Daemon::start(options.state_dir.clone(), config, subscribers.clone()),
        methods: methods::all(),
        socket: options.socket.clone(),
        stop: Notify::new(),
        subscribers,
    });
    tracing::info!(version = env!("CARGO_PKG_VERSION"), socket = ?options.socket, "listening");
    if options.detach {
        platform::close_standard_error().cannot("detach in", &options.state_dir)?;
    }
    tokio::spawn(give_back_memory());
    let stop = async {
        tokio::select! {
            () = termination => {}
            () = shared.stop.notified() => {}
        }
        shared.daemon.end_waits();
    };
    socket.serve(&shared, &options.lock_file, stop).await;
    let workspaces = &shared.daemon.workspaces;
    workspaces.all().iter().for_each(|workspace| workspaces.finish(workspace));
    tracing::info!("stopped");
    Ok(())
}

async fn give_back_memory() {
    loop {
        tokio::time::sleep(TRIM_INTERVAL).await;
        platform::heap::trim();
    }
}

/// Takes the lock that makes this the user's only daemon, and writes the process id in it.
fn lock(options: &Options) -> Result<File> {
    let path = &options.lock_file;
    let mut file =
        File::options().write(true).create(true).truncate(false).open(path).cannot("open", path)?;
    // A client that asks whether a daemon lives holds the lock for an instant.
    for _ in 0..20 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(5)),
            locked => {
                locked.cannot("lock", path)?;
                // A full disk must not keep the daemon from answering, and the id is only a courtesy.
                let _ = file.set_len(0).and_then(|()| writeln!(file, "{}", std::process::id()));
                return Ok(file);
            }
        }
    }
    Err(Error::new(ErrorKind::Refused, "a daemon is already running")
        .hint("`debriefctl daemon stop` ends it."))
}

fn start_log(options: &Options) {
    let limit = ContentLimit::BytesSurpassed(LOG_LIMIT);
    let file =
        FileRotate::new(&options.log_file, AppendCount::new(1), limit, Compression::None, None);
    let to_file =
        fmt::layer().with_ansi(false).log_internal_errors(false).with_writer(Mutex::new(file));
    let to_terminal =
        (!options.detach).then(|| fmt::layer().with_ansi(false).with_writer(io::stderr));
    // A target is a prefix, so this covers all of the daemon's crates.
    let own = Targets::new().with_target("debrief_", tracing::Level::INFO);
    tracing_subscriber::registry().with(to_file.and_then(to_terminal).with_filter(own)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
