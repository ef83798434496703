//! Pins on other machines, after history has been rewritten or cut short.

use super::*;

/// Records and pins on the branch `topic`, and commits the pin there.
fn pinned_on_a_branch() -> (World, String) {
    let world = World::repo();
    world.commit("Start");
    world.git(&["switch", "-q", "-c", "topic"]);
    record(&world);
    let commit = world.json(&["pin"])["commit"].as_str().unwrap().to_owned();
    world.commit("Pin");
    (world, commit)
}

fn squash(world: &World) {
    world.git(&["switch", "-q", "main"]);
    world.git(&["merge", "-q", "--squash", "topic"]);
    world.commit("Squashed");
    world.git(&["branch", "-q", "-D", "topic"]);
}

fn has_commit(world: &World, commit: &str) -> bool {
    world.git(&["rev-list", "--all"]).contains(commit)
}

#[test]
fn a_pin_outlives_a_squash_merge() {
    let (world, commit) = pinned_on_a_branch();
    squash(&world);
    world.write("src/a.rs", numbered("later", 20));
    world.commit("Later");
    let clone = clone(&world, &[]);
    assert!(!has_commit(&clone, &commit));
    assert_eq!(assert_shows(&clone, "e1", "git", LINES)["confidence"], "exact");
    clone.ctl(&["check"]).ok();
}

#[test]
fn a_pin_outlives_a_rebase() {
    let (world, commit) = pinned_on_a_branch();
    world.git(&["switch", "-q", "main"]);
    world.write("other", "x\n");
    commit_sources(&world, "Other");
    world.git(&["rebase", "-q", "main", "topic"]);
    world.git(&["rm", "-q", "src/a.rs"]);
    world.commit("Remove");
    let clone = clone(&world, &[]);
    assert!(!has_commit(&clone, &commit));
    assert_shows(&clone, "e1", "git", LINES);
}

#[test]
fn a_squash_that_loses_the_blob_still_has_the_lines() {
    let (world, _) = pinned_on_a_branch();
    edit(&world, "src/a.rs", "a 15", "after review");
    world.commit("Review");
    squash(&world);
    world.write("src/a.rs", numbered("later", 20));
    world.commit("Later");
    let answer = assert_shows(&clone(&world, &[]), "e1", "git", LINES);
    assert_eq!(answer["commit"], world.git(&["rev-parse", "HEAD~1"]));
}

#[test]
fn a_pin_with_no_excerpts_resolves_in_a_depth_one_clone_the_lines_that_still_hash_the_same() {
    let world = recorded();
    append(&world, &step("e2", "src/a.rs", 10, 10));
    world.ctl(&["pin"]).ok();
    strip_to_first_release(&world);
    edit(&world, "src/a.rs", "a 10", "changed");
    world.commit("Change");

    let clone = clone(&world, &["--depth", "1"]);
    assert_eq!(assert_shows(&clone, "e1", "git", LINES)["confidence"], "exact");
    let lost = assert_shows(&clone, "e2", "workspace", "changed");
    assert_eq!(lost["confidence"], "missing");
    assert_has(
        &lost["warnings"].to_string(),
        &["Authored snapshot missing; highlighting may be incorrect."],
    );
    assert_has(&clone.ctl(&["check"]).stdout, &["t.jsonl:2: ", "git fetch --unshallow"]);

    clone.git(&["fetch", "-q", "--unshallow"]);
    assert_shows(&clone, "e2", "git", "a 10");
}

#[test]
fn the_snapshot_stands_in_for_a_commit_that_is_gone() {
    let (world, _) = pinned_on_a_branch();
    world.write("src/a.rs", numbered("later", 20));
    world.git(&["switch", "-q", "--discard-changes", "-c", "kept"]);
    world.git(&["checkout", "-q", "--orphan", "fresh"]);
    world.write("src/a.rs", numbered("later", 20));
    world.commit("All anew");
    world.git(&["branch", "-q", "-D", "topic", "kept", "main"]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "-q", "--prune=now"]);
    world.ctl(&["daemon", "stop"]).ok();

    assert_eq!(assert_shows(&world, "e1", "snapshot", LINES)["warnings"], json!([]));
    world.ctl(&["check"]).ok();
    strip_to_first_release(&world);
    let findings: Value = serde_json::from_str(&world.ctl(&["check", "--json"]).stdout).unwrap();
    assert_eq!(codes(&findings["findings"]), ["pin-unresolved"]);
}

