//! Reaching and starting the daemon on Linux and macOS.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use interprocess::local_socket::GenericFilePath;
pub(crate) use interprocess::local_socket::Stream;
use interprocess::local_socket::prelude::*;
use rustix::process::{Pid, geteuid, test_kill_process};

const MACOS: bool = cfg!(target_os = "macos");
const MACOS_FOLDER: &str = "Library/Application Support/debrief";
/// The longest socket path that both accept.
const SOCKET_PATH_LIMIT: usize = 103;

/// Relative to the home folder.
pub(crate) const STATE_FOLDER: &str = if MACOS { MACOS_FOLDER } else { ".local/state/debrief" };
/// Relative to the home folder.
pub(crate) const CONFIG_FOLDER: &str = if MACOS { MACOS_FOLDER } else { ".config/debrief" };

pub(crate) fn socket(state: &Path) -> PathBuf {
    let usual = state.join("run/debriefd.sock");
    if usual.as_os_str().len() <= SOCKET_PATH_LIMIT {
        return usual;
    }
    let digest = blake3::hash(state.as_os_str().as_encoded_bytes()).to_hex();
    format!("/tmp/debrief-{}-{}/debriefd.sock", geteuid().as_raw(), &digest[..16]).into()
}

pub(crate) fn connect(socket: &Path) -> io::Result<Stream> {
    socket.to_fs_name::<GenericFilePath>().and_then(Stream::connect)
}

pub(crate) fn set_timeout(stream: &mut Stream, limit: Option<Duration>) -> io::Result<()> {
    stream.set_recv_timeout(limit)
}

pub(crate) fn is_same_user(stream: &Stream) -> io::Result<bool> {
    Ok(stream.peer_creds()?.euid() == Some(geteuid().as_raw()))
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Pipes and locks that this process inherited do not pass on to a daemon, which outlives it.
pub(crate) fn spawn_daemon(command: &mut Command) -> io::Result<Child> {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    command.spawn()
}

pub(crate) fn process_exists(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid).is_ok())
}
