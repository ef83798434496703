//! Finds the agent sessions of a workspace.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use debrief_proto::replay::AgentHomes;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::read::{Chat, Head};

/// A session of more bytes than this is taken to have a turn, without being read.
const SURELY_BEGUN: u64 = 256 << 10;
/// Claude Code cuts the name of a project's folder here, and adds a hash.
const CLAUDE_NAME_LIMIT: usize = 200;

/// Where the sessions of one workspace may be.
pub struct Sessions<'a> {
    pub root: &'a Path,
    pub homes: AgentHomes,
    /// Tells whether this is the workspace that a folder is in, and not one further up.
    pub holds_folder: &'a dyn Fn(&str) -> bool,
}

impl Sessions<'_> {
    /// The session that was last written. Subagents' do not count.
    pub fn latest(&self) -> Option<PathBuf> {
        candidates(self.root, &self.homes).find(|file| {
            Head::of_file(file).is_some_and(|head| !head.is_subagent() && self.owns(&head, file))
                && has_begun(file)
        })
    }

    /// The transcript of the session with this id.
    pub fn by_id(&self, id: &str) -> Option<PathBuf> {
        let is_it = |head: Head| !head.is_subagent() && head.session().is_some_and(|own| own == id);
        candidates(self.root, &self.homes).find(|file| Head::of_file(file).is_some_and(is_it))
    }

    fn owns(&self, head: &Head, file: &Path) -> bool {
        let Some(hash) = head.folder_hash() else {
            return head.folder().is_some_and(self.holds_folder);
        };
        let marker = file.ancestors().nth(2).map(|project| project.join(".project_root"));
        let named = || marker.and_then(|path| fs::read_to_string(path).ok());
        hash == hex::encode(Sha256::digest(self.root.as_os_str().as_encoded_bytes()))
            || named().is_some_and(|own| (self.holds_folder)(own.trim()))
    }
}

/// The files that may be sessions of this workspace, newest first.
fn candidates(root: &Path, homes: &AgentHomes) -> impl Iterator<Item = PathBuf> {
    let given = |folder: &Option<String>| folder.as_ref().map(PathBuf::from);
    let home = given(&homes.home).or_else(std::env::home_dir);
    let under =
        |own: Option<PathBuf>, usual: &str| own.or_else(|| Some(home.as_ref()?.join(usual)));
    let mut files = Vec::new();
    if let Some(claude) = under(given(&homes.claude_config_dir), ".claude") {
        let units =
            root.to_string_lossy().encode_utf16().take(CLAUDE_NAME_LIMIT).collect::<Vec<_>>();
        let plain = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
        let name: Vec<u8> = units.into_iter().map(|unit| plain(unit).unwrap_or(b'-')).collect();
        let projects = fs::read_dir(claude.join("projects")).into_iter().flatten().flatten();
        for project in
            projects.filter(|each| each.file_name().as_encoded_bytes().starts_with(&name))
        {
            files.extend(sessions(&project.path(), 1, ""));
        }
    }
    if let Some(codex) = under(given(&homes.codex_home), ".codex") {
        files.extend(sessions(&codex.join("sessions"), 4, "rollout-"));
        files.extend(sessions(&codex.join("archived_sessions"), 4, "rollout-"));
    }
    if let Some(gemini) =
        under(given(&homes.gemini_cli_home).map(|own| own.join(".gemini")), ".gemini")
    {
        for project in fs::read_dir(gemini.join("tmp")).into_iter().flatten().flatten() {
            files.extend(sessions(&project.path().join("chats"), 1, "session-"));
        }
    }
    files.sort_by_cached_key(|file| {
        Reverse(file.metadata().and_then(|facts| facts.modified()).ok())
    });
    files.into_iter().filter_map(|file| file.canonicalize().ok())
}

fn sessions(folder: &Path, depth: usize, prefix: &str) -> Vec<PathBuf> {
    let is_session = |name: &str| {
        let is_older = !prefix.is_empty() && name.ends_with(".json");
        name.starts_with(prefix)
            && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst") || is_older)
    };
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    let named = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_session));
    named.map(walkdir::DirEntry::into_path).collect()
}

/// Passes over a session that was only started, but never one that cannot be understood.
fn has_begun(file: &Path) -> bool {
    let is_empty = || {
        let list = Chat::of_file(file, &|_, _| {}).and_then(|mut chat| chat.turns());
        list.is_ok_and(|list| list.turns.is_empty() && list.warnings.is_empty())
    };
    file.metadata().is_ok_and(|facts| facts.len() > SURELY_BEGUN) || !is_empty()
}
