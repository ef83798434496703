//! `debriefctl restore`.

use std::io::{self, Write};

use debrief_proto::upkeep::{ListVanished, RestoreTrace, Restored, VanishedTrace};
use serde_json::json;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::traces::list::age;
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The name or path that the trace had
    #[arg(value_name = "TRACE")]
    vanished: Option<String>,
    /// Bring back every trace in the list
    #[arg(long, conflicts_with = "vanished")]
    all: bool,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let workspace = context.workspace();
    if let Some(trace) = arguments.vanished {
        let restored = context.call(&RestoreTrace { workspace, trace })?;
        return context.emit(&restored, |out| print(out, &restored));
    }
    let vanished = context.call(&ListVanished { workspace: workspace.clone() })?;
    if !arguments.all {
        return context.emit(&vanished, |out| list(out, &vanished.traces));
    }
    let restore = |trace: VanishedTrace| {
        context.call(&RestoreTrace { workspace: workspace.clone(), trace: trace.path })
    };
    // One that fails does not keep the others from coming back.
    let attempts: Vec<_> = vanished.traces.into_iter().map(restore).collect();
    let restored = attempts.into_iter().collect::<Result<Vec<_>>>()?;
    context.emit(&json!({"restored": restored}), |out| match &restored[..] {
        [] => list(out, &[]),
        traces => traces.iter().try_for_each(|trace| print(out, trace)),
    })
}

/// Where a trace was.
pub(super) fn place(trace: &VanishedTrace) -> String {
    let worktree = trace.worktree.as_ref().map(|name| format!(" in the worktree {name}"));
    let folder = trace.folder.as_ref().map(|folder| format!(" in {folder}")).unwrap_or_default();
    style::line(&format!("{}{folder}{}", trace.path, worktree.unwrap_or_default()))
}

fn list(out: &mut dyn Write, traces: &[VanishedTrace]) -> io::Result<()> {
    if traces.is_empty() {
        return writeln!(out, "No vanished traces");
    }
    let mut rows = vec![["TRACE", "GONE", "FROM"].map(|word| paint(style::QUIET, word))];
    rows.extend(traces.iter().map(|trace| {
        [paint(style::NAME, style::line(&trace.name)), age(&trace.gone), place(trace)]
    }));
    style::table(out, &rows)?;
    let next = "`debriefctl restore TRACE` brings one back, and `--all` all of them.";
    writeln!(out, "{}", paint(style::QUIET, next))
}

fn print(out: &mut dyn Write, restored: &Restored) -> io::Result<()> {
    writeln!(out, "Restored {}", paint(style::NAME, style::line(&restored.name)))?;
    for file in &restored.files {
        writeln!(out, "  {}", paint(style::QUIET, style::line(file)))?;
    }
    style::warnings(out, &restored.warnings)
}
