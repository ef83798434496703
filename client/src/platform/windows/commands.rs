//! What `debriefctl`'s commands need of Windows.

use std::ffi::c_int;
use std::net::SocketAddr;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs, io};

use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};
use windows_sys::Win32::System::Console::GetConsoleWindow;
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

pub(crate) const DEFAULT_EDITOR: &str = "notepad";
/// What stands between the commands in `$BROWSER`.
pub(crate) const LIST_SEPARATOR: char = ';';
pub(crate) const END_SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGBREAK];
/// Whether a terminal's answer to a question can be told from keys.
pub(crate) const TERMINAL_ANSWERS: bool = false;
/// A program that is started from the desktop has the user's own `PATH`.
pub(crate) const DESKTOP_PATH: Option<&str> = None;

/// The words of a command that the user has put in a variable. A backslash is a part of a path.
pub(crate) fn split_command(text: &str) -> Option<Vec<String>> {
    shlex::split(&text.replace('\\', "/"))
}

/// Ctrl-C reaches a full-screen program as a key, and a console that is closed needs no tidying.
pub(crate) fn before_ending(_prepare: fn(bool) -> bool) -> io::Result<()> {
    Ok(())
}

/// No shell here could continue a program.
pub(crate) fn suspend() -> io::Result<()> {
    Ok(())
}

/// Only NTFS deletes a read-only file, as git's objects are.
#[expect(clippy::permissions_set_readonly_false, reason = "here that opens a file to no one else")]
pub(crate) fn allow_deleting(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let Ok(facts) = entry.metadata() else { continue };
        let mut permissions = facts.permissions();
        if facts.is_dir() {
            allow_deleting(&entry.path());
        } else if permissions.readonly() {
            permissions.set_readonly(false);
            let _ = fs::set_permissions(entry.path(), permissions);
        }
    }
}

/// Makes a program reachable under another path, in place of what was there. Symlinks need a
/// privilege, so this copies it. A copy that is running can be renamed, though not deleted.
pub(crate) fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    let earlier = link.with_extension("old");
    let _ = fs::rename(link, &earlier).and_then(|()| fs::remove_file(&earlier));
    fs::copy(program, link).map(drop)
}

/// Only launchd's commands have a use for it.
pub(crate) fn user_id() -> u32 {
    0
}

/// Is the same for all commands of one terminal.
#[expect(unsafe_code, reason = "no crate in use wraps this call")]
pub(crate) fn terminal_session() -> String {
    // SAFETY: it has no precondition.
    format!("{:p}", unsafe { GetConsoleWindow() })
}

/// Runs another program, and ends as that does. It returns only if that cannot be started.
pub(crate) fn replace_process(program: &Path) -> io::Error {
    let status = Command::new(program).status();
    status.map_or_else(|cause| cause, |status| process::exit(status.code().unwrap_or(1)))
}

/// A pipe cannot be made to say that it would wait, so `read` is left for a thread.
pub(crate) fn without_waiting<T>(_read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    Err(io::ErrorKind::WouldBlock.into())
}

/// The command that opens an address in the desktop's browser, if there is a desktop.
pub(crate) fn desktop_opener() -> Option<&'static str> {
    env::var_os("SSH_CONNECTION").is_none().then_some("rundll32 url.dll,FileProtocolHandler")
}

/// Keeps Ctrl-C at this terminal from ending a program that is started here.
pub(crate) fn keep_from_interrupts(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Whether a loopback connection is known to be from another user. Only Linux says.
pub(crate) fn is_other_users_connection(_from: SocketAddr, _to: SocketAddr) -> bool {
    false
}
