//! The kinds of repository that people have.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Takes a workspace through a refusal, a pin, a diff, coverage and a check.
#[track_caller]
fn exercise(world: &World) {
    record(world);
    edit(world, "src/a.rs", "a 15", "fifteen");
    assert_has(&world.ctl(&["pin"]).fails(1), &["commit your changes", "src/a.rs"]);
    assert_eq!(
        world.json(&["coverage", "t", "--since", "HEAD"])["unmentioned"][0]["path"],
        "src/a.rs"
    );
    let commit = commit_sources(world, "Edit");
    assert_eq!(world.json(&["pin"])["commit"], commit);

    edit(world, "src/a.rs", "a 3", "three");
    assert_eq!(
        assert_shows(world, "e1", "git", LINES)["commit"],
        world.git(&["rev-parse", "HEAD~1"])
    );
    world.write("../undo.patch", world.ctl(&["diff", "t"]).ok());
    world.git(&["apply", "-R", "../undo.patch"]);
    assert_eq!(world.read("src/a.rs"), numbered("a", 20));
    world.git(&["checkout", "-q", "src/a.rs"]);
    assert_eq!(
        world.json(&["diff", "git:HEAD~1:src/a.rs", "workspace:src/a.rs"])["hunks"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    world.ctl(&["check", "--fresh"]).ok();
}

fn initialised(option: &str) -> World {
    let world = World::plain();
    world.git(&["init", "-q", "-b", "main", option]);
    world
}

#[test]
fn a_sha256_repository() {
    exercise(&initialised("--object-format=sha256"));
}

#[test]
fn a_reftable_repository() {
    let world = initialised("--ref-format=reftable");
    exercise(&world);
    world.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    assert_eq!(world.json(&["pin"])["warnings"], json!([]));
    assert_eq!(world.json(&["coverage", "t"])["hunks"], 0);
}

#[test]
fn a_workspace_below_the_root() {
    let world = World::repo();
    world.write("src/a.rs", numbered("root", 20));
    world.write("app/.debrief/.keep", "");
    exercise(&world.at("app"));
}

#[test]
fn a_linked_worktree_inside_its_repository() {
    let world = World::repo();
    world.write("src/a.rs", numbered("parent", 20));
    world.commit("Parent");
    world.git(&["worktree", "add", "-q", "-b", "agent", "trees/agent"]);
    world.write("src/a.rs", "dirt in the parent\n");
    exercise(&world.at("trees/agent"));
}

#[test]
fn a_workspace_that_is_a_submodule() {
    let world = World::repo();
    world.git(&["init", "-q", "../library"]);
    world.at("../library").commit("Start");
    world.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        "../library",
        "library",
    ]);
    exercise(&world.at("library"));
}

#[test]
fn a_sparse_checkout_with_a_sparse_index() {
    let world = World::repo();
    world.write("far/away/file", "x\n");
    world.commit("Far");
    world.git(&["sparse-checkout", "set", "--sparse-index", "src", ".debrief"]);
    exercise(&world);
    world.write("src/staged", "x\n");
    world.git(&["add", "src/staged"]);
    let reply = world.socket().request("pin", json!({"workspace": world.dir}));
    assert_eq!(reply["error"]["data"]["details"], json!(["src/staged"]));
}

#[test]
fn a_plain_folder_of_two_repositories_says_why_not() {
    let world = World::plain();
    for name in ["one", "two"] {
        world.git(&["init", "-q", name]);
        world.write(&format!("{name}/a.rs"), "a\n");
        world.at(name).commit("Add");
    }
    capture(&world, &[step("e1", "one/a.rs", 1, 1), step("e2", "two/a.rs", 1, 1)]);
    assert_has(
        &world.ctl(&["pin"]).fails(1),
        &["not in a git repository", "inside the repository"],
    );
}

#[test]
fn a_crlf_checkout_pins_and_has_no_diff() {
    let origin = World::repo();
    origin.write("src/a.rs", numbered("a", 20));
    origin.commit("Add");
    let world = clone(&origin, &["-c", "core.autocrlf=true"]);
    assert!(world.read("src/a.rs").contains("\r\n"));
    world.watch();
    world.write("src/a.rs", world.read("src/a.rs"));
    capture(&world, &[step("e1", "src/a.rs", 3, 4)]);
    world.ctl(&["pin"]).ok();
    assert_shows(&world, "e1", "git", LINES);
    assert_eq!(world.ctl(&["diff", "t"]).ok(), "");
    assert_eq!(world.json(&["coverage", "t"])["hunks"], 0);

    world.write("src/a.rs", world.read("src/a.rs").replace("a 9\r", "nine\r"));
    world.write("../undo.patch", world.ctl(&["diff", "t"]).ok());
    world.git(&["apply", "-R", "../undo.patch"]);
    assert_eq!(world.git(&["diff"]), "");
}

#[test]
fn paths_with_spaces_other_scripts_and_backslashes() {
    let world = World::repo();
    world.write("源 码/my file.rs", numbered("a", 5));
    world.commit("Add");
    world.watch();
    capture(&world, &[step("e1", "源 码\\my file.rs", 3, 4)]);
    world.ctl(&["pin"]).ok();
    world.write("源 码/my file.rs", "later\n");
    world.commit("Pin");
    assert_shows(&clone(&world, &[]), "e1", "git", LINES);
}

#[test]
fn no_program_that_the_repository_names_is_run() {
    for format in ["--ref-format=files", "--ref-format=reftable"] {
        let world = initialised(format);
        world.write(".gitattributes", "* filter=probe diff=probe\n");
        record(&world);
        let (program, mark) = (world.home().join("probe"), world.home().join("ran"));
        std::fs::write(&program, format!("#!/bin/sh\ntouch '{}'\ncat\n", mark.display())).unwrap();
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        for key in
            ["filter.probe.clean", "filter.probe.smudge", "diff.probe.textconv", "core.fsmonitor"]
        {
            world.git(&["config", key, program.to_str().unwrap()]);
        }
        world.ctl(&["daemon", "stop"]).ok();
        world.write("src/a.rs", world.read("src/a.rs"));
        for command in
            [&["pin"][..], &["coverage", "t"], &["diff", "t"], &["check", "--fresh"], &["unpin"]]
        {
            world.ctl(command).ok();
        }
        assert!(!mark.exists(), "{format}");
        world.git(&["-c", "core.fsmonitor=false", "status"]);
        assert!(mark.exists(), "git itself runs it");
    }
}

#[test]
fn a_filtered_file_that_was_only_touched_is_not_dirt() {
    let world = World::repo();
    world.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    world.write(".gitattributes", "*.dat filter=upper\n");
    world.write("x.dat", "lower\n");
    record(&world);
    world.write("x.dat", "lower\n");
    world.ctl(&["pin"]).ok();
    world.write("x.dat", "lower, and longer\n");
    assert_has(&world.ctl(&["pin"]).fails(1), &["x.dat"]);
}
