//! Writing a tour as a trace. Its bindings and pin file come first, so that capture never has to
//! guess at a step.

mod find;

use std::path::Path;
use std::sync::Arc;

use debrief_model::binding::{Binding, Decisions};
use debrief_model::dating::FileTime;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_model::pin_file::{PinFile, PinnedStep};
use debrief_model::text::Range;
use debrief_model::tour::{Step, Tour};
use debrief_model::trace::layout::{self, SUMMARY};
use debrief_model::trace::{Event, TRACE_LIMIT, TraceFile};
use debrief_model::warning::{Code, Warning};
use debrief_proto::exchange::{Import, Imported, ImportedStep};
use debrief_repo::privacy::Privacy;
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::paths::{Canonical, OnDisk};
use debrief_system::platform::Access;
use serde::Serialize;
use serde_json::{Value, json};

use crate::capture::Workspace;
use crate::commands::Call;
use crate::wire::ToWire;
use find::{Finder, Placed};

/// An event, with its fields in the order in which people read them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    id: String,
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'a str,
    narration: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Value>,
}

pub(crate) fn import(call: &Call<'_>, request: Import) -> Result<Imported> {
    let (opened, excluded) = (call.open(&request.workspace)?, &call.daemon.config.excluded());
    let (workspace, file, name) =
        (&opened.workspace, &opened.folder.join(&request.file), request.name);
    let (context, root) = (workspace.context(), &workspace.root);
    let (tour, inside) = read(root, file)?;
    let name = name.unwrap_or_else(|| default_name(file));
    let git = context.repository.as_ref().map(|repository| repository.open()).transpose()?;
    let saved = inside.as_ref().map_or(0, |(_, saved)| *saved);
    let mut finder = Finder::new(root, git.as_ref(), &tour, inside, excluded);
    let placements: Vec<_> = tour.steps.iter().map(|step| finder.place(step)).collect();

    let lines = (1..).zip(tour.steps.iter().zip(&placements));
    let text: String =
        lines.map(|(number, (step, placed))| line(number, step, placed.as_ref())).collect();
    if text.len() as u64 > TRACE_LIMIT {
        return Err(Error::new(ErrorKind::TooLarge, "its trace would be past the limit of 64 MiB"));
    }
    let trace = TraceFile::parse(text.into_bytes(), context.path_root(), None)?;
    let privacy = Privacy::new(root, excluded);
    let (mut pin, mut change) = (PinFile::default(), Change::default());
    for (event, placed) in trace.events.iter().zip(&placements) {
        if let Some(placed) = placed {
            let shown = placed.placement.to_pin_entry(placed.blob.map(|blob| blob.to_string()));
            let path = event.shows.as_ref().and_then(|reference| reference.path.as_ref());
            if shown.lines.is_none() || path.is_none_or(|path| privacy.of(path).is_none()) {
                pin.steps.insert(event.key, PinnedStep::new(shown, None));
            }
            let decisions = Decisions { left: None, shown: placed.placement.decision().clone() };
            let binding = Binding::new(event, decisions, saved, &mut change.texts);
            change.records.push(Record::Rebind(Arc::new(binding)));
        }
    }
    let mut commits =
        placements.iter().flatten().map(|placed| placed.placement.decision().commit());
    let shared =
        commits.next().flatten().filter(|first| commits.all(|commit| commit == Some(*first)));
    pin.commit = shared.map(|commit| commit.to_string());

    let editing = workspace.editing();
    let path = vacant_path(workspace, &name)?;
    let pin = serde_json::to_string_pretty(&pin).cannot("encode", file)? + "\n";
    let (pin_path, summary_path) = (layout::pin_file(&path), path.sibling(SUMMARY));
    let write = |path: &RelPath, bytes: &[u8]| {
        let written =
            path.prepare(root).and_then(|place| disk::write(&place, bytes, Access::Ordinary));
        written.cannot("write", &path.unchecked(root)).map(|()| path.to_string())
    };
    let mut files = vec![write(&pin_path, pin.as_bytes())?];
    context.store.append(&context.subject(&path), change)?;
    if let Some(summary) = summary(&tour).filter(|_| !summary_path.unchecked(root).exists()) {
        files.push(write(&summary_path, summary.as_bytes())?);
    }
    files.insert(0, write(&path, &trace.bytes)?);
    drop(editing);
    workspace.capture(&path)?;

    let warnings = warnings(&tour, &placements).to_wire();
    let steps = trace.events.iter().zip(placements).map(|(event, placed)| report(event, placed));
    Ok(Imported { name, path: path.to_string(), files, steps: steps.collect(), warnings })
}

