//! Finding what would mislead a trace's reader.

use std::collections::BTreeSet;

use debrief_proto::resolve::{Confidence, Range, Source};
use debrief_proto::share::{Finding, Findings};

use crate::bind::Hand;
use crate::diff::lines::moved_to;
use crate::error::Result;
use crate::resolve::{Resolver, Served};
use crate::text::Flaw;
use crate::trace::{Event, Reference, Target, layout};
use crate::workspace::{Opened, View};

pub(crate) fn check(opened: &Opened, traces: &[String], fresh: bool) -> Result<Findings> {
    let paths: BTreeSet<_> = match traces {
        [] => opened.workspace.traces().into_iter().collect(),
        named => named.iter().map(|trace| opened.find(trace)).collect::<Result<_>>()?,
    };
    let mut report = Findings {
        workspace: opened.workspace.label(),
        traces: paths.len(),
        ..Findings::default()
    };
    for path in paths {
        match opened.workspace.view(&path) {
            Ok(view) => {
                report.steps += view.file.code_steps().count();
                report.findings.extend(of_trace(&view, fresh));
            }
            Err(error) => {
                let message =
                    [error.cause].into_iter().chain(error.hint).collect::<Vec<_>>().join(". ");
                report.findings.push(unreadable(path.to_string(), 1, "unreadable", message));
            }
        }
    }
    Ok(report)
}

fn of_trace(view: &View, fresh: bool) -> Vec<Finding> {
    let bad_lines =
        view.file.problems.iter().map(|bad| {
            unreadable(view.path.to_string(), bad.line, "bad-line", bad.message.clone())
        });
    let beside = view
        .companions
        .problems
        .iter()
        .map(|bad| unreadable(bad.file.clone(), bad.line, "bad-line", bad.message.clone()));
    let mut findings: Vec<_> = bad_lines.chain(beside).chain(unbalanced(view)).collect();
    let resolver = Resolver::new(view);
    for event in &view.file.events {
        if let Some(fault) = &event.fault {
            findings.push(finding(view, event, "bad-step", fault));
            continue;
        }
        for (hand, reference) in event.sides() {
            let served = resolver.authored(event, hand, reference);
            let is_live =
                fresh && event.left.is_none() && !matches!(reference.target, Target::Revision(_));
            let fault = unsound(view, &resolver, event, hand, &served);
            findings.extend(
                fault.or_else(|| {
                    is_live.then(|| stale(view, &resolver, event, reference, &served))?
                }),
            );
        }
    }
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    findings
}

fn unbalanced(view: &View) -> Vec<Finding> {
    let (mut open, mut stray) = (Vec::new(), Vec::new());
    for event in &view.file.events {
        match &*event.kind {
            "sectionStart" => open.push((event, "this section has no `sectionEnd`")),
            "sectionEnd" if open.pop().is_none() => {
                stray.push((event, "this `sectionEnd` closes no section"))
            }
            _ => {}
        }
    }
    open.into_iter()
        .chain(stray)
        .map(|(event, message)| finding(view, event, "unbalanced-section", message))
        .collect()
}

/// Why one file of a step cannot be trusted to be its author's.
fn unsound(
    view: &View,
    resolver: &Resolver<'_>,
    event: &Event,
    hand: Hand,
    served: &Served,
) -> Option<Finding> {
    let warning = |code: &str| served.warnings.iter().find(|warning| warning.code == code);
    if let Some(lost) = warning("commit-missing").filter(|_| served.source != Source::Git) {
        // The warning for a bare `commitSha` has the advice already.
        let advice = resolver.fetch_advice();
        let cause = lost.message.trim_end_matches(advice).trim_end();
        let message =
            format!("{cause} {advice} If not, pin the trace again where it has its snapshots.");
        return Some(finding(view, event, "pin-unresolved", &message));
    }
    let rebind = rebind_command(view, event);
    let flaw = view.binding(event).and_then(|binding| binding.side(hand)?.text().err());
    let name = event.sides().find(|(own, _)| *own == hand)?.1.name();
    let (code, message) = match (
        served.confidence,
        flaw,
        warning("range-past-end"),
        warning("left-out"),
    ) {
        (Confidence::Missing, _, _, Some(left_out)) => ("left-out", left_out.message.clone()),
        (Confidence::Missing, Some(Flaw::Absent), ..) if served.text.is_ok() => (
            Flaw::Absent.code(),
            format!(
                "{name} did not exist when this step was captured. `{rebind} --to workspace` takes it as it is now."
            ),
        ),
        (Confidence::Missing, Some(flaw), ..) => {
            (flaw.code(), format!("{name} {}", flaw.predicate()))
        }
        (Confidence::Missing, ..) => (
            "missing",
            served.warnings.iter().map(|warning| &*warning.message).collect::<Vec<_>>().join(" "),
        ),
        (_, _, Some(past), _) => (
            "range-past-end",
            format!("{} `{rebind} --to stored --lines FIRST-LAST` chooses others.", past.message),
        ),
        (Confidence::Suspect, ..) => (
            "suspect",
            format!("{} `{rebind}` shows the candidates.", served.warnings.first()?.message),
        ),
        _ => return None,
    };
    Some(finding(view, event, code, &message))
}

