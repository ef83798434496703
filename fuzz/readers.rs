//! Fuzzes the reader that `DEBRIEF_READER` names.

#![no_main]

use std::sync::LazyLock;

use debrief_daemon::fuzzing::{Check, READERS};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let wanted = std::env::var("DEBRIEF_READER").unwrap_or_default();
    READERS.into_iter().find(|(name, _)| *name == wanted).expect("DEBRIEF_READER names a reader").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    CHECK(bytes);
});
