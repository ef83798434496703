//! One pass over the working files, for those that may differ from the index.
//!
//! gix's status takes two passes, which come to more than twice the time of `git status`, and has
//! no limit on untracked files.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use debrief_model::checkpoint::{FOLDER_LIMIT, FilePath, UNTRACKED_LIMIT};
use debrief_model::dating::{FileTime, SECOND};
use debrief_model::trace::layout::DEBRIEF;
use debrief_system::failure::optional;
use debrief_system::platform::{self, Stamp};
use gix::index::entry::{Flags, Mode, Stage, stat};
use gix::index::{Entry, State};
use gix::worktree::Stack;

use super::{Capabilities, Found, Worktree};

const THREAD_LIMIT: usize = 8;
/// Fewer tracked files than this are not worth another thread.
const FILES_PER_THREAD: usize = 1_000;
/// What a folder that is left out counts for in the one above it, which bounds the whole walk.
const LEFT_OUT_WEIGHT: usize = FOLDER_LIMIT / 5;

type Files = Vec<(FilePath, Found)>;

/// A folder with tracked files: its name with a final `/`, and their positions in the index.
type Folder = (Vec<u8>, Range<usize>);

/// Untracked files that are taken or left out together, and the name that then stands for them.
struct Group {
    name: FilePath,
    files: Files,
}

struct Walk<'a> {
    root: &'a Path,
    index: &'a State,
    /// When the index was written.
    written: FileTime,
    capabilities: Capabilities,
    /// For each entry of the index, whether something was found at its path.
    seen: Vec<AtomicBool>,
}

/// One thread's share.
struct Walker<'a> {
    walk: &'a Walk<'a>,
    ignores: Stack,
    objects: gix::OdbHandle,
    tracked: Files,
    groups: Vec<Group>,
    below: Vec<Folder>,
}

impl Worktree {
    pub(super) fn walk(&self) -> gix::Result<Files> {
        use gix::worktree::stack::state::ignore::Source;
        let (index, entries) = (&***self.index, self.index.entries());
        let written = index.timestamp();
        let walk = Walk {
            root: &self.root,
            index,
            written: written.unix_seconds() * SECOND + FileTime::from(written.nanoseconds()),
            capabilities: self.capabilities,
            seen: entries.iter().map(|_| AtomicBool::new(false)).collect(),
        };
        let ignores = self.repo.excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped)?;
        let ignores = ignores.detach();
        let threads = (1 + entries.len() / FILES_PER_THREAD).min(THREAD_LIMIT);
        let threads = thread::available_parallelism().map_or(1, |cores| threads.min(cores.get()));
        let mut walkers: Vec<_> = (0..threads)
            .map(|_| Walker {
                walk: &walk,
                ignores: ignores.clone(),
                objects: self.repo.objects.clone(),
                tracked: Vec::new(),
                groups: Vec::new(),
                below: Vec::new(),
            })
            .collect();
        let mut level = vec![(Vec::new(), 0..entries.len())];
        while !level.is_empty() {
            visit_all(&mut walkers, &level);
            level = walkers.iter_mut().flat_map(|walker| walker.below.drain(..)).collect();
        }

        let (mut files, mut groups) = (Vec::new(), Vec::new());
        for walker in walkers {
            files.extend(walker.tracked);
            groups.extend(walker.groups);
        }
        let unseen = entries.iter().zip(&walk.seen).filter(|(entry, seen)| {
            !seen.load(Relaxed) && !entry.flags.contains(Flags::SKIP_WORKTREE)
        });
        files.extend(unseen.map(|(entry, _)| (FilePath::new(entry.path(index)), Found::Absent)));
        files.extend(within_limit(groups));
        Ok(files)
    }
}

fn visit_all(walkers: &mut [Walker<'_>], folders: &[Folder]) {
    let next = AtomicUsize::new(0);
    let work = |walker: &mut Walker<'_>| {
        while let Some(folder) = folders.get(next.fetch_add(1, Relaxed)) {
            walker.visit(folder);
        }
    };
    let (own, others) = walkers.split_at_mut(1);
    thread::scope(|scope| {
        for walker in others.iter_mut().take(folders.len() - 1) {
            // The share of a thread that cannot be started falls to the others.
            let _ = thread::Builder::new().spawn_scoped(scope, || work(walker));
        }
        work(&mut own[0]);
    });
}

/// Leaves out the largest groups until the rest are few enough.
fn within_limit(mut groups: Vec<Group>) -> Files {
    groups.sort_by(|a, b| (a.files.len(), &a.name).cmp(&(b.files.len(), &b.name)));
    let mut files = Vec::new();
    for group in groups {
        if group.files.len() > FOLDER_LIMIT || files.len() + group.files.len() > UNTRACKED_LIMIT {
            files.push((group.name, Found::LeftOut));
        } else {
            files.extend(group.files);
        }
    }
    files
}

