//! Ending a round, and giving it to an agent that waits for it.

use std::time::{Duration, Instant};

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::text::NewTexts;
use debrief_model::thread::{Handback, Round, Stage, State, Threads, Verdict};
use debrief_model::words::count;
use debrief_proto::Done;
use debrief_proto::thread::{self as wire, ConfirmHandback, GetRound, SendReview, WaitForReview};
use debrief_repo::context::WorkspaceContext;

use super::{checked_once, describe, field, store, subject};
use crate::capture::Workspace;
use crate::commands::{Call, Daemon, review};
use crate::wire::ToWire;

/// How often a wait looks for a caller that has left, and for offers that have lapsed.
const WAIT_CHECK: Duration = Duration::from_millis(500);

pub(crate) fn send(call: &Call<'_>, request: SendReview) -> Result<wire::Round> {
    let (daemon, context) = (call.daemon, call.open(&request.workspace)?.workspace.context());
    let once = checked_once(request.once.as_deref())?;
    let is_repeat = |threads: &Threads| {
        once.is_some() && threads.round.as_ref().is_some_and(|last| last.once.as_deref() == once)
    };
    if is_repeat(&store::open(&context)?) {
        return describe_round(daemon, &context);
    }
    let mut checkpoint = None;
    // Changes can be requested outside git, where there are only comments.
    if request.approve || context.repository.is_some() {
        let checkpoints = daemon.checkpoints(&context)?;
        let (named, reader) = (request.checkpoint.as_deref(), request.reader.as_deref());
        let files = match subject::shown(&context, &checkpoints, named, reader)? {
            Some(shown) => shown,
            None => checkpoints.take()?.checkpoint,
        };
        checkpoint = Some(checkpoints.keep(&files)?);
        if request.approve {
            review::approve(daemon, &context, &files)?;
        }
    }
    let verdict = if request.approve { Verdict::Approved } else { Verdict::Changes };
    let sent = store::update(daemon, &context, NewTexts::default(), |threads| {
        if !is_repeat(threads) {
            threads.send(verdict, checkpoint, once);
        }
        Ok(threads.undelivered())
    })?;
    for thread in &sent.threads {
        // The store has it. A trace that cannot be written only lacks the field.
        let _ = field::fill(daemon, &context, thread);
    }
    describe_round(daemon, &context)
}

pub(crate) fn round(call: &Call<'_>, request: GetRound) -> Result<wire::Round> {
    describe_round(call.daemon, &call.open(&request.workspace)?.workspace.context())
}

pub(crate) fn wait(call: &Call<'_>, request: WaitForReview) -> Result<wire::Handback> {
    let workspace = call.open(&request.workspace)?.workspace;
    if request.timeout.is_some_and(|seconds| seconds < 0.0) {
        return Err(Error::new(ErrorKind::BadInput, "the timeout is negative"));
    }
    let timeout = request.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let end = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut waiting = call.daemon.offers.start_waiting(call, &workspace.context());
    while !(call.has_left)() {
        if let Some(handback) = take(call, &workspace)? {
            return Ok(handback);
        }
        let left = end.map_or(WAIT_CHECK, |end| end.saturating_duration_since(Instant::now()));
        if left.is_zero() {
            break;
        }
        if !waiting.sleep(left.min(WAIT_CHECK)) {
            return Err(Error::new(ErrorKind::Refused, "the daemon is stopping")
                .hint("Wait again: whatever is sent stays queued."));
        }
    }
    Ok(wire::Handback::default())
}

pub(crate) fn confirm(call: &Call<'_>, request: ConfirmHandback) -> Result<Done> {
    let (daemon, context) = (call.daemon, call.open(&request.workspace)?.workspace.context());
    let handback = daemon.offers.offered(call, &context, &request.receipt).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "that receipt was not given on this connection, or has lapsed")
            .hint("What it stood for will be offered again.")
    })?;
    store::update(daemon, &context, NewTexts::default(), |threads| {
        threads.note_delivered(&handback);
        Ok(())
    })?;
    daemon.offers.forget(&request.receipt);
    Ok(Done {})
}

