//! From a trace to the chat turn that wrote it.

use std::path::{Path, PathBuf};

use debrief_proto::Warning;
use debrief_proto::replay::AgentHomes;
use jiff::Timestamp;

use super::{discover, read};
use crate::agent::session;
use crate::error::Result;
use crate::workspace::View;

/// Where and when a trace was written, as an agent's hook reported it.
pub(super) struct Writing {
    pub(super) transcript: PathBuf,
    pub(super) moment: Timestamp,
    pub(super) doubt: Option<Warning>,
}

pub(super) fn writing(view: &View, root: &Path, homes: &AgentHomes) -> Result<Writing> {
    let name = view.name();
    let author = session::author(view).ok_or_else(|| {
        read::nothing(&format!("no agent session is recorded with `{name}`"))
            .hint("`debriefctl init` sets up the hooks that record it.")
    })?;
    if !matches!(author.agent.as_str(), "claude" | "codex" | "gemini") {
        let agent = &author.agent;
        return Err(read::nothing(&format!(
            "`{name}` is by {agent}, whose transcripts cannot be read"
        )));
    }
    // Codex may name no transcript, and later moves or compresses one.
    let named = author.transcript.and_then(|path| Path::new(&path).canonicalize().ok());
    let transcript = named.or_else(|| discover::session(root, homes, &author.session?));
    let transcript = transcript.ok_or_else(|| {
        read::nothing(&format!("the transcript of the session that wrote `{name}` is gone"))
    })?;
    let doubt = (!author.witnessed).then(|| {
        let message =
            format!("`{name}` changed during this turn, but no tool was seen to write it.");
        Warning::new("writer-inferred", message)
    });
    Ok(Writing { transcript, moment: author.written, doubt })
}
