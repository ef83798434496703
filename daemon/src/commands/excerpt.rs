//! The highlighted lines of a step, in a size that a model can take.

use debrief_model::shown::{ShownSide, Texts};
use debrief_model::warning::{Code, Warning};
use debrief_model::words::clipped;
use debrief_proto::agent::Excerpt;

use crate::wire::ToWire;

const LINE_LIMIT: usize = 200;
const WIDTH_LIMIT: usize = 1_000;

pub(super) fn of(side: &ShownSide, texts: &dyn Texts) -> Excerpt {
    with_remark(side, side.fate_as(None, texts).remark(side))
}

/// `remark` says what has become of the lines.
pub(super) fn with_remark(side: &ShownSide, remark: Option<Warning>) -> Excerpt {
    let (path, mut warnings) = (side.name(), side.warnings.clone());
    let text = side.known_text();
    warnings.extend(remark);
    let whole = || {
        text.filter(|_| side.range.is_some()).into_iter().flat_map(|it| it.highlighted(side.range))
    };
    let lines: Vec<_> = whole().take(LINE_LIMIT).map(|line| clipped(line, WIDTH_LIMIT)).collect();
    if !whole().eq(&lines) {
        let message = "These lines are cut short; `debriefctl resolve` gives them whole.";
        warnings.push(Warning::new(Code::CutShort, message));
    }
    Excerpt {
        path: path.to_owned(),
        range: side.range.to_wire(),
        confidence: side.confidence().to_wire(),
        lines,
        warnings: warnings.to_wire(),
    }
}
