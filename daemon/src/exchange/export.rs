//! What an export may hold: authored lines near a highlight, and nothing that git ignores.

use std::collections::BTreeSet;

use debrief_proto::Warning;
use debrief_proto::diff::FileDiff;
use debrief_proto::exchange::{Exported, ExportedCode, ExportedDiff, ExportedStep};
use debrief_proto::resolve::{Confidence, Range, Source};
use debrief_proto::trace::{Step, TraceInfo};

use super::permalink::Forge;
use crate::bind::Hand;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Ignores;
use crate::path::RelPath;
use crate::resolve::Resolver;
use crate::text::Text;
use crate::trace::Event;
use crate::workspace::View;
use crate::{describe, diff};

const CODE_LIMIT: usize = 64 << 20;

/// How much of a step's file is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// The highlight, and this many lines on each side.
    Around(u32),
    WholeFile,
}

pub(crate) fn export(view: &View, extent: Extent) -> Result<Exported> {
    let (trace, resolver) = (describe::trace(view), Resolver::new(view));
    let forge = resolver.git().and_then(Forge::of);
    let mut ignores = Ignores::new(&view.ground.root);
    let (mut steps, mut left_out, mut size) = (Vec::new(), BTreeSet::new(), 0);
    for (event, step) in view.file.events.iter().zip(trace.steps) {
        let mut entry =
            ExportedStep { step: Step { extra: Default::default(), ..step }, ..Default::default() };
        if let Some(state) = &mut entry.step.state {
            let paths = event.references().filter_map(|reference| reference.path.as_ref());
            let ignored: BTreeSet<_> = paths.filter(|path| ignores.covers(path)).collect();
            // These are about this machine's store, and name its paths.
            state.warnings.retain(|it| !["not-durable", "snapshot-damaged"].contains(&&*it.code));
            state.warnings.extend(ignored.iter().copied().map(ignored_warning));
            // A missing step would be shown the working file, which its author may never have seen.
            if ignored.is_empty() && state.confidence != Confidence::Missing {
                if event.left.is_some() {
                    let FileDiff { left, right, hunks, .. } = diff::of_step(view, event)?;
                    entry.diff = Some(ExportedDiff { left: left.label, right: right.label, hunks });
                } else {
                    add_code(&mut entry, event, &resolver, forge.as_ref(), extent);
                }
            }
            left_out.extend(ignored);
        }
        size += weight(&entry);
        if size > CODE_LIMIT {
            let cause =
                format!("the code of {} is past the limit of 64 MiB for an export", view.name());
            return Err(
                Error::new(ErrorKind::TooLarge, cause).hint("Export fewer lines with `--context`.")
            );
        }
        steps.push(entry);
    }
    Ok(Exported {
        info: TraceInfo { warnings: Vec::new(), ..trace.info },
        summary: trace.summary,
        agent: trace.metadata.get("agent").and_then(|agent| agent.as_str()).map(str::to_owned),
        problems: trace.problems,
        warnings: left_out.into_iter().map(ignored_warning).collect(),
        steps,
    })
}

fn add_code(
    entry: &mut ExportedStep,
    event: &Event,
    resolver: &Resolver<'_>,
    forge: Option<&Forge<'_>>,
    extent: Extent,
) {
    let Some(reference) = &event.shows else { return };
    let served = resolver.authored(event, Hand::Shown, reference);
    let Some(text) = served.known_text() else { return };
    entry.code = Some(excerpt(text, served.range, extent));
    if let (Source::Git, Some(commit), Some(path)) =
        (served.source, &served.commit, &reference.path)
    {
        entry.permalink = forge.and_then(|forge| forge.link(commit, path, served.range, text));
    }
}

fn excerpt(text: &Text, highlight: Option<Range>, extent: Extent) -> ExportedCode {
    let (start_line, end_line) = match (extent, highlight) {
        (Extent::WholeFile, _) => (1, u32::MAX),
        (Extent::Around(_), None) => (1, 0),
        (Extent::Around(more), Some(range)) => {
            (range.start_line.saturating_sub(more).max(1), range.end_line.saturating_add(more))
        }
    };
    let lines = text.highlighted(Some(Range { start_line, end_line, ..Range::default() }));
    ExportedCode { first_line: start_line, lines: lines.map(str::to_owned).collect() }
}

fn weight(entry: &ExportedStep) -> usize {
    let hunks = entry.diff.iter().flat_map(|diff| &diff.hunks).flat_map(|hunk| &hunk.lines);
    hunks.chain(entry.code.iter().flat_map(|code| &code.lines)).map(|line| line.len() + 1).sum()
}

fn ignored_warning(path: &RelPath) -> Warning {
    Warning::new("ignored-by-git", format!("git ignores {path}, so its text is left out."))
}
