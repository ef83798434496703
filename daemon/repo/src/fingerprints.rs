//! Keeping a trace's fingerprint file up to date.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::io;

use debrief_model::digest::Key;
use debrief_model::error::Result;
use debrief_model::manifest::Note;
use debrief_model::path::RelPath;
use debrief_model::shown::{self, FingerprintUpdate, Publishing};
use debrief_model::trace::layout;
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Access, Stamp};
use globset::GlobSet;

use crate::privacy::Privacy;
use crate::resolve::Resolver;
use crate::view::TraceView;

/// While one of these is in the git directory, a new file may be in git's way.
const OPERATIONS: [&str; 6] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer"];

struct Checkout<'a> {
    view: &'a TraceView,
    privacy: Privacy<'a>,
    committed: OnceCell<HashSet<Key>>,
}

/// Writes the entries that are due. Gives what to record, so that they are not due again.
pub fn write(view: &TraceView, excluded: &GlobSet) -> Result<Option<Note>> {
    if !layout::is_managed(&view.path) {
        return Ok(None);
    }
    let (root, path) = (&view.context.root, layout::fingerprint_file(&view.path));
    let checkout =
        Checkout { view, privacy: Privacy::new(root, excluded), committed: OnceCell::new() };
    let FingerprintUpdate { file, note } =
        shown::update_fingerprints(view, &Resolver::new(view), &checkout);
    if let Some(file) = file {
        // A folder that is being deleted needs no fingerprints.
        let written = optional(replace(view, &path, &file.to_text()));
        return Ok(written.cannot("write", &path.unchecked(root))?.and(note));
    }
    Ok(note)
}

fn replace(view: &TraceView, path: &RelPath, text: &str) -> io::Result<()> {
    let git_dir = view.context.repository.as_ref().map(|repository| &repository.location.git_dir);
    if git_dir.is_some_and(|folder| OPERATIONS.iter().any(|name| folder.join(name).exists())) {
        return Err(io::Error::other("it waits for the end of the merge or rebase"));
    }
    if let Some((line, cause)) = &view.companions.fingerprints.damage {
        return Err(io::Error::other(format!("line {line}: {cause}")));
    }
    let place = path.on_disk(&view.context.root)?;
    let draft = disk::Draft::new(&place, text.as_bytes(), Access::Ordinary)?;
    if view.fingerprints_stamp().is_some() {
        // Other people's entries cannot be made again.
        platform::sync(&draft.file)?;
    }
    let has_trace = Stamp::at(&view.path.unchecked(&view.context.root)).is_some();
    if !has_trace || Stamp::at(&place) != view.fingerprints_stamp() {
        return Err(io::Error::other("something else is writing it, or its trace"));
    }
    draft.replace(&place)
}

impl Publishing for Checkout<'_> {
    fn is_private(&self, path: &RelPath) -> bool {
        self.privacy.of(path).is_some()
    }

    fn is_committed(&self, key: Key) -> bool {
        let read = || {
            let git = self.view.context.git()?;
            Some(self.view.keys_in(&git, git.entry(git.head()?, &self.view.path).ok()))
        };
        self.committed.get_or_init(|| read().unwrap_or_default()).contains(&key)
    }
}
