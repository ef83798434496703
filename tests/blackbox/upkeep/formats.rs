//! What a release stored opens whole.
