//! Which files a repository's attributes call generated.

use debrief_model::checkpoint::FilePath;
use debrief_system::{disk, platform};
use gix::attrs::StateRef;
use gix::worktree::stack::state::attributes::Source;

use super::Git;

const ATTRIBUTE: &str = "linguist-generated";
const ATTRIBUTES_LIMIT: u64 = 1 << 20;

impl Git<'_> {
    /// Tells whether a file's attributes say that it is generated, or that it is not. They are
    /// looked up only if the `.gitattributes` at the root speaks of that.
    pub fn generated_files(&self) -> impl FnMut(&FilePath) -> Option<bool> {
        let open = || {
            let rules = disk::read(&self.location.work_tree.join(".gitattributes"), ATTRIBUTES_LIMIT);
            String::from_utf8_lossy(&rules.ok()?.bytes).find(ATTRIBUTE)?;
            let index = self.repo.index_or_empty().ok()?;
            Some(self.repo.attributes_only(&index, Source::WorktreeThenIdMapping).ok()?.detach())
        };
        let mut stack = open();
        move |path| {
            let stack = stack.as_mut()?;
            let mut found = stack.selected_attribute_matches([ATTRIBUTE]);
            let place = stack.at_path(platform::path_of(path.bytes()), None, &self.repo.objects);
            place.ok()?.matching_attributes(&mut found);
            match found.iter_selected().next()?.assignment.state {
                StateRef::Unspecified => None,
                StateRef::Unset => Some(false),
                state => Some(state.as_bstr().is_none_or(|value| value != "false")),
            }
        }
    }
}
