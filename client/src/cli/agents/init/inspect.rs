//! Whether the installed hooks would work.

use std::path::Path;

use clap::ValueEnum;

use super::file::{self, Unchanged};
use super::layout::Layout;
use super::{json, launcher};
use crate::cli::agents::{Agent, Event};

/// The state of the hooks that apply in one project.
#[derive(Default)]
pub(in crate::cli) struct Hooks {
    /// The agents that have them, by their makers' names.
    pub(in crate::cli) installed: Vec<&'static str>,
    pub(in crate::cli) faults: Vec<Fault>,
}

pub(in crate::cli) struct Fault {
    pub(in crate::cli) cause: String,
    pub(in crate::cli) fix: String,
}

/// Reads the project's settings and the user's. It runs none of the commands in them.
pub(in crate::cli) fn inspect_hooks(root: &Path) -> Hooks {
    let mut hooks = Hooks::default();
    let layouts = [Some(Layout::for_project(root.to_owned())), Layout::for_user().ok()];
    for agent in Agent::value_variants().iter().copied() {
        for layout in layouts.iter().flatten().filter(|layout| layout.is_set_up(agent)) {
            hooks.installed.push(agent.product());
            hooks.faults.extend(fault(layout, agent));
        }
    }
    hooks.installed.dedup();
    if !hooks.installed.is_empty() && !launcher::is_found_without_path() {
        hooks.faults.push(Fault {
            cause: "an agent that is started without your PATH would not find debriefctl".into(),
            fix: "Run `debriefctl init`.".into(),
        });
    }
    hooks
}

fn fault(layout: &Layout, agent: Agent) -> Option<Fault> {
    let part = layout.hooks(agent);
    let text = file::read(&part.path).ok()??;
    let text = text.trim_start_matches('\u{feff}');
    let (shown, product) = (layout.show(&part.path), agent.product());
    let scope = if layout.project.is_some() { "" } else { " --user" };
    let (cause, fix) = match part.add(text) {
        Err(Unchanged::Kept(reason) | Unchanged::Skipped(reason)) => {
            (format!("{product} cannot use {shown}: {reason}"), "Correct that file.".into())
        }
        Ok(whole) if whole != text => (
            if text.contains(Event::TurnStart.name()) {
                format!("{shown} lacks some of Debrief's hooks")
            } else {
                format!(
                    "{shown} lacks some of Debrief's hooks: without `turn-start`, each turn counts from the stop before"
                )
            },
            format!("Run `debriefctl init{scope} --agent {}`.", agent.name()),
        ),
        Ok(_) if json::disables_hooks(text) => {
            (format!("{shown} switches off the hooks of {product}"), "Switch them on there.".into())
        }
        Ok(_) => return None,
    };
    Some(Fault { cause, fix })
}
