//! Threads as clients are told of them.

use std::collections::HashSet;

use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::thread::{Author, Message, State, Thread};
use debrief_model::trace::layout;
use debrief_model::warning::{Code, Warning};
use debrief_proto::agent::{self, Excerpt};
use debrief_proto::resolve::Confidence;
use debrief_proto::thread as wire;
use debrief_repo::resolve::Resolver;

use super::{field, store};
use crate::capture::Workspace;
use crate::commands::{Daemon, excerpt};
use crate::wire::ToWire;

#[derive(Default)]
pub(in crate::commands) struct Listed {
    pub(in crate::commands) threads: Vec<(Thread, agent::Thread)>,
    pub(in crate::commands) warnings: Vec<Warning>,
}

/// The threads that are `wanted`, of one trace or of the whole worktree.
pub(in crate::commands) fn list(
    daemon: &Daemon,
    workspace: &Workspace,
    trace: Option<RelPath>,
    wanted: impl Fn(&Thread) -> bool,
) -> Result<Listed> {
    let (mut listed, mut seen) = (Listed::default(), HashSet::new());
    let editing = workspace.editing();
    workspace.catch_up();
    let context = workspace.context();
    let stored = store::all(&context)?;
    for path in trace.clone().map_or_else(|| workspace.traces(), |trace| vec![trace]) {
        let view = match workspace.view(&path) {
            Ok(view) => field::with_comments(workspace, view)?,
            Err(error) if trace.is_some() => return Err(error),
            Err(error) => {
                let message = format!("{path} may have comments too: {error}.");
                listed.warnings.push(Warning::new(Code::Unreadable, message));
                continue;
            }
        };
        let resolver = Resolver::new(&view);
        for own in stored.on_trace(&context.scope.workspace, &view) {
            if seen.insert(own.thread.name.clone()) && wanted(&own.thread) {
                let step = own.event.map(|event| view.file.address(event));
                let described = thread(&own.thread, step, &resolver);
                listed.threads.push((own.thread, described));
            }
        }
    }
    drop(editing);
    let rest = stored.iter().filter(|thread| trace.is_none() && !seen.contains(&thread.name));
    let resolver = Resolver::without_trace(&context);
    for own in rest.filter(|thread| wanted(thread)) {
        let is_here = own.workspace == context.scope.workspace;
        let described = if is_here { thread(own, None, &resolver) } else { one(daemon, workspace, own)? };
        listed.threads.push((own.clone(), described));
    }
    Ok(listed)
}

/// Any thread of the worktree, for a client in `workspace`.
pub(in crate::commands) fn one(
    daemon: &Daemon,
    workspace: &Workspace,
    own: &Thread,
) -> Result<agent::Thread> {
    let (context, mut step, mut own) = (workspace.context(), None, own.clone());
    if let Some((_, view)) = store::trace_of(daemon, &context, &own)
        && let Some(placed) = field::placed(&view, &own)?
    {
        (step, own.step) = (placed.event.map(|event| view.file.address(event)), placed.thread.step);
    }
    let own = &own;
    let root = store::root_of(&context, own);
    if root == context.root {
        return Ok(thread(own, step, &Resolver::without_trace(&context)));
    }
    let described = thread(own, step, &Resolver::without_trace(&daemon.workspaces.context(&root)));
    let trace = own.step.as_ref().map(|step| step.trace.unchecked(&root).display().to_string());
    Ok(agent::Thread { trace: trace.unwrap_or_default(), ..described })
}

/// `step` is what its step is called now. `resolver` reads the workspace that its paths are in.
pub(in crate::commands) fn thread(
    thread: &Thread,
    step: Option<String>,
    resolver: &Resolver<'_>,
) -> agent::Thread {
    let mut texts = thread.messages.iter().map(|message| message.text.clone());
    let mut described = agent::Thread {
        id: thread.id().to_owned(),
        thread: thread.name.clone(),
        step,
        text: texts.next().unwrap_or_default(),
        replies: texts.collect(),
        done: thread.is_done(),
        messages: thread.messages.clone().to_wire(),
        state: thread.state().to_wire(),
        ..agent::Thread::default()
    };
    if let Some(step) = &thread.step {
        (described.name, described.trace) = (layout::name(&step.trace), step.trace.to_string());
        (described.title, described.narration) = (step.title.clone(), step.narration.clone());
    }
    let Some(code) = &thread.code else { return described };
    let Some(shown) = code.show(resolver) else {
        let (path, confidence) = (code.name().to_owned(), Confidence::Exact);
        let code = Some(Excerpt { path, confidence, ..Excerpt::default() });
        return agent::Thread { code, ..described };
    };
    agent::Thread {
        in_text: shown.then.known_text().map(|text| text.id().to_string()),
        code: Some(excerpt::with_remark(&shown.then, shown.remark)),
        place: shown.place.to_wire(),
        now: shown.now.map(|now| excerpt::with_remark(&now, None)),
        ..described
    }
}

impl ToWire for Message {
    type Wire = wire::Message;

    fn to_wire(self) -> Self::Wire {
        let author = match self.author {
            Author::Reviewer => wire::Author::Reviewer,
            Author::Agent => wire::Author::Agent,
        };
        wire::Message { author, text: self.text, time: self.time.map(|time| time.to_string()) }
    }
}

impl ToWire for State {
    type Wire = wire::ThreadState;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::Draft => Self::Wire::Draft,
            Self::Queued => Self::Wire::Queued,
            Self::Delivered => Self::Wire::Delivered,
            Self::Answered => Self::Wire::Answered,
            Self::Done => Self::Wire::Done,
            Self::Open => Self::Wire::Open,
        }
    }
}
