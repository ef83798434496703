//! `record`: a trace made one step at a time.

use std::io;

use debrief_proto::agent::{EndRecording, RecordStep, RemoveStep, StartRecording};
use debrief_proto::resolve::Range;
use debrief_proto::trace::{Explained, Risk};
use debrief_proto::{Error, ErrorKind};

use crate::Result;
use crate::cli::style::{self, NAME, count, line, paint};
use crate::cli::{Context, Outcome, threads};

/// Record a trace step by step, quoting code instead of counting lines
#[derive(clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// Create an empty trace
    Start {
        /// The trace's name
        name: String,
        /// What the whole walkthrough is about, for lists
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        /// Who is recording
        #[arg(long)]
        agent: Option<String>,
        /// Show this commit's files instead of the working files
        #[arg(long, value_name = "REV")]
        commit: Option<String>,
    },
    /// Append a step and save the code that it shows, or replace or remove a step
    Step(Box<Step>),
    /// Close the open sections, and save a summary
    End {
        /// The trace's name or path
        trace: String,
        /// A new title for the whole walkthrough
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        /// Markdown for summary.md
        #[arg(long, allow_hyphen_values = true)]
        summary: Option<String>,
    },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("file").args(["path", "replace"]).multiple(true))]
pub(in crate::cli) struct Step {
    /// The trace's name or path
    trace: String,
    /// A few words for the list of steps
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// What the reviewer should understand here
    #[arg(long, allow_hyphen_values = true)]
    narration: Option<String>,
    /// The source to show
    #[arg(long, aliases = ["file", "filePath"])]
    path: Option<String>,
    /// Highlight the one place where the file has this text; - reads standard input
    #[arg(long, value_name = "TEXT", requires = "file", allow_hyphen_values = true)]
    quote: Option<String>,
    /// Highlight these lines; with --quote, choose the match that starts in them
    #[arg(long, value_name = "FIRST[-LAST]", requires = "file", value_parser = threads::lines)]
    lines: Option<Range>,
    /// Show a diff from this side: git:REV:PATH or workspace:PATH
    #[arg(long, value_name = "REF")]
    left: Option<String>,
    /// The diff's new side; by default the working --path
    #[arg(long, value_name = "REF", requires = "left")]
    right: Option<String>,
    /// Flag a risk, such as security:"Parses untrusted input"; may be repeated
    #[arg(long = "risk", value_name = "CATEGORY:LABEL", value_parser = risk)]
    risks: Vec<Risk>,
    /// The event's type, such as sectionStart or sectionEnd; by default what the options imply
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Put it in the place of this step, which keeps its id, its comments and what is not given
    #[arg(long, value_name = "STEP")]
    replace: Option<String>,
    /// Take this step out instead; its comments stay
    #[arg(
        long,
        value_name = "STEP",
        conflicts_with_all = ["title", "narration", "file", "quote", "lines", "left", "risks", "kind"]
    )]
    remove: Option<String>,
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let workspace = context.workspace();
        match self {
            Self::Start { name, title, agent, commit } => {
                let trace =
                    context.call(&StartRecording { workspace, name, title, agent, commit_sha: commit })?;
                context.emit(&trace, |out| {
                    let name = paint(NAME, line(&trace.name));
                    writeln!(out, "Recording {name} in {}", line(&trace.path))
                })
            }
            Self::Step(step) => step.run(context),
            Self::End { trace, title, summary } => {
                let ended = context.call(&EndRecording { workspace, trace, title, summary })?;
                context.emit(&ended, |out| {
                    let name = paint(NAME, line(&ended.info.name));
                    writeln!(out, "Recorded {name}: {}", count(ended.info.steps, "step"))?;
                    if let Some(Explained { lines, explained_lines }) = ended.info.explained {
                        writeln!(out, "It explains {explained_lines} of the {lines} changed lines.")?;
                    }
                    style::warnings(out, &ended.info.warnings)
                })
            }
        }
    }
}

impl Step {
    fn run(self, context: &mut Context) -> Result<Outcome> {
        let workspace = context.workspace();
        if let Some(step) = self.remove {
            let removed = context.call(&RemoveStep { workspace, trace: self.trace, step })?;
            return context.emit(&removed, |out| {
                writeln!(out, "Removed {}  {}", paint(NAME, line(&removed.id)), line(&removed.title))
            });
        }
        let verb = if self.replace.is_some() { "Replaced" } else { "Recorded" };
        let recorded = context.call(&self.request(workspace)?)?;
        context.emit(&recorded, |out| {
            let id = paint(NAME, line(&recorded.id));
            let Some(code) = &recorded.code else { return writeln!(out, "{verb} {id}") };
            writeln!(out, "{verb} {id} on {}", line(&threads::place(code)))?;
            threads::ends(out, code)
        })
    }

    fn request(self, workspace: String) -> Result<RecordStep> {
        let quote = match self.quote.as_deref() {
            Some("-") => Some(io::read_to_string(io::stdin()).map_err(|cause| {
                Error::new(ErrorKind::BadInput, format!("cannot read the quote: {cause}"))
            })?),
            _ => self.quote,
        };
        Ok(RecordStep {
            workspace,
            trace: self.trace,
            kind: self.kind,
            title: self.title.unwrap_or_default(),
            narration: self.narration.unwrap_or_default(),
            path: self.path,
            quote,
            range: self.lines,
            left: self.left,
            right: self.right,
            risks: self.risks,
            replace: self.replace,
        })
    }
}

fn risk(text: &str) -> std::result::Result<Risk, &'static str> {
    let (category, label) = text.split_once(':').ok_or("write a risk as CATEGORY:LABEL")?;
    Ok(Risk { category: category.trim().to_owned(), label: label.trim().to_owned() })
}
