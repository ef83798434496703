//! The file that a fork was made from, and whether its turn has changed since.

use std::path::Path;

use debrief_model::dating::MILLISECOND;
use debrief_model::digest::Key;
use debrief_system::cache::Cache;
use debrief_system::platform::Stamp;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::model::Origin;
use super::read::{Chat, Pick, Progress};

/// How many answers are remembered.
const REMEMBERED: usize = 4096;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    pub(crate) workspace: String,
    pub(crate) file: String,
    /// The file's state before it was read. While that lasts, it need not be read again.
    pub(crate) state: Option<Key>,
    /// Of the turn as it was read.
    pub(crate) fingerprint: Key,
}

/// Names a file's state, unless it changed so lately that another write could go unnoticed.
pub(crate) fn state(file: &Path) -> Option<Key> {
    let stamp = Stamp::at(file)?;
    let age = Timestamp::now().as_nanosecond() - i128::from(stamp.time());
    let facts = format!("{} {} {} {}", stamp.modified, stamp.changed, stamp.size, stamp.identity.1);
    (age > i128::from(100 * MILLISECOND)).then(|| Key::of(facts.as_bytes()))
}

/// The fingerprint of each turn in each state of its file, so far as that has been needed.
pub(crate) struct Staleness(Cache<Key, Option<Key>>);

/// Asks about several forks, and reads a file once for each run of forks that share it.
pub(crate) struct StalenessCheck<'a> {
    known: &'a Staleness,
    progress: Progress<'a>,
    open: Option<(String, Option<Key>, Option<Chat<'a>>)>,
}

impl Staleness {
    pub(crate) fn new() -> Self {
        Self(Cache::new(REMEMBERED))
    }

    pub(crate) fn check<'a>(&'a self, progress: Progress<'a>) -> StalenessCheck<'a> {
        StalenessCheck { known: self, progress, open: None }
    }
}

impl StalenessCheck<'_> {
    /// A session that has only gone on leaves the forks of its finished turns fresh.
    pub(crate) fn is_stale(&mut self, source: &Source, origin: &Origin) -> bool {
        let path = Path::new(&source.file);
        let now = state(path);
        if now.is_some() && now == source.state {
            return false;
        }
        let id = origin.fork_id().to_string();
        let question = now.map(|now| Key::of_parts(&[now.bytes(), id.as_bytes()]));
        if let Some(fingerprint) = question.and_then(|question| self.known.0.get(&question)) {
            return fingerprint != Some(source.fingerprint);
        }
        self.open.take_if(|(file, state, _)| *file != source.file || *state != now);
        let open = || (source.file.clone(), now, Chat::of_file(path, self.progress).ok());
        let chat = self.open.get_or_insert_with(open).2.as_mut();
        let request = chat.and_then(|chat| chat.request(Pick::Id(&origin.turn)).ok());
        let fingerprint = request.map(|request| request.fingerprint());
        if let Some(question) = question {
            self.known.0.put(question, fingerprint, 1);
        }
        fingerprint != Some(source.fingerprint)
    }
}
