//! `debriefctl review` in a terminal: what it shows, and what has been read.

use rustix::process::Signal;
use serde_json::json;
use vt100::Color;

use super::{record, recorded};
use crate::support::terminal::{BLACK, Terminal, find};
use crate::support::{World, numbered, step};

/// `a.txt`, with these of its 100 lines changed from `old` to `new`.
pub(super) fn changed(lines: &[u32]) -> String {
    let word = |line| if lines.contains(&line) { "new" } else { "old" };
    (1..=100).map(|line| format!("{} {line}\n", word(line))).collect()
}

/// A repository in which these lines of `a.txt` have changed since it was committed.
pub(super) fn edited(lines: &[u32]) -> World {
    let world = World::repo();
    world.write("a.txt", changed(&[]));
    world.commit("Add a.txt");
    world.watch();
    world.write("a.txt", changed(lines));
    world
}

/// Lines 10 and 50 have changed, and a step explains the first.
pub(super) fn half_explained() -> World {
    let world = edited(&[10, 50]);
    record(&world, &[step("e1", "a.txt", 9, 11)]);
    world
}

pub(super) fn review(world: &World, options: &[&str]) -> Terminal {
    let command = world.ctl_command(&[&["review"], options].concat());
    let terminal = Terminal::run(&command, (120, 40), BLACK);
    terminal.shows(&["q quit"]);
    terminal
}

/// The changed lines that are unread, as another client is told them.
fn unread(world: &World) -> Vec<String> {
    let patch = world.ctl(&["review"]).stdout;
    let lines = patch.lines().filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
    lines.filter(|line| line.starts_with(['+', '-'])).map(str::to_owned).collect()
}

#[test]
fn a_step_marks_its_changes_and_the_rest_follows_it() {
    let world = half_explained();
    let terminal = review(&world, &[]);
    terminal.shows(&["0% read", "50% explained", "About e1.", "Not explained"]);
    terminal.shows(&["   9 ▌ old 9", "-    ▌ old 10", "+ 10 ▌ new 10", "  11 ▌ old 11"]);
    terminal.press("n").shows(&[
        "file 1/1",
        "50 - old 50",
        "50 + new 50",
        "Explained in “Title e1”",
    ]);
    terminal.hides("new 10").press("n").shows(&["4 lines unread"]);
    terminal.press("f").shows(&["Files", "10 + new 10", "50 + new 50"]);
}

#[test]
fn marking_goes_on_to_what_is_unread_and_can_be_undone() {
    let world = half_explained();
    let terminal = review(&world, &[]);
    terminal.press("m").shows(&["50% read", "file 1/1"]);
    assert_eq!(unread(&world), ["-old 50", "+new 50"]);
    terminal.press("m").shows(&["100% read", "Everything is read", "✓ read", "50 + new 50"]);
    assert!(unread(&world).is_empty());
    terminal.press("U").shows(&["50% read", "● unread"]);
    assert_eq!(unread(&world), ["-old 50", "+new 50"]);
    terminal.press("gm").shows(&[" 0% read", "Marked as unread"]);
    assert_eq!(unread(&world).len(), 4);
}

#[test]
fn marks_one_hunk_or_a_file_without_a_trace() {
    let world = edited(&[10, 50, 90]);
    world.write("b.bin", b"\0\x01");
    let terminal = review(&world, &[]);
    terminal.shows(&["0% explained", "file 1/2", "10 + new 10"]).press("um").shows(&["28% read"]);
    assert_eq!(unread(&world), ["-old 10", "+new 10", "-old 90", "+new 90"]);
    terminal.press("M").shows(&["file 2/2", "binary"]).press("m").shows(&["100% read"]);
    assert_eq!(world.json(&["review"])["files"], json!([]));
    review(&world, &[]).shows(&["Everything is read"]).press("A").shows(&["✓ read", "new 10"]);
}

#[test]
fn holds_still_and_then_shows_only_what_is_new() {
    let world = edited(&[10]);
    let terminal = review(&world, &[]);
    world.write("a.txt", changed(&[10, 70]).replace("new 10", "fixed 10"));
    terminal.shows(&["R shows the newer changes", "10 + new 10"]);
    terminal.press("m").shows(&["100% read", "10 + new 10"]);
    terminal.press("R").shows(&["10 - new 10", "10 + fixed 10", "70 + new 70"]).hides("newer");

    // Undoing a mark of this round leaves the last round's in place.
    terminal.press("m").shows(&["✓ read"]).press("U").shows(&["undone"]);
    assert_eq!(unread(&world), ["-new 10", "+fixed 10", "-old 70", "+new 70"]);
}

