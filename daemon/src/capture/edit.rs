//! Changing a trace that others may be writing, without losing a byte of theirs.
//!
//! A rewrite swaps a whole new file in, so a kill leaves one version or the other. Whoever had the
//! old file open still writes to that. It is therefore kept open, and what arrives there is merged.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::time::{Duration, Instant};

use debrief_model::dating::HeardWrites;
use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::trace::TRACE_LIMIT;
use debrief_repo::view::TraceView;
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Access, Stamp};
use debrief_system::worker::Job;
use parking_lot::{Mutex, MutexGuard};

use super::Workspace;

/// How long a replaced file is watched after it was last written, and how many are.
const WATCH_SPAN: Duration = Duration::from_secs(600);
const REPLACED_LIMIT: usize = 32;
const POLL: std::ops::Range<Duration> = Duration::from_millis(2)..Duration::from_millis(500);
/// How many late writes are merged before an edit gives its answer. The rest follow.
const MERGE_LIMIT: usize = 16;

pub(super) struct Editor {
    replaced: Mutex<Vec<ReplacedFile>>,
    /// Calls [`Editing::poll`].
    polling: Job,
}

/// A workspace's turn to change its traces, and the notes about them.
pub(crate) struct Editing<'a> {
    workspace: &'a Workspace,
    polling: &'a Job,
    replaced: MutexGuard<'a, Vec<ReplacedFile>>,
}

/// A file that was a trace until it was replaced.
struct ReplacedFile {
    path: RelPath,
    file: File,
    /// How much of it is in the trace, and its state when that was all of it.
    merged: Prefix,
    stamp: Stamp,
    /// Whether its stamp alone can tell that nothing is new.
    is_checked: bool,
    /// The part of the trace that its next bytes follow.
    place: Prefix,
    last_active: Instant,
}

/// The start of a file.
#[derive(Clone, Copy, PartialEq)]
struct Prefix {
    length: usize,
    hash: Key,
}

impl Editor {
    pub(super) fn new(polling: Job) -> Self {
        Self { replaced: Mutex::default(), polling }
    }

    pub(super) fn lock<'a>(&'a self, workspace: &'a Workspace) -> Editing<'a> {
        Editing { workspace, polling: &self.polling, replaced: self.replaced.lock() }
    }
}

