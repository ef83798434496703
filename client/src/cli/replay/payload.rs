//! `debriefctl replay payload`.

use debrief_proto::replay::GetPayload;

use crate::Result;
use crate::cli::{Context, Outcome, style};

pub(super) fn run(context: &mut Context, fork: Option<String>) -> Result<Outcome> {
    let fork = super::chosen(context, fork)?;
    let answer = context.call(&GetPayload { fork })?;
    context.emit(&answer, |out| {
        // The warnings go apart, so that the request can be piped.
        style::warnings(&mut anstream::stderr(), &answer.warnings)?;
        // JSON leaves DEL and the C1 controls as they are, and terminals act on them.
        format!("{:#}\n", answer.payload).chars().try_for_each(|character| match character {
            '\u{7f}'..='\u{9f}' => write!(out, "\\u{:04x}", u32::from(character)),
            _ => write!(out, "{character}"),
        })
    })
}
