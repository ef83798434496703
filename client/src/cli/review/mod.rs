//! `debriefctl review`: the whole change, what has been read of it, and the comments on it.

mod comment;
mod handback;
mod mark;
mod print;
mod reader;

use debrief_proto::review::ReviewScope;

use super::{Context, Outcome, reading, web};
use crate::Result;
pub(super) use reader::reader;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Read what has changed, comment, and send or approve; --web opens it in a browser
    Review(Arguments),
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, after_help = AFTER_HELP)]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    scope: Scope,
    /// Show the whole change, and not only what is unread
    #[arg(long)]
    all: bool,
    /// The terminal's background [default: ask the terminal]
    #[arg(long, value_enum)]
    theme: Option<reading::Background>,
    #[command(flatten)]
    browser: web::Options,
}

const AFTER_HELP: &str = "On a terminal it is interactive. Output to a pipe or a file is a patch for `git apply`, and remarks go to standard error.";

#[derive(clap::Subcommand)]
enum Action {
    /// Mark as read: by default everything, as this terminal session was last shown it
    Mark(mark::Arguments),
    /// Mark as unread again: by default everything
    Unmark(mark::Arguments),
    /// Comment on lines, on a file or on the whole change; it is a draft until you send it
    Comment(comment::Comment),
    /// Answer any thread, or close it
    Reply(comment::Reply),
    /// End a round: hand your comments to the agent, as changes requested or approved
    Send(handback::Send),
    /// For an agent: wait until a review is sent, and print it
    Wait(handback::Wait),
}

// Which change is meant. A doc comment here would replace that of each command that takes it.
#[derive(clap::Args)]
struct Scope {
    /// The trace that explains the change; by default the newest that does
    #[arg(long, value_name = "TRACE")]
    trace: Option<String>,
    /// The change since this revision, instead of the branch's
    #[arg(long, value_name = "REV", conflicts_with = "turn")]
    since: Option<String>,
    /// The change of one turn: its id in `debriefctl turns`, or `last`
    #[arg(long, value_name = "ID")]
    turn: Option<String>,
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let Self::Review(arguments) = self;
        let scope = ReviewScope { all: arguments.all, ..arguments.scope.into() };
        match arguments.action {
            Some(Action::Mark(arguments)) => mark::mark(context, arguments),
            Some(Action::Unmark(arguments)) => mark::unmark(context, arguments),
            Some(Action::Comment(arguments)) => comment::comment(context, arguments),
            Some(Action::Reply(arguments)) => comment::reply(context, arguments),
            Some(Action::Send(arguments)) => handback::send(context, arguments),
            Some(Action::Wait(arguments)) => handback::wait(context, arguments),
            None if arguments.browser.web => web::serve(context, scope, arguments.browser),
            None if !context.json && reading::has_terminal() => {
                reading::play_review(context, scope, reader(), arguments.theme)
            }
            None => print::run(context, scope),
        }
    }
}

impl From<Scope> for ReviewScope {
    fn from(Scope { trace, since, turn }: Scope) -> Self {
        Self { trace, since, turn, ..Self::default() }
    }
}

/// A path as it was typed, in the form that the daemon reads from the current folder.
pub(super) fn typed_path(path: &str) -> String {
    if path.starts_with('"') || std::path::Path::new(path).is_absolute() {
        path.to_owned()
    } else {
        format!("./{path}")
    }
}
