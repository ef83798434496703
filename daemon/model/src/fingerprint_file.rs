//! `<trace>.fingerprints`: what each step's author saw, as hashes. It is committed, so it is untrusted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::Key;
use crate::pin_file::PinnedStep;

/// One line for each step, in the order of their keys, so that two branches' files merge.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FingerprintFile {
    /// Each with its line as it was written, which may have a later release's fields.
    entries: BTreeMap<Key, (Entry, String)>,
    /// The number of the first line that cannot be read, and why. The other lines still count.
    pub damage: Option<(usize, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) key: Key,
    pub(crate) anchor: Key,
    /// As a pin file would have it for a step that is left out.
    #[serde(flatten)]
    pub(crate) step: PinnedStep,
}

impl FingerprintFile {
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
            match serde_json::from_str::<Entry>(line) {
                Ok(entry) => {
                    file.entries.entry(entry.key).or_insert((entry, line.to_owned()));
                }
                Err(_) if file.damage.is_some() => {}
                Err(_) if line.starts_with("<<<<<<<") => {
                    let cause = "this is a merge conflict: delete its marks, and keep both sides";
                    file.damage = Some((number, cause.to_owned()));
                }
                Err(_) => file.damage = Some((number, "this line is no fingerprint".to_owned())),
            }
        }
        file
    }

    pub fn unreadable(cause: String) -> Self {
        Self { damage: Some((1, cause)), ..Self::default() }
    }

    pub fn to_text(&self) -> String {
        self.entries.values().flat_map(|(_, line)| [line, "\n"]).collect()
    }

    pub fn has(&self, key: Key) -> bool {
        self.entries.contains_key(&key)
    }

    /// Whether it has other lines for a step than its pin does.
    pub fn contradicts(&self, key: Key, pinned: &PinnedStep) -> bool {
        let lines = |step: &PinnedStep| step.sides().map(|side| side.lines).collect::<Vec<_>>();
        self.get(key).is_some_and(|entry| lines(&entry.step) != lines(pinned))
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Entry> {
        self.entries.get(&key).map(|(entry, _)| entry)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(|(entry, _)| entry)
    }

    pub(crate) fn insert(&mut self, entry: Entry) {
        let line = serde_json::to_string(&entry).expect("an entry has only string keys");
        self.entries.insert(entry.key, (entry, line));
    }

    pub(crate) fn remove(&mut self, key: Key) {
        self.entries.remove(&key);
    }
}
