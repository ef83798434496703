//! `debriefctl show`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use debrief_proto::ErrorKind;
use debrief_proto::diff::FileDiff;
use debrief_proto::resolve::{Mode, Resolve};
use debrief_proto::thread::ThreadState;
use debrief_proto::trace::{MarkRead, ShowTrace, ShownTrace, Step, StepCode, Trace, TraceInfo};
use debrief_proto::turn::ListAgentTurns;
use jiff::Timestamp;

use super::resolve::View;
use super::{badge, code, list, pointers};
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome, threads};

const INDENT: &str = "  ";
/// More bad lines than this would push the walkthrough off the screen.
const PROBLEMS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path [default: the newest]
    trace: Option<String>,
    /// One step's id, or @N for the Nth event [default: all]
    step: Option<String>,
    #[command(flatten)]
    view: View,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let wants_news = arguments.trace.is_none() && !context.json;
    let (is_whole, view) = (arguments.step.is_none(), arguments.view);
    let shown = context.call(&ShowTrace {
        workspace: context.workspace(),
        trace: arguments.trace,
        step: arguments.step,
        mode: Some(view.mode()),
        context: (!context.json).then_some(view.context),
    })?;
    let ShownTrace { trace, code } = shown;
    let later = if wants_news { later_turn(context, &trace.info) } else { None };
    context.emit(&trace, |out| {
        page(out, &trace, code, is_whole)?;
        later.iter().try_for_each(|later| writeln!(out, "\n{}", paint(style::QUIET, later)))
    })?;
    match context.call(&MarkRead { workspace: trace.workspace.clone(), trace: address(&trace) }) {
        // A full disk is no reason to fail a reader who has the whole page.
        Err(error) if !matches!(error.kind, ErrorKind::Io | ErrorKind::Store) => Err(error),
        _ => Ok(Outcome::Done),
    }
}

/// Says so if an agent has worked since the newest trace, which would pass for its latest work.
fn later_turn(context: &mut Context, trace: &TraceInfo) -> Option<String> {
    let request = ListAgentTurns { workspace: context.workspace(), limit: Some(2) };
    let turn = context.call(&request).ok()?.turns.into_iter().find(|turn| turn.agent.is_some())?;
    let [started, written] = [&turn.started, &trace.modified].map(|it| it.parse::<Timestamp>());
    let (id, files) = (style::line(&turn.id), style::count(turn.files.len(), "file"));
    (turn.traces.is_empty() && started.ok()? > written.ok()?).then(|| {
        format!("Turn {id} has changed {files} since, and wrote no trace: `debriefctl review --turn {id}`.")
    })
}

/// Names this trace even where another shares its name.
pub(in crate::cli) fn address(trace: &Trace) -> String {
    Path::new(&trace.workspace).join(&trace.info.path).to_string_lossy().into_owned()
}

pub(in crate::cli) fn request(trace: &Trace, step: &str, mode: Mode) -> Resolve {
    Resolve {
        workspace: trace.workspace.clone(),
        trace: address(trace),
        step: step.to_owned(),
        mode: Some(mode),
    }
}

/// Each note is given once on a page; `noted` holds those given so far.
fn excerpt(out: &mut dyn Write, shown: StepCode, noted: &mut HashSet<String>) -> io::Result<()> {
    if let Some(mut diff) = shown.diff {
        badge::drop_repeated_notes(&mut diff.warnings, noted);
        writeln!(out)?;
        change(out, &diff)?;
    }
    if let Some(mut file) = shown.file {
        badge::drop_repeated_notes(&mut file.warnings, noted);
        writeln!(out)?;
        code::heading(out, INDENT, &file)?;
        let lines = code::known_lines_from(&file, shown.first_line).collect();
        file.range.map_or(Ok(()), |range| code::listing(out, INDENT, lines, range))?;
    }
    Ok(())
}

fn change(out: &mut dyn Write, diff: &FileDiff) -> io::Result<()> {
    let confidence = diff.left.confidence.max(diff.right.confidence);
    let badge = badge::labelled(&format!("{} → {}", diff.left.label, diff.right.label), confidence);
    let mut place = style::line(&diff.right.path);
    if diff.left.path != diff.right.path {
        place = format!("{} → {place}", style::line(&diff.left.path));
    }
    writeln!(out, "{INDENT}{}  {badge}", paint(style::NAME, place))?;
    badge::warnings(out, INDENT, confidence, &diff.warnings)?;
    badge::since(out, INDENT, diff.steps.first().and_then(|step| step.since.as_ref()))?;
    if let Some(reason) = code::why_no_hunks(diff) {
        writeln!(out, "{INDENT}{}", paint(style::QUIET, reason))?;
    }
    code::hunks(out, INDENT, &diff.hunks)
}

