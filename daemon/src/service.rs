//! The daemon's life, from its lock to its last write.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use file_rotate::{ContentLimit, FileRotate, compression::Compression, suffix::AppendCount};
use tokio::sync::Notify;
use tracing_subscriber::{Layer, filter::Targets, fmt, prelude::*};

use crate::config::Config;
use crate::error::{Error, ErrorKind, Failed, Result};
use crate::rpc::{Hub, Methods, Server};
use crate::workspace::Workspaces;
use crate::{chat, methods, platform};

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

/// Everything that requests share.
pub(crate) struct Daemon {
    pub(crate) options: Options,
    pub(crate) config: Arc<Config>,
    pub(crate) methods: Methods,
    pub(crate) hub: Arc<Hub>,
    pub(crate) workspaces: Workspaces,
    pub(crate) replay: chat::Replay,
    pub(crate) turns: crate::agent::hook::Turns,
    pub(crate) stop: Notify,
}

/// Serves until told to stop. For `debriefd` alone.
#[doc(hidden)]
pub fn run(options: &Options) -> Result<()> {
    platform::heap::tune();
    if options.detach {
        platform::leave_session();
    }
    platform::create_private_folder(&options.state_dir).cannot("use", &options.state_dir)?;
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
    let server = Server::bind(&options.socket)?;
    let config = Arc::new(Config::new(options.config_file.clone()));
    let hub = Arc::new(Hub::default());
    let daemon = Arc::new(Daemon {
        options: options.clone(),
        replay: chat::Replay::new(&options.state_dir),
        workspaces: Workspaces::restore(&options.state_dir, config.clone(), hub.clone()),
        turns: Default::default(),
        methods: methods::all(),
        stop: Notify::new(),
        config,
        hub,
    });
    tracing::info!(version = env!("CARGO_PKG_VERSION"), socket = ?options.socket, "listening");
    if options.detach {
        platform::close_standard_error().cannot("detach in", &options.state_dir)?;
    }
    tokio::spawn(give_back_memory());
    server
        .serve(&daemon, async {
            tokio::select! {
                () = termination => {}
                () = daemon.stop.notified() => {}
            }
        })
        .await;
    daemon.workspaces.all().iter().for_each(|workspace| daemon.workspaces.finish(workspace));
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
    let mut file = File::options().append(true).create(true).open(path).cannot("open", path)?;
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
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::INFO);
    tracing_subscriber::registry().with(to_file.and_then(to_terminal).with_filter(own)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
