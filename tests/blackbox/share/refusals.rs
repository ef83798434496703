//! Why `pin` refuses, and what it says to do next.

use super::*;

/// What a refusal says. It must name a way on, and write nothing.
#[track_caller]
fn refusal(world: &World, arguments: &[&str]) -> String {
    let said = world.ctl(&[&["pin", "t"], arguments].concat()).fails(1);
    assert_has(&said, &["hint: "]);
    assert!(!world.dir.join(PIN).exists());
    assert!(
        !std::fs::read_to_string(world.dir.join(METADATA))
            .unwrap_or_default()
            .contains("commitSha")
    );
    said
}

#[test]
fn a_dirty_tree_gets_the_explanation_and_the_files() {
    let world = recorded();
    for name in ["edited", "deleted", "staged"] {
        world.write(name, "one\n");
    }
    world.commit("More");
    world.write("edited", "two\n");
    std::fs::remove_file(world.dir.join("deleted")).unwrap();
    world.write("staged", "two\n");
    world.write("added", "new\n");
    world.git(&["add", "staged", "added"]);
    world.write("staged", "one\n");
    world.write("untracked", "new\n");
    append(&world, &step("e2", "src/a.rs", 1, 1));

    let explanation = "To pin, commit your changes so this trace matches a stable git version.";
    assert_has(&refusal(&world, &[]), &[explanation, "--commit HEAD"]);
    let reply = world.socket().request("pin", json!({"workspace": world.dir}));
    assert_eq!(reply["error"]["data"]["kind"], "dirtyTree");
    assert_eq!(reply["error"]["data"]["details"], json!(["added", "deleted", "edited", "staged"]));
    world.ctl(&["pin", "--commit", "HEAD"]).ok();
}

#[test]
fn edited_lines_are_shown_with_the_commit_that_matches() {
    let world = recorded();
    let matching = world.git(&["rev-parse", "--short=7", "HEAD"]);
    edit(&world, "src/a.rs", "a 4", "rewritten");
    commit_sources(&world, "Rewrite");
    assert_has(
        &refusal(&world, &[]),
        &["e1", "src/a.rs:3-4", "- a 4", "+ rewritten", &format!("--commit {matching}")],
    );
    assert_shows(&world, "e1", "snapshot", LINES);
    world.ctl(&["pin", "t", "--commit", &matching]).ok();
    assert_shows(&world, "e1", "git", LINES);
}

#[test]
fn a_change_outside_the_highlight_is_no_obstacle() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 10", "other");
    commit_sources(&world, "Edit");
    world.ctl(&["pin"]).ok();
    assert_eq!(assert_shows(&world, "e1", "git", LINES)["content"], numbered("a", 20));
}

#[test]
fn no_repository_no_commit_and_no_such_revision_each_say_so() {
    let world = World::plain();
    world.write("a.rs", "a\n");
    capture(&world, &[step("e1", "a.rs", 1, 1)]);
    assert_has(&refusal(&world, &[]), &["not in a git repository", "git init"]);
    world.git(&["init", "-q"]);
    assert_has(&refusal(&world, &[]), &["no commits yet"]);
    commit_sources(&world, "First");
    assert_has(&refusal(&world, &["--commit", "nowhere"]), &["`nowhere`"]);
    world.ctl(&["pin"]).ok();
}

#[test]
fn each_file_that_git_lacks_has_its_own_reason() {
    let world = recorded();
    world.git(&["init", "-q", "sub"]);
    world.write("sub/s.rs", "s\n");
    world.at("sub").commit("Sub");
    world.write(".gitignore", ".env\n");
    world.write(".env", "KEY=secret\n");
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 4\n",
        "0".repeat(64)
    );
    world.write("big.csv", pointer);
    commit_sources(&world, "More");
    world.write("big.csv", "1,2\n");
    world.write("new.rs", "n\n");
    for (id, path) in
        [("e2", "sub/s.rs"), ("e3", ".env"), ("e4", "big.csv"), ("e5", "new.rs"), ("e6", "gone.rs")]
    {
        append(&world, &step(id, path, 1, 1));
    }
    append(&world, &step("e7", "src/a.rs", 19, 30));

    let said = refusal(&world, &["--commit", "HEAD"]);
    assert_has(&said, &["submodule", "git ignores", "Git LFS", "git add", "gone.rs", "--partial"]);
    assert!(!said.contains("secret"));
    let pinned = world.json(&["pin", "--commit", "HEAD", "--partial"]);
    assert_eq!(
        codes(&pinned["skipped"]),
        ["in-submodule", "ignored", "in-lfs", "not-in-commit", "missing", "suspect"]
    );
    // Not even a hash of the submodule's, the ignored or the LFS file is written.
    assert_eq!(read_json(&world, PIN)["steps"].as_object().unwrap().len(), 4);
}

#[test]
fn a_partial_pin_of_nothing_is_refused() {
    let world = recorded();
    world.write("src/a.rs", numbered("other", 20));
    commit_sources(&world, "Other");
    refusal(&world, &["--partial"]);
}

#[test]
fn metadata_that_is_not_json_is_left_as_it_is() {
    let world = recorded();
    world.commit("Track the trace");
    world.write(METADATA, "{\"agent\": ");
    assert_has(&refusal(&world, &[]), &["metadata.json"]);
    assert_eq!(world.read(METADATA), "{\"agent\": ");
}

#[test]
fn nothing_is_written_through_a_symlink() {
    let world = recorded();
    world.write("../elsewhere", "{}");
    std::os::unix::fs::symlink(world.dir.join("../elsewhere"), world.dir.join(PIN)).unwrap();
    assert_has(&world.ctl(&["pin"]).fails(1), &["t.pin.json"]);
    assert_eq!(world.read("../elsewhere"), "{}");
}

#[test]
fn a_pin_file_of_a_later_format_is_not_replaced() {
    let world = recorded();
    let later = r#"{"format": 2, "steps": {}}"#;
    world.write(PIN, later);
    assert_has(&world.ctl(&["pin"]).fails(1), &["newer Debrief", "unpin"]);
    assert_eq!(world.read(PIN), later);
}

#[test]
fn a_file_that_was_moved_before_it_was_committed() {
    let world = recorded();
    world.write("src/b.rs", "b\n");
    append(&world, &step("e2", "src/b.rs", 1, 1));
    std::fs::rename(world.dir.join("src/b.rs"), world.dir.join("src/c.rs")).unwrap();
    commit_sources(&world, "Add c");
    assert_has(&refusal(&world, &[]), &["correct its path at .debrief/replay/t/t.jsonl:2"]);
    capture(&world, &[step("e1", "src/a.rs", 3, 4), step("e2", "src/c.rs", 1, 1)]);
    world.ctl(&["pin"]).ok();
    assert_shows(&world, "e2", "git", "b");
}
