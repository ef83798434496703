//! Pinning a trace to a commit, so that it plays in every clone.

mod fit;
mod make;
mod plan;
mod refusal;
mod unpin;
mod write;

pub(super) use make::working_command;
pub(crate) use make::{pin, preview};
pub(crate) use unpin::unpin;
pub(super) use unpin::{check_writable, keep_pinned_texts, leave_out};
