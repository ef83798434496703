//! Marking what has been read, and finding what has not.

use debrief_proto::review::MarkReviewed;

use super::draw::warning_rows;
use super::live::Stale;
use super::stops::has_more_than_hunks;
use super::{Bookmark, Player, Stop};
use crate::cli::reading::player::entry::{Entry, Role};
use crate::cli::reading::player::widgets::Popup;
use crate::cli::style;

/// A mark that can be undone.
pub(super) struct Marked {
    request: MarkReviewed,
    /// The files that it touched, if they are known.
    paths: Vec<String>,
    stop: Bookmark,
}

impl Player<'_> {
    /// Marks the selected hunks, or the one at the cursor. Without one, it marks the whole stop.
    pub(super) fn mark_here(&mut self) {
        let (Some(change), Some(file), Some(pane)) = (&self.change, self.file(), &self.pane) else {
            return self.mark_stop();
        };
        let (listing, cursor) = (&pane.listing, pane.listing.cursor());
        let entries = listing.entries();
        let selected = listing.selection().map_or(&[][..], |selection| &entries[selection]);
        let mut places: Vec<_> = selected.iter().filter_map(|entry| entry.hunk).collect();
        places.dedup();
        if places.is_empty() {
            let around = entries[cursor..].iter().chain(entries[..cursor].iter().rev());
            places.extend(around.filter_map(|entry| entry.hunk).next());
        }
        let has_only_more = !file.read && file.hunks.iter().all(|hunk| hunk.read);
        if places.is_empty() || has_only_more {
            return self.mark_stop();
        }
        let hunks: Vec<_> = places.into_iter().map(|place| &file.hunks[place]).collect();
        let mut request = change.marking(hunks.iter().all(|hunk| hunk.read));
        let to_change = hunks.into_iter().filter(|hunk| hunk.read == request.undo);
        request.hunks = to_change.map(|hunk| hunk.id.clone()).collect();
        self.mark(request, vec![file.path.clone()]);
    }

    /// Marks the step or the file. It names the hunks that were shown, since a step may have grown.
    pub(super) fn mark_stop(&mut self) {
        let Some(change) = &self.change else {
            return self.message = "The change that this trace explains is not known here.".into();
        };
        let Some(is_read) = self.stop().and_then(|stop| self.is_read(stop)) else {
            return self.go_past_read();
        };
        let mut request = change.marking(is_read);
        let mut hunks = self.step().map(|step| change.hunks_of(step)).unwrap_or_default();
        if let Some(file) = self.file() {
            let own = file.hunks.iter().filter(|hunk| self.is_left_to_file(hunk));
            hunks.extend(own.map(|hunk| (file, hunk)));
            let has_others =
                file.hunks.iter().any(|it| it.read == is_read && !self.is_left_to_file(it));
            if has_more_than_hunks(file) && !has_others {
                request.paths.push(file.path.clone());
            }
        }
        hunks.retain(|(_, hunk)| hunk.read == is_read && request.paths.is_empty());
        request.hunks = hunks.iter().map(|(_, hunk)| hunk.id.clone()).collect();
        let mut paths: Vec<_> = hunks.iter().map(|(file, _)| file.path.clone()).collect();
        paths.extend(request.paths.clone());
        paths.dedup();
        // A request that names nothing would mark everything.
        if paths.is_empty() {
            match self.step() {
                Some(step) => request.steps.push(step.identity.clone()),
                None => return self.message = "Steps explain its lines. Mark them there.".into(),
            }
        }
        self.mark(request, paths);
    }

    fn mark(&mut self, request: MarkReviewed, paths: Vec<String>) {
        let Some(stop) = self.here() else { return };
        let marked = Marked { request, paths, stop };
        if !self.send_mark(&marked) {
            return;
        }
        if marked.request.undo {
            self.message = "Marked as unread.".into();
        } else if self.step().is_some() {
            self.go_past_read();
        } else {
            self.go_to_unread();
        }
        self.marks.push(marked);
    }

    pub(super) fn undo_mark(&mut self) {
        let Some(mut marked) = self.marks.pop() else {
            return self.message = "There is no mark to undo. m unmarks what is read.".into();
        };
        marked.request.undo ^= true;
        if self.send_mark(&marked) {
            self.go(self.find(&marked.stop).unwrap_or(self.at));
            self.message = "The mark is undone.".into();
        }
    }

    /// Says whether the daemon took all of it.
    fn send_mark(&mut self, Marked { request, paths, .. }: &Marked) -> bool {
        let sent = self.daemon.call(request);
        let paths = if sent.is_ok() { paths.clone() } else { Vec::new() };
        self.listing().map(|listing| listing.end_selection());
        let reloaded = self.reload(Stale { marks: Some(paths), ..Stale::default() });
        self.report(reloaded);
        self.popup = match sent.map(|progress| progress.warnings) {
            Ok(warnings) if warnings.is_empty() => None,
            Ok(warnings) => Some(Popup::new("Not all is marked", move |theme, width| {
                warnings.iter().flat_map(|warning| warning_rows(warning, theme, width)).collect()
            })),
            Err(error) => Some(Popup::error("Not marked", error)),
        };
        self.popup.is_none()
    }

    /// Goes on to the next stop that is not read. A step with only words is one.
    fn go_past_read(&mut self) {
        let is_open = |at: &usize| self.is_read(self.stops[*at]) != Some(true);
        match (self.at + 1..self.starts()[1]).find(is_open) {
            Some(stop) => self.go(stop),
            None => self.go_to_unread(),
        }
    }

    /// Goes to the next unread hunk, step or file, starting over at the end.
    pub(super) fn go_to_unread(&mut self) {
        let later = self.file().zip(self.pane.as_ref()).and_then(|(file, pane)| {
            let is_unread = |entry: &Entry| {
                entry.role == Role::Heading { is_read: false }
                    && entry.hunk.is_some_and(|hunk| self.is_left_to_file(&file.hunks[hunk]))
            };
            let entries = pane.listing.entries();
            (pane.listing.cursor() + 1..entries.len()).find(|at| is_unread(&entries[*at]))
        });
        if let (Some(entry), Some(listing)) = (later, self.listing()) {
            return listing.jump_to(entry);
        }
        // Where every file is listed, the steps would show the same lines again.
        let is_unread = |stop: Stop| {
            self.is_read(stop) == Some(false)
                && !(self.lists_every_file && matches!(stop, Stop::Step(_)))
        };
        let mut order = (1..=self.stops.len()).map(|ahead| (self.at + ahead) % self.stops.len());
        match order.find(|at| is_unread(self.stops[*at])) {
            Some(stop) => self.go(stop),
            None => self.message = self.what_is_left(),
        }
    }

    /// What a reader who has come to the end should know.
    pub(super) fn what_is_left(&self) -> String {
        let Some(change) = &self.change else {
            return "The change that this trace explains is not known here.".into();
        };
        let is_unread = self.stops.iter().any(|stop| self.is_read(*stop) == Some(false));
        match change.review.progress.unread_lines as usize {
            _ if change.has_newer && !is_unread => {
                "All of this is read. R shows the newer changes.".into()
            }
            0 => "Everything is read. s sends your comments, or approves.".into(),
            lines if is_unread => format!("{} unread. u goes there.", style::count(lines, "line")),
            lines => format!("{} unread elsewhere. R shows them.", style::count(lines, "line")),
        }
    }
}
