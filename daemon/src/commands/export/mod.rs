//! What an export may hold: authored lines near a highlight, and nothing that git ignores.

mod change;
mod permalink;

use std::collections::BTreeSet;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::pin_file::Pinned;
use debrief_model::shown::{ShownSide, Source, Texts};
use debrief_model::text::Range;
use debrief_model::trace::SideRole;
use debrief_model::warning::{Code, Warning};
use debrief_proto::agent::Thread;
use debrief_proto::diff::FileDiff;
use debrief_proto::exchange::{Export, Exported, ExportedCode, ExportedDiff, ExportedStep};
use debrief_proto::thread::{Author, ThreadState};
use debrief_proto::trace::{Step, TraceInfo};
use debrief_repo::resolve::Resolver;

use super::describe;
use super::diff::{self, Detail};
use crate::commands::Call;
use crate::wire::ToWire;
use permalink::Forge;

/// How many lines are given on each side of a highlight, unless the request says.
const CONTEXT: u32 = 3;
const CODE_LIMIT: usize = 64 << 20;

/// How much of a step's file is wanted.
#[derive(Clone, Copy)]
enum Extent {
    /// The highlight, and this many lines on each side.
    Around(u32),
    WholeFile,
}

pub(crate) fn export(call: &Call<'_>, request: Export) -> Result<Exported> {
    let view = &call.open(&request.workspace)?.view(request.trace.as_deref())?;
    let around = Extent::Around(request.context.unwrap_or(CONTEXT));
    let extent = if request.whole_files { Extent::WholeFile } else { around };
    let resolver = Resolver::new(view);
    let trace = describe::trace(call.daemon, view, &resolver);
    let forge = resolver.git().and_then(Forge::of);
    let (mut steps, mut left_out, mut size) = (Vec::new(), BTreeSet::new(), 0);
    for (event, step) in view.file.events.iter().zip(trace.steps) {
        call.advance("Reading steps", event.index, view.file.events.len())?;
        let threads = step.threads.into_iter().filter_map(sent_part).collect();
        let step = Step { extra: Default::default(), threads, ..step };
        let mut entry = ExportedStep { step, ..Default::default() };
        if let Some((state, shown)) = entry.step.state.as_mut().zip(resolver.show(event)) {
            let paths = shown.sides().filter_map(|side| side.reference.path.clone());
            let ignored: BTreeSet<_> = paths.filter(|path| resolver.is_ignored(path)).collect();
            let mut warnings = shown.warnings();
            // That one is about this machine's store, and names its paths.
            warnings.retain(|warning| warning.code != Code::SnapshotDamaged);
            warnings.extend(ignored.iter().map(ignored_warning));
            (state.warnings, state.since) = (warnings.to_wire(), None);
            // A missing step would be shown the working file, which its author may never have seen.
            if ignored.is_empty() && !shown.confidence().is_missing() {
                if event.left.is_some() {
                    let FileDiff { left, right, hunks, warnings, .. } =
                        diff::of_step(view, &resolver, event, Detail::Hunks)?;
                    let unseen = [Code::LineEndings, Code::FinalNewline].map(Code::name);
                    state
                        .warnings
                        .extend(warnings.into_iter().filter(|it| unseen.contains(&&*it.code)));
                    entry.diff = Some(ExportedDiff { left: left.label, right: right.label, hunks });
                } else {
                    entry.code = excerpt(&shown.shown, extent);
                    let pinned = view.pinned(event, SideRole::Shown);
                    entry.permalink =
                        forge.as_ref().and_then(|it| permalink(it, &shown.shown, pinned));
                }
                entry.pointed = pointed(&entry, &shown.shown);
            }
            left_out.extend(ignored);
        }
        size += weight(&entry);
        require_within_limit(size, &view.name())?;
        steps.push(entry);
    }
    // Many traces have no change, such as those of a clone.
    let change = match change::of(call, view) {
        Err(_) if !request.change => None,
        change => Some(change?),
    };
    let progress = change.as_ref().map(|change| change.progress.clone());
    let change = change.filter(|_| request.change);
    size += change.iter().flat_map(|change| &change.files).map(change::weight).sum::<usize>();
    require_within_limit(size, &view.name())?;
    Ok(Exported {
        info: TraceInfo { warnings: Vec::new(), ..trace.info },
        summary: trace.summary,
        agent: trace.metadata.get("agent").and_then(|agent| agent.as_str()).map(str::to_owned),
        sections: trace.sections,
        progress,
        change,
        problems: trace.problems,
        warnings: left_out.iter().map(|path| ignored_warning(path).to_wire()).collect(),
        steps,
    })
}

