//! Asking Claude Code where its session is, for a call that no hook has marked.
//!
//! Its first root follows `EnterWorktree`, but not a subagent.
#![expect(deprecated, reason = "roots are all that a session without the hook offers")]

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest};
use rmcp::service::RequestContext;
use serde_json::{Value, json};
use url::Url;

const ROOTS: &str = "roots";
const REPLY_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) enum SessionFolder {
    Known(PathBuf),
    Unknown,
    /// Given this in place of a result, the client calls again with its roots.
    Ask(InputRequiredResult),
}

pub(super) async fn session_folder(
    call: &CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> SessionFolder {
    let roots = if context.client_capabilities().is_none_or(|offered| offered.roots.is_none()) {
        None
    } else if context.protocol_version().is_some_and(|version| version.has_initialize()) {
        let reply = tokio::time::timeout(REPLY_TIMEOUT, context.peer.list_roots()).await;
        reply.ok().and_then(Result::ok).map(|roots| json!(roots))
    } else if let Some(responses) = &call.input_responses {
        responses.get(ROOTS).cloned()
    } else {
        let request = (ROOTS.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()));
        return SessionFolder::Ask(InputRequiredResult::from_input_requests([request].into()));
    };
    roots.as_ref().and_then(first_folder).map_or(SessionFolder::Unknown, SessionFolder::Known)
}

fn first_folder(reply: &Value) -> Option<PathBuf> {
    Url::parse(reply[ROOTS][0]["uri"].as_str()?).ok()?.to_file_path().ok()
}
