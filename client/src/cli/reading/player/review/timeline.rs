//! The list of stops, under their headings.

use debrief_proto::resolve::Confidence;
use debrief_proto::review::ReviewFile;
use debrief_proto::thread::ThreadState;
use debrief_proto::trace::Step;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Player, Stop, threads};
use crate::cli::reading::outline;
use crate::cli::reading::player::{Theme, text, widgets};

#[derive(PartialEq, Eq)]
enum Row {
    /// A stop, or the start of a section.
    Stop(Stop),
    Heading(&'static str),
}

impl Player<'_> {
    pub(super) fn draw_timeline(&self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let steps = self.steps().iter().enumerate();
        let steps = steps.filter(|(_, step)| step.stop || outline::opens_section(step));
        let mut rows: Vec<_> = steps.map(|(place, _)| Row::Stop(Stop::Step(place))).collect();
        let [files, threads] = self.starts();
        let heading = if self.lists_every_file { "Files" } else { "Not explained" };
        for (heading, stops) in [(heading, files..threads), ("Comments", threads..self.stops.len())]
        {
            rows.extend((!stops.is_empty()).then_some(Row::Heading(heading)));
            rows.extend(self.stops[stops].iter().copied().map(Row::Stop));
        }
        let chosen = rows.iter().position(|row| Some(row) == self.stop().map(Row::Stop).as_ref());
        widgets::list(
            frame,
            area,
            theme,
            (chosen.unwrap_or(0), rows.len()),
            |row, width| match rows[row] {
                Row::Heading(words) => Line::from(Span::styled(words, theme.name.bold())),
                Row::Stop(stop) => self.row(stop, theme, width),
            },
        );
    }

    fn row(&self, stop: Stop, theme: &Theme, width: usize) -> Line<'static> {
        let mut right = match stop {
            Stop::Step(place) => self.step_flags(&self.steps()[place], theme),
            Stop::File(place) => self.file_facts(&self.files()[place], theme),
            Stop::Thread(place) => {
                let state = self.threads[place].state;
                let ink = if state == ThreadState::Answered { theme.remark } else { theme.quiet };
                vec![Span::styled(format!(" {}", threads::state_word(state)), ink)]
            }
        };
        match self.is_read(stop) {
            Some(true) => right.push(Span::styled(" ✓", theme.good)),
            Some(false) => right.push(Span::styled(" ●", theme.accent)),
            None if matches!(stop, Stop::Step(_)) && !self.files().is_empty() => {
                right.push("  ".into())
            }
            None => {}
        }
        let left = match stop {
            Stop::Step(place) => {
                let step = &self.steps()[place];
                let indent = " ".repeat(step.depth.min(4));
                let digits = self.starts()[0].to_string().len();
                let number = (self.stops.binary_search(&stop))
                    .map_or_else(|_| indent.clone(), |at| format!("{indent}{:>digits$} ", at + 1));
                let weight =
                    if outline::opens_section(step) { theme.name.bold() } else { Style::new() };
                vec![Span::styled(number, theme.quiet), text::span(&outline::label(step), weight)]
            }
            Stop::File(place) => {
                let file = &self.files()[place];
                let room = width.saturating_sub(right.iter().map(Span::width).sum::<usize>() + 1);
                let ink = if file.fold.is_some() { theme.quiet } else { Style::new() };
                vec![" ".into(), Span::styled(text::clip_start(&text::safe(&file.path), room), ink)]
            }
            Stop::Thread(place) => {
                let opening = self.threads[place].text.lines().next().unwrap_or_default();
                vec![" ".into(), text::span(opening, Style::new())]
            }
        };
        widgets::justify(left, right, width, Span::raw(" "))
    }

    fn step_flags(&self, step: &Step, theme: &Theme) -> Vec<Span<'static>> {
        let level = step.state.as_ref().map(|state| state.confidence);
        let has_thread = self.listed_threads().any(|it| !it.done && self.is_on_step(it, step));
        let flags = [
            (step.comment.is_some() || has_thread, " ✎", theme.remark),
            (!step.risks.is_empty(), " ▲", theme.doubt),
            (level >= Some(Confidence::Suspect), " !", theme.bad),
        ];
        let present = flags.into_iter().filter(|(applies, ..)| *applies);
        present.map(|(_, flag, colour)| Span::styled(flag, colour)).collect()
    }

    /// It counts only the lines that are to be read in the file.
    fn file_facts(&self, file: &ReviewFile, theme: &Theme) -> Vec<Span<'static>> {
        let has_thread = self.listed_threads().any(|it| !it.done && threads::is_in(it, &file.path));
        let mut facts = Vec::from_iter(has_thread.then(|| Span::styled(" ✎", theme.remark)));
        for (sign, ink) in [('+', theme.good), ('-', theme.bad.not_bold())] {
            let hunks = file.hunks.iter().filter(|hunk| self.is_left_to_file(hunk));
            let count =
                hunks.flat_map(|hunk| &hunk.lines).filter(|it| it.starts_with(sign)).count();
            facts.extend((count > 0).then(|| Span::styled(format!(" {sign}{count}"), ink)));
        }
        facts
    }
}
