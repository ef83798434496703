//! `mcp`: the daemon's methods as tools for a model.
//!
//! Tools block the one thread, so steps that a model sends together are recorded in their order.
//! Only `review_wait` lets others run meanwhile.

mod delivery;
mod folder;
mod recordings;
mod roots;
mod worktree;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use debrief_proto::agent::{
    EndRecording, ListComments, RecordStep, RemoveStep, ReplyToComment, StartRecording,
};
use debrief_proto::resolve::{Mode, Range, Resolve};
use debrief_proto::share::{Check, Coverage, ListCandidates, Rebind};
use debrief_proto::thread::{Author, ConfirmHandback, ReplyToThread, WaitForReview};
use debrief_proto::trace::Risk;
use debrief_proto::{Error, ErrorKind, Request};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cli::traces::code;
use crate::cli::{Context, Outcome};
use crate::{Client, Home};
use delivery::{Confirming, Receipts};
use folder::Origin;
use recordings::Recordings;
use roots::SessionFolder;

/// How long the daemon may be silent before the model is told so.
const REPLY_TIMEOUT: Duration = Duration::from_secs(50);
/// How many seconds `review_wait` waits by default, and at most. Codex ends a call after 60.
const WAIT_SECONDS: f64 = 45.0;
const WAIT_LIMIT: f64 = 3600.0;
/// It asks the daemon for this long at a time, and sees in between whether it was cancelled.
const WAIT_SLICE: Duration = Duration::from_secs(1);
/// How many of a file's lines `resolve` gives.
const LINE_LIMIT: usize = 400;

pub(super) fn run(context: &Context) -> crate::Result<Outcome> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("cannot serve MCP: {cause}"))
    };
    let server = Server {
        home: context.home.clone(),
        dir: context.dir.clone(),
        recordings: Mutex::default(),
        receipts: Receipts::default(),
    };
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build().map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        let (input, output) = rmcp::transport::stdio();
        let (inner, receipts) = (AsyncRwTransport::new_server(input, output), server.receipts.clone());
        match server.serve(Confirming { inner, receipts }).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    runtime.shutdown_background();
    served.map(|()| Outcome::Done)
}

/// JSON for the model, or what went wrong in words that let it try again.
type Answer = Result<String, String>;

struct Server {
    home: Home,
    dir: PathBuf,
    recordings: Mutex<Recordings>,
    receipts: Receipts,
}

/// Declares a tool's arguments. A misspelt one is refused, since dropping it would change the step.
macro_rules! arguments {
    ($(struct $name:ident { $($fields:tt)* })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        struct $name {
            $($fields)*
            /// The project's absolute path. Give it if you work in another folder or worktree than
            /// the one that you were started in.
            workspace: Option<PathBuf>,
            /// Added by the `before-tool` hook, and not offered to the model.
            #[schemars(skip)]
            agent_folder: Option<PathBuf>,
            /// Added by `call_tool` where that hook has not run.
            #[schemars(skip)]
            session_folder: Option<PathBuf>,
        }

        impl From<&$name> for Origin {
            fn from(given: &$name) -> Self {
                Self {
                    workspace: given.workspace.clone(),
                    agent_folder: given.agent_folder.clone(),
                    session_folder: given.session_folder.clone(),
                }
            }
        }
    )*};
}

