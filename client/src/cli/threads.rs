//! Threads and excerpts as people and models read them.

use std::io::{self, Write};

use debrief_proto::agent::{Excerpt, Thread};
use debrief_proto::resolve::Range;
use debrief_proto::thread::{Author, Message, ThreadState};

use crate::cli::style::{self, HEADING, NAME, QUIET, block, line, paint};

pub(super) const HOW_TO_CLOSE: &str =
    "Close each with: debriefctl review reply THREAD --done \"what changed\"";
/// How many lines are echoed from each end of the code that was just named.
const ECHOED: usize = 2;

pub(super) fn thread(out: &mut dyn Write, thread: &Thread) -> io::Result<()> {
    let (name, state) = (paint(NAME, line(&thread.thread)), state(thread));
    if thread.trace.is_empty() {
        writeln!(out, "{name}, on {}{state}", subject(thread))?;
    } else {
        let step = thread.step.as_deref().map_or_else(
            || "a step that has left the trace".to_owned(),
            |step| format!("step {}", line(step)),
        );
        let (trace, id) = (paint(NAME, line(&thread.name)), paint(NAME, line(&thread.id)));
        let done = if thread.done { " (done)" } else { "" };
        writeln!(out, "{trace} {id}{done}, on {step}: {}", paint(HEADING, line(&thread.title)))?;
        writeln!(out, "  {} {name}{state}", paint(QUIET, "Thread:   "))?;
    }
    for message in &thread.messages {
        labelled(out, if is_reply(message) { "Reply:    " } else { "Comment:  " }, &message.text)?;
    }
    if !thread.narration.is_empty() {
        labelled(out, "Narration:", &thread.narration)?;
    }
    let Some(code) = &thread.code else { return Ok(()) };
    if !thread.trace.is_empty() {
        labelled(out, "Code:     ", &format!("{}, as the step showed it", place(code)))?;
    } else if code.range.is_some() {
        labelled(out, "Code:     ", &format!("{}, as the reviewer saw it", place(code)))?;
    }
    numbered(code).try_for_each(|row| writeln!(out, "{row}"))?;
    style::warnings(out, &code.warnings)?;
    match &thread.now {
        Some(now) if now.lines.is_empty() => labelled(out, "Now:      ", "Those lines are gone."),
        Some(now) => {
            labelled(out, "Now:      ", &place(now))?;
            numbered(now).try_for_each(|row| writeln!(out, "{row}"))
        }
        None => Ok(()),
    }
}

/// What a thread is on, safe for a terminal.
pub(super) fn subject(thread: &Thread) -> String {
    line(&match (&thread.step, &thread.code) {
        (Some(step), _) => format!("step {step} of {}", thread.name),
        (None, Some(code)) => place(code),
        (None, None) => "the whole change".to_owned(),
    })
}

pub(super) fn is_reply(message: &Message) -> bool {
    message.author == Author::Agent
}

/// Where a thread stands, after a space. Empty for one that came with its trace.
pub(super) fn state(thread: &Thread) -> String {
    let word = match thread.state {
        ThreadState::Draft => "not sent yet",
        ThreadState::Queued => "queued",
        ThreadState::Delivered => "delivered",
        ThreadState::Answered => "answered",
        ThreadState::Done => "done",
        _ => return String::new(),
    };
    paint(QUIET, format!(" ({word})"))
}

/// The first and last lines of some code, and its warnings.
pub(super) fn ends(out: &mut dyn Write, code: &Excerpt) -> io::Result<()> {
    let mut rows: Vec<String> = numbered(code).collect();
    if rows.len() > 2 * ECHOED + 1 {
        rows.splice(ECHOED..rows.len() - ECHOED, [paint(QUIET, "     …")]);
    }
    rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
    style::warnings(out, &code.warnings)
}

pub(super) fn place(code: &Excerpt) -> String {
    match code.range {
        None => code.path.clone(),
        Some(range) if range.start_line == range.end_line => {
            format!("{}:{}", code.path, range.start_line)
        }
        Some(range) => format!("{}:{}-{}", code.path, range.start_line, range.end_line),
    }
}

/// Reads `12` or `12-20`.
pub(super) fn lines(text: &str) -> Result<Range, &'static str> {
    let (first, last) = text.split_once(['-', ':', ',']).unwrap_or((text, text));
    let number = |text: &str| text.trim().parse().map_err(|_| "write lines as 12 or 12-20");
    Ok(Range { start_line: number(first)?, end_line: number(last)?, ..Range::default() })
}

fn numbered(code: &Excerpt) -> impl Iterator<Item = String> {
    let first = code.range.map_or(1, |range| u64::from(range.start_line));
    (first..)
        .zip(&code.lines)
        .map(|(number, text)| format!("{} {}", paint(QUIET, format!("{number:>6} |")), line(text)))
}

fn labelled(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let indent = format!("\n  {} ", " ".repeat(label.len()));
    writeln!(out, "  {} {}", paint(QUIET, label), block(text).replace('\n', &indent))
}
