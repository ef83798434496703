//! `comment` against other writers, and against its daemon's death.

use std::fs::File;
use std::io::{BufRead, Write};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{assert_exact, project};
use crate::support::{World, eventually, highlighted, numbered, step};

fn open_to_append(world: &World) -> File {
    File::options().append(true).open(world.dir.join(World::trace_path("demo"))).unwrap()
}

fn line(number: u32) -> String {
    format!("{}\n", step(&format!("e{number}"), "src/a.rs", 1, 2))
}

fn comment(world: &World, text: &str) -> Value {
    json!({"workspace": world.dir, "trace": "demo", "step": "e0", "text": text})
}

/// Waits until the first line is followed by these.
fn await_rest(world: &World, rest: &str) {
    eventually("the appends are merged", || {
        let text = world.read(&World::trace_path("demo"));
        (text.len() - text.find('\n')? > rest.len()).then_some(())
    });
    assert_eq!(world.read(&World::trace_path("demo")).split_once('\n').unwrap().1, rest);
}

#[test]
fn appends_that_race_with_comments_are_all_kept_in_order() {
    let world = project();
    world.write(&World::trace_path("demo"), line(0));
    let mut socket = world.socket();
    let mut saved = 0;
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for number in 1..=300 {
                let mut file = open_to_append(&world);
                // A writer that is slow between opening and writing is the one at risk.
                thread::sleep(Duration::from_micros(u64::from(number % 7) * 300));
                file.write_all(line(number).as_bytes()).unwrap();
            }
        });
        while saved == 0 || !writer.is_finished() {
            saved += 1;
            socket.call("comment", comment(&world, &format!("comment {saved}")));
        }
    });
    await_rest(&world, &(1..=300).map(line).collect::<String>());
    assert!(world.read(&World::trace_path("demo")).contains(&format!("\"comment {saved}\"")));
}

#[test]
fn a_writer_that_keeps_the_trace_open_loses_nothing_and_misleads_nobody() {
    let world = project();
    world.write(&World::trace_path("demo"), line(0));
    let mut held = open_to_append(&world);
    let first = line(1);
    held.write_all(&first.as_bytes()[..30]).unwrap();
    world.ctl(&["comment", "demo", "e0", "one"]).ok();
    world.ctl(&["comment", "demo", "e0", "another"]).ok();
    held.write_all(&first.as_bytes()[30..]).unwrap();
    world.tick();
    world.write("src/a.rs", numbered("new", 10));
    await_rest(&world, &first);
    let answer = world.resolve("demo", "e1");
    assert!(
        highlighted(&answer) == "old 1\nold 2" || answer["confidence"] == "suspect",
        "{answer}"
    );
}

#[test]
fn a_rewrite_that_began_before_a_comment_wins_and_the_comment_stays_open() {
    let world = project();
    world.write(&World::trace_path("demo"), line(0) + &line(1));
    let mut held = open_to_append(&world);
    world.ctl(&["comment", "demo", "e0", "Keep me"]).ok();
    held.set_len(0).unwrap();
    held.write_all((line(0) + &line(2)).as_bytes()).unwrap();
    eventually("the rewrite arrives", || {
        world.read(&World::trace_path("demo")).ends_with(&line(2)).then_some(())
    });
    await_rest(&world, &line(2));
    assert_eq!(world.json(&["comments"])["comments"][0]["text"], "Keep me");
}

#[test]
fn a_kill_at_any_moment_loses_no_acknowledged_comment() {
    let rounds = crate::support::fault_rounds();
    let mut random = fastrand::Rng::with_seed(5);
    let world = project();
    let rest: String = (1..200).map(line).collect();
    world.write(&World::trace_path("demo"), line(0) + &rest);
    world.ctl(&["comment", "demo", "e0", "0"]).ok();
    let mut saved = 0_u64;
    for _ in 0..rounds {
        let mut socket = world.socket();
        socket.call("comment", comment(&world, &saved.to_string()));
        thread::scope(|scope| {
            scope.spawn(|| {
                loop {
                    let params = comment(&world, &(saved + 1).to_string());
                    let call =
                        json!({"jsonrpc": "2.0", "id": 1, "method": "comment", "params": params});
                    let mut reply = String::new();
                    let _ = socket.stream.get_mut().write_all(format!("{call}\n").as_bytes());
                    if socket.stream.read_line(&mut reply).is_err() || !reply.ends_with('\n') {
                        break;
                    }
                    assert!(reply.contains("\"result\""), "{reply}");
                    saved += 1;
                }
            });
            thread::sleep(Duration::from_micros(random.u64(..40_000)));
            world.signal(Signal::KILL);
        });
        let text = world.read(&World::trace_path("demo"));
        let (first, others) = text.split_once('\n').unwrap();
        let kept = serde_json::from_str::<Value>(first).unwrap()["comment"].take();
        let number = kept.as_str().unwrap().parse().unwrap();
        assert!([saved, saved + 1].contains(&number), "{kept} for {saved}");
        assert_eq!(others, rest);
        let open = world.json(&["comments"])["comments"].take();
        assert!(open.as_array().unwrap().iter().any(|comment| comment["text"] == kept), "{open}");
        assert_exact(&world, "demo", "e0", "old 1\nold 2");
    }
}