arguments! {
    struct StartArguments {
        /// A short kebab-case name for the walkthrough.
        name: String,
        /// What the whole walkthrough is about, like a commit's subject.
        title: Option<String>,
        /// Your product name.
        agent: Option<String>,
        /// Only for a walkthrough of committed code: the commit whose files the steps show.
        commit_sha: Option<String>,
    }

    struct StepArguments {
        /// The name given to record_start.
        trace: String,
        /// A few words for the list of steps.
        title: Option<String>,
        /// Two to four plain sentences: why this code is as it is.
        narration: Option<String>,
        /// The file to show, relative to the project. Leave it out for a step of words alone.
        #[serde(alias = "file", alias = "filePath")]
        path: Option<String>,
        /// The code to highlight, copied exactly from the file. Prefer this to line numbers.
        quote: Option<String>,
        /// The first line to highlight, from 1. Beside a quote that occurs several times, the line
        /// at which the intended match starts.
        start_line: Option<u32>,
        /// The last line to highlight, included.
        end_line: Option<u32>,
        /// For a diff of `path`, its old side, such as `git:HEAD:src/a.rs`.
        left: Option<String>,
        /// The diff's new side; by default the working file.
        right: Option<String>,
        /// What the reviewer should look at closely.
        risks: Option<Vec<RiskArgument>>,
        /// `sectionStart` or `sectionEnd` to group steps. Other types follow from the arguments.
        #[serde(rename = "type")]
        kind: Option<String>,
        /// The id of a step to replace, such as one whose code you have changed. Give its new
        /// `quote`. It keeps whatever you leave out, and its comments.
        replace: Option<String>,
        /// The id of a step to take out. Give nothing else but `trace`.
        remove: Option<String>,
    }

    struct EndArguments {
        /// The name given to record_start.
        trace: String,
        /// A new title for the whole walkthrough.
        title: Option<String>,
        /// A few lines of Markdown: what changed and why.
        summary: Option<String>,
    }

    struct CheckArguments {
        /// One trace's name; by default all.
        trace: Option<String>,
        /// Also report steps whose lines have changed since they were recorded.
        fresh: Option<bool>,
        /// With `fresh`, pass the lines that have only moved.
        #[serde(alias = "allow_moves")]
        allow_moves: Option<bool>,
    }

    struct CoverageArguments {
        /// The trace's name.
        trace: String,
        /// The git revision at which the work began.
        since: Option<String>,
    }

    struct ResolveArguments {
        /// The trace's name.
        trace: String,
        /// The step's id, or @N for the Nth event.
        step: String,
        /// Read the working file instead of the authored text.
        current: Option<bool>,
    }

    struct RebindArguments {
        /// The trace's name.
        trace: String,
        /// The step's id, or @N. With `follow`, leave it out for every step.
        step: Option<String>,
        /// Move steps to where their very lines now are, and list those whose lines have changed.
        follow: Option<bool>,
        /// `workspace` for the code as it is now, or another listed candidate. Leave it out to
        /// list the candidates and change nothing.
        to: Option<String>,
        /// The first line to highlight in that text, if the code has moved.
        start_line: Option<u32>,
        /// The last line to highlight, included.
        end_line: Option<u32>,
    }

    struct CommentsArguments {
        /// One trace's name; by default all.
        trace: Option<String>,
        /// Also list the comments that are done.
        all: Option<bool>,
    }

    struct WaitArguments {
        /// How many seconds to wait at most; by default 45.
        timeout: Option<f64>,
    }

    struct ReplyArguments {
        /// Only for a comment that is named by its `id`: its trace's name.
        trace: Option<String>,
        /// The comment's `thread`, such as t1.
        #[serde(alias = "thread")]
        comment: String,
        /// What you changed, or your question.
        text: Option<String>,
        /// True once the request is met. It closes the comment.
        done: Option<bool>,
    }
}

// Inlined, since not every model's API follows `$ref`.
#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct RiskArgument {
    /// security, breaking-change, migration or performance.
    category: String,
    /// The risk, in a few words.
    label: String,
}

