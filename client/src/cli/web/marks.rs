//! What has been read of a view, which holds still while its hunks are ticked off.

use std::collections::{HashMap, HashSet};

use debrief_proto::review::{MarkReviewed, Review, ReviewProgress};
use debrief_proto::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use super::daemon::Daemon;
use super::view::{Kind, View};
use crate::Result;
use crate::cli::reading::page::file;

#[derive(Deserialize)]
pub(super) struct Mark {
    card: String,
    /// One of the card's hunks; by default all of the card.
    hunk: Option<String>,
    undo: bool,
}

#[derive(Default, Serialize)]
pub(super) struct Marks<'a> {
    /// The keys of the cards that are read.
    cards: Vec<&'a str>,
    hunks: HashSet<&'a str>,
    progress: Option<ReviewProgress>,
    /// Whether some hunks are no longer those of the view, as after another client's `unmark`.
    reshaped: bool,
}

pub(super) fn mark(daemon: &Daemon, view: &View, mark: Mark) -> Result<ReviewProgress> {
    let card = view.card(&mark.card)?;
    let mut request =
        MarkReviewed { scope: view.held.clone(), undo: mark.undo, ..MarkReviewed::default() };
    let hunks = view.hunks_on(card).into_iter().map(|hunk| hunk.id.clone());
    request.hunks = hunks.filter(|id| mark.hunk.as_ref().is_none_or(|one| one == id)).collect();
    match &card.kind {
        Kind::File(at) if mark.hunk.is_none() && file::is_more_than_lines(&view.files()[*at]) => {
            (request.paths, request.hunks) = (vec![view.files()[*at].path.clone()], Vec::new());
        }
        // It was read before this view of what is unread was made.
        Kind::Step(stop) if mark.undo && mark.hunk.is_none() && request.hunks.is_empty() => {
            request.steps = vec![view.steps()[stop.position].identity.clone()];
        }
        // An empty request would mark everything.
        _ if request.hunks.is_empty() => {
            return Err(Error::new(ErrorKind::NotFound, "there is no change to mark there"));
        }
        _ => {}
    }
    daemon.call(|workspace| MarkReviewed { workspace, ..request })
}

/// `now` is the view's own change, as the daemon gives it at present.
pub(super) fn of<'a>(view: &'a View, now: Option<&Review>) -> Marks<'a> {
    let Some(now) = now else { return Marks::default() };
    let files: HashMap<_, _> = now.files.iter().map(|file| (&file.path, file)).collect();
    let mut marks = Marks { progress: Some(now.progress.clone()), ..Marks::default() };
    let mut unknown = files.len();
    for held in view.files() {
        let hunks =
            files.get(&held.path).inspect(|_| unknown -= 1).map_or(&[][..], |file| &file.hunks);
        if hunks.iter().all(|hunk| view.has_hunk(&hunk.id)) {
            let unread: HashSet<_> =
                hunks.iter().filter(|hunk| !hunk.read).map(|hunk| &hunk.id).collect();
            marks.hunks.extend(
                held.hunks
                    .iter()
                    .filter(|hunk| !unread.contains(&hunk.id))
                    .map(|hunk| hunk.id.as_str()),
            );
        } else {
            // In doubt, a line is unread.
            marks.reshaped = true;
            marks
                .hunks
                .extend(held.hunks.iter().filter(|hunk| hunk.read).map(|hunk| hunk.id.as_str()));
        }
    }
    marks.reshaped |= unknown > 0;
    for card in &view.cards {
        let hunks = view.hunks_on(card);
        let is_read = match &card.kind {
            Kind::File(at) if file::is_more_than_lines(&view.files()[*at]) => {
                files.get(&view.files()[*at].path).is_none_or(|file| file.read)
            }
            Kind::Step(stop) if hunks.is_empty() => {
                view.part_of(&view.steps()[stop.position]).is_some_and(|part| part.read)
            }
            _ => {
                !hunks.is_empty() && hunks.iter().all(|hunk| marks.hunks.contains(hunk.id.as_str()))
            }
        };
        marks.cards.extend(is_read.then_some(card.key.as_str()));
    }
    marks
}
