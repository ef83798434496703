//! Finds the agent sessions of a workspace.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use debrief_proto::replay::AgentHomes;
use debrief_system::paths::Canonical;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::read::{Chat, Head, database};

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
        let file = candidates(self.root, &self.homes).find(|file| {
            Head::of_file(file).is_some_and(|head| !head.is_subagent() && self.owns(&head, file))
                && has_begun(file)
        });
        let written = file.as_deref().and_then(modified);
        let newer = self.in_databases().filter(|session| Some(session.updated) > written);
        let own = newer.filter(|session| (self.holds_folder)(&session.folder));
        own.max_by_key(|session| session.updated).map(|session| session.path).or(file)
    }

    /// The transcript of the session with this id.
    pub fn by_id(&self, id: &str) -> Option<PathBuf> {
        let is_it = |head: Head| !head.is_subagent() && head.session().is_some_and(|own| own == id);
        let listed = self.in_databases().find(|session| session.id == id);
        listed.map(|session| session.path).or_else(|| {
            candidates(self.root, &self.homes).find(|file| Head::of_file(file).is_some_and(is_it))
        })
    }

    /// Each of opencode's release channels has a database of its own.
    fn in_databases(&self) -> impl Iterator<Item = database::Listed> {
        let data = folder(&self.homes, &self.homes.xdg_data_home, ".local/share");
        let listing = data.into_iter().flat_map(|data| fs::read_dir(data.join("opencode")));
        let files = listing.flatten().flatten().filter_map(|it| it.path().canonical().ok());
        let files = files.filter(|file| database::is_database(file));
        files.flat_map(|file| database::sessions(&file).unwrap_or_default())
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
    let mut files = Vec::new();
    if let Some(claude) = folder(homes, &homes.claude_config_dir, ".claude") {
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
    if let Some(codex) = folder(homes, &homes.codex_home, ".codex") {
        files.extend(sessions(&codex.join("sessions"), 4, "rollout-"));
        files.extend(sessions(&codex.join("archived_sessions"), 4, "rollout-"));
    }
    if let Some(copilot) = folder(homes, &homes.copilot_home, ".copilot") {
        files.extend(sessions(&copilot.join("session-state"), 2, "events."));
    }
    if let Some(gemini) = folder(homes, &homes.gemini_cli_home, "").map(|it| it.join(".gemini")) {
        for project in fs::read_dir(gemini.join("tmp")).into_iter().flatten().flatten() {
            files.extend(sessions(&project.path().join("chats"), 1, "session-"));
        }
    }
    files.sort_by_cached_key(|file| Reverse(modified(file)));
    files.into_iter().filter_map(|file| file.canonical().ok())
}

/// The folder that the user has chosen, or else the usual one below the home folder.
fn folder(homes: &AgentHomes, chosen: &Option<String>, usual: &str) -> Option<PathBuf> {
    let home = || homes.home.as_ref().map(PathBuf::from).or_else(std::env::home_dir);
    chosen.as_ref().map(PathBuf::from).or_else(|| Some(home()?.join(usual)))
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|facts| facts.modified()).ok()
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
