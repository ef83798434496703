//! A walkthrough for a pull request.

mod fit;
mod listing;

use std::collections::BTreeSet;

use debrief_proto::diff::Hunk;
use debrief_proto::exchange::{Exported, ExportedStep};
use debrief_proto::review::{Review, ReviewFile, ReviewHunk};
use debrief_proto::thread::Author;
use debrief_proto::trace::Step;
use debrief_proto::turn::FileStatus;
use debrief_proto::{Level, Warning};

use super::escape;
use crate::cli::reading::outline::{self, CodeLine, Mark};
use crate::cli::reading::syntax;
use crate::cli::style::count;
use crate::cli::traces::{badge, code, list, pointers};
use fit::{Allowance, LeftOut};
use listing::Listing;

/// GitHub takes a comment of 65,536 characters. The rest is room for a line of one's own.
pub(super) const USUAL_LIMIT: usize = 65_000;
/// Enough for a title, and for saying what is left out.
const LEAST_LIMIT: usize = 1000;
/// A step's code is folded if it has more lines than this.
const LONGEST_UNFOLDED: usize = 40;
/// Markdown has six levels of heading, and the title takes one.
const DEEPEST_SECTION: usize = 4;

/// Reads `--max-size`.
pub(super) fn limit(typed: &str) -> Result<usize, String> {
    match typed.parse() {
        Ok(0) => Ok(usize::MAX),
        Ok(limit) if limit >= LEAST_LIMIT => Ok(limit),
        _ => Err(format!("give 0, or a number from {LEAST_LIMIT}")),
    }
}

/// The document, in at most `limit` characters, and a warning if it leaves anything out.
pub(super) fn document(export: &Exported, limit: usize) -> (String, Option<Warning>) {
    let write =
        |allowance| Writer { limit, folds: true, ..Writer::new(allowance) }.document(export);
    let (text, left_out) = fit::fullest(limit, write).expect("the least limit holds a bare title");
    let warning = left_out.map(|message| Warning {
        code: "export-trimmed".to_owned(),
        message: message + " `--max-size 0` keeps everything.",
        level: Level::Warning,
    });
    (text, warning)
}

/// A step's place, badge, warnings and code.
pub(super) fn code_blocks(entry: &ExportedStep) -> Vec<String> {
    let mut writer = Writer::new(Allowance::ALL);
    writer.code(entry);
    writer.blocks
}

/// What the author flagged, and what was said about the step.
pub(super) fn remarks(entry: &ExportedStep) -> Vec<String> {
    let mut writer = Writer::new(Allowance::ALL);
    writer.remarks(&entry.step);
    writer.blocks
}

pub(super) fn warning(warning: &Warning) -> String {
    match warning.level {
        Level::Note => format!("*{}*", escape::words(&warning.message)),
        _ => quote("Warning", &escape::words(&warning.message)),
    }
}

/// One try at a document.
struct Writer {
    allowance: Allowance,
    limit: usize,
    /// Whether long code may go in a `<details>` element.
    folds: bool,
    blocks: Vec<String>,
    /// The characters of `blocks`, with the blank lines between them.
    size: usize,
    left_out: LeftOut,
}

impl Writer {
    fn new(allowance: Allowance) -> Self {
        let (blocks, left_out) = Default::default();
        Self { allowance, limit: usize::MAX, folds: false, blocks, size: 0, left_out }
    }

    /// The text and what it leaves out, unless it passes the limit.
    fn document(mut self, export: &Exported) -> Option<(String, Option<String>)> {
        let (title, facts) =
            (self.words(list::heading(&export.info)), self.words(&super::facts(export)));
        self.push(format!("# {title}"));
        self.push(facts);
        let (heading_blocks, faults) = (self.blocks.len(), super::faults(export));
        self.left_out.faults = faults.len().saturating_sub(self.allowance.words / 100);
        for fault in &faults[..faults.len() - self.left_out.faults] {
            let fault = self.words(fault);
            self.push(quote("Warning", &fault));
        }
        let summary = self.prose(export.summary.as_deref().unwrap_or_default());
        self.push(summary);
        self.steps(&export.steps)?;
        if let Some(change) = &export.change {
            self.change(change)?;
        }
        let left_out = self.left_out.in_words(self.limit);
        if let Some(sentence) = &left_out {
            self.push(quote("Shortened", sentence));
            self.blocks[heading_blocks..].rotate_right(1);
        }
        self.fits()?;
        Some((self.blocks.join("\n\n") + "\n", left_out))
    }

