//! The player's connection to the daemon. It outlasts a daemon that is restarted.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use debrief_proto::event::Subscribe;
use debrief_proto::{ErrorKind, Request};

use crate::cli::Context;
use crate::{Client, Home, Result};

/// No key is read during a call, so a daemon that hangs must not be waited for for ever.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// The path of a trace that changed, or `None` if any may have.
type ChangedPath = Option<String>;

pub(super) struct DaemonClient {
    /// Where the player was started.
    pub(super) folder: PathBuf,
    home: Home,
    client: Option<Client>,
    changes: Option<Receiver<ChangedPath>>,
}

impl DaemonClient {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            folder: context.dir.clone(),
            home: context.home.clone(),
            client: None,
            changes: None,
        }
    }

    /// A client that also hears of changes to the workspace's traces.
    pub(super) fn open(context: &Context) -> Result<Self> {
        let subscribe = Subscribe { workspace: Some(context.workspace()) };
        let (home, (sender, changes)) = (context.home.clone(), mpsc::channel());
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
        Ok(Self { changes: Some(changes), ..Self::new(context) })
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

    /// Whether a trace that is `wanted` may have changed since this was last asked.
    pub(super) fn has_changes(&self, wanted: impl Fn(&str) -> bool) -> bool {
        let changes = self.changes.iter().flat_map(Receiver::try_iter);
        changes.filter(|path| path.as_deref().is_none_or(&wanted)).count() > 0
    }
}

/// Returns when the connection is lost.
fn listen(mut client: Client, subscribe: &Subscribe, sender: &Sender<ChangedPath>) -> Option<()> {
    client.call(subscribe).ok()?;
    sender.send(None).ok()?;
    loop {
        sender.send(Some(client.next_change().ok()?.path)).ok()?;
    }
}
