//! One thing that Debrief keeps in one file of an agent's.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use soft_canonicalize::soft_canonicalize;

use super::file::Unchanged;
use super::sealed::Sealed;
use super::{git, ignore, json, launcher, toml};

const BOM: &str = "\u{feff}";

/// A file's new text. `None` stands for no file.
pub(super) type Edited = Result<Option<String>, Unchanged>;

#[derive(Clone)]
pub(in crate::cli::agents) struct Part {
    pub(super) path: PathBuf,
    content: Content,
    /// One that is not wanted is taken out, if an earlier `init` put it in.
    pub(super) is_wanted: bool,
    /// What to tell the user of that.
    pub(super) note: Option<String>,
    /// The checkout that the file is in. Its links may be a stranger's.
    pub(super) checkout: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
enum Content {
    Hooks { entries: Vec<HookEntry>, is_versioned: bool },
    Server { keys: Vec<String>, server: Value, former: Value },
    TomlServer,
    Skill,
    Plugin(&'static str),
    IgnoredSnapshots,
    Excluded(String),
}

/// What goes into the list of one of an agent's events.
#[derive(Clone, PartialEq)]
pub(in crate::cli::agents) struct HookEntry {
    pub(super) event: &'static str,
    pub(super) value: Value,
    /// What the first release put there.
    pub(super) former: Value,
}

impl HookEntry {
    pub(in crate::cli::agents) fn new(event: &'static str, value: Value, former: Value) -> Self {
        Self { event, value, former }
    }

    pub(in crate::cli::agents) fn matching(mut self, tools: &str) -> Self {
        self.value["matcher"] = tools.into();
        self.formerly_matching(tools)
    }

    pub(in crate::cli::agents) fn formerly_matching(mut self, tools: &str) -> Self {
        self.former["matcher"] = tools.into();
        self
    }
}

/// What the agents' descriptions are made of.
impl Part {
    pub(in crate::cli::agents) fn hooks(path: PathBuf, entries: Vec<HookEntry>) -> Self {
        Self::new(path, Content::Hooks { entries, is_versioned: false })
    }

    /// In a file that must say `"version": 1`.
    pub(in crate::cli::agents) fn versioned_hooks(path: PathBuf, entries: Vec<HookEntry>) -> Self {
        Self::new(path, Content::Hooks { entries, is_versioned: true })
    }

    pub(in crate::cli::agents) fn server(path: PathBuf) -> Self {
        Self::server_with(path, None)
    }

    /// For an agent that starts its servers elsewhere than in the project.
    pub(in crate::cli::agents) fn server_in(path: PathBuf, folder: &str) -> Self {
        Self::server_with(path, Some(folder))
    }

    /// Names the object that holds a file's servers, if that is not `mcpServers`.
    pub(in crate::cli::agents) fn under(mut self, place: &[&str]) -> Self {
        if let Content::Server { keys, .. } = &mut self.content {
            *keys = place.iter().map(|key| (*key).to_owned()).collect();
        }
        self
    }

    pub(in crate::cli::agents) fn toml_server(path: PathBuf) -> Self {
        Self::new(path, Content::TomlServer)
    }

    pub(in crate::cli::agents) fn skill(path: PathBuf) -> Self {
        Self::new(path, Content::Skill)
    }

    /// In the folder that several agents read.
    pub(in crate::cli::agents) fn shared_skill(base: &Path) -> Self {
        Self::skill(base.join(".agents/skills/debrief/SKILL.md"))
    }

    pub(in crate::cli::agents) fn plugin(path: PathBuf, source: &'static str) -> Self {
        Self::new(path, Content::Plugin(source))
    }

    pub(in crate::cli::agents) fn wanted_if(self, is_wanted: bool) -> Self {
        Self { is_wanted, ..self }
    }

    pub(in crate::cli::agents) fn withheld_because(self, note: String) -> Self {
        Self { is_wanted: false, note: Some(note), ..self }
    }

    fn server_with(path: PathBuf, folder: Option<&str>) -> Self {
        let [server, former] = launcher::server_commands(folder)
            .map(|(command, args)| json!({"type": "stdio", "command": command, "args": args}));
        Self::new(path, Content::Server { keys: vec!["mcpServers".to_owned()], server, former })
    }

    fn new(path: PathBuf, content: Content) -> Self {
        Self { path, content, is_wanted: true, note: None, checkout: None }
    }
}

impl Part {
    pub(super) fn ignored_snapshots(root: &Path) -> Self {
        Self::new(root.join(".gitignore"), Content::IgnoredSnapshots)
    }

