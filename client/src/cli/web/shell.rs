//! The frame of the page, which its scripts fill, and the files that it loads.

use maud::{DOCTYPE, Markup, html};

use super::view;
use crate::cli::reading::page;

macro_rules! scripts {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("scripts/", $name)))),*] };
}

const SCRIPTS: [(&str, &str); 14] = scripts![
    "main.js",
    "cards.js",
    "dialogs.js",
    "dom.js",
    "drafts.js",
    "marks.js",
    "moves.js",
    "outline.js",
    "place.js",
    "selection.js",
    "server.js",
    "state.js",
    "threads.js",
    "view.js"
];

const KEYS: [(&str, &[(&str, &str)]); 4] = [
    (
        "Move",
        &[
            ("j n", "Next step or file"),
            ("k p", "Previous step or file"),
            ("] [", "Next or previous hunk"),
            ("u", "Next unread"),
            ("t", "Next open thread"),
            ("/", "Filter the outline"),
        ],
    ),
    (
        "Read",
        &[
            ("m", "Mark as read and go on"),
            ("M", "The same, for the whole step or file"),
            ("U", "Undo the last mark"),
            ("x X", "More context; the whole file"),
            ("z", "Fold or unfold"),
        ],
    ),
    (
        "Comment",
        &[
            ("v", "Select lines: ↑ ↓ move, Shift extends, ← → change side, Esc leaves"),
            ("c C", "Comment here; on the whole change"),
            ("r D", "Reply to the thread; resolve it"),
            ("Ctrl+Enter", "Save the comment"),
            ("s", "Send or approve"),
        ],
    ),
    (
        "View",
        &[
            ("R", "Show the newer changes"),
            ("A", "Unread only, or everything"),
            ("|", "Unified or split"),
            ("T", "Choose the branch, a turn or a trace"),
            ("L", "Light or dark"),
            ("?", "This help"),
        ],
    ),
];

/// The type and text of what the page loads from `path`.
pub(super) fn asset(path: &str) -> Option<(&'static str, &'static str)> {
    match path.strip_prefix('/')? {
        "page.css" => Some(("text/css; charset=utf-8", page::STYLE)),
        "icon.svg" => Some(("image/svg+xml", include_str!("icon.svg"))),
        name => SCRIPTS
            .iter()
            .find(|script| script.0 == name)
            .map(|script| ("text/javascript; charset=utf-8", script.1)),
    }
}

pub(super) fn page(workspace: &str) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Debrief" }
                link rel="icon" href="icon.svg";
                link rel="stylesheet" href="page.css";
                @for (name, _) in &SCRIPTS[1..] { link rel="modulepreload" href=(name); }
                script type="module" src=(SCRIPTS[0].0) {}
            }
            body.served data-workspace=(view::key("debrief", workspace)) data-name=[workspace.rsplit('/').next()] {
                (bar())
                nav #outline aria-label="Outline" {
                    div.summary {
                        progress #meter aria-labelledby="progress" max="1" value="0" {}
                        p #progress {}
                        input #filter type="search" placeholder="Filter steps and files" aria-label="Filter steps and files";
                    }
                    div #talk {}
                    div #links {}
                }
                main #cards aria-busy="true" { noscript { "This page needs scripts. `debriefctl review` works in a terminal." } }
                (dialogs())
            }
        }
    };
    page.0
}

fn bar() -> Markup {
    html! {
        header #bar {
            button.skip data-action="skip" { "Skip to the change" }
            button #menu data-action="toggleOutline" aria-controls="outline" aria-expanded="false" aria-label="Outline" { "☰" }
            button #choose data-action="choose" aria-haspopup="dialog" title="Choose the branch, a turn or a trace (T)" {
                span #title { "Debrief" }
            }
            div.options {
                div.switch role="group" aria-label="What to show" {
                    button #unread data-action="showUnread" aria-pressed="true" { "Unread" }
                    button #all data-action="showAll" aria-pressed="false" { "Everything" }
                }
                div.switch.wide role="group" aria-label="Layout" {
                    button #unified data-action="showUnified" aria-pressed="true" { "Unified" }
                    button #split data-action="showSplit" aria-pressed="false" { "Split" }
                }
                p #round role="status" {}
                button.quiet data-action="toggleTheme" aria-label="Light or dark" title="Light or dark (L)" { "◐" }
                button.quiet.wide data-action="help" aria-label="Keys" title="Keys (?)" { "?" }
            }
            button #finish.primary data-action="finish" aria-haspopup="dialog" { "Finish review" span #unsent {} }
            div.notices {
                p #trouble.loud role="alert" {}
                div role="status" {
                    p #newer hidden {
                        "There are newer changes. " button.primary data-action="showNewer" { "Show them" }
                    }
                    p #toast {}
                }
            }
        }
    }
}

fn dialogs() -> Markup {
    let dialog = |id: &str, title: &str, content: Markup| {
        html! {
            dialog id=(id) aria-label=(title) {
                header { h2 { (title) } button.quiet data-action="close" aria-label="Close" { "✕" } }
                (content)
            }
        }
    };
    html! {
        (dialog("chooser", "Choose what to review", html! { div #choices {} }))
        (dialog("sender", "Finish review", html! {
            ul #outlook {}
            textarea #verdict rows="4" autofocus aria-label="A comment on the whole change" placeholder="A comment on the whole change (optional)" {}
            p #refusal.note.loud role="alert" {}
            div.actions {
                button #request data-action="requestChanges" { "Request changes" }
                button #approve data-action="approve" { "Approve" }
            }
        }))
        (dialog("help", "Keys", html! {
            div.columns {
                @for (title, keys) in KEYS {
                    section {
                        h3 { (title) }
                        dl { @for (keys, action) in keys { dt { @for key in keys.split(' ') { kbd { (key) } " " } } dd { (action) } } }
                    }
                }
            }
            p.facts { "To comment with a mouse, click or drag on the line numbers." }
        }))
        template #composer {
            form.composer {
                label { span {} textarea rows="3" placeholder="Markdown. Ctrl+Enter saves it." {} }
                p.note.loud role="alert" {}
                div.actions {
                    button.primary type="button" data-action="saveDraft" { "Save comment" }
                    button type="button" data-action="discardDraft" { "Discard" }
                    span.facts { "The agent gets it when you finish the review." }
                }
            }
        }
    }
}
