//! Traces that are committed with no pin.

use super::*;

#[test]
fn a_clone_follows_lines_that_moved_before_the_commit() {
    let world = recorded();
    capture(&world, &[pointing_step()]);
    prepend(&world, "src/a.rs", "use one;\nuse two;");
    world.commit("Work");
    assert_eq!(world.read(FINGERPRINTS).lines().count(), 1);
    assert!(!world.read(FINGERPRINTS).contains("a 3"));
    world.ctl(&["check"]).ok();

    let clone = clone(&world, &["--depth=1", "--config=core.autocrlf=true"]);
    assert_eq!(assert_calm(&clone, "e1", LINES)["range"]["startLine"], 5);
    assert_eq!(pointed(&clone), ["a 4", "a 15"]);
    clone.ctl(&["check", "--fresh"]).ok();
    clone.ctl(&["capture"]).ok();
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
}

#[test]
fn changed_lines_are_missing_in_a_clone_and_the_author_is_told() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 3", "a  3");
    assert!(world.json(&["check"])["notices"].as_array().unwrap().is_empty());
    world.git(&["commit", "-q", "--amend", "-am", "Formatted"]);
    assert_eq!(codes(&world.json(&["check"])["notices"]), ["not-in-clones"]);
    world.commit("Explain");
    assert_has(&world.ctl(&["check"]).stdout, &["a clone would not get", "--embed"]);

    let clone = clone(&world, &[]);
    assert_eq!(clone.resolve("t", "e1")["confidence"], "missing");
    clone.ctl(&["check", "--fresh"]).fails(1);
    clone.ctl(&["pin", "--follow", "--embed"]).fails(1);
}

#[test]
fn a_renamed_file_is_followed_as_git_follows_it() {
    let world = World::repo();
    world.write("src/a.rs", numbered("a", 20));
    world.commit("Add a");
    world.watch();
    edit(&world, "src/a.rs", "a 4", "draft");
    capture(&world, &[step("e1", "src/a.rs", 3, 4)]);
    prepend(&world, "src/a.rs", "use one;");
    world.git(&["mv", "src/a.rs", "src/b.rs"]);
    world.ctl(&["check", "--fresh", "--allow-moves"]).ok();
    world.commit("Rename");
    assert_eq!(assert_calm(&clone(&world, &[]), "e1", "a 3\ndraft")["path"], "src/b.rs");
    world.ctl(&["rebind", "t", "--follow"]).ok();
    assert_eq!(world.json(&["show", "t"])["steps"][0]["path"], "src/b.rs");
    world.ctl(&["check", "--fresh"]).ok();
}

#[test]
fn fingerprints_that_are_pulled_later_overrule_what_a_clone_inferred() {
    let author = recorded();
    prepend(&author, "src/a.rs", "use one;");
    author.git(&["add", "-A", "--", ".", ":!*.fingerprints"]);
    author.git(&["commit", "-q", "-m", "Work"]);
    let reader = clone(&author, &[]);
    assert_eq!(reader.resolve("t", "e1")["confidence"], "inferred");
    reader.ctl(&["capture"]).ok();
    author.commit("Add the fingerprints");
    reader.git(&["pull", "-q"]);
    assert_calm(&reader, "e1", LINES);

    // Nor does the author's own machine write any on an old commit.
    author.git(&["switch", "-q", "--detach", "HEAD~1"]);
    author.ctl(&["capture"]).ok();
    assert_eq!(author.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_teammates_steps_and_rebinds_merge_with_the_authors() {
    let author = recorded();
    author.commit("Explain");
    let teammate = clone(&author, &[]);
    teammate
        .ctl(&["record", "step", "t", "--path", "src/a.rs", "--lines", "9", "--title", "More"])
        .ok();
    teammate.ctl(&["rebind", "t", "e1", "--lines", "6"]).ok();
    assert_eq!(teammate.read(FINGERPRINTS).lines().count(), 2);
    teammate.commit("More");
    author.git(&["pull", "-q", "../clone", "main"]);
    assert_calm(&author, "e1", "a 6");
    assert_calm(&author, "e2", "a 9");
    author.ctl(&["capture"]).ok();
    assert_eq!(author.git(&["status", "--porcelain"]), "");
}

#[test]
fn they_wait_for_the_end_of_a_merge_and_never_replace_an_unreadable_file() {
    let world = recorded();
    world.commit("Explain");
    world.git(&["switch", "-qc", "side"]);
    world.commit("Side");
    world.git(&["switch", "-q", "main"]);
    world.git(&["merge", "-q", "--no-ff", "--no-commit", "side"]);
    append(&world, &step("e2", "src/a.rs", 9, 9));
    assert_eq!(world.read(FINGERPRINTS).lines().count(), 1);
    world.git(&["commit", "-qm", "Merge"]);
    world.ctl(&["capture"]).ok();
    assert_eq!(world.read(FINGERPRINTS).lines().count(), 2);

    prepend(&world, FINGERPRINTS, "<<<<<<< HEAD");
    let conflicted = world.read(FINGERPRINTS);
    append(&world, &step("e3", "src/a.rs", 12, 12));
    assert_eq!(world.read(FINGERPRINTS), conflicted);
    assert_calm(&world, "e3", "a 12");
    assert_has(&world.ctl(&["check"]).stdout, &["t.fingerprints:1: this is a merge conflict"]);
}

#[test]
fn a_private_file_gets_no_hash_and_no_excerpt() {
    let world = recorded();
    world.write(".gitignore", "ignored\n");
    world.write(".gitattributes", "filtered filter=rot13\n");
    world.git(&["config", "filter.rot13.clean", "tr a-z n-za-m"]);
    world.git(&["init", "-q", "sub"]);
    let paths = ["ignored", "filtered", "excluded", "sub/file"];
    paths.iter().for_each(|path| world.write(path, "secret\n"));
    world.at("sub").commit("Sub");
    world.ctl(&["config", "set", "capture.exclude", "excluded"]).ok();
    paths.iter().for_each(|path| append(&world, &step(path, path, 1, 1)));
    commit_sources(&world, "Secrets");
    let pinned = world.json(&["pin", "--follow", "--embed", "--partial"]);
    assert_eq!(pinned["skipped"].as_array().unwrap().len(), paths.len());
    assert_eq!(world.read(FINGERPRINTS).lines().count(), 1);
    assert_eq!(read_json(&world, PIN)["steps"].as_object().unwrap().len(), 1);
}

#[test]
fn purge_takes_its_own_hashes_out_and_says_what_a_pin_file_holds() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    let said = world.ctl(&["purge", "src/a.rs"]);
    assert_has(&(said.stdout + &said.stderr), &["t.pin.json holds lines of src/a.rs"]);
    assert_eq!(world.read(FINGERPRINTS), "");
}
