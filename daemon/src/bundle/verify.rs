//! Comparing a bundle with what the store would put in it.

use std::fs;

use globset::GlobSet;

use super::{Index, Places, UNTOUCHED, write};
use crate::digest::ContentId;
use crate::error::{Failed, Result, optional};
use crate::path::RelPath;
use crate::platform::Stamp;
use crate::workspace::View;

#[derive(Default)]
pub(crate) struct Faults {
    /// Files that are missing, or that only Debrief writes, each with the text that it should have.
    pub(crate) broken: Vec<(RelPath, Option<ContentId>)>,
    /// Copies by path that someone has written to, and that may be theirs.
    pub(crate) altered: Vec<RelPath>,
}

/// `None` if the trace has no bundle of Debrief's, and needs none.
pub(crate) fn verify(view: &View, excluded: &GlobSet) -> Option<Faults> {
    let (places, store) = (Places::of(view), &view.ground.store);
    let contents = places.own_contents(&store.folder.check_format().ok()??)?;
    let (index, newest) = write::plan(view, excluded);
    if index.steps.is_empty() || view.ground.git().is_some_and(|git| git.tracks(&places.assets)) {
        return None;
    }
    let mut faults = Faults::default();
    if places.json::<Index>(&places.index).as_ref() != Some(&index) {
        faults.broken.push((places.index.clone(), None));
    }
    // What the store has lost is the store's finding.
    let is_wrong = |file: &RelPath, id| places.hash(file) != Some(id) && store.text(id).is_ok();
    let texts = index.texts().into_iter().map(|id| (places.text(id), id));
    let wrong = texts.filter(|(file, id)| is_wrong(file, *id));
    faults.broken.extend(wrong.map(|(file, id)| (file, Some(id))));
    for (path, own) in newest {
        let (file, id) =
            (places.snapshots.join(&path), contents.newest.get(&path).unwrap_or(&own).text);
        match Stamp::at(&file.unchecked(places.root)) {
            _ if !is_wrong(&file, id) => {}
            Some(stamp) if stamp.modified != UNTOUCHED => faults.altered.push(file),
            _ => faults.broken.push((file, Some(id))),
        }
    }
    Some(faults)
}

impl Faults {
    /// Deletes what is broken, and the plain copy that it may be a link to.
    pub(crate) fn clear(&self, view: &View) -> Result<()> {
        let (root, plain) = (&view.ground.root, view.ground.store.folder.plain_folder());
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
