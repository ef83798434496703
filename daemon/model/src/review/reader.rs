//! What each reader was shown, which is what their marks apply to.

use serde::{Deserialize, Serialize};

use crate::checkpoint::{CheckpointId, FilePath};
use crate::digest::ContentId;
use crate::document::Document;

/// How many of a reader's reviews are remembered.
const SHOWN_LIMIT: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    /// Newest first.
    pub shown: Vec<ShownReview>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownReview {
    pub checkpoint: CheckpointId,
    /// What it ran from, unless that is fixed by `turn` or `as_traced`.
    pub start: Option<CheckpointId>,
    pub since: Option<Named>,
    pub turn: Option<Named>,
    pub trace: Option<String>,
    pub as_traced: bool,
}

/// A commit or a turn, with the name that it was asked for by, which may since mean another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub id: String,
    pub asked: String,
}

impl Named {
    pub fn is(&self, name: &str) -> bool {
        self.id == name || self.asked == name
    }
}

impl Reader {
    /// Gives whether that is news.
    pub fn show(&mut self, review: ShownReview) -> bool {
        let is_news = self.shown.first() != Some(&review);
        self.shown.retain(|other| *other != review);
        self.shown.insert(0, review);
        self.shown.truncate(SHOWN_LIMIT);
        is_news
    }
}

impl Document for Reader {
    const KIND: &'static str = "readers";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        Vec::new()
    }
}
