//! The words that say where a text came from, and how far to trust it.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::Style;
use debrief_proto::resolve::{Confidence, Resolved};
use debrief_proto::trace::{TraceInfo, TraceState};
use debrief_proto::{Level, Warning};

use crate::cli::style::{self, paint};

/// `Snapshot`, `Pinned (a1b2c3d)` or `Partly pinned (a1b2c3d)`, without colour.
pub(in crate::cli) fn state(info: &TraceInfo) -> String {
    match info.state {
        TraceState::Pinned => with_commit("Pinned", info.commit.as_deref()),
        TraceState::PartlyPinned => with_commit("Partly pinned", info.commit.as_deref()),
        _ => "Snapshot".to_owned(),
    }
}

/// The word for a confidence, and its colour. The loud ones are loud without colour too.
pub(in crate::cli) fn confidence(confidence: Confidence) -> (&'static str, Style) {
    match confidence {
        Confidence::Exact => ("exact", style::GOOD),
        Confidence::Inferred => ("inferred", style::QUIET),
        Confidence::Suspect => ("SUSPECT", style::BAD),
        _ => ("MISSING", style::BAD),
    }
}

/// `Snapshot · exact`, in colour.
pub(in crate::cli) fn of(answer: &Resolved) -> String {
    labelled(&answer.origin, answer.confidence)
}

/// A source's label and a confidence, in colour.
pub(in crate::cli) fn labelled(label: &str, certainty: Confidence) -> String {
    let (word, colour) = confidence(certainty);
    format!("{} {}", paint(style::QUIET, format!("{} ·", style::line(label))), paint(colour, word))
}

/// An answer's notes and warnings. The warnings take the colour of a doubtful confidence.
pub(in crate::cli) fn warnings(
    out: &mut dyn Write,
    indent: &str,
    confidence: Confidence,
    warnings: &[Warning],
) -> io::Result<()> {
    warnings.iter().try_for_each(|warning| {
        let (label, body) = match warning.level {
            Level::Note => (paint(style::QUIET, "note:"), style::QUIET),
            _ if confidence < Confidence::Suspect => {
                (paint(style::DOUBT, "warning:"), Style::new())
            }
            _ => (paint(style::BAD, "warning:"), style::DOUBT),
        };
        style::paragraph(out, &format!("{indent}{label} "), body, &warning.message)
    })
}

/// Drops the notes that are in `given`, and adds the others to it.
pub(in crate::cli) fn drop_repeated_notes(
    warnings: &mut Vec<Warning>,
    given: &mut HashSet<String>,
) {
    warnings
        .retain(|warning| warning.level != Level::Note || given.insert(warning.message.clone()));
}

/// What has become of a step's code in the working file.
pub(in crate::cli) fn since(
    out: &mut dyn Write,
    indent: &str,
    since: Option<&Warning>,
) -> io::Result<()> {
    since.map_or(Ok(()), |since| style::paragraph(out, indent, style::QUIET, &since.message))
}

fn with_commit(label: &str, commit: Option<&str>) -> String {
    commit.map_or_else(|| label.to_owned(), |commit| format!("{label} ({})", style::short(commit)))
}
