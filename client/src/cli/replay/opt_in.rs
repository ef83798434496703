//! Keeps `replay` out of help and completions until the user has opted in.

use std::{env, fs};

use clap::error::ErrorKind::InvalidSubcommand;
use clap::{Arg, ArgMatches, FromArgMatches, Subcommand};
use debrief_proto::{Error, ErrorKind};
use toml_edit::DocumentMut;

use super::Action;
use crate::cli::{Context, Outcome, context};
use crate::{Home, Result};

const NAME: &str = "replay";
const OFF: &str = "chat replay is off";
const OPT_IN: &str = "Opt in with `debriefctl config set replay.enabled true`.";
/// Whatever follows `replay` while it is off.
const WORDS: &str = "words";

pub(in crate::cli) enum Command {
    On(Action),
    Off { json: bool },
}

impl Command {
    pub(in crate::cli) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::On(action) => action.run(context),
            Self::Off { json } => {
                let error = Error::new(ErrorKind::Disabled, OFF).hint(OPT_IN);
                context::report(&error, json || context.json);
                Ok(Outcome::Findings)
            }
        }
    }
}

impl Subcommand for Command {
    fn augment_subcommands(definition: clap::Command) -> clap::Command {
        let replay = clap::Command::new(NAME);
        if is_enabled() {
            let replay = replay.subcommand_required(true).arg_required_else_help(true);
            return definition.subcommand(Action::augment_subcommands(replay));
        }
        // Even a hidden command is offered by completion, and as a correction of a typo.
        if !env::args_os().any(|word| word == NAME) {
            return definition;
        }
        let words = Arg::new(WORDS).num_args(..).allow_hyphen_values(true).hide(true);
        let about = format!("Chat replay is off. {OPT_IN}");
        definition.subcommand(replay.about(about).hide(true).disable_help_flag(true).arg(words))
    }

    fn augment_subcommands_for_update(definition: clap::Command) -> clap::Command {
        Self::augment_subcommands(definition)
    }

    fn has_subcommand(name: &str) -> bool {
        name == NAME
    }
}

impl FromArgMatches for Command {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let replay = matches.subcommand_matches(NAME).ok_or(clap::Error::new(InvalidSubcommand))?;
        if replay.subcommand().is_some() {
            return Action::from_arg_matches(replay).map(Self::On);
        }
        let mut words = replay.get_many::<String>(WORDS).into_iter().flatten();
        Ok(Self::Off { json: words.any(|word| word == "--json") })
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|command| *self = command)
    }
}

/// Help must not start a daemon, so this reads the setting itself. The daemon checks it again.
fn is_enabled() -> bool {
    let setting = || {
        let bytes = fs::read(Home::from_env().ok()?.config_file()).ok()?;
        let settings: DocumentMut = encoding_rs::UTF_8.decode(&bytes).0.parse().ok()?;
        settings.get(NAME)?.get("enabled")?.as_bool()
    };
    setting() == Some(true)
}