    fn steps(&mut self, steps: &[ExportedStep]) -> Option<()> {
        let (mut stops, mut sections) = (0, Vec::new());
        for (position, entry) in steps.iter().enumerate() {
            let step = &entry.step;
            if stops == self.allowance.steps {
                self.left_out.steps = steps[position..].iter().filter(|it| it.step.stop).count();
                break;
            }
            if !step.stop && !outline::opens_section(step) {
                continue;
            }
            sections.truncate(step.depth);
            let label = self.words(&outline::label(step));
            // Where headings can go no deeper, a title says which section it is in.
            let title = match sections.last().filter(|_| step.depth > DEEPEST_SECTION) {
                Some(section) => format!("{section} › {label}"),
                None => label.clone(),
            };
            sections.extend(outline::opens_section(step).then_some(label));
            let heading = "#".repeat(step.depth.min(DEEPEST_SECTION) + 2);
            if step.stop {
                stops += 1;
                self.push(format!("{heading} {stops}. {title}"));
                let narration = self.prose(&pointers::narration(step));
                self.push(narration);
                self.code(entry);
                self.remarks(step);
            } else {
                self.push(format!("{heading} {title}"));
            }
            self.fits()?;
        }
        Some(())
    }

    fn code(&mut self, entry: &ExportedStep) {
        let step = &entry.step;
        let (Some(path), Some((label, confidence))) = (&step.path, super::origin(entry)) else {
            return;
        };
        let mut place = escape::code(&code::location(path, step.range));
        if let Some(address) = &entry.permalink {
            place = escape::link(&place, address);
        }
        let word = badge::confidence(confidence).0;
        self.push(format!("{place} · {} · {word}", escape::words(&label)));
        super::warnings(entry).for_each(|each| self.push(warning(each)));
        if super::has_same_sides(entry) {
            self.push(code::NO_DIFFERENCE.to_owned());
        }
        let pointed = step.pointers.iter().map(|pointer| pointer.line).collect();
        let mut listing = Listing::new(step_lines(entry), pointed);
        self.left_out.context += listing.narrow(self.allowance.context);
        let dropped = listing.shorten(self.allowance.step_lines);
        self.left_out.step_lines += dropped;
        let language = if entry.diff.is_some() { Some("diff") } else { syntax::language(path) };
        let is_folded = self.folds && listing.count() > LONGEST_UNFOLDED;
        self.listing(language.unwrap_or_default(), &listing, is_folded, dropped);
    }

    fn remarks(&mut self, step: &Step) {
        for risk in &step.risks {
            let risk = self.words(&outline::risk(risk));
            self.push(quote("Risk", &risk));
        }
        for thread in &step.threads {
            let mut messages = Vec::new();
            for message in &thread.messages {
                let label = match message.author {
                    Author::Agent => "Agent",
                    _ if !messages.is_empty() => "Reviewer",
                    _ if thread.done => "Comment (done)",
                    _ => "Comment",
                };
                messages.push(quote(label, &self.prose(&message.text)));
            }
            self.push(messages.join("\n>\n"));
        }
    }

    /// Every changed line: first those that no step shows, and then the others.
    fn change(&mut self, change: &Review) -> Option<()> {
        let (mut listed, mut unlisted) = (0, BTreeSet::new());
        for (heading, explained) in [("Not explained", false), ("What the steps change", true)] {
            let mut heading = Some(heading);
            for file in &change.files {
                let hunks: Vec<_> =
                    file.hunks.iter().filter(|hunk| hunk.steps.is_empty() != explained).collect();
                if hunks.is_empty() && (explained || !file.hunks.is_empty()) {
                    continue;
                }
                if listed == self.allowance.files {
                    unlisted.insert(&file.path);
                    continue;
                }
                listed += 1;
                heading.take().into_iter().for_each(|heading| self.push(format!("## {heading}")));
                self.file(file, &hunks);
                self.fits()?;
            }
        }
        self.left_out.files = unlisted.len();
        change.warnings.iter().for_each(|each| self.push(warning(each)));
        Some(())
    }

