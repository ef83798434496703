//! The rows that a step shows: always its author's text.

use std::collections::HashSet;

use debrief_proto::diff::{Diff, FileDiff};
use debrief_proto::resolve::{Confidence, Mode, Resolved};
use debrief_proto::review::{GetReviewText, ReviewFile, ReviewHunk};
use debrief_proto::trace::{Step, Trace};
use debrief_proto::{Error, ErrorKind, Level, Warning};

use super::daemon::Daemon;
use super::view::View;
use crate::Result;
use crate::cli::reading::page::listing::{Listing, Row};
use crate::cli::reading::page::rows::Rows;
use crate::cli::style;
use crate::cli::traces::{code, show};

/// How much of a file a step shows at first, if it only opens it.
const OPENING_LINES: u32 = 12;

/// A step's code, as the daemon gave it.
pub(super) enum Authored {
    Text(Resolved),
    Diff(FileDiff),
}

/// A card's rows.
#[derive(Default)]
pub(super) struct Code {
    pub(super) rows: Rows,
    /// Which of them are shown at first.
    pub(super) shown: Vec<bool>,
    /// The changed file whose two texts these are, with its names for them. Its hunks are left out.
    pub(super) file: Option<ReviewFile>,
}

impl Authored {
    pub(super) fn read(daemon: &Daemon, trace: &Trace, step: &Step) -> Result<Self> {
        let request = show::request(trace, &step.identity, Mode::Authored);
        if step.kind == "showDiff" {
            let (trace, step) = (request.trace, request.step);
            return daemon.call(|workspace| Diff { workspace, trace, step }).map(Self::Diff);
        }
        let answer = daemon.call(|_| request)?;
        if answer.range != step.range {
            return Err(Error::new(
                ErrorKind::NotFound,
                "this step has been rewritten since the page was loaded",
            ));
        }
        Ok(Self::Text(answer))
    }

    /// Names the text that its lines are numbered by.
    pub(super) fn uri(&self) -> &str {
        match self {
            Self::Text(answer) => &answer.uri,
            Self::Diff(diff) => &diff.right.uri,
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text(answer) => answer.content.len(),
            Self::Diff(diff) => diff.left.content.len() + diff.right.content.len(),
        }
    }

    /// What to call it, how sure it is, and what its reader should know.
    pub(super) fn remarks(&self) -> (String, Confidence, Vec<Warning>) {
        let quiet = |since: &Warning| Warning { level: Level::Note, ..since.clone() };
        match self {
            Self::Text(answer) => {
                let warnings =
                    answer.warnings.iter().cloned().chain(answer.since.iter().map(quiet));
                (answer.origin.clone(), answer.confidence, warnings.collect())
            }
            Self::Diff(diff) => {
                let mut warnings = code::diff_warnings(diff);
                warnings.extend(diff.steps.iter().flat_map(|step| &step.since).map(quiet));
                warnings.extend(
                    code::why_no_hunks(diff).map(|why| quiet(&Warning::new("no-hunks", why))),
                );
                let origin = style::line(&format!("{} → {}", diff.left.label, diff.right.label));
                (origin, diff.left.confidence.max(diff.right.confidence), warnings)
            }
        }
    }

    pub(super) fn code(&self, daemon: &Daemon, view: &View, step: &Step) -> Result<Code> {
        let own: Vec<_> = view.hunks_of(step).collect();
        let (listing, content) = match self {
            Self::Text(answer) => {
                let listing =
                    Listing::of_step(&answer.path, code::known_lines(answer), view.part_of(step));
                (listing, &answer.content)
            }
            Self::Diff(FileDiff { right, hunks, .. }) => {
                let lines = numbered(if right.partial { "" } else { &right.content });
                (Listing::of_diff(&right.path, lines, hunks), &right.content)
            }
        };
        // Where the review has the same text, its rows say more: old numbers, and the changes around.
        let mut code = Code::default();
        let file = view
            .file_of(step)
            .filter(|_| matches!(self, Self::Text(_)) || shows_only(&listing, &own));
        match file.map(|file| right_text(daemon, file).map(|text| (file, text))).transpose()? {
            Some((file, text)) if numbered(&text).eq(numbered(content)) => {
                code = Code::of_file(file, &text)
            }
            _ => code.rows.listing = listing.with_words_of(own.iter().copied()),
        }
        code.rows.own = own.iter().map(|hunk| hunk.id.clone()).collect();
        code.rows.highlight = step.range;
        code.rows.pointed = step.pointers.iter().map(|pointer| pointer.line).collect();
        let rows = &code.rows;
        let only_opens = step.range.is_none() && own.is_empty() && matches!(self, Self::Text(_));
        code.shown = rows.listing.around(|row| {
            let is_opening = only_opens && row.position <= OPENING_LINES;
            is_opening || rows.is_highlighted(row) || rows.is_pointed(row) || rows.is_own(row)
        });
        Ok(code)
    }
}

impl Code {
    /// A changed file, showing these of its hunks.
    pub(super) fn of_hunks(
        daemon: &Daemon,
        file: &ReviewFile,
        hunks: &[&ReviewHunk],
    ) -> Result<Self> {
        let text = if hunks.is_empty() { String::new() } else { right_text(daemon, file)? };
        let mut code = Self::of_file(file, &text);
        code.rows.own = hunks.iter().map(|hunk| hunk.id.clone()).collect();
        // A file that is all white space is folded as a whole.
        let open = hunks.iter().filter(|hunk| !hunk.white_space || file.fold.is_some());
        let open: HashSet<_> = open.map(|hunk| &hunk.id).collect();
        code.shown =
            code.rows.listing.around(|row| row.hunk.as_ref().is_some_and(|id| open.contains(id)));
        Ok(code)
    }

    fn of_file(file: &ReviewFile, text: &str) -> Self {
        let listing = Listing::new(&file.path, numbered(text), &file.hunks);
        let ReviewFile { path, left, right, .. } = file;
        let names = ReviewFile {
            path: path.clone(),
            left: left.clone(),
            right: right.clone(),
            ..ReviewFile::default()
        };
        Self { rows: Rows { listing, ..Rows::default() }, shown: Vec::new(), file: Some(names) }
    }
}

/// Whether the changed lines of `listing` are just those of `hunks`.
fn shows_only(listing: &Listing, hunks: &[&ReviewHunk]) -> bool {
    let changed = hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| !line.starts_with(' '));
    let mut theirs: Vec<_> = changed.filter_map(|line| line.get(1..)).collect();
    let mut ours: Vec<_> = listing
        .rows
        .iter()
        .filter(|row| Row::is_changed(row))
        .map(|row| row.text.as_str())
        .collect();
    theirs.sort_unstable();
    ours.sort_unstable();
    !ours.is_empty() && ours == theirs
}

fn right_text(daemon: &Daemon, file: &ReviewFile) -> Result<String> {
    let Some(text) = file.right.clone() else { return Ok(String::new()) };
    Ok(daemon.call(|workspace| GetReviewText { workspace, text })?.content)
}

fn numbered(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..).zip(text.trim_start_matches('\u{feff}').lines())
}
