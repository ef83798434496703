//! Threads on the page: where each belongs, and writing to them.

use std::collections::HashMap;

use debrief_proto::agent::{ListComments, Thread};
use debrief_proto::resolve::Range;
use debrief_proto::thread::{Author, GetRound, ReplyToThread, StartThread};
use debrief_proto::trace::GetTrace;
use debrief_proto::{Error, ErrorKind};
use maud::html;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cards::Cards;
use super::daemon::Daemon;
use super::step_code::{Authored, Code};
use super::view::{self, Card, Kind, View};
use crate::Result;
use crate::cli::reading::page::listing::Row;
use crate::cli::reading::page::thread;

/// A new thread. It names no view, so a draft can be saved in any later one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comment {
    text: String,
    once: String,
    trace: Option<String>,
    step: Option<String>,
    /// The step's text that `range` was chosen in.
    uri: Option<String>,
    path: Option<String>,
    in_text: Option<String>,
    checkpoint: Option<String>,
    range: Option<Range>,
    /// What it is on, in words, for when that is gone.
    #[serde(default)]
    about: String,
}

#[derive(Deserialize)]
pub(super) struct Reply {
    thread: String,
    text: Option<String>,
    #[serde(default)]
    done: bool,
    once: Option<String>,
}

/// Every thread with its place, and the last round. `homes` has the cards that some were written on.
pub(super) fn list(
    daemon: &Daemon,
    cards: &Cards,
    homes: &HashMap<String, String>,
) -> Result<Value> {
    let threads =
        daemon.call(|workspace| ListComments { workspace, trace: None, all: true })?.comments;
    let round = match daemon.call(|workspace| GetRound { workspace }) {
        // Outside git there are comments, but no rounds.
        Err(error) if matches!(error.kind, ErrorKind::Refused | ErrorKind::NotFound) => None,
        round => Some(round?),
    };
    let entries = threads.iter().filter_map(|each| {
        let place = place(cards, each, homes.get(&each.thread));
        // An answer to the last round is news, even if the agent closed its thread with it.
        let is_answer = round.as_ref().is_some_and(|round| round.threads.contains(&each.thread))
            && each.messages.last().is_some_and(|last| last.author == Author::Agent);
        let is_current = !each.done || is_answer;
        // Those of earlier changes would pile up.
        let is_on_review = each.code.is_none() && each.trace.is_empty();
        if !is_current && place.is_none() && !is_on_review {
            return None;
        }
        let key = view::key("thread", &each.thread);
        let controls = html! {
            div.actions {
                button data-action="reply" { @if each.done { "Reopen" } @else { "Reply" } }
                @if !each.done { button data-action="resolve" { "Resolve" } }
            }
        };
        let link = html! {
            li { a href={ "#" (key) } title=(thread::place(each)) { span.name { (thread::gist(each)) } (thread::state(each)) } }
        };
        Some(json!({
            "id": each.thread,
            "key": key,
            "done": each.done,
            "current": is_current,
            "state": each.state,
            "card": place.map_or("overview", |(card, _)| &card.key),
            "row": place.and_then(|(_, row)| row),
            "html": thread::thread(each, is_current, controls).0,
            "link": link.0,
        }))
    });
    Ok(json!({"threads": entries.collect::<Vec<_>>(), "round": round}))
}

/// A comment whose step has gone, or shows other text by now, goes on the review and says what it was on.
pub(super) fn start(daemon: &Daemon, comment: Comment) -> Result<Thread> {
    let Comment { text, once, trace, step, uri, path, in_text, checkpoint, range, about } = comment;
    let (once, trace) = (Some(once), trace.filter(|_| step.is_some()));
    if range.is_some() && in_text.is_none() && step.is_none() {
        return Err(Error::new(ErrorKind::InvalidRequest, "lines need the text that they are in"));
    }
    if let Some(identity) = &step
        && !still_shows(daemon, trace.clone(), identity, uri.as_deref())?
    {
        let text = format!("On {about}\n\n{text}");
        return daemon.call(|workspace| StartThread {
            workspace,
            text,
            once,
            ..StartThread::default()
        });
    }
    daemon.call(|workspace| StartThread {
        workspace,
        text,
        trace,
        step,
        path,
        range,
        in_text,
        checkpoint,
        once,
        ..StartThread::default()
    })
}

