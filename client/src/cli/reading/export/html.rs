//! A walkthrough as one web page. All of it is in the markup; the script only adds keys.

use debrief_proto::exchange::{Exported, ExportedStep};
use debrief_proto::review::{Review, ReviewFile};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::cli::reading::page::listing::Listing;
use crate::cli::reading::page::rows::{Layout, Rows};
use crate::cli::reading::page::walkthrough::{self, Figure, Stop};
use crate::cli::reading::page::{STYLE, file, thread, words};
use crate::cli::style;
use crate::cli::traces::{code, list};

const SCRIPT: &str = include_str!("page.js");

pub(super) fn page(export: &Exported) -> String {
    let stops = walkthrough::stops(export.steps.iter().map(|entry| &entry.step), &export.sections);
    let files = export.change.iter().flat_map(|change| &change.files);
    let files: Vec<_> = files.filter(|changed| file::has_card(changed)).collect();
    let name = style::line(list::heading(&export.info));
    let content = html! {
        header {
            h1 { (name) }
            p.facts { (super::facts(export)) }
            @for fault in super::faults(export) { p.note.loud { (style::block(&fault)) } }
            (words::warnings(export.change.iter().flat_map(|change| &change.warnings)))
            @if let Some(summary) = &export.summary { (words::prose(summary)) }
        }
        (timeline(export, &stops, &files))
        main {
            @for stop in &stops {
                @let entry = &export.steps[stop.position];
                @let figure = figure(entry, export.change.as_ref());
                div.entry id=(step_id(entry)) {
                    (stop.card(&step_id(entry), &entry.step, figure, html! {}, comments(entry)))
                }
            }
            @if stops.is_empty() { p { "This trace has no steps yet." } }
            @if !files.is_empty() { div.entry { div.section.rest { h2 { (file::UNEXPLAINED) } } } }
            @for (position, changed) in files.iter().enumerate() {
                div.entry id=(file_id(position)) { (file::card(changed, unexplained(changed), html! {})) }
            }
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
            body.exported { (content) script nonce=(nonce) { (PreEscaped(SCRIPT)) } }
        }
    };
    page.0 + "\n"
}

fn step_id(entry: &ExportedStep) -> String {
    format!("step-{}", entry.step.index)
}

fn file_id(position: usize) -> String {
    format!("file-{}", position + 1)
}

fn timeline(export: &Exported, stops: &[Stop], files: &[&ReviewFile]) -> Markup {
    html! {
        nav aria-label="Timeline" {
            details open {
                summary { "Timeline" }
                ol {
                    @for stop in stops {
                        @let entry = &export.steps[stop.position];
                        (stop.link(&step_id(entry), &entry.step))
                    }
                }
                @if !files.is_empty() {
                    h2 { (file::UNEXPLAINED) }
                    ol {
                        @for (position, changed) in files.iter().enumerate() {
                            (file::link(&file_id(position), changed, files[..position].last().copied()))
                        }
                    }
                }
            }
            p.keys hidden { kbd { "→" } " " kbd { "j" } " next · " kbd { "←" } " " kbd { "k" } " previous" }
        }
    }
}

fn figure(entry: &ExportedStep, change: Option<&Review>) -> Option<Figure> {
    let (step, (origin, confidence)) = (&entry.step, super::origin(entry)?);
    let path = step.path.as_deref()?;
    let runs = entry.code.iter().chain(&entry.pointed);
    let lines = runs.flat_map(|run| (run.first_line..).zip(run.lines.iter().map(String::as_str)));
    let part = change.and_then(|change| change.steps.iter().find(|part| part.index == step.index));
    let hunks = change.iter().flat_map(|change| &change.files).flat_map(|changed| &changed.hunks);
    let own = hunks.filter(|hunk| part.is_some_and(|part| part.hunks.contains(&hunk.id)));
    let listing = match &entry.diff {
        Some(diff) => Listing::of_diff(path, lines, &diff.hunks),
        None => Listing::of_step(path, lines, part),
    };
    let pointed = step.pointers.iter().map(|pointer| pointer.line).collect();
    let rows = Rows {
        listing: listing.with_words_of(own),
        highlight: step.range,
        pointed,
        ..Rows::default()
    };
    let shown = vec![true; rows.listing.rows.len()];
    let warnings: Vec<_> = super::warnings(entry).cloned().collect();
    let code = html! {
        @if super::has_same_sides(entry) { p.note { (code::NO_DIFFERENCE) } }
        @if !shown.is_empty() { (rows.frame(&shown, Layout::Fixed)) }
    };
    Some(Figure { origin, confidence, permalink: entry.permalink.clone(), warnings, code })
}

fn comments(entry: &ExportedStep) -> Markup {
    html! { @for each in &entry.step.threads { (thread::thread(each, !each.done, html! {})) } }
}

fn unexplained(changed: &ReviewFile) -> Markup {
    let own = file::hunks(changed).map(|hunk| hunk.id.clone()).collect();
    let rows =
        Rows { listing: Listing::new(&changed.path, [], &changed.hunks), own, ..Rows::default() };
    let shown = rows.listing.around(|row| rows.is_own(row));
    html! { @if !shown.is_empty() { (rows.frame(&shown, Layout::Fixed)) } }
}
