//! How an agent finds `debriefctl`.
//!
//! Project settings are committed, so they name no path of this machine, and must work on a
//! teammate's system. An agent started from a desktop lacks the shell's `PATH`, so they add a
//! per-user folder of links to it.
//!
//! Where an agent has one command for all systems, git runs it: that is one plain call in every
//! shell, and Git for Windows brings a POSIX shell for its aliases.

use std::path::{Path, PathBuf};
use std::{env, io};

use super::place::Place;
use super::report::{Action, Change};
use crate::cli::agents::Event;
use crate::{Home, launch, platform};

/// What marks a command as one of Debrief's hooks.
pub(super) const HOOK: &str = "debriefctl hook ";

/// Written without `${…}`, which several agents expand by rules of their own.
const POSIX_SEARCH: &str = "PATH=\"$PATH:$DEBRIEF_HOME/bin:$HOME/.local/state/debrief/bin:\
    $HOME/Library/Application Support/debrief/bin:$HOME/.cargo/bin:/usr/local/bin\"";
/// Written without quotation marks, which Windows PowerShell drops from an argument.
const USUAL_FOLDERS: &str = r"~/.local/state/debrief/bin:~/Library/Application\ Support/debrief/bin:~/AppData/Local/debrief/bin:~/.cargo/bin:/usr/local/bin";

/// One hook's command, in each form that an agent may need. All succeed in silence where Debrief
/// is not installed.
pub(in crate::cli::agents) struct HookCommand(String);

impl HookCommand {
    pub(in crate::cli::agents) fn new(agent: &str, event: Event) -> Self {
        Self(format!("{HOOK}{agent} {}", event.name()))
    }

    pub(in crate::cli::agents) fn posix(&self) -> String {
        format!("{POSIX_SEARCH} {} 2>/dev/null || true", self.0)
    }

    pub(in crate::cli::agents) fn powershell(&self) -> String {
        let call = &self.0;
        format!(
            "try {{ {call} }} catch {{ try {{ ~/AppData/Local/debrief/bin/{call} }} catch {{}} }}; exit 0"
        )
    }

    /// One call, so that an agent can put a pipe before it or a here-document after it.
    pub(in crate::cli::agents) fn for_any_shell(&self) -> String {
        self.through_git(&format!("PATH=$PATH:$DEBRIEF_HOME/bin:{USUAL_FOLDERS}"))
    }

    /// For an agent that expands variables itself, and reads git's own failures as a refusal.
    pub(in crate::cli::agents) fn for_any_shell_unexpanded(&self) -> String {
        format!("{}; exit 0", self.through_git(&unexpanded_search()))
    }

    fn through_git(&self, search: &str) -> String {
        format!("git -c 'alias.debrief=!{search} {} 2>/dev/null || true' debrief", self.0)
    }
}

fn unexpanded_search() -> String {
    format!("PATH=$(printenv PATH):$(printenv DEBRIEF_HOME)/bin:{USUAL_FOLDERS}")
}

/// The program and arguments that start the MCP server, and those that the first release wrote.
pub(super) fn server_commands(folder: Option<&str>) -> [(&'static str, Vec<String>); 2] {
    // Git runs an alias in the top folder.
    let search = unexpanded_search();
    let alias =
        format!("alias.debrief=!cd \"./$(printenv GIT_PREFIX)\"; {search} exec debriefctl mcp");
    let script = format!("{POSIX_SEARCH}; exec debriefctl mcp \"$@\"");
    let (mut through_git, mut by_shell) = (vec!["-c", &alias, "debrief"], vec!["-c", &script]);
    if let Some(folder) = folder {
        through_git.extend(["-C", folder]);
        by_shell.extend(["sh", "-C", folder]);
    }
    let owned = |words: Vec<&str>| words.into_iter().map(str::to_owned).collect();
    [("git", owned(through_git)), ("/bin/sh", owned(by_shell))]
}

/// Whether a hook would find `debriefctl` if its agent were started from the desktop.
pub(super) fn is_found_from_desktop(home: &Home, place: &Place) -> bool {
    let path = platform::DESKTOP_PATH.map(Into::into).or_else(|| env::var_os("PATH"));
    let own = [links(home), place.home.join(".cargo/bin")];
    let path = path.unwrap_or_default();
    env::split_paths(&path).chain(own).any(|folder| folder.join(program("debriefctl")).is_file())
}

/// Points the per-user links at the running program and its daemon.
pub(super) fn link(home: &Home, place: &Place, dry_run: bool) -> Option<Change> {
    let folder = links(home);
    stale_links(home).next()?;
    let action = if folder.exists() { Action::Updated } else { Action::Created };
    let failure = if dry_run { None } else { relink(home).err() };
    Some(Change {
        path: place.show(&folder),
        action: if failure.is_some() { Action::Skipped } else { action },
        parts: vec!["links for agents without your PATH"],
        reason: failure.map(|cause| cause.to_string()),
    })
}

/// Follows a program that has moved, if `init` has made links.
pub(in crate::cli) fn renew_links(home: &Home) -> io::Result<()> {
    if links(home).is_dir() { relink(home) } else { Ok(()) }
}

fn relink(home: &Home) -> io::Result<()> {
    platform::create_private_folder(&links(home))?;
    stale_links(home).try_for_each(|(program, link)| platform::link_program(&program, &link))
}

/// Each program with its link, unless that leads to it or is a copy of it.
fn stale_links(home: &Home) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let programs = [env::current_exe().unwrap_or_default(), launch::daemon_program()];
    let links = ["debriefctl", "debriefd"].map(|name| links(home).join(program(name)));
    let state = |file: &Path| file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
    let pairs = programs.into_iter().zip(links);
    pairs.filter(move |(program, link)| program.is_absolute() && state(program) != state(link))
}

fn links(home: &Home) -> PathBuf {
    home.state_dir().join("bin")
}

fn program(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}
