//! How `debriefctl` behaves in pipes, terminals and scripts.

use std::io::Read;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::*;
use crate::support::Ran;

/// The bytes that a command sends to a terminal of 60 columns.
fn on_terminal(world: &World, arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut sealed = world.ctl_command(arguments);
    sealed.env("TERM", "xterm").envs(variables.iter().copied());
    let mut command = CommandBuilder::new(sealed.get_program());
    command.args(arguments);
    command.cwd(&world.dir);
    command.env_clear();
    sealed.get_envs().for_each(|(name, value)| command.env(name, value.unwrap()));
    let pty = native_pty_system().openpty(PtySize { cols: 60, ..PtySize::default() }).unwrap();
    let mut child = pty.slave.spawn_command(command).unwrap();
    drop(pty.slave);
    let mut text = String::new();
    pty.master.try_clone_reader().unwrap().read_to_string(&mut text).unwrap();
    child.wait().unwrap();
    text
}

#[test]
fn colour_is_for_terminals_without_no_color() {
    let world = captured();
    for command in [&["list"][..], &["show"], &["status"], &["show", "nothing"]] {
        assert_has(on_terminal(&world, command, &[]), "\x1b[");
        assert_lacks(on_terminal(&world, command, &[("NO_COLOR", "1")]), "\x1b");
        let piped = world.ctl(command);
        assert_lacks(piped.stdout + &piped.stderr, "\x1b");
    }
}

#[test]
fn prose_is_fitted_to_a_terminal_and_left_whole_in_a_pipe() {
    let world = watched();
    let long = "many words ".repeat(20) + "end";
    world.record("t", &[with(with(line("e1", 2), "narration", &*long), "title", &*long)]);
    for command in ["list", "show"] {
        assert_has(world.ctl(&[command]).ok(), &long);
        let screen = on_terminal(&world, &[command], &[("NO_COLOR", "1")]);
        assert!(screen.lines().all(|row| row.chars().count() <= 60), "{screen}");
    }
}

#[test]
fn control_characters_never_reach_a_terminal_raw() {
    let world = watched();
    let nasty = "x\x1b]0;title\x07\u{9b}2J\x7f\x08y";
    world.write(nasty, format!("{nasty}\n"));
    let risks = json!([{"category": nasty, "label": nasty}]);
    let step = with(with(step(nasty, nasty, 1, 1), "comment", nasty), "risks", risks);
    world.write(&format!(".debrief/replay/{nasty}/summary.md"), nasty);
    world.write(
        &format!(".debrief/replay/{nasty}/metadata.json"),
        json!({"agent": nasty}).to_string(),
    );
    world.record(nasty, &[step, super::step("e2", &format!("gone{nasty}"), 1, 1)]);
    let near = format!("{nasty}z");
    let commands = [
        &["list"][..],
        &["capture"],
        &["show"],
        &["show", "--json"],
        &["resolve", nasty, nasty],
        &["show", &near],
        &["show", nasty, &near],
        &["rm", nasty],
    ];
    for command in commands {
        let screen = on_terminal(&world, command, &[("NO_COLOR", "1")]).replace("\r\n", "");
        assert_has(&screen, "]0;title");
        assert!(!screen.contains(char::is_control), "{command:?} printed {screen:?}");
    }
}

#[test]
fn a_closed_stdout_is_no_failure() {
    let world = captured();
    for command in [&["list"][..], &["show"], &["show", "--json"], &["daemon", "logs"], &["--help"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(world.ctl_command(command).stdout(writer));
        assert_eq!((ran.code, &*ran.stderr), (0, ""), "{command:?}");
    }
}

#[test]
fn an_unknown_name_suggests_the_nearest() {
    let world = watched();
    world.record("login-fix", &[line("guard", 2)]);
    let cases = [
        (&["show", "logn-fix"][..], 1, "login-fix"),
        (&["rm", "login"], 1, "login-fix"),
        (&["show", "login-fix", "gaurd"], 1, "guard"),
        (&["config", "get", "gc.keepdays"], 1, "gc.keepDays"),
        (&["lsit"], 2, "list"),
    ];
    for (command, code, nearest) in cases {
        assert_has(world.ctl(command).fails(code), nearest);
    }
}

#[test]
fn under_json_a_failure_is_json_too() {
    let ran = captured().ctl(&["resolve", "t", "e9", "--json"]);
    assert_eq!(ran.stdout.parse::<Value>().unwrap()["error"]["kind"], "notFound");
    assert_has(ran.fails(1), "error: ");
}

#[test]
fn dash_c_runs_as_if_in_that_folder() {
    let outside = captured().at("..");
    assert_eq!(
        verdict(&outside.json(&["-C", "project/src", "resolve", "t", "e1"])),
        "exact: old 2"
    );
    assert_has(outside.ctl(&["-C", "nowhere", "list"]).fails(1), "nowhere");
}

#[test]
fn each_command_is_described_alike_in_the_list_and_in_its_own_help() {
    let world = World::plain();
    let page = world.ctl(&["--help"]).ok();
    let listed = page.split("\nOptions:").next().unwrap().lines();
    let listed: Vec<_> = listed.filter(|line| line.starts_with("  ")).collect();
    assert!(listed[0].starts_with("  init ") && listed[1].starts_with("  review "), "{page}");
    for line in listed {
        let (name, about) = line.trim().split_once(' ').unwrap();
        assert!(world.ctl(&[name, "--help"]).ok().starts_with(about.trim()), "{name}");
    }
}
