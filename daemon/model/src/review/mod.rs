//! A change under review: where it starts, what has been read of it, and which steps explain it.
//!
//! What has been read of a file is a text. It starts as the base, a mark applies a hunk to it, and
//! what is unread is the difference from it to the present file.

mod branch;
mod change;
mod explanation;
pub mod folds;
mod history;
mod hunks;
mod marking;
mod marks;
mod reader;
mod reading;
#[cfg(test)]
mod tests;
mod texts;
mod traced;

pub use branch::{Base, Branch, DETACHED};
pub use change::{Change, ChangedFile};
pub use explanation::{Explanation, ShownLines, StepLines};
pub use history::{CommitGraph, Reflog};
pub use hunks::{HunkLines, ReviewHunk};
pub use marking::{Marked, Selection};
pub use marks::{MarkShard, Marks};
pub use reader::{Named, Reader, ShownReview};
pub use reading::{Extent, Progress, Reading};
pub use texts::{ReviewTexts, Version};
pub use traced::TracedChange;
