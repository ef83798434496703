//! Looking after a store.
//!
//! `workspace` is always an absolute path of the workspace or of a folder in it. A repository's
//! worktrees share one store, and `gc`, `purge` and `doctor` cover all of it. They send `progress`.

use crate::Warning;

methods! {
    "gc": CollectGarbage => Collected,
    "trace.vanished": ListVanished => VanishedList,
    "trace.restore": RestoreTrace => Restored,
    "purge": Purge => Purged,
    "doctor": Doctor => DoctorReport,
}

wire! {
    /// Deletes what no trace needs. It deletes nothing if any manifest is unreadable.
    pub struct CollectGarbage {
        /// The workspace.
        pub workspace: String,
        /// How long vanished traces and steps are kept; by default the setting `gc.keepDays`.
        pub keep_days: Option<u32>,
        /// Only says what would be deleted.
        #[serde(default)]
        pub dry_run: bool,
    }

    /// What `gc` deleted, or would.
    pub struct Collected {
        /// How long vanished traces and steps are kept.
        pub keep_days: u32,
        /// The vanished traces that can no longer be restored.
        pub dropped: Vec<VanishedTrace>,
        /// The vanished traces that are kept for now.
        pub kept: Vec<VanishedTrace>,
        /// How many stored texts were deleted.
        pub texts: usize,
        /// The bytes of all that was deleted.
        pub freed_bytes: u64,
        /// The workspaces that are no longer watched, because their folders have long been gone.
        pub forgotten: Vec<String>,
        /// How many turns were deleted, for their age or to keep within the cap.
        #[serde(default)]
        pub turns: usize,
    }

    /// A trace that the store knows, and whose file is gone.
    pub struct VanishedTrace {
        /// Its name.
        pub name: String,
        /// Where it was, relative to its workspace.
        pub path: String,
        /// When it was found to be gone, in RFC 3339.
        pub gone: String,
        /// The linked worktree that it was in, by git's name for it.
        pub worktree: Option<String>,
        /// Its workspace's folder, if that is below the root of the work tree.
        pub folder: Option<String>,
    }

    /// Lists the traces that `trace.restore` can bring back.
    pub struct ListVanished {
        /// The workspace.
        pub workspace: String,
    }

    /// The traces that vanished from a workspace, or with a worktree that was removed.
    pub struct VanishedList {
        /// The last to go first.
        pub traces: Vec<VanishedTrace>,
    }

    /// Writes a vanished trace back, with the files that were beside it. No file is overwritten.
    pub struct RestoreTrace {
        /// The workspace.
        pub workspace: String,
        /// The name or path that the trace had.
        pub trace: String,
    }

    /// What `trace.restore` wrote.
    pub struct Restored {
        /// The trace's name.
        pub name: String,
        /// The files, relative to the workspace. The trace is the last.
        pub files: Vec<String>,
        /// What could not be brought back.
        pub warnings: Vec<Warning>,
    }

    /// Deletes every stored version of a file, or of the files in a folder.
    pub struct Purge {
        /// The workspace.
        pub workspace: String,
        /// Absolute, or relative to `workspace`. It need not exist.
        pub path: String,
        /// Also adds it to the setting `capture.exclude`.
        #[serde(default)]
        pub exclude: bool,
        /// Only says what would be deleted.
        #[serde(default)]
        pub dry_run: bool,
    }

    /// What `purge` deleted, or would.
    pub struct Purged {
        /// The path, relative to the workspace's root.
        pub path: String,
        /// How many distinct texts were deleted.
        pub texts: usize,
        /// The paths of the traces that lose a text.
        pub traces: Vec<String>,
        /// Other sources that had one of those texts, and lose it too.
        pub twins: Vec<String>,
        /// How many turns held a version of it.
        #[serde(default)]
        pub turns: usize,
        /// Whether the path is kept out of later captures.
        pub excluded: bool,
        /// Where copies remain that are not Debrief's to delete.
        pub warnings: Vec<Warning>,
    }

    /// Checks the daemon, the settings, the watches, the store, the bundles and the replay forks.
    pub struct Doctor {
        /// The workspace.
        pub workspace: String,
        /// Rebuilds what can be rebuilt.
        #[serde(default)]
        pub repair: bool,
    }

    /// What `doctor` found.
    pub struct DoctorReport {
        /// One for each part that was checked.
        pub checks: Vec<DoctorCheck>,
        /// One for each agent that has run a hook in this workspace, the latest first.
        #[serde(default)]
        pub hook_runs: Vec<HookRun>,
    }

    /// The last time that an agent began or ended a session or a turn.
    pub struct HookRun {
        /// The agent's name.
        pub agent: String,
        /// In RFC 3339.
        pub time: String,
    }

    /// The state of one part.
    pub struct DoctorCheck {
        /// `daemon`, `settings`, `watches`, `store`, `bundles` or `forks`. `debriefctl` adds `hooks`.
        pub name: String,
        /// What was looked at.
        pub summary: String,
        /// What is wrong, or was.
        pub findings: Vec<DoctorFinding>,
        /// What is no fault, and good to know.
        #[serde(default)]
        pub notes: Vec<String>,
    }

    /// One fault.
    pub struct DoctorFinding {
        /// What is wrong.
        pub cause: String,
        /// What to do about it; once it is repaired, what was done.
        pub fix: String,
        /// Whether this call put it right.
        pub repaired: bool,
    }
}
