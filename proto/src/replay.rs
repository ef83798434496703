//! Chat replay. Until `replay.enabled` is true, every method here fails as `disabled`.

use serde_json::Value;

use crate::Warning;
use crate::diff::Hunk;

methods! {
    "replay.available": ReplayAvailable => ReplayAvailability,
    "replay.turns": ListTurns => TurnList,
    "replay.open": OpenReplay => Timeline,
    "replay.show": ShowFork => Timeline,
    "replay.list": ListForks => ForkList,
    "replay.edit": EditSection => Timeline,
    "replay.undo": UndoFork => Timeline,
    "replay.diff": DiffSection => SectionDiff,
    "replay.payload": GetPayload => Payload,
    "replay.remove": RemoveFork => ForkInfo,
}

wire! {
    /// The caller's variables that say where agents keep their sessions. Each is an absolute path.
    pub struct AgentHomes {
        /// `HOME`; by default the home folder of the daemon's user.
        pub home: Option<String>,
        /// `CLAUDE_CONFIG_DIR`.
        pub claude_config_dir: Option<String>,
        /// `CODEX_HOME`.
        pub codex_home: Option<String>,
        /// `GEMINI_CLI_HOME`.
        pub gemini_cli_home: Option<String>,
        /// `COPILOT_HOME`.
        pub copilot_home: Option<String>,
        /// `XDG_DATA_HOME`, below which opencode keeps its sessions.
        pub xdg_data_home: Option<String>,
    }

    /// Asks whether a workspace has anything to replay. It reads only the start of any file.
    pub struct ReplayAvailable {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// Where to look for agent sessions.
        pub homes: Option<AgentHomes>,
    }

    /// What a workspace has to replay.
    pub struct ReplayAvailability {
        /// Whether it has an agent session or a fork.
        pub available: bool,
        /// Its latest agent session, which `replay.open` takes when given no file.
        pub file: Option<String>,
        /// How many forks were opened in it.
        pub forks: usize,
    }

    /// Lists the turns of a request or transcript. Stores nothing.
    pub struct ListTurns {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// Absolute, or relative to `workspace`; by default the workspace's latest agent session.
        pub file: Option<String>,
        /// Where to look for agent sessions.
        pub homes: Option<AgentHomes>,
    }

    /// The turns of one file.
    pub struct TurnList {
        /// The file, as an absolute path.
        pub file: String,
        /// Its format.
        pub format: ChatFormat,
        /// The session that it records.
        pub session_id: String,
        /// Oldest first, with those that were rewound. Subagents' turns are left out.
        pub turns: Vec<Turn>,
        /// How many tool calls the file holds, subagents aside.
        pub tool_calls: usize,
        /// How many tool results the file holds, subagents aside.
        pub tool_results: usize,
        /// Records that were not understood, and the like.
        pub warnings: Vec<Warning>,
    }

    /// One prompt, with the work that followed it.
    pub struct Turn {
        /// Its position from 1.
        pub index: usize,
        /// Its id.
        pub id: String,
        /// The start of its prompt, on one line.
        pub prompt: String,
        /// When it began, as the file gives it.
        pub time: Option<String>,
        /// False if it was rewound or rolled back.
        pub live: bool,
        /// How many tools it called.
        pub tool_calls: usize,
    }

    /// Replays one turn, and replaces that turn's fork. With no request to replay, it fails as
    /// `notFound`, with a cause that begins "Nothing to replay".
    pub struct OpenReplay {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// Absolute, or relative to `workspace`; by default the workspace's latest agent session.
        pub file: Option<String>,
        /// A turn's id, or its position as `N` or `@N`; by default the last live turn.
        pub turn: Option<String>,
        /// Instead of `file` and `turn`: the turn that wrote the trace of this name or path.
        pub trace: Option<String>,
        /// Instead of those: the prompt behind this turn of `turn.list`, by its id or `last`.
        pub agent_turn: Option<String>,
        /// Drops the old fork's edits. By default they are kept on sections that have not changed.
        pub fresh: Option<bool>,
        /// Where to look for agent sessions.
        pub homes: Option<AgentHomes>,
        /// Which bubbles to give; by default all.
        pub page: Option<BubblePage>,
    }

    /// A run of a timeline's bubbles.
    pub struct BubblePage {
        /// How many to skip; by default as many as make the page end with the newest.
        pub offset: Option<usize>,
        /// How many to give at most; by default all.
        pub limit: Option<usize>,
    }

    /// Gives a fork as it was last built. It changes nothing.
    pub struct ShowFork {
        /// The fork's id, or a prefix that only it has.
        pub fork: String,
        /// Which bubbles to give; by default all.
        pub page: Option<BubblePage>,
    }

    /// Lists forks: those that match every filter given.
    pub struct ListForks {
        /// Only those opened in this workspace: an absolute path of it, or of a folder in it.
        pub workspace: Option<String>,
        /// Only those of the session with this id.
        pub session: Option<String>,
    }

    /// Some forks.
    pub struct ForkList {
        /// Newest first.
        pub forks: Vec<ForkInfo>,
        /// Fork files that cannot be read, and the like.
        pub warnings: Vec<Warning>,
    }

    /// Changes, deletes or restores one section, and rebuilds the fork. The source is not touched.
    pub struct EditSection {
        /// The fork's id, or a prefix that only it has.
        pub fork: String,
        /// The section's id, or its `index` as `N` or `@N`.
        pub section: String,
        /// What to do; by default `change`.
        pub action: Option<SectionAction>,
        /// For `change`: the new text.
        pub text: Option<String>,
        /// For `change`: new arguments for one of the section's `toolCalls`.
        pub arguments: Option<String>,
        /// The id of that call, or its position from 1. Needed if the section has several.
        pub call: Option<String>,
        /// Refuses the edit unless the fork is still at this version.
        pub version: Option<u64>,
        /// Which bubbles to give; by default all.
        pub page: Option<BubblePage>,
    }

    /// Swaps a fork with the version that it replaced. A second call swaps them back.
    pub struct UndoFork {
        /// The fork's id, or a prefix that only it has.
        pub fork: String,
        /// Which bubbles to give; by default all.
        pub page: Option<BubblePage>,
    }

    /// Compares a section with its original.
    pub struct DiffSection {
        /// The fork's id, or a prefix that only it has.
        pub fork: String,
        /// The section's id, or its `index` as `N` or `@N`.
        pub section: String,
    }

    /// How a section was edited. Each side is its text, then each tool call with its arguments.
    pub struct SectionDiff {
        /// The section's id.
        pub section: String,
        /// Its label.
        pub label: String,
        /// Before any edit.
        pub original: String,
        /// As it is now; empty if it is deleted.
        pub edited: String,
        /// What differs, with three lines of context.
        pub hunks: Vec<Hunk>,
    }

    /// Gives a fork's request, with its edits.
    pub struct GetPayload {
        /// The fork's id, or a prefix that only it has.
        pub fork: String,
    }

    /// An edited request.
    pub struct Payload {
        /// In the form of the source, or for a transcript in that of its model's API.
        pub payload: Value,
        /// Reasons to doubt that this is what was sent.
        pub warnings: Vec<Warning>,
    }

    /// Removes a fork, with its undo.
    pub struct RemoveFork {
        /// The fork's id, or a prefix that only it has.
        pub fork: String,
    }

    /// One fork: the replay of one source turn.
    pub struct ForkInfo {
        /// Its id, which follows from its session, location and turn.
        pub id: String,
        /// The source session.
        pub session_id: String,
        /// Where the chat took place, such as `panel`, `agent`, `cli` or `api`.
        pub location: String,
        /// The source request.
        pub request_id: String,
        /// The source turn.
        #[serde(rename = "replay_parent_turn_id")]
        pub replay_parent_turn_id: String,
        /// The root of the workspace in which it was last opened.
        pub workspace: String,
        /// The source file, as an absolute path.
        pub file: String,
        /// The source's format.
        pub format: ChatFormat,
        /// The model, if the source names it.
        pub model: Option<String>,
        /// The start of the turn's prompt, on one line.
        pub prompt: String,
        /// Starts at 1, and grows with each change.
        pub version: u64,
        /// When it last changed, in RFC 3339.
        pub updated_at: String,
        /// Whether the source turn has changed or gone since it was opened.
        pub stale: bool,
        /// Whether `replay.undo` has a version to bring back.
        pub can_undo: bool,
        /// Its sections.
        pub counts: SectionCounts,
    }

    /// How many sections a fork has.
    pub struct SectionCounts {
        /// Those that are not deleted, which is how many bubbles there are.
        pub total: usize,
        /// Those of `total` that are edited.
        pub edited: usize,
        /// Those that are deleted.
        pub deleted: usize,
    }

    /// A fork, with a page of its bubbles.
    pub struct Timeline {
        /// What to call it: "Replayed prompt".
        pub label: String,
        /// The fork.
        #[serde(flatten)]
        pub fork: ForkInfo,
        /// Whether the request was put together from a transcript, not recorded as sent.
        pub reconstructed: bool,
        /// The parity hash of the edited messages, for Copilot's formats.
        pub payload_hash: Option<i32>,
        /// The parity hash of the request that was last logged, if the source has it.
        pub last_logged_hash: Option<i32>,
        /// What its reader should know.
        pub warnings: Vec<Warning>,
        /// How many bubbles come before this page.
        pub offset: usize,
        /// In the request's order, without deleted sections.
        pub bubbles: Vec<Bubble>,
        /// The deleted sections, which can be restored.
        pub deleted_sections: Vec<DeletedSection>,
    }

    /// One section of a request.
    pub struct Bubble {
        /// The section's id.
        pub id: String,
        /// Its position from 1, counting deleted sections.
        pub index: usize,
        /// What it is.
        pub kind: BubbleKind,
        /// Its heading.
        pub label: String,
        /// Its whole text; for a tool, the result.
        pub text: String,
        /// Whether its text or its tool arguments were edited.
        pub edited: bool,
        /// Whether to show it folded at first: it is a system, prefix or long section.
        pub collapsed: bool,
        /// Whether it can be changed.
        pub editable: bool,
        /// Whether it can be deleted.
        pub deletable: bool,
        /// Whether it is the model's answer to the request, and so no part of the payload.
        pub answer: bool,
        /// The tools that it calls.
        pub tool_calls: Vec<ToolCall>,
        /// For a tool's result, the call that it answers, if that is known.
        pub tool: Option<ToolCall>,
        /// Whether it holds a tool call or result. Mark it "replayed": no tool was run.
        pub replayed: bool,
    }

    /// A call of a tool.
    pub struct ToolCall {
        /// The id that pairs it with its result.
        pub id: String,
        /// The tool.
        pub name: String,
        /// Indented if they are JSON.
        pub arguments: String,
    }

    /// A section that is left out.
    pub struct DeletedSection {
        /// Its id.
        pub id: String,
        /// Its position from 1.
        pub index: usize,
        /// Its heading.
        pub label: String,
    }
}

