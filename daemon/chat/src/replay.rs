//! What can be done with replays: each `replay.*` method, short of the user's settings.

use std::path::{Path, PathBuf};

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::{
    BubblePage, DiffSection, EditSection, ForkInfo, ForkList, Payload, SectionDiff, ShowFork,
    Timeline, TurnList, UndoFork,
};

use crate::forks::{Filter, Fork, ForkHealth, Forks, Header, Keep, Revision};
use crate::model::Request;
use crate::read::{self, Chat, Pick, Progress};
use crate::source::{self, Source, Staleness};
use crate::{edit, project, wire};

/// What replay keeps between requests. Until it is used, that is nothing.
pub struct Replay {
    forks: Forks,
    staleness: Staleness,
}

/// Which turn to make a fork of.
pub struct Opening<'a> {
    pub workspace: &'a Path,
    pub file: PathBuf,
    pub pick: Pick<'a>,
    /// Whether to drop the edits of an earlier fork of that turn.
    pub fresh: bool,
    pub page: Option<BubblePage>,
}

pub fn turns(file: &Path, progress: Progress<'_>) -> Result<TurnList> {
    Ok(Chat::of_file(file, progress)?.turns()?.into())
}

impl Replay {
    pub fn new(state_dir: &Path) -> Self {
        Self { forks: Forks::new(state_dir), staleness: Staleness::new() }
    }

    pub fn open(
        &self,
        opening: Opening<'_>,
        keep: Keep,
        progress: Progress<'_>,
    ) -> Result<Timeline> {
        let Opening { workspace, file, pick, fresh, page } = opening;
        let state = source::state(&file);
        let mut turn = Chat::of_file(&file, progress)?.request(pick)?;
        if turn.survivors().next().is_none() {
            return Err(read::nothing("every section is deleted"));
        }
        let (workspace, file) = (workspace.display().to_string(), file.display().to_string());
        let source = Source { workspace, file, state, fingerprint: turn.fingerprint() };
        let mut dropped = None;
        let fork = self.forks.replace(turn.origin.fork_id(), keep, |old| {
            let old = match old {
                Err(error) if fresh && error.kind == ErrorKind::Store => None,
                other => other?,
            };
            if let Some(old) = old.as_ref().filter(|_| !fresh) {
                dropped = edit::carry_over(&old.current.request, &mut turn);
            }
            Ok(Fork::after(old, Revision { source, request: turn }))
        })?;
        let mut timeline = project::timeline(fork.header().info(false), shown(&fork)?, page);
        timeline.warnings.extend(wire::warnings(dropped));
        Ok(logged("open", timeline))
    }

    pub fn show(&self, request: &ShowFork, progress: Progress<'_>) -> Result<Timeline> {
        let fork = self.forks.get(&request.fork)?;
        let info = self.info(&fork, progress);
        Ok(logged("show", project::timeline(info, shown(&fork)?, request.page.clone())))
    }

    /// How many forks a workspace has.
    pub fn count(&self, workspace: &Path) -> Result<usize> {
        let filter = Filter { workspace: Some(workspace.display().to_string()), session: None };
        Ok(self.forks.list(&filter)?.0.len())
    }

    pub fn list(
        &self,
        workspace: Option<&Path>,
        session: Option<String>,
        progress: Progress<'_>,
    ) -> Result<ForkList> {
        let workspace = workspace.map(|root| root.display().to_string());
        let (mut headers, notes) = self.forks.list(&Filter { workspace, session })?;
        headers.sort_by(|a, b| a.source.file.cmp(&b.source.file));
        let mut check = self.staleness.check(progress);
        let checked = |header: Header| (check.is_stale(&header.source, &header.origin), header);
        let mut forks: Vec<_> = headers.into_iter().map(checked).collect();
        forks.sort_by_key(|(_, header)| std::cmp::Reverse(header.updated_at));
        let forks = forks.iter().map(|(stale, header)| header.info(*stale)).collect();
        Ok(ForkList { forks, warnings: wire::warnings(notes) })
    }

    pub fn edit(
        &self,
        request: &EditSection,
        keep: Keep,
        progress: Progress<'_>,
    ) -> Result<Timeline> {
        let fork = self.forks.update(&request.fork, keep, |old| {
            if request.version.is_some_and(|version| version != old.version) {
                return Err(Error::new(
                    ErrorKind::Refused,
                    "the fork has changed since it was read",
                )
                .hint("Look at it again, and repeat the edit."));
            }
            let mut edited = old.current.clone();
            edit::apply(&mut edited.request, request)?;
            Ok(Fork::after(Some(old), edited))
        })?;
        let info = self.info(&fork, progress);
        Ok(logged("edit", project::timeline(info, &fork.current.request, request.page.clone())))
    }

    pub fn undo(&self, request: &UndoFork, keep: Keep, progress: Progress<'_>) -> Result<Timeline> {
        let fork = self.forks.update(&request.fork, keep, Fork::undone)?;
        let info = self.info(&fork, progress);
        Ok(logged("undo", project::timeline(info, &fork.current.request, request.page.clone())))
    }

    pub fn diff(&self, request: &DiffSection) -> Result<SectionDiff> {
        let turn = self.forks.get(&request.fork)?.current.request;
        Ok(project::diff(turn.dialect, &turn.sections[edit::find(&turn, &request.section)?]))
    }

    pub fn payload(&self, fork: &str, progress: Progress<'_>) -> Result<Payload> {
        let fork = self.forks.get(fork)?;
        let no_bubbles = BubblePage { offset: None, limit: Some(0) };
        let timeline =
            project::timeline(self.info(&fork, progress), shown(&fork)?, Some(no_bubbles));
        Ok(Payload { payload: fork.current.request.payload(), warnings: timeline.warnings })
    }

    pub fn remove(&self, fork: &str) -> Result<ForkInfo> {
        self.forks.remove(fork)
    }

    /// Checks the fork files and their index, and with `repair` rebuilds an index that is wrong.
    pub fn check_forks(&self, repair: bool) -> Result<ForkHealth> {
        self.forks.check(repair)
    }

    fn info(&self, fork: &Fork, progress: Progress<'_>) -> ForkInfo {
        let header = fork.header();
        header.info(self.staleness.check(progress).is_stale(&header.source, &header.origin))
    }
}

/// A fork's request, unless nothing is left of it.
fn shown(fork: &Fork) -> Result<&Request> {
    let request = &fork.current.request;
    request.survivors().next().map(|_| request).ok_or_else(|| {
        let id = request.origin.fork_id();
        read::nothing("every section is deleted")
            .hint(format!("`debriefctl replay edit {id} 1 --restore` brings back the first."))
    })
}

/// Logs that a replay took place: its ids and counts, and none of its text.
fn logged(action: &str, timeline: Timeline) -> Timeline {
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
    if timeline.payload_hash.zip(timeline.last_logged_hash).is_some_and(|(own, last)| own != last) {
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
