//! Trace files: where they are, what they say, and what lies beside them.

pub(crate) mod companions;
pub(crate) mod edit;
mod event;
mod fields;
pub(crate) mod layout;
pub(crate) mod narration;
mod read;

use std::sync::Arc;

use crate::digest::Key;
use crate::error::{self, Error, ErrorKind, Result};
pub(crate) use event::{Event, Reference, Target};
pub(crate) use fields::Fields;
pub(crate) use read::{STEP_LIMIT, TRACE_LIMIT};

/// One state of a trace file.
#[derive(Debug, Default)]
pub(crate) struct TraceFile {
    /// The file as it is on disk.
    pub(crate) bytes: Vec<u8>,
    pub(crate) header: Option<Header>,
    pub(crate) events: Vec<Arc<Event>>,
    pub(crate) problems: Vec<Problem>,
}

/// A first line that holds metadata and no event.
#[derive(Debug, Clone)]
pub(crate) struct Header {
    pub(crate) fields: serde_json::Map<String, serde_json::Value>,
    pub(crate) span: Span,
}

/// Where an object is in a file's body: its text as UTF-8, without a BOM.
pub(crate) type Span = std::ops::Range<usize>;

/// A line that is not a JSON object.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl TraceFile {
    /// Names the list of steps. Ids, comments and layout are no part of it.
    pub(crate) fn version(&self) -> Option<Key> {
        self.events.last().map(|event| event.chain)
    }

    /// Whether it says nothing yet, as between a truncation and the write that follows.
    pub(crate) fn is_blank(&self) -> bool {
        self.events.is_empty() && self.problems.is_empty()
    }

    /// The events that show code.
    pub(crate) fn code_steps(&self) -> impl DoubleEndedIterator<Item = &Arc<Event>> {
        self.events.iter().filter(|event| event.shows.is_some())
    }

    /// What [`Self::step`] finds this event by: its id, or `@N` if that is repeated.
    pub(crate) fn address(&self, event: &Event) -> String {
        match self.step(&event.id) {
            Ok(found) if found.index == event.index => event.id.clone(),
            _ => format!("@{}", event.index),
        }
    }

    /// The event with this id, or for `@N` the Nth.
    pub(crate) fn step(&self, name: &str) -> Result<&Arc<Event>> {
        let range = || {
            format!(
                "Its steps are @1 to @{}; `debriefctl show TRACE` lists them.",
                self.events.len()
            )
        };
        let position = name.strip_prefix('@').and_then(|number| number.parse::<usize>().ok());
        if let Some(event) = position.and_then(|position| self.events.get(position.checked_sub(1)?))
        {
            return Ok(event);
        }
        match self.events.iter().filter(|event| event.id == name).collect::<Vec<_>>()[..] {
            [event] => Ok(event),
            [] if self.events.is_empty() => {
                Err(error::unknown("step", name, [], "The trace has no steps yet."))
            }
            [] if position.is_some() => Err(error::unknown("step", name, [], &range())),
            [] => Err(error::unknown(
                "step",
                name,
                self.events.iter().map(|event| &*event.id),
                &range(),
            )),
            ref several => Err(Error::new(
                ErrorKind::Ambiguous,
                format!("{} steps have the id `{name}`", several.len()),
            )
            .details(
                several.iter().take(20).map(|event| format!("@{} {}", event.index, event.title)),
            )
            .hint("Name one by its position.")),
        }
    }
}
