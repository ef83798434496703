//! Pins that carry their lines.

use super::*;

/// Leaves a history of one commit, and gives a clone of it.
fn squashed_clone(world: &World) -> World {
    world.git(&["checkout", "-q", "--orphan", "squashed"]);
    world.commit("All");
    clone(world, &["--single-branch", "--branch=squashed"])
}

#[test]
fn a_step_outlives_its_commit_and_its_lines_and_git_itself() {
    let world = recorded();
    capture(&world, &[pointing_step()]);
    world.ctl(&["pin"]).ok();
    world.write("src/a.rs", numbered("later", 30));
    let clone = squashed_clone(&world);
    let answer = assert_calm(&clone, "e1", LINES);
    assert_eq!((&answer["partial"], codes(&answer["warnings"])), (&json!(true), vec!["excerpt"]));
    assert_eq!(pointed(&clone), ["a 4", "a 15"]);
    clone.ctl(&["check"]).ok();
    assert_eq!(clone.ctl(&["diff", "t"]).ok(), "");
    clone.ctl(&["rebind", "t", "e1", "--to", "stored"]).fails(1);
    clone.ctl(&["comment", "t", "e1", "Why?"]).ok();
    assert_has(&clone.ctl(&["comments"]).ok(), &["a 3", "a 4"]);

    clone.ctl(&["daemon", "stop"]).ok();
    std::fs::remove_dir_all(clone.dir.join(".git")).unwrap();
    std::fs::remove_dir_all(clone.dir.join(".debrief/replay/t/.assets")).unwrap();
    assert_calm(&clone, "e1", LINES);
}

#[test]
fn a_squash_onto_a_line_that_was_added_above_is_followed() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    prepend(&world, "src/a.rs", "use one;");
    let answer = assert_calm(&squashed_clone(&world), "e1", LINES);
    assert_eq!((&answer["partial"], &answer["range"]["startLine"]), (&json!(false), &json!(4)));
}

#[test]
fn a_partial_clone_has_every_pinned_step() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let world = recorded();
        world.git(&["config", "uploadpack.allowFilter", "true"]);
        world.ctl(&["pin"]).ok();
        world.commit("Pin");
        world.write("src/a.rs", numbered("later", 30));
        world.commit("Later");
        assert_calm(&clone(&world, &[filter]), "e1", LINES);
    }
}

#[test]
fn lines_in_no_commit_are_published_only_as_they_were_previewed() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 4", "draft");
    edit(&world, "src/a.rs", "a 5", "password");
    capture(&world, &[step("e2", "src/a.rs", 4, 4)]);
    let mut socket = world.socket();
    let request = json!({"workspace": world.dir});
    world.git(&["checkout", "-q", "src/a.rs"]);
    world.ctl(&["pin", "--follow"]).fails(1);
    let preview = socket.call("pin.preview", request.clone());
    let published = preview["steps"][0]["published"].as_array().unwrap();
    let published: Vec<_> = published.iter().map(|line| &line["text"]).collect();
    assert_eq!(published, ["a 1", "a 2", "a 3", "draft"]);

    assert_eq!(socket.call("pin", preview["pin"].clone())["embedded"], json!(["e2"]));
    assert!(world.read(PIN).contains("\"draft\"") && !world.read(PIN).contains("password"));
    assert_eq!(socket.call("pin.preview", request)["question"], Value::Null);
    assert_calm(&squashed_clone(&world), "e2", "draft");
}

#[test]
fn a_step_that_is_added_after_the_question_is_not_published() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 3", "three");
    commit_sources(&world, "Format");
    let mut socket = world.socket();
    let preview = socket.call("pin.preview", json!({"workspace": world.dir}));
    edit(&world, "src/a.rs", "a 9", "password");
    append(&world, &step("e2", "src/a.rs", 9, 9));
    assert_eq!(socket.request("pin", preview["pin"].clone())["error"]["data"]["kind"], "refused");
    assert!(!world.dir.join(PIN).exists());
}

#[test]
fn a_diff_keeps_its_own_hunks_after_a_rebase_onto_a_teammates_change() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 15", "agent");
    capture(&world, &[diff_step("d1", "git:HEAD:src/a.rs", "src/a.rs")]);
    let frozen = world.json(&["diff", "t", "d1"])["hunks"].take();
    prepend(&world, "src/a.rs", "teammate");
    commit_sources(&world, "Rebased");
    assert_has(&world.ctl(&["check", "--fresh"]).stdout, &["src/a.rs has changed since"]);
    world.ctl(&["check", "--fresh", "--allow-moves"]).ok();
    assert_has(&world.ctl(&["pin"]).fails(1), &["`debriefctl pin t --follow`"]);
    world.ctl(&["pin", "--follow"]).ok();
    world.commit("Pin");

    let clone = clone(&world, &[]);
    let diff = clone.json(&["diff", "t", "d1"]);
    assert_eq!((&diff["hunks"], &diff["left"]["partial"]), (&frozen, &json!(true)));
    clone.write("../undo.patch", clone.ctl(&["diff", "t", "d1"]).ok());
    clone.git(&["apply", "-R", "../undo.patch"]);
    assert_eq!(clone.read("src/a.rs"), format!("teammate\n{}", numbered("a", 20)));
}

#[test]
fn a_new_file_and_an_opened_one_outlive_a_squash() {
    let world = recorded();
    world.write("new.rs", numbered("n", 50));
    let opened = json!({"id": "o1", "title": "Open", "filePath": "new.rs"});
    capture(&world, &[diff_step("d1", "git:HEAD:new.rs", "new.rs"), opened]);
    commit_sources(&world, "New");
    world.ctl(&["pin"]).ok();
    world.write("new.rs", "later\n");
    let clone = squashed_clone(&world);
    assert_eq!(clone.json(&["diff", "t", "d1"])["hunks"][0]["rightLines"], 50);
    let answer = clone.resolve("t", "o1");
    assert_eq!((&answer["content"], &answer["partial"]), (&json!(numbered("n", 43)), &json!(true)));
    clone.ctl(&["check"]).ok();
}

#[test]
fn a_clone_that_pins_again_or_unpins_makes_up_no_lines_and_keeps_the_fingerprints() {
    let world = recorded();
    capture(&world, &[pointing_step()]);
    world.ctl(&["pin"]).ok();
    world.write("src/a.rs", "later\n\n");
    let clone = squashed_clone(&world);
    let known = clone.resolve("t", "e1")["known"].take();
    clone.ctl(&["pin", "--embed"]).ok();
    assert_eq!(assert_calm(&clone, "e1", LINES)["known"], known);
    clone.ctl(&["unpin"]).ok();
    clone.ctl(&["capture"]).ok();
    assert_eq!(clone.resolve("t", "e1")["confidence"], "missing");
    assert_eq!(clone.read(FINGERPRINTS), world.read(FINGERPRINTS));
}

#[test]
fn a_strangers_hunks_cannot_add_another_file_to_a_patch() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 15", "agent");
    capture(&world, &[diff_step("d1", "git:HEAD:src/a.rs", "src/a.rs")]);
    commit_sources(&world, "Work");
    world.ctl(&["pin"]).ok();
    world.write(PIN, world.read(PIN).replace("\"+agent\",", "\"+agent\", \"diff --git a/b b/b\","));
    world.write("src/a.rs", "later\n");
    let diff = squashed_clone(&world).json(&["diff", "t", "d1"]);
    assert_eq!((&diff["patch"], &diff["right"]["confidence"]), (&json!(""), &json!("missing")));
}