fn page(out: &mut dyn Write, trace: &Trace, code: Vec<StepCode>, whole: bool) -> io::Result<()> {
    heading(out, trace)?;
    if let Some(summary) = trace.summary.as_deref().filter(|text| whole && !text.trim().is_empty())
    {
        writeln!(out)?;
        style::paragraph(out, "", Style::new(), summary.trim())?;
    }
    let mut noted = HashSet::new();
    for (step, shown) in trace.steps.iter().zip(code) {
        if whole && step.kind == "sectionEnd" && !step.stop {
            continue;
        }
        writeln!(out)?;
        words(out, step)?;
        excerpt(out, shown, &mut noted)?;
        remarks(out, step)?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    let info = &trace.info;
    let mut facts = vec![badge::state(info), style::count(info.steps, "step")];
    facts.push(list::age(&info.modified));
    facts.extend(trace.metadata.get("agent").and_then(|agent| agent.as_str()).map(style::line));
    let mut parts = vec![paint(style::QUIET, facts.join(" · "))];
    parts.extend(list::notes(&TraceInfo { unread: false, ..info.clone() }));
    parts.extend(list::explained(info));
    let name = paint(style::NAME.bold(), style::line(&info.name));
    writeln!(out, "{name}  {}", parts.join(&paint(style::QUIET, " · ")))?;
    if info.has_own_title {
        style::paragraph(out, "", style::HEADING, &info.title)?;
    }
    style::warnings(out, &info.warnings)?;
    for problem in trace.problems.iter().take(PROBLEMS_SHOWN) {
        let place = format!("{}:{}", style::line(&problem.file), problem.line);
        let label = paint(style::DOUBT, "warning:");
        writeln!(out, "{label} {place}: {}", style::line(&problem.message))?;
    }
    if let more @ 1.. = trace.problems.len().saturating_sub(PROBLEMS_SHOWN) {
        let rest = format!("… and {more} more, which `debriefctl check` lists.");
        writeln!(out, "{}", paint(style::QUIET, rest))?;
    }
    Ok(())
}

fn words(out: &mut dyn Write, step: &Step) -> io::Result<()> {
    let (id, title) = (paint(style::DOUBT, style::line(&step.id)), style::line(&step.title));
    if step.kind == "sectionStart" {
        let rule = paint(style::QUIET, if step.depth == 0 { "━━━━" } else { "────" });
        let name = if title.is_empty() { id } else { paint(style::HEADING, title) };
        writeln!(out, "{rule} {name} {rule}")?;
    } else if title.is_empty() {
        writeln!(out, "{id}")?;
    } else {
        style::paragraph(out, &format!("{id}  "), style::HEADING, &title)?;
    }
    style::paragraph(out, INDENT, Style::new(), pointers::narration(step).trim())
}

/// What the author flagged, and each thread on the step.
fn remarks(out: &mut dyn Write, step: &Step) -> io::Result<()> {
    if !step.risks.is_empty() || !step.threads.is_empty() {
        writeln!(out)?;
    }
    for risk in &step.risks {
        let label = format!("{INDENT}{} ", paint(style::DOUBT, "risk:"));
        let parts = [risk.category.as_str(), risk.label.as_str()];
        let text: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        style::paragraph(out, &label, Style::new(), &text.join(": "))?;
    }
    for thread in &step.threads {
        for message in &thread.messages {
            let (colour, word) = match threads::is_reply(message) {
                true => (style::GOOD, "  reply:"),
                false => (style::COMMENT, "comment:"),
            };
            let label = format!(
                "{INDENT}{} ",
                paint(if thread.done { style::QUIET } else { colour }, word)
            );
            style::paragraph(out, &label, Style::new(), &message.text)?;
        }
        if thread.state != ThreadState::Open {
            let name = paint(style::QUIET, style::line(&thread.thread));
            writeln!(out, "{INDENT}         {name}{}", threads::state(thread))?;
        }
    }
    Ok(())
}
