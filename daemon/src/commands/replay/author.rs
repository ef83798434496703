//! From a trace to the chat turn that wrote it.

use std::path::{Path, PathBuf};

use debrief_chat as chat;
use debrief_chat::Sessions;
use debrief_model::error::Result;
use debrief_model::warning::{Code, Warning};
use debrief_repo::view::TraceView;
use jiff::Timestamp;

use crate::commands::session;

/// Where and when a trace was written, as an agent's hook reported it.
pub(super) struct Writing {
    pub(super) transcript: PathBuf,
    pub(super) moment: Timestamp,
    pub(super) doubt: Option<Warning>,
}

pub(super) fn writing(view: &TraceView, sessions: &Sessions<'_>) -> Result<Writing> {
    let name = view.name();
    let author = session::author(view).ok_or_else(|| {
        chat::nothing(&format!("no agent session is recorded with `{name}`"))
            .hint("`debriefctl init` sets up the hooks that record it.")
    })?;
    if !matches!(author.agent.as_str(), "claude" | "codex" | "gemini") {
        let agent = &author.agent;
        return Err(chat::nothing(&format!(
            "`{name}` is by {agent}, whose transcripts cannot be read"
        )));
    }
    // Codex may name no transcript, and later moves or compresses one.
    let named = author.transcript.and_then(|path| Path::new(&path).canonicalize().ok());
    let transcript = named.or_else(|| sessions.by_id(&author.session?));
    let transcript = transcript.ok_or_else(|| {
        chat::nothing(&format!("the transcript of the session that wrote `{name}` is gone"))
    })?;
    let doubt = (!author.witnessed).then(|| {
        let message =
            format!("`{name}` changed during this turn, but no tool was seen to write it.");
        Warning::new(Code::WriterInferred, message)
    });
    Ok(Writing { transcript, moment: author.written, doubt })
}
