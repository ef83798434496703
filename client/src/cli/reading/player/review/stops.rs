//! The places at which a reader stops: the steps, then the files that they leave out, then the threads.

use debrief_proto::agent::Thread;
use debrief_proto::review::{ReviewFile, ReviewHunk};
use debrief_proto::thread::ThreadState;
use debrief_proto::trace::Step;

use super::Player;

/// Each holds a position: in the trace's steps, the review's files, or the player's threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stop {
    Step(usize),
    File(usize),
    Thread(usize),
}

/// Names a stop however the lists change.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Bookmark {
    Step(String),
    File(String),
    Thread(String),
}

impl Player<'_> {
    /// A file or thread that was listed once stays listed, so that nothing goes while it is read.
    pub(super) fn list_stops(&mut self) {
        let steps = self.steps().iter().enumerate().filter(|(_, step)| step.stop);
        let steps: Vec<_> = steps.map(|(place, _)| Stop::Step(place)).collect();
        let files = (0..self.files().len()).map(Stop::File);
        let others = files.chain((0..self.threads.len()).map(Stop::Thread));
        let others: Vec<_> = others
            .filter(|stop| self.listed.contains(&self.bookmark(*stop)) || self.is_wanted(*stop))
            .collect();
        self.listed = others.iter().map(|stop| self.bookmark(*stop)).collect();
        self.stops = [steps, others].concat();
    }

    fn is_wanted(&self, stop: Stop) -> bool {
        match stop {
            Stop::Step(_) => true,
            Stop::File(place) => {
                let file = &self.files()[place];
                file.hunks.iter().any(|hunk| self.is_left_to_file(hunk))
                    || has_more_than_hunks(file)
            }
            Stop::Thread(place) => {
                let thread = &self.threads[place];
                let shows_all = self.change.as_ref().is_none_or(|it| it.request.scope.all);
                let is_current = !thread.done || self.round.threads.contains(&thread.thread);
                thread.state == ThreadState::Draft
                    || (is_current && self.is_review())
                    || (shows_all && self.is_about_this_change(thread))
            }
        }
    }

    fn is_about_this_change(&self, thread: &Thread) -> bool {
        let path = thread.code.as_ref().map(|code| &code.path);
        match thread.trace.is_empty() {
            true => {
                self.change.as_ref().zip(path).is_some_and(|(it, path)| it.position(path).is_some())
            }
            false => self.trace.as_ref().is_some_and(|trace| trace.info.path == thread.trace),
        }
    }

    /// Whether a hunk is to be read in its file, and not in a step.
    pub(super) fn is_left_to_file(&self, hunk: &ReviewHunk) -> bool {
        self.is_by_file() || hunk.steps.is_empty()
    }

    /// Whether the files are listed whole.
    pub(super) fn is_by_file(&self) -> bool {
        self.lists_every_file || self.trace.is_none()
    }

    /// `None` for a stop with no changed line.
    pub(super) fn is_read(&self, stop: Stop) -> Option<bool> {
        match stop {
            Stop::Step(place) => self.change.as_ref()?.is_step_read(&self.steps()[place]),
            Stop::File(place) => {
                let file = &self.files()[place];
                let mut unread = file.hunks.iter().filter(|hunk| !hunk.read).peekable();
                Some(match unread.peek() {
                    Some(_) => !unread.any(|hunk| self.is_left_to_file(hunk)),
                    None => file.read,
                })
            }
            Stop::Thread(_) => None,
        }
    }

    pub(super) fn bookmark(&self, stop: Stop) -> Bookmark {
        match stop {
            Stop::Step(place) => Bookmark::Step(self.steps()[place].identity.clone()),
            Stop::File(place) => Bookmark::File(self.files()[place].path.clone()),
            Stop::Thread(place) => Bookmark::Thread(self.threads[place].thread.clone()),
        }
    }

    pub(super) fn here(&self) -> Option<Bookmark> {
        self.stop().map(|stop| self.bookmark(stop))
    }

    /// The position in `stops`.
    pub(super) fn find(&self, bookmark: &Bookmark) -> Option<usize> {
        self.stops.iter().position(|stop| self.bookmark(*stop) == *bookmark)
    }

    /// The positions in `stops` of the first file and the first thread, or of where they would be.
    pub(super) fn starts(&self) -> [usize; 2] {
        [Stop::File(0), Stop::Thread(0)]
            .map(|first| self.stops.partition_point(|stop| *stop < first))
    }

    pub(super) fn steps(&self) -> &[Step] {
        self.trace.as_ref().map_or(&[], |trace| &trace.steps)
    }

    pub(super) fn files(&self) -> &[ReviewFile] {
        self.change.as_ref().map_or(&[], |change| &change.review.files)
    }

    pub(super) fn stop(&self) -> Option<Stop> {
        self.stops.get(self.at).copied()
    }

    pub(super) fn step(&self) -> Option<&Step> {
        let Stop::Step(place) = self.stop()? else { return None };
        self.steps().get(place)
    }

    pub(super) fn file(&self) -> Option<&ReviewFile> {
        let Stop::File(place) = self.stop()? else { return None };
        self.files().get(place)
    }
}

/// Whether something happened to a file that no step can show, such as a rename.
pub(super) fn has_more_than_hunks(file: &ReviewFile) -> bool {
    let has_new_mode =
        file.old_mode.as_ref().zip(file.new_mode.as_ref()).is_some_and(|(a, b)| a != b);
    let is_unread_apart_from_hunks = !file.read && file.hunks.iter().all(|hunk| hunk.read);
    has_new_mode
        || file.hunks.is_empty()
        || file.old_path.is_some()
        || !file.notes.is_empty()
        || is_unread_apart_from_hunks
}
