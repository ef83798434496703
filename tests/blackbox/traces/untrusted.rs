//! A cloned repository can read nothing, write nothing and run nothing.

use std::os::unix::fs::symlink;

use super::*;
use crate::support::Ran;

fn link(world: &World, path: &str, target: impl AsRef<Path>) {
    let path = world.dir.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

#[test]
fn no_path_leaves_the_workspace_or_enters_git() {
    let world = watched();
    world.write("../outside/key", "secret\n");
    world.write(".git/key", "secret\n");
    link(&world, "file-link", "../outside/key");
    link(&world, "folder-link", "../outside");
    link(&world, "git-link", ".git");
    let absolute = world.at("../outside").dir.join("key").display().to_string();
    let paths = [
        "../outside/key",
        "src/../../outside/key",
        "..\\outside\\key",
        &absolute,
        ".git/key",
        "src/../.git/key",
        "file-link",
        "folder-link/key",
        "git-link/key",
    ];
    let mut steps = paths.map(|path| step(path, path, 1, 1)).to_vec();
    steps.extend(paths.map(|path| diff_step("diff", A, &format!("workspace:{path}"))));
    world.record("t", &steps);
    for position in 1..=steps.len() {
        for mode in ["authored", "workspace"] {
            let answer = world.json(&["resolve", "t", &format!("@{position}"), "--mode", mode]);
            assert_eq!(answer["confidence"], "missing", "{answer}");
            assert_eq!(answer["content"], "", "{answer}");
            assert_ne!(answer["warnings"], json!([]), "{answer}");
        }
    }
}

#[test]
fn a_symlink_within_the_workspace_is_followed() {
    let world = watched();
    link(&world, "alias.rs", A);
    world.record("t", &[step("e1", "alias.rs", 2, 2)]);
    world.edit("new");
    assert_eq!(highlighted(&world.resolve("t", "e1")), "old 2");
}

#[test]
fn a_bundle_or_summary_cannot_point_outside() {
    let world = unwatched();
    world.write(&format!("../outside/{A}"), numbered("secret", 9));
    world.write(METADATA, r#"{"snapshotsDir": "../../../../outside"}"#);
    link(&world, ".debrief/replay/t/snapshots", world.dir.join("../outside"));
    link(&world, ".debrief/replay/t/summary.md", world.dir.join("../outside").join(A));
    world.record("t", &[line("e1", 2)]);
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
    assert_lacks(world.ctl(&["show", "t"]).ok(), "secret");
}

#[test]
fn nothing_is_written_through_a_symlink() {
    let deep = format!("{BUNDLE}/src");
    let links = [(".debrief/replay/t/.assets", ""), (&deep, ""), (METADATA, "kept.json")];
    for (path, target) in links.into_iter().chain([(".debrief/.store", "")]) {
        let world = World::plain();
        world.edit("old");
        world.write("../outside/kept.json", "{}");
        let outside = world.at("../outside");
        link(&world, path, outside.dir.join(target));
        world.write_trace("t", &[line("e1", 2)]);
        assert!(matches!(world.ctl(&["capture"]).code, 0 | 1));
        world.stop();
        assert_eq!(files(&outside.dir), [outside.dir.join("kept.json")], "{path}");
        assert_eq!(outside.read("kept.json"), "{}", "{path}");
    }
}

#[test]
fn a_cloned_trace_that_names_a_secret_copies_nothing() {
    let world = unwatched();
    world.write_trace("t", &[step("e1", ".env", 1, 1), diff_step("e2", A, "workspace:.env")]);
    world.commit("Trace");
    let clone = world.cloned(&[]);
    clone.write(".env", "TOKEN=hunter2\n");
    clone.capture();
    clone.remove(".env");
    for id in ["e1", "e2"] {
        let answer = clone.resolve("t", id);
        assert_eq!((&answer["confidence"], &answer["content"]), (&json!("missing"), &json!("")));
    }
}

#[test]
fn a_clone_cannot_plant_a_store() {
    let world = World::plain();
    world.edit("planted");
    world.watch();
    world.record("t", &[line("e1", 2)]);
    world.stop();
    world.edit("committed");
    world.remove(FINGERPRINTS);
    world.remove(".debrief/replay/t/.assets");
    world.git(&["init", "-q"]);
    world.git(&["add", "-f", "."]);
    world.commit("With a store");
    assert_eq!(world.cloned(&[]).verdict("t", "e1"), "inferred: committed 2");
}

#[test]
fn no_program_that_a_repository_names_is_run() {
    for format in ["--ref-format=files", "--ref-format=reftable"] {
        let world = World::plain();
        world.git(&["init", "-q", format]);
        world.edit("old");
        world.write(".gitattributes", "* filter=trap diff=trap\n");
        world.write_trace("t", &[line("e1", 2)]);
        world.commit("Trace");
        let marker = world.home().join("ran");
        let trap = format!("touch {}; cat", marker.display());
        for key in
            ["filter.trap.clean", "filter.trap.smudge", "diff.trap.textconv", "core.fsmonitor"]
        {
            world.git(&["config", key, &trap]);
        }
        world.edit("new");
        let option = format!("git:--output={}:{A}", marker.display());
        world.record(
            "u",
            &[diff_step("u1", &format!("git:HEAD:{A}"), A), diff_step("u2", &option, A)],
        );
        world.ctl(&["show", "t"]).ok();
        world.ctl(&["show", "u"]).ok();
        assert!(!marker.exists(), "{format}");
        Ran::of(world.command("git").arg("diff")).ok();
        assert!(marker.exists(), "git itself falls into the trap");
    }
}

#[test]
fn a_path_that_hides_a_drive_letter_spoils_only_its_own_step() {
    let world = watched();
    world.record("t", &[step("drive", "./c:/x", 1, 1), line("e1", 2)]);
    world.stop();
    assert_eq!(world.verdict("t", "drive"), "missing: ");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}
