//! What agents send to a hook. They run each other's hooks, so any spelling is read from any agent.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

const FILE_KEYS: &[&str] = &["file_path", "filePath", "path", "target_file"];
const SCRIPT_KEYS: &[&str] = &["command", "cmd", "input", "patch", "patchText"];
const PATCH_HEADERS: &[&str] = &["*** Add File: ", "*** Update File: ", "*** Move to: "];
/// Parts of the names of tools that only look. VS Code runs hooks after every tool.
const READING_TOOLS: &[&str] = &["read", "view", "search", "grep", "glob", "list"];
const PROMPT_LIMIT: usize = 1_000;

/// A quick test, which errs towards yes.
pub(super) fn may_write_trace(text: &str) -> bool {
    names_trace(text) || records(text)
}

fn names_trace(text: &str) -> bool {
    text.contains(".debrief") && text.contains(".jsonl")
}

fn records(text: &str) -> bool {
    text.contains("record_step") || text.contains("record step")
}

pub(in crate::cli::agents) struct Payload(Value);

impl Payload {
    /// A payload that cannot be read says nothing, and the hook goes on without it.
    pub(super) fn read(text: &str) -> Self {
        Self(serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default())
    }

    pub(in crate::cli::agents) fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some()
    }

    pub(in crate::cli::agents) fn event_name(&self) -> Option<&str> {
        self.text(&["hook_event_name", "hookEventName"])
    }

    pub(in crate::cli::agents) fn takes_feedback(&self) -> bool {
        self.0["takes_feedback"] == true
    }

    pub(super) fn session(&self) -> Option<String> {
        self.text(&["conversation_id", "session_id", "sessionId"]).map(str::to_owned)
    }

    /// A subagent's hooks carry the session of the agent that started it.
    pub(super) fn is_from_subagent(&self) -> bool {
        self.text(&["agent_id"]).is_some()
    }

    pub(super) fn transcript(&self) -> Option<String> {
        self.text(&["transcript_path", "transcriptPath"]).map(str::to_owned)
    }

    pub(in crate::cli::agents) fn current_folder(&self) -> Option<&str> {
        self.text(&["cwd"])
    }

    /// The arguments of a call to Debrief's own MCP server, as Claude Code and Codex name it.
    pub(in crate::cli::agents) fn debrief_tool_input(&self) -> Option<&Map<String, Value>> {
        self.text(&["tool_name"]).filter(|tool| tool.starts_with("mcp__debrief__"))?;
        self.0["tool_input"].as_object()
    }

    /// Where the agent works. Cursor runs a user's hooks elsewhere, and may have several roots.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        if let Some(folder) = self.current_folder() {
            let named =
                self.debrief_tool_input().and_then(|input| input.get("workspace")?.as_str());
            return vec![
                named.map_or_else(|| folder.into(), |named| Path::new(folder).join(named)),
            ];
        }
        let roots = self.0["workspace_roots"].as_array().into_iter().flatten();
        let roots: Vec<PathBuf> = roots.filter_map(Value::as_str).map(PathBuf::from).collect();
        if roots.is_empty() { vec![".".into()] } else { roots }
    }

    /// Whether a turn may be prolonged: not twice, and not one that was interrupted.
    pub(super) fn may_continue(&self) -> bool {
        !self.was_continued() && !self.was_interrupted()
    }

    /// Whether a hook sent the agent back to work when it last stopped.
    pub(super) fn was_continued(&self) -> bool {
        self.0["stop_hook_active"] == true || self.0["loop_count"].as_u64().unwrap_or(0) > 0
    }

    pub(super) fn was_interrupted(&self) -> bool {
        self.text(&["status"]).is_some_and(|status| status != "completed")
    }

    /// How the prompt begins. The rest of it never reaches the daemon.
    pub(super) fn prompt(&self) -> Option<String> {
        Some(self.text(&["prompt"])?.trim_start().chars().take(PROMPT_LIMIT).collect())
    }

    /// The traces that a tool wrote: an empty list if it cannot be known, `None` if it wrote none.
    pub(super) fn traces_written(&self) -> Option<Vec<String>> {
        if !self.0.is_object() {
            return Some(Vec::new());
        }
        if self.only_looks() {
            return None;
        }
        if records(&self.tool()) {
            return Some(Vec::new());
        }
        let given = self.0.get("tool_input").or(self.0.get("toolArgs")).unwrap_or(&self.0);
        let decoded = given.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let input = decoded.as_ref().unwrap_or(given);

        let edits = input["replacements"].as_array().into_iter().flatten().chain([input]);
        let mut files: Vec<&str> =
            edits.flat_map(|edit| FILE_KEYS.iter().filter_map(|key| edit[key].as_str())).collect();
        let scripts = SCRIPT_KEYS.iter().map(|key| &input[key]).chain([input]);
        let scripts: Vec<&str> = scripts.filter_map(Value::as_str).collect();
        for line in scripts.iter().flat_map(|script| script.lines()) {
            files.extend(PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
        }

        let folder = self.current_folder().unwrap_or_default();
        let suspect = |text: &str| names_trace(&format!("{folder} {text}"));
        if files.is_empty() {
            return scripts.into_iter().any(|text| suspect(text) || records(text)).then(Vec::new);
        }
        let traces = files.into_iter().map(str::trim).filter(|file| suspect(file));
        Some(traces.map(str::to_owned).collect::<Vec<_>>()).filter(|traces| !traces.is_empty())
    }

    pub(super) fn only_looks(&self) -> bool {
        READING_TOOLS.iter().any(|verb| self.tool().contains(verb))
    }

    fn tool(&self) -> String {
        self.text(&["tool_name", "toolName"]).unwrap_or_default().to_lowercase()
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().filter_map(|key| self.0[key].as_str()).find(|text| !text.is_empty())
    }
}
