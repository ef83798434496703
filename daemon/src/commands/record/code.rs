//! The code that a step shows as it is recorded.

use std::sync::Arc;

use debrief_model::binding::{Binding, BoundSide, Decision, Decisions, Local};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Note, Record};
use debrief_model::text::{NoText, Range, Text};
use debrief_model::trace::{Event, Reference, Target};
use debrief_model::{quote, words};
use debrief_proto::agent::RecordStep;
use debrief_repo::resolve::Resolver;
use debrief_repo::source;
use debrief_repo::view::TraceView;
use debrief_system::paths::OnDisk;
use globset::GlobSet;
use serde_json::{Value, json};

use crate::capture::OpenedWorkspace;
use crate::wire;

pub(super) struct RecordedCode {
    left: Option<Reference>,
    shown: Reference,
    decisions: Decisions,
    range: Option<Range>,
}

impl RecordedCode {
    pub(super) fn read(
        opened: &OpenedWorkspace,
        view: &TraceView,
        request: &RecordStep,
        excluded: &GlobSet,
    ) -> Result<Self> {
        let root = &view.context.root;
        let started_with = view.manifest.notes().rev().find_map(|note| match note {
            Note::Recording(commit) => Some(commit.as_deref()),
            _ => None,
        });
        let commit = view
            .companions
            .commit
            .as_ref()
            .map(|claim| &*claim.commit)
            .filter(|commit| Some(*commit) == started_with.flatten());
        let parse = |written: &str| Reference::parse(written, view.context.path_root());
        let file = request.path.as_deref().unwrap_or_default();
        // An agent in a subfolder may count from there or from the root.
        let near = opened.folder.join(file.replace('\\', "/"));
        let file = if near.exists() || !root.join(file).exists() {
            near.to_string_lossy()
        } else {
            file.into()
        };
        // A teammate's disk may tell one case from the other.
        let spelled = view.context.path_root().parse(&file).and_then(|path| path.respelled(root));
        let file = spelled.map_or(file, |path| path.to_string().into());
        let shown = parse(&request.right.clone().unwrap_or_else(|| format!("workspace:{file}")));
        let left = request.left.as_deref().map(parse);
        let fetch = |reference| fetch(view, reference, commit, excluded);
        let decisions =
            Decisions { shown: fetch(&shown), left: left.as_ref().map(fetch) }.allowing_absence();
        left.iter()
            .zip(&decisions.left)
            .try_for_each(|(left, decision)| text(left, decision).map(drop))?;
        let content = text(&shown, &decisions.shown)?;
        let label = match decisions.shown.commit() {
            Some(commit) => format!("{}@{}", shown.name(), words::short(commit)),
            None => shown.name().to_owned(),
        };
        let asked = request.range.map(wire::range_from);
        let range = match &request.quote {
            Some(quote) => Some(quote::find(&content, &label, quote, asked)?),
            None => asked.map(|range| fitting(range, &content, &label)).transpose()?,
        };
        Ok(Self { left, shown, decisions, range })
    }

    /// Has the pointers of a narration that is kept follow their lines to the new code.
    pub(super) fn carrying_pointers(mut self, view: &TraceView, old: &Event) -> Self {
        if let Some(step) = Resolver::new(view).show(old) {
            let text = self.decisions.shown.text().clone().ok();
            let moved = step.shown.rebound_to(old, text, self.range, None);
            self.decisions.shown = self.decisions.shown.pointing_like(moved);
        }
        self
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let written = |reference: &Reference| format!("{}{}", reference.target, reference.name());
        let sides = self.left.as_ref().map(|left| {
            ("metadata", json!({"diffRef": {"left": written(left), "right": written(&self.shown)}}))
        });
        [
            Some(("filePath", json!(self.shown.name()))),
            self.range.map(|range| ("range", json!(range))),
            sides,
        ]
        .into_iter()
        .flatten()
    }

    /// Adds the step's binding to `change`, unless it has one that shows the same.
    pub(super) fn bind(
        self,
        view: &TraceView,
        event: &Event,
        change: &mut Change,
    ) -> Result<Arc<Binding>> {
        if let Some(earlier) = view.binding(event) {
            let is_same = |side: &BoundSide, new: &Decision, range| {
                let old = side.text().ok().and_then(|id| view.context.store.text(id).ok());
                old.zip(new.text().as_ref().ok()).is_some_and(|(old, new)| old.agrees(new, range))
            };
            let has_same_left = earlier
                .left
                .as_ref()
                .zip(self.decisions.left.as_ref())
                .is_none_or(|(old, new)| is_same(old, new, None));
            if earlier.range.is_none()
                && has_same_left
                && is_same(&earlier.shown, &self.decisions.shown, self.range)
            {
                return Ok(earlier.clone());
            }
            return Err(Error::new(
                ErrorKind::Refused,
                "an earlier version of this trace had the very same step, on other code",
            )
            .hint("Change its title or narration."));
        }
        Ok(self.state(view, event, change, Record::Bind))
    }

    /// Adds the step's binding to `change`, as `record` makes it a record.
    pub(super) fn state(
        self,
        view: &TraceView,
        event: &Event,
        change: &mut Change,
        record: fn(Arc<Binding>) -> Record,
    ) -> Arc<Binding> {
        let saved = view.context.clock().unwrap_or(view.stamp.modified);
        let binding = Binding::new(event, self.decisions, saved, &mut change.texts);
        let binding = Arc::new(Binding { local: Some(Local::Stated), ..binding });
        change.records.push(record(binding.clone()));
        binding
    }
}

/// What a reference means now, in a recording of `commit` or of the working files.
fn fetch(
    view: &TraceView,
    reference: &Reference,
    commit: Option<&str>,
    excluded: &GlobSet,
) -> Decision {
    let root = &view.context.root;
    let without_text = |why| Decision::recorded_from_file(Err(why), false);
    let Some(path) = &reference.path else {
        return without_text(NoText::Outside);
    };
    if source::is_excluded(root, path, excluded) {
        return without_text(NoText::Excluded);
    }
    let (revision, decide): (_, fn(_, _) -> _) = match (&reference.target, commit) {
        (Target::Revision(revision), _) => (revision.as_str(), Decision::recorded_from_revision),
        (_, Some(commit)) => (commit, Decision::recorded_from_claim),
        (_, None) => {
            let reading = source::read(root, path);
            return Decision::recorded_from_file(reading.text, reading.times.unsteady);
        }
    };
    let found = view.context.git().and_then(|git| {
        git.revision(revision).map(|commit| decide(git.file(commit, path), commit.to_string()))
    });
    found.unwrap_or_else(|| without_text(NoText::UnknownRevision))
}

fn text(reference: &Reference, decision: &Decision) -> Result<Arc<Text>> {
    if reference.target == Target::Snapshot {
        return Err(Error::new(ErrorKind::BadInput, "a recorded step cannot name `snapshot:`")
            .hint("Use git:REV:PATH or workspace:PATH."));
    }
    decision.text().clone().map_err(|why| {
        Error::new(ErrorKind::BadInput, format!("{} {}", reference.name(), why.predicate()))
    })
}

fn fitting(range: Range, text: &Text, label: &str) -> Result<Range> {
    let Some(fault) = words::misfit(range, label, text) else { return Ok(range) };
    Err(Error::new(ErrorKind::BadInput, fault)
        .hint("Quote the code instead, and the lines are counted for you."))
}
