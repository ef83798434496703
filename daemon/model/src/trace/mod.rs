//! Trace files: what they say, and what they and the files beside them are called.

pub mod edit;
mod event;
mod fields;
pub mod layout;
mod letters;
pub mod narration;
mod read;

use std::sync::Arc;

use crate::digest::Key;
use crate::error::{self, Error, ErrorKind, Result};
pub use event::{Event, Reference, Risk, SideRole, Target};
pub use fields::Fields;
pub use letters::Letters;
pub(crate) use read::STEP_LIMIT;
pub use read::TRACE_LIMIT;

/// One state of a trace file.
#[derive(Debug, Default)]
pub struct TraceFile {
    /// The file as it is on disk.
    pub bytes: Vec<u8>,
    pub header: Option<Header>,
    pub events: Vec<Arc<Event>>,
    pub problems: Vec<Problem>,
}

/// A first line that holds metadata and no event.
#[derive(Debug, Clone)]
pub struct Header {
    pub fields: serde_json::Map<String, serde_json::Value>,
    pub span: Span,
}

/// Where an object is in a file's body: its text as UTF-8, without a BOM.
pub type Span = std::ops::Range<usize>;

/// What a step of a trace or a tour is known by in older versions of its file.
#[derive(Debug, Clone, Copy)]
pub struct StepKeys {
    pub key: Key,
    /// What stays the same when the step is only reworded.
    pub anchor: Key,
}

/// A line that is not a JSON object.
#[derive(Debug, Clone)]
pub struct Problem {
    pub line: usize,
    pub message: String,
    pub(crate) letters: Letters,
}

impl TraceFile {
    /// Names the list of steps. Ids, comments and layout are no part of it.
    pub fn version(&self) -> Option<Key> {
        self.events.last().map(|event| event.chain)
    }

    /// Whether it says nothing yet, as between a truncation and the write that follows.
    pub fn is_blank(&self) -> bool {
        self.events.is_empty() && self.problems.is_empty()
    }

    /// Whether it is blank, or ends in the middle of an object.
    pub(crate) fn is_unfinished(&self) -> bool {
        let body = read::body(&self.bytes).0;
        let rest = &body[self.events.last().map_or(0, |event| event.span.end)..];
        let last_line = rest.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let is_bad_line = self.problems.last().is_some_and(|_| last_line.ends_with(b"}"));
        self.is_blank() || (last_line.contains(&b'{') && !is_bad_line)
    }

    pub(crate) fn letters_of_steps(&self) -> Vec<Letters> {
        let body = read::body(&self.bytes).0;
        self.events.iter().map(|event| Letters::of(&body[event.span.clone()])).collect()
    }

    /// The events that show code.
    pub fn code_steps(&self) -> impl DoubleEndedIterator<Item = &Arc<Event>> {
        self.events.iter().filter(|event| event.shows.is_some())
    }

    /// What [`Self::step`] finds this event by: its id, or `@N` if that is repeated.
    pub fn address(&self, event: &Event) -> String {
        match self.step(&event.id) {
            Ok(found) if found.index == event.index => event.id.clone(),
            _ => format!("@{}", event.index),
        }
    }

    /// The event with this id, or for `@N` the Nth.
    pub fn step(&self, name: &str) -> Result<&Arc<Event>> {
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

#[cfg(test)]
mod tests {
    use crate::testing::parse;

    #[test]
    fn a_step_without_a_title_is_labelled_by_its_place_or_first_words_or_id() {
        let long = format!(r#"{{"narration": "[line:2] {}\nMore."}}"#, "word ".repeat(20));
        for (step, label) in [
            (r#"{"title": " Two\n lines "}"#, "Two lines"),
            (r#"{"filePath": "./a.rs", "range": {"startLine": 3, "endLine": 4}}"#, "a.rs:3-4"),
            (&long, "word ".repeat(12).trim_end()),
            (r#"{"id": "e7", "type": "say"}"#, "e7"),
        ] {
            let event = &parse(step).events[0];
            assert_eq!(event.label(event.range), label);
        }
    }

    #[test]
    fn a_section_mark_is_a_stop_only_if_it_says_or_shows_something() {
        let is_stop = |fields: &str, has_comment| {
            parse(&format!(r#"{{"type": "sectionStart", "title": "T"{fields}}}"#)).events[0]
                .is_stop(has_comment)
        };
        assert!(!is_stop("", false) && !is_stop(r#", "narration": " [line:3] ""#, false));
        assert!(is_stop("", true));
        for fields in [r#", "narration": "Why.""#, r#", "risks": ["Slow"]"#, r#", "filePath": "a""#]
        {
            assert!(is_stop(fields, false), "{fields}");
        }
    }

    #[test]
    fn a_step_is_removed_with_its_line_or_its_comma_and_no_other_byte() {
        for (before, after) in [
            ("A\r\n X \r\nbad\r\nB", "A\r\nbad\r\nB"),
            ("\u{feff}X\nB\n", "\u{feff}B\n"),
            ("A\nX", "A\n"),
            ("A X\nB\n", "A \nB\n"),
            ("[\n  A,\n  X,\n  B\n]", "[\n  A,\n  B\n]"),
            ("[A, X]", "[A]"),
        ] {
            let written = |form: &str| {
                let step = |form: String, title| form.replace(title, &format!(r#"{{"title":"{title}"}}"#));
                ["A", "B", "X"].into_iter().fold(form.to_owned(), step)
            };
            let file = parse(&written(before));
            let old = file.events.iter().find(|event| event.title == "X").unwrap();
            let root = crate::path::Root::literal("/workspace".as_ref());
            assert_eq!(file.revised(root, old, None).unwrap().bytes, written(after).as_bytes());
        }
    }

    #[test]
    fn a_comment_changes_no_step_even_beside_bad_json_on_its_line() {
        let file = parse("{\n\"title\": \"One\"}{\"bad\n  {\"title\": \"Two\"}\n");
        let commented = file.commented(&file.events[0], Some("Why?")).unwrap();
        let commented = parse(str::from_utf8(&commented).unwrap());
        assert_eq!((file.events.len(), commented.version()), (2, file.version()));
    }
}
