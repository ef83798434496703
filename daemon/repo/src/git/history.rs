//! Which commit introduced each step of a committed file. One walk serves all its steps.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use debrief_model::binding::{Awaited, History};
use debrief_model::digest::Key;
use debrief_model::path::RelPath;
use debrief_model::text::Range;
use debrief_model::trace::{StepKeys, TRACE_LIMIT};

use super::commits::Commits;
use super::{Git, ObjectId};

/// How many of the files that a commit deleted are tried as a file's old name.
const RENAME_LIMIT: usize = 256;

#[derive(Debug, Clone)]
pub struct Origin {
    /// The oldest of the consecutive commits that hold the step.
    pub commit: ObjectId,
    /// The later commits in which its words changed, newest first.
    pub reworded: Vec<ObjectId>,
    /// The object that a shallow or partial clone lacks, if that ended the walk.
    pub cut: Option<ObjectId>,
}

impl Origin {
    /// A step's file in the commits that shaped the step. `path` is `None` outside the workspace.
    pub fn history(&self, git: &Git<'_>, path: Option<&RelPath>, range: Option<Range>) -> History {
        let mut commits = [&self.commit].into_iter().chain(&self.reworded);
        let cut = self.cut.filter(|id| !git.has(*id));
        let absent = cut.or_else(|| commits.find_map(|commit| git.absent_object(*commit, path?)));
        let version = |commit: &ObjectId| git.committed_text(*commit, path, range);
        History {
            introduced: version(&self.commit),
            reworded: self.reworded.iter().map(version).collect(),
            is_cut_short: self.cut.is_some(),
            is_partial_clone: self.cut.is_some() && !git.is_shallow(),
            awaits: absent.map(|id| Awaited::Object(id.to_string())),
        }
    }
}

/// The origins of those `wanted` steps that `path` holds in `tip`. `read` knows the file's format.
pub fn origins(
    git: &Git<'_>,
    tip: ObjectId,
    path: &RelPath,
    wanted: &[Key],
    read: &dyn Fn(Vec<u8>) -> Vec<StepKeys>,
) -> HashMap<Key, Origin> {
    let mut walk = Walk { git, read, commits: Commits::new(git), found: HashMap::new() };
    let start = walk
        .place(tip, git.location.full(path).into(), &[])
        .and_then(|place| Ok((walk.version(&place)?, place)));
    let Ok((version, place)) = start else {
        return walk.found;
    };
    let step_keys =
        wanted.iter().filter_map(|key| Some(StepKeys { key: *key, anchor: *version.get(key)? }));
    let steps = step_keys
        .map(|keys| TrackedStep { wanted: keys.key, keys, reworded: Vec::new() })
        .collect();
    let mut groups = vec![StepGroup { place, version, steps }];
    while let Some(group) = groups.pop() {
        if !group.steps.is_empty() {
            groups.extend(walk.follow(group));
        }
    }
    walk.found
}

/// The anchor of each key in one version of the file.
type Version = HashMap<Key, Key>;
/// Fails with the object that the repository lacks.
type Lookup<T> = Result<T, ObjectId>;

struct Walk<'a> {
    git: &'a Git<'a>,
    read: &'a dyn Fn(Vec<u8>) -> Vec<StepKeys>,
    commits: Commits,
    found: HashMap<Key, Origin>,
}

/// The file in one commit.
struct Place {
    commit: ObjectId,
    parents: Vec<ObjectId>,
    path: Rc<str>,
    /// The root tree, then each object on the path for as far as it exists.
    objects: Vec<ObjectId>,
}

/// The steps that have come the same way so far.
struct StepGroup {
    place: Place,
    version: Version,
    steps: Vec<TrackedStep>,
}

struct TrackedStep {
    wanted: Key,
    /// The step as it was worded at this point.
    keys: StepKeys,
    reworded: Vec<ObjectId>,
}

impl Place {
    fn blob(&self) -> Option<ObjectId> {
        self.objects.get(self.path.split('/').count()).copied()
    }
}

