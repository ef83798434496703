//! Taking out of Debrief's own bundles what is no longer wanted there.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::trace::layout;
use debrief_system::disk::{self, DRAFT_PREFIX};
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{Access, Stamp};
use walkdir::WalkDir;

use super::{BUNDLE_MTIME, BundlePaths, Contents, Index};
use crate::trace_files;

/// A bundle that was built from this store.
pub struct OwnBundle<'a> {
    paths: BundlePaths<'a>,
    contents: Contents,
}

impl<'a> OwnBundle<'a> {
    /// Those of a workspace, whether or not their traces are still there.
    pub fn all(root: &'a Path, store: &str) -> Vec<Self> {
        let own = |paths: BundlePaths<'a>| {
            let contents = paths.json::<Contents>(&paths.contents)?;
            (contents.store == store).then_some(Self { paths, contents })
        };
        everywhere(root).filter_map(own).collect()
    }

    /// Has `discard` delete all but what the index of a kept trace names, of the kept texts.
    pub fn tidy(
        self,
        keeps_trace: &dyn Fn(&RelPath) -> bool,
        keeps_text: &dyn Fn(ContentId) -> bool,
        dry_run: bool,
        discard: &mut dyn FnMut(&Path) -> Result<()>,
    ) -> Result<()> {
        let Self { paths, mut contents } = self;
        let (root, keyed) = (paths.root, paths.keyed.unchecked(paths.root));
        let save = |file: &RelPath, json: serde_json::Result<Vec<u8>>| {
            let place = file.unchecked(root);
            disk::write(&place, &json.cannot("write", &place)?, Access::Ordinary)
                .cannot("write", &place)
        };
        let entries = fs::read_dir(&keyed).cannot("read", &keyed)?.flatten();
        let names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
        let (mut named, mut is_in_use) = (HashSet::new(), false);
        for name in &names {
            let Some(trace) = name.strip_suffix(".json").filter(|it| layout::is_trace_name(it))
            else {
                continue;
            };
            let file = paths.keyed.child(name);
            if !keeps_trace(&paths.assets.sibling(trace)) {
                discard(&file.unchecked(root))?;
                continue;
            }
            is_in_use = true;
            let (mut index, mut has_changed) = (paths.json::<Index>(&file), false);
            for entry in index.iter_mut().flat_map(|index| index.steps.values_mut()) {
                for side in [&mut entry.left, &mut entry.shown] {
                    has_changed |= side.take_if(|copied| !keeps_text(copied.text)).is_some();
                    named.extend(side.map(|copied| copied.text));
                }
            }
            if has_changed && !dry_run {
                save(&file, serde_json::to_vec(&index))?;
            }
        }
        for name in &names {
            let id = name.strip_suffix(".txt").and_then(|id| id.parse().ok());
            if id.is_some_and(|id| !named.contains(&id)) || name.starts_with(DRAFT_PREFIX) {
                discard(&keyed.join(name))?;
            }
        }
        let stale: Vec<_> =
            contents.newest.extract_if(.., |_, newest| !named.contains(&newest.text)).collect();
        for (path, newest) in &stale {
            let file = paths.snapshots.join(path);
            let is_as_written = |place: &std::path::PathBuf| {
                Stamp::at(place).is_some_and(|stamp| stamp.modified == BUNDLE_MTIME)
                    || paths.hash(&file) == Some(newest.text)
            };
            file.on_disk(root).ok().filter(is_as_written).map_or(Ok(()), |it| discard(&it))?;
        }
        if !is_in_use {
            discard(&paths.contents.unchecked(root))?;
        }
        if dry_run || (is_in_use && stale.is_empty()) {
            return Ok(());
        }
        if is_in_use {
            save(&paths.contents, serde_json::to_vec(&contents))?;
        }
        for folder in [&paths.snapshots, &paths.keyed].map(|folder| folder.unchecked(root)) {
            let inside = WalkDir::new(folder).follow_root_links(false).contents_first(true);
            // Only empty folders go.
            inside.into_iter().flatten().for_each(|entry| drop(fs::remove_dir(entry.path())));
        }
        Ok(())
    }
}

/// The copies of a source in bundles. With `foreign_only`, less those that Debrief wrote.
pub fn copies_of(root: &Path, path: &RelPath, foreign_only: bool) -> Vec<RelPath> {
    let folders = everywhere(root).flat_map(|it| [it.assets.sibling("snapshots"), it.snapshots]);
    let is_listed = |copy: &RelPath| {
        Stamp::at(&copy.unchecked(root))
            .is_some_and(|stamp| !foreign_only || stamp.modified != BUNDLE_MTIME)
    };
    folders.map(|folder| folder.join(path)).filter(is_listed).collect()
}

/// Each place in a workspace at which there could be a bundle.
fn everywhere(root: &Path) -> impl Iterator<Item = BundlePaths<'_>> {
    let mut folders = Vec::new();
    trace_files::scan(root, &layout::debrief_folder(), &mut |folder| {
        folders.extend(RelPath::below(root, folder));
    });
    folders.into_iter().map(move |folder| BundlePaths::beside(root, &folder.child("trace.jsonl")))
}
