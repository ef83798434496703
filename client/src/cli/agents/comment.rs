//! `comment`: a reviewer's request, or the answer to one.

use debrief_proto::agent::{Comment, ReplyToComment};

use crate::Result;
use crate::cli::style::{NAME, line, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The trace's name or path
    trace: String,
    /// The step's id or @N; with --reply or --done, also a comment's id
    step: String,
    /// The request, which answers a reply or else replaces the step's present one; "" withdraws it
    #[arg(required_unless_present = "done", allow_hyphen_values = true)]
    text: Option<String>,
    /// Answer the comment with TEXT, and leave it open
    #[arg(long)]
    reply: bool,
    /// Mark the comment done, with TEXT as the answer
    #[arg(long)]
    done: bool,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let Self { trace, step, text, reply, done } = self;
        let workspace = context.workspace();
        if reply || done {
            let thread =
                context.call(&ReplyToComment { workspace, trace, comment: step, text, done })?;
            let id = paint(NAME, line(&thread.id));
            return context.emit(&thread, |out| {
                if thread.done {
                    writeln!(out, "Marked comment {id} done")
                } else {
                    writeln!(out, "Replied to comment {id}")
                }
            });
        }
        let text = text.unwrap_or_default();
        let saved = context.call(&Comment { workspace, trace, step, text })?;
        context.emit(&saved, |out| {
            let what = if saved.comment.is_some() { "Saved the" } else { "There is now no" };
            let step = paint(NAME, line(&saved.step));
            writeln!(out, "{what} comment on step {step} of {}", line(&saved.path))
        })
    }
}
