//! `review comment` and `review reply`.

use std::io::{self, IsTerminal};

use debrief_proto::agent::Thread;
use debrief_proto::resolve::Range;
use debrief_proto::thread::{Author, ReplyToThread, StartThread, ThreadState};
use debrief_proto::{Error, ErrorKind};

use super::reader::reader;
use super::typed_path;
use crate::Result;
use crate::cli::agents::shell_variable;
use crate::cli::style::{NAME, QUIET, line, paint};
use crate::cli::{Context, Outcome, threads};

#[derive(clap::Args)]
#[command(override_usage = "debriefctl review comment [OPTIONS] [PATH[:FIRST[-LAST]]] <TEXT>")]
pub(super) struct Comment {
    /// A file, or lines of it as this terminal session was last shown it; by default the review
    #[arg(value_name = "PATH[:FIRST[-LAST]]", allow_hyphen_values = true)]
    first: String,
    /// The comment
    #[arg(value_name = "TEXT", allow_hyphen_values = true)]
    second: Option<String>,
    /// Comment on a step of this trace instead
    #[arg(long, requires = "step", conflicts_with = "second")]
    trace: Option<String>,
    /// That step's id, or @N
    #[arg(long, requires = "trace")]
    step: Option<String>,
    /// Count the lines in the file as this checkpoint has it
    #[arg(long, value_name = "ID", requires = "second")]
    checkpoint: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Reply {
    /// The thread, as `debriefctl comments` names it
    thread: String,
    /// The message
    #[arg(required_unless_present = "done", allow_hyphen_values = true)]
    text: Option<String>,
    /// Close the thread
    #[arg(long)]
    done: bool,
    /// Who is writing; by default the agent inside an agent, and the reviewer on a terminal
    #[arg(long = "as", value_name = "WHO")]
    author: Option<Writer>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Writer {
    Agent,
    Reviewer,
}

pub(super) fn comment(context: &mut Context, arguments: Comment) -> Result<Outcome> {
    let Comment { first, second, trace, step, checkpoint } = arguments;
    let (path, range) = split_place(context, &first);
    let (text, path, range) = match second {
        Some(text) => (text, Some(typed_path(path)), range),
        None if step.is_none() && context.dir.join(path).is_file() => {
            return Err(Error::new(
                ErrorKind::InvalidRequest,
                "the comment has a place and no text",
            )
            .hint("Give the text after the place."));
        }
        None => (first, None, None),
    };
    let (workspace, reader) = (context.workspace(), Some(reader()));
    let request = StartThread {
        workspace,
        text,
        trace,
        step,
        path,
        range,
        checkpoint,
        reader,
        ..Default::default()
    };
    let thread = context.call(&request)?;
    context.emit(&thread, |out| {
        let name = paint(NAME, line(&thread.thread));
        writeln!(out, "Started {name} on {}", threads::subject(&thread))?;
        thread.code.iter().try_for_each(|code| threads::ends(out, code))?;
        remind_to_send(out, &thread)
    })
}

pub(super) fn reply(context: &mut Context, arguments: Reply) -> Result<Outcome> {
    let Reply { thread, text, done, author } = arguments;
    let author = match author {
        Some(Writer::Agent) => Some(Author::Agent),
        Some(Writer::Reviewer) => Some(Author::Reviewer),
        None if shell_variable().is_some() => Some(Author::Agent),
        None => io::stdin().is_terminal().then_some(Author::Reviewer),
    };
    let workspace = context.workspace();
    let thread =
        context.call(&ReplyToThread { workspace, thread, text, done, author, once: None })?;
    context.emit(&thread, |out| {
        let name = paint(NAME, line(&thread.thread));
        if thread.done {
            writeln!(out, "Marked {name} done")?;
        } else {
            writeln!(out, "Replied to {name}")?;
        }
        remind_to_send(out, &thread)
    })
}

fn remind_to_send(out: &mut dyn io::Write, thread: &Thread) -> io::Result<()> {
    let last = thread.messages.last().map(|message| message.author);
    if thread.state != ThreadState::Draft || last != Some(Author::Reviewer) {
        return Ok(());
    }
    writeln!(out, "{}", paint(QUIET, "It is a draft until you run: debriefctl review send"))
}

/// A path, and the lines after its last colon. A file that has the whole name is that file.
fn split_place<'a>(context: &Context, place: &'a str) -> (&'a str, Option<Range>) {
    let split = place.rsplit_once(':').filter(|_| !context.dir.join(place).exists());
    let split = split.and_then(|(path, lines)| Some((path, Some(threads::lines(lines).ok()?))));
    split.unwrap_or((place, None))
}
