//! What `init` says that it did.

use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;

use crate::cli::agents::known;
use crate::cli::style::{BAD, GOOD, HEADING, QUIET, line, paint, paragraph};

pub(super) const KEPT: &str = "At each prompt and each stop, the hooks copy the text of every changed or new file that git does not ignore, and the prompt's first line, into .git/debrief. It stays on this machine, by default for 30 days or up to 500 MB. `debriefctl config` lists the settings `turns.*` and `capture.exclude`, which limit that or turn it off.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    pub(super) agents: Vec<&'static str>,
    /// The agents that were looked for in vain.
    pub(super) not_found: Vec<&'static str>,
    pub(super) dry_run: bool,
    pub(super) files: Vec<Change>,
    /// What the user must still do.
    pub(super) approvals: Vec<String>,
    /// What the set-up does not reach, and what would.
    pub(super) notes: Vec<String>,
    /// What the hooks store without being asked.
    pub(super) kept: Option<&'static str>,
}

#[derive(Serialize)]
pub(super) struct Change {
    pub(super) path: String,
    pub(super) action: Action,
    /// What Debrief keeps in the file.
    pub(super) parts: Vec<&'static str>,
    /// Why it was skipped or kept.
    pub(super) reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    Created,
    Updated,
    Deleted,
    Unchanged,
    /// It is the user's own work.
    Kept,
    /// It could not be changed.
    Skipped,
}

impl Report {
    pub(super) fn print(&self, out: &mut dyn Write, scope: &str, removes: bool) -> io::Result<()> {
        let shown = || self.files.iter().filter(|file| file.action != Action::Unchanged);
        let verb = match (removes, shown().all(|file| file.action == Action::Kept)) {
            (false, true) => "Already set up",
            (true, true) => "Nothing to remove",
            (false, false) => "Setting up",
            (true, false) => "Removing Debrief",
        };
        let heading = match &self.agents[..] {
            [] => format!("No agent was set up for {scope}."),
            agents => format!("{verb} for {scope}: {}", products(agents)),
        };
        writeln!(out, "{}", paint(HEADING, heading))?;
        let width = shown().map(|file| file.path.chars().count()).max().unwrap_or(0);
        for file in shown() {
            let colour = if file.action == Action::Skipped { BAD } else { GOOD };
            let action = paint(colour, format!("{:<7}", format!("{:?}", file.action)));
            let note = file.reason.as_deref().map_or_else(|| file.parts.join(", "), line);
            writeln!(out, "  {action}  {:width$}  {}", line(&file.path), paint(QUIET, note))?;
        }
        if !self.not_found.is_empty() {
            let text = format!(
                "{}. To set one up anyway, add `--agent` and its name: {}.",
                products(&self.not_found),
                self.not_found.join(", ")
            );
            section(out, "Not found, by their settings or on PATH:", "  ", &[text])?;
        }
        section(out, "Restart any running agent, then approve once:", "  - ", &self.approvals)?;
        section(out, "Good to know:", "  - ", &self.notes)?;
        section(out, "What is kept:", "  ", self.kept.as_slice())?;
        if self.dry_run {
            writeln!(out, "\nThis was a dry run: nothing was changed.")?;
        } else if self.kept.is_some() {
            writeln!(out, "\nWhen an agent has worked, read its change with `debriefctl review`.")?;
        }
        Ok(())
    }
}

fn products(names: &[&str]) -> String {
    let agents = names.iter().filter_map(|name| known::named(name));
    agents.map(|agent| agent.product).collect::<Vec<_>>().join(", ")
}

fn section(
    out: &mut dyn Write,
    heading: &str,
    mark: &str,
    items: &[impl AsRef<str>],
) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n{}", paint(HEADING, heading))?;
    }
    items.iter().try_for_each(|item| paragraph(out, mark, Style::new(), item.as_ref()))
}
