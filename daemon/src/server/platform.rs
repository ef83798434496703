//! What differs between operating systems for a process: sockets, signals and the heap.

use std::fs::File;
use std::io;

use interprocess::local_socket::tokio::Stream as Accepted;
use interprocess::local_socket::tokio::prelude::*;
use rustix::process::geteuid;
use tokio::signal::unix::{SignalKind, signal};

/// A client's connection.
pub(crate) type Stream = std::os::unix::net::UnixStream;

pub(crate) fn into_blocking(accepted: Accepted) -> io::Result<Stream> {
    let Accepted::UdSocket(socket) = accepted;
    let stream = Stream::from(std::os::fd::OwnedFd::try_from(socket)?);
    stream.set_nonblocking(false)?;
    Ok(stream)
}

pub(crate) fn is_same_user(stream: &Accepted) -> bool {
    stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(geteuid().as_raw()))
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

/// glibc keeps what a burst of work has freed, in an arena for each thread, unless it is told not to.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no crate wraps these, and neither has a precondition")]
pub(crate) mod heap {
    use std::ffi::c_int;

    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        safe fn malloc_trim(padding: usize) -> c_int;
    }

    /// Must come before any other thread starts.
    pub(crate) fn tune() {
        // From `malloc.h`. Unless they are set, the thresholds grow to the largest block so far.
        const M_TRIM_THRESHOLD: c_int = -1;
        const M_MMAP_THRESHOLD: c_int = -3;
        const M_ARENA_MAX: c_int = -8;
        mallopt(M_TRIM_THRESHOLD, 1 << 20);
        mallopt(M_MMAP_THRESHOLD, 1 << 20);
        mallopt(M_ARENA_MAX, 4);
    }

    /// Gives free pages back to the system.
    pub(crate) fn trim() {
        malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) mod heap {
    pub(crate) fn tune() {}
    pub(crate) fn trim() {}
}

/// Whether the other end has closed. One that has only finished writing still waits for replies.
pub(super) fn is_closed(stream: &Stream) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let mut polled = [PollFd::new(stream, PollFlags::OUT)];
    poll(&mut polled, Some(&Timespec::default())).is_ok()
        && polled[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
