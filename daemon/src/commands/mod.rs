//! What each socket method does: a file or folder for each command, and what several of them share.
//!
//! A command is a function of a [`Call`] and its request. `server::methods` lists them.

pub(crate) mod check;
pub(crate) mod comment;
pub(crate) mod coverage;
mod describe;
pub(crate) mod diff;
mod excerpt;
pub(crate) mod export;
mod hints;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod maintenance;
pub(crate) mod notify;
pub(crate) mod pin;
pub(crate) mod rebind;
pub(crate) mod record;
pub(crate) mod remove;
pub(crate) mod replay;
pub(crate) mod resolve;
pub(crate) mod review;
mod session;
pub(crate) mod show;
pub(crate) mod status;
pub(crate) mod thread;
pub(crate) mod trace;
pub(crate) mod turns;

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use debrief_chat::Replay;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::event::{ReviewChanged, ReviewPart};
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::context::WorkspaceContext;

use crate::capture::{Listener, OpenedWorkspace, Workspaces};
use crate::config::Config;
use notify::{Audience, Notifier};

/// Everything that commands share.
pub(crate) struct Daemon {
    pub(crate) config: Arc<Config>,
    pub(crate) workspaces: Workspaces,
    state_dir: PathBuf,
    audience: Arc<dyn Audience>,
    offers: thread::offers::Offers,
    replay: Replay,
    reviews: review::Reviews,
    turn_starts: hook::TurnStarts,
    turns: turns::Turns,
    expiry: maintenance::Expiry,
}

/// What a command is given besides its request.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) daemon: &'a Daemon,
    /// Tells the caller what is being done, how many units are done, and of how many.
    pub(crate) progress: &'a dyn Fn(&str, u64, u64),
    /// Whether the caller has closed its connection, so that no work is of use to it.
    pub(crate) has_left: &'a dyn Fn() -> bool,
    /// The same caller, for whatever outlasts this request. `None` for the daemon's own work.
    pub(crate) caller: Option<&'a Weak<dyn Caller>>,
}

/// The other end of a connection.
pub(crate) trait Caller: Send + Sync {
    fn has_left(&self) -> bool;
}

impl Daemon {
    /// Starts watching the workspaces that were watched before. `audience` hears of their changes.
    pub(crate) fn start(
        state_dir: PathBuf,
        config: Config,
        audience: Arc<dyn Audience>,
    ) -> Arc<Self> {
        let (config, of_traces) = (Arc::new(config), audience.clone());
        let listeners = Box::new(move |root: &std::path::Path| -> Vec<Box<dyn Listener>> {
            vec![
                Box::new(thread::field::CommentRecorder),
                Box::new(maintenance::DepartureRecorder),
                Box::new(Notifier::new(root, of_traces.clone())),
            ]
        });
        let daemon = Arc::new_cyclic(|daemon| Self {
            turns: turns::Turns::default(),
            expiry: maintenance::Expiry::new(daemon.clone()),
            workspaces: Workspaces::restore(&state_dir, config.clone(), listeners),
            offers: thread::offers::Offers::default(),
            replay: Replay::new(&state_dir),
            reviews: review::Reviews::default(),
            turn_starts: hook::TurnStarts::default(),
            state_dir,
            audience,
            config,
        });
        daemon.workspaces.all().iter().for_each(|it| daemon.expiry.request(&it.context()));
        daemon
    }

    /// For one request's work on the worktree that a workspace is in.
    fn checkpoints<'a>(&self, context: &'a WorkspaceContext) -> Result<Checkpoints<'a>> {
        let outside = || {
            let cause = format!("{} is not in a git repository", context.root.display());
            Error::new(ErrorKind::Refused, cause)
                .hint("Turns and reviews need git to say which files count. Run `git init`.")
        };
        let git = context.repository.as_ref().ok_or_else(outside)?.open()?;
        Ok(Checkpoints::new(git, context.documents(), self.config.excluded()))
    }

    /// Ends the requests that wait for a review, which would hold up a shutdown.
    pub(crate) fn end_waits(&self) {
        self.offers.stop();
    }

    /// Tells the subscribers of each workspace in that worktree.
    fn announce(&self, context: &WorkspaceContext, part: ReviewPart, names: Vec<String>) {
        let mut change = ReviewChanged { workspace: String::new(), part, names };
        for workspace in self.workspaces.all() {
            if workspace.context().shares_worktree_with(context) {
                change.workspace = workspace.label();
                self.audience.publish_review(&change);
            }
        }
    }
}

impl Call<'_> {
    /// Reports how far long work has got, and ends it if its caller has gone.
    pub(crate) fn advance(&self, message: &str, done: usize, total: usize) -> Result<()> {
        if (self.has_left)() {
            return Err(Error::new(ErrorKind::Refused, "the request was given up"));
        }
        (self.progress)(message, done as u64, total as u64);
        Ok(())
    }

    /// The workspace that a request names, which is watched from now on.
    pub(crate) fn open(&self, folder: &str) -> Result<OpenedWorkspace> {
        self.daemon.workspaces.open(folder)
    }
}
