//! What `pin` and the player say before and after pinning.

use std::path::Path;

use debrief_proto::Level;
use debrief_proto::share::{PinAction, PinPreview, Pinned, PreviewedStep};

use super::{seen_from, typed};
use crate::cli::style;

/// Text after a lead, and under it. Both are safe for a terminal.
pub(in crate::cli) struct Row {
    pub(in crate::cli) tone: Tone,
    pub(in crate::cli) lead: String,
    pub(in crate::cli) text: String,
}

#[derive(Clone, Copy)]
pub(in crate::cli) enum Tone {
    Heading,
    Plain,
    Quiet,
    Warning,
    /// Code or a command, of which every character counts.
    Verbatim,
}

/// What a pin would do with each step that its commit does not have in place.
pub(in crate::cli) fn preview(preview: &PinPreview) -> Vec<Row> {
    let (name, commit) = (&preview.name, style::short(&preview.commit));
    let total = style::count(preview.matching + preview.steps.len(), "step");
    let summary = format!("Pinning {name} to {commit}: {} of {total} in place", preview.matching);
    let mut rows = vec![row(Tone::Plain, "", &summary)];
    for (action, title) in [
        (PinAction::Follow, "To be pinned where their lines are now:"),
        (PinAction::Embed, "To be published in the pin file, for anyone who can read it:"),
        (PinAction::Skip, "To be left as they are:"),
    ] {
        let steps = preview.steps.iter().filter(|step| step.action == action);
        add_section(&mut rows, title, steps.flat_map(previewed_step).collect());
    }
    let files = preview.uncommitted.iter().map(|file| row(Tone::Verbatim, "  ", file));
    add_section(&mut rows, "Changed and not committed, but no step needs them:", files.collect());
    rows
}

/// What was pinned, and the command that stages it from `folder`.
pub(in crate::cli) fn outcome(pinned: &Pinned, folder: &Path) -> Vec<Row> {
    let steps = match pinned.skipped.len() {
        0 => style::count(pinned.pinned, "step"),
        left => format!("{} of {}", pinned.pinned, style::count(pinned.pinned + left, "step")),
    };
    let summary = format!("Pinned {} to {}: {steps}", pinned.name, style::short(&pinned.commit));
    let mut rows = vec![row(Tone::Plain, "", &summary)];
    for (label, ids) in [
        ("Followed to where their lines are now", &pinned.followed),
        ("Published in the pin file", &pinned.embedded),
    ] {
        if !ids.is_empty() {
            rows.push(row(Tone::Plain, "  ", &format!("{label}: {}", ids.join(", "))));
        }
    }
    if !pinned.skipped.is_empty() {
        rows.push(row(Tone::Plain, "", "Left out, and shown from snapshots on this machine only:"));
    }
    rows.extend(pinned.skipped.iter().map(|skipped| row(Tone::Plain, "  ", &skipped.message)));
    rows.extend(pinned.warnings.iter().map(|warning| match warning.level {
        Level::Note => row(Tone::Quiet, "note: ", &warning.message),
        _ => row(Tone::Warning, "warning: ", &warning.message),
    }));
    let options = pinned.add_options.iter().map(|option| typed(option));
    let files = pinned.files.iter().map(|file| typed(&seen_from(folder, &pinned.workspace, file)));
    let command = format!("git add {}", options.chain(files).collect::<Vec<_>>().join(" "));
    rows.push(row(Tone::Plain, "", "To share it, commit these files:"));
    rows.push(row(Tone::Verbatim, "  ", &command));
    rows
}

fn previewed_step(step: &PreviewedStep) -> Vec<Row> {
    let id = format!("  {}  ", style::line(&step.id));
    let mut rows =
        vec![row(Tone::Plain, &id, &step.label), row(Tone::Quiet, "    ", &step.message)];
    let lines = step.published.iter();
    rows.extend(lines.map(|line| row(Tone::Verbatim, &format!("{:7} │ ", line.line), &line.text)));
    rows
}

fn add_section(rows: &mut Vec<Row>, title: &str, body: Vec<Row>) {
    if !body.is_empty() {
        rows.extend([row(Tone::Verbatim, "", ""), row(Tone::Heading, "", title)]);
        rows.extend(body);
    }
}

fn row(tone: Tone, lead: &str, text: &str) -> Row {
    Row { tone, lead: lead.to_owned(), text: style::line(text) }
}
