//! A step's own comment, which is sent at once, and the list of all threads.

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, CommentNote, Note};
use debrief_model::text::NewTexts;
use debrief_model::thread::{Author, StepThread, Thread};
use debrief_model::words;
use debrief_proto::agent as wire;
use debrief_proto::agent::{Comment, CommentList, Commented, ListComments, ReplyToComment};
use debrief_repo::view::TraceView;
use jiff::Timestamp;

use super::Call;
use super::thread::{self, Reply, describe, field, store};
use crate::wire::ToWire;

pub(crate) fn save(call: &Call<'_>, request: Comment) -> Result<Commented> {
    let opened = &call.open(&request.workspace)?;
    let text = thread::checked(Some(&request.text))?;
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let (before, event) = workspace.step(&path, &request.step)?;
    if text.is_some() {
        store::open(&before.context)?.check_room()?;
    }
    let view = field::set(&mut editing, workspace, &path, event.key, text)?;
    let (context, mut replaced) = (&view.context, Vec::new());
    let stored = store::update(call.daemon, context, NewTexts::default(), |threads| {
        let on_trace = threads.on_trace(&context.scope.workspace, &view);
        replaced = threads.note_field(&on_trace, &event, text, Timestamp::now());
        Ok(())
    });
    // The file has the comment. If the store cannot be written, `status` says so.
    if let Err(error) = stored {
        tracing::warn!(%error, "a comment is in its trace, and is not queued");
    }
    let withdrawn = replaced.into_iter().map(|number| Note::Comment(CommentNote::Withdrawn(number)));
    let _ = workspace.amend(&view, Change::of(withdrawn));
    Ok(Commented {
        path: path.to_string(),
        step: event.id.clone(),
        comment: text.map(str::to_owned),
    })
}

pub(crate) fn list(call: &Call<'_>, request: ListComments) -> Result<CommentList> {
    let opened = &call.open(&request.workspace)?;
    let trace = request.trace.as_deref().map(|trace| opened.find(trace)).transpose()?;
    let is_wanted = |thread: &Thread| request.all || !thread.is_done();
    let listed = describe::list(call.daemon, &opened.workspace, trace, is_wanted)?;
    let comments = listed.threads.into_iter().map(|(_, described)| described).collect();
    Ok(CommentList { comments, warnings: listed.warnings.to_wire() })
}

pub(crate) fn reply(call: &Call<'_>, request: ReplyToComment) -> Result<wire::Thread> {
    let opened = &call.open(&request.workspace)?;
    let view = field::recorded(&opened.workspace, &opened.find(&request.trace)?)?;
    let (text, done) = (request.text.as_deref(), request.done);
    let reply = Reply { author: Author::Agent, text, done, once: None };
    thread::answer(call.daemon, &opened.workspace, &find(&view, &request.comment)?, reply)
}

/// The open thread with this id or name, or the only one on this step.
fn find(view: &TraceView, name: &str) -> Result<Thread> {
    let mut open = store::all(&view.context)?.on_trace(&view.context.scope.workspace, view);
    open.retain(|own| !own.thread.is_done());
    let step = view.step(name).ok();
    let is_on_step = |own: &StepThread<'_>| match own.event {
        Some(event) => step.is_some_and(|step| step.key == event.key),
        None => own.thread.step.as_ref().is_some_and(|step| step.id == name),
    };
    let by_id = open.iter().position(|own| own.thread.id() == name || own.thread.name == name);
    let on_step: Vec<usize> = (0..open.len()).filter(|at| is_on_step(&open[*at])).collect();
    let refusal = match (by_id, &on_step[..]) {
        (Some(at), _) | (None, &[at]) => return Ok(open.swap_remove(at).thread),
        (None, []) => Error::new(
            ErrorKind::NotFound,
            format!("{} has no open comment whose id or step is `{name}`", view.name()),
        ),
        (None, _) => Error::new(
            ErrorKind::Ambiguous,
            format!("the step `{name}` has {} open comments", on_step.len()),
        ),
    };
    let listed = open.iter().take(20).map(|StepThread { thread, .. }| {
        format!("{} {}", thread.id(), words::clipped(thread.request(), 80))
    });
    Err(refusal.details(listed).hint("`debriefctl comments` lists the open ones with their ids."))
}
