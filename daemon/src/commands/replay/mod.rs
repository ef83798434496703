//! `replay.*`: which file is meant, and whether the user has opted in. `debrief_chat` does the rest.

mod author;

use std::path::{Path, PathBuf};

use debrief_chat as chat;
use debrief_chat::{Keep, Opening, Pick, Replay, Sessions};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::{
    AgentHomes, DiffSection, EditSection, ForkInfo, ForkList, GetPayload, ListForks, ListTurns,
    OpenReplay, Payload, RemoveFork, ReplayAvailability, ReplayAvailable, SectionDiff, ShowFork,
    Timeline, TurnList, UndoFork,
};
use debrief_repo::root::find_root;

use super::Call;
use crate::config::{REPLAY_ENABLED, REPLAY_PERSIST};
use crate::wire::ToWire;
pub(super) use author::can_read;

pub(crate) fn available(call: &Call<'_>, request: ReplayAvailable) -> Result<ReplayAvailability> {
    let (replay, root) = (enabled(call)?, find_root(&request.workspace)?);
    let file = in_sessions(&root, request.homes, |sessions| sessions.latest());
    let (file, forks) = (file.map(|file| file.display().to_string()), replay.count(&root)?);
    Ok(ReplayAvailability { available: file.is_some() || forks > 0, file, forks })
}

pub(crate) fn turns(call: &Call<'_>, request: ListTurns) -> Result<TurnList> {
    enabled(call)?;
    chat::turns(&locate(&request.workspace, request.file, request.homes)?, &progress(call))
}

pub(crate) fn open(call: &Call<'_>, request: OpenReplay) -> Result<Timeline> {
    let (replay, root) = (enabled(call)?, find_root(&request.workspace)?);
    let names_file = request.file.is_some() || request.turn.is_some();
    let (file, pick, doubt) = match (&request.trace, &request.agent_turn) {
        (None, None) => {
            let file = locate(&request.workspace, request.file, request.homes)?;
            (file, request.turn.as_deref().map_or(Pick::Last, Pick::Typed), None)
        }
        (Some(name), None) if !names_file => {
            let view = call.open(&request.workspace)?.view(Some(name))?;
            let writing = in_sessions(&root, request.homes, |it| author::writing(&view, it))?;
            (writing.transcript, Pick::At(writing.moment), writing.doubt)
        }
        (None, Some(name)) if !names_file => {
            let (id, turn) = super::turns::find(&call.daemon.workspaces.context(&root), name)?;
            let writing = in_sessions(&root, request.homes, |it| author::prompting(&id, turn, it))?;
            (writing.transcript, Pick::At(writing.moment), writing.doubt)
        }
        _ => {
            let cause = "`trace` or `agentTurn` takes the place of `file` and `turn`";
            return Err(Error::new(ErrorKind::InvalidRequest, cause));
        }
    };
    let fresh = request.fresh == Some(true);
    let opening = Opening { workspace: &root, file, pick, fresh, page: request.page };
    let mut timeline = replay.open(opening, keep(call)?, &progress(call))?;
    timeline.warnings.extend(doubt.to_wire());
    Ok(timeline)
}

pub(crate) fn show(call: &Call<'_>, request: ShowFork) -> Result<Timeline> {
    enabled(call)?.show(&request, &progress(call))
}

pub(crate) fn list(call: &Call<'_>, request: ListForks) -> Result<ForkList> {
    let replay = enabled(call)?;
    let root = request.workspace.as_deref().map(find_root).transpose()?;
    replay.list(root.as_deref(), request.session, &progress(call))
}

pub(crate) fn edit(call: &Call<'_>, request: EditSection) -> Result<Timeline> {
    enabled(call)?.edit(&request, keep(call)?, &progress(call))
}

pub(crate) fn undo(call: &Call<'_>, request: UndoFork) -> Result<Timeline> {
    enabled(call)?.undo(&request, keep(call)?, &progress(call))
}

pub(crate) fn diff(call: &Call<'_>, request: DiffSection) -> Result<SectionDiff> {
    enabled(call)?.diff(&request)
}

pub(crate) fn payload(call: &Call<'_>, request: GetPayload) -> Result<Payload> {
    enabled(call)?.payload(&request.fork, &progress(call))
}

pub(crate) fn remove(call: &Call<'_>, request: RemoveFork) -> Result<ForkInfo> {
    enabled(call)?.remove(&request.fork)
}

fn enabled<'a>(call: &Call<'a>) -> Result<&'a Replay> {
    if call.daemon.config.value(&REPLAY_ENABLED)? == true {
        return Ok(&call.daemon.replay);
    }
    Err(Error::new(ErrorKind::Disabled, "chat replay is off")
        .hint("Opt in with `debriefctl config set replay.enabled true`."))
}

fn keep(call: &Call<'_>) -> Result<Keep> {
    let persists = call.daemon.config.value(&REPLAY_PERSIST)? == true;
    Ok(if persists { Keep::OnDisk } else { Keep::InMemory })
}

fn progress(call: &Call<'_>) -> impl Fn(u64, u64) {
    |done, total| (call.progress)("Reading the transcript", done, total)
}

fn in_sessions<T>(
    root: &Path,
    homes: Option<AgentHomes>,
    find: impl FnOnce(&Sessions<'_>) -> T,
) -> T {
    let holds_folder = &|folder: &str| find_root(folder).is_ok_and(|found| found == root);
    find(&Sessions { root, homes: homes.unwrap_or_default(), holds_folder })
}

/// The file that was named, or else the workspace's latest session.
fn locate(folder: &str, file: Option<String>, homes: Option<AgentHomes>) -> Result<PathBuf> {
    let root = find_root(folder)?;
    let Some(file) = file else {
        return in_sessions(&root, homes, |sessions| sessions.latest()).ok_or_else(|| {
            chat::nothing(&format!("no agent has had a session in {}", root.display()))
                .hint("Name a request or a transcript: `debriefctl replay open FILE`.")
        });
    };
    chat::locate(&Path::new(folder).join(file))
}
