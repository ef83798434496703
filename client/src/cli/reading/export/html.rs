//! A walkthrough as one web page. All of it is in the markup; the script only adds keys.

use debrief_proto::Level;
use debrief_proto::exchange::{Exported, ExportedStep};
use debrief_proto::resolve::Confidence;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::cli::reading::outline::{self, CodeLine, Mark};
use crate::cli::reading::prose;
use crate::cli::reading::syntax::{Lexer, Token};
use crate::cli::style;
use crate::cli::traces::{badge, code};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// An event, with its number if a reader stops there. One without a number opens a section.
type Item<'a> = (&'a ExportedStep, Option<usize>);

pub(super) fn page(export: &Exported) -> String {
    let mut numbers = 1..;
    let items: Vec<Item<'_>> = (export.steps.iter())
        .map(|entry| (entry, entry.step.stop.then(|| numbers.next()).flatten()))
        .filter(|(entry, number)| number.is_some() || outline::opens_section(&entry.step))
        .collect();
    let name = style::line(&export.info.name);
    let content = html! {
        header {
            h1 { (name) }
            p.facts { (super::facts(export)) }
            @for fault in super::faults(export) { p.callout.loud { (style::block(&fault)) } }
            @if let Some(summary) = &export.summary { (words(summary)) }
        }
        (timeline(&items))
        main {
            @for (entry, number) in &items {
                @if let Some(number) = number {
                    (article(entry, *number))
                } @else {
                    h2.section id={ "step-" (entry.step.index) } { (outline::label(&entry.step)) }
                }
            }
            @if items.is_empty() { p { "This trace has no steps yet." } }
        }
    };
    // A second line of defence. No trace can hold the hash of the page that is made from it.
    let nonce = blake3::hash(content.0.as_bytes()).to_hex();
    let policy = format!(
        "default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; base-uri 'none'"
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (name) }
                style nonce=(nonce) { (PreEscaped(STYLE)) }
            }
            body { (content) script nonce=(nonce) { (PreEscaped(SCRIPT)) } }
        }
    };
    page.0 + "\n"
}

fn timeline(items: &[Item<'_>]) -> Markup {
    html! {
        nav aria-label="Timeline" {
            details open {
                summary { "Timeline" }
                ol {
                    @for (entry, number) in items {
                        @let step = &entry.step;
                        @let doubt = super::origin(entry).map(|(_, level)| level).filter(is_loud);
                        li.section[outline::opens_section(step)] data-depth=(step.depth.min(3)) {
                            a href={ "#step-" (step.index) } {
                                @if let Some(number) = number { span.number { (number) } }
                                span {
                                    (outline::label(step))
                                    @if let Some(level) = doubt { " " (confidence(level)) }
                                    @if !step.risks.is_empty() { " " span.badge.risk { "risk" } }
                                }
                            }
                        }
                    }
                }
            }
            p.keys hidden { kbd { "→" } " " kbd { "j" } " next · " kbd { "←" } " " kbd { "k" } " previous" }
        }
    }
}

fn article(entry: &ExportedStep, number: usize) -> Markup {
    let step = &entry.step;
    html! {
        article id={ "step-" (step.index) } tabindex="-1" {
            h3 { a.number href={ "#step-" (step.index) } { (number) } " " (outline::label(step)) }
            (words(&prose::pointed(step)))
            @if let (Some(path), Some(origin)) = (&step.path, super::origin(entry)) {
                (figure(entry, path, origin))
            }
            @for risk in &step.risks {
                p.callout.risk { b { "Risk: " } (style::block(&outline::risk(risk))) }
            }
            @if let Some(comment) = &step.comment {
                p.callout.comment { b { "Comment: " } (style::block(comment)) }
            }
        }
    }
}

fn figure(entry: &ExportedStep, path: &str, (label, level): (String, Confidence)) -> Markup {
    let place = code::location(path, entry.step.range);
    let lines = super::code_lines(entry);
    html! {
        figure.doubted[is_loud(&level)] {
            figcaption {
                @if let Some(address) = &entry.permalink {
                    a.place href=(address) { (place) }
                } @else {
                    span.place { (place) }
                }
                span { (label) " " (confidence(level)) }
            }
            @for warning in super::warnings(entry) {
                p.note.loud[warning.level != Level::Note] { (style::block(&warning.message)) }
            }
            @if !lines.is_empty() {
                (listing(path, &lines))
            } @else if entry.diff.is_some() {
                p.note { (code::NO_DIFFERENCE) }
            }
        }
    }
}

fn listing(path: &str, lines: &[CodeLine<'_>]) -> Markup {
    let mut lexer = Lexer::new(path);
    let rows = lines.iter().map(|line| {
        if line.mark == Mark::Gap {
            lexer = Lexer::new(path);
        }
        let text = style::line(line.text);
        html! {
            span class=(line_class(line.mark)) data-line=[line.number] {
                @for (range, token) in lexer.next_line(&text) {
                    @if let Some(token) = token {
                        span class=(token_class(token)) { (text[range]) }
                    } @else {
                        (text[range])
                    }
                }
                "\n"
            }
        }
    });
    html! { pre { @for row in rows { (row) } } }
}

fn words(text: &str) -> Markup {
    let mut markup = String::new();
    pulldown_cmark::html::push_html(&mut markup, prose::events(text).into_iter());
    html! { div.prose { (PreEscaped(markup)) } }
}

fn confidence(level: Confidence) -> Markup {
    let exact = level == Confidence::Exact;
    html! { span.badge.exact[exact].loud[is_loud(&level)] { (badge::confidence(level).0) } }
}

fn is_loud(level: &Confidence) -> bool {
    *level >= Confidence::Suspect
}

fn line_class(mark: Mark) -> &'static str {
    match mark {
        Mark::Context => "line",
        Mark::Highlight => "line highlight",
        Mark::Added => "line added",
        Mark::Removed => "line removed",
        Mark::Gap => "line gap",
    }
}

fn token_class(token: Token) -> &'static str {
    match token {
        Token::Comment => "c",
        Token::String => "s",
        Token::Constant => "n",
        Token::Keyword => "k",
        Token::Function => "f",
        Token::Type => "t",
    }
}
