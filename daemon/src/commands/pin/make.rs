//! `pin` and `pin.preview`.

use std::sync::Arc;

use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::pin_file::{PinFile, PinnedStep};
use debrief_model::shown::Fate;
use debrief_model::trace::layout;
use debrief_model::warning::{Code, Warning};
use debrief_model::words::{count, short};
use debrief_proto::share::{
    Pin, PinAction, PinPreview, Pinned, PreviewPin, PreviewedStep, PublishedLine,
};
use debrief_repo::git::{Git, Ignores, ObjectId};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use debrief_system::platform::Stamp;
use globset::GlobSet;

use super::fit::{Fit, PinChecker};
use super::plan::{Options, Plan, PlannedStep};
use super::refusal::listed;
use super::write::Edits;
use crate::capture::OpenedWorkspace;
use crate::commands::Call;
use crate::wire::ToWire;

/// The fields that capture writes.
const CAPTURED: [&str; 3] = ["profile", "sourceKind", "snapshotsDir"];

pub(crate) fn pin(call: &Call<'_>, request: Pin) -> Result<Pinned> {
    let (opened, excluded) = (call.open(&request.workspace)?, call.daemon.config.excluded());
    let (workspace, view) = (&opened.workspace, &*captured(&opened, request.trace.as_deref())?);
    let (git, resolver, revision) =
        (&view.context.require_git()?, Resolver::new(view), request.commit.as_deref());
    let checker = PinChecker::new(view, &resolver, git, &excluded);
    let plan = Plan::make(view, &checker, git.require(revision)?, Some(call))?;
    let changed = uncommitted(git, plan.commit, revision)?;
    if !changed.is_empty() {
        return Err(dirty_tree(&plan, changed));
    }
    let options =
        Options { follow: request.follow, embed: request.embed, partial: request.partial };
    if request.previewed.is_some_and(|shown| shown != seal(&previewed_steps(&plan))) {
        let cause = format!("{} or its code has changed since the question was asked", view.name());
        return Err(Error::new(ErrorKind::Refused, cause).hint("Pin it again."));
    }
    if !plan.is_allowed(options) {
        return Err(plan.refusal(options, revision, &checker));
    }

    let (id, steps) = (plan.commit.to_string(), plan.entries(options, &checker));
    let mut edits = Edits::new(view);
    // In this order, the trace is never left with a `commitSha` that no pin file vouches for.
    edits.pin_file(&PinFile { commit: Some(id.clone()), steps, ..PinFile::default() })?;
    edits.claim(&id)?;
    edits.apply(workspace)?;

    let ids = |is: &dyn Fn(&PlannedStep<'_>) -> bool| -> Vec<_> {
        plan.steps
            .iter()
            .filter(|step| is(step))
            .map(|step| step.candidate.event.id.clone())
            .collect()
    };
    let unpinned = || plan.steps.iter().filter(|step| step.entry(options).is_none());
    let skipped: Vec<_> = unpinned()
        .filter(|step| step.earlier.is_none())
        .map(|step| step.finding(view, &id))
        .collect();
    let kept = ids(&|step| step.entry(options).is_none() && step.earlier.is_some());
    let bare = ids(&|step| step.entry(options).is_some_and(|entry| !entry.has_excerpt()));
    let exists = |file: &RelPath| Stamp::at(&file.unchecked(&view.context.root)).is_some();
    let files: Vec<_> = [view.path.clone()]
        .into_iter()
        .chain(layout::files_beside(&view.path))
        .filter(exists)
        .collect();
    let mut ignores = Ignores::new(&view.context.root);
    let ignored = files.iter().find(|file| ignores.covers(file));
    let is_sparse = git.location.git_dir.join("info/sparse-checkout").exists();
    let add_options = ignored.map(|_| "-f").into_iter().chain(is_sparse.then_some("--sparse"));
    Ok(Pinned {
        workspace: workspace.label(),
        name: view.name(),
        path: view.path.to_string(),
        pinned: plan.steps.len() - skipped.len(),
        followed: ids(&|step| options.follow && matches!(step.fit, Fit::Moved(_))),
        embedded: ids(&|step| options.embed && matches!(step.fit, Fit::Changed(Some(_), _))),
        warnings: warnings(&plan, git, ignored, kept, bare).to_wire(),
        add_options: add_options.map(str::to_owned).collect(),
        files: files.iter().map(RelPath::to_string).collect(),
        commit: id,
        skipped,
    })
}

