//! What there is to review: the branch, a turn or a trace.

use debrief_proto::trace::ListTraces;
use debrief_proto::turn::{AgentTurn, ListAgentTurns};
use debrief_proto::{ErrorKind, Warning};
use maud::{Markup, html};
use url::form_urlencoded::byte_serialize;

use super::daemon::Daemon;
use crate::Result;
use crate::cli::reading::page::{file, words};
use crate::cli::style;
use crate::cli::traces::{badge, list};

pub(super) fn list(daemon: &Daemon) -> Result<Markup> {
    let traces = daemon.call(|workspace| ListTraces { workspace })?.traces;
    let turns = match daemon.call(|workspace| ListAgentTurns { workspace, limit: None }) {
        // Outside git there are only traces.
        Err(error) if matches!(error.kind, ErrorKind::Refused | ErrorKind::NotFound) => None,
        turns => Some(turns?),
    };
    Ok(html! {
        @if let Some(list) = &turns {
            ul { (choice("?branch", "The branch", html! { "All of its change, up to the working files" }, &[])) }
            h3 { "Turns" }
            (words::warnings(&list.warnings))
            @if list.turns.is_empty() { p.facts { "None yet. After `debriefctl init`, each of an agent's turns is listed here." } }
            ul { @for each in &list.turns { (turn(each)) } }
            @if list.more { p.facts { "`debriefctl turns` lists older ones." } }
        }
        h3 { "Traces" }
        @if traces.is_empty() { p.facts { "None yet." } }
        ul {
            @for info in &traces {
                @let facts = [style::line(&info.name), badge::state(info), style::count(info.steps, "step"), list::age(&info.modified)];
                (choice(
                    &format!("?trace={}&asTraced&all", encoded(&info.path)),
                    if info.title.is_empty() { &info.name } else { &info.title },
                    html! {
                        (facts.join(" · "))
                        @if info.unread { " " span.badge.answered { "new" } }
                        @if info.suspect > 0 { " " span.badge.loud { (info.suspect) " suspect" } }
                        @if info.missing > 0 { " " span.badge.loud { (info.missing) " missing" } }
                    },
                    &[],
                ))
            }
        }
    })
}

fn turn(turn: &AgentTurn) -> Markup {
    let who = turn.agent.as_deref().map_or("Between turns".to_owned(), style::line);
    let title = format!("{}. {}", turn.id, turn.prompt.as_ref().unwrap_or(&who));
    let facts = html! {
        (who) " · " (list::age(&turn.ended)) " · " (style::count(turn.files.len(), "file")) " "
        (file::counts(turn.added, turn.removed))
    };
    choice(&format!("?turn={}&all", encoded(&turn.id)), &title, facts, &turn.warnings)
}

fn choice(address: &str, title: &str, facts: Markup, warnings: &[Warning]) -> Markup {
    html! {
        li { a href=(address) { b { (style::line(title)) } span.facts { (facts) } (words::warnings(warnings)) } }
    }
}

fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect()
}
