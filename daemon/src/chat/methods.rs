//! The `replay.*` socket methods.

use std::path::{Path, PathBuf};

use debrief_proto::replay::{
    AgentHomes, BubblePage, DiffSection, EditSection, ForkInfo, ForkList, GetPayload, ListForks,
    ListTurns, OpenReplay, Payload, RemoveFork, ReplayAvailability, ReplayAvailable, SectionDiff,
    ShowFork, Timeline, TurnList, UndoFork,
};

use super::forks::{self, Filter, Fork, Header, Keep, Revision};
use super::model::Request;
use super::read::{self, Chat, Pick};
use super::source::{self, Source};
use super::{Replay, discover, edit, project, trace};
use crate::config::{REPLAY_ENABLED, REPLAY_PERSIST};
use crate::error::{Error, ErrorKind, Failed, Result, optional};
use crate::rpc::{Call, Methods};
use crate::workspace::find_root;

pub(crate) fn register(methods: &mut Methods) {
    methods.add_long(available);
    methods.add_long(turns);
    methods.add_long(open);
    methods.add_long(show);
    methods.add_long(list);
    methods.add_long(change);
    methods.add_long(undo);
    methods.add_long(diff);
    methods.add_long(payload);
    methods.add_long(remove);
}

fn available(call: &Call, request: ReplayAvailable) -> Result<ReplayAvailability> {
    let replay = enabled(call)?;
    let root = find_root(&request.workspace)?;
    let file = discover::latest(&root, &request.homes.unwrap_or_default());
    let filter = Filter { workspace: Some(root.display().to_string()), session: None };
    let forks = replay.forks.list(&filter)?.0.len();
    let file = file.map(|file| file.display().to_string());
    Ok(ReplayAvailability { available: file.is_some() || forks > 0, file, forks })
}

fn turns(call: &Call, request: ListTurns) -> Result<TurnList> {
    enabled(call)?;
    let file = locate(&request.workspace, request.file, request.homes)?;
    Chat::of_file(&file, &progress(call))?.turns()
}

fn open(call: &Call, request: OpenReplay) -> Result<Timeline> {
    let replay = enabled(call)?;
    let root = find_root(&request.workspace)?;
    let (file, pick, doubt) = match &request.trace {
        None => {
            let file = locate(&request.workspace, request.file, request.homes)?;
            (file, request.turn.as_deref().map_or(Pick::Last, Pick::Typed), None)
        }
        Some(_) if request.file.is_some() || request.turn.is_some() => {
            let cause = "`trace` takes the place of `file` and `turn`";
            return Err(Error::new(ErrorKind::InvalidRequest, cause));
        }
        Some(name) => {
            let view = call.open(&request.workspace)?.view(Some(name))?;
            let writing = trace::writing(&view, &root, &request.homes.unwrap_or_default())?;
            (writing.transcript, Pick::At(writing.moment), writing.doubt)
        }
    };
    let state = source::state(&file);
    let mut turn = Chat::of_file(&file, &progress(call))?.request(pick)?;
    if turn.survivors().next().is_none() {
        return Err(read::nothing("every section is deleted"));
    }
    let (workspace, file) = (root.display().to_string(), file.display().to_string());
    let source = Source { workspace, file, state, fingerprint: turn.fingerprint() };
    let (id, fresh, mut dropped) = (forks::id_of(&turn.origin), request.fresh == Some(true), None);
    let fork = replay.forks.replace(id, keep(call)?, |old| {
        let old = match old {
            Err(error) if fresh && error.kind == ErrorKind::Store => None,
            other => other?,
        };
        if let Some(old) = old.as_ref().filter(|_| !fresh) {
            dropped = edit::carry_over(&old.current.request, &mut turn);
        }
        Ok(Fork::after(old, Revision { source, request: turn }))
    })?;
    let mut timeline = project::timeline(fork.header().info(false), shown(&fork)?, request.page);
    timeline.warnings.extend(doubt.into_iter().chain(dropped));
    Ok(recorded("open", timeline))
}

fn show(call: &Call, request: ShowFork) -> Result<Timeline> {
    let fork = enabled(call)?.forks.get(&request.fork)?;
    Ok(recorded("show", project::timeline(info(call, &fork), shown(&fork)?, request.page)))
}

fn list(call: &Call, request: ListForks) -> Result<ForkList> {
    let replay = enabled(call)?;
    let root = request.workspace.as_deref().map(find_root).transpose()?;
    let workspace = root.map(|root| root.display().to_string());
    let (mut headers, warnings) =
        replay.forks.list(&Filter { workspace, session: request.session })?;
    headers.sort_by(|a, b| a.source.file.cmp(&b.source.file));
    let progress = progress(call);
    let mut inquiry = replay.staleness.inquiry(&progress);
    let judged = |header: Header| (inquiry.is_stale(&header.source, &header.origin), header);
    let mut forks: Vec<_> = headers.into_iter().map(judged).collect();
    forks.sort_by_key(|(_, header)| std::cmp::Reverse(header.updated_at));
    Ok(ForkList {
        forks: forks.iter().map(|(stale, header)| header.info(*stale)).collect(),
        warnings,
    })
}

