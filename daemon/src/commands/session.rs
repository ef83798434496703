//! Which agent's session wrote a trace.

use std::path::Path;

use debrief_model::binding::Basis;
use debrief_model::dating::FileTime;
use debrief_model::manifest::{Authorship, Note, Record};
use debrief_proto::agent::{Hook, Session};
use debrief_repo::view::TraceView;
use jiff::Timestamp;

/// The write that brought the most of the trace's present steps; of equals, the last.
pub(super) fn author(view: &TraceView) -> Option<Authorship> {
    let writes: Vec<_> = writes(view).collect();
    let mut steps = vec![0_usize; writes.len()];
    for saved in local_steps(view).take_while(|_| writes.len() > 1) {
        let first_after =
            writes.partition_point(|write| write.written.as_nanosecond() < saved.into());
        steps.get_mut(first_after).into_iter().for_each(|count| *count += 1);
    }
    let author = *writes.iter().zip(steps).max_by_key(|(_, steps)| *steps)?.0;
    // Copilot names its transcript only when a turn ends.
    let mut same = writes.iter().rev().filter(|write| write.is_by(&author.agent, &author.session));
    let transcript =
        author.transcript.clone().or_else(|| same.find_map(|write| write.transcript.clone()));
    let moved =
        transcript.as_deref().filter(|_| author.agent == "claude").and_then(moved_transcript);
    Some(Authorship { transcript: moved.or(transcript), ..author.clone() })
}

/// Claude Code moves a transcript to another project's folder on entering or leaving a worktree.
fn moved_transcript(recorded: &str) -> Option<String> {
    let recorded = Some(Path::new(recorded)).filter(|path| !path.exists())?;
    let projects = recorded.parent()?.parent().filter(|folder| folder.ends_with("projects"))?;
    let name = recorded.file_name()?;
    let mut places = projects.read_dir().ok()?.flatten().map(|project| project.path().join(name));
    places.find(|place| place.is_file())?.into_os_string().into_string().ok()
}

/// Whether a trace that no tool is known to have written may be taken for this session's work.
pub(super) fn may_claim(view: &TraceView, hook: &Hook, since: FileTime) -> bool {
    match writes(view).next_back() {
        Some(last) if last.is_by(&hook.agent, &hook.session) => true,
        Some(last) if last.version == view.file.version() => false,
        // A checkout or a comment changes the file too, but brings no step that was saved here.
        _ => {
            view.file.code_steps().next().is_none() || local_steps(view).any(|saved| saved >= since)
        }
    }
}

/// Records the session with the trace, unless that says nothing new.
pub(super) fn claim(view: &TraceView, hook: &Hook, witnessed: bool) -> Option<Record> {
    let (last, version) = (writes(view).next_back(), view.file.version());
    let names_transcript =
        |last: &Authorship| last.transcript.is_none() && hook.transcript.is_some();
    if last.is_some_and(|last| {
        last.version == version && last.is_by(&hook.agent, &hook.session) && !names_transcript(last)
    }) {
        return None;
    }
    let written = Timestamp::from_nanosecond(view.stamp.modified.into()).ok()?;
    let (agent, session, transcript) =
        (hook.agent.clone(), hook.session.clone(), hook.transcript.clone());
    Some(
        Note::Session(Authorship { agent, session, transcript, written, witnessed, version })
            .into(),
    )
}

/// When each step that did not come from git or with a bundle was saved.
fn local_steps(view: &TraceView) -> impl Iterator<Item = FileTime> {
    let bindings = view.file.code_steps().filter_map(|event| view.binding(event));
    bindings
        .filter(|binding| {
            !binding.shown.basis().is_from_git() && binding.shown.basis() != Basis::Bundle
        })
        .map(|binding| binding.saved)
}

fn writes(view: &TraceView) -> impl DoubleEndedIterator<Item = &Authorship> {
    view.manifest
        .notes()
        .filter_map(|note| if let Note::Session(write) = note { Some(write) } else { None })
}

pub(super) fn describe(author: Authorship) -> Session {
    let Authorship { agent, session, transcript, written, witnessed, .. } = author;
    Session { agent, id: session, transcript, written: written.to_string(), witnessed }
}