fn require_within_limit(size: usize, trace: &str) -> Result<()> {
    if size <= CODE_LIMIT {
        return Ok(());
    }
    let cause = format!("the code of {trace} is past the limit of 64 MiB for an export");
    Err(Error::new(ErrorKind::TooLarge, cause)
        .hint("Export fewer lines with `--context`, or without `--change`."))
}

/// To the commit that the text is from, or else to the one that its lines are pinned in.
fn permalink(forge: &Forge<'_>, side: &ShownSide, pinned: Option<Pinned<'_>>) -> Option<String> {
    let (text, path) = (side.known_text()?, side.reference.path.as_ref()?);
    let lines: Vec<_> = text.highlighted(side.range).collect();
    let own = side.commit.as_ref().filter(|_| side.source == Source::Git);
    let in_pin = |pinned: Pinned<'_>| {
        forge.link(pinned.commit?, pinned.side.path.as_ref().unwrap_or(path), pinned.range, &lines)
    };
    pinned.and_then(in_pin).or_else(|| forge.link(own?, path, side.range, &lines))
}

fn excerpt(side: &ShownSide, extent: Extent) -> Option<ExportedCode> {
    let (text, highlight) = (side.known_text()?, side.range);
    let (start_line, end_line) = match (extent, highlight) {
        (Extent::WholeFile, _) => (1, u32::MAX),
        (Extent::Around(_), None) => (1, 0),
        (Extent::Around(more), Some(range)) => {
            (range.start_line.saturating_sub(more).max(1), range.end_line.saturating_add(more))
        }
    };
    let anchor = highlight.map_or(1, |range| range.start_line);
    let known = side.known.iter().flatten().find(|run| run.contains(anchor));
    let (start_line, end_line) = known.map_or((start_line, end_line), |run| {
        (start_line.max(run.start_line), end_line.min(run.end_line))
    });
    let lines = text.highlighted(Some(Range::lines(start_line, end_line)));
    Some(ExportedCode { first_line: start_line, lines: lines.map(str::to_owned).collect() })
}

/// The lines that a step's narration points at, and that its code leaves out.
fn pointed(entry: &ExportedStep, side: &ShownSide) -> Vec<ExportedCode> {
    let hunks = entry.diff.iter().flat_map(|diff| &diff.hunks);
    let mut given: Vec<_> = hunks.map(|hunk| (hunk.right_start, hunk.right_lines)).collect();
    given.extend(entry.code.iter().map(|code| (code.first_line, code.lines.len() as u32)));
    let is_given =
        |line: u32| given.iter().any(|(first, count)| (*first..first + count).contains(&line));
    let is_known = |line: u32| {
        side.known.as_ref().is_none_or(|known| known.iter().any(|run| run.contains(line)))
    };
    let lines: BTreeSet<_> = entry.step.pointers.iter().map(|pointer| pointer.line).collect();
    let wanted = lines.into_iter().filter(|line| *line > 0 && is_known(*line) && !is_given(*line));
    wanted
        .filter_map(|line| {
            let text = side.known_text()?.line(line)?;
            Some(ExportedCode { first_line: line, lines: vec![text.to_owned()] })
        })
        .collect()
}

/// A thread without its unsent messages, and without code, which may be a working file's.
fn sent_part(mut thread: Thread) -> Option<Thread> {
    if thread.state == ThreadState::Draft {
        let answered = thread.messages.iter().rposition(|said| said.author == Author::Agent)?;
        thread.messages.truncate(answered + 1);
        thread.state = ThreadState::Answered;
        let Thread { messages, replies, .. } = &mut thread;
        replies.retain(|reply| messages.iter().any(|said| said.text == *reply));
    }
    Some(Thread { code: None, in_text: None, place: None, now: None, ..thread })
}

fn weight(entry: &ExportedStep) -> usize {
    let hunks = entry.diff.iter().flat_map(|diff| &diff.hunks).flat_map(|hunk| &hunk.lines);
    hunks.chain(entry.code.iter().flat_map(|code| &code.lines)).map(|line| line.len() + 1).sum()
}

fn ignored_warning(path: &RelPath) -> Warning {
    Warning::new(Code::IgnoredByGit, format!("git ignores {path}, so its text is left out."))
}
