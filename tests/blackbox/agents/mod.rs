//! Working with agents.
