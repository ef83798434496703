//! Which changes to the code a trace does not mention.
//!
//! A step mentions a hunk by showing one of its lines. The step's text may be older than the
//! working file, so its lines are followed through a diff: for this count, never for a highlight.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use debrief_model::diff::{self, ChangedRun};
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::review::{Explanation, ShownLines};
use debrief_model::text::{MaybeText, NoText, Text};
use debrief_model::warning::Warning;
use debrief_proto::share::{ChangedHunk, Coverage, CoverageReport};
use debrief_repo::resolve::Resolver;
use debrief_repo::source;
use debrief_repo::view::TraceView;

use crate::commands::{Call, review};
use crate::wire::ToWire;

const PREVIEW_WIDTH: usize = 200;

pub(crate) fn coverage(call: &Call<'_>, request: Coverage) -> Result<CoverageReport> {
    let (view, since) =
        (&call.open(&request.workspace)?.view(Some(&request.trace))?, request.since.as_deref());
    let (root, git) = (&view.context.root, view.context.require_git()?);
    let named = git.require(since)?;
    let base = if since.is_some() { named } else { git.fork_point(named) };
    let changed = git.changed_files(base)?.into_iter().chain(git.untracked_files()?);
    let inside = |path: String| Some(path.strip_prefix(&git.location.prefix)?.to_owned());
    let names: BTreeSet<_> = changed.filter_map(inside).collect();

    let (shown, warnings) = shown_lines(view);
    let mut report = CoverageReport {
        workspace: root.display().to_string(),
        since: base.to_string(),
        warnings: warnings.to_wire(),
        ..CoverageReport::default()
    };
    for (done, name) in names.iter().enumerate() {
        call.advance("Comparing files", done, names.len())?;
        // Bytes that are not UTF-8 have come as the replacement character.
        let is_whole = !name.contains(char::REPLACEMENT_CHARACTER) || root.join(name).exists();
        let Some(path) = &RelPath::parse(name).filter(|it| is_whole && it.as_str() == name) else {
            let (path, preview) = (name.clone(), "changed file, which no step can name".to_owned());
            report.unmentioned.push(ChangedHunk { path, line: 1, preview, ..Default::default() });
            report.hunks += 1;
            continue;
        };
        let is_link = path.unchecked(root).is_symlink();
        let new = if is_link { Err(NoText::NotRegular) } else { source::text(root, path) };
        for (hunk, is_mentioned) in hunks(&git.file(base, path), &new, shown.get(path)) {
            report.hunks += 1;
            if !is_mentioned {
                report.unmentioned.push(ChangedHunk { path: path.to_string(), ..hunk });
            }
        }
    }
    Ok(report)
}

/// What the steps show of each file. A file that they only open has an entry with no lines.
fn shown_lines(view: &TraceView) -> (HashMap<RelPath, Vec<ShownLines>>, Vec<Warning>) {
    let (resolver, mut files, mut doubtful) = (Resolver::new(view), HashMap::<_, Vec<_>>::new(), 0);
    for step in view.file.code_steps().filter_map(|event| resolver.show(event)) {
        doubtful += usize::from(step.confidence().is_in_doubt());
        for shown in ShownLines::of_step(&step) {
            files.entry(shown.path.clone()).or_default().push(shown);
        }
    }
    let doubt = review::doubtful_steps(doubtful, "may mention other lines than are counted here");
    (files, Vec::from_iter(doubt))
}

/// The hunks of one file, and whether each is mentioned.
fn hunks(
    old: &MaybeText,
    new: &MaybeText,
    shown: Option<&Vec<ShownLines>>,
) -> Vec<(ChangedHunk, bool)> {
    let count = |text: &MaybeText| text.as_ref().map_or(0, |text| text.line_count() as u32);
    let preview = match (old, new) {
        (Ok(old), Ok(new)) => return line_hunks(old, new, shown),
        (Err(NoText::NotInGit), Err(NoText::Absent)) => return Vec::new(),
        (Err(NoText::NotInGit), Ok(_)) => "new file".to_owned(),
        (Err(NoText::NotInGit), Err(why)) => format!("new file, which {}", why.predicate()),
        (_, Err(NoText::Absent)) => "deleted file".to_owned(),
        (Err(NoText::InSubmodule), _) => "changed submodule".to_owned(),
        (_, Err(why)) | (Err(why), _) => format!("changed file, which {}", why.predicate()),
    };
    let hunk = ChangedHunk {
        line: 1,
        added: count(new),
        removed: count(old),
        preview,
        ..ChangedHunk::default()
    };
    vec![(hunk, shown.is_some())]
}

fn line_hunks(old: &Text, new: &Text, shown: Option<&Vec<ShownLines>>) -> Vec<(ChangedHunk, bool)> {
    let (old_shown, new_shown) = (shown_in(old, shown), shown_in(new, shown));
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let hunk = |ChangedRun { left, right }| {
        let is_shown = |flags: &[bool], run: Range<usize>| {
            run.into_iter().any(|line| flags.get(line) == Some(&true))
        };
        // What was only deleted has no lines left to show, so the two on either side stand for it.
        let adjacent = if right.is_empty() {
            right.start.saturating_sub(1)..right.start + 1
        } else {
            right.clone()
        };
        let is_mentioned = is_shown(&new_shown, adjacent)
            || (right.is_empty() && is_shown(&old_shown, left.clone()));
        let mut changed =
            new_lines[right.clone()].iter().chain(&old_lines[left.clone()]).map(|line| line.trim());
        let preview = changed
            .find(|line| !line.is_empty())
            .unwrap_or_default()
            .chars()
            .take(PREVIEW_WIDTH)
            .collect();
        let (line, added, removed) =
            (right.start as u32 + 1, right.len() as u32, left.len() as u32);
        (ChangedHunk { line, added, removed, preview, ..ChangedHunk::default() }, is_mentioned)
    };
    diff::changes(old.content(), new.content()).into_iter().map(hunk).collect()
}

/// For each line of `text`, whether a step showed that same line.
fn shown_in(text: &Text, shown: Option<&Vec<ShownLines>>) -> Vec<bool> {
    let mut flags = vec![false; text.line_count()];
    let follower = Explanation::default();
    for line in shown.into_iter().flatten().flat_map(|shown| follower.shown_in(text, shown)) {
        flags[line] = true;
    }
    flags
}
