//! From a request's line to its response's.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_proto::Request;
use debrief_proto::event::Progress;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::peer::Peer;
use super::subscribers::Subscribers;
use crate::commands::{Call, Caller, Daemon};
use crate::wire::ToWire;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// A request whose parameters are not yet read.
#[derive(Deserialize)]
pub(crate) struct Envelope {
    /// Absent for a notification, which gets no response. Null is an id.
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: String,
    params: Option<Box<RawValue>>,
    /// Whether it wants `progress` from any method that turns out slow. Long ones send it unasked.
    #[serde(default)]
    progress: Value,
}

fn present<'de, D: Deserializer<'de>>(field: D) -> std::result::Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

impl Envelope {
    /// Gives the response to send if the line is no request.
    pub(crate) fn parse(line: &[u8]) -> std::result::Result<Self, Vec<u8>> {
        let refuse = |code, cause: &dyn std::fmt::Display| {
            let error =
                Error::new(ErrorKind::InvalidRequest, format!("not a JSON-RPC request: {cause}"));
            failure(
                &Value::Null,
                code,
                &error.hint("Send one object a line, with `id`, `method` and `params`."),
            )
        };
        if line.trim_ascii_start().starts_with(b"[") {
            return Err(refuse(INVALID_REQUEST, &"batches are not supported"));
        }
        serde_json::from_slice(line).map_err(|cause| {
            refuse(if cause.is_data() { INVALID_REQUEST } else { PARSE_ERROR }, &cause)
        })
    }
}

/// What all connections share.
pub(super) struct Shared {
    pub(super) daemon: Arc<Daemon>,
    pub(super) methods: Methods,
    pub(super) subscribers: Arc<Subscribers>,
    pub(super) socket: PathBuf,
    pub(super) stop: Notify,
}

#[derive(Clone)]
pub(super) struct Connection {
    pub(super) shared: Arc<Shared>,
    pub(super) peer: Arc<Peer>,
}

impl Connection {
    pub(super) fn answer(&self, request: &Envelope) -> Option<Vec<u8>> {
        let id = request.id.as_ref().unwrap_or(&Value::Null);
        let params = request.params.as_deref().map_or("{}", RawValue::get);
        let is_long = self.shared.methods.is_long(request);
        let next_report = Cell::new(Instant::now() + PROGRESS_INTERVAL);
        let progress = &|message: &str, done, total| {
            let is_due =
                (is_long || request.progress == true) && next_report.get() <= Instant::now();
            if is_due || (is_long && (done == 0 || done == total)) {
                next_report.set(Instant::now() + PROGRESS_INTERVAL);
                let report = Progress { message: message.to_owned(), done, total };
                self.peer.notify(Progress::METHOD, &report);
            }
        };
        let caller: &Weak<dyn Caller> = &(Arc::downgrade(&self.peer) as _);
        let has_left = &|| self.peer.has_left();
        let call = Call { daemon: &self.shared.daemon, progress, has_left, caller: Some(caller) };
        let run = || (self.shared.methods.find(&request.method)?.handler)(self, &call, id, params);
        let answer = panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
            Err(Error::new(
                ErrorKind::Internal,
                format!("`{}` met a fault in Debrief", request.method),
            )
            .hint("Please report it, with the output of `debriefctl daemon logs`."))
        });
        request
            .id
            .is_some()
            .then(|| answer.unwrap_or_else(|error| failure(id, code(&error), &error)))
    }
}

type Handler = dyn Fn(&Connection, &Call<'_>, &Value, &str) -> Result<Vec<u8>> + Send + Sync;

struct Method {
    handler: Box<Handler>,
    is_long: bool,
}

/// The methods, by name.
#[derive(Default)]
pub(crate) struct Methods(BTreeMap<&'static str, Method>);

impl Methods {
    /// Adds a command that is answered in the order of its connection's requests.
    pub(super) fn add<R: Request + 'static>(
        &mut self,
        command: fn(&Call<'_>, R) -> Result<R::Reply>,
    ) {
        self.insert(move |_, call, request| command(call, request), false);
    }

    /// Adds a command that later requests on its connection do not wait for.
    pub(super) fn add_long<R: Request + 'static>(
        &mut self,
        command: fn(&Call<'_>, R) -> Result<R::Reply>,
    ) {
        self.insert(move |_, call, request| command(call, request), true);
    }

    /// Adds a method that needs the connection itself.
    pub(super) fn add_own<R: Request + 'static>(
        &mut self,
        method: fn(&Connection, &Call<'_>, R) -> Result<R::Reply>,
    ) {
        self.insert(method, false);
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }

    pub(super) fn is_long(&self, request: &Envelope) -> bool {
        self.0.get(request.method.as_str()).is_some_and(|method| method.is_long)
    }

    fn insert<R: Request + 'static>(
        &mut self,
        method: impl Fn(&Connection, &Call<'_>, R) -> Result<R::Reply> + Send + Sync + 'static,
        is_long: bool,
    ) {
        let handler = move |connection: &Connection, call: &Call<'_>, id: &Value, params: &str| {
            let params = serde_json::from_str(params).map_err(|cause| {
                Error::new(
                    ErrorKind::InvalidRequest,
                    format!("bad parameters for `{}`: {cause}", R::METHOD),
                )
                .hint("proto/schema.json describes them.")
            })?;
            Ok(line(&Success { jsonrpc: "2.0", id, result: method(connection, call, params)? }))
        };
        self.0.insert(R::METHOD, Method { handler: Box::new(handler), is_long });
    }

    fn find(&self, name: &str) -> Result<&Method> {
        self.0.get(name).ok_or_else(|| Error {
            kind: ErrorKind::UnknownMethod,
            ..error::unknown("method", name, self.0.keys().copied(), "`hello` lists the methods.")
        })
    }
}

#[derive(Serialize)]
struct Success<'a, T> {
    jsonrpc: &'static str,
    id: &'a Value,
    result: T,
}

/// The response to a request that could not be read.
pub(super) fn refusal(error: &Error) -> Vec<u8> {
    failure(&Value::Null, INVALID_REQUEST, error)
}

fn code(error: &Error) -> i32 {
    match error.kind {
        ErrorKind::UnknownMethod => -32601,
        ErrorKind::InvalidRequest => -32602,
        ErrorKind::Internal => -32603,
        _ => -32000,
    }
}

fn failure(id: &Value, code: i32, error: &Error) -> Vec<u8> {
    line(
        &json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": error.cause, "data": error.clone().to_wire()}}),
    )
}

fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("wire types have only string keys");
    line.push(b'\n');
    line
}
