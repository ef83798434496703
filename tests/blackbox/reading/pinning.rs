//! `pin` where it can ask: on a terminal, and in the player.

use serde_json::json;

use super::{commit_source, recorded};
use crate::support::terminal::{BLACK, Terminal};
use crate::support::{Ran, World, highlighted, numbered, step};

const PIN: &str = ".debrief/replay/walk/walk.pin.json";
const PAGE_DOWN: &str = "\x1b[6~";

/// In HEAD, `e1` is in place, `e2` is a line lower, and the lines of `e3` have changed.
fn with_moved_and_changed_lines() -> World {
    let steps = [("e1", 2, 3), ("e2", 20, 21), ("e3", 40, 90)];
    let world = recorded(&steps.map(|(id, first, last)| step(id, "a.txt", first, last)));
    let text = numbered("old", 100).replace("old 10\n", "old 10\nadded\n");
    commit_source(&world, &text.replace("old 6", "new 6"));
    world
}

fn pin(world: &World, options: &[&str]) -> Terminal {
    Terminal::run(&world.ctl_command(&[&["pin"], options].concat()), (200, 100), BLACK)
}

#[test]
fn says_what_moved_shows_what_it_would_publish_and_asks_once() {
    let world = with_moved_and_changed_lines();
    let mut terminal = pin(&world, &[]);
    terminal.shows(&["1 of 3 steps in place", "e2  Title e2", "a.txt:21-22", "e3  Title e3"]);
    terminal.shows(&["[y/N]"]);
    let asked = terminal.bytes();
    assert!((60..=69).all(|line| asked.contains(&format!("old {line}\r\n"))), "{asked}");
    assert!(!world.dir.join(PIN).exists());

    terminal.press("y\n").shows(&["3 steps", "are now: e2", "pin file: e3", "git add"]);
    assert!(terminal.ends().success());
    let output = terminal.bytes();
    let command = output[output.find("git add").unwrap()..].lines().next().unwrap();
    Ran::of(world.command("sh").args(["-c", command])).ok();
    world.git(&["commit", "-q", "-m", "Share the walk"]);
    let clone = world.cloned(&["--depth=1"]);
    assert_eq!(highlighted(&clone.resolve("walk", "e2")), "old 20\nold 21");
    assert!(highlighted(&clone.resolve("walk", "e3")).contains("old 65"));
}

#[test]
fn anything_but_yes_writes_nothing() {
    let world = with_moved_and_changed_lines();
    for answer in ["\n", "n\n", "yesterday\n", "\x04"] {
        let mut terminal = pin(&world, &[]);
        terminal.shows(&["[y/N]"]).press(answer).shows(&["Nothing was pinned."]);
        assert_eq!(terminal.ends().exit_code(), 1);
        assert!(!world.dir.join(PIN).exists());
    }
}

#[test]
fn a_yes_does_not_cover_what_changed_while_it_asked() {
    let world = with_moved_and_changed_lines();
    let mut terminal = pin(&world, &[]);
    terminal.shows(&["[y/N]"]);
    world.write("b.txt", "secret\n");
    world.append_step("walk", &step("e4", "b.txt", 1, 1));
    world.ctl(&["capture"]).ok();
    terminal.press("y\n").shows(&["error:"]);
    assert_eq!(terminal.ends().exit_code(), 1);
    assert!(!world.dir.join(PIN).exists());
}

#[test]
fn published_text_is_whole_and_cannot_act_on_the_terminal() {
    let world = recorded(&[]);
    world.write("a.txt", format!("\x1b[2Jhidden {} tail\n", "x".repeat(900)));
    super::record(&world, &[step("e1", "a.txt", 1, 1)]);
    commit_source(&world, "formatted\n");
    let terminal = pin(&world, &[]);
    terminal.shows(&["\\u{1b}[2Jhidden", "x tail", "[y/N]"]);
}

#[test]
fn lists_the_uncommitted_files_that_no_step_needs() {
    let world = with_moved_and_changed_lines();
    world.write("notes.txt", "one\n");
    world.git(&["add", "notes.txt"]);
    pin(&world, &[]).shows(&["no step needs them", "notes.txt", "[y/N]"]);
}

#[test]
fn asks_nothing_if_all_is_in_place_or_the_options_say_what_to_do() {
    assert!(pin(&recorded(&super::two_steps()), &[]).ends().success());
    let world = with_moved_and_changed_lines();
    for (options, code) in [
        (&["--json"][..], 1),
        (&["--follow"], 1),
        (&["--partial"], 0),
        (&["--follow", "--embed"], 0),
    ] {
        assert_eq!(pin(&world, options).ends().exit_code(), code, "{options:?}");
    }
}

#[test]
fn the_printed_command_stages_an_ignored_trace() {
    let world = recorded(&super::two_steps());
    world.write(".git/info/exclude", ".debrief/\n");
    let output = world.ctl(&["pin"]).ok();
    Ran::of(world.command("sh").args(["-c", output.lines().last().unwrap()])).ok();
    assert!(world.git(&["diff", "--cached", "--name-only"]).contains(PIN));
}

#[test]
fn the_player_takes_a_yes_only_once_all_the_text_has_been_shown() {
    let world = with_moved_and_changed_lines();
    let terminal = Terminal::run(&world.ctl_command(&["play", "walk"]), (80, 14), BLACK);
    terminal.shows(&["q quit"]).press("P").shows(&["e2  Title e2", "PgDn scroll"]);
    terminal.press("y").hides("e2  Title e2").press("n").hides("PgDn scroll");
    assert!(!world.dir.join(PIN).exists());
    terminal.press("P").press(&PAGE_DOWN.repeat(9)).shows(&["y/n"]).press("y");
    terminal.shows(&["Pinned walk", "pin file: e3"]);
    assert_eq!(world.json(&["list"])["traces"][0]["state"], json!("pinned"));
}
