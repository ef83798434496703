//! The files that capture leaves beside a trace.

use super::*;

fn metadata(world: &World) -> Value {
    world.read(METADATA).parse().unwrap()
}

#[test]
fn the_bundle_has_the_newest_version_of_each_path_and_ignores_itself() {
    let world = captured();
    assert_eq!(world.read(&format!("{BUNDLE}/{A}")), numbered("old", 9));
    world.edit("new");
    world.append_step("t", &line("e2", 3));
    world.capture();
    world.edit("later");
    world.capture();
    assert_eq!(world.read(&format!("{BUNDLE}/{A}")), numbered("new", 9));
    let untracked = world.git(&["ls-files", "--others", "--exclude-standard"]);
    assert_eq!(untracked, format!("{METADATA}\n{FINGERPRINTS}\n{TRACE}"));
}

#[test]
fn a_copied_folder_resolves_each_step_on_another_machine() {
    let world = captured();
    world.edit("new");
    world.append_step("t", &line("e2", 2));
    world.capture();
    let other = World::plain();
    other.edit("unrelated");
    for file in files(&world.dir.join(".debrief")) {
        let path = file.strip_prefix(&world.dir).unwrap().to_str().unwrap();
        other.write(path, fs::read(&file).unwrap());
    }
    assert_eq!(other.verdict("t", "e1"), "exact: old 2");
    other.remove(FINGERPRINTS);
    assert_eq!(other.verdict("t", "e2"), "inferred: new 2");
}

#[test]
fn a_deleted_bundle_is_rebuilt_from_the_store() {
    let world = captured();
    world.edit("new");
    world.remove(".debrief/replay/t/.assets");
    world.capture();
    assert_eq!(world.read(&format!("{BUNDLE}/{A}")), numbered("old", 9));
}

#[test]
fn equal_files_share_disk_and_writing_to_one_harms_no_step() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let world = captured();
    world.record("u", &[line("u1", 3)]);
    let copies = ["t", "u"].map(|name| format!(".debrief/replay/{name}/.assets/snapshots/{A}"));
    let inodes = copies.each_ref().map(|copy| world.dir.join(copy).metadata().unwrap().ino());
    assert_eq!(inodes[0], inodes[1]);
    fs::set_permissions(world.dir.join(&copies[0]), fs::Permissions::from_mode(0o644)).unwrap();
    world.write(&copies[0], "scribble\n");
    world.stop();
    assert_eq!(highlighted(&world.resolve("t", "e1")), "old 2");
    assert_eq!(highlighted(&world.resolve("u", "u1")), "old 3");
    world.record("v", &[line("v1", 4)]);
    assert_eq!(world.read(&format!(".debrief/replay/v/.assets/snapshots/{A}")), numbered("old", 9));
}

#[test]
fn an_ignored_source_is_captured_and_stays_out_of_the_bundle() {
    let world = watched();
    world.write(".gitignore", ".env\n");
    world.write(".env", "TOKEN=hunter2\n");
    world.record("t", &[step("e1", ".env", 1, 1), line("e2", 2)]);
    assert_eq!(world.verdict("t", "e1"), "exact: TOKEN=hunter2");
    assert!(world.has(&format!("{BUNDLE}/{A}")) && !world.has(&format!("{BUNDLE}/.env")));
    for file in files(&world.dir.join(".debrief")) {
        assert_lacks(String::from_utf8_lossy(&fs::read(file).unwrap()), "hunter2");
    }
}

#[test]
fn someone_elses_bundle_is_never_changed() {
    let world = unwatched();
    world.write(&format!("{BUNDLE}/{A}"), numbered("theirs", 9));
    world.record("t", &[line("e1", 2)]);
    world.append_step("t", &line("e2", 3));
    world.capture();
    assert_eq!(world.verdict("t", "e2"), "exact: old 3");
    assert_eq!(world.read(&format!("{BUNDLE}/{A}")), numbered("theirs", 9));
}

#[test]
fn a_jsonl_source_in_a_bundle_is_no_trace() {
    let world = watched();
    world.write("data.jsonl", format!("{}\n", line("d1", 1)));
    world.write(".debrief/replay/t/snapshots/theirs.jsonl", format!("{}\n", line("d2", 1)));
    world.write_trace("t", &[line("e1", 2)]);
    world.record("u", &[step("u1", "data.jsonl", 1, 1)]);
    assert_eq!(each(&world.json(&["list"])["traces"], "name"), json!(["u", "t"]));
}

#[test]
fn capture_adds_to_metadata_and_leaves_the_trace_alone() {
    let world = captured();
    let added = json!({
        "sourceKind": "snapshot", "snapshotsDir": ".assets/snapshots", "profile": "personal",
    });
    assert_eq!(metadata(&world), added);
    assert_eq!(world.read(TRACE), format!("{}\n", line("e1", 2)));

    let world = watched();
    world.write(
        METADATA,
        "{\n\t\"agent\":  \"é\", \"big\": 1.10,\n\t\"profile\": \"documentation\"\n}\n",
    );
    world.record("t", &[line("e1", 2)]);
    assert_has(world.read(METADATA), "\t\"agent\":  \"é\", \"big\": 1.10,\n");
    assert_eq!(metadata(&world)["profile"], "documentation");
    assert_eq!(metadata(&world)["sourceKind"], "snapshot");
}

#[test]
fn metadata_that_cannot_be_read_is_reported_and_kept() {
    let world = watched();
    world.write(METADATA, "{\n\"agent\": oops");
    world.record("t", &[line("e1", 2)]);
    assert_eq!(world.read(METADATA), "{\n\"agent\": oops");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_has(world.ctl(&["show", "t"]).ok(), "metadata.json:2");
}

#[test]
fn capture_never_dirties_a_tracked_file() {
    let world = unwatched();
    world.write(METADATA, "{}");
    world.commit("Metadata alone");
    world.record("t", &[line("e1", 2)]);
    assert_eq!(world.read(METADATA), "{}");
}
