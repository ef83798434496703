//! `diff`, `diff.trace` and `diff.refs`: comparing the versions of a source.

mod refs;

use std::collections::{BTreeMap, HashMap};

use debrief_model::diff::{self, Hunk, endings, patch};
use debrief_model::error::Result;
use debrief_model::shown::{Fate, ShownSide, Source};
use debrief_model::text::Text;
use debrief_model::trace::{Event, SideRole};
use debrief_model::warning::{self, Code, Warning};
use debrief_proto::diff::{Diff, DiffSide, DiffStep, DiffTrace, FileDiff, TraceDiff};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;

use super::Call;
use super::resolve::{require_code, uri};
use crate::wire::ToWire;
pub(crate) use refs::diff_refs;

/// How much of a diff is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Hunks,
    /// Both files too, and a patch.
    Whole,
}

pub(crate) fn diff(call: &Call<'_>, request: Diff) -> Result<FileDiff> {
    let (view, event) = call.open(&request.workspace)?.step(&request.trace, &request.step)?;
    of_step(&view, &Resolver::new(&view), &event, Detail::Whole)
}

/// The frozen sides of a diff step, or authored against workspace for any other.
pub(super) fn of_step(
    view: &TraceView,
    resolver: &Resolver<'_>,
    event: &Event,
    detail: Detail,
) -> Result<FileDiff> {
    let shown = require_code(view, resolver, event)?;
    let (working, step) = against_workspace(resolver, event, &shown.shown);
    Ok(match shown.left {
        Some(left) => compare(&view.context, left, shown.shown, shown.hunks, vec![step], detail),
        None => compare(&view.context, shown.shown, working, None, vec![step], detail),
    })
}

/// Each authored version of each file, against its working file.
pub(crate) fn diff_trace(call: &Call<'_>, request: DiffTrace) -> Result<TraceDiff> {
    let view = call.open(&request.workspace)?.view(Some(&request.trace))?;
    let resolver = Resolver::new(&view);
    let mut groups: Vec<(ShownSide, ShownSide, Vec<DiffStep>)> = Vec::new();
    let (mut positions, mut newest) = (HashMap::new(), BTreeMap::new());
    for event in view.file.code_steps() {
        let authored = resolver.show(event).map(|step| step.shown);
        let Some(authored) = authored.filter(|side| !side.reference.is_revision()) else {
            continue;
        };
        let (working, step) = against_workspace(&resolver, event, &authored);
        let (name, text) =
            (authored.name().to_owned(), authored.known_text().map(|text| text.id()));
        let position = *positions.entry((name.clone(), text)).or_insert(groups.len());
        if text.is_some() && !authored.is_partial() {
            newest.insert(name, position);
        }
        match groups.get_mut(position) {
            Some((first, _, steps)) => {
                first.share_doubts(authored);
                steps.push(step);
            }
            None => groups.push((authored, working, vec![step])),
        }
    }
    let (mut files, total) = (Vec::new(), groups.len());
    for (left, right, steps) in groups {
        call.advance("Comparing files", files.len(), total)?;
        files.push(compare(&view.context, left, right, None, steps, Detail::Whole));
    }
    Ok(TraceDiff {
        patch: newest.values().map(|position| &*files[*position].patch).collect(),
        files,
    })
}

/// A step's working file, and what became of its lines there.
fn against_workspace(
    resolver: &Resolver<'_>,
    event: &Event,
    authored: &ShownSide,
) -> (ShownSide, DiffStep) {
    let (text, lines_changed) =
        (authored.working_text(resolver), authored.drift(resolver).lines_changed);
    let fate = authored.fate(event, resolver);
    let moved_to = match &fate {
        Fate::Moved(to) if Some(&to.path) == authored.reference.path.as_ref() => to.placement.range,
        _ => None,
    };
    let step = DiffStep {
        index: event.index,
        id: event.id.clone(),
        range: authored.range.to_wire(),
        lines_changed,
        moved_to: moved_to.to_wire(),
        since: fate.remark(authored).to_wire(),
    };
    let mut working = ShownSide::of_file(&authored.reference, text, None);
    if working.is_absent()
        && authored.known_text().is_some()
        && !authored.is_absent()
        && event.left.is_none()
    {
        let message =
            format!("{} is gone from the workspace: it was deleted or moved.", authored.name());
        working.warnings.push(Warning::new(Code::FileGone, message));
    }
    (working, step)
}

/// Where a side is not known whole, there are no hunks but the `frozen` ones: its warnings say why.
fn compare(
    context: &WorkspaceContext,
    left: ShownSide,
    right: ShownSide,
    frozen: Option<Vec<Hunk>>,
    steps: Vec<DiffStep>,
    detail: Detail,
) -> FileDiff {
    let [old_text, new_text] = [&left, &right]
        .map(|side| side.known_text().filter(|_| !side.is_absent()).cloned().unwrap_or_default());
    let whole =
        |make: &dyn Fn() -> String| if detail == Detail::Whole { make() } else { String::new() };
    let with_text = |side, text: &Text| DiffSide {
        content: whole(&|| text.content().to_owned()),
        ..describe(context, side)
    };
    let mut answer = FileDiff {
        left: with_text(&left, &old_text),
        right: with_text(&right, &new_text),
        lines_changed: steps.iter().any(|step| step.lines_changed),
        steps,
        ..FileDiff::default()
    };
    let is_known = !left.confidence().is_missing() && !right.confidence().is_missing();
    let is_partial = left.is_partial() || right.is_partial();
    let is_own_diff = left.role == SideRole::Left;
    let mut warnings = left.warnings;
    warning::add_new(&mut warnings, right.warnings.into_iter().chain(context.backlog_warning()));
    answer.warnings = warnings.to_wire();
    if !is_known || (is_partial && frozen.is_none()) {
        return answer;
    }
    // Like git's own patches, it then applies from any folder that is above the file.
    let prefix = context.repository.as_ref().map_or("", |repository| &repository.location.prefix);
    let (left, right) = (old_text.content(), new_text.content());
    let [old, new] =
        [(&answer.left, left), (&answer.right, right)].map(|(side, content)| patch::File {
            path: format!("{prefix}{}", side.path),
            content: side.exists.then_some(content),
        });
    (answer.patch, answer.hunks) = match frozen {
        Some(hunks) => (whole(&|| patch::of_hunks(&old, &new, &hunks)), hunks.to_wire()),
        None => {
            let changes = diff::of_texts(&old_text, &new_text);
            // Between a snapshot and its working file, a checkout's line endings are no news.
            let notes = endings::notes(&answer.right.path, left, right).into_iter();
            let notes = notes.filter(|note| is_own_diff || note.code == Code::FinalNewline);
            answer.warnings.extend(notes.map(ToWire::to_wire));
            let hunks = diff::hunks(left, right, &changes).to_wire();
            (whole(&|| patch::write(&old, &new, &changes)), hunks)
        }
    };
    answer
}

fn describe(context: &WorkspaceContext, side: &ShownSide) -> DiffSide {
    let label = match side.source {
        _ if side.confidence().is_missing() => "Unknown".to_owned(),
        // Two of these stand side by side, so this one is kept short.
        Source::Snapshot if !side.is_partial() => "Snapshot".to_owned(),
        _ => side.origin(),
    };
    DiffSide {
        label,
        source: side.source.to_wire(),
        confidence: side.confidence().to_wire(),
        uri: uri(&context.root, side),
        path: side.name().to_owned(),
        exists: side.known_text().is_some() && !side.is_absent(),
        content: String::new(),
        partial: side.is_partial(),
        known: side.known.clone().unwrap_or_default().to_wire(),
    }
}
