//! Narrations and summaries: Markdown's emphasis, lists, tables, code and web links, and nothing active.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;
use url::Url;

use crate::cli::style;

/// Lists and quotes nest no deeper than this in a line's lead.
const MAX_NESTING: usize = 8;
const FULL_LINE: usize = 60;

/// A part of a text that is laid out line by line.
pub(super) enum Piece {
    /// `lead` holds the marks of the quotes and list items around it.
    Line {
        lead: String,
        runs: Vec<Run>,
    },
    Code {
        language: String,
        text: String,
    },
    Gap,
}

/// Words that look alike.
pub(super) struct Run {
    pub(super) text: String,
    pub(super) text_style: TextStyle,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct TextStyle {
    pub(super) code: bool,
    pub(super) strong: bool,
    pub(super) emphasis: bool,
    pub(super) link: Option<String>,
}

/// Parses Markdown. HTML, images and links that are not to the web come out as the text that
/// their author typed. So do `__init__` and the stars of `src/**/*.ts`. No event holds a control
/// character but a tab or newline.
pub(super) fn events(text: &str) -> Vec<Event<'static>> {
    let literal = |text: &str| {
        Event::Text(text.split('\n').map(style::line).collect::<Vec<_>>().join("\n").into())
    };
    let paragraph = |text| [Event::Start(Tag::Paragraph), text, Event::End(TagEnd::Paragraph)];
    let text = style::block(text);
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let mut parser = Parser::new_ext(&text, options).into_offset_iter();
    // `[note]: words` would otherwise vanish.
    let mut definitions: Vec<_> =
        parser.reference_definitions().iter().map(|(_, found)| found.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);
    let mut events = Vec::new();
    while let Some((event, span)) = parser.next() {
        let source = &text[span.clone()];
        match event {
            Event::Start(Tag::Link { dest_url, link_type, .. })
                if link_type != LinkType::Email
                    && let Some(address) = web_address(&dest_url) =>
            {
                events.push(Event::Start(Tag::Link {
                    link_type: LinkType::Inline,
                    dest_url: address.into(),
                    title: "".into(),
                    id: "".into(),
                }));
            }
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                skip_to_end(&mut parser);
                events.push(literal(source));
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if source.starts_with('_') => {
                events.push(literal("__"));
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_glob(&text, &span, 2) => {
                events.push(literal("**"));
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if is_glob(&text, &span, 1) =>
            {
                events.push(literal("*"));
            }
            Event::Start(Tag::Heading { .. }) => {
                events.extend([Tag::Paragraph, Tag::Strong].map(Event::Start));
            }
            Event::End(TagEnd::Heading(_)) => {
                events.extend([TagEnd::Strong, TagEnd::Paragraph].map(Event::End));
            }
            Event::Start(Tag::HtmlBlock) => {
                skip_to_end(&mut parser);
                events.extend(paragraph(literal(source.trim_end())));
            }
            Event::Rule => events.extend(paragraph(literal(source.trim_end()))),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                events.push(literal(&text));
            }
            Event::SoftBreak if is_filled(&text[..span.start]) => events.push(literal(" ")),
            Event::SoftBreak => events.push(Event::HardBreak),
            other => events.push(other.into_static()),
        }
    }
    events.extend(definitions.into_iter().flat_map(|span| paragraph(literal(&text[span]))));
    events
}

/// The same, as lines.
pub(super) fn pieces(text: &str) -> Vec<Piece> {
    lay_out(events(text))
}

pub(super) fn lay_out(events: impl IntoIterator<Item = Event<'static>>) -> Vec<Piece> {
    let mut layout = Layout::default();
    events.into_iter().for_each(|event| layout.take(event));
    if matches!(layout.pieces.last(), Some(Piece::Gap)) {
        layout.pieces.pop();
    }
    layout.pieces
}

/// Whether the stars at the ends of `span`, `width` at each, belong to file patterns or to sums.
fn is_glob(text: &str, span: &Range<usize>, width: usize) -> bool {
    if !text[span.clone()].starts_with('*') {
        return false;
    }
    let inner = text[span.start + width..span.end - width].trim_matches('*');
    let before = text[..span.start].trim_end_matches('*');
    let after = text[span.end..].trim_start_matches('*');
    let is_extension = |rest: &str| {
        rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    };
    let opens_in_path = inner.starts_with('/') || is_extension(inner) || before.ends_with('/');
    let closes_in_path = inner.ends_with(['/', '.']) || after.starts_with('/');
    let in_words =
        before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
    (opens_in_path && closes_in_path) || is_extension(after) || in_words
}

/// Whether the last line ended only because it was full. A table's row is never that.
fn is_filled(text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or_default();
    line.len() >= FULL_LINE && !line.ends_with('|')
}

fn web_address(written: &str) -> Option<String> {
    let address = Url::parse(written).ok()?;
    ["http", "https"].contains(&address.scheme()).then(|| address.into())
}

fn skip_to_end<'a, T>(parser: &mut impl Iterator<Item = (Event<'a>, T)>) {
    let mut open = 1;
    while open > 0 {
        match parser.next() {
            Some((Event::Start(_), _)) => open += 1,
            Some((Event::End(_), _)) | None => open -= 1,
            Some(_) => {}
        }
    }
}

