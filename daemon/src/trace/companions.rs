//! What lies beside a trace: its metadata, its pin file and its summary.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::TraceFile;
use super::layout::{self, METADATA, SUMMARY};
use crate::disk::{self, Contents};
use crate::error::optional;
use crate::path::RelPath;
use crate::pin::PinFile;
use crate::platform::Stamp;

/// A trace's metadata and pin, as they were at one moment.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Companions {
    /// `metadata.json`, with the header line's fields over it.
    pub(crate) metadata: Map<String, Value>,
    /// The `commitSha` in it.
    pub(crate) commit: Option<Claim>,
    pub(crate) pin: Option<PinFile>,
    /// Whether there is a pin file, readable or not.
    pub(crate) has_pin_file: bool,
    pub(crate) problems: Vec<debrief_proto::trace::Problem>,
}

/// A commit that a trace says it was written against.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Claim {
    pub(crate) commit: String,
    /// Whether it is said of several traces at once.
    pub(crate) shared: bool,
}

/// The state of a trace's folder, metadata and pin file. While it lasts, so do the companions.
pub(crate) fn stamps(root: &Path, trace: &RelPath) -> [Option<Stamp>; 3] {
    let [metadata, pin] =
        [trace.sibling(METADATA), layout::pin_file(trace)].map(|path| path.unchecked(root));
    [metadata.parent().and_then(Stamp::at), Stamp::at(&metadata), Stamp::at(&pin)]
}

impl Companions {
    pub(crate) fn read(root: &Path, trace: &RelPath, file: &TraceFile) -> Self {
        let mut companions = Self::default();
        let (metadata_path, pin_path) = (trace.sibling(METADATA), layout::pin_file(trace));
        companions.metadata = companions.json(root, &metadata_path).unwrap_or_default();
        companions.has_pin_file = Stamp::at(&pin_path.unchecked(root)).is_some();
        companions.pin = companions.json(root, &pin_path);
        let is_reported = companions.problems.iter().any(|it| it.file == pin_path.as_str());
        if companions.has_pin_file && companions.pin.is_none() && !is_reported {
            companions.report(&pin_path, 1, "the file is ignored: it is empty".into());
        }

        let header = file
            .header
            .iter()
            .flat_map(|header| &header.fields)
            .filter(|(_, value)| !value.is_null());
        let in_header = header.clone().any(|(name, _)| name == "commitSha");
        companions.metadata.extend(header.map(|(name, value)| (name.clone(), value.clone())));
        match companions.metadata.get("commitSha").cloned().unwrap_or_default() {
            Value::String(commit) if crate::git::is_object_id(commit.trim()) => {
                let shared = !in_header && layout::shares_folder(root, trace);
                companions.commit =
                    Some(Claim { commit: commit.trim().to_ascii_lowercase(), shared });
            }
            blank if blank.is_null() || blank == "" => {}
            _ => companions.report(
                if in_header { trace } else { &metadata_path },
                1,
                "`commitSha` is not a commit id".into(),
            ),
        }
        companions
    }

    /// The bundle that the metadata names, if that is inside the trace's folder.
    pub(crate) fn bundle(&self, trace: &RelPath) -> Option<RelPath> {
        let inside = RelPath::parse(self.metadata.get("snapshotsDir")?.as_str()?)?;
        Some(trace.parent().map_or_else(|| inside.clone(), |folder| folder.join(&inside)))
    }

    fn json<T: DeserializeOwned>(&mut self, root: &Path, path: &RelPath) -> Option<T> {
        let read =
            read_beside(root, path).map_err(|cause| (1, cause.to_string())).and_then(|contents| {
                let text = contents
                    .map(|contents| decode(&contents))
                    .filter(|text| !text.trim().is_empty());
                text.map(|text| serde_json::from_str(&text))
                    .transpose()
                    .map_err(|cause| (cause.line().max(1), cause.to_string()))
            });
        read.map_err(|(line, cause)| {
            self.report(path, line, format!("the file is ignored: {cause}"))
        })
        .ok()
        .flatten()
    }

    fn report(&mut self, file: &RelPath, line: usize, message: String) {
        self.problems.push(debrief_proto::trace::Problem { file: file.to_string(), line, message });
    }
}

/// The bundle that the `metadata.json` beside `neighbour` names.
pub(super) fn declared_bundle(root: &Path, neighbour: &RelPath) -> Option<RelPath> {
    let mut companions = Companions::default();
    companions.metadata = companions.json(root, &neighbour.sibling(METADATA))?;
    companions.bundle(neighbour)
}

pub(crate) fn summary(root: &Path, trace: &RelPath) -> Option<String> {
    read_beside(root, &trace.sibling(SUMMARY)).ok().flatten().map(|contents| decode(&contents))
}

/// Reads a trace or a file beside one, through no symlink. Gives `None` if it is absent.
pub(crate) fn read_beside(root: &Path, path: &RelPath) -> std::io::Result<Option<Contents>> {
    optional(path.on_disk(root).and_then(|place| disk::read(&place, super::TRACE_LIMIT)))
}

fn decode(contents: &Contents) -> String {
    encoding_rs::UTF_8.decode(&contents.bytes).0.into_owned()
}
