//! `debriefctl export`. The daemon decides what an export holds; these modules lay it out.

mod escape;
mod html;
mod markdown;
mod tour;

use std::collections::HashSet;

use debrief_proto::exchange::{Export, Exported, ExportedStep};
use debrief_proto::resolve::Confidence;
use debrief_proto::{Error, ErrorKind, Warning};
use serde::Serialize;
use serde_json::json;

use crate::Result;
use crate::cli::context::print_verbatim;
use crate::cli::traces::badge;
use crate::cli::{Context, Outcome, style};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path [default: the newest]
    trace: Option<String>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Markdown)]
    format: Format,
    /// Lines to include on each side of a highlight [default: 3]
    #[arg(long, value_name = "N", conflicts_with = "whole_files")]
    context: Option<u32>,
    /// Include the whole of each file, not only the highlighted lines
    #[arg(long)]
    whole_files: bool,
    /// Also include the rest of the change that the trace was written for
    #[arg(long)]
    change: bool,
    /// Trim Markdown to this many characters; 0 keeps everything [default: 65000, or 0 with --whole-files]
    #[arg(long, value_name = "CHARS", value_parser = markdown::limit)]
    max_size: Option<usize>,
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Format {
    /// One page that needs no other file and no network
    Html,
    /// For a pull request
    #[value(alias = "md")]
    Markdown,
    /// For the CodeTour extension
    Tour,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { trace, format, context: lines, whole_files, change, max_size } = arguments;
    if max_size.is_some() && !matches!(format, Format::Markdown) {
        return Err(Error::new(ErrorKind::BadInput, "`--max-size` is only for Markdown"));
    }
    let workspace = context.workspace();
    let mut export =
        context.call(&Export { workspace, trace, context: lines, whole_files, change })?;
    let mut notes = HashSet::new();
    for state in export.steps.iter_mut().filter_map(|entry| entry.step.state.as_mut()) {
        badge::drop_repeated_notes(&mut state.warnings, &mut notes);
    }
    let content = match format {
        Format::Html => html::page(&export),
        Format::Markdown => {
            let usual = if whole_files { usize::MAX } else { markdown::USUAL_LIMIT };
            let (content, trimmed) = markdown::document(&export, max_size.unwrap_or(usual));
            export.warnings.extend(trimmed);
            content
        }
        Format::Tour => tour::file(&export, whole_files),
    };
    if context.json {
        let reply = json!({"format": format, "content": content, "warnings": export.warnings});
        return context.emit(&reply, |_| Ok(()));
    }
    print_verbatim(content.as_bytes())?;
    // The export itself says the same, so nothing is lost if this stream is closed.
    let _ = style::warnings(&mut anstream::stderr(), &export.warnings);
    Ok(Outcome::Done)
}

/// The line under the title: `Snapshot · 7 steps · claude`.
fn facts(export: &Exported) -> String {
    let stops = export.steps.iter().filter(|entry| entry.step.stop).count();
    let mut facts = vec![badge::state(&export.info), style::count(stops, "step")];
    facts.extend(export.agent.as_deref().map(style::line));
    facts.extend(explained(export));
    facts.join(" · ")
}

/// `explains 40 of 120 changed lines`.
fn explained(export: &Exported) -> Option<String> {
    let progress = export.progress.as_ref().filter(|progress| progress.lines > 0)?;
    let lines = style::count(progress.lines as usize, "changed line");
    Some(format!("explains {} of {lines}", progress.explained_lines))
}

/// What is wrong with the trace as a whole.
fn faults(export: &Exported) -> Vec<String> {
    super::page::faults(&export.info, &export.problems)
}

/// Where a step's code is from, and how sure that is.
fn origin(entry: &ExportedStep) -> Option<(String, Confidence)> {
    let state = entry.step.state.as_ref()?;
    let label = match &entry.diff {
        Some(diff) => style::line(&format!("{} → {}", diff.left, diff.right)),
        None if state.confidence == Confidence::Missing => "No source".to_owned(),
        None => state.origin.clone(),
    };
    Some((label, state.confidence))
}

fn warnings(entry: &ExportedStep) -> impl Iterator<Item = &Warning> {
    entry.step.state.iter().flat_map(|state| &state.warnings)
}

fn has_same_sides(entry: &ExportedStep) -> bool {
    let differs = |note: &Warning| ["line-endings", "final-newline"].contains(&&*note.code);
    entry.diff.as_ref().is_some_and(|diff| diff.hunks.is_empty()) && !warnings(entry).any(differs)
}
