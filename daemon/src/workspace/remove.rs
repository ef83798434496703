//! Deleting a trace, once the store has a copy of it.

use std::fs;
use std::sync::Arc;

use super::Workspace;
use crate::bundle;
use crate::error::{Error, ErrorKind, Failed, Result, optional};
use crate::path::RelPath;
use crate::trace::layout::{self, METADATA, SUMMARY};

impl Workspace {
    /// Gives the files that were deleted: the trace, and those that served it alone.
    pub(crate) fn remove(self: &Arc<Self>, path: &RelPath) -> Result<Vec<RelPath>> {
        let is_trace = layout::is_trace_name(path.file_name())
            && (layout::is_managed(path) || !self.view(path)?.file.events.is_empty());
        if !is_trace {
            return Err(Error::new(ErrorKind::Refused, format!("{path} is not a trace"))
                .hint("`debriefctl list` shows the traces."));
        }
        let view = self.capture(path)?;
        let own_folder = path.parent().filter(|folder| {
            layout::is_managed(folder)
                && !layout::is_common(folder)
                && !layout::shares_folder(&self.root, path)
        });
        let shared = [METADATA, SUMMARY].map(|name| path.sibling(name));
        let mut removed = Vec::new();
        {
            // Settling would write the bundle again.
            let mut ledger = self.ledger.lock();
            let change = super::settle::copy_of_files(&view);
            self.commit(&view, change)?.ground.store.flush()?;
            for file in [path.clone(), layout::pin_file(path)]
                .into_iter()
                .chain(shared.into_iter().filter(|_| own_folder.is_some()))
            {
                let place = file.unchecked(&self.root);
                removed.extend(
                    optional(fs::remove_file(&place)).cannot("delete", &place)?.map(|()| file),
                );
            }
            removed.extend(bundle::remove(&view)?);
            ledger.failed.remove(path);
        }
        if let Some(folder) = own_folder {
            // It stays if anything else is in it.
            let _ = fs::remove_dir(folder.unchecked(&self.root));
        }
        self.activity.lock().touch(path);
        self.catch_up();
        Ok(removed)
    }
}
