//! `debriefctl status`.

use std::io::{self, Write};

use debrief_proto::daemon::{Status, StatusReport, Watching};

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context) -> Result<Outcome> {
    let report = context.call(&Status { workspace: context.workspace() })?;
    context.emit(&report, |out| print(out, &report))
}

fn print(out: &mut dyn Write, report: &StatusReport) -> io::Result<()> {
    let here = &report.workspace;
    field(out, "Workspace", &paint(style::NAME, style::line(&here.root)))?;
    field(out, "Watching", &watching(here.watching))?;
    field(out, "Traces", &report.traces.to_string())?;
    if let Some(store) = &here.store {
        field(out, "Store", &style::line(store))?;
    }
    if let Some(usage) = report.usage.as_ref().filter(|usage| usage.texts > 0) {
        let stored = usage.stored_bytes.saturating_sub(usage.turn_bytes + usage.review_bytes);
        let (stored, plain) = (style::bytes(stored), style::bytes(usage.plain_bytes));
        let texts = style::count(usage.texts, "text");
        field(out, "", &format!("{texts} in {stored}; plain copies would take {plain}"))?;
    }
    if let Some(usage) = report.usage.as_ref().filter(|usage| usage.turns > 0) {
        field(out, "Turns", &format!("{} in {}", usage.turns, style::bytes(usage.turn_bytes)))?;
    }
    if let Some(usage) = report.usage.as_ref().filter(|usage| usage.review_bytes > 0) {
        field(out, "Reviews", &style::bytes(usage.review_bytes))?;
    }
    let version = style::line(&report.daemon.version);
    field(out, "Daemon", &format!("debriefd {version}, process {}", report.daemon.pid))?;
    for (position, other) in report.others.iter().enumerate() {
        let is_gone = other.warnings.iter().any(|warning| warning.code == "workspace-absent");
        let how = match other.watching {
            _ if is_gone => " (gone)",
            Watching::Polling => " (polling)",
            _ => "",
        };
        let label = if position == 0 { "Others" } else { "" };
        field(out, label, &format!("{}{how}", style::line(&other.root)))?;
        for warning in &other.warnings {
            field(out, "", &format!("  {}", paint(style::DOUBT, style::line(&warning.message))))?;
        }
    }
    style::warnings(out, &here.warnings)
}

fn watching(how: Watching) -> String {
    match how {
        Watching::No => format!("{}; `debriefctl watch` starts", paint(style::DOUBT, "no")),
        Watching::Polling => paint(style::DOUBT, "yes, by polling"),
        _ => paint(style::GOOD, "yes"),
    }
}

fn field(out: &mut dyn Write, label: &str, value: &str) -> io::Result<()> {
    writeln!(out, "{} {value}", paint(style::QUIET, format!("{label:10}")))
}
