//! Pinning traces to git.

mod file;

pub(crate) use file::{PinFile, Pinned};
