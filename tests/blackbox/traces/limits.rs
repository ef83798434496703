//! Input past a limit is refused by name, and nothing else is.

use std::fs::File;

use super::*;
use crate::support::Ran;

const MIB: u64 = 1 << 20;

fn sparse(world: &World, path: &str, length: u64) {
    world.write(path, "");
    File::options().write(true).open(world.dir.join(path)).unwrap().set_len(length).unwrap();
}

#[test]
fn a_huge_source_a_fifo_or_a_folder_is_refused_for_its_step_alone() {
    let world = watched();
    sparse(&world, "huge", 1024 * MIB);
    sparse(&world, "over", 16 * MIB + 1);
    Ran::of(world.command("mkfifo").arg("fifo")).ok();
    let causes = [("huge", "16 MiB"), ("over", "16 MiB"), ("fifo", "regular"), ("src", "regular")];
    let mut steps = causes.map(|(path, _)| step(path, path, 1, 1)).to_vec();
    steps.push(line("e1", 2));
    world.record("t", &steps);
    for (path, cause) in causes {
        let answer = world.resolve("t", path);
        assert_eq!(verdict(&answer), "missing: ");
        assert_has(&answer["warnings"], cause);
    }
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn a_source_at_the_limit_is_captured() {
    let world = watched();
    world.write(A, "x".repeat(16 << 20));
    world.record("t", &[line("e1", 1)]);
    assert_eq!(world.json(&["show", "t"])["steps"][0]["state"]["confidence"], "exact");
}

#[test]
fn a_trace_past_a_limit_is_refused_and_the_others_play() {
    let world = captured();
    sparse(&world, ".debrief/huge.jsonl", 64 * MIB + 1);
    world.write(".debrief/long.jsonl", "{\"type\":\"say\"}\n".repeat(100_001));
    Ran::of(world.command("mkfifo").arg(".debrief/fifo.jsonl")).ok();
    let list = world.ctl(&["list"]).ok();
    for (name, limit) in [("huge", "64 MiB"), ("long", "100,000")] {
        assert_has(world.ctl(&["show", name]).fails(1), limit);
        assert_has(&list, limit);
    }
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[cfg(target_os = "linux")]
#[test]
fn every_kind_of_huge_input_is_refused_under_a_cap_on_memory() {
    use std::io::{Read, Write};

    let world = captured();
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    world.stop();
    let capped = r#"ulimit -d 400000; "$0" daemon start"#;
    Ran::of(world.command("sh").args(["-c", capped, env!("CARGO_BIN_EXE_debriefctl")])).ok();
    let daemon = world.json(&["daemon", "status"])["pid"].clone();

    for path in ["source", "chat", "huge.tour", ".debrief/huge.jsonl", METADATA] {
        sparse(&world, path, 1024 * MIB);
    }
    let bomb = zstd::encode_all(std::io::repeat(b' ').take(600 * MIB), -5).unwrap();
    world.write("chat.zst", bomb);
    world.record("u", &[step("e1", "source", 1, 1)]);
    assert_has(&world.resolve("u", "e1")["warnings"], "16 MiB");
    assert_has(world.ctl(&["show", "t"]).ok(), "64 MiB");
    let commands: [&[&str]; 4] = [
        &["show", "huge"],
        &["import", "huge.tour"],
        &["replay", "open", "chat"],
        &["replay", "open", "chat.zst"],
    ];
    for command in commands {
        assert_has(world.ctl(command).fails(1), "64 MiB");
    }
    let (mut socket, part) = (world.socket(), vec![b' '; 1 << 20]);
    let sent = (0..1024).take_while(|_| socket.stream.get_mut().write_all(&part).is_ok()).count();
    assert!(sent < 70, "it took {sent} MiB");

    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.json(&["daemon", "status"])["pid"], daemon);
}

#[test]
fn deep_nesting_and_huge_numbers_spoil_only_their_own_line() {
    let world = watched();
    let deep = format!("{{\"type\":\"say\",\"x\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    let far = with(line("far", 1), "range", json!({"startLine": 1, "endLine": u64::MAX}));
    world.write(TRACE, format!("{deep}\n{far}\n{}\n", line("e1", 2)));
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_has(world.ctl(&["show", "t"]).ok(), "warning:");
}

#[test]
fn an_excluded_source_is_never_captured() {
    let world = watched();
    world.ctl(&["config", "set", "capture.exclude", "*.pem"]).ok();
    world.write("keys/site.pem", "secret\n");
    world.record("t", &[step("e1", "keys/site.pem", 1, 1), line("e2", 2)]);
    world.remove("keys");
    assert_eq!(world.verdict("t", "e1"), "missing: ");
    assert_has(&world.resolve("t", "e1")["warnings"], "capture.exclude");
    assert_eq!(world.verdict("t", "e2"), "exact: old 2");
}
