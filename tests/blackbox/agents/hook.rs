//! `hook`, on payloads in each agent's documented form.

use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{assert_exact, feedback, hook, piped, project};
use crate::support::{Ran, World, eventually, numbered, step};

const CONTEXT: &str = "/hookSpecificOutput/additionalContext";

fn session(world: &World, id: &str) -> Value {
    json!({"session_id": id, "cwd": world.dir, "transcript_path": null, "stop_hook_active": false})
}

fn with(mut payload: Value, more: Value) -> Value {
    payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    payload
}

#[test]
fn session_start_makes_the_first_trace_exact() {
    let world = World::repo();
    assert_eq!(hook(&world, "claude", "session-start", &session(&world, "s1")), json!({}));
    world.write("a.rs", numbered("old", 3));
    world.write_trace("first", &[step("e1", "a.rs", 2, 3)]);
    feedback(&world, "first");
    world.write("a.rs", numbered("new", 3));
    assert_exact(&world, "first", "e1", "old 2\nold 3");
}

#[test]
fn each_agent_hears_of_a_bad_range_in_its_own_form() {
    let world = project();
    let (cwd, base) = (&world.dir, session(&world, "s1"));
    let relative = |number: usize| World::trace_path(&format!("t{number}"));
    let path = |number| cwd.join(relative(number));
    let tool =
        |name: &str, input| with(base.clone(), json!({"tool_name": name, "tool_input": input}));
    let cursor = |number| {
        json!({"conversation_id": "c", "cursor_version": "2.4", "workspace_roots": [cwd],
            "hook_event_name": "postToolUse", "tool_name": "Write", "tool_input": {"file_path": path(number)}})
    };
    let patch = format!("*** Begin Patch\n*** Add File: {}\n+{{}}\n*** End Patch", relative(1));
    let cases = [
        ("claude", tool("Edit", json!({"file_path": path(0)})), CONTEXT),
        ("codex", tool("apply_patch", json!({"command": patch})), CONTEXT),
        ("gemini", tool("write_file", json!({"file_path": relative(2)})), CONTEXT),
        ("cursor", cursor(3), "/additional_context"),
        // Cursor also runs the hooks in Claude Code's settings.
        ("claude", cursor(4), "/additional_context"),
        (
            "copilot",
            json!({"sessionId": "p", "timestamp": 1, "cwd": cwd, "toolName": "create",
                "toolArgs": json!({"path": path(5)}).to_string()}),
            "/additionalContext",
        ),
        (
            "copilot",
            json!({"sessionId": "v", "hookEventName": "PostToolUse", "cwd": cwd,
                "tool_name": "create_file", "tool_input": {"filePath": path(6)}}),
            CONTEXT,
        ),
        ("claude", tool("Bash", json!({"command": format!("cat > {} <<E", relative(7))})), CONTEXT),
        (
            "cursor",
            with(
                cursor(8),
                json!({"tool_name": "ApplyPatch", "tool_input": patch.replace("t1", "t8")}),
            ),
            "/additional_context",
        ),
    ];
    for (number, (agent, payload, place)) in cases.into_iter().enumerate() {
        let steps = [step("e1", "src/a.rs", 3, 4), step("e2", "src/a.rs", 9, 12)];
        world.write_trace(&format!("t{number}"), &steps);
        let answer = hook(&world, agent, "after-write", &payload);
        let text = answer.pointer(place).and_then(Value::as_str).unwrap_or_default();
        assert!(text.contains(&relative(number)), "case {number}: {answer}");
        assert!(text.contains("e1 src/a.rs:3 | old 3") && text.contains("- e2: "), "{text}");
        assert_eq!(hook(&world, agent, "after-write", &payload), json!({}), "case {number}");
    }
}

#[test]
fn feedback_names_each_fault_once_and_then_only_what_is_new() {
    let world = project();
    let steps = [step("e1", "src/a.rs", 1, 2), step("e2", "src/gone.rs", 1, 1)];
    world.tick();
    world.write(&World::trace_path("demo"), format!("{}\n{{oops}}\n{}\n", steps[0], steps[1]));
    let text = feedback(&world, "demo");
    assert!(text.contains("- line 2: bad JSON") && text.contains("does not exist"), "{text}");

    world.append_step("demo", &step("e3", "src/a.rs", 7, 7));
    let text = feedback(&world, "demo");
    assert!(text.contains("e3 src/a.rs:7 | old 7"), "{text}");
    assert!(["e1", "e2", "JSON"].iter().all(|old| !text.contains(old)), "{text}");
    world.ctl(&["daemon", "stop"]).ok();
    assert_eq!(feedback(&world, "demo"), "");
}

#[test]
fn feedback_on_a_huge_trace_fits_what_agents_accept() {
    let world = project();
    world.write("wide.rs", format!("{}\n", "é".repeat(200)).repeat(60));
    let steps: Vec<_> =
        (1..120).map(|line| step(&format!("e{line}"), "wide.rs", line, line)).collect();
    world.write_trace("demo", &steps);
    let text = feedback(&world, "demo");
    assert!(
        text.len() < 8000 && text.contains("e1 wide.rs:1 | é") && text.contains("- e61: "),
        "{text}"
    );
    assert!(text.contains("more"), "{text}");
}

