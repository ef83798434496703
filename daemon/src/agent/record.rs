//! Live recording. A step is bound to the very text that it was checked against, and only then
//! appended, so no file time has to prove anything.

use std::fs::File;
use std::path::Path;

use debrief_proto::agent::{
    EndRecording, RecordStep, Recorded, RecordedStep, Recording, StartRecording,
};
use globset::GlobSet;
use serde_json::{Value, json};

use super::scene::Scene;
use super::{excerpt, feedback};
use crate::error::{self, Error, ErrorKind, Failed, Result};
use crate::path::RelPath;
use crate::platform::{self, Access};
use crate::store::Change;
use crate::trace::layout::{self, METADATA, SUMMARY};
use crate::trace::{Reference, companions, edit};
use crate::workspace::{Opened, View};
use crate::{describe, disk};

/// The note that holds the commit which a recording was started with, if any.
pub(super) const TOPIC: &str = "recording";
const KINDS: [&str; 6] =
    ["highlightRange", "openFile", "showDiff", "say", "sectionStart", "sectionEnd"];

pub(crate) fn start(opened: &Opened, request: &StartRecording) -> Result<Recording> {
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
    let ground = workspace.ground();
    let commit =
        request.commit_sha.as_deref().filter(|revision| !revision.is_empty()).map(|revision| {
            let commit = ground.git().and_then(|git| git.revision(revision));
            commit.map(|commit| commit.to_string()).ok_or_else(|| {
                Error::new(ErrorKind::NotFound, format!("git has no commit `{revision}` here"))
            })
        });
    let commit = commit.transpose()?;

    let (root, metadata) = (&workspace.root, path.sibling(METADATA));
    let place = path.prepare(root).cannot("create", &path.unchecked(root))?;
    let old = companions::read_beside(root, &metadata).cannot("read", &metadata.unchecked(root))?;
    let now = format!("{:.0}", jiff::Timestamp::now());
    let fields = [
        ("agent", request.agent.as_deref()),
        ("timestamp", Some(&*now)),
        ("commitSha", commit.as_deref()),
    ];
    let new = edit::set_fields(old.as_ref().map_or(b"{\n}\n", |old| &old.bytes), None, &fields)?;
    write(root, &metadata, &new)?;
    let create = || {
        platform::careful_open().append(true).create(true).open(&place)?;
        place
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(root))
            .try_for_each(|folder| File::open(folder)?.sync_all())
    };
    create().cannot("create", &place)?;
    // If the store cannot be written, each step's answer says so.
    let _ = workspace.amend(&*workspace.view(&path)?, Change::of(super::note(TOPIC, &commit)));
    Ok(Recording { name: name.clone(), path: path.to_string() })
}

pub(crate) fn step(
    opened: &Opened,
    request: &RecordStep,
    excluded: &GlobSet,
) -> Result<RecordedStep> {
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let view = workspace.view(&path)?;
    let kind = kind(request)?;
    let mut fields = vec![("title", json!(request.title)), ("narration", json!(request.narration))];
    let scene = KINDS[..3]
        .contains(&kind)
        .then(|| Scene::read(opened, &view, request, excluded))
        .transpose()?;
    fields.extend(scene.iter().flat_map(Scene::fields));
    fields.extend((!request.risks.is_empty()).then(|| ("risks", json!(request.risks))));
    let (addition, event) = view.file.extended(&workspace.root, &line(&view, kind, &fields))?;

    let mut code = None;
    if let Some(scene) = scene {
        let mut change = Change::of(feedback::shown(&event));
        let binding = scene.bind(&view, &event, &mut change)?;
        // Recording goes on with a store that cannot be written, and says so.
        let _ = workspace.amend(&view, change);
        let mut shown = excerpt::of(
            &view.ground,
            event.shows.as_ref().map_or("", Reference::name),
            &binding.shown,
            event.range,
        );
        shown.warnings.extend(describe::backlog_warning(&view.ground));
        code = Some(shown);
    }
    editing.append(&path, &addition)?;
    workspace.view(&path)?;
    Ok(RecordedStep { index: event.index, id: event.id.clone(), code })
}

pub(crate) fn end(opened: &Opened, request: &EndRecording) -> Result<Recorded> {
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    if let Some(summary) = request.summary.as_deref().filter(|summary| !summary.trim().is_empty()) {
        if layout::shares_folder(&workspace.root, &path) {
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
        editing.append(&path, &view.file.extended(&workspace.root, &line)?.0)?;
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
fn line(view: &View, kind: &str, fields: &[(&str, Value)]) -> String {
    let events = &view.file.events;
    let numbers = events.iter().filter_map(|event| event.id.strip_prefix('e')?.parse::<u32>().ok());
    let number = numbers.map(u64::from).fold(events.len() as u64, u64::max) + 1;
    let fields: String =
        fields.iter().map(|(name, value)| format!(",\"{name}\":{value}")).collect();
    format!("{{\"id\":\"e{number}\",\"type\":\"{kind}\"{fields}}}")
}
