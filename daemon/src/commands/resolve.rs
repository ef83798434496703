//! `resolve`: the whole file that a step shows.

use std::path::Path;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::shown::{ShownSide, ShownStep, Source};
use debrief_model::text::{NoText, Range, Text};
use debrief_model::trace::Event;
use debrief_proto::resolve::{Mode, Resolve, Resolved};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Call;
use super::hints::trace_word;
use crate::wire::ToWire;

pub(super) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn resolve(call: &Call<'_>, request: Resolve) -> Result<Resolved> {
    let (view, event) = call.open(&request.workspace)?.step(&request.trace, &request.step)?;
    describe(&view, &Resolver::new(&view), &event, request.mode, |text, _| {
        text.content().to_owned()
    })
}

/// `cut` gives as much as is wanted of the text, in which the range is highlighted.
pub(super) fn describe(
    view: &TraceView,
    resolver: &Resolver<'_>,
    event: &Event,
    mode: Option<Mode>,
    cut: impl FnOnce(&Text, Option<Range>) -> String,
) -> Result<Resolved> {
    let mut side = require_code(view, resolver, event)?.shown;
    let (drift, since) = (side.drift(resolver), side.fate(event, resolver).remark(&side));
    if mode == Some(Mode::Workspace) {
        side = side.in_workspace(resolver);
    }
    side.warnings.extend(view.context.backlog_warning());
    Ok(Resolved {
        source: side.source.to_wire(),
        confidence: side.confidence().to_wire(),
        uri: uri(&view.context.root, &side),
        path: side.name().to_owned(),
        range: side.range.to_wire(),
        origin: side.origin(),
        partial: side.is_partial(),
        known: side.known.unwrap_or_default().to_wire(),
        since: since.to_wire(),
        content: side.text.map(|text| cut(&text, side.range)).unwrap_or_default(),
        commit: side.commit,
        workspace_differs: drift.file_differs,
        lines_changed: drift.lines_changed,
        warnings: side.warnings.to_wire(),
    })
}

/// What a step shows, for a command that cannot do without code.
pub(super) fn require_code(
    view: &TraceView,
    resolver: &Resolver<'_>,
    event: &Event,
) -> Result<ShownStep> {
    resolver.show(event).ok_or_else(|| {
        let error = match &event.fault {
            Some(fault) => {
                Error::new(ErrorKind::BadInput, format!("{}:{}: {fault}", view.path, event.line))
            }
            None => Error::new(
                ErrorKind::NotFound,
                format!("the step `{}` shows no code: its type is `{}`", event.id, event.kind),
            ),
        };
        error.hint(format!("`debriefctl show {}` lists the steps.", trace_word(view)))
    })
}

pub(super) fn uri(root: &Path, side: &ShownSide) -> String {
    let encoded = utf8_percent_encode(side.name(), ESCAPED);
    let file = |path: &Path| match url::Url::from_file_path(path) {
        // A drive or a server has a form of its own.
        Ok(address) if cfg!(windows) => address.into(),
        _ => format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED)),
    };
    match (side.source, &side.commit, &side.text) {
        (Source::Git, Some(commit), _) => format!("debrief-git:/{commit}/{encoded}"),
        (Source::Git | Source::Snapshot, _, Ok(text)) => {
            format!("debrief-snapshot:/{}/{encoded}", text.id())
        }
        // A path that leaves the workspace is not offered to anything that would open it.
        (.., Err(NoText::Outside)) => file(root),
        _ => file(&root.join(side.name())),
    }
}