/// The tour and, if it is in the workspace, its path there and when it was saved.
fn read(root: &Path, file: &Path) -> Result<(Tour, Option<(RelPath, FileTime)>)> {
    let refuse = |kind, cause: &dyn std::fmt::Display| {
        Error::new(kind, format!("cannot import {}: {cause}", file.display()))
    };
    let real = Path::new(file).canonical().map_err(|cause| refuse(ErrorKind::NotFound, &cause))?;
    let contents = disk::read(&real, TRACE_LIMIT).map_err(|cause| {
        let is_large = cause.kind() == std::io::ErrorKind::FileTooLarge;
        refuse(if is_large { ErrorKind::TooLarge } else { ErrorKind::Io }, &cause)
    })?;
    let tour = Tour::parse(&contents.bytes).map_err(|cause| refuse(ErrorKind::BadInput, &cause))?;
    Ok((tour, RelPath::below(root, &real).map(|path| (path, contents.before.modified))))
}

fn default_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let words =
        stem.split(|character: char| !character.is_alphanumeric() && !"_.".contains(character));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.trim_start_matches(['.', '_']).to_owned()
}

fn vacant_path(workspace: &Workspace, name: &str) -> Result<RelPath> {
    let path = layout::new_trace(name).map_err(|error| {
        let hint = format!("Give another with `--name`. {}", error.hint.as_deref().unwrap_or(""));
        error.hint(hint)
    })?;
    match workspace.traces().iter().find(|trace| layout::name(trace) == name) {
        Some(taken) => Err(Error::new(
            ErrorKind::Refused,
            format!("there is a trace `{name}` already: {taken}"),
        )
        .hint(format!("Choose another with `--name`, or delete it with `debriefctl rm {name}`."))),
        None => Ok(path),
    }
}

fn line(number: usize, step: &Step, placed: Option<&Placed>) -> String {
    let place = step.directory.as_deref().map(|folder| ("Folder", folder));
    let place =
        place.or(step.uri.as_deref().map(|uri| ("Location", uri))).filter(|_| placed.is_none());
    let (title, narration) = match place {
        Some((_, place)) if step.title.is_empty() => (place, step.description.clone()),
        Some((kind, place)) => (&*step.title, format!("{}\n\n{kind}: `{place}`", step.description)),
        None => (&*step.title, step.description.clone()),
    };
    let range = placed.and_then(|placed| placed.placement.range);
    let line = Line {
        id: format!("s{number}"),
        kind: match (placed, range) {
            (None, _) => "say",
            (Some(_), None) => "openFile",
            (Some(_), Some(_)) => "highlightRange",
        },
        title,
        narration,
        file_path: placed.map(|placed| &*placed.path),
        range,
        // No commit need hold this text, so the trace carries it to clones.
        metadata: step.contents.as_ref().map(|contents| json!({"contents": contents})),
    };
    serde_json::to_string(&line).expect("an event has only string keys") + "\n"
}

fn summary(tour: &Tour) -> Option<String> {
    let (title, description) = (tour.title.trim(), tour.description.trim());
    let heading = (!title.is_empty()).then(|| format!("# {title}\n"));
    let body =
        (!description.is_empty() && description != title).then(|| format!("{description}\n"));
    heading.into_iter().chain(body).reduce(|heading, body| format!("{heading}\n{body}"))
}

fn report(event: &Event, placed: Option<Placed>) -> ImportedStep {
    let step =
        ImportedStep { id: event.id.clone(), title: event.title.clone(), ..Default::default() };
    let Some(Placed { path, placement, .. }) = placed else {
        return step;
    };
    let commit = placement.decision().commit().map(str::to_owned);
    ImportedStep {
        path: Some(path),
        commit,
        confidence: Some(placement.confidence().to_wire()),
        note: Some(placement.note),
        ..step
    }
}

fn warnings(tour: &Tour, placements: &[Option<Placed>]) -> Vec<Warning> {
    let ids = |applies: fn(&Step, Option<&Placed>) -> bool| {
        let steps = (1..).zip(tour.steps.iter().zip(placements));
        let steps = steps.filter(|(_, (step, placed))| applies(step, placed.as_ref()));
        let ids: Vec<_> = steps.map(|(number, _)| format!("s{number}")).collect();
        (!ids.is_empty()).then(|| ids.join(", "))
    };
    let commands = ids(|step, _| step.has_commands).map(|ids| {
        let message =
            format!("The commands of {ids} are dropped. Debrief never runs a tour's commands.");
        Warning::new(Code::CommandsDropped, message)
    });
    let uncommitted = ids(|step, placed| {
        step.contents.is_none()
            && placed.is_some_and(|placed| {
                let decision = placed.placement.decision();
                decision.text().is_ok() && decision.commit().is_none()
            })
    });
    let uncommitted = uncommitted.map(|ids| {
        let message = format!(
            "No commit holds the code of {ids}. A clone needs it committed too, as it is now."
        );
        Warning::new(Code::CodeNotCommitted, message)
    });
    commands.into_iter().chain(uncommitted).collect()
}
