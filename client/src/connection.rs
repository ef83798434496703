//! One connection to the daemon.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Write};
use std::time::Duration;

use debrief_proto::event::{Progress, ReviewChanged, TraceChanged};
use debrief_proto::{Error, ErrorKind, Request};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{json, value::RawValue};

use crate::{Home, Result, platform};

/// A connection to `debriefd`, for one call at a time.
#[derive(Debug)]
pub struct Client {
    stream: BufReader<platform::Stream>,
    /// As much of a message as had come when a wait timed out.
    incoming: Vec<u8>,
    last_id: u64,
    changes: VecDeque<Notice>,
}

/// What the daemon tells a subscriber.
#[derive(Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) enum Notice {
    Trace(Box<TraceChanged>),
    Review(ReviewChanged),
}

#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    data: Error,
}

impl Client {
    /// Connects to the daemon if one is running. Starts nothing.
    pub fn connect(home: &Home) -> Result<Option<Self>> {
        let socket = home.socket();
        let blocked = |cause: &dyn Display| {
            Error::new(
                ErrorKind::Unavailable,
                format!("cannot use the socket {}: {cause}", socket.display()),
            )
            .hint("If this runs in a sandbox, let it reach that socket.")
        };
        let stream = match platform::connect(&socket) {
            Ok(stream) => stream,
            Err(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused
                ) =>
            {
                return Ok(None);
            }
            Err(cause) => return Err(blocked(&cause)),
        };
        if !platform::is_same_user(&stream).map_err(|cause| blocked(&cause))? {
            return Err(blocked(&"it belongs to another user")
                .hint("Give each user their own DEBRIEF_HOME."));
        }
        Ok(Some(Self {
            stream: BufReader::with_capacity(1 << 16, stream),
            incoming: Vec::new(),
            last_id: 0,
            changes: VecDeque::new(),
        }))
    }

    /// Calls a method and waits for its result.
    pub fn call<R: Request>(&mut self, request: &R) -> Result<R::Reply> {
        self.call_with_progress(request, |_| {})
    }

    /// Calls a method, passing on its reports of progress.
    pub fn call_with_progress<R: Request>(
        &mut self,
        request: &R,
        mut report: impl FnMut(Progress),
    ) -> Result<R::Reply> {
        self.last_id += 1;
        let call = json!({"jsonrpc": "2.0", "id": self.last_id, "method": R::METHOD, "params": request, "progress": true});
        self.stream.get_mut().write_all(format!("{call}\n").as_bytes()).map_err(connection_lost)?;
        loop {
            let message = self.receive()?;
            match (message.method.as_deref(), message.error) {
                (Some(Progress::METHOD), _) => report(decode(message.params)?),
                // The late reply to a call that timed out.
                (None, _) if message.id.is_some_and(|id| id != self.last_id) => {}
                (None, Some(failure)) => return Err(failure.data),
                (None, None) => return decode(message.result),
                (Some(method), _) => self.changes.extend(notice(method, message.params)?),
            }
        }
    }

    /// Waits for the next change, after a call of `subscribe`.
    pub fn next_change(&mut self) -> Result<TraceChanged> {
        loop {
            if let Notice::Trace(change) = self.next_notice()? {
                return Ok(*change);
            }
        }
    }

    /// Waits for the next change of a trace or of the review.
    pub(crate) fn next_notice(&mut self) -> Result<Notice> {
        loop {
            if let Some(notice) = self.changes.pop_front() {
                return Ok(notice);
            }
            let Message { method, params, .. } = self.receive()?;
            self.changes.extend(notice(&method.unwrap_or_default(), params)?);
        }
    }

    /// Fails any wait in which the daemon is silent for this long. By default there is no limit.
    pub fn set_timeout(&mut self, limit: Option<Duration>) -> Result<()> {
        platform::set_timeout(self.stream.get_mut(), limit).map_err(connection_lost)
    }

    fn receive(&mut self) -> Result<Message> {
        self.stream.read_until(b'\n', &mut self.incoming).map_err(connection_lost)?;
        let line = std::mem::take(&mut self.incoming);
        if !line.ends_with(b"\n") {
            return Err(connection_lost(io::ErrorKind::UnexpectedEof.into()));
        }
        serde_json::from_slice(&line).map_err(malformed_reply)
    }
}

fn notice(method: &str, params: Option<Box<RawValue>>) -> Result<Option<Notice>> {
    Ok(match method {
        TraceChanged::METHOD => Some(Notice::Trace(decode(params)?)),
        ReviewChanged::METHOD => Some(Notice::Review(decode(params)?)),
        _ => None,
    })
}

fn decode<T: DeserializeOwned>(payload: Option<Box<RawValue>>) -> Result<T> {
    serde_json::from_str(payload.as_deref().map_or("null", RawValue::get)).map_err(malformed_reply)
}

fn malformed_reply(cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::Internal, format!("cannot read the daemon's reply: {cause}"))
}

fn connection_lost(cause: io::Error) -> Error {
    let cause = match cause.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
            "the daemon does not answer".to_owned()
        }
        _ => format!("lost the connection to the daemon: {cause}"),
    };
    Error::new(ErrorKind::Unavailable, cause)
        .hint("Try again; `debriefctl daemon logs` may say why.")
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::net::UnixListener;

    use debrief_proto::daemon::Shutdown;

    use super::*;

    #[test]
    fn a_reply_that_a_timeout_cut_in_two_does_not_garble_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        std::fs::create_dir_all(home.socket().parent().unwrap()).unwrap();
        let listener = UnixListener::bind(home.socket()).unwrap();
        let mut client = Client::connect(&home).unwrap().unwrap();
        let mut daemon = listener.accept().unwrap().0;
        client.set_timeout(Some(Duration::from_millis(20))).unwrap();
        daemon.write_all(br#"{"id":1,"res"#).unwrap();
        assert_eq!(client.call(&Shutdown {}).unwrap_err().kind, ErrorKind::Unavailable);
        daemon.write_all(b"ult\":{}}\n{\"id\":2,\"result\":{}}\n").unwrap();
        assert!(client.call(&Shutdown {}).is_ok());
    }
}
