//! What changed in a worktree during each of an agent's turns.
//!
//! `workspace` is an absolute path of any folder in the worktree. Files are named from its root.

use crate::Warning;

methods! {
    "turn.list": ListAgentTurns => AgentTurnList,
    "checkpoint": TakeCheckpoint => CheckpointTaken,
}

wire! {
    /// Lists a worktree's turns.
    pub struct ListAgentTurns {
        /// The workspace.
        pub workspace: String,
        /// How many at most; by default 100.
        pub limit: Option<usize>,
    }

    /// The newest turns of a worktree.
    pub struct AgentTurnList {
        /// Newest first.
        pub turns: Vec<AgentTurn>,
        /// Whether there are older ones.
        pub more: bool,
        /// Why some changes may be in no turn.
        pub warnings: Vec<Warning>,
    }

    /// The net change from a prompt to the agent's stop, or between two turns.
    pub struct AgentTurn {
        /// Names it within its worktree.
        pub id: String,
        /// Whose turn it was. Null between turns.
        pub agent: Option<String>,
        /// The agent's id for its session.
        pub session: Option<String>,
        /// The first line of the prompt.
        pub prompt: Option<String>,
        /// When its first checkpoint was taken, in RFC 3339.
        pub started: String,
        /// When its last was.
        pub ended: String,
        /// What changed, in order of paths.
        pub files: Vec<TurnFile>,
        /// The lines added, in the files whose lines were counted.
        pub added: u64,
        /// The lines removed.
        pub removed: u64,
        /// The traces that were written in it, relative to their workspace.
        pub traces: Vec<String>,
        /// Whether `replay.open` takes it as `agentTurn`.
        pub replayable: bool,
        /// What is not known about it.
        pub warnings: Vec<Warning>,
    }

    /// A file that changed in a turn.
    pub struct TurnFile {
        /// Its name. One that is not UTF-8 is quoted as git quotes it.
        pub path: String,
        /// The name that it had, if it was renamed.
        pub old_path: Option<String>,
        /// What happened to it.
        pub status: FileStatus,
        /// Its mode before, as git writes one: `100644`, `100755`, `120000` or `160000`.
        pub old_mode: Option<String>,
        /// Its mode after.
        pub new_mode: Option<String>,
        /// The lines added. Null if they were not counted.
        pub added: Option<u32>,
        /// The lines removed.
        pub removed: Option<u32>,
        /// Why it has no lines to show, and what is known of it instead.
        pub note: Option<Warning>,
    }

    /// Takes a checkpoint by hand, for an agent that has no hooks. Returns once it is durable.
    pub struct TakeCheckpoint {
        /// The workspace.
        pub workspace: String,
        /// A turn starts here, so what changed before is no part of one.
        #[serde(default)]
        pub start: bool,
        /// Whose turn it is; by default `manual`.
        pub agent: Option<String>,
        /// What the agent was asked.
        pub prompt: Option<String>,
    }

    /// A checkpoint that is durable.
    pub struct CheckpointTaken {
        /// Its id. Equal states of a worktree have equal ids.
        pub checkpoint: String,
        /// The entries that it ended, if anything had changed.
        pub turns: Vec<AgentTurn>,
        /// What it left out.
        pub warnings: Vec<Warning>,
    }
}

wire_enum! {
    /// What happened to a file.
    pub enum FileStatus {
        /// It is new.
        Added,
        /// It is gone.
        Deleted,
        /// It has another name, and may have changed too.
        Renamed,
        /// Its content or its mode changed, or this is a status from a later release.
        #[default]
        #[serde(other)]
        Modified,
    }
}
