//! Chat replay.
