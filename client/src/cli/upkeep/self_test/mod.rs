//! `doctor --self-test`: whether the promise holds on this machine, and on this workspace's disk.

mod races;
mod trial;

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use debrief_proto::daemon::{Status, Watch, Watching};
use debrief_proto::resolve::{Confidence, Mode, Resolve};
use serde::Serialize;

use crate::cli::scratch::{self, Repository};
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};
use crate::{Client, Home, Result};
use races::{Demand, RACES};
use trial::Trial;

/// How many times each race is run.
const ROUNDS: usize = 3;
const LEGEND: &str = "\
Exact and inferred steps showed their author's text, and flagged ones a warning.
Misled steps showed other text as inferred, and wrong ones as exact.
(1) All must be exact. (2) File times cannot show this edit, so a step may be misled.";

/// It names no path, user or machine, so that it can be posted as it is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    version: &'static str,
    system: &'static str,
    processor: &'static str,
    watching: Watching,
    /// The codes of what the daemon warned of.
    warnings: Vec<String>,
    ignores_case: bool,
    has_birth_times: bool,
    races: Vec<Tally>,
    milliseconds: u128,
    passed: bool,
}

/// What became of one race's steps.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tally {
    name: &'static str,
    demand: Demand,
    /// The author's text, and known to be.
    exact: usize,
    /// The author's text, without that proof.
    inferred: usize,
    /// Shown with a warning.
    flagged: usize,
    /// Other text, marked as inferred.
    misled: usize,
    /// Other text, marked as exact.
    wrong: usize,
}

pub(super) fn run(context: &Context) -> Result<Outcome> {
    // Inside `.git`, no editor, agent or build takes it for a part of the project.
    let git_folder = context.dir.ancestors().map(|it| it.join(".git")).find(|it| it.exists());
    let parent = git_folder.filter(|folder| folder.is_dir()).unwrap_or(context.dir.clone());
    let report = scratch::in_folder(&parent, ".debrief-self-test-", run_races)?;
    context.emit(&report, |out| report.print(out))?;
    Ok(if report.passed { Outcome::Done } else { Outcome::Findings })
}

fn run_races(home: &Home, folder: &Path) -> Result<Report> {
    let started = Instant::now();
    let repository = Repository::create(folder.join("project"), &[("README", "A trial\n")])?;
    let (workspace, mut client) = (repository.workspace(), scratch::start_daemon(home)?);
    client.call(&Watch { workspace: workspace.clone() })?;
    let mut races = Vec::new();
    for (number, (name, demand, race)) in RACES.into_iter().enumerate() {
        let mut tally =
            Tally { name, demand, exact: 0, inferred: 0, flagged: 0, misled: 0, wrong: 0 };
        for round in 0..ROUNDS {
            let name = format!("race-{number}-{round}");
            let mut trial = Trial::new(&repository, home, &mut client, &name);
            race(&mut trial)?;
            for (step, seen) in trial.steps() {
                tally.count(&mut client, &workspace, &name, step, &seen)?;
            }
        }
        races.push(tally);
    }
    let status = client.call(&Status { workspace })?.workspace;
    Ok(Report {
        version: env!("CARGO_PKG_VERSION"),
        system: OS,
        processor: ARCH,
        watching: status.watching,
        warnings: status.warnings.into_iter().map(|warning| warning.code).collect(),
        ignores_case: repository.path("readme").exists(),
        has_birth_times: keeps_birth_time(&folder.join("born")).unwrap_or(false),
        passed: races.iter().all(Tally::has_passed),
        races,
        milliseconds: started.elapsed().as_millis(),
    })
}

/// Some systems give the time of the last write in its place.
fn keeps_birth_time(path: &Path) -> io::Result<bool> {
    let file = File::create(path)?;
    let born = file.metadata()?.created()?;
    file.set_modified(born + Duration::from_secs(60))?;
    Ok(file.metadata()?.created()? == born)
}

impl Tally {
    fn count(
        &mut self,
        client: &mut Client,
        workspace: &str,
        trace: &str,
        step: String,
        seen: &str,
    ) -> Result<()> {
        let (workspace, trace) = (workspace.to_owned(), trace.to_owned());
        let answer =
            client.call(&Resolve { workspace, trace, step, mode: Some(Mode::Authored) })?;
        *match (answer.confidence, answer.content == seen) {
            (Confidence::Exact, true) => &mut self.exact,
            (Confidence::Inferred, true) => &mut self.inferred,
            (Confidence::Inferred, false) => &mut self.misled,
            (Confidence::Exact, false) => &mut self.wrong,
            _ => &mut self.flagged,
        } += 1;
        Ok(())
    }

    fn has_passed(&self) -> bool {
        0 == match self.demand {
            Demand::Exact => self.wrong + self.misled + self.flagged + self.inferred,
            Demand::RightOrFlagged => self.wrong + self.misled,
            Demand::NotWronglyExact => self.wrong,
        }
    }
}

impl Report {
    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { version, system, processor, milliseconds, .. } = self;
        writeln!(out, "Debrief {version} on {system}, {processor}, in {milliseconds} ms")?;
        let watching = if self.watching == Watching::Events { "file events" } else { "polling" };
        let case = if self.ignores_case { "ignores" } else { "keeps" };
        let births = if self.has_birth_times { "has" } else { "lacks" };
        writeln!(out, "Watched by {watching}. The disk {case} case, and {births} birth times.")?;
        if !self.warnings.is_empty() {
            writeln!(out, "Warnings: {}", style::line(&self.warnings.join(", ")))?;
        }
        writeln!(out, "\n      exact inferred flagged misled wrong")?;
        for tally @ Tally { name, exact, inferred, flagged, misled, wrong, .. } in &self.races {
            let verdict = match tally.has_passed() {
                true => paint(style::GOOD, "ok  "),
                false => paint(style::BAD, "FAIL"),
            };
            let mark = match tally.demand {
                Demand::Exact => " (1)",
                Demand::RightOrFlagged => "",
                Demand::NotWronglyExact => " (2)",
            };
            let counts = format!("{exact:5} {inferred:8} {flagged:7} {misled:6} {wrong:5}");
            writeln!(out, "{verdict}  {counts}  {name}{mark}")?;
        }
        writeln!(out, "\n{LEGEND}\n")?;
        let failure = "The promise did not hold here. Please put this report in a bug report.";
        writeln!(out, "{}", if self.passed { "The promise held." } else { failure })
    }
}
