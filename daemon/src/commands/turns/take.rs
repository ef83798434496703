//! Taking a checkpoint, at a hook or by hand, and storing the entries that it ends.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use debrief_model::checkpoint::Checkpoint;
use debrief_model::dating::FileTime;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::turn::{self, Author, Event, Moment, Timeline, Turn};
use debrief_model::warning::{Code, Warning};
use debrief_proto::agent::{Hook, HookEvent};
use debrief_proto::event::ReviewPart;
use debrief_proto::turn::{CheckpointTaken, TakeCheckpoint};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::store::Batch;
use debrief_repo::trace_files;
use debrief_system::platform::Stamp;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::difference::Present;
use crate::capture::Workspace;
use crate::commands::{Call, Daemon, review};
use crate::config::{TURNS_ENABLED, TURNS_PROMPTS};
use crate::wire::ToWire;

/// The agent of a checkpoint that was taken by hand, unless another is named.
const BY_HAND: &str = "manual";
const AGENT_NAME_LIMIT: usize = 64;

/// A store's folder, and a worktree's name.
type WorktreeKey = (PathBuf, String);

/// What the daemon remembers of turns. The store has the rest.
#[derive(Default)]
pub(in crate::commands) struct Turns {
    /// Each is held from the reading of a worktree's timeline to its writing.
    locks: Mutex<HashMap<WorktreeKey, Weak<Mutex<()>>>>,
    /// Why a worktree's last checkpoint was not stored.
    failures: Mutex<HashMap<WorktreeKey, Error>>,
    /// By agent and session, the workspace in which a turn is open.
    open: Mutex<HashMap<(String, String), Weak<Workspace>>>,
}

struct Occasion {
    author: Author,
    event: Event,
    /// When the agent goes on without waiting.
    deadline: Option<Timestamp>,
}

/// A checkpoint that is durable, with the entries that it ended.
type Stored = (Checkpoint, Vec<(u64, Turn)>);

impl Turns {
    /// Says so if the last checkpoint of a worktree failed.
    pub(in crate::commands) fn warning(&self, context: &WorkspaceContext) -> Option<Warning> {
        let error = self.failures.lock().get(&key(context))?.with_hint_appended();
        let message = format!(
            "The last checkpoint was not stored, so its changes will join a later entry: {error}"
        );
        Some(Warning::new(Code::NotDurable, message))
    }

    /// For when its cause has been repaired.
    pub(in crate::commands) fn forget_failure(&self, context: &WorkspaceContext) {
        self.failures.lock().remove(&key(context));
    }

    fn lock_of(&self, context: &WorkspaceContext) -> Arc<Mutex<()>> {
        let mut locks = self.locks.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let known = locks.entry(key(context)).or_default();
        known.upgrade().unwrap_or_else(|| {
            let lock = Arc::default();
            *known = Arc::downgrade(&lock);
            lock
        })
    }

    /// Gives the workspace in which the session's turn began, and notes where its next does.
    fn follow(&self, hook: &Hook, workspace: &Arc<Workspace>) -> Option<Arc<Workspace>> {
        let (session, mut open) = ((hook.agent.clone(), hook.session.clone()?), self.open.lock());
        open.retain(|_, workspace| workspace.strong_count() > 0);
        match hook.event {
            HookEvent::TurnStart => open.insert(session, Arc::downgrade(workspace)).and(None),
            HookEvent::TurnEnd | HookEvent::SessionEnd => open.remove(&session)?.upgrade(),
            _ => None,
        }
    }
}

/// Takes the checkpoint that a hook calls for. No failure reaches the agent.
pub(in crate::commands) fn at_hook(daemon: &Daemon, workspace: &Arc<Workspace>, hook: &Hook) {
    let event = match hook.event {
        HookEvent::SessionStart => Event::SessionStart,
        HookEvent::TurnStart => Event::Prompt,
        HookEvent::TurnEnd => {
            Event::Stop { is_continued: hook.continued, is_interrupted: hook.interrupted }
        }
        HookEvent::SessionEnd => Event::SessionEnd,
        _ => return,
    };
    if !daemon.config.is_on(&TURNS_ENABLED) {
        return;
    }
    let author = Author {
        agent: hook.agent.clone(),
        session: hook.session.clone(),
        prompt: kept_of(daemon, hook.prompt.as_deref()),
        transcript: hook.transcript.clone(),
    };
    let deadline = hook.deadline.and_then(|time| Timestamp::from_millisecond(time).ok());
    let occasion = Occasion { author, event, deadline };
    // An agent may have moved to another worktree in mid-turn.
    let first = daemon.turns.follow(hook, workspace);
    let first = first.filter(|it| !it.context().shares_worktree_with(&workspace.context()));
    for workspace in first.iter().chain([workspace]) {
        if workspace.context().repository.is_some()
            && let Err(error) = take(daemon, workspace, &occasion)
        {
            tracing::error!(%error, root = ?workspace.root, "a checkpoint was not stored");
        }
    }
}

