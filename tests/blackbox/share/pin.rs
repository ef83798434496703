//! What `pin` and `unpin` write.

use super::*;

#[test]
fn pins_while_only_the_trace_is_untracked() {
    let world = recorded();
    let head = world.git(&["rev-parse", "HEAD"]);
    let said = world.ctl(&["pin"]).ok();
    assert_has(
        &said,
        &[
            &format!("Pinned t to {}: 1 step", &head[..7]),
            "no remote branch",
            "git add",
            PIN,
            METADATA,
        ],
    );

    world.write("src/a.rs", numbered("later", 20));
    let answer = assert_shows(&world, "e1", "git", LINES);
    assert_eq!(answer["confidence"], "exact");
    assert_eq!(answer["uri"], format!("debrief-git:/{head}/src/a.rs"));
    assert_eq!(answer["warnings"], json!([]));
    assert_eq!(state(&world), "pinned");
    assert!(world.read(PIN).contains(&world.git(&["rev-parse", "HEAD:src/a.rs"])));
}

#[test]
fn the_fields_are_where_the_extension_looks_and_other_bytes_are_kept() {
    let world = World::repo();
    let before =
        "{\r\n\t\"agent\" : \"x\",\r\n\t\"duration\": 1.50,\r\n\t\"profile\": \"personal\"\r\n}";
    world.write(METADATA, before);
    record(&world);
    let trace = world.read(&World::trace_path("t"));
    let pinned = world.json(&["pin", "t"]);

    let metadata = read_json(&world, METADATA);
    assert_eq!(metadata["commitSha"], pinned["commit"]);
    assert_eq!(
        (&metadata["profile"], &metadata["sourceKind"]),
        (&json!("documentation"), &json!("git"))
    );
    assert!(
        world.read(METADATA).starts_with("{\r\n\t\"agent\" : \"x\",\r\n\t\"duration\": 1.50,\r\n")
    );
    assert_eq!(world.read(&World::trace_path("t")), trace);
    assert_eq!(pinned["files"], json!([World::trace_path("t"), PIN, FINGERPRINTS, METADATA]));
    let snapshot = ".debrief/replay/t/.assets/snapshots/src/a.rs";
    crate::support::eventually("the snapshot is there", || {
        world.dir.join(snapshot).exists().then_some(())
    });
}

#[test]
fn a_header_line_takes_the_fields() {
    let world = recorded();
    let steps = world.read(&World::trace_path("t"));
    world.write(
        &World::trace_path("t"),
        format!("\u{feff}{{\"sourceKind\":\"snapshot\", \"x\":1e3}}\r\n{steps}not json\n"),
    );
    let commit = world.json(&["pin", "t"])["commit"].take();
    assert_eq!(
        world.read(&World::trace_path("t")),
        format!(
            "\u{feff}{{\"sourceKind\":\"git\", \"x\":1e3,\"commitSha\":{commit},\"profile\":\"documentation\"}}\r\n{steps}not json\n"
        )
    );
    assert_shows(&world, "e1", "git", LINES);
}

#[test]
fn pinning_one_of_two_traces_in_a_folder_leaves_the_other_alone() {
    let world = World::repo();
    world.write("a.rs", numbered("old", 5));
    world.watch();
    let line = format!("{}\n", step("e1", "a.rs", 2, 2));
    world.write(".debrief/replay/other.jsonl", line.replace("About", "Of"));
    world.ctl(&["capture"]).ok();
    world.write("a.rs", numbered("new", 5));
    commit_sources(&world, "New");
    world.tick();
    world.write(".debrief/replay/t.jsonl", &line);

    let commit = world.json(&["pin", "t"])["commit"].take();
    let trace = world.read(".debrief/replay/t.jsonl");
    let (header, rest) = trace.split_once('\n').unwrap();
    assert_eq!(
        (&serde_json::from_str::<Value>(header).unwrap()["commitSha"], rest),
        (&commit, &*line)
    );
    assert_shows(&world, "e1", "git", "new 2");
    let other = world.resolve("other", "e1");
    assert_eq!((&other["source"], &*highlighted(&other)), (&json!("snapshot"), "old 2"));

    world.ctl(&["unpin", "t"]).ok();
    assert_eq!(world.read(".debrief/replay/t.jsonl"), line);
    assert_shows(&world, "e1", "snapshot", "new 2");
}

