//! The daemon's starts and ends.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::Signal;

use super::*;
use crate::support::{Ran, eventually};

fn socket_file(world: &World) -> PathBuf {
    world.json(&["daemon", "start"])["socket"].as_str().unwrap().into()
}

#[test]
fn status_starts_nothing_and_stop_is_harmless() {
    let world = World::plain();
    for _ in 0..2 {
        let status = world.ctl(&["daemon", "status", "--json"]);
        assert_eq!(
            (status.code, &status.stdout.parse::<Value>().unwrap()["pid"]),
            (3, &json!(null))
        );
    }
    assert_eq!(world.json(&["daemon", "stop"])["stopped"], false);
    let started = world.json(&["daemon", "start"]);
    assert_eq!(world.json(&["daemon", "status"]), started);
    assert_eq!(world.json(&["daemon", "stop"])["pid"], started["pid"]);
    world.ctl(&["daemon", "status"]).fails(3);
}

#[test]
fn clients_that_start_together_share_one_daemon() {
    let world = World::plain();
    let pids = std::thread::scope(|scope| {
        let starts =
            [(); 8].map(|()| scope.spawn(|| world.json(&["daemon", "start"])["pid"].take()));
        starts.map(|start| start.join().unwrap())
    });
    assert!(pids.iter().all(|pid| *pid == pids[0]), "{pids:?}");
    assert_has(Ran::of(&mut world.command(env!("CARGO_BIN_EXE_debriefd"))).fails(1), "already");
}

#[test]
fn sigterm_ends_a_foreground_daemon_cleanly_with_its_captures_kept() {
    let world = unwatched();
    let mut command = world.command(env!("CARGO_BIN_EXE_debriefd"));
    let mut daemon = command.stderr(Stdio::null()).spawn().unwrap();
    eventually("it listens", || (world.ctl(&["daemon", "status"]).code == 0).then_some(()));
    let socket = socket_file(&world);
    world.watch();
    world.noticed(1, || world.write_trace("t", &[line("e1", 2)]));
    world.signal(Signal::TERM);
    assert!(daemon.wait().unwrap().success());
    assert!(!socket.exists());
    world.edit("new");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn after_a_kill_it_catches_up_and_watches_again_unasked() {
    let world = captured();
    world.signal(Signal::KILL);
    world.write_trace("u", &[line("u1", 3)]);
    world.at(world.home()).ctl(&["daemon", "start"]).ok();
    let bundled = format!(".debrief/replay/u/.assets/snapshots/{A}");
    eventually("it catches up", || world.has(&bundled).then_some(()));
    world.edit("new");
    world.noticed(2, || world.append_step("u", &line("u2", 4)));
    world.edit("later");
    assert_eq!(world.verdict("u", "u1"), "exact: old 3");
    assert_eq!(world.verdict("u", "u2"), "exact: new 4");
}

#[test]
fn the_socket_is_private_and_comes_back_if_deleted() {
    let world = World::plain();
    let (socket, before) = (socket_file(&world), world.json(&["daemon", "status"]));
    assert_eq!(socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    fs::remove_file(socket).unwrap();
    assert_eq!(world.json(&["daemon", "start"]), before);
}

#[test]
fn a_deep_debrief_home_still_has_a_socket() {
    let world = World::plain();
    let home = world.home().join("deep/".repeat(30));
    let run =
        |verb| Ran::of(world.ctl_command(&["--json", "daemon", verb]).env("DEBRIEF_HOME", &home));
    let (started, stopped) = (run("start"), run("stop"));
    let started: Value = started.ok().parse().unwrap();
    fs::remove_dir(Path::new(started["socket"].as_str().unwrap()).parent().unwrap()).unwrap();
    assert_has(stopped.ok(), "\"stopped\":true");
}

#[test]
fn a_home_that_cannot_be_made_exits_3_and_says_why() {
    let world = World::plain();
    fs::write(world.state(), "a file in the way").unwrap();
    assert_has(world.ctl(&["list"]).fails(3), world.state().to_str().unwrap());
}

#[test]
fn the_log_is_capped_and_logs_prints_its_end() {
    let world = World::plain();
    let log = PathBuf::from(world.json(&["daemon", "logs"])["file"].as_str().unwrap());
    for _ in 0..3 {
        socket_file(&world);
        world.stop();
        fs::write(&log, "an earlier line\n".repeat(5 << 16)).unwrap();
    }
    socket_file(&world);
    let kept: u64 = files(&world.state()).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(kept < 6 << 20, "{kept} bytes are kept of 15 MiB");
    assert!(log.metadata().unwrap().len() < 1 << 20);
    assert_has(world.ctl(&["daemon", "logs"]).ok(), "an earlier line\n");
    assert_eq!(world.ctl(&["daemon", "logs", "-n", "1"]).ok().lines().count(), 1);
}