impl Walk<'_> {
    /// Goes back to the commit that last changed the file, and sends on the steps that are older.
    fn follow(&mut self, mut group: StepGroup) -> Vec<StepGroup> {
        let parents = 'unchanged: loop {
            let mut parents = Vec::new();
            for parent in &group.place.parents {
                match self.place(*parent, group.place.path.clone(), &group.place.objects) {
                    Ok(same) if same.blob() == group.place.blob() => {
                        group.place = same;
                        continue 'unchanged;
                    }
                    changed => parents.push(changed),
                }
            }
            break parents;
        };
        let (mut older, mut cut) = (Vec::new(), None);
        for parent in parents {
            match parent.and_then(|place| self.predecessor(place, &group)) {
                Ok(found) => older.push(found),
                Err(absent) => cut = Some(absent),
            }
        }
        let vanished: Vec<Version> =
            older.iter().map(|older| vanished(&older.version, &group.version)).collect();
        for mut step in group.steps {
            if let Some(holder) =
                older.iter_mut().find(|older| older.version.contains_key(&step.keys.key))
            {
                holder.steps.push(step);
            } else if let Some((holder, key)) = older
                .iter_mut()
                .zip(&vanished)
                .find_map(|(older, gone)| Some((older, gone.get(&step.keys.anchor)?)))
            {
                step.keys.key = *key;
                step.reworded.push(group.place.commit);
                holder.steps.push(step);
            } else {
                self.found.insert(
                    step.wanted,
                    Origin { commit: group.place.commit, reworded: step.reworded, cut },
                );
            }
        }
        older
    }

    /// The file in a parent commit. If it was renamed, that is the deleted file most like it.
    fn predecessor(&mut self, place: Place, child: &StepGroup) -> Lookup<StepGroup> {
        let mut deleted = Vec::new();
        if place.blob().is_none() {
            deleted = self.deleted(place.objects[0], child.place.objects[0], &place.path)?;
        }
        let mut best = (0, StepGroup { version: self.version(&place)?, place, steps: Vec::new() });
        for path in deleted {
            let place = self.place(best.1.place.commit, path.into(), &[])?;
            let version = self.version(&place)?;
            let anchors: HashSet<_> = version.values().collect();
            let shared = child.version.values().filter(|anchor| anchors.contains(anchor)).count();
            let same = child.version.keys().filter(|key| version.contains_key(key)).count();
            if same > 0 && 2 * shared >= version.len().min(child.version.len()) && same > best.0 {
                best = (same, StepGroup { place, version, steps: Vec::new() });
            }
        }
        Ok(best.1)
    }

    /// Lists the files of the tree `old` that `new` lacks, and that have the extension of `like`.
    fn deleted(&self, old: ObjectId, new: ObjectId, like: &str) -> Lookup<Vec<String>> {
        let list = |id| self.git.repo.find_tree(id).map_err(|_| id);
        let (mut trees, mut found) = (vec![(old, Some(new), String::new())], Vec::new());
        while let Some((old, new, folder)) = trees.pop() {
            let (old, new) = (list(old)?, new.map(list).transpose()?);
            let kept: HashMap<_, _> = new
                .iter()
                .flat_map(|tree| tree.iter().flatten())
                .map(|entry| ((entry.inner.filename, entry.mode().is_tree()), entry.object_id()))
                .collect();
            for entry in old.iter().flatten() {
                let (path, is_tree) =
                    (format!("{folder}{}", entry.filename()), entry.mode().is_tree());
                match kept.get(&(entry.filename(), is_tree)) {
                    now if is_tree && now != Some(&entry.object_id()) => {
                        trees.push((entry.object_id(), now.copied(), path + "/"))
                    }
                    None if entry.mode().is_blob()
                        && Path::new(&path).extension() == Path::new(like).extension()
                        && found.len() < RENAME_LIMIT =>
                    {
                        found.push(path)
                    }
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    /// Stops reading trees as soon as one is on the trail that is `known`.
    fn place(&mut self, commit: ObjectId, path: Rc<str>, known: &[ObjectId]) -> Lookup<Place> {
        let (root, parents) = self.commits.read(commit).ok_or(commit)?;
        let mut objects = vec![root];
        let mut names = path.split('/').enumerate().peekable();
        while let Some((depth, name)) = names.next() {
            let tree = objects[depth];
            if known.get(depth) == Some(&tree) {
                objects.extend(&known[depth + 1..]);
                break;
            }
            let mut entries = self.commits.tree(tree).ok_or(tree)?.flatten();
            let is_last = names.peek().is_none();
            let Some(entry) = entries.find(|entry| {
                entry.filename == name
                    && if is_last { entry.mode.is_blob() } else { entry.mode.is_tree() }
            }) else {
                break;
            };
            objects.push(entry.oid.to_owned());
        }
        Ok(Place { commit, parents, path, objects })
    }

    fn version(&self, place: &Place) -> Lookup<Version> {
        let Some(blob) = place.blob() else {
            return Ok(Version::new());
        };
        let step_keys = (self.read)(self.git.bytes(blob, TRACE_LIMIT).map_err(|_| blob)?);
        Ok(step_keys.into_iter().map(|keys| (keys.key, keys.anchor)).collect())
    }
}

/// By anchor, a key that `old` has and `new` does not.
fn vanished(old: &Version, new: &Version) -> Version {
    let mut gone: Vec<_> = old
        .iter()
        .filter(|(key, _)| !new.contains_key(key))
        .map(|(key, anchor)| (*anchor, *key))
        .collect();
    // Every clone must make the same choice between steps that share an anchor.
    gone.sort_unstable();
    gone.into_iter().collect()
}
