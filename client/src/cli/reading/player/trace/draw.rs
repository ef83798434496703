//! How a trace looks.

use debrief_proto::resolve::Confidence;
use debrief_proto::trace::{Step, TraceInfo};
use debrief_proto::{Level, Warning};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};

use super::pane::Pane;
use super::{Player, SPEEDS};
use crate::cli::reading::outline;
use crate::cli::reading::player::text::{self, Rows};
use crate::cli::reading::player::widgets::{self, PROSE_WIDTH, Popup};
use crate::cli::reading::player::{Theme, scroll};
use crate::cli::style;
use crate::cli::traces::badge;

/// With fewer rows than this, the code gets those that quiet notes and blank lines would take.
const MIN_ROWS_FOR_NOTES: u16 = 20;
/// The rows of the timeline on a narrow screen: this step, and one on each side.
const NARROW_TIMELINE_ROWS: u16 = 3;

/// What about a trace calls for care.
pub(in crate::cli::reading::player) fn problem_counts(
    info: &TraceInfo,
    theme: &Theme,
) -> Vec<Span<'static>> {
    let warnings = style::count_warnings(&info.warnings);
    let problem_counts = [
        (info.suspect, format!("{} suspect", info.suspect), theme.bad),
        (info.missing, format!("{} missing", info.missing), theme.bad),
        (info.problems, style::count(info.problems, "bad line"), theme.doubt),
        (warnings, style::count(warnings, "warning"), theme.doubt),
    ];
    let present = problem_counts.into_iter().filter(|(count, ..)| *count > 0);
    present.map(|(_, words, colour)| Span::styled(words, colour)).collect()
}

impl Player<'_> {
    pub(super) fn draw_all(&mut self, frame: &mut Frame<'_>, theme: &Theme) {
        let areas = widgets::divide(frame, theme, self.toggled_timeline, NARROW_TIMELINE_ROWS);
        self.draw_header(frame, areas.header, theme);
        self.draw_timeline(frame, areas.timeline, theme);
        if !areas.body.is_empty() {
            self.draw_step(frame, areas.body, theme);
        }
        self.draw_footer(frame, areas.footer, theme);
        self.draft.iter().for_each(|draft| draft.draw(frame, theme));
        self.pin_question.iter_mut().for_each(|question| question.draw(frame, theme));
        self.popup.iter_mut().for_each(|popup| popup.draw(frame, theme));
    }

    fn draw_header(&self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let mut facts = problem_counts(&self.trace.info, theme);
        facts.push(Span::styled(badge::state(&self.trace.info), theme.quiet));
        if self.playing.is_some() {
            facts.push(Span::styled(format!("auto {}×", SPEEDS[self.speed]), theme.good));
        } else if self.following {
            facts.push(Span::styled("following", theme.good));
        }
        let total = self.stops.len();
        facts.push(format!("{}/{total}", (self.at + 1).min(total)).into());
        widgets::header(frame, area, text::span(&self.trace.info.name, theme.accent.bold()), facts);
    }

    fn draw_timeline(&self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let listed = |step: &&Step| step.stop || outline::opens_section(step);
        let rows: Vec<_> = self.trace.steps.iter().filter(listed).collect();
        let current = self.step().map_or(0, |step| step.index);
        let chosen = rows.partition_point(|step| step.index < current);
        let digits = self.stops.len().to_string().len();
        widgets::list(frame, area, theme, (chosen, rows.len()), |row, width| {
            let step = rows[row];
            let indent = " ".repeat(step.depth.min(4));
            let number = self
                .stops
                .binary_search(&(step.index - 1))
                .map_or_else(|_| indent.clone(), |stop| format!("{indent}{:>digits$} ", stop + 1));
            let weight =
                if outline::opens_section(step) { theme.name.bold() } else { Style::new() };
            let left =
                vec![Span::styled(number, theme.quiet), text::span(&outline::label(step), weight)];
            widgets::justify(left, flags(step, theme), width, Span::raw(" "))
        });
    }

    fn draw_step(&mut self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let Some(step) = self.step() else {
            let waiting = "This trace has no steps yet. They are shown as they are written.";
            return frame.render_widget(
                Text::from(text::plain(waiting, theme.quiet, area.width.into())),
                area,
            );
        };
        let title = text::span(&outline::label(step), Style::new().bold());
        let words = self.words(step, theme, scroll::room(area).min(PROSE_WIDTH));
        let most = if self.pane.is_some() { area.height * 2 / 5 } else { area.height };
        let gap = usize::from(area.height > MIN_ROWS_FOR_NOTES && !words.is_empty());
        let height = (words.len() + gap).min(most.into()) as u16;
        let heights = [Constraint::Length(1), Constraint::Length(height), Constraint::Fill(1)];
        let [heading, narration, code] = Layout::vertical(heights).areas(area);
        self.narration.draw_rows(frame, narration, theme, &words);
        let more = self.narration.overflows().then(|| Span::styled("J K for more", theme.doubt));
        frame.render_widget(
            widgets::rule(title, Vec::from_iter(more), area.width.into(), theme.quiet),
            heading,
        );
        if let Some(pane) = &mut self.pane {
            draw_pane(pane, frame, code, theme);
        }
    }

    fn words(&self, step: &Step, theme: &Theme, width: usize) -> Rows {
        let mut rows = text::markdown(&step.text, theme, width);
        for risk in &step.risks {
            let label = Span::styled("Risk: ", theme.doubt.bold());
            rows.extend(text::labelled(label, &outline::risk(risk), theme.doubt, width));
        }
        if let Some(comment) = &step.comment {
            let label = Span::styled("Comment: ", theme.remark.bold());
            rows.extend(text::labelled(label, comment, Style::new(), width));
        }
        for problem in self.trace.problems.iter().filter(|problem| problem.line == step.line) {
            if problem.file == self.trace.info.path {
                rows.extend(text::labelled(
                    Span::styled("! ", theme.bad),
                    &problem.message,
                    theme.doubt,
                    width,
                ));
            }
        }
        rows
    }

    fn draw_footer(&self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let mut keys = vec![("←→", "step"), ("↑↓", "scroll")];
        keys.extend(self.trace.summary.as_ref().map(|_| ("i", "summary")));
        keys.extend([("d", "diff"), ("c", "comment"), ("e", "edit"), ("a", "auto"), ("P", "pin")]);
        keys.extend([("[]", "section"), ("o", "traces"), ("?", "help"), ("q", "quit")]);
        widgets::footer(frame, area, theme, &self.message, &keys);
    }

    /// The summary, then the warnings and notes of the trace and of this step.
    pub(super) fn overview(&self) -> Popup {
        let summary = self.trace.summary.clone().unwrap_or_else(|| "It has no summary.".to_owned());
        let problems = self.trace.problems.iter().map(outline::problem);
        let of_step = self.pane.iter().flat_map(|pane| &pane.warnings).map(|warning| Warning {
            message: format!("This step: {}", warning.message),
            ..warning.clone()
        });
        let warnings: Vec<_> = (self.trace.info.warnings.iter().cloned())
            .chain(problems.map(|problem| Warning::new("bad-line", problem)))
            .chain(of_step)
            .collect();
        let remarks = self.pane.as_ref().map(|pane| pane.remarks.join("\n")).unwrap_or_default();
        Popup::new(&self.trace.info.path, move |theme, width| {
            let mut rows = text::markdown(&summary, theme, width);
            let mut rest: Rows =
                warnings.iter().flat_map(|warning| warning_rows(warning, theme, width)).collect();
            rest.extend(text::plain(&remarks, theme.quiet, width));
            rows.extend(rest.first().map(|_| Line::default()));
            rows.extend(rest);
            rows
        })
    }
}

