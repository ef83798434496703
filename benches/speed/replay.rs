//! Chat replay.

pub(crate) fn run() {}
