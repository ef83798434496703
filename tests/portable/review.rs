//! An agent's turn, and its review.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use super::*;

fn after_a_turn() -> World {
    let world = project();
    hook(&world, "turn-start", json!({"prompt": "Rename é"}));
    world.write(SOURCE, numbered("old", 10).replace("old 4", "new 4"));
    world.write("src/b.rs", "added\n");
    hook(&world, "turn-end", json!({}));
    world
}

#[test]
fn a_turn_is_reviewed_in_two_rounds() {
    let world = after_a_turn();
    let turn = &world.json(&["turns"])["turns"][0];
    assert_eq!(
        (&turn["prompt"], &turn["files"][1]["path"]),
        (&json!("Rename é"), &json!("src/b.rs"))
    );
    let first = world.ctl(&["review"]).ok();
    assert!(first.contains("-old 4\n+new 4\n") && first.contains("+added\n"), "{first}");
    world.ctl(&["review", "mark"]).ok();
    let place = format!("{}:4", world.dir.join("src").join("a.rs").display());
    world.ctl(&["review", "comment", &place, "Say é"]).ok();
    world.ctl(&["review", "send"]).ok();

    let told = hook(&world, "turn-start", json!({"prompt": "Go on"}));
    assert!(told.contains("src/a.rs:4") && told.contains("User: Say \\u00e9"), "{told}");
    world.write("src/b.rs", "fixed\n");
    hook(&world, "turn-end", json!({}));
    let second = world.ctl(&["review"]).ok();
    assert!(second.contains("-added\n+fixed\n") && !second.contains("+new 4"), "{second}");
}

#[test]
fn the_page_serves_the_change() {
    let world = after_a_turn();
    let mut command = world.ctl_command(&["review", "--web", "--no-open", "--port=0", "--json"]);
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let url = serde_json::from_str::<Value>(&line).unwrap()["url"].take();
    let (address, path) = url.as_str().unwrap()["http://".len()..].split_once('/').unwrap();
    let ask = |method: &str, part: &str| {
        let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
        let headers = "Host: localhost\r\nConnection: close\r\nContent-Type: application/json";
        let request = format!(
            "{method} /{path}{part} HTTP/1.1\r\n{headers}\r\nContent-Length: 2\r\n\r\n{{}}"
        );
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut answer).map(|_| answer)
    };
    let (page, view) = (ask("GET", ""), ask("POST", "api/view"));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(page.unwrap().contains("<script"));
    assert!(view.unwrap().contains("src/b.rs"));
}

#[test]
fn a_waiting_agent_gets_the_verdict() {
    let world = after_a_turn();
    let mut command = world.ctl_command(&["review", "wait", "--json", "--timeout", "60"]);
    let waiting = command.stdout(Stdio::piped()).spawn().unwrap();
    world.ctl(&["review"]).ok();
    world.ctl(&["review", "send", "--approve"]).ok();
    let answer: Value =
        serde_json::from_slice(&waiting.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(answer["verdict"], "approved");
}

#[test]
fn a_transcript_replays() {
    let world = World::plain();
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    world.write("chat", include_str!("../../fuzz/inputs/chat/claude"));
    let fork = world.json(&["replay", "open", "chat"]);
    assert_eq!(world.json(&["replay", "list"])["forks"][0]["id"], fork["id"]);
}

#[test]
fn init_leaves_hooks_that_find_the_programs_and_takes_them_out_again() {
    let world = project();
    world.ctl(&["init", "--agent", "claude,codex,gemini,cursor,copilot,opencode"]).ok();
    let linked =
        world.state().join("bin").join(format!("debriefctl{}", std::env::consts::EXE_SUFFIX));
    Ran::of(world.command(linked).arg("doctor")).ok();
    assert!(world.ctl(&["init", "--agent", "claude"]).ok().starts_with("Already set up"));
    world.ctl(&["init", "--local", "--agent", "claude,copilot"]).ok();
    world.ctl(&["init", "--remove"]).ok();
    assert_eq!(world.git(&["status", "--porcelain", "--ignored"]), "");
}