fn change(call: &Call, request: EditSection) -> Result<Timeline> {
    let fork = enabled(call)?.forks.update(&request.fork, keep(call)?, |old| {
        if request.version.is_some_and(|version| version != old.version) {
            return Err(Error::new(ErrorKind::Refused, "the fork has changed since it was read")
                .hint("Look at it again, and repeat the edit."));
        }
        let mut edited = old.current.clone();
        edit::apply(&mut edited.request, &request)?;
        Ok(Fork::after(Some(old), edited))
    })?;
    Ok(recorded("edit", project::timeline(info(call, &fork), &fork.current.request, request.page)))
}

fn undo(call: &Call, request: UndoFork) -> Result<Timeline> {
    let fork = enabled(call)?.forks.update(&request.fork, keep(call)?, Fork::undone)?;
    Ok(recorded("undo", project::timeline(info(call, &fork), &fork.current.request, request.page)))
}

fn diff(call: &Call, request: DiffSection) -> Result<SectionDiff> {
    let turn = enabled(call)?.forks.get(&request.fork)?.current.request;
    Ok(project::diff(turn.dialect, &turn.sections[edit::find(&turn, &request.section)?]))
}

fn payload(call: &Call, request: GetPayload) -> Result<Payload> {
    let fork = enabled(call)?.forks.get(&request.fork)?;
    let no_bubbles = BubblePage { offset: None, limit: Some(0) };
    let timeline = project::timeline(info(call, &fork), shown(&fork)?, Some(no_bubbles));
    Ok(Payload { payload: fork.current.request.payload(), warnings: timeline.warnings })
}

fn remove(call: &Call, request: RemoveFork) -> Result<ForkInfo> {
    enabled(call)?.forks.remove(&request.fork)
}

fn enabled(call: &Call) -> Result<&Replay> {
    if call.daemon.config.value(&REPLAY_ENABLED)? == true {
        return Ok(&call.daemon.replay);
    }
    Err(Error::new(ErrorKind::Disabled, "chat replay is off")
        .hint("Opt in with `debriefctl config set replay.enabled true`."))
}

fn keep(call: &Call) -> Result<Keep> {
    Ok(if call.daemon.config.value(&REPLAY_PERSIST)? == true {
        Keep::OnDisk
    } else {
        Keep::InMemory
    })
}

fn progress(call: &Call) -> impl Fn(u64, u64) {
    |done, total| call.progress("Reading the transcript", done, total)
}

/// The file that was named, or else the workspace's latest session.
fn locate(folder: &str, file: Option<String>, homes: Option<AgentHomes>) -> Result<PathBuf> {
    let root = find_root(folder)?;
    let Some(file) = file else {
        return discover::latest(&root, &homes.unwrap_or_default()).ok_or_else(|| {
            read::nothing(&format!("no agent has had a session in {}", root.display()))
                .hint("Name a request or a transcript: `debriefctl replay open FILE`.")
        });
    };
    let path = Path::new(folder).join(file);
    optional(path.canonicalize()).cannot("read", &path)?.ok_or_else(|| read::absent(&path))
}

/// A fork's request, unless nothing is left of it.
fn shown(fork: &Fork) -> Result<&Request> {
    let request = &fork.current.request;
    request.survivors().next().map(|_| request).ok_or_else(|| {
        let id = forks::id_of(&request.origin);
        read::nothing("every section is deleted")
            .hint(format!("`debriefctl replay edit {id} 1 --restore` brings back the first."))
    })
}

fn info(call: &Call, fork: &Fork) -> ForkInfo {
    let (header, progress) = (fork.header(), progress(call));
    let mut inquiry = call.daemon.replay.staleness.inquiry(&progress);
    header.info(inquiry.is_stale(&header.source, &header.origin))
}

/// Logs that a replay took place: its ids and counts, and none of its text.
fn recorded(action: &str, timeline: Timeline) -> Timeline {
    let fork = &timeline.fork;
    tracing::info!(
        action,
        fork = fork.id,
        session_id = fork.session_id,
        request_id = fork.request_id,
        replay_parent_turn_id = fork.replay_parent_turn_id,
        total = fork.counts.total,
        edited = fork.counts.edited,
        deleted = fork.counts.deleted,
        "replay"
    );
    if timeline.warnings.iter().any(|warning| warning.code == project::PARITY_MISMATCH) {
        tracing::warn!(
            fork = fork.id,
            session_id = fork.session_id,
            request_id = fork.request_id,
            payload_hash = timeline.payload_hash,
            last_logged_hash = timeline.last_logged_hash,
            "replay parity mismatch"
        );
    }
    timeline
}
