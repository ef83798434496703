//! Which files differ from a commit. No filter driver or monitor runs, and nothing is written.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use debrief_model::error::Result;
use debrief_model::trace::layout::DEBRIEF;
use debrief_system::failure::Failed;
use gix::bstr::{BStr, BString};
use gix::filter::plumbing::Pipeline;
use gix::status::plumbing::index_as_worktree::traits::{FastEq, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree::{Change, Context, EntryStatus, Options, Recorder};
use gix::worktree::stack::state::attributes::Source;
use gix::{ObjectId, Repository};

use super::{Git, Trees};

/// Both lists are sorted, start from the root of the work tree, and leave out every `.debrief/`.
impl Git<'_> {
    /// The tracked files that differ between `commit` and the index, or between that and the disk.
    pub fn changed_files(&self, commit: ObjectId) -> Result<Vec<String>> {
        self.list(|repo| tracked_changes(repo, commit))
    }

    /// The files that git neither tracks nor ignores. Other repositories are not entered.
    pub fn untracked_files(&self) -> Result<Vec<String>> {
        self.list(untracked)
    }

    fn list(
        &self,
        find: impl FnOnce(&Repository) -> gix::Result<BTreeSet<BString>>,
    ) -> Result<Vec<String>> {
        // The configuration is trusted for its lists of ignores and attributes.
        let work_tree = &self.location.work_tree;
        let repo = super::options().open(work_tree).cannot("open the repository at", work_tree)?;
        let paths = find(&repo).cannot("read the status of", work_tree)?;
        let paths = paths.iter().map(BString::to_string);
        Ok(paths.filter(|path| !path.split('/').any(|part| part == DEBRIEF)).collect())
    }
}

fn tracked_changes(repo: &Repository, commit: ObjectId) -> gix::Result<BTreeSet<BString>> {
    let index = repo.index_or_empty()?;
    let mut paths = unstaged(repo, &index)?;
    let tree = repo.find_commit(commit)?.tree_id()?.detach();
    let staged = Trees::new(repo).staged(Some(tree), &index)?;
    paths.extend(staged.keys().map(|path| path.bytes().into()));
    Ok(paths)
}

fn untracked(repo: &Repository) -> gix::Result<BTreeSet<BString>> {
    use gix::dir::entry::{Kind, Status};
    use gix::dir::walk::{EmissionMode, delegate::Collect};

    let options = repo.dirwalk_options()?.emit_untracked(EmissionMode::Matching);
    let (index, mut found) = (repo.index_or_empty()?, Collect::default());
    repo.dirwalk(&index, None::<&BStr>, &AtomicBool::new(false), options, &mut found)?;
    let entries = found.unorded_entries.into_iter().map(|(entry, _)| entry);
    let files = entries.filter(|entry| {
        entry.status == Status::Untracked
            && matches!(entry.disk_kind, Some(Kind::File | Kind::Symlink))
    });
    Ok(files.map(|entry| entry.rela_path).collect())
}

/// Git's own conversions, such as that of line endings, and none by a program.
pub(super) fn conversion_without_drivers(repo: &Repository) -> gix::Result<Pipeline> {
    let mut options = gix::filter::Pipeline::options(repo)?;
    options.drivers.clear();
    options.crlf_roundtrip_check = gix::filter::plumbing::pipeline::CrlfRoundTripCheck::Skip;
    Ok(Pipeline::new(Default::default(), repo.object_hash(), options))
}

fn unstaged(repo: &Repository, index: &gix::index::State) -> gix::Result<BTreeSet<BString>> {
    let Some(work_tree) = repo.workdir() else {
        return Ok(BTreeSet::new());
    };
    let mut attributes = repo.attributes_only(index, Source::WorktreeThenIdMapping)?;
    let mut changes = Recorder::default();
    gix::status::plumbing::index_as_worktree(
        index,
        work_tree,
        &mut changes,
        FastEq,
        SkipSubmodules,
        repo.objects.clone().into_arc().map_err(gix::Error::from_error)?,
        &mut gix::progress::Discard,
        Context {
            pathspec: gix::pathspec::Search::from_specs([], None, work_tree)?,
            stack: (*attributes).clone(),
            filter: conversion_without_drivers(repo)?,
            should_interrupt: &AtomicBool::new(false),
        },
        Options {
            fs: repo.filesystem_options()?,
            stat: repo.stat_options()?,
            ..Options::default()
        },
    )?;

    let mut filter = attributes.selected_attribute_matches(["filter"]);
    let mut paths = BTreeSet::new();
    for record in changes.records {
        let is_change = match record.status {
            EntryStatus::NeedsUpdate(_) => false,
            // Without its driver, a filtered file (LFS, git-crypt) never equals its blob.
            // Its size is all that there is to go by; git zeroes that in the index when in doubt.
            EntryStatus::Change(Change::Modification { executable_bit_changed: false, .. }) => {
                attributes.at_entry(record.relative_path, None)?.matching_attributes(&mut filter);
                let is_filtered =
                    filter.iter_selected().any(|found| found.assignment.state.as_bstr().is_some());
                let on_disk =
                    work_tree.join(gix::path::from_bstr(record.relative_path)?).symlink_metadata();
                let size = record.entry.stat.size;
                !is_filtered || (size != 0 && !on_disk.is_ok_and(|file| file.len() as u32 == size))
            }
            _ => true,
        };
        if is_change {
            paths.insert(record.relative_path.to_owned());
        }
    }
    Ok(paths)
}

/// No step in a submodule can be pinned, so what its work tree holds does not matter.
#[derive(Clone)]
struct SkipSubmodules;

impl SubmoduleStatus for SkipSubmodules {
    type Output = ();

    fn status(&mut self, _: &gix::index::Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(None)
    }
}
