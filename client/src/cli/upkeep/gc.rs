//! `debriefctl gc`.

use std::io::{self, Write};

use debrief_proto::upkeep::{CollectGarbage, Collected};

use crate::Result;
use crate::cli::style::{self, count, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Only say what would be deleted
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Keep vanished traces and steps this long [default: the setting gc.keepDays, 30 if unset]
    #[arg(long, value_name = "DAYS")]
    keep_days: Option<u32>,
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Result<Outcome> {
    let Arguments { dry_run, keep_days } = *arguments;
    let collected =
        context.call(&CollectGarbage { workspace: context.workspace(), keep_days, dry_run })?;
    context.emit(&collected, |out| print(out, &collected, dry_run))
}

fn print(out: &mut dyn Write, collected: &Collected, dry_run: bool) -> io::Result<()> {
    let [drop, forget, free] = if dry_run {
        ["Would drop", "Would stop watching", "Would free"]
    } else {
        ["Dropped", "Stopped watching", "Freed"]
    };
    for trace in &collected.dropped {
        let name = paint(style::NAME, style::line(&trace.name));
        writeln!(out, "{drop} {name}  {}", paint(style::QUIET, super::restore::place(trace)))?;
    }
    if collected.turns > 0 {
        writeln!(out, "{drop} {}", count(collected.turns, "old turn"))?;
    }
    for root in &collected.forgotten {
        writeln!(out, "{forget} {}, which is gone", style::line(root))?;
    }
    match (collected.freed_bytes, collected.texts) {
        (0, _) => writeln!(out, "Nothing to delete")?,
        (bytes, 0) => writeln!(out, "{free} {}", style::bytes(bytes))?,
        (bytes, texts) => {
            writeln!(out, "{free} {} ({})", style::bytes(bytes), count(texts, "text"))?
        }
    }
    if !collected.kept.is_empty() {
        let traces = count(collected.kept.len(), "vanished trace");
        let days = count(collected.keep_days as usize, "day");
        let note = format!("Keeping {traces} for up to {days}; `debriefctl restore` lists them.");
        writeln!(out, "{}", paint(style::QUIET, note))?;
    }
    Ok(())
}
