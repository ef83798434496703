//! The copies of sources beside a trace, by which a copied folder plays on another machine.
//!
//! `docs/store.md` has the layout. Everything read from a bundle is untrusted.

mod metadata;
mod read;
mod tidy;
mod verify;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use debrief_model::confidence::Confidence;
use debrief_model::dating::{FileTime, SECOND};
use debrief_model::digest::{ContentId, Key};
use debrief_model::path::RelPath;
use debrief_model::text::Range;
use debrief_model::trace::layout::ASSETS;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::trace_files::read_beside;
use crate::view::TraceView;
pub use read::Bundles;
pub use tidy::{OwnBundle, copies_of};
pub use verify::verify;
pub use write::{remove, write};

/// A bundle that turns up within this time of its trace is taken to be part of the same copy.
pub const LATE_BUNDLE_WINDOW: Duration = Duration::from_secs(10);
/// The mtime of every file that Debrief puts in a bundle: 2000-01-01. Any write changes it.
const BUNDLE_MTIME: FileTime = 946_684_800 * SECOND;

/// `bundle.json`.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Contents {
    /// The id of the store that it is built from.
    store: String,
    /// What is under `snapshots/`.
    newest: BTreeMap<RelPath, Newest>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Newest {
    text: ContentId,
    saved: FileTime,
}

/// `<trace's file name>.json`.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Index {
    steps: BTreeMap<Key, Entry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shown: Option<Copied>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    left: Option<Copied>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Copied {
    text: ContentId,
    confidence: Confidence,
}

impl Index {
    fn texts(&self) -> BTreeSet<ContentId> {
        let sides = self.steps.values().flat_map(|entry| [entry.left, entry.shown]);
        sides.flatten().map(|copied| copied.text).collect()
    }
}

/// Where a trace's bundle would have a text.
pub fn text_beside(root: &Path, trace: &RelPath, id: ContentId) -> RelPath {
    BundlePaths::beside(root, trace).text(id)
}

/// Where the parts of a trace's bundle are.
struct BundlePaths<'a> {
    root: &'a Path,
    assets: RelPath,
    snapshots: RelPath,
    keyed: RelPath,
    contents: RelPath,
    index: RelPath,
}

impl<'a> BundlePaths<'a> {
    fn of(view: &'a TraceView) -> Self {
        Self::beside(&view.context.root, &view.path)
    }

    fn beside(root: &'a Path, trace: &RelPath) -> Self {
        let assets = trace.sibling(ASSETS);
        let keyed = assets.child("debrief");
        let (contents, index) =
            (keyed.child("bundle.json"), keyed.child(&format!("{}.json", trace.file_name())));
        Self { root, snapshots: assets.child("snapshots"), assets, keyed, contents, index }
    }

    fn text(&self, id: ContentId) -> RelPath {
        self.keyed.child(&format!("{id}.txt"))
    }

    fn hash(&self, path: &RelPath) -> Option<ContentId> {
        Some(ContentId::of(&read_beside(self.root, path).ok()??.bytes))
    }

    fn json<T: DeserializeOwned>(&self, path: &RelPath) -> Option<T> {
        serde_json::from_slice(&read_beside(self.root, path).ok()??.bytes).ok()
    }

    /// What `.assets/` holds, unless it is someone else's.
    fn own_contents(&self, store: &str) -> Option<Contents> {
        match self.json::<Contents>(&self.contents) {
            Some(contents) => (contents.store == store).then_some(contents),
            None => std::fs::symlink_metadata(self.snapshots.unchecked(self.root))
                .is_err()
                .then(Contents::default),
        }
    }
}
