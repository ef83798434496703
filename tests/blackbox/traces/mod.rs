//! Watching, listing and showing traces.