pub(crate) fn preview(call: &Call<'_>, request: PreviewPin) -> Result<PinPreview> {
    let (opened, excluded) = (call.open(&request.workspace)?, call.daemon.config.excluded());
    let view = &*opened.view(request.trace.as_deref())?;
    let (git, resolver, revision) =
        (&view.context.require_git()?, Resolver::new(view), request.commit.as_deref());
    let checker = PinChecker::new(view, &resolver, git, &excluded);
    let plan = Plan::make(view, &checker, git.require(revision)?, Some(call))?;
    let changed = uncommitted(git, plan.commit, revision)?;
    // Committing is then the answer, and not publishing the same lines a second way.
    let awaits_commit = |step: &PlannedStep<'_>| {
        let (event, side) = (step.candidate.event, &step.candidate.step.shown);
        matches!(step.fit, Fit::Changed(..))
            && changed.iter().any(|file| file == side.name())
            && matches!(side.fate(event, &resolver), Fate::InPlace | Fate::Moved(_))
    };
    if plan.steps.iter().any(awaits_commit) {
        return Err(dirty_tree(&plan, changed));
    }
    let options =
        plan.needs().ok_or_else(|| plan.refusal(Options::default(), revision, &checker))?;
    let (steps, commit) = (previewed_steps(&plan), plan.commit.to_string());
    let number = |action| steps.iter().filter(|step| step.action == action).count();
    let effects = [
        (number(PinAction::Follow), "following", " to where the lines have moved"),
        (number(PinAction::Embed), "publishing the text of", ""),
        (number(PinAction::Skip), "leaving out", ""),
    ];
    let effects = effects.into_iter().filter(|(number, ..)| *number > 0);
    let effects =
        effects.map(|(number, verb, rest)| format!(", {verb} {}{rest}", count(number, "step")));
    let without = (!changed.is_empty()).then(|| ", without the uncommitted changes".to_owned());
    let effects: String = effects.chain(without).collect();
    Ok(PinPreview {
        name: view.name(),
        matching: plan.steps.len() - steps.len(),
        question: (!effects.is_empty())
            .then(|| format!("Pin {} to {}{effects}?", view.name(), short(&commit))),
        uncommitted: listed(changed.into_iter()),
        pin: Pin {
            workspace: opened.workspace.label(),
            trace: Some(view.path.to_string()),
            commit: Some(commit.clone()),
            follow: options.follow,
            embed: options.embed,
            partial: options.partial,
            previewed: Some(seal(&steps)),
        },
        commit,
        steps,
    })
}

/// The command that pins as much of a trace as can be pinned to HEAD, whatever the tree holds.
pub(in crate::commands) fn working_command<'a>(
    view: &'a TraceView,
    resolver: &'a Resolver<'a>,
    excluded: &'a GlobSet,
) -> Option<String> {
    let git = resolver.git()?;
    let checker = PinChecker::new(view, resolver, git, excluded);
    Plan::make(view, &checker, git.head()?, None).ok()?.command(Some("HEAD"))
}

fn captured(opened: &OpenedWorkspace, trace: Option<&str>) -> Result<Arc<TraceView>> {
    let (workspace, view) = (&opened.workspace, opened.view(trace)?);
    if CAPTURED.iter().all(|field| view.companions.metadata.contains_key(*field)) {
        // A pin stands without them.
        workspace.write_fingerprints(&view.path);
        return Ok(view);
    }
    // Capture adds nothing to a pinned trace's metadata, so it goes first. A store that cannot
    // be written is no reason to keep the text out of git as well.
    workspace.capture(&view.path).or_else(|_| workspace.view(&view.path))
}

