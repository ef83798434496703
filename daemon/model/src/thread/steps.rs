//! The threads that are on a trace's steps.
//!
//! A comment in a step's `comment` field is a thread too, whoever wrote it there. It is stored as
//! one only once it is added to, so reading a clone writes no thread.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Author, Code, Message, Stage, State, Thread, Threads};
use crate::comments::{self, FieldComment};
use crate::digest::Digest;
use crate::identity::Identity;
use crate::path::RelPath;
use crate::state::TraceState;
use crate::trace::Event;

/// A thread's step, as it was when the comment was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadStep {
    pub trace: RelPath,
    identity: String,
    pub id: String,
    pub title: String,
    pub narration: String,
    /// If it began in the step's field, what the trace calls that comment, such as `c1`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
    /// The names of the comments in the step's field that are messages of this thread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fields: Vec<String>,
}

/// A thread in the present state of its trace.
pub struct StepThread<'a> {
    pub thread: Thread,
    /// Its step now.
    pub event: Option<&'a Event>,
    /// The open comment that it has, or had before a rewrite, in its step's field.
    pub field: Option<FieldComment<'a>>,
}

/// What a trace's open threads add up to.
pub struct StepComments {
    /// By a step's position, the requests that are open on it, a paragraph each.
    pub by_step: HashMap<usize, String>,
    /// How many have lost their step.
    pub adrift: usize,
    pub answered: usize,
}

impl ThreadStep {
    pub fn of(trace: &TraceState, event: &Event) -> Self {
        Self {
            trace: trace.path.clone(),
            identity: trace.identity(event).to_string(),
            id: event.id.clone(),
            title: event.title.clone(),
            narration: event.narration.clone(),
            comment: None,
            fields: Vec::new(),
        }
    }
}

impl Thread {
    /// What its trace calls it: `c1` if it began in a step's field, and otherwise its name.
    pub fn id(&self) -> &str {
        self.step.as_ref().and_then(|step| step.comment.as_ref()).unwrap_or(&self.name)
    }

    /// Whether it has only been found in a trace so far.
    pub fn is_unstored(&self) -> bool {
        self.number == 0
    }

    /// Takes over a comment that was found in its step's field, as one of its own messages.
    pub fn take_over(&mut self, found: &Self) {
        self.step.iter_mut().for_each(|step| step.fields.push(found.name.clone()));
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.step.iter().flat_map(|step| &step.fields).any(|own| own == name)
    }

    fn found(workspace: &str, trace: &TraceState, comment: &FieldComment<'_>) -> Self {
        let opening = comment.opening;
        let first_path = trace.paths().next().unwrap_or(&trace.path);
        let parts = [workspace, first_path.as_str(), &opening.text].map(str::as_bytes);
        let hash = Digest::<3>::of_parts(&[&parts[..], &[opening.key.bytes()]].concat());
        let name = format!("{}-{hash}", comment.id());
        let identity = comment.event.map_or(Identity::from(opening.key), |it| trace.identity(it));
        let step = ThreadStep {
            trace: trace.path.clone(),
            identity: identity.to_string(),
            id: opening.step.clone(),
            title: opening.title.clone(),
            narration: opening.narration.clone(),
            comment: Some(comment.id()),
            fields: vec![name.clone()],
        };
        let code = opening.code.as_ref().map(|code| Code {
            name: code.path.clone(),
            side: Some(code.side.clone()),
            range: code.range,
        });
        let message = |author, stage, text: &String| Message {
            author,
            text: text.clone(),
            time: None,
            stage,
            once: None,
        };
        let replies = comment.replies.iter().map(|text| message(Author::Agent, Stage::Settled, text));
        let request = message(Author::Reviewer, Stage::Found, &opening.text);
        let messages = [request].into_iter().chain(replies).collect();
        Self { name, messages, closed: comment.done, ..Self::new(workspace, Some(step), code) }
    }
}

impl StepThread<'_> {
    /// Whether its request is the comment of this step, or was until that was replaced.
    pub fn holds(&self, event: &Event) -> bool {
        self.field.as_ref().is_some_and(|field| field.is_open_on(event))
    }

    pub fn says(&self, text: &str) -> bool {
        self.field.as_ref().is_some_and(|field| field.opening.text == text)
    }
}

