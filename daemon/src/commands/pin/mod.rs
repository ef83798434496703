//! `pin` and `unpin`: tying a trace's steps to git.

mod fit;
mod make;
mod unpin;
mod write;

pub(crate) use make::pin;
pub(crate) use unpin::unpin;
pub(super) use unpin::{keep_pinned_texts, leave_out};
