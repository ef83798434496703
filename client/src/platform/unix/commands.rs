//! What `debriefctl`'s commands need of Linux and macOS.

use std::ffi::c_int;
use std::path::Path;
use std::{fs, io, thread};

use rustix::process::geteuid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

pub(crate) const DEFAULT_EDITOR: &str = "vi";
/// What stands between the commands in `$BROWSER`.
pub(crate) const LIST_SEPARATOR: char = ':';
pub(crate) const END_SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];
/// Whether a terminal's answer to a question can be told from keys.
pub(crate) const TERMINAL_ANSWERS: bool = true;
/// The `PATH` of a program that is started from the desktop.
pub(crate) const DESKTOP_PATH: Option<&str> = Some("/usr/bin:/bin:/usr/local/bin");

/// The words of a command that the user has put in a variable.
pub(crate) fn split_command(text: &str) -> Option<Vec<String>> {
    shlex::split(text)
}

/// Runs `prepare` when a signal would end the program, which it then does if that gives `true`.
/// It is told whether the signal is one that a key sends.
pub(crate) fn before_ending(prepare: fn(bool) -> bool) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        for signal in &mut signals {
            let _no_more_output = io::stdout().lock();
            if prepare([SIGINT, SIGQUIT].contains(&signal)) {
                let _ = low_level::emulate_default_handler(signal);
            }
        }
    });
    Ok(())
}

/// Stops, as Ctrl-Z stops any program, until the shell continues it.
pub(crate) fn suspend() -> io::Result<()> {
    low_level::raise(SIGTSTP)
}

/// A read-only file can be deleted as it is.
pub(crate) fn allow_deleting(_folder: &Path) {}

/// Makes a program reachable under another path, in place of what was there.
pub(crate) fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    std::os::unix::fs::symlink(program, link)
}

pub(crate) fn user_id() -> u32 {
    geteuid().as_raw()
}

/// Is the same for all commands of one terminal. Where the system tells when the session began,
/// a later one with the same number is told apart.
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
pub(crate) fn replace_process(program: &Path) -> io::Error {
    use std::os::unix::process::CommandExt;
    std::process::Command::new(program).exec()
}

/// Runs `read` with a standard input that gives `WouldBlock` where it would wait.
pub(crate) fn without_waiting<T>(read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    rustix::io::ioctl_fionbio(io::stdin(), true)?;
    let result = read();
    rustix::io::ioctl_fionbio(io::stdin(), false)?;
    result
}

/// The command that opens an address in the desktop's browser, if there is a desktop.
pub(crate) fn desktop_opener() -> Option<&'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match cfg!(target_os = "macos") {
        true => (!is_set("SSH_CONNECTION")).then_some("open"),
        false => (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")).then_some("xdg-open"),
    }
}

/// Keeps Ctrl-C at this terminal from ending a program that is started here.
pub(crate) fn keep_from_interrupts(command: &mut std::process::Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Whether a loopback connection is known to be from a user who is neither this one nor root.
/// Only Linux says.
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
