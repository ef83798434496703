//! Reviewing a worktree's change, and what has been read of it.
//!
//! `workspace` is an absolute path of any folder in the worktree. Files are named from its root.

use crate::Warning;
use crate::turn::FileStatus;

methods! {
    "review": GetReview => Review,
    "review.status": GetReviewStatus => ReviewStatus,
    "review.text": GetReviewText => ReviewText,
    "review.mark": MarkReviewed => ReviewProgress,
}

wire! {
    /// Which change is reviewed. By default it is the branch's, from its base to the working files.
    pub struct ReviewScope {
        /// The trace that explains it; by default the newest that was written for this change.
        pub trace: Option<String>,
        /// The change since this revision.
        pub since: Option<String>,
        /// The change of this turn: its id, or `last`.
        pub turn: Option<String>,
        /// The change that `trace` was written for, as it was then.
        #[serde(default)]
        pub as_traced: bool,
        /// The whole change, and not only what is unread.
        #[serde(default)]
        pub all: bool,
        /// The files as an earlier answer had them, so that an open review holds still.
        pub checkpoint: Option<String>,
    }

    /// Gives every changed line, with the steps that explain it.
    pub struct GetReview {
        /// The workspace.
        pub workspace: String,
        /// The change.
        #[serde(flatten)]
        pub scope: ReviewScope,
        /// Names the caller across calls. The daemon remembers what each was last shown.
        pub reader: Option<String>,
        /// Also give the change as a patch.
        #[serde(default)]
        pub patch: bool,
        /// Leave out the hunks and folds, for a caller that wants only the files or the patch.
        #[serde(default)]
        pub without_hunks: bool,
        /// Only these files, as after a mark; by default all. `progress` is still of the whole.
        #[serde(default)]
        pub paths: Vec<String>,
    }

    /// A change, or what is unread of it.
    pub struct Review {
        /// The worktree's root, from which its files are named.
        pub root: String,
        /// The state of the files that it shows.
        pub checkpoint: String,
        /// What to call it, such as `refunds since main (a1b2c3d)` or `Turn 7`.
        pub title: String,
        /// The commit that it starts from. Null for a turn, and on a branch with no commits.
        pub base: Option<String>,
        /// The id of the turn, if it is of one.
        pub turn: Option<String>,
        /// The trace that explains it, relative to its workspace.
        pub trace: Option<String>,
        /// The steps of that trace that show code, in order.
        pub steps: Vec<ReviewStep>,
        /// In order of paths. Without `all`, only those with something unread.
        pub files: Vec<ReviewFile>,
        /// How much of the whole change is read, and how much is explained.
        pub progress: ReviewProgress,
        /// If it was asked for, the text changes in `files` for `git apply`.
        pub patch: Option<String>,
        /// Reasons to doubt it, and what it could not include.
        pub warnings: Vec<Warning>,
    }

    /// A step's part in a review.
    pub struct ReviewStep {
        /// Its position in its trace, from 1.
        pub index: usize,
        /// The hunks in `files` that it explains.
        pub hunks: Vec<String>,
        /// Whether it explains some lines, and all of them are read.
        pub read: bool,
        /// The added lines among those that it highlights, numbered as in the text that it shows.
        /// Where `files` has only what is unread of it, so have this and `removed`.
        pub added: Vec<u32>,
        /// The lines that were removed among them.
        pub removed: Vec<RemovedLines>,
    }

    /// Lines that were removed from the text that a step shows.
    pub struct RemovedLines {
        /// The line of that text before which they stood.
        pub before: u32,
        /// Their text.
        pub lines: Vec<String>,
    }

    /// One changed file.
    pub struct ReviewFile {
        /// Its name. One that is not UTF-8 is quoted as git quotes it.
        pub path: String,
        /// The name that it had, if it was renamed.
        pub old_path: Option<String>,
        /// What happened to it.
        pub status: FileStatus,
        /// Its mode on the left, as git writes one: `100644`, `100755`, `120000` or `160000`.
        pub old_mode: Option<String>,
        /// Its mode on the right.
        pub new_mode: Option<String>,
        /// Names the left text for `review.text` and `review.comment`.
        pub left: Option<String>,
        /// Names the right text.
        pub right: Option<String>,
        /// The lines that its hunks add.
        pub added: u32,
        /// The lines that they remove.
        pub removed: u32,
        /// Whether all of it is read.
        pub read: bool,
        /// Why it should start folded: `lock-file`, `generated` or `white-space`.
        pub fold: Option<Warning>,
        /// What its hunks cannot show, such as that it is binary, or that line endings changed.
        pub notes: Vec<Warning>,
        /// In order. No two hold the same changed line.
        pub hunks: Vec<ReviewHunk>,
    }

    /// A run of changed lines with its context. It ends where a step's lines end.
    pub struct ReviewHunk {
        /// Names it for `review.mark`.
        pub id: String,
        /// The ids of the steps that explain it; none if it is not explained.
        pub steps: Vec<String>,
        /// Its first line on the left, as in a unified diff's header.
        pub left_start: u32,
        /// How many lines it has on the left.
        pub left_lines: u32,
        /// Its first line on the right.
        pub right_start: u32,
        /// How many lines it has on the right.
        pub right_lines: u32,
        /// Each starts with a space, `-` or `+`, and has no line ending.
        pub lines: Vec<String>,
        /// The words that changed within its lines.
        pub words: Vec<ChangedWords>,
        /// Whether it has been read.
        pub read: bool,
        /// Whether only white space changed in it, so that it should start folded.
        pub white_space: bool,
    }

    /// Part of a changed line that the line facing it lacks.
    pub struct ChangedWords {
        /// The position in the hunk's `lines`, from 0.
        pub line: usize,
        /// Its first character, in Unicode code points after the line's sign.
        pub start: usize,
        /// The character after its last.
        pub end: usize,
    }

    /// How far a review has got. Lines are added and removed ones; a change without any counts as one.
    pub struct ReviewProgress {
        /// The files of the whole change.
        pub files: usize,
        /// Those with something unread.
        pub unread_files: usize,
        /// The lines of the whole change.
        pub lines: u64,
        /// The lines that are unread. An edit that was read and then undone is among them.
        pub unread_lines: u64,
        /// The lines of the whole change that a step shows.
        pub explained_lines: u64,
        /// After a mark, what it could not do.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub warnings: Vec<Warning>,
    }

    /// Looks at the working files, without changing what any reader was shown.
    pub struct GetReviewStatus {
        /// The workspace.
        pub workspace: String,
        /// The change. Its `checkpoint` is the one that `newer` compares with.
        #[serde(flatten)]
        pub scope: ReviewScope,
    }

    /// Where a review stands now.
    pub struct ReviewStatus {
        /// Whether the files are no longer those of the request's `checkpoint`.
        pub newer: bool,
        /// The progress on the files as they are now.
        pub progress: ReviewProgress,
    }

    /// Reads a whole text of a review, for the context around its hunks.
    pub struct GetReviewText {
        /// The workspace.
        pub workspace: String,
        /// A file's `left` or `right`.
        pub text: String,
    }

    /// A whole text.
    pub struct ReviewText {
        /// Its bytes.
        pub content: String,
    }

    /// Marks as read, for every client. With no path, hunk or step, it marks all that was shown.
    pub struct MarkReviewed {
        /// The workspace.
        pub workspace: String,
        /// The review that was shown. Without a `checkpoint`, it is the one that `reader` last got.
        #[serde(flatten)]
        pub scope: ReviewScope,
        /// As in `review`.
        pub reader: Option<String>,
        /// What `scope` leaves out is as in the review that showed its `checkpoint`.
        #[serde(default)]
        pub as_shown: bool,
        /// Files or folders. One that starts with `./` or `/` is read from `workspace`.
        #[serde(default)]
        pub paths: Vec<String>,
        /// Hunks, by their ids.
        #[serde(default)]
        pub hunks: Vec<String>,
        /// Steps, each by its id, `@N` or identity.
        #[serde(default)]
        pub steps: Vec<String>,
        /// Marks them as unread instead.
        #[serde(default)]
        pub undo: bool,
    }
}