pub(crate) fn by_hand(call: &Call<'_>, request: TakeCheckpoint) -> Result<CheckpointTaken> {
    let (daemon, workspace) = (call.daemon, call.open(&request.workspace)?.workspace);
    if daemon.config.value(&TURNS_ENABLED)? != true {
        return Err(Error::new(ErrorKind::Disabled, "checkpoints are turned off")
            .hint("Run `debriefctl config set turns.enabled true`."));
    }
    let agent = request.agent.unwrap_or_else(|| BY_HAND.to_owned());
    if !(1..=AGENT_NAME_LIMIT).contains(&agent.trim().chars().count()) {
        let cause = format!("an agent's name has 1 to {AGENT_NAME_LIMIT} characters");
        return Err(Error::new(ErrorKind::InvalidRequest, cause));
    }
    let prompt = kept_of(daemon, request.prompt.as_deref());
    let author = Author { agent: agent.trim().to_owned(), session: None, prompt, transcript: None };
    let event = if request.start { Event::Prompt } else { Event::ByHand };
    let stored = take(daemon, &workspace, &Occasion { author, event, deadline: None })?;
    let (checkpoint, entries) = stored.unwrap_or_default();
    let describe = super::list::describer(daemon);
    Ok(CheckpointTaken {
        checkpoint: checkpoint.id().to_string(),
        turns: entries.into_iter().filter(|(_, it)| !it.changes.is_empty()).map(describe).collect(),
        warnings: checkpoint.left_out_warning().into_iter().map(ToWire::to_wire).collect(),
    })
}

fn kept_of(daemon: &Daemon, prompt: Option<&str>) -> Option<String> {
    turn::first_line(prompt?).filter(|_| daemon.config.is_on(&TURNS_PROMPTS))
}

/// After a failure the timeline is as it was, so the next checkpoint covers this one's changes.
fn take(daemon: &Daemon, workspace: &Workspace, occasion: &Occasion) -> Result<Option<Stored>> {
    let context = workspace.context();
    let checkpoints = daemon.checkpoints(&context)?;
    let lock = daemon.turns.lock_of(&context);
    let _lock = lock.lock();
    let store = || -> Result<Option<Stored>> {
        let mut timeline = super::timeline(&context)?;
        if !timeline.needs_checkpoint(&occasion.author, occasion.event) {
            return Ok(None);
        }
        let time = Timestamp::now();
        let checkpoint = checkpoints.take()?.checkpoint;
        let is_late = occasion.deadline.is_some_and(|deadline| Timestamp::now() > deadline);
        let (head_log, traces) = (checkpoints.git().head_log(), dated_traces(workspace));
        let newest_trace = traces.iter().map(|(_, written)| *written).max().unwrap_or_default();
        let now = Moment { checkpoint, time, is_late, newest_trace, head_moves: head_log.len() };
        let present =
            Present { checkpoints: &checkpoints, now: &now, head_log: &head_log, traces: &traces };
        let written: Vec<_> =
            timeline.last.iter().flat_map(|last| present.traces_since(last)).cloned().collect();
        let since = |start: &Moment, is_agents| present.since(start, is_agents);
        let entries =
            timeline.advance(occasion.author.clone(), occasion.event, now.clone(), &since)?;

        // An entry counts once the timeline has its number, so a kill between the two loses nothing.
        let put = |batch: Batch, (number, turn): &(u64, Turn)| batch.put(&number.to_string(), turn);
        checkpoints
            .save(entries.iter().fold(Batch::default(), put).put(Timeline::NAME, &timeline))?;
        let noted =
            review::note_checkpoint(daemon, &context, &checkpoints, &now.checkpoint, &written);
        if let Err(error) = noted {
            tracing::error!(%error, root = ?workspace.root, "a review's base was not stored");
        }
        Ok(Some((now.checkpoint, entries)))
    };
    let stored = store().inspect_err(|error| {
        daemon.turns.failures.lock().insert(key(&context), error.clone());
    })?;
    daemon.turns.failures.lock().remove(&key(&context));
    if let Some((_, entries)) = stored.as_ref().filter(|(_, entries)| !entries.is_empty()) {
        let names = entries.iter().map(|(number, _)| number.to_string()).collect();
        daemon.announce(&context, ReviewPart::Files, names);
    }
    daemon.expiry.request(&context);
    Ok(stored)
}

/// Each trace with when it was written, which is never later than when its file last changed.
fn dated_traces(workspace: &Workspace) -> Vec<(RelPath, FileTime)> {
    let traces = trace_files::all(&workspace.root).into_iter();
    traces
        .filter_map(|path| {
            let stamp = Stamp::at(&path.unchecked(&workspace.root))?;
            Some((path, stamp.modified.min(stamp.changed)))
        })
        .collect()
}

fn key(context: &WorkspaceContext) -> WorktreeKey {
    (context.store.folder.path.clone(), context.scope.worktree.clone())
}
