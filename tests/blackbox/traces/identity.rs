//! Which step is which, across rewrites, renames and copies.

use super::*;

#[test]
fn ids_positions_comments_and_risks_are_no_part_of_a_step() {
    let world = captured();
    world.edit("new");
    let moved = with(with(line("e1", 2), "id", "e7"), "comment", "Rename this");
    let moved = with(moved, "risks", json!([{"category": "security", "label": "Unchecked"}]));
    world.record("t", &[with(line("first", 5), "id", "e1"), moved]);
    assert_eq!(world.verdict("t", "e7"), "exact: old 2");
    assert_eq!(world.verdict("t", "e1"), "exact: new 5");
}

#[test]
fn another_spelling_of_a_path_is_the_same_step() {
    let world = captured();
    world.edit("new");
    world.record("t", &[with(line("e1", 2), "filePath", ".\\src\\a.rs")]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_rewrite_under_the_same_name_and_ids_shows_the_new_text() {
    let world = captured();
    world.edit("new");
    world.record("t", &[reworded(line("e1", 3))]);
    world.edit("later");
    assert_eq!(world.verdict("t", "e1"), "exact: new 3");
}

#[test]
fn new_words_over_unchanged_lines_keep_the_binding() {
    let world = captured();
    world.write(A, numbered("old", 12));
    world.record("t", &[reworded(line("e1", 2))]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.resolve("t", "e1")["content"], numbered("old", 9));
}

#[test]
fn a_step_replaces_another_only_if_that_has_left() {
    let world = captured();
    world.edit("new");
    world.append_step("t", &line("e2", 2));
    assert_eq!(world.verdict("t", "e2"), "exact: new 2");
}

#[test]
fn a_repeated_step_is_bound_afresh() {
    let world = captured();
    world.edit("new");
    world.append_step("t", &line("e1", 2));
    assert_eq!(world.verdict("t", "@1"), "exact: old 2");
    assert_eq!(world.verdict("t", "@2"), "exact: new 2");
}

#[test]
fn a_step_that_vanishes_and_returns_keeps_its_text() {
    let ways: [fn(&World); 4] = [
        |world| world.write(TRACE, ""),
        |world| world.write_trace("t", &[line("e9", 9)]),
        |world| world.remove(TRACE),
        |world| world.remove(".debrief"),
    ];
    for vanish in ways {
        let world = captured();
        vanish(&world);
        world.capture();
        world.edit("new");
        world.record("t", &[line("e1", 2)]);
        assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    }
}

#[test]
fn a_stash_and_a_branch_switch_lose_nothing() {
    let world = captured();
    world.edit("new");
    world.git(&["stash", "-qu"]);
    assert_eq!(world.json(&["list"])["traces"], json!([]));
    world.git(&["stash", "pop", "-q"]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    world.git(&["switch", "-qc", "side"]);
    world.commit("Trace");
    world.git(&["switch", "-q", "main"]);
    world.capture();
    world.git(&["switch", "-q", "side"]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_renamed_or_extended_copy_adopts_the_bindings() {
    let world = captured();
    world.edit("new");
    world.record("longer", &[line("e1", 2), line("e2", 3)]);
    assert_eq!(world.verdict("longer", "e1"), "exact: old 2");
    assert_eq!(world.verdict("longer", "e2"), "exact: new 3");
    world.rename(TRACE, ".debrief/renamed.jsonl");
    assert_eq!(world.verdict("renamed", "e1"), "exact: old 2");
}

#[test]
fn another_worktree_adopts_the_bindings() {
    let world = captured();
    world.edit("new");
    world.commit("Trace, and a later edit");
    world.git(&["worktree", "add", "-q", "../linked"]);
    assert_eq!(world.at("../linked").verdict("t", "e1"), "exact: old 2");
}

#[test]
fn steps_without_words_are_not_adopted() {
    let world = watched();
    let bare = [json!({"filePath": A, "range": {"startLine": 2}})];
    world.record("t", &bare);
    world.edit("new");
    world.record("u", &bare);
    assert_eq!(world.verdict("t", "@1"), "exact: old 2");
    assert_eq!(world.verdict("u", "@1"), "exact: new 2");
}

#[test]
fn a_step_that_another_trace_binds_to_other_lines_is_suspect() {
    let world = captured();
    world.edit("new");
    world.record("u", &[line("intro", 5), line("e1", 2)]);
    assert_eq!(world.verdict("u", "intro"), "exact: new 5");
    assert_has(world.verdict("u", "e1"), "suspect: ");
}

#[test]
fn two_traces_in_one_folder_keep_their_own_texts() {
    let world = watched();
    for word in ["first", "second"] {
        world.edit(word);
        world.tick();
        world.write(&format!(".debrief/replay/{word}.jsonl"), format!("{}\n", line(word, 2)));
        world.capture();
    }
    world.edit("later");
    assert_eq!(world.verdict("first", "@1"), "exact: first 2");
    assert_eq!(world.verdict("second", "@1"), "exact: second 2");
}

#[test]
fn an_identity_finds_its_step_after_a_rewrite_and_a_restart() {
    let world = captured();
    let before = world.json(&["show", "t"])["steps"][0].take();
    assert_eq!((&before["label"], &before["stop"]), (&json!("Title e1"), &json!(true)));
    world.record("t", &[with(line("e1", 5), "title", "Inserted"), reworded(line("e1", 2))]);
    world.stop();
    assert_eq!(world.verdict("t", before["identity"].as_str().unwrap()), "exact: old 2");
}
