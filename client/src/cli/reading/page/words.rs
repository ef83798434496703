//! Narrations, summaries and comments as markup.

use debrief_proto::trace::Step;
use debrief_proto::{Level, Warning};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Tag, TagEnd};

use crate::cli::reading::prose;
use crate::cli::style;
use crate::cli::traces::pointers;

/// Stands on both sides of a pointer's line while a narration is parsed. Unicode never assigns it.
const POINTER: char = '\u{fdd0}';

pub(in crate::cli) fn prose(text: &str) -> Markup {
    let events = prose::events(text).into_iter().map(|event| match event {
        Event::Text(text) if text.contains(POINTER) => markup(with_pointers(&text)),
        Event::Code(text) if text.contains(POINTER) => markup(html! { code { (with_pointers(&text)) } }),
        // The library would align columns with a `style`, which the page's policy forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        Event::TaskListMarker(done) => markup(html! {
            input type="checkbox" disabled checked[done] aria-label=(if done { "Done" } else { "To do" }); " "
        }),
        Event::Start(Tag::Link { dest_url, .. }) => {
            let address = html! { (dest_url) }.0;
            markup(PreEscaped(format!(r#"<a href="{address}" target="_blank" rel="noreferrer">"#)))
        }
        Event::End(TagEnd::Link) => markup(PreEscaped("</a>".to_owned())),
        other => other,
    });
    let mut text = String::new();
    pulldown_cmark::html::push_html(&mut text, events);
    html! { div.prose { (PreEscaped(text)) } }
}

pub(super) fn narration(step: &Step) -> Markup {
    prose(&pointers::narration_with(step, |line| format!("{POINTER}{line}{POINTER}")))
}

pub(in crate::cli) fn warnings<'a>(warnings: impl IntoIterator<Item = &'a Warning>) -> Markup {
    html! {
        @for warning in warnings {
            p.note.loud[warning.level != Level::Note] { (style::block(&warning.message)) }
        }
    }
}

fn with_pointers(text: &str) -> Markup {
    html! {
        @for (position, part) in text.split(POINTER).enumerate() {
            @match part.parse::<u32>() {
                Ok(line) if position % 2 == 1 => {
                    button.pointer data-action="point" data-line=(line) { "line " (line) }
                }
                _ => (part),
            }
        }
    }
}

fn markup(markup: Markup) -> Event<'static> {
    Event::InlineHtml(markup.0.into())
}
