//! What changed from an earlier checkpoint to the one that has just been taken.

use std::path::PathBuf;

use debrief_model::checkpoint::{FileChange, FileVersion, HeadMove, Omission, pair_renames};
use debrief_model::dating::FileTime;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::turn::{self, Difference, Moment};
use debrief_repo::checkpoints::Checkpoints;
use debrief_system::paths::Canonical;
use debrief_system::platform::{self, Stamp};

/// How many texts are copied from git for files that only commits changed. Between turns those are
/// mostly the work of a pull or a checkout.
const GIT_TEXTS_IN_A_TURN: usize = 5_000;
const GIT_TEXTS_BETWEEN_TURNS: usize = 200;

pub(super) struct Present<'a> {
    pub(super) checkpoints: &'a Checkpoints<'a>,
    pub(super) now: &'a Moment,
    pub(super) head_log: &'a [HeadMove],
    /// The workspace's traces, with when they were written.
    pub(super) traces: &'a [(RelPath, FileTime)],
}

impl Present<'_> {
    pub(super) fn since(&self, start: &Moment, is_agents: bool) -> Result<Difference> {
        let limit = if is_agents { GIT_TEXTS_IN_A_TURN } else { GIT_TEXTS_BETWEEN_TURNS };
        let compared = self.checkpoints.compare(&start.checkpoint, &self.now.checkpoint, limit)?;
        let text = |id| self.checkpoints.text(id).ok();
        let mut changes = compared.changes;
        self.note_newly_ignored(&mut changes);
        let mut changes = pair_renames(changes, &text);
        changes.retain(|change| !self.is_only_known_otherwise(change, start));
        self.note_formerly_ignored(&mut changes, start);
        let moves = self.head_log.get(start.head_moves..).unwrap_or_default();
        let moved = turn::head_warning(start, self.now, moves);
        Ok(Difference {
            lines: changes.iter().map(|change| turn::count_lines(change, &text)).collect(),
            traces: self.traces_since(start).map(RelPath::to_string).collect(),
            warnings: moved.into_iter().chain(compared.warnings).collect(),
            changes,
        })
    }

    pub(super) fn traces_since(&self, start: &Moment) -> impl Iterator<Item = &RelPath> {
        let after = start.newest_trace.max(before_tick(start));
        self.traces.iter().filter(move |(_, written)| *written > after).map(|(path, _)| path)
    }

    /// A file without a text is known by its times until it is committed, and by its blob after.
    /// One may also get or lose its text as others use up the budget, or by a purge. None of that is a change.
    fn is_only_known_otherwise(&self, change: &FileChange, start: &Moment) -> bool {
        let (Some(before), Some(after), None) =
            (&change.before, &change.after, &change.renamed_from)
        else {
            return false;
        };
        let was_committed = start.checkpoint.head != self.now.checkpoint.head
            && before.text().is_err()
            && before.text() == after.text();
        let is_budget = [before, after].iter().any(|it| it.text() == Err(Omission::PastBudget));
        (was_committed || is_budget || before.text() == Err(Omission::Purged))
            && before.mode == after.mode
            && after.mode.is_regular()
            && self.is_untouched_since(change, start)
    }

    /// A file that git has begun to ignore was not deleted.
    fn note_newly_ignored(&self, changes: &mut [FileChange]) {
        for change in changes.iter_mut().filter(|it| it.after.is_none() && self.is_still_there(it))
        {
            change.after = change.before.as_ref().map(as_ignored);
        }
    }

    /// One that git has ceased to ignore was not added, and a patch that said so would destroy it.
    fn note_formerly_ignored(&self, changes: &mut [FileChange], start: &Moment) {
        let rules = changes.iter().filter(|it| it.path.file_name() == b".gitignore");
        let folder = |it: &FileChange| Some(it.path.bytes().strip_suffix(b".gitignore")?.to_vec());
        let folders: Vec<_> = rules.filter_map(folder).collect();
        for change in changes.iter_mut().filter(|it| it.before.is_none()) {
            if folders.iter().any(|folder| change.path.bytes().starts_with(folder))
                && self.was_there(change, start)
            {
                change.before = change.after.as_ref().map(as_ignored);
            }
        }
    }

    /// By its very name, which a symlink or a file system that ignores case would not show.
    fn is_still_there(&self, change: &FileChange) -> bool {
        let place = self.place(change);
        let folder = place.parent().filter(|it| it.canonical().is_ok_and(|real| real == *it));
        let is_listed = |folder| {
            let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            entries.any(|it| it.file_name().as_encoded_bytes() == change.path.file_name())
        };
        place.symlink_metadata().is_ok_and(|it| !it.is_dir()) && folder.is_some_and(is_listed)
    }

    fn was_there(&self, change: &FileChange, start: &Moment) -> bool {
        let born = Stamp::at(&self.place(change)).map(|stamp| stamp.born.unwrap_or(stamp.changed));
        born.is_some_and(|born| born < before_tick(start)) && !change.path.bytes().ends_with(b"/")
    }

    fn is_untouched_since(&self, change: &FileChange, start: &Moment) -> bool {
        Stamp::at(&self.place(change)).is_some_and(|stamp| {
            stamp.changed + platform::tick_of(stamp.changed)
                < start.time.as_nanosecond() as FileTime
        })
    }

    fn place(&self, change: &FileChange) -> PathBuf {
        self.checkpoints.git().location.work_tree.join(platform::path_of(change.path.bytes()))
    }
}

fn as_ignored(version: &FileVersion) -> FileVersion {
    FileVersion::omitted(version.mode, Omission::Ignored, "", None)
}

/// A file with an earlier time than this was written before that moment.
fn before_tick(moment: &Moment) -> FileTime {
    (moment.time.as_nanosecond() - platform::TICK.as_nanos() as i128) as FileTime
}
