//! Live recording. A step is bound to the very text that it was checked against, and only then
//! appended, so no file time has to prove anything.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use debrief_proto::agent::{
    EndRecording, RecordStep, Recorded, RecordedStep, Recording, StartRecording,
};
use debrief_proto::resolve::Range;
use globset::GlobSet;
use serde_json::{Value, json};

use super::{excerpt, feedback, quote};
use crate::bind::{self, Basis, Binding, Decision};
use crate::error::{self, Error, ErrorKind, Failed, Result};
use crate::path::RelPath;
use crate::platform::{self, Access};
use crate::store::{Change, Record};
use crate::text::{Flaw, Text};
use crate::trace::layout::{self, METADATA, SUMMARY};
use crate::trace::{Event, Reference, Target, companions, edit};
use crate::workspace::{Opened, View};
use crate::{describe, disk, source};

/// The note that holds the commit which a recording was started with, if any.
const TOPIC: &str = "recording";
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

/// The code that a new step shows.
struct Scene {
    left: Option<(Reference, Decision)>,
    shown: (Reference, Decision),
    range: Option<Range>,
}

impl Scene {
    fn read(
        opened: &Opened,
        view: &View,
        request: &RecordStep,
        excluded: &GlobSet,
    ) -> Result<Self> {
        let root = &view.ground.root;
        let started_with = view.manifest.notes::<Option<String>>(TOPIC).next_back().flatten();
        let commit = view
            .companions
            .commit
            .as_ref()
            .map(|claim| &*claim.commit)
            .filter(|commit| Some(*commit) == started_with.as_deref());
        let side = |written: &str| {
            let reference = Reference::parse(written, root);
            let decision = fetch(view, &reference, commit, excluded);
            (reference, decision)
        };
        let file = request.path.as_deref().unwrap_or_default();
        // An agent in a subfolder may count from there or from the root.
        let near = opened.folder.join(file.replace('\\', "/"));
        let file = if near.exists() || !root.join(file).exists() {
            near.to_string_lossy()
        } else {
            file.into()
        };
        let mut shown = side(&request.right.clone().unwrap_or_else(|| format!("workspace:{file}")));
        let mut left = request.left.as_deref().map(side);
        if let Some((_, left)) = &mut left {
            bind::allow_absence(left, &shown.1);
            bind::allow_absence(&mut shown.1, left);
        }
        left.as_ref().map(text).transpose()?;
        let content = text(&shown)?;
        let label = match &shown.1.commit {
            Some(commit) => format!("{}@{}", shown.0.name(), crate::resolve::short(commit)),
            None => shown.0.name().to_owned(),
        };
        let range = match &request.quote {
            Some(quote) => Some(quote::find(&content, &label, quote, request.range)?),
            None => request.range.map(|range| fitting(range, &content, &label)).transpose()?,
        };
        Ok(Self { left, shown, range })
    }

    fn fields(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let written = |(reference, _): &(Reference, Decision)| {
            format!("{}{}", reference.target, reference.name())
        };
        let sides = self.left.as_ref().map(|left| {
            ("metadata", json!({"diffRef": {"left": written(left), "right": written(&self.shown)}}))
        });
        [
            Some(("filePath", json!(self.shown.0.name()))),
            self.range.map(|range| ("range", json!(range))),
            sides,
        ]
        .into_iter()
        .flatten()
    }

    /// Adds the step's binding to `change`, unless it has one that shows the same.
    fn bind(self, view: &View, event: &Event, change: &mut Change) -> Result<Arc<Binding>> {
        if let Some(earlier) = view.binding(event) {
            let is_same = |side: &bind::Side, (_, new): &(Reference, Decision), range| {
                let old = side.text().ok().and_then(|id| view.ground.store.text(id).ok());
                old.zip(new.text.as_ref().ok()).is_some_and(|(old, new)| old.agrees(new, range))
            };
            let has_same_left = earlier
                .left
                .as_ref()
                .zip(self.left.as_ref())
                .is_none_or(|(old, new)| is_same(old, new, None));
            if earlier.range.is_none()
                && has_same_left
                && is_same(&earlier.shown, &self.shown, self.range)
            {
                return Ok(earlier.clone());
            }
            return Err(Error::new(
                ErrorKind::Refused,
                "an earlier version of this trace had the very same step, on other code",
            )
            .hint("Change its title or narration."));
        }
        let mut record =
            |(reference, decision): (Reference, Decision)| decision.record(reference.path, change);
        let binding = Arc::new(Binding {
            key: event.key,
            alias: event.alias,
            anchor: event.anchor,
            replaces: None,
            saved: view.ground.clock().unwrap_or(view.stamp.modified),
            left: self.left.map(&mut record),
            shown: record(self.shown),
            range: None,
        });
        change.records.push(Record::Bind(binding.clone()));
        Ok(binding)
    }
}

/// What a reference means now, in a recording of `commit` or of the working files.
fn fetch(view: &View, reference: &Reference, commit: Option<&str>, excluded: &GlobSet) -> Decision {
    let root = &view.ground.root;
    let flawed = |flaw| Decision::new(Err(flaw), Basis::Unchanged);
    let (path, revision, basis) = match (&reference.path, &reference.target, commit) {
        (None, ..) => return flawed(Flaw::Outside),
        (Some(path), ..) if source::is_excluded(root, path, excluded) => {
            return flawed(Flaw::Excluded);
        }
        (Some(path), Target::Revision(revision), _) => (path, revision.as_str(), Basis::Revision),
        (Some(path), _, Some(commit)) => (path, commit, Basis::Commit),
        (Some(path), _, None) => {
            let reading = source::read(root, path);
            return Decision::new(
                reading.text,
                if reading.times.unsteady { Basis::Newer } else { Basis::Unchanged },
            );
        }
    };
    let found = view.ground.git().and_then(|git| {
        git.revision(revision).map(|commit| Decision::new(git.file(commit, path), basis).at(commit))
    });
    found.unwrap_or_else(|| flawed(Flaw::UnknownRevision))
}

fn text((reference, decision): &(Reference, Decision)) -> Result<Arc<Text>> {
    if reference.target == Target::Snapshot {
        return Err(Error::new(ErrorKind::BadInput, "a recorded step cannot name `snapshot:`")
            .hint("Use git:REV:PATH or workspace:PATH."));
    }
    decision.text.clone().map_err(|flaw| {
        Error::new(ErrorKind::BadInput, format!("{} {}", reference.name(), flaw.predicate()))
    })
}

fn fitting(range: Range, text: &Text, label: &str) -> Result<Range> {
    let Range { start_line, end_line, .. } = range;
    let fault = match start_line {
        0 => "lines count from 1".to_owned(),
        _ if end_line < start_line => {
            format!("the last line, {end_line}, is before the first, {start_line}")
        }
        _ if text.holds(Some(range)) => return Ok(range),
        _ => format!(
            "lines {start_line}-{end_line} are past the end of {label}, which has {} lines",
            text.line_count()
        ),
    };
    Err(Error::new(ErrorKind::BadInput, fault)
        .hint("Quote the code instead, and the lines are counted for you."))
}
