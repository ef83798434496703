//! `debriefctl show`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use debrief_proto::diff::{Diff, FileDiff};
use debrief_proto::resolve::{Confidence, Mode, Resolve};
use debrief_proto::thread::ThreadState;
use debrief_proto::trace::{GetTrace, MarkRead, Step, Trace, TraceInfo};
use debrief_proto::turn::ListAgentTurns;
use debrief_proto::{Error, ErrorKind, Warning};
use jiff::Timestamp;

use super::resolve::View;
use super::{badge, code, list, pointers};
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome, threads};

const INDENT: &str = "  ";
/// How often a trace that is being rewritten is read again.
const ATTEMPTS: usize = 5;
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
    let mut trace =
        context.call(&GetTrace { workspace: context.workspace(), trace: arguments.trace })?;
    let later = if wants_news { later_turn(context, &trace.info) } else { None };
    let (workspace, path) = (trace.workspace.clone(), address(&trace));
    for _ in 0..ATTEMPTS {
        let chosen = match &arguments.step {
            Some(step) => vec![find(context, &trace, step)?.clone()],
            None => trace.steps.clone(),
        };
        let (mut excerpts, mut noted) = (Vec::new(), HashSet::new());
        if !context.json {
            for step in &chosen {
                excerpts.push(excerpt(context, &trace, step, &arguments.view, &mut noted)?);
            }
            // A step that was edited between the calls above would have old words over new code.
            let now = context
                .call(&GetTrace { workspace: workspace.clone(), trace: Some(path.clone()) })?;
            if !are_unedited(&now.steps, &trace.steps) {
                trace = now;
                continue;
            }
        }
        trace.steps = chosen;
        context.emit(&trace, |out| {
            page(out, &trace, &excerpts, arguments.step.is_none())?;
            later.iter().try_for_each(|later| writeln!(out, "\n{}", paint(style::QUIET, later)))
        })?;
        return match context.call(&MarkRead { workspace, trace: path }) {
            // A full disk is no reason to fail a reader who has the whole page.
            Err(error) if !matches!(error.kind, ErrorKind::Io | ErrorKind::Store) => Err(error),
            _ => Ok(Outcome::Done),
        };
    }
    let cause = format!("{} keeps changing while it is read", trace.info.path);
    Err(Error::new(ErrorKind::Refused, cause).hint("Try again once its author has finished."))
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

/// Whether a later reading still has these steps, with the words and lines that they had.
fn are_unedited(now: &[Step], before: &[Step]) -> bool {
    let is_unedited = |(a, b): (&Step, &Step)| {
        (&a.identity, &a.kind, &a.path, a.range, &a.title, &a.narration, &a.extra)
            == (&b.identity, &b.kind, &b.path, b.range, &b.title, &b.narration, &b.extra)
    };
    now.len() >= before.len() && now.iter().zip(before).all(is_unedited)
}

fn find<'a>(context: &mut Context, trace: &'a Trace, name: &str) -> Result<&'a Step> {
    let position = name.strip_prefix('@').and_then(|number| number.parse::<usize>().ok());
    let named = |step: &&Step| {
        step.identity == name || position.map_or(step.id == name, |index| step.index == index)
    };
    if let [step] = trace.steps.iter().filter(named).collect::<Vec<_>>()[..] {
        return Ok(step);
    }
    // The daemon words the refusal, with the candidates or the nearest id.
    context.call(&request(trace, name, Mode::Authored))?;
    Err(Error::new(ErrorKind::NotFound, format!("no step `{name}` in {}", trace.info.name)))
}

pub(in crate::cli) fn request(trace: &Trace, step: &str, mode: Mode) -> Resolve {
    Resolve {
        workspace: trace.workspace.clone(),
        trace: address(trace),
        step: step.to_owned(),
        mode: Some(mode),
    }
}

/// A step's code, ready to print. A step that cannot be shown says why, and the rest still are.
/// Each note is given once on a page; `noted` holds those given so far.
fn excerpt(
    context: &mut Context,
    trace: &Trace,
    step: &Step,
    view: &View,
    noted: &mut HashSet<String>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    if step.state.is_none() {
        return Ok(out);
    }
    let request = request(trace, &step.identity, view.mode());
    let written = if step.kind == "showDiff" && view.mode() == Mode::Authored {
        let Resolve { workspace, trace, step, .. } = request;
        context.call(&Diff { workspace, trace, step }).map(|mut diff| {
            badge::drop_repeated_notes(&mut diff.warnings, noted);
            change(&mut out, &diff)
        })
    } else {
        context.call(&request).map(|mut answer| {
            badge::drop_repeated_notes(&mut answer.warnings, noted);
            code::answer(&mut out, INDENT, &answer, view.context)
        })
    };
    match written {
        Ok(written) => written,
        Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
        Err(error) => {
            let warning = Warning::new("not-shown", error.cause);
            badge::warnings(&mut out, INDENT, Confidence::Missing, &[warning])
        }
    }
    .expect("writing to memory cannot fail");
    Ok(out)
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

fn page(out: &mut dyn Write, trace: &Trace, excerpts: &[Vec<u8>], whole: bool) -> io::Result<()> {
    heading(out, trace)?;
    if let Some(summary) = trace.summary.as_deref().filter(|text| whole && !text.trim().is_empty())
    {
        writeln!(out)?;
        style::paragraph(out, "", Style::new(), summary.trim())?;
    }
    for (step, excerpt) in trace.steps.iter().zip(excerpts) {
        if whole && step.kind == "sectionEnd" && !step.stop {
            continue;
        }
        writeln!(out)?;
        words(out, step)?;
        if !excerpt.is_empty() {
            writeln!(out)?;
            out.write_all(excerpt)?;
        }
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
