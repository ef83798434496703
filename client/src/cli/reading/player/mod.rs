//! Full-screen views of traces, reviews and replays. Nothing here runs at start-up.

mod chat;
mod daemon;
mod entry;
mod listing;
mod picker;
mod review;
mod screen;
mod scroll;
mod text;
mod theme;
mod widgets;

use std::path::Path;
use std::time::Duration;

use debrief_proto::replay::Timeline;
use debrief_proto::review::{GetReview, ReviewScope};
use debrief_proto::trace::GetTrace;
use debrief_proto::{Error, ErrorKind};
use ratatui::Frame;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::Result;
use crate::cli::{Context, Outcome};
use daemon::DaemonClient;
use review::{Change, Player, Start};
use screen::Screen;
pub(in crate::cli) use screen::has_terminal;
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
    let trace = named.map(|request| context.call(&request)).transpose()?;
    require_terminal(context, "debriefctl show")?;
    run_player(context, trace.map(|trace| Start::Trace(Box::new(trace))), arguments.theme)
}

/// Opens the player on a review.
pub(in crate::cli) fn play_review(
    context: &mut Context,
    scope: ReviewScope,
    reader: String,
    theme: Option<Background>,
) -> Result<Outcome> {
    let (workspace, reader) = (context.workspace(), Some(reader));
    let request = GetReview { workspace, scope, reader, ..GetReview::default() };
    let change = Change::new(context.call(&request)?, request);
    run_player(context, Some(Start::Change(Box::new(change))), theme)
}

/// Goes back and forth between the player and the list of traces. Without `next`, the list is first.
fn run_player(
    context: &Context,
    mut next: Option<Start>,
    theme: Option<Background>,
) -> Result<Outcome> {
    let mut daemon = DaemonClient::open(context)?;
    let mut screen = Screen::open(theme)?;
    let (mut flow, mut reminders) = (Flow::Stay, Vec::new());
    while flow != Flow::Quit {
        if let Some(start) = next.take() {
            let mut player = Player::new(&mut daemon, start);
            flow = run_view(&mut screen, &mut player)?;
            reminders = player.reminders();
        } else {
            let mut picker = picker::Picker::new(&mut daemon, context.workspace())?;
            flow = run_view(&mut screen, &mut picker)?;
            next = picker.chosen.map(|trace| Start::Trace(Box::new(trace)));
        }
    }
    drop(screen);
    context.emit(&(), |out| reminders.iter().try_for_each(|line| writeln!(out, "{line}")))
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
    let cause = match has_terminal() {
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
