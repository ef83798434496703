//! A walkthrough as a CodeTour file.

use std::collections::BTreeSet;

use debrief_proto::Level;
use debrief_proto::exchange::{Exported, ExportedCode, ExportedStep};
use debrief_proto::resolve::Range;
use serde::Serialize;

use super::{escape, markdown};
use crate::cli::reading::outline;
use crate::cli::style;
use crate::cli::traces::{list, pointers};

#[derive(Serialize)]
struct Tour<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
    steps: Vec<TourStep<'a>>,
}

#[derive(Default, Serialize)]
struct TourStep<'a> {
    title: String,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    selection: Option<Selection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contents: Option<String>,
}

#[derive(Serialize)]
struct Selection {
    start: Position,
    /// Not included.
    end: Position,
}

/// Both count from 1, and columns are in UTF-16 units.
#[derive(Serialize)]
struct Position {
    line: u32,
    character: usize,
}

/// CodeTour shows a step on embedded text, at the tour's one `ref`, or on the working file.
pub(super) fn file(export: &Exported, embed: bool) -> String {
    let with_code = export.steps.iter().filter(|entry| entry.code.is_some() && !is_partial(entry));
    let commits: BTreeSet<_> =
        with_code.map(|entry| entry.step.state.as_ref()?.commit.as_deref()).collect();
    let commit = commits.first().copied().flatten().filter(|_| commits.len() == 1 && !embed);
    let stops = export.steps.iter().filter(|entry| entry.step.stop);
    let tour = Tour {
        schema: "https://aka.ms/codetour-schema",
        title: label(&style::line(list::heading(&export.info))),
        description: export.summary.as_deref().map(escape::prose).unwrap_or_default(),
        commit,
        steps: stops.map(|entry| step(entry, embed, embed || commit.is_some())).collect(),
    };
    let json = serde_json::to_string_pretty(&tour).expect("a tour has only string keys");
    json.lines().map(|line| style::json(line) + "\n").collect()
}

/// A step that CodeTour would show on other lines quotes its code instead, as a diff step does.
fn step(entry: &ExportedStep, embed: bool, frozen: bool) -> TourStep<'_> {
    let mut blocks = vec![escape::prose(&pointers::narration(&entry.step))];
    let mut step = TourStep { title: label(&outline::label(&entry.step)), ..TourStep::default() };
    let has_changed = entry.step.state.as_ref().is_some_and(|state| state.lines_changed);
    let is_in_place = !is_partial(entry) && (frozen || !has_changed || entry.step.range.is_none());
    match &entry.code {
        Some(code) if entry.diff.is_none() && is_in_place => {
            step.file = entry.step.path.as_deref();
            step.line = Some(entry.step.range.map_or(1, |range| range.end_line));
            step.selection = entry.step.range.and_then(|range| selection(code, range));
            step.contents = embed.then(|| code.lines.join("\n") + "\n");
            let warnings = super::warnings(entry).filter(|warning| warning.level != Level::Note);
            blocks.extend(warnings.map(markdown::warning));
        }
        _ => blocks.extend(markdown::code_blocks(entry)),
    }
    blocks.extend(markdown::remarks(entry));
    blocks.retain(|block| !block.is_empty());
    TourStep { description: blocks.join("\n\n"), ..step }
}

fn is_partial(entry: &ExportedStep) -> bool {
    entry.step.state.as_ref().is_some_and(|state| state.partial)
}

fn selection(code: &ExportedCode, range: Range) -> Option<Selection> {
    let last = code.lines.get(range.end_line.checked_sub(code.first_line)? as usize)?;
    // A selection that ends in column 1 takes in nothing of that line.
    let end = match last.encode_utf16().count() {
        0 => Position { line: range.end_line + 1, character: 1 },
        units => Position { line: range.end_line, character: units + 1 },
    };
    Some(Selection { start: Position { line: range.start_line, character: 1 }, end })
}

/// CodeTour shows titles as they are, and also pastes them into Markdown that can run commands.
fn label(title: &str) -> String {
    let could_link = title.contains("](") || title.to_lowercase().contains("<command:");
    if could_link { escape::words(title) } else { title.to_owned() }
}
