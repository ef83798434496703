//! Pinning a trace to a commit, or saying why not.

use std::collections::BTreeMap;

use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::pin_file::{PinFile, PinnedStep};
use debrief_model::trace::{Event, layout};
use debrief_model::warning::{Code, Warning};
use debrief_model::words::short;
use debrief_proto::share::{Finding, Pin, Pinned};
use debrief_repo::git::{Git, Ignores, ObjectId};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use debrief_system::platform::Stamp;

use super::fit::{PinCandidate, PinChecker, PinRefusal};
use super::write::Edits;
use crate::commands::Call;
use crate::commands::hints::trace_word;
use crate::wire::ToWire;

/// How many commits are searched for one that every step matches.
const RECENT: usize = 200;
/// How many files or steps a refusal names.
const LISTED: usize = 50;

/// The fields that capture writes.
const CAPTURED: [&str; 3] = ["profile", "sourceKind", "snapshotsDir"];

/// The pin that a commit allows.
#[derive(Default)]
struct Plan {
    steps: BTreeMap<Key, PinnedStep>,
    matched: usize,
    /// The ids of the steps that stay with the commit of an earlier pin.
    kept: Vec<String>,
    skipped: Vec<Finding>,
}

pub(crate) fn pin(call: &Call<'_>, request: Pin) -> Result<Pinned> {
    let opened = call.open(&request.workspace)?;
    let (workspace, mut view) = (&opened.workspace, opened.view(request.trace.as_deref())?);
    let (path, revision, partial) =
        (&view.path.clone(), request.commit.as_deref(), request.partial);
    if !CAPTURED.iter().all(|field| view.companions.metadata.contains_key(*field)) {
        // Capture adds nothing to a pinned trace's metadata, so it goes first. A store that cannot
        // be written is no reason to keep the text out of git as well.
        view = workspace.capture(path).or_else(|_| workspace.view(path))?;
    }
    let git = view.context.require_git()?;
    let commit = git.require(revision)?;
    if revision.is_none() {
        refuse_dirty_tree(&view, &git, commit)?;
    }
    let Plan { steps, matched, kept, skipped } = plan(&view, &git, commit, partial)?;

    let id = commit.to_string();
    let mut edits = Edits::new(&view);
    // In this order, the trace is never left with a `commitSha` that no pin file vouches for.
    edits.pin_file(&PinFile { commit: Some(id.clone()), steps, ..PinFile::default() })?;
    edits.claim(&id)?;
    edits.apply(workspace)?;

    let beside = layout::files_beside(path);
    let mut files = vec![path.clone()];
    files.extend(
        beside.into_iter().filter(|file| Stamp::at(&file.unchecked(&view.context.root)).is_some()),
    );
    Ok(Pinned {
        workspace: workspace.label(),
        name: view.name(),
        path: path.to_string(),
        pinned: matched + kept.len(),
        warnings: warnings(&view, &git, commit, &files, &kept).to_wire(),
        files: files.iter().map(RelPath::to_string).collect(),
        commit: id,
        skipped,
        ..Pinned::default()
    })
}

fn refuse_dirty_tree(view: &TraceView, git: &Git<'_>, head: ObjectId) -> Result<()> {
    let changed = git.changed_files(head)?;
    if changed.is_empty() {
        return Ok(());
    }
    let prefix = &git.location.prefix;
    let from_workspace = |path: String| match path.strip_prefix(prefix) {
        Some(inside) => inside.to_owned(),
        None => "../".repeat(prefix.matches('/').count()) + &path,
    };
    let command = format!("debriefctl pin {} --commit HEAD", trace_word(view));
    Err(Error::new(
        ErrorKind::DirtyTree,
        "To pin, commit your changes so this trace matches a stable git version.",
    )
    .details(listed(changed.into_iter().map(from_workspace)))
    .hint(format!("If the trace is not about these changes, `{command}` pins it without them.")))
}

fn plan(view: &TraceView, git: &Git<'_>, commit: ObjectId, partial: bool) -> Result<Plan> {
    if view.companions.has_unreadable_pin_file() {
        let file = layout::pin_file(&view.path);
        let causes = view.companions.problems.iter().filter(|problem| problem.file == file);
        return Err(Error::new(
            ErrorKind::BadInput,
            format!("{file} cannot be read, so it is not replaced"),
        )
        .details(causes.map(|problem| format!("line {}: {}", problem.line, problem.message)))
        .hint(format!("Repair it, or delete it with `debriefctl unpin {}`.", trace_word(view))));
    }
    let (resolver, checker, id) =
        (Resolver::new(view), PinChecker::new(view, git), commit.to_string());
    let candidates: Vec<_> = view
        .file
        .code_steps()
        .filter_map(|event| Some(PinCandidate { event, step: resolver.show(event)? }))
        .collect();
    let (mut plan, mut blocked) = (Plan::default(), Vec::new());
    for candidate in &candidates {
        let event = candidate.event;
        let entry = match checker.fit(candidate, commit) {
            Ok(entry) => {
                plan.matched += 1;
                Some(entry)
            }
            Err(refusal) => {
                let earlier = earlier_entry(view, event);
                match earlier {
                    Some(_) => plan.kept.push(event.id.clone()),
                    None => plan.skipped.push(refusal.finding(view, event, &id)),
                }
                blocked.push((candidate, refusal));
                earlier.or_else(|| {
                    (!checker.is_private(candidate, commit)).then(|| candidate.left_out())
                })
            }
        };
        if let Some(entry) = entry {
            plan.steps.extend(event.keys().map(|key| (key, entry.clone())));
        }
    }
    if blocked.is_empty() || (partial && plan.matched > 0) {
        return Ok(plan);
    }
    let better = matching_commit(&checker, git, &candidates, &blocked, commit);
    Err(refusal(view, &id, &blocked, better, &plan))
}

