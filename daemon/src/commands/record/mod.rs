//! Live recording. A step is bound to the very text that it was checked against, and only then
//! appended, so no file time has to prove anything.

mod code;
mod revise;

use std::fs::File;
use std::path::Path;

use debrief_model::binding::Binding;
use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Note, Record};
use debrief_model::path::RelPath;
use debrief_model::trace::layout::{self, METADATA, SUMMARY};
use debrief_model::trace::{Event, Reference, edit};
use debrief_model::{identity, shown};
use debrief_proto::agent::{
    EndRecording, Excerpt, RecordStep, Recorded, RecordedStep, Recording, StartRecording,
};
use debrief_proto::trace::TraceInfo;
use debrief_repo::resolve::Resolver;
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Access};
use serde_json::{Value, json};

use super::{describe, excerpt, review};
use crate::capture::OpenedWorkspace;
use crate::commands::Call;
use crate::wire::ToWire;
use code::RecordedCode;
pub(crate) use revise::remove;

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

    let root = &workspace.root;
    let place = path.prepare(root).cannot("create", &path.unchecked(root))?;
    let now = format!("{:.0}", jiff::Timestamp::now());
    let fields = [
        ("title", title(request.title.as_deref())),
        ("agent", request.agent.as_deref()),
        ("timestamp", Some(&*now)),
        ("commitSha", commit.as_deref()),
    ];
    set_metadata(root, &path, &fields)?;
    let create = || {
        platform::open(&place, File::options().append(true).create(true))?;
        place
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(root))
            .try_for_each(disk::sync_folder)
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
    let old = request.replace.as_deref().map(|step| view.step(step)).transpose()?;
    let keeps_narration = request.narration.is_empty();
    let request = match old {
        Some(old) => revise::completed(&view, old, request)?,
        None => request,
    };
    let NewStep { kind, mut fields, recorded } = NewStep::read(call, opened, &view, &request)?;
    let root = view.context.path_root();
    // Its agent is shown the lines now, and needs no feedback on them.
    let told = |event: &Event| Change::of([Note::Told(vec![event.key])]);

    let (event, binding);
    if let Some(old) = old {
        let rest = revise::carried_over(old, &mut fields);
        let id = Some(old.id.clone()).filter(|id| !id.starts_with('@'));
        let line = line(&id.unwrap_or_else(|| new_id(&view)), kind, &fields, &rest);
        let file = view.file.revised(root, old, Some(&line))?;
        event = file.events[old.index - 1].clone();
        revise::check_unpinned(&view, &event)?;
        let mut change = told(&event);
        change.records.push(identity::succession(view.identity(old), &event).into());
        binding = recorded
            .map(|code| if keeps_narration { code.carrying_pointers(&view, old) } else { code })
            .map(|code| code.state(&view, &event, &mut change, Record::Rebind));
        revise::store(&mut editing, workspace, &view, old, file, change)?;
    } else {
        let addition;
        (addition, event) = view.file.extended(root, &line(&new_id(&view), kind, &fields, ""))?;
        let mut change = told(&event);
        binding = recorded.map(|code| code.bind(&view, &event, &mut change)).transpose()?;
        if binding.is_some() {
            // Recording goes on with a store that cannot be written, and says so.
            let _ = workspace.amend(&view, change);
        }
        editing.append(&path, &addition)?;
        workspace.view(&path)?;
    }
    let mut code = binding.map(|binding| echo(&view, &event, &binding));
    if let Some(code) = &mut code {
        code.warnings.extend(workspace.write_fingerprints(&path).to_wire());
    }
    Ok(RecordedStep { index: event.index, id: event.id.clone(), code })
}

/// A step that has been checked against its code.
struct NewStep<'a> {
    kind: &'a str,
    fields: Vec<(&'static str, Value)>,
    recorded: Option<RecordedCode>,
}

impl<'a> NewStep<'a> {
    fn read(
        call: &Call<'_>,
        opened: &OpenedWorkspace,
        view: &TraceView,
        request: &'a RecordStep,
    ) -> Result<Self> {
        let kind = kind(request)?;
        let mut fields =
            vec![("title", json!(request.title)), ("narration", json!(request.narration))];
        let recorded = KINDS[..3]
            .contains(&kind)
            .then(|| RecordedCode::read(opened, view, request, &call.daemon.config.excluded()))
            .transpose()?;
        fields.extend(recorded.iter().flat_map(RecordedCode::fields));
        fields.extend((!request.risks.is_empty()).then(|| ("risks", json!(request.risks))));
        Ok(Self { kind, fields, recorded })
    }
}

/// The lines that a step has been given.
fn echo(view: &TraceView, event: &Event, binding: &Binding) -> Excerpt {
    let (name, resolver) = (event.shows.as_ref().map_or("", Reference::name), Resolver::new(view));
    let side = shown::show_recorded(&binding.shown, name, event.range, &resolver);
    let mut shown = excerpt::of(&side, &resolver);
    shown.warnings.extend(view.context.backlog_warning().to_wire());
    shown
}

pub(crate) fn end(call: &Call<'_>, request: EndRecording) -> Result<Recorded> {
    let opened = &call.open(&request.workspace)?;
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let summary = request.summary.as_deref().filter(|summary| !summary.trim().is_empty());
    let title = title(request.title.as_deref());
    if summary.or(title).is_some() && trace_files::shares_folder(&workspace.root, &path) {
        let file = if summary.is_some() { SUMMARY } else { METADATA };
        let cause = format!("{path} shares its folder, and so its {file}, with other traces");
        return Err(Error::new(ErrorKind::Refused, cause));
    }
    if title.is_some() {
        set_metadata(&workspace.root, &path, &[("title", title)])?;
    }
    if let Some(summary) = summary {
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
        let line = line(
            &new_id(&view),
            "sectionEnd",
            &[("title", json!("")), ("narration", json!(""))],
            "",
        );
        editing.append(&path, &view.file.extended(view.context.path_root(), &line)?.0)?;
    }
    let view = workspace.capture(&path)?;
    drop(editing);
    // Without a checkpoint, as outside git, the trace only lacks its own change.
    let _ = review::note_trace(call.daemon, &view.context, &path);
    let explained = describe::explained(call.daemon, &view);
    Ok(Recorded { info: TraceInfo { explained, ..describe::info(&view) } })
}

fn title(given: Option<&str>) -> Option<&str> {
    given.map(str::trim).filter(|title| !title.is_empty())
}

/// Sets fields of the `metadata.json` beside a trace, or removes those given as `None`.
fn set_metadata(root: &Path, trace: &RelPath, fields: &[(&str, Option<&str>)]) -> Result<()> {
    let path = trace.sibling(METADATA);
    let old = trace_files::read_beside(root, &path).cannot("read", &path.unchecked(root))?;
    let new = edit::set_fields(old.as_ref().map_or(b"{\n}\n", |old| &old.bytes), None, fields)?;
    write(root, &path, &new)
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

/// An id that the trace does not use.
fn new_id(view: &TraceView) -> String {
    let events = &view.file.events;
    let numbers = events.iter().filter_map(|event| event.id.strip_prefix('e')?.parse::<u32>().ok());
    format!("e{}", numbers.map(u64::from).fold(events.len() as u64, u64::max) + 1)
}

/// An event with its fields in the usual order. `rest` is more of them, each after a comma.
fn line(id: &str, kind: &str, fields: &[(&str, Value)], rest: &str) -> String {
    let fields: String =
        fields.iter().map(|(name, value)| format!(",\"{name}\":{value}")).collect();
    format!("{{\"id\":{},\"type\":\"{kind}\"{fields}{rest}}}", json!(id))
}
