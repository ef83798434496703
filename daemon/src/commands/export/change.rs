//! The change that a trace was written for, as far as it may be passed on.

use std::path::Path;

use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::warning::Code;
use debrief_proto::review::{GetReview, Review, ReviewFile, ReviewScope};
use debrief_repo::git::Ignores;
use debrief_repo::view::TraceView;

use super::ignored_warning;
use crate::commands::{Call, review};
use crate::wire::ToWire;

/// It says nothing of this machine or of what was read here, and has no text that git now ignores.
pub(super) fn of(call: &Call<'_>, view: &TraceView) -> Result<Review> {
    let workspace = view.context.root.to_string_lossy().into_owned();
    let trace = Some(view.path.to_string());
    let scope = ReviewScope { trace, as_traced: true, all: true, ..ReviewScope::default() };
    let mut change = review::review(call, GetReview { workspace, scope, ..GetReview::default() })?;
    let root = std::mem::take(&mut change.root);
    let mut ignores = Ignores::new(Path::new(&root));
    for file in &mut change.files {
        let names = [&file.path].into_iter().chain(&file.old_path);
        let ignored = names.filter_map(|name| RelPath::parse(name)).find(|it| ignores.covers(it));
        if let Some(path) = ignored {
            let is_left_out = |id: &String| file.hunks.iter().any(|hunk| hunk.id == *id);
            for step in change.steps.iter_mut().filter(|step| step.hunks.iter().any(is_left_out)) {
                (step.hunks, step.added, step.removed) = Default::default();
            }
            (file.hunks, file.notes) = (Vec::new(), vec![ignored_warning(&path).to_wire()]);
        }
        file.hunks.iter_mut().for_each(|hunk| hunk.read = false);
        (file.read, file.left, file.right) = (false, None, None);
    }
    change.steps.iter_mut().for_each(|step| step.read = false);
    let progress = &mut change.progress;
    (progress.unread_files, progress.unread_lines) = (progress.files, progress.lines);
    change.warnings.retain(|warning| warning.code != Code::NotDurable.name());
    Ok(change)
}

pub(super) fn weight(file: &ReviewFile) -> usize {
    file.hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| line.len() + 1).sum()
}
