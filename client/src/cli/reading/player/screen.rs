//! Taking over the terminal, and giving it back however the program ends.

use std::io::{self, IsTerminal, stdout};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, panic, thread};

use debrief_proto::{Error, ErrorKind};
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyModifiers,
};
use ratatui::crossterm::terminal::{
    self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen,
};
use ratatui::crossterm::{cursor, execute, style::ResetColor};
use ratatui::prelude::CrosstermBackend;
use ratatui::{DefaultTerminal, Frame, Terminal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use super::theme::{Background, Theme};
use crate::Result;

/// Whether the terminal is in the player's modes.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub(super) struct Screen {
    terminal: DefaultTerminal,
    theme: Theme,
}

pub(super) fn is_usable() -> bool {
    stdout().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

impl Screen {
    pub(super) fn open(background: Option<Background>) -> Result<Self> {
        guard_exits().map_err(failed)?;
        let terminal = Terminal::new(CrosstermBackend::new(stdout())).map_err(failed)?;
        // The question about colours comes second: it changes the terminal's modes too.
        take().inspect_err(|_| give_back()).map_err(failed)?;
        Ok(Self { terminal, theme: Theme::choose(background) })
    }

    pub(super) fn draw(&mut self, paint: impl FnOnce(&mut Frame<'_>, &Theme)) -> Result<()> {
        let _whole_frame = stdout().lock();
        self.terminal.draw(|frame| paint(frame, &self.theme)).map(drop).map_err(failed)
    }

    pub(super) fn next_event(&self, patience: Duration) -> Result<Option<Event>> {
        let read = || event::poll(patience)?.then(event::read).transpose();
        let event = read().map_err(failed)?;
        // Over a slow link, the answer about colours may come late. Its digits are not keys.
        if is_key(event.as_ref(), KeyModifiers::ALT, ']') {
            while let Some(event) = read().map_err(failed)?
                && !is_key(Some(&event), KeyModifiers::ALT, '\\')
                && !is_key(Some(&event), KeyModifiers::CONTROL, 'g')
            {}
            return Ok(None);
        }
        Ok(event)
    }

    /// Lets another program have the terminal until it ends.
    pub(super) fn lend(&mut self, program: &mut Command) -> Result<io::Result<ExitStatus>> {
        give_back();
        let status = program.status();
        take().map_err(failed)?;
        self.wipe().map(|()| status)
    }

    /// Stops, as Ctrl-Z stops any program, until the shell continues it.
    pub(super) fn suspend(&mut self) -> Result<()> {
        give_back();
        low_level::raise(SIGTSTP).and_then(|()| take()).map_err(failed)?;
        self.wipe()
    }

    /// Has the next frame drawn in full. `Terminal::clear` would wait for the terminal to answer.
    pub(super) fn wipe(&mut self) -> Result<()> {
        self.terminal.swap_buffers();
        execute!(stdout(), Clear(ClearType::All)).map_err(failed)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn take() -> io::Result<()> {
    let mut out = stdout().lock();
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(out, EnterAlternateScreen, EnableBracketedPaste)
}

fn give_back() {
    let mut out = stdout().lock();
    if TAKEN.swap(false, Ordering::SeqCst) {
        // These fail only if the terminal is gone.
        let _ =
            execute!(out, ResetColor, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

fn guard_exits() -> io::Result<()> {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
    }));
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        for signal in &mut signals {
            // While an editor has the terminal, Ctrl-C is meant for it.
            if [SIGINT, SIGQUIT].contains(&signal) && !TAKEN.load(Ordering::SeqCst) {
                continue;
            }
            let _no_more_frames = stdout().lock();
            give_back();
            let _ = low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

fn is_key(event: Option<&Event>, modifiers: KeyModifiers, character: char) -> bool {
    matches!(event, Some(Event::Key(key)) if (key.modifiers, key.code) == (modifiers, KeyCode::Char(character)))
}

fn failed(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot use the terminal: {cause}"))
}
