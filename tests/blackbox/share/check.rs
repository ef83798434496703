//! `check`.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::support::Ran;

/// The line and code of each finding of a check that must fail.
#[track_caller]
fn findings(world: &World, arguments: &[&str]) -> Vec<String> {
    let ran = world.ctl(&[&["check", "--json"], arguments].concat());
    assert_eq!(ran.code, 1, "{ran:#?}");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let entries = report["findings"].as_array().unwrap().iter();
    entries.map(|entry| format!("{} {}", entry["line"], entry["code"].as_str().unwrap())).collect()
}

#[test]
fn finds_each_kind_of_fault_at_its_line() {
    let world = recorded();
    assert_eq!(world.ctl(&["check"]).ok(), "Checked 1 step in 1 trace: no findings\n");
    capture(
        &world,
        &[
            step("e1", "src/a.rs", 3, 4),
            json!({"id": "e2", "type": "sectionEnd"}),
            json!("not an event"),
            step("e4", "gone.rs", 1, 1),
            step("e5", "src/a.rs", 19, 21),
            json!({"id": "e6", "type": "highlightRange", "title": "No range", "filePath": "src/a.rs"}),
            diff_step("e7", "git:nowhere:src/a.rs", "src/a.rs"),
            json!({"id": "e8", "type": "sectionStart", "title": "Open"}),
        ],
    );
    assert_eq!(
        findings(&world, &[]),
        [
            "2 unbalanced-section",
            "3 bad-line",
            "4 file-absent",
            "5 range-past-end",
            "6 bad-step",
            "7 unknown-revision",
            "8 unbalanced-section",
        ]
    );
    assert_has(
        &world.at("src").ctl(&["check"]).stdout,
        &["\n../.debrief/replay/t/t.jsonl:4: e4: gone.rs does not exist"],
    );
}

#[test]
fn fresh_also_finds_lines_that_changed_or_moved() {
    let world = recorded();
    append(&world, &step("e2", "src/a.rs", 10, 10));
    append(&world, &step("e3", "src/a.rs", 15, 16));
    append(
        &world,
        &json!({"id": "e4", "type": "openFile", "title": "The file", "filePath": "src/a.rs"}),
    );
    append(&world, &diff_step("e5", "git:HEAD:src/a.rs", "src/a.rs"));
    edit(&world, "src/a.rs", "a 10", "ten\nmore");
    world.ctl(&["check"]).ok();
    assert_eq!(
        findings(&world, &["--fresh"]),
        ["2 lines-changed", "3 lines-moved", "5 file-changed"]
    );
    assert_eq!(findings(&world, &["--fresh", "--allow-moves"]), ["2 lines-changed"]);
    assert_has(&world.ctl(&["check", "--fresh"]).stdout, &["has moved to src/a.rs:16-17"]);
    std::fs::remove_file(world.dir.join("src/a.rs")).unwrap();
    assert_eq!(
        findings(&world, &["--fresh"]),
        ["1 file-gone", "2 file-gone", "3 file-gone", "4 file-gone", "5 file-gone"]
    );
}

#[test]
fn checks_the_named_traces_alone() {
    let world = recorded();
    world.write_trace("bad", &[step("e1", "gone.rs", 1, 1)]);
    world.ctl(&["check", "t"]).ok();
    assert_eq!(findings(&world, &["t", "bad", &World::trace_path("bad")]), ["1 file-absent"]);
    assert_has(&world.ctl(&["check", "absent"]).fails(1), &["no trace"]);
}

#[test]
fn a_broken_pin_file_is_a_finding() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    world.write(PIN, "<<<<<<< HEAD\n");
    assert_has(&world.ctl(&["check"]).stdout, &["t.pin.json:1: "]);
}

#[test]
fn annotations_name_the_file_from_the_root_of_the_checkout() {
    let world = World::repo();
    world.write("my,app/.debrief/.keep", "");
    let app = world.at("my,app");
    app.write_trace("t", &[step("e1", "100%\n::warning::.rs", 1, 1)]);
    let ran = Ran::of(
        app.ctl_command(&["check", "--format", "github"]).env("GITHUB_WORKSPACE", &world.dir),
    );
    assert_eq!((ran.code, ran.stdout.lines().count()), (1, 2), "{ran:#?}");
    assert!(ran.stdout.starts_with("::error file=my%2Capp/.debrief/replay/t/t.jsonl,line=1,title=file-absent::e1: 100%25\\n"), "{ran:#?}");
}

#[test]
fn works_in_a_shallow_checkout_that_cannot_be_written() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    world.commit("Pin");
    edit(&world, "src/a.rs", "a 10", "ten");
    world.commit("Edit");
    let clone = clone(&world, &["--depth", "1"]);
    // Permissions alone do not stop root.
    clone.write(".git/debrief", "in the way of the store");
    let set_modes = |mode| {
        for entry in walkdir::WalkDir::new(&clone.dir)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_dir())
        {
            std::fs::set_permissions(entry.path(), std::fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    set_modes(0o555);
    let ran = clone.ctl(&["check", "--fresh"]);
    set_modes(0o755);
    assert_has(&ran.ok(), &["1 step in 1 trace: no findings"]);
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
}
