//! What `resolve` answers, in each mode and when there is no text to give.

use super::*;

#[test]
fn an_answer_has_the_fields_of_the_contract() {
    let world = watched();
    world.record("t", &[step("e1", A, 3, 4)]);
    assert_eq!(world.resolve("t", "e1")["workspaceDiffers"], false);
    world.edit("new");
    let answer = world.resolve("t", "e1");
    let expected = json!({
        "source": "snapshot", "confidence": "exact", "path": A, "content": numbered("old", 9),
        "range": {"startLine": 3, "startCol": 0, "endLine": 4, "endCol": 0},
        "workspaceDiffers": true, "linesChanged": true, "warnings": [],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&answer[field], value, "{field}");
    }
    let request = json!({"workspace": world.dir, "trace": "t", "step": "e1"});
    assert_eq!(world.socket().call("resolve", request), answer);
}

#[test]
fn a_snapshots_uri_names_its_content() {
    let world = captured();
    world.append_step("t", &line("e2", 3));
    world.capture();
    world.edit("new");
    world.append_step("t", &line("e3", 4));
    let [one, two, three] = ["e1", "e2", "e3"].map(|id| world.resolve("t", id)["uri"].take());
    let uri = one.as_str().unwrap();
    assert!(uri.starts_with("debrief-snapshot:/") && uri.ends_with("/src/a.rs"), "{uri}");
    assert_eq!(one, two);
    assert_ne!(one, three);
}

#[test]
fn workspace_mode_gives_the_working_file_with_a_warning() {
    let world = captured();
    world.edit("new");
    let answer = world.json(&["resolve", "t", "e1", "--mode", "workspace"]);
    assert_eq!(verdict(&answer), "suspect: new 2");
    assert_eq!(answer["source"], "workspace");
    assert_eq!(answer["uri"], format!("file://{}", world.dir.join(A).display()));
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_step_with_no_snapshot_falls_back_to_the_working_file_loudly() {
    let world = watched();
    world.record("t", &[step("e1", "late.rs", 1, 1)]);
    let answer = world.resolve("t", "e1");
    assert_eq!(verdict(&answer), "missing: ");
    assert_has(&answer["warnings"], "late.rs");
    world.write("late.rs", "written later\n");
    let answer = world.resolve("t", "e1");
    assert_eq!(verdict(&answer), "missing: written later");
    assert_eq!(answer["source"], "workspace");
    assert_has(&answer["warnings"], "Authored snapshot missing; highlighting may be incorrect.");
}

#[test]
fn a_source_that_is_not_utf8_is_missing_and_says_so() {
    let world = watched();
    world.write("latin1.txt", b"caf\xe9\n");
    world.record("t", &[step("e1", "latin1.txt", 1, 1), line("e2", 2)]);
    assert_eq!(world.verdict("t", "e1"), "missing: ");
    assert_has(&world.resolve("t", "e1")["warnings"], "UTF-8");
    assert_eq!(world.verdict("t", "e2"), "exact: old 2");
}

#[test]
fn a_source_is_given_back_byte_for_byte() {
    let world = watched();
    let text = "\u{feff}one\r\ntwo\n\u{0}\tthree, unfinished";
    world.write(A, text);
    world.record("t", &[line("e1", 3)]);
    world.edit("new");
    world.stop();
    let answer = world.resolve("t", "e1");
    assert_eq!((&answer["confidence"], &answer["content"]), (&json!("exact"), &json!(text)));
}

#[test]
fn a_path_may_hold_cjk_letters_spaces_and_backslashes() {
    let world = watched();
    world.write("源码/my file#1.rs", "text\n");
    world.record("走查 一", &[step("e1", "源码\\my file#1.rs", 1, 1)]);
    world.rename("源码", "renamed");
    let answer = world.resolve("走查 一", "e1");
    assert_eq!(verdict(&answer), "exact: text");
    assert_eq!(answer["path"], "源码/my file#1.rs");
    assert_eq!(answer["workspaceDiffers"], true);
    assert_has(&answer["uri"], "/%E6%BA%90%E7%A0%81/my%20file%231.rs");
}

#[test]
fn a_step_that_opens_a_file_has_its_text_and_no_range() {
    let world = watched();
    let say = json!({"id": "e2", "type": "say", "narration": "Hello."});
    world.record("t", &[json!({"id": "e1", "type": "openFile", "filePath": A}), say]);
    world.edit("new");
    let answer = world.resolve("t", "e1");
    assert_eq!((&answer["content"], &answer["range"]), (&json!(numbered("old", 9)), &json!(null)));
    assert_has(world.ctl(&["resolve", "t", "e2"]).fails(1), "e2");
}

#[test]
fn a_diff_step_keeps_what_its_refs_meant() {
    let world = unwatched();
    world.edit("second");
    world.commit("Second");
    world.edit("working");
    world.tick();
    world.watch();
    let (parent, working) = (format!("git:HEAD~1:{A}"), format!("workspace:{A}"));
    let steps = [("e1", &working, &*parent), ("e2", &parent, &working), ("e3", &parent, A)];
    world.record("t", &steps.map(|(id, left, right)| diff_step(id, left, right)));
    for word in ["third", "fourth"] {
        world.edit(word);
        world.commit(word);
    }
    for (id, word) in [("e1", "old"), ("e2", "working"), ("e3", "working")] {
        let answer = world.resolve("t", id);
        assert_eq!(answer["content"], numbered(word, 9), "{id}");
        assert_eq!(answer["confidence"], "exact", "{answer}");
    }
}

#[test]
fn a_symbolic_ref_that_may_have_moved_is_suspect() {
    let world = watched();
    let fixed = format!("git:{}:{A}", world.git(&["rev-parse", "HEAD"]));
    world.stop();
    let head = format!("git:HEAD:{A}");
    world.write_trace("t", &[diff_step("e1", &fixed, &head), diff_step("e2", &fixed, &fixed)]);
    world.edit("new");
    world.git(&["commit", "-qam", "New"]);
    assert_eq!(world.resolve("t", "e1")["confidence"], "suspect");
    let answer = world.resolve("t", "e2");
    assert_eq!(answer["content"], numbered("old", 9));
    assert_ne!(answer["confidence"], "suspect");
}

#[test]
fn an_edit_that_keeps_the_size_and_mtime_still_shows_in_the_working_file() {
    let (world, past) = (captured(), std::time::UNIX_EPOCH);
    for word in ["old", "new", "old"] {
        world.edit(word);
        fs::File::open(world.dir.join(A)).unwrap().set_modified(past).unwrap();
        // Only a file that has been still for a while is remembered.
        std::thread::sleep(std::time::Duration::from_millis(30));
        let answer = world.json(&["resolve", "t", "e1", "--mode", "workspace"]);
        assert_eq!(highlighted(&answer), format!("{word} 2"));
    }
}

#[test]
fn one_line_is_not_spoken_of_as_several() {
    let world = watched();
    world.write(A, "alone\n");
    world.record("t", &[line("e1", 5)]);
    let warnings = world.resolve("t", "e1")["warnings"].take();
    assert_eq!(warnings[0]["message"], "Line 5 is past the end of src/a.rs, which has 1 line.");
}
