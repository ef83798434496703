//! `debriefctl check`.

use std::path::{Path, PathBuf};

use debrief_proto::share::{Check, Finding};

use super::seen_from;
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The traces' names or paths; by default all
    #[arg(value_name = "TRACE")]
    traces: Vec<String>,
    /// Also report steps whose highlighted lines have since changed in the working files
    #[arg(long)]
    fresh: bool,
    /// With --fresh, pass the lines that have only moved
    #[arg(long, requires = "fresh")]
    allow_moves: bool,
    /// How to print findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// `file:line: message`
    Text,
    /// Annotations for GitHub Actions
    Github,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { traces, fresh, allow_moves, format } = arguments;
    let report =
        context.call(&Check { workspace: context.workspace(), traces, fresh, allow_moves })?;
    // GitHub places an annotation by its path from the root of the checkout.
    let checkout = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
    let checkout = checkout.and_then(|folder| dunce::canonicalize(folder).ok());
    context.emit(&report, |out| {
        let notices = report.notices.iter().map(|notice| ("notice", notice));
        for (level, finding) in report.findings.iter().map(|it| ("error", it)).chain(notices) {
            let file =
                |folder: &Path| style::line(&seen_from(folder, &report.workspace, &finding.file));
            let line = match format {
                Format::Text => plain(level, finding, &file(&context.dir)),
                Format::Github => {
                    annotation(level, finding, &file(checkout.as_ref().unwrap_or(&context.dir)))
                }
            };
            writeln!(out, "{line}")?;
        }
        let verdict = match report.findings.len() {
            0 => paint(style::GOOD, "no findings"),
            found => paint(style::BAD, style::count(found, "finding")),
        };
        let (traces, steps) =
            (style::count(report.traces, "trace"), style::count(report.steps, "step"));
        writeln!(out, "Checked {steps} in {traces}: {verdict}")
    })?;
    Ok(if report.findings.is_empty() { Outcome::Done } else { Outcome::Findings })
}

fn plain(level: &str, finding: &Finding, file: &str) -> String {
    let place = paint(style::NAME, format!("{file}:{}:", finding.line));
    let note = if level == "notice" { "note: " } else { "" };
    format!("{place} {note}{}", style::line(&finding.message))
}

fn annotation(level: &str, finding: &Finding, file: &str) -> String {
    let data = |text: &str| style::line(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::{level} file={},line={},title={}::{}",
        property(file),
        finding.line,
        property(&finding.code),
        data(&finding.message)
    )
}
