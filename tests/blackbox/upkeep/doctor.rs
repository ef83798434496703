//! Damage, as `status` and `doctor` see it.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Leaves the store as the only place that has a text.
fn drop_bundles(world: &World) {
    world.stop();
    world.remove(ASSETS);
    world.remove(&format!("{STORE}/plain"));
}

#[test]
fn a_sound_workspace_passes_every_check() {
    let world = captured();
    let report = world.json(&["doctor"]);
    let names = ["daemon", "settings", "watches", "store", "bundles", "hooks"];
    assert_eq!(each(&report["checks"], "name"), json!(names));
    assert_eq!(report["checks"][4]["summary"], "1 bundle");
    assert_lacks(world.ctl(&["doctor"]).ok(), "FAIL");
}

#[test]
fn each_finding_outside_the_store_comes_with_its_fix() {
    let world = captured();
    world.ctl(&["init", "--agent", "claude"]).ok();
    world.ctl(&["unwatch"]).ok();
    for settings in ["settings.json", "settings.local.json"].map(|name| format!(".claude/{name}")) {
        if world.has(&settings) {
            world.write(&settings, world.read(&settings).replace("PostToolUse", "Other"));
        }
    }
    fs::write(world.state().join("config.toml"), "[gc]\nkeepDays = 'never'\n").unwrap();
    let ran = world.ctl(&["doctor"]);
    assert_eq!(ran.code, 1);
    for fix in ["debriefctl watch", "config.toml", "debriefctl init --agent claude"] {
        assert_has(&ran.stdout, fix);
    }
    assert_eq!(world.json(&["status"])["workspace"]["watching"], "no");
    assert_has(world.ctl(&["doctor", "--repair"]).stdout, "It is watched now");
}

