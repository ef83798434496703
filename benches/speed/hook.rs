//! The cost of a hook.

pub(crate) fn run() {}
