//! Building a trace's bundle from the store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use debrief_model::binding::{Basis, BoundSide};
use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::text::SOURCE_LIMIT;
use debrief_model::trace::Reference;
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::paths::OnDisk;
use debrief_system::platform::{Access, Stamp};
use globset::GlobSet;
use serde::Serialize;

use super::{BUNDLE_MTIME, BundlePaths, Contents, Copied, Entry, Index, Newest, metadata};
use crate::git::Ignores;
use crate::view::TraceView;
use crate::{source, trace_files};

/// Brings the bundle and the metadata up to date, unless they are someone else's or git's.
/// `between` is called before each file.
pub fn write(view: &TraceView, excluded: &GlobSet, between: fn()) -> Result<()> {
    let paths = BundlePaths::of(view);
    let Some((store, before)) = view
        .context
        .store
        .folder
        .check_format()?
        .and_then(|store| Some((store.clone(), paths.own_contents(&store)?)))
    else {
        return Ok(());
    };
    let git = view.context.git();
    if git.as_ref().is_some_and(|git| git.tracks(&paths.assets)) {
        return Ok(());
    }
    let (index, newest) = plan(view, excluded);
    let written =
        Writer { view, paths: &paths, between }.write(Contents { store, ..before }, &index, newest);
    // A folder that is being deleted needs no bundle.
    optional(written.and_then(|()| metadata::merge(view, git.as_ref())))
        .cannot("write the bundle in", &paths.assets.unchecked(paths.root))?;
    Ok(())
}

/// Deletes what the bundle has for a trace that is gone. Gives the folder, if that was all of it.
pub fn remove(view: &TraceView) -> Result<Option<RelPath>> {
    let paths = BundlePaths::of(view);
    let store = view.context.store.folder.check_format()?.unwrap_or_default();
    if paths.keyed.on_disk(paths.root).is_err()
        || paths.own_contents(&store).is_none_or(|contents| contents.store != store)
    {
        return Ok(None);
    }
    let (assets, is_shared) =
        (paths.assets.unchecked(paths.root), trace_files::shares_folder(paths.root, &view.path));
    if is_shared {
        optional(paths.index.on_disk(paths.root).and_then(fs::remove_file))
            .cannot("delete from", &assets)?;
        return Ok(None);
    }
    for folder in [&paths.snapshots, &paths.keyed] {
        optional(fs::remove_dir_all(folder.unchecked(paths.root))).cannot("delete", &assets)?;
    }
    // Whatever else is in it, such as recorded speech, is not Debrief's to delete.
    if fs::read_dir(&assets)
        .cannot("delete", &assets)?
        .flatten()
        .all(|entry| entry.file_name() == ".gitignore")
    {
        fs::remove_dir_all(&assets).cannot("delete", &assets)?;
    }
    Ok(Some(paths.assets))
}

/// What may be passed on of each step, and the newest version of each path.
pub(super) fn plan(view: &TraceView, excluded: &GlobSet) -> (Index, BTreeMap<RelPath, Newest>) {
    let (root, mut ignores) = (&view.context.root, Ignores::new(&view.context.root));
    let (mut index, mut newest, mut verdicts) =
        (Index::default(), BTreeMap::<_, Newest>::new(), BTreeMap::new());
    for (event, binding) in
        view.file.code_steps().filter_map(|event| Some((event, view.binding(event)?)))
    {
        let mut copy = |side: &BoundSide, reference: &Option<Reference>| {
            let (path, text) = (side.path.as_ref()?, side.text().ok()?);
            let is_private = *verdicts.entry(path.clone()).or_insert_with(|| {
                ignores.covers(path) || source::is_excluded(root, path, excluded)
            });
            if is_private {
                return None;
            }
            let is_working_file =
                !reference.as_ref()?.is_revision() && side.basis() != Basis::NoFile;
            if is_working_file && newest.get(path).is_none_or(|known| known.saved <= binding.saved)
            {
                newest.insert(path.clone(), Newest { text, saved: binding.saved });
            }
            Some(Copied { text, confidence: side.confidence() })
        };
        let (left, shown) = (
            binding.left.as_ref().and_then(|left| copy(left, &event.left)),
            copy(&binding.shown, &event.shows),
        );
        if left.is_some() || shown.is_some() {
            let entry = Entry { shown, left, range: binding.range };
            index.steps.extend(event.keys().map(|key| (key, entry.clone())));
        }
    }
    (index, newest)
}

