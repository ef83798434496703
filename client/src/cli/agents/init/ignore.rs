//! The line in `.gitignore` that keeps snapshots out of commits.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

/// It marks the pattern as `init`'s, so that one written by the user is never removed.
const HEADING: &str = "# Debrief's snapshots";
const PATTERN: &str = ".debrief/**/.assets/**";

pub(super) fn add(file: &Path, text: &str) -> String {
    if text.lines().any(|line| line.trim_end() == PATTERN) || is_covered(file) {
        return text.to_owned();
    }
    let end = line_ending(text);
    if text.is_empty() || text.ends_with('\n') {
        format!("{text}{HEADING}{end}{PATTERN}{end}")
    } else {
        format!("{text}{end}{HEADING}{end}{PATTERN}")
    }
}

pub(super) fn remove(text: &str) -> String {
    let end = line_ending(text);
    let text = text.strip_suffix(&format!("{end}{HEADING}{end}{PATTERN}")).unwrap_or(text);
    text.replace(&format!("{HEADING}{end}{PATTERN}{end}"), "")
}

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Asks git, which then reads no index and so runs no program that the repository names.
fn is_covered(file: &Path) -> bool {
    let mut git = Command::new("git");
    git.current_dir(file.parent().unwrap_or(file));
    git.args(["-c", "core.fsmonitor=false", "check-ignore", "--quiet", "--no-index"]);
    git.arg(".debrief/replay/any-trace/.assets/snapshots/any-file");
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        git.env_remove(name);
    }
    git.stdin(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
