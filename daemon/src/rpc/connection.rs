//! One client's connection. Whatever it does, it holds up only itself.

use std::sync::Arc;

use interprocess::local_socket::tokio::Stream;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{RwLock, Semaphore, mpsc};
use tokio::task;

use super::dispatch::{self, Call, Envelope};
use super::hub::Peer;
use crate::error::{Error, ErrorKind};
use crate::service::Daemon;

const REQUEST_LIMIT: u64 = 64 << 20;
/// How many messages may wait for a client that does not read.
const OUTBOX_LIMIT: usize = 16_384;
/// How many long requests one connection may have in progress.
const LONG_LIMIT: usize = 8;

/// A line for the client, with whatever must be held until it is written.
pub(super) struct Outgoing {
    pub(super) line: Vec<u8>,
    pub(super) _held: Option<Box<dyn Send>>,
}

/// Serves a client until it leaves. `busy` is read-locked for each request in progress.
pub(super) async fn serve(stream: Stream, daemon: Arc<Daemon>, busy: Arc<RwLock<()>>) {
    let stream = Arc::new(stream);
    let (outbox, waiting) = mpsc::channel(OUTBOX_LIMIT);
    let peer = Peer::new(outbox);
    let overrun = peer.overrun.clone();
    let reading = tokio::spawn(read(stream.clone(), Call { daemon, peer: Arc::new(peer) }, busy));
    tokio::select! {
        () = write(&stream, waiting) => {}
        () = overrun.notified() => tracing::warn!("dropped a subscriber that does not read"),
    }
    reading.abort();
}

/// Answers requests in order, except that long ones run beside the rest.
async fn read(stream: Arc<Stream>, call: Call, busy: Arc<RwLock<()>>) {
    let mut incoming = BufReader::new(&*stream);
    let (in_order, long) = (Arc::new(Semaphore::new(1)), Arc::new(Semaphore::new(LONG_LIMIT)));
    loop {
        let mut line = Vec::new();
        if !matches!(
            (&mut incoming).take(REQUEST_LIMIT + 1).read_until(b'\n', &mut line).await,
            Ok(1..)
        ) {
            return;
        }
        if line.len() as u64 > REQUEST_LIMIT && !line.ends_with(b"\n") {
            let error = Error::new(ErrorKind::TooLarge, "the request is past the limit of 64 MiB");
            return call
                .peer
                .reply(Outgoing { line: dispatch::refusal(&error), _held: None })
                .await;
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        let envelope = Envelope::parse(&line);
        let is_long = envelope.as_ref().is_ok_and(|envelope| call.daemon.methods.is_long(envelope));
        // A permit lasts until the reply is written, so a client that does not read costs one reply.
        let permit = if is_long { &long } else { &in_order }.clone().acquire_owned().await;
        let (call, working) = (call.clone(), busy.clone().read_owned().await);
        task::spawn_blocking(move || {
            let line = match envelope {
                Ok(envelope) => call.answer(&envelope),
                Err(refusal) => Some(refusal),
            };
            if let Some(line) = line {
                call.peer
                    .blocking_reply(Outgoing { line, _held: Some(Box::new((permit, working))) });
            }
        });
    }
}

async fn write(mut outgoing: &Stream, mut waiting: mpsc::Receiver<Outgoing>) {
    while let Some(message) = waiting.recv().await {
        if outgoing.write_all(&message.line).await.is_err() {
            return;
        }
    }
}
