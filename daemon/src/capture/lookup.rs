//! From what a client calls a trace to its path.

use std::path::PathBuf;
use std::sync::Arc;

use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::trace::{Event, layout};
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use debrief_system::paths::{Canonical, OnDisk};
use debrief_system::platform::Stamp;

use super::Workspace;

/// A workspace, as a client that works in one of its folders sees it.
pub(crate) struct OpenedWorkspace {
    pub(crate) workspace: Arc<Workspace>,
    /// What relative paths start from.
    pub(crate) folder: PathBuf,
}

impl OpenedWorkspace {
    /// The trace of this name or path; by default the newest.
    pub(crate) fn view(&self, trace: Option<&str>) -> Result<Arc<TraceView>> {
        self.workspace.view(&trace.map_or_else(|| self.newest(), |trace| self.find(trace))?)
    }

    pub(crate) fn step(&self, trace: &str, step: &str) -> Result<(Arc<TraceView>, Arc<Event>)> {
        self.workspace.step(&self.find(trace)?, step)
    }

    /// In the disk's own spelling, under which the trace is known to the store.
    pub(crate) fn find(&self, trace: &str) -> Result<RelPath> {
        let found = self.find_as_spelled(trace)?;
        Ok(found.respelled(&self.workspace.root).unwrap_or(found))
    }

    fn find_as_spelled(&self, trace: &str) -> Result<RelPath> {
        let root = &self.workspace.root;
        let is_path = trace.contains(std::path::is_separator) || layout::is_trace_name(trace);
        if is_path && let Some(found) = self.at(trace)? {
            return Ok(found);
        }
        let name = trace.strip_suffix(".jsonl").unwrap_or(trace);
        let mut named = layout::usual_places(name);
        named.extend(self.workspace.unusual_places(name));
        named.retain(|place| Stamp::at(&place.unchecked(root)).is_some());
        if named.is_empty() {
            let all = self.workspace.traces();
            named.extend(all.iter().filter(|path| layout::name(path) == name).cloned());
            if named.is_empty() {
                let names: Vec<_> = all.iter().map(layout::name).collect();
                let fallback =
                    if all.is_empty() { NO_TRACES } else { "`debriefctl list` shows the traces." };
                let file = self.at(trace).ok().flatten();
                return file.ok_or_else(|| {
                    let error =
                        error::unknown("trace", trace, names.iter().map(String::as_str), fallback);
                    if self.was_stored(name) { error.hint(RESTORABLE) } else { error }
                });
            }
        }
        only(named, trace)
    }

    fn was_stored(&self, name: &str) -> bool {
        let context = self.workspace.context();
        layout::usual_places(name).iter().any(|path| {
            let manifest = context.store.manifest(context.subject(path).name());
            manifest.is_ok_and(|manifest| !manifest.files.is_empty())
        })
    }

    fn newest(&self) -> Result<RelPath> {
        let none = || {
            Error::new(
                ErrorKind::NotFound,
                format!("there are no traces in {}", self.workspace.label()),
            )
            .hint(NO_TRACES)
        };
        self.workspace.traces().into_iter().next().ok_or_else(none)
    }

    /// The trace at a path, or the only one in the folder there. `None` if there is nothing.
    fn at(&self, written: &str) -> Result<Option<RelPath>> {
        let root = &self.workspace.root;
        let Some(given) = [&self.folder, root]
            .map(|base| base.join(written))
            .into_iter()
            .find(|path| Stamp::at(path).is_some())
        else {
            return Ok(None);
        };
        // The file itself is not followed if it is a symlink, so that reading it is refused.
        let real = given
            .parent()
            .zip(given.file_name())
            .and_then(|(folder, name)| Some(folder.canonical().ok()?.join(name)));
        let Some(path) = real.and_then(|real| RelPath::below(root, &real)) else {
            return Err(Error::new(
                ErrorKind::Refused,
                format!("{written} is outside the workspace {}", root.display()),
            )
            .hint("Name its own workspace with `-C DIR`."));
        };
        if !given.is_dir() {
            return Ok(Some(path));
        }
        let inside: Vec<_> =
            trace_files::traces_beside(root, &path.child(layout::METADATA)).collect();
        (!inside.is_empty()).then(|| only(inside, written)).transpose()
    }
}

const RESTORABLE: &str =
    "There was one. If it is not on another branch, `debriefctl restore TRACE` brings it back.";
const NO_TRACES: &str =
    "Traces are .jsonl files under .debrief/. `debriefctl init` sets up an agent to write them.";

fn only(mut traces: Vec<RelPath>, asked: &str) -> Result<RelPath> {
    if traces.len() == 1 {
        return Ok(traces.remove(0));
    }
    traces.sort();
    Err(Error::new(ErrorKind::Ambiguous, format!("`{asked}` fits {} traces", traces.len()))
        .details(traces.iter().map(RelPath::to_string))
        .hint("Name one by its path."))
}
