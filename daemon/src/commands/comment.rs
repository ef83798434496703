//! Saving, listing and answering comments.

use std::sync::Arc;

use debrief_model::comments::{self, Thread};
use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, CommentNote, Note};
use debrief_model::path::RelPath;
use debrief_model::warning::{Code, Warning};
use debrief_model::{shown, words};
use debrief_proto::agent as wire;
use debrief_proto::agent::{Comment, CommentList, Commented, ListComments, ReplyToComment};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;

use super::excerpt;
use crate::capture::{Editing, Listener, Workspace};
use crate::commands::Call;
use crate::wire::ToWire;

const TEXT_LIMIT: usize = 64 << 10;

/// Opens a thread for each comment that turns up in a trace's file, whoever wrote it there.
pub(super) struct ThreadOpener;

impl Listener for ThreadOpener {
    fn bound(&self, view: &TraceView) -> Change {
        comments::unrecorded(view, &Resolver::new(view))
    }
}

pub(crate) fn save(call: &Call<'_>, request: Comment) -> Result<Commented> {
    let opened = &call.open(&request.workspace)?;
    let text = checked(Some(&request.text))?;
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let (_, event) = workspace.step(&path, &request.step)?;
    set_field(&mut editing, &path, event.key, text)?;
    let view = recorded(workspace, &path)?;
    let replaced = comments::all(&view)
        .into_iter()
        .filter(|thread| thread.is_open_on(&event) && Some(&*thread.opening.text) != text);
    // The file has the comment. If the store cannot be written, `status` says so.
    let _ = workspace
        .amend(&view, change(replaced.map(|thread| CommentNote::Withdrawn(thread.number))));
    Ok(Commented {
        path: path.to_string(),
        step: event.id.clone(),
        comment: text.map(str::to_owned),
    })
}

pub(crate) fn list(call: &Call<'_>, request: ListComments) -> Result<CommentList> {
    let opened = &call.open(&request.workspace)?;
    let paths = match &request.trace {
        Some(trace) => vec![opened.find(trace)?],
        None => opened.workspace.traces(),
    };
    let _editing = opened.workspace.editing();
    opened.workspace.catch_up();
    let mut list = CommentList::default();
    for path in paths {
        let view = match opened.workspace.view(&path) {
            Ok(view) => with_threads(&opened.workspace, view)?,
            Err(error) if request.trace.is_some() => return Err(error),
            Err(error) => {
                list.warnings.push(
                    Warning::new(
                        Code::Unreadable,
                        format!("{path} may have comments too: {error}."),
                    )
                    .to_wire(),
                );
                continue;
            }
        };
        let mut threads = comments::all(&view);
        threads.retain(|thread| request.all || !thread.done);
        threads.sort_by_key(|thread| thread.event.map_or(usize::MAX, |event| event.index));
        let resolver = Resolver::new(&view);
        list.comments.extend(threads.into_iter().map(|thread| describe(&view, &resolver, thread)));
    }
    Ok(list)
}

pub(crate) fn reply(call: &Call<'_>, request: ReplyToComment) -> Result<wire::Thread> {
    let opened = &call.open(&request.workspace)?;
    let text = checked(request.text.as_deref())?;
    if text.is_none() && !request.done {
        return Err(Error::new(ErrorKind::BadInput, "the reply is empty")
            .hint("Give a text, or mark the comment done."));
    }
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let view = recorded(workspace, &path)?;
    let mut thread = find(&view, &request.comment)?;
    // The file comes first, since a comment that is still in it would be opened again.
    if let Some(event) = thread
        .event
        .filter(|event| request.done && event.comment.as_ref() == Some(&thread.opening.text))
    {
        set_field(&mut editing, &path, event.key, None)?;
    }
    let reply = text.map(|text| CommentNote::Reply(thread.number, text.to_owned()));
    let entries = reply.into_iter().chain(request.done.then_some(CommentNote::Done(thread.number)));
    workspace.amend(&*recorded(workspace, &path)?, change(entries))?;
    thread.replies.extend(text.map(str::to_owned));
    Ok(describe(&view, &Resolver::new(&view), Thread { done: request.done, ..thread }))
}

