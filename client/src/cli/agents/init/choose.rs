//! Which agents the user has, and which of them to set up.

use std::io::{self, Write};

use super::place::{Place, Scope, Setup};
use crate::cli::agents::known::{AGENTS, Agent};
use crate::cli::style::{HEADING, QUIET, paint};

#[derive(Default)]
pub(super) struct Choice {
    pub(super) setups: Vec<Setup>,
    pub(super) not_found: Vec<&'static Agent>,
}

/// Takes each set-up that is there already, and offers one to every other agent that is found.
pub(super) fn found_agents(place: &Place, scopes: &[Scope], asks: bool) -> Choice {
    let mut choice = Choice::default();
    for agent in AGENTS.into_iter().filter(|agent| !agent.programs.is_empty()) {
        let mut setups: Vec<Setup> = scopes.iter().map(|&scope| Setup { agent, scope }).collect();
        if setups.iter().any(|setup| place.has(*setup)) {
            choice.setups.extend(setups.iter().filter(|setup| place.has(**setup)));
        } else if let Some(sign) = sign_of(place, agent, scopes != [Scope::User]) {
            setups.retain(|setup| setup.scope == scopes[0] || place.hooks(*setup).is_some());
            let is_possible = place.hooks(setups[0]).is_some();
            let chosen = if asks && is_possible { ask(&setups, &sign) } else { Some(setups[0]) };
            choice.setups.extend(chosen);
        } else {
            choice.not_found.push(agent);
        }
    }
    choice
}

/// What shows that the user has an agent.
fn sign_of(place: &Place, agent: &Agent, is_for_project: bool) -> Option<String> {
    let marks = agent.marks.iter().filter(|_| is_for_project).map(|mark| place.root.join(mark));
    let own = Some((agent.user_folder)(&place.home)).filter(|folder| folder.is_absolute());
    let settings = marks.chain(own).find(|path| path.exists()).map(|path| place.show(&path));
    let program = || agent.programs.iter().find(|program| which::which(program).is_ok());
    settings.or_else(|| Some(format!("`{}` on PATH", program()?)))
}

/// The first set-up is the usual one, and a second is the local one. The end of input is a no.
fn ask(setups: &[Setup], sign: &str) -> Option<Setup> {
    let answers = match setups {
        [_, _] => "[Y]es, in files to commit / [l]ocally, for you alone / [n]o",
        [Setup { scope: Scope::Project, .. }] => "[Y]es, in files to commit / [n]o",
        _ => "[Y]es / [n]o",
    };
    let question = paint(HEADING, format!("Set up {}?", setups[0].agent.product));
    let (mut out, found) = (anstream::stdout(), paint(QUIET, format!("(found {sign})")));
    loop {
        let mut answer = String::new();
        write!(out, "{question} {found}\n  {answers}: ").and_then(|()| out.flush()).ok()?;
        if io::stdin().read_line(&mut answer).ok()? == 0 {
            writeln!(out).ok()?;
            return None;
        }
        match (&*answer.trim().to_lowercase(), setups) {
            ("" | "y" | "yes", [usual, ..]) => return Some(*usual),
            ("l" | "local" | "locally", [_, local]) => return Some(*local),
            ("n" | "no", _) => return None,
            _ => {}
        }
    }
}
