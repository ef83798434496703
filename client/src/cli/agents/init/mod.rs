//! `init`: sets agents up, or undoes that.

mod file;
mod ignore;
mod inspect;
mod json;
mod launcher;
mod layout;
mod skill;
mod toml;

use std::io::{self, Write};

use anstyle::Style;
use clap::ValueEnum;
use debrief_proto::daemon::{Status, Watch};
use serde::Serialize;

use super::Agent;
use crate::Result;
use crate::cli::style::{BAD, GOOD, HEADING, QUIET, line, paint, paragraph};
use crate::cli::{Context, Outcome};
pub(in crate::cli) use file::write as write_file;
use file::{Action, PendingFiles};
pub(in crate::cli) use inspect::inspect_hooks;
use layout::{Layout, Part};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The agents; by default those that this project or user has settings for, or else all
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', num_args = 1..)]
    agents: Vec<Agent>,
    /// Change your own settings, for every project, instead of this project's
    #[arg(long)]
    user: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what `init` put in
    #[arg(long)]
    remove: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    agents: Vec<&'static str>,
    dry_run: bool,
    files: Vec<Change>,
    /// What the user must still do.
    approvals: Vec<String>,
    /// What the hooks store without being asked.
    kept: Option<&'static str>,
}

const KEPT: &str = "At each prompt and each stop, the hooks copy the text of every changed or new file that git does not ignore, and the prompt's first line, into .git/debrief. It stays on this machine, by default for 30 days or up to 500 MB. `debriefctl config` lists the settings `turns.*` and `capture.exclude`, which limit that or turn it off.";

#[derive(Serialize)]
struct Change {
    path: String,
    action: Action,
    /// What Debrief keeps in the file.
    parts: Vec<&'static str>,
    /// Why it was skipped or kept.
    reason: Option<String>,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let workspace = context.workspace();
        let layout = if self.user {
            Layout::for_user()?
        } else if self.dry_run || self.remove {
            Layout::for_project(context.call(&Status { workspace })?.workspace.root.into())
        } else {
            Layout::for_project(context.call(&Watch { workspace })?.root.into())
        };
        let agents = self.chosen(&layout);
        let mut pending = PendingFiles::new(&layout);
        for part in self.parts(&layout, &agents) {
            pending.edit(&part, if self.remove { Part::remove } else { Part::add });
        }
        let mut files = pending.save(self.dry_run);
        let mut approvals = Vec::new();
        if !self.remove {
            files.extend(launcher::link(&context.home, &layout, self.dry_run));
            approvals.extend(agents.iter().filter_map(|agent| layout.approval(*agent)));
        }
        let names = agents.iter().map(|agent| agent.name()).collect();
        let report = Report {
            agents: names,
            dry_run: self.dry_run,
            files,
            approvals,
            kept: (!self.remove).then_some(KEPT),
        };
        context.emit(&report, |out| self.describe(out, &agents, &report))?;
        let skipped = report.files.iter().any(|file| file.action == Action::Skipped);
        Ok(if skipped { Outcome::Findings } else { Outcome::Done })
    }

    fn chosen(&self, layout: &Layout) -> Vec<Agent> {
        let all = Agent::value_variants().iter().copied();
        if !self.agents.is_empty() {
            return all.filter(|agent| self.agents.contains(agent)).collect();
        }
        let used: Vec<Agent> = all.clone().filter(|agent| layout.shows_use_of(*agent)).collect();
        if used.is_empty() || self.remove { all.collect() } else { used }
    }

    /// Agents share some parts, which are removed with the last agent that needs them.
    fn parts(&self, layout: &Layout, agents: &[Agent]) -> Vec<Part> {
        let others = Agent::value_variants().iter().filter(|agent| !agents.contains(agent));
        let staying = others.filter(|agent| self.remove && layout.is_set_up(**agent));
        let mut seen: Vec<Part> = staying.flat_map(|agent| layout.parts(*agent)).collect();
        let needed = seen.len();
        for part in agents.iter().flat_map(|agent| layout.parts(*agent)) {
            if !seen.contains(&part) {
                seen.push(part);
            }
        }
        seen.split_off(needed)
    }

    fn describe(&self, out: &mut dyn Write, agents: &[Agent], report: &Report) -> io::Result<()> {
        let products = agents.iter().map(|agent| agent.product()).collect::<Vec<_>>().join(", ");
        let scope = if self.user { "all your projects" } else { "this project" };
        let shown = || report.files.iter().filter(|file| file.action != Action::Unchanged);
        let verb = match (self.remove, shown().all(|file| file.action == Action::Kept)) {
            (false, true) => "Already set up",
            (true, true) => "Nothing to remove",
            (false, false) => "Setting up",
            (true, false) => "Removing Debrief",
        };
        writeln!(out, "{}", paint(HEADING, format!("{verb} for {scope}: {products}")))?;
        let width = shown().map(|file| file.path.chars().count()).max().unwrap_or(0);
        for file in shown() {
            let colour = if file.action == Action::Skipped { BAD } else { GOOD };
            let action = paint(colour, format!("{:<7}", format!("{:?}", file.action)));
            let note = file.reason.as_deref().map_or_else(|| file.parts.join(", "), line);
            writeln!(out, "  {action}  {:width$}  {}", line(&file.path), paint(QUIET, note))?;
        }
        if !report.approvals.is_empty() {
            writeln!(out, "\n{}", paint(HEADING, "Restart any running agent, then approve once:"))?;
            report.approvals.iter().try_for_each(|approval| writeln!(out, "  {approval}"))?;
        }
        if let Some(kept) = report.kept {
            writeln!(out, "\n{}", paint(HEADING, "What is kept:"))?;
            paragraph(out, "  ", Style::new(), kept)?;
        }
        if self.dry_run {
            writeln!(out, "\nThis was a dry run: nothing was changed.")?;
        } else if !self.remove {
            writeln!(out, "\nWhen an agent has worked, read its change with `debriefctl review`.")?;
        }
        Ok(())
    }
}
