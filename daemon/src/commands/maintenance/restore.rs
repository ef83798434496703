//! Writing a vanished trace back from the store's copy.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::path::Path;

use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record, Subject};
use debrief_model::path::RelPath;
use debrief_model::trace::layout;
use debrief_model::warning::{Code, Warning};
use debrief_proto::upkeep::{Restored, VanishedTrace};
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::paths::{OnDisk, root_at};
use debrief_system::platform::{Access, Stamp};
use jiff::Timestamp;

use super::Maintenance;
use super::inventory::{Inventory, ManifestSummary, describe_vanished};
use crate::capture::OpenedWorkspace;
use crate::wire::ToWire;

const LISTED: &str = "`debriefctl restore` lists the traces that can be brought back.";

impl Maintenance<'_> {
    /// The traces that can be restored here, less those that live on under another name.
    pub(super) fn vanished(&self) -> Result<Vec<VanishedTrace>> {
        self.settle();
        let inventory = self.inventory()?;
        let present_versions = inventory.traces().filter(|(subject, _)| {
            subject.scope == self.context.scope && !self.has_vanished(subject)
        });
        let present_versions: HashSet<_> =
            present_versions.filter_map(|(_, summary)| summary.version).collect();
        let mut lost = self.restorable(&inventory);
        lost.retain(|(_, summary)| {
            summary.version.is_none_or(|own| !present_versions.contains(&own))
        });
        let describe = |(subject, summary): (_, &ManifestSummary)| {
            describe_vanished(subject, summary.gone.unwrap_or_else(Timestamp::now))
        };
        Ok(lost.into_iter().map(describe).collect())
    }

    pub(super) fn restore(&self, opened: &OpenedWorkspace, asked: &str) -> Result<Restored> {
        self.settle();
        let inventory = self.inventory()?;
        let (subject, summary) = self.choose(&inventory, opened, asked)?;
        let (root, trace) = (&self.context.root, &subject.path);
        let mut restored = Restored { name: layout::name(trace), ..Restored::default() };
        let blobs = &self.folder().blobs;
        let read = |id| blobs.get(id).cannot("read", &blobs.path(id));
        let copy = summary.copy().map(read).transpose()?.unwrap_or_default();
        if subject.scope != self.context.scope {
            self.inherit(subject)?;
        }
        // The trace comes last, so that it is never seen without its pin.
        for (name, id) in summary.files.iter().filter(|(name, _)| *name != trace.file_name()) {
            let Some(name) = RelPath::parse(name) else { continue };
            let file = trace.sibling(name.file_name());
            match read(*id).and_then(|bytes| create(root, &file, &bytes)) {
                Ok(true) => restored.files.push(file.to_string()),
                Ok(false) => {}
                Err(error) => restored.warnings.push(
                    Warning::new(Code::NotRestored, format!("{file} is lost: {error}.")).to_wire(),
                ),
            }
        }
        if !create(root, trace, &copy)? {
            return Err(is_there(trace));
        }
        restored.files.push(trace.to_string());
        let view = opened.workspace.capture(trace)?;
        if summary.version.is_some() && summary.version != view.file.version() {
            restored.warnings.push(
                Warning::new(
                    Code::OlderCopy,
                    "The trace was deleted just after its last write, which this copy lacks.",
                )
                .to_wire(),
            );
        }
        Ok(restored)
    }

    /// For each path that is free here, the trace that last had it. The last to go is first.
    fn restorable<'c>(&self, inventory: &'c Inventory) -> Vec<(&'c Subject, &'c ManifestSummary)> {
        let own = &self.context.scope;
        let is_orphan = |subject: &Subject| {
            subject.scope.workspace == own.workspace
                && self.root_of(&subject.scope).is_some_and(|root| !root.exists())
        };
        let mut lost: Vec<_> = inventory
            .traces()
            .filter(|(subject, summary)| {
                summary.copy().is_some()
                    && (subject.scope == *own || is_orphan(subject))
                    && Stamp::at(&subject.path.unchecked(&self.context.root)).is_none()
            })
            .collect();
        lost.sort_by_key(|(subject, summary)| {
            (Reverse(summary.gone.unwrap_or(Timestamp::MAX)), &subject.path)
        });
        let mut taken = HashSet::new();
        lost.retain(|(subject, _)| taken.insert(&subject.path));
        lost
    }

    fn choose<'c>(
        &self,
        inventory: &'c Inventory,
        opened: &OpenedWorkspace,
        asked: &str,
    ) -> Result<(&'c Subject, &'c ManifestSummary)> {
        let root = &self.context.root;
        let places = [&opened.folder, root]
            .map(|base| root_at(root).parse(&base.join(asked).to_string_lossy()));
        let fits = |trace: &RelPath| {
            layout::name(trace) == asked.strip_suffix(".jsonl").unwrap_or(asked)
                || places
                    .iter()
                    .flatten()
                    .any(|place| place == trace || Some(place) == trace.parent().as_ref())
        };
        let lost = self.restorable(inventory);
        let fitting: Vec<_> = lost.iter().filter(|(subject, _)| fits(&subject.path)).collect();
        match fitting[..] {
            [only] => Ok(*only),
            [] => {
                if let Ok(present) = opened.find(asked) {
                    return Err(is_there(&present));
                }
                inventory.check_whole()?;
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
    fn inherit(&self, original: &Subject) -> Result<()> {
        let (store, restored) = (&self.context.store, self.context.subject(&original.path));
        let (old, own) = (store.manifest(original.name())?, store.manifest(restored.name())?);
        let mut change = Change::default();
        change.records.extend(old.bindings().cloned().map(Record::Rebind));
        change.records.extend(old.commits_seen.iter().cloned().map(Record::SawCommit));
        change.records.extend(old.is_salvaged.then_some(Record::Salvaged));
        if own.subject.is_none() {
            change.records.extend(old.note_records());
        }
        store.commit(&restored, &own, change)?;
        store.flush()
    }
}

/// Gives whether the file was made, which it is not if there is one.
fn create(root: &Path, file: &RelPath, bytes: &[u8]) -> Result<bool> {
    let write = || {
        let place = file.prepare(root)?;
        disk::Draft::new(&place, bytes, Access::Ordinary)?.synced()?.place_new(&place)?;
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
