//! The server's connections to the daemon.

use std::path::Path;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use debrief_proto::event::{ReviewPart, Subscribe};
use debrief_proto::trace::ListTraces;
use debrief_proto::{Error, ErrorKind, Request};

use crate::cli::context;
use crate::connection::Notice;
use crate::{Client, Home, Result};

const PATIENCE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Daemon {
    home: Home,
    /// The workspace's root.
    pub(super) workspace: String,
    idle: Mutex<Vec<Client>>,
    /// Whether the terminal has been told that the workspace is gone.
    is_gone: Mutex<bool>,
}

impl Daemon {
    pub(super) fn new(home: Home, workspace: String) -> Self {
        Self { home, workspace, idle: Mutex::default(), is_gone: Mutex::default() }
    }

    /// Calls with the request that `request` makes of the workspace. Each can be repeated safely.
    pub(super) fn call<R: Request>(&self, request: impl FnOnce(String) -> R) -> Result<R::Reply> {
        self.require_workspace()?;
        let request = request(self.workspace.clone());
        let idle = self.idle.lock().expect("nothing panics under it").pop();
        match idle.map(|client| self.call_on(client, &request)) {
            // The daemon may have been restarted since that connection was made.
            None | Some(Err(Error { kind: ErrorKind::Unavailable, .. })) => {
                self.call_on(Client::start(&self.home)?, &request)
            }
            Some(reply) => reply,
        }
    }

    /// Refuses a path that would have the daemon open some other workspace's trace.
    pub(super) fn require_own_trace(&self, trace: &str) -> Result<()> {
        let traces = self.call(|workspace| ListTraces { workspace })?.traces;
        if traces.iter().any(|info| info.path == trace || info.name == trace) {
            return Ok(());
        }
        Err(Error::new(ErrorKind::NotFound, format!("this workspace has no trace `{trace}`")))
    }

    /// Names each part of the review that changes, or `all` where some may have been missed.
    pub(super) fn listen(&self, tell: impl Fn(&'static str)) -> ! {
        loop {
            // The page's next call starts a daemon, or says why it cannot.
            let _ = self.pass_on_changes(&tell);
            thread::sleep(RETRY);
        }
    }

    fn pass_on_changes(&self, tell: impl Fn(&'static str)) -> Result<()> {
        self.require_workspace()?;
        let Some(mut client) = Client::connect(&self.home)? else { return Ok(()) };
        client.call(&Subscribe { workspace: Some(self.workspace.clone()) })?;
        tell("all");
        loop {
            tell(match client.next_notice()? {
                Notice::Review(change) if change.part == ReviewPart::Marks => "marks",
                Notice::Review(change) if change.part == ReviewPart::Threads => "threads",
                _ => "all",
            });
        }
    }

    fn call_on<R: Request>(&self, mut client: Client, request: &R) -> Result<R::Reply> {
        client.set_timeout(Some(PATIENCE))?;
        let reply = client.call(request);
        if !reply.as_ref().is_err_and(|error| error.kind == ErrorKind::Unavailable) {
            self.idle.lock().expect("nothing panics under it").push(client);
        }
        reply
    }

    fn require_workspace(&self) -> Result<()> {
        let is_gone = !Path::new(&self.workspace).is_dir();
        let was_gone =
            std::mem::replace(&mut *self.is_gone.lock().expect("nothing panics under it"), is_gone);
        if !is_gone {
            return Ok(());
        }
        let error = Error::new(ErrorKind::Io, format!("the workspace {} is gone", self.workspace))
            .hint("If it was moved, run `debriefctl review --web` in its new place.");
        if !was_gone {
            context::report(&error, false);
        }
        Err(error)
    }
}
