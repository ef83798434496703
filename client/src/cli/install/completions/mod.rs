//! `debriefctl completions`, and the answers that its scripts ask for.
//!
//! Clap's engine finds the candidates. Its scripts are not used, since the one for bash puts a
//! candidate on the command line unquoted, and a cloned repository chooses its traces' names.

mod names;
mod typed;

use std::{env, process};

use clap::ValueEnum;
use clap_complete::CompletionCandidate;
use serde_json::json;

use crate::Result;
use crate::cli::{Context, Outcome, context, style};
use typed::Typed;

/// A script sets this to its shell's name, and passes the command line up to the cursor.
const SHELL_VARIABLE: &str = "DEBRIEF_COMPLETE";

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub(super) fn run(context: &Context, arguments: &Arguments) -> Result<Outcome> {
    let script = match arguments.shell {
        Shell::Bash => include_str!("debriefctl.bash"),
        Shell::Zsh => include_str!("debriefctl.zsh"),
        Shell::Fish => include_str!("debriefctl.fish"),
    };
    context.emit(&json!({"script": script}), |out| out.write_all(script.as_bytes()))
}

/// Answers a shell that asks for completions, and exits.
pub(in crate::cli) fn answer_completion(definition: fn() -> clap::Command) {
    let Some(shell) =
        env::var(SHELL_VARIABLE).ok().and_then(|name| Shell::from_str(&name, false).ok())
    else {
        return;
    };
    let argument = |n| env::args_os().nth(n).unwrap_or_default().to_string_lossy().into_owned();
    let mut answer = String::new();
    if let Some(typed) = Typed::parse(&argument(1)) {
        let replaced = argument(2);
        for candidate in candidates(definition(), &typed) {
            answer.extend(shell.offer(&candidate, &typed, &replaced).map(|line| line + "\n"));
        }
    }
    process::exit(context::print_verbatim(answer.as_bytes()).is_err().into());
}

fn candidates(definition: clap::Command, typed: &Typed) -> Vec<CompletionCandidate> {
    let mut definition = names::attach(definition, &typed.before);
    let words = typed.before.iter().chain([&typed.word]).map(Into::into).collect();
    let mut found =
        clap_complete::engine::complete(&mut definition, words, typed.before.len(), None)
            .unwrap_or_default();
    if !typed.word.starts_with('-') {
        found.retain(|candidate| !candidate.get_value().as_encoded_bytes().starts_with(b"-"));
    }
    found
}

impl Shell {
    /// A candidate as this shell's script reads it, unless it cannot be offered safely.
    fn offer(
        self,
        candidate: &CompletionCandidate,
        typed: &Typed,
        replaced: &str,
    ) -> Option<String> {
        let value = candidate.get_value().to_str()?;
        if value.contains('\t') || style::line(value) != value {
            return None;
        }
        let help = candidate.get_help().map(ToString::to_string).unwrap_or_default();
        let help = style::line(help.lines().next().unwrap_or_default());
        match self {
            Self::Bash => typed.insertion(value, replaced),
            Self::Fish => Some(format!("{value}\t{help}")),
            Self::Zsh => {
                let escape = |text: &str| text.replace('\\', r"\\").replace(':', r"\:");
                let colon = if help.is_empty() { "" } else { ":" };
                Some(format!("{}{colon}{}", escape(value), escape(&help)))
            }
        }
    }
}
