//! Which agent wrote a transcript, and where, as its first records tell.

use std::ops::ControlFlow;
use std::path::Path;

use debrief_model::error::Result;
use serde_json::Value;

use super::input::Input;
use crate::loose::Loose;
use crate::model::Format;

/// Claude Code may write any number of titles and the like before the first message.
const RECORDS: u64 = 10_000;
/// An indented document has no line that is a record, and is soon given up on.
const BAD_LINES: usize = 16;
/// A main session can open with a subagent's records, but not with this many.
const SIDECHAIN_RECORDS: usize = 32;

pub(crate) struct Head {
    pub(crate) format: Format,
    /// The first record that showed the format.
    pub(super) record: Value,
}

impl Head {
    /// Absent unless the file is a transcript.
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let input = Input::of_file(super::open(path).ok()?, 0, &|_, _| {}).ok()?;
        Self::of_lines(&input).ok()?.or_else(|| Self::of_document(input.document().ok()?).ok())
    }

    pub(super) fn of_lines(input: &Input) -> Result<Option<Self>> {
        let (mut found, mut bad, mut sidechain) = (None, 0, 0);
        let mut bookkeeping = None;
        input.lines(0, |line| {
            match line.record.map(|record| (format_of(&record), record)) {
                Some((Some(format), record)) => {
                    let is_main = record["isSidechain"] != true;
                    if is_main || found.is_none() {
                        found = Some(Self { format, record });
                    }
                    sidechain += 1;
                    if is_main || sidechain == SIDECHAIN_RECORDS {
                        return ControlFlow::Break(());
                    }
                }
                Some((None, record)) if super::claude::is_bookkeeping(&record) => {
                    bookkeeping = Some(Self { format: Format::ClaudeCode, record });
                }
                Some(_) => {}
                None => bad += 1,
            }
            let is_hopeless = bad == BAD_LINES || line.number >= RECORDS;
            if is_hopeless { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found.or(bookkeeping))
    }

    /// Some sessions are one JSON value. Any other value is given back.
    pub(super) fn of_document(record: Value) -> std::result::Result<Self, Value> {
        match format_of(&record) {
            Some(format @ (Format::GeminiCli | Format::Opencode | Format::VsCodeChat)) => {
                Ok(Self { format, record })
            }
            _ => Err(record),
        }
    }

    pub(crate) fn session(&self) -> Option<String> {
        let meta = self.meta();
        [&self.record["sessionId"], &meta["id"], &meta["sessionId"]]
            .into_iter()
            .find_map(Loose::name)
    }

    /// The folder in which the agent ran.
    pub(crate) fn folder(&self) -> Option<&str> {
        let meta = self.meta();
        let folders =
            [&self.record["cwd"], &meta["cwd"], &meta["context"]["cwd"], &meta["directory"]];
        folders.into_iter().find_map(Value::as_str)
    }

    /// The SHA-256 of that folder's path, which is all that Gemini CLI records of it.
    pub(crate) fn folder_hash(&self) -> Option<&str> {
        self.record["projectHash"].as_str()
    }

    pub(crate) fn is_subagent(&self) -> bool {
        self.record["isSidechain"] == true
            || self.record["kind"] == "subagent"
            || self.meta()["source"].get("subagent").is_some()
            || self.meta()["parentID"].is_string()
    }

    /// Where the chat took place.
    pub(super) fn location(&self) -> &'static str {
        match self.format {
            Format::VsCodeChat => "panel",
            _ if self.is_subagent() => "subagent",
            _ => "cli",
        }
    }

    /// What Codex, the Copilot CLI or opencode says of the session.
    pub(super) fn meta(&self) -> &Value {
        match (self.format, self.record["type"].text()) {
            (_, "session_meta") => &self.record["payload"],
            (Format::CopilotCli, _) => &self.record["data"],
            (Format::Opencode, _) => &self.record["info"],
            _ => &Value::Null,
        }
    }
}

fn format_of(record: &Value) -> Option<Format> {
    let has = |fields: [&str; 2]| fields.iter().all(|field| record.get(field).is_some());
    if has(["sessionId", "projectHash"]) {
        Some(Format::GeminiCli)
    } else if has(["type", "payload"]) {
        Some(Format::Codex)
    } else if has(["type", "data"]) && record["type"] == "session.start" {
        Some(Format::CopilotCli)
    } else if super::opencode::is_export(record) {
        Some(Format::Opencode)
    } else if super::vs_code::is_export(record) {
        Some(Format::VsCodeChat)
    } else {
        has(["uuid", "parentUuid"]).then_some(Format::ClaudeCode)
    }
}
