//! Typing a comment.

use debrief_proto::agent::Comment;
use debrief_proto::trace::{Step, Trace};
use debrief_proto::{Error, ErrorKind};
use ratatui::Frame;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::Player;
use crate::Result;
use crate::cli::reading::outline;
use crate::cli::reading::player::scroll::Scroll;
use crate::cli::reading::player::widgets::{self, Popup};
use crate::cli::reading::player::{Theme, text};
use crate::cli::traces::show::address;

const MAX_ROWS: usize = 8;

pub(super) struct Draft {
    /// The step as it was last read. It may since have left the trace.
    step: Step,
    input: Input,
}

impl Draft {
    pub(super) fn new(step: Step) -> Self {
        Self { input: Input::new(step.comment.clone().unwrap_or_default()), step }
    }

    /// Takes its step from a later reading, if that has it.
    pub(super) fn update_step(&mut self, trace: &Trace) {
        if let Some(step) = trace.steps.iter().find(|step| step.identity == self.step.identity) {
            self.step.clone_from(step);
        }
    }

    pub(super) fn insert(&mut self, text: &str) {
        // Terminals paste line ends as carriage returns.
        for character in text.replace("\r\n", "\n").replace('\r', "\n").chars() {
            self.input.handle(InputRequest::InsertChar(character));
        }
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
        let height = (rows.len().min(MAX_ROWS) as u16 + 2).min(screen.height);
        let area = Rect { y: screen.bottom() - height, height, ..screen };
        let title = text::safe(&format!("Comment on {}", outline::label(&self.step)));
        let inside = widgets::boxed(
            frame,
            area,
            theme,
            &title,
            "Enter saves · Ctrl-J new line · Esc cancels",
        );
        let mut scroll = Scroll::default();
        scroll.centre(cursor.1..cursor.1 + 1, inside);
        scroll.draw_rows(frame, inside, theme, &rows);
        let row = cursor.1.saturating_sub(scroll.top);
        frame.set_cursor_position((inside.x + cursor.0 as u16, inside.y + row as u16));
    }
}

impl Player<'_> {
    pub(super) fn type_comment(&mut self, key: KeyEvent) {
        let Some(mut draft) = self.draft.take() else {
            return;
        };
        match (key.modifiers, key.code) {
            (_, KeyCode::Esc) => return,
            (KeyModifiers::CONTROL, KeyCode::Char('j')) | (KeyModifiers::ALT, KeyCode::Enter) => {
                draft.insert("\n");
            }
            (_, KeyCode::Enter) => match self.save(&mut draft) {
                Ok(()) => return,
                Err(error) => self.popup = Some(Popup::error("The comment is not saved", error)),
            },
            _ => drop(draft.input.handle_event(&Event::Key(key))),
        }
        self.draft = Some(draft);
    }

    fn save(&mut self, draft: &mut Draft) -> Result<()> {
        self.following = false;
        let saved = self.daemon.call(&Comment {
            workspace: self.trace.workspace.clone(),
            trace: address(&self.trace),
            step: draft.step.identity.clone(),
            text: draft.input.value().trim().to_owned(),
        });
        let reloaded = self.reload();
        match saved {
            Ok(saved) => {
                self.message =
                    saved.comment.map_or("No comment on this step.", |_| "Comment saved.").into();
                Ok(())
            }
            Err(error) if error.kind == ErrorKind::NotFound && reloaded.is_ok() => {
                draft.step = self.step().unwrap_or(&draft.step).clone();
                Err(Error::new(ErrorKind::NotFound, "its step has left the trace")
                    .hint("Your text is kept. Enter now saves it on the step that is shown."))
            }
            Err(error) => Err(error),
        }
    }
}
