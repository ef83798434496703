//! A trace as clients are told of it.

use std::path::Path;

use debrief_model::confidence::Confidence;
use debrief_model::digest::is_object_id;
use debrief_model::error::{Error, Result};
use debrief_model::path::RelPath;
use debrief_model::shown::{ShownSide, ShownStep};
use debrief_model::thread::{StepComments, StepThread, Threads};
use debrief_model::trace::narration::Pointer;
use debrief_model::trace::{Event, layout, narration};
use debrief_model::warning::{Code, Warning};
use debrief_proto::trace::{Explained, Section, Step, StepState, Trace, TraceInfo, TraceState};
use debrief_repo::resolve::Resolver;
use debrief_repo::trace_files::{PassedOver, companions};
use debrief_repo::view::TraceView;
use debrief_system::platform::Stamp;
use jiff::Timestamp;

use super::{Daemon, review, session, thread};
use crate::wire::ToWire;

pub(super) fn info(view: &TraceView) -> TraceInfo {
    info_among(view, &thread::store::open(&view.context))
}

/// `threads` is the worktree's open threads, which a list reads once for all its traces.
pub(super) fn info_among(view: &TraceView, threads: &Result<Threads>) -> TraceInfo {
    let resolver = Resolver::new(view);
    let shown = view.file.code_steps().filter_map(|event| resolver.show(event));
    let grades: Vec<_> = shown.map(|step| (step.confidence(), step.shown.is_pinned)).collect();
    let comments = StepComments::of(view, &on_trace(view, threads));
    summarise(view, &grades, &comments, threads.as_ref().err())
}

/// How much of its own change a trace explains, if that change is known.
pub(super) fn explained(daemon: &Daemon, view: &TraceView) -> Option<Explained> {
    let (explained_lines, lines) = review::explained(daemon, view)?;
    Some(Explained { lines, explained_lines })
}

/// Where the store's threads cannot be read, the trace's own comments are still shown.
pub(super) fn on_trace<'a>(view: &'a TraceView, threads: &Result<Threads>) -> Vec<StepThread<'a>> {
    threads.as_ref().unwrap_or(&Threads::default()).on_trace(&view.context.scope.workspace, view)
}

/// `grades` has each code step's confidence, and whether it is pinned.
fn summarise(
    view: &TraceView,
    grades: &[(Confidence, bool)],
    comments: &StepComments,
    threads_failure: Option<&Error>,
) -> TraceInfo {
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
    let events = &view.file.events;
    let is_step = |event: &Event| event.is_stop(comments.by_step.contains_key(&event.index));
    let own_title = view.companions.metadata.get("title").and_then(|title| title.as_str());
    let mut titles = own_title.into_iter().chain(events.iter().map(|event| &*event.title));
    let unread_threads = threads_failure.map(|error| {
        Warning::new(Code::Unreadable, format!("Some comments may be missing: {error}."))
    });
    TraceInfo {
        title: titles.find(|title| !title.trim().is_empty()).unwrap_or_default().to_owned(),
        has_own_title: own_title.is_some_and(|title| !title.trim().is_empty()),
        steps: events.iter().filter(|event| is_step(event)).count(),
        commit: commit.filter(|_| state != TraceState::Snapshot),
        state,
        unread: view.file.version().is_some_and(|version| view.manifest.read != Some(version)),
        suspect: count(Confidence::is_suspect),
        missing: count(Confidence::is_missing),
        problems: view.problems().count(),
        comments: comments.by_step.len() + comments.adrift,
        answered: comments.answered,
        warnings: Vec::from_iter(view.context.backlog_warning().into_iter().chain(unread_threads))
            .to_wire(),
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

/// The same for one that was never opened.
pub(super) fn passed_over(file: &PassedOver) -> TraceInfo {
    TraceInfo {
        name: file.path.clone(),
        path: file.path.clone(),
        modified: time_of(file.stamp),
        problems: 1,
        warnings: vec![file.warning().to_wire()],
        ..TraceInfo::default()
    }
}

pub(super) fn trace(daemon: &Daemon, view: &TraceView, resolver: &Resolver<'_>) -> Trace {
    let (mut steps, mut sections, mut open) =
        (Vec::new(), Vec::<Section>::new(), Vec::<usize>::new());
    let stored = thread::store::all(&view.context);
    let threads = on_trace(view, &stored);
    let (comments, mut grades) = (StepComments::of(view, &threads), Vec::new());
    let mut threads = threads.into_iter().peekable();
    for event in &view.file.events {
        if let Some(section) = open.pop_if(|_| event.kind == "sectionEnd") {
            sections[section].end = Some(event.index);
        }
        let shown = resolver.show(event);
        grades.extend(shown.as_ref().map(|step| (step.confidence(), step.shown.is_pinned)));
        let state = shown.as_ref().map(|shown| state(view, resolver, event, shown));
        let side = shown.as_ref().map(|it| &it.shown);
        let mut step = step(view, event, side, comments.by_step.get(&event.index).cloned());
        while let Some(own) = threads.next_if(|own| own.event.is_some_and(|it| it.key == event.key))
        {
            let address = Some(view.file.address(event));
            step.threads.push(thread::describe::thread(&own.thread, address, resolver));
        }
        steps.push(Step { depth: open.len(), state, ..step });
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
        info: TraceInfo {
            explained: explained(daemon, view),
            ..summarise(view, &grades, &comments, stored.as_ref().err())
        },
        summary: companions::summary(&view.context.root, &view.path),
        metadata: view.companions.metadata.clone(),
        session: session::author(view).map(session::describe),
        problems: view.problems().map(ToWire::to_wire).collect(),
        steps,
        sections,
    }
}

fn named(path: &RelPath, stamp: Option<Stamp>) -> TraceInfo {
    TraceInfo {
        name: layout::name(path),
        path: path.to_string(),
        modified: time_of(stamp),
        ..TraceInfo::default()
    }
}

fn time_of(stamp: Option<Stamp>) -> String {
    let modified = stamp.and_then(|stamp| Timestamp::from_nanosecond(stamp.modified.into()).ok());
    modified.unwrap_or_default().to_string()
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