#[tool_router]
impl Server {
    /// Start a walkthrough (a trace) of your changes, for the user to replay in review.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn record_start(&self, Parameters(given): Parameters<StartArguments>) -> Answer {
        let workspace = self.folder(&given)?;
        let StartArguments { name, title, agent, commit_sha, .. } = given;
        let start = StartRecording { workspace, name, title, agent, commit_sha };
        self.connected(|client| self.recordings().start(client, start)).map(compact)
    }

    /// Append a step to a walkthrough, or replace or remove one. The file is saved as it is now, so
    /// later edits do no harm. The result shows the lines that were highlighted.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn record_step(&self, Parameters(given): Parameters<StepArguments>) -> Answer {
        let sides = [&given.left, &given.right].into_iter().flatten();
        let sides = sides.filter(|side| !side.starts_with("git:"));
        let files = sides.map(|side| side.strip_prefix("workspace:").unwrap_or(side));
        let files: Vec<_> = given.path.as_deref().into_iter().chain(files).collect();
        let workspace = self.folder_with((&given).into(), &files)?;
        let risks = given.risks.into_iter().flatten();
        let (trace, remove) = (given.trace, given.remove.filter(|step| !step.is_empty()));
        let step = RecordStep {
            workspace: workspace.clone(),
            trace: trace.clone(),
            kind: given.kind,
            title: given.title.unwrap_or_default(),
            narration: given.narration.unwrap_or_default(),
            path: given.path,
            quote: given.quote,
            range: range(given.start_line, given.end_line)?,
            left: given.left,
            right: given.right,
            risks: risks.map(|RiskArgument { category, label }| Risk { category, label }).collect(),
            replace: given.replace.filter(|step| !step.is_empty()),
        };
        if let Some(removed) = remove {
            if step != (RecordStep { workspace, trace, ..RecordStep::default() }) {
                return Err("`remove` takes only `trace`; use `replace` to change a step".to_owned());
            }
            let RecordStep { workspace, trace, .. } = step;
            return self.relay(&RemoveStep { workspace, trace, step: removed });
        }
        let (recorded, note) = self.connected(|client| self.recordings().step(client, step))?;
        let mut answer = json!(recorded);
        answer["note"] = json!(note);
        Ok(compact(answer))
    }

    /// Finish a walkthrough, and save its summary. To share it, commit its whole folder. Debrief
    /// writes the `.fingerprints` file there: never edit it.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn record_end(&self, Parameters(given): Parameters<EndArguments>) -> Answer {
        let workspace = self.folder(&given)?;
        let end = EndRecording { workspace, trace: given.trace, title: given.title, summary: given.summary };
        self.connected(|client| self.recordings().end(client, end)).map(compact)
    }

    /// Find what would mislead a reader of a walkthrough: bad lines, wrong ranges, doubtful code.
    /// No findings means that all is well.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn check(&self, Parameters(given): Parameters<CheckArguments>) -> Answer {
        self.relay(&Check {
            workspace: self.folder(&given)?,
            traces: given.trace.into_iter().collect(),
            fresh: given.fresh.unwrap_or_default(),
            allow_moves: given.allow_moves.unwrap_or_default(),
        })
    }

    /// List the changed code that no step of a walkthrough mentions.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn coverage(&self, Parameters(given): Parameters<CoverageArguments>) -> Answer {
        let workspace = self.folder(&given)?;
        let CoverageArguments { trace, since, .. } = given;
        self.relay(&Coverage { workspace, trace, since })
    }

    /// Show the lines that a step highlights, as its author saw them, and how sure that is.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn resolve(&self, Parameters(given): Parameters<ResolveArguments>) -> Answer {
        let workspace = self.folder(&given)?;
        let ResolveArguments { trace, step, current, .. } = given;
        let mode = (current == Some(true)).then_some(Mode::Workspace);
        let file = self.call(&Resolve { workspace, trace, step, mode })?;
        let (first, last) =
            file.range.map_or((1, u32::MAX), |range| (range.start_line, range.end_line));
        let lines = code::known_lines(&file).filter(|(number, _)| (first..=last).contains(number));
        let mut lines = lines.map(|(_, text)| text);
        // A whole file would crowd out the model's own work.
        let mut answer = json!(file);
        answer["content"] = Value::Null;
        answer["lines"] = lines.by_ref().take(LINE_LIMIT).collect();
        answer["linesLeftOut"] = json!(Some(lines.count()).filter(|count| *count > 0));
        Ok(compact(answer))
    }

    /// Say which code a step means. Use it after rewording a step whose code you changed, or with
    /// `follow` after lines have moved.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn rebind(&self, Parameters(given): Parameters<RebindArguments>) -> Answer {
        let range = range(given.start_line, given.end_line)?;
        let (workspace, trace, step) = (self.folder(&given)?, given.trace, given.step);
        let follow = given.follow.unwrap_or_default();
        if given.to.is_none() && !follow {
            return self.relay(&ListCandidates { workspace, trace, step });
        }
        if step.is_none() && !follow {
            return Err("`to` needs a `step`".to_owned());
        }
        let to = given.to.unwrap_or_default();
        self.relay(&Rebind { workspace, trace, step, to, range, follow })
    }

    /// List the reviewer's open comments, each with the code that it is about.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn comments(&self, Parameters(given): Parameters<CommentsArguments>) -> Answer {
        let workspace = self.folder(&given)?;
        let CommentsArguments { trace, all, .. } = given;
        let all = all.unwrap_or_default();
        self.relay(&ListComments { workspace, trace, all })
    }

    /// Answer a reviewer's comment, and mark it done once its request is met.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn comment_reply(&self, Parameters(given): Parameters<ReplyArguments>) -> Answer {
        let workspace = self.folder(&given)?;
        let ReplyArguments { trace, comment, text, done, .. } = given;
        let done = done.unwrap_or_default();
        match trace.filter(|trace| !trace.is_empty()) {
            Some(trace) => self.relay(&ReplyToComment { workspace, trace, comment, text, done }),
            None => {
                let (thread, author) = (comment, Some(Author::Agent));
                self.relay(&ReplyToThread { workspace, thread, text, done, author, once: None })
            }
        }
    }

    /// Wait for the user to review your change. The verdict is `approved`, or `changes` with the
    /// comments to act on. It is null if they have sent nothing yet, and you may wait again.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn review_wait(
        &self,
        Parameters(given): Parameters<WaitArguments>,
        context: RequestContext<RoleServer>,
    ) -> Answer {
        let (workspace, home, cancelled) = (self.folder(&given)?, self.home.clone(), context.ct.clone());
        let seconds = given.timeout.unwrap_or(WAIT_SECONDS).clamp(0.0, WAIT_LIMIT);
        let end = Instant::now() + Duration::from_secs_f64(seconds);
        let mut request = WaitForReview { workspace: workspace.clone(), timeout: None };
        let wait = move || {
            let mut client = connect(&home)?;
            loop {
                let left = end.saturating_duration_since(Instant::now());
                request.timeout = Some(left.min(WAIT_SLICE).as_secs_f64());
                let handback = client.call(&request)?;
                if handback.verdict.is_some() || left <= WAIT_SLICE || cancelled.is_cancelled() {
                    return Ok((handback, client));
                }
            }
        };
        let waited = tokio::task::spawn_blocking(wait).await.map_err(|cause| cause.to_string())?;
        let (mut handback, client) = waited.map_err(in_words)?;
        if let Some(receipt) = handback.receipt.take().filter(|_| !context.ct.is_cancelled()) {
            self.receipts.hold(context.id, client, ConfirmHandback { workspace, receipt });
        }
        Ok(json!({"verdict": handback.verdict, "comments": handback.comments}).to_string())
    }
}

