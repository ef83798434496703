//! Who is connected, and who wants to hear of what.

use std::sync::{Arc, Weak};

use debrief_proto::event::TraceChanged;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;
use tokio::sync::{Notify, mpsc};

use super::connection::Outgoing;

/// The way back to one client.
pub(crate) struct Peer {
    outbox: mpsc::Sender<Outgoing>,
    /// Raised when the client has fallen so far behind that it must be dropped.
    pub(super) overrun: Arc<Notify>,
    /// The roots that it subscribed to; `None` stands for all.
    interests: Mutex<Vec<Option<String>>>,
}

impl Peer {
    pub(super) fn new(outbox: mpsc::Sender<Outgoing>) -> Self {
        Self { outbox, overrun: Arc::default(), interests: Mutex::default() }
    }

    pub(super) async fn reply(&self, message: Outgoing) {
        let _ = self.outbox.send(message).await;
    }

    pub(super) fn blocking_reply(&self, message: Outgoing) {
        let _ = self.outbox.blocking_send(message);
    }

    /// Never waits for the client.
    pub(super) fn notify(&self, method: &str, params: &impl Serialize) {
        let line = format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params}))
            .into_bytes();
        if self.outbox.try_send(Outgoing { line, _held: None }).is_err() {
            self.overrun.notify_one();
        }
    }
}

/// The subscribers.
#[derive(Default)]
pub(crate) struct Hub {
    peers: Mutex<Vec<Weak<Peer>>>,
}

impl Hub {
    pub(crate) fn subscribe(&self, peer: &Arc<Peer>, root: Option<String>) {
        let mut peers = self.peers.lock();
        let mut interests = peer.interests.lock();
        if interests.is_empty() {
            peers.retain(|peer| peer.strong_count() > 0);
            peers.push(Arc::downgrade(peer));
        }
        if !interests.contains(&root) {
            interests.push(root);
        }
    }

    /// Tells whoever follows `root`. The change is described only if someone does.
    pub(crate) fn publish(&self, root: &str, describe: impl FnOnce() -> TraceChanged) {
        let follows = |peer: &Arc<Peer>| {
            peer.interests.lock().iter().any(|own| own.as_deref().is_none_or(|own| own == root))
        };
        let followers: Vec<_> =
            self.peers.lock().iter().filter_map(Weak::upgrade).filter(follows).collect();
        if !followers.is_empty() {
            let change = describe();
            followers.iter().for_each(|peer| peer.notify(TraceChanged::METHOD, &change));
        }
    }
}
