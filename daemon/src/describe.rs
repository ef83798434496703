//! A trace as clients are told of it.

use std::path::Path;

use debrief_proto::Warning;
use debrief_proto::resolve::{Confidence, Mode};
use debrief_proto::trace::{Problem, Section, Step, StepState, Trace, TraceInfo, TraceState};
use jiff::Timestamp;

use crate::agent::{session, threads};
use crate::bind::Hand;
use crate::error::Error;
use crate::path::RelPath;
use crate::platform::Stamp;
use crate::resolve::Resolver;
use crate::trace::{Event, companions, layout, narration};
use crate::workspace::{Ground, View};

pub(crate) fn info(view: &View) -> TraceInfo {
    let resolver = Resolver::new(view);
    let grades: Vec<_> = view.file.code_steps().map(|event| resolver.grade(event)).collect();
    let count = |wanted| grades.iter().filter(|(confidence, _)| *confidence == wanted).count();
    let pin = view
        .companions
        .pin
        .as_ref()
        .and_then(|pin| pin.commit.clone())
        .filter(|commit| crate::git::is_object_id(commit));
    let commit = view.companions.commit.as_ref().map(|claim| claim.commit.clone()).or(pin);
    let state = match grades.iter().filter(|(_, is_pinned)| *is_pinned).count() {
        0 if commit.is_none() || !grades.is_empty() => TraceState::Snapshot,
        pinned if pinned == grades.len() => TraceState::Pinned,
        _ => TraceState::PartlyPinned,
    };
    let (events, comments) = (&view.file.events, threads::shown(view));
    let is_step = |event: &Event| !event.is_bare_mark() || comments.contains_key(&event.index);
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
        suspect: count(Confidence::Suspect),
        missing: count(Confidence::Missing),
        problems: problems(view).count(),
        comments: comments.len(),
        warnings: backlog_warning(&view.ground).into_iter().collect(),
        ..named(&view.path, Some(view.stamp))
    }
}

/// A trace that cannot be read or bound, for a list that goes on without it.
pub(crate) fn unreadable(root: &Path, path: &RelPath, error: &Error) -> TraceInfo {
    let message =
        [&error.cause].into_iter().chain(&error.hint).cloned().collect::<Vec<_>>().join(". ");
    TraceInfo {
        problems: 1,
        warnings: vec![Warning::new("unreadable", message)],
        ..named(path, Stamp::at(&path.unchecked(root)))
    }
}

pub(crate) fn trace(view: &View) -> Trace {
    let resolver = Resolver::new(view);
    let (mut steps, mut sections, mut open) =
        (Vec::new(), Vec::<Section>::new(), Vec::<usize>::new());
    let mut comments = threads::shown(view);
    for event in &view.file.events {
        if let Some(section) = open.pop_if(|_| event.kind == "sectionEnd") {
            sections[section].end = Some(event.index);
        }
        steps.push(step(&resolver, event, open.len(), comments.remove(&event.index)));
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
        workspace: view.ground.root.display().to_string(),
        info: info(view),
        summary: companions::summary(&view.ground.root, &view.path),
        metadata: view.companions.metadata.clone(),
        session: session::author(view).map(Into::into),
        problems: problems(view).collect(),
        steps,
        sections,
    }
}

/// The lines of the trace, and the files beside it, that could not be read in full.
pub(crate) fn problems(view: &View) -> impl Iterator<Item = Problem> {
    let lines = view.file.problems.iter().map(|problem| (problem.line, &problem.message));
    let mut own: Vec<_> = lines
        .chain(
            view.file.events.iter().filter_map(|event| Some((event.line, event.fault.as_ref()?))),
        )
        .collect();
    own.sort();
    let own = own.into_iter().map(|(line, message)| Problem {
        file: view.path.to_string(),
        line,
        message: message.clone(),
    });
    own.chain(view.companions.problems.iter().cloned())
}

/// Says so if some captures are only in memory.
pub(crate) fn backlog_warning(ground: &Ground) -> Option<Warning> {
    let error = ground.store.failure()?;
    Some(Warning::new(
        "not-durable",
        format!("Captures are only in memory, and end with the daemon: {error}."),
    ))
}

/// What is wrong with a workspace's store, repository or `.debrief/`.
pub(crate) fn ground_warnings(ground: &Ground) -> Vec<Warning> {
    let store = ground
        .store
        .folder
        .check_format()
        .err()
        .map(|error| Warning::new("store-unusable", error.to_string()));
    let git = ground
        .repository
        .as_ref()
        .and_then(|repository| repository.open().err())
        .map(|error| Warning::new("git-unusable", error.to_string()));
    let link =
        ground.root.join(layout::DEBRIEF).is_symlink().then(|| {
            Warning::new("symlink", ".debrief is a symlink, which Debrief does not follow.")
        });
    [backlog_warning(ground), store, git, link].into_iter().flatten().collect()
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

fn step(resolver: &Resolver<'_>, event: &Event, depth: usize, comment: Option<String>) -> Step {
    let (text, pointers) = narration::split(&event.narration);
    let answer = event
        .shows
        .as_ref()
        .and_then(|_| resolver.state(event, Mode::Authored).ok())
        .map(|(_, answer)| answer);
    let range = answer.as_ref().map_or(event.range, |answer| answer.range);
    let state = answer.map(|answer| {
        // A diff is only as good as both its sides.
        let left = event.left.as_ref().map(|left| resolver.authored(event, Hand::Left, left));
        let mut state = StepState {
            source: answer.source,
            confidence: left
                .as_ref()
                .map_or(answer.confidence, |left| left.confidence.max(answer.confidence)),
            commit: answer.commit,
            workspace_differs: answer.workspace_differs,
            lines_changed: answer.lines_changed,
            warnings: answer.warnings,
        };
        let more: Vec<_> = left
            .into_iter()
            .flat_map(|left| left.warnings)
            .filter(|warning| !state.warnings.contains(warning))
            .collect();
        state.warnings.extend(more);
        state
    });
    Step {
        index: event.index,
        id: event.id.clone(),
        kind: event.kind.clone(),
        line: event.line,
        title: event.title.clone(),
        narration: event.narration.clone(),
        path: event.shows.as_ref().map(|reference| reference.name().to_owned()),
        comment,
        risks: event.risks.clone(),
        extra: event
            .extra
            .iter()
            .filter_map(|(name, value)| {
                Some((name.clone(), serde_json::from_str(value.get()).ok()?))
            })
            .collect(),
        depth,
        text,
        pointers,
        range,
        state,
    }
}
