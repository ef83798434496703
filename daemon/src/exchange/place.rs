//! Which text each step of a tour was written for. It is never exact, and never a guess.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use debrief_proto::resolve::{Confidence, Range};
use globset::GlobSet;

use super::pattern::locate;
use super::tour::{Anchor, Step, Tour};
use crate::digest::Key;
use crate::git::history::{self, Origin};
use crate::git::{Git, Ignores, ObjectId};
use crate::path::RelPath;
use crate::platform::FileTime;
use crate::source;
use crate::text::{Fetched, Flaw, Text};
use crate::words::short;

/// The folders in which CodeTour looks for tours. Paths count from the folder above.
const TOUR_FOLDERS: [&str; 3] = [".tours", ".vscode", ".github"];

/// Where a step was found.
pub(super) struct Placement {
    /// From the workspace's root; as written, if it leads elsewhere.
    pub(super) path: String,
    pub(super) range: Option<Range>,
    pub(super) text: Fetched,
    /// The text that a reworded step may mean instead.
    pub(super) other: Option<Arc<Text>>,
    /// The commit and the blob that hold the text.
    pub(super) in_git: Option<(ObjectId, ObjectId)>,
    pub(super) confidence: Confidence,
    /// How it was found, or why it is in doubt.
    pub(super) note: String,
}

/// What bears on all the steps of one tour.
pub(super) struct Placer<'a> {
    root: &'a Path,
    git: Option<&'a Git<'a>>,
    tour: &'a Tour,
    excluded: &'a GlobSet,
    ignores: Ignores<'a>,
    /// What its paths count from, with a final `/` unless it is empty.
    base: String,
    /// When it was last saved, if it is in the workspace.
    saved: Option<FileTime>,
    frozen: Frozen,
    origins: HashMap<Key, Origin>,
    working: HashMap<RelPath, source::Reading>,
}

/// What a tour's `ref` says.
enum Frozen {
    /// Nothing: it is absent, or a branch.
    No,
    At(ObjectId),
    Unknown,
}

impl<'a> Placer<'a> {
    /// `file` is the tour's path in the workspace, and when it was saved.
    pub(super) fn new(
        root: &'a Path,
        git: Option<&'a Git<'a>>,
        tour: &'a Tour,
        file: Option<(RelPath, FileTime)>,
        excluded: &'a GlobSet,
    ) -> Self {
        let frozen = tour.revision.as_deref().map_or(Frozen::No, |name| freezes(git, name));
        let mut origins = HashMap::new();
        if let (Some(git), Some((path, _)), Frozen::No | Frozen::Unknown) = (git, &file, &frozen)
            && let Some(head) = git.head()
        {
            let marks = |tour: &Tour| tour.steps.iter().map(|step| step.mark).collect::<Vec<_>>();
            let read = |bytes: Vec<u8>| Tour::parse(&bytes).as_ref().map(marks).unwrap_or_default();
            let wanted = tour.steps.iter().filter(|step| step.file.is_some());
            let wanted: Vec<_> = wanted.map(|step| step.mark.key).collect();
            origins = history::origins(git, head, path, &wanted, &read);
        }
        let base = file.as_ref().and_then(|(path, _)| {
            let parts: Vec<_> = path.as_str().split_inclusive('/').collect();
            let is_home = |part: &&str| TOUR_FOLDERS.contains(&part.trim_end_matches('/'));
            Some(parts[..parts.iter().position(is_home)?].concat())
        });
        Self {
            root,
            git,
            tour,
            excluded,
            ignores: Ignores::new(root),
            base: base.unwrap_or_default(),
            saved: file.map(|(_, saved)| saved),
            frozen,
            origins,
            working: HashMap::new(),
        }
    }

    /// `None` for a step that shows no code.
    pub(super) fn place(&mut self, step: &Step) -> Option<Placement> {
        let embedded = step.contents.clone().map(Text::new);
        let written = step.file.as_deref().or(embedded.as_ref().map(|_| "embedded.txt"))?;
        let path = match written.starts_with('/') {
            true => RelPath::parse_in(self.root, written),
            false => RelPath::parse(&format!("{}{written}", self.base)),
        };
        let found = match (embedded, path) {
            (Some(text), path) => {
                let name = path.as_ref().map_or(written, RelPath::as_str);
                Placement::new(name, Ok(text), "as the tour embeds it")
            }
            (None, None) => Placement::new(written, Err(Flaw::Outside), ""),
            (None, Some(path)) => self.find(step, &path),
        };
        let mut found = found.anchored(&step.anchor);
        if let (Frozen::Unknown, None, Some(name)) =
            (&self.frozen, &step.contents, &self.tour.revision)
        {
            found = found.doubted(format!(
                "The tour was written for `{name}`, which this repository does not have."
            ));
        }
        Some(found)
    }

    fn find(&mut self, step: &Step, path: &RelPath) -> Placement {
        if source::is_excluded(self.root, path, self.excluded) {
            return Placement::new(path.as_str(), Err(Flaw::Excluded), "");
        }
        match (self.git, &self.frozen, self.origins.get(&step.mark.key)) {
            (Some(git), Frozen::At(commit), _) => {
                self.in_commit(git, *commit, path, "the tour's `ref`")
            }
            (Some(git), _, Some(origin)) => self.by_history(git, step, path, origin),
            _ => self.on_disk(path),
        }
    }

