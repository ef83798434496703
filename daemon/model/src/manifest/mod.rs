//! What the records of one trace add up to.

mod compact;
mod note;
mod record;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::binding::Binding;
use crate::dating::{ManifestState, Timing};
use crate::digest::{ContentId, Key};
use crate::text::NewTexts;
use crate::trace::Letters;
pub use compact::compact;
pub use note::{Authorship, CommentNote, CommentedCode, Departures, Note, OpenedComment, SeenStep};
pub use record::{BadLine, Damage, Record, Scope, Subject, parse, salvage};

/// Records for one manifest, with the blobs that they name.
#[derive(Default)]
pub struct Change {
    pub records: Vec<Record>,
    pub texts: NewTexts,
    /// Blobs that need not be UTF-8.
    pub files: Vec<(ContentId, Vec<u8>)>,
}

impl Change {
    pub fn of(records: impl IntoIterator<Item = impl Into<Record>>) -> Self {
        Self { records: records.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Manifest {
    /// `None` until the first record.
    pub subject: Option<Subject>,
    /// Every binding ever made, oldest first.
    pub history: Vec<Arc<Binding>>,
    current: HashMap<Key, usize>,
    /// Whether any binding has ever been made for want of something in git.
    pub has_awaited: bool,
    pub version: Option<Key>,
    pub read: Option<Key>,
    pub commits_seen: Vec<String>,
    pub saw_bundle: bool,
    pub bad_lines: BTreeMap<usize, BadLine>,
    /// When each line that has ever been bad was first written.
    pub(crate) bad_line_dates: HashMap<Letters, Timing>,
    pub files: BTreeMap<String, ContentId>,
    pub gone: Option<Timestamp>,
    /// Whether it has lost lines since its trace was last bound.
    pub is_salvaged: bool,
    /// The steps whose local bindings are yet to be written in the fingerprint file.
    pub(crate) unfingerprinted: HashSet<Key>,
    /// The anchors of the steps that have been bound and not noted since, by key.
    pub(crate) unnoted: HashMap<Key, Key>,
    /// By identity, each step as it was last noted.
    pub(crate) last_forms: HashMap<Key, SeenStep>,
    /// By key, the anchors of the bound steps that no other is a rewording of.
    pub(crate) unreplaced: HashMap<Key, Key>,
    forgotten: Arc<HashSet<Key>>,
    notes: Vec<Arc<Note>>,
}

impl Manifest {
    pub fn of(records: &[Record]) -> Self {
        let mut manifest = Self::default();
        records.iter().for_each(|record| manifest.apply(record));
        manifest
    }

    pub fn state(&self) -> ManifestState {
        match (&self.subject, self.gone) {
            _ if self.is_salvaged => ManifestState::Salvaged,
            (None, _) => ManifestState::Absent,
            (Some(_), Some(_)) => ManifestState::TraceGone,
            (Some(_), None) => ManifestState::Present,
        }
    }

    pub fn binding(&self, key: Key) -> Option<&Arc<Binding>> {
        self.current.get(&key).map(|position| &self.history[*position])
    }

    /// The present bindings of these steps, oldest first.
    pub(crate) fn bindings_of(&self, keys: impl Iterator<Item = Key>) -> Vec<&Arc<Binding>> {
        let positions: BTreeSet<_> = keys.filter_map(|key| self.current.get(&key)).collect();
        positions.into_iter().map(|position| &self.history[*position]).collect()
    }

    /// Whether `gc` has dropped a binding that this step had.
    pub fn has_forgotten(&self, key: Key) -> bool {
        self.forgotten.contains(&key)
    }

    /// Each step's present binding, oldest first.
    pub fn bindings(&self) -> impl Iterator<Item = &Arc<Binding>> {
        let history = self.history.iter().enumerate();
        history
            .filter(|(position, binding)| self.current.get(&binding.key) == Some(position))
            .map(|(_, binding)| binding)
    }

    /// Every note, as the record that made it.
    pub fn note_records(&self) -> impl Iterator<Item = Record> {
        self.notes.iter().cloned().map(Record::Note)
    }

    /// Oldest first.
    pub fn notes(&self) -> impl DoubleEndedIterator<Item = &Note> {
        self.notes.iter().map(Arc::as_ref)
    }

    /// The steps that were not in the trace when its writes last paused, and since when.
    pub fn departed(&self) -> HashMap<Key, Timestamp> {
        let mut departed = HashMap::default();
        for note in self.notes() {
            if let Note::Departures(Departures { time, left, back }) = note {
                departed.extend(left.iter().map(|key| (*key, *time)));
                back.iter().for_each(|key| _ = departed.remove(key));
            }
        }
        departed
    }

    pub fn apply(&mut self, record: &Record) {
        match record {
            Record::Trace(subject) => self.subject = Some(subject.clone()),
            Record::Bind(binding) if self.current.contains_key(&binding.key) => {}
            Record::Bind(binding) | Record::Rebind(binding) => {
                if !self.current.contains_key(&binding.key) {
                    self.unreplaced.insert(binding.key, binding.anchor);
                }
                binding.replaces.and_then(|earlier| self.unreplaced.remove(&earlier));
                self.current.extend(
                    [binding.key]
                        .into_iter()
                        .chain(binding.alias)
                        .map(|key| (key, self.history.len())),
                );
                self.has_awaited |= binding.sides().any(|side| side.awaits.is_some());
                match binding.local {
                    Some(_) => self.unfingerprinted.insert(binding.key),
                    None => self.unfingerprinted.remove(&binding.key),
                };
                self.unnoted.insert(binding.key, binding.anchor);
                self.history.push(binding.clone());
            }
            Record::Version(version) => {
                (self.version, self.gone, self.is_salvaged) = (Some(*version), None, false)
            }
            Record::Salvaged => (self.version, self.is_salvaged) = (None, true),
            Record::Read(version) => self.read = Some(*version),
            Record::SawCommit(commit) => self.commits_seen.push(commit.clone()),
            Record::SawBundle => self.saw_bundle = true,
            Record::BadLines(lines) => {
                let dates = lines.values().filter_map(|line| Some((line.letters?, line.timing)));
                self.bad_line_dates.extend(dates);
                self.bad_lines.clone_from(lines);
            }
            Record::Files(files) => self.files.clone_from(files),
            Record::Gone(time) => self.gone = Some(*time),
            Record::Note(note) => self.apply_note(note),
        }
    }

    fn apply_note(&mut self, note: &Arc<Note>) {
        match &**note {
            Note::Fingerprinted(keys) => {
                return keys.iter().for_each(|key| _ = self.unfingerprinted.remove(key));
            }
            Note::Forgotten(keys) => Arc::make_mut(&mut self.forgotten).extend(keys),
            Note::Steps(steps) => {
                for step in steps {
                    self.unnoted.remove(&step.key);
                    self.last_forms.insert(step.was.unwrap_or(step.key), *step);
                }
            }
            _ => {}
        }
        self.notes.push(note.clone());
    }
}