/// The tracked files that have changes, from the workspace's root. None count if a revision is named.
fn uncommitted(git: &Git<'_>, head: ObjectId, named: Option<&str>) -> Result<Vec<String>> {
    if named.is_some() {
        return Ok(Vec::new());
    }
    let prefix = &git.location.prefix;
    let from_workspace = |path: String| match path.strip_prefix(prefix) {
        Some(inside) => inside.to_owned(),
        None => "../".repeat(prefix.matches('/').count()) + &path,
    };
    Ok(git.changed_files(head)?.into_iter().map(from_workspace).collect())
}

fn dirty_tree(plan: &Plan<'_>, changed: Vec<String>) -> Error {
    let cause = "To pin, commit your changes so this trace matches a stable git version.";
    let publishes = plan.needs().is_some_and(|needs| needs.embed);
    let effect = if publishes { ", and publishes the lines that no commit has" } else { "" };
    let hint = plan.command(Some("HEAD")).map(|command| {
        format!(
            "If the trace is not about these changes, `{command}` pins it without them{effect}."
        )
    });
    Error { hint, ..Error::new(ErrorKind::DirtyTree, cause).details(listed(changed.into_iter())) }
}

fn previewed_steps(plan: &Plan<'_>) -> Vec<PreviewedStep> {
    let commit = plan.commit.to_string();
    let describe = |step: &PlannedStep<'_>| {
        let (action, published) = match &step.fit {
            Fit::InPlace(_) => return None,
            Fit::Moved(_) => (PinAction::Follow, Vec::new()),
            Fit::Changed(Some(entry), _) => (PinAction::Embed, published(entry)),
            Fit::Changed(None, _) | Fit::Blocked(_) => (PinAction::Skip, Vec::new()),
        };
        let event = step.candidate.event;
        Some(PreviewedStep {
            index: event.index,
            id: event.id.clone(),
            label: event.label(step.candidate.step.shown.range),
            message: step.explain(plan.view, &commit).1,
            action,
            published,
        })
    };
    plan.steps.iter().filter_map(describe).collect()
}

fn published(entry: &PinnedStep) -> Vec<PublishedLine> {
    let runs = entry.excerpt.iter().flatten().flat_map(|run| (run.first..).zip(&run.lines));
    let hunks = entry.hunks.iter().flatten().flat_map(|hunk| {
        let (mut left, mut right) = (hunk.left_start, hunk.right_start);
        hunk.lines.iter().map(move |text| {
            let number = if text.starts_with('-') { left } else { right };
            left += u32::from(!text.starts_with('+'));
            right += u32::from(!text.starts_with('-'));
            (number, text)
        })
    });
    runs.chain(hunks).map(|(line, text)| PublishedLine { line, text: text.clone() }).collect()
}

/// A hash of what the user was shown.
fn seal(steps: &[PreviewedStep]) -> String {
    Key::of(&serde_json::to_vec(steps).expect("its keys are strings")).to_string()
}

fn warnings(
    plan: &Plan<'_>,
    git: &Git<'_>,
    ignored: Option<&RelPath>,
    kept: Vec<String>,
    bare: Vec<String>,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (code, ids, words) in [
        (Code::KeptEarlierPin, kept, "do not match this commit, and stay pinned as they were"),
        (
            Code::NoExcerpt,
            bare,
            "have no excerpt, being too long or filtered, so they need this commit",
        ),
    ] {
        if !ids.is_empty() {
            warnings.push(Warning::new(
                code,
                format!("These steps {words}: {}", listed(ids.into_iter()).join(", ")),
            ));
        }
    }
    if plan.view.problems().next().is_some() {
        let message =
            "Some of this trace's lines cannot be read in full. `debriefctl check` lists them.";
        warnings.push(Warning::new(Code::BadLines, message));
    }
    if !git.is_pushed(plan.commit) {
        let commit = plan.commit.to_string();
        let message =
            format!("{} is on no remote branch yet. Push it along with the pin.", short(&commit));
        warnings.push(Warning::new(Code::NotPushed, message).into_note());
    }
    warnings.extend(ignored.map(|file| {
        Warning::new(
            Code::TraceIgnored,
            format!("Git ignores {file}, so it takes `git add -f` to commit it."),
        )
    }));
    warnings
}
