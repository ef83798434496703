//! Pinning traces to git.

mod file;
mod fit;
mod locate;
mod make;
mod release;
mod write;

pub(crate) use file::{PinFile, Pinned, PinnedSide, PinnedStep};
pub(crate) use locate::Found;
pub(crate) use make::pin;
pub(crate) use release::{keep_pinned_texts, leave_out, unpin};
