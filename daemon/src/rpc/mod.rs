//! Newline-delimited JSON-RPC 2.0 on a local socket.

mod connection;
mod dispatch;
mod hub;
mod peer;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::{Listener, prelude::*};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use parking_lot::RwLock;
use tokio::time;

use crate::error::{Failed, Result, optional};
use crate::platform;
use crate::service::Daemon;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use dispatch::Envelope;
pub(crate) use dispatch::{Call, Methods};
pub(crate) use hub::Hub;

/// How often the daemon makes sure that its socket is still there.
const SOCKET_CHECK: Duration = Duration::from_secs(1);
/// How long requests in progress may delay a shutdown.
const GRACE: Duration = Duration::from_secs(5);

/// The listening socket. Only the holder of the daemon lock may make one.
pub(crate) struct Server {
    listener: Listener,
    path: PathBuf,
}

impl Server {
    pub(crate) fn bind(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        platform::create_private_folder(folder).cannot("use", folder)?;
        optional(fs::remove_file(path)).cannot("replace", path)?;
        let listener = path
            .to_fs_name::<GenericFilePath>()
            .and_then(|name| ListenerOptions::new().name(name).reclaim_name(false).create_tokio())
            .cannot("listen on", path)?;
        Ok(Self { listener, path: path.to_owned() })
    }

    /// Accepts clients until `stop` completes, then lets the requests in progress finish.
    pub(crate) async fn serve(mut self, daemon: &Arc<Daemon>, stop: impl Future<Output = ()>) {
        let busy = Arc::new(RwLock::new(()));
        let mut check = time::interval(SOCKET_CHECK);
        tokio::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                _ = check.tick() => {
                    // With its state folder deleted, the daemon's lock excludes no other daemon.
                    if !daemon.options.lock_file.exists() {
                        tracing::warn!("the state folder is gone");
                        return;
                    }
                    self.restore();
                }
                accepted = self.listener.accept() => match accepted {
                    Ok(stream) if platform::is_same_user(&stream) => {
                        let started = platform::into_blocking(stream)
                            .and_then(|stream| connection::start(stream, daemon.clone(), busy.clone()));
                        if let Err(cause) = started {
                            tracing::warn!(%cause, "cannot serve a client");
                        }
                    }
                    Ok(_) => tracing::warn!("refused another user's connection"),
                    Err(cause) => {
                        tracing::warn!(%cause, "cannot accept a client");
                        time::sleep(Duration::from_millis(100)).await;
                    }
                },
            }
        }
        let _ = fs::remove_file(&self.path);
        drop(self);
        std::mem::forget(busy.try_write_for(GRACE));
    }

    /// Binds again if the socket file has been removed.
    fn restore(&mut self) {
        if !self.path.exists() {
            match Self::bind(&self.path) {
                Ok(server) => *self = server,
                Err(error) => tracing::warn!(%error, "the socket is gone"),
            }
        }
    }
}