#[test]
fn a_step_shows_only_what_is_new_in_it() {
    let world = edited(&[9, 10]);
    record(&world, &[step("e1", "a.txt", 9, 11)]);
    let terminal = review(&world, &[]);
    terminal.press("m").shows(&["100% read"]);
    world.ctl(&["review", "comment", "Made before that"]).ok();
    terminal.shows(&["1 draft"]);
    world.write("a.txt", changed(&[9, 10]).replace("new 10", "fixed 10"));
    world.ctl(&["record", "step", "walk", "--replace", "e1", "--lines", "9-11"]).ok();
    world.ctl(&["review", "comment", "Made after that"]).ok();
    terminal.shows(&["2 drafts", "R shows the newer changes", "+ 10 ▌ new 10"]);
    terminal.press("R").shows(&["   9 ▌ new 9", "-    ▌ new 10", "+ 10 ▌ fixed 10", "● unread"]);
}

#[test]
fn marks_made_elsewhere_appear_even_after_a_restart() {
    let world = edited(&[10]);
    let terminal = review(&world, &[]);
    world.signal(Signal::KILL);
    world.ctl(&["review"]).ok();
    world.ctl(&["review", "mark"]).ok();
    terminal.shows(&["100% read", "✓ read", "10 + new 10"]);
    world.ctl(&["review", "unmark"]).ok();
    terminal.shows(&[" 0% read", "● unread"]);
}

#[test]
fn a_step_that_is_written_meanwhile_takes_nothing_off_the_screen() {
    let world = half_explained();
    let terminal = review(&world, &[]);
    terminal.press("n").shows(&["50 + new 50"]);
    world.append_step("walk", &step("e2", "a.txt", 50, 50));
    terminal.shows(&["100% explained", "1 new step", "file 1/1", "50 + new 50"]);
}

#[test]
fn shows_more_context_on_request() {
    let world = edited(&[50]);
    let terminal = review(&world, &[]);
    terminal.shows(&["46 unchanged lines", "47   old 47", "53   old 53", "47 unchanged lines"]);
    terminal.press("x").shows(&["36 unchanged lines", "37   old 37", "63   old 63"]);
    terminal.press("k\r").shows(&["  1   old 1", "16 unchanged lines", "27   old 27"]);
    terminal.press("X").shows(&["20   old 20"]).hides("unchanged");
}

#[test]
fn noise_starts_folded_and_is_still_counted() {
    let world = edited(&[]);
    world.write("Cargo.lock", numbered("locked", 8));
    world.write("a.txt", changed(&[90]).replace("old 10\n", "  old 10\n"));
    let terminal = review(&world, &[]);
    terminal.shows(&["Cargo.lock", "+8 -0", "Enter shows it"]).hides("locked 1");
    terminal.press("\r").shows(&["1 + locked 1"]);
    terminal.press("n").shows(&["White space only", "90 + new 90"]).hides("old 10");
    terminal.press("\r").shows(&["10 +   old 10"]);
}

#[test]
fn changed_words_stand_out_in_steps_and_in_files() {
    let world = edited(&[]);
    world.write("b.txt", "\t名 keeps one word\n");
    world.commit("Add b.txt");
    world.write("b.txt", "\t名 keeps two word\n");
    record(&world, &[step("e1", "b.txt", 1, 1)]);
    let terminal = review(&world, &["--since", "HEAD"]);
    for (key, place) in [("", "1/1"), ("f", "file 1/1")] {
        terminal.press(key).shows(&[place]).until("one word to stand out", |screen| {
            let Some((row, _)) = find(screen, "keeps two") else { return false };
            let cells = (0..120).filter_map(|column| screen.cell(row, column));
            let stressed = cells.filter(|cell| cell.bgcolor() == Color::Idx(28));
            stressed.map(|cell| cell.contents().to_owned()).collect::<String>() == "two"
        });
    }
}

#[test]
fn renames_modes_and_deletions_are_listed_even_if_steps_explain_every_line() {
    let world = edited(&[10]);
    world.write("gone.txt", "last words\n");
    world.git(&["add", "gone.txt"]);
    world.git(&["commit", "-q", "-m", "Add gone.txt"]);
    world.git(&["rm", "-q", "gone.txt"]);
    world.git(&["mv", "a.txt", "b.txt"]);
    record(&world, &[step("e1", "b.txt", 10, 10)]);
    let terminal = review(&world, &["--since", "HEAD"]);
    terminal.press("n").shows(&["renamed", "It was named a.txt."]);
    terminal.press("n").shows(&["deleted", "1 - last words"]);
}