impl Walker<'_> {
    fn visit(&mut self, (folder, range): &Folder) {
        let Walk { index, seen, .. } = self.walk;
        let (entries, seen) = (&index.entries()[range.clone()], &seen[range.clone()]);
        let from =
            |name: &[u8]| entries.partition_point(|it| it.path(index)[folder.len()..] < *name);
        let (mut loose, mut path) = (Vec::new(), folder.clone());
        let listed = self.walk.each_in(folder, |name, item| {
            path.truncate(folder.len());
            path.extend(name);
            let (first, is_folder) = (from(name), item.file_type()?.is_dir());
            let stages = entries[first..].iter().take_while(|it| **it.path(index) == *path).count();
            let entry = entries.get(first).filter(|_| stages > 0);
            if let Some(entry) = entry.filter(|it| !is_folder || it.mode.is_submodule()) {
                if let Some(metadata) = optional(item.metadata())? {
                    seen[first..first + stages].iter().for_each(|it| it.store(true, Relaxed));
                    let found = self.walk.compare(entry, &metadata);
                    self.tracked.extend(found.map(|found| (FilePath::new(&path), found)));
                }
            } else if is_folder {
                // `0` is the byte after `/`.
                let [start, end] = [b"/", b"0"].map(|end| from(&[name, end].concat()));
                let inner = [&path[..], b"/"].concat();
                if start < end {
                    self.below.push((inner, range.start + start..range.start + end));
                } else {
                    let files = self.untracked(&path, item)?;
                    self.groups.push(Group { name: FilePath::new(inner), files });
                }
            } else if loose.len() <= FOLDER_LIMIT {
                loose.extend(self.untracked(&path, item)?);
            }
            Ok(true)
        });
        if listed.is_err() {
            seen.iter().for_each(|it| it.store(true, Relaxed));
            self.tracked.push((FilePath::new(folder), Found::Unreadable));
        }
        self.groups.push(Group { name: FilePath::new([folder, &b"*"[..]].concat()), files: loose });
    }

    /// What git would list at or below a path that the index lacks.
    fn untracked(&mut self, path: &[u8], item: &DirEntry) -> io::Result<Files> {
        let kind = item.file_type()?;
        let mode = if kind.is_dir() { Mode::DIR } else { Mode::FILE };
        if !(kind.is_dir() || kind.is_file() || kind.is_symlink())
            || self.ignores.at_entry(path, Some(mode), &self.objects)?.is_excluded()
        {
            return Ok(Vec::new());
        }
        if !kind.is_dir() || super::holds_repository(&item.path()) {
            return Ok(vec![(FilePath::new(path), Found::Untracked)]);
        }
        let (folder, mut files, mut weight) = ([path, b"/"].concat(), Vec::new(), 0);
        let listed = self.walk.each_in(&folder, |name, item| {
            for file in self.untracked(&[&folder, name].concat(), item)? {
                weight += if file.1 == Found::LeftOut { LEFT_OUT_WEIGHT } else { 1 };
                files.push(file);
            }
            Ok(weight <= FOLDER_LIMIT)
        });
        Ok(match listed {
            Err(_) => vec![(FilePath::new(folder), Found::Unreadable)],
            Ok(()) if weight > FOLDER_LIMIT => vec![(FilePath::new(folder), Found::LeftOut)],
            Ok(()) => files,
        })
    }
}

impl Walk<'_> {
    /// Gives `take` each name in a folder, for as long as it asks for more.
    fn each_in(
        &self,
        folder: &[u8],
        mut take: impl FnMut(&[u8], &DirEntry) -> io::Result<bool>,
    ) -> io::Result<()> {
        let place = self.root.join(platform::path_of(folder));
        for item in optional(fs::read_dir(place))?.into_iter().flatten() {
            let item = item?;
            let mut name = item.file_name();
            if self.capabilities.precompose_unicode {
                name = gix::utils::str::precompose_os_string(name.into()).into_owned();
            }
            if name != ".git" && name != DEBRIEF && !take(name.as_encoded_bytes(), &item)? {
                break;
            }
        }
        Ok(())
    }

    /// `None` if the file is certainly as the index has it. Unlike git, this looks at a file that
    /// is marked as assumed unchanged, and at the nanoseconds of both its times.
    fn compare(&self, entry: &Entry, metadata: &Metadata) -> Option<Found> {
        let (stamp, known) = (Stamp::as_indexed(metadata), &entry.stat);
        let is_at = |time: FileTime, known: stat::Time| {
            // Some programs write an index with whole seconds.
            (time / SECOND) as u32 == known.secs
                && (known.nsecs == 0 || time % SECOND == FileTime::from(known.nsecs))
        };
        let has_mode = if metadata.is_symlink() {
            entry.mode == Mode::SYMLINK
        } else {
            let is_executable = entry.mode == Mode::FILE_EXECUTABLE;
            metadata.is_file()
                && (!self.capabilities.executable_bit
                    || platform::is_executable(metadata) == is_executable)
        };
        let is_same = has_mode
            && entry.stage() == Stage::Unconflicted
            && !entry.flags.contains(Flags::INTENT_TO_ADD)
            && stamp.size as u32 == known.size
            // Git writes a size of 0 for a file that it has found to differ with the same times.
            && (known.size != 0 || entry.id.is_empty_blob())
            && stamp.identity.1 as u32 == known.ino
            && is_at(stamp.modified, known.mtime)
            && is_at(stamp.changed, known.ctime);
        let has_whole_seconds = known.ctime.nsecs == 0;
        // On Windows, only the time of the last write moves.
        let changed = if cfg!(windows) { stamp.time() } else { stamp.changed };
        let changed = changed - if has_whole_seconds { changed % SECOND } else { 0 };
        match is_same {
            false => Some(Found::Touched),
            true if changed + platform::tick_of(changed) > self.written => Some(Found::Racy),
            true => None,
        }
    }
}
