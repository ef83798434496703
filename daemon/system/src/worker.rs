//! A background job whose thread exists only while there is something to do or to wait for.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub struct Worker(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    running: bool,
    woken: bool,
}

impl Worker {
    /// Has `job` run soon, and again after whatever delay it returns. Every call gives the same job.
    pub fn wake(&self, mut job: impl FnMut() -> Option<Duration> + Send + 'static) {
        let mut state = self.0.0.lock();
        state.woken = true;
        if state.running {
            self.0.1.notify_one();
            return;
        }
        let shared = self.0.clone();
        let spawned = thread::Builder::new().spawn(move || {
            let (state, alarm) = &*shared;
            loop {
                state.lock().woken = false;
                let delay = panic::catch_unwind(AssertUnwindSafe(&mut job)).unwrap_or_default();
                let mut state = state.lock();
                match delay {
                    _ if state.woken => {}
                    Some(delay) => drop(alarm.wait_for(&mut state, delay)),
                    None => return state.running = false,
                }
            }
        });
        state.running =
            spawned.inspect_err(|cause| tracing::error!(%cause, "cannot start a thread")).is_ok();
    }
}

/// A worker that is given its job once.
pub struct Job {
    worker: Worker,
    run: Arc<dyn Fn() -> Option<Duration> + Send + Sync>,
}

impl Job {
    /// `run` gives the delay after which it is to run again, if it is.
    pub fn new(run: impl Fn() -> Option<Duration> + Send + Sync + 'static) -> Self {
        Self { worker: Worker::default(), run: Arc::new(run) }
    }

    pub fn wake(&self) {
        let run = self.run.clone();
        self.worker.wake(move || run());
    }
}

/// Lets an answer that is waiting for this core go first. Bursts of work call it between their parts.
pub fn yield_to_queries() {
    thread::yield_now();
}