impl Threads {
    /// Takes in that the reviewer has set a step's field, or emptied it. After a reply the text goes
    /// on that thread. Gives the numbers of the comments that it replaces.
    pub fn note_field(
        &mut self,
        on_trace: &[StepThread<'_>],
        event: &Event,
        text: Option<&str>,
        time: Timestamp,
    ) -> Vec<usize> {
        let own = on_trace.iter().filter(|own| own.holds(event));
        let (same, replaced): (Vec<_>, Vec<_>) =
            own.partition(|own| text.is_some_and(|text| own.says(text)));
        let has_reply = |thread: &&Thread| thread.messages.len() > 1;
        let mut kept = None;
        if let Some((text, StepThread { thread: found, .. })) = text.zip(same.first()) {
            let earlier = replaced.iter().map(|own| &own.thread).find(has_reply);
            let thread = match earlier {
                _ if !found.is_unstored() || has_reply(&found) => self.entry(found),
                Some(earlier) => self.entry(earlier),
                None => self.entry(&Thread { name: String::new(), messages: Vec::new(), ..found.clone() }),
            };
            if !thread.is_called(&found.name) {
                thread.take_over(found);
            }
            let is_said = |last: &Message| {
                last.text == text && matches!(last.stage, Stage::Queued | Stage::Delivered)
            };
            let name = thread.name.clone();
            if thread.closed || !thread.messages.last().is_some_and(is_said) {
                thread.add(Message::new(Author::Reviewer, text, time, None));
                self.send_at_once(&name);
            }
            kept = Some(name);
        }
        for own in replaced.iter().filter(|own| Some(&own.thread.name) != kept.as_ref()) {
            self.withdraw(&own.thread.name);
        }
        replaced.iter().filter_map(|own| Some(own.field.as_ref()?.number)).collect()
    }

    /// Those on a trace of the workspace at the prefix `workspace`, in the order of their steps.
    pub fn on_trace<'a>(&self, workspace: &str, trace: &'a TraceState) -> Vec<StepThread<'a>> {
        let paths: Vec<_> = trace.paths().collect();
        let placed = |thread: &Thread| {
            let step = thread.step.as_ref();
            let step = step.filter(|it| thread.workspace == workspace && paths.contains(&&it.trace))?;
            let event = trace.step(&step.identity).ok().map(AsRef::as_ref);
            let step = Some(ThreadStep { trace: trace.path.clone(), ..step.clone() });
            Some(StepThread { thread: Thread { step, ..thread.clone() }, event, field: None })
        };
        let (mut stored, mut found): (Vec<_>, _) = (self.iter().filter_map(placed).collect(), Vec::new());
        for comment in comments::all(trace) {
            let (thread, event) = (Thread::found(workspace, trace, &comment), comment.event);
            let field = Some(comment).filter(|comment| !comment.done);
            match stored.iter_mut().find(|own| own.thread.is_called(&thread.name)) {
                Some(own) if field.is_some() => {
                    // Its trace was away when it was closed, and has come back with the comment.
                    own.thread.closed = false;
                    (own.event, own.field) = (event.or(own.event), field);
                }
                Some(own) => own.event = own.event.or(event),
                None => found.push(StepThread { thread, event, field }),
            }
        }
        found.extend(stored);
        found.sort_by_key(|own| own.event.map_or(usize::MAX, |event| event.index));
        found
    }
}

impl StepComments {
    pub fn of(trace: &TraceState, threads: &[StepThread<'_>]) -> Self {
        let written = |event: &std::sync::Arc<Event>| Some((event.index, event.comment.clone()?));
        let by_step = trace.file.events.iter().filter_map(written).collect();
        let mut sum = Self { by_step, adrift: 0, answered: 0 };
        for StepThread { thread, event, field } in threads.iter().filter(|it| !it.thread.is_done()) {
            sum.answered += usize::from(thread.state() == State::Answered);
            let request = field.as_ref().map_or(thread.request(), |field| &field.opening.text);
            match event {
                None => sum.adrift += 1,
                Some(event) if event.comment.as_deref() == Some(request) => {}
                Some(event) => {
                    let shown: &mut String = sum.by_step.entry(event.index).or_default();
                    shown.extend([if shown.is_empty() { "" } else { "\n\n" }, request]);
                }
            }
        }
        sum
    }
}