#[test]
fn turn_end_sends_an_agent_back_only_for_a_fault_that_it_has_not_heard_of() {
    let cursor = json!({"cursor_version": "2.4", "status": "completed", "loop_count": 0});
    for (agent, more, decision, place) in [
        ("claude", json!({}), json!("block"), "reason"),
        ("codex", json!({}), json!("block"), "reason"),
        ("gemini", json!({}), json!("deny"), "reason"),
        ("copilot", json!({}), json!("block"), "reason"),
        ("cursor", cursor, Value::Null, "followup_message"),
    ] {
        let world = project();
        let payload = with(session(&world, "s1"), more);
        let end = |payload: &Value| hook(&world, agent, "turn-end", payload);
        hook(&world, agent, "session-start", &payload);
        world.write_trace("good", &[step("e1", "src/a.rs", 1, 2)]);
        assert_eq!(end(&payload), json!({}));

        world.write_trace("bad", &[step("e1", "src/a.rs", 40, 41)]);
        assert_eq!(end(&with(payload.clone(), json!({"stop_hook_active": true}))), json!({}));
        let answer = end(&payload);
        assert_eq!(answer["decision"], decision);
        assert!(answer[place].as_str().unwrap().contains("bad.jsonl"), "{answer}");
        assert_eq!(end(&payload), json!({}));
    }
}

#[test]
fn an_agent_is_not_held_to_the_traces_of_others() {
    let world = project();
    world.write_trace("older", &[step("e1", "src/a.rs", 40, 41)]);
    world.git(&["switch", "-q", "-c", "theirs"]);
    world.write_trace("committed", &[step("e1", "src/a.rs", 50, 51)]);
    world.git(&["add", &World::trace_path("committed")]);
    world.git(&["commit", "-q", "-m", "theirs"]);
    world.git(&["switch", "-q", "main"]);
    world.tick();

    let mine = session(&world, "mine");
    hook(&world, "claude", "session-start", &mine);
    world.git(&["switch", "-q", "theirs"]);
    world.write_trace("beside", &[step("e1", "src/a.rs", 60, 61)]);
    let write =
        json!({"tool_name": "Write", "tool_input": {"file_path": World::trace_path("beside")}});
    hook(&world, "codex", "after-write", &with(session(&world, "other"), write));
    assert_eq!(hook(&world, "claude", "turn-end", &mine), json!({}));
}

#[test]
fn a_trace_in_a_nested_worktree_shows_that_worktree() {
    let world = project();
    world.git(&["worktree", "add", "-q", "trees/one"]);
    let nested = world.at("trees/one");
    nested.write("src/a.rs", numbered("nested", 3));
    nested.write_trace("demo", &[step("e1", "src/a.rs", 2, 2)]);
    let file = nested.dir.join(World::trace_path("demo"));
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": file}});
    let answer = hook(&world, "claude", "after-write", &with(session(&world, "s1"), write));
    assert!(answer.to_string().contains("src/a.rs:2 | nested 2"), "{answer}");
    nested.write("src/a.rs", "later\n");
    assert_exact(&nested, "demo", "e1", "nested 2");
}

#[test]
fn a_write_that_is_no_trace_needs_no_daemon() {
    let world = World::repo();
    let trace = World::trace_path("demo");
    for (name, input) in [
        ("Write", json!({"file_path": "src/a.rs", "content": "x"})),
        ("Write", json!({"file_path": "README.md", "content": trace})),
        ("read_file", json!({"filePath": trace})),
    ] {
        let payload = with(session(&world, "s1"), json!({"tool_name": name, "tool_input": input}));
        assert_eq!(hook(&world, "claude", "after-write", &payload), json!({}));
    }
    assert!(!world.state().exists());
}

#[test]
fn bad_arguments_and_payloads_end_in_silence() {
    let world = project();
    for arguments in [
        &["hook"][..],
        &["hook", "claude"],
        &["hook", "no body", "turn-end"],
        &["hook", "claude", "never", "--what"],
        &["-C", "/no/such/folder", "--json", "hook", "claude", "turn-end"],
    ] {
        assert_eq!(piped(&world, arguments, "{}").ok(), "{}\n");
    }
    let deep = "[".repeat(100_000);
    for event in ["session-start", "after-write", "turn-end", "session-end"] {
        for payload in [&b""[..], b"null", b"{\"cwd\": 7", b"\xff.debrief.jsonl", deep.as_bytes()] {
            assert_eq!(piped(&world, &["hook", "gemini", event], payload).ok(), "{}\n");
        }
    }
}

