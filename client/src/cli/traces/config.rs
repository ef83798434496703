//! `debriefctl config`.

use debrief_proto::daemon::{GetSetting, ListSettings, SetSetting, Setting};
use serde_json::Value;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// List every setting, with its value and what it does
    List,
    /// Print one setting's value
    Get {
        /// The setting's dotted name
        key: String,
    },
    /// Change a setting
    Set {
        /// The setting's dotted name
        key: String,
        /// true, false, a number, or a list as JSON or between commas
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Restore a setting's default
    Unset {
        /// The setting's dotted name
        key: String,
    },
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::List => list(context),
            Self::Get { key } => {
                let setting = context.call(&GetSetting { key })?;
                context.emit(&setting, |out| writeln!(out, "{}", shown(&setting.value)))
            }
            Self::Set { key, value } => set(context, key, value.into()),
            Self::Unset { key } => set(context, key, Value::Null),
        }
    }
}

fn list(context: &mut Context) -> Result<Outcome> {
    let list = context.call(&ListSettings {})?;
    context.emit(&list, |out| {
        for setting in &list.settings {
            let description = paint(style::QUIET, style::line(&setting.description));
            writeln!(out, "{}\n    {description}", assignment(setting))?;
        }
        writeln!(out, "\nKept in {}", style::line(&list.file))
    })
}

fn set(context: &mut Context, key: String, value: Value) -> Result<Outcome> {
    let setting = context.call(&SetSetting { key, value })?;
    context.emit(&setting, |out| writeln!(out, "{}", assignment(&setting)))
}

fn assignment(setting: &Setting) -> String {
    let key = paint(style::NAME, style::line(&setting.key));
    if setting.value == setting.default {
        return format!("{key} = {}", shown(&setting.value));
    }
    let default = paint(style::QUIET, format!("(default: {})", shown(&setting.default)));
    format!("{key} = {}  {default}", paint(style::HEADING, shown(&setting.value)))
}

fn shown(value: &Value) -> String {
    style::line(&value.to_string())
}
