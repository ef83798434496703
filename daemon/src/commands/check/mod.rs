//! Finding what would mislead a trace's reader.

mod clones;

use std::collections::BTreeSet;

use debrief_model::confidence::Confidence;
use debrief_model::error::Result;
use debrief_model::pin_file::PinnedStep;
use debrief_model::shown::{self, Fate, ShownSide, ShownStep, Source};
use debrief_model::text::NoText;
use debrief_model::trace::Event;
use debrief_model::warning::Code;
use debrief_model::words::short;
use debrief_proto::share::{Check, Finding, Findings};
use debrief_repo::resolve::Resolver;
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use globset::GlobSet;

use super::hints::{rebind_command, trace_word};
use crate::commands::Call;
use clones::{Clones, Loss};

pub(crate) fn check(call: &Call<'_>, request: Check) -> Result<Findings> {
    let (opened, excluded) = (call.open(&request.workspace)?, call.daemon.config.excluded());
    let paths: BTreeSet<_> = match &request.traces[..] {
        [] => opened.workspace.traces().into_iter().collect(),
        named => named.iter().map(|trace| opened.find(trace)).collect::<Result<_>>()?,
    };
    let mut report = Findings {
        workspace: opened.workspace.label(),
        traces: paths.len(),
        ..Findings::default()
    };
    if request.traces.is_empty() {
        for file in trace_files::passed_over(&opened.workspace.root) {
            let message = file.warning().message;
            report.findings.push(finding_at(file.path, 1, Code::Unreadable, message));
        }
    }
    for (done, path) in paths.into_iter().enumerate() {
        call.advance("Checking traces", done, report.traces)?;
        match opened.workspace.view(&path) {
            Ok(view) => {
                report.steps += view.file.code_steps().count();
                add_trace(&mut report, &view, &request, &excluded);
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

fn add_trace(report: &mut Findings, view: &TraceView, request: &Check, excluded: &GlobSet) {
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
    let clones = Clones::of(view, &resolver, excluded);
    for event in &view.file.events {
        if let Some(fault) = &event.fault {
            findings.push(finding(view, event, Code::BadStep, fault));
            continue;
        }
        let Some(step) = resolver.show(event) else { continue };
        let earlier = findings.len();
        findings.extend(step.sides().filter_map(|side| unsound(view, &resolver, event, side)));
        if findings.len() == earlier {
            let is_stale =
                request.fresh.then(|| stale(view, &resolver, event, &step, request.allow_moves));
            findings.extend(is_stale.flatten());
            match clones.as_ref().and_then(|clones| clones.loss(event, &step)) {
                Some(Loss::Now(finding)) => findings.push(finding),
                Some(Loss::OnceCommitted(finding)) => report.notices.push(finding),
                None => {}
            }
        }
    }
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    report.findings.extend(findings);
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
    let has_excerpt = view.pin_entry(event).is_some_and(PinnedStep::has_excerpt);
    let lost = side.warning(Code::CommitMissing).map(|lost| lost.message.clone()).or_else(|| {
        // Only this machine's snapshot or working file has the lines.
        let pinned = view.pinned(event, side.role).and_then(|pinned| pinned.commit).map(short);
        let pin = pinned.filter(|_| !has_excerpt)?;
        Some(format!("Git cannot supply {} as it was pinned in {pin}.", side.name()))
    });
    if let Some(lost) = lost.filter(|_| side.source != Source::Git) {
        // The warning for a bare `commitSha` has the advice already.
        let advice = shown::fetch_advice(resolver);
        let cause = lost.trim_end_matches(advice).trim_end();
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
        side.warning(Code::LeftOut).or(side.warning(Code::LinesNotFound)),
    ) {
        (Confidence::Missing { .. }, _, _, Some(left_out)) => {
            (left_out.code, left_out.message.clone())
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
    step: &ShownStep,
    allow_moves: bool,
) -> Option<Finding> {
    let (side, trace) = (&step.shown, trace_word(view));
    let fate = side.fate(event, resolver);
    let is_only_moved = match &fate {
        Fate::Moved(_) => true,
        Fate::FileChanged if event.left.is_none() => return None,
        Fate::FileChanged => side.working_text(resolver).is_ok_and(|now| step.is_change_in(&now)),
        _ => false,
    };
    let remark = fate.remark(side).filter(|_| !(allow_moves && is_only_moved))?;
    let advice = match fate {
        Fate::Moved(_) if event.left.is_none() => {
            format!(" `debriefctl rebind {trace} --follow` follows it.")
        }
        Fate::Changed => format!(" `{}` shows what stands there now.", rebind_command(view, event)),
        Fate::FileChanged => format!(" `debriefctl diff {trace}` shows how."),
        _ => String::new(),
    };
    Some(finding(view, event, remark.code, &(remark.message + &advice)))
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
