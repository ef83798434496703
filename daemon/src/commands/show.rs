//! `trace.show`: a trace with the lines around each highlight.

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::text::{Range, Text};
use debrief_model::trace::Event;
use debrief_proto::resolve::Mode;
use debrief_proto::trace::{ShowTrace, ShownTrace, StepCode};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;

use super::diff::{self, Detail};
use super::{Call, describe, resolve};

const CODE_LIMIT: usize = 64 << 20;

pub(crate) fn show(call: &Call<'_>, request: ShowTrace) -> Result<ShownTrace> {
    let view = &*call.open(&request.workspace)?.view(request.trace.as_deref())?;
    let only = request.step.map(|step| view.step(&step).map(|event| event.index)).transpose()?;
    let resolver = Resolver::new(view);
    let mut trace = describe::trace(call.daemon, view, &resolver);
    trace.steps.retain(|step| only.is_none_or(|index| step.index == index));
    let (mut code, mut size) = (Vec::new(), 0);
    for step in &trace.steps {
        call.advance("Reading steps", code.len(), trace.steps.len())?;
        let event = &view.file.events[step.index - 1];
        let shown = match request.context.filter(|_| step.state.is_some()) {
            Some(context) => code_of(view, &resolver, event, request.mode, context)?,
            None => StepCode::default(),
        };
        size += weight(&shown);
        if size > CODE_LIMIT {
            let cause = format!("the code of {} is past the limit of 64 MiB", view.name());
            return Err(Error::new(ErrorKind::TooLarge, cause).hint("Show one step at a time."));
        }
        code.push(shown);
    }
    Ok(ShownTrace { trace, code })
}

fn code_of(
    view: &TraceView,
    resolver: &Resolver<'_>,
    event: &Event,
    mode: Option<Mode>,
    context: u32,
) -> Result<StepCode> {
    let mut code = StepCode::default();
    if event.left.is_some() && mode != Some(Mode::Workspace) {
        code.diff = Some(diff::of_step(view, resolver, event, Detail::Hunks)?);
        return Ok(code);
    }
    let cut = |text: &Text, highlight: Option<Range>| {
        let Some(Range { start_line, end_line, .. }) = highlight else { return String::new() };
        code.first_line = start_line.saturating_sub(context).max(1);
        let around = Range::lines(code.first_line, end_line.saturating_add(context));
        text.highlighted(Some(around)).flat_map(|line| [line, "\n"]).collect()
    };
    let file = resolve::describe(view, resolver, event, mode, cut)?;
    Ok(StepCode { file: Some(file), ..code })
}

fn weight(code: &StepCode) -> usize {
    let changed = code.diff.iter().flat_map(|diff| &diff.hunks).flat_map(|hunk| &hunk.lines);
    changed.chain(code.file.iter().map(|file| &file.content)).map(String::len).sum()
}