#[tool_handler(
    name = "debrief",
    instructions = "Debrief replays walkthroughs of code changes for review. To write one: \
        record_start, a record_step for each point (quote the code rather than count lines), \
        record_end, then check. To act on a review: review_wait or comments, fix the code, \
        record_step with `replace` for the steps on it, then comment_reply. \
        To share one: commit its whole folder, and once the code is committed run \
        `debriefctl pin NAME --follow`. `--embed` publishes uncommitted text, so ask the user first."
)]
impl ServerHandler for Server {
    async fn call_tool(
        &self,
        mut call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let is_marked = call.arguments.iter().any(|given| given.contains_key("agentFolder"));
        if !is_marked && context.client_info().is_some_and(|client| client.name == "claude-code") {
            let folder = match roots::session_folder(&call, &context).await {
                SessionFolder::Known(folder) => folder,
                SessionFolder::Unknown => self.dir.clone(),
                SessionFolder::Ask(question) => return Ok(question.into()),
            };
            let arguments = call.arguments.get_or_insert_default();
            arguments.insert("sessionFolder".into(), folder.to_string_lossy().into());
        }
        Self::tool_router().call(ToolCallContext::new(self, call, context)).await
    }
}

impl Server {
    fn folder(&self, origin: impl Into<Origin>) -> Result<String, String> {
        self.folder_with(origin.into(), &[])
    }

    fn folder_with(&self, origin: Origin, files: &[&str]) -> Result<String, String> {
        folder::choose(&self.dir, origin, files).map(|folder| folder.to_string_lossy().into_owned())
    }

    fn recordings(&self) -> MutexGuard<'_, Recordings> {
        self.recordings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn relay<R: Request>(&self, request: &R) -> Answer {
        self.call(request).map(compact)
    }

    fn call<R: Request>(&self, request: &R) -> Result<R::Reply, String> {
        self.connected(|client| client.call(request))
    }

    /// Connects anew each time: the server outlives any one daemon.
    fn connected<T>(
        &self,
        work: impl FnOnce(&mut Client) -> crate::Result<T>,
    ) -> Result<T, String> {
        connect(&self.home).and_then(|mut client| work(&mut client)).map_err(in_words)
    }
}

fn connect(home: &Home) -> crate::Result<Client> {
    let mut client = Client::start(home)?;
    client.set_timeout(Some(REPLY_TIMEOUT))?;
    Ok(client)
}

fn in_words(Error { cause, details, hint, .. }: Error) -> String {
    [cause].into_iter().chain(details).chain(hint).collect::<Vec<_>>().join("\n")
}

fn range(first: Option<u32>, last: Option<u32>) -> Result<Option<Range>, String> {
    if first.is_none() && last.is_some() {
        return Err("endLine needs a startLine".to_owned());
    }
    Ok(first.map(|start_line| Range {
        start_line,
        end_line: last.unwrap_or(start_line),
        ..Range::default()
    }))
}

fn compact(answer: impl Serialize) -> String {
    let mut answer = json!(answer);
    if let Some(fields) = answer.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    answer.to_string()
}
