//! The folder that a tool call is about.

use std::path::{Path, PathBuf};

use super::worktree;

/// What a call says of where it is made.
pub(super) struct Origin {
    /// The model's own word.
    pub(super) workspace: Option<PathBuf>,
    /// The caller's current folder, from the `before-tool` hook.
    pub(super) agent_folder: Option<PathBuf>,
    /// Without that hook, the folder of Claude Code's session. A subagent may be elsewhere.
    pub(super) session_folder: Option<PathBuf>,
}

/// The folder for a call that names `files`, on a server that was started in `start`.
pub(super) fn choose(start: &Path, origin: Origin, files: &[&str]) -> Result<PathBuf, String> {
    let Origin { workspace, agent_folder, session_folder } = origin;
    let current = agent_folder.as_ref().or(session_folder.as_ref());
    let moved = current.and_then(|current| worktree::other_checkout(start, current));
    let mut folder = moved.unwrap_or_else(|| start.to_owned());
    match workspace {
        Some(workspace) => folder = folder.join(workspace).components().collect(),
        None if session_folder.is_some() => folder = subagent_or_session(folder, files)?,
        None => {}
    }
    for file in files {
        if let Some(other) = worktree::other_checkout(&folder, &folder.join(file)) {
            return Err(format!(
                "{file} is in another checkout than {}.\nTo show this checkout's file, give its \
                 relative path. To record in that one, give `workspace`: {}",
                folder.display(),
                other.display(),
            ));
        }
    }
    Ok(folder)
}

/// Where a subagent could be the caller, an absolute path decides, or else the model is asked. A
/// guess could record another checkout's text.
fn subagent_or_session(session: PathBuf, files: &[&str]) -> Result<PathBuf, String> {
    let worktrees = worktree::made_by_claude(&session);
    if let Some(file) = files.iter().map(Path::new).find(|file| file.is_absolute()) {
        let other = worktree::other_checkout(&session, file);
        return Ok(other.filter(|other| worktrees.contains(other)).unwrap_or(session));
    }
    if worktrees.is_empty() {
        return Ok(session);
    }
    let choices = [&session].into_iter().chain(&worktrees);
    let choices: String = choices.map(|choice| format!("\n{}", choice.display())).collect();
    Err(format!(
        "Debrief cannot tell which checkout you work in. Call this again with `workspace` set to \
         your working directory, and do so in later calls too. It may be:{choices}\n\
         The user can end the need for this by running `debriefctl init`."
    ))
}
