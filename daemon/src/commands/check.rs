//! Finding what would mislead a trace's reader.

use std::collections::BTreeSet;

use debrief_model::confidence::Confidence;
use debrief_model::diff::moved_to;
use debrief_model::error::Result;
use debrief_model::shown::{self, ShownSide, ShownStep, Source};
use debrief_model::text::{NoText, Range};
use debrief_model::trace::Event;
use debrief_model::warning::Code;
use debrief_model::words::place;
use debrief_proto::share::{Check, Finding, Findings};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;

use super::hints::{rebind_command, step_word, trace_word};
use crate::commands::Call;

pub(crate) fn check(call: &Call<'_>, request: Check) -> Result<Findings> {
    let (opened, fresh) = (call.open(&request.workspace)?, request.fresh);
    let paths: BTreeSet<_> = match &request.traces[..] {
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
                report.findings.push(finding_at(
                    path.to_string(),
                    1,
                    Code::Unreadable,
                    error.with_hint_appended(),
                ));
            }
        }
    }
    Ok(report)
}

fn of_trace(view: &TraceView, fresh: bool) -> Vec<Finding> {
    let bad_lines =
        view.file.problems.iter().map(|bad| {
            finding_at(view.path.to_string(), bad.line, Code::BadLine, bad.message.clone())
        });
    let beside =
        view.companions.problems.iter().map(|bad| {
            finding_at(bad.file.to_string(), bad.line, Code::BadLine, bad.message.clone())
        });
    let mut findings: Vec<_> = bad_lines.chain(beside).chain(unbalanced(view)).collect();
    let resolver = Resolver::new(view);
    for event in &view.file.events {
        if let Some(fault) = &event.fault {
            findings.push(finding(view, event, Code::BadStep, fault));
            continue;
        }
        for side in resolver.show(event).iter().flat_map(ShownStep::sides) {
            let is_live = fresh && event.left.is_none() && !side.reference.is_revision();
            let fault = unsound(view, &resolver, event, side);
            findings
                .extend(fault.or_else(|| is_live.then(|| stale(view, &resolver, event, side))?));
        }
    }
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    findings
}

fn unbalanced(view: &TraceView) -> Vec<Finding> {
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
        .map(|(event, message)| finding(view, event, Code::UnbalancedSection, message))
        .collect()
}

/// Why one file of a step cannot be trusted to be its author's.
fn unsound(
    view: &TraceView,
    resolver: &Resolver<'_>,
    event: &Event,
    side: &ShownSide,
) -> Option<Finding> {
    if let Some(lost) = side.warning(Code::CommitMissing).filter(|_| side.source != Source::Git) {
        // The warning for a bare `commitSha` has the advice already.
        let advice = shown::fetch_advice(resolver);
        let cause = lost.message.trim_end_matches(advice).trim_end();
        let message =
            format!("{cause} {advice} If not, pin the trace again where it has its snapshots.");
        return Some(finding(view, event, Code::PinUnresolved, &message));
    }
    let rebind = rebind_command(view, event);
    let why = view.binding(event).and_then(|binding| binding.side(side.role)?.text().err());
    let name = side.name();
    let (code, message) = match (
        side.confidence(),
        why,
        side.warning(Code::RangePastEnd),
        side.warning(Code::LeftOut),
    ) {
        (Confidence::Missing { .. }, _, _, Some(left_out)) => {
            (Code::LeftOut, left_out.message.clone())
        }
        (Confidence::Missing { .. }, Some(NoText::Absent), ..) if side.text.is_ok() => (
            NoText::Absent.code(),
            format!(
                "{name} did not exist when this step was captured. `{rebind} --to workspace` takes it as it is now."
            ),
        ),
        (Confidence::Missing { .. }, Some(why), ..) => {
            (why.code(), format!("{name} {}", why.predicate()))
        }
        (Confidence::Missing { .. }, ..) => (
            Code::Missing,
            side.warnings.iter().map(|warning| &*warning.message).collect::<Vec<_>>().join(" "),
        ),
        (_, _, Some(past), _) => (
            Code::RangePastEnd,
            format!("{} `{rebind} --to stored --lines FIRST-LAST` chooses others.", past.message),
        ),
        (Confidence::Suspect { .. }, ..) => (
            Code::Suspect,
            format!("{} `{rebind}` shows the candidates.", side.warnings.first()?.message),
        ),
        _ => return None,
    };
    Some(finding(view, event, code, &message))
}

/// What has become of a step's lines in the working file.
fn stale(
    view: &TraceView,
    resolver: &Resolver<'_>,
    event: &Event,
    side: &ShownSide,
) -> Option<Finding> {
    let (text, name) = (side.known_text()?, side.name());
    let (code, message) = match side.working_text(resolver) {
        Err(NoText::Absent) => (Code::FileGone, format!("{name} is gone from the workspace")),
        Err(why) => (Code::FileGone, format!("{name} {} now", why.predicate())),
        Ok(working) if side.range.is_none() || text.agrees(&working, side.range) => {
            return None;
        }
        Ok(working) => match moved_to(text, side.range, &working) {
            Some(Range { start_line, end_line, .. }) => {
                let command =
                    format!("{} --lines {start_line}-{end_line}", rebind_command(view, event));
                (
                    Code::LinesMoved,
                    format!("{} has moved. `{command}` follows it.", place(name, side.range)),
                )
            }
            None => {
                let command =
                    format!("debriefctl diff {} {}", trace_word(view), step_word(view, event));
                (
                    Code::LinesChanged,
                    format!(
                        "{} has changed since this step was written. `{command}` shows how.",
                        place(name, side.range)
                    ),
                )
            }
        },
    };
    Some(finding(view, event, code, &message))
}

fn finding_at(file: String, line: usize, code: Code, message: String) -> Finding {
    Finding { file, line, step: None, code: code.name().to_owned(), message }
}

/// A finding at a step's line of its trace.
pub(super) fn finding(view: &TraceView, event: &Event, code: Code, message: &str) -> Finding {
    let message = format!("{}: {message}", event.id);
    Finding {
        step: Some(event.id.clone()),
        ..finding_at(view.path.to_string(), event.line, code, message)
    }
}
