//! What the daemon does at each moment of an agent's session.

mod feedback;
mod handback;
pub(super) mod last_run;
mod walkthrough;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use debrief_model::dating::{FileTime, SECOND};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::Change;
use debrief_model::path::RelPath;
use debrief_model::trace::layout::{self, DEBRIEF};
use debrief_proto::agent::{Feedback, Hook, HookEvent};
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use debrief_system::paths::Canonical;
use debrief_system::platform::{self, Stamp};
use parking_lot::Mutex;

use super::{Call, Daemon, session, turns};
use crate::capture::Workspace;
use crate::config::REVIEW_ASK_FOR_WALKTHROUGH;
use feedback::Report;

/// How long a turn is taken to have lasted if its start was not seen.
const UNSEEN_TURN: FileTime = 60 * SECOND;
/// A session that is killed sends no word of its end.
const FORGET_AFTER: FileTime = 7 * 24 * 3600 * SECOND;
/// Once feedback is this long, what remains waits for the next hook.
const FEEDBACK_LIMIT: usize = 2_000;
/// The bytes of a whole answer. Agents cut one at about 10,000.
const ANSWER_LIMIT: usize = 9_000;

/// An agent, its id for a session, and a workspace's root.
type Session = (String, Option<String>, PathBuf);

/// When the present turn of each session began.
#[derive(Default)]
pub(super) struct TurnStarts(Mutex<HashMap<Session, FileTime>>);

