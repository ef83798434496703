//! More than one client, daemon or release at a time.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;

use super::*;

#[test]
fn fifty_clients_that_start_at_once_get_one_daemon() {
    let world = unwatched();
    world.write_trace("t", &[line("e1", 2)]);
    let start = || world.ctl_command(&["status", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let pids = [(); 50].map(|()| start()).map(|client| {
        let answer = client.wait_with_output().unwrap().stdout;
        serde_json::from_slice::<Value>(&answer).unwrap()["daemon"]["pid"].as_u64().unwrap()
    });
    assert_eq!(HashSet::from(pids).len(), 1, "{pids:?}");
    let log = fs::read_to_string(world.state().join("debriefd.log")).unwrap();
    assert_eq!(log.matches("listening").count(), 1, "{log}");
}

#[test]
fn two_daemons_share_a_workspace_without_loss() {
    let one = captured();
    let other = World::plain().at(&one.dir);
    other.watch();
    assert_ne!(one.json(&["daemon", "status"])["pid"], other.json(&["daemon", "status"])["pid"]);
    for round in 0..10 {
        let (id, [capturer, collector]) =
            (format!("s{round}"), if round % 2 == 0 { [&one, &other] } else { [&other, &one] });
        one.edit(&id);
        one.append_step("t", &line(&id, 3));
        thread::scope(|scope| {
            scope.spawn(|| collector.ctl(&["gc", "--keep-days", "0"]).ok());
            capturer.capture();
        });
    }
    one.edit("last");
    for world in [&one, &other] {
        world.stop();
        for round in 0..10 {
            assert_eq!(world.verdict("t", &format!("s{round}")), format!("exact: s{round} 3"));
        }
    }
    one.ctl(&["doctor"]).ok();
}

/// Stands in for a daemon of another release. Gives what hears if it is told to stop.
fn stand_in(world: &World, version: &str) -> mpsc::Receiver<()> {
    let mut greeting = world.socket().call("hello", json!({}));
    world.stop();
    let socket = PathBuf::from(greeting["socket"].as_str().unwrap());
    greeting["version"] = version.into();
    let lock = File::create(world.state().join("debriefd.lock")).unwrap();
    lock.lock().unwrap();
    let listener = UnixListener::bind(&socket).unwrap();
    let (stop, stopped) = mpsc::channel();
    let answer = move |stream: UnixStream| {
        for request in BufReader::new(&stream).lines().map_while(Result::ok) {
            let request: Value = request.parse().unwrap();
            if request["method"] == "shutdown" {
                fs::remove_file(&socket).and_then(|()| lock.unlock()).unwrap();
                stop.send(()).unwrap();
            }
            let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": greeting});
            (&stream).write_all(format!("{reply}\n").as_bytes()).unwrap();
        }
    };
    thread::spawn(move || {
        thread::scope(|scope| {
            for stream in listener.incoming().flatten() {
                scope.spawn(|| answer(stream));
            }
        });
    });
    stopped
}

#[test]
fn a_newer_client_replaces_an_older_daemon() {
    let world = captured();
    let stopped = stand_in(&world, "0.0.1");
    assert_eq!(world.json(&["status"])["daemon"]["version"], env!("CARGO_PKG_VERSION"));
    assert!(stopped.try_recv().is_ok());
    assert_captures(&world, "u");
}

#[test]
fn an_older_client_leaves_a_newer_daemon_running() {
    let world = World::plain();
    let stopped = stand_in(&world, "999.0.0");
    assert_eq!(world.json(&["daemon", "start"])["version"], "999.0.0");
    assert!(stopped.try_recv().is_err());
}

#[test]
fn a_subscriber_hears_the_daemon_go_and_misses_nothing_with_the_next() {
    let world = captured();
    let mut socket = world.socket();
    socket.call("subscribe", json!({"workspace": world.dir}));
    world.stop();
    assert_eq!(socket.stream.lines().map(Result::unwrap).count(), 0);
    world.noticed(2, || {
        world.ctl(&["list"]).ok();
        world.append_step("t", &line("e2", 3));
    });
    world.edit("new");
    assert_eq!(world.verdict("t", "e2"), "exact: old 3");
}
