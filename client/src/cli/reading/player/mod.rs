//! `debriefctl play`: full-screen views of traces and replays. Nothing here runs at start-up.

mod chat;
mod daemon;
mod listing;
mod picker;
mod screen;
mod scroll;
mod text;
mod theme;
mod trace;
mod widgets;

use std::path::Path;
use std::time::Duration;

use debrief_proto::replay::Timeline;
use debrief_proto::trace::GetTrace;
use debrief_proto::{Error, ErrorKind};
use ratatui::Frame;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::Result;
use crate::cli::{Context, Outcome};
use daemon::DaemonClient;
use screen::Screen;
pub(in crate::cli) use theme::Background;
use theme::Theme;

/// How long the keyboard is waited for before the daemon's notifications and the clock are looked at.
const TICK: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path [default: choose from a list]
    trace: Option<String>,
    /// The terminal's background [default: ask the terminal]
    #[arg(long, value_enum)]
    theme: Option<Background>,
}

/// What fills the screen.
trait View {
    fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme);

    fn press(&mut self, key: KeyEvent, screen: &mut Screen) -> Result<Flow>;

    fn paste(&mut self, _text: &str) {}

    /// Does what is due without a key. Says whether anything changed.
    fn tick(&mut self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Stay,
    /// On to the other view: from the list to a trace, or back.
    Switch,
    Quit,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let workspace = context.workspace();
    let named = arguments.trace.map(|name| GetTrace { workspace, trace: Some(name) });
    let mut next = named.map(|request| context.call(&request)).transpose()?;
    require_terminal(context, "debriefctl show")?;
    let mut daemon = DaemonClient::open(context)?;
    let mut screen = Screen::open(arguments.theme)?;
    loop {
        let flow = match next.take() {
            Some(trace) => run_view(&mut screen, &mut trace::Player::new(&mut daemon, trace))?,
            None => {
                let mut picker = picker::Picker::new(&mut daemon, context.workspace())?;
                let flow = run_view(&mut screen, &mut picker)?;
                next = picker.chosen;
                flow
            }
        };
        if flow == Flow::Quit {
            return Ok(Outcome::Done);
        }
    }
}

/// Browses a replay, given with all of its bubbles.
pub(in crate::cli) fn browse_replay(
    context: &Context,
    timeline: Timeline,
    theme: Option<Background>,
) -> Result<Outcome> {
    require_terminal(context, "debriefctl replay show")?;
    let mut browser = chat::Browser::new(DaemonClient::new(context), timeline);
    run_view(&mut Screen::open(theme)?, &mut browser).map(|_| Outcome::Done)
}

fn require_terminal(context: &Context, instead: &str) -> Result<()> {
    let cause = match screen::is_usable() {
        _ if context.json => "the player has no JSON form",
        false => "the player needs a terminal",
        true => return Ok(()),
    };
    Err(Error::new(ErrorKind::Refused, cause).hint(format!("`{instead}` prints the same.")))
}

fn run_view(screen: &mut Screen, view: &mut impl View) -> Result<Flow> {
    loop {
        screen.draw(|frame, theme| view.draw(frame, theme))?;
        let event = loop {
            let event = screen.next_event(TICK)?;
            // A key is meant for what is on the screen, so it goes before any notification.
            if event.is_some() || view.tick() {
                break event;
            }
        };
        match event {
            Some(Event::Key(key)) => match (key.modifiers, key.code) {
                (KeyModifiers::CONTROL, KeyCode::Char('c')) => return Ok(Flow::Quit),
                (KeyModifiers::CONTROL, KeyCode::Char('z')) => screen.suspend()?,
                (KeyModifiers::CONTROL, KeyCode::Char('l')) => screen.redraw_in_full()?,
                _ => match view.press(key, screen)? {
                    Flow::Stay => {}
                    flow => return Ok(flow),
                },
            },
            Some(Event::Paste(text)) => view.paste(&text),
            _ => {}
        }
    }
}

/// The key, unless Ctrl or Alt makes it another.
fn plain(key: KeyEvent) -> KeyCode {
    let modified = key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
    if modified { KeyCode::Null } else { key.code }
}

/// Asks for the trace at `path` below the workspace's `root`, even if another shares its name.
fn trace_at(root: &str, path: &str) -> GetTrace {
    let trace = Path::new(root).join(path).to_string_lossy().into_owned();
    GetTrace { workspace: root.to_owned(), trace: Some(trace) }
}
