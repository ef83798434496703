//! Files that Debrief cannot name or read are reported.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;
use crate::support::eventually;

#[test]
fn a_trace_that_cannot_be_named_is_reported_by_each_command_that_lists() {
    let world = captured();
    let folder = world.dir.join(".debrief/replay");
    fs::write(folder.join("a\\b.jsonl"), world.read(TRACE)).unwrap();
    fs::create_dir(folder.join(OsStr::from_bytes(b"caf\xe9"))).unwrap();
    for (command, code) in [("list", 0), ("status", 0), ("check", 1), ("doctor", 1)] {
        let ran = world.ctl(&[command]);
        assert_eq!(ran.code, code, "{ran:?}");
        for name in ["a\\b.jsonl", "caf\u{fffd}"] {
            assert!(ran.stdout.contains(&format!("{name} is not read")), "{ran:?}");
        }
    }
}

#[test]
fn coverage_counts_a_changed_file_that_no_step_can_name() {
    let world = captured();
    world.write("a\\b.txt", "new\n");
    fs::write(world.dir.join(OsStr::from_bytes(b"caf\xe9.txt")), "new\n").unwrap();
    let report: Value = world.ctl(&["coverage", "t", "--json"]).stdout.parse().unwrap();
    assert_eq!(each(&report["unmentioned"], "path"), json!(["a\\b.txt", "caf\u{fffd}.txt"]));
}

#[test]
fn a_workspace_whose_path_is_not_utf_8_is_refused_for_that() {
    let world = World::plain();
    let folder = OsStr::from_bytes(b"caf\xe9");
    fs::create_dir(world.dir.join(folder)).unwrap();
    assert!(world.at(folder).ctl(&["list"]).fails(1).contains("its path is not UTF-8"));
}

#[test]
fn status_says_what_is_wrong_with_another_workspace() {
    let world = watched();
    world.git(&["worktree", "add", "-q", "--detach", "../other"]);
    world.at("../other").watch();
    world.git(&["worktree", "remove", "../other"]);
    let says = || world.ctl(&["status"]).ok().contains("The folder is gone");
    eventually("status explains", || says().then_some(()));
}
