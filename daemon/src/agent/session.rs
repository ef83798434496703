//! Which agent's session wrote a trace.

use debrief_proto::agent::{Hook, Session};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::bind::Basis;
use crate::digest::Key;
use crate::platform::FileTime;
use crate::store::Record;
use crate::workspace::View;

const TOPIC: &str = "session";

/// A write to a trace, as a hook reported it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Authorship {
    /// `claude`, `codex`, `gemini`, `cursor` or `copilot`.
    pub(crate) agent: String,
    pub(crate) session: Option<String>,
    /// An absolute path, as the agent gave it.
    pub(crate) transcript: Option<String>,
    /// The time of the write.
    pub(crate) written: Timestamp,
    /// Whether a tool was seen to write. Otherwise the trace only changed during the turn.
    pub(crate) witnessed: bool,
    /// The list of steps that it left.
    version: Option<Key>,
}

/// The write that brought the most of the trace's present steps; of equals, the last.
pub(crate) fn author(view: &View) -> Option<Authorship> {
    let writes: Vec<Authorship> = view.manifest.notes(TOPIC).collect();
    let mut steps = vec![0_usize; writes.len()];
    for saved in local_steps(view).take_while(|_| writes.len() > 1) {
        let first_after =
            writes.partition_point(|write| write.written.as_nanosecond() < saved.into());
        steps.get_mut(first_after).into_iter().for_each(|count| *count += 1);
    }
    let mut author = writes.iter().zip(steps).max_by_key(|(_, steps)| *steps)?.0.clone();
    // Copilot names its transcript only when a turn ends.
    let mut same = writes.iter().rev().filter(|write| write.is_by(&author.agent, &author.session));
    author.transcript =
        author.transcript.clone().or_else(|| same.find_map(|write| write.transcript.clone()));
    Some(author)
}

/// Whether a trace that no tool is known to have written may be taken for this session's work.
pub(super) fn may_claim(view: &View, hook: &Hook, since: FileTime) -> bool {
    let mut writes = view.manifest.notes::<Authorship>(TOPIC);
    match writes.next_back() {
        Some(last) if last.is_by(&hook.agent, &hook.session) => true,
        Some(last) if last.version == view.file.version() => false,
        // A checkout or a comment changes the file too, but brings no step that was saved here.
        _ => {
            view.file.code_steps().next().is_none() || local_steps(view).any(|saved| saved >= since)
        }
    }
}

/// Records the session with the trace, unless that says nothing new.
pub(super) fn claim(view: &View, hook: &Hook, witnessed: bool) -> Option<Record> {
    let (last, version) =
        (view.manifest.notes::<Authorship>(TOPIC).next_back(), view.file.version());
    let names_transcript =
        |last: &Authorship| last.transcript.is_none() && hook.transcript.is_some();
    if last.is_some_and(|last| {
        last.version == version
            && last.is_by(&hook.agent, &hook.session)
            && !names_transcript(&last)
    }) {
        return None;
    }
    let written = Timestamp::from_nanosecond(view.stamp.modified.into()).ok()?;
    let (agent, session, transcript) =
        (hook.agent.clone(), hook.session.clone(), hook.transcript.clone());
    Some(super::note(
        TOPIC,
        &Authorship { agent, session, transcript, written, witnessed, version },
    ))
}

/// When each step that did not come from git or with a bundle was saved.
fn local_steps(view: &View) -> impl Iterator<Item = FileTime> {
    let bindings = view.file.code_steps().filter_map(|event| view.binding(event));
    bindings
        .filter(|binding| {
            !binding.shown.basis.is_from_git() && binding.shown.basis != Basis::Bundle
        })
        .map(|binding| binding.saved)
}

impl Authorship {
    fn is_by(&self, agent: &str, session: &Option<String>) -> bool {
        self.agent == agent && self.session == *session
    }
}

impl From<Authorship> for Session {
    fn from(Authorship { agent, session, transcript, written, witnessed, .. }: Authorship) -> Self {
        Self { agent, id: session, transcript, written: written.to_string(), witnessed }
    }
}
