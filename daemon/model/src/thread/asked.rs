//! The changes for which an agent has been asked for a walkthrough.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::checkpoint::FilePath;
use crate::digest::{ContentId, Digest};
use crate::document::Document;

/// A hash of each hunk's file and changed lines.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Asked(pub BTreeSet<Digest<8>>);

impl Document for Asked {
    const KIND: &'static str = "rounds";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        Vec::new()
    }
}
