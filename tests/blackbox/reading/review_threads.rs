//! Commenting, answering and sending in the player.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::review::{changed, edited, half_explained, review};
use super::{record, recorded, two_steps};
use crate::support::terminal::{Terminal, find};
use crate::support::{World, step};

fn threads(world: &World) -> Vec<Value> {
    world.json(&["comments", "--all"])["comments"].as_array().unwrap().clone()
}

/// The lines of the thread that starts with this text.
fn lines_of(world: &World, text: &str) -> Value {
    let thread = threads(world).into_iter().find(|thread| thread["text"] == text);
    thread.unwrap()["code"]["lines"].take()
}

fn answer(world: &World, options: &[&str]) {
    let thread = world.json(&["review", "wait", "--timeout", "10"])["comments"][0]["thread"].take();
    world.ctl(&[&["review", "reply", thread.as_str().unwrap()], options].concat()).ok();
}

#[test]
fn a_round_goes_from_a_draft_to_the_answer_beside_the_fix() {
    let world = edited(&[50]);
    let terminal = review(&world, &[]);
    terminal.press("jjjjjvjcToo short").shows(&["Comment on a.txt:50-51"]).press("\r");
    terminal.shows(&["1 draft", "✎ draft", "Comment: Too short"]).until(
        "it under its lines",
        |screen| {
            let rows = ["old 51", "Comment: Too", "old 52"].map(|text| find(screen, text));
            rows.is_sorted()
        },
    );
    assert_eq!(lines_of(&world, "Too short"), json!(["new 50", "old 51"]));
    terminal.press("ms").shows(&["1 comment to send"]).press("\r").shows(&["✎ queued"]);
    world.write("a.txt", changed(&[50]).replace("new 50", "longer 50"));
    answer(&world, &["Made it longer"]);
    terminal.shows(&["✎ answered", "Agent: Made it longer", "50 + new 50", "R shows the newer"]);

    terminal.press("R").shows(&["50 + longer 50", "on earlier code", "Agent: Made it longer"]);
    terminal.press("G").shows(&["thread 1/1", "Then", "50 - new 50", "Now", "50 + longer 50"]);
    terminal.press("rLonger still\r").shows(&["Comment: Too short", "Reviewer: Longer still"]);
    terminal.press("s\r").shows(&["queued"]).hides("draft");
    assert_eq!(threads(&world)[0]["messages"].as_array().unwrap().len(), 3);
    terminal.press("D").shows(&["✎ done"]).press("sa").shows(&["approved"]);
    assert_eq!(world.json(&["review", "wait", "--timeout", "10"])["verdict"], "approved");
}

#[test]
fn an_answer_that_closed_its_thread_is_seen_in_the_next_round() {
    let world = edited(&[50]);
    let terminal = review(&world, &[]);
    terminal.press("CWhy?\rs\r").shows(&["queued"]);
    answer(&world, &["Because.", "--done"]);
    review(&world, &[]).press("m").shows(&["✎ done · the review", "Agent: Because."]);
}

#[test]
fn comments_go_on_a_step_its_lines_removed_lines_and_a_file() {
    let world = half_explained();
    let terminal = review(&world, &[]);
    terminal.press("cOn the step\rcAgain\rjcOn the old line\r").shows(&["3 drafts"]);
    terminal.press("/new 10\rcOn the new line\r").shows(&["4 drafts"]);
    terminal.press("ljc").shows(&["Comment on a.txt:47"]).press("\tOn the file\r");
    terminal.shows(&["5 drafts", "Comments on this file"]);
    assert_eq!(lines_of(&world, "Again"), json!(["old 9", "new 10", "old 11"]));
    assert_eq!(lines_of(&world, "On the old line"), json!(["old 10"]));
    assert_eq!(lines_of(&world, "On the new line"), json!(["new 10"]));
    assert_eq!(lines_of(&world, "On the file"), json!([]));
    let mut terminal = terminal;
    terminal.press("q").shows(&["5 draft comments not sent"]);
    assert!(terminal.ends().success());
}

#[test]
fn a_comment_is_on_the_lines_that_were_shown_though_the_file_has_changed() {
    let world = edited(&[50]);
    let terminal = review(&world, &[]);
    terminal.press("jjjjjcHere").shows(&["Comment on a.txt:50"]);
    world.write("a.txt", "all\nnew\n");
    terminal.press("\r").shows(&["1 draft"]);
    assert_eq!(lines_of(&world, "Here"), json!(["new 50"]));
}

#[test]
fn a_comment_on_lines_of_a_step_never_lands_on_its_later_text() {
    let world = half_explained();
    let terminal = review(&world, &[]);
    terminal.press("vcHere").shows(&["Comment on a.txt:9"]);
    world.write("a.txt", format!("above\n{}", changed(&[10, 50])));
    record(&world, &[step("e1", "a.txt", 10, 12)]);
    terminal.press("\r").shows(&["its step now shows other code", "Here"]);
    assert!(threads(&world).is_empty());
}

#[test]
fn threads_made_elsewhere_appear() {
    let world = edited(&[50]);
    let terminal = review(&world, &[]);
    world.ctl(&["review", "comment", "a.txt:50", "From a script \x1b]0;x\x07"]).ok();
    terminal.shows(&["1 draft", r"Comment: From a script \u{1b}"]);
}

#[test]
fn typed_text_outlasts_escape_and_a_kill() {
    let world = edited(&[50]);
    let terminal = review(&world, &[]);
    terminal.press("CHalf a thought").shows(&["Half a thought"]).press("\x1b").shows(&["is kept"]);
    terminal.press("C, and more").shows(&["Half a thought, and more"]).signal(Signal::KILL);

    let terminal = review(&world, &[]);
    terminal
        .press("jc")
        .shows(&["↑ brings back: Half a thought"])
        .press("\x1b[A\r")
        .shows(&["1 draft"]);
    assert_eq!(lines_of(&world, "Half a thought, and more"), json!(["old 47"]));
    terminal.press("C").shows(&["Comment on the review"]).hides("brings back");
}

#[test]
fn play_shows_replies_as_they_come_and_answers_them() {
    let world = recorded(&two_steps());
    world.ctl(&["comment", "walk", "e1", "Retry it"]).ok();
    let terminal = Terminal::ctl(&world, &["play", "walk"]);
    terminal.shows(&["Comment: Retry it"]);
    world.ctl(&["comment", "walk", "e1", "--reply", "3 or 4?"]).ok();
    terminal.shows(&["Agent: 3 or 4?"]).press("r4\r");
    terminal.shows(&["Comment: Retry it", "Agent: 3 or 4?", "Reviewer: 4", "s sends"]);
}