/// A table in columns, with a rule under its first row.
fn aligned(rows: &[Vec<String>]) -> String {
    let width =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.width()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let rule: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
    let rows = rows.iter().take(1).chain([&rule]).chain(rows.iter().skip(1));
    rows.map(|row| {
        let cells = row.iter().zip(&widths);
        let padded =
            cells.map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    })
    .collect()
}

#[derive(Default)]
struct Layout {
    pieces: Vec<Piece>,
    runs: Vec<Run>,
    text_style: TextStyle,
    /// What each open quote or item puts before the next line.
    leads: Vec<String>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    /// The cells of each row of an open table.
    table: Vec<Vec<String>>,
}

impl Layout {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(Tag::TableHead | Tag::TableRow) => self.table.push(Vec::new()),
            Event::End(TagEnd::TableCell) => {
                let cell = self.runs.drain(..).map(|run| run.text).collect();
                self.table.last_mut().expect("a cell is in a row").push(cell);
            }
            Event::TaskListMarker(done) => {
                self.add(if done { "[x] " } else { "[ ] " }, TextStyle::default());
            }
            Event::Text(more) if let Some(Piece::Code { text, .. }) = self.pieces.last_mut() => {
                *text += &more;
            }
            Event::Text(text) => {
                for (position, line) in text.split('\n').enumerate() {
                    if position > 0 {
                        self.end_line();
                    }
                    self.add(line, self.text_style.clone());
                }
            }
            Event::Code(text) => {
                self.add(&text, TextStyle { code: true, ..self.text_style.clone() })
            }
            Event::Start(Tag::Strong) => self.text_style.strong = true,
            Event::End(TagEnd::Strong) => self.text_style.strong = false,
            Event::Start(Tag::Emphasis) => self.text_style.emphasis = true,
            Event::End(TagEnd::Emphasis) => self.text_style.emphasis = false,
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.text_style.link = Some(dest_url.to_string())
            }
            Event::End(TagEnd::Link) => self.text_style.link = None,
            block => {
                self.end_line();
                self.take_block(block);
            }
        }
    }

    fn take_block(&mut self, event: Event<'_>) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let language = match kind {
                    CodeBlockKind::Fenced(language) => language.to_string(),
                    CodeBlockKind::Indented => String::new(),
                };
                self.gap();
                self.pieces.push(Piece::Code { language, text: String::new() });
            }
            Event::End(TagEnd::Table) => {
                let text = aligned(&std::mem::take(&mut self.table));
                self.gap();
                self.pieces.push(Piece::Code { language: String::new(), text });
                self.gap();
            }
            Event::Start(Tag::BlockQuote(_)) => self.leads.push("> ".to_owned()),
            Event::Start(Tag::List(first)) => self.lists.push(first),
            Event::Start(Tag::Item) => self.leads.push(match self.lists.last_mut() {
                Some(Some(next)) => format!("{}. ", std::mem::replace(next, *next + 1)),
                _ => "- ".to_owned(),
            }),
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => drop(self.leads.pop()),
            Event::End(TagEnd::List(_)) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.gap();
                }
            }
            Event::End(TagEnd::Paragraph | TagEnd::CodeBlock) => self.gap(),
            _ => {}
        }
    }

    fn add(&mut self, text: &str, text_style: TextStyle) {
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.text_style == text_style => last.text += text,
            _ => self.runs.push(Run { text: text.to_owned(), text_style }),
        }
    }

    fn end_line(&mut self) {
        if self.runs.is_empty() {
            return;
        }
        let mut lead = String::new();
        for mark in self.leads.iter_mut().take(MAX_NESTING) {
            lead += mark;
            if !mark.starts_with('>') {
                *mark = " ".repeat(mark.len());
            }
        }
        self.pieces.push(Piece::Line { lead, runs: std::mem::take(&mut self.runs) });
    }

    fn gap(&mut self) {
        if !matches!(self.pieces.last(), None | Some(Piece::Gap)) {
            self.pieces.push(Piece::Gap);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str) -> String {
        let lines = pieces(text).into_iter().map(|piece| match piece {
            Piece::Line { lead, runs } => runs.iter().fold(lead, |line, run| line + &run.text),
            Piece::Code { text, .. } => text,
            Piece::Gap => String::new(),
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn stars_in_patterns_and_sums_are_kept() {
        for text in [
            "**/*.py and src/**/*.ts",
            "src/*.rs and tests/*.rs",
            "*.py, **/*.ts and docs/**",
            "test_*.py or spec_*.js",
            "a*b*c and 2**8 + 2**9",
        ] {
            assert_eq!(plain(text), text);
        }
        assert_eq!(
            plain("**/api** is *new*. So is **src/**, **a**/**b**."),
            "/api is new. So is src/, a/b."
        );
    }

    #[test]
    fn tables_and_task_lists_are_laid_out() {
        assert_eq!(plain("| a | bb |\n|-|-|\n| `ccc` | d |"), "a    bb\n───  ──\nccc  d\n");
        assert_eq!(plain("- [x] one\n- [ ] two"), "- [x] one\n- [ ] two");
    }
}
