//! How costs grow with the number of traces and steps, and what an idle daemon takes.

use std::fs::{self, File};
use std::io::Write;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::fixture::{self, capture, resolve};
use crate::report::{Target, medians, percentile, ratio, row, time};
use crate::support::World;

pub(crate) fn traces() {
    let [few, many] = [10, 10_000].map(|count| {
        let world = fixture::repository(5);
        fixture::write_traces(&world, count, 5, 5);
        capture(&mut world.socket(), &world, None);
        world
    });
    let [mut to_few, mut to_many] = [&few, &many].map(World::socket);
    let [small, large] = medians(
        5_000,
        [&mut || drop(resolve(&mut to_few, &few, "t7", "e3")), &mut || {
            drop(resolve(&mut to_many, &many, "t7", "e3"))
        }],
    );
    ratio("`resolve` among 10,000 traces", large, ("among 10", small), Target::AtMost(1.5));

    let restart = |world: &World| {
        world.ctl(&["daemon", "stop"]).ok();
        let took = time(|| assert_eq!(world.resolve("t7", "e3")["confidence"], "exact"));
        world.ctl(&["daemon", "stop"]).ok();
        took
    };
    let (small, large): (Vec<_>, Vec<_>) = (0..15).map(|_| (restart(&few), restart(&many))).unzip();
    ratio(
        "Restart to first answer among 10,000 traces",
        percentile(large, 50),
        ("among 10", percentile(small, 50)),
        Target::AtMost(1.5),
    );
}

pub(crate) fn steps() {
    let world = fixture::repository(20);
    let mut socket = world.socket();
    let mut whole = |steps: usize, round: usize| {
        let name = format!("whole-{steps}-{round}");
        let text = fixture::trace_text(&name, steps, 20);
        time(|| {
            world.write(&World::trace_path(&name), text);
            assert_eq!(capture(&mut socket, &world, Some(&name))["traces"][0]["steps"], steps);
        })
    };
    let (small, large): (Vec<_>, Vec<_>) =
        (0..7).map(|round| (whole(1_000, round), whole(10_000, round))).unzip();
    ratio(
        "Capturing a trace of 10,000 steps",
        percentile(large, 50),
        ("1,000 steps", percentile(small, 50)),
        Target::AtMost(12.0),
    );

    let mut appended = |steps: usize, round: usize| {
        let name = format!("appended-{steps}-{round}");
        world.write(&World::trace_path(&name), "");
        time(|| {
            for number in 0..steps {
                let mut file = File::options()
                    .append(true)
                    .open(world.dir.join(World::trace_path(&name)))
                    .unwrap();
                file.write_all(format!("{}\n", fixture::own_step(&name, number, 20)).as_bytes())
                    .unwrap();
                drop(file);
                assert_eq!(
                    resolve(&mut socket, &world, &name, &format!("@{}", number + 1))["confidence"],
                    "exact"
                );
            }
        })
    };
    let (small, large): (Vec<_>, Vec<_>) =
        (0..5).map(|round| (appended(100, round), appended(1_000, round))).unzip();
    ratio(
        "Appending 1,000 steps, each bound before the next",
        percentile(large, 50),
        ("100 steps", percentile(small, 50)),
        Target::AtMost(12.0),
    );
}

/// Reads `/proc`, so it runs on Linux only.
pub(crate) fn idle() {
    const SETTLING: Duration = Duration::from_secs(25);
    const WATCHED: Duration = Duration::from_secs(20);
    let home = World::plain();
    let mut socket = home.socket();
    for number in 0..20 {
        home.git(&["init", "-q", &format!("w{number}")]);
        let world = home.at(format!("w{number}"));
        fixture::write_sources(&world, 20, number);
        world.watch();
        for round in 0..=50 {
            world.write("notes", format!("{round}\n"));
            socket.call("checkpoint", json!({"workspace": world.dir}));
        }
        fixture::write_traces(&world, 50, 20, 20);
        capture(&mut socket, &world, None);
        (0..50).for_each(|trace| {
            drop(
                socket.call(
                    "trace.get",
                    json!({"workspace": world.dir, "trace": format!("t{trace}")}),
                ),
            )
        });
    }
    let messages: Vec<_> = (0..200).map(|turn| json!({"role": if turn % 2 == 0 { "assistant" } else { "user" }, "content": fixture::source(turn)})).collect();
    home.write("request.json", json!({"model": "any", "messages": messages}).to_string());
    home.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    assert_eq!(home.json(&["replay", "open", "request.json"])["counts"]["total"], 200);

    let process = format!("/proc/{}", home.json(&["daemon", "status"])["pid"]);
    let number_in =
        |text: &str| text.split_whitespace().find_map(|word| word.parse::<u64>().ok()).unwrap();
    let busy = || -> u64 {
        let threads = fs::read_dir(format!("{process}/task")).unwrap().flatten();
        threads
            .filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok())
            .map(|times| number_in(&times))
            .sum()
    };
    thread::sleep(SETTLING);
    let before = busy();
    thread::sleep(WATCHED);
    let percent = 100.0
        * Duration::from_nanos(busy().checked_sub(before).expect("no thread ends while idle"))
            .div_duration_f64(WATCHED);
    let megabytes = fixture::memory(&home, "VmRSS");
    let work = "Idle, 20 workspaces, 1,000 traces and turns, after a replay";
    row([work, &format!("{megabytes:.1} MB resident"), "", "", "at most 25 MB"], megabytes <= 25.0);
    row([work, &format!("{percent:.3}% of a core"), "", "", "at most 0.1%"], percent <= 0.1);
}