    pub(super) fn excluded_snapshots(exclude_file: PathBuf) -> Self {
        Self::new(exclude_file, Content::Excluded(format!("**/{}", ignore::SNAPSHOTS)))
    }

    /// The line that keeps this part's file out of commits, if it is in a checkout.
    pub(super) fn excluded_by(&self, exclude_file: PathBuf) -> Option<Self> {
        let target = self.target();
        let relative = target.strip_prefix(self.checkout.as_ref()?).ok()?.to_str()?;
        let relative = relative.replace(std::path::MAIN_SEPARATOR, "/");
        // A link could give it a name that git reads as a pattern.
        let is_plain = |letter: char| letter.is_alphanumeric() || "./-_".contains(letter);
        let pattern = relative.chars().all(is_plain).then(|| format!("**/{relative}"))?;
        Some(Self::new(exclude_file, Content::Excluded(pattern)))
    }

    /// The file itself, whether or not it exists, with no link on the way.
    pub(super) fn target(&self) -> PathBuf {
        soft_canonicalize(&self.path).unwrap_or_else(|_| self.path.clone())
    }

    /// The link that keeps the file from being written. The user's own, outside any checkout, are
    /// how dotfiles are kept. A clone's are followed only among its working files.
    pub(super) fn barring_link(&self) -> Option<&Path> {
        let checkout = self.checkout.as_ref()?;
        let mut inside = self.path.ancestors().take_while(|path| path != checkout);
        let link = inside.find(|path| path.is_symlink())?;
        let target = soft_canonicalize(&self.path).unwrap_or_default();
        let is_private = |name: &std::ffi::OsStr| {
            [".git", ".jj", ".debrief"].iter().any(|private| name.eq_ignore_ascii_case(private))
        };
        let is_among_files =
            target.strip_prefix(checkout).is_ok_and(|path| !path.iter().any(is_private));
        // Git reads no `.gitignore` through a link.
        (!is_among_files || self.content == Content::IgnoredSnapshots).then_some(link)
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.content == other.content && self.target() == other.target()
    }

    pub(super) fn is_skill(&self) -> bool {
        self.content == Content::Skill
    }

    pub(super) fn is_server(&self) -> bool {
        matches!(self.content, Content::Server { .. } | Content::TomlServer)
    }

    pub(super) fn name(&self) -> &'static str {
        match self.content {
            Content::Hooks { .. } => "hooks",
            Content::Server { .. } | Content::TomlServer => "MCP server",
            Content::Skill => "skill",
            Content::Plugin(_) => "hooks, MCP server",
            Content::IgnoredSnapshots => "snapshots ignored",
            Content::Excluded(_) => "kept out of commits",
        }
    }

    pub(super) fn add(&self, text: Option<String>) -> Edited {
        edit(text, |text| match &self.content {
            Content::Hooks { entries, is_versioned } => {
                json::add_hooks(text, *is_versioned, entries)
            }
            Content::Server { keys, server, former } => {
                json::add_server(text, keys, server, former)
            }
            Content::TomlServer => toml::add_server(text),
            Content::Skill => Sealed::SKILL.add(text),
            Content::Plugin(source) => Sealed::script(source).add(text),
            Content::IgnoredSnapshots if git::ignores_snapshots(&self.path) => Ok(text.to_owned()),
            Content::IgnoredSnapshots => Ok(ignore::Rule::FOR_SNAPSHOTS.add(text)),
            Content::Excluded(pattern) => Ok(ignore::Rule::local(pattern).add(text)),
        })
    }

    pub(super) fn remove(&self, text: Option<String>) -> Edited {
        edit(text, |text| match &self.content {
            Content::Hooks { .. } => json::remove_hooks(text),
            Content::Server { keys, .. } => json::remove_server(text, keys),
            Content::TomlServer => toml::remove_server(text),
            Content::Skill => Sealed::SKILL.remove(text),
            Content::Plugin(source) => Sealed::script(source).remove(text),
            Content::IgnoredSnapshots => Ok(ignore::Rule::FOR_SNAPSHOTS.remove(text)),
            Content::Excluded(pattern) => Ok(ignore::Rule::local(pattern).remove(text)),
        })
    }
}

/// To `change`, an absent file is an empty text. A file that it empties is deleted.
fn edit(text: Option<String>, change: impl Fn(&str) -> Result<String, Unchanged>) -> Edited {
    let whole = text.as_deref().unwrap_or_default();
    let (mark, body) = whole.split_at(if whole.starts_with(BOM) { BOM.len() } else { 0 });
    let new = change(body)?;
    Ok(if new == body { text } else { (!new.is_empty()).then(|| format!("{mark}{new}")) })
}
