//! Looking for the file of each step of a tour: at its `ref`, in its history, or on disk.

use std::collections::HashMap;
use std::path::Path;

use debrief_model::dating::FileTime;
use debrief_model::digest::{Key, is_object_id};
use debrief_model::path::RelPath;
use debrief_model::text::{NoText, Text};
use debrief_model::tour::{Found, Placement, Step, Tour};
use debrief_repo::git::history::{self, Origin};
use debrief_repo::git::{Git, Ignores, ObjectId};
use debrief_repo::source;
use debrief_system::paths::root_at;
use globset::GlobSet;

/// The folders in which CodeTour looks for tours. Paths count from the folder above.
const TOUR_FOLDERS: [&str; 3] = [".tours", ".vscode", ".github"];

/// A step that shows code, and where that was found.
pub(super) struct Placed {
    /// From the workspace's root; as written, if it leads elsewhere.
    pub(super) path: String,
    pub(super) placement: Placement,
    /// Its text's id in git, if a commit holds it.
    pub(super) blob: Option<ObjectId>,
}

/// What bears on all the steps of one tour.
pub(super) struct Finder<'a> {
    root: &'a Path,
    git: Option<&'a Git<'a>>,
    tour: &'a Tour,
    excluded: &'a GlobSet,
    ignores: Ignores<'a>,
    /// What its paths count from, with a final `/` unless it is empty.
    base: String,
    /// When it was last saved, if it is in the workspace.
    saved: Option<FileTime>,
    tour_ref: TourRef,
    origins: HashMap<Key, Origin>,
    working: HashMap<RelPath, source::Reading>,
}

/// What a tour's `ref` says.
enum TourRef {
    /// Nothing: it is absent, or a branch.
    Movable,
    Fixed(ObjectId),
    Unknown,
}

impl<'a> Finder<'a> {
    /// `file` is the tour's path in the workspace, and when it was saved.
    pub(super) fn new(
        root: &'a Path,
        git: Option<&'a Git<'a>>,
        tour: &'a Tour,
        file: Option<(RelPath, FileTime)>,
        excluded: &'a GlobSet,
    ) -> Self {
        let tour_ref =
            tour.revision.as_deref().map_or(TourRef::Movable, |name| read_ref(git, name));
        let mut origins = HashMap::new();
        if let (Some(git), Some((path, _)), TourRef::Movable | TourRef::Unknown) =
            (git, &file, &tour_ref)
            && let Some(head) = git.head()
        {
            let step_keys =
                |tour: &Tour| tour.steps.iter().map(|step| step.keys).collect::<Vec<_>>();
            let read =
                |bytes: Vec<u8>| Tour::parse(&bytes).as_ref().map(step_keys).unwrap_or_default();
            let wanted = tour.steps.iter().filter(|step| step.file.is_some());
            let wanted: Vec<_> = wanted.map(|step| step.keys.key).collect();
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
            tour_ref,
            origins,
            working: HashMap::new(),
        }
    }

    /// `None` for a step that shows no code.
    pub(super) fn place(&mut self, step: &Step) -> Option<Placed> {
        let embedded = step.contents.clone().map(Text::new);
        let written = step.file.as_deref().or(embedded.as_ref().map(|_| "embedded.txt"))?;
        let mut path = match Path::new(written).is_absolute() {
            true => root_at(self.root).parse(written),
            false => RelPath::parse(&format!("{}{written}", self.base)),
        };
        let found = match (embedded, &mut path) {
            (Some(text), _) => Found::Embedded(text),
            (None, None) => Found::Refused(NoText::Outside),
            (None, Some(path)) => self.find(step, path),
        };
        let name = path.as_ref().map_or(written, RelPath::as_str);
        let is_unknown = matches!(self.tour_ref, TourRef::Unknown);
        let placement =
            Placement::of(step, name, found, self.tour.revision.as_deref().filter(|_| is_unknown));
        let blob = self
            .git
            .zip(placement.decision().commit())
            .and_then(|(git, commit)| git.entry(git.revision(commit)?, path.as_ref()?).ok());
        Some(Placed { path: name.to_owned(), placement, blob })
    }

    /// A `path` that is a bare name is given its folder.
    fn find(&mut self, step: &Step, path: &mut RelPath) -> Found {
        if source::is_excluded(self.root, path, self.excluded) {
            return Found::Refused(NoText::Excluded);
        }
        let (git, commit, origin) =
            match (self.git, &self.tour_ref, self.origins.get(&step.keys.key)) {
                (Some(git), TourRef::Fixed(commit), _) => (git, *commit, None),
                (Some(git), _, Some(origin)) => (git, origin.commit, Some(origin)),
                _ => return self.on_disk(path),
            };
        if self.tour.has_bare_names && git.entry(commit, path) == Err(NoText::NotInGit) {
            match &git.files_named(commit, path.as_str()).unwrap_or_default()[..] {
                [] => {}
                [only] => *path = only.clone(),
                several => {
                    let (commit, is_ref) = (commit.to_string(), origin.is_none());
                    return Found::Ambiguous { commit, files: several.len(), is_ref };
                }
            }
        }
        match origin {
            Some(origin) => Found::InHistory(origin.history(git, Some(path), None)),
            None => Found::AtRef(git.committed_text(commit, Some(path), None)),
        }
    }

    fn on_disk(&mut self, path: &RelPath) -> Found {
        if self.ignores.covers(path) {
            return Found::Ignored;
        }
        let reading =
            self.working.entry(path.clone()).or_insert_with(|| source::read(self.root, path));
        let commit = self.git.zip(reading.text.as_ref().ok()).and_then(|(git, text)| {
            let head = git.head()?;
            git.file(head, path).ok()?.agrees(text, None).then(|| head.to_string())
        });
        Found::OnDisk {
            text: reading.text.clone(),
            times: reading.times,
            tour_saved: self.saved,
            commit,
        }
    }
}

fn read_ref(git: Option<&Git<'_>>, name: &str) -> TourRef {
    let find = |name: &str| git?.revision(name);
    if let Some(commit) = find(&format!("refs/tags/{name}")) {
        return TourRef::Fixed(commit);
    }
    let is_branch = ["heads", "remotes", "remotes/origin"]
        .iter()
        .any(|kind| find(&format!("refs/{kind}/{name}")).is_some());
    // A default branch is often renamed, and is surely no tag.
    if is_branch || ["HEAD", "main", "master"].contains(&name) {
        return TourRef::Movable;
    }
    find(name).filter(|_| is_object_id(name)).map_or(TourRef::Unknown, TourRef::Fixed)
}
