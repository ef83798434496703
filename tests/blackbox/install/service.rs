//! `debriefctl service`, with scripts in place of `systemctl` and `launchctl`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Ran, World, eventually};

const UNIT: &str = ".config/systemd/user/debriefd.service";
const AGENT: &str = "Library/LaunchAgents/local.debrief.debriefd.plist";

/// Starts the service when a real manager would.
const WORKING: &str = r#"case $* in
  *restart*|bootstrap*) "$CTL" service run >/dev/null 2>&1 & echo $! >service.pid ;;
esac"#;

/// A user whose service manager notes each call in `calls`, then runs `script`.
fn managed(script: &str) -> World {
    let world = World::plain();
    for program in ["systemctl", "launchctl"] {
        let path = format!("bin/{program}");
        world.write(&path, format!("#!/bin/sh\necho \"$*\" >>calls\n{script}\n"));
        fs::set_permissions(world.dir.join(path), Permissions::from_mode(0o755)).unwrap();
    }
    world
}

fn service(world: &World, verb: &str, manager: &str) -> Ran {
    let mut command = world.ctl_command(&["--json", "service", verb, "--manager", manager]);
    Ran::of(command.env("PATH", world.dir.join("bin")).env("CTL", env!("CARGO_BIN_EXE_debriefctl")))
}

fn reply(ran: Ran) -> Value {
    serde_json::from_str(&ran.ok()).unwrap()
}

fn daemon(world: &World) -> String {
    world.json(&["daemon", "status"])["pid"].to_string()
}

/// Installs over a daemon that was started on demand, uninstalls, and gives the manager's calls.
fn round_trip(manager: &str, file: &str) -> (String, PathBuf) {
    let world = managed(WORKING);
    let file = world.home().join(file);
    world.ctl(&["daemon", "start"]).ok();

    let installed = reply(service(&world, "install", manager));
    assert_eq!(installed["started"], true, "{installed}");
    assert_eq!(installed["file"], file.to_str().unwrap());
    let definition = fs::read_to_string(&file).unwrap();
    assert!(definition.contains(env!("CARGO_BIN_EXE_debriefctl")));
    assert!(definition.contains(world.state().to_str().unwrap()));
    let own = world.read("service.pid");
    assert_eq!(daemon(&world), own.trim());

    assert_eq!(reply(service(&world, "uninstall", manager))["removed"], true);
    assert!(!file.exists());
    assert_ne!(daemon(&world), own.trim());
    assert_eq!(reply(service(&world, "uninstall", manager))["removed"], false);
    (world.read("calls"), file)
}

#[test]
fn systemd_takes_the_daemon_over_and_hands_it_back() {
    let expected = "--user enable debriefd.service\n--user daemon-reload\n\
        --user restart debriefd.service\n--user disable --now debriefd.service\n";
    assert_eq!(round_trip("systemd", UNIT).0, expected);
}

#[test]
fn launchd_takes_the_daemon_over_and_hands_it_back() {
    let (calls, file) = round_trip("launchd", AGENT);
    let domain = format!("gui/{}", rustix::process::geteuid().as_raw());
    let (agent, file) = (format!("{domain}/local.debrief.debriefd"), file.display());
    let expected =
        format!("enable {agent}\nbootout {agent}\nbootstrap {domain} {file}\nbootout {agent}\n");
    assert_eq!(calls, expected);
}

#[test]
fn without_a_manager_the_file_is_written_and_the_daemon_left_alone() {
    let world = managed("echo 'Failed to connect to bus' >&2; exit 1");
    let before = world.json(&["daemon", "start"])["pid"].to_string();
    let installed = reply(service(&world, "install", "systemd"));
    assert_eq!(installed["started"], false);
    assert!(installed["warnings"][0]["message"].as_str().unwrap().contains("connect to bus"));
    assert!(world.home().join(UNIT).exists());
    assert_eq!(daemon(&world), before);
}

#[test]
fn a_service_that_does_not_start_costs_no_daemon() {
    let world = managed("case $* in *restart*) exit 1; esac");
    world.ctl(&["daemon", "start"]).ok();
    assert_eq!(reply(service(&world, "install", "systemd"))["started"], false);
    world.ctl(&["daemon", "status"]).ok();
}

#[test]
fn a_users_own_unit_is_never_touched() {
    let world = managed(WORKING);
    let unit = format!("../home/{UNIT}");
    world.write(&unit, "[Service]\n");
    for verb in ["install", "uninstall"] {
        assert!(service(&world, verb, "systemd").fails(1).contains("not written by Debrief"));
    }
    assert_eq!(world.read(&unit), "[Service]\n");
    assert!(!world.dir.join("calls").exists());
}

#[test]
fn a_path_that_would_break_the_file_is_refused() {
    let world = managed(WORKING);
    let mut command = world.ctl_command(&["service", "install", "--manager", "systemd"]);
    command.env("PATH", world.dir.join("bin")).env("DEBRIEF_HOME", world.dir.join("two\nlines"));
    assert!(Ran::of(&mut command).fails(1).contains("a service cannot name"));
    assert!(!world.home().join(UNIT).exists());
}

#[test]
fn the_service_yields_to_a_daemon_that_was_started_on_demand() {
    let world = World::plain();
    let before = world.json(&["daemon", "start"])["pid"].to_string();
    world.ctl(&["service", "run"]).ok();
    assert_eq!(daemon(&world), before);
}

#[test]
fn clients_share_the_services_daemon_and_stopping_it_is_no_failure() {
    let world = World::plain();
    let mut service = world.ctl_command(&["service", "run"]).stderr(Stdio::null()).spawn().unwrap();
    eventually("the service listens", || {
        (world.ctl(&["daemon", "status"]).code == 0).then_some(())
    });
    assert_eq!(world.json(&["daemon", "start"])["pid"], service.id());
    world.ctl(&["daemon", "stop"]).ok();
    assert!(service.wait().unwrap().success());
}
