//! Faults that need a kernel's help: a daemon in namespaces of its own, and another user.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::support::Ran;

/// Starts the daemon with its own mounts and its own limit on watches, after `setup`.
fn start_confined(world: &World, setup: &str) {
    let script = format!(r#"{setup} && "$0" daemon start"#);
    let mut unshare = world.command("unshare");
    unshare.args(["--user", "--map-root-user", "--mount", "sh", "-c", &script]);
    Ran::of(unshare.arg(env!("CARGO_BIN_EXE_debriefctl"))).ok();
}

/// Runs a script in the namespaces of that daemon.
fn beside_daemon(world: &World, script: &str) {
    let pid = world.json(&["daemon", "status"])["pid"].to_string();
    let mut nsenter = world.command("nsenter");
    nsenter.args(["--target", &pid, "--user", "--mount", "--preserve-credentials", "sh", "-c"]);
    Ran::of(nsenter.arg(format!(r#"cd "$0" && {script}"#)).arg(&world.dir)).ok();
}

/// Has a step written while the store cannot be, and checks that none of it is lost.
fn outlasts(fault: &str, cure: &str) {
    let world = unwatched();
    start_confined(&world, &format!("mkdir {STORE} && mount -t tmpfs -o size=1m store {STORE}"));
    world.watch();
    world.record("t", &[line("e1", 2)]);
    beside_daemon(&world, fault);
    world.edit("new");
    world.noticed(2, || world.append_step("t", &line("e2", 2)));
    world.edit("later");
    await_complaint(&world, "not-durable");
    assert_has(world.ctl(&["capture"]).fails(1), STORE);
    assert_eq!(world.verdict("t", "e2"), "exact: new 2");

    beside_daemon(&world, cure);
    await_health(&world);
    world.ctl(&["doctor"]).ok();
    // The next daemon has only what reached that disk.
    beside_daemon(&world, &format!("cp -a {STORE} .git/kept"));
    world.signal(rustix::process::Signal::KILL);
    world.remove(STORE);
    world.remove(ASSETS);
    world.rename(".git/kept", STORE);
    assert_eq!(["e1", "e2"].map(|id| world.verdict("t", id)), ["exact: old 2", "exact: new 2"]);
}

#[test]
#[ignore = "needs user namespaces: .ci/run faults"]
fn a_disk_that_fills_up_loses_nothing_once_there_is_room() {
    outlasts(&format!("! cat /dev/zero >{STORE}/ballast"), &format!("rm {STORE}/ballast"));
}

#[test]
#[ignore = "needs user namespaces: .ci/run faults"]
fn a_checkpoint_on_a_full_disk_is_refused_and_its_changes_join_the_next() {
    let world = unwatched();
    start_confined(&world, &format!("mkdir {STORE} && mount -t tmpfs -o size=1m store {STORE}"));
    world.in_turn(|| world.write("one", "1\n"));
    world.in_turn(|| {
        world.write("two", "2\n");
        beside_daemon(&world, &format!("! cat /dev/zero >{STORE}/ballast"));
    });
    await_complaint(&world, "not-durable");
    assert_has(world.ctl(&["turns"]).ok(), "The last checkpoint was not stored");
    assert_has(world.ctl(&["checkpoint"]).fails(1), "No space left");

    beside_daemon(&world, &format!("rm {STORE}/ballast"));
    world.in_turn(|| world.write("three", "3\n"));
    assert_eq!(world.entries(), ["claude three", "claude two !end-not-seen", "claude one"]);
    assert_has(world.patch_of("2"), "+2");
    await_health(&world);
    world.ctl(&["doctor"]).ok();
}

#[test]
#[ignore = "needs user namespaces: .ci/run faults"]
fn a_read_only_store_loses_nothing_once_it_can_be_written() {
    let remount = |mode| format!("mount -o remount,bind,{mode} {STORE}");
    outlasts(&remount("ro"), &remount("rw"));
}

#[test]
#[ignore = "needs user namespaces: .ci/run faults"]
fn with_no_watches_left_it_polls_until_there_are_some() {
    let limit = |count: u32| format!("echo {count} >/proc/sys/user/max_inotify_watches");
    let world = unwatched();
    start_confined(&world, &limit(0));
    world.watch();
    await_complaint(&world, "polling");
    world.noticed(1, || world.write_trace("t", &[line("e1", 2)]));
    world.edit("new");
    assert_has(world.verdict("t", "e1"), "old 2");
    world.append_step("t", &line("e2", 3));
    world.edit("later");
    is_exact(&world, "t", "e2", "new 3");

    beside_daemon(&world, &limit(1000));
    await_health(&world);
    assert_eq!(world.json(&["status"])["workspace"]["watching"], "events");
    assert_captures(&world, "u");
}

#[test]
#[ignore = "needs root or sudo: .ci/run faults"]
fn another_user_can_neither_connect_nor_read() {
    let world = captured();
    let open = |path: &Path| fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    open(world.state().parent().unwrap());
    let as_nobody = |words: &[&str]| {
        let mut command =
            world.command(if rustix::process::geteuid().is_root() { "env" } else { "sudo" });
        command.args(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
        Ran::of(command.args(words))
    };
    assert_has(as_nobody(&["cat", A]).ok(), "old 2");
    for private in [world.state(), world.dir.join(STORE)] {
        assert_has(as_nobody(&["ls", private.to_str().unwrap()]).stderr, "Permission denied");
    }
    let socket = world.json(&["daemon", "status"])["socket"].as_str().unwrap().to_owned();
    let greet = r#"echo '{"id":1,"method":"hello"}' | socat -t 20 - "UNIX-CONNECT:$0""#;
    assert_has(Ran::of(world.command("sh").args(["-c", greet, &socket])).ok(), "capabilities");
    assert_has(as_nobody(&["sh", "-c", greet, &socket]).stderr, "Permission denied");

    // The daemon asks who is calling, too.
    Path::new(&socket)
        .ancestors()
        .take_while(|path| path.starts_with(world.state()))
        .for_each(open);
    assert_eq!(as_nobody(&["sh", "-c", greet, &socket]).stdout, "");
    assert_has(world.ctl(&["daemon", "logs"]).ok(), "refused another user");
}
