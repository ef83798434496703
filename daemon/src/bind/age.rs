//! What file times prove about a source.

use serde::{Deserialize, Serialize};

use super::Basis;
use crate::platform::FileTime;
use crate::source::SourceTimes;

/// What is known of when a trace's new steps were saved.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Timing {
    /// The last moment at which they are known not to have existed.
    pub(crate) absent_until: Option<FileTime>,
    /// Whether they all came in one write, which was noticed.
    pub(crate) single: bool,
    /// When the trace was last written.
    pub(crate) written: FileTime,
    /// When it first existed. `None` means long ago, or unknown.
    pub(crate) born: Option<FileTime>,
}

impl Timing {
    /// Weighs a working file for a step. The clock is coarse, so a tie proves nothing.
    pub(super) fn of_file(&self, source: SourceTimes, is_last_step: bool) -> Basis {
        let is_before = |time: FileTime| Some(time) < self.absent_until;
        // Swapping a folder leaves the times of its files alone.
        let same_folders =
            is_before(source.folders) || (self.single && Some(source.folders) == self.absent_until);
        if source.unsteady || source.file > self.written {
            Basis::Newer
        } else if is_before(source.file) {
            if same_folders { Basis::Unchanged } else { Basis::Older }
        } else if !self.single && !is_last_step && Some(source.file) > self.born {
            Basis::Crowded
        } else {
            Basis::Older
        }
    }

    /// Weighs a revision, given when its refs last moved.
    pub(super) fn of_revision(&self, moved: Option<FileTime>) -> Basis {
        match (moved, self.absent_until) {
            (None, _) => Basis::Revision,
            (Some(moved), Some(absent_until)) if moved < absent_until => Basis::Revision,
            (Some(moved), None) if moved <= self.written => Basis::Ref,
            _ => Basis::MovedRef,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WATCHED: Timing =
        Timing { absent_until: Some(50), single: true, written: 50, born: Some(10) };
    const UNSEEN: Timing =
        Timing { absent_until: Some(20), single: false, written: 50, born: Some(30) };

    fn at(file: FileTime, folders: FileTime) -> SourceTimes {
        SourceTimes { file, folders, unsteady: false }
    }

    #[test]
    fn a_tie_proves_nothing() {
        assert_eq!(WATCHED.of_file(at(49, 0), false), Basis::Unchanged);
        assert_eq!(WATCHED.of_file(at(50, 0), false), Basis::Older);
        assert_eq!(WATCHED.of_file(at(51, 0), false), Basis::Newer);
        assert_eq!(WATCHED.of_revision(Some(49)), Basis::Revision);
        assert_eq!(WATCHED.of_revision(Some(50)), Basis::MovedRef);
    }

    #[test]
    fn a_swapped_folder_or_an_unsteady_read_is_not_exact() {
        assert_eq!(UNSEEN.of_file(at(5, 19), false), Basis::Unchanged);
        assert_eq!(UNSEEN.of_file(at(5, 20), false), Basis::Older);
        assert_eq!(WATCHED.of_file(at(5, 51), false), Basis::Older);
        assert_eq!(WATCHED.of_file(SourceTimes { unsteady: true, ..at(5, 0) }, true), Basis::Newer);
    }

    #[test]
    fn of_steps_saved_unseen_around_a_change_only_the_last_is_inferred() {
        assert_eq!(UNSEEN.of_file(at(40, 0), false), Basis::Crowded);
        assert_eq!(UNSEEN.of_file(at(40, 0), true), Basis::Older);
        assert_eq!(UNSEEN.of_file(at(25, 0), false), Basis::Older);
    }

    #[test]
    fn a_first_look_is_never_exact() {
        let first = Timing { absent_until: None, ..UNSEEN };
        assert_eq!(first.of_file(at(0, 0), true), Basis::Older);
        assert_eq!(first.of_revision(Some(0)), Basis::Ref);
    }
}