#[test]
fn pinning_twice_changes_nothing() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    world.commit("Pin");
    world.ctl(&["pin", "--commit", "HEAD~1"]).ok();
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn steps_added_later_are_pinned_by_pinning_again() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    world.write("src/b.rs", numbered("b", 5));
    append(&world, &step("e2", "src/b.rs", 1, 1));
    assert_eq!(state(&world), "partlyPinned");
    assert_shows(&world, "e2", "snapshot", "b 1");

    let commit = world.commit("Add b");
    assert_eq!(world.json(&["pin"])["pinned"], 2);
    assert_eq!(assert_shows(&world, "e2", "git", "b 1")["commit"], commit);
    assert_shows(&world, "e1", "git", LINES);
    assert_eq!(state(&world), "pinned");
}

#[test]
fn a_partial_pin_lists_the_rest_and_keeps_earlier_pins() {
    let world = recorded();
    let first = world.json(&["pin"])["commit"].take();
    edit(&world, "src/a.rs", "a 3", "draft");
    append(&world, &step("e2", "src/a.rs", 3, 3));
    edit(&world, "src/a.rs", "draft", "final");
    append(&world, &step("e3", "src/a.rs", 3, 3));
    world.commit("Finish");

    assert_has(&world.ctl(&["pin"]).fails(1), &["e1", "e2", "--partial"]);
    let pinned = world.json(&["pin", "--partial"]);
    assert_eq!((&pinned["pinned"], codes(&pinned["skipped"])), (&json!(2), vec!["lines-differ"]));
    assert_eq!(pinned["skipped"][0]["step"], "e2");
    assert_eq!(assert_shows(&world, "e1", "git", LINES)["commit"], first);
    assert_shows(&world, "e2", "snapshot", "draft");
    assert_shows(&world, "e3", "git", "final");
    assert_eq!(state(&world), "partlyPinned");

    // The commit that adds the trace has other text at the lines of `e2`, and must not stand in.
    world.commit("Pin");
    let clone = clone(&world, &[]);
    assert_shows(&clone, "e1", "git", LINES);
    assert_eq!(clone.resolve("t", "e2")["confidence"], "missing");
    assert_has(
        &clone.ctl(&["check"]).stdout,
        &["t.jsonl:2: e2: No commit here has this step's lines"],
    );
}

#[test]
fn the_newest_trace_is_the_default() {
    let world = recorded();
    world.write_trace("newer", &[step("n1", "src/a.rs", 1, 1)]);
    assert_has(&world.ctl(&["pin"]).ok(), &["Pinned newer"]);
    assert!(!world.dir.join(PIN).exists());
}

#[test]
fn a_pushed_commit_gets_no_warning() {
    let world = recorded();
    world.git(&["init", "-q", "--bare", "../remote.git"]);
    world.git(&["remote", "add", "origin", "../remote.git"]);
    world.git(&["commit", "-q", "--allow-empty", "-m", "Later"]);
    world.git(&["push", "-q", "origin", "main"]);
    assert_eq!(world.json(&["pin", "--commit", "HEAD~1"])["warnings"], json!([]));
    world.git(&["commit", "-q", "--allow-empty", "-m", "Unpushed"]);
    assert_eq!(codes(&world.json(&["pin", "--commit", "HEAD"])["warnings"]), ["not-pushed"]);
}

#[test]
fn the_suggested_command_adds_a_trace_that_git_ignores() {
    let world = World::repo();
    world.write(".gitignore", ".debrief/\n");
    record(&world);
    let inside = world.at("src");
    let said = inside.ctl(&["pin"]).ok();
    let command = said.lines().last().unwrap().split_whitespace().skip(1);
    inside.git(&command.collect::<Vec<_>>());
    assert_has(&world.git(&["ls-files"]), &[PIN, METADATA, &World::trace_path("t")]);
}

