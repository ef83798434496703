//! Commands that a hint names, ready to be pasted into a shell.

use debrief_model::trace::{Event, layout};
use debrief_repo::view::TraceView;

pub(super) fn rebind_command(view: &TraceView, event: &Event) -> String {
    format!("debriefctl rebind {} {}", trace_word(view), step_word(view, event))
}

/// The trace, as a word of a command that users may paste into a shell.
pub(super) fn trace_word(view: &TraceView) -> String {
    let name = view.name();
    let is_usual = !name.starts_with('-') && layout::usual_places(&name).contains(&view.path);
    shlex::try_quote(if is_usual { &name } else { view.path.as_str() })
        .unwrap_or_default()
        .into_owned()
}

/// Its id if that is a plain word that names it alone, and otherwise its position.
pub(super) fn step_word(view: &TraceView, event: &Event) -> String {
    let is_plain = event.id.starts_with(char::is_alphanumeric)
        && event.id.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    // Searching a very long trace once for each of its steps would take minutes.
    let is_unique = || view.file.events.len() <= 1_000 && view.file.step(&event.id).is_ok();
    if is_plain && is_unique() { event.id.clone() } else { format!("@{}", event.index) }
}
