//! Changes to a fork's sections.

use std::collections::HashMap;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::{EditSection, SectionAction, ToolCall};

use super::dialect::Dialect;
use super::model::{Changes, Place, Request, Section};
use super::read::position;
use crate::note::{Note, NoteCode};

/// The position of the section with this id, or this index.
pub(crate) fn find(request: &Request, name: &str) -> Result<usize> {
    let (sections, count) = (&request.sections, request.sections.len());
    let named = sections.iter().position(|section| section.id == name);
    named.or_else(|| position(name, count)).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("there is no section `{name}`"))
            .hint(format!("Give a section's id, or its number from 1 to {count}."))
    })
}

pub(crate) fn apply(request: &mut Request, edit: &EditSection) -> Result<()> {
    let (dialect, position) = (request.dialect, find(request, &edit.section)?);
    let section = &mut request.sections[position];
    let action = edit.action.unwrap_or_default();
    if (action == SectionAction::Change) != (edit.text.is_some() || edit.arguments.is_some()) {
        let cause = "`change`, and only that, takes `text` or `arguments`";
        return Err(Error::new(ErrorKind::InvalidRequest, cause));
    }
    let now = section.changes().clone();
    let changes = match action {
        SectionAction::Delete if !section.is_deletable() => {
            return Err(refusal(section, "deleted"));
        }
        SectionAction::Delete => Changes { deleted: true, ..now },
        SectionAction::Restore if now.deleted => Changes { deleted: false, ..now },
        SectionAction::Restore => Changes::default(),
        _ if !section.is_editable(dialect) => return Err(refusal(section, "changed")),
        _ => change(section, dialect, edit)?,
    };
    section.own = Some(changes).filter(|changes| *changes != section.recorded);
    Ok(())
}

fn change(section: &Section, dialect: Dialect, edit: &EditSection) -> Result<Changes> {
    let mut message = section.message().clone();
    if let Some(text) = edit.text.as_ref().filter(|text| **text != section.text(dialect)) {
        let text = dialect.without_markers(&message, text);
        dialect.set_text(&mut message, &text)?;
    }
    if let Some(arguments) = &edit.arguments {
        let call = find_call(&dialect.calls(&message), edit.call.as_deref())?;
        dialect.set_arguments(&mut message, call, arguments)?;
    }
    if message == *section.message() {
        return Ok(Changes { deleted: false, ..section.changes().clone() });
    }
    let message = Some(message).filter(|message| *message != section.original);
    Ok(Changes { deleted: false, message, shown: None })
}

fn find_call(calls: &[ToolCall], name: Option<&str>) -> Result<usize> {
    let (kind, cause) = match (name, calls.len()) {
        (_, 0) => (ErrorKind::NotFound, "this section calls no tool".to_owned()),
        (None, 1) => return Ok(0),
        (None, count) => (ErrorKind::Ambiguous, format!("this section makes {count} tool calls")),
        (Some(name), count) => {
            match calls.iter().position(|call| call.id == name).or(position(name, count)) {
                Some(found) => return Ok(found),
                None => (ErrorKind::NotFound, format!("this section has no tool call `{name}`")),
            }
        }
    };
    let listed = calls.iter().zip(1..).map(|(call, at)| format!("{at} {} {}", call.name, call.id));
    let hint = (!calls.is_empty()).then(|| "Choose one with `--call`.".to_owned());
    Err(Error { hint, ..Error::new(kind, cause).details(listed) })
}

fn refusal(section: &Section, done: &str) -> Error {
    let error = Error::new(ErrorKind::Refused, format!("`{}` cannot be {done}", section.label));
    match section.place {
        Place::Answer => error.hint("It is the model's answer, and so no part of the request."),
        _ => error,
    }
}

/// Keeps the edits of `old` on the sections that are as they were. Warns of any others.
pub(crate) fn carry_over(old: &Request, new: &mut Request) -> Option<Note> {
    let edited = old.sections.iter().filter(|section| section.own.is_some());
    let mut edited: HashMap<_, _> = edited.map(|section| (&section.id, section)).collect();
    for section in &mut new.sections {
        let is_same =
            |old: &&Section| old.original == section.original && old.recorded == section.recorded;
        if edited.get(&section.id).is_some_and(is_same) {
            section.own = edited.remove(&section.id).and_then(|old| old.own.clone());
        }
    }
    let message = format!(
        "The source has changed under {} of this fork's edits, which were dropped. \
         `debriefctl replay undo` brings back the fork as it was.",
        edited.len()
    );
    (!edited.is_empty()).then(|| Note::new(NoteCode::EditsDropped, message))
}
