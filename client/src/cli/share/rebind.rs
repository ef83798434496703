//! `debriefctl rebind`.

use std::io::{self, Write};

use debrief_proto::resolve::Range;
use debrief_proto::share::{Candidate, ListCandidates, Rebind, StepCandidates};

use super::typed;
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::traces::{badge, code};
use crate::cli::{Context, Outcome};

/// How many lines of each candidate are shown.
const SHOWN_LINES: usize = 12;

#[derive(clap::Args)]
#[command(
    after_help = "Without --to, --lines or --follow, it shows the candidate texts and changes nothing."
)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path
    trace: String,
    /// The step's id, or @N for the Nth event; by default every suspect or missing step
    step: Option<String>,
    /// The text to take: stored, other, previous, workspace, git:REV or lines:FIRST-LAST
    #[arg(long, value_name = "TEXT")]
    to: Option<String>,
    /// Highlight these lines of it instead, such as 12-14; without --to, of the working file
    #[arg(long, value_name = "FIRST[-LAST]", value_parser = lines, requires = "step")]
    lines: Option<Range>,
    /// Move every step whose very lines have moved in the working files, and list the rest
    #[arg(long, conflicts_with_all = ["to", "lines"])]
    follow: bool,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { trace, step, to, lines, follow } = arguments;
    let workspace = context.workspace();
    let asked =
        ListCandidates { workspace: workspace.clone(), trace: trace.clone(), step: step.clone() };
    let Some(to) =
        to.or_else(|| lines.map(|_| "workspace".to_owned())).or(follow.then(String::new))
    else {
        let list = context.call(&asked)?;
        return context.emit(&list, |out| print_candidates(out, &asked, &list.steps));
    };
    let rebound = context.call(&Rebind { workspace, trace, step, to, range: lines, follow })?;
    context.emit(&rebound, |out| {
        if rebound.steps.is_empty() && rebound.remaining.is_empty() {
            let idle = "No step is suspect or missing. Name a step to rebind it anyway.";
            return writeln!(out, "{}", if follow { "No step's lines have moved." } else { idle });
        }
        for step in &rebound.steps {
            for taken in &step.candidates {
                writeln!(
                    out,
                    "Rebound {} to {}",
                    heading(step, taken.range),
                    style::line(&taken.label)
                )?;
                excerpt(out, taken, 0)?;
            }
            badge::warnings(out, "  ", step.confidence, &step.warnings)?;
        }
        if !rebound.steps.is_empty() {
            writeln!(
                out,
                "{}",
                paint(style::QUIET, "`--to previous` undoes a step's last rebind.")
            )?;
        }
        if !rebound.remaining.is_empty() {
            let gap = if rebound.steps.is_empty() { "" } else { "\n" };
            writeln!(
                out,
                "{gap}{} cannot be followed:",
                style::count(rebound.remaining.len(), "step")
            )?;
            print_candidates(out, &asked, &rebound.remaining)?;
        }
        Ok(())
    })
}

fn print_candidates(
    out: &mut dyn Write,
    asked: &ListCandidates,
    steps: &[StepCandidates],
) -> io::Result<()> {
    if steps.is_empty() {
        return writeln!(
            out,
            "No step is suspect or missing. Name a step to see its texts anyway."
        );
    }
    for step in steps {
        let (word, colour) = badge::confidence(step.confidence);
        writeln!(out, "{}  {}", heading(step, None), paint(colour, word))?;
        badge::warnings(out, "  ", step.confidence, &step.warnings)?;
        let skipped = common_leading_lines(&step.candidates);
        for candidate in &step.candidates {
            let flag = paint(style::HEADING, format!("--to {}", typed(&candidate.to)));
            writeln!(out, "  {flag}  {}", style::line(&candidate.label))?;
            excerpt(out, candidate, skipped)?;
        }
        writeln!(out)?;
    }
    let step = match (&asked.step, steps) {
        _ if steps.iter().all(|step| step.candidates.is_empty()) => return Ok(()),
        (Some(step), _) => typed(step),
        // Its id may be another step's too.
        (None, [only]) => format!("@{}", only.index),
        (None, _) => "[STEP]".to_owned(),
    };
    writeln!(
        out,
        "Take one with: debriefctl rebind {} {step} --to TEXT [--lines FIRST-LAST]",
        typed(&asked.trace)
    )
}

fn heading(step: &StepCandidates, range: Option<Range>) -> String {
    let name = format!("{} {}", step.id, step.title);
    let place = paint(style::NAME, code::location(&step.path, range));
    format!("{} ({place})", paint(style::HEADING, style::line(name.trim_end())))
}

/// How many lines to skip, so that what is shown of long candidates tells them apart.
fn common_leading_lines(candidates: &[Candidate]) -> usize {
    let differences = candidates
        .windows(2)
        .filter_map(|pair| pair[0].lines.iter().zip(&pair[1].lines).position(|(a, b)| a != b));
    differences
        .min()
        .filter(|first| *first >= SHOWN_LINES)
        .map_or(0, |first| first - code::CONTEXT as usize)
}

fn excerpt(out: &mut dyn Write, candidate: &Candidate, skipped: usize) -> io::Result<()> {
    let elided = |out: &mut dyn Write, lines: usize| match lines {
        0 => Ok(()),
        _ => writeln!(
            out,
            "  {}",
            paint(style::QUIET, format!("      ┆ {}", style::count(lines, "more line")))
        ),
    };
    elided(out, skipped.min(candidate.lines.len()))?;
    let first = candidate.range.map_or(1, |range| range.start_line as usize);
    for (number, text) in (first..).zip(&candidate.lines).skip(skipped).take(SHOWN_LINES) {
        writeln!(out, "  {} {}", paint(style::QUIET, format!("{number:5} │")), code::shown(text))?;
    }
    elided(out, candidate.lines.len().saturating_sub(skipped + SHOWN_LINES))
}

fn lines(written: &str) -> std::result::Result<Range, &'static str> {
    let (first, last) = written.split_once(['-', '–', ':', ',']).unwrap_or((written, written));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(start_line @ 1..), Ok(end_line)) if start_line <= end_line => {
            Ok(Range { start_line, end_line, ..Range::default() })
        }
        _ => Err("give a line or a range of lines, counted from 1, such as 12 or 12-14"),
    }
}