impl Editing<'_> {
    /// Replaces a trace, durably, by what `edit` makes of it.
    pub(crate) fn rewrite(
        &mut self,
        path: &RelPath,
        edit: impl FnOnce(&TraceView) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let view = self.workspace.view(path)?;
        self.swap(&view, &edit(&view)?)?;
        self.merge();
        Ok(())
    }

    /// Adds to a trace in one write, durably.
    pub(crate) fn append(&mut self, path: &RelPath, bytes: &[u8]) -> Result<()> {
        let append = || {
            let mut file =
                platform::open(&path.on_disk(&self.workspace.root)?, File::options().append(true))?;
            file.write_all(bytes).and_then(|()| platform::sync_data(&file))
        };
        append().cannot("write", &path.unchecked(&self.workspace.root))
    }

    /// Merges, and gives the delay until the next time: the longer, the longer all has been quiet.
    pub(super) fn poll(mut self) -> Option<Duration> {
        self.merge();
        self.replaced.retain(|old| old.last_active.elapsed() < WATCH_SPAN);
        let quiet = self.replaced.iter().map(|old| old.last_active.elapsed()).min()?;
        Some((quiet / 8).clamp(POLL.start, POLL.end))
    }

    /// Merges what has been written to replaced files, and goes on watching them.
    pub(super) fn merge(&mut self) {
        for _ in 0..MERGE_LIMIT {
            let Some(position) = self.replaced.iter().position(ReplacedFile::may_have_changed)
            else {
                return;
            };
            if let Err(error) = self.merge_one(position) {
                let path = &self.replaced[position].path;
                tracing::warn!(trace = ?path.as_str(), cause = ?error.cause, "cannot merge a late write");
                // It is tried again, unless the trace has been deleted or has outgrown its limit.
                if error.kind != ErrorKind::Io {
                    self.replaced.remove(position);
                }
                return;
            }
        }
    }

    fn merge_one(&mut self, position: usize) -> Result<()> {
        let old = &mut self.replaced[position];
        let (stamp, bytes) =
            old.read().cannot("read what was", &old.path.unchecked(&self.workspace.root))?;
        if Prefix::of(&bytes) != old.merged {
            let view = self.workspace.view(&old.path)?;
            let now = &view.file.bytes;
            let (start, rest) = if !old.merged.begins(&bytes) {
                // Someone began to write the trace anew before it was replaced, and their version wins.
                (bytes.clone(), &[][..])
            } else {
                let at = if old.place.begins(now) { old.place.length } else { now.len() };
                ([&now[..at], &bytes[old.merged.length..]].concat(), &now[at..])
            };
            let new = [&start, rest].concat();
            // Late steps are dated by their own write. The time of the merge would prove too much.
            let heard = HeardWrites::polled(old.stamp.modified, stamp.modified);
            self.workspace.bind_ahead(&view, &new, heard);
            self.swap(&view, &new)?;
            let old = &mut self.replaced[position];
            (old.merged, old.place, old.last_active) =
                (Prefix::of(&bytes), Prefix::of(&start), Instant::now());
        }
        let old = &mut self.replaced[position];
        (old.stamp, old.is_checked) = (stamp, true);
        Ok(())
    }

    /// Puts `new` in the place of the state that `view` has. Whatever else was there is merged later.
    fn swap(&mut self, view: &TraceView, new: &[u8]) -> Result<()> {
        let (root, old) = (&self.workspace.root, &view.file.bytes);
        if old == new {
            return Ok(());
        }
        if new.len() as u64 > TRACE_LIMIT {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!("{} would be past the limit of 64 MiB", view.path),
            ));
        }
        let replace = || {
            let place = view.path.on_disk(root)?;
            if fs::metadata(&place)?.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            let file =
                disk::Draft::new(&place, new, Access::Ordinary)?.synced()?.displace(&place)?;
            Ok((file, disk::sync_folder(place.parent().unwrap_or(root))))
        };
        let (file, synced) = replace().cannot("write", &view.path.unchecked(root))?;

        // Each place follows the bytes before it, which this edit may have moved.
        let kept_end =
            old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        for earlier in self.replaced.iter_mut().filter(|earlier| earlier.path == view.path) {
            let after = old.len().saturating_sub(earlier.place.length);
            if after <= kept_end && earlier.place.begins(old) {
                earlier.place = Prefix::of(&new[..new.len() - after]);
            }
        }
        let (merged, place, last_active) = (Prefix::of(old), Prefix::of(new), Instant::now());
        self.replaced.push(ReplacedFile {
            path: view.path.clone(),
            file,
            merged,
            stamp: view.stamp,
            is_checked: false,
            place,
            last_active,
        });
        self.polling.wake();
        synced.cannot("write", &view.path.unchecked(root))
    }
}

impl Drop for Editing<'_> {
    /// Closes the files that are least likely to be open elsewhere: one that a writer has held for
    /// long is the first that was replaced, and a writer that comes and goes has one of the last.
    fn drop(&mut self) {
        while self.replaced.len() > REPLACED_LIMIT {
            let files = &*self.replaced;
            let is_first =
                |at: usize| files[..at].iter().all(|earlier| earlier.path != files[at].path);
            let idle = (0..files.len()).filter(|at| !files[*at].may_have_changed());
            let Some(position) = idle.min_by_key(|at| (is_first(*at), files[*at].last_active))
            else {
                return;
            };
            self.replaced.remove(position);
        }
    }
}

impl ReplacedFile {
    fn may_have_changed(&self) -> bool {
        let is_as_it_was =
            |now: Stamp| (now.modified, now.size) == (self.stamp.modified, self.stamp.size);
        !self.is_checked || !Stamp::of_file(&self.file).is_ok_and(is_as_it_was)
    }

    fn read(&mut self) -> io::Result<(Stamp, Vec<u8>)> {
        let (stamp, mut bytes) = (Stamp::of_file(&self.file)?, Vec::new());
        self.file.rewind()?;
        (&self.file).take(stamp.size.min(TRACE_LIMIT + 1)).read_to_end(&mut bytes)?;
        Ok((stamp, bytes))
    }
}

impl Prefix {
    fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len(), hash: Key::of(bytes) }
    }

    fn begins(self, bytes: &[u8]) -> bool {
        bytes.get(..self.length).is_some_and(|start| Self::of(start) == self)
    }
}
