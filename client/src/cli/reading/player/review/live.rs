//! Opening a trace or a change, and keeping the reader's place when either is read again.

use debrief_proto::agent::ListComments;
use debrief_proto::review::{GetReview, ReviewScope};
use debrief_proto::thread::GetRound;
use debrief_proto::trace::{GetTrace, Trace};

use super::{Bookmark, Change, Dialog, Player};
use crate::Result;
use crate::cli::reading::player::daemon::News;
use crate::cli::style;
use crate::cli::traces::show::address;

/// What to read again.
#[derive(Default)]
pub(super) struct Stale {
    pub(super) trace: bool,
    /// The marks of these files or, if there are none, of all.
    pub(super) marks: Option<Vec<String>>,
    pub(super) threads: bool,
}

impl Player<'_> {
    pub(super) fn open_trace(&mut self, trace: Trace) {
        self.trace = Some(trace);
        self.read_traced_change();
        self.mark_trace_read();
        self.begin();
        self.go(0);
    }

    /// Starts at the first stop, or at the first unread one if some of the change has been read.
    pub(super) fn open_change(&mut self, change: Change) {
        let progress = &change.review.progress;
        let is_untouched = progress.unread_lines == progress.lines;
        self.daemon.compare_files(change.status_request());
        (self.change, self.trace) = (Some(change), None);
        let trace = self.read_trace();
        self.report(trace);
        self.begin();
        let first_unread = self.stops.iter().position(|stop| self.is_read(*stop) == Some(false));
        self.go(first_unread
            .filter(|_| !is_untouched)
            .or(self.unseen_answer().filter(|_| first_unread.is_none()))
            .unwrap_or(0));
    }

    fn begin(&mut self) {
        self.listed.clear();
        self.folds.clear();
        self.marks.clear();
        (self.following, self.is_behind_trace) = (false, false);
        let threads = self.read_threads();
        self.report(threads);
        self.list_stops();
    }

    /// Obeys the daemon's notifications. Says whether the screen may have changed.
    pub(super) fn take_news(&mut self) -> bool {
        let (mut stale, mut has_changed) = (Stale::default(), false);
        for news in self.daemon.news() {
            match news {
                News::Connected => stale.trace = true,
                News::Trace(path) => match &self.trace {
                    Some(trace) if trace.info.path != path => {}
                    Some(_) if self.is_review() && self.step().is_some() => {
                        (self.is_behind_trace, stale.threads) = (true, true);
                    }
                    _ => stale.trace = true,
                },
                News::Threads => stale.threads = true,
                News::Marks(paths) => match &mut stale.marks {
                    Some(known) if known.is_empty() || paths.is_empty() => known.clear(),
                    known => known.get_or_insert_default().extend(paths),
                },
                News::Files { checkpoint, are_newer } => {
                    let change = self.change.as_mut();
                    if let Some(change) =
                        change.filter(|it| it.request.scope.checkpoint == checkpoint)
                    {
                        has_changed |=
                            std::mem::replace(&mut change.has_newer, are_newer) != are_newer;
                    }
                }
            }
        }
        if stale.trace || stale.threads || stale.marks.is_some() {
            let reloaded = self.reload(stale);
            self.report(reloaded);
            return true;
        }
        has_changed
    }

    pub(super) fn report(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.message = format!("Showing it as it was: {}", error.cause);
        }
    }

    /// Reads what is stale, and stays on the same stop however that has moved or changed.
    pub(super) fn reload(&mut self, stale: Stale) -> Result<()> {
        let (before, had) = (self.here(), self.starts()[0]);
        let result = self.read(stale);
        self.list_stops();
        if let (Some(Dialog::Comment(draft)), Some(trace)) = (&mut self.dialog, &self.trace) {
            draft.update_steps(trace);
        }
        let added = self.starts()[0].saturating_sub(had);
        match before.as_ref().and_then(|bookmark| self.find(bookmark)) {
            _ if self.following && added > 0 && self.dialog.is_none() => self.go(had + added - 1),
            Some(stop) => {
                self.at = stop;
                self.refresh_pane();
                if added > 0 {
                    let hint = if self.is_review() { "" } else { " G follows them." };
                    self.message = format!("{}.{hint}", style::count(added, "new step"));
                }
            }
            None if matches!(before, Some(Bookmark::Step(_))) => {
                self.go(self.at.min(self.starts()[0].saturating_sub(1)));
                self.message = "The trace was rewritten.".into();
            }
            None => self.go(self.at),
        }
        result
    }

    fn read(&mut self, Stale { mut trace, marks, threads }: Stale) -> Result<()> {
        if let (Some(change), Some(paths), false) = (&mut self.change, marks, trace) {
            let are_current = !paths.is_empty() && change.refresh_marks(self.daemon, paths)?;
            // Catching up will read them, once the reader moves on.
            trace = !are_current && !self.is_behind_trace;
        }
        if trace {
            self.is_behind_trace = false;
            let is_review = self.is_review();
            let change = self.change.as_mut().filter(|_| is_review);
            let refreshed = change.map_or(Ok(()), |change| change.refresh(self.daemon));
            self.read_trace().and(refreshed)?;
            if !is_review {
                self.read_traced_change();
            }
        }
        if trace || threads {
            self.read_threads()?;
        }
        Ok(())
    }

    /// Takes up the trace as it is now, if that was put off. Gives the stop's position then.
    pub(super) fn catch_up(&mut self, stop: usize) -> usize {
        if !self.is_behind_trace {
            return stop;
        }
        let bookmark = self.stops.get(stop).map(|stop| self.bookmark(*stop));
        let reloaded = self.reload(Stale { trace: true, ..Stale::default() });
        self.report(reloaded);
        bookmark.and_then(|bookmark| self.find(&bookmark)).unwrap_or(stop)
    }

    fn read_trace(&mut self) -> Result<()> {
        let named = self.change.as_ref().and_then(Change::trace_address);
        if let Some(trace) = self.trace.as_ref().map(address).or(named) {
            let request = GetTrace { workspace: self.daemon.workspace(), trace: Some(trace) };
            self.trace = Some(self.daemon.call(&request)?);
        }
        Ok(())
    }

    /// A trace plays without its change if that is not known, as in a clone or outside git.
    fn read_traced_change(&mut self) {
        let trace = self.trace.as_ref().map(address);
        let scope = ReviewScope { trace, as_traced: true, all: true, ..ReviewScope::default() };
        let request =
            GetReview { workspace: self.daemon.workspace(), scope, ..GetReview::default() };
        self.change = Change::load(self.daemon, request).ok();
        self.daemon.compare_files(None);
    }

    fn read_threads(&mut self) -> Result<()> {
        let workspace = self.daemon.workspace();
        // Outside git there are no rounds.
        self.round =
            self.daemon.call(&GetRound { workspace: workspace.clone() }).unwrap_or_default();
        self.threads =
            self.daemon.call(&ListComments { workspace, trace: None, all: true })?.comments;
        Ok(())
    }
}
