//! From a trace, or an agent's turn, to its place in a chat.

use std::path::{Path, PathBuf};

use debrief_chat as chat;
use debrief_chat::Sessions;
use debrief_model::error::Result;
use debrief_model::turn::{Author, Turn};
use debrief_model::warning::{Code, Warning};
use debrief_repo::view::TraceView;
use debrief_system::paths::Canonical;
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
    let subject = format!("`{name}`");
    let transcript =
        transcript(&subject, &author.agent, author.transcript, author.session, sessions)?;
    let doubt = (!author.witnessed).then(|| {
        let message =
            format!("`{name}` changed during this turn, but no tool was seen to write it.");
        Warning::new(Code::WriterInferred, message)
    });
    Ok(Writing { transcript, moment: author.written, doubt })
}

/// Where and when an agent's turn took place.
pub(super) fn prompting(id: &str, turn: Turn, sessions: &Sessions<'_>) -> Result<Writing> {
    let between =
        || chat::nothing(&format!("{id} is what changed between turns, and has no prompt"));
    let Author { agent, session, transcript: named, .. } = turn.author.ok_or_else(between)?;
    let transcript = transcript(&format!("turn {id}"), &agent, named, session, sessions)?;
    // An interrupted turn runs to the next prompt, and a turn's start comes before its own.
    let was_cut = turn.warnings.iter().any(|warning| warning.code == Code::EndNotSeen);
    let middle = turn.started + turn.ended.duration_since(turn.started) / 2;
    Ok(Writing { transcript, moment: if was_cut { middle } else { turn.ended }, doubt: None })
}

/// Whether an agent keeps transcripts that can be replayed.
pub(in crate::commands) fn can_read(agent: &str) -> bool {
    matches!(agent, "claude" | "codex" | "gemini" | "copilot" | "opencode")
}

fn transcript(
    subject: &str,
    agent: &str,
    named: Option<String>,
    session: Option<String>,
    sessions: &Sessions<'_>,
) -> Result<PathBuf> {
    if !can_read(agent) {
        return Err(chat::nothing(&format!(
            "{subject} is by {agent}, whose transcripts cannot be read"
        )));
    }
    // Codex may name no transcript, and later moves or compresses one.
    let named = named.and_then(|path| Path::new(&path).canonical().ok());
    named.or_else(|| sessions.by_id(&session?)).ok_or_else(|| {
        chat::nothing(&format!("the transcript of the session that wrote {subject} is gone"))
    })
}
