//! Which manifests hold a step, or a list of steps. It lives in memory and is built on first use.

use std::collections::BTreeSet;

use debrief_model::digest::Key;
use debrief_model::manifest::{Manifest, Record};

/// Pairs of a key and a manifest's name.
#[derive(Default)]
pub(super) struct KeyIndex(BTreeSet<(Key, Key)>);

impl KeyIndex {
    pub(super) fn add_manifest(&mut self, name: Key, manifest: &Manifest) {
        let keys = manifest.history.iter().map(|binding| binding.key).chain(manifest.version);
        self.0.extend(keys.map(|key| (key, name)));
    }

    pub(super) fn add_records(&mut self, name: Key, records: &[Record]) {
        self.0.extend(records.iter().filter_map(|record| match record {
            Record::Bind(binding) => Some((binding.key, name)),
            Record::Version(version) => Some((*version, name)),
            _ => None,
        }));
    }

    pub(super) fn holders(&self, key: Key) -> impl Iterator<Item = Key> {
        self.0.range((key, Key::MIN)..=(key, Key::MAX)).map(|(_, name)| *name)
    }
}