#[test]
fn neither_a_hung_daemon_nor_an_open_input_holds_the_agent() {
    let world = project();
    world.signal(Signal::STOP);
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2)]);
    // Whichever limit is met first, the agent learns that the capture is in doubt.
    assert!(feedback(&world, "demo").contains("answer"));
    assert_eq!(hook(&world, "codex", "session-end", &session(&world, "s1")), json!({}));

    let mut command = world.ctl_command(&["hook", "codex", "session-end"]);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let _open = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_agent_is_told_when_its_trace_could_not_be_captured() {
    let world = World::repo();
    std::fs::write(world.state(), "not a folder").unwrap();
    world.write_trace("demo", &[step("e1", "a.rs", 1, 1)]);
    assert!(feedback(&world, "demo").contains("could not save"));
    assert_eq!(Ran::of(&mut world.ctl_command(&["hook", "claude", "turn-end"])).ok(), "{}\n");
}

#[test]
fn a_trace_keeps_the_session_that_wrote_most_of_it() {
    let world = project();
    let author = || {
        let trace = json!({"workspace": world.dir, "trace": "demo"});
        let session = world.socket().call("trace.get", trace)["session"].take();
        json!([session["agent"], session["id"], session["transcript"], session["witnessed"]])
    };
    let first = with(session(&world, "first"), json!({"transcript_path": "/chats/1.jsonl"}));
    hook(&world, "codex", "session-start", &first);
    world.write_trace("demo", &[step("e1", "src/a.rs", 1, 2), step("e2", "src/a.rs", 3, 4)]);
    hook(&world, "codex", "session-end", &first);
    eventually("the session is recorded", || author()[0].as_str().map(drop));
    world.append_step("demo", &step("e3", "src/a.rs", 5, 6));
    feedback(&world, "demo");
    world.ctl(&["daemon", "stop"]).ok();
    assert_eq!(author(), json!(["codex", "first", "/chats/1.jsonl", false]));

    world.write_trace("demo", &[step("anew", "src/a.rs", 7, 8)]);
    feedback(&world, "demo");
    assert_eq!(author(), json!(["claude", "s1", null, true]));
}

#[test]
fn a_write_that_follows_unseen_steps_proves_nothing_of_them() {
    let world = World::repo();
    world.write("a.rs", numbered("old", 3));
    world.write_trace("demo", &[step("e1", "a.rs", 1, 1)]);
    world.tick();
    world.write("a.rs", numbered("new", 3));
    world.append_step("demo", &step("e2", "a.rs", 2, 2));
    assert!(feedback(&world, "demo").contains("- e1: "));
    assert_eq!(world.resolve("demo", "e1")["confidence"], "suspect");
}

#[test]
fn a_payload_that_is_larger_than_its_pipe_is_read_whole() {
    let world = project();
    world.write_trace("demo", &[step("e1", "src/a.rs", 3, 4)]);
    let input = json!({"content": "x".repeat(4 << 20), "file_path": World::trace_path("demo")});
    let mut command = world.ctl_command(&["hook", "claude", "after-write"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let payload = json!({"tool_name": "Write", "tool_input": input}).to_string();
    child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    let answer = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(answer.contains("e1 src/a.rs:3 | old 3"), "{answer}");
}

#[test]
fn vs_code_hears_of_a_trace_that_it_saves_after_its_hook_has_begun() {
    let world = project();
    let path = World::trace_path("late");
    world.write(&path, "");
    let payload = json!({"sessionId": "v", "hookEventName": "PostToolUse", "cwd": world.dir,
        "tool_name": "create_file", "tool_input": {"filePath": world.dir.join(&path)}});
    let answer = std::thread::scope(|scope| {
        let running = scope.spawn(|| hook(&world, "copilot", "after-write", &payload));
        std::thread::sleep(std::time::Duration::from_millis(200));
        world.write_trace("late", &[step("e1", "src/a.rs", 3, 4)]);
        running.join().unwrap()
    });
    assert!(answer.to_string().contains("e1 src/a.rs:3 | old 3"), "{answer}");
}

#[test]
fn any_other_agent_has_turns_and_is_told_only_when_it_asks() {
    let world = project();
    let files = world.json(&["init", "--agent", "other"])["files"].to_string();
    assert!(files.contains("SKILL.md") && !files.contains("hooks"), "{files}");
    let deaf = with(session(&world, "s1"), json!({"prompt": "Rename it"}));
    let listening = with(deaf.clone(), json!({"takes_feedback": true}));
    assert_eq!(hook(&world, "aider", "turn-start", &deaf), json!({}));
    world.write("src/a.rs", numbered("new", 10));
    world.write_trace("t", &[step("e1", "src/a.rs", 40, 41)]);
    world.ctl(&["review", "comment", "src/a.rs:1", "Why?"]).ok();
    world.ctl(&["review", "send"]).ok();
    assert_eq!(hook(&world, "aider", "turn-end", &deaf), json!({}));
    let turn = &world.json(&["turns"])["turns"][0];
    assert_eq!((&turn["agent"], &turn["prompt"]), (&json!("aider"), &json!("Rename it")));

    let answer = hook(&world, "aider", "turn-end", &listening);
    let text = answer["feedback"].as_str().unwrap();
    assert!(text.contains("- e1: ") && text.contains("User: Why?"), "{text}");
    assert!(world.ctl(&["doctor"]).stdout.contains("aider last ran its hooks here"));
}
