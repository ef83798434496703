//! Live recording. A step is bound to the very text that it was checked against, and only then
//! appended, so no file time has to prove anything.

mod code;

use std::fs::File;
use std::path::Path;

use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Note};
use debrief_model::path::RelPath;
use debrief_model::shown;
use debrief_model::trace::layout::{self, METADATA, SUMMARY};
use debrief_model::trace::{Reference, edit};
use debrief_proto::agent::{
    EndRecording, RecordStep, Recorded, RecordedStep, Recording, StartRecording,
};
use debrief_repo::resolve::Resolver;
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Access};
use serde_json::{Value, json};

use super::{describe, excerpt};
use crate::commands::Call;
use crate::wire::ToWire;
use code::RecordedCode;

const KINDS: [&str; 6] =
    ["highlightRange", "openFile", "showDiff", "say", "sectionStart", "sectionEnd"];

pub(crate) fn start(call: &Call<'_>, request: StartRecording) -> Result<Recording> {
    let opened = &call.open(&request.workspace)?;
    let (workspace, name) = (&opened.workspace, &request.name);
    let path = layout::new_trace(name)?;
    let _editing = workspace.editing();
    let is_taken = |other: &RelPath| {
        layout::name(other) == *name
            && (*other != path
                || !workspace.view(other).is_ok_and(|view| view.file.bytes.is_empty()))
    };
    if let Some(other) = workspace.traces().into_iter().find(is_taken) {
        return Err(Error::new(
            ErrorKind::Refused,
            format!("there is already a trace `{name}`, at {other}"),
        )
        .hint("Choose another name, or go on recording steps in this one."));
    }
    let context = workspace.context();
    let commit =
        request.commit_sha.as_deref().filter(|revision| !revision.is_empty()).map(|revision| {
            let commit = context.git().and_then(|git| git.revision(revision));
            commit.map(|commit| commit.to_string()).ok_or_else(|| {
                Error::new(ErrorKind::NotFound, format!("git has no commit `{revision}` here"))
            })
        });
    let commit = commit.transpose()?;

    let (root, metadata) = (&workspace.root, path.sibling(METADATA));
    let place = path.prepare(root).cannot("create", &path.unchecked(root))?;
    let old =
        trace_files::read_beside(root, &metadata).cannot("read", &metadata.unchecked(root))?;
    let now = format!("{:.0}", jiff::Timestamp::now());
    let fields = [
        ("agent", request.agent.as_deref()),
        ("timestamp", Some(&*now)),
        ("commitSha", commit.as_deref()),
    ];
    let new = edit::set_fields(old.as_ref().map_or(b"{\n}\n", |old| &old.bytes), None, &fields)?;
    write(root, &metadata, &new)?;
    let create = || {
        platform::open_without_following().append(true).create(true).open(&place)?;
        place
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(root))
            .try_for_each(|folder| File::open(folder)?.sync_all())
    };
    create().cannot("create", &place)?;
    // If the store cannot be written, each step's answer says so.
    let _ = workspace.amend(&*workspace.view(&path)?, Change::of([Note::Recording(commit)]));
    Ok(Recording { name: name.clone(), path: path.to_string() })
}

pub(crate) fn step(call: &Call<'_>, request: RecordStep) -> Result<RecordedStep> {
    let opened = &call.open(&request.workspace)?;
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let view = workspace.view(&path)?;
    let kind = kind(&request)?;
    let mut fields = vec![("title", json!(request.title)), ("narration", json!(request.narration))];
    let recorded = KINDS[..3]
        .contains(&kind)
        .then(|| RecordedCode::read(opened, &view, &request, &call.daemon.config.excluded()))
        .transpose()?;
    fields.extend(recorded.iter().flat_map(RecordedCode::fields));
    fields.extend((!request.risks.is_empty()).then(|| ("risks", json!(request.risks))));
    let (addition, event) =
        view.file.extended(view.context.path_root(), &line(&view, kind, &fields))?;

    let mut code = None;
    if let Some(recorded) = recorded {
        // Its agent is shown the lines now, and needs no feedback on them.
        let mut change = Change::of([Note::Told(vec![event.key])]);
        let binding = recorded.bind(&view, &event, &mut change)?;
        // Recording goes on with a store that cannot be written, and says so.
        let _ = workspace.amend(&view, change);
        let (name, resolver) =
            (event.shows.as_ref().map_or("", Reference::name), Resolver::new(&view));
        let mut shown = excerpt::of(
            &shown::show_recorded(&binding.shown, name, event.range, &resolver),
            &resolver,
        );
        shown.warnings.extend(view.context.backlog_warning().to_wire());
        code = Some(shown);
    }
    editing.append(&path, &addition)?;
    workspace.view(&path)?;
    if let Some(code) = &mut code {
        code.warnings.extend(workspace.write_fingerprints(&path).to_wire());
    }
    Ok(RecordedStep { index: event.index, id: event.id.clone(), code })
}

