//! Decides whose requests are answered.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use debrief_proto::{Error, ErrorKind};
use hyper::header::{HOST, HeaderMap, ORIGIN};
use hyper::http::uri::Authority;

use crate::Result;

/// How long a browser has to start.
const TICKET_LIFE: Duration = Duration::from_secs(120);

pub(super) struct Guard {
    token: String,
    ticket: Mutex<Option<(String, Instant)>>,
}

impl Guard {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { token: secret()?, ticket: Mutex::default() })
    }

    pub(super) fn page_path(&self) -> String {
        format!("/{}/", self.token)
    }

    /// A path that leads to the page once. Other users can read a browser's command line, so the
    /// token itself is never put there.
    pub(super) fn issue_ticket(&self) -> Result<String> {
        let path = format!("/open/{}", secret()?);
        *self.ticket.lock().expect("nothing panics under it") =
            Some((path.clone(), Instant::now()));
        Ok(path)
    }

    /// Uses up the ticket, if `path` is that and the caller is known not to be a stranger.
    pub(super) fn redeem(&self, path: &str, is_stranger: impl FnOnce() -> bool) -> bool {
        let mut ticket = self.ticket.lock().expect("nothing panics under it");
        let fits = |(own, issued): &mut (String, Instant)| {
            are_equal(own, path) && issued.elapsed() < TICKET_LIFE && !is_stranger()
        };
        ticket.take_if(fits).is_some()
    }

    /// What follows the token in `path`, if it starts with that.
    pub(super) fn after_token<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (token, rest) = path.strip_prefix('/')?.split_at_checked(self.token.len())?;
        are_equal(token, &self.token).then_some(rest)
    }
}

/// Whether a request is addressed to this machine, and no other site sent it. A forwarded port may
/// have any number, but a name that somebody else controls can be made to lead here.
pub(super) fn is_local(headers: &HeaderMap) -> bool {
    let mut hosts = headers.get_all(HOST).iter();
    let Some(host) =
        hosts.next().filter(|_| hosts.next().is_none()).and_then(|host| host.to_str().ok())
    else {
        return false;
    };
    let is_loopback = |authority: Authority| {
        ["127.0.0.1", "localhost", "[::1]"]
            .iter()
            .any(|name| authority.host().eq_ignore_ascii_case(name))
    };
    let header = |name| headers.get(name).map(|value| value.as_bytes());
    // Following a link that holds the token is as good as pasting it.
    let is_foreign = matches!(header("sec-fetch-site"), Some(b"cross-site" | b"same-site"))
        && header("sec-fetch-dest") != Some(b"document");
    !host.contains('@')
        && host.parse().is_ok_and(is_loopback)
        && !is_foreign
        && headers.get_all(ORIGIN).iter().all(|origin| {
            ["http", "https"].iter().any(|scheme| *origin == format!("{scheme}://{host}"))
        })
}

fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot make a random token: {cause}"))
    })?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Takes the same time wherever they differ.
fn are_equal(left: &str, right: &str) -> bool {
    blake3::hash(left.as_bytes()) == blake3::hash(right.as_bytes())
}
