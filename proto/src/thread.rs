//! A reviewer's comments, the answers to them, and handing a review back to the agent.
//!
//! `comment.list` lists every thread. `workspace` is an absolute path of any folder in the worktree.

use crate::Done;
use crate::agent::Thread;
use crate::resolve::Range;

methods! {
    "review.comment": StartThread => Thread,
    "review.reply": ReplyToThread => Thread,
    "review.send": SendReview => Round,
    "review.round": GetRound => Round,
    "review.wait": WaitForReview => Handback,
    "review.received": ConfirmHandback => Done,
}

wire! {
    /// Starts a thread on a step, on lines, on a file or, with none of those, on the review.
    pub struct StartThread {
        /// The workspace.
        pub workspace: String,
        /// The comment. It is a draft until the review is sent.
        pub text: String,
        /// The trace of `step`.
        pub trace: Option<String>,
        /// A step's id, `@N` or identity. With `range`, the lines are in the text that it shows.
        pub step: Option<String>,
        /// A file, named as `review` names it.
        pub path: Option<String>,
        /// Lines of that file.
        pub range: Option<Range>,
        /// The text that the lines are in: a review file's `left` or `right`.
        pub in_text: Option<String>,
        /// Otherwise they are in the file as this checkpoint has it, or as `reader` last saw it.
        pub checkpoint: Option<String>,
        /// As in `review`.
        pub reader: Option<String>,
        /// Any word that the caller makes up. A second request with the same one adds nothing.
        pub once: Option<String>,
    }

    /// Adds a message to any thread.
    pub struct ReplyToThread {
        /// The workspace.
        pub workspace: String,
        /// The thread.
        pub thread: String,
        /// The message. It may be left out with `done`.
        pub text: Option<String>,
        /// Closes the thread. A later message from the reviewer opens it again.
        #[serde(default)]
        pub done: bool,
        /// Who is writing. By default it is the agent if it has the last message and has not
        /// answered, and otherwise the reviewer, whose message is a draft until the review is sent.
        pub author: Option<Author>,
        /// As in `review.comment`.
        pub once: Option<String>,
    }

    /// One message of a thread.
    pub struct Message {
        /// Who wrote it.
        pub author: Author,
        /// What it says.
        pub text: String,
        /// When, in RFC 3339. Null if that was not recorded.
        pub time: Option<String>,
    }

    /// Ends a round: hands the draft comments and a verdict to the agent.
    pub struct SendReview {
        /// The workspace.
        pub workspace: String,
        /// The change is approved. Otherwise changes are requested.
        #[serde(default)]
        pub approve: bool,
        /// The files that the verdict is on; by default as `reader` last saw them, or else as they
        /// are now.
        pub checkpoint: Option<String>,
        /// As in `review`.
        pub reader: Option<String>,
        /// As in `review.comment`.
        pub once: Option<String>,
    }

    /// Asks what became of the last round.
    pub struct GetRound {
        /// The workspace.
        pub workspace: String,
    }

    /// The last round that was sent.
    pub struct Round {
        /// Its verdict. Null if none was sent, or if an approval is void because the files differ.
        pub verdict: Option<Verdict>,
        /// The files that it was on.
        pub checkpoint: Option<String>,
        /// `queued`, `delivered`, or `answered` once each of its comments is.
        pub state: Option<ThreadState>,
        /// How many threads it sent.
        pub comments: usize,
        /// Those threads.
        pub threads: Vec<String>,
        /// How many threads have a message that is not sent yet.
        pub drafts: usize,
        /// All that, in words for the reviewer.
        pub summary: String,
    }

    /// Waits for a round. It is offered again unless `review.received` follows on this connection.
    pub struct WaitForReview {
        /// The workspace.
        pub workspace: String,
        /// How many seconds to wait at most.
        pub timeout: Option<f64>,
    }

    /// A round, for the agent.
    pub struct Handback {
        /// Null at the timeout.
        pub verdict: Option<Verdict>,
        /// The files that the verdict is on.
        pub checkpoint: Option<String>,
        /// The threads that were sent.
        pub comments: Vec<Thread>,
        /// For `review.received`.
        pub receipt: Option<String>,
    }

    /// Says that a handback, or a hook's feedback, has been written out to the agent.
    pub struct ConfirmHandback {
        /// The workspace.
        pub workspace: String,
        /// The `receipt` that came with it.
        pub receipt: String,
    }
}

wire_enum! {
    /// Which side of a review wrote a message.
    pub enum Author {
        /// Whoever made the change.
        Agent,
        /// Whoever reviews it, or an author from a later release.
        #[default]
        #[serde(other)]
        Reviewer,
    }

    /// How a round ended.
    pub enum Verdict {
        /// The change may stay as it is.
        Approved,
        /// Changes are requested, or this is a verdict from a later release.
        #[default]
        #[serde(other)]
        Changes,
    }

    /// Where a thread stands.
    pub enum ThreadState {
        /// Its last message waits for the review to be sent.
        Draft,
        /// It was sent, and no agent has it yet.
        Queued,
        /// An agent has it.
        Delivered,
        /// The agent wrote last.
        Answered,
        /// It is closed.
        Done,
        /// It came with a trace and is not passed on, or this is a state from a later release.
        #[default]
        #[serde(other)]
        Open,
    }
}
