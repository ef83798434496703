//! Finding and reading the files under `.debrief/`.

pub mod companions;

use std::fs;
use std::path::Path;

use debrief_model::path::RelPath;
use debrief_model::trace::TRACE_LIMIT;
use debrief_model::trace::layout::{debrief_folder, is_common, is_managed, is_trace_name};
use debrief_model::warning::{Code, Warning};
use debrief_system::disk::{self, Contents};
use debrief_system::failure::optional;
use debrief_system::paths::OnDisk;
use debrief_system::platform::Stamp;

const UNNAMED: &str = "its name has a backslash, or is not UTF-8";

/// What may be a trace, or hold some, and is left out of every scan.
pub struct PassedOver {
    /// From the workspace's root, as nearly as text can say it.
    pub path: String,
    pub stamp: Option<Stamp>,
    cause: String,
}

impl PassedOver {
    pub fn warning(&self) -> Warning {
        Warning::new(Code::Unreadable, format!("{} is not read: {}.", self.path, self.cause))
    }
}

/// Reads a trace or a file beside one, through no symlink. Gives `None` if it is absent.
pub fn read_beside(root: &Path, path: &RelPath) -> std::io::Result<Option<Contents>> {
    optional(path.on_disk(root).and_then(|place| disk::read(&place, TRACE_LIMIT)))
}

/// The traces under `.debrief/`, in no order.
pub fn all(root: &Path) -> Vec<RelPath> {
    scan(root, &debrief_folder(), &mut |_| {})
}

/// What [`all`] cannot name or look into, in the order of their paths.
pub fn passed_over(root: &Path) -> Vec<PassedOver> {
    let mut files = Vec::new();
    walk(root, &debrief_folder(), &mut |_| {}, &mut |place, cause| {
        let path = place.strip_prefix(root).unwrap_or(place).to_string_lossy().into_owned();
        files.push(PassedOver { path, stamp: Stamp::at(place), cause: cause.to_owned() });
    });
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

/// The traces in the same folder, this one included.
pub fn traces_beside(root: &Path, trace: &RelPath) -> impl Iterator<Item = RelPath> {
    let folder = trace.parent().map_or_else(|| root.to_owned(), |folder| folder.unchecked(root));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|entry| entry.file_name());
    names.filter_map(|name| {
        let name = name.to_str().filter(|name| is_trace_name(name) && !name.contains('\\'))?;
        Some(trace.sibling(name))
    })
}

pub fn shares_folder(root: &Path, trace: &RelPath) -> bool {
    traces_beside(root, trace).any(|other| other != *trace)
}

/// Finds the traces at or below `folder`. Each folder is given to `enter` before it is listed.
pub fn scan(root: &Path, folder: &RelPath, enter: &mut dyn FnMut(&Path)) -> Vec<RelPath> {
    walk(root, folder, enter, &mut |_, _| {})
}

fn walk(
    root: &Path,
    folder: &RelPath,
    enter: &mut dyn FnMut(&Path),
    pass_over: &mut dyn FnMut(&Path, &str),
) -> Vec<RelPath> {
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
        let entries = optional(fs::read_dir(&place));
        let entries = entries.inspect_err(|cause| pass_over(&place, &cause.to_string()));
        for entry in entries.into_iter().flatten().flatten().flatten() {
            let (place, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if !kind.is_dir() && !is_trace_name(&entry.file_name().to_string_lossy()) {
                continue;
            }
            match RelPath::below(root, &place) {
                Some(path) if kind.is_dir() => folders.push(path),
                Some(path) if kind.is_file() => traces.push(path),
                Some(_) if kind.is_symlink() => pass_over(&place, "it is a symlink"),
                Some(_) => pass_over(&place, "it is not a regular file"),
                None if entry.file_name().eq_ignore_ascii_case(".git") => {}
                None => pass_over(&place, UNNAMED),
            }
        }
    }
    traces
}

/// Whether the folder holds copies of sources, which may have any name.
pub fn is_bundle(root: &Path, folder: &RelPath) -> bool {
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
