//! `debriefctl doctor`.

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use debrief_proto::daemon::Status;
use debrief_proto::upkeep::{Doctor, DoctorCheck, DoctorFinding, HookRun};

use crate::cli::agents::inspect_hooks;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};
use crate::{Home, Result};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Rebuild what can be rebuilt
    #[arg(long)]
    repair: bool,
    /// Instead, race edits against capture in a scratch repository on this disk, and report
    #[arg(long, conflicts_with = "repair")]
    self_test: bool,
}

pub(super) fn run(context: &mut Context, arguments: &Arguments) -> Result<Outcome> {
    if arguments.self_test {
        return super::self_test::run(context);
    }
    let workspace = context.workspace();
    let root = context.call(&Status { workspace: workspace.clone() })?.workspace.root;
    let mut report = context.call(&Doctor { workspace, repair: arguments.repair })?;
    report.checks.push(check_hooks(Path::new(&root), &context.home, &report.hook_runs));
    context.emit(&report, |out| report.checks.iter().try_for_each(|check| print(out, check)))?;
    Ok(if report.checks.iter().all(has_passed) { Outcome::Done } else { Outcome::Findings })
}

/// Hooks depend on the caller's `PATH` and home folder, which the daemon need not share.
fn check_hooks(root: &Path, home: &Home, runs: &[HookRun]) -> DoctorCheck {
    let hooks = inspect_hooks(root, home, runs);
    let summary = match &hooks.installed[..] {
        [] => "none installed; `debriefctl init` adds them".to_owned(),
        agents => agents.join(", "),
    };
    let findings = hooks.faults.into_iter();
    let findings =
        findings.map(|fault| DoctorFinding { cause: fault.cause, fix: fault.fix, repaired: false });
    DoctorCheck {
        name: "hooks".to_owned(),
        summary,
        findings: findings.collect(),
        notes: hooks.notes,
    }
}

fn has_passed(check: &DoctorCheck) -> bool {
    check.findings.iter().all(|finding| finding.repaired)
}

fn print(out: &mut dyn Write, check: &DoctorCheck) -> io::Result<()> {
    let verdict =
        if has_passed(check) { paint(style::GOOD, "ok  ") } else { paint(style::BAD, "FAIL") };
    let summary = paint(style::QUIET, style::line(&check.summary));
    writeln!(out, "{verdict} {:9} {summary}", style::line(&check.name))?;
    for finding in &check.findings {
        style::paragraph(out, "     - ", Style::new(), &finding.cause)?;
        let label = if finding.repaired {
            paint(style::GOOD, "repaired:")
        } else {
            paint(style::NAME, "fix:")
        };
        style::paragraph(out, &format!("       {label} "), Style::new(), &finding.fix)?;
    }
    check.notes.iter().try_for_each(|note| style::paragraph(out, "     - ", Style::new(), note))
}