    fn by_history(&self, git: &Git<'_>, step: &Step, path: &RelPath, origin: &Origin) -> Placement {
        let at = |commit| {
            self.in_commit(git, commit, path, "the commit that added this step to its tour")
                .anchored(&step.anchor)
        };
        let first = at(origin.commit);
        if origin.cut.is_some() {
            let commit = origin.commit.to_string();
            let note = format!(
                "This clone's history ends at {}, and the step may be older. Run `git fetch --unshallow`, and import the tour again.",
                short(&commit)
            );
            return Placement {
                confidence: first.confidence.max(Confidence::Suspect),
                note,
                ..first
            };
        }
        let mut rewordings = origin.reworded.iter().map(|commit| (commit.to_string(), at(*commit)));
        let Some((commit, later)) = rewordings.find(|(_, later)| !later.lines().eq(first.lines()))
        else {
            return first;
        };
        let note = format!(
            "This step was reworded in {} after its lines changed, so it may mean the old text or the new.",
            short(&commit)
        );
        // `rebind` offers the rival text at the step's own line numbers.
        let other = later.text.ok().filter(|_| later.range == first.range);
        Placement { other, ..first.doubted(note) }
    }

    fn in_commit(&self, git: &Git<'_>, commit: ObjectId, path: &RelPath, which: &str) -> Placement {
        let place = format!("in {}, {which}", short(&commit.to_string()));
        let mut path = path.clone();
        if self.tour.has_bare_names && git.entry(commit, &path) == Err(Flaw::NotInGit) {
            match &git.files_named(commit, path.as_str()).unwrap_or_default()[..] {
                [] => {}
                [only] => path = only.clone(),
                several => {
                    let note = format!(
                        "{path} has no folder, and {} files have that name {place}.",
                        several.len()
                    );
                    return Placement {
                        note,
                        ..Placement::new(path.as_str(), Err(Flaw::NotInGit), "")
                    };
                }
            }
        }
        let blob = git.entry(commit, &path);
        let text = blob.and_then(|blob| git.blob(blob));
        let in_git = blob.ok().filter(|_| text.is_ok()).map(|blob| (commit, blob));
        let text = text.map_err(|flaw| if flaw == Flaw::NotInGit { Flaw::Absent } else { flaw });
        Placement { in_git, ..Placement::new(path.as_str(), text, &place) }
    }

    fn on_disk(&mut self, path: &RelPath) -> Placement {
        if self.ignores.covers(path) {
            let note = format!("git ignores {path}, so its text is not imported.");
            return Placement { note, ..Placement::new(path.as_str(), Err(Flaw::Excluded), "") };
        }
        let reading =
            self.working.entry(path.clone()).or_insert_with(|| source::read(self.root, path));
        let mut found = Placement::new(
            path.as_str(),
            reading.text.clone(),
            "on disk when the tour was imported",
        );
        found.in_git = self.git.zip(reading.text.as_ref().ok()).and_then(|(git, text)| {
            let head = git.head()?;
            let blob = git.entry(head, path).ok()?;
            git.blob(blob).ok()?.agrees(text, None).then_some((head, blob))
        });
        match self.saved {
            Some(saved) if reading.times.file <= saved && !reading.times.unsteady => found,
            Some(_) => found.doubted(format!("This step has no history in git, and {path} changed after the tour was saved.")),
            None => found.doubted(format!("The tour is outside the workspace, so nothing says which version of {path} it means.")),
        }
    }
}

impl Placement {
    fn new(path: &str, text: Fetched, place: &str) -> Self {
        let (confidence, note) = match &text {
            Ok(_) => (Confidence::Inferred, format!("This is the file {place}")),
            Err(flaw) => (Confidence::Missing, format!("{path} {} {place}", flaw.predicate())),
        };
        let note = format!("{}.", note.trim_end());
        Self {
            path: path.to_owned(),
            range: None,
            text,
            other: None,
            in_git: None,
            confidence,
            note,
        }
    }

    /// Finds the step's lines in the text.
    fn anchored(self, anchor: &Anchor) -> Self {
        let range = match (anchor, &self.text) {
            (_, Ok(text)) => locate(anchor, text),
            (Anchor::Lines(range), Err(_)) => Ok(Some(*range)),
            (_, Err(_)) => Ok(None),
        };
        match range {
            Ok(range) if self.text.as_ref().is_ok_and(|text| !text.holds(range)) => {
                let note = format!("The step is past the end of its file. {}", self.note);
                Self { range, ..self.doubted(note) }
            }
            Ok(range) => Self { range, ..self },
            Err(cause) => {
                let note = format!("No line is highlighted: {cause}. {}", self.note);
                self.doubted(note)
            }
        }
    }

    /// The first reason for doubt stands.
    fn doubted(self, note: String) -> Self {
        match self.confidence {
            Confidence::Inferred => Self { confidence: Confidence::Suspect, note, ..self },
            _ => self,
        }
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.iter().flat_map(|text| text.highlighted(self.range))
    }
}

fn freezes(git: Option<&Git<'_>>, name: &str) -> Frozen {
    let find = |name: &str| git?.revision(name);
    if let Some(commit) = find(&format!("refs/tags/{name}")) {
        return Frozen::At(commit);
    }
    let is_branch = ["heads", "remotes", "remotes/origin"]
        .iter()
        .any(|kind| find(&format!("refs/{kind}/{name}")).is_some());
    // A default branch is often renamed, and is surely no tag.
    if is_branch || ["HEAD", "main", "master"].contains(&name) {
        return Frozen::No;
    }
    find(name).filter(|_| crate::git::is_object_id(name)).map_or(Frozen::Unknown, Frozen::At)
}
