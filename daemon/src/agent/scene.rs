//! The code that a step shows as it is recorded.

use std::sync::Arc;

use debrief_proto::agent::RecordStep;
use debrief_proto::resolve::Range;
use globset::GlobSet;
use serde_json::{Value, json};

use super::quote;
use super::record::TOPIC;
use crate::bind::{self, Basis, Binding, Decision};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Change, Record};
use crate::text::{Flaw, Text};
use crate::trace::{Event, Reference, Target};
use crate::workspace::{Opened, View};
use crate::{source, words};

pub(super) struct Scene {
    left: Option<(Reference, Decision)>,
    shown: (Reference, Decision),
    range: Option<Range>,
}

impl Scene {
    pub(super) fn read(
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
            Some(commit) => format!("{}@{}", shown.0.name(), words::short(commit)),
            None => shown.0.name().to_owned(),
        };
        let range = match &request.quote {
            Some(quote) => Some(quote::find(&content, &label, quote, request.range)?),
            None => request.range.map(|range| fitting(range, &content, &label)).transpose()?,
        };
        Ok(Self { left, shown, range })
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, Value)> {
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
    pub(super) fn bind(
        self,
        view: &View,
        event: &Event,
        change: &mut Change,
    ) -> Result<Arc<Binding>> {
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
        _ => format!("line{}", words::past_end(range, label, text)),
    };
    Err(Error::new(ErrorKind::BadInput, fault)
        .hint("Quote the code instead, and the lines are counted for you."))
}
