//! HTTP. It serves what is compiled in and what `Api` answers, and never reads a file.

use std::convert::Infallible;
use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use debrief_proto::{Error, ErrorKind};
use http_body_util::channel::Channel;
use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::broadcast::{self, error::RecvError};

use super::api::Api;
use super::guard::{self, Guard};
use super::shell;
use crate::{Result, platform};

const BODY_LIMIT: usize = 1 << 20;
/// A forwarded connection that is silent for long may be closed.
const HEARTBEAT: Duration = Duration::from_secs(20);
const JSON: &str = "application/json";
const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

type Response = hyper::Response<Either<Full<Bytes>, Channel<Bytes>>>;

struct Server {
    guard: Guard,
    api: Arc<Api>,
    /// The name of each part of the review that changes.
    changes: broadcast::Sender<&'static str>,
    address: SocketAddr,
}

/// Serves until the process ends. The daemon has saved whatever the page was told is saved.
pub(super) fn run(listener: std::net::TcpListener, guard: Guard, api: Arc<Api>) -> Result<()> {
    let changes = broadcast::Sender::new(64);
    let (sender, listening) = (changes.clone(), api.clone());
    std::thread::spawn(move || listening.daemon.listen(|part| drop(sender.send(part))));
    let server =
        Arc::new(Server { guard, api, changes, address: listener.local_addr().map_err(failed)? });
    listener.set_nonblocking(true).map_err(failed)?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    runtime.block_on(async {
        let listener = TcpListener::from_std(listener).map_err(failed)?;
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // There are no descriptors left, until some connection ends.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            // It only costs time if this fails.
            let _ = stream.set_nodelay(true);
            let server = server.clone();
            let service = service_fn(move |request| {
                let server = server.clone();
                async move { Ok::<_, Infallible>(server.answer(request, peer).await) }
            });
            let mut builder = http1::Builder::new();
            tokio::spawn(
                builder.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
            );
        }
    })
}

pub(super) fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot serve the review: {cause}"))
}

impl Server {
    async fn answer(&self, request: Request<Incoming>, peer: SocketAddr) -> Response {
        if !guard::is_local(request.headers()) || request.uri().authority().is_some() {
            return plain(
                StatusCode::FORBIDDEN,
                "This review is served to localhost only, and to no other site.",
            );
        }
        let path = request.uri().path().to_owned();
        let Some(rest) = self.guard.after_token(&path) else {
            if self.guard.redeem(&path, || platform::is_other_users_connection(peer, self.address))
            {
                return redirect(&format!("..{}", self.guard.page_path()));
            }
            return plain(
                StatusCode::FORBIDDEN,
                "Open the address that `debriefctl review --web` printed. Each run has a new one.",
            );
        };
        match (request.method(), rest) {
            (&Method::POST, _) if let Some(name) = rest.strip_prefix("/api/") => {
                self.call(name, request).await
            }
            (&Method::GET | &Method::HEAD, "") => redirect(&format!(".{}", self.guard.page_path())),
            (&Method::GET, "/changes") => self.stream_changes(),
            (&Method::GET | &Method::HEAD, "/") => respond(
                StatusCode::OK,
                "text/html; charset=utf-8",
                shell::page(&self.api.daemon.workspace),
            ),
            (&Method::GET | &Method::HEAD, _) if let Some((kind, text)) = shell::asset(rest) => {
                respond(StatusCode::OK, kind, text)
            }
            _ => plain(StatusCode::NOT_FOUND, "The review has no such part."),
        }
    }

    async fn call(&self, name: &str, request: Request<Incoming>) -> Response {
        // No form can send this type, and another site's script would have to ask first.
        if request.headers().get(header::CONTENT_TYPE).is_none_or(|kind| kind != JSON) {
            return plain(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send application/json.");
        }
        let answer = match Limited::new(request.into_body(), BODY_LIMIT).collect().await {
            Ok(body) => {
                let (api, name) = (self.api.clone(), name.to_owned());
                let work = tokio::task::spawn_blocking(move || api.call(&name, &body.to_bytes()));
                work.await
                    .unwrap_or_else(|panic| Err(Error::new(ErrorKind::Internal, panic.to_string())))
            }
            Err(_) => Err(Error::new(ErrorKind::TooLarge, "a request may hold 1 MiB at most")),
        };
        match answer {
            Ok(text) => respond(StatusCode::OK, JSON, text),
            Err(error) => {
                let status = match error.kind {
                    ErrorKind::InvalidRequest => StatusCode::BAD_REQUEST,
                    ErrorKind::NotFound | ErrorKind::UnknownMethod => StatusCode::NOT_FOUND,
                    ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
                    ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
                    ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
                    _ => StatusCode::CONFLICT,
                };
                respond(status, JSON, serde_json::json!({"error": error}).to_string())
            }
        }
    }

    /// Server-sent events, until the page goes.
    fn stream_changes(&self) -> Response {
        let (mut sender, body) = Channel::new(4);
        let mut changes = self.changes.subscribe();
        tokio::spawn(async move {
            let mut text = "retry: 1000\n\n".to_owned();
            while sender.send_data(text.into()).await.is_ok() {
                text = match tokio::time::timeout(HEARTBEAT, changes.recv()).await {
                    Ok(Ok(part)) => format!("data: {part}\n\n"),
                    Ok(Err(RecvError::Lagged(_))) => "data: all\n\n".to_owned(),
                    Ok(Err(RecvError::Closed)) => return,
                    Err(_) => ":\n\n".to_owned(),
                };
            }
        });
        respond(StatusCode::OK, "text/event-stream", "").map(|_| Either::Right(body))
    }
}

/// `to` is relative, so that it holds behind a proxy that adds a prefix.
fn redirect(to: &str) -> Response {
    let mut response = plain(StatusCode::SEE_OTHER, "");
    response.headers_mut().insert(header::LOCATION, to.parse().expect("the token is hexadecimal"));
    response
}

fn plain(status: StatusCode, text: &str) -> Response {
    respond(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn respond(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Either::Left(Full::new(body.into())));
    *response.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([("content-type", kind)]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
