//! The listening socket.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use debrief_model::error::Result;
use debrief_system::failure::Failed;
use parking_lot::RwLock;
use tokio::time;

use super::connection;
use super::dispatch::Shared;
use super::platform::Listener;

/// How often the daemon makes sure that its socket is still there.
const SOCKET_CHECK: Duration = Duration::from_secs(1);
/// How long requests in progress may delay a shutdown.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// Only the holder of the daemon lock may make one.
pub(super) struct Socket {
    listener: Listener,
    path: PathBuf,
}

impl Socket {
    pub(super) fn bind(path: &Path) -> Result<Self> {
        let listener = Listener::bind(path).cannot("listen on", path)?;
        Ok(Self { listener, path: path.to_owned() })
    }

    /// Accepts clients until `stop` completes, then lets the requests in progress finish.
    pub(super) async fn serve(
        mut self,
        shared: &Arc<Shared>,
        lock_file: &Path,
        stop: impl Future<Output = ()>,
    ) {
        let busy = Arc::new(RwLock::new(()));
        let mut check = time::interval(SOCKET_CHECK);
        tokio::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                _ = check.tick() => {
                    // With its state folder deleted, the daemon's lock excludes no other daemon.
                    if !lock_file.exists() {
                        tracing::warn!("the state folder is gone");
                        return;
                    }
                    self.restore();
                }
                accepted = self.listener.accept() => match accepted {
                    Ok(Some(stream)) => {
                        let started = connection::start(stream, shared.clone(), busy.clone());
                        if let Err(cause) = started {
                            tracing::warn!(%cause, "cannot serve a client");
                        }
                    }
                    Ok(None) => tracing::warn!("refused another user's connection"),
                    Err(cause) => {
                        tracing::warn!(%cause, "cannot accept a client");
                        time::sleep(Duration::from_millis(100)).await;
                    }
                },
            }
        }
        self.listener.close();
        std::mem::forget(busy.try_write_for(SHUTDOWN_TIMEOUT));
    }

    /// Binds again if the socket file has been removed.
    fn restore(&mut self) {
        if self.listener.is_unreachable() {
            match Self::bind(&self.path) {
                Ok(server) => *self = server,
                Err(error) => tracing::warn!(%error, "the socket is gone"),
            }
        }
    }
}
