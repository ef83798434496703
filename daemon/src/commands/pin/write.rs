//! The files that a pin changes. All are worked out before any is touched.

use std::fs;
use std::path::Path;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::pin_file::PinFile;
use debrief_model::trace::layout::{self, METADATA};
use debrief_model::trace::{TRACE_LIMIT, edit};
use debrief_repo::trace_files::{self, read_beside};
use debrief_repo::view::TraceView;
use debrief_system::disk::{self, Contents, DRAFT_PREFIX};
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Access, Stamp};
use serde_json::{Map, Value, json};

use crate::capture::{Paused, Workspace};

const UNPINNED: [(&str, Option<&str>); 3] =
    [("commitSha", None), ("profile", Some("personal")), ("sourceKind", Some("snapshot"))];

/// Changes to a trace and the files beside it, in the order in which they are made.
pub(super) struct Edits<'a> {
    view: &'a TraceView,
    files: Vec<Edit>,
}

struct Edit {
    path: RelPath,
    /// The state of the file that this was worked out from.
    before: Option<Stamp>,
    /// `None` deletes the file.
    after: Option<Vec<u8>>,
}

impl<'a> Edits<'a> {
    pub(super) fn new(view: &'a TraceView) -> Self {
        Self { view, files: Vec::new() }
    }

    pub(super) fn pin_file(&mut self, pin: &PinFile) -> Result<()> {
        let path = layout::pin_file(&self.view.path);
        let old = self.read(&path)?;
        // A checkout may have given it other line endings, which are no reason to write it.
        if old.is_none() || self.view.companions.pin.as_ref() != Some(pin) {
            let text = serde_json::to_string_pretty(pin).expect("its keys are strings") + "\n";
            if text.len() as u64 > TRACE_LIMIT {
                let cause = format!("with its excerpts, {path} would be past the limit of 64 MiB");
                return Err(Error::new(ErrorKind::TooLarge, cause).hint("Split the trace."));
            }
            self.files.push(Edit {
                path,
                before: old.map(|old| old.before),
                after: Some(text.into_bytes()),
            });
        }
        Ok(())
    }

    pub(super) fn delete_pin_file(&mut self) -> Result<()> {
        let path = layout::pin_file(&self.view.path);
        let before = Stamp::at(&path.unchecked(&self.view.context.root));
        self.files.extend(before.map(|_| Edit { path, before, after: None }));
        Ok(())
    }

    /// Names the commit where other readers of traces look for it.
    pub(super) fn claim(&mut self, commit: &str) -> Result<()> {
        let fields = [
            ("commitSha", Some(commit)),
            ("profile", Some("documentation")),
            ("sourceKind", Some("git")),
        ];
        let (view, bytes) = (self.view, &self.view.file.bytes);
        match &view.file.header {
            Some(header) => {
                self.trace(edit::set_fields(bytes, Some(header.span.clone()), &fields)?)
            }
            None if trace_files::shares_folder(&view.context.root, &view.path) => {
                self.trace(edit::splice(bytes, 0..0, &self.own_header(commit)));
            }
            None => return self.metadata(&fields),
        }
        self.disclaim_earlier_pin()
    }

    /// Takes the commit's name out again.
    pub(super) fn disclaim(&mut self) -> Result<()> {
        let (view, bytes) = (self.view, &self.view.file.bytes);
        let Some(claim) = &view.companions.commit else {
            return Ok(());
        };
        let Some(header) = view
            .file
            .header
            .as_ref()
            .filter(|header| header.fields.get("commitSha").is_some_and(Value::is_string))
        else {
            if claim.shared && self.earlier_commit() != Some(&claim.commit) {
                let metadata = view.path.sibling(METADATA);
                return Err(Error::new(ErrorKind::Refused, format!("the `commitSha` in {metadata} is for every trace in that folder"))
                    .hint("Move this trace to a folder of its own, or delete that field to unpin them all."));
            }
            return self.metadata(&UNPINNED);
        };
        // A header that is just as `claim` would write it has nothing of the user's in it.
        let own = self.own_header(&claim.commit);
        let line = 0..header.span.end + edit::line_ending(bytes).len();
        if line.end == own.len()
            && line.end <= bytes.len()
            && edit::splice(bytes, line.clone(), &own) == *bytes
        {
            self.trace(edit::splice(bytes, line, ""));
        } else {
            self.trace(edit::set_fields(bytes, Some(header.span.clone()), &UNPINNED)?);
        }
        self.disclaim_earlier_pin()
    }

    /// Gives the files that changed. Each is whole at every moment.
    pub(super) fn apply(self, workspace: &Workspace) -> Result<Vec<RelPath>> {
        let (view, mut editing) = (self.view, workspace.editing());
        let is_trace = |edit: &Edit| edit.path == view.path;
        self.files
            .iter()
            .filter(|edit| !is_trace(edit))
            .try_for_each(|edit| edit.confirm(&view.context.root))?;
        self.set_drafts_aside(&workspace.pause());
        for edit in &self.files {
            match edit.after.as_ref().filter(|_| is_trace(edit)) {
                Some(after) => editing.rewrite(&edit.path, |now| {
                    let appended = now.file.bytes.strip_prefix(&view.file.bytes[..]);
                    Ok([after, appended.ok_or_else(|| edit.overtaken())?].concat())
                })?,
                None => edit.make(&view.context.root, &workspace.pause())?,
            }
        }
        Ok(self.files.into_iter().map(|edit| edit.path).collect())
    }

