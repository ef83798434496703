//! Typing a comment or a reply.

use std::path::PathBuf;
use std::time::SystemTime;

use debrief_proto::trace::Trace;
use debrief_proto::{Error, ErrorKind};
use ratatui::Frame;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::live::Stale;
use super::subject::Subject;
use super::unsaved::Unsaved;
use super::{Dialog, Player};
use crate::Result;
use crate::cli::reading::player::scroll::Scroll;
use crate::cli::reading::player::widgets::{self, Popup};
use crate::cli::reading::player::{Theme, text};

const MAX_ROWS: usize = 8;

pub(super) struct Draft {
    /// What it could be on. It is on the first.
    subjects: Vec<Subject>,
    input: Input,
    /// Changes with the text, so that saving again after a lost answer adds no second message.
    once: String,
    unsaved: Unsaved,
    /// Where the text is kept as it is typed.
    file: PathBuf,
    /// Why it could not be.
    failure: Option<String>,
    /// Other unsaved comments. The last is the one that was brought back, if `is_recalled`.
    earlier: Vec<(PathBuf, String)>,
    is_recalled: bool,
    is_typed: bool,
}

impl Draft {
    /// Starts with what was last typed on the same subject, and not saved.
    fn new(subjects: Vec<Subject>, unsaved: Unsaved) -> Self {
        let (mut earlier, file) = (unsaved.all(), unsaved.file(&subjects[0].key()));
        let own = earlier.iter().position(|(other, _)| *other == file);
        let own = own.map(|place| earlier.remove(place).1);
        Self {
            is_typed: own.is_some(),
            input: Input::new(own.unwrap_or_else(|| subjects[0].present_text())),
            once: unique_word(),
            failure: None,
            is_recalled: false,
            subjects,
            unsaved,
            file,
            earlier,
        }
    }

    pub(super) fn update_steps(&mut self, trace: &Trace) {
        self.subjects.iter_mut().for_each(|subject| subject.update_step(trace));
    }

    pub(super) fn insert(&mut self, text: &str) {
        insert(&mut self.input, text);
        self.keep();
    }

    pub(super) fn is_kept(&self) -> bool {
        self.is_typed && self.failure.is_none() && !self.input.value().trim().is_empty()
    }

    /// Writes the text down after an edit. One that was brought back now belongs to this comment.
    fn keep(&mut self) {
        (self.once, self.is_typed) = (unique_word(), true);
        let mut kept = self.unsaved.keep(&self.file, self.input.value());
        if std::mem::take(&mut self.is_recalled)
            && let Some((file, _)) = self.earlier.pop()
        {
            kept = kept.and_then(|()| self.unsaved.keep(&file, ""));
        }
        self.failure = kept.err().map(|cause| cause.to_string());
    }

    fn can_recall(&self) -> bool {
        !self.earlier.is_empty() && (self.is_recalled || self.input.value().is_empty())
    }

    fn recall(&mut self) {
        self.input = Input::new(self.earlier[0].1.clone());
        self.earlier.rotate_left(1);
        self.is_recalled = true;
    }

    pub(super) fn draw(&self, frame: &mut Frame<'_>, theme: &Theme) {
        let screen = frame.area();
        let width = usize::from(screen.width.saturating_sub(5));
        let before: String = self.input.value().chars().take(self.input.cursor()).collect();
        let cursor_line = before.matches('\n').count();
        let cursor_byte = text::safe(before.rsplit('\n').next().unwrap_or_default()).len();
        let (mut rows, mut cursor) = (Vec::new(), (0, 0));
        for (number, line) in self.input.value().split('\n').map(text::safe).enumerate() {
            for bytes in text::breaks(&line, width) {
                if number == cursor_line && bytes.start <= cursor_byte {
                    let typed = line.get(bytes.start..cursor_byte).unwrap_or_default();
                    cursor = (Span::raw(typed).width(), rows.len());
                }
                rows.push(Line::styled(line[bytes].to_owned(), Style::new()));
            }
        }
        if let Some(cause) = &self.failure {
            let words = format!("Until it is saved, this is only on the screen: {cause}");
            rows.extend(text::plain(&words, theme.doubt, width));
        } else if self.can_recall() && !self.is_recalled {
            let opening = text::safe(self.earlier[0].1.lines().next().unwrap_or_default());
            let words = text::clip(&format!("↑ brings back: {opening}"), width);
            rows.push(Line::styled(words, theme.quiet));
        }
        let height = (rows.len().min(MAX_ROWS) as u16 + 2).min(screen.height);
        let area = Rect { y: screen.bottom() - height, height, ..screen };
        let title = text::safe(&self.subjects[0].title());
        let other = self.subjects.get(1).map(|next| format!("Tab on {} · ", next.kind()));
        let keys =
            format!("Enter saves · {}Ctrl-J new line · Esc closes", other.unwrap_or_default());
        let inside = widgets::boxed(frame, area, theme, &title, &keys);
        let mut scroll = Scroll::default();
        scroll.centre(cursor.1..cursor.1 + 1, inside);
        scroll.draw_rows(frame, inside, theme, &rows);
        let row = cursor.1.saturating_sub(scroll.top);
        frame.set_cursor_position((inside.x + cursor.0 as u16, inside.y + row as u16));
    }
}

