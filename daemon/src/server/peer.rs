//! The way back to one client.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Arc;

use debrief_system::worker::Worker;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use super::platform::{self, Stream};
use crate::commands::Caller;

/// How many messages may wait for a client that does not read.
const OUTBOX_LIMIT: usize = 16_384;

pub(crate) struct Peer {
    pub(super) stream: Stream,
    outbox: Mutex<VecDeque<Vec<u8>>>,
    /// Held while the outbox is emptied, so that messages leave whole and in order.
    writing: Mutex<()>,
    sender: Worker,
    /// The roots that it subscribed to; `None` stands for all.
    pub(super) interests: Mutex<Vec<Option<String>>>,
}

impl Peer {
    pub(super) fn new(stream: Stream) -> Self {
        Self {
            stream,
            outbox: Mutex::default(),
            writing: Mutex::default(),
            sender: Worker::default(),
            interests: Mutex::default(),
        }
    }

    /// Waits for the client, so one that does not read costs one reply.
    pub(super) fn reply(&self, line: Vec<u8>) {
        self.outbox.lock().push_back(line);
        self.flush();
    }

    /// Never waits for the client.
    pub(super) fn notify(self: &Arc<Self>, method: &str, params: &impl Serialize) {
        let line = format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params}));
        let mut outbox = self.outbox.lock();
        if outbox.len() >= OUTBOX_LIMIT {
            tracing::warn!("dropped a subscriber that does not read");
            outbox.clear();
            return platform::hang_up(&self.stream);
        }
        outbox.push_back(line.into_bytes());
        let peer = Arc::downgrade(self);
        self.sender.wake(move || {
            peer.upgrade()?.flush();
            None
        });
    }

    fn flush(&self) {
        let _writing = self.writing.lock();
        let mut waiting = std::iter::from_fn(|| self.outbox.lock().pop_front());
        if waiting.try_for_each(|line| (&self.stream).write_all(&line)).is_err() {
            platform::hang_up(&self.stream);
        }
    }
}

impl Caller for Peer {
    fn has_left(&self) -> bool {
        platform::is_closed(&self.stream)
    }
}