wire_enum! {
    /// The kinds of file that can be replayed.
    pub enum ChatFormat {
        /// Copilot's EditableChatRequest.
        EditableRequest,
        /// The bare message list of one.
        MessageList,
        /// Copilot's `.chatreplay.json`.
        CopilotLog,
        /// An OpenAI Chat Completions body.
        OpenaiChat,
        /// An OpenAI Responses body.
        OpenaiResponses,
        /// An Anthropic Messages body.
        AnthropicMessages,
        /// A Claude Code transcript.
        ClaudeCode,
        /// A Codex CLI rollout.
        Codex,
        /// A Gemini CLI session.
        GeminiCli,
        /// A Copilot CLI session.
        CopilotCli,
        /// An opencode session.
        Opencode,
        /// A chat exported from VS Code.
        VsCodeChat,
        /// A format from a later release.
        #[default]
        #[serde(other)]
        Other,
    }

    /// What a section is.
    pub enum BubbleKind {
        /// Instructions to the model.
        System,
        /// Earlier conversation, or a summary of it.
        History,
        /// What the agent or editor added.
        Context,
        /// A prompt.
        User,
        /// What the model said.
        Assistant,
        /// What the model thought.
        Reasoning,
        /// A tool's result.
        Tool,
        /// Predicted output.
        Prediction,
        /// Facts about the request.
        Metadata,
        /// Anything else, or a kind from a later release.
        #[default]
        #[serde(other)]
        Other,
    }

    /// What `replay.edit` does to a section.
    pub enum SectionAction {
        /// Sets its text or tool arguments, and brings it back if it was deleted.
        #[default]
        Change,
        /// Leaves it out.
        Delete,
        /// Brings back a deleted section; gives any other its original content.
        Restore,
    }
}