/// `None` for a blank text.
fn checked(text: Option<&str>) -> Result<Option<&str>> {
    if text.is_some_and(|text| text.len() > TEXT_LIMIT) {
        return Err(Error::new(
            ErrorKind::TooLarge,
            "the text is past the limit of 64 KiB for a comment",
        ));
    }
    Ok(text.filter(|text| !text.trim().is_empty()))
}

fn set_field(
    editing: &mut Editing<'_>,
    path: &RelPath,
    step: Key,
    text: Option<&str>,
) -> Result<()> {
    editing.rewrite(path, |view| {
        let gone = || {
            Error::new(ErrorKind::NotFound, "the step has just left the trace")
                .hint("Look at the trace again.")
        };
        let event = view.file.events.iter().find(|event| event.key == step).ok_or_else(gone)?;
        view.file.commented(event, text)
    })
}

/// The trace, with a thread for each comment in it. No earlier state of it is left to open one.
fn recorded(workspace: &Workspace, path: &RelPath) -> Result<Arc<TraceView>> {
    workspace.catch_up();
    with_threads(workspace, workspace.view(path)?)
}

fn with_threads(workspace: &Workspace, view: Arc<TraceView>) -> Result<Arc<TraceView>> {
    let change = ThreadOpener.bound(&view);
    if change.records.is_empty() {
        return Ok(view);
    }
    // What cannot be written is kept in memory, and is in the next view.
    workspace.amend(&view, change).or_else(|_| workspace.view(&view.path))
}

fn change(entries: impl Iterator<Item = CommentNote>) -> Change {
    Change::of(entries.map(Note::Comment))
}

/// The open comment with this id, or the only one on this step.
fn find<'a>(view: &'a TraceView, name: &str) -> Result<Thread<'a>> {
    let mut open = comments::all(view);
    open.retain(|thread| !thread.done);
    let step = view.step(name).ok();
    let is_on_step = |thread: &Thread<'_>| match thread.event {
        Some(_) => step.is_some_and(|step| thread.is_open_on(step)),
        None => thread.opening.step == name,
    };
    let by_id = open.iter().position(|thread| thread.id() == name);
    let on_step: Vec<usize> = (0..open.len()).filter(|at| is_on_step(&open[*at])).collect();
    let refusal = match (by_id, &on_step[..]) {
        (Some(at), _) | (None, &[at]) => return Ok(open.swap_remove(at)),
        (None, []) => Error::new(
            ErrorKind::NotFound,
            format!("{} has no open comment whose id or step is `{name}`", view.name()),
        ),
        (None, _) => Error::new(
            ErrorKind::Ambiguous,
            format!("the step `{name}` has {} open comments", on_step.len()),
        ),
    };
    let listed = open
        .iter()
        .take(20)
        .map(|thread| format!("{} {}", thread.id(), words::clipped(&thread.opening.text, 80)));
    Err(refusal.details(listed).hint("`debriefctl comments` lists the open ones with their ids."))
}

fn describe(view: &TraceView, resolver: &Resolver<'_>, thread: Thread<'_>) -> wire::Thread {
    let (id, opening) = (thread.id(), thread.opening.clone());
    wire::Thread {
        id,
        name: view.name(),
        trace: view.path.to_string(),
        step: thread.event.map(|event| view.file.address(event)),
        title: opening.title,
        narration: opening.narration,
        text: opening.text,
        replies: thread.replies,
        done: thread.done,
        code: opening.code.map(|code| {
            excerpt::of(
                &shown::show_recorded(&code.side, &code.path, code.range, resolver),
                resolver,
            )
        }),
        ..wire::Thread::default()
    }
}
