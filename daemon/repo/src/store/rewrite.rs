//! The occasions on which a manifest is replaced or deleted, not appended to: a purge, a repair and gc.

use std::fs;
use std::path::PathBuf;

use debrief_model::digest::{ContentId, Key};
use debrief_model::error::Result;
use debrief_model::manifest::{self, Record, Subject};
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::{self, Access};

use super::{Lock, Store};

/// What was left of a damaged manifest.
pub struct Salvage {
    /// `None` if it could not be told which trace it was about.
    pub subject: Option<Subject>,
    pub lost_lines: usize,
    /// Where the damaged file is kept.
    pub original: PathBuf,
}

impl Store {
    /// `records` must have been read under the same lock.
    pub fn replace_manifest(&self, _: &Lock, name: Key, records: &[Record]) -> Result<()> {
        let path = self.folder.manifest_path(name);
        let lines: String = records.iter().map(Record::to_line).collect();
        disk::write(&path, lines.as_bytes(), Access::Private).cannot("write", &path)
    }

    /// The deletion is not synced.
    pub fn delete_manifest(&self, _: &Lock, name: Key) -> Result<()> {
        let path = self.folder.manifest_path(name);
        optional(fs::remove_file(&path)).cannot("delete", &path).map(drop)
    }

    /// Keeps the lines that pass their checksums. `likely` stands in for a heading that does not.
    pub fn salvage_manifest(&self, name: Key, likely: Option<&Subject>) -> Result<Salvage> {
        let (lock, path) = (self.folder.lock()?, self.folder.manifest_path(name));
        let bytes = fs::read(&path).cannot("read", &path)?;
        let (mut records, lost_lines) = manifest::salvage(&bytes);
        let mut subject = likely.cloned();
        for heading in records.extract_if(.., |record| matches!(record, Record::Trace(_))) {
            if let Record::Trace(heading) = heading {
                subject = Some(heading);
            }
        }
        let aside = self.folder.path.join("damaged");
        let original = aside.join(format!("{name}-{:.8}", ContentId::of(&bytes).to_string()));
        platform::create_own_folder(&aside)
            .and_then(|()| disk::write(&original, &bytes, Access::Private))
            .and_then(|()| disk::sync_folder(&self.folder.path))
            .cannot("write", &original)?;
        match &subject {
            Some(subject) => {
                records.insert(0, Record::Trace(subject.clone()));
                records.push(Record::Salvaged);
                self.replace_manifest(&lock, name, &records)?;
            }
            None => self.delete_manifest(&lock, name)?,
        }
        Ok(Salvage { subject, lost_lines, original })
    }
}
