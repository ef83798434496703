//! What agents and their reviewers do: hooks, live recording and comments.
//!
//! This is the only part of the daemon that adds to a trace. What it must remember, it keeps as
//! notes in the trace's manifest.

pub(crate) mod comment;
mod excerpt;
mod feedback;
pub(crate) mod hook;
mod quote;
pub(crate) mod record;
mod scene;
pub(crate) mod session;
pub(crate) mod threads;

use serde::Serialize;

use crate::store::Record;

/// How many characters of a source line a model is shown to recognise it by.
const GLANCE: usize = 80;

fn note(topic: &str, value: &impl Serialize) -> Record {
    let value = serde_json::to_value(value).expect("notes have only string keys");
    Record::Note { topic: topic.to_owned(), value }
}

/// `src/a.rs:3 | the line`.
fn located_line(path: &str, number: usize, line: &str) -> String {
    format!("{path}:{number} | {}", clipped(line.trim(), GLANCE))
}

fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
