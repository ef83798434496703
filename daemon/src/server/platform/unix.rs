//! The daemon's process on Linux and macOS.

use std::fs::{self, File};
use std::io;
use std::net::Shutdown;
use std::path::{Path, PathBuf};

use debrief_system::failure::optional;
use debrief_system::platform::create_private_folder;
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};

/// A client's connection.
pub(crate) type Stream = std::os::unix::net::UnixStream;

pub(crate) struct Listener {
    socket: UnixListener,
    path: PathBuf,
}

impl Listener {
    pub(crate) fn bind(path: &Path) -> io::Result<Self> {
        create_private_folder(path.parent().unwrap_or(path))?;
        optional(fs::remove_file(path))?;
        Ok(Self { socket: UnixListener::bind(path)?, path: path.to_owned() })
    }

    /// `None` for another user's connection.
    pub(crate) async fn accept(&mut self) -> io::Result<Option<Stream>> {
        let (stream, _) = self.socket.accept().await?;
        if !stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw()) {
            return Ok(None);
        }
        let stream = stream.into_std()?;
        stream.set_nonblocking(false).map(|()| Some(stream))
    }

    /// Whether its name has been taken from it, so that no client can reach it.
    pub(crate) fn is_unreachable(&self) -> bool {
        !self.path.exists()
    }

    pub(crate) fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Ends any read or write that is waiting on the client.
pub(crate) fn hang_up(stream: &Stream) {
    let _ = stream.shutdown(Shutdown::Both);
}

/// FSEvents watches one folder for every twelve files that may be open, and macOS starts at 256.
pub(crate) fn allow_more_open_files() {
    // `OPEN_MAX`, past which macOS refuses.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < WANTED) {
        let current = Some(WANTED.min(maximum.unwrap_or(WANTED)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}

/// Leaves the starter's session, so that its terminal's signals do not reach the daemon.
pub(crate) fn leave_session() {
    // This fails only for a group leader, which a shell or service manager has already set apart.
    let _ = rustix::process::setsid();
}

pub(crate) fn close_standard_error() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?)
}

/// Completes when the daemon is asked to end. The handlers are in place on return.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Whether the other end has closed. One that has only finished writing still waits for replies.
pub(crate) fn is_closed(stream: &Stream) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let mut polled = [PollFd::new(stream, PollFlags::OUT)];
    poll(&mut polled, Some(&Timespec::default())).is_ok()
        && polled[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
