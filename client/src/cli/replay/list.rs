//! `debriefctl replay list`.

use debrief_proto::replay::{ForkInfo, ListForks};

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::traces::list::age;
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// List this session's forks instead, in whichever workspace
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// List the forks of every workspace
    #[arg(long, conflicts_with = "session")]
    all: bool,
}

pub(super) fn run(context: &mut Context, Arguments { session, all }: Arguments) -> Result<Outcome> {
    let workspace = (!all && session.is_none()).then(|| context.workspace());
    let list = context.call(&ListForks { workspace, session })?;
    context.emit(&list, |out| {
        if list.forks.is_empty() {
            writeln!(out, "No forks. `debriefctl replay open` makes one.")?;
        } else {
            let header = ["FORK", "AGE", "SESSION", "SECTIONS", "NOTES", "PROMPT"];
            let mut rows = vec![header.map(|word| paint(style::QUIET, word))];
            rows.extend(list.forks.iter().map(row));
            style::table(out, &rows)?;
        }
        style::warnings(out, &list.warnings)
    })
}

fn row(fork: &ForkInfo) -> [String; 6] {
    let stale = fork.stale.then(|| paint(style::DOUBT, "stale"));
    let notes: Vec<_> = stale.into_iter().chain(super::timeline::changes(&fork.counts)).collect();
    [
        paint(style::NAME, style::line(&fork.id)),
        age(&fork.updated_at),
        style::line(&fork.session_id),
        format!("{:8}", fork.counts.total),
        notes.join(", "),
        style::line(&fork.prompt),
    ]
}
