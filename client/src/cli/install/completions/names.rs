//! The candidates that only the daemon knows: traces, steps and settings.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::{Arg, Command, ValueHint};
use clap_complete::{ArgValueCandidates, CompletionCandidate};
use debrief_proto::Request;
use debrief_proto::daemon::ListSettings;
use debrief_proto::trace::{GetTrace, ListTraces};

use crate::{Client, Home};

/// How long a prompt may hang on a daemon that is busy.
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

/// What the words so far say.
struct TypedArguments {
    dir: PathBuf,
    trace: Option<String>,
}

/// Gives candidates to every argument called `trace`, `traces`, `step` or `key`.
pub(super) fn attach(mut definition: Command, words: &[String]) -> Command {
    let given = TypedArguments::read(definition.clone(), words);
    // Until it is built, a command's arguments are deferred.
    definition.build();
    attach_below(definition, &Arc::new(given))
}

fn attach_below(command: Command, given: &Arc<TypedArguments>) -> Command {
    let complete = |argument: Arg| {
        let source: fn(&TypedArguments) -> Option<Vec<CompletionCandidate>> =
            match argument.get_id().as_str() {
                "trace" | "traces" => TypedArguments::traces,
                "step" => TypedArguments::steps,
                "key" => |_| settings(),
                // A shell is better at paths.
                _ if argument.get_value_hint() != ValueHint::Unknown => |_| None,
                _ => return argument,
            };
        let given = Arc::clone(given);
        argument.add(ArgValueCandidates::new(move || source(&given).unwrap_or_default()))
    };
    command.mut_args(complete).mut_subcommands(|inner| attach_below(inner, given))
}

impl TypedArguments {
    fn read(definition: Command, words: &[String]) -> Self {
        let matches =
            definition.ignore_errors(true).try_get_matches_from(words).unwrap_or_default();
        let mut innermost = &matches;
        while let Some((_, inner)) = innermost.subcommand() {
            innermost = inner;
        }
        let value = |id| innermost.try_get_raw(id).ok()??.next();
        let dir = value("dir").map_or(Path::new("."), Path::new);
        let in_home = dir.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
        Self {
            dir: in_home.unwrap_or_else(|| dir.to_owned()),
            trace: value("trace").map(|name| name.to_string_lossy().into_owned()),
        }
    }

    /// Nothing where there can be no traces, so that a key press has no folder watched in vain.
    fn workspace(&self) -> Option<String> {
        let dir = dunce::canonicalize(&self.dir).ok()?;
        let has_traces = dir.ancestors().any(|folder| folder.join(".debrief").is_dir());
        has_traces.then(|| dir.to_string_lossy().into_owned())
    }

    /// Each trace's name, or its path where that name is shared or would read as a flag.
    fn traces(&self) -> Option<Vec<CompletionCandidate>> {
        let workspace = self.workspace()?;
        let list = call_daemon(&ListTraces { workspace: workspace.clone() })?;
        let uses = count_uses(list.traces.iter().map(|info| &info.name));
        let offers = list.traces.iter().map(|info| {
            if uses[&info.name] == 1 && !info.name.starts_with('-') {
                return candidate(&info.name, &info.title);
            }
            let path = Path::new(&list.workspace).join(&info.path);
            candidate(
                &path.strip_prefix(&workspace).unwrap_or(&path).to_string_lossy(),
                &info.title,
            )
        });
        Some(offers.collect())
    }

    /// Each step's id, or `@N` where that id is shared or would read as a flag.
    fn steps(&self) -> Option<Vec<CompletionCandidate>> {
        let trace =
            call_daemon(&GetTrace { workspace: self.workspace()?, trace: self.trace.clone() })?;
        let uses = count_uses(trace.steps.iter().map(|step| &step.id));
        let offers = trace.steps.iter().filter(|step| step.kind != "sectionEnd").map(|step| {
            if uses[&step.id] == 1 && !step.id.starts_with('-') {
                return candidate(&step.id, &step.title);
            }
            candidate(&format!("@{}", step.index), &step.title)
        });
        Some(offers.collect())
    }
}

fn settings() -> Option<Vec<CompletionCandidate>> {
    let settings = call_daemon(&ListSettings {})?.settings;
    Some(settings.iter().map(|setting| candidate(&setting.key, &setting.description)).collect())
}

fn call_daemon<R: Request>(request: &R) -> Option<R::Reply> {
    let mut client = Client::start(&Home::from_env().ok()?).ok()?;
    client.set_timeout(Some(REPLY_TIMEOUT)).ok()?;
    client.call(request).ok()
}

fn candidate(value: &str, help: &str) -> CompletionCandidate {
    CompletionCandidate::new(value).help(Some(help.to_owned().into()))
}

fn count_uses<'a>(names: impl Iterator<Item = &'a String>) -> HashMap<&'a String, usize> {
    let mut uses = HashMap::new();
    for name in names {
        *uses.entry(name).or_default() += 1;
    }
    uses
}
