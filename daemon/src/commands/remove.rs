//! `trace.remove`: deleting a trace, once the store has a copy of it.

use std::fs;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::trace::layout::{self, METADATA, SUMMARY};
use debrief_proto::trace::{RemoveTrace, Removed};
use debrief_repo::{bundle, trace_files};
use debrief_system::failure::{Failed, optional};

use super::Call;

/// Deletes the trace, and the files that belong to it alone.
pub(crate) fn remove(call: &Call<'_>, request: RemoveTrace) -> Result<Removed> {
    let opened = call.open(&request.workspace)?;
    let (workspace, path) = (&opened.workspace, &opened.find(&request.trace)?);
    let is_trace = layout::is_trace_name(path.file_name())
        && (layout::is_managed(path) || !workspace.view(path)?.file.events.is_empty());
    if !is_trace {
        return Err(Error::new(ErrorKind::Refused, format!("{path} is not a trace"))
            .hint("`debriefctl list` shows the traces."));
    }
    let (view, root) = (workspace.capture(path)?, &workspace.root);
    let own_folder = path.parent().filter(|folder| {
        layout::is_managed(folder)
            && !layout::is_common(folder)
            && !trace_files::shares_folder(root, path)
    });
    let shared = [METADATA, SUMMARY].into_iter().filter(|_| own_folder.is_some());
    let files = [path.clone(), layout::pin_file(path), layout::fingerprint_file(path)]
        .into_iter()
        .chain(shared.map(|it| path.sibling(it)));

    // Settling would write the bundle again.
    let (paused, mut removed) = (workspace.pause(), Vec::new());
    paused.store_copy(&view)?;
    for file in files {
        let place = file.unchecked(root);
        removed.extend(optional(fs::remove_file(&place)).cannot("delete", &place)?.map(|()| file));
    }
    removed.extend(bundle::remove(&view)?);
    drop(paused);
    if let Some(folder) = own_folder {
        // It stays if anything else is in it.
        let _ = fs::remove_dir(folder.unchecked(root));
    }
    workspace.reread(path);
    Ok(Removed {
        name: layout::name(path),
        files: removed.iter().map(RelPath::to_string).collect(),
    })
}
