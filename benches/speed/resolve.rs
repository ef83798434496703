//! What one answer costs.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixture::{self, capture, resolve};
use crate::report::{Target, medians, percentile, ratio, time};
use crate::support::{Socket, World};

pub(crate) fn run() {
    let world = fixture::repository(1);
    let mut socket = world.socket();
    for name in ["snapshot", "pinned"] {
        world.write(&World::trace_path(name), fixture::trace_text(name, 20, 1));
    }
    capture(&mut socket, &world, None);
    world.ctl(&["pin", "pinned"]).ok();
    capture(&mut socket, &world, None);
    let mut git_show = world.command("git");
    git_show.args(["show", &format!("HEAD:{}", fixture::source_path(0))]);

    for (trace, source) in [("snapshot", "snapshot"), ("pinned", "git")] {
        let answer = resolve(&mut socket, &world, trace, "e7");
        assert_eq!((&answer["source"], &answer["confidence"]), (&json!(source), &json!("exact")));
        let mut bare = bare_server(&world, trace, answer);
        let [own, floor] = medians(
            5_000,
            [&mut || drop(resolve(&mut socket, &world, trace, "e7")), &mut || {
                drop(resolve(&mut bare, &world, trace, "e7"))
            }],
        );
        let [spawned] = medians(300, [&mut || succeed(&mut git_show)]);
        let work = format!("Warm `resolve`, 20 KB, {trace}");
        ratio(&work, own, ("bare round trip", floor), Target::AtMost(2.0));
        ratio(&work, own, ("`git show`", spawned), Target::TimesAsFast(12.0));
    }
    under_load(&world, &mut socket);

    let mut command = world.ctl_command(&["resolve", "snapshot", "e7", "--json"]);
    let [own, spawned] =
        medians(500, [&mut || succeed(&mut command), &mut || succeed(&mut git_show)]);
    ratio("`debriefctl resolve`, whole process", own, ("`git show`", spawned), Target::AtMost(1.5));
}

fn under_load(world: &World, socket: &mut Socket) {
    world.write("../other/README", "");
    let other = world.at("../other");
    other.git(&["init", "-q"]);
    fixture::write_sources(&other, 20, 1);
    other.watch();
    // An editor asks on each keypress, not without a pause.
    let mut sample = || {
        thread::sleep(Duration::from_micros(500));
        time(|| drop(resolve(socket, world, "snapshot", "e7")))
    };
    let quiet: Vec<_> = (0..3_000).map(|_| sample()).collect();
    let loaded = thread::scope(|scope| {
        let mut writer = other.socket();
        let load = scope.spawn(move || {
            fixture::write_traces(&other, 1_000, 5, 20);
            assert_eq!(
                capture(&mut writer, &other, None)["traces"].as_array().unwrap().len(),
                1_000
            );
        });
        std::iter::from_fn(|| (!load.is_finished()).then(&mut sample)).collect()
    });
    ratio(
        "p99 of `resolve` while 1,000 traces are captured",
        percentile(loaded, 99),
        ("quiet p99", percentile(quiet, 99)),
        Target::AtMost(5.0),
    );
}

/// A server that does nothing but read each request as JSON and write `result` as JSON.
fn bare_server(world: &World, name: &str, result: Value) -> Socket {
    let path = world.home().join(name);
    let listener = UnixListener::bind(&path).unwrap();
    thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        let mut response = json!({"jsonrpc": "2.0", "result": result});
        for line in BufReader::new(&stream).lines().map_while(Result::ok) {
            response["id"] = serde_json::from_str::<Value>(&line).unwrap()["id"].take();
            let mut reply = serde_json::to_vec(&response).unwrap();
            reply.push(b'\n');
            (&stream).write_all(&reply).unwrap();
        }
    });
    Socket::connect(path.to_str().unwrap())
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stdout.len() >= fixture::SOURCE_SIZE);
}
