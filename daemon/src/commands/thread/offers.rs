//! Who is waiting for a review, and what has been offered to an agent and not yet confirmed.
//!
//! None of it is stored. An offer that is not confirmed lapses, and what it held is still queued.

use std::path::PathBuf;
use std::sync::Weak;
use std::time::{Duration, Instant};

use debrief_model::error::Result;
use debrief_model::thread::Handback;
use debrief_repo::context::WorkspaceContext;
use parking_lot::{Condvar, Mutex};

use super::store;
use crate::commands::{Call, Caller};

/// How long a caller that stays connected has to confirm an offer.
const CONFIRM_WITHIN: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(in crate::commands) struct Offers {
    /// Held while any worktree's threads are read, changed and stored.
    pub(super) writing: Mutex<()>,
    state: Mutex<OfferState>,
    changed: Condvar,
}

#[derive(Default)]
struct OfferState {
    offers: Vec<Offer>,
    waiters: Vec<Party>,
    /// Numbers the offers and the waits.
    count: u64,
    /// Counts the changes that a waiter would want to look at.
    changes: u64,
    is_stopping: bool,
}

struct Offer {
    party: Party,
    handback: Handback,
    lapses: Instant,
}

/// A caller's part in one worktree.
struct Party {
    number: u64,
    worktree: (PathBuf, String),
    caller: Option<Weak<dyn Caller>>,
}

/// Hooks leave the worktree's review to this caller for as long as it lives.
pub(super) struct Waiting<'a> {
    offers: &'a Offers,
    number: u64,
    changes_seen: u64,
}

impl Offers {
    /// What is queued and on its way to nobody.
    pub(in crate::commands) fn available(&self, context: &WorkspaceContext) -> Result<Handback> {
        self.state.lock().available(context)
    }

    /// Sets `handback` aside for the caller, and gives its receipt. `None` if it is no longer there.
    pub(in crate::commands) fn offer(
        &self,
        call: &Call<'_>,
        context: &WorkspaceContext,
        handback: Handback,
    ) -> Result<Option<String>> {
        let mut state = self.state.lock();
        if !state.available(context)?.covers(&handback) {
            return Ok(None);
        }
        let offer = Offer {
            party: state.party(call, context),
            lapses: Instant::now() + CONFIRM_WITHIN,
            handback,
        };
        let receipt = offer.receipt();
        state.offers.push(offer);
        Ok(Some(receipt))
    }

    /// What was offered to this caller under a receipt.
    pub(super) fn offered(
        &self,
        call: &Call<'_>,
        context: &WorkspaceContext,
        receipt: &str,
    ) -> Option<Handback> {
        let state = self.state.lock();
        let own = state.offers.iter().find(|offer| offer.receipt() == receipt);
        own.filter(|own| own.party.is_in(context) && own.party.is_of(call))
            .map(|own| own.handback.clone())
    }

    pub(super) fn forget(&self, receipt: &str) {
        self.state.lock().offers.retain(|offer| offer.receipt() != receipt);
    }

    pub(in crate::commands) fn is_awaited(&self, context: &WorkspaceContext) -> bool {
        self.state.lock().waiters.iter().any(|party| party.is_in(context) && party.is_present())
    }

    pub(super) fn start_waiting(&self, call: &Call<'_>, context: &WorkspaceContext) -> Waiting<'_> {
        let mut state = self.state.lock();
        let party = state.party(call, context);
        let waiting = Waiting { offers: self, number: party.number, changes_seen: state.changes };
        state.waiters.push(party);
        waiting
    }

    /// Has every waiter look again.
    pub(super) fn wake(&self) {
        self.state.lock().changes += 1;
        self.changed.notify_all();
    }

    /// Ends every wait, now and from now on.
    pub(in crate::commands) fn stop(&self) {
        self.state.lock().is_stopping = true;
        self.wake();
    }
}

impl Waiting<'_> {
    /// Sleeps until something changes, for `most` at most. Gives whether the daemon is going on.
    pub(super) fn sleep(&mut self, most: Duration) -> bool {
        let mut state = self.offers.state.lock();
        if state.changes == self.changes_seen && !state.is_stopping {
            self.offers.changed.wait_for(&mut state, most);
        }
        self.changes_seen = state.changes;
        !state.is_stopping
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.offers.state.lock().waiters.retain(|party| party.number != self.number);
    }
}

impl OfferState {
    fn available(&mut self, context: &WorkspaceContext) -> Result<Handback> {
        self.offers.retain(|offer| offer.party.is_present() && Instant::now() < offer.lapses);
        let mut handback = store::open(context)?.undelivered();
        for offer in self.offers.iter().filter(|offer| offer.party.is_in(context)) {
            handback.remove(&offer.handback);
        }
        Ok(handback)
    }

    fn party(&mut self, call: &Call<'_>, context: &WorkspaceContext) -> Party {
        self.count += 1;
        Party { number: self.count, worktree: worktree(context), caller: call.caller.cloned() }
    }
}

impl Offer {
    fn receipt(&self) -> String {
        format!("r{}", self.party.number)
    }
}

impl Party {
    fn is_in(&self, context: &WorkspaceContext) -> bool {
        self.worktree == worktree(context)
    }

    fn is_of(&self, call: &Call<'_>) -> bool {
        self.caller.as_ref().zip(call.caller).is_some_and(|(own, other)| own.ptr_eq(other))
    }

    fn is_present(&self) -> bool {
        self.caller.as_ref().and_then(Weak::upgrade).is_some_and(|caller| !caller.has_left())
    }
}

fn worktree(context: &WorkspaceContext) -> (PathBuf, String) {
    (context.store.folder.path.clone(), context.scope.worktree.clone())
}
