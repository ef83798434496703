//! What differs between operating systems.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use interprocess::local_socket::{Stream, prelude::*};
use rustix::process::{Pid, geteuid, test_kill_process};

pub(crate) const MACOS: bool = cfg!(target_os = "macos");
const MACOS_FOLDER: &str = "Library/Application Support/debrief";

/// Relative to the home folder.
pub(crate) const STATE_FOLDER: &str = if MACOS { MACOS_FOLDER } else { ".local/state/debrief" };
/// Relative to the home folder.
pub(crate) const CONFIG_FOLDER: &str = if MACOS { MACOS_FOLDER } else { ".config/debrief" };

pub(crate) fn short_socket_folder(tag: &str) -> PathBuf {
    format!("/tmp/debrief-{}-{tag}", geteuid().as_raw()).into()
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn is_same_user(stream: &Stream) -> io::Result<bool> {
    Ok(stream.peer_creds()?.euid() == Some(geteuid().as_raw()))
}

/// Keeps pipes and locks that this process inherited from passing on to a daemon that outlives it.
pub(crate) fn keep_descriptors_from_children() {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
}

pub(crate) fn process_exists(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid).is_ok())
}

#[cfg(feature = "cli")]
pub(crate) fn user_id() -> u32 {
    geteuid().as_raw()
}

/// Is the same for all commands of one terminal. Where the system tells when the session began,
/// a later one with the same number is told apart.
#[cfg(feature = "cli")]
pub(crate) fn terminal_session() -> String {
    let field = |process: &str, after_name: usize| {
        let status = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        Some(status.rsplit(')').next()?.split_whitespace().nth(after_name)?.to_owned())
    };
    // In a container the leader can be process 0, which `getsid` has no way to return.
    let leader = field("self", 3)
        .or_else(|| Some(rustix::process::getsid(None).ok()?.as_raw_pid().to_string()))
        .unwrap_or_default();
    format!("{leader} {}", field(&leader, 19).unwrap_or_default())
}

/// Becomes another program. It returns only if that fails.
#[cfg(feature = "cli")]
pub(crate) fn replace_process(program: &Path) -> io::Error {
    use std::os::unix::process::CommandExt;
    std::process::Command::new(program).exec()
}

/// Runs `read` with a standard input that gives `WouldBlock` where it would wait.
#[cfg(feature = "cli")]
pub(crate) fn without_waiting<T>(read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    rustix::io::ioctl_fionbio(io::stdin(), true)?;
    let result = read();
    rustix::io::ioctl_fionbio(io::stdin(), false)?;
    result
}

/// The program that opens an address in the desktop's browser, if there is a desktop.
#[cfg(feature = "cli")]
pub(crate) fn desktop_opener() -> Option<&'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match MACOS {
        true => (!is_set("SSH_CONNECTION")).then_some("open"),
        false => (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")).then_some("xdg-open"),
    }
}

/// Keeps Ctrl-C at this terminal from ending a program that is started here.
#[cfg(feature = "cli")]
pub(crate) fn keep_from_interrupts(command: &mut std::process::Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Whether a loopback connection is known to be from a user who is neither this one nor root.
/// Only Linux says.
#[cfg(feature = "cli")]
pub(crate) fn is_other_users_connection(
    from: std::net::SocketAddr,
    to: std::net::SocketAddr,
) -> bool {
    let ports = [from, to].map(|address| format!(":{:04X}", address.port()));
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
        .map(|table| std::fs::read_to_string(table).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).any(|row| {
        let [_, local, remote, _, _, _, _, user, ..] =
            row.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return false;
        };
        local.ends_with(&ports[0])
            && remote.ends_with(&ports[1])
            && user != "0"
            && user != user_id().to_string()
    })
}
