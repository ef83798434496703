//! The ground gives way. Each fault shows in `status`, gives no wrong exact answer, and heals.

use super::*;

#[test]
fn a_deleted_workspace_is_reported_and_watched_again_when_it_is_back() {
    let world = captured();
    let outside = world.at(world.home());
    let warnings = || each(&outside.json(&["status"])["others"][0]["warnings"], "code");
    outside.rename("../project", "../away");
    eventually("it is missed", || (warnings() == json!(["workspace-absent"])).then_some(()));
    assert_eq!(outside.json(&["gc"])["forgotten"], json!([]));
    outside.rename("../away", "../project");
    eventually("it is found", || (warnings() == json!([])).then_some(()));
    assert_captures(&world, "u");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");

    world.capture();
    outside.remove("../project");
    eventually("it is missed", || (warnings()[0] == "workspace-absent").then_some(()));
    assert!(!world.dir.exists());
    assert_eq!(outside.json(&["unwatch", world.dir.to_str().unwrap()])["wasWatched"], true);
}

#[test]
fn nothing_is_written_behind_the_back_of_rm_rf() {
    let world = watched();
    (0..20).for_each(|number| world.write_trace(&format!("t{number}"), &[line("e1", 2)]));
    world.capture();
    let before = tempfile::tempfile().unwrap().metadata().unwrap().modified().unwrap();
    for part in [".git", ".debrief/replay/t0"] {
        world.remove(part);
    }
    // The deleter may come back for the rest. It does not, so this is a workspace outside git now.
    let store = world.dir.join(".debrief/.store/store.json");
    let made = eventually("a store is made", || store.metadata().ok()).modified().unwrap();
    assert!(made.duration_since(before).unwrap().as_secs() >= 2);
}

#[test]
fn a_nested_worktree_that_is_removed_leaves_no_traces_to_its_parent() {
    let world = watched();
    world.git(&["worktree", "add", "-q", "--detach", "nested"]);
    let nested = world.at("nested");
    nested.watch();
    nested.record("t", &[line("e1", 2)]);
    let mut socket = world.socket();
    socket.call("subscribe", json!({}));
    world.remove("nested/.git");
    // An event while the trace is still there has it read again, as a trace of the parent.
    world.write("nested/.debrief/replay/t/summary.md", "");
    std::thread::sleep(std::time::Duration::from_millis(100));
    world.remove("nested");
    socket.change(|change| change["change"] == "removed");
    world.stop();
    assert_eq!(files(&world.dir.join(STORE).join("manifests")).len(), 1);
}

#[test]
fn a_workspace_that_has_long_been_gone_is_forgotten_at_the_next_start() {
    let world = World::plain();
    let (long, lately) = (world.dir.join("long"), world.dir.join("lately"));
    let [long, lately] = [&long, &lately].map(|root| root.to_str().unwrap());
    let list =
        json!({"workspaces": {long: null, lately: null}, "absent": {long: "2020-01-01T00:00:00Z"}});
    fs::create_dir(world.state()).unwrap();
    fs::write(world.state().join("workspaces.json"), list.to_string()).unwrap();
    assert_eq!(each(&world.json(&["status"])["others"], "root"), json!([lately]));
}

#[test]
fn a_recreated_debrief_folder_is_watched_with_or_without_its_store() {
    for world in [World::repo(), World::plain()] {
        world.watch();
        assert_captures(&world, "t");
        world.capture();
        world.remove(".debrief");
        assert_captures(&world, "u");
        assert_eq!(complaints(&world), [""; 0]);
        world.ctl(&["doctor"]).ok();
    }
}

#[test]
fn a_store_deleted_under_the_daemon_makes_no_old_step_new() {
    let world = captured();
    world.edit("new");
    world.remove(STORE);
    world.remove(ASSETS);
    world.remove(crate::traces::FINGERPRINTS);
    world.append_step("t", &line("e2", 3));
    assert!(!is_exact(&world, "t", "e1", "old 2"));
    assert_captures(&world, "u");
}

