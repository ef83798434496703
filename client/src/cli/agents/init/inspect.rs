//! Whether the installed hooks would work, and where they would not run.

use std::path::Path;

use debrief_proto::upkeep::HookRun;

use super::file::{self, Unchanged};
use super::part::Part;
use super::place::{Place, Scope, Setup};
use super::{git, json, launcher};
use crate::Home;
use crate::cli::agents::{Event, known};
use crate::cli::traces::list::age;

/// The state of the hooks that apply in one project.
pub(in crate::cli) struct Hooks {
    /// The agents that have them, by their makers' names.
    pub(in crate::cli) installed: Vec<&'static str>,
    pub(in crate::cli) faults: Vec<Fault>,
    /// When each agent last ran them, and where it would not.
    pub(in crate::cli) notes: Vec<String>,
}

pub(in crate::cli) struct Fault {
    pub(in crate::cli) cause: String,
    pub(in crate::cli) fix: String,
}

/// Reads the project's settings and the user's. It runs none of the commands in them.
pub(in crate::cli) fn inspect_hooks(root: &Path, debrief: &Home, runs: &[HookRun]) -> Hooks {
    let place = Place::of_project(root.to_owned(), debrief);
    let all = Setup::all(&[Scope::Project, Scope::Local, Scope::User]);
    let setups: Vec<Setup> = all.filter(|setup| place.has(*setup)).collect();
    let mut faults: Vec<Fault> = Vec::new();
    for fault in setups.iter().flat_map(|setup| faults_of(&place, *setup)) {
        if faults.iter().all(|known| known.cause != fault.cause) {
            faults.push(fault);
        }
    }
    if !setups.is_empty() && !launcher::is_found_from_desktop(debrief, &place) {
        faults.push(Fault {
            cause: "an agent that is started without your PATH would not find debriefctl".into(),
            fix: "Run `debriefctl init`.".into(),
        });
    }
    let mut notes = last_runs(&setups, runs);
    notes.extend(limits(&place, &setups));
    let mut installed: Vec<_> = setups.iter().map(|setup| setup.agent.product).collect();
    installed.dedup();
    Hooks { installed, faults, notes }
}

/// The sessions that these set-ups miss, with what would catch them.
pub(super) fn limits(place: &Place, setups: &[Setup]) -> Vec<String> {
    let (mut notes, mut uncommitted) = (Vec::new(), Vec::new());
    for &Setup { agent, scope } in setups.iter().filter(|setup| setup.scope != Scope::User) {
        let wider = agent.scope_for_subfolders.map(|scope| Setup { agent, scope });
        let mut reaching = wider.into_iter().chain([Setup { agent, scope: Scope::User }]);
        if reaching.any(|setup| setups.contains(&setup) || place.has(setup)) {
            continue;
        }
        notes.extend(wider.map(|wider| {
            let (product, command) = (agent.product, wider.command());
            format!("{product} runs these hooks only when it is started in the project's top folder. For sessions in subfolders, also run {command}.")
        }));
        let Some(hooks) = place
            .hooks(Setup { agent, scope })
            .filter(|part| place.is_in_git() && !part.is_skill())
        else {
            continue;
        };
        if scope == Scope::Local {
            let product = agent.product;
            notes.push(format!("{product} has these hooks in this worktree only. In a new one, run `debriefctl init` again."));
        } else if !git::has_committed_hooks(&place.root, &hooks.target()) {
            uncommitted.push(place.show(&hooks.path));
        }
    }
    if !uncommitted.is_empty() {
        let files = uncommitted.join(", ");
        notes.push(format!("A new worktree or clone gets these hooks only once they are committed: {files}. Otherwise run `debriefctl init` there."));
    }
    notes
}

/// A run for a project leaves the user's own settings alone, and says if they need one too.
pub(super) fn older_user_setups(place: &Place, chosen: &[Setup]) -> Vec<String> {
    let others = Setup::all(&[Scope::User]).filter(|it| !chosen.contains(it) && place.has(*it));
    let faults = others.flat_map(|setup| faults_of(place, setup));
    faults.map(|Fault { cause, fix }| format!("{cause}. {fix}")).collect()
}

fn last_runs(setups: &[Setup], runs: &[HookRun]) -> Vec<String> {
    let ran = runs.iter().map(|HookRun { agent, time }| {
        let product = known::named(agent).map_or(agent.as_str(), |agent| agent.product);
        format!("{product} last ran its hooks here {}.", age(time))
    });
    let mut idle = setups.to_vec();
    idle.retain(|setup| runs.iter().all(|run| run.agent != setup.agent.name));
    idle.dedup_by_key(|setup| setup.agent.name);
    let never = idle.into_iter().map(|Setup { agent, scope }| {
        let approval = (agent.approval)(scope).map(|what| format!(" Then {what}."));
        let (product, approval) = (agent.product, approval.unwrap_or_default());
        format!("{product} has never run its hooks here. If you have used it since `init`, restart it.{approval}")
    });
    ran.chain(never).collect()
}

fn faults_of(place: &Place, setup: Setup) -> Vec<Fault> {
    let parts = place.parts(setup);
    let hiding = parts.iter().filter(|part| part.is_server() && !part.is_wanted && is_there(part));
    let hiding = hiding.map(|part| Fault {
        cause: format!(
            "Debrief's MCP server in {} is not where your own are, so Copilot sees only one or the other",
            place.show(&part.path)
        ),
        fix: "Run `debriefctl init`.".into(),
    });
    parts
        .first()
        .and_then(|hooks| fault_of(place, setup, hooks))
        .into_iter()
        .chain(hiding)
        .collect()
}

fn is_there(part: &Part) -> bool {
    let Ok(text) = file::read(&part.path) else { return false };
    part.remove(text.clone()).is_ok_and(|rest| rest != text)
}

fn fault_of(place: &Place, setup: Setup, hooks: &Part) -> Option<Fault> {
    let text = file::read(&hooks.path).ok()??;
    let (shown, product) = (place.show(&hooks.path), setup.agent.product);
    let (cause, fix) = match hooks.add(Some(text.clone())) {
        Err(Unchanged::Skipped(reason)) => {
            (format!("{product} cannot use {shown}: {reason}"), "Correct that file.".into())
        }
        Ok(whole) if whole.as_ref() != Some(&text) => (
            if text.contains(Event::TurnStart.name()) {
                format!("{shown} lacks some of Debrief's hooks, or has older ones")
            } else {
                format!(
                    "{shown} lacks some of Debrief's hooks: without `turn-start`, each turn counts from the stop before"
                )
            },
            format!("Run {}.", setup.command()),
        ),
        Ok(_) if json::disables_hooks(&text) => {
            (format!("{shown} switches off the hooks of {product}"), "Switch them on there.".into())
        }
        Ok(_) | Err(Unchanged::Kept(_)) => return None,
    };
    Some(Fault { cause, fix })
}
