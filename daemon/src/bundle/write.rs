//! Building a trace's bundle from the store.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use globset::GlobSet;
use serde::Serialize;

use super::{Contents, Copied, Entry, Index, Newest, Places, UNTOUCHED, metadata};
use crate::bind::{Basis, Side};
use crate::digest::ContentId;
use crate::error::{Failed, Result, optional};
use crate::git::Ignores;
use crate::path::RelPath;
use crate::platform::{Access, Stamp};
use crate::text::SOURCE_LIMIT;
use crate::trace::layout;
use crate::trace::{Reference, Target};
use crate::workspace::View;
use crate::{disk, source};

/// Brings the bundle and the metadata up to date, unless they are someone else's or git's.
/// `between` is called before each file.
pub(crate) fn write(view: &View, excluded: &GlobSet, between: fn()) -> Result<()> {
    let places = Places::of(view);
    let Some((store, before)) = view
        .ground
        .store
        .folder
        .check_format()?
        .and_then(|store| Some((store.clone(), places.own_contents(&store)?)))
    else {
        return Ok(());
    };
    let git = view.ground.git();
    if git.as_ref().is_some_and(|git| git.tracks(&places.assets)) {
        return Ok(());
    }
    let (index, newest) = plan(view, excluded);
    let written = Writer { view, places: &places, between }.write(
        Contents { store, ..before },
        &index,
        newest,
    );
    // A folder that is being deleted needs no bundle.
    optional(written.and_then(|()| metadata::merge(view, git.as_ref())))
        .cannot("write the bundle in", &places.assets.unchecked(places.root))?;
    Ok(())
}

/// Deletes what the bundle has for a trace that is gone. Gives the folder, if that was all of it.
pub(crate) fn remove(view: &View) -> Result<Option<RelPath>> {
    let places = Places::of(view);
    let store = view.ground.store.folder.check_format()?.unwrap_or_default();
    if places.keyed.on_disk(places.root).is_err()
        || places.own_contents(&store).is_none_or(|contents| contents.store != store)
    {
        return Ok(None);
    }
    let (assets, is_shared) =
        (places.assets.unchecked(places.root), layout::shares_folder(places.root, &view.path));
    if is_shared {
        optional(places.index.on_disk(places.root).and_then(fs::remove_file))
            .cannot("delete from", &assets)?;
        return Ok(None);
    }
    for folder in [&places.snapshots, &places.keyed] {
        optional(fs::remove_dir_all(folder.unchecked(places.root))).cannot("delete", &assets)?;
    }
    // Whatever else is in it, such as recorded speech, is not Debrief's to delete.
    if fs::read_dir(&assets)
        .cannot("delete", &assets)?
        .flatten()
        .all(|entry| entry.file_name() == ".gitignore")
    {
        fs::remove_dir_all(&assets).cannot("delete", &assets)?;
    }
    Ok(Some(places.assets))
}

/// What may be passed on of each step, and the newest version of each path.
pub(super) fn plan(view: &View, excluded: &GlobSet) -> (Index, BTreeMap<RelPath, Newest>) {
    let (root, mut ignores) = (&view.ground.root, Ignores::new(&view.ground.root));
    let (mut index, mut newest, mut verdicts) =
        (Index::default(), BTreeMap::<_, Newest>::new(), BTreeMap::new());
    for (event, binding) in
        view.file.code_steps().filter_map(|event| Some((event, view.binding(event)?)))
    {
        let mut copy = |side: &Side, reference: &Option<Reference>| {
            let (path, text) = (side.path.as_ref()?, side.text().ok()?);
            let is_private = *verdicts.entry(path.clone()).or_insert_with(|| {
                ignores.covers(path) || source::is_excluded(root, path, excluded)
            });
            if is_private {
                return None;
            }
            let is_working_file = !matches!(reference.as_ref()?.target, Target::Revision(_))
                && side.basis != Basis::NoFile;
            if is_working_file && newest.get(path).is_none_or(|known| known.saved <= binding.saved)
            {
                newest.insert(path.clone(), Newest { text, saved: binding.saved });
            }
            Some(Copied { text, confidence: side.confidence })
        };
        let (left, shown) = (
            binding.left.as_ref().and_then(|left| copy(left, &event.left)),
            copy(&binding.shown, &event.shows),
        );
        if left.is_some() || shown.is_some() {
            let entry = Entry { shown, left, range: binding.range };
            index
                .steps
                .extend([event.key].into_iter().chain(event.alias).map(|key| (key, entry.clone())));
        }
    }
    (index, newest)
}

struct Writer<'a> {
    view: &'a View,
    places: &'a Places<'a>,
    between: fn(),
}

impl Writer<'_> {
    fn write(
        &self,
        mut contents: Contents,
        index: &Index,
        newest: BTreeMap<RelPath, Newest>,
    ) -> io::Result<()> {
        let places = self.places;
        let ignore = self.prepare(&places.assets.child(".gitignore"))?;
        if Stamp::at(&ignore).is_none() {
            disk::write_derived(&ignore, b"*\n", Access::Ordinary)?;
        }
        // The bundle is known as this store's before it has anything in it.
        let before = places.json::<Contents>(&places.contents);
        let is_shared = layout::shares_folder(places.root, &self.view.path);
        let mut replaced = BTreeMap::new();
        for (path, version) in newest {
            let known = contents.newest.get(&path).copied();
            if !is_shared || known.is_none_or(|known| known.saved <= version.saved) {
                contents.newest.insert(path.clone(), version);
                replaced.insert(path, (known.map(|known| known.text), version.text));
            }
        }
        if before.as_ref() != Some(&contents) {
            self.save(&places.contents, &contents)?;
        }
        for id in index.texts() {
            self.place(id, &places.text(id), Some(id))?;
        }
        if places.json::<Index>(&places.index).as_ref() != Some(index) {
            self.save(&places.index, index)?;
        }
        for (path, (old, new)) in replaced {
            match self.place(new, &places.snapshots.join(&path), old) {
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
                || (existing.modified != UNTOUCHED && (held.is_none() || held != old))
            {
                return Ok(());
            }
            fs::remove_file(&target)?;
        }
        // A snapshot that is damaged is reported by whatever reads it.
        let Ok(text) = self.view.ground.store.text(id) else {
            return Ok(());
        };
        let plain = self.view.ground.store.folder.plain_folder().join(id.to_string());
        let is_sound = Stamp::at(&plain).is_some_and(|stamp| {
            stamp.modified == UNTOUCHED && stamp.size == text.content().len() as u64
        });
        let shared = if is_sound { Ok(()) } else { write_untouched(&plain, text.content()) };
        // A link cannot cross file systems, and not every file system has links.
        shared
            .and_then(|()| fs::hard_link(&plain, &target))
            .or_else(|_| write_untouched(&target, text.content()))
    }

    /// Makes the folders between the trace's own and `path`. The trace's own is never made.
    fn prepare(&self, path: &RelPath) -> io::Result<PathBuf> {
        (self.between)();
        let trace = self.view.path.on_disk(self.places.root)?;
        let folder = trace.parent().unwrap_or(&trace);
        RelPath::below(folder, &path.unchecked(self.places.root))
            .ok_or(io::ErrorKind::InvalidInput)?
            .prepare(folder)
    }
}

fn write_untouched(path: &Path, content: &str) -> io::Result<()> {
    let draft = disk::draft(path, content.as_bytes(), Access::ReadOnly)?;
    draft
        .as_file()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_nanos(UNTOUCHED.cast_unsigned()))?;
    draft.persist(path)?;
    Ok(())
}
