//! `debriefctl pin`.

use std::io::{self, IsTerminal, Write};

use anstyle::Style;
use debrief_proto::share::{Pin, PinPreview, PreviewPin};

use super::pin_report::{self, Row, Tone};
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "On a terminal, and with none of --follow, --embed and --partial, it says \
    which steps have moved or changed, shows any text that it would publish, and asks once.")]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path; by default the newest
    trace: Option<String>,
    /// Pin to this revision, whatever the working files hold; by default HEAD, with a clean tree
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Also pin the steps whose lines have only moved
    #[arg(long)]
    follow: bool,
    /// Also pin the steps whose lines the commit lacks, by publishing those lines in the pin file
    #[arg(long)]
    embed: bool,
    /// Pin the steps that match the commit, and leave the rest on their snapshots
    #[arg(long)]
    partial: bool,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { trace, commit, follow, embed, partial } = arguments;
    let workspace = context.workspace();
    let can_ask = !context.json && io::stdin().is_terminal() && io::stdout().is_terminal();
    let request = if can_ask && !(follow || embed || partial) {
        let preview = context.call(&PreviewPin { workspace, trace, commit })?;
        if !confirm(context, &preview)? {
            context.emit(&preview, |out| writeln!(out, "Nothing was pinned."))?;
            return Ok(Outcome::Findings);
        }
        preview.pin
    } else {
        Pin { workspace, trace, commit, partial, follow, embed, previewed: None }
    };
    let pinned = context.call(&request)?;
    context.emit(&pinned, |out| print(out, &pin_report::outcome(&pinned, &context.dir)))
}

/// Asks the preview's question, if it has one. Anything but yes is no.
fn confirm(context: &Context, preview: &PinPreview) -> Result<bool> {
    let Some(question) = &preview.question else { return Ok(true) };
    context.emit(preview, |out| {
        print(out, &pin_report::preview(preview))?;
        write!(out, "\n{} [y/N] ", paint(style::HEADING, style::block(question)))
    })?;
    let mut answer = String::new();
    let is_read = io::stdout().flush().and_then(|()| io::stdin().read_line(&mut answer)).is_ok();
    if !answer.ends_with('\n') {
        context.emit(preview, |out| writeln!(out))?;
    }
    Ok(is_read && matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

fn print(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    rows.iter().try_for_each(|Row { tone, lead, text }| {
        let (lead_style, text_style) = match tone {
            Tone::Verbatim => return writeln!(out, "{}{text}", paint(style::QUIET, lead)),
            Tone::Heading => (Style::new(), style::HEADING),
            Tone::Plain => (style::NAME, Style::new()),
            Tone::Quiet => (style::QUIET, style::QUIET),
            Tone::Warning => (style::DOUBT, Style::new()),
        };
        style::paragraph(out, &paint(lead_style, lead), text_style, text)
    })
}
