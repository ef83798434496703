//! Reading and replacing other programs' settings files.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Change;
use super::layout::{Layout, Part};

const BOM: &str = "\u{feff}";
const SIZE_LIMIT: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    Created,
    Updated,
    Deleted,
    Unchanged,
    /// It is the user's own work.
    Kept,
    /// It could not be changed.
    Skipped,
}

/// Why a file is left as it is.
pub(super) enum Unchanged {
    Kept(String),
    Skipped(String),
}

/// A file's new text.
pub(super) type Edited = Result<String, Unchanged>;

impl From<io::Error> for Unchanged {
    fn from(cause: io::Error) -> Self {
        Self::Skipped(cause.to_string())
    }
}

/// The files that are being changed. Each is written once, and whole or not at all.
pub(super) struct PendingFiles<'a> {
    layout: &'a Layout,
    files: Vec<PendingFile>,
}

struct PendingFile {
    path: PathBuf,
    parts: Vec<&'static str>,
    before: Option<String>,
    after: Edited,
}

impl<'a> PendingFiles<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        Self { layout, files: Vec::new() }
    }

    pub(super) fn edit(&mut self, part: &Part, change: fn(&Part, &str) -> Edited) {
        let known = self.files.iter().position(|draft| draft.path == part.path);
        let index = known.unwrap_or_else(|| {
            let (before, after) = match read(&part.path) {
                Ok(text) => (text.clone(), Ok(text.unwrap_or_default())),
                Err(cause) => (None, Err(cause.into())),
            };
            self.files.push(PendingFile {
                path: part.path.clone(),
                parts: Vec::new(),
                before,
                after,
            });
            self.files.len() - 1
        });
        let draft = &mut self.files[index];
        draft.parts.push(part.name());
        if let Ok(text) = &draft.after {
            let (mark, body) = text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 });
            draft.after = change(part, body).map(|new| {
                if new.is_empty() && !body.is_empty() { new } else { format!("{mark}{new}") }
            });
        }
    }

    pub(super) fn save(mut self, dry_run: bool) -> Vec<Change> {
        // `.agents/skills` then precedes `.claude/skills`, which is often a link to it.
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        let layout = self.layout;
        let save = |PendingFile { path, parts, before, after }| {
            let saved = after.and_then(|after| store(layout, &path, before, &after, dry_run));
            let (action, reason) = match saved {
                Ok(action) => (action, None),
                Err(Unchanged::Kept(reason)) => (Action::Kept, Some(reason)),
                Err(Unchanged::Skipped(reason)) => (Action::Skipped, Some(reason)),
            };
            Change { path: layout.show(&path), action, parts, reason }
        };
        self.files.into_iter().map(save).collect()
    }
}

pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    let metadata = match fs::metadata(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > SIZE_LIMIT {
        return Err(io::Error::other("it is past the limit of 64 MiB"));
    }
    let text = String::from_utf8(fs::read(path)?).ok().filter(|text| !text.contains('\0'));
    text.map(Some).ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

fn store(
    layout: &Layout,
    path: &Path,
    before: Option<String>,
    after: &str,
    dry_run: bool,
) -> Result<Action, Unchanged> {
    let now = read(path)?;
    if before.as_deref().unwrap_or_default() == after || now.as_deref().unwrap_or_default() == after
    {
        return Ok(Action::Unchanged);
    }
    if now != before {
        return Err(Unchanged::Skipped(
            "another program changed it meanwhile; run this again".into(),
        ));
    }
    // A clone's links are a stranger's. The user's own are how dotfiles are kept, and are followed.
    let root = layout.project.as_deref();
    let mut inside = path.ancestors().take_while(|path| root.is_some_and(|root| *path != root));
    if let Some(link) = inside.find(|path| path.is_symlink()) {
        let link = layout.show(link);
        return Err(Unchanged::Skipped(format!(
            "{link} is a symbolic link; nothing is written there"
        )));
    }
    let action = match before {
        None => Action::Created,
        Some(_) if after.is_empty() && !path.is_symlink() => Action::Deleted,
        Some(_) => Action::Updated,
    };
    match action {
        _ if dry_run => {}
        Action::Deleted => delete(path, layout)?,
        // An agent cannot read an empty file as JSON.
        _ if after.is_empty() && path.extension().is_some_and(|kind| kind == "json") => {
            write(path, "{}\n")?;
        }
        _ => write(path, after)?,
    }
    Ok(action)
}

pub(in crate::cli) fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(existing) = fs::metadata(&path) {
        if existing.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// Also deletes the folders that held nothing else.
fn delete(path: &Path, layout: &Layout) -> io::Result<()> {
    fs::remove_file(path)?;
    for folder in path.ancestors().skip(1).take_while(|folder| layout.holds(folder)) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