#[test]
fn searches_steps_and_files_and_opens_folds() {
    let world = half_explained();
    world.write("yarn.lock", "a Needle\n");
    world.write("z.txt", format!("{}needle\n", numbered("hay", 200)));
    let terminal = review(&world, &[]);
    terminal.press("/needle\r").shows(&["›  1 + a Needle", "file 2/3"]);
    terminal.press("n").shows(&["›201 + needle"]).press("N").shows(&["a Needle"]);
    terminal.press("/About e1\r").shows(&["Snapshot · exact"]);
    terminal.press("/NEEDLE\r").shows(&["Not found: NEEDLE"]).press("n").shows(&["file 1/3"]);
}

#[test]
fn chooses_a_turn() {
    let world = edited(&[]);
    for (prompt, lines) in [("First task", &[10][..]), ("Second task", &[10, 50])] {
        world.ctl(&["checkpoint", "--start", "--prompt", prompt]).ok();
        world.write("a.txt", changed(lines));
        world.ctl(&["checkpoint"]).ok();
    }
    let terminal = review(&world, &[]);
    terminal.shows(&["new 10", "new 50"]).press("T").shows(&["First task", "Second task"]);
    terminal.press("j\r").hides("new 10").shows(&["Turn 2", "new 50"]);
    terminal.press("m").shows(&["100% read"]).press("Tg\r").shows(&["new 10"]).hides("new 50");
}

#[test]
fn play_shows_the_change_that_a_trace_was_written_for() {
    let world = edited(&[10, 50]);
    world.ctl(&["record", "start", "walk"]).ok();
    world.ctl(&["record", "step", "walk", "--file", "a.txt", "--quote", "new 10"]).ok();
    world.ctl(&["record", "end", "walk"]).ok();
    world.commit("Share it");
    world.write("a.txt", "rewritten\n");
    world.commit("Rewrite it");
    let terminal = Terminal::ctl(&world, &["play", "walk"]);
    terminal.shows(&["50% explained", "-    ▌ old 10", "+ 10 ▌ new 10"]);
    terminal.press("n").shows(&["50 - old 50", "50 + new 50"]).hides("rewritten");
}

#[test]
fn opens_the_line_at_the_cursor_in_an_editor() {
    let world = edited(&[50]);
    world.write("../editor", r#"echo "$@"; read -r typed"#);
    let mut command = world.ctl_command(&["review"]);
    let terminal = Terminal::run(command.env("EDITOR", "sh ../editor"), (120, 24), BLACK);
    terminal
        .shows(&["new 50"])
        .press("jjjje")
        .shows(&[&format!("+50 {}/a.txt", world.dir.display())]);
}

#[test]
fn no_key_fails_with_nothing_to_review_or_no_room() {
    let keys = "nphgG][JKzjkumMU\rxXvcx\rCy\rrDsxRAAffTxdwPx/a\rnNiq?x";
    for world in [recorded(&[]), half_explained()] {
        for size in [(1, 1), (14, 5), (80, 24)] {
            let mut terminal = review(&world, &[]);
            terminal.resize(size.0, size.1).press(keys).resize(80, 24).press("\x03");
            assert!(terminal.ends().success(), "{}", terminal.bytes());
        }
    }
}

#[test]
fn names_and_lines_reach_the_terminal_as_text() {
    let world = edited(&[]);
    world.write("\x1b]0;name\x07.txt", "\u{feff}one \x1b]0;line\x07\r\ntwo\r\n");
    let terminal = review(&world, &[]);
    terminal
        .shows(&[r"one \u{1b}]0;line", "2 + two"])
        .hides(r"\r")
        .press("c")
        .shows(&["Enter saves"]);
    assert!(!terminal.bytes().contains("\x1b]0;"));
}

#[test]
fn refuses_a_base_that_does_not_exist_before_it_takes_the_terminal() {
    let world = edited(&[10]);
    let mut terminal = Terminal::ctl(&world, &["review", "--since", "nowhere"]);
    terminal.shows(&["error:", "nowhere"]);
    assert_eq!(terminal.ends().exit_code(), 1);
}
