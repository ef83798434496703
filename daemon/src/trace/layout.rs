//! Which files under `.debrief/` are traces, and what they are called.

use std::fs;
use std::path::Path;

use super::companions;
use crate::error::{Error, ErrorKind, Result};
use crate::path::RelPath;

pub(crate) const DEBRIEF: &str = ".debrief";
pub(crate) const REPLAY: &str = ".debrief/replay";
pub(crate) const LOCAL_STORE: &str = ".store";
pub(crate) const ASSETS: &str = ".assets";
pub(crate) const METADATA: &str = "metadata.json";
pub(crate) const SUMMARY: &str = "summary.md";
pub(crate) const PIN_SUFFIX: &str = ".pin.json";
const SUFFIX: &str = ".jsonl";

pub(crate) fn debrief_folder() -> RelPath {
    RelPath::parse(DEBRIEF).expect("the name is a plain one")
}

/// Editors' lock files (`.#x`) and macOS resource forks (`._x`) keep the extension of their file.
pub(crate) fn is_trace_name(file_name: &str) -> bool {
    file_name.ends_with(SUFFIX) && !file_name.starts_with(".#") && !file_name.starts_with("._")
}

/// The file's stem, or its folder's name for `trace.jsonl`.
pub(crate) fn name(trace: &RelPath) -> String {
    let own_folder = trace.parent().filter(|folder| stem(trace) == "trace" && !is_common(folder));
    own_folder.as_ref().map_or(stem(trace), RelPath::file_name).to_owned()
}

/// Where a trace of this name would be, in each of the usual layouts.
pub(crate) fn usual_places(name: &str) -> Vec<RelPath> {
    let places = [format!("{name}/{name}"), format!("{name}/trace"), name.to_owned()];
    let mut places: Vec<_> = places
        .iter()
        .filter_map(|place| RelPath::parse(&format!("{REPLAY}/{place}{SUFFIX}")))
        .collect();
    places.dedup();
    places.retain(|place| self::name(place) == name);
    places
}

/// Where Debrief itself puts a trace of this name.
pub(crate) fn new_trace(name: &str) -> Result<RelPath> {
    let is_plain = name.len() <= 100
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    RelPath::parse(&format!("{REPLAY}/{name}/{name}.jsonl"))
        .filter(|_| is_plain && !name.ends_with(".jsonl"))
        .ok_or_else(|| {
            Error::new(ErrorKind::BadInput, format!("`{name}` cannot be a trace's name"))
                .hint("Use up to 100 letters, digits, `-` and `_`, such as retry-uploads.")
        })
}

pub(crate) fn pin_file(trace: &RelPath) -> RelPath {
    trace.sibling(&format!("{}{PIN_SUFFIX}", stem(trace)))
}

/// The trace that a pin file belongs to.
pub(crate) fn pinned_by(pin: &RelPath) -> Option<RelPath> {
    Some(pin.sibling(&format!("{}{SUFFIX}", pin.file_name().strip_suffix(PIN_SUFFIX)?)))
}

/// Whether the daemon watches this trace, and may write beside it.
pub(crate) fn is_managed(trace: &RelPath) -> bool {
    trace.is_within(DEBRIEF)
        && !trace.as_str().split('/').any(|part| part == ASSETS || part == LOCAL_STORE)
}

/// Whether the folder is one that any number of traces may come to.
pub(crate) fn is_common(folder: &RelPath) -> bool {
    [DEBRIEF, REPLAY].contains(&folder.as_str())
}

/// The traces in the same folder, this one included.
pub(crate) fn traces_beside(root: &Path, trace: &RelPath) -> impl Iterator<Item = RelPath> {
    let folder = trace.parent().map_or_else(|| root.to_owned(), |folder| folder.unchecked(root));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|entry| entry.file_name());
    names.filter_map(|name| Some(trace.sibling(name.to_str().filter(|name| is_trace_name(name))?)))
}

pub(crate) fn shares_folder(root: &Path, trace: &RelPath) -> bool {
    traces_beside(root, trace).any(|other| other != *trace)
}

/// Finds the traces at or below `folder`. Each folder is given to `enter` before it is listed.
pub(crate) fn scan(root: &Path, folder: &RelPath, enter: &mut dyn FnMut(&Path)) -> Vec<RelPath> {
    let is_folder =
        |path: &Path| fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir());
    let mut traces = Vec::new();
    let mut folders: Vec<_> = folder
        .on_disk(root)
        .iter()
        .filter(|path| is_folder(path))
        .map(|_| folder.clone())
        .collect();
    while let Some(folder) = folders.pop() {
        if !is_managed(&folder) || is_bundle(root, &folder) {
            continue;
        }
        let place = folder.unchecked(root);
        enter(&place);
        for entry in fs::read_dir(place).into_iter().flatten().flatten() {
            match (RelPath::below(root, &entry.path()), entry.file_type()) {
                (Some(path), Ok(kind)) if kind.is_dir() => folders.push(path),
                (Some(path), Ok(kind)) if kind.is_file() && is_trace_name(path.file_name()) => {
                    traces.push(path)
                }
                _ => {}
            }
        }
    }
    traces
}

/// Whether the folder holds copies of sources, which may have any name.
pub(crate) fn is_bundle(root: &Path, folder: &RelPath) -> bool {
    let Some(parent) = folder.parent() else {
        return false;
    };
    if !is_common(&parent) {
        return folder.file_name() == "snapshots"
            || companions::declared_bundle(root, folder).as_ref() == Some(folder);
    }
    // Here it may as well be the folder of a trace that is called "snapshots".
    folder.file_name() == "snapshots"
        && traces_beside(root, folder).next().is_some()
        && !["snapshots.jsonl", "trace.jsonl"]
            .iter()
            .any(|name| folder.child(name).unchecked(root).exists())
}

fn stem(trace: &RelPath) -> &str {
    trace.file_name().strip_suffix(SUFFIX).unwrap_or(trace.file_name())
}