pub(super) fn reply(daemon: &Daemon, Reply { thread, text, done, once }: Reply) -> Result<Thread> {
    daemon.call(|workspace| ReplyToThread {
        workspace,
        thread,
        text,
        done,
        once,
        author: Some(Author::Reviewer),
    })
}

fn still_shows(
    daemon: &Daemon,
    trace: Option<String>,
    identity: &str,
    uri: Option<&str>,
) -> Result<bool> {
    let own = daemon.require_own_trace(trace.as_deref().unwrap_or_default());
    let trace = match own.and_then(|()| daemon.call(|workspace| GetTrace { workspace, trace })) {
        Err(error) if error.kind == ErrorKind::NotFound => return Ok(false),
        trace => trace?,
    };
    Ok(match (trace.steps.iter().find(|step| step.identity == identity), uri) {
        (Some(step), Some(uri)) => {
            step.state.is_some() && Authored::read(daemon, &trace, step)?.uri() == uri
        }
        (step, _) => step.is_some(),
    })
}

/// The card that a thread stands on, and the row that it follows there.
fn place<'a>(
    cards: &'a Cards,
    thread: &Thread,
    home: Option<&String>,
) -> Option<(&'a Card, Option<usize>)> {
    let view = &cards.view;
    let path = thread.code.as_ref().map(|code| code.path.as_str());
    let own = view.cards.iter().find(|card| is_on_step(view, card, thread));
    let others = view.cards.iter().filter(|card| path.is_some() && path_of(view, card) == path);
    let candidates: Vec<_> = own.map_or_else(|| others.collect(), |own| vec![own]);
    let located = candidates.iter().filter_map(|card| {
        let code = cards.code(card).ok()?;
        let at = row_of(&code, thread, own.is_some())?;
        let row = &code.rows.listing.rows[at];
        let is_central = code.rows.is_own(row) || code.rows.is_highlighted(row);
        Some(((home != Some(&card.key), !is_central, !code.shown[at]), (*card, Some(at))))
    });
    let best = located.min_by_key(|(rank, _)| *rank).map(|(_, place)| place);
    best.or_else(|| Some((*candidates.last()?, None)))
}

fn is_on_step(view: &View, card: &Card, thread: &Thread) -> bool {
    let Kind::Step(stop) = &card.kind else { return false };
    let step = &view.steps()[stop.position];
    let is_named = |name: &String| *name == step.id || *name == format!("@{}", step.index);
    // The trace may have been rewritten since the view was made, and its ids given to other steps.
    step.threads.iter().any(|known| known.thread == thread.thread)
        || (view.held.trace.as_ref() == Some(&thread.trace)
            && thread.step.as_ref().is_some_and(is_named)
            && (thread.title == step.title || thread.narration == step.narration))
}

fn path_of<'a>(view: &'a View, card: &Card) -> Option<&'a str> {
    match &card.kind {
        Kind::File(at) => Some(&view.files()[*at].path),
        Kind::Step(stop) => {
            let step = &view.steps()[stop.position];
            view.file_of(step).map(|file| file.path.as_str()).or(step.path.as_deref())
        }
        _ => None,
    }
}

/// The last row of the thread's lines or of what replaced them, if these rows have that very text.
fn row_of(code: &Code, thread: &Thread, is_on_step: bool) -> Option<usize> {
    let (then, rows) = (thread.code.as_ref()?, &code.rows.listing.rows);
    let find = |range: Option<Range>, lines: &[String], number: fn(&Row) -> Option<u32>| {
        let range = range.filter(|_| !lines.is_empty())?;
        let within = |(_, row): &(usize, &Row)| {
            number(row).is_some_and(|it| (range.start_line..=range.end_line).contains(&it))
        };
        let found: Vec<_> = rows.iter().enumerate().filter(within).collect();
        let texts = found.iter().map(|(_, row)| &row.text).take(lines.len());
        texts.eq(lines).then(|| found[found.len() - 1].0)
    };
    let is_in = |name: Option<&String>| name.is_some() && name == thread.in_text.as_ref();
    let is_right = is_on_step || is_in(code.file.as_ref().and_then(|file| file.right.as_ref()));
    let is_left = is_in(code.file.as_ref().and_then(|file| file.left.as_ref()));
    find(then.range.filter(|_| is_right), &then.lines, Row::right)
        .or_else(|| find(thread.place, &then.lines, Row::right))
        .or_else(|| thread.now.as_ref().and_then(|now| find(now.range, &now.lines, Row::right)))
        .or_else(|| find(then.range.filter(|_| is_left), &then.lines, |row| row.left))
}
