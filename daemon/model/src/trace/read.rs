//! From a trace's bytes to its events. A bad line costs only itself.

use std::borrow::Cow;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use foldhash::{HashMap, HashMapExt};
use serde_json::Deserializer;

use super::fields::Fields;
use super::{Event, Header, Letters, Problem, Span, TraceFile};
use crate::digest::Key;
use crate::error::{Error, ErrorKind, Result};
use crate::path::Root;

pub const TRACE_LIMIT: u64 = 64 << 20;
pub(crate) const STEP_LIMIT: usize = 100_000;
/// How many bad objects may each swallow many lines, before objects are held to one line.
/// Otherwise a file of unclosed brackets would be read to its end once for each of its lines.
const LONG_BAD_OBJECT_LIMIT: usize = 8;
const LONG_BAD_OBJECT_LINES: usize = 1_000;

/// A file's text as UTF-8, and the encoding and BOM that it came in.
/// UTF-8 is passed through unchecked, so that a bad byte spoils one line and is never rewritten.
pub(super) fn body(bytes: &[u8]) -> (Cow<'_, [u8]>, &'static Encoding, &[u8]) {
    let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (bom, rest) = bytes.split_at(length);
    if encoding == UTF_8 {
        return (rest.into(), encoding, bom);
    }
    (encoding.decode_without_bom_handling(rest).0.into_owned().into_bytes().into(), encoding, bom)
}

impl TraceFile {
    /// Reads a trace of the workspace at `root`. What was only appended to `earlier` is all that is parsed.
    pub fn parse(bytes: Vec<u8>, root: Root<'_>, earlier: Option<&Self>) -> Result<Self> {
        let mut file = Self::default();
        let (mut at, mut line) = (0, 1);
        if let Some(earlier) = earlier.filter(|earlier| bytes.starts_with(&earlier.bytes))
            && let Some(last) = earlier.events.last()
        {
            file.header.clone_from(&earlier.header);
            file.events.clone_from(&earlier.events);
            file.problems.extend(
                earlier.problems.iter().filter(|problem| problem.line < last.line).cloned(),
            );
            (at, line) = (file.events.pop().map_or(0, |last| last.span.start), last.line);
        }
        file.read_from(&body(&bytes).0, at, line, root)?;
        Ok(Self { bytes, ..file })
    }

    fn read_from(
        &mut self,
        body: &[u8],
        mut at: usize,
        mut line: usize,
        root: Root<'_>,
    ) -> Result<()> {
        let mut repeats = Repeats::among(&self.events);
        let (mut counted, mut long_bad_objects) = (at, 0);
        // Brackets and commas between objects are skipped, which is all that one JSON array needs.
        while let Some(start) = object_start(body, at) {
            line += memchr::memchr_iter(b'\n', &body[counted..start]).count();
            counted = start;
            let end = if long_bad_objects < LONG_BAD_OBJECT_LIMIT {
                body.len()
            } else {
                next_line(body, start)
            };
            let mut objects = Deserializer::from_slice(&body[start..end]).into_iter::<Fields<'_>>();
            match objects.next() {
                Some(Ok(fields)) => {
                    at = start + objects.byte_offset();
                    self.accept(&fields, &body[start..at], start..at, line, root, &mut repeats);
                }
                Some(Err(cause)) => {
                    long_bad_objects += usize::from(cause.line() > LONG_BAD_OBJECT_LINES);
                    at = resume_after(body, start);
                    let unfinished = cause.is_eof() && at == body.len() && body[start] == b'{';
                    // A cut line that its writer has ended with a newline will never be finished.
                    if !unfinished
                        || (body.ends_with(b"\n")
                            && body[start..next_line(body, start)].trim_ascii() != b"{")
                    {
                        self.problems.push(Problem {
                            line,
                            message: explain(&body[start..at], line, &cause),
                            letters: Letters::of(&body[start..at]),
                        });
                    }
                }
                None => break,
            }
            if self.events.len() + self.problems.len() > STEP_LIMIT {
                return Err(Error::new(
                    ErrorKind::TooLarge,
                    "it is past the limit of 100,000 steps",
                ));
            }
        }
        Ok(())
    }

