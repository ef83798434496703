//! Finding a repository's home on the web, and its files by name.

use debrief_model::path::RelPath;

use super::{Git, ObjectId};

/// A tree can name itself many times over, so a small repository can have endless paths.
const FOLDER_LIMIT: usize = 200_000;

impl Git<'_> {
    /// The host and path of `origin`, or of the only remote. Any user or password is left out.
    pub fn remote(&self) -> Option<(String, String)> {
        let config = self.repo.config_snapshot();
        let sections = config.sections_by_name("remote")?;
        let mut remotes: Vec<_> = sections
            .filter_map(|section| {
                let is_origin = section.header().subsection_name()? == "origin";
                Some((is_origin, gix::url::parse(section.value("url")?).ok()?))
            })
            .collect();
        if remotes.len() > 1 {
            remotes.retain(|(is_origin, _)| *is_origin);
        }
        let (_, url) = remotes.pop()?;
        Some((url.host()?.to_owned(), url.path.to_string()))
    }

    /// The workspace's files in a commit that have this name, in whatever folder.
    pub fn files_named(&self, commit: ObjectId, name: &str) -> Option<Vec<RelPath>> {
        let root = self.repo.find_commit(commit).ok()?.tree_id().ok()?.detach();
        let (mut folders, mut found) = (vec![(root, String::new())], Vec::new());
        for _ in 0..FOLDER_LIMIT {
            let Some((tree, folder)) = folders.pop() else {
                return Some(found);
            };
            for entry in self.repo.find_tree(tree).ok()?.iter().flatten() {
                if entry.mode().is_tree() {
                    folders.push((entry.object_id(), format!("{folder}{}/", entry.filename())));
                } else if entry.filename() == name {
                    let inside = folder.strip_prefix(&self.location.prefix);
                    found.extend(
                        inside.and_then(|folder| RelPath::parse(&format!("{folder}{name}"))),
                    );
                }
            }
        }
        None
    }
}
