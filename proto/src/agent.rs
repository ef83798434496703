//! What agents and their reviewers say to each other.

use crate::Warning;
use crate::resolve::{Confidence, Range};
use crate::thread::{Message, ThreadState};
use crate::trace::{Risk, TraceInfo};

methods! {
    "comment": Comment => Commented,
    "comment.list": ListComments => CommentList,
    "comment.reply": ReplyToComment => Thread,
    "record.start": StartRecording => Recording,
    "record.step": RecordStep => RecordedStep,
    "record.remove": RemoveStep => RemovedStep,
    "record.end": EndRecording => Recorded,
    "hook": Hook => Feedback,
}

wire! {
    /// Saves a reviewer's request in a step's `comment` field.
    pub struct Comment {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// The trace's name or path.
        pub trace: String,
        /// The step's id, or `@N`.
        pub step: String,
        /// The request, which counts as sent. After a reply it goes on that thread, and otherwise it
        /// replaces the comment. An empty one removes the comment.
        pub text: String,
    }

    /// A comment that was saved.
    pub struct Commented {
        /// The trace, relative to the workspace.
        pub path: String,
        /// The step's id.
        pub step: String,
        /// The step's comment now.
        pub comment: Option<String>,
    }

    /// Lists comments, including those that a rewrite dropped from their trace.
    pub struct ListComments {
        /// The workspace.
        pub workspace: String,
        /// One trace; by default all.
        pub trace: Option<String>,
        /// Also list the comments that are done.
        #[serde(default)]
        pub all: bool,
    }

    /// The result of `comment.list`.
    pub struct CommentList {
        /// By trace, then in the order of their steps. Those on no trace come last, oldest first.
        pub comments: Vec<Thread>,
        /// The traces that could not be read.
        pub warnings: Vec<Warning>,
    }

    /// A comment, the code that it is about, and its replies.
    pub struct Thread {
        /// Names the comment within its trace, whatever becomes of its step.
        pub id: String,
        /// The trace's name. Empty for a thread that is on no step.
        pub name: String,
        /// The trace, relative to the workspace; absolute if it is another workspace's.
        pub trace: String,
        /// Its step's id now, or `@N` if that is not unique. Absent if the step has left the trace.
        pub step: Option<String>,
        /// The step's title when the comment was made.
        pub title: String,
        /// The step's narration when the comment was made.
        pub narration: String,
        /// The reviewer's request.
        pub text: String,
        /// The later messages, oldest first.
        pub replies: Vec<String>,
        /// Whether it was marked done.
        pub done: bool,
        /// The code as the reviewer saw it. On no step, its file is named as `review` names it.
        pub code: Option<Excerpt>,
        /// Names it in the whole workspace, for `review.reply`.
        #[serde(default)]
        pub thread: String,
        /// Every message, oldest first, starting with `text`.
        #[serde(default)]
        pub messages: Vec<Message>,
        /// Where it stands.
        #[serde(default)]
        pub state: ThreadState,
        /// The text that `code` is from, named as a review file's `left` or `right`.
        pub in_text: Option<String>,
        /// Where those very lines are in the working file, if they are still there.
        pub place: Option<Range>,
        /// If they are not, what stands in their stead. It has no lines if nothing does.
        pub now: Option<Excerpt>,
    }

    /// The lines that a step highlights, as its author saw them.
    pub struct Excerpt {
        /// The source, relative to the workspace.
        pub path: String,
        /// The highlighted lines. Absent for a whole file.
        pub range: Option<Range>,
        /// Their text; none for a whole file. A warning says if it is cut short.
        pub lines: Vec<String>,
        /// How sure it is that the author saw this text.
        pub confidence: Confidence,
        /// Reasons to doubt it, and whether the working file has changed there.
        pub warnings: Vec<Warning>,
    }

    /// Answers an open comment.
    pub struct ReplyToComment {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// The comment's id, or its step's id or `@N`.
        pub comment: String,
        /// The answer. It may be left out with `done`.
        pub text: Option<String>,
        /// Close the comment, and take it out of the trace.
        #[serde(default)]
        pub done: bool,
    }

    /// Creates an empty trace. It is refused if a trace of that name has steps.
    pub struct StartRecording {
        /// The workspace.
        pub workspace: String,
        /// The trace's name: letters, digits, `-`, `_` and `.`.
        pub name: String,
        /// What the whole walkthrough is about, for lists.
        pub title: Option<String>,
        /// Who is recording, for `metadata.json`.
        pub agent: Option<String>,
        /// The commit whose files the steps show; by default they show the working files.
        pub commit_sha: Option<String>,
    }

    /// A trace that is ready for steps.
    pub struct Recording {
        /// Its name.
        pub name: String,
        /// Its file, relative to the workspace.
        pub path: String,
    }

    /// Appends a step to a trace, or replaces one. Returns once the step and its text are durable.
    pub struct RecordStep {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// The event's type. By default `showDiff` with `left`, `highlightRange` with `quote` or
        /// `range`, `openFile` with only `path`, and otherwise `say`.
        #[serde(rename = "type")]
        pub kind: Option<String>,
        /// Its title.
        #[serde(default)]
        pub title: String,
        /// Its narration.
        #[serde(default)]
        pub narration: String,
        /// Its source: absolute, or relative to `workspace`.
        pub path: Option<String>,
        /// Text that occurs once in the source. Its lines become the range.
        pub quote: Option<String>,
        /// The lines to highlight. Beside `quote`, the lines in which the quote starts.
        pub range: Option<Range>,
        /// A diff's old side: `git:<rev>:<path>` or `workspace:<path>`.
        pub left: Option<String>,
        /// A diff's new side; by default the working file at `path`.
        pub right: Option<String>,
        /// What the reviewer should look at closely.
        #[serde(default)]
        pub risks: Vec<Risk>,
        /// The id, `@N` or identity of a step that this one replaces. It keeps its id, its threads
        /// and whatever is not given here.
        pub replace: Option<String>,
    }

    /// Takes a step out of a trace. Its threads stay.
    pub struct RemoveStep {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// The step's id, `@N` or identity.
        pub step: String,
    }

    /// A step that was taken out.
    pub struct RemovedStep {
        /// The id that it had.
        pub id: String,
        /// Its title.
        pub title: String,
    }

    /// A step that was recorded.
    pub struct RecordedStep {
        /// Its position from 1.
        pub index: usize,
        /// The id that it was given.
        pub id: String,
        /// What it highlights. Absent for a step without code.
        pub code: Option<Excerpt>,
    }

    /// Closes a trace's open sections, and saves its summary.
    pub struct EndRecording {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// A new title for the whole walkthrough.
        pub title: Option<String>,
        /// Markdown for `summary.md`.
        pub summary: Option<String>,
    }

    /// A finished recording.
    pub struct Recorded {
        /// The trace.
        pub info: TraceInfo,
    }

    /// Reports a moment in an agent's session. Returns once the sources concerned are read.
    pub struct Hook {
        /// The folder that the agent works in.
        pub workspace: String,
        /// The agent's name.
        pub agent: String,
        /// What happened.
        pub event: HookEvent,
        /// The agent's id for the session.
        pub session: Option<String>,
        /// The absolute path of the session's transcript.
        pub transcript: Option<String>,
        /// For `afterWrite`, the files written: absolute, or relative to `workspace`. Empty if
        /// they are not known, as after a shell command.
        #[serde(default)]
        pub files: Vec<String>,
        /// The agent cannot be told anything now, so feedback is kept for later.
        #[serde(default)]
        pub quiet: bool,
        /// The caller can pass a review on to the model now, and will then call `review.received`.
        #[serde(default)]
        pub takes_review: bool,
        /// For `turnStart`, how the prompt begins.
        pub prompt: Option<String>,
        /// For `turnEnd`, that a hook sent the agent back to work when it last stopped.
        #[serde(default)]
        pub continued: bool,
        /// For `turnEnd`, that the agent was interrupted.
        #[serde(default)]
        pub interrupted: bool,
        /// When the caller will stop waiting and let the agent go on, in milliseconds since 1970.
        pub deadline: Option<i64>,
    }

    /// The session that wrote most of a trace's steps.
    pub struct Session {
        /// The agent's name.
        pub agent: String,
        /// The agent's id for it.
        pub id: Option<String>,
        /// The path of its transcript.
        pub transcript: Option<String>,
        /// When it wrote them, in RFC 3339.
        pub written: String,
        /// Whether one of its tools was seen to write. Otherwise the trace only changed in its turn.
        pub witnessed: bool,
    }

    /// What an agent should know about the traces that it wrote, and about its review.
    pub struct Feedback {
        /// Text for the model. Nothing is said twice.
        pub feedback: Option<String>,
        /// For `review.received`, if the feedback holds a review.
        pub receipt: Option<String>,
    }
}

wire_enum! {
    /// A moment in an agent's session.
    pub enum HookEvent {
        /// It began, or was resumed.
        #[default]
        SessionStart,
        /// A tool may have written files.
        AfterWrite,
        /// The agent is about to hand back to its user.
        TurnEnd,
        /// It is over.
        SessionEnd,
        /// A prompt was submitted.
        TurnStart,
        /// A tool has written something other than a trace. Only Linux needs no word of that.
        OtherWrite,
    }
}
