//! Changing the files of a set-up. Each is written once, and whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use super::file::{self, Unchanged};
use super::originals::Original;
use super::part::{Edited, Part};
use super::place::Place;
use super::report::{Action, Change};

struct PendingFile<'a> {
    place: &'a Place,
    target: PathBuf,
    parts: Vec<&'a Part>,
    /// Found before any file is written.
    empty_folder: Option<PathBuf>,
}

/// Puts in the parts that are wanted, and takes out the others.
pub(super) fn apply(place: &Place, parts: &[Part], dry_run: bool) -> Vec<(Change, bool)> {
    let mut files: Vec<PendingFile<'_>> = Vec::new();
    for part in parts {
        let target = part.target();
        match files.iter_mut().find(|file| file.target == target) {
            Some(file) => file.parts.push(part),
            None => {
                let existing = target.ancestors().find_map(|it| Some((it, it.read_dir().ok()?)));
                let empty_folder = existing
                    .and_then(|(folder, mut entries)| entries.next().is_none().then_some(folder))
                    .filter(|folder| place.holds(folder))
                    .map(Path::to_owned);
                files.push(PendingFile { place, target, parts: vec![part], empty_folder });
            }
        }
    }
    files.sort_by_key(|file| &file.parts[0].path);
    files.iter().map(|file| (file.save(dry_run), file.has_wanted_part())).collect()
}

impl PendingFile<'_> {
    fn has_wanted_part(&self) -> bool {
        self.parts.iter().any(|part| part.is_wanted)
    }

    fn save(&self, dry_run: bool) -> Change {
        let (action, reason) = match self.store(dry_run) {
            Ok(action) => (action, None),
            Err(Unchanged::Kept(reason)) => (Action::Kept, Some(reason)),
            Err(Unchanged::Skipped(reason)) => (Action::Skipped, Some(reason)),
        };
        let mut parts: Vec<_> = self.parts.iter().map(|part| part.name()).collect();
        parts.dedup();
        Change { path: self.place.show(&self.parts[0].path), action, parts, reason }
    }

    fn store(&self, dry_run: bool) -> Result<Action, Unchanged> {
        let before = file::read(&self.target)?;
        let (wanted, unwanted): (Vec<&Part>, _) = self.parts.iter().partition(|it| it.is_wanted);
        let cleared = without(&unwanted, before.clone())?;
        let edited = wanted.iter().try_fold(cleared, |text, part| part.add(text))?;
        if edited == before {
            return Ok(Action::Unchanged);
        }
        if let Some(link) = self.parts.iter().find_map(|part| part.barring_link()) {
            let link = self.place.show(link);
            let reason = format!("{link} is a symbolic link; nothing is written there");
            return Err(Unchanged::Skipped(reason));
        }

        let known = self.place.originals.recall(&self.target);
        let (after, note) = if wanted.is_empty() {
            (known.restore(self.keeping_link(edited)), Original::default())
        } else {
            let bare_before = without(&self.parts, before.clone())?;
            let (original, folder) = if bare_before == before {
                (bare_before, self.empty_folder.clone())
            } else {
                (known.restore(self.keeping_link(bare_before)), known.empty_folder.clone())
            };
            let bare = self.keeping_link(without(&self.parts, edited.clone())?);
            (edited, Original::new(bare.as_deref(), original.as_deref(), folder))
        };
        if !dry_run {
            if file::read(&self.target)? != before {
                let reason = "another program changed it meanwhile; run this again";
                return Err(Unchanged::Skipped(reason.into()));
            }
            match &after {
                Some(text) => file::write(&self.target, text)?,
                None => self.delete(known.empty_folder.as_deref())?,
            }
            // Without the note, a removal still takes out all that is Debrief's.
            let _ = self.place.originals.keep(&self.target, &note);
        }
        Ok(match (before, after) {
            (None, _) => Action::Created,
            (_, None) => Action::Deleted,
            _ => Action::Updated,
        })
    }

    /// A link is not left without its file. An agent cannot read an empty file as JSON.
    fn keeping_link(&self, text: Option<String>) -> Option<String> {
        let link = self.parts.iter().map(|part| &part.path).find(|path| path.is_symlink());
        let is_json = |path: &PathBuf| path.extension().is_some_and(|kind| kind == "json");
        text.or(link.map(|link| if is_json(link) { "{}\n" } else { "" }.to_owned()))
    }

    /// Also deletes the folders that were made for it.
    fn delete(&self, empty_folder: Option<&Path>) -> std::io::Result<()> {
        fs::remove_file(&self.target)?;
        let is_made = |folder: &&Path| self.place.holds(folder) && Some(*folder) != empty_folder;
        let _ = self.target.ancestors().skip(1).take_while(is_made).try_for_each(fs::remove_dir);
        Ok(())
    }
}

/// The last part that went in comes out first.
fn without(parts: &[&Part], text: Option<String>) -> Edited {
    parts.iter().rev().try_fold(text, |text, part| part.remove(text))
}
