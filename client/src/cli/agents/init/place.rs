//! The folders that settings are kept in, and which set-ups are there.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::originals::Originals;
use super::part::Part;
use super::{file, git, json, launcher};
use crate::Home;
use crate::cli::agents::known::{AGENTS, Agent};

/// Whom settings apply to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::cli::agents) enum Scope {
    /// Everyone who works on the project.
    Project,
    /// This user, in this project.
    Local,
    /// This user, in every project.
    User,
}

/// One agent's settings in one scope.
#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub(super) agent: &'static Agent,
    pub(super) scope: Scope,
}

pub(in crate::cli::agents) struct Place {
    /// The project's.
    pub(in crate::cli::agents) root: PathBuf,
    /// Empty if the user has none.
    pub(in crate::cli::agents) home: PathBuf,
    /// The folder that all worktrees of the repository share.
    git_folder: Option<PathBuf>,
    pub(super) originals: Originals,
}

impl Scope {
    pub(super) const IN_PROJECT: [Self; 2] = [Self::Project, Self::Local];
}

impl Setup {
    /// Every agent in each of these scopes.
    pub(super) fn all(scopes: &[Scope]) -> impl Iterator<Item = Self> {
        AGENTS.into_iter().flat_map(|agent| scopes.iter().map(move |&scope| Self { agent, scope }))
    }

    pub(super) fn command(self) -> String {
        let flag = match self.scope {
            Scope::Project => "",
            Scope::Local => " --local",
            Scope::User => " --user",
        };
        format!("`debriefctl init{flag} --agent {}`", self.agent.name)
    }
}

impl PartialEq for Setup {
    fn eq(&self, other: &Self) -> bool {
        (self.agent.name, self.scope) == (other.agent.name, other.scope)
    }
}

impl Place {
    pub(super) fn of_project(root: PathBuf, debrief: &Home) -> Self {
        let originals = Originals::new(debrief, &root);
        let git_folder = git::common_folder(&root);
        Self { root, home: env::home_dir().unwrap_or_default(), git_folder, originals }
    }

    pub(super) fn of_user(home: PathBuf, debrief: &Home) -> Self {
        let originals = Originals::new(debrief, &home);
        Self { root: home.clone(), home, git_folder: None, originals }
    }

    pub(super) fn is_in_git(&self) -> bool {
        self.git_folder.is_some()
    }

    /// The root, or for the root of a second worktree that of the first.
    pub(in crate::cli::agents) fn main_checkout(&self) -> &Path {
        let shared = self.git_folder.as_deref().filter(|folder| folder.ends_with(".git"));
        let main = shared.filter(|_| self.root.join(".git").is_file()).and_then(Path::parent);
        main.unwrap_or(&self.root)
    }

    /// What a JSON file would hold without a part. `None` if there would be no such file.
    pub(in crate::cli::agents) fn settings_without(&self, part: &Part) -> Option<Value> {
        let Ok(text) = file::read(&part.path) else { return Some(Value::Null) };
        let Ok(bare) = part.remove(text) else { return Some(Value::Null) };
        self.originals.recall(&part.target()).restore(bare).map(|text| json::value(&text))
    }

    /// The hooks come first. There are none if the agent has no settings in that scope.
    pub(super) fn parts(&self, Setup { agent, scope }: Setup) -> Vec<Part> {
        if scope != Scope::Project && !self.home.is_absolute() {
            return Vec::new();
        }
        let own = (agent.parts)(self, scope);
        if own.is_empty() || scope == Scope::User {
            return own;
        }
        let mut parts: Vec<Part> = own.into_iter().map(|part| self.confine(part)).collect();
        let is_local = scope == Scope::Local;
        // A skill that everyone gets must be committed, though a local set-up uses it too.
        let to_hide = parts.iter().filter(|part| is_local || part.is_skill());
        let excluded = to_hide.filter_map(|part| part.excluded_by(self.exclude_file()?));
        parts.extend(excluded.map(|part| part.wanted_if(is_local)).collect::<Vec<_>>());
        parts.extend(self.ignored_snapshots(scope));
        parts
    }

    pub(super) fn ignored_snapshots(&self, scope: Scope) -> Option<Part> {
        match scope {
            Scope::Project => Some(self.confine(Part::ignored_snapshots(&self.root))),
            Scope::Local => Some(Part::excluded_snapshots(self.exclude_file()?)),
            Scope::User => None,
        }
    }

    pub(super) fn hooks(&self, setup: Setup) -> Option<Part> {
        self.parts(setup).into_iter().next()
    }

    pub(super) fn has(&self, setup: Setup) -> bool {
        let text = self.hooks(setup).and_then(|hooks| file::read(&hooks.path).ok()?);
        text.is_some_and(|text| text.contains(launcher::HOOK))
    }

    /// Whether a folder lies strictly inside the project.
    pub(super) fn holds(&self, folder: &Path) -> bool {
        let bases = [self.root.as_path(), self.main_checkout()].map(dunce::canonicalize);
        bases.iter().flatten().any(|base| folder != base && folder.starts_with(base))
    }

    /// A path as its user would write it.
    pub(super) fn show(&self, path: &Path) -> String {
        let in_project = path.strip_prefix(&self.root).ok().filter(|_| self.root != self.home);
        match (in_project, path.strip_prefix(&self.home)) {
            (Some(relative), _) => relative.display().to_string(),
            (None, Ok(relative)) if relative != path => format!("~/{}", relative.display()),
            _ => path.display().to_string(),
        }
    }

    fn confine(&self, mut part: Part) -> Part {
        let mut checkouts = [self.root.as_path(), self.main_checkout()].into_iter();
        part.checkout = checkouts.find(|root| part.path.starts_with(root)).map(Path::to_owned);
        part
    }

    fn exclude_file(&self) -> Option<PathBuf> {
        Some(self.git_folder.as_ref()?.join("info/exclude"))
    }
}
