//! A trace as clients are told of it.

use std::path::Path;

use debrief_model::comments;
use debrief_model::confidence::Confidence;
use debrief_model::digest::is_object_id;
use debrief_model::error::Error;
use debrief_model::path::RelPath;
use debrief_model::shown::{ShownSide, ShownStep};
use debrief_model::trace::narration::Pointer;
use debrief_model::trace::{Event, layout, narration};
use debrief_model::warning::{Code, Warning};
use debrief_proto::trace::{Section, Step, StepState, Trace, TraceInfo, TraceState};
use debrief_repo::resolve::Resolver;
use debrief_repo::trace_files::companions;
use debrief_repo::view::TraceView;
use debrief_system::platform::Stamp;
use jiff::Timestamp;

use super::session;
use crate::wire::ToWire;

pub(super) fn info(view: &TraceView) -> TraceInfo {
    let resolver = Resolver::new(view);
    let shown = view.file.code_steps().filter_map(|event| resolver.show(event));
    summarise(
        view,
        &shown.map(|step| (step.confidence(), step.shown.is_pinned)).collect::<Vec<_>>(),
    )
}

/// `grades` has each code step's confidence, and whether it is pinned.
fn summarise(view: &TraceView, grades: &[(Confidence, bool)]) -> TraceInfo {
    let count = |is: fn(Confidence) -> bool| grades.iter().filter(|grade| is(grade.0)).count();
    let pin = view
        .companions
        .pin
        .as_ref()
        .and_then(|pin| pin.commit.clone())
        .filter(|commit| is_object_id(commit));
    let commit = view.companions.commit.as_ref().map(|claim| claim.commit.clone()).or(pin);
    let state = match grades.iter().filter(|(_, is_pinned)| *is_pinned).count() {
        0 if commit.is_none() || !grades.is_empty() => TraceState::Snapshot,
        pinned if pinned == grades.len() => TraceState::Pinned,
        _ => TraceState::PartlyPinned,
    };
    let (events, comments) = (&view.file.events, comments::by_step(view));
    let is_step = |event: &Event| event.is_stop(comments.contains_key(&event.index));
    TraceInfo {
        title: events
            .iter()
            .map(|event| &event.title)
            .find(|title| !title.trim().is_empty())
            .cloned()
            .unwrap_or_default(),
        steps: events.iter().filter(|event| is_step(event)).count(),
        commit: commit.filter(|_| state != TraceState::Snapshot),
        state,
        unread: view.file.version().is_some_and(|version| view.manifest.read != Some(version)),
        suspect: count(Confidence::is_suspect),
        missing: count(Confidence::is_missing),
        problems: view.problems().count(),
        comments: comments.len(),
        warnings: Vec::from_iter(view.context.backlog_warning().to_wire()),
        ..named(&view.path, Some(view.stamp))
    }
}

/// A trace that cannot be read or bound, for a list that goes on without it.
pub(super) fn unreadable(root: &Path, path: &RelPath, error: &Error) -> TraceInfo {
    TraceInfo {
        problems: 1,
        warnings: vec![Warning::new(Code::Unreadable, error.with_hint_appended()).to_wire()],
        ..named(path, Stamp::at(&path.unchecked(root)))
    }
}

pub(super) fn trace(view: &TraceView) -> Trace {
    let resolver = Resolver::new(view);
    let (mut steps, mut sections, mut open) =
        (Vec::new(), Vec::<Section>::new(), Vec::<usize>::new());
    let (mut comments, mut grades) = (comments::by_step(view), Vec::new());
    for event in &view.file.events {
        if let Some(section) = open.pop_if(|_| event.kind == "sectionEnd") {
            sections[section].end = Some(event.index);
        }
        let shown = resolver.show(event);
        grades.extend(shown.as_ref().map(|step| (step.confidence(), step.shown.is_pinned)));
        let state = shown.as_ref().map(|shown| state(view, &resolver, event, shown));
        let (side, comment) = (shown.as_ref().map(|it| &it.shown), comments.remove(&event.index));
        steps.push(Step { depth: open.len(), state, ..step(view, event, side, comment) });
        if event.kind == "sectionStart" {
            sections.push(Section {
                title: event.title.clone(),
                start: event.index,
                end: None,
                depth: open.len(),
            });
            open.push(sections.len() - 1);
        }
    }
    Trace {
        workspace: view.context.root.display().to_string(),
        info: summarise(view, &grades),
        summary: companions::summary(&view.context.root, &view.path),
        metadata: view.companions.metadata.clone(),
        session: session::author(view).map(session::describe),
        problems: view.problems().map(ToWire::to_wire).collect(),
        steps,
        sections,
    }
}

fn named(path: &RelPath, stamp: Option<Stamp>) -> TraceInfo {
    let modified = stamp
        .and_then(|stamp| Timestamp::from_nanosecond(stamp.modified.into()).ok())
        .unwrap_or_default();
    TraceInfo {
        name: layout::name(path),
        path: path.to_string(),
        modified: modified.to_string(),
        ..TraceInfo::default()
    }
}

fn state(view: &TraceView, resolver: &Resolver<'_>, event: &Event, step: &ShownStep) -> StepState {
    let (drift, mut warnings) = (step.shown.drift(resolver), step.warnings());
    warnings.extend(view.context.backlog_warning());
    StepState {
        source: step.shown.source.to_wire(),
        confidence: step.confidence().to_wire(),
        commit: step.shown.commit.clone(),
        workspace_differs: drift.file_differs,
        lines_changed: drift.lines_changed,
        warnings: warnings.to_wire(),
        origin: step.shown.origin(),
        partial: step.shown.is_partial(),
        since: step.shown.fate(event, resolver).remark(&step.shown).to_wire(),
    }
}

fn step(
    view: &TraceView,
    event: &Event,
    side: Option<&ShownSide>,
    comment: Option<String>,
) -> Step {
    let (text, pointers) = narration::split(&event.narration);
    let range = side.map_or(event.range, |side| side.range);
    let moved = |pointer: Pointer| match side {
        Some(side) => Some(Pointer { line: side.pointers.line_of(pointer.line)?, ..pointer }),
        None => Some(pointer),
    };
    let pointers: Vec<_> = pointers.into_iter().filter_map(moved).collect();
    Step {
        index: event.index,
        id: event.id.clone(),
        identity: view.identity(event).to_string(),
        label: event.label(range),
        stop: event.is_stop(comment.is_some()),
        kind: event.kind.clone(),
        line: event.line,
        title: event.title.clone(),
        narration: event.narration.clone(),
        path: side.map(|side| side.name().to_owned()),
        comment,
        threads: Vec::new(),
        risks: event.risks.clone().to_wire(),
        extra: event
            .extra
            .iter()
            .filter_map(|(name, value)| {
                Some((name.clone(), serde_json::from_str(value.get()).ok()?))
            })
            .collect(),
        text,
        pointers: pointers.to_wire(),
        range: range.to_wire(),
        ..Step::default()
    }
}
