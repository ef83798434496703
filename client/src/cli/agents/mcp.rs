//! `mcp`: the daemon's methods as tools for a model.
//!
//! Tools block the one thread, so steps that a model sends together are recorded in their order.

use std::path::PathBuf;
use std::time::Duration;

use debrief_proto::agent::{
    EndRecording, ListComments, RecordStep, ReplyToComment, StartRecording,
};
use debrief_proto::resolve::{Mode, Range, Resolve};
use debrief_proto::share::{Check, Coverage, ListCandidates, Rebind};
use debrief_proto::trace::Risk;
use debrief_proto::{Error, ErrorKind, Request};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::{Context, Outcome};
use crate::{Client, Home};

/// How long the daemon may be silent before the model is told so.
const REPLY_TIMEOUT: Duration = Duration::from_secs(50);
/// How many of a file's lines `resolve` gives.
const LINE_LIMIT: usize = 400;

pub(super) fn run(context: &Context) -> crate::Result<Outcome> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("cannot serve MCP: {cause}"))
    };
    let server = Server { home: context.home.clone(), dir: context.dir.clone() };
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build().map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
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

#[derive(Clone)]
struct Server {
    home: Home,
    dir: PathBuf,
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
        }
    )*};
}

arguments! {
    struct StartArguments {
        /// A short kebab-case name for the walkthrough.
        name: String,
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
    }

    struct EndArguments {
        /// The name given to record_start.
        trace: String,
        /// A few lines of Markdown: what changed and why.
        summary: Option<String>,
    }

    struct CheckArguments {
        /// One trace's name; by default all.
        trace: Option<String>,
        /// Also report steps whose lines have changed since they were recorded.
        fresh: Option<bool>,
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
        /// The step's id, or @N.
        step: String,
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

    struct ReplyArguments {
        /// The trace's name.
        trace: String,
        /// The comment's id.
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
        let StartArguments { name, agent, commit_sha, workspace } = given;
        self.relay(&StartRecording { workspace: self.folder(workspace), name, agent, commit_sha })
    }

    /// Append a step to a walkthrough. The file is saved as it is now, so later edits do no harm.
    /// The result shows the lines that were highlighted.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn record_step(&self, Parameters(given): Parameters<StepArguments>) -> Answer {
        let risks = given.risks.into_iter().flatten();
        self.relay(&RecordStep {
            workspace: self.folder(given.workspace),
            trace: given.trace,
            kind: given.kind,
            title: given.title.unwrap_or_default(),
            narration: given.narration.unwrap_or_default(),
            path: given.path,
            quote: given.quote,
            range: range(given.start_line, given.end_line)?,
            left: given.left,
            right: given.right,
            risks: risks.map(|RiskArgument { category, label }| Risk { category, label }).collect(),
        })
    }

    /// Finish a walkthrough, and save its summary.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn record_end(&self, Parameters(given): Parameters<EndArguments>) -> Answer {
        let EndArguments { trace, summary, workspace } = given;
        self.relay(&EndRecording { workspace: self.folder(workspace), trace, summary })
    }

    /// Find what would mislead a reader of a walkthrough: bad lines, wrong ranges, doubtful code.
    /// No findings means that all is well.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn check(&self, Parameters(given): Parameters<CheckArguments>) -> Answer {
        self.relay(&Check {
            workspace: self.folder(given.workspace),
            traces: given.trace.into_iter().collect(),
            fresh: given.fresh.unwrap_or_default(),
            ..Check::default()
        })
    }

    /// List the changed code that no step of a walkthrough mentions.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn coverage(&self, Parameters(given): Parameters<CoverageArguments>) -> Answer {
        let CoverageArguments { trace, since, workspace } = given;
        self.relay(&Coverage { workspace: self.folder(workspace), trace, since })
    }

    /// Show the lines that a step highlights, as its author saw them, and how sure that is.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn resolve(&self, Parameters(given): Parameters<ResolveArguments>) -> Answer {
        let ResolveArguments { trace, step, current, workspace } = given;
        let mode = (current == Some(true)).then_some(Mode::Workspace);
        let file = self.call(&Resolve { workspace: self.folder(workspace), trace, step, mode })?;
        let (first, last) =
            file.range.map_or((1, u32::MAX), |range| (range.start_line, range.end_line));
        let lines = file.content.trim_start_matches('\u{feff}').lines();
        let mut lines = lines.take(last as usize).skip(first.saturating_sub(1) as usize);
        // A whole file would crowd out the model's own work.
        let mut answer = json!(file);
        answer["content"] = Value::Null;
        answer["lines"] = lines.by_ref().take(LINE_LIMIT).collect();
        answer["linesLeftOut"] = json!(Some(lines.count()).filter(|count| *count > 0));
        Ok(compact(answer))
    }

    /// Say which code a step means. Use it after rewording a step whose code you changed.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn rebind(&self, Parameters(given): Parameters<RebindArguments>) -> Answer {
        let range = range(given.start_line, given.end_line)?;
        let (workspace, trace, step) =
            (self.folder(given.workspace), given.trace, Some(given.step));
        match given.to {
            Some(to) => {
                self.relay(&Rebind { workspace, trace, step, to, range, ..Rebind::default() })
            }
            None => self.relay(&ListCandidates { workspace, trace, step }),
        }
    }

    /// List the reviewer's open comments on walkthroughs, each with the code that it is about.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn comments(&self, Parameters(given): Parameters<CommentsArguments>) -> Answer {
        let CommentsArguments { trace, all, workspace } = given;
        let all = all.unwrap_or_default();
        self.relay(&ListComments { workspace: self.folder(workspace), trace, all })
    }

    /// Answer a reviewer's comment, and mark it done once its request is met.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn comment_reply(&self, Parameters(given): Parameters<ReplyArguments>) -> Answer {
        let ReplyArguments { trace, comment, text, done, workspace } = given;
        let (workspace, done) = (self.folder(workspace), done.unwrap_or_default());
        self.relay(&ReplyToComment { workspace, trace, comment, text, done })
    }
}

#[tool_handler(
    name = "debrief",
    instructions = "Debrief replays walkthroughs of code changes for review. To write one: \
        record_start, a record_step for each point (quote the code rather than count lines), \
        record_end, then check. To act on a review: comments, fix the code, then comment_reply."
)]
impl ServerHandler for Server {}

impl Server {
    fn folder(&self, given: Option<PathBuf>) -> String {
        self.dir.join(given.unwrap_or_default()).to_string_lossy().into_owned()
    }

    fn relay<R: Request>(&self, request: &R) -> Answer {
        self.call(request).map(|reply| compact(json!(reply)))
    }

    /// Connects anew each time: the server outlives any one daemon.
    fn call<R: Request>(&self, request: &R) -> Result<R::Reply, String> {
        let reply = Client::start(&self.home).and_then(|mut client| {
            client.set_timeout(Some(REPLY_TIMEOUT))?;
            client.call(request)
        });
        reply.map_err(|Error { cause, details, hint, .. }| {
            [cause].into_iter().chain(details).chain(hint).collect::<Vec<_>>().join("\n")
        })
    }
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

fn compact(mut answer: Value) -> String {
    if let Some(fields) = answer.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    answer.to_string()
}
