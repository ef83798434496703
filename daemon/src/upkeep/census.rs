//! What every manifest in a store names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use debrief_proto::upkeep::VanishedTrace;
use jiff::Timestamp;
use serde_json::Value;

use super::{Upkeep, count, departures};
use crate::bind::Side;
use crate::digest::{ContentId, Key};
use crate::error::{Error, ErrorKind, Failed, Result, optional};
use crate::platform::Stamp;
use crate::store::{Manifest, Record, Subject};
use crate::trace::layout;

#[derive(Default)]
pub(super) struct Census {
    pub(super) holdings: BTreeMap<Key, Holding>,
    pub(super) unreadable: BTreeMap<Key, Error>,
}

/// What one manifest keeps alive.
pub(super) struct Holding {
    stamp: Option<Stamp>,
    pub(super) subject: Option<Subject>,
    pub(super) version: Option<Key>,
    pub(super) gone: Option<Timestamp>,
    /// The last copy of the trace, and of the files beside it.
    pub(super) files: BTreeMap<String, ContentId>,
    /// The texts of its steps and comments, each with the time since which none has shown it.
    pub(super) texts: HashMap<ContentId, Option<Timestamp>>,
    /// The texts that its steps show now.
    pub(super) shown: HashSet<ContentId>,
    /// Set by gc. A manifest that changes is read again, and so is reprieved.
    pub(super) is_expired: bool,
}

impl Upkeep<'_> {
    pub(super) fn census(&self) -> Result<Census> {
        self.folder().check_format()?;
        let mut census = Census::default();
        self.read_changes(&mut census, |done, total| {
            self.progress("Reading manifests", done, total);
        })?;
        Ok(census)
    }

    /// Brings a census up to date, and fails unless it is whole. Under the lock it stays so.
    pub(super) fn recount(&self, census: &mut Census) -> Result<()> {
        self.read_changes(census, |_, _| {})?;
        census.check_whole()
    }

    /// The texts that a manifest names, or a capture that is still only in memory.
    pub(super) fn needed(&self, census: &Census) -> HashSet<ContentId> {
        let mut needed = HashSet::new();
        for holding in census.holdings.values().filter(|holding| !holding.is_expired) {
            needed.extend(holding.texts.keys().chain(holding.files.values()));
        }
        for (_, record) in self.ground.store.waiting() {
            needed.extend(named_in(&record));
        }
        needed
    }

    fn read_changes(&self, census: &mut Census, progress: impl Fn(usize, usize)) -> Result<()> {
        let folder = self.folder();
        let names = folder.manifest_names().cannot("read the store at", &folder.path)?;
        let mut known = std::mem::take(census).holdings;
        for (done, name) in names.iter().enumerate() {
            progress(done, names.len());
            let path = folder.manifest_path(*name);
            let stamp = Stamp::at(&path);
            let current = known.remove(name).filter(|holding| holding.stamp == stamp);
            match current.map_or_else(|| Holding::read(&path, stamp), Ok) {
                Ok(holding) => drop(census.holdings.insert(*name, holding)),
                Err(error) => drop(census.unreadable.insert(*name, error)),
            }
        }
        Ok(())
    }
}

impl Census {
    /// A manifest that cannot be read may name any text.
    pub(super) fn check_whole(&self) -> Result<()> {
        if self.unreadable.is_empty() {
            return Ok(());
        }
        let manifests = count(self.unreadable.len(), "manifest");
        Err(Error::new(
            ErrorKind::Store,
            format!("{manifests} cannot be read, so there is no telling which texts are needed"),
        )
        .details(self.unreadable.values().map(Error::to_string))
        .hint("Run `debriefctl doctor --repair`, then try again."))
    }

    /// Each manifest that says which trace it is about.
    pub(super) fn traces(&self) -> impl Iterator<Item = (&Subject, &Holding)> {
        self.holdings.values().filter_map(|holding| Some((holding.subject.as_ref()?, holding)))
    }
}

impl Holding {
    fn read(path: &Path, stamp: Option<Stamp>) -> Result<Self> {
        let manifest = Manifest::load(path)?;
        let departed = departures::recorded(&manifest);
        let mut texts = HashMap::new();
        let bound = manifest.history.iter().flat_map(|binding| {
            let since = departed.get(&binding.key).copied();
            binding.sides().flat_map(texts_of).map(move |id| (id, since))
        });
        let noted = manifest.note_records().flat_map(|note| named_in(&note));
        for (id, since) in bound.chain(noted.map(|id| (id, None))) {
            let known: &mut Option<Timestamp> = texts.entry(id).or_insert(since);
            *known = known.zip(since).map(|(known, since)| known.max(since));
        }
        let staying = manifest.bindings().filter(|binding| !departed.contains_key(&binding.key));
        let shown = staying.flat_map(|binding| binding.sides()).flat_map(Side::text).collect();
        let Manifest { subject, version, gone, files, .. } = manifest;
        Ok(Self { stamp, subject, version, gone, files, texts, shown, is_expired: false })
    }

    /// The stored copy of the trace itself.
    pub(super) fn copy(&self) -> Option<ContentId> {
        self.files.get(self.subject.as_ref()?.path.file_name()).copied()
    }
}

pub(super) fn describe_vanished(subject: &Subject, gone: Timestamp) -> VanishedTrace {
    VanishedTrace {
        name: layout::name(&subject.path),
        path: subject.path.to_string(),
        gone: gone.to_string(),
        worktree: Some(subject.scope.worktree.clone()).filter(|name| !name.is_empty()),
        folder: Some(subject.scope.workspace.clone()).filter(|name| !name.is_empty()),
    }
}

pub(super) fn texts_of(side: &Side) -> impl Iterator<Item = ContentId> + use<> {
    side.text().into_iter().chain(side.other)
}

/// The files in one of the store's folders, each with the id that it is named by, if any.
pub(super) fn listing(folder: &Path) -> Result<Vec<(PathBuf, Option<ContentId>)>> {
    let entries = optional(fs::read_dir(folder)).cannot("read", folder)?.into_iter().flatten();
    let named = |entry: fs::DirEntry| {
        (entry.path(), entry.file_name().to_str().and_then(|name| name.parse().ok()))
    };
    entries.map(|entry| entry.map(named).cannot("read", folder)).collect()
}

/// Every string in a record that could be an id: a note's form is known only to its writer.
fn named_in(record: &Record) -> Vec<ContentId> {
    let (mut ids, mut values) = (Vec::new(), Vec::from_iter(serde_json::to_value(record)));
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) => ids.extend(text.parse::<ContentId>()),
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.into_values()),
            _ => {}
        }
    }
    ids
}
