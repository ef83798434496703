//! `debriefctl purge`.

use std::io::{self, Write};

use debrief_proto::upkeep::{Purge, Purged};

use crate::Result;
use crate::cli::style::{self, count, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The file, or a folder of them. It need not exist any more, and is not touched if it does
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    path: String,
    /// Also add it to the setting capture.exclude, which holds for all your workspaces
    #[arg(long)]
    exclude: bool,
    /// Only say what would be deleted
    #[arg(long, short = 'n')]
    dry_run: bool,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { path, exclude, dry_run } = arguments;
    let purged = context.call(&Purge { workspace: context.workspace(), path, exclude, dry_run })?;
    context.emit(&purged, |out| print(out, &purged, dry_run))
}

fn print(out: &mut dyn Write, purged: &Purged, dry_run: bool) -> io::Result<()> {
    let path = paint(style::NAME, style::line(&purged.path));
    let verb = if dry_run { "Would delete" } else { "Deleted" };
    match purged.texts {
        0 => writeln!(out, "The store has no copy of {path}")?,
        texts if purged.traces.is_empty() && purged.turns == 0 => {
            writeln!(out, "{verb} {} of {path}", count(texts, "version"))?
        }
        texts => writeln!(out, "{verb} {} of {path}, shown by:", count(texts, "version"))?,
    }
    for trace in &purged.traces {
        writeln!(out, "  {}", style::line(trace))?;
    }
    if purged.turns > 0 {
        writeln!(out, "  {}", count(purged.turns, "turn"))?;
    }
    for twin in &purged.twins {
        writeln!(out, "{verb} the same text as a version of {}", style::line(twin))?;
    }
    let next = if purged.excluded {
        "The setting capture.exclude keeps it out of later captures."
    } else {
        "A new step or turn can capture it again. Add `--exclude` to keep it out."
    };
    writeln!(out, "{}", paint(style::QUIET, next))?;
    style::warnings(out, &purged.warnings)
}
