//! Reading a whole store against its checksums, and finding lost texts again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use debrief_model::digest::{ContentId, Key};
use debrief_model::document::Document;
use debrief_model::error::{Error, Result};
use debrief_model::manifest::Subject;
use debrief_model::path::RelPath;
use debrief_model::trace::{TRACE_LIMIT, layout};
use debrief_model::turn::Turn;
use debrief_proto::upkeep::DoctorFinding;
use debrief_repo::trace_files::{self, read_beside};
use debrief_repo::{bundle, source};
use debrief_system::disk;
use debrief_system::failure::Failed;

use super::{Checked, REPAIR, failed, open, repaired};
use crate::commands::maintenance::inventory::{Inventory, listing};
use crate::commands::maintenance::{Maintenance, count};

/// How many commits back a lost text is looked for.
const HISTORY_DEPTH: usize = 200;

/// One use of a text.
struct Use<'a> {
    /// `None` for a turn or a review.
    subject: Option<&'a Subject>,
    path: RelPath,
    commit: Option<String>,
}

impl Maintenance<'_> {
    pub(super) fn check_store(&self, repair: bool) -> Checked {
        let mut inventory = self.inventory()?;
        let mut findings = self.check_manifests(&inventory, repair);
        findings.extend(self.check_documents(&inventory, repair));
        if repair && !findings.is_empty() {
            inventory = self.inventory()?;
        }
        let blobs = &self.folder().blobs;
        let stored: BTreeSet<_> =
            listing(&blobs.folder)?.into_iter().filter_map(|(_, id)| id).collect();
        let present = inventory.summaries.values().filter(|summary| summary.gone.is_none());
        let wanted = present.flat_map(|summary| summary.shown.iter().chain(summary.files.values()));
        let named = inventory.documents.values().flat_map(|it| &it.texts).map(|(_, id)| id);
        let absent = wanted.chain(named).filter(|id| !stored.contains(id));
        let mut lost: BTreeSet<_> = absent.copied().collect();
        if !lost.is_empty() {
            // Turns may have expired since they were read.
            self.refresh(&mut inventory).ok();
            let needed = self.needed(&inventory);
            lost.retain(|id| needed.contains(id));
        }
        for (done, id) in stored.iter().enumerate() {
            self.call.advance("Checking texts", done, stored.len())?;
            // gc may have deleted it since it was listed.
            if blobs.get(*id).is_err() && blobs.path(*id).exists() {
                lost.insert(*id);
            }
        }
        self.context.store.note_damage(lost.iter().copied());
        let mut uses = self.uses(&inventory, &lost);
        for (done, id) in lost.iter().enumerate() {
            self.call.advance("Looking for lost texts", done, lost.len())?;
            let finding = self.check_text(*id, &uses.remove(id).unwrap_or_default(), repair);
            findings.push(finding.unwrap_or_else(|error| failed(&error)));
        }
        let manifests = count(inventory.summaries.len() + inventory.unreadable.len(), "manifest");
        let turns = match inventory.documents.values().filter(|it| it.kind == Turn::KIND).count() {
            0 => String::new(),
            turns => format!(", {}", count(turns, "turn")),
        };
        let failure = self.daemon.turns.warning(&self.context);
        findings.extend(
            failure
                .map(|it| open(it.message, "Remove that cause, and run `debriefctl checkpoint`.")),
        );
        Ok((format!("{manifests}{turns}, {}", count(stored.len(), "text")), findings))
    }

    fn check_documents(&self, inventory: &Inventory, repair: bool) -> Vec<DoctorFinding> {
        let check = |(path, error): (&PathBuf, &Error)| match repair
            .then(|| self.folder().set_document_aside(path))
        {
            None => failed(error),
            Some(Err(error)) => failed(&error),
            Some(Ok(kept)) => {
                self.daemon.turns.forget_failure(&self.context);
                repaired(&error.cause, format!("Set it aside as {}.", kept.display()))
            }
        };
        inventory.unreadable_documents.iter().map(check).collect()
    }

    fn check_manifests(&self, inventory: &Inventory, repair: bool) -> Vec<DoctorFinding> {
        if inventory.unreadable.is_empty() {
            return Vec::new();
        }
        let subjects = self.roots(inventory).into_iter().flat_map(|(root, scope)| {
            let traces = trace_files::all(&root);
            traces.into_iter().map(move |path| Subject { scope: scope.clone(), path })
        });
        let subjects: BTreeMap<_, _> = subjects.map(|subject| (subject.name(), subject)).collect();
        let check = |(name, error): (&Key, &Error)| {
            let subject = subjects.get(name);
            let cause = subject.map_or(error.to_string(), |it| format!("{error} ({})", it.path));
            match repair.then(|| self.context.store.salvage_manifest(*name, subject)) {
                None => DoctorFinding { cause, ..failed(error) },
                Some(Err(error)) => failed(&error),
                Some(Ok(salvage)) => {
                    salvage.subject.iter().for_each(|subject| self.invalidate(subject));
                    let (lines, kept) = (count(salvage.lost_lines, "line"), salvage.original);
                    let done = match salvage.subject {
                        Some(_) => {
                            format!("Dropped {lines}; steps bound there are no longer exact.")
                        }
                        None => "Set it aside, as its trace is unknown.".to_owned(),
                    };
                    repaired(cause, format!("{done} The original is {}", kept.display()))
                }
            }
        };
        inventory.unreadable.iter().map(check).collect()
    }

    fn uses<'c>(
        &self,
        inventory: &'c Inventory,
        ids: &BTreeSet<ContentId>,
    ) -> BTreeMap<ContentId, Vec<Use<'c>>> {
        let mut uses = BTreeMap::<_, Vec<_>>::new();
        for (subject, summary) in inventory.traces() {
            for (name, id) in summary.files.iter().filter(|(_, id)| ids.contains(id)) {
                let path = subject.path.sibling(name);
                uses.entry(*id).or_default().push(Use {
                    subject: Some(subject),
                    path,
                    commit: None,
                });
            }
            if !summary.texts.keys().any(|id| ids.contains(id)) {
                continue;
            }
            let manifest = self.context.store.manifest(subject.name());
            for side in manifest.iter().flat_map(|it| it.bindings()).flat_map(|it| it.sides()) {
                if let Some((id, path)) = side.text().ok().zip(side.path.clone()) {
                    let commit = side.commit.clone();
                    uses.entry(id).or_default().push(Use { subject: Some(subject), path, commit });
                }
            }
        }
        let named = inventory.documents.values().flat_map(|document| &document.texts);
        for (path, id) in named.filter(|(_, id)| ids.contains(id)).collect::<BTreeSet<_>>() {
            let inside = path.in_workspace(&self.context.scope.workspace);
            let path = inside.or_else(|| RelPath::parse(&path.to_string()));
            uses.entry(*id).or_default().extend(path.map(|path| Use {
                subject: None,
                path,
                commit: None,
            }));
        }
        uses
    }

    fn check_text(&self, id: ContentId, uses: &[Use<'_>], repair: bool) -> Result<DoctorFinding> {
        let (folder, blob) = (self.folder(), self.folder().blobs.path(id));
        let state = if blob.exists() { "damaged" } else { "missing" };
        let user = |it: &Use<'_>| {
            it.subject.map_or("a turn or review".into(), |it| layout::name(&it.path))
        };
        let traces: BTreeSet<String> = uses.iter().map(user).collect();
        let cause = match uses.first() {
            Some(first) => {
                let traces = Vec::from_iter(traces).join(", ");
                format!("the stored copy of {} is {state} (in {traces})", first.path)
            }
            None => format!("{} is {state}, and no step shows it", blob.display()),
        };
        let found = self.find_text(id, uses);
        if let Some(first) = uses.first().filter(|_| found.is_none()) {
            let otherwise = match first.subject {
                Some(_) => "give its steps a text with `debriefctl rebind`",
                None => "have all of that file's versions forgotten with `debriefctl purge`",
            };
            let fix = format!(
                "No other copy was found. Restore {} from a backup, or {otherwise}.",
                blob.display()
            );
            return Ok(open(cause, fix));
        }
        if !repair {
            return Ok(open(cause, REPAIR));
        }
        let lock = folder.lock()?;
        let done = match found {
            Some((origin, bytes)) => {
                folder.blobs.put(&[(id, &bytes)]).cannot("write", &blob)?;
                format!("Copied from {origin}, which has the same hash.")
            }
            // A capture may have written it afresh meanwhile.
            None if folder.blobs.get(id).is_ok() => "It has been captured again.".to_owned(),
            None => fs::remove_file(&blob).cannot("delete", &blob).map(|()| "Deleted.".into())?,
        };
        drop(lock);
        uses.iter().filter_map(|it| it.subject).for_each(|subject| self.invalidate(subject));
        Ok(repaired(cause, done))
    }

    /// Any bytes with the right hash will do, wherever they are from.
    fn find_text(&self, id: ContentId, uses: &[Use<'_>]) -> Option<(&'static str, Vec<u8>)> {
        let fitting = |origin, bytes: Option<Vec<u8>>| {
            bytes.filter(|bytes| ContentId::of(bytes) == id).map(|bytes| (origin, bytes))
        };
        let read = |path: &Path| disk::read(path, TRACE_LIMIT).ok().map(|found| found.bytes);
        let on_disk = |it: &Use<'_>| {
            let root = self.root_of(it.subject.map_or(&self.context.scope, |it| &it.scope))?;
            let beside = it.subject.map(|it| bundle::text_beside(&root, &it.path, id));
            let bundled = beside.and_then(|path| read_beside(&root, &path).ok()?);
            fitting("a bundle", bundled.map(|found| found.bytes)).or_else(|| {
                fitting("the working file", read(&source::locate(&root, &it.path).ok()?))
            })
        };
        let in_git = |it: &Use<'_>| {
            let git = self.context.git()?;
            let earlier = (0..HISTORY_DEPTH).map_while(|age| git.revision(&format!("HEAD~{age}")));
            let commits = it.commit.iter().filter_map(|commit| git.revision(commit)).chain(earlier);
            let mut tried = BTreeSet::new();
            let mut blobs = commits.filter_map(|commit| git.entry(commit, &it.path).ok());
            blobs.find_map(|blob| {
                fitting("git", tried.insert(blob).then(|| git.bytes(blob, TRACE_LIMIT).ok())?)
            })
        };
        fitting("a bundle", read(&self.folder().plain_folder().join(id.to_string())))
            .or_else(|| uses.iter().find_map(on_disk))
            .or_else(|| in_git(uses.iter().max_by_key(|it| it.commit.is_some())?))
    }
}