impl Player<'_> {
    pub(super) fn start_comment(&mut self) {
        match self.subjects_here() {
            Ok(subjects) => self.start_typing(subjects),
            Err(reason) => self.message = reason.into(),
        }
    }

    pub(super) fn start_review_comment(&mut self) {
        self.start_typing(vec![Subject::Review]);
    }

    pub(super) fn start_reply(&mut self) {
        match self.thread_here() {
            Some(thread) => self.start_typing(vec![Subject::Thread(Box::new(thread.clone()))]),
            None => self.message = "There is no thread here. c starts one.".into(),
        }
    }

    fn start_typing(&mut self, subjects: Vec<Subject>) {
        let root = self.change.as_ref().map(|change| &change.review.root);
        let root = root.or(self.trace.as_ref().map(|trace| &trace.workspace));
        let unsaved = Unsaved::new(&self.daemon.home, root.map_or("", String::as_str));
        self.dialog = Some(Dialog::Comment(Box::new(Draft::new(subjects, unsaved))));
    }

    pub(super) fn type_comment(&mut self, mut draft: Box<Draft>, key: KeyEvent) {
        match (key.modifiers, key.code) {
            (_, KeyCode::Esc) => {
                if draft.is_kept() {
                    self.message = "Not saved. Your text is kept: c brings it back.".into();
                }
                return;
            }
            (KeyModifiers::CONTROL, KeyCode::Char('j')) | (KeyModifiers::ALT, KeyCode::Enter) => {
                draft.insert("\n");
            }
            (_, KeyCode::Enter) => match self.save(&mut draft) {
                Ok(()) => return,
                Err(error) => self.popup = Some(Popup::error("The comment is not saved", error)),
            },
            (_, KeyCode::Tab) => {
                draft.subjects.rotate_left(1);
                draft.once = unique_word();
            }
            (_, KeyCode::Up) if draft.can_recall() => draft.recall(),
            _ => {
                if draft.input.handle_event(&Event::Key(key)).is_some_and(|changed| changed.value) {
                    draft.keep();
                }
            }
        }
        self.dialog = Some(Dialog::Comment(draft));
    }

    fn save(&mut self, draft: &mut Draft) -> Result<()> {
        self.following = false;
        if draft.is_recalled {
            draft.keep();
        }
        let saved = self.save_on(&draft.subjects[0], draft.input.value().trim(), &draft.once);
        let trace = draft.subjects[0].step().is_some();
        let reloaded = self.reload(Stale { trace, threads: true, marks: None });
        match saved {
            Ok(message) => {
                // At worst, the text is offered again.
                let _ = draft.unsaved.keep(&draft.file, "");
                self.listing().map(|listing| listing.end_selection());
                self.message = message.into();
                Ok(())
            }
            Err(error) if error.kind == ErrorKind::NotFound && trace && reloaded.is_ok() => {
                let step = draft.subjects[0].step().map(|step| &step.identity);
                let is_there = self.steps().iter().any(|it| Some(&it.identity) == step);
                draft.subjects = self.subjects_of_stop();
                let cause = if is_there { &error.cause } else { "its step has left the trace" };
                let hint = format!(
                    "Your text is kept. Enter now saves it on {} that is shown.",
                    draft.subjects[0].kind()
                );
                Err(Error::new(ErrorKind::NotFound, cause).hint(hint))
            }
            Err(error) => Err(error),
        }
    }
}

pub(super) fn insert(input: &mut Input, text: &str) {
    // Terminals paste line ends as carriage returns.
    for character in text.replace("\r\n", "\n").replace('\r', "\n").chars() {
        input.handle(InputRequest::InsertChar(character));
    }
}

/// A word for a request's `once`.
pub(super) fn unique_word() -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("player-{}-{}", std::process::id(), now.as_nanos())
}
