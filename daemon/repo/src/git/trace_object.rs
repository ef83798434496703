//! Whether a repository has a trace's very bytes, since when, and in which commits.

use std::collections::HashSet;

use debrief_model::dating::FileTime;
use debrief_model::path::RelPath;
use debrief_system::platform::Stamp;

use super::{Git, ObjectId};

/// How many refs are searched for a trace, and how many of the commits that hold it are compared.
const REF_LIMIT: usize = 10_000;
const HOLDER_LIMIT: usize = 8;

impl Git<'_> {
    /// The ids that a working file has as a blob: as it is, and with git's line endings.
    pub(crate) fn blob_ids(&self, bytes: &[u8]) -> Vec<ObjectId> {
        let id = |bytes: &[u8]| {
            gix::objs::compute_hash(self.repo.object_hash(), gix::object::Kind::Blob, bytes).ok()
        };
        let with_lf = memchr::memmem::find(bytes, b"\r\n")
            .and_then(|_| id(&gix::bstr::ByteSlice::replace(bytes, "\r\n", "\n")));
        id(bytes).into_iter().chain(with_lf).collect()
    }

    /// When a loose object was stored. Storing it again moves only its mtime.
    pub(crate) fn stored_time(&self, id: ObjectId) -> Option<FileTime> {
        let name = id.to_string();
        let folder = self.location.common_dir.join("objects").join(&name[..2]);
        let stamp = Stamp::at(&folder.join(&name[2..]))?;
        Some(stamp.born.map_or(stamp.modified, |born| born.min(stamp.modified)))
    }

    /// The commits that have this blob at `path`, oldest first: those that refs name, which
    /// include all of jj's, or else a recent one before HEAD.
    pub(crate) fn commits_holding(&self, blob: ObjectId, path: &RelPath) -> Vec<ObjectId> {
        let named: HashSet<_> = self.ref_targets().into_iter().collect();
        let mut holders: Vec<_> =
            named.into_iter().filter(|tip| self.find_entry(*tip, path) == Ok(blob)).collect();
        if let Some(head) = self.head().filter(|_| holders.is_empty()) {
            let versions = self.versions(head, path);
            holders.extend(versions.iter().filter(|(it, _)| *it == blob).map(|(_, commit)| commit));
        }
        let time = |commit| Some(self.repo.find_commit(commit).ok()?.time().ok()?.seconds);
        holders.sort_by_cached_key(|commit| (time(*commit), *commit));
        if holders.len() > HOLDER_LIMIT {
            holders.drain(HOLDER_LIMIT / 2..holders.len() - HOLDER_LIMIT / 2);
        }
        holders
    }

    fn ref_targets(&self) -> Vec<ObjectId> {
        if self.location.has_reftable() {
            let format =
                "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)";
            let listed = self.ask(&["for-each-ref", format]).unwrap_or_default();
            let lines = listed.split(|byte| *byte == b'\n').take(REF_LIMIT);
            return lines.filter_map(|line| ObjectId::from_hex(line).ok()).collect();
        }
        let Ok(references) = self.repo.references() else {
            return Vec::new();
        };
        let all = references.all().into_iter().flatten().flatten().take(REF_LIMIT);
        all.filter_map(|mut reference| Some(reference.peel_to_id().ok()?.detach())).collect()
    }
}