#[test]
fn a_pinned_diff_step_keeps_both_sides_in_a_clone() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 10", "ten");
    world.write("src/b.rs", "b\n");
    append(&world, &diff_step("d1", "git:HEAD:src/a.rs", "workspace:src/a.rs"));
    append(&world, &diff_step("d2", "git:HEAD:src/b.rs", "src/b.rs"));
    let before = ["d1", "d2"].map(|id| world.json(&["diff", "t", id])["patch"].take());
    commit_sources(&world, "Edit");
    world.ctl(&["pin"]).ok();
    world.write("src/a.rs", numbered("later", 20));
    world.commit("Pin, and more");

    let clone = clone(&world, &[]);
    assert_eq!(["d1", "d2"].map(|id| clone.json(&["diff", "t", id])["patch"].take()), before);
    assert_has(before[0].as_str().unwrap(), &["-a 10\n+ten\n"]);
    assert_has(before[1].as_str().unwrap(), &["new file", "+b\n"]);
    clone.ctl(&["check"]).ok();
}

#[test]
fn a_pin_file_cannot_pass_off_other_lines() {
    let world = recorded();
    world.write("other", numbered("other", 20));
    commit_sources(&world, "Other");
    world.ctl(&["pin"]).ok();
    let [real, other] = ["HEAD:src/a.rs", "HEAD:other"].map(|name| world.git(&["rev-parse", name]));
    world.write(PIN, world.read(PIN).replace(&real, &other));
    assert_eq!(highlighted(&world.resolve("t", "e1")), LINES);
}

#[test]
fn a_rebase_that_loses_the_blob_still_has_the_lines_in_an_older_commit() {
    let world = recorded();
    world.git(&["switch", "-q", "-c", "topic"]);
    edit(&world, "src/a.rs", "a 3", "three");
    capture(&world, &[step("e1", "src/a.rs", 3, 3)]);
    commit_sources(&world, "Three");
    world.ctl(&["pin"]).ok();
    edit(&world, "src/a.rs", "three", "changed along with the pin");
    world.commit("Pin");
    world.git(&["switch", "-q", "main"]);
    edit(&world, "src/a.rs", "a 18", "eighteen");
    commit_sources(&world, "Eighteen");
    world.git(&["rebase", "-q", "main", "topic"]);
    assert_eq!(
        codes(&assert_shows(&clone(&world, &[]), "e1", "git", "three")["warnings"]),
        ["same-lines"]
    );
}

#[test]
fn a_step_with_an_absolute_path_is_pinned_for_other_machines() {
    let world = recorded();
    append(&world, &step("e2", world.dir.join("src/a.rs").to_str().unwrap(), 7, 7));
    world.ctl(&["pin"]).ok();
    world.commit("Pin");
    assert_shows(&clone(&world, &[]), "e2", "git", "a 7");
}

#[test]
fn a_comment_quotes_what_a_pulled_pin_shows() {
    let author = recorded();
    author.commit("Explain a");
    let reader = clone(&author, &[]);
    assert_eq!(highlighted(&reader.resolve("t", "e1")), LINES);
    author.ctl(&["rebind", "t", "e1", "--lines", "7-8"]).ok();
    author.ctl(&["pin", "t", "--commit", "HEAD"]).ok();
    author.commit("Pin");
    reader.git(&["pull", "-q"]);
    reader.ctl(&["comment", "t", "e1", "Why?"]).ok();
    assert_shows(&reader, "e1", "git", "a 7\na 8");
    assert_has(&reader.ctl(&["comments"]).ok(), &["a 7", "a 8"]);
    assert!(!reader.ctl(&["comments"]).ok().contains("a 3"));
}
