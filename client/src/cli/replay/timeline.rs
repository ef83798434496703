//! A replay as chat bubbles in a terminal.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::Range;

use anstyle::Style;
use debrief_proto::replay::{Bubble, BubbleKind, ChatFormat, SectionCounts, Timeline};
use debrief_proto::{Error, ErrorKind};

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

/// How many bubbles a page has. The first is as much longer as it takes to hold the newest prompt.
const PAGE: usize = 30;
/// How much of a long section shows while it is collapsed.
const PREVIEW_LINES: usize = 4;
const PREVIEW_WIDTH: usize = 240;
const COMMAND: &str = "debriefctl replay";

/// Which bubbles to show, and how much of each.
#[derive(clap::Args)]
pub(super) struct View {
    /// Show these sections in full, by number or id; with none, all
    #[arg(long, value_name = "SECTION", num_args = 0..=1, value_delimiter = ',', default_missing_value = "all")]
    expand: Vec<String>,
    /// Show an earlier part of a long timeline; page 1 is the newest
    #[arg(long, value_name = "N")]
    page: Option<NonZeroUsize>,
    /// Show every page
    #[arg(long, conflicts_with = "page")]
    all: bool,
}

impl View {
    pub(super) fn emit(&self, context: &Context, mut timeline: Timeline) -> Result<Outcome> {
        let is_known = |name: &&String| timeline.bubbles.iter().any(|bubble| names(name, bubble));
        if let Some(name) = self.expand.iter().find(|name| !is_known(name)) {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("there is no section `{name}` to expand"),
            ));
        }
        let pages = pages(&timeline.bubbles);
        let page = self.page.map_or(1, NonZeroUsize::get);
        let mut shown = pages.get(page - 1).cloned().ok_or_else(|| {
            let cause = format!("this replay has only {}", style::count(pages.len(), "page"));
            Error::new(ErrorKind::NotFound, cause)
        })?;
        if self.all || context.json && self.page.is_none() {
            shown = 0..timeline.bubbles.len();
        }
        if context.json {
            timeline.offset = shown.start;
            timeline.bubbles = timeline.bubbles.drain(shown.clone()).collect();
        }
        context.emit(&timeline, |out| self.print(out, &timeline, shown, page))
    }

    fn print(
        &self,
        out: &mut dyn Write,
        timeline: &Timeline,
        shown: Range<usize>,
        page: usize,
    ) -> io::Result<()> {
        let (bubbles, id) = (&timeline.bubbles, style::line(&timeline.fork.id));
        heading(out, timeline)?;
        let is_expanded = |bubble: &Bubble| self.expand.iter().any(|name| names(name, bubble));
        // A section that is asked for by name shows whichever page it is on.
        let is_named =
            |bubble: &Bubble| self.expand.iter().any(|name| name != "all" && names(name, bubble));
        let elsewhere = |out: &mut dyn Write, range: Range<usize>, side: &str, page: usize| {
            if range.is_empty() {
                return Ok(());
            }
            for bubble in bubbles[range.clone()].iter().filter(|bubble| is_named(bubble)) {
                print_bubble(out, bubble, true)?;
            }
            let count = style::count(range.len(), &format!("{side} section"));
            let text = format!("⋯ {count}: {COMMAND} show {id} --page {page}, or --all");
            writeln!(out, "\n{}", paint(style::QUIET, text))
        };
        elsewhere(out, 0..shown.start, "earlier", page + 1)?;
        for bubble in &bubbles[shown.clone()] {
            print_bubble(out, bubble, is_expanded(bubble))?;
        }
        elsewhere(out, shown.end..bubbles.len(), "later", page - 1)?;
        writeln!(out)?;
        footer(out, timeline)
    }
}

/// What was done to a fork, and how it stands now.
pub(super) fn summary(out: &mut dyn Write, done: &str, timeline: &Timeline) -> io::Result<()> {
    let (fork, id) = (&timeline.fork, style::line(&timeline.fork.id));
    writeln!(out, "{done}. Fork {} has {}.", paint(style::NAME, &id), counts(&fork.counts))?;
    style::warnings(out, &timeline.warnings)?;
    next_commands(out, vec![("Show", format!("show {id}")), ("Undo", format!("undo {id}"))])
}

