//! `debriefctl gc`.

use std::thread;

use super::*;

const NOW: [&str; 3] = ["gc", "--keep-days", "0"];

/// `t` shows `old` and stays; `u` shows `old` and `new`, and is deleted.
fn with_a_vanished_trace() -> World {
    let world = captured();
    world.record("u", &[line("u1", 3)]);
    world.edit("new");
    world.append_step("u", &line("u2", 4));
    world.capture();
    world.remove(".debrief/replay/u");
    world.edit("later");
    world.capture();
    world
}

#[test]
fn a_vanished_trace_is_kept_for_thirty_days() {
    let world = with_a_vanished_trace();
    assert_has(world.ctl(&["gc"]).ok(), "Keeping 1 vanished trace for up to 30 days");
    let days_ago = |days: u64| {
        let then = jiff::Timestamp::now() - std::time::Duration::from_secs(days * 24 * 3600);
        append_record(&manifest(&world, "u"), &json!({"gone": then.to_string()}));
    };
    days_ago(29);
    assert_eq!(each(&world.json(&["gc"])["kept"], "name"), json!(["u"]));
    days_ago(31);
    world.ctl(&["config", "set", "gc.keepDays", "40"]).ok();
    assert_eq!(world.json(&["gc"])["dropped"], json!([]));
    assert!(is_stored(&world, "new"));
    world.ctl(&["config", "unset", "gc.keepDays"]).ok();
    assert_has(world.ctl(&["gc"]).ok(), "Dropped u");
    assert!(is_stored(&world, "old") && !is_stored(&world, "new"));
    world.ctl(&["restore", "u"]).fails(1);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_has(world.ctl(&["gc"]).ok(), "Nothing to delete");
    world.ctl(&["doctor"]).ok();
}

#[test]
fn a_dry_run_changes_nothing_and_foretells_the_real_one() {
    let world = with_a_vanished_trace();
    world.remove(TRACE);
    world.capture();
    let before = contents(&world.dir);
    let foretold = world.json(&[&NOW[..], &["--dry-run"]].concat());
    assert!(contents(&world.dir) == before);
    assert_eq!(world.json(&NOW), foretold);
    assert_eq!(each(&foretold["dropped"], "name"), json!(["t", "u"]));
    assert_eq!(world.json(&["status"])["usage"]["texts"], 0);
    assert_eq!(files(&world.dir.join(ASSETS)), [world.dir.join(ASSETS).join(".gitignore")]);
    assert_eq!(files(&world.dir.join(STORE).join("plain")), [] as [PathBuf; 0]);
}

#[test]
fn an_unreadable_manifest_stops_it() {
    let world = with_a_vanished_trace();
    damage(&manifest(&world, "t"), "\"bind\"", 2);
    let before = contents(&world.dir);
    for command in [&NOW[..], &["purge", A]] {
        assert_has(world.ctl(command).fails(1), "doctor --repair");
        assert!(contents(&world.dir) == before);
    }
}

#[test]
fn only_the_last_copy_of_a_growing_trace_stays() {
    let world = captured();
    let first = world.read(TRACE);
    world.append_step("t", &line("e2", 3));
    world.capture();
    world.write(&format!("{STORE}/blobs/.debrief-draft-left"), "half a blob");
    assert!(blob(&world, &first).exists());
    // The trace, and its fingerprints.
    assert_eq!(world.json(&["gc"])["texts"], 2);
    assert!(!blob(&world, &first).exists() && blob(&world, &world.read(TRACE)).exists());
    assert!(!world.has(&format!("{STORE}/blobs/.debrief-draft-left")));
}

