//! Pinning, comparing and checking traces.

mod check;
mod coverage;
mod diff;
mod pin;
pub(super) mod pin_report;
mod rebind;
mod unpin;

use std::path::{Path, PathBuf};

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Pin a trace to a commit, so that it plays the same in every clone
    Pin(pin::Arguments),
    /// Return a pinned trace to its snapshots
    Unpin(unpin::Arguments),
    /// Show how the code has changed since a walkthrough was written
    Diff(diff::Arguments),
    /// Say which text a step means, where that is in doubt
    Rebind(rebind::Arguments),
    /// Look for anything in a trace that would mislead its reader
    Check(check::Arguments),
    /// List the changes to the code that a trace does not mention
    Coverage(coverage::Arguments),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Pin(arguments) => pin::run(context, arguments),
            Self::Unpin(arguments) => unpin::run(context, arguments),
            Self::Diff(arguments) => diff::run(context, arguments),
            Self::Rebind(arguments) => rebind::run(context, arguments),
            Self::Check(arguments) => check::run(context, arguments),
            Self::Coverage(arguments) => coverage::run(context, arguments),
        }
    }
}

/// A file of the workspace, as it is reached from `folder`.
fn seen_from(folder: &Path, workspace: &str, file: &str) -> String {
    let file = Path::new(workspace).join(file);
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(file.components().skip(shared)).collect::<PathBuf>().to_string_lossy().into_owned()
}

/// A word as it must be typed in a shell, safe for a terminal.
fn typed(word: &str) -> String {
    super::style::line(&shlex::try_quote(word).unwrap_or_default())
}