    fn file(&mut self, file: &ReviewFile, hunks: &[&ReviewHunk]) {
        let lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
        let signed = |sign| lines().filter(|line| line.starts_with(sign)).count();
        let mut facts = vec![escape::code(&file.path)];
        facts.extend(match (file.status, &file.old_path) {
            (_, Some(old)) => Some(format!("renamed from {}", escape::code(old))),
            (FileStatus::Added, _) => Some("new".to_owned()),
            (FileStatus::Deleted, _) => Some("deleted".to_owned()),
            _ => None,
        });
        facts.extend((!hunks.is_empty()).then(|| format!("+{} −{}", signed('+'), signed('-'))));
        self.push(facts.join(" · "));
        file.notes.iter().for_each(|each| self.push(warning(each)));
        let hunks: Vec<_> = hunks.iter().copied().map(plain_hunk).collect();
        let mut listing = Listing::new(outline::diff_lines(&hunks), BTreeSet::new());
        let dropped = listing.shorten(self.allowance.file_lines);
        self.left_out.file_lines += dropped;
        self.listing("diff", &listing, true, dropped);
    }

    fn listing(&mut self, language: &str, listing: &Listing<'_>, is_folded: bool, dropped: usize) {
        if listing.count() > 0 {
            let (text, cut) = listing.text(self.allowance.line_length);
            self.left_out.line_ends += cut;
            let block = escape::fence(language, &text);
            // No one else's text goes in the HTML.
            let summary = count(listing.count(), "line");
            self.push(match is_folded {
                true => format!("<details><summary>{summary}</summary>\n\n{block}\n\n</details>"),
                false => block,
            });
        }
        if dropped > 0 {
            self.push(format!("*{} left out.*", count(dropped, "line")));
        }
    }

    fn words(&mut self, text: &str) -> String {
        escape::words(&self.clipped(text))
    }

    fn prose(&mut self, text: &str) -> String {
        escape::prose(&self.clipped(text))
    }

    fn clipped(&mut self, text: &str) -> String {
        let clipped = fit::clipped(text, self.allowance.words);
        self.left_out.text_ends += usize::from(clipped.is_some());
        clipped.unwrap_or_else(|| text.to_owned())
    }

    fn push(&mut self, block: String) {
        if !block.is_empty() {
            self.size += block.chars().count() + 2;
            self.blocks.push(block);
        }
    }

    fn fits(&self) -> Option<()> {
        (self.size <= self.limit).then_some(())
    }
}

/// A labelled quotation of `markdown`.
fn quote(label: &str, markdown: &str) -> String {
    if !markdown.contains('\n') {
        return format!("> **{label}:** {markdown}");
    }
    let lines = markdown
        .lines()
        .map(|line| if line.is_empty() { ">".to_owned() } else { format!("> {line}") });
    format!("> **{label}:**\n>\n{}", lines.collect::<Vec<_>>().join("\n"))
}

/// Whether it is a diff with no hunks, and no note says how its sides differ.
/// A step's code, and the lines outside it that its narration points at.
fn step_lines(entry: &ExportedStep) -> Vec<CodeLine<'_>> {
    let own = entry.diff.iter().flat_map(|diff| diff.hunks.chunks(1).map(outline::diff_lines));
    let mut runs: Vec<_> = own.collect();
    runs.extend(entry.code.iter().chain(&entry.pointed).map(|code| {
        let lines = code.lines.iter().map(String::as_str);
        outline::source_lines(code.first_line, lines, entry.step.range).collect()
    }));
    let number = |line: &CodeLine<'_>| line.number.filter(|_| line.mark != Mark::Removed);
    runs.sort_by_key(|run| run.iter().find_map(number));
    let mut lines: Vec<CodeLine<'_>> = Vec::new();
    for run in runs {
        let next = lines.last().and_then(number).map(|last| last + 1);
        if next != run.first().and_then(number) {
            lines.push(CodeLine { number: None, mark: Mark::Gap, text: "" });
        }
        lines.extend(run);
    }
    lines
}

fn plain_hunk(hunk: &ReviewHunk) -> Hunk {
    let &ReviewHunk { left_start, left_lines, right_start, right_lines, .. } = hunk;
    Hunk { left_start, left_lines, right_start, right_lines, lines: hunk.lines.clone() }
}