#[test]
fn a_newer_store_is_refused_and_left_untouched() {
    let world = captured();
    let identity = format!("{STORE}/store.json");
    let own = world.read(&identity);
    world.write(&identity, r#"{"format":2,"more":true}"#);
    let stamps = || {
        let files = files(&world.dir.join(STORE)).into_iter();
        files.map(|file| (file.metadata().unwrap().modified().unwrap(), file)).collect::<Vec<_>>()
    };
    world.stop();
    let before = stamps();
    world.write_trace("u", &[line("u1", 3)]);
    let commands: [&[&str]; 6] = [
        &["resolve", "t", "e1"],
        &["capture"],
        &["gc", "--keep-days", "0"],
        &["purge", A],
        &["restore", "t"],
        &["comment", "t", "e1", "Why?"],
    ];
    for command in commands {
        assert_has(world.ctl(command).fails(1), "format 2");
    }
    assert_has(world.ctl(&["doctor", "--repair"]).stdout, "Upgrade Debrief");
    await_complaint(&world, "store-unusable");
    world.stop();
    assert_eq!(stamps(), before);
    world.write(&identity, own);
    await_health(&world);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_writer_that_hangs_with_the_lock_delays_only_durability() {
    let world = captured();
    let lock = File::open(world.dir.join(STORE).join("lock")).unwrap();
    lock.lock().unwrap();
    world.edit("new");
    world.noticed(2, || world.append_step("t", &line("e2", 3)));
    world.edit("later");
    await_complaint(&world, "not-durable");
    drop(lock);
    await_health(&world);
    world.signal(rustix::process::Signal::KILL);
    assert_eq!(world.verdict("t", "e2"), "exact: new 3");
}

/// A write through a link in another folder raises no event in the trace's.
#[cfg(target_os = "linux")]
#[test]
fn a_write_that_raises_no_event_switches_to_polling() {
    let world = captured();
    fs::hard_link(world.dir.join(TRACE), world.dir.join("link")).unwrap();
    world.capture();
    let append = |step: Value| {
        world.tick();
        let mut file = File::options().append(true).open(world.dir.join("link")).unwrap();
        file.write_all(format!("{step}\n").as_bytes()).unwrap();
    };
    append(line("e2", 3));
    world.edit("new");
    assert!(!is_exact(&world, "t", "e2", "old 3"));
    await_complaint(&world, "polling");
    world.noticed(3, || append(line("e3", 4)));
    world.edit("later");
    is_exact(&world, "t", "e3", "new 4");
    assert_has(world.verdict("t", "e3"), "new 4");
    world.stop();
    await_health(&world);
}

#[cfg(target_os = "linux")]
#[test]
fn an_overflow_of_events_is_reported_and_made_good_by_a_scan() {
    use rustix::process::Signal;

    let world = captured();
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    world.signal(Signal::STOP);
    // Only equal events in a row are merged.
    let mut noise = ["a", "b"].map(|name| File::create(world.dir.join(name)).unwrap());
    (0..=limit.trim().parse().unwrap()).for_each(|n: usize| noise[n % 2].write_all(b".").unwrap());
    world.append_step("t", &line("e2", 3));
    world.edit("new");
    world.append_step("t", &line("e3", 4));
    world.write_trace("u", &[line("u1", 5)]);
    world.signal(Signal::CONT);

    eventually("it scans", || world.has(".debrief/replay/u/.assets").then_some(()));
    assert_eq!(complaints(&world), ["events-lost"]);
    assert!(!is_exact(&world, "t", "e2", "old 3"));
    assert_eq!(world.verdict("t", "e3"), "inferred: new 4");
    world.noticed(2, || world.append_step("u", &line("u2", 6)));
    assert_eq!(world.verdict("u", "u2"), "exact: new 6");
    world.ctl(&["doctor"]).ok();
}
