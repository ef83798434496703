//! What `debriefctl` answers to its completion scripts.

use crate::support::{Ran, World, numbered, step};

fn ask(world: &World, shell: &str, arguments: &[&str]) -> Vec<String> {
    let answer = Ran::of(world.ctl_command(arguments).env("DEBRIEF_COMPLETE", shell)).ok();
    answer.lines().map(str::to_owned).collect()
}

/// The candidates for a line, sorted and without their descriptions.
fn complete(world: &World, line: &str) -> Vec<String> {
    let lines = ask(world, "fish", &[&format!("debriefctl {line}")]);
    let mut values: Vec<_> =
        lines.iter().map(|line| line.split_once('\t').unwrap().0.to_owned()).collect();
    values.sort();
    values
}

fn with_traces(names: &[&str]) -> World {
    let world = World::repo();
    world.write("src/a.rs", numbered("a", 5));
    for name in names {
        world.write_trace(name, &[step(&format!("{name}-1"), "src/a.rs", 1, 2)]);
    }
    world
}

#[test]
fn commands_flags_and_settings_are_completed() {
    let world = World::repo();
    assert_eq!(complete(&world, "serv"), ["service"]);
    assert_eq!(complete(&world, "service "), ["help", "install", "uninstall"]);
    assert_eq!(complete(&world, "resolve a b --mo"), ["--mode"]);
    assert_eq!(complete(&world, "resolve a b --mode "), ["authored", "workspace"]);
    assert_eq!(complete(&world, "config set replay.en"), ["replay.enabled"]);
}

#[test]
fn traces_and_their_steps_are_completed() {
    let world = with_traces(&["auth", "billing"]);
    assert_eq!(complete(&world, "show "), ["auth", "billing"]);
    assert_eq!(complete(&world, "rm b"), ["billing"]);
    assert_eq!(complete(&world, "resolve auth "), ["auth-1"]);
    assert_eq!(complete(&world, "show --json 'billing' "), ["billing-1"]);
    assert_eq!(complete(&world.at("src"), "capture a"), ["auth"]);
    assert_eq!(complete(&world.at(".."), "-C project show a"), ["auth"]);
    assert_eq!(complete(&world.at(".."), "show -C ~/../project auth "), ["auth-1"]);
    assert_eq!(ask(&world, "zsh", &["debriefctl show a"]), ["auth:Title auth-1"]);
}

#[test]
fn what_is_offered_names_one_thing() {
    let world = with_traces(&["auth", "-rf"]);
    let twice = step("e1", "src/a.rs", 1, 2);
    world.write(".debrief/auth.jsonl", format!("{twice}\n{twice}\n"));
    let paths = [".debrief/auth.jsonl", &World::trace_path("-rf"), &World::trace_path("auth")];
    assert_eq!(complete(&world, "show "), paths);
    assert_eq!(complete(&world, "show .debrief/auth.jsonl "), ["@1", "@2"]);
    for trace in complete(&world.at("src"), "show ") {
        world.at("src").ctl(&["show", &trace]).ok();
    }
}

#[test]
fn bash_gets_names_ready_to_insert() {
    let world = with_traces(&["my trace", "x$(date)", "fix:login", "bell\u{7}"]);
    let bash = |line: &str, word| ask(&world, "bash", &[&format!("debriefctl show {line}"), word]);
    assert_eq!(bash("my", "my"), [r"my\ trace"]);
    assert_eq!(bash(r"my\ t", r"my\ t"), [r"my\ trace"]);
    assert_eq!(bash("'my t", "my t"), ["my trace"]);
    assert_eq!(bash("fix:l", "l"), ["login"]);
    assert_eq!(bash("x", "x"), [r"x\$\(date\)"]);
    assert!(bash("\"x", "x").is_empty());
    assert!(bash("bell", "bell").is_empty());
}

#[test]
fn a_folder_without_traces_starts_no_daemon() {
    let world = World::repo();
    assert!(complete(&world, "show ").is_empty());
    assert!(complete(&world, "-C /").is_empty());
    world.ctl(&["daemon", "status"]).fails(3);
}
