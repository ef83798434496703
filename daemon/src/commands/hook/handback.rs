//! Giving a session the review that is meant for it, in a size that a hook may answer with.

use debrief_model::checkpoint::FilePath;
use debrief_model::error::Result;
use debrief_model::thread::{Author, Handback, Stage, State, Thread, Verdict};
use debrief_model::turn;
use debrief_model::words::{self, clipped, count};
use debrief_proto::agent::{self, Excerpt, Hook, HookEvent};
use debrief_repo::context::WorkspaceContext;
use jiff::{SignedDuration, Timestamp};

use crate::capture::Workspace;
use crate::commands::thread::{describe, handback, store};
use crate::commands::{Call, turns};
use crate::wire;

/// A session that is killed sends no word of its end. After this long it is taken to have ended.
const SILENCE: SignedDuration = SignedDuration::from_hours(1);
/// How many lines of a comment's code are given, and how much of each.
const CODE_LINES: usize = 12;
const CODE_WIDTH: usize = 160;
/// The bytes of a thread's code, and of its earlier messages.
const PART_LIMIT: usize = 1_200;
const HOW_TO_ANSWER: &str = "Fix what each asks, or say why not. Answer each with \
    `debriefctl review reply THREAD --as agent --done 'What changed'`, or with the MCP tool \
    comment_reply. Leave out --done to ask a question.";

/// Words for the model of `room` bytes at most, and the receipt by which their delivery is confirmed.
pub(super) fn offer(
    call: &Call<'_>,
    workspace: &Workspace,
    hook: &Hook,
    room: usize,
) -> Result<Option<(String, String)>> {
    let (daemon, context) = (call.daemon, workspace.context());
    if daemon.offers.is_awaited(&context) {
        return Ok(None);
    }
    let Handback { mut round, mut threads } = handback::available(daemon, &context)?;
    let had_threads = !threads.is_empty();
    threads.retain(|thread| is_for(&context, hook, thread.file().as_ref()));
    if threads.is_empty() {
        // A turn is not prolonged to say that all is well.
        let prolongs = hook.event == HookEvent::TurnEnd;
        round = round.filter(|round| !(prolongs && round.verdict == Verdict::Approved));
        if had_threads || round.is_none() || !is_for(&context, hook, None) {
            return Ok(None);
        }
    }
    let mut text = heading(round.as_ref().map(|round| round.verdict), threads.len());
    let (mut given, room) = (Vec::new(), room.saturating_sub(2 * HOW_TO_ANSWER.len()));
    for thread in &threads {
        let entry = entry(thread, &describe::one(daemon, workspace, thread)?);
        if text.len() + entry.len() <= room {
            text += &entry;
            given.push(thread.clone());
        }
    }
    if let left @ 1.. = threads.len() - given.len() {
        text += &format!(
            "\n{} did not fit here. Get the rest now with `debriefctl review wait --timeout 0`, \
             or with the MCP tool review_wait.\n",
            count(left, "comment")
        );
    }
    if !threads.is_empty() {
        text += &format!("\n{HOW_TO_ANSWER}");
    }
    let receipt = daemon.offers.offer(call, &context, Handback { round, threads: given })?;
    Ok(receipt.map(|receipt| (text.trim_end().to_owned(), receipt)))
}

/// Tells a new session of the comments that one which has ended was given, and did not answer.
pub(super) fn reminder(context: &WorkspaceContext) -> Option<String> {
    let threads = store::open(context).ok()?;
    let delivered = threads.iter().filter(|thread| thread.state() == State::Delivered);
    let left = delivered.filter(|thread| owner(context, thread.file().as_ref()).is_none()).count();
    let comments = count(left, "comment");
    (left > 0).then(|| {
        format!(
            "Debrief: the user's review has {comments} from earlier with no answer yet. \
             `debriefctl comments` lists them."
        )
    })
}

/// A comment is for the session whose turn last touched its file, and after that one for any.
fn is_for(context: &WorkspaceContext, hook: &Hook, file: Option<&FilePath>) -> bool {
    owner(context, file).is_none_or(|owner| is_session(&owner, hook))
}

/// The session that last changed a file, or with none any file, unless that session has ended.
fn owner(context: &WorkspaceContext, file: Option<&FilePath>) -> Option<turn::Author> {
    let last_turn = || turns::find(context, "last").ok()?.1.author;
    let author = file.and_then(|file| turns::last_to_touch(context, file)).or_else(last_turn)?;
    let heard = turns::last_heard(context, &author.agent, Some(author.session.as_ref()?))?;
    (Timestamp::now().duration_since(heard) < SILENCE).then_some(author)
}

pub(super) fn is_session(author: &turn::Author, hook: &Hook) -> bool {
    author.agent == hook.agent && author.session == hook.session
}

fn heading(verdict: Option<Verdict>, comments: usize) -> String {
    let with = count(comments, "comment");
    match (verdict, comments) {
        (Some(Verdict::Approved), 0) => "Debrief: the user has approved your change.".to_owned(),
        (Some(Verdict::Approved), _) => {
            format!("Debrief: the user has approved your change, with {with}.\n")
        }
        (_, 0) => "Debrief: the user has asked for changes, and left no comment. Ask them what \
                   they want changed."
            .to_owned(),
        _ => format!("Debrief: the user has reviewed your change, and asks for changes in {with}.\n"),
    }
}

/// Words that came with a trace may be a stranger's, and are never pushed: neither its comments, nor
/// its titles.
fn entry(thread: &Thread, described: &agent::Thread) -> String {
    let place = described.code.as_ref().map_or_else(|| "the whole change".to_owned(), place);
    let subject = match &described.step {
        Some(step) => format!("{place} (step {} of {})", clipped(step, 40), clipped(&described.name, 80)),
        None => place,
    };
    let mut text = format!("\n{}, on {}\n", thread.name, subject.replace(char::is_control, " "));
    if let Some(code) = &described.code {
        text += &lines(code);
        code.warnings.iter().for_each(|warning| text += &format!("  ({})\n", warning.message));
    }
    let first_new = thread.messages.iter().position(|message| message.stage == Stage::Queued);
    let recent = thread.messages.iter().skip(first_new.unwrap_or(0).saturating_sub(2));
    for message in recent {
        let words = match message.stage {
            Stage::Found => "(a comment that came with the trace)".to_owned(),
            Stage::Queued => message.text.clone(),
            _ => clipped(&message.text, PART_LIMIT / 2),
        };
        let author = if message.author == Author::Agent { "You" } else { "User" };
        text += &format!("{author}: {}\n", words.trim_end().replace('\n', "\n  "));
    }
    // Agents also print feedback on a terminal.
    text.replace("\r\n", "\n").replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), " ")
}

fn place(code: &Excerpt) -> String {
    words::place(&code.path, code.range.map(wire::range_from))
}

fn lines(code: &Excerpt) -> String {
    let numbered = (code.range.map_or(1, |range| range.start_line)..).zip(&code.lines);
    let mut text = String::new();
    for (shown, (number, line)) in numbered.enumerate() {
        if shown == CODE_LINES || text.len() > PART_LIMIT {
            return text + "  …\n";
        }
        text += &format!("  {number} | {}\n", clipped(line, CODE_WIDTH));
    }
    text
}