    /// A reader that finds a header ignores `metadata.json`, so the bundle is named again.
    fn own_header(&self, commit: &str) -> String {
        let mut fields =
            json!({"commitSha": commit, "profile": "documentation", "sourceKind": "git"});
        if let Some(bundle) = self.view.companions.metadata.get("snapshotsDir") {
            fields["snapshotsDir"] = bundle.clone();
        }
        format!("{fields}{}", edit::line_ending(&self.view.file.bytes))
    }

    fn earlier_commit(&self) -> Option<&String> {
        self.view.companions.pin.as_ref()?.commit.as_ref()
    }

    /// Clears `metadata.json` of a pin from before the trace had a header or a neighbour.
    fn disclaim_earlier_pin(&mut self) -> Result<()> {
        let view = self.view;
        // A pin in the header never wrote there: a `commitSha` there is the neighbours'.
        if view.companions.commit.as_ref().is_some_and(|claim| !claim.shared)
            && trace_files::shares_folder(&view.context.root, &view.path)
        {
            return Ok(());
        }
        let named =
            self.read_metadata().ok().and_then(|(_, mut fields)| fields.remove("commitSha"));
        match self.earlier_commit() {
            Some(earlier) if named.is_some_and(|named| named == *earlier) => {
                self.metadata(&UNPINNED)
            }
            _ => Ok(()),
        }
    }

    fn trace(&mut self, after: Vec<u8>) {
        if after != self.view.file.bytes {
            self.files.push(Edit {
                path: self.view.path.clone(),
                before: Some(self.view.stamp),
                after: Some(after),
            });
        }
    }

    fn metadata(&mut self, fields: &[(&str, Option<&str>)]) -> Result<()> {
        let (old, known) = self.read_metadata()?;
        let bytes =
            old.as_ref().map(|old| &old.bytes[..]).filter(|bytes| !bytes.trim_ascii().is_empty());
        if fields.iter().any(|(name, value)| known.get(*name).and_then(Value::as_str) != *value) {
            let after = edit::set_fields(bytes.unwrap_or(b"{\n}\n"), None, fields)?;
            self.files.push(Edit {
                path: self.view.path.sibling(METADATA),
                before: old.map(|old| old.before),
                after: Some(after),
            });
        }
        Ok(())
    }

    fn read_metadata(&self) -> Result<(Option<Contents>, Map<String, Value>)> {
        let path = self.view.path.sibling(METADATA);
        let old = self.read(&path)?;
        let bytes =
            old.as_ref().map(|old| &old.bytes[..]).filter(|bytes| !bytes.trim_ascii().is_empty());
        let fields = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes.unwrap_or(b"{}")).0)
            .map_err(|cause| {
                Error::new(ErrorKind::BadInput, format!("{path} is not a JSON object: {cause}"))
                    .hint("Repair or delete it, and try again.")
            })?;
        Ok((old, fields))
    }

    fn read(&self, path: &RelPath) -> Result<Option<Contents>> {
        let root = &self.view.context.root;
        read_beside(root, path).cannot("replace", &path.unchecked(root))
    }

    /// Moves the drafts of a daemon that was killed out of the way of `git add`. One may be all that
    /// is left of a version, so they are for `gc` to delete.
    fn set_drafts_aside(&self, _: &Paused<'_>) {
        let trace = self.view.path.unchecked(&self.view.context.root);
        let entries = trace
            .parent()
            .and_then(|folder| fs::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten();
        for draft in
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX))
        {
            // One that stays does no harm to the pin.
            let folder = self.view.context.store.folder.draft_folder();
            let _ = platform::create_own_folder(&folder)
                .and_then(|()| platform::rename(&draft.path(), &folder.join(draft.file_name())));
        }
    }
}

impl Edit {
    fn make(&self, root: &Path, _: &Paused<'_>) -> Result<()> {
        let place = self.path.on_disk(root).cannot("write", &self.path.unchecked(root))?;
        match &self.after {
            Some(bytes) => {
                let draft = disk::Draft::new(&place, bytes, Access::Ordinary);
                let draft = draft.and_then(disk::Draft::synced).cannot("write", &place)?;
                self.confirm(root)?;
                draft.replace(&place).cannot("write", &place)?;
            }
            None => fs::remove_file(&place).cannot("delete", &place)?,
        }
        disk::sync_folder(place.parent().unwrap_or(root)).cannot("write", &place)
    }

    /// Refuses to replace what someone else has written since it was read.
    fn confirm(&self, root: &Path) -> Result<()> {
        (Stamp::at(&self.path.unchecked(root)) == self.before)
            .then_some(())
            .ok_or_else(|| self.overtaken())
    }

    fn overtaken(&self) -> Error {
        Error::new(ErrorKind::Refused, format!("{} is being written by something else", self.path))
            .hint("Run the command again when that has finished.")
    }
}
