//! `debriefctl replay edit`.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use debrief_proto::replay::{Bubble, DiffSection, EditSection, SectionAction, ShowFork, Timeline};
use debrief_proto::{Error, ErrorKind};

use crate::Result;
use crate::cli::{Context, Outcome, editor};

const LIMIT: u64 = 64 << 20;

#[derive(clap::Args)]
#[command(
    after_help = "With no flag but --call, the text or the arguments open in $VISUAL or $EDITOR."
)]
pub(in crate::cli) struct Arguments {
    /// The fork's id, or the start of it
    fork: String,
    /// The section's number or id
    section: String,
    /// The new text
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Read the new text from this file, or from standard input for -
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    text_from: Option<PathBuf>,
    /// New arguments for the section's tool call
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    arguments: Option<String>,
    /// Which of the section's tool calls is meant: its number or id
    #[arg(long)]
    call: Option<String>,
    /// Leave the section out
    #[arg(long, conflicts_with_all = ["text", "text_from", "arguments", "call", "restore"])]
    delete: bool,
    /// Bring back a deleted section, or the original of an edited one
    #[arg(long, conflicts_with_all = ["text", "text_from", "arguments", "call"])]
    restore: bool,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let (action, done) = match (arguments.delete, arguments.restore) {
        (true, _) => (SectionAction::Delete, "Deleted"),
        (_, true) => (SectionAction::Restore, "Restored"),
        _ => (SectionAction::Change, "Changed"),
    };
    let text = match arguments.text_from {
        Some(path) if path == Path::new("-") => Some(read(Ok(io::stdin()), &"standard input")?),
        Some(path) => Some(read(fs::File::open(context.dir.join(&path)), &path.display())?),
        None => arguments.text,
    };
    let edit = EditSection {
        fork: arguments.fork,
        section: arguments.section,
        action: Some(action),
        text,
        arguments: arguments.arguments,
        call: arguments.call,
        ..EditSection::default()
    };
    let (section, is_change) = (edit.section.clone(), action == SectionAction::Change);
    let timeline = match is_change && edit.text.is_none() && edit.arguments.is_none() {
        true => in_editor(context, edit)?,
        false => context.call(&edit)?,
    };
    let diff = context.call(&DiffSection { fork: timeline.fork.id.clone(), section })?;
    context.emit(&timeline, |out| {
        if is_change {
            super::diff::print(out, &diff)?;
            writeln!(out)?;
        }
        let label = crate::cli::style::line(&diff.label);
        super::timeline::summary(out, &format!("{done} {label}"), &timeline)
    })
}

/// Has the user edit a section's text, or a call's arguments. What they wrote is never lost.
fn in_editor(context: &mut Context, mut edit: EditSection) -> Result<Timeline> {
    let timeline = context.call(&ShowFork { fork: edit.fork.clone(), page: None })?;
    let which = DiffSection { fork: edit.fork.clone(), section: edit.section.clone() };
    let id = context.call(&which)?.section;
    let Some(bubble) = timeline.bubbles.iter().find(|bubble| bubble.id == id) else {
        return Err(Error::new(ErrorKind::Refused, format!("`{id}` is deleted"))
            .hint("`--restore` brings it back."));
    };
    let is_call = edit.call.is_some() || bubble.text.is_empty() && !bubble.tool_calls.is_empty();
    let before =
        if is_call { arguments_of(bubble, edit.call.as_deref()) } else { Some(&bubble.text) };
    let Some(before) = before.filter(|_| bubble.editable) else {
        // The daemon words the refusal.
        return context.call(&EditSection { arguments: Some(String::new()), ..edit });
    };
    // The default editor would wait for ever for a script or an agent to type.
    let is_chosen = |name| env::var_os(name).is_some_and(|editor| !editor.is_empty());
    if !io::stdin().is_terminal() && !["VISUAL", "EDITOR"].into_iter().any(is_chosen) {
        return Err(Error::new(ErrorKind::Refused, "there is no terminal for an editor")
            .hint("Give `--text`, `--text-from` or `--arguments`, or set EDITOR."));
    }
    let failed =
        |cause: io::Error| Error::new(ErrorKind::Io, format!("cannot run the editor: {cause}"));
    let suffix = if is_call { ".json" } else { ".md" };
    let mut draft =
        tempfile::Builder::new().prefix("debrief-").suffix(suffix).tempfile().map_err(failed)?;
    writeln!(draft, "{before}").map_err(failed)?;
    let mut draft = draft.into_temp_path();
    if !editor::command(&draft, None)?.status().map_err(failed)?.success() {
        return Err(Error::new(ErrorKind::Refused, "the editor failed, so nothing was changed"));
    }
    let saved = read(fs::File::open(&draft), &draft.display()).and_then(|after| {
        if after == *before {
            return Ok(timeline.clone());
        }
        *if is_call { &mut edit.arguments } else { &mut edit.text } = Some(after);
        context.call(&EditSection { version: Some(timeline.fork.version), ..edit })
    });
    saved.map_err(|error| {
        draft.disable_cleanup(true);
        error.details([format!("What you wrote is kept in {}", draft.display())])
    })
}

fn arguments_of<'a>(bubble: &'a Bubble, call: Option<&str>) -> Option<&'a String> {
    let mut calls = bubble.tool_calls.iter().zip(1..);
    let found = match call {
        Some(name) => calls
            .find(|(call, at)| call.id == name || name.trim_start_matches('@').parse() == Ok(*at)),
        None => calls.next().filter(|_| bubble.tool_calls.len() == 1),
    };
    found.map(|(call, _)| &call.arguments)
}

/// A text, without the line ending that closes its file.
fn read(source: io::Result<impl Read>, name: &dyn fmt::Display) -> Result<String> {
    let refusal =
        |kind, cause: &dyn fmt::Display| Error::new(kind, format!("cannot read {name}: {cause}"));
    let mut bytes = Vec::new();
    let length = source.and_then(|source| source.take(LIMIT + 1).read_to_end(&mut bytes));
    if length.map_err(|cause| refusal(ErrorKind::Io, &cause))? as u64 > LIMIT {
        return Err(refusal(ErrorKind::TooLarge, &"it is past the limit of 64 MiB"));
    }
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    if is_lossy {
        return Err(refusal(ErrorKind::BadInput, &"it is not UTF-8 text"));
    }
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).to_owned())
}
