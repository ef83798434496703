//! `debriefctl replay diff`.

use std::io::{self, Write};

use debrief_proto::replay::{DiffSection, SectionDiff, ShowFork};
use serde_json::json;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::traces::code;
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context, fork: String, section: Option<String>) -> Result<Outcome> {
    if let Some(section) = section {
        let diff = context.call(&DiffSection { fork, section })?;
        return context.emit(&diff, |out| print(out, &diff));
    }
    let timeline = context.call(&ShowFork { fork, page: None })?;
    let edited = timeline.bubbles.iter().filter(|bubble| bubble.edited).map(|bubble| bubble.index);
    let mut indexes: Vec<_> =
        timeline.deleted_sections.iter().map(|each| each.index).chain(edited).collect();
    indexes.sort_unstable();
    let diff = |index| {
        context.call(&DiffSection { fork: timeline.fork.id.clone(), section: format!("@{index}") })
    };
    let diffs = indexes.into_iter().map(diff).collect::<Result<Vec<_>>>()?;
    context.emit(&json!({"sections": diffs}), |out| {
        if diffs.is_empty() {
            writeln!(out, "No section is edited or deleted.")?;
        }
        diffs.iter().try_for_each(|diff| print(out, diff))
    })
}

pub(super) fn print(out: &mut dyn Write, diff: &SectionDiff) -> io::Result<()> {
    let label = paint(style::HEADING, style::line(&diff.label));
    if diff.hunks.is_empty() {
        return writeln!(out, "{label} reads as it did.");
    }
    writeln!(out, "{label}")?;
    code::hunks(out, "  ", &diff.hunks)
}
