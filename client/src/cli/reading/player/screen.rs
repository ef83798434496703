//! Taking over the terminal, and giving it back however the program ends.

use std::io::{self, IsTerminal, stdout};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, panic};

use debrief_proto::{Error, ErrorKind};
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEvent, KeyModifiers,
};
use ratatui::crossterm::style::{Print, ResetColor};
use ratatui::crossterm::terminal::{
    self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen,
};
use ratatui::crossterm::{cursor, execute};
use ratatui::prelude::CrosstermBackend;
use ratatui::{DefaultTerminal, Frame, Terminal};

use super::theme::{Background, Theme};
use crate::{Result, platform};

const BACKGROUND_QUERY: &str = "\x1b]11;?\x07";
/// `ESC ]`, read as a key. The answer ends in BEL or `ESC \`, which are read as keys with modifiers.
const ANSWER_START: KeyEvent = KeyEvent::new(KeyCode::Char(']'), KeyModifiers::ALT);
/// How long the first frame waits for the answer, to spare the reader a change of colours.
const FIRST_FRAME_TIMEOUT: Duration = Duration::from_millis(50);
const ANSWER_PAUSE: Duration = Duration::from_secs(1);

/// Whether the terminal is in the player's modes.
static IS_IN_PLAYER_MODE: AtomicBool = AtomicBool::new(false);

pub(super) struct Screen {
    terminal: DefaultTerminal,
    theme: Theme,
    /// What came in before the first frame.
    early: Option<Event>,
}

pub(in crate::cli) fn has_terminal() -> bool {
    stdout().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

impl Screen {
    /// With no `background`, the terminal is asked for it. The answer is read among the keys, so
    /// that a terminal that is slow or silent neither holds up the player nor loses it a key.
    pub(super) fn open(background: Option<Background>) -> Result<Self> {
        guard_exits().map_err(failed)?;
        let terminal = Terminal::new(CrosstermBackend::new(stdout())).map_err(failed)?;
        let mut screen = Self { terminal, theme: Theme::choose(background), early: None };
        set_up_terminal().map_err(failed)?;
        if background.is_none()
            && platform::TERMINAL_ANSWERS
            && env::var_os("TERM").is_some_and(|name| name != "linux")
        {
            execute!(stdout(), Print(BACKGROUND_QUERY)).map_err(failed)?;
            screen.early = screen.next_event(FIRST_FRAME_TIMEOUT)?;
        }
        Ok(screen)
    }

    pub(super) fn draw(&mut self, paint: impl FnOnce(&mut Frame<'_>, &Theme)) -> Result<()> {
        let _whole_frame = stdout().lock();
        self.terminal.draw(|frame| paint(frame, &self.theme)).map(drop).map_err(failed)
    }

    pub(super) fn next_event(&mut self, timeout: Duration) -> Result<Option<Event>> {
        let event = self.early.take().map_or_else(|| read(timeout), |early| Ok(Some(early)))?;
        if !matches!(event, Some(Event::Key(key)) if key == ANSWER_START) {
            return Ok(event);
        }
        let mut answer = String::new();
        while let Some(Event::Key(key)) = read(ANSWER_PAUSE)?
            && let KeyCode::Char(character) = super::plain(key)
        {
            answer.push(character);
        }
        if let Some(background) = Background::from_answer(&answer) {
            self.theme = Theme::choose(Some(background));
        }
        // Any event has the screen drawn again.
        Ok(Some(Event::FocusGained))
    }

    /// Lets another program have the terminal until it ends.
    pub(super) fn run_program(&mut self, program: &mut Command) -> Result<io::Result<ExitStatus>> {
        restore_terminal();
        let status = program.status();
        set_up_terminal().map_err(failed)?;
        self.redraw_in_full().map(|()| status)
    }

    /// Stops, as Ctrl-Z stops any program, until the shell continues it.
    pub(super) fn suspend(&mut self) -> Result<()> {
        restore_terminal();
        platform::suspend().and_then(|()| set_up_terminal()).map_err(failed)?;
        self.redraw_in_full()
    }

    /// Has the next frame drawn in full. `Terminal::clear` would wait for the terminal to answer.
    pub(super) fn redraw_in_full(&mut self) -> Result<()> {
        self.terminal.swap_buffers();
        execute!(stdout(), Clear(ClearType::All)).map_err(failed)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore_terminal();
    }
}

fn set_up_terminal() -> io::Result<()> {
    let mut out = stdout().lock();
    terminal::enable_raw_mode()?;
    IS_IN_PLAYER_MODE.store(true, Ordering::SeqCst);
    execute!(out, EnterAlternateScreen, EnableBracketedPaste)
}

fn restore_terminal() {
    let mut out = stdout().lock();
    if IS_IN_PLAYER_MODE.swap(false, Ordering::SeqCst) {
        // These fail only if the terminal is gone.
        let _ =
            execute!(out, ResetColor, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

fn guard_exits() -> io::Result<()> {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        restore_terminal();
        report(panic);
    }));
    platform::before_ending(|is_from_key| {
        // While an editor has the terminal, Ctrl-C is meant for it.
        let ends = !is_from_key || IS_IN_PLAYER_MODE.load(Ordering::SeqCst);
        restore_terminal();
        ends
    })
}

fn read(timeout: Duration) -> Result<Option<Event>> {
    let event = event::poll(timeout).and_then(|ready| ready.then(event::read).transpose());
    // Windows also tells of a key that is let go.
    Ok(event.map_err(failed)?.filter(|event| !event.is_key_release()))
}

fn failed(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot use the terminal: {cause}"))
}