/// What an agent can be given now. An approval of other files than the present ones is not.
pub(in crate::commands) fn available(
    daemon: &Daemon,
    context: &WorkspaceContext,
) -> Result<Handback> {
    let mut handback = daemon.offers.available(context)?;
    if let Some(round) = &handback.round
        && is_void(daemon, context, round)?
    {
        handback.round = None;
    }
    Ok(handback)
}

fn take(call: &Call<'_>, workspace: &Workspace) -> Result<Option<wire::Handback>> {
    let (daemon, context) = (call.daemon, workspace.context());
    let handback = available(daemon, &context)?;
    if handback.is_empty() {
        return Ok(None);
    }
    let comments = handback.threads.iter().map(|thread| describe::one(daemon, workspace, thread));
    let (comments, round) = (comments.collect::<Result<_>>()?, handback.round.as_ref());
    let verdict = Some(round.map_or(Verdict::Changes, |round| round.verdict)).to_wire();
    let checkpoint = round.and_then(|round| Some(round.checkpoint?.to_string()));
    let receipt = daemon.offers.offer(call, &context, handback)?;
    Ok(receipt.is_some().then_some(wire::Handback { verdict, checkpoint, comments, receipt }))
}

/// Whether the round is an approval of other files than the present ones. Once so, it stays so.
fn is_void(daemon: &Daemon, context: &WorkspaceContext, round: &Round) -> Result<bool> {
    let approved = round.checkpoint.filter(|_| round.verdict == Verdict::Approved && !round.void);
    let Some(approved) = approved else { return Ok(round.void) };
    let checkpoints = daemon.checkpoints(context)?;
    // A commit of the same files is another checkpoint, and no change.
    if let Some(approved) = checkpoints.kept(approved)?
        && checkpoints.compare(&approved, &checkpoints.take()?.checkpoint, 0)?.changes.is_empty()
    {
        return Ok(false);
    }
    // If that cannot be stored, it is found again the next time.
    let _ = store::update(daemon, context, NewTexts::default(), |threads| {
        let same = threads.round.iter_mut().filter(|last| last.number == round.number);
        same.for_each(|last| last.void = true);
        Ok(())
    });
    Ok(true)
}

fn describe_round(daemon: &Daemon, context: &WorkspaceContext) -> Result<wire::Round> {
    let mut threads = store::all(context)?;
    if let Some(round) = &mut threads.round {
        round.void = is_void(daemon, context, round)?;
    }
    let (round, state) = (threads.round.as_ref(), threads.round_state());
    let drafts = threads.iter().filter(|thread| thread.has(Stage::Draft)).count();
    let sent = round.map(|round| round.threads.clone()).unwrap_or_default();
    Ok(wire::Round {
        summary: summary(round, state, drafts, daemon.offers.is_awaited(context)),
        verdict: round.filter(|round| !round.void).map(|round| round.verdict).to_wire(),
        checkpoint: round.and_then(|round| Some(round.checkpoint?.to_string())),
        state: state.to_wire(),
        comments: sent.len(),
        threads: sent,
        drafts,
    })
}

fn summary(round: Option<&Round>, state: Option<State>, drafts: usize, is_awaited: bool) -> String {
    let sent = round.map(|round| {
        let with = match round.threads.len() {
            0 => String::new(),
            sent => format!(", with {}", count(sent, "comment")),
        };
        match round.verdict {
            _ if round.void => "The approval is void: the files have changed since.".to_owned(),
            Verdict::Approved => format!("Approved{with}."),
            Verdict::Changes => format!("Changes requested{with}."),
        }
    });
    let fate = state.map(|state| match state {
        State::Queued if is_awaited => "An agent is waiting for it.",
        State::Queued => "Queued: the agent gets it at its next prompt or stop.",
        State::Answered => "The agent has answered.",
        _ => "The agent has it.",
    });
    let unsent = (drafts > 0).then(|| format!("{} not sent yet.", count(drafts, "comment")));
    let parts: Vec<_> = [sent, fate.map(str::to_owned), unsent].into_iter().flatten().collect();
    if parts.is_empty() { "Nothing has been sent.".to_owned() } else { parts.join(" ") }
}

impl ToWire for Verdict {
    type Wire = wire::Verdict;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::Changes => Self::Wire::Changes,
            Self::Approved => Self::Wire::Approved,
        }
    }
}
