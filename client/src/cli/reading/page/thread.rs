//! A comment with its replies.

use debrief_proto::agent::{Excerpt, Thread};
use debrief_proto::thread::{Author, Message, ThreadState};
use maud::{Markup, html};

use super::listing::Listing;
use super::rows::{Layout, Rows};
use super::words;
use crate::cli::style;
use crate::cli::traces::code;

/// `controls` is what a reader can do with it.
pub(in crate::cli) fn thread(thread: &Thread, is_unfolded: bool, controls: Markup) -> Markup {
    html! {
        details.thread.comment.changed[thread.now.is_some()] open[is_unfolded] {
            summary {
                span.where { (place(thread)) }
                span.gist { (gist(thread)) }
                (state(thread))
            }
            @if let Some(then) = thread.code.as_ref().filter(|code| !code.lines.is_empty()) {
                div.quotes {
                    (quote(thread.now.as_ref().map(|_| "Then"), then))
                    @if let Some(now) = &thread.now { (quote(Some("Now"), now)) }
                }
            }
            @for message in &thread.messages { (said(message)) }
            (controls)
        }
    }
}

/// What a thread is on, in a few words.
pub(in crate::cli) fn place(thread: &Thread) -> String {
    match &thread.code {
        Some(excerpt) => code::location(&excerpt.path, excerpt.range),
        None if thread.trace.is_empty() => "The whole change".to_owned(),
        None => style::line(&thread.title),
    }
}

/// How its last message starts.
pub(in crate::cli) fn gist(thread: &Thread) -> String {
    let text = thread.messages.last().map_or(&thread.text, |message| &message.text);
    style::line(&text.lines().next().unwrap_or_default().chars().take(120).collect::<String>())
}

pub(in crate::cli) fn state(thread: &Thread) -> Markup {
    let (class, label) = match thread.state {
        ThreadState::Draft => ("risk", "Not sent"),
        ThreadState::Queued => ("", "Queued"),
        ThreadState::Delivered => ("", "Delivered"),
        ThreadState::Answered => ("answered", "Answered"),
        ThreadState::Done => ("exact", "Resolved"),
        _ => ("", "Open"),
    };
    html! { span class={ "badge " (class) } { (label) } }
}

fn said(message: &Message) -> Markup {
    let is_agent = message.author == Author::Agent;
    html! {
        div.message.agent[is_agent] {
            p.author {
                b { @if is_agent { "Agent" } @else { "Reviewer" } }
                @if let Some(time) = &message.time {
                    " " time datetime=(time) { (time.get(..10).unwrap_or_default()) }
                }
            }
            (words::prose(&message.text))
        }
    }
}

fn quote(label: Option<&str>, excerpt: &Excerpt) -> Markup {
    let first = excerpt.range.map_or(1, |range| range.start_line);
    let lines = (first..).zip(excerpt.lines.iter().map(String::as_str));
    let rows = Rows { listing: Listing::new(&excerpt.path, lines, &[]), ..Rows::default() };
    let shown = vec![true; excerpt.lines.len()];
    html! {
        div.quote {
            @if let Some(label) = label { p.note { b { (label) } } }
            @if shown.is_empty() { p.note { "These lines are gone." } } @else { (rows.frame(&shown, Layout::Fixed)) }
            (words::warnings(&excerpt.warnings))
        }
    }
}
