//! What the daemon sends unasked.

use crate::Done;
use crate::trace::TraceInfo;

methods! {
    "subscribe": Subscribe => Done,
}

wire! {
    /// Has `trace.changed` and `review.changed` sent on this connection until it closes. Calls add up.
    pub struct Subscribe {
        /// One workspace, which is then watched; by default all that are watched.
        pub workspace: Option<String>,
    }

    /// A trace appeared, changed or went. Its sources have been read by now.
    pub struct TraceChanged {
        /// The workspace's root.
        pub workspace: String,
        /// The trace's name.
        pub name: String,
        /// The trace, relative to the root.
        pub path: String,
        /// What happened.
        pub change: Change,
        /// The trace as it is now, unless it went.
        pub info: Option<TraceInfo>,
    }

    /// Something in a worktree's review has changed. Ask again for what you show of it.
    pub struct ReviewChanged {
        /// The workspace's root.
        pub workspace: String,
        /// What changed.
        pub part: ReviewPart,
        /// The threads or the files concerned, where that is known.
        #[serde(default)]
        pub names: Vec<String>,
    }

    /// How far a long request on this connection has got. It needs no subscription.
    pub struct Progress {
        /// What is being done.
        pub message: String,
        /// Units done.
        pub done: u64,
        /// Units in all.
        pub total: u64,
    }
}

wire_enum! {
    /// What happened to a trace.
    pub enum Change {
        /// Its first steps were seen.
        Added,
        /// Its text, pin, bindings or unread mark changed.
        #[default]
        Changed,
        /// Its file is gone.
        Removed,
    }

    /// A part of a review.
    pub enum ReviewPart {
        /// What has been read.
        Marks,
        /// A thread, or the state of a round.
        Threads,
        /// A checkpoint found other files, or this is a part from a later release.
        #[default]
        #[serde(other)]
        Files,
    }
}

impl TraceChanged {
    /// The notification's method name.
    pub const METHOD: &str = "trace.changed";
}

impl ReviewChanged {
    /// The notification's method name.
    pub const METHOD: &str = "review.changed";
}

impl Progress {
    /// The notification's method name.
    pub const METHOD: &str = "progress";
}
