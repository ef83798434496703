//! `debriefctl diff`.

use std::io::{self, IsTerminal, Write};

use debrief_proto::diff::{Diff, DiffRefs, DiffTrace, FileDiff};
use debrief_proto::resolve::Confidence;
use debrief_proto::{Error, ErrorKind};
use serde::Serialize;

use crate::Result;
use crate::cli::context::print_verbatim;
use crate::cli::style::{self, paint};
use crate::cli::traces::{badge, code};
use crate::cli::{Context, Outcome};

const USAGE: &str = "debriefctl diff TRACE [STEP]\n       debriefctl diff [TRACE] REF REF";

#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = "A REF is snapshot:PATH, git:REV:PATH or workspace:PATH.

Output to a pipe or a file is a patch for `git apply`, and remarks go to standard error.")]
pub(in crate::cli) struct Arguments {
    /// A trace's name or path, then a step's id or @N; or two refs to compare
    #[arg(value_name = "TRACE|STEP|REF", required = true, num_args = 1..=3)]
    words: Vec<String>,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let workspace = context.workspace();
    let is_ref =
        |word: &str| ["snapshot:", "git:", "workspace:"].iter().any(|kind| word.starts_with(kind));
    let file = match &arguments.words[..] {
        [trace] if !is_ref(trace) => {
            let whole = context.call(&DiffTrace { workspace, trace: trace.clone() })?;
            return print(context, &whole, &whole.files, &whole.patch);
        }
        [trace, step] if !is_ref(trace) && !is_ref(step) => {
            context.call(&Diff { workspace, trace: trace.clone(), step: step.clone() })?
        }
        [trace @ .., left, right] if is_ref(left) && is_ref(right) => {
            let (trace, left, right) = (trace.first().cloned(), left.clone(), right.clone());
            context.call(&DiffRefs { workspace, trace, left, right })?
        }
        _ => {
            return Err(Error::new(ErrorKind::InvalidRequest, "a comparison needs two refs")
                .hint("For example: debriefctl diff git:HEAD:src/a.rs workspace:src/a.rs"));
        }
    };
    print(context, &file, std::slice::from_ref(&file), &file.patch)
}

fn print(
    context: &Context,
    reply: &impl Serialize,
    files: &[FileDiff],
    patch: &str,
) -> Result<Outcome> {
    let wants_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    if context.json || wants_colour || io::stdout().is_terminal() {
        return context.emit(reply, |out| {
            if files.is_empty() {
                writeln!(out, "The trace shows no code.")?;
            }
            for (position, file) in files.iter().enumerate() {
                write!(out, "{}", if position > 0 { "\n" } else { "" })?;
                remarks(out, file)?;
                code::hunks(out, "", &file.hunks)?;
            }
            Ok(())
        });
    }
    // The patch is what was asked for, so a closed standard error must not hold it back.
    let _ = files.iter().try_for_each(|file| remarks(&mut anstream::stderr(), file));
    print_verbatim(patch.as_bytes())?;
    Ok(Outcome::Done)
}

/// What is compared, how far it can be trusted, and what became of each highlight.
fn remarks(out: &mut dyn Write, file: &FileDiff) -> io::Result<()> {
    let (left, right) = (&file.left, &file.right);
    let mut name = style::line(&left.path);
    if right.path != left.path {
        name += &format!(" → {}", style::line(&right.path));
    }
    let doubt = left.confidence.max(right.confidence);
    let sides = badge::labelled(&format!("{} → {}", left.label, right.label), doubt);
    let is_whole = doubt != Confidence::Missing && !left.partial && !right.partial;
    let same = if is_whole && file.patch.is_empty() { " · no difference" } else { "" };
    writeln!(out, "{}  {sides}{}", paint(style::HEADING, name), paint(style::QUIET, same))?;
    badge::warnings(out, "  ", doubt, &code::diff_warnings(file))?;
    if let Some(reason) = code::why_no_hunks(file).filter(|_| !is_whole) {
        writeln!(out, "  {}", paint(style::QUIET, reason))?;
    }
    for step in &file.steps {
        let lead = format!("  {} ", paint(style::NAME, style::line(&step.id)));
        if step.since.is_some() {
            badge::since(out, &lead, step.since.as_ref())?;
        } else if step.range.is_some() && !step.lines_changed && !file.patch.is_empty() {
            let place = code::location(&left.path, step.range);
            let verdict = format!("{place}: the highlighted lines are unchanged");
            writeln!(out, "{lead}{}", paint(style::QUIET, verdict))?;
        }
    }
    Ok(())
}
