//! A daemon that is killed while it pins.

use std::time::Instant;

use rustix::process::Signal;

use super::*;

#[test]
fn a_pin_killed_at_any_moment_leaves_the_trace_playable() {
    let rounds = crate::support::fault_rounds();
    let mut random = fastrand::Rng::with_seed(3);
    for shares_folder in [false, true] {
        let world = recorded();
        if shares_folder {
            world
                .write(".debrief/replay/t/other.jsonl", "{\"type\":\"say\",\"title\":\"Hello\"}\n");
        }
        world.write("src/a.rs", numbered("later", 20));
        let steps = world.read(&World::trace_path("t"));
        let params = json!({"workspace": world.dir, "trace": "t", "commit": "HEAD"});
        let mut socket = world.socket();
        let start = Instant::now();
        socket.call("pin", params.clone());
        let span = start.elapsed();

        for round in 0..rounds {
            let (undo, method) = if round % 4 == 3 { ("pin", "unpin") } else { ("unpin", "pin") };
            let mut socket = world.socket();
            socket.call(undo, params.clone());
            let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
            socket.send(format!("{call}\n").as_bytes());
            std::thread::sleep(span.mul_f64(random.f64() * 1.2));
            world.signal(Signal::KILL);

            let answer = world.resolve("t", "e1");
            assert_eq!(
                (&*highlighted(&answer), &answer["confidence"]),
                (LINES, &json!("exact")),
                "round {round}"
            );
            assert!(world.read(&World::trace_path("t")).ends_with(&steps), "round {round}");
            world.ctl(&["check", "t"]).ok();
        }
        world.ctl(&["pin", "t", "--commit", "HEAD"]).ok();
        assert_shows(&world, "e1", "git", LINES);
        assert!(!world.git(&["status", "--porcelain", "-uall"]).contains("draft"));
    }
}
