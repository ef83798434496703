//! The player's connection to the daemon. It outlasts a daemon that is restarted.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use debrief_proto::event::{ReviewPart, Subscribe};
use debrief_proto::review::GetReviewStatus;
use debrief_proto::{ErrorKind, Request};

use crate::cli::Context;
use crate::connection::Notice;
use crate::{Client, Home, Result};

/// No key is read during a call, so a daemon that hangs must not be waited for for ever.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// The daemon hears of edits only at a hook, so an open review also asks this often.
const STATUS_INTERVAL: Duration = Duration::from_secs(1);
/// In a large repository it asks less often: the pause is this many times as long as the answer took.
const STATUS_PAUSE_FACTOR: u32 = 20;

/// Something that the player may have to show.
pub(super) enum News {
    /// The subscription is new, so anything may have changed.
    Connected,
    /// The trace at this path changed.
    Trace(String),
    /// Marks changed in these files or, if there are none, in any.
    Marks(Vec<String>),
    Threads,
    /// Whether the working files differ from a checkpoint.
    Files {
        checkpoint: Option<String>,
        are_newer: bool,
    },
}

pub(super) struct DaemonClient {
    /// Where the player was started.
    pub(super) folder: PathBuf,
    pub(super) home: Home,
    client: Option<Client>,
    news: (Sender<News>, Receiver<News>),
    /// The files are compared with a review until this is dropped.
    comparison: Option<Sender<()>>,
}

impl DaemonClient {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            folder: context.dir.clone(),
            home: context.home.clone(),
            client: None,
            news: mpsc::channel(),
            comparison: None,
        }
    }

    /// A client that also hears of changes to the workspace's traces and review.
    pub(super) fn open(context: &Context) -> Result<Self> {
        let daemon = Self::new(context);
        let subscribe = Subscribe { workspace: Some(context.workspace()) };
        let (home, sender) = (context.home.clone(), daemon.news.0.clone());
        let mut first = Some(Client::start(&home)?);
        thread::spawn(move || {
            loop {
                // It starts no daemon, or `daemon stop` could not be obeyed.
                if let Some(client) = first.take().or_else(|| Client::connect(&home).ok()?) {
                    listen(client, &subscribe, &sender);
                }
                thread::sleep(RETRY_INTERVAL);
            }
        });
        Ok(daemon)
    }

    /// The `workspace` parameter of a request.
    pub(super) fn workspace(&self) -> String {
        self.folder.to_string_lossy().into_owned()
    }

    pub(super) fn call<R: Request>(&mut self, request: &R) -> Result<R::Reply> {
        if let Some(client) = &mut self.client {
            match client.call(request) {
                Err(error) if error.kind == ErrorKind::Unavailable => self.client = None,
                reply => return reply,
            }
        }
        let client = self.client.insert(Client::start(&self.home)?);
        client.set_timeout(Some(REPLY_TIMEOUT))?;
        client.call(request)
    }

    /// What has happened since this was last asked.
    pub(super) fn news(&self) -> Vec<News> {
        self.news.1.try_iter().collect()
    }

    /// Keeps asking in the background whether the files have changed, in place of any earlier request.
    pub(super) fn compare_files(&mut self, request: Option<GetReviewStatus>) {
        self.comparison = request.map(|request| {
            let (home, sender) = (self.home.clone(), self.news.0.clone());
            let (keep_going, stopped) = mpsc::channel();
            thread::spawn(move || {
                let mut pause = STATUS_INTERVAL;
                while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let started = Instant::now();
                    compare(&home, &request, &sender);
                    pause = STATUS_INTERVAL.max(started.elapsed() * STATUS_PAUSE_FACTOR);
                }
            });
            keep_going
        });
    }
}

/// Says nothing if there is no daemon, or it cannot tell.
fn compare(home: &Home, request: &GetReviewStatus, sender: &Sender<News>) -> Option<()> {
    let are_newer = Client::connect(home).ok()??.call(request).ok()?.newer;
    sender.send(News::Files { checkpoint: request.scope.checkpoint.clone(), are_newer }).ok()
}

/// Returns when the connection is lost.
fn listen(mut client: Client, subscribe: &Subscribe, sender: &Sender<News>) -> Option<()> {
    client.call(subscribe).ok()?;
    sender.send(News::Connected).ok()?;
    loop {
        let news = match client.next_notice().ok()? {
            Notice::Trace(change) => News::Trace(change.path),
            Notice::Review(change) => match change.part {
                ReviewPart::Marks => News::Marks(change.names),
                ReviewPart::Threads => News::Threads,
                _ => continue,
            },
        };
        sender.send(news).ok()?;
    }
}
