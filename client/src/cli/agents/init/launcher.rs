//! How an agent finds `debriefctl`.
//!
//! Project settings are committed, so they name no path of this machine. An agent started from a
//! desktop lacks the shell's `PATH`, so they add a per-user folder of links to it.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use super::place::Place;
use super::report::{Action, Change};
use crate::cli::agents::Event;
use crate::{Home, launch, platform};

/// What marks a command as one of Debrief's hooks.
pub(super) const HOOK: &str = "debriefctl hook ";
pub(super) const SHELL: &str = "/bin/sh";

/// Written without `${…}`, which several agents expand by rules of their own.
const SEARCH: &str = "PATH=\"$PATH:$DEBRIEF_HOME/bin:$HOME/.local/state/debrief/bin:\
    $HOME/Library/Application Support/debrief/bin:$HOME/.cargo/bin:/usr/local/bin\"";

/// Succeeds in silence where Debrief is not installed.
pub(in crate::cli::agents) fn hook_command(agent: &str, event: Event) -> String {
    format!("{SEARCH} {HOOK}{agent} {} 2>/dev/null || true", event.name())
}

pub(super) fn server_script() -> String {
    format!("{SEARCH}; exec debriefctl mcp \"$@\"")
}

/// Whether a hook would find `debriefctl` if its agent had only the system's `PATH`.
pub(super) fn is_found_without_path() -> bool {
    let mut shell = Command::new(SHELL);
    shell.args(["-c", &format!("{SEARCH}; command -v debriefctl")]).env("PATH", "/usr/bin:/bin");
    shell.output().is_ok_and(|output| output.status.success())
}

/// Points the per-user links at the running program and its daemon.
pub(super) fn link(home: &Home, place: &Place, dry_run: bool) -> Option<Change> {
    let folder = home.state_dir().join("bin");
    let programs = [env::current_exe().ok(), Some(launch::daemon_program())];
    let programs = programs.into_iter().zip(["debriefctl", "debriefd"]);
    let stale: Vec<_> = programs
        .filter_map(|(program, name)| Some((program?, folder.join(name))))
        .filter(|(program, _)| program.is_absolute())
        .filter(|(program, link)| link.canonicalize().ok() != program.canonicalize().ok())
        .collect();
    if stale.is_empty() {
        return None;
    }
    let action = if folder.exists() { Action::Updated } else { Action::Created };
    let mut links = stale.iter().filter(|_| !dry_run);
    let failure = links.try_for_each(|(program, link)| relink(&folder, program, link)).err();
    Some(Change {
        path: place.show(&folder),
        action: if failure.is_some() { Action::Skipped } else { action },
        parts: vec!["links for agents without your PATH"],
        reason: failure.map(|cause| cause.to_string()),
    })
}

fn relink(folder: &Path, program: &Path, link: &Path) -> io::Result<()> {
    platform::create_private_folder(folder)?;
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    symlink(program, link)
}
