//! A changed file, for the part of it that no step explains.

use debrief_proto::review::{ReviewFile, ReviewHunk};
use debrief_proto::turn::FileStatus;
use maud::{Markup, html};

use super::words;
use crate::cli::style;

pub(in crate::cli) const UNEXPLAINED: &str = "Not explained by any step";

/// Whether the steps leave something of a file to be shown.
pub(in crate::cli) fn has_card(file: &ReviewFile) -> bool {
    hunks(file).next().is_some() || is_more_than_lines(file)
}

/// The hunks on a file's card. A file whose name or mode changed is read as a whole.
pub(in crate::cli) fn hunks(file: &ReviewFile) -> impl Iterator<Item = &ReviewHunk> {
    let is_whole = is_more_than_lines(file);
    file.hunks.iter().filter(move |hunk| is_whole || hunk.steps.is_empty())
}

/// `controls` stand in its header.
pub(in crate::cli) fn card(file: &ReviewFile, code: Markup, controls: Markup) -> Markup {
    let (folder, name) = split(&file.path);
    let status = match file.status {
        FileStatus::Added => Some("new"),
        FileStatus::Deleted => Some("deleted"),
        FileStatus::Renamed => Some("renamed"),
        _ => None,
    };
    html! {
        article.card.file aria-label=(style::line(&file.path)) {
            header {
                h3.place {
                    @if let Some(old) = &file.old_path { span.folder { (style::line(old)) " → " } }
                    span.folder { (folder) } (name)
                }
                @if let Some(status) = status { span.badge { (status) } }
                @if let Some(fold) = &file.fold { span.within { (style::line(&fold.message)) } }
                (size(file))
                (controls)
            }
            div.body {
                (words::warnings(&file.notes))
                @if let Some((old, new)) = modes(file).filter(|_| file.notes.is_empty()) {
                    p.note { "Its mode changed from " (old) " to " (new) "." }
                }
                (code)
                div.foot {}
            }
        }
    }
}

/// Its row in the outline, under the name of its folder unless `previous` is there too.
pub(in crate::cli) fn link(id: &str, file: &ReviewFile, previous: Option<&ReviewFile>) -> Markup {
    let (folder, name) = split(&file.path);
    html! {
        @if previous.map_or(String::new(), |previous| split(&previous.path).0) != folder {
            li.folder { @if folder.is_empty() { "./" } @else { (folder) } }
        }
        li { a href={ "#" (id) } title=(style::line(&file.path)) { span.name { (name) } (size(file)) } }
    }
}

/// `+3 −1`.
pub(in crate::cli) fn counts(added: u64, removed: u64) -> Markup {
    html! {
        span.counts {
            @if added > 0 { span.more { "+" (added) } " " }
            @if removed > 0 { span.less { "−" (removed) } }
        }
    }
}

fn size(file: &ReviewFile) -> Markup {
    let count = |sign| {
        hunks(file).flat_map(|hunk| &hunk.lines).filter(|line| line.starts_with(sign)).count()
    };
    counts(count('+') as u64, count('-') as u64)
}

/// Whether something changed that its hunks do not show.
pub(in crate::cli) fn is_more_than_lines(file: &ReviewFile) -> bool {
    file.hunks.is_empty()
        || file.old_path.is_some()
        || modes(file).is_some()
        || !file.notes.is_empty()
}

fn modes(file: &ReviewFile) -> Option<(&String, &String)> {
    file.old_mode.as_ref().zip(file.new_mode.as_ref()).filter(|(old, new)| old != new)
}

fn split(path: &str) -> (String, String) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    (style::line(folder), style::line(name))
}
