//! Traces that come with a `commitSha` or a bundle.

use super::*;

fn naming(commit: &str) -> String {
    json!({"commitSha": commit}).to_string()
}

fn head(world: &World) -> String {
    world.git(&["rev-parse", "HEAD"])
}

#[test]
fn a_commit_of_the_traces_own_is_inferred() {
    let world = unwatched();
    let commit = head(&world);
    world.edit("new");
    world.write(METADATA, naming(&commit));
    world.write_trace("t", &[line("e1", 2)]);
    world.write_trace("header", &[json!({"commitSha": commit[..7]}), line("h1", 3)]);
    // It comes before the commit that introduced the steps.
    world.commit("Traces");
    assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
    assert_eq!(world.verdict("header", "@1"), "inferred: old 3");
    let answer = world.resolve("t", "e1");
    assert_eq!(answer["source"], "git");
    assert_eq!(answer["uri"], format!("debrief-git:/{commit}/{A}"));
}

#[test]
fn a_header_outranks_metadata_json() {
    let world = unwatched();
    world.write(METADATA, naming(&head(&world)));
    world.edit("new");
    world.write_trace("t", &[json!({"commitSha": world.commit("New")}), line("e1", 2)]);
    world.edit("later");
    assert_eq!(world.verdict("t", "e1"), "inferred: new 2");
}

#[test]
fn a_watched_trace_is_exact_where_its_commit_agrees_and_suspect_where_not() {
    let world = watched();
    world.write(A, "old 1\nnew 2\n");
    world.record("t", &[json!({"commitSha": head(&world)}), line("e1", 1), line("e2", 2)]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 1");
    assert_has(world.verdict("t", "e2"), "suspect: ");
}

#[test]
fn steps_appended_later_inherit_neither_commit_nor_bundle() {
    for (file, content) in [(METADATA, None), (&format!("{BUNDLE}/{A}"), Some(numbered("old", 9)))]
    {
        let world = unwatched();
        world.write(file, content.unwrap_or_else(|| naming(&head(&world))));
        world.record("t", &[line("e1", 2)]);
        world.edit("new");
        world.append_step("t", &line("e2", 3));
        assert_eq!(world.verdict("t", "e1"), "inferred: old 2", "{file}");
        assert_eq!(world.verdict("t", "e2"), "exact: new 3", "{file}");
    }
}

#[test]
fn a_commit_named_later_moves_no_binding() {
    let world = captured();
    world.edit("new");
    world.write(METADATA, naming(&world.commit("New")));
    let answer = world.resolve("t", "e1");
    assert_eq!(highlighted(&answer), "old 2");
    assert_eq!(answer["source"], "snapshot");
    assert_ne!(answer["warnings"], json!([]));
}

#[test]
fn an_absent_commit_is_reported_in_each_answer_and_tried_again() {
    let world = unwatched();
    let clone = world.cloned(&[]);
    world.edit("theirs");
    let commit = world.commit("Theirs");
    clone.write_trace("t", &[json!({"commitSha": commit}), line("e1", 2)]);
    for _ in 0..2 {
        let answer = clone.resolve("t", "e1");
        assert_ne!(answer["confidence"], "exact");
        assert_has(&answer["warnings"], &commit[..7]);
    }
    clone.git(&["fetch", "-q"]);
    assert_eq!(clone.verdict("t", "e1"), "inferred: theirs 2");
}

#[test]
fn a_shared_commit_is_inferred_where_the_working_lines_agree_and_else_suspect() {
    let world = unwatched();
    world.write(".debrief/replay/metadata.json", naming(&head(&world)));
    world.write(".debrief/replay/one.jsonl", format!("{}\n", line("e1", 1)));
    world.write(".debrief/replay/two.jsonl", format!("{}\n", line("e2", 2)));
    world.write(A, "old 1\nnew 2\n");
    assert_eq!(world.verdict("one", "e1"), "inferred: old 1");
    assert_eq!(world.verdict("two", "e2"), "suspect: old 2");
}

#[test]
fn a_bundle_is_found_where_metadata_says_and_else_in_the_usual_places() {
    let world = unwatched();
    let places = ["kept/here", "snapshots", ".assets/snapshots"];
    for first in 0..places.len() {
        let folder = format!(".debrief/replay/t{first}");
        for place in &places[first..] {
            world.write(&format!("{folder}/{place}/{A}"), numbered(place, 9));
        }
        world.write_trace(&format!("t{first}"), &[line(places[first], 2)]);
    }
    world.write(".debrief/replay/t0/metadata.json", r#"{"snapshotsDir": "kept/here"}"#);
    for (first, place) in places.iter().enumerate() {
        assert_eq!(world.verdict(&format!("t{first}"), "@1"), format!("inferred: {place} 2"));
    }
}

#[test]
fn a_folder_moved_in_whole_plays_from_its_bundle() {
    let world = captured();
    world.write("inbox/u/u.jsonl", format!("{}\n", line("u1", 2)));
    world.write(&format!("inbox/u/snapshots/{A}"), numbered("theirs", 9));
    world.rename("inbox/u", ".debrief/replay/u");
    assert_eq!(world.verdict("u", "u1"), "inferred: theirs 2");
}

#[test]
fn a_bundle_that_turns_up_just_after_its_trace_and_disagrees_makes_it_suspect() {
    let world = watched();
    let theirs = format!(".debrief/replay/t/snapshots/{A}");
    world.noticed(1, || world.write_trace("t", &[line("e1", 2)]));
    world.write(&theirs, numbered("theirs", 9));
    world.capture();
    assert_has(world.verdict("t", "e1"), "suspect: ");
    assert_eq!(world.read(&theirs), numbered("theirs", 9));
}
