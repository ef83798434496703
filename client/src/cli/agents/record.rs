//! `record`: a trace made one step at a time.

use std::io;

use debrief_proto::agent::{EndRecording, RecordStep, StartRecording};
use debrief_proto::resolve::Range;
use debrief_proto::trace::Risk;
use debrief_proto::{Error, ErrorKind};

use super::text;
use crate::Result;
use crate::cli::style::{self, NAME, count, line, paint};
use crate::cli::{Context, Outcome};

/// Record a trace step by step, quoting code instead of counting lines
#[derive(clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// Create an empty trace
    Start {
        /// The trace's name
        name: String,
        /// Who is recording
        #[arg(long)]
        agent: Option<String>,
        /// Show this commit's files instead of the working files
        #[arg(long, value_name = "REV")]
        commit: Option<String>,
    },
    /// Append a step, and save the code that it shows
    Step(Box<Step>),
    /// Close the open sections, and save a summary
    End {
        /// The trace's name or path
        trace: String,
        /// Markdown for summary.md
        #[arg(long, allow_hyphen_values = true)]
        summary: Option<String>,
    },
}

#[derive(clap::Args)]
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
    #[arg(long, value_name = "TEXT", requires = "path", allow_hyphen_values = true)]
    quote: Option<String>,
    /// Highlight these lines; with --quote, choose the match that starts in them
    #[arg(long, value_name = "FIRST[-LAST]", requires = "path", value_parser = lines)]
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
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        let workspace = context.workspace();
        match self {
            Self::Start { name, agent, commit } => {
                let trace =
                    context.call(&StartRecording { workspace, name, agent, commit_sha: commit })?;
                context.emit(&trace, |out| {
                    let name = paint(NAME, line(&trace.name));
                    writeln!(out, "Recording {name} in {}", line(&trace.path))
                })
            }
            Self::Step(step) => {
                let recorded = context.call(&step.request(workspace)?)?;
                context.emit(&recorded, |out| text::recorded(out, &recorded))
            }
            Self::End { trace, summary } => {
                let ended = context.call(&EndRecording { workspace, trace, summary })?;
                context.emit(&ended, |out| {
                    let name = paint(NAME, line(&ended.info.name));
                    writeln!(out, "Recorded {name}: {}", count(ended.info.steps, "step"))?;
                    style::warnings(out, &ended.info.warnings)
                })
            }
        }
    }
}

impl Step {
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
        })
    }
}

fn lines(text: &str) -> std::result::Result<Range, &'static str> {
    let (first, last) = text.split_once(['-', ':', ',']).unwrap_or((text, text));
    let number = |text: &str| text.trim().parse().map_err(|_| "write lines as 12 or 12-20");
    Ok(Range { start_line: number(first)?, end_line: number(last)?, ..Range::default() })
}

fn risk(text: &str) -> std::result::Result<Risk, &'static str> {
    let (category, label) = text.split_once(':').ok_or("write a risk as CATEGORY:LABEL")?;
    Ok(Risk { category: category.trim().to_owned(), label: label.trim().to_owned() })
}
