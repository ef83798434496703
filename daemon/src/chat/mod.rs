//! Chat replay.

use std::path::Path;

use crate::rpc::Methods;

pub(crate) struct Replay;

impl Replay {
    pub(crate) fn new(_state_dir: &Path) -> Self {
        Self
    }
}

pub(crate) fn register(_: &mut Methods) {}
