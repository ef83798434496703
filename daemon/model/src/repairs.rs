//! Dating a step that was first written on a line that could not be read.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::dating::Timing;
use crate::manifest::{BadLine, Manifest};
use crate::trace::{Event, Letters, TraceFile};

/// How many bad lines of one trace are dated.
const BAD_LINE_LIMIT: usize = 1_000;

/// Which of the bad lines in a manifest the lines of a trace may be later forms of.
pub struct Repairs<'a> {
    file: &'a TraceFile,
    manifest: &'a Manifest,
    /// The letters of each step, by its position. Empty if no line has ever been bad.
    steps: Vec<Letters>,
    /// The date of the bad lines that have gone with no like line in their place.
    unmatched: Option<Timing>,
}

impl<'a> Repairs<'a> {
    pub fn find(file: &'a TraceFile, manifest: &'a Manifest) -> Self {
        let was_ever_bad = !manifest.bad_lines.is_empty() || !manifest.bad_line_dates.is_empty();
        let steps = if was_ever_bad { file.letters_of_steps() } else { Vec::new() };
        let still_bad: HashMap<_, _> = bad_lines(file).collect();
        let new_steps = steps.iter().zip(&file.events);
        let new_steps = new_steps.filter(|(_, event)| manifest.binding(event.key).is_none());
        let mut candidates = HashMap::<_, isize>::default();
        for letters in new_steps.map(|(letters, _)| letters).chain(still_bad.values()) {
            *candidates.entry(*letters).or_default() += 1;
        }
        let mut is_matched = |letters| {
            let left = candidates.entry(letters).or_default();
            *left -= 1;
            *left >= 0
        };
        let unmatched = manifest.bad_lines.iter().filter(|(number, line)| match line.letters {
            Some(letters) => letters.may_be_step() && !is_matched(letters),
            None => !still_bad.contains_key(number),
        });
        let unmatched = unmatched.map(|(_, line)| line.timing).reduce(Timing::older);
        Self { file, manifest, steps, unmatched }
    }

    /// The date of the bad line that a new step may be a repair of.
    pub fn date_of(&self, event: &Event) -> Option<Timing> {
        self.date_of_letters(*self.steps.get(event.index - 1)?)
    }

    /// The trace's bad lines, of which those that are new have the date `now`.
    pub(crate) fn dated_bad_lines(&self, now: Timing) -> BTreeMap<usize, BadLine> {
        let date = |(number, letters)| {
            let by_number = self.manifest.bad_lines.get(&number).filter(|it| it.letters.is_none());
            let earlier = by_number.map(|line| line.timing).or(self.date_of_letters(letters));
            (number, BadLine { timing: earlier.unwrap_or(now), letters: Some(letters) })
        };
        bad_lines(self.file).map(date).collect()
    }

    fn date_of_letters(&self, letters: Letters) -> Option<Timing> {
        let same = self.manifest.bad_line_dates.get(&letters).copied();
        same.into_iter().chain(self.unmatched).reduce(Timing::older)
    }
}

/// Whether the manifest has other bad lines than the trace.
pub(crate) fn have_bad_lines_changed(file: &TraceFile, manifest: &Manifest) -> bool {
    let mut known = manifest.bad_lines.iter();
    let is_known = |(number, letters)| {
        known.next().is_some_and(|(known_number, line)| {
            *known_number == number && line.letters.is_none_or(|known| known == letters)
        })
    };
    !bad_lines(file).all(is_known) || known.next().is_some()
}

/// The lines that cannot be read, by number and in order.
fn bad_lines(file: &TraceFile) -> impl Iterator<Item = (usize, Letters)> {
    let lines = file.problems.chunk_by(|a, b| a.line == b.line);
    lines.map(|problems| (problems[0].line, problems[0].letters)).take(BAD_LINE_LIMIT)
}