pub(crate) fn hook(call: &Call<'_>, request: Hook) -> Result<Feedback> {
    let (daemon, hook, mut said) = (call.daemon, &request, Vec::new());
    for (workspace, path) in hook
        .files
        .iter()
        .filter_map(|file| locate(daemon, hook, file).transpose())
        .collect::<Result<Vec<_>>>()?
    {
        let _editing = workspace.editing();
        match workspace.witnessed_view(&path) {
            Ok(view) => report_on(&workspace, &view, hook, &mut said),
            Err(error) if error.kind == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    let mut receipt = None;
    if hook.files.is_empty() {
        let workspace = open(daemon, hook, &hook.workspace)?;
        if hook.event != HookEvent::SessionEnd {
            workspace.date_sources();
        }
        if hook.event == HookEvent::OtherWrite {
            return Ok(Feedback::default());
        }
        if hook.event != HookEvent::AfterWrite {
            turns::at_hook(daemon, &workspace, hook);
            last_run::note(&daemon.state_dir, &workspace.root, &hook.agent);
        }
        let since = turn_start(daemon, hook, &workspace);
        match hook.event {
            HookEvent::SessionStart => daemon.workspaces.finish(&workspace),
            // The prompt waits for this hook, and the turn has written nothing yet.
            HookEvent::TurnStart => {}
            _ => report_on_recent(daemon, &workspace, hook, since, &mut said),
        }
        receipt = pass_on_review(call, &workspace, hook, &mut said);
    }
    Ok(Feedback { feedback: (!said.is_empty()).then(|| said.join("\n\n")), receipt })
}

/// Reports on the traces that this session may have written since its turn began.
fn report_on_recent(
    daemon: &Daemon,
    workspace: &Workspace,
    hook: &Hook,
    since: FileTime,
    said: &mut Vec<String>,
) {
    match hook.event {
        HookEvent::AfterWrite => workspace.rescan(),
        _ => daemon.workspaces.finish(workspace),
    }
    let is_recent = |path: &RelPath| {
        Stamp::at(&path.unchecked(&workspace.root)).is_some_and(|stamp| stamp.modified >= since)
    };
    for path in workspace.traces().into_iter().take_while(is_recent) {
        let _editing = workspace.editing();
        // A trace that cannot be read is reported by `status`, and may be anyone's.
        if let Some(view) =
            workspace.view(&path).ok().filter(|view| session::may_claim(view, hook, since))
        {
            report_on(workspace, &view, hook, said);
        }
    }
}

/// Adds what the reviewer has for this session, and gives its receipt. A failure only leaves it queued.
fn pass_on_review(
    call: &Call<'_>,
    workspace: &Workspace,
    hook: &Hook,
    said: &mut Vec<String>,
) -> Option<String> {
    let is_between_work =
        matches!(hook.event, HookEvent::SessionStart | HookEvent::TurnStart | HookEvent::TurnEnd);
    if !hook.takes_review || hook.quiet || !is_between_work {
        return None;
    }
    let (context, log) = (workspace.context(), |error: &Error| tracing::warn!(%error, "at a hook"));
    if hook.event == HookEvent::SessionStart {
        said.extend(handback::reminder(&context));
    }
    let room = ANSWER_LIMIT.saturating_sub(said.iter().map(String::len).sum());
    if let Ok(Some((text, receipt))) = handback::offer(call, workspace, hook, room).inspect_err(log)
    {
        said.push(text);
        return Some(receipt);
    }
    if hook.event == HookEvent::TurnEnd
        && context.repository.is_some()
        && call.daemon.config.is_on(&REVIEW_ASK_FOR_WALKTHROUGH)
    {
        said.extend(walkthrough::ask(call, &context, hook).inspect_err(log).ok().flatten());
    }
    None
}

/// A write may have made its workspace, in a subfolder or a new worktree where no session started.
/// The birth of `.debrief/` then stands for a first scan, if nothing else has come with the trace.
fn open(daemon: &Daemon, hook: &Hook, folder: &str) -> Result<Arc<Workspace>> {
    let just_made = |root: &Path| {
        let born = Stamp::at(&root.join(DEBRIEF))?.born?;
        let is_new = platform::is_recent(born, Duration::from_nanos(UNSEEN_TURN.unsigned_abs()));
        (is_new && trace_files::all(root).len() == 1).then_some(born)
    };
    let opened = match hook.event {
        HookEvent::AfterWrite => daemon.workspaces.open_knowing(folder, just_made),
        _ => daemon.workspaces.open(folder),
    };
    Ok(opened?.workspace)
}

/// The trace that a written file is, in the workspace that it is in. That may be another worktree.
fn locate(daemon: &Daemon, hook: &Hook, file: &str) -> Result<Option<(Arc<Workspace>, RelPath)>> {
    let Ok(file) = Path::new(&hook.workspace).join(file).canonical() else {
        return Ok(None);
    };
    let Some(root) =
        file.ancestors().filter(|folder| folder.ends_with(DEBRIEF)).find_map(Path::parent)
    else {
        return Ok(None);
    };
    let workspace = open(daemon, hook, &root.to_string_lossy())?;
    let path = RelPath::below(&workspace.root, &file)
        .filter(|path| layout::is_managed(path) && layout::is_trace_name(path.file_name()));
    Ok(path.map(|path| (workspace, path)))
}

/// Gives the start of the turn that the hook is in, and notes the start of the next.
fn turn_start(daemon: &Daemon, hook: &Hook, workspace: &Workspace) -> FileTime {
    let now = platform::file_clock(&daemon.state_dir).unwrap_or(FileTime::MAX);
    let key = (hook.agent.clone(), hook.session.clone(), workspace.root.clone());
    let mut turn_starts = daemon.turn_starts.0.lock();
    turn_starts.retain(|_, start| now - *start < FORGET_AFTER);
    let known = turn_starts.get(&key).copied();
    match hook.event {
        // Agents start a session again when they compact their context, in the middle of a turn.
        // What was not said of an interrupted turn is still to be said after the next prompt.
        HookEvent::SessionStart | HookEvent::TurnStart => {
            turn_starts.insert(key, known.unwrap_or(now))
        }
        // What could not be said now is still this session's to hear.
        HookEvent::TurnEnd if !hook.quiet => turn_starts.insert(key, now),
        HookEvent::SessionEnd => turn_starts.remove(&key),
        _ => None,
    };
    known.unwrap_or(now - UNSEEN_TURN)
}

/// Records the session with a trace, and adds what its agent has not yet heard.
fn report_on(workspace: &Workspace, view: &TraceView, hook: &Hook, said: &mut Vec<String>) {
    let is_write = hook.event == HookEvent::AfterWrite;
    let has_room = said.iter().map(String::len).sum::<usize>() < FEEDBACK_LIMIT;
    let mut report = Report::new(view, Path::new(&hook.workspace));
    if has_room && !hook.quiet && hook.event != HookEvent::SessionEnd {
        report.faults();
        // A turn is not prolonged for these.
        if is_write {
            report.first_lines();
        }
    }
    let (text, told) = report.finish();
    said.extend(text);
    let records: Vec<_> = session::claim(view, hook, is_write).into_iter().chain(told).collect();
    if !records.is_empty() {
        // A store that cannot be written keeps these in memory, and is one of the faults.
        let _ = workspace.amend(view, Change::of(records));
    }
    // The agent's next command may commit the trace. `status` says if this has to wait.
    workspace.write_fingerprints(&view.path);
}
