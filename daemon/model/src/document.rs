//! What the store keeps besides manifests: values that are replaced whole, and that name texts.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::checkpoint::{Checkpoint, FilePath};
use crate::digest::ContentId;

/// Changing a type that implements this changes the store's format.
pub trait Document: Serialize + DeserializeOwned {
    /// The store's folder for documents of this kind. It is one of [`KINDS`].
    const KIND: &'static str;

    /// Each text that must be kept for as long as this is, with the file that it is a version of.
    fn texts(&self) -> Vec<(FilePath, ContentId)>;
}

pub const KINDS: [&str; 9] = [
    "bases",
    "checkpoints",
    "marks",
    "readers",
    "rounds",
    "sessions",
    "threads",
    "traced",
    "turns",
];

impl Document for Checkpoint {
    const KIND: &'static str = "checkpoints";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        self.versions().filter_map(|(path, it)| Some((path.clone(), it.text().ok()?))).collect()
    }
}
