//! The two occasions on which a manifest is replaced, not appended to: a purge and a repair.

use std::fs;
use std::path::PathBuf;

use super::Upkeep;
use crate::digest::{ContentId, Key};
use crate::disk;
use crate::error::{Failed, Result};
use crate::platform::{self, Access};
use crate::store::{Record, Subject};

/// What was left of a damaged manifest.
pub(super) struct Salvage {
    /// `None` if it could not be told which trace it was about.
    pub(super) subject: Option<Subject>,
    pub(super) lost_lines: usize,
    /// Where the damaged file is kept.
    pub(super) original: PathBuf,
}

impl Upkeep<'_> {
    /// The records of a manifest that has been found whole.
    pub(super) fn records(&self, name: Key) -> Result<Vec<Record>> {
        let path = self.folder().manifest_path(name);
        let bytes = fs::read(&path).cannot("read", &path)?;
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let whole = lines.filter_map(|line| line.strip_suffix(b"\n"));
        whole.map(|line| Record::from_line(line).cannot("read", &path)).collect()
    }

    /// The caller holds the lock.
    pub(super) fn replace(&self, name: Key, records: &[Record]) -> Result<()> {
        let path = self.folder().manifest_path(name);
        let lines: String = records.iter().map(Record::to_line).collect();
        disk::write(&path, lines.as_bytes(), Access::Private).cannot("write", &path)
    }

    /// Keeps the lines that pass their checksums. `likely` stands in for a heading that does not.
    pub(super) fn salvage(&self, name: Key, likely: Option<&Subject>) -> Result<Salvage> {
        let (folder, path) = (self.folder(), self.folder().manifest_path(name));
        let _lock = folder.lock()?;
        let bytes = fs::read(&path).cannot("read", &path)?;
        let (mut records, mut lost_lines, mut subject) = (Vec::new(), 0, likely.cloned());
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            match Record::from_line(line.trim_ascii_end()) {
                Ok(Record::Trace(heading)) => subject = Some(heading),
                Ok(record) => records.push(record),
                Err(_) => {
                    lost_lines += 1;
                    // The line may have taken back a binding that it still names.
                    let (line, names) = (String::from_utf8_lossy(line), "\"key\":\"");
                    records.retain(|record| match record {
                        Record::Bind(binding) | Record::Rebind(binding) => {
                            !line.contains(&format!("{names}{}", binding.key))
                        }
                        _ => true,
                    });
                }
            }
        }
        let aside = folder.path.join("damaged");
        let original = aside.join(format!("{name}-{:.8}", ContentId::of(&bytes).to_string()));
        platform::create_own_folder(&aside)
            .and_then(|()| disk::write(&original, &bytes, Access::Private))
            .and_then(|()| disk::sync_folder(&folder.path))
            .cannot("write", &original)?;
        match &subject {
            Some(subject) => {
                records.insert(0, Record::Trace(subject.clone()));
                records.push(Record::Salvaged);
                self.replace(name, &records)?;
            }
            None => fs::remove_file(&path).cannot("delete", &path)?,
        }
        Ok(Salvage { subject, lost_lines, original })
    }
}
