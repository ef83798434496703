//! `debriefctl resolve`.

use std::io::{self, IsTerminal};

use debrief_proto::Level;
use debrief_proto::resolve::{Mode, Resolve};

use super::code;
use crate::Result;
use crate::cli::{Context, Outcome, style};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path
    trace: String,
    /// The step's id, or @N for the Nth event
    step: String,
    #[command(flatten)]
    view: View,
}

// Which text to print, and how much of it. A doc comment would replace the command's help.
#[derive(clap::Args)]
pub(super) struct View {
    /// Which version of the code to show
    #[arg(long, value_enum, default_value_t = Version::Authored)]
    mode: Version,
    /// Show this many lines on each side of a highlight; a diff always has 3
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = code::CONTEXT)]
    pub(super) context: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Version {
    /// The one that the step's author saw
    Authored,
    /// The working file, in which the highlight may no longer fit
    Workspace,
}

impl View {
    pub(super) fn mode(&self) -> Mode {
        match self.mode {
            Version::Authored => Mode::Authored,
            Version::Workspace => Mode::Workspace,
        }
    }
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { trace, step, view } = arguments;
    let request = Resolve { workspace: context.workspace(), trace, step, mode: Some(view.mode()) };
    let answer = context.call(&request)?;
    if answer.partial && (context.json || !io::stdout().is_terminal()) {
        // A script may be about to save this as the file.
        let message = format!("This is only a part of {}, not the whole file.", answer.path);
        let _ = style::warning(&mut anstream::stderr(), Level::Note, &message);
    }
    context.emit(&answer, |out| code::answer(out, "", &answer, view.context))
}
