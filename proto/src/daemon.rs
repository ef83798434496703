//! The daemon itself, its workspaces and its settings.

use serde_json::Value;

use crate::{Done, Warning};

methods! {
    "hello": Hello => Greeting,
    "shutdown": Shutdown => Done,
    "status": Status => StatusReport,
    "workspace.watch": Watch => WorkspaceStatus,
    "workspace.unwatch": Unwatch => Unwatched,
    "workspace.list": ListWorkspaces => WorkspaceList,
    "config.list": ListSettings => SettingList,
    "config.get": GetSetting => Setting,
    "config.set": SetSetting => Setting,
}

/// The protocol revision. It grows when methods or fields are added.
pub const PROTOCOL: u32 = 2;

wire! {
    /// Asks who is there. No other method needs it first.
    pub struct Hello {
        /// The caller's name and version.
        pub client: Option<String>,
    }

    /// The running daemon.
    pub struct Greeting {
        /// Its release, as `major.minor.patch`.
        pub version: String,
        /// Its protocol revision.
        pub protocol: u32,
        /// The methods that it offers now.
        pub capabilities: Vec<String>,
        /// Its process id.
        pub pid: u32,
        /// The path of its socket.
        pub socket: String,
    }

    /// Makes every capture durable, then exits.
    pub struct Shutdown {}

    /// Reports on one workspace, without starting to watch it.
    pub struct Status {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
    }

    /// The state of the daemon and of one workspace.
    pub struct StatusReport {
        /// The daemon.
        pub daemon: Greeting,
        /// The workspace that was asked about.
        pub workspace: WorkspaceStatus,
        /// How many traces it has.
        pub traces: usize,
        /// Its store's use of disk.
        pub usage: Option<DiskUsage>,
        /// The other workspaces that are watched.
        pub others: Vec<WorkspaceStatus>,
    }

    /// What a store takes.
    pub struct DiskUsage {
        /// Bytes on disk.
        pub stored_bytes: u64,
        /// Bytes that a plain copy of each trace's sources would take.
        pub plain_bytes: u64,
        /// How many distinct texts it holds.
        pub texts: usize,
        /// How many turns it holds, of all worktrees.
        #[serde(default)]
        pub turns: usize,
        /// The bytes on disk that count against the cap on turns.
        #[serde(default)]
        pub turn_bytes: u64,
        /// The bytes on disk of read marks, threads and reviewed files, beyond what traces need.
        #[serde(default)]
        pub review_bytes: u64,
    }

    /// Watches a workspace, across restarts. Returns after its first look.
    pub struct Watch {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
    }

    /// Stops watching a workspace. Its snapshots are kept.
    pub struct Unwatch {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
    }

    /// The result of `workspace.unwatch`.
    pub struct Unwatched {
        /// The workspace's root.
        pub root: String,
        /// Whether it was watched until now.
        pub was_watched: bool,
    }

    /// Lists the watched workspaces.
    pub struct ListWorkspaces {}

    /// The watched workspaces.
    pub struct WorkspaceList {
        /// In order of their roots.
        pub workspaces: Vec<WorkspaceStatus>,
    }

    /// How one workspace is doing.
    pub struct WorkspaceStatus {
        /// Its root.
        pub root: String,
        /// How new traces are noticed.
        pub watching: Watching,
        /// The folder of its store.
        pub store: Option<String>,
        /// Whatever now keeps captures from being prompt or durable.
        pub warnings: Vec<Warning>,
    }

    /// Lists every setting.
    pub struct ListSettings {}

    /// Every setting.
    pub struct SettingList {
        /// The file that holds them.
        pub file: String,
        /// The settings, with those at their default.
        pub settings: Vec<Setting>,
    }

    /// Reads one setting.
    pub struct GetSetting {
        /// Its dotted name.
        pub key: String,
    }

    /// Changes one setting.
    pub struct SetSetting {
        /// Its dotted name.
        pub key: String,
        /// A value of the setting's type, or that value as typed on a command line.
        /// Null restores the default.
        #[serde(default)]
        pub value: Value,
    }

    /// One setting.
    pub struct Setting {
        /// Its dotted name.
        pub key: String,
        /// Its present value.
        pub value: Value,
        /// Its value when unset.
        pub default: Value,
        /// What it does.
        pub description: String,
    }
}

wire_enum! {
    /// How the daemon learns of new traces.
    pub enum Watching {
        /// It does not.
        #[default]
        No,
        /// From the file system's events.
        Events,
        /// By looking at intervals.
        Polling,
    }
}
