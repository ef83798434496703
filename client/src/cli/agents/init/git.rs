//! What `init` asks of git. None of it reads the index, or runs a program that the repository names.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{ignore, launcher};

/// The folder that all worktrees of a repository share.
pub(super) fn common_folder(root: &Path) -> Option<PathBuf> {
    let folder = ask(root, &["rev-parse", "--git-common-dir"])?;
    dunce::canonicalize(root.join(folder.trim_end_matches(['\r', '\n']))).ok()
}

/// Whether the folder of this `.gitignore` needs no rule for snapshots. That of a local set-up does
/// not count, since teammates lack it.
pub(super) fn ignores_snapshots(ignore_file: &Path) -> bool {
    let snapshot = ".debrief/replay/any-trace/.assets/snapshots/any-file";
    let folder = ignore_file.parent().unwrap_or(ignore_file);
    let check = |option| ask(folder, &["check-ignore", option, "--no-index", snapshot]);
    let is_local = |rule: String| rule.contains(&format!(":**/{}\t", ignore::SNAPSHOTS));
    check("--quiet").is_some() && !check("--verbose").is_some_and(is_local)
}

/// Whether the last commit has Debrief's hooks in this file.
pub(super) fn has_committed_hooks(root: &Path, file: &Path) -> bool {
    let file = file.strip_prefix(root).unwrap_or(file);
    let text = ask(
        root,
        &[
            "cat-file",
            "blob",
            &format!("HEAD:./{}", file.display()).replace(std::path::MAIN_SEPARATOR, "/"),
        ],
    );
    text.is_some_and(|text| text.contains(launcher::HOOK))
}

fn ask(folder: &Path, words: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        git.env_remove(name);
    }
    git.current_dir(folder).env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    let output = git.args(["-c", "core.fsmonitor=false"]).args(words).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
