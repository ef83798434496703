//! The files of which neither a line nor a hash is published: a short secret can be guessed from one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use debrief_model::path::RelPath;
use globset::GlobSet;

use crate::git::Ignores;
use crate::source;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Private {
    Ignored,
    Excluded,
    InSubmodule,
    Filtered,
}

pub struct Privacy<'a> {
    root: &'a Path,
    excluded: &'a GlobSet,
    ignores: RefCell<Ignores<'a>>,
    known: RefCell<HashMap<RelPath, Option<Private>>>,
}

impl<'a> Privacy<'a> {
    pub fn new(root: &'a Path, excluded: &'a GlobSet) -> Self {
        Self {
            root,
            excluded,
            ignores: RefCell::new(Ignores::new(root)),
            known: RefCell::default(),
        }
    }

    /// Why a file is private, if it is.
    pub fn of(&self, path: &RelPath) -> Option<Private> {
        *self.known.borrow_mut().entry(path.clone()).or_insert_with(|| self.find(path))
    }

    fn find(&self, path: &RelPath) -> Option<Private> {
        let mut ignores = self.ignores.borrow_mut();
        let is_nested = |file: &Path| {
            let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != self.root);
            folders.any(|folder| folder.join(".git").exists())
        };
        let real = source::locate(self.root, path).ok();
        if ignores.covers(path) {
            Some(Private::Ignored)
        } else if source::is_excluded(self.root, path, self.excluded) {
            Some(Private::Excluded)
        } else if real.into_iter().chain([path.unchecked(self.root)]).any(|file| is_nested(&file)) {
            Some(Private::InSubmodule)
        } else {
            ignores.is_filtered(path).then_some(Private::Filtered)
        }
    }
}
