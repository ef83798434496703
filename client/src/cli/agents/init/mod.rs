//! `init`: sets agents up, or undoes that.

mod choose;
mod file;
mod git;
mod ignore;
mod inspect;
mod json;
mod launcher;
mod originals;
mod part;
mod pending;
mod place;
mod report;
mod sealed;
mod toml;

use std::env;
use std::io::{self, IsTerminal};

use clap::builder::PossibleValuesParser;
use debrief_proto::daemon::{Status, Watch};
use debrief_proto::{Error, ErrorKind};

use super::known::AGENTS;
use crate::Result;
use crate::cli::{Context, Outcome};
use choose::Choice;
pub(in crate::cli) use file::write as write_file;
pub(in crate::cli) use inspect::inspect_hooks;
pub(super) use launcher::HookCommand;
pub(in crate::cli) use launcher::renew_links;
pub(super) use part::{HookEntry, Part};
use place::Setup;
pub(super) use place::{Place, Scope};
use report::{Action, KEPT, Report};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The agents; by default those that are found by their settings or on PATH. `other` is only the skill
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', num_args = 1..)]
    #[arg(value_parser = PossibleValuesParser::new(AGENTS.map(|agent| agent.name)))]
    agents: Vec<String>,
    /// Change your own settings, for every project, instead of this project's
    #[arg(long)]
    user: bool,
    /// Change only settings that are not committed, for you alone in this project
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Set up every agent that is found, without asking
    #[arg(long, short)]
    yes: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what `init` put in
    #[arg(long)]
    remove: bool,
}

impl Args {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let place = self.place(context)?;
        let Choice { setups, not_found } = self.choose(&place, context);
        let (setups, impossible): (Vec<Setup>, _) =
            setups.into_iter().partition(|setup| place.hooks(*setup).is_some());
        let parts = self.parts(&place, &setups);
        let changes = pending::apply(&place, &parts, self.dry_run).into_iter();
        let is_news = |action| !matches!(action, Action::Unchanged | Action::Skipped);
        let changes =
            changes.filter(|(it, is_wanted)| self.remove || *is_wanted || is_news(it.action));
        let mut report = Report {
            agents: setups.iter().map(|setup| setup.agent.name).collect(),
            not_found: not_found.iter().map(|agent| agent.name).collect(),
            dry_run: self.dry_run,
            files: changes.map(|(change, _)| change).collect(),
            approvals: Vec::new(),
            notes: Vec::new(),
            kept: None,
        };
        report.agents.dedup();
        if !self.remove {
            report.files.extend(launcher::link(&context.home, &place, self.dry_run));
            report.approvals.extend(setups.iter().filter_map(|Setup { agent, scope }| {
                Some(format!("{}: {}", agent.product, (agent.approval)(*scope)?))
            }));
            report.notes.extend(impossible.iter().map(|&Setup { agent, .. }| {
                let command = Setup { agent, scope: Scope::User }.command();
                format!("{} has no uncommitted settings for one project. {command} sets it up for you in every project.", agent.product)
            }));
            report.notes.extend(parts.into_iter().filter_map(|part| part.note));
            report.notes.extend(inspect::limits(&place, &setups));
            report.notes.extend(inspect::older_user_setups(&place, &setups));
            report.kept = (!setups.is_empty()).then_some(KEPT);
        }
        let scope = if self.user { "all your projects" } else { "this project" };
        context.emit(&report, |out| report.print(out, scope, self.remove))?;
        let is_refused = !(self.remove || self.agents.is_empty() || impossible.is_empty());
        let is_skipped = report.files.iter().any(|file| file.action == Action::Skipped);
        Ok(if is_refused || is_skipped { Outcome::Findings } else { Outcome::Done })
    }

    fn place(&self, context: &mut Context) -> Result<Place> {
        if self.user {
            let home = env::home_dir().ok_or_else(|| {
                Error::new(ErrorKind::NotFound, "this user has no home folder").hint("Set HOME.")
            })?;
            return Ok(Place::of_user(home, &context.home));
        }
        let workspace = context.workspace();
        let root = if self.dry_run || self.remove {
            context.call(&Status { workspace })?.workspace.root
        } else {
            context.call(&Watch { workspace })?.root
        };
        Ok(Place::of_project(root.into(), &context.home))
    }

    /// The scopes that this run may change. A new set-up goes into the first.
    fn scopes(&self) -> &'static [Scope] {
        match (self.user, self.local) {
            (true, _) => &[Scope::User],
            (_, true) => &[Scope::Local],
            _ if self.remove || self.agents.is_empty() => &Scope::IN_PROJECT,
            _ => &[Scope::Project],
        }
    }

    fn choose(&self, place: &Place, context: &Context) -> Choice {
        if self.agents.is_empty() && !self.remove {
            let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
            let asks = is_terminal && !(context.json || self.yes || self.dry_run);
            return choose::found_agents(place, self.scopes(), asks);
        }
        let is_named = |setup: &Setup| {
            self.agents.is_empty() || self.agents.iter().any(|name| name == setup.agent.name)
        };
        Choice { setups: Setup::all(self.scopes()).filter(is_named).collect(), ..Choice::default() }
    }

    /// Set-ups share some parts. One stays for as long as any needs it, and none must be without it.
    fn parts(&self, place: &Place, setups: &[Setup]) -> Vec<Part> {
        let neighbours = if self.user { self.scopes() } else { &Scope::IN_PROJECT };
        let others = Setup::all(neighbours).filter(|it| !setups.contains(it) && place.has(*it));
        let staying: Vec<Part> = others.flat_map(|setup| place.parts(setup)).collect();
        let mut chosen: Vec<Part> = setups.iter().flat_map(|setup| place.parts(*setup)).collect();
        if setups.is_empty() && staying.is_empty() {
            chosen.extend(place.ignored_snapshots(self.scopes()[0]));
        }
        let mut parts: Vec<Part> = Vec::new();
        for part in &chosen {
            let same = || staying.iter().chain(&chosen).filter(|other| other.is_same_as(part));
            let is_needed = staying.iter().any(|other| other.is_wanted && other.is_same_as(part));
            if !(self.remove && is_needed || parts.iter().any(|known| known.is_same_as(part))) {
                let is_wanted = !self.remove && same().all(|other| other.is_wanted);
                parts.push(part.clone().wanted_if(is_wanted));
            }
        }
        parts
    }
}
