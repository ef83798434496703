//! The lines of a step that a pin file holds, so that the step needs nothing from git.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diff::{self, Hunk};
use crate::text::{Range, Text};
use crate::trace::SideRole;

/// How many lines are kept on each side of those that a step needs.
const CONTEXT: u32 = 3;
/// How many lines are kept of a file that a step opens without a highlight.
const OPENING: u32 = 40;
/// The most bytes of text that one step has in a pin file.
pub const SIZE_LIMIT: usize = 1 << 20;
/// The last line that an excerpt may have. All the lines before it have to be made up.
const LINE_LIMIT: usize = 1_000_000;

/// Consecutive lines of a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub first: u32,
    pub lines: Vec<String>,
}

/// A file of which only some lines are known. The others are empty, so that numbers hold.
pub(crate) struct PartialText {
    pub(crate) text: Arc<Text>,
    pub(crate) known: Vec<Range>,
}

/// The highlighted and pointed lines. Those around them are added only if `public` has them too.
/// `None` past the limits.
pub(crate) fn cut(
    text: &Text,
    range: Option<Range>,
    pointed: &[u32],
    public: Option<&Text>,
) -> Option<Vec<Run>> {
    let line = |number: u32| text.line(number);
    let is_public = |number: &u32| {
        let has = |(line, public): (_, &Text)| {
            public.line(*number) == Some(line) || public.has_line(line)
        };
        line(*number).zip(public).is_some_and(has)
    };
    let mut wanted = BTreeSet::new();
    let needed = pointed.iter().map(|line| Range::lines(*line, *line));
    for Range { start_line, end_line, .. } in needed.chain(range.or(Some(Range::lines(1, OPENING))))
    {
        wanted.extend(
            (start_line..=end_line)
                .take_while(|number| (1..=text.line_count()).contains(&(*number as usize))),
        );
        wanted.extend((start_line.saturating_sub(CONTEXT)..start_line).rev().take_while(is_public));
        wanted.extend((end_line..=end_line.saturating_add(CONTEXT)).skip(1).take_while(is_public));
    }
    let wanted = Vec::from_iter(wanted);
    let run = |numbers: &[u32]| Run {
        first: numbers[0],
        lines: numbers.iter().filter_map(|number| line(*number)).map(str::to_owned).collect(),
    };
    let mut runs: Vec<_> = wanted.chunk_by(|one, next| one + 1 == *next).map(run).collect();
    // An empty file is known too.
    runs.extend(runs.is_empty().then_some(Run { first: 1, lines: Vec::new() }));
    let last = wanted.last().map_or(0, |last| *last as usize);
    (last <= LINE_LIMIT && fits(runs.iter().flat_map(|run| &run.lines))).then_some(runs)
}

/// A diff's hunks, which also take in the right side's highlighted and pointed lines.
/// `None` past the limits.
pub(crate) fn freeze(
    left: &Text,
    right: &Text,
    range: Option<Range>,
    pointed: &[u32],
) -> Option<Vec<Hunk>> {
    let needed = pointed.iter().map(|line| Range::lines(*line, *line)).chain(range);
    let needed = needed.map(|it| it.start_line.saturating_sub(1) as usize..it.end_line as usize);
    let is_near = left.line_count().max(right.line_count()) <= LINE_LIMIT;
    let cut =
        || diff::hunks_with(left.content(), right.content(), &diff::of_texts(left, right), needed);
    is_near.then(cut).filter(|hunks| fits(hunks.iter().flat_map(|hunk| &hunk.lines)))
}

/// Whether a patch of these hunks says no more than they show. A pin file may hold anything.
pub(crate) fn are_well_formed(hunks: &[Hunk]) -> bool {
    hunks.iter().all(|hunk| {
        let count = |sign| hunk.lines.iter().filter(|line| line.starts_with([' ', sign])).count();
        hunk.lines.iter().all(|line| line.starts_with([' ', '-', '+']) && !line.contains('\n'))
            && [count('-'), count('+')] == [hunk.left_lines, hunk.right_lines].map(|it| it as usize)
            && hunk.left_start.max(hunk.right_start) as usize <= LINE_LIMIT
    })
}

/// What hunks have of one side of their diff.
pub(crate) fn side_of(hunks: &[Hunk], role: SideRole) -> Vec<Run> {
    let run = |hunk: &Hunk| {
        let (first, sign) = match role {
            SideRole::Left => (hunk.left_start, '-'),
            SideRole::Shown => (hunk.right_start, '+'),
        };
        let lines = hunk.lines.iter().filter_map(|line| line.strip_prefix([' ', sign]));
        Run { first, lines: lines.map(str::to_owned).collect() }
    };
    hunks.iter().map(run).collect()
}

/// Whether a text has the right side of each hunk, in their order.
pub fn are_applied_in(hunks: &[Hunk], text: &Text) -> bool {
    let whole: String = text.lines().flat_map(|line| ["\n", line]).chain(["\n"]).collect();
    let mut rest = whole.as_str();
    side_of(hunks, SideRole::Shown).iter().all(|run| {
        let wanted: String = run.lines.iter().flat_map(|line| ["\n", line]).chain(["\n"]).collect();
        rest.find(&wanted).inspect(|at| rest = &rest[at + wanted.len() - 1..]).is_some()
    })
}

impl Run {
    pub(crate) fn of(text: &Text, range: Range) -> Self {
        Self {
            first: range.start_line,
            lines: text.highlighted(Some(range)).map(str::to_owned).collect(),
        }
    }
}

impl PartialText {
    /// `None` unless the runs are lines, in order and within the limit.
    pub(crate) fn of(runs: &[Run]) -> Option<Self> {
        let (mut content, mut known, mut next) = (String::new(), Vec::new(), 1);
        for Run { first, lines } in runs.iter().filter(|run| !run.lines.is_empty()) {
            let end = Some(*first as usize + lines.len()).filter(|end| *end <= LINE_LIMIT + 1)?;
            content += &"\n".repeat(first.checked_sub(next)? as usize);
            for line in lines {
                let ending = if line.ends_with('\r') { "\r\n" } else { "\n" };
                content.extend([Some(line.as_str()).filter(|line| !line.contains('\n'))?, ending]);
            }
            next = end as u32;
            known.push(Range::lines(*first, next - 1));
        }
        Some(Self { text: Text::new(content), known })
    }
}

fn fits<'a>(lines: impl Iterator<Item = &'a String>) -> bool {
    lines.map(|line| line.len() + 1).sum::<usize>() <= SIZE_LIMIT
}
