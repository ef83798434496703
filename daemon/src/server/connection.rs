//! One client's connection, on a thread of its own. Whatever it does, it holds up only itself.
//!
//! Reading, answering and writing on one thread saves two hand-overs, which would cost more than
//! the answer to `resolve` does.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use debrief_model::error::{Error, ErrorKind};
use parking_lot::RwLock;

use super::dispatch::{self, Connection, Envelope, Shared};
use super::peer::Peer;
use super::platform::Stream;

const REQUEST_LIMIT: u64 = 64 << 20;
/// How many long requests one connection may have in progress.
const LONG_LIMIT: usize = 8;

/// Serves a client until it leaves. `busy` is read-locked for each request in progress.
pub(super) fn start(stream: Stream, shared: Arc<Shared>, busy: Arc<RwLock<()>>) -> io::Result<()> {
    let connection = Connection { shared, peer: Arc::new(Peer::new(stream)) };
    thread::Builder::new().spawn(move || serve(&connection, &busy)).map(drop)
}

/// Answers requests in order, except that long ones run beside the rest.
fn serve(connection: &Connection, busy: &Arc<RwLock<()>>) {
    let mut incoming = BufReader::new(&connection.peer.stream);
    let mut long: Vec<JoinHandle<()>> = Vec::new();
    loop {
        let mut line = Vec::new();
        if !matches!((&mut incoming).take(REQUEST_LIMIT + 1).read_until(b'\n', &mut line), Ok(1..))
        {
            return;
        }
        if line.len() as u64 > REQUEST_LIMIT && !line.ends_with(b"\n") {
            let error = Error::new(ErrorKind::TooLarge, "the request is past the limit of 64 MiB");
            return connection.peer.reply(dispatch::refusal(&error));
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        match Envelope::parse(&line) {
            Err(refusal) => connection.peer.reply(refusal),
            Ok(request) if connection.shared.methods.is_long(&request) => {
                long.retain(|running| !running.is_finished());
                if long.len() == LONG_LIMIT {
                    let _ = long.remove(0).join();
                }
                let (connection, busy) = (connection.clone(), busy.clone());
                match thread::Builder::new().spawn(move || answer(&connection, &request, &busy)) {
                    Ok(running) => long.push(running),
                    Err(cause) => return tracing::error!(%cause, "cannot start a thread"),
                }
            }
            Ok(request) => answer(connection, &request, busy),
        }
    }
}

fn answer(connection: &Connection, request: &Envelope, busy: &RwLock<()>) {
    let _working = busy.read();
    if let Some(line) = connection.answer(request) {
        connection.peer.reply(line);
    }
}
