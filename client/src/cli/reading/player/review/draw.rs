//! How the player looks, apart from its timeline.

use debrief_proto::resolve::Confidence;
use debrief_proto::review::ReviewProgress;
use debrief_proto::trace::TraceInfo;
use debrief_proto::{Level, Warning};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use tui_input::Input;

use super::pane::Caption;
use super::{Change, Dialog, Player, SPEEDS, Stop, threads};
use crate::cli::reading::outline;
use crate::cli::reading::player::text::{self, Rows};
use crate::cli::reading::player::widgets::{self, PROSE_WIDTH, Popup};
use crate::cli::reading::player::{Theme, scroll};
use crate::cli::style;
use crate::cli::traces::{badge, pointers};

/// With fewer rows than this, the code gets those that quiet notes and blank lines would take.
const MIN_ROWS_FOR_NOTES: u16 = 20;
/// The rows of the timeline on a narrow screen: this step, and one on each side.
const NARROW_TIMELINE_ROWS: u16 = 3;
const MAX_BANNER_ROWS: usize = 3;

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
        let narrow_rows = NARROW_TIMELINE_ROWS.min(self.stops.len().try_into().unwrap_or(u16::MAX));
        let areas = widgets::divide(frame, theme, self.toggled_timeline, narrow_rows);
        self.draw_header(frame, areas.header, theme);
        self.draw_timeline(frame, areas.timeline, theme);
        if !areas.body.is_empty() {
            let body = self.draw_banner(frame, areas.body, theme);
            self.draw_stop(frame, body, theme);
        }
        match &self.dialog {
            Some(Dialog::Search(input)) => draw_prompt(input, frame, areas.footer),
            _ => widgets::footer(frame, areas.footer, theme, &self.message, &self.hints()),
        }
        match &mut self.dialog {
            Some(Dialog::Comment(draft)) => draft.draw(frame, theme),
            Some(Dialog::Pin(question)) => question.draw(frame, theme),
            Some(Dialog::Send(question)) => question.draw(frame, theme),
            Some(Dialog::Scope(chooser)) => chooser.draw(frame, theme),
            Some(Dialog::Search(_)) | None => {}
        }
        self.popup.iter_mut().for_each(|popup| popup.draw(frame, theme));
    }

    fn draw_header(&self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let info = self.trace.as_ref().map(|trace| &trace.info);
        let mut facts = info.map(|info| problem_counts(info, theme)).unwrap_or_default();
        let review = self.change.as_ref().map(|change| &change.review);
        let name = match review.filter(|_| self.is_review()) {
            Some(review) => &review.title,
            None => {
                facts.extend(info.map(|info| Span::styled(badge::state(info), theme.quiet)));
                info.map_or("", |info| &info.name)
            }
        };
        facts.extend(self.round_in_short(theme));
        if let Some(progress) = review.map(|review| &review.progress)
            && progress.lines + progress.unread_lines > 0
        {
            let read = progress.lines.saturating_sub(progress.unread_lines);
            let ink = if progress.unread_lines == 0 { theme.good } else { Style::new() };
            facts.push(Span::styled(format!("{} read", share(read, progress.lines)), ink));
            let explained = share(progress.explained_lines, progress.lines);
            facts.push(Span::styled(format!("{explained} explained"), theme.quiet));
        }
        if self.playing.is_some() {
            facts.push(Span::styled(format!("auto {}×", SPEEDS[self.speed]), theme.good));
        } else if self.following {
            facts.push(Span::styled("following", theme.good));
        }
        let [files, threads] = self.starts();
        let (kind, first, end) = match self.stop() {
            Some(Stop::File(_)) => ("file ", files, threads),
            Some(Stop::Thread(_)) => ("thread ", threads, self.stops.len()),
            _ => ("", 0, files),
        };
        facts.push(format!("{kind}{}/{}", (self.at + 1).min(end) - first, end - first).into());
        widgets::header(frame, area, text::span(name, theme.accent.bold()), facts);
    }

    /// Shows what concerns the whole review. Gives the rest of the area.
    fn draw_banner(&self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) -> Rect {
        let Some(change) = self.change.as_ref().filter(|_| self.is_review()) else {
            return area;
        };
        let warnings = change.review.warnings.iter().filter(|it| it.level != Level::Note);
        let mut rows: Rows =
            warnings.flat_map(|it| warning_rows(it, theme, area.width.into())).collect();
        if rows.len() > MAX_BANNER_ROWS {
            rows.truncate(MAX_BANNER_ROWS - 1);
            rows.push(Line::styled("… i shows every warning", theme.doubt));
        }
        let heights = [
            Constraint::Length(rows.len() as u16),
            Constraint::Fill(1),
            Constraint::Length(change.has_newer.into()),
        ];
        let [banner, rest, offer] = Layout::vertical(heights).areas(area);
        frame.render_widget(Text::from(rows), banner);
        // It stands under the code, which therefore stays where it is.
        let words =
            Span::styled("The files have changed. R shows the newer changes.", theme.doubt.bold());
        frame
            .render_widget(widgets::rule(words, Vec::new(), area.width.into(), theme.doubt), offer);
        rest
    }

    fn draw_stop(&mut self, frame: &mut Frame<'_>, area: Rect, theme: &Theme) {
        let Some(stop) = self.stop() else {
            let words = text::plain(self.why_empty(), Style::new(), area.width.into());
            return frame.render_widget(Text::from(words), area);
        };
        let words = self.words(theme, scroll::room(area).min(PROSE_WIDTH));
        let title = match stop {
            Stop::Step(place) => outline::label(&self.steps()[place]),
            Stop::File(_) if words.is_empty() => String::new(),
            Stop::File(_) => "Comments on this file".to_owned(),
            Stop::Thread(place) => format!("Thread {}", self.threads[place].thread),
        };
        // The words get two fifths of the rows, and any that the code does not need.
        let code_rows = self.pane.as_mut().map_or(0, |pane| {
            pane.listing.height(area) + 2 + pane.caption.warnings.len() + pane.caption.remarks.len()
        });
        let most = usize::from(area.height)
            .saturating_sub(code_rows)
            .max(usize::from(area.height) * 2 / 5);
        let gap = usize::from(area.height > MIN_ROWS_FOR_NOTES && !words.is_empty());
        let height = (words.len() + gap).min(most) as u16;
        let has_heading = self.file().is_none() || !title.is_empty();
        let heights = [
            Constraint::Length(has_heading.into()),
            Constraint::Length(height),
            Constraint::Fill(1),
        ];
        let [heading, narration, code] = Layout::vertical(heights).areas(area);
        let sought = self.search.as_ref().map(|search| &search.pattern);
        let words: Rows =
            words.into_iter().map(|row| text::with_matches(row, sought, theme)).collect();
        self.narration.draw_rows(frame, narration, theme, &words);
        let more = self.narration.overflows().then(|| Span::styled("J K for more", theme.doubt));
        let state = self.step().and_then(|_| self.read_state(stop, theme));
        let (title, facts) =
            (text::span(&title, Style::new().bold()), more.into_iter().chain(state));
        frame.render_widget(
            widgets::rule(title, facts.collect(), area.width.into(), theme.quiet),
            heading,
        );
        let state = self.file().and_then(|_| self.read_state(stop, theme));
        if let Some(pane) = &mut self.pane {
            let code = draw_caption(&pane.caption, state, frame, code, theme);
            pane.listing.draw(frame, code, theme, sought);
        }
    }

    fn read_state(&self, stop: Stop, theme: &Theme) -> Option<Span<'static>> {
        Some(match self.is_read(stop)? {
            true => Span::styled("✓ read", theme.good),
            false => Span::styled("● unread", theme.accent),
        })
    }

    fn why_empty(&self) -> &'static str {
        match self.change.as_ref().filter(|_| self.is_review()) {
            None => "This trace has no steps yet. They are shown as they are written.",
            Some(change) if change.review.progress.files == 0 => {
                "Nothing has changed. T lists the agent's turns."
            }
            Some(_) => "Everything is read. A shows the whole change, and s approves it.",
        }
    }

    /// A step's narration, and the threads that are not under a line.
    fn words(&self, theme: &Theme, width: usize) -> Rows {
        let threads = self.threads_above_code();
        let mut rows = Rows::new();
        if let Some((trace, step)) = self.trace.as_ref().zip(self.step()) {
            rows = text::markdown(&pointers::narration(step), theme, width);
            for risk in &step.risks {
                let label = Span::styled("Risk: ", theme.doubt.bold());
                rows.extend(text::labelled(label, &outline::risk(risk), theme.doubt, width));
            }
            for problem in &trace.problems {
                if problem.line == step.line && problem.file == trace.info.path {
                    rows.extend(warning_rows(
                        &Warning::new("bad-line", &problem.message),
                        theme,
                        width,
                    ));
                }
            }
            let has_thread = self.listed_threads().any(|thread| self.is_on_step(thread, step));
            if let Some(comment) = step.comment.as_ref().filter(|_| !has_thread) {
                let label = Span::styled("Comment: ", theme.remark.bold());
                rows.extend(text::labelled(label, comment, Style::new(), width));
            }
        }
        rows.extend(threads.into_iter().flat_map(|thread| threads::rows(thread, theme, width)));
        rows
    }

    /// The summary, then the warnings and notes of the review, the trace and this stop.
    pub(super) fn overview(&self) -> Popup {
        let (mut title, mut summary) = (String::new(), "No trace explains this change.".to_owned());
        let (mut warnings, mut remarks) = (Vec::new(), Vec::new());
        if let Some(Change { review, .. }) = &self.change {
            let ReviewProgress { files, lines, unread_lines, explained_lines, .. } =
                review.progress;
            let size = [style::count(files, "file"), style::count(lines as usize, "changed line")]
                .join(", ");
            title.clone_from(&review.title);
            warnings.clone_from(&review.warnings);
            remarks.push(format!(
                "{title}: {size}; {unread_lines} unread, {explained_lines} explained."
            ));
        }
        if let Some(trace) = &self.trace {
            title.clone_from(&trace.info.path);
            summary = trace.summary.clone().unwrap_or_else(|| "It has no summary.".to_owned());
            warnings.extend(trace.info.warnings.iter().cloned());
            let problems = trace.problems.iter().map(outline::problem);
            warnings.extend(problems.map(|problem| Warning::new("bad-line", problem)));
        }
        if let Some(pane) = &self.pane {
            let subject = if self.step().is_some() { "This step" } else { &pane.caption.place };
            warnings.extend(pane.caption.warnings.iter().map(|warning| Warning {
                message: format!("{subject}: {}", warning.message),
                ..warning.clone()
            }));
            remarks.extend(pane.caption.remarks.iter().cloned());
        }
        let remarks = remarks.join("\n");
        Popup::new(&title, move |theme, width| {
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

pub(super) fn warning_rows(warning: &Warning, theme: &Theme, width: usize) -> Rows {
    match warning.level {
        Level::Note => text::plain(&warning.message, theme.quiet, width),
        _ => text::labelled(Span::styled("! ", theme.bad), &warning.message, theme.doubt, width),
    }
}

/// A percentage that is 0 or 100 only if that is exact.
fn share(part: u64, whole: u64) -> String {
    match part {
        0 => "0%".to_owned(),
        _ if part >= whole => "100%".to_owned(),
        _ => format!("{}%", (part * 100 / whole).max(1)),
    }
}

fn draw_prompt(input: &Input, frame: &mut Frame<'_>, area: Rect) {
    let before = text::safe(&input.value().chars().take(input.cursor()).collect::<String>());
    let after = text::safe(&input.value().chars().skip(input.cursor()).collect::<String>());
    let before = Span::raw(text::clip_start(&format!("/{before}"), scroll::room(area)));
    frame.set_cursor_position((area.x + before.width() as u16, area.y));
    frame.render_widget(Line::from(vec![before, Span::raw(after)]), area);
}

/// The badge and the warnings stay in view, however the code is scrolled. Gives the rest of the area.
fn draw_caption(
    caption: &Caption,
    state: Option<Span<'static>>,
    frame: &mut Frame<'_>,
    area: Rect,
    theme: &Theme,
) -> Rect {
    let width = usize::from(area.width);
    let is_loud = caption.confidence >= Some(Confidence::Suspect);
    let badge = |level| Span::styled(badge::confidence(level).0, theme.confidence(level));
    let word = caption.confidence.map(badge).or(state);
    let label =
        text::clip(&text::safe(&caption.label), width / 2) + word.as_ref().map_or("", |_| " ·");
    let facts: Vec<_> = [Span::styled(label, theme.quiet)].into_iter().chain(word).collect();
    let room = width.saturating_sub(facts.iter().map(Span::width).sum::<usize>() + 6);
    let place = Span::styled(text::clip_start(&text::safe(&caption.place), room), theme.name);
    let rule = if is_loud { theme.bad } else { theme.quiet };
    let mut rows = vec![widgets::rule(place, facts, width, rule)];
    for warning in &caption.warnings {
        // A file's notes are part of its change, and a step's only say where its text is from.
        let is_needed = warning.level != Level::Note || caption.confidence.is_none();
        if is_needed || area.height >= MIN_ROWS_FOR_NOTES {
            rows.extend(warning_rows(warning, theme, width));
        }
    }
    rows.extend(text::plain(&caption.remarks.join("\n"), theme.quiet, width));
    let most = usize::from(area.height / 2).max(2);
    if rows.len() > most + 1 {
        rows.truncate(most);
        rows.push(match style::count_warnings(&caption.warnings) {
            0 => Line::styled("… i shows every note", theme.quiet),
            _ => Line::styled("… i shows every warning", theme.doubt),
        });
    }
    let heights = [Constraint::Length(rows.len() as u16), Constraint::Fill(1)];
    let [banner, code] = Layout::vertical(heights).areas(area);
    frame.render_widget(Text::from(rows), banner);
    code
}
