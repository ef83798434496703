//! `debriefctl import`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use debrief_proto::exchange::{Import, Imported};
use debrief_proto::resolve::Confidence;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::traces::badge;
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The tour, such as .tours/intro.tour
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: String,
    /// What to call the trace [default: the file's stem]
    #[arg(long)]
    name: Option<String>,
}

pub(super) fn run(context: &mut Context, Arguments { file, name }: Arguments) -> Result<Outcome> {
    let imported = context.call(&Import { workspace: context.workspace(), file, name })?;
    context.emit(&imported, |out| report(out, &imported))
}

fn report(out: &mut dyn Write, imported: &Imported) -> io::Result<()> {
    let Imported { name, files, steps, warnings, .. } = imported;
    let name = style::line(name);
    let mut facts = style::count(steps.len(), "step");
    let commits: BTreeSet<_> = steps.iter().filter_map(|step| step.commit.as_ref()).collect();
    if !commits.is_empty() {
        facts += &format!(", with code from {}", style::count(commits.len(), "commit"));
    }
    writeln!(out, "Imported {}: {facts}", paint(style::NAME, &name))?;
    for step in steps {
        if let Some(level) = step.confidence.filter(|level| *level >= Confidence::Suspect) {
            let (word, colour) = badge::confidence(level);
            let lead = format!("  {:<4} {} ", step.id, paint(colour, word));
            style::paragraph(
                out,
                &lead,
                anstyle::Style::new(),
                step.note.as_deref().unwrap_or(""),
            )?;
        }
    }
    style::warnings(out, warnings)?;
    writeln!(out, "Commit these files, and every clone plays it on the same code:")?;
    files.iter().try_for_each(|file| writeln!(out, "  {}", style::line(file)))?;
    writeln!(out, "{}", paint(style::QUIET, format!("Read it with `debriefctl play {name}`.")))
}
