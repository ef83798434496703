//! `comments`: what reviewers have asked for.

use debrief_proto::agent::ListComments;

use crate::Result;
use crate::cli::style::{self, QUIET, paint};
use crate::cli::{Context, Outcome, threads};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// One trace; by default all
    trace: Option<String>,
    /// Also list the comments that are done
    #[arg(long)]
    all: bool,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let Self { trace, all } = self;
        let list = context.call(&ListComments { workspace: context.workspace(), trace, all })?;
        context.emit(&list, |out| {
            for thread in &list.comments {
                threads::thread(out, thread)?;
                writeln!(out)?;
            }
            style::warnings(out, &list.warnings)?;
            if list.comments.iter().all(|thread| thread.done) {
                return writeln!(out, "No open comments.");
            }
            writeln!(out, "{}", paint(QUIET, threads::HOW_TO_CLOSE))
        })
    }
}
