//! Which checkout a folder is in. Claude Code enters worktrees, and leaves its servers behind.

use std::fs;
use std::path::{Path, PathBuf};

/// Where Claude Code makes worktrees, below the main checkout.
const CLAUDE_WORKTREES: &str = ".claude/worktrees";

/// The root of the checkout that holds `place`, unless that is the checkout of `known`.
///
/// A submodule or a nested repository counts as a part of the checkout around it.
pub(super) fn other_checkout(known: &Path, place: &Path) -> Option<PathBuf> {
    let (known, place) = (real(known), real(place));
    let own = root(&known).unwrap_or(&known);
    match place.ancestors().find(|folder| *folder == own || is_linked(folder)) {
        Some(found) => (found != own).then(|| found.to_owned()),
        None => root(&place).map(Path::to_owned),
    }
}

/// The other worktrees that Claude Code has made for the project of `folder`.
pub(super) fn made_by_claude(folder: &Path) -> Vec<PathBuf> {
    let folder = real(folder);
    let listings = folder.ancestors().flat_map(|above| fs::read_dir(above.join(CLAUDE_WORKTREES)));
    let mut worktrees: Vec<_> = listings.flatten().flatten().map(|entry| entry.path()).collect();
    worktrees.retain(|worktree| is_linked(worktree) && !folder.starts_with(worktree));
    worktrees.sort();
    worktrees
}

fn root(place: &Path) -> Option<&Path> {
    place.ancestors().find(|folder| folder.join(".git").exists() || folder.join(".jj").exists())
}

/// Whether this is the root of a second git worktree, or of a second jj workspace.
fn is_linked(folder: &Path) -> bool {
    let link = Some(folder.join(".git")).filter(|link| link.is_file());
    let link = link.and_then(|link| fs::read_to_string(link).ok()).unwrap_or_default();
    let git_folder = link.trim_end().strip_prefix("gitdir: ");
    git_folder.is_some_and(|git_folder| folder.join(git_folder).join("commondir").exists())
        || folder.join(".jj/repo").is_file()
}

/// The nearest part of a path that exists, without symlinks.
fn real(path: &Path) -> PathBuf {
    path.ancestors()
        .find_map(|part| dunce::canonicalize(part).ok())
        .unwrap_or_else(|| path.to_owned())
}