struct Writer<'a> {
    view: &'a TraceView,
    paths: &'a BundlePaths<'a>,
    between: fn(),
}

impl Writer<'_> {
    fn write(
        &self,
        mut contents: Contents,
        index: &Index,
        newest: BTreeMap<RelPath, Newest>,
    ) -> io::Result<()> {
        let paths = self.paths;
        let ignore = self.prepare(&paths.assets.child(".gitignore"))?;
        if Stamp::at(&ignore).is_none() {
            disk::write_derived(&ignore, b"*\n", Access::Ordinary)?;
        }
        // The bundle is known as this store's before it has anything in it.
        let before = paths.json::<Contents>(&paths.contents);
        let is_shared = trace_files::shares_folder(paths.root, &self.view.path);
        let mut replaced = BTreeMap::new();
        for (path, version) in newest {
            let known = contents.newest.get(&path).copied();
            if !is_shared || known.is_none_or(|known| known.saved <= version.saved) {
                contents.newest.insert(path.clone(), version);
                replaced.insert(path, (known.map(|known| known.text), version.text));
            }
        }
        if before.as_ref() != Some(&contents) {
            self.save(&paths.contents, &contents)?;
        }
        for id in index.texts() {
            self.place(id, &paths.text(id), Some(id))?;
        }
        if paths.json::<Index>(&paths.index).as_ref() != Some(index) {
            self.save(&paths.index, index)?;
        }
        for (path, (old, new)) in replaced {
            match self.place(new, &paths.snapshots.join(&path), old) {
                // One step may name as a file what a later one names as a folder.
                Err(cause)
                    if matches!(
                        cause.kind(),
                        io::ErrorKind::NotADirectory | io::ErrorKind::IsADirectory
                    ) => {}
                placed => placed?,
            }
        }
        Ok(())
    }

    fn save(&self, path: &RelPath, value: &impl Serialize) -> io::Result<()> {
        disk::write_derived(&self.prepare(path)?, &serde_json::to_vec(value)?, Access::Ordinary)
    }

    /// Puts a text at `path`, over nothing but a file of Debrief's own or the text `old`.
    fn place(&self, id: ContentId, path: &RelPath, old: Option<ContentId>) -> io::Result<()> {
        let target = self.prepare(path)?;
        if let Some(existing) = Stamp::at(&target) {
            let held = disk::read(&target, SOURCE_LIMIT)
                .ok()
                .map(|contents| ContentId::of(&contents.bytes));
            if held == Some(id)
                || (existing.modified != BUNDLE_MTIME && (held.is_none() || held != old))
            {
                return Ok(());
            }
            fs::remove_file(&target)?;
        }
        // A snapshot that is damaged is reported by whatever reads it.
        let Ok(text) = self.view.context.store.text(id) else {
            return Ok(());
        };
        let plain = self.view.context.store.folder.plain_folder().join(id.to_string());
        let is_sound = Stamp::at(&plain).is_some_and(|stamp| {
            stamp.modified == BUNDLE_MTIME && stamp.size == text.content().len() as u64
        });
        let shared =
            if is_sound { Ok(()) } else { write_with_bundle_mtime(&plain, text.content()) };
        // A link cannot cross file systems, and not every file system has links.
        shared
            .and_then(|()| fs::hard_link(&plain, &target))
            .or_else(|_| write_with_bundle_mtime(&target, text.content()))
    }

    /// Makes the folders between the trace's own and `path`. The trace's own is never made.
    fn prepare(&self, path: &RelPath) -> io::Result<PathBuf> {
        (self.between)();
        let trace = self.view.path.on_disk(self.paths.root)?;
        let folder = trace.parent().unwrap_or(&trace);
        RelPath::below(folder, &path.unchecked(self.paths.root))
            .ok_or(io::ErrorKind::InvalidInput)?
            .prepare(folder)
    }
}

fn write_with_bundle_mtime(path: &Path, content: &str) -> io::Result<()> {
    let draft = disk::Draft::new(path, content.as_bytes(), Access::ReadOnly)?;
    draft.file.set_modified(
        SystemTime::UNIX_EPOCH + Duration::from_nanos(BUNDLE_MTIME.cast_unsigned()),
    )?;
    draft.replace(path)
}
