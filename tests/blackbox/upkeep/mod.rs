//! Clean-up, and faults.

mod daemons;
mod doctor;
mod faults;
mod formats;
mod gc;
mod kills;
#[cfg(target_os = "linux")]
mod machine;
mod purge;
mod restore;
#[cfg(target_os = "linux")]
mod syncs;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{World, eventually, numbered, step};
use crate::traces::{
    A, TRACE, assert_has, assert_lacks, captured, each, files, line, unwatched, watched,
};

const STORE: &str = ".git/debrief";
const ASSETS: &str = ".debrief/replay/t/.assets";

/// Where the store has a text.
fn blob(world: &World, text: &str) -> PathBuf {
    world.dir.join(format!("{STORE}/blobs/{}", blake3::hash(text.as_bytes())))
}

/// Whether the store has `A` as `edit` wrote it.
fn is_stored(world: &World, word: &str) -> bool {
    blob(world, &numbered(word, 9)).exists()
}

fn manifest(world: &World, trace: &str) -> PathBuf {
    let path = World::trace_path(trace);
    let manifests = files(&world.dir.join(STORE).join("manifests"));
    let is_about = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains(&path));
    manifests.into_iter().find(is_about).unwrap()
}

/// Adds a record to a manifest, in the documented form.
fn append_record(manifest: &Path, record: &Value) {
    let sum = blake3::hash(record.to_string().as_bytes()).to_hex();
    let mut file = File::options().append(true).open(manifest).unwrap();
    file.write_all(format!("{} {record}\n", &sum[..16]).as_bytes()).unwrap();
}

/// Changes one byte of a file, in place, `skip` bytes into the first `mark`.
fn damage(file: &Path, mark: &str, skip: usize) {
    let mut bytes = fs::read(file).unwrap();
    let at = (0..bytes.len()).find(|at| bytes[*at..].starts_with(mark.as_bytes())).unwrap();
    bytes[at + skip] ^= 1;
    fs::write(file, bytes).unwrap();
}

/// Every file below a folder with its bytes, but for those that any command touches.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = files(folder);
    files.retain(|file| !file.ends_with("lock") && !file.parent().unwrap().ends_with("looks"));
    files.into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

/// The codes of the warnings in `status`.
fn complaints(world: &World) -> Vec<String> {
    serde_json::from_value(each(&world.json(&["status"])["workspace"]["warnings"], "code")).unwrap()
}

#[track_caller]
fn await_complaint(world: &World, code: &str) {
    eventually(code, || complaints(world).iter().any(|own| own == code).then_some(()));
}

#[track_caller]
fn await_health(world: &World) {
    eventually("status has no warning", || complaints(world).is_empty().then_some(()));
}

/// Checks the promise on a step whose author saw `seen`, and gives whether it is exact.
#[track_caller]
fn is_exact(world: &World, trace: &str, step: &str, seen: &str) -> bool {
    let verdict = world.verdict(trace, step);
    let (confidence, text) = verdict.split_once(": ").unwrap();
    assert!(text == seen || ["suspect", "missing"].contains(&confidence), "{verdict} for {seen}");
    confidence == "exact"
}

/// Checks that a step which is written now is captured with no command's help.
#[track_caller]
fn assert_captures(world: &World, trace: &str) {
    world.edit(trace);
    world.capture();
    world.noticed(1, || world.write_trace(trace, &[line(trace, 3)]));
    world.edit("after");
    assert_eq!(world.verdict(trace, trace), format!("exact: {trace} 3"));
}

/// A linked worktree beside the repository.
fn worktree(world: &World, name: &str) -> World {
    world.git(&["worktree", "add", "-q", "--detach", &format!("../{name}")]);
    let tree = world.at(format!("../{name}"));
    tree.watch();
    tree
}