/// `2 edited`, `1 deleted`.
pub(super) fn changes(counts: &SectionCounts) -> impl Iterator<Item = String> {
    let named = [(counts.edited, "edited"), (counts.deleted, "deleted")];
    named.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"))
}

pub(super) fn format_name(format: ChatFormat) -> &'static str {
    match format {
        ChatFormat::EditableRequest => "Copilot request",
        ChatFormat::MessageList => "Copilot message list",
        ChatFormat::CopilotLog => "Copilot log",
        ChatFormat::OpenaiChat => "OpenAI Chat Completions request",
        ChatFormat::OpenaiResponses => "OpenAI Responses request",
        ChatFormat::AnthropicMessages => "Anthropic Messages request",
        ChatFormat::ClaudeCode => "Claude Code transcript",
        ChatFormat::Codex => "Codex transcript",
        ChatFormat::GeminiCli => "Gemini CLI transcript",
        ChatFormat::CopilotCli => "Copilot CLI transcript",
        ChatFormat::Opencode => "opencode session",
        ChatFormat::VsCodeChat => "VS Code chat",
        _ => "Chat",
    }
}

fn counts(counts: &SectionCounts) -> String {
    let parts = [style::count(counts.total, "section")].into_iter().chain(changes(counts));
    parts.collect::<Vec<_>>().join(", ")
}

fn names(name: &str, bubble: &Bubble) -> bool {
    name == "all" || name == bubble.id || name.trim_start_matches('@').parse() == Ok(bubble.index)
}

/// Newest first.
fn pages(bubbles: &[Bubble]) -> Vec<Range<usize>> {
    let prompt = bubbles.iter().rposition(|bubble| bubble.kind == BubbleKind::User);
    let mut start = bubbles.len().saturating_sub(PAGE).min(prompt.unwrap_or(usize::MAX));
    let newest = start..bubbles.len();
    let mut pages = vec![newest];
    while start > 0 {
        let end = start;
        start = end.saturating_sub(PAGE);
        pages.push(start..end);
    }
    pages
}

fn heading(out: &mut dyn Write, timeline: &Timeline) -> io::Result<()> {
    let fork = &timeline.fork;
    let label = paint(style::HEADING, style::line(&timeline.label));
    writeln!(out, "{label}  {}", paint(style::QUIET, "(the model was not called)"))?;
    let model = fork.model.as_ref().map_or(String::new(), |model| format!(", {model}"));
    let facts = [
        ("source", format!("{}{model}", format_name(fork.format))),
        ("file", fork.file.clone()),
        ("session", fork.session_id.clone()),
        ("request", fork.request_id.clone()),
        ("fork", format!("{}, version {}: {}", fork.id, fork.version, counts(&fork.counts))),
    ];
    facts.iter().try_for_each(|(name, value)| {
        writeln!(out, "{}{}", paint(style::QUIET, format!("{name:9}")), style::line(value))
    })
}

/// The warnings come last, where a long timeline leaves the reader.
fn footer(out: &mut dyn Write, timeline: &Timeline) -> io::Result<()> {
    let id = style::line(&timeline.fork.id);
    style::warnings(out, &timeline.warnings)?;
    let mut next = vec![("Reopen", format!("show {id}"))];
    if timeline.bubbles.iter().any(|bubble| bubble.collapsed) {
        next.push(("Expand", format!("show {id} --expand [SECTION]")));
    }
    next.push(("Edit", format!("edit {id} SECTION")));
    if changes(&timeline.fork.counts).next().is_some() {
        next.push(("Diff", format!("diff {id} [SECTION]")));
    }
    next_commands(out, next)
}

fn next_commands(out: &mut dyn Write, next_commands: Vec<(&str, String)>) -> io::Result<()> {
    next_commands.iter().try_for_each(|(purpose, words)| {
        writeln!(out, "{}", paint(style::QUIET, format!("{purpose:9}{COMMAND} {words}")))
    })
}

