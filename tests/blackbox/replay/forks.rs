//! The life of a fork.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use super::fixtures::{Lines, editable, raw, with_tools};
use super::*;

fn file_of(world: &World, fork: &Value) -> PathBuf {
    world.state().join(format!("forks/{}.jsonl", id(fork)))
}

#[test]
fn there_is_one_fork_for_each_session_location_and_turn() {
    let world = opted_in();
    let request = |session, turn, text| editable(session, turn, &[raw(1, text)]);
    let first = open(&world, request("s1", "r1", "First"));
    assert!(world.ctl(&["replay", "undo", id(&first)]).fails(1).contains("no earlier version"));
    let second = open(&world, request("s1", "r1", "Second"));
    assert_eq!((id(&second), &second["version"]), (id(&first), &json!(2)));
    let mut elsewhere = request("s1", "r1", "In the editor");
    elsewhere["location"] = 4.into();
    open(&world, elsewhere);
    open(&world, request("s1", "r2", "Next turn"));
    world.write("other/.debrief/keep", "");
    open(&world.at("other"), request("s2", "r1", "Other workspace"));
    let prompts = |world: &World, filter: &[&str]| -> Vec<String> {
        listed(world, filter).iter().map(|fork| text(&fork["prompt"]).to_owned()).collect()
    };
    assert_eq!(prompts(&world, &[]), ["Next turn", "In the editor", "Second"]);
    assert_eq!(prompts(&world.at("other"), &[]), ["Other workspace"]);
    assert_eq!(prompts(&world, &["--session", "s2"]), ["Other workspace"]);
    assert_eq!(prompts(&world, &["--all"]).len(), 4);
    world.ctl(&["replay", "rm", &id(&first)[..8]]).ok();
    assert_eq!(prompts(&world, &["--session", "s1"]), ["Next turn", "In the editor"]);
    assert!(world.ctl(&["replay", "show", id(&first)]).fails(1).contains("there is no fork"));
    assert!(world.ctl(&["replay", "rm", "../config.toml"]).fails(1).contains("there is no fork"));
}

#[test]
fn undo_swaps_a_fork_with_the_one_that_it_replaced() {
    let world = opted_in();
    let fork = open(&world, editable("s", "r", &[raw(1, "One")]));
    edit(&world, &fork, &["1", "--text", "Two"]);
    edit(&world, &fork, &["1", "--text", "Three"]);
    world.json(&["replay", "open", "chat"]);
    for (expected, version) in [("user*: Two", 5), ("user*: Three", 6)] {
        let undone = world.json(&["replay", "undo", id(&fork)]);
        assert_eq!(
            (bubbles(&undone), &undone["version"]),
            (vec![expected.to_owned()], &json!(version))
        );
    }
}

#[test]
fn a_fork_is_stale_when_its_turn_changes_and_not_when_the_session_goes_on() {
    let world = opted_in();
    let mut lines = Lines::default();
    let fork =
        open(&world, lines.user("u1", "One").says("a1", "1").user("u2", "Two").says("a2", "2"));
    let stale_with = |content: &str| {
        world.write("chat", content);
        let shown = world.json(&["replay", "show", id(&fork)]);
        assert_eq!(shown["bubbles"], fork["bubbles"]);
        assert_eq!(shown["stale"], codes(&shown).contains(&"stale"));
        assert_eq!(listed(&world, &[])[0]["stale"], shown["stale"]);
        shown["stale"] == true
    };
    assert!(stale_with(&lines.text.replace("Two", "Too")));
    assert!(!stale_with(&lines.text));
    assert!(stale_with(&lines.clone().says("more", "And more").text));
    assert!(stale_with(&lines.clone().under("a1").user("u3", "Instead").text));
    assert!(!stale_with(
        &lines.compacts("s", "Summary", json!({})).user("u3", "Three").says("a3", "3").text
    ));
    fs::remove_file(world.dir.join("chat")).unwrap();
    assert_eq!(listed(&world, &[])[0]["stale"], true);
}

#[test]
fn forks_are_private_files_that_outlive_the_daemon() {
    let world = opted_in();
    let edited = edit(&world, &open(&world, with_tools()), &["2", "--text", "Kept"]);
    assert_eq!(fs::metadata(file_of(&world, &edited)).unwrap().permissions().mode() & 0o777, 0o600);
    world.ctl(&["daemon", "stop"]).ok();
    assert_eq!(world.json(&["replay", "show"]), edited);
}

