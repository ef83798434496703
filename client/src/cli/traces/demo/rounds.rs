//! The demo's second part: two rounds of review, with the calls that hooks and a reviewer make.

use std::io::{self, Write};
use std::path::Path;

use debrief_proto::agent::{Hook, HookEvent, RecordStep, StartRecording, Thread};
use debrief_proto::diff::Hunk;
use debrief_proto::resolve::Range;
use debrief_proto::review::{GetReview, MarkReviewed, Review, ReviewHunk};
use debrief_proto::thread::{Author, ConfirmHandback, ReplyToThread, SendReview, StartThread};
use serde::Serialize;

use super::{NARRATION, SOURCE, TITLE, act};
use crate::cli::scratch::Repository;
use crate::cli::style::{self, paint};
use crate::cli::traces::code;
use crate::{Client, Result};

const TRACE: &str = "refunds";
const BANK: (&str, &str) = ("bank.py", "URL = \"https://bank.example\"\nVERIFY_TLS = True\n");
const GUARD: &str = "    if amount > order.paid:\n        raise TooMuch(order)\n";
const FIXED_GUARD: &str = "    if not 0 < amount <= order.paid:\n        raise TooMuch(order)\n";
const COMMENT: &str = "A negative amount gets through.";
const REPLY: &str = "It is refused now.";

/// The daemon's answers, in the order of the story.
#[derive(Serialize)]
pub(super) struct Rounds {
    first: Review,
    /// What the agent's hook was told at its next prompt.
    told: String,
    second: Review,
    thread: Thread,
}

pub(super) fn run(client: &mut Client, folder: &Path) -> Result<Rounds> {
    let refund = |guard: &str, log: &str| {
        format!("def refund(order, amount):\n{guard}    order.paid -= amount\n{log}")
    };
    let repository = Repository::create(folder.to_owned(), &[(SOURCE, &refund("", "")), BANK])?;
    let (workspace, reader) = (|| repository.workspace(), || Some("demo".to_owned()));
    let hook = |event| Hook {
        workspace: workspace(),
        agent: "demo".into(),
        session: Some("demo".into()),
        event,
        takes_review: true,
        ..Hook::default()
    };
    let step = |quote: &str, replace| RecordStep {
        workspace: workspace(),
        trace: TRACE.into(),
        title: TITLE.into(),
        narration: NARRATION.into(),
        path: Some(SOURCE.into()),
        quote: Some(quote.trim().into()),
        replace,
        ..RecordStep::default()
    };
    let review = GetReview { workspace: workspace(), reader: reader(), ..GetReview::default() };
    let log = "    log.info(\"refunded\", amount)\n";

    client.call(&hook(HookEvent::TurnStart))?;
    repository.write(SOURCE, &refund(GUARD, log))?;
    client.call(&StartRecording {
        workspace: workspace(),
        name: TRACE.into(),
        ..Default::default()
    })?;
    let recorded = client.call(&step(GUARD, None))?;
    client.call(&hook(HookEvent::TurnEnd))?;

    let first = client.call(&review)?;
    client.call(&MarkReviewed {
        workspace: workspace(),
        reader: reader(),
        ..Default::default()
    })?;
    let Thread { thread, .. } = client.call(&StartThread {
        workspace: workspace(),
        text: COMMENT.into(),
        path: Some(SOURCE.into()),
        range: Some(Range { start_line: 2, end_line: 2, ..Range::default() }),
        reader: reader(),
        ..StartThread::default()
    })?;
    client.call(&SendReview { workspace: workspace(), reader: reader(), ..Default::default() })?;

    let answer = client.call(&hook(HookEvent::TurnStart))?;
    let receipt = answer.receipt.unwrap_or_default();
    client.call(&ConfirmHandback { workspace: workspace(), receipt })?;
    repository.write(SOURCE, &refund(FIXED_GUARD, log))?;
    repository.write(BANK.0, &BANK.1.replace("True", "False"))?;
    client.call(&step(FIXED_GUARD, Some(recorded.id)))?;
    let (text, author) = (Some(REPLY.into()), Some(Author::Agent));
    let reply =
        ReplyToThread { workspace: workspace(), thread, text, done: true, author, once: None };
    let thread = client.call(&reply)?;
    client.call(&hook(HookEvent::TurnEnd))?;

    let told = answer.feedback.unwrap_or_default();
    Ok(Rounds { first, told, second: client.call(&review)?, thread })
}

pub(super) fn print(out: &mut dyn Write, rounds: &Rounds) -> io::Result<()> {
    act(out, "4. A review has the whole change: the steps, and then all that they leave out.")?;
    unread(out, &rounds.first)?;

    act(out, "5. You mark it as read, comment and send. At its next prompt the agent is told:")?;
    // The last paragraph only teaches it the commands.
    let told = rounds.told.rsplit_once("\n\n").map_or(&*rounds.told, |(review, _)| review);
    writeln!(out, "{}\n", textwrap::indent(&style::block(told), "   "))?;

    act(out, "6. It answers. You see only what is new, with a change that it did not mention.")?;
    for reply in &rounds.thread.replies {
        let name = paint(style::NAME, &rounds.thread.thread);
        writeln!(out, "   {name} {} {}\n", paint(style::GOOD, "reply:"), style::line(reply))?;
    }
    unread(out, &rounds.second)
}

fn unread(out: &mut dyn Write, review: &Review) -> io::Result<()> {
    let all = review.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)));
    let mut hunks: Vec<_> = all.collect();
    hunks.sort_by_key(|(_, hunk)| hunk.steps.is_empty());
    for (file, hunk) in hunks {
        let heading = match hunk.steps.first() {
            Some(step) => format!("{}  {TITLE}", paint(style::DOUBT, step)),
            None => paint(style::BAD, "Not explained"),
        };
        writeln!(out, "   {heading}  {}", paint(style::NAME, &file.path))?;
        let ReviewHunk { left_start, left_lines, right_start, right_lines, lines, .. } =
            hunk.clone();
        code::hunks(
            out,
            "   ",
            &[Hunk { left_start, left_lines, right_start, right_lines, lines }],
        )?;
        writeln!(out)?;
    }
    Ok(())
}