fn print_bubble(out: &mut dyn Write, bubble: &Bubble, is_expanded: bool) -> io::Result<()> {
    let colour = match bubble.kind {
        BubbleKind::User => style::NAME,
        BubbleKind::Assistant => style::GOOD,
        BubbleKind::Tool => style::COMMENT,
        _ => style::QUIET,
    };
    let mut title = style::line(&bubble.label);
    if !title.ends_with(&format!("#{}", bubble.index)) {
        title += &format!(" #{}", bubble.index);
    }
    let marks = [
        (bubble.edited, style::DOUBT.bold(), "Edited"),
        (bubble.replayed, style::QUIET, "replayed"),
        (bubble.answer, style::QUIET, "the answer, not part of the request"),
    ];
    let marks = marks.into_iter().filter(|(applies, ..)| *applies);
    let marks: String =
        marks.map(|(_, colour, text)| format!("  {}", paint(colour, text))).collect();
    let title = paint(colour.bold(), title) + &marks;
    let is_folded = bubble.collapsed && !is_expanded;
    let is_prefix = matches!(
        bubble.kind,
        BubbleKind::System | BubbleKind::History | BubbleKind::Context | BubbleKind::Metadata
    );
    if is_folded && is_prefix {
        let size = format!("collapsed, {}", style::count(bubble.text.lines().count(), "line"));
        return writeln!(out, "\n{} {title}  {}", paint(colour, "▸"), paint(style::QUIET, size));
    }
    writeln!(out, "\n{} {title}", paint(colour, "╭─"))?;
    let mut body = Body {
        out,
        edge: paint(colour, "│ "),
        wrapping: style::wrapping(2),
        is_folded,
        is_cut: false,
    };
    if let Some(call) = &bubble.tool {
        body.call(&call.name, &call.arguments)?;
    }
    // Copilot puts a page of context before the typed words, and a preview should have those.
    let typed =
        bubble.text.find("<userRequest>").filter(|_| is_folded && bubble.kind == BubbleKind::User);
    body.is_cut |= typed.is_some_and(|start| start > 0);
    body.text(Style::new(), &bubble.text[typed.unwrap_or(0)..])?;
    bubble.tool_calls.iter().try_for_each(|call| body.call(&call.name, &call.arguments))?;
    let more = format!(" collapsed: --expand {}", bubble.index);
    let more = if body.is_cut { paint(style::QUIET, more) } else { String::new() };
    writeln!(out, "{}{more}", paint(colour, "╰─"))
}

/// The inside of a bubble.
struct Body<'a> {
    out: &'a mut dyn Write,
    edge: String,
    wrapping: textwrap::Options<'static>,
    is_folded: bool,
    is_cut: bool,
}

impl Body<'_> {
    fn call(&mut self, name: &str, arguments: &str) -> io::Result<()> {
        let is_short = arguments.len() < PREVIEW_WIDTH && arguments.starts_with('{');
        if self.is_folded || is_short {
            let joined: Vec<_> = arguments.lines().map(str::trim).collect();
            return self.text(style::QUIET, &format!("→ {name} {}", joined.join(" ")));
        }
        self.text(style::QUIET, &format!("→ {name} {arguments}"))
    }

    fn text(&mut self, colour: Style, text: &str) -> io::Result<()> {
        for (number, line) in text.lines().enumerate() {
            if self.is_folded && number == PREVIEW_LINES {
                self.is_cut = true;
                break;
            }
            let cut = line.char_indices().nth(PREVIEW_WIDTH).filter(|_| self.is_folded);
            self.is_cut |= cut.is_some();
            let line = cut.map_or_else(|| line.to_owned(), |(end, _)| format!("{}…", &line[..end]));
            let line = style::line(&line);
            for row in textwrap::wrap(&line, &self.wrapping) {
                writeln!(self.out, "{}{}", self.edge, paint(colour, row))?;
            }
        }
        Ok(())
    }
}
