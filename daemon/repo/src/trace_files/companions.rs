//! What lies beside a trace: its metadata, its pin file, its fingerprints and its summary.

use std::path::Path;
use std::sync::Arc;

use debrief_model::digest::is_object_id;
use debrief_model::fingerprint_file::FingerprintFile;
use debrief_model::path::RelPath;
use debrief_model::state::{CommitClaim, Companions, FileProblem};
use debrief_model::trace::TraceFile;
use debrief_model::trace::layout::{self, METADATA, SUMMARY};
use debrief_system::disk::Contents;
use debrief_system::platform::Stamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::read_beside;

/// The state of a trace's folder, metadata, pin file and fingerprints. While it lasts, so do the
/// companions.
pub fn stamps(root: &Path, trace: &RelPath) -> [Option<Stamp>; 4] {
    let files = [trace.sibling(METADATA), layout::pin_file(trace), layout::fingerprint_file(trace)];
    let [metadata, pin, fingerprints] = files.map(|path| path.unchecked(root));
    [
        metadata.parent().and_then(Stamp::at),
        Stamp::at(&metadata),
        Stamp::at(&pin),
        Stamp::at(&fingerprints),
    ]
}

/// `fingerprints` is given if that file is known to be as it was.
pub fn read(
    root: &Path,
    trace: &RelPath,
    file: &TraceFile,
    fingerprints: Option<Arc<FingerprintFile>>,
) -> Companions {
    let (metadata_path, pin_path) = (trace.sibling(METADATA), layout::pin_file(trace));
    let mut problems = Vec::new();
    let mut metadata: serde_json::Map<_, _> =
        json(root, &metadata_path, &mut problems).unwrap_or_default();
    let has_pin_file = Stamp::at(&pin_path.unchecked(root)).is_some();
    let pin = json(root, &pin_path, &mut problems);
    if has_pin_file && pin.is_none() && problems.iter().all(|it| it.file != pin_path) {
        let message = "the file is ignored: it is empty".into();
        problems.push(FileProblem { file: pin_path, line: 1, message });
    }

    let header =
        file.header.iter().flat_map(|header| &header.fields).filter(|(_, value)| !value.is_null());
    let in_header = header.clone().any(|(name, _)| name == "commitSha");
    metadata.extend(header.map(|(name, value)| (name.clone(), value.clone())));
    let commit = match metadata.get("commitSha").unwrap_or(&Value::Null) {
        Value::String(commit) if is_object_id(commit.trim()) => {
            let shared = !in_header && super::shares_folder(root, trace);
            Some(CommitClaim { commit: commit.trim().to_ascii_lowercase(), shared })
        }
        blank if blank.is_null() || blank == "" => None,
        _ => {
            let file = if in_header { trace.clone() } else { metadata_path };
            let message = "`commitSha` is not a commit id".into();
            problems.push(FileProblem { file, line: 1, message });
            None
        }
    };
    let path = layout::fingerprint_file(trace);
    let fingerprints = fingerprints.unwrap_or_else(|| {
        Arc::new(match read_beside(root, &path) {
            Ok(contents) => {
                FingerprintFile::parse(&contents.as_ref().map(decode).unwrap_or_default())
            }
            Err(cause) => FingerprintFile::unreadable(cause.to_string()),
        })
    });
    let damage = fingerprints.damage.clone();
    problems.extend(damage.map(|(line, message)| FileProblem { file: path, line, message }));
    Companions { metadata, commit, pin, has_pin_file, fingerprints, problems }
}

/// `None` if the file is absent or blank, or if it cannot be read, which `problems` then says.
fn json<T: DeserializeOwned>(
    root: &Path,
    path: &RelPath,
    problems: &mut Vec<FileProblem>,
) -> Option<T> {
    let read =
        read_beside(root, path).map_err(|cause| (1, cause.to_string())).and_then(|contents| {
            let text =
                contents.map(|contents| decode(&contents)).filter(|text| !text.trim().is_empty());
            let parsed = text.map(|text| serde_json::from_str(&text)).transpose();
            parsed.map_err(|cause| (cause.line().max(1), cause.to_string()))
        });
    read.unwrap_or_else(|(line, cause)| {
        let message = format!("the file is ignored: {cause}");
        problems.push(FileProblem { file: path.clone(), line, message });
        None
    })
}

/// The bundle that the `metadata.json` beside `neighbour` names.
pub(super) fn declared_bundle(root: &Path, neighbour: &RelPath) -> Option<RelPath> {
    let metadata = json(root, &neighbour.sibling(METADATA), &mut Vec::new())?;
    Companions { metadata, ..Companions::default() }.bundle(neighbour)
}

pub fn summary(root: &Path, trace: &RelPath) -> Option<String> {
    read_beside(root, &trace.sibling(SUMMARY)).ok().flatten().map(|contents| decode(&contents))
}

fn decode(contents: &Contents) -> String {
    encoding_rs::UTF_8.decode(&contents.bytes).0.into_owned()
}
