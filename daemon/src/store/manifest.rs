//! What the records of one trace add up to.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::record::{Record, Subject};
use crate::bind::{Binding, Timing};
use crate::digest::{ContentId, Key};
use crate::error::{Error, ErrorKind, Failed, Result, optional};
use crate::platform::{self, Stamp};

#[derive(Debug, Clone, Default)]
pub(crate) struct Manifest {
    /// `None` until the first record.
    pub(crate) subject: Option<Subject>,
    /// Every binding ever made, oldest first.
    pub(crate) history: Vec<Arc<Binding>>,
    current: HashMap<Key, usize>,
    /// Whether any binding has ever been made for want of something in git.
    pub(crate) has_awaited: bool,
    pub(crate) version: Option<Key>,
    pub(crate) read: Option<Key>,
    pub(crate) commits_seen: Vec<String>,
    pub(crate) saw_bundle: bool,
    pub(crate) bad_lines: BTreeMap<usize, Timing>,
    pub(crate) files: BTreeMap<String, ContentId>,
    pub(crate) gone: Option<Timestamp>,
    /// Whether it has lost lines since its trace was last bound.
    pub(crate) is_salvaged: bool,
    notes: Vec<Arc<(String, serde_json::Value)>>,
    /// The state of the file that this reflects. `None` if there is none.
    pub(super) stamp: Option<Stamp>,
    /// Whether it also reflects records that are not on disk.
    pub(super) ahead: bool,
}

impl Manifest {
    /// A file that is absent is an empty manifest. One that cannot be read is an error.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let mut manifest = Self::default();
        let Some(mut file) =
            optional(platform::careful_open().read(true).open(path)).cannot("read", path)?
        else {
            return Ok(manifest);
        };
        manifest.stamp = Some(Stamp::of(&file.metadata().cannot("read", path)?));
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).cannot("read", path)?;
        let damaged = |line: usize, cause: &str| {
            Error::new(
                ErrorKind::Store,
                format!("{}:{line}: the manifest is damaged: {cause}", path.display()),
            )
            .hint("Run `debriefctl doctor --repair`.")
        };
        for (number, line) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
            match line.strip_suffix(b"\n") {
                Some(line) => manifest
                    .apply(&Record::from_line(line).map_err(|cause| damaged(number, &cause))?),
                None if Record::from_line(&line[..line.len() - 1]).is_ok() => {
                    return Err(damaged(number, "its ending is lost"));
                }
                // A line with no ending was cut short, so it was never acknowledged.
                None => {}
            }
        }
        Ok(manifest)
    }

    pub(crate) fn binding(&self, key: Key) -> Option<&Arc<Binding>> {
        self.current.get(&key).map(|position| &self.history[*position])
    }

    /// Each step's present binding, oldest first.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Arc<Binding>> {
        let history = self.history.iter().enumerate();
        history
            .filter(|(position, binding)| self.current.get(&binding.key) == Some(position))
            .map(|(_, binding)| binding)
    }

    /// Every note, as the record that made it.
    pub(crate) fn note_records(&self) -> impl Iterator<Item = Record> {
        self.notes.iter().map(|note| Record::Note { topic: note.0.clone(), value: note.1.clone() })
    }

    /// The notes under a topic, oldest first.
    pub(crate) fn notes<T: DeserializeOwned>(
        &self,
        topic: &str,
    ) -> impl DoubleEndedIterator<Item = T> {
        self.notes
            .iter()
            .filter(move |note| note.0 == topic)
            .filter_map(|note| T::deserialize(&note.1).ok())
    }

    pub(super) fn apply(&mut self, record: &Record) {
        match record {
            Record::Trace(subject) => self.subject = Some(subject.clone()),
            Record::Bind(binding) if self.current.contains_key(&binding.key) => {}
            Record::Bind(binding) | Record::Rebind(binding) => {
                self.current.extend(
                    [binding.key]
                        .into_iter()
                        .chain(binding.alias)
                        .map(|key| (key, self.history.len())),
                );
                self.has_awaited |= binding.sides().any(|side| side.awaits.is_some());
                self.history.push(binding.clone());
            }
            Record::Version(version) => {
                (self.version, self.gone, self.is_salvaged) = (Some(*version), None, false)
            }
            Record::Salvaged => (self.version, self.is_salvaged) = (None, true),
            Record::Read(version) => self.read = Some(*version),
            Record::SawCommit(commit) => self.commits_seen.push(commit.clone()),
            Record::SawBundle => self.saw_bundle = true,
            Record::BadLines(lines) => self.bad_lines.clone_from(lines),
            Record::Files(files) => self.files.clone_from(files),
            Record::Gone(time) => self.gone = Some(*time),
            Record::Note { topic, value } => {
                self.notes.push(Arc::new((topic.clone(), value.clone())))
            }
        }
    }
}

/// Appends durably, under the store's lock. Gives the file's state before and after.
pub(super) fn append(
    path: &Path,
    subject: &Subject,
    records: &[Record],
) -> io::Result<(Option<Stamp>, Stamp)> {
    let before = Stamp::at(path);
    let mut file = platform::careful_open().read(true).append(true).create(true).open(path)?;
    let length = drop_cut_line(&mut file)?;
    let heading = (length == 0).then(|| Record::Trace(subject.clone()));
    let lines: String = heading.iter().chain(records).map(Record::to_line).collect();
    if let Err(cause) = file.write_all(lines.as_bytes()).and_then(|()| file.sync_data()) {
        // These records will be written again, and must not be there twice.
        let _ = file.set_len(length);
        return Err(cause);
    }
    if length == 0 {
        crate::disk::sync_folder(path.parent().unwrap_or(path))?;
    }
    Ok((before, Stamp::of(&file.metadata()?)))
}

/// Removes what a writer that died left after the last line ending. Gives the file's length.
fn drop_cut_line(file: &mut File) -> io::Result<u64> {
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if length > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    if last == [b'\n'] {
        return Ok(length);
    }
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end as u64 + 1);
    file.set_len(whole)?;
    Ok(whole)
}