#[test]
fn a_step_that_left_keeps_its_text_as_long_and_never_gets_another() {
    let world = captured();
    world.edit("new");
    world.record("t", &[line("e2", 3)]);
    world.ctl(&["gc"]).ok();
    world.record("t", &[line("e1", 2)]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    world.ctl(&NOW).ok();
    assert!(is_stored(&world, "old") && !is_stored(&world, "new"));
    assert_eq!(files(&world.dir.join(STORE).join("plain")).len(), 1);
    world.ctl(&["doctor"]).ok();
    world.edit("later");
    world.record("t", &[line("e2", 3)]);
    assert_eq!(world.verdict("t", "e2"), "missing: later 3");
}

#[test]
fn a_comment_or_another_branch_keeps_the_text_of_a_step_that_left() {
    let world = captured();
    world.ctl(&["comment", "t", "e1", "Why?"]).ok();
    world.edit("new");
    world.record("t", &[line("e2", 3)]);
    world.commit("With e2");
    world.edit("later");
    world.record("t", &[line("e3", 4)]);
    world.ctl(&NOW).ok();
    assert!(is_stored(&world, "old") && is_stored(&world, "new"));
}

#[test]
fn other_worktrees_and_renamed_traces_keep_their_texts() {
    let world = captured();
    let (open, locked) = (worktree(&world, "open"), worktree(&world, "locked"));
    for (tree, word) in [(&open, "one"), (&locked, "two")] {
        tree.edit(word);
        tree.record("w", &[line(word, 2)]);
        tree.ctl(&["unwatch"]).ok();
    }
    world.git(&["worktree", "lock", "../locked"]);
    world.rename("../locked", "../away");
    world.edit("new");
    world.rename(".debrief/replay/t", ".debrief/replay/moved");
    assert_eq!(each(&world.json(&NOW)["dropped"], "path"), json!([TRACE]));
    assert!(["old", "one", "two"].iter().all(|word| is_stored(&world, word)));
    assert_eq!(world.verdict(".debrief/replay/moved/t.jsonl", "e1"), "exact: old 2");

    world.ctl(&["unwatch"]).ok();
    assert_eq!(open.json(&NOW)["dropped"], json!([]));
    world.git(&["worktree", "remove", "--force", "../open"]);
    let collected = world.json(&NOW);
    assert_eq!(each(&collected["dropped"], "worktree"), json!(["open"]));
    assert_eq!(collected["forgotten"], json!([open.dir]));
    assert!(!is_stored(&world, "one"));
}

#[test]
fn captures_go_on_beside_it_and_lose_nothing() {
    let world = watched();
    let mut socket = world.socket();
    let params = json!({"workspace": world.dir, "keepDays": 0});
    thread::scope(|scope| {
        let capturer = scope.spawn(|| {
            for round in 0..20 {
                // Each text is one that gc has just been given cause to delete.
                let (name, word) = (format!("t{round}"), format!("w{}", round % 2));
                world.edit(&word);
                world.record(&name, &[line(&name, 2)]);
                assert!(is_stored(&world, &word), "round {round}");
                assert_eq!(world.verdict(&name, &name), format!("exact: {word} 2"));
                world.ctl(&["rm", &name]).ok();
            }
        });
        while !capturer.is_finished() {
            socket.call("gc", params.clone());
        }
    });
}

#[test]
fn it_reports_progress_and_makes_no_store() {
    let world = with_a_vanished_trace();
    let mut socket = world.socket();
    let call = json!({"id": 1, "method": "gc", "params": {"workspace": world.dir}});
    socket.send(format!("{call}\n").as_bytes());
    assert_eq!(socket.receive()["params"]["message"], "Reading the store");

    let fresh = unwatched();
    for command in [&["gc"][..], &["purge", A], &["doctor", "--repair"]] {
        fresh.ctl(command).ok();
    }
    assert!(!fresh.has(STORE) && !fresh.has(".debrief"));
}

#[test]
fn what_has_gone_from_another_workspace_is_named_as_such() {
    let world = captured();
    world.write("app/.debrief/.keep", "");
    let app = world.at("app");
    app.write("b.rs", "b\n");
    app.write_trace("t", &[step("b1", "b.rs", 1, 1)]);
    app.ctl(&["capture"]).ok();
    fs::remove_dir_all(&app.dir).unwrap();
    eventually("status says so", || {
        world.ctl(&["status"]).ok().contains("app (gone)").then_some(())
    });
    assert_has(world.ctl(&["gc", "--keep-days", "0"]).ok(), &format!("{TRACE} in app/\n"));
    assert_eq!(world.resolve("t", "e1")["confidence"], "exact");
}

#[test]
fn a_long_manifest_is_compacted_and_a_step_that_it_forgot_never_gets_another_text() {
    let world = captured();
    let worded = |round: u32| {
        let mut step = line("e1", 3);
        step["title"] = format!("Version {round}").into();
        step
    };
    (0..20).for_each(|round| world.record("t", &[worded(round)]));
    let length = || fs::metadata(manifest(&world, "t")).unwrap().len();
    let (before, step) = (length(), world.json(&["show", "t"])["steps"][0]["identity"].take());
    world.ctl(&["gc", "--keep-days", "0", "--dry-run"]).ok();
    assert!(length() < before + 200 && length() >= before);
    world.ctl(&NOW).ok();
    assert!(length() < before / 5, "{} of {before}", length());
    assert_eq!(world.verdict("t", step.as_str().unwrap()), "exact: old 3");
    world.ctl(&["doctor"]).ok();
    world.edit("new");
    world.record("t", &[line("e1", 2)]);
    assert_eq!(world.verdict("t", "e1"), "missing: new 2");
}

#[test]
fn among_many_traces_it_still_finds_a_write_that_raised_no_event() {
    let world = watched();
    (0..60).for_each(|number| world.write_trace(&format!("t{number}"), &[line("e1", 2)]));
    world.capture();
    fs::hard_link(world.dir.join(World::trace_path("t7")), world.home().join("other")).unwrap();
    let mut other = File::options().append(true).open(world.home().join("other")).unwrap();
    writeln!(other, "{}", line("e2", 3)).unwrap();
    world.ctl(&["gc"]).ok();
    world.edit("new");
    assert!(world.verdict("t7", "e2").ends_with(": old 3"));
}

#[test]
fn a_draft_beside_a_trace_outlasts_a_pin() {
    let world = captured();
    world.write(".debrief/replay/t/.debrief-draft-a1", "the last copy");
    world.ctl(&["pin", "t"]).ok();
    world.ctl(&["gc"]).ok();
    assert!(!world.has(".debrief/replay/t/.debrief-draft-a1"));
    assert_eq!(world.read(&format!("{STORE}/drafts/.debrief-draft-a1")), "the last copy");
}