/// What has become of a step's lines in the working file.
fn stale(
    view: &View,
    resolver: &Resolver<'_>,
    event: &Event,
    reference: &Reference,
    served: &Served,
) -> Option<Finding> {
    let (text, name) = (served.known_text()?, reference.name());
    let (code, message) = match resolver.working(reference) {
        Err(Flaw::Absent) => ("file-gone", format!("{name} is gone from the workspace")),
        Err(flaw) => ("file-gone", format!("{name} {} now", flaw.predicate())),
        Ok(working) if served.range.is_none() || text.agrees(&working, served.range) => {
            return None;
        }
        Ok(working) => match moved_to(text, served.range, &working) {
            Some(Range { start_line, end_line, .. }) => {
                let command =
                    format!("{} --lines {start_line}-{end_line}", rebind_command(view, event));
                (
                    "lines-moved",
                    format!("{} has moved. `{command}` follows it.", place(name, served.range)),
                )
            }
            None => {
                let command =
                    format!("debriefctl diff {} {}", trace_word(view), step_word(view, event));
                (
                    "lines-changed",
                    format!(
                        "{} has changed since this step was written. `{command}` shows how.",
                        place(name, served.range)
                    ),
                )
            }
        },
    };
    Some(finding(view, event, code, &message))
}

fn unreadable(file: String, line: usize, code: &str, message: String) -> Finding {
    Finding { file, line, step: None, code: code.to_owned(), message }
}

/// A finding at a step's line of its trace.
pub(crate) fn finding(view: &View, event: &Event, code: &str, message: &str) -> Finding {
    let message = format!("{}: {message}", event.id);
    Finding {
        step: Some(event.id.clone()),
        ..unreadable(view.path.to_string(), event.line, code, message)
    }
}

/// `src/a.rs:3-4`.
pub(crate) fn place(name: &str, range: Option<Range>) -> String {
    match range {
        None => name.to_owned(),
        Some(range) if range.start_line == range.end_line => format!("{name}:{}", range.start_line),
        Some(range) => format!("{name}:{}-{}", range.start_line, range.end_line),
    }
}

pub(crate) fn rebind_command(view: &View, event: &Event) -> String {
    format!("debriefctl rebind {} {}", trace_word(view), step_word(view, event))
}

/// The trace, as a word of a command that users may paste into a shell.
pub(crate) fn trace_word(view: &View) -> String {
    let name = view.name();
    let is_usual = !name.starts_with('-') && layout::usual_places(&name).contains(&view.path);
    shlex::try_quote(if is_usual { &name } else { view.path.as_str() })
        .unwrap_or_default()
        .into_owned()
}

/// Its id if that is a plain word that names it alone, and otherwise its position.
fn step_word(view: &View, event: &Event) -> String {
    let is_plain = event.id.starts_with(char::is_alphanumeric)
        && event.id.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    // Searching a very long trace once for each of its steps would take minutes.
    let is_unique = || view.file.events.len() <= 1_000 && view.file.step(&event.id).is_ok();
    if is_plain && is_unique() { event.id.clone() } else { format!("@{}", event.index) }
}
