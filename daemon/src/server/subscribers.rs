//! Who wants to hear of what.

use std::sync::{Arc, Weak};

use debrief_proto::event::{ReviewChanged, TraceChanged};
use parking_lot::Mutex;

use super::peer::Peer;
use crate::commands::notify::Audience;

#[derive(Default)]
pub(crate) struct Subscribers {
    peers: Mutex<Vec<Weak<Peer>>>,
}

impl Subscribers {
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

    fn followers(&self, root: &str) -> Vec<Arc<Peer>> {
        let follows = |peer: &Arc<Peer>| {
            peer.interests.lock().iter().any(|own| own.as_deref().is_none_or(|own| own == root))
        };
        self.peers.lock().iter().filter_map(Weak::upgrade).filter(follows).collect()
    }
}

impl Audience for Subscribers {
    fn publish(&self, root: &str, describe: &dyn Fn() -> TraceChanged) {
        let followers = self.followers(root);
        if !followers.is_empty() {
            let change = describe();
            followers.iter().for_each(|peer| peer.notify(TraceChanged::METHOD, &change));
        }
    }

    fn publish_review(&self, change: &ReviewChanged) {
        let followers = self.followers(&change.workspace);
        followers.iter().for_each(|peer| peer.notify(ReviewChanged::METHOD, change));
    }
}
