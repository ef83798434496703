//! `review send` and `review wait`.

use std::io::{self, Write};

use debrief_proto::thread::{ConfirmHandback, Handback, SendReview, Verdict, WaitForReview};

use super::reader;
use crate::Result;
use crate::cli::style::{self, HEADING, QUIET, paint};
use crate::cli::{Context, Outcome, threads};

#[derive(clap::Args)]
pub(super) struct Send {
    /// Approve the files as this terminal session was last shown them
    #[arg(long)]
    approve: bool,
    /// The verdict is on the files of this checkpoint instead
    #[arg(long, value_name = "ID")]
    checkpoint: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Wait {
    /// Give up after this long, with no verdict. Nothing is lost: wait again
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
}

pub(super) fn send(context: &mut Context, Send { approve, checkpoint }: Send) -> Result<Outcome> {
    let (workspace, reader) = (context.workspace(), Some(reader()));
    let round = context.call(&SendReview { workspace, approve, checkpoint, reader, once: None })?;
    context.emit(&round, |out| writeln!(out, "{}", style::line(&round.summary)))
}

pub(super) fn wait(context: &mut Context, Wait { timeout }: Wait) -> Result<Outcome> {
    let workspace = context.workspace();
    let mut handback = context.call(&WaitForReview { workspace: workspace.clone(), timeout })?;
    let receipt = handback.receipt.take();
    context.emit_whole(&handback, |out| print(out, &handback))?;
    if let Some(receipt) = receipt {
        // The review is out. If this fails, it is offered again.
        let _ = context.call(&ConfirmHandback { workspace, receipt });
    }
    Ok(Outcome::Done)
}

fn print(out: &mut dyn Write, handback: &Handback) -> io::Result<()> {
    let verdict = match handback.verdict {
        None => return writeln!(out, "No review has been sent yet."),
        Some(Verdict::Approved) => "Approved.",
        Some(_) => "Changes requested.",
    };
    writeln!(out, "{}", paint(HEADING, verdict))?;
    for thread in &handback.comments {
        writeln!(out)?;
        threads::thread(out, thread)?;
    }
    if handback.comments.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{}", paint(QUIET, threads::HOW_TO_CLOSE))
}

fn seconds(text: &str) -> std::result::Result<f64, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
    seconds.ok_or("write a number of seconds, such as 90")
}