#[test]
fn unpin_returns_to_the_snapshots() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    world.write("src/a.rs", numbered("later", 20));
    assert_eq!(world.json(&["unpin"])["files"], json!([METADATA, PIN]));
    assert_eq!(assert_shows(&world, "e1", "snapshot", LINES)["confidence"], "exact");
    let metadata = read_json(&world, METADATA);
    assert_eq!((metadata.get("commitSha"), &metadata["sourceKind"]), (None, &json!("snapshot")));
    assert_eq!(world.ctl(&["unpin"]).ok(), "t is not pinned\n");
}

#[test]
fn unpin_in_a_clone_keeps_the_pinned_text() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    world.write("src/a.rs", numbered("later", 20));
    world.commit("Pin, with other changes");
    let clone = clone(&world, &[]);
    clone.ctl(&["unpin", "t"]).ok();
    assert_shows(&clone, "e1", "snapshot", LINES);
}

#[test]
fn an_agent_that_has_the_trace_open_loses_nothing_to_a_header() {
    use std::io::Write;
    let world = recorded();
    world.write(".debrief/replay/t/other.jsonl", "{\"type\":\"say\",\"title\":\"Hello\"}\n");
    let path = World::trace_path("t");
    let mut open = std::fs::File::options().append(true).open(world.dir.join(&path)).unwrap();
    world.ctl(&["pin", "t"]).ok();
    let late = format!("{}\n", step("e2", "src/a.rs", 1, 1));
    open.write_all(late.as_bytes()).unwrap();
    crate::support::eventually("the step arrives", || {
        world.read(&path).ends_with(&late).then_some(())
    });
    assert_shows(&world, "e1", "git", LINES);
}

#[test]
fn a_trace_that_another_tool_pinned_can_be_pinned_and_unpinned() {
    let world = World::repo();
    world.write("src/a.rs", numbered("a", 20));
    let first = world.commit("Add a");
    world.write("src/a.rs", numbered("later", 20));
    world.commit("Later");
    world.write(METADATA, json!({"commitSha": first}).to_string());
    capture(&world, &[step("e1", "src/a.rs", 3, 4)]);
    assert_has(&world.ctl(&["pin"]).fails(1), &[&format!("--commit {}", &first[..7])]);
    world.ctl(&["pin", "--commit", &first]).ok();
    assert_eq!(assert_shows(&world, "e1", "git", LINES)["confidence"], "inferred");
    world.ctl(&["unpin"]).ok();
    assert_shows(&world, "e1", "snapshot", LINES);
}

#[test]
fn leaves_a_commit_that_the_folder_shares_to_the_neighbours() {
    let world = World::repo();
    world.write("src/a.rs", numbered("a", 20));
    let shared = format!("{}\n", json!({"commitSha": world.commit("Add a")}));
    world.write(".debrief/replay/metadata.json", &shared);
    for name in ["t", "u"] {
        let line = format!("{}\n", step(name, "src/a.rs", 3, 4));
        world.write(&format!(".debrief/replay/{name}.jsonl"), line);
    }
    world.commit("Explain");
    for command in ["pin", "pin", "unpin"] {
        world.ctl(&[command, "t"]).ok();
        assert_eq!(world.read(".debrief/replay/metadata.json"), shared, "after {command}");
    }
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_empty_pin_file_is_reported_and_its_own_trace_is_the_one_to_unpin() {
    let world = recorded();
    world.write(PIN, "");
    assert_eq!(
        codes(&assert_shows(&world, "e1", "snapshot", LINES)["warnings"]),
        ["pin-unreadable"]
    );
    assert_has(&world.ctl(&["check"]).stdout, &["t.pin.json:1: the file is ignored: it is empty"]);
    assert_has(&world.ctl(&["pin"]).fails(1), &["it is empty", "`debriefctl unpin t`"]);
    world.ctl(&["unpin", "t"]).ok();
    world.ctl(&["pin"]).ok();
    assert_shows(&world, "e1", "git", LINES);
}
