//! Pinning, comparing and checking traces.