#[test]
fn without_persist_forks_live_only_in_memory() {
    let world = opted_in();
    world.ctl(&["config", "set", "replay.persist", "false"]).ok();
    let edited = edit(&world, &open(&world, with_tools()), &["2", "--text", "Fleeting"]);
    assert_eq!(world.json(&["replay", "show"]), edited);
    assert!(!world.state().join("forks").exists() && !world.state().join("forks.sled").exists());
    world.ctl(&["daemon", "stop"]).ok();
    assert!(listed(&world, &["--all"]).is_empty());
}

#[test]
fn a_damaged_or_newer_fork_is_reported_and_never_overwritten_unasked() {
    let world = opted_in();
    let fork = open(&world, with_tools());
    let (file, good) =
        (file_of(&world, &fork), fs::read_to_string(file_of(&world, &fork)).unwrap());
    fs::write(&file, good.replace("Be terse", "Be tense")).unwrap();
    assert!(world.ctl(&["replay", "show", id(&fork)]).fails(1).contains("is damaged"));
    assert!(world.ctl(&["replay", "open", "chat"]).fails(1).contains("--fresh"));
    assert_eq!(world.json(&["replay", "open", "chat", "--fresh"])["bubbles"], fork["bubbles"]);
    fs::write(&file, good.replacen(r#""format":1"#, r#""format":2"#, 1)).unwrap();
    assert!(world.ctl(&["replay", "open", "chat", "--fresh"]).fails(1).contains("newer release"));
    fs::write(&file, "").unwrap();
    assert!(warning(&world.json(&["replay", "list"]), "unreadable-fork").contains(id(&fork)));
    world.ctl(&["replay", "rm", id(&fork)]).ok();
    assert_eq!(world.json(&["replay", "list"]), json!({"forks": [], "warnings": []}));
}

#[test]
fn a_fork_of_the_first_release_opens_whole() {
    let world = opted_in();
    let id = "02163132001f";
    world.write(&format!("../state/forks/{id}.jsonl"), include_str!("fork-format-1.jsonl"));
    let shown = world.json(&["replay", "show", id]);
    let expected = [
        "system: Be terse.",
        "user*: Weather in Bergen?",
        "reasoning: Ask the tool.",
        "assistant* weather():",
        "tool weather(): Rain",
    ];
    assert_eq!(bubbles(&shown)[..5], expected);
    assert_eq!(shown["counts"], json!({"total": 6, "edited": 2, "deleted": 1}));
    assert_eq!(listed(&world, &["--session", text(&shown["sessionId"])])[0]["id"], id);
    let sent = payload(&world, &shown);
    assert_eq!(
        (&sent["system"][0]["text"], &sent["messages"][1]["content"][1]["input"]),
        (&json!("Be terse."), &json!({"city": "Bergen"}))
    );
    assert_eq!(
        world.json(&["replay", "undo", id])["counts"],
        json!({"total": 7, "edited": 2, "deleted": 0})
    );
}

#[test]
fn a_kill_during_replacement_leaves_the_old_fork_or_the_new() {
    let rounds = crate::support::fault_rounds();
    let world = opted_in();
    let mut random = fastrand::Rng::with_seed(4);
    let request =
        |turn: &str| editable("s", turn, &[raw(1, "1"), raw(2, &"padding ".repeat(2000))]);
    let (fork, mut version) = (open(&world, request("r")), 1);
    for round in 0..rounds {
        world.write("another", request(&format!("r{}", round % 50)).to_string());
        let mut socket = world.socket();
        let change = |to: u64| json!({"fork": id(&fork), "section": "1", "text": to.to_string(), "version": to - 1});
        let took = std::time::Instant::now();
        version = socket.call("replay.edit", change(version + 1))["version"].as_u64().unwrap();
        let took = took.elapsed();
        for (method, params) in [
            ("open", json!({"workspace": world.dir, "file": "another"})),
            ("edit", change(version + 1)),
        ] {
            let call = json!({"id": 1, "method": format!("replay.{method}"), "params": params});
            socket.send(format!("{call}\n").as_bytes());
        }
        // The delay is the scenario: the kill falls anywhere within the two writes.
        std::thread::sleep(took.min(Duration::from_millis(200)).mul_f64(random.f64() * 1.5));
        world.signal(Signal::KILL);

        let shown = world.json(&["replay", "show", id(&fork)]);
        let found = shown["version"].as_u64().unwrap();
        assert!([version, version + 1].contains(&found), "round {round}: {found} after {version}");
        assert_eq!(shown["bubbles"][0]["text"], found.to_string());
        version = found;
        let list = world.json(&["replay", "list", "--session", "s"]);
        assert!(codes(&list).is_empty());
        assert_eq!(
            items(&list["forks"]).len(),
            fs::read_dir(world.state().join("forks")).unwrap().count()
        );
    }
}
