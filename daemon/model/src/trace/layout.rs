//! What traces and the files beside them are called, and where they usually are.

use crate::error::{Error, ErrorKind, Result};
use crate::path::RelPath;

pub const DEBRIEF: &str = ".debrief";
pub(crate) const REPLAY: &str = ".debrief/replay";
pub const LOCAL_STORE: &str = ".store";
pub const ASSETS: &str = ".assets";
pub const METADATA: &str = "metadata.json";
pub const SUMMARY: &str = "summary.md";
pub(crate) const PIN_SUFFIX: &str = ".pin.json";
const FINGERPRINTS_SUFFIX: &str = ".fingerprints";
const SUFFIX: &str = ".jsonl";

pub fn debrief_folder() -> RelPath {
    RelPath::parse(DEBRIEF).expect("the name is a plain one")
}

/// Editors' lock files (`.#x`) and macOS resource forks (`._x`) keep the extension of their file.
pub fn is_trace_name(file_name: &str) -> bool {
    file_name.ends_with(SUFFIX) && !file_name.starts_with(".#") && !file_name.starts_with("._")
}

/// The file's stem, or its folder's name for `trace.jsonl`.
pub fn name(trace: &RelPath) -> String {
    let own_folder = trace.parent().filter(|folder| stem(trace) == "trace" && !is_common(folder));
    own_folder.as_ref().map_or(stem(trace), RelPath::file_name).to_owned()
}

/// Where a trace of this name would be, in each of the usual layouts.
pub fn usual_places(name: &str) -> Vec<RelPath> {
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
pub fn new_trace(name: &str) -> Result<RelPath> {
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

pub fn pin_file(trace: &RelPath) -> RelPath {
    trace.sibling(&format!("{}{PIN_SUFFIX}", stem(trace)))
}

pub fn fingerprint_file(trace: &RelPath) -> RelPath {
    trace.sibling(&format!("{}{FINGERPRINTS_SUFFIX}", stem(trace)))
}

/// The trace that a pin file or a fingerprint file belongs to.
pub fn described_by(file: &RelPath) -> Option<RelPath> {
    let mut suffixes = [PIN_SUFFIX, FINGERPRINTS_SUFFIX].into_iter();
    let stem = suffixes.find_map(|suffix| file.file_name().strip_suffix(suffix))?;
    Some(file.sibling(&format!("{stem}{SUFFIX}")))
}

/// Whether the daemon watches this trace, and may write beside it.
pub fn is_managed(trace: &RelPath) -> bool {
    trace.is_within(DEBRIEF)
        && !trace.as_str().split('/').any(|part| part == ASSETS || part == LOCAL_STORE)
}

/// Whether the folder is one that any number of traces may come to.
pub fn is_common(folder: &RelPath) -> bool {
    [DEBRIEF, REPLAY].contains(&folder.as_str())
}

fn stem(trace: &RelPath) -> &str {
    trace.file_name().strip_suffix(SUFFIX).unwrap_or(trace.file_name())
}

/// The files that belong with a trace, whether or not they exist.
pub fn files_beside(trace: &RelPath) -> [RelPath; 4] {
    [pin_file(trace), fingerprint_file(trace), trace.sibling(METADATA), trace.sibling(SUMMARY)]
}
