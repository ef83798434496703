//! Writing a vanished trace back from the store's copy.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::path::Path;

use debrief_proto::Warning;
use debrief_proto::upkeep::{Restored, VanishedTrace};
use jiff::Timestamp;

use super::Upkeep;
use super::census::{Census, Holding, describe_vanished};
use crate::disk;
use crate::error::{self, Error, ErrorKind, Failed, Result};
use crate::path::RelPath;
use crate::platform::{Access, Stamp};
use crate::store::{Change, Record, Subject};
use crate::trace::layout;
use crate::workspace::Opened;

const LISTED: &str = "`debriefctl restore` lists the traces that can be brought back.";

impl Upkeep<'_> {
    /// The traces that can be restored here, less those that live on under another name.
    pub(crate) fn vanished(&self) -> Result<Vec<VanishedTrace>> {
        self.settle();
        let census = self.census()?;
        let living = census.traces().filter(|(subject, _)| {
            subject.scope == self.ground.scope && !self.has_vanished(subject)
        });
        let living: HashSet<_> = living.filter_map(|(_, holding)| holding.version).collect();
        let mut lost = self.restorable(&census);
        lost.retain(|(_, holding)| holding.version.is_none_or(|own| !living.contains(&own)));
        let describe = |(subject, holding): (_, &Holding)| {
            describe_vanished(subject, holding.gone.unwrap_or_else(Timestamp::now))
        };
        Ok(lost.into_iter().map(describe).collect())
    }

    pub(crate) fn restore(&self, opened: &Opened, asked: &str) -> Result<Restored> {
        self.settle();
        let census = self.census()?;
        let (subject, holding) = self.choose(&census, opened, asked)?;
        let (root, trace) = (&self.ground.root, &subject.path);
        let mut restored = Restored { name: layout::name(trace), ..Restored::default() };
        let blobs = &self.folder().blobs;
        let read = |id| blobs.get(id).cannot("read", &blobs.path(id));
        let copy = holding.copy().map(read).transpose()?.unwrap_or_default();
        if subject.scope != self.ground.scope {
            self.inherit(subject)?;
        }
        // The trace comes last, so that it is never seen without its pin.
        for (name, id) in holding.files.iter().filter(|(name, _)| *name != trace.file_name()) {
            let Some(name) = RelPath::parse(name) else { continue };
            let file = trace.sibling(name.file_name());
            match read(*id).and_then(|bytes| create(root, &file, &bytes)) {
                Ok(true) => restored.files.push(file.to_string()),
                Ok(false) => {}
                Err(error) => restored
                    .warnings
                    .push(Warning::new("not-restored", format!("{file} is lost: {error}."))),
            }
        }
        if !create(root, trace, &copy)? {
            return Err(is_there(trace));
        }
        restored.files.push(trace.to_string());
        let view = opened.workspace.capture(trace)?;
        if holding.version.is_some() && holding.version != view.file.version() {
            restored.warnings.push(Warning::new(
                "older-copy",
                "The trace was deleted just after its last write, which this copy lacks.",
            ));
        }
        Ok(restored)
    }

    /// For each path that is free here, the trace that last had it. The last to go is first.
    fn restorable<'c>(&self, census: &'c Census) -> Vec<(&'c Subject, &'c Holding)> {
        let own = &self.ground.scope;
        let is_orphan = |subject: &Subject| {
            subject.scope.workspace == own.workspace
                && self.root_of(&subject.scope).is_some_and(|root| !root.exists())
        };
        let mut lost: Vec<_> = census
            .traces()
            .filter(|(subject, holding)| {
                holding.copy().is_some()
                    && (subject.scope == *own || is_orphan(subject))
                    && Stamp::at(&subject.path.unchecked(&self.ground.root)).is_none()
            })
            .collect();
        lost.sort_by_key(|(subject, holding)| {
            (Reverse(holding.gone.unwrap_or(Timestamp::MAX)), &subject.path)
        });
        let mut taken = HashSet::new();
        lost.retain(|(subject, _)| taken.insert(&subject.path));
        lost
    }

    fn choose<'c>(
        &self,
        census: &'c Census,
        opened: &Opened,
        asked: &str,
    ) -> Result<(&'c Subject, &'c Holding)> {
        let root = &self.ground.root;
        let places = [&opened.folder, root]
            .map(|base| RelPath::parse_in(root, &base.join(asked).to_string_lossy()));
        let fits = |trace: &RelPath| {
            layout::name(trace) == asked.strip_suffix(".jsonl").unwrap_or(asked)
                || places
                    .iter()
                    .flatten()
                    .any(|place| place == trace || Some(place) == trace.parent().as_ref())
        };
        let lost = self.restorable(census);
        let fitting: Vec<_> = lost.iter().filter(|(subject, _)| fits(&subject.path)).collect();
        match fitting[..] {
            [only] => Ok(*only),
            [] => {
                if let Ok(present) = opened.find(asked) {
                    return Err(is_there(&present));
                }
                census.check_whole()?;
                let names: Vec<_> = lost.iter().map(|(it, _)| layout::name(&it.path)).collect();
                Err(error::unknown("vanished trace", asked, names.iter().map(|it| &**it), LISTED))
            }
            _ => Err(Error::new(
                ErrorKind::Ambiguous,
                format!("`{asked}` fits {} vanished traces", fitting.len()),
            )
            .details(fitting.iter().map(|(subject, _)| subject.path.to_string()))
            .hint("Name one by its path.")),
        }
    }

    /// Gives this workspace the bindings that a trace had in another worktree.
    /// Adoption would leave out the steps without words, which would then pass for new.
    fn inherit(&self, donor: &Subject) -> Result<()> {
        let (store, heir) = (&self.ground.store, self.ground.subject(&donor.path));
        let (old, own) = (store.manifest(donor.name(), None)?, store.manifest(heir.name(), None)?);
        let mut change = Change::default();
        change.records.extend(old.bindings().cloned().map(Record::Rebind));
        change.records.extend(old.commits_seen.iter().cloned().map(Record::SawCommit));
        change.records.extend(old.is_salvaged.then_some(Record::Salvaged));
        if own.subject.is_none() {
            change.records.extend(old.note_records());
        }
        store.commit(&heir, &own, change)?;
        store.flush()
    }
}

/// Gives whether the file was made, which it is not if there is one.
fn create(root: &Path, file: &RelPath, bytes: &[u8]) -> Result<bool> {
    let write = || {
        let place = file.prepare(root)?;
        let draft = disk::draft(&place, bytes, Access::Ordinary)?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&place)?;
        disk::sync_folder(place.parent().unwrap_or(root))
    };
    match write() {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|()| true).cannot("write", &file.unchecked(root)),
    }
}

fn is_there(trace: &RelPath) -> Error {
    Error::new(ErrorKind::Refused, format!("{trace} exists, and is not overwritten")).hint(LISTED)
}
