//! Chat replay: the last turn of a large transcript, and one session's forks among many.

#[allow(dead_code, reason = "the tests use more of their fixtures than the benchmarks do")]
#[path = "../../tests/blackbox/replay/fixtures.rs"]
mod fixtures;

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::report::{self, Target};
use crate::support::{Ran, World, numbered, step};
use fixtures::{Lines, editable, item, message, opted_in, raw};

const MEGABYTE: usize = 1_000_000;
/// A session is compacted after this many turns, which is about 2 MB.
const TURNS_PER_COMPACTION: usize = 150;

type Agent = (&'static str, fn() -> Lines, fn(&mut Lines, usize, &str));

pub(crate) fn run() {
    let agents: [Agent; 4] = [
        ("Claude Code", Lines::default, claude_turn),
        ("Codex", || fixtures::rollout("/"), codex_turn),
        ("Gemini CLI", fixtures::gemini_session, gemini_turn),
        ("Gemini CLI (`$patch`)", fixtures::gemini_session, patching_gemini_turn),
    ];
    for agent in agents {
        let world = opted_in();
        write(&world, "large", agent, 200);
        against_jq(&world, agent.0);
        if agent.0 == agents[0].0 {
            write(&world, "small", agent, 20);
            memory(&world);
            resolve_meanwhile(&world);
        }
    }
    listing();
}

fn against_jq(world: &World, agent: &str) {
    let mut open = || drop(world.ctl(&["replay", "open", "large", "--json"]).ok());
    let mut jq = || drop(Ran::of(world.command("jq").args(["empty", "large"])).ok());
    let [open, jq] = report::medians(3, [&mut open, &mut jq]);
    let work = format!("Replay the last turn of a 200 MB {agent} transcript");
    report::ratio(&work, open, ("`jq empty`", jq), Target::TimesAsFast(3.0));
}

fn memory(world: &World) {
    let peak = |file: &str| {
        world.ctl(&["daemon", "stop"]).ok();
        world.ctl(&["replay", "open", file, "--json"]).ok();
        megabytes(world, "VmHWM:")
    };
    let (Some(small), Some(large)) = (peak("small"), peak("large")) else { return };
    let cells = [
        format!("{large:.0} MB"),
        format!("a 20 MB transcript {small:.0} MB"),
        format!("{:.2} times", large / small),
    ];
    report::row(
        ["Peak memory for that replay", &cells[0], &cells[1], &cells[2], "about the same"],
        large / small < 1.25,
    );
    // The wait is the scenario: the daemon's threads and its index end when they are idle.
    thread::sleep(Duration::from_secs(15));
    let idle = megabytes(world, "VmRSS:").unwrap_or(large);
    report::row(
        ["Memory when idle after that replay", &format!("{idle:.0} MB"), "", "", "at most 25 MB"],
        idle <= 25.0,
    );
}

/// A figure of the daemon's from `/proc`, where there is one.
fn megabytes(world: &World, field: &str) -> Option<f64> {
    let status =
        fs::read_to_string(format!("/proc/{}/status", world.json(&["daemon", "status"])["pid"]))
            .ok()?;
    Some(status.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn resolve_meanwhile(world: &World) {
    world.write("a.txt", numbered("line", 500));
    world.watch();
    world.write_trace("t", &[step("e1", "a.txt", 3, 4)]);
    let mut socket = world.socket();
    let mut resolve = || {
        let params = json!({"workspace": world.dir, "trace": "t", "step": "e1"});
        thread::sleep(Duration::from_millis(1));
        report::time(|| drop(socket.call("resolve", params)))
    };
    let alone: Vec<_> = (0..500).map(|_| resolve()).collect();
    let (is_done, mut meanwhile) = (AtomicBool::new(false), Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| {
            let ran = world.ctl(&["replay", "turns", "large", "--json"]);
            is_done.store(true, Ordering::Relaxed);
            ran.ok();
        });
        while meanwhile.is_empty() || !is_done.load(Ordering::Relaxed) {
            meanwhile.push(resolve());
        }
    });
    let [meanwhile, alone] = [meanwhile, alone].map(|times| report::percentile(times, 50));
    report::ratio(
        "`resolve` while all of that transcript is read",
        meanwhile,
        ("alone", alone),
        Target::AtMost(2.0),
    );
}

fn listing() {
    let worlds = [10_000, 100].map(with_forks);
    let list = |world: &World| {
        assert_eq!(
            world.json(&["replay", "list", "--session", "s3"])["forks"].as_array().unwrap().len(),
            10
        )
    };
    let [many, few] = report::medians(101, [&mut || list(&worlds[0]), &mut || list(&worlds[1])]);
    report::ratio(
        "List one session's forks among 10,000",
        many,
        ("among 100", few),
        Target::AtMost(1.5),
    );
    let [many, few] = worlds.each_ref().map(|world| {
        let closed = |_| {
            world.ctl(&["daemon", "stop"]).ok();
            world.ctl(&["daemon", "start"]).ok();
            report::time(|| list(world))
        };
        report::percentile((0..15).map(closed).collect(), 50)
    });
    report::ratio("The same, with the index closed", many, ("among 100", few), Target::AtMost(1.5));
}

/// Ten forks to a session.
fn with_forks(count: usize) -> World {
    let world = opted_in();
    let mut socket = world.socket();
    for number in 0..count {
        let request =
            editable(&format!("s{}", number / 10), &format!("r{number}"), &[raw(1, "Hello")]);
        let file = format!("requests/{number}.json");
        world.write(&file, request.to_string());
        socket.call("replay.open", json!({"workspace": world.dir, "file": file}));
    }
    world
}

/// A session that ends just before its next compaction, when its request is at its largest.
fn write(world: &World, name: &str, (_, start, turn): Agent, megabytes: usize) {
    let output = numbered("    let value = compute(\"argument\"); // line", 120);
    let mut lines = start();
    for number in 0.. {
        if number % TURNS_PER_COMPACTION == 0 && lines.text.len() >= megabytes * MEGABYTE {
            break;
        }
        turn(&mut lines, number, &output);
    }
    world.write(name, lines.text);
}

fn is_compacted_before(turn: usize) -> bool {
    turn > 0 && turn.is_multiple_of(TURNS_PER_COMPACTION)
}

fn claude_turn(lines: &mut Lines, number: usize, output: &str) {
    let id = |kind: &str| format!("{kind}-{number:032}");
    if is_compacted_before(number) {
        lines.compacts(&id("s"), output, json!({"trigger": "auto"}));
    }
    lines.user(&id("u"), "Read the next file").calls(
        &id("c"),
        &id("m"),
        "Read",
        json!({"file_path": "src/a.rs"}),
    );
    let content = json!([{"type": "tool_result", "tool_use_id": id("c"), "content": output}]);
    let result = json!({"type": "user", "message": {"role": "user", "content": content}, "toolUseResult": {"file": {"content": output}}});
    lines.claude(&id("r"), result).says(&id("a"), "It computes values.");
}

fn codex_turn(lines: &mut Lines, number: usize, output: &str) {
    if is_compacted_before(number) {
        lines.codex(
            "compacted",
            json!({"message": output, "replacement_history": [item("user", output)]}),
        );
    }
    lines.task(&format!("turn-{number}"), "Print the next file", output);
    lines.codex("event_msg", json!({"type": "agent_message", "message": output}));
}

fn gemini_turn(lines: &mut Lines, number: usize, output: &str) {
    if is_compacted_before(number) {
        let snapshot = message(
            &format!("s{number}"),
            "user",
            &format!("<state_snapshot>{output}</state_snapshot>"),
        );
        lines.add(json!({"$set": {"messages": [snapshot]}}));
    }
    gemini_exchange(lines, number, output);
}

/// Recent versions write the summary as a message, and then remove what it stands for.
fn patching_gemini_turn(lines: &mut Lines, number: usize, output: &str) {
    if is_compacted_before(number) {
        let turns = number - TURNS_PER_COMPACTION..number;
        let old: Vec<_> =
            turns.flat_map(|turn| ["s", "u", "g"].map(|kind| format!("{kind}{turn}"))).collect();
        lines.gemini(
            &format!("s{number}"),
            "user",
            &format!("<state_snapshot>{output}</state_snapshot>"),
        );
        lines.add(json!({"$patch": {"removeIds": old}}));
    }
    gemini_exchange(lines, number, output);
}

fn gemini_exchange(lines: &mut Lines, number: usize, output: &str) {
    let result = json!([{"functionResponse": {"id": format!("c{number}"), "name": "read_file", "response": {"output": output}}}]);
    let call = json!({"id": format!("c{number}"), "name": "read_file", "args": {}, "result": result, "resultDisplay": output});
    lines.gemini(&format!("u{number}"), "user", "Read the next file");
    lines.add(
        json!({"id": format!("g{number}"), "type": "gemini", "content": "", "toolCalls": [call]}),
    );
}