/// The step's entry in the pin file as it is, made to stand without that file's commit.
fn earlier_entry(view: &TraceView, event: &Event) -> Option<PinnedStep> {
    let file = view.companions.pin.as_ref()?;
    let mut entry = file.steps.get(&event.key)?.clone();
    if entry.left.iter().chain([&entry.shown]).any(|side| side.is_left_out()) {
        return None;
    }
    for side in entry.left.iter_mut().chain([&mut entry.shown]).filter(|side| side.blob.is_some()) {
        side.commit = side.commit.take().or_else(|| file.commit.clone());
    }
    Some(entry)
}

type Blocked<'a> = (&'a PinCandidate<'a>, PinRefusal<'a>);

fn matching_commit(
    checker: &PinChecker<'_>,
    git: &Git<'_>,
    candidates: &[PinCandidate<'_>],
    blocked: &[Blocked<'_>],
    tried: ObjectId,
) -> Option<ObjectId> {
    if !blocked.iter().all(|(_, refusal)| refusal.is_of_the_commit()) {
        return None;
    }
    // The steps that failed here are the quickest to rule another commit out.
    let steps = || blocked.iter().map(|(candidate, _)| *candidate).chain(candidates);
    let mut recent = git.log([tried].into_iter().chain(git.head())).take(RECENT);
    recent.find(|commit| steps().all(|step| checker.fit(step, *commit).is_ok()))
}

fn refusal(
    view: &TraceView,
    commit: &str,
    blocked: &[Blocked<'_>],
    better: Option<ObjectId>,
    plan: &Plan,
) -> Error {
    let details = blocked.iter().map(|(candidate, refusal)| {
        refusal.finding(view, candidate.event, commit).message + &refusal.excerpt()
    });
    let trace = trace_word(view);
    let mut hints = Vec::new();
    if let Some(better) = better {
        let better = better.to_string();
        hints.push(format!(
            "Every step matches {0}: `debriefctl pin {trace} --commit {0}`",
            short(&better)
        ));
    }
    if plan.matched > 0 {
        let kept =
            if plan.kept.is_empty() { "" } else { " Steps that are pinned already stay so." };
        hints
            .push(format!("`--partial` pins the steps that match, and leaves the rest out.{kept}"));
    }
    if blocked.iter().any(|(_, refusal)| !refusal.excerpt().is_empty()) {
        hints.push(format!("If the commit's lines (+) say what the author's (-) did, `debriefctl rebind {trace} STEP --to git:{}` takes them.", short(commit)));
    }
    if hints.is_empty() {
        hints.push("Settle these steps, or take them out of the trace, and pin again. Until then it plays from its snapshots.".to_owned());
    }
    let (failed, all) = (blocked.len(), blocked.len() + plan.matched);
    let cause = format!(
        "cannot pin {} to {}: {failed} of its {all} steps with code would not show what their author saw",
        view.name(),
        short(commit)
    );
    let cause = if all == 1 {
        format!(
            "cannot pin {} to {}: its step would not show what its author saw",
            view.name(),
            short(commit)
        )
    } else {
        cause
    };
    Error::new(ErrorKind::Refused, cause).details(listed(details)).hint(hints.join("\n      "))
}

fn warnings(
    view: &TraceView,
    git: &Git<'_>,
    commit: ObjectId,
    files: &[RelPath],
    kept: &[String],
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if !kept.is_empty() {
        let message = format!(
            "These steps do not match this commit, and stay pinned as they were: {}",
            listed(kept.iter().cloned()).join(", ")
        );
        warnings.push(Warning::new(Code::KeptEarlierPin, message));
    }
    if view.problems().next().is_some() {
        let message =
            "Some of this trace's lines cannot be read in full. `debriefctl check` lists them.";
        warnings.push(Warning::new(Code::BadLines, message));
    }
    if !git.is_pushed(commit) {
        let message = format!(
            "{} is on no remote branch. Push it, so that others can play the trace.",
            short(&commit.to_string())
        );
        warnings.push(Warning::new(Code::NotPushed, message));
    }
    let mut ignores = Ignores::new(&view.context.root);
    if let Some(file) = files.iter().find(|file| ignores.covers(file)) {
        warnings.push(Warning::new(
            Code::TraceIgnored,
            format!("Git ignores {file}, so it takes `git add -f` to commit it."),
        ));
    }
    warnings
}

fn listed(mut entries: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let mut shown: Vec<_> = entries.by_ref().take(LISTED).collect();
    shown.extend((entries.len() > 0).then(|| format!("and {} more", entries.len())));
    shown
}