pub(crate) fn end(call: &Call<'_>, request: EndRecording) -> Result<Recorded> {
    let opened = &call.open(&request.workspace)?;
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    if let Some(summary) = request.summary.as_deref().filter(|summary| !summary.trim().is_empty()) {
        if trace_files::shares_folder(&workspace.root, &path) {
            return Err(Error::new(
                ErrorKind::Refused,
                format!("{path} shares its folder, and so its {SUMMARY}, with other traces"),
            ));
        }
        write(
            &workspace.root,
            &path.sibling(SUMMARY),
            format!("{}\n", summary.trim_end()).as_bytes(),
        )?;
    }
    let open =
        workspace.view(&path)?.file.events.iter().fold(0_usize, |open, event| match &*event.kind {
            "sectionStart" => open + 1,
            "sectionEnd" => open.saturating_sub(1),
            _ => open,
        });
    for _ in 0..open {
        let view = workspace.view(&path)?;
        let line = line(&view, "sectionEnd", &[("title", json!("")), ("narration", json!(""))]);
        editing.append(&path, &view.file.extended(view.context.path_root(), &line)?.0)?;
    }
    Ok(Recorded { info: describe::info(&*workspace.capture(&path)?) })
}

fn write(root: &Path, path: &RelPath, bytes: &[u8]) -> Result<()> {
    path.on_disk(root)
        .and_then(|place| disk::write(&place, bytes, Access::Ordinary))
        .cannot("write", &path.unchecked(root))
}

/// The event's type, provided that the other parameters fit it.
fn kind(request: &RecordStep) -> Result<&str> {
    let has_lines = request.quote.is_some() || request.range.is_some();
    let has_sides = request.left.is_some() || request.right.is_some();
    let kind =
        request.kind.as_deref().unwrap_or(match (has_sides, has_lines, request.path.is_some()) {
            (true, ..) => "showDiff",
            (_, true, _) => "highlightRange",
            (.., true) => "openFile",
            _ => "say",
        });
    let fault = match kind {
        "highlightRange" if !has_lines => "needs a file, and a quote or lines",
        "showDiff" if request.left.is_none() => "needs its left side",
        "showDiff" if request.path.is_none() && request.right.is_none() => {
            "needs a file, or its right side"
        }
        "highlightRange" | "openFile" if request.path.is_none() => "needs a file",
        "highlightRange" | "openFile" if has_sides => "shows no diff",
        "say" | "sectionStart" | "sectionEnd"
            if has_lines || has_sides || request.path.is_some() =>
        {
            "shows no code"
        }
        "say" if request.title.trim().is_empty() && request.narration.trim().is_empty() => {
            "needs a title or a narration"
        }
        _ if KINDS.contains(&kind) => return Ok(kind),
        _ => {
            return Err(error::unknown(
                "type",
                kind,
                KINDS,
                &format!("The types are {}.", KINDS.join(", ")),
            ));
        }
    };
    Err(Error::new(ErrorKind::BadInput, format!("a step of the type `{kind}` {fault}")))
}

/// An event under an id that the trace does not use, with its fields in the usual order.
fn line(view: &TraceView, kind: &str, fields: &[(&str, Value)]) -> String {
    let events = &view.file.events;
    let numbers = events.iter().filter_map(|event| event.id.strip_prefix('e')?.parse::<u32>().ok());
    let number = numbers.map(u64::from).fold(events.len() as u64, u64::max) + 1;
    let fields: String =
        fields.iter().map(|(name, value)| format!(",\"{name}\":{value}")).collect();
    format!("{{\"id\":\"e{number}\",\"type\":\"{kind}\"{fields}}}")
}
