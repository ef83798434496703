//! Asking an agent that stops to explain what no step shows. No change is asked about twice.

use std::collections::BTreeSet;

use debrief_model::checkpoint::FilePath;
use debrief_model::digest::Digest;
use debrief_model::error::Result;
use debrief_model::thread::Asked;
use debrief_model::words::{clipped, count};
use debrief_proto::agent::Hook;
use debrief_proto::review::{GetReview, ReviewFile, ReviewScope};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::store::Batch;

use super::handback;
use crate::commands::{Call, review, turns};

const DOCUMENT: &str = "asked";
const FILES_NAMED: usize = 10;

pub(super) fn ask(call: &Call<'_>, context: &WorkspaceContext, hook: &Hook) -> Result<Option<String>> {
    let scope = ReviewScope { all: true, ..ReviewScope::default() };
    let request = GetReview { workspace: hook.workspace.clone(), scope, ..GetReview::default() };
    let review = review::review(call, request)?;
    let asked = context.documents().read::<Asked>(DOCUMENT)?.unwrap_or_default();
    let (mut now, mut named) = (BTreeSet::new(), Vec::new());
    for file in review.files.iter().filter(|file| file.fold.is_none()) {
        let own: BTreeSet<_> = unexplained(file).collect();
        // The user's own edits, and another session's, are not this agent's to explain.
        let is_own = !own.is_empty() && turns::last_to_touch(context, &FilePath::parse(&file.path)).is_some_and(|author| handback::is_session(&author, hook));
        if is_own && !own.is_subset(&asked.0) {
            named.push(clipped(&file.path, 200));
        }
        now.extend(own.into_iter().filter(|change| is_own || asked.0.contains(change)));
    }
    if named.is_empty() {
        return Ok(None);
    }
    context.documents().save(Batch::default().put(DOCUMENT, &Asked(now)))?;
    let more = if named.len() > FILES_NAMED { " and others" } else { "" };
    Ok(Some(format!(
        "Debrief: no walkthrough explains your changes to {}: {}{more}. The user has asked for one. \
         Record steps for them, as the debrief skill says, or say why none is needed.",
        count(named.len(), "file"),
        named[..named.len().min(FILES_NAMED)].join(", "),
    )))
}

/// A name for each hunk that is unread and that no step shows. It lasts when the hunk moves.
fn unexplained(file: &ReviewFile) -> impl Iterator<Item = Digest<8>> {
    let hunks = file.hunks.iter().filter(|it| it.steps.is_empty() && !it.read && !it.white_space);
    hunks.map(|hunk| {
        let changed = hunk.lines.iter().filter(|line| !line.starts_with(' '));
        let parts: Vec<_> = [&file.path].into_iter().chain(changed).map(String::as_bytes).collect();
        Digest::of_parts(&parts)
    })
}
