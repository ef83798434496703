//! The texts of a review: those that are found elsewhere, and those that merges and marks make.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use crate::checkpoint::{Content, FileVersion, Mode};
use crate::diff::merge;
use crate::digest::ContentId;
use crate::text::Text;

/// `None` where there is no such file.
pub type Version = Option<FileVersion>;

pub struct ReviewTexts<'a> {
    find: &'a dyn Fn(ContentId) -> Option<Arc<Text>>,
    made: RefCell<HashMap<ContentId, Arc<Text>>>,
}

impl<'a> ReviewTexts<'a> {
    pub fn new(find: &'a dyn Fn(ContentId) -> Option<Arc<Text>>) -> Self {
        Self { find, made: RefCell::default() }
    }

    pub fn get(&self, id: ContentId) -> Option<Arc<Text>> {
        let made = self.made.borrow().get(&id).cloned();
        made.or_else(|| (self.find)(id))
    }

    /// The texts that have been made so far.
    pub fn made(&self) -> Vec<Arc<Text>> {
        self.made.borrow().values().cloned().collect()
    }

    /// An absent file has an empty text.
    pub fn of(&self, version: &Version) -> Option<Arc<Text>> {
        version.as_ref().map_or(Some(Arc::default()), |version| self.get(version.text().ok()?))
    }

    pub(super) fn make(&self, mode: Mode, content: String) -> FileVersion {
        let text = Text::new(content);
        let id = text.id();
        self.made.borrow_mut().insert(id, text);
        FileVersion { mode, content: Content::Text(id) }
    }

    /// `onto` with the change from `old` to `changed`, and whether all of that could be made.
    /// Where the two conflict, it is `onto`.
    pub fn merge(&self, old: &Version, changed: &Version, onto: &Version) -> (Version, bool) {
        if changed == old || changed == onto {
            return (onto.clone(), true);
        }
        if onto == old {
            return (changed.clone(), true);
        }
        let merged = || {
            let modes = [old.as_ref()?.mode, changed.as_ref()?.mode, onto.as_ref()?.mode];
            let mode = if modes[2] == modes[0] { modes[1] } else { modes[2] };
            let (old, changed, onto) = (self.of(old)?, self.of(changed)?, self.of(onto)?);
            let merged = merge::merge(old.content(), changed.content(), onto.content());
            let is_link = modes.contains(&Mode::Symlink);
            (!is_link).then(|| (Some(self.make(mode, merged.text)), merged.is_clean))
        };
        merged().unwrap_or_else(|| (onto.clone(), false))
    }
}
