//! Which sources git ignores or filters. Those are often secrets, and are never passed on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use debrief_model::path::RelPath;
use gix::worktree::stack::state::attributes;
use gix::worktree::stack::state::ignore::Source;
use gix::worktree::{Index, Stack};

use super::{Git, GitLocation};
use crate::source;

/// The rules of each repository in a workspace, as they were when first asked for.
pub struct Ignores<'a> {
    root: &'a Path,
    by_work_tree: HashMap<PathBuf, Option<Rules>>,
}

type Rule = fn(&mut Rules, &RelPath) -> Option<bool>;

struct Rules {
    repo: gix::Repository,
    index: Index,
    stack: Stack,
    attributes: Option<Stack>,
}

impl<'a> Ignores<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, by_work_tree: HashMap::new() }
    }

    /// Whether the file, or the one that it links to, is untracked and ignored.
    /// Where the rules cannot be read, every file is.
    pub fn covers(&mut self, path: &RelPath) -> bool {
        self.any_rule(path, Rules::ignores)
    }

    /// Whether git passes the file through a `filter`, as git-crypt's, so that its blobs may hold
    /// other text. Where the rules cannot be read, it does.
    pub fn is_filtered(&mut self, path: &RelPath) -> bool {
        self.any_rule(path, Rules::filters)
    }

    fn any_rule(&mut self, path: &RelPath, rule: Rule) -> bool {
        let named = path.unchecked(self.root);
        let linked = source::locate(self.root, path).ok().filter(|real| *real != named);
        [named].into_iter().chain(linked).any(|file| self.applies(rule, &file))
    }

    fn applies(&mut self, rule: Rule, file: &Path) -> bool {
        // The nearest repository decides: a workspace may hold several.
        let Some(work_tree) = file.ancestors().skip(1).find(|folder| folder.join(".git").exists())
        else {
            return false;
        };
        let rules =
            self.by_work_tree.entry(work_tree.to_owned()).or_insert_with(|| Rules::read(work_tree));
        let verdict = rules
            .as_mut()
            .zip(RelPath::below(work_tree, file))
            .and_then(|(rules, path)| rule(rules, &path));
        verdict.unwrap_or_else(|| GitLocation::find(work_tree).is_some())
    }
}

impl Rules {
    fn read(work_tree: &Path) -> Option<Self> {
        // The configuration is trusted for `core.excludesFile`. Matching patterns runs no program.
        let repo = super::options().open(work_tree).ok()?;
        let index = repo.index_or_empty().ok()?;
        let stack =
            repo.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped).ok()?.detach();
        Some(Self { repo, index, stack, attributes: None })
    }

    fn filters(&mut self, path: &RelPath) -> Option<bool> {
        has_filter(&self.repo, &mut self.attributes, path.as_str())
    }

    fn ignores(&mut self, path: &RelPath) -> Option<bool> {
        if self.index.entry_index_by_path(path.as_str().into()).is_ok() {
            return Some(false);
        }
        Some(
            self.stack
                .at_path(Path::new(path.as_str()), None, &self.repo.objects)
                .ok()?
                .is_excluded(),
        )
    }
}

impl Git<'_> {
    /// The same as [`Ignores::is_filtered`], for a file of this repository. jj runs no filters.
    pub(super) fn is_filtered(&self, path: &RelPath) -> bool {
        let attributes = &mut self.attributes.borrow_mut();
        !self.location.is_jj_store
            && has_filter(&self.repo, attributes, &self.location.full(path)).unwrap_or(true)
    }
}

fn has_filter(repo: &gix::Repository, stack: &mut Option<Stack>, path: &str) -> Option<bool> {
    if stack.is_none() {
        let (index, source) =
            (repo.index_or_empty().ok()?, attributes::Source::WorktreeThenIdMapping);
        *stack = Some(repo.attributes_only(&index, source).ok()?.detach());
    }
    names_filter(repo, stack.as_mut()?, Path::new(path))
}

pub(super) fn names_filter(repo: &gix::Repository, stack: &mut Stack, path: &Path) -> Option<bool> {
    let mut found = stack.selected_attribute_matches(["filter"]);
    stack.at_path(path, None, &repo.objects).ok()?.matching_attributes(&mut found);
    Some(found.iter_selected().any(|found| found.assignment.state.as_bstr().is_some()))
}
