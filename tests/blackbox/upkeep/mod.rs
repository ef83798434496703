//! Looking after the store.