#[test]
fn forks_and_their_index_are_checked_once_replay_is_on() {
    let world = captured();
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    world.write("chat", r#"{"model":"m","messages":[{"role":"user","content":"Hello"}]}"#);
    world.ctl(&["replay", "open", "chat"]).ok();
    assert_has(world.ctl(&["doctor"]).ok(), "1 fork");

    world.stop();
    fs::remove_dir_all(world.state().join("forks.sled")).unwrap();
    assert_has(world.ctl(&["doctor", "--repair"]).ok(), "Rebuilt from the forks");
    assert_lacks(world.ctl(&["doctor"]).ok(), "index");

    damage(&files(&world.state().join("forks"))[0], "\"original\"", 1);
    let ran = world.ctl(&["doctor", "--repair"]);
    assert_eq!(ran.code, 1);
    assert_has(ran.stdout, "FAIL forks");
}

#[test]
fn a_lost_text_is_reported_and_copied_back_from_wherever_it_still_is() {
    for origin in ["a bundle", "the working file", "git"] {
        let world = captured();
        world.stop();
        let blob = blob(&world, &numbered("old", 9));
        if origin == "git" { fs::remove_file(blob) } else { fs::write(blob, "rot") }.unwrap();
        if origin != "a bundle" {
            drop_bundles(&world);
        }
        if origin != "the working file" {
            world.edit("new");
            world.git(&["commit", "-qam", "New"]);
        }
        // By its fingerprint, the step is served from git meanwhile.
        assert_eq!(world.resolve("t", "e1")["source"], "git");
        assert_eq!(complaints(&world), ["snapshot-damaged"]);
        let ran = world.ctl(&["doctor"]);
        assert_has(&ran.stdout, "the stored copy of src/a.rs is");
        ran.fails(1);
        assert_has(world.ctl(&["doctor", "--repair"]).ok(), &format!("Copied from {origin}"));
        assert_eq!(world.verdict("t", "e1"), "exact: old 2");
        assert_eq!(complaints(&world), [""; 0]);
        assert!(world.has(&format!("{ASSETS}/snapshots/{A}")));
    }
}

#[test]
fn a_text_with_no_other_copy_stays_a_finding_until_it_is_put_back() {
    let world = watched();
    world.edit("uncommitted");
    world.record("t", &[line("e1", 2)]);
    drop_bundles(&world);
    world.edit("new");
    let blob = blob(&world, &numbered("uncommitted", 9));
    let backup = fs::read(&blob).unwrap();
    fs::write(&blob, &backup[..backup.len() / 2]).unwrap();
    let ran = world.ctl(&["doctor", "--repair"]);
    assert_has(&ran.stdout, "No other copy");
    ran.fails(1);
    assert_eq!(complaints(&world), ["snapshot-damaged"]);
    assert_eq!(world.verdict("t", "e1"), "missing: new 2");
    fs::write(&blob, backup).unwrap();
    assert_eq!(complaints(&world), [""; 0]);
    assert_eq!(world.verdict("t", "e1"), "exact: uncommitted 2");
}

#[test]
fn a_damaged_manifest_is_an_error_until_it_is_put_back() {
    let world = captured();
    world.edit("new");
    let (file, backup) = (manifest(&world, "t"), fs::read(manifest(&world, "t")).unwrap());
    damage(&file, "\"shown\"", 2);
    assert_has(world.ctl(&["resolve", "t", "e1"]).fails(1), "doctor --repair");
    await_complaint(&world, "manifest-damaged");
    fs::write(file, backup).unwrap();
    await_health(&world);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn whichever_line_a_repair_drops_no_step_gets_other_text_as_exact() {
    for mark in ["\"trace\"", "\"bind\"", "\"version\"", "\"files\""] {
        let world = captured();
        world.append_step("t", &line("e2", 3));
        drop_bundles(&world);
        world.edit("new");
        world.watch();
        damage(&manifest(&world, "t"), mark, 2);
        // The write is noticed, and the source is provably older than it.
        world.append_step("t", &line("e3", 4));
        await_complaint(&world, "not-captured");
        assert_has(world.ctl(&["doctor", "--repair"]).ok(), "Dropped 1 line");
        assert_eq!(world.verdict("t", "e1"), "exact: old 2");
        assert_eq!(world.verdict("t", "e2"), "exact: old 3");
        assert_eq!(files(&world.dir.join(STORE).join("damaged")).len(), 1);
        assert_eq!(complaints(&world), [""; 0]);
        world.append_step("t", &line("e4", 5));
        assert_eq!(world.verdict("t", "e4"), "exact: new 5");
    }
}

#[test]
fn a_manifest_that_is_lost_whole_is_made_good_from_the_bundle() {
    for remains in [None, Some(""), Some("rubbish\n")] {
        let world = captured();
        world.edit("new");
        let file = manifest(&world, "t");
        remains.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
        world.append_step("t", &line("e2", 3));
        world.ctl(&["doctor", "--repair"]).ok();
        assert_eq!(world.verdict("t", "e1"), "exact: old 2");
        world.remove(crate::traces::FINGERPRINTS);
        assert_eq!(world.verdict("t", "e1"), "inferred: old 2");
    }
}

#[test]
fn a_bundle_is_rebuilt_but_an_edit_in_it_is_not_thrown_away() {
    let world = captured();
    let copy = format!("{ASSETS}/snapshots/{A}");
    world.remove(&copy);
    assert_has(world.ctl(&["doctor"]).stdout, "1 file missing or damaged");
    world.ctl(&["doctor", "--repair"]).ok();
    assert_eq!(world.read(&copy), numbered("old", 9));

    fs::set_permissions(world.dir.join(&copy), fs::Permissions::from_mode(0o644)).unwrap();
    let edited = numbered("old", 9) + "A note\n";
    world.write(&copy, &edited);
    assert_has(world.ctl(&["doctor", "--repair"]).stdout, "Move it away");
    assert_eq!(world.read(&copy), edited);
    world.remove(&copy);
    world.ctl(&["doctor", "--repair"]).ok();
    assert_eq!(world.read(&copy), numbered("old", 9));
}
