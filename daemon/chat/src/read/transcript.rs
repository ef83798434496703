//! What the agents' transcripts share: they are too large to hold, and are read in two passes.
//!
//! The first pass keeps an outline: where each record is, and which one it follows. The second
//! reads only the records of one turn's history. Since a compaction cuts that history short, the
//! first pass begins near the end of the file, and starts over further back only if the history
//! turns out to reach past what it has seen.

use std::ops::ControlFlow;

use debrief_model::error::Result;
use debrief_proto::replay::Turn;
use jiff::Timestamp;
use serde_json::Value;

use super::input::{Input, Span, too_large};
use super::{Head, LIMIT, Pick, Tally, claude, codex, copilot_cli, gemini, opencode, vs_code};
use crate::loose::Loose;
use crate::loose::weigh;
use crate::model::{Format, Origin, Request, Turns};
use crate::note::{Note, NoteCode};

/// How much of a file's end is tried first.
pub(super) const FIRST_WINDOW: u64 = 4 << 20;

/// One agent's way of recording a session.
pub(super) trait Agent {
    /// Takes in the next record of the first pass.
    fn scan(&mut self, outline: &mut Outline, span: Span, record: &Value);
    /// Ends the first pass.
    fn finish(&mut self, _outline: &mut Outline) {}
    /// The nodes that the model was sent along with `tip`, oldest first. Absent if they reach past
    /// the start of the outline.
    fn history(&self, outline: &Outline, tip: usize, _: &mut Vec<Note>) -> Option<Vec<usize>> {
        outline.ancestors(tip)
    }
    /// Takes out of a record what the request needs of it.
    fn extract(&self, record: &mut Value, span: Span) -> Value;
    /// Makes a request of what was extracted from a history.
    fn request(&self, head: &Head, model: Option<&str>, records: Vec<Value>) -> Request;
}

#[derive(Default)]
pub(super) struct Outline {
    /// Whether it begins after the start of the file.
    pub(super) is_partial: bool,
    pub(super) nodes: Vec<Node>,
    pub(super) list: Turns,
    /// One for each of the list's turns.
    pub(super) ends: Vec<End>,
    pub(super) unknown: Tally,
}

pub(super) struct Node {
    pub(super) span: Span,
    pub(super) parent: Link,
}

/// What a node follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Root,
    Node(usize),
    /// Something before the start of the outline.
    Unseen,
}

/// The last request of a turn.
pub(super) struct End {
    pub(super) tip: usize,
    pub(super) model: Option<String>,
    pub(super) request: Option<String>,
}

impl Outline {
    /// What its first node follows.
    pub(super) fn start(&self) -> Link {
        if self.is_partial { Link::Unseen } else { Link::Root }
    }

    /// `tip` and all that it follows, oldest first, if the outline has them all.
    pub(super) fn ancestors(&self, tip: usize) -> Option<Vec<usize>> {
        let (mut history, mut next) = (Vec::new(), Link::Node(tip));
        while let Link::Node(node) = next {
            history.push(node);
            next = self.nodes[node].parent;
        }
        history.reverse();
        (next == Link::Root).then_some(history)
    }

    pub(super) fn add(&mut self, span: Span, parent: Link) -> usize {
        self.nodes.push(Node { span, parent });
        self.nodes.len() - 1
    }

    pub(super) fn begin_turn(
        &mut self,
        id: String,
        prompt: String,
        time: Option<String>,
        tip: usize,
    ) -> usize {
        let index = self.ends.len() + 1;
        self.list.turns.push(Turn { index, id, prompt, time, live: true, tool_calls: 0 });
        self.ends.push(End { tip, model: None, request: None });
        index - 1
    }

    pub(super) fn count_tools(&mut self, turn: Option<usize>, calls: usize, results: usize) {
        self.list.tool_calls += calls;
        self.list.tool_results += results;
        if let Some(turn) = turn {
            self.list.turns[turn].tool_calls += calls;
        }
    }
}

pub(super) struct Transcript {
    head: Head,
    /// Whether the head is all of the file.
    is_one_record: bool,
    session: String,
    scan: Option<Scan>,
}

/// The first pass over the end of a file.
struct Scan {
    window: u64,
    agent: Box<dyn Agent>,
    outline: Outline,
}

impl Transcript {
    /// `session` stands in if the file names none.
    pub(super) fn of_lines(head: Head, session: String) -> Self {
        let session = head.session().unwrap_or(session);
        Self { head, is_one_record: false, session, scan: None }
    }

    pub(super) fn of_document(head: Head, session: String) -> Self {
        Self { is_one_record: true, ..Self::of_lines(head, session) }
    }

    pub(super) fn turns(&mut self, input: &Input) -> Result<Turns> {
        let scan = self.scan(input, u64::MAX)?;
        Ok(self.scan.insert(scan).outline.list.clone())
    }

