//! Live recording.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{assert_exact, feedback, piped, project};
use crate::support::{Ran, World, highlighted, numbered};

const CODE: &str = "fn one() {\n    let x = 1;\n    call(x);\n}\n\nfn two() {\n    call(x);\n}\n";

fn recording() -> World {
    let world = project();
    world.write("src/b.rs", CODE);
    world.ctl(&["record", "start", "demo", "--agent", "tester"]).ok();
    world
}

fn record(world: &World, options: &[&str]) -> Ran {
    world.ctl(&[&["record", "step", "demo", "--title", "A step"], options].concat())
}

fn events(world: &World) -> Vec<Value> {
    let text = world.read(&World::trace_path("demo"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_step_is_exact_however_fast_the_edits_come_and_outlives_a_kill() {
    let world = recording();
    let mut socket = world.socket();
    for round in 1..=10 {
        world.write("src/a.rs", numbered(&format!("v{round}"), 5));
        let step = json!({"workspace": world.dir, "trace": "demo", "path": "src/a.rs",
            "title": "The same", "quote": format!("v{round} 3")});
        assert_eq!(socket.call("record.step", step)["id"], format!("e{round}"));
    }
    world.signal(Signal::KILL);
    world.write("src/a.rs", "gone\n");
    for round in 1..=10 {
        assert_exact(&world, "demo", &format!("e{round}"), &format!("v{round} 3"));
    }
}

#[test]
fn the_path_is_taken_under_its_other_names_and_help_gives_one() {
    let world = recording();
    for option in ["--path", "--file", "--filePath"] {
        record(&world, &[option, "src/b.rs", "--lines", "2"]).ok();
        assert_eq!(events(&world).pop().unwrap()["filePath"], "src/b.rs");
    }
    record(&world, &["--path", "src/a.rs", "--file", "src/b.rs"]).fails(2);
    let help = world.ctl(&["record", "step", "--help"]).ok();
    assert!(help.contains("--path <PATH>") && !help.contains("--file"), "{help}");
}

#[test]
fn writes_complete_events_and_closes_open_sections() {
    let world = recording();
    record(&world, &["--type", "sectionStart"]).ok();
    record(&world, &["--narration", "Words."]).ok();
    record(&world.at("src"), &["--path", "b.rs"]).ok();
    let shown =
        record(&world, &["--path", "src/b.rs", "--lines", "2-3", "--risk", "security:Input"]);
    assert!(shown.ok().contains("2 |     let x = 1;"));
    world.write("src/a.rs", "changed\n");
    record(&world, &["--path", "src/a.rs", "--left", "git:HEAD:src/a.rs"]).ok();
    world.ctl(&["record", "end", "demo", "--summary", "All of it."]).ok();

    let events = events(&world);
    let kinds: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(
        kinds,
        ["sectionStart", "say", "openFile", "highlightRange", "showDiff", "sectionEnd"]
    );
    assert_eq!(
        events[3],
        json!({"id": "e4", "type": "highlightRange", "title": "A step", "narration": "",
            "filePath": "src/b.rs", "range": {"startLine": 2, "startCol": 0, "endLine": 3, "endCol": 0},
            "risks": [{"category": "security", "label": "Input"}]})
    );
    let sides = json!({"left": "git:HEAD:src/a.rs", "right": "workspace:src/a.rs"});
    assert_eq!(events[4]["metadata"]["diffRef"], sides);
    let trace = world.socket().call("trace.get", json!({"workspace": world.dir, "trace": "demo"}));
    assert_eq!(
        (&trace["summary"], &trace["metadata"]["agent"]),
        (&json!("All of it.\n"), &json!("tester"))
    );
    assert_eq!(feedback(&world, "demo"), "");
}

#[test]
fn a_quote_sets_the_range_whatever_the_line_endings() {
    let world = recording();
    world.write("src/windows.rs", format!("\u{feff}{}", CODE.replace('\n', "\r\n")));
    for (file, quote, lines) in [
        ("src/b.rs", "x = 1", (2, 2)),
        ("src/b.rs", "    let x = 1;\r\n    call(x);\r\n", (2, 3)),
        ("src/b.rs", "\nfn two() {\n", (6, 6)),
        ("src/windows.rs", "fn one() {\n    let x = 1;\n", (1, 2)),
        ("src/a.rs", "old 10\n", (10, 10)),
    ] {
        piped(&world, &["record", "step", "demo", "--path", file, "--quote", "-"], quote).ok();
        let range = events(&world).pop().unwrap()["range"].take();
        assert_eq!((&range["startLine"], &range["endLine"]), (&json!(lines.0), &json!(lines.1)));
    }
}

#[test]
fn a_quote_that_is_not_one_match_lists_the_candidates() {
    let world = recording();
    let refusal = |quote| record(&world, &["--path", "src/b.rs", "--quote", quote]).fails(1);
    let several = refusal("call(x);");
    assert!(
        several.contains("src/b.rs:3 | call(x);") && several.contains("src/b.rs:7 |"),
        "{several}"
    );
    let none = refusal("let x = 2;");
    assert!(none.contains("src/b.rs:2 | let x = 1;") && !none.contains(":7"), "{none}");
    let indented = refusal("let x = 1;\ncall(x);");
    assert!(indented.contains("white space") && indented.contains("src/b.rs:2"), "{indented}");
    world.write("src/b.rs", "a\na\na\n");
    assert!(refusal("a\na").contains("2 places"));
    assert_eq!(events(&world), [] as [Value; 0]);

    record(&world, &["--path", "src/b.rs", "--quote", "a\na", "--lines", "2"]).ok();
    assert_eq!(events(&world)[0]["range"]["endLine"], 3);
}

#[test]
fn a_step_that_would_mislead_is_refused() {
    let world = recording();
    for (options, cause) in [
        (&["--path", "src/b.rs", "--lines", "8-9"][..], "has 8 lines"),
        (&["--path", "src/b.rs", "--lines", "0"], "count from 1"),
        (&["--path", "src/b.rs", "--lines", "3-2"], "before"),
        (&["--path", "src/b.rs", "--quote", " \n"], "blank"),
        (&["--path", "src/none.rs"], "does not exist"),
        (&["--path", "../home/x"], "outside the workspace"),
        (&["--path", "src/b.rs", "--left", "git:nowhere:src/b.rs"], "revision"),
        (&["--type", "highlightRange"], "needs"),
        (&["--type", "say", "--path", "src/b.rs"], "shows no"),
        (&["--type", "sectionend"], "sectionEnd"),
    ] {
        let refusal = record(&world, options).fails(1);
        assert!(refusal.contains(cause), "{options:?}: {refusal}");
    }
    assert_eq!(events(&world), [] as [Value; 0]);
    assert!(world.ctl(&["record", "start", "../up"]).fails(1).contains("name"));
    record(&world, &[]).ok();
    assert!(world.ctl(&["record", "start", "demo"]).fails(1).contains("already"));
}

#[test]
fn subscribers_follow_along() {
    let world = recording();
    let mut socket = world.socket();
    socket.call("subscribe", json!({"workspace": world.dir}));
    for count in 1..=3 {
        record(&world, &["--path", "src/a.rs", "--lines", &count.to_string()]).ok();
        assert_eq!(socket.change(|change| change["info"]["steps"] == count)["name"], "demo");
    }
}

#[test]
fn every_step_shows_the_commit_that_the_agent_named() {
    let world = project();
    let commit = world.git(&["rev-parse", "HEAD"]);
    world.write("src/a.rs", numbered("new", 3));
    assert!(
        world.ctl(&["record", "start", "demo", "--commit", "nowhere"]).fails(1).contains("nowhere")
    );
    world.ctl(&["record", "start", "demo", "--commit", "HEAD"]).ok();
    for quote in ["old 2", "old 9"] {
        record(&world, &["--path", "src/a.rs", "--quote", quote]).ok();
    }
    world.commit("later");
    assert_eq!(highlighted(&world.resolve("demo", "e1")), "old 2");
    assert_eq!(highlighted(&world.resolve("demo", "e2")), "old 9");
    assert_ne!(world.resolve("demo", "e2")["confidence"], "suspect");
    assert!(world.read(".debrief/replay/demo/metadata.json").contains(&commit));
}

#[test]
fn a_step_goes_on_a_line_of_its_own_under_an_unused_id() {
    let world = project();
    world.write(&World::trace_path("demo"), r#"{"id":"e2","type":"say","title":"By hand"}"#);
    record(&world, &[]).ok();
    assert_eq!(events(&world)[1]["id"], "e3");
}
