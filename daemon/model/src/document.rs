//! What the store keeps besides manifests: values that are replaced whole, and that name texts.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::checkpoint::FilePath;
use crate::digest::ContentId;

/// What `purge` leaves in a document in place of a text's id. No text has it.
pub const PURGED: ContentId = ContentId::MIN;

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
