//! Comparing a bundle with what the store would put in it.

use std::fs;

use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_system::failure::{Failed, optional};
use debrief_system::paths::OnDisk;
use debrief_system::platform::Stamp;
use globset::GlobSet;

use super::{BUNDLE_MTIME, BundlePaths, Index, write};
use crate::view::TraceView;

#[derive(Default)]
pub struct Faults {
    /// Files that are missing, or that only Debrief writes, each with the text that it should have.
    pub broken: Vec<(RelPath, Option<ContentId>)>,
    /// Copies by path that someone has written to, and that may be theirs.
    pub altered: Vec<RelPath>,
}

/// `None` if the trace has no bundle of Debrief's, and needs none.
pub fn verify(view: &TraceView, excluded: &GlobSet) -> Option<Faults> {
    let (paths, store) = (BundlePaths::of(view), &view.context.store);
    let contents = paths.own_contents(&store.folder.check_format().ok()??)?;
    let (index, newest) = write::plan(view, excluded);
    if index.steps.is_empty() || view.context.git().is_some_and(|git| git.tracks(&paths.assets)) {
        return None;
    }
    let mut faults = Faults::default();
    if paths.json::<Index>(&paths.index).as_ref() != Some(&index) {
        faults.broken.push((paths.index.clone(), None));
    }
    // What the store has lost is the store's finding.
    let is_wrong = |file: &RelPath, id| paths.hash(file) != Some(id) && store.text(id).is_ok();
    let texts = index.texts().into_iter().map(|id| (paths.text(id), id));
    let wrong = texts.filter(|(file, id)| is_wrong(file, *id));
    faults.broken.extend(wrong.map(|(file, id)| (file, Some(id))));
    for (path, own) in newest {
        let (file, id) =
            (paths.snapshots.join(&path), contents.newest.get(&path).unwrap_or(&own).text);
        match Stamp::at(&file.unchecked(paths.root)) {
            _ if !is_wrong(&file, id) => {}
            Some(stamp) if stamp.modified != BUNDLE_MTIME => faults.altered.push(file),
            _ => faults.broken.push((file, Some(id))),
        }
    }
    Some(faults)
}

impl Faults {
    /// Deletes what is broken, and the plain copy that it may be a link to.
    pub fn clear(&self, view: &TraceView) -> Result<()> {
        let (root, plain) = (&view.context.root, view.context.store.folder.plain_folder());
        for (file, id) in &self.broken {
            optional(file.on_disk(root).and_then(fs::remove_file))
                .cannot("delete", &file.unchecked(root))?;
            if let Some(copy) = id.map(|id| plain.join(id.to_string())) {
                optional(fs::remove_file(&copy)).cannot("delete", &copy)?;
            }
        }
        Ok(())
    }
}
