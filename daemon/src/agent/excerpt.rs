//! The highlighted lines of a step, in a size that a model can take.

use debrief_proto::Warning;
use debrief_proto::agent::Excerpt;
use debrief_proto::resolve::{Confidence, Range};

use super::clipped;
use crate::bind::Side;
use crate::source;
use crate::workspace::Ground;

const LINE_LIMIT: usize = 200;
const WIDTH_LIMIT: usize = 1_000;

pub(super) fn of(ground: &Ground, path: &str, side: &Side, range: Option<Range>) -> Excerpt {
    let mut excerpt =
        Excerpt { path: path.to_owned(), range, confidence: side.confidence, ..Excerpt::default() };
    let stored = side.text().map_err(|flaw| format!("{path} {}", flaw.predicate()));
    let text = match stored.and_then(|id| ground.store.text(id).map_err(|error| error.cause)) {
        Ok(text) => text,
        Err(cause) => {
            let warnings = vec![Warning::new(
                "snapshot-missing",
                format!("The authored text is not known: {cause}."),
            )];
            return Excerpt { confidence: Confidence::Missing, warnings, ..excerpt };
        }
    };
    excerpt.warnings.extend(side.basis.warning(path, side.commit.as_deref(), side.confidence));
    let mut warn = |code, message: String| excerpt.warnings.push(Warning::new(code, message));
    if !text.holds(range) {
        excerpt.confidence = excerpt.confidence.max(Confidence::Suspect);
        warn(
            "range-past-end",
            format!("The range does not fit {path}, which had {} lines.", text.line_count()),
        );
    }
    let working = side.path.as_ref().and_then(|path| source::text(&ground.root, path).ok());
    if !working.is_some_and(|working| working.agrees(&text, range)) {
        warn("lines-changed", format!("{path} has changed there since."));
    }
    let lines = || text.highlighted(range).take_while(|_| range.is_some());
    excerpt.lines = lines().take(LINE_LIMIT).map(|line| clipped(line, WIDTH_LIMIT)).collect();
    if !lines().eq(&excerpt.lines) {
        warn(
            "cut-short",
            "These lines are cut short; `debriefctl resolve` gives them whole.".into(),
        );
    }
    excerpt
}