    fn accept(
        &mut self,
        fields: &Fields<'_>,
        text: &[u8],
        span: Span,
        line: usize,
        root: Root<'_>,
        repeats: &mut Repeats,
    ) {
        let is_first = self.header.is_none() && self.events.is_empty();
        if Event::is_one(fields) {
            let mut event = Event::read(fields, root, self.events.len() + 1, line, span);
            event.number(repeats.next(event.base), self.version());
            self.events.push(Arc::new(event));
        } else if is_first
            && ["commitSha", "sourceKind", "snapshotsDir", "profile"]
                .iter()
                .any(|name| fields.names(name))
            && let Ok(fields) = serde_json::from_slice(text)
        {
            self.header = Some(Header { fields, span });
        } else {
            let message = "not an event: it has no type, title, narration or filePath".to_owned();
            self.problems.push(Problem { line, message, letters: Letters::of(text) });
        }
    }
}

/// How often each step has occurred so far.
struct Repeats(HashMap<Key, u32>);

impl Repeats {
    fn among(events: &[Arc<Event>]) -> Self {
        let mut repeats = Self(HashMap::with_capacity(events.len() + 1));
        for event in events {
            repeats.next(event.base);
        }
        repeats
    }

    fn next(&mut self, base: Key) -> u32 {
        *self.0.entry(base).and_modify(|count| *count += 1).or_default()
    }
}

fn object_start(body: &[u8], from: usize) -> Option<usize> {
    let mut rest = &body[from..];
    loop {
        // Files joined with `cat` have a BOM wherever one began.
        rest = match rest {
            [b' ' | b'\t' | b'\r' | b'\n' | b',' | b'[' | b']', rest @ ..]
            | [0xef, 0xbb, 0xbf, rest @ ..] => rest,
            [] => return None,
            _ => return Some(body.len() - rest.len()),
        };
    }
}

fn next_line(body: &[u8], from: usize) -> usize {
    memchr::memchr(b'\n', &body[from..]).map_or(body.len(), |end| from + end + 1)
}

/// Skips a bad line; and if it opens an object, the lines that are laid out as parts of that object.
fn resume_after(body: &[u8], start: usize) -> usize {
    let indent = |line: &[u8]| line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let before = &body[memchr::memrchr(b'\n', &body[..start]).map_or(0, |end| end + 1)..start];
    // After another object, the line's indent is that object's, and an edit of it may change that.
    let own = if before.contains(&b'}') { usize::MAX } else { indent(before) };
    let mut at = next_line(body, start);
    let is_whole_line = body[start] != b'{' || body[start..at].trim_ascii_end().ends_with(b"}");
    while !is_whole_line && at < body.len() {
        let depth = indent(&body[at..]);
        if depth <= own && body.get(at + depth) == Some(&b'{') {
            break;
        }
        at = next_line(body, at);
    }
    at
}

fn explain(text: &[u8], line: usize, cause: &serde_json::Error) -> String {
    if text.contains(&0) {
        return "it holds NUL bytes: save the trace as UTF-8, or as UTF-16 with a BOM".to_owned();
    }
    if str::from_utf8(text).is_err() {
        return "it is not valid UTF-8".to_owned();
    }
    if !text.starts_with(b"{") {
        return "not a JSON object".to_owned();
    }
    if cause.is_eof() || cause.line() > text.trim_ascii_end().split(|byte| *byte == b'\n').count() {
        return "bad JSON: the object is cut short".to_owned();
    }
    let described = cause.to_string();
    let what = described.split(" at line ").next().unwrap_or_default();
    match cause.line() {
        0 | 1 => format!("bad JSON: {what} at column {}", cause.column()),
        later => format!("bad JSON: {what} on line {}", line + later - 1),
    }
}