fn warning_rows(warning: &Warning, theme: &Theme, width: usize) -> Rows {
    match warning.level {
        Level::Note => text::plain(&warning.message, theme.quiet, width),
        _ => text::labelled(Span::styled("! ", theme.bad), &warning.message, theme.doubt, width),
    }
}

fn flags(step: &Step, theme: &Theme) -> Vec<Span<'static>> {
    let level = step.state.as_ref().map(|state| state.confidence);
    let flags = [
        (step.comment.is_some(), " ✎", theme.remark),
        (!step.risks.is_empty(), " ▲", theme.doubt),
        (level >= Some(Confidence::Suspect), " !", theme.bad),
    ];
    let present = flags.into_iter().filter(|(applies, ..)| *applies);
    present.map(|(_, flag, colour)| Span::styled(flag, colour)).collect()
}

/// The badge and the warnings stay in view, however the code is scrolled.
fn draw_pane(pane: &mut Pane, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
    let width = usize::from(area.width);
    let is_loud = pane.confidence >= Confidence::Suspect;
    let word =
        Span::styled(badge::confidence(pane.confidence).0, theme.confidence(pane.confidence));
    let label = Span::styled(text::clip(&text::safe(&pane.label), width / 2) + " ·", theme.quiet);
    let room = width.saturating_sub(word.width() + label.width() + 6);
    let place = Span::styled(text::clip_start(&text::safe(&pane.place), room), theme.name);
    let rule = if is_loud { theme.bad } else { theme.quiet };
    let mut rows = vec![widgets::rule(place, vec![label, word], width, rule)];
    for warning in &pane.warnings {
        if warning.level != Level::Note || area.height >= MIN_ROWS_FOR_NOTES {
            rows.extend(warning_rows(warning, theme, width));
        }
    }
    rows.extend(text::plain(&pane.remarks.join("\n"), theme.quiet, width));
    let most = usize::from(area.height / 2).max(2);
    if rows.len() > most + 1 {
        rows.truncate(most);
        rows.push(match style::count_warnings(&pane.warnings) {
            0 => Line::styled("… i shows every note", theme.quiet),
            _ => Line::styled("… i shows every warning", theme.doubt),
        });
    }
    let heights = [Constraint::Length(rows.len() as u16), Constraint::Fill(1)];
    let [banner, code] = Layout::vertical(heights).areas(area);
    frame.render_widget(Text::from(rows), banner);
    pane.listing.draw(frame, code, theme);
}
