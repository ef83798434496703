//! Comparing the versions of a source.

pub(crate) mod lines;
mod patch;
mod refs;

use std::collections::{BTreeMap, HashMap};

use debrief_proto::Warning;
use debrief_proto::diff::{DiffSide, DiffStep, FileDiff, TraceDiff};
use debrief_proto::resolve::{Confidence, Mode, Source};

use crate::bind::Hand;
use crate::error::Result;
use crate::resolve::{self, Resolver, Served};
use crate::text::{Fetched, Flaw};
use crate::trace::{Event, Target};
use crate::words::short;
use crate::workspace::{Ground, View};
pub(crate) use refs::between_refs;

/// One version of a file. With a missing confidence, nothing is known of it.
struct Version {
    path: String,
    served: Served,
}

/// The frozen sides of a diff step, or authored against workspace for any other.
pub(crate) fn of_step(view: &View, event: &Event) -> Result<FileDiff> {
    let resolver = Resolver::new(view);
    let (authored, working, step) = versions(&resolver, event)?;
    let diff = match &event.left {
        Some(left) => {
            let served = resolver.authored(event, Hand::Left, left);
            compare(&view.ground, Version { path: left.name().to_owned(), served }, authored)
        }
        None => compare(&view.ground, authored, working),
    };
    Ok(with_steps(diff, vec![step]))
}

/// Each authored version of each file, against its working file.
pub(crate) fn of_trace(view: &View) -> Result<TraceDiff> {
    let resolver = Resolver::new(view);
    let mut groups: Vec<(Version, Version, Vec<DiffStep>)> = Vec::new();
    let (mut positions, mut newest) = (HashMap::new(), BTreeMap::new());
    let is_of_workspace = |event: &Event| {
        event.shows.as_ref().is_some_and(|shown| !matches!(shown.target, Target::Revision(_)))
    };
    for event in view.file.code_steps().filter(|event| is_of_workspace(event)) {
        let (authored, working, step) = versions(&resolver, event)?;
        let text = authored.served.known_text().map(|text| text.id());
        let position = *positions.entry((authored.path.clone(), text)).or_insert(groups.len());
        if text.is_some() {
            newest.insert(authored.path.clone(), position);
        }
        match groups.get_mut(position) {
            Some((Version { served, .. }, _, steps)) => {
                served.confidence = served.confidence.max(authored.served.confidence);
                add_new(&mut served.warnings, authored.served.warnings);
                steps.push(step);
            }
            None => groups.push((authored, working, vec![step])),
        }
    }
    let files = groups
        .into_iter()
        .map(|(left, right, steps)| with_steps(compare(&view.ground, left, right), steps));
    let files: Vec<_> = files.collect();
    Ok(TraceDiff {
        patch: newest.values().map(|position| &*files[*position].patch).collect(),
        files,
    })
}

/// A step's authored text and its working file, and what became of its lines.
fn versions(resolver: &Resolver<'_>, event: &Event) -> Result<(Version, Version, DiffStep)> {
    let (served, state) = resolver.state(event, Mode::Authored)?;
    // This way, what is withheld from a stranger's step stays withheld.
    let working = resolver.state(event, Mode::Workspace)?.0.text;
    let moved = served.known_text().zip(working.as_ref().ok()).filter(|_| state.lines_changed);
    let step = DiffStep {
        index: event.index,
        id: event.id.clone(),
        range: state.range,
        lines_changed: state.lines_changed,
        moved_to: moved.and_then(|(text, working)| lines::moved_to(text, state.range, working)),
    };
    let mut working = Version::plain(&state.path, Source::Workspace, working);
    if working.served.is_absent
        && served.known_text().is_some()
        && !served.is_absent
        && event.left.is_none()
    {
        let message =
            format!("{} is gone from the workspace: it was deleted or moved.", state.path);
        working.served.warnings.push(Warning::new("file-gone", message));
    }
    Ok((Version { path: state.path, served }, working, step))
}

fn with_steps(diff: FileDiff, steps: Vec<DiffStep>) -> FileDiff {
    FileDiff { lines_changed: steps.iter().any(|step| step.lines_changed), steps, ..diff }
}

/// Where a side is not known, there are no hunks: its warnings say why.
fn compare(ground: &Ground, left: Version, right: Version) -> FileDiff {
    let mut diff =
        FileDiff { left: left.side(ground), right: right.side(ground), ..FileDiff::default() };
    diff.warnings = left.served.warnings;
    add_new(&mut diff.warnings, right.served.warnings);
    if diff.left.confidence.max(diff.right.confidence) == Confidence::Missing {
        return diff;
    }
    let changes = lines::changes(&diff.left.content, &diff.right.content);
    diff.hunks = lines::hunks(&diff.left.content, &diff.right.content, &changes);
    // Like git's own patches, it then applies from any folder that is above the file.
    let prefix = ground.repository.as_ref().map_or("", |repository| &repository.site.prefix);
    let [old, new] = [&diff.left, &diff.right].map(|side| patch::File {
        path: format!("{prefix}{}", side.path),
        content: side.exists.then_some(&side.content),
    });
    diff.patch = patch::write(&old, &new, &changes);
    diff
}

fn add_new(warnings: &mut Vec<Warning>, more: Vec<Warning>) {
    for warning in more {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

impl Version {
    /// A file that is just what it says it is.
    fn plain(path: &str, source: Source, text: Fetched) -> Self {
        let is_absent =
            matches!((&text, source), (Err(Flaw::Absent), _) | (Err(Flaw::NotInGit), Source::Git));
        let flaw = text.as_ref().err().filter(|_| !is_absent);
        let warnings =
            flaw.map(|flaw| Warning::new(flaw.code(), format!("{path} {}.", flaw.predicate())));
        let served = Served {
            confidence: if flaw.is_some() { Confidence::Missing } else { Confidence::Exact },
            warnings: warnings.into_iter().collect(),
            range: None,
            commit: None,
            is_pinned: false,
            is_absent,
            source,
            text,
        };
        Self { path: path.to_owned(), served }
    }

    fn side(&self, ground: &Ground) -> DiffSide {
        let served = &self.served;
        let text = served.known_text().filter(|_| !served.is_absent);
        let label = match (served.source, served.commit.as_deref().map(short)) {
            _ if served.confidence == Confidence::Missing => "Unknown".to_owned(),
            (Source::Git, Some(commit)) if served.is_pinned => format!("Pinned ({commit})"),
            (Source::Git, Some(commit)) => format!("Commit {commit}"),
            (Source::Git, None) => "Pinned".to_owned(),
            (Source::Snapshot, _) => "Snapshot".to_owned(),
            _ => "Workspace".to_owned(),
        };
        DiffSide {
            label,
            source: served.source,
            confidence: served.confidence,
            uri: resolve::uri(&ground.root, served, &self.path),
            path: self.path.clone(),
            exists: text.is_some(),
            content: text.map(|text| text.content().to_owned()).unwrap_or_default(),
        }
    }
}
