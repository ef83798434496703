//! Starting threads and answering them. `handback` takes them to the agent.

pub(super) mod describe;
pub(super) mod field;
pub(crate) mod handback;
pub(super) mod offers;
pub(super) mod store;
mod subject;

use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_model::text::NewTexts;
use debrief_model::thread::{Author, Message, Thread};
use debrief_proto::agent;
use debrief_proto::thread::{self as wire, ReplyToThread, StartThread};
use jiff::Timestamp;

use super::{Call, Daemon};
use crate::capture::Workspace;

const TEXT_LIMIT: usize = 64 << 10;
const ONCE_LIMIT: usize = 256;

pub(crate) fn start(call: &Call<'_>, request: StartThread) -> Result<agent::Thread> {
    let opened = call.open(&request.workspace)?;
    let (daemon, context) = (call.daemon, opened.workspace.context());
    let text = checked(Some(&request.text))?
        .ok_or_else(|| Error::new(ErrorKind::BadInput, "the comment is empty"))?;
    let once = checked_once(request.once.as_deref())?;
    // Its step or its lines may have gone since the first request.
    if let Some(earlier) = store::all(&context)?.repeated(once) {
        return describe::one(daemon, &opened.workspace, earlier);
    }
    let mut texts = NewTexts::default();
    let new = subject::read(call, &opened, &request, &mut texts)?;
    let thread = store::update(daemon, &context, texts, |threads| {
        if let Some(earlier) = threads.repeated(once) {
            return Ok(earlier.clone());
        }
        threads.check_room()?;
        let thread = threads.entry(&new);
        thread.add(Message::new(Author::Reviewer, text, Timestamp::now(), once));
        Ok(thread.clone())
    })?;
    describe::one(daemon, &opened.workspace, &thread)
}

pub(crate) fn reply(call: &Call<'_>, request: ReplyToThread) -> Result<agent::Thread> {
    let workspace = call.open(&request.workspace)?.workspace;
    let thread = find(call.daemon, &workspace, &request.thread)?;
    let author = match request.author {
        Some(wire::Author::Agent) => Author::Agent,
        Some(_) => Author::Reviewer,
        None => thread.next_author(),
    };
    let (text, once) = (request.text.as_deref(), checked_once(request.once.as_deref())?);
    answer(call.daemon, &workspace, &thread, Reply { author, text, done: request.done, once })
}

/// What is added to a thread.
#[derive(Clone, Copy)]
pub(super) struct Reply<'a> {
    pub(super) author: Author,
    pub(super) text: Option<&'a str>,
    pub(super) done: bool,
    pub(super) once: Option<&'a str>,
}

pub(super) fn answer(
    daemon: &Daemon,
    workspace: &Workspace,
    thread: &Thread,
    reply: Reply<'_>,
) -> Result<agent::Thread> {
    let Reply { author, done, once, .. } = reply;
    let (text, context) = (checked(reply.text)?, workspace.context());
    if text.is_none() && !done {
        return Err(Error::new(ErrorKind::BadInput, "the reply is empty")
            .hint("Give a text, or mark the comment done."));
    }
    if let Some(earlier) = store::all(&context)?.repeated(once) {
        return describe::one(daemon, workspace, earlier);
    }
    // The file comes first, since a comment that is still in it would be opened again.
    if done {
        field::clear(daemon, &context, thread)?;
    }
    let thread = store::update(daemon, &context, NewTexts::default(), |threads| {
        if let Some(earlier) = threads.repeated(once) {
            return Ok(earlier.clone());
        }
        if !done {
            threads.check_room()?;
        }
        let thread = threads.entry(thread);
        if let Some(text) = text {
            thread.add(Message::new(author, text, Timestamp::now(), once));
        }
        if done {
            thread.close(author);
        }
        Ok(thread.clone())
    })?;
    describe::one(daemon, workspace, &thread)
}

/// `None` for a blank text.
pub(super) fn checked(text: Option<&str>) -> Result<Option<&str>> {
    if text.is_some_and(|text| text.len() > TEXT_LIMIT) {
        return Err(Error::new(
            ErrorKind::TooLarge,
            "the text is past the limit of 64 KiB for a comment",
        ));
    }
    Ok(text.filter(|text| !text.trim().is_empty()))
}

fn checked_once(once: Option<&str>) -> Result<Option<&str>> {
    if once.is_some_and(|once| once.len() > ONCE_LIMIT) {
        return Err(Error::new(ErrorKind::TooLarge, "`once` is past the limit of 256 bytes"));
    }
    Ok(once.filter(|once| !once.is_empty()))
}

/// A stored thread, or one that stands only in a trace so far.
fn find(daemon: &Daemon, workspace: &Workspace, name: &str) -> Result<Thread> {
    if let Some(thread) = store::all(&workspace.context())?.get(name) {
        return Ok(thread.clone());
    }
    let listed = describe::list(daemon, workspace, None, |thread| thread.name == name)?;
    listed.threads.into_iter().next().map(|(thread, _)| thread).ok_or_else(|| {
        error::unknown("thread", name, [], "`debriefctl comments --all` lists the threads.")
    })
}