    pub(super) fn request(&mut self, input: &Input, pick: Pick) -> Result<Request> {
        // A position, or the start of an id, means nothing within a part of the file.
        let mut window = if matches!(pick, Pick::Typed(_)) { u64::MAX } else { FIRST_WINDOW };
        loop {
            let scan = self.scan(input, window)?;
            let request = self.request_in(&scan, input, pick);
            window = self.scan.insert(scan).window.saturating_mul(4);
            if let Some(request) = request? {
                return Ok(request);
            }
        }
    }

    /// Absent if more of the file is needed.
    fn request_in(&self, scan: &Scan, input: &Input, pick: Pick) -> Result<Option<Request>> {
        let Scan { agent, outline, .. } = scan;
        let position = match pick.among(&outline.list) {
            // The first turn may have begun before the outline does, and so be misnamed.
            Ok(position) if position > 0 && outline.list.turns[position].live => position,
            _ if outline.is_partial => return Ok(None),
            other => other?,
        };
        let (turn, end) = (&outline.list.turns[position], &outline.ends[position]);
        let mut notes = outline.list.warnings.clone();
        let Some(history) = agent.history(outline, end.tip, &mut notes) else {
            assert!(outline.is_partial, "nothing comes before the start of a file");
            return Ok(None);
        };
        let spans: Vec<_> = history.into_iter().map(|node| outline.nodes[node].span).collect();
        let (mut records, mut weight) = (vec![Value::Null; spans.len()], 0);
        let mut keep = |mut record: Value, positions: &[usize]| {
            positions.iter().try_for_each(|&position| {
                records[position] = agent.extract(&mut record, spans[position]);
                weight += weigh(&records[position])?;
                if weight > LIMIT { Err(too_large("a request")) } else { Ok(()) }
            })
        };
        if self.is_one_record {
            keep(self.head.record.clone(), &(0..spans.len()).collect::<Vec<_>>())?;
        } else {
            input.fetch(&spans, keep)?;
        }
        let mut request = agent.request(&self.head, end.model.as_deref(), records);
        request.mark_answer();
        request.reconstructed = true;
        request.notes.extend(notes);
        if !turn.live {
            request
                .note(NoteCode::Rewound, "This turn was rewound: the session went on without it.");
        }
        request.origin = Origin {
            format: self.head.format,
            session: outline.list.session_id.clone(),
            location: self.head.location().to_owned(),
            turn: turn.id.clone(),
            request: end.request.clone().unwrap_or_else(|| turn.id.clone()),
            model: request.frame["model"].name(),
            prompt: turn.prompt.clone(),
            rewound: !turn.live,
        };
        Ok(Some(request))
    }

    /// Takes the last scan if that covers the last `window` bytes, and otherwise makes one.
    fn scan(&mut self, input: &Input, window: u64) -> Result<Scan> {
        let covers = |scan: &Scan| scan.window >= window || !scan.outline.is_partial;
        if let Some(scan) = self.scan.take().filter(covers) {
            return Ok(scan);
        }
        // A wider window may fail too, and must then have cost little beside the whole file.
        let share = if window == FIRST_WINDOW { 2 } else { 8 };
        let size =
            input.seekable_size().filter(|size| window < size / share && !self.is_one_record);
        let from = size.map_or(0, |size| size - window);
        let mut outline = Outline { is_partial: from > 0, ..Outline::default() };
        (outline.list.format, outline.list.session_id) = (self.head.format, self.session.clone());
        let mut agent: Box<dyn Agent> = match self.head.format {
            Format::ClaudeCode => Box::new(claude::Claude::new(self.head.is_subagent())),
            Format::Codex => Box::new(codex::Codex::new(&outline)),
            Format::CopilotCli => Box::new(copilot_cli::CopilotCli::new(&outline)),
            Format::Opencode => Box::new(opencode::Opencode::default()),
            Format::VsCodeChat => Box::new(vs_code::VsCode),
            _ => Box::new(gemini::Gemini::new(&outline)),
        };
        let mut bad = Tally::default();
        if self.is_one_record {
            agent.scan(&mut outline, Span::default(), &self.head.record);
        } else {
            input.lines(from, |line| {
                match line.record {
                    Some(record) => agent.scan(&mut outline, line.span, &record),
                    None if from > 0 => bad.add("near the end of the file"),
                    None => bad.add(&format!("line {}", line.number)),
                }
                ControlFlow::Continue(())
            })?;
        }
        agent.finish(&mut outline);
        let bad = bad.warning(NoteCode::BadLines, "line", "skipped as half written or not JSON");
        outline.list.warnings.extend(outline.unknown.unknown_records().into_iter().chain(bad));
        Ok(Scan { window, agent, outline })
    }
}

/// The warning that every replay of a transcript carries.
pub(super) fn note_reconstruction(request: &mut Request, lacks: &str) {
    let message = format!("This is a reconstruction from a transcript, which lacks {lacks}.");
    request.notes.insert(0, Note::new(NoteCode::Reconstructed, message));
}

/// A time in milliseconds since 1970, in RFC 3339.
pub(super) fn time_of(milliseconds: &Value) -> Option<String> {
    Some(Timestamp::from_millisecond(milliseconds.as_i64()?).ok()?.to_string())
}
