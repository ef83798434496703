//! `debriefctl play`, in a real pseudo-terminal.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};
use vt100::Color;

use super::{record, recorded, two_steps, with};
use crate::support::terminal::{BLACK, SILENT, Terminal, WHITE, find, rows};
use crate::support::{World, numbered, step};

const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";
const PAGE_DOWN: &str = "\x1b[6~";

fn play(world: &World) -> Terminal {
    let terminal = Terminal::ctl(world, &["play", "walk"]);
    terminal.shows(&["q quit"]);
    terminal
}

fn section(title: &str) -> Value {
    json!({"type": "sectionStart", "title": title})
}

fn comments(world: &World) -> Vec<Value> {
    let steps = world.json(&["show", "walk"])["steps"].take();
    steps.as_array().unwrap().iter().map(|step| step["comment"].clone()).collect()
}

#[test]
fn shows_the_authored_text_and_how_the_workspace_differs() {
    let [first, second] = two_steps();
    let risks = json!({"risks": [{"category": "security", "label": "Trusts the caller"}]});
    let world = recorded(&[with(first, risks), second]);
    world.write("a.txt", numbered("old", 100).replace("old 40\n", "new 40\n"));
    let terminal = play(&world);
    terminal.shows(&["1/2", "About e1.", "Risk: security: Trusts the caller", "a.txt:40-41"]);
    terminal.shows(&[
        "Snapshot · exact",
        " 39   old 39",
        " 40 ▌ old 40",
        " 41 ▌ old 41",
        " 42   old 42",
    ]);
    terminal.shows(&["a.txt:40-41 has changed"]);
    terminal.press("d").shows(&["Snapshot → Workspace", " 40 - old 40", " 40 + new 40"]);
    terminal.press("w").shows(&["Workspace ·", " 40 ▌ new 40"]);
    terminal.press(RIGHT).shows(&["2/2", "About e2.", " 80 ▌ old 80", "Snapshot · exact"]);
    terminal.press(LEFT).shows(&["1/2", " 40 ▌ old 40"]);
    terminal.press(&PAGE_DOWN.repeat(9)).shows(&["100   old 100"]).hides("old 40");
    terminal.press("z").shows(&[" 40 ▌ old 40"]);
    terminal.press("?").shows(&["Auto-play", "Pin the trace"]).press("x").hides("Auto-play");
}

#[test]
fn a_diff_step_shows_its_frozen_sides() {
    let world = recorded(&two_steps());
    world.write("a.txt", numbered("old", 100).replace("old 7\n", "seen 7\n"));
    let sides = json!({"diffRef": {"left": "git:HEAD:a.txt", "right": "workspace:a.txt"}});
    record(&world, &[json!({"type": "showDiff", "title": "Change", "metadata": sides})]);
    world.write("a.txt", "later\n");
    play(&world).shows(&["7 - old 7", "7 + seen 7"]).press("d").shows(&["7 ", "seen 7"]);
}

#[test]
fn doubts_are_loud_and_stay_in_view() {
    let world = recorded(&[step("e1", "a.txt", 99, 120), step("e2", "gone.txt", 1, 1)]);
    let terminal = play(&world);
    terminal.shows(&["1 suspect", "1 missing", "SUSPECT", "! ", "100 ▌ old 100"]);
    terminal.press(&"k".repeat(100)).shows(&["  1   old 1", "SUSPECT"]);
    terminal.press("n").shows(&["MISSING", "gone.txt does not exist"]);
    terminal.press("e").shows(&["Cannot edit it"]);
}

#[test]
fn jumps_between_sections() {
    let end = json!({"type": "sectionEnd"});
    let at = |line: u32| step(&format!("e{line}"), "a.txt", line, line);
    let steps =
        [at(1), section("Parsing"), at(2), at(3), end.clone(), section("Saving"), at(4), end];
    let world = recorded(&steps);
    let terminal = Terminal::run(&world.ctl_command(&["play", "walk"]), (200, 60), BLACK);
    terminal.shows(&["1/4", "Parsing", "Saving", "Title e4", " 50   old 50"]);
    terminal.press("]").shows(&["2/4"]).press("]").shows(&["4/4", "About e4."]);
    terminal.press("]").shows(&["No more sections"]).press("[").shows(&["2/4"]);
    terminal.press("G").shows(&["4/4"]).press("g").shows(&["1/4"]);
}

#[test]
fn wide_characters_tabs_and_long_lines_lose_nothing_at_any_size() {
    let world = recorded(&[]);
    let long = format!("{}{}END", "漢字かな".repeat(20), "x".repeat(101));
    world.write("名前 a.txt", format!("a\tb\n\tc\n{long}\nlast\n"));
    record(&world, &[step("e1", "名前 a.txt", 2, 3)]);
    let terminal = play(&world);
    for (cols, height) in [(80, 24), (200, 60), (61, 21)] {
        terminal.resize(1, 1).press("d").resize(12, 4).press("?xcx\x15\rz").resize(cols, height);
        terminal.press("\x0c").until("the whole line", |screen| {
            let marked =
                rows(screen).into_iter().filter_map(|row| Some(row.split_once("▌ ")?.1.to_owned()));
            marked.skip(1).map(|row| row.trim_end().to_owned()).collect::<String>() == long
        });
        terminal.shows(&["1   a   b", "2 ▌     c", "名前 a.txt:2-3"]);
    }
}

#[test]
fn colours_suit_the_terminal() {
    let world = recorded(&[]);
    world.write("a.rs", "/* one\nlet two */\nfn three() {}\n");
    record(&world, &[step("e1", "a.rs", 3, 3)]);
    let looks = |command: &std::process::Command, background, wanted: [Color; 3]| {
        Terminal::run(command, (80, 24), background).until(&format!("{wanted:?}"), |screen| {
            let cell = |text| find(screen, text).and_then(|(row, col)| screen.cell(row, col));
            let (Some(comment), Some(keyword)) = (cell("let two"), cell("fn three")) else {
                return false;
            };
            [comment.fgcolor(), keyword.fgcolor(), keyword.bgcolor()] == wanted
        });
    };
    let mut command = world.ctl_command(&["play", "walk"]);
    looks(&command, BLACK, [247, 183, 236].map(Color::Idx));
    looks(&command, WHITE, [241, 91, 230].map(Color::Idx));
    looks(command.args(["--theme", "light"]), BLACK, [241, 91, 230].map(Color::Idx));
    looks(command.env("NO_COLOR", "1"), BLACK, [Color::Default; 3]);
}

#[test]
fn a_diff_is_shaded_softly_where_the_terminal_has_the_colours() {
    let world = recorded(&two_steps());
    world.write("a.txt", numbered("old", 100).replace("old 40\n", "new 40\n"));
    for (colours, wanted) in [("", Color::Idx(22)), ("truecolor", Color::Rgb(20, 52, 30))] {
        let mut command = world.ctl_command(&["play", "walk"]);
        let terminal = Terminal::run(command.env("COLORTERM", colours), (80, 24), BLACK);
        terminal.shows(&["old 40"]).press("d").until(&format!("{wanted:?}"), |screen| {
            let cell = find(screen, "new 40").and_then(|(row, col)| screen.cell(row, col));
            cell.is_some_and(|cell| cell.bgcolor() == wanted)
        });
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let evil = "\x1b]0;owned\x07\u{9b}31m\u{202e}";
    let world = recorded(&[]);
    world.write("b.txt", format!("code {evil}\n"));
    world.write(".debrief/replay/walk/summary.md", format!("summary {evil}"));
    let words =
        json!({"title": evil, "narration": "&#27;]0;owned&#7;", "comment": evil, "risks": [evil]});
    record(&world, &[with(step("e1", "b.txt", 1, 1), words)]);
    let terminal = play(&world);
    terminal.shows(&[r"code \u{1b}]0;owned\u{7}"]).press("i").shows(&[r"summary \u{1b}"]);
    terminal.press("xc").shows(&["Enter saves"]);
    for raw in ["\x1b]0;", "\u{9b}", "\u{202e}"] {
        assert!(!terminal.bytes().contains(raw), "{raw:?}");
    }
}

#[test]
fn follows_a_live_trace_and_a_restarted_daemon() {
    let [first, second] = two_steps();
    let world = recorded(std::slice::from_ref(&first));
    let terminal = play(&world);
    world.append_step("walk", &second);
    terminal.shows(&["1/2", "Title e2", "1 new step"]).press("G").shows(&["2/2", "following"]);
    world.signal(Signal::KILL);
    world.watch();
    world.append_step("walk", &step("e3", "a.txt", 3, 3));
    terminal.shows(&["3/3", "3 ▌ old 3"]);

    terminal.press("p").shows(&["2/3"]);
    world.write_trace(
        "next",
        &[step("e0", "a.txt", 9, 9), step("e00", "a.txt", 8, 8), first, second],
    );
    let [next, walk] = ["next", "walk"].map(|name| world.dir.join(World::trace_path(name)));
    fs::rename(next, walk).unwrap();
    terminal.shows(&["4/4", "About e2.", "80 ▌ old 80"]);
}

#[test]
fn the_picker_lists_unread_traces_first() {
    let world = recorded(&two_steps());
    world.write_trace("newer", &[step("n1", "a.txt", 5, 5)]);
    world.ctl(&["show", "newer"]).ok();
    let terminal = Terminal::ctl(&world, &["play"]);
    terminal.shows(&["2 traces, 1 unread", "› ● walk", "    newer"]);
    terminal.until("walk first", |screen| find(screen, "walk") < find(screen, "newer"));
    terminal.press("\r").shows(&["40 ▌ old 40"]).press("o").shows(&["2 traces, 0 unread"]);
    world.write_trace("third", &[step("t1", "a.txt", 6, 6)]);
    terminal.shows(&["3 traces, 1 unread", "● third"]).press("g\r").shows(&["6 ▌ old 6"]);
}

#[test]
fn plays_by_itself() {
    let world = recorded(&two_steps());
    play(&world)
        .press("a+++")
        .shows(&["auto 4×", "2/2", "80 ▌ old 80"])
        .press("a")
        .hides("auto 4×");
}

#[test]
fn saves_a_comment_on_the_step_that_it_was_typed_for() {
    let [first, second] = two_steps();
    let world = recorded(&[first.clone(), second.clone()]);
    let terminal = play(&world);
    terminal.press("cquit 名\x1b[200~ one\rtwo\x1b[201~").shows(&["quit 名 one", "two"]);
    record(&world, &[second.clone(), first]);
    terminal.press("\r").shows(&["Comment: quit 名 one", "2/2"]);
    assert_eq!(comments(&world), [Value::Null, json!("quit 名 one\ntwo")]);

    terminal.press("c more").shows(&["two more"]);
    record(&world, &[second]);
    terminal.press("\r").shows(&["its step has left the trace", "two more"]);
    assert_eq!(comments(&world), [Value::Null]);
}

#[test]
fn stays_on_a_step_that_is_reworded_or_given_other_lines() {
    let [first, second] = two_steps();
    let world = recorded(&[first.clone(), second.clone()]);
    let terminal = play(&world);
    terminal.press(RIGHT).shows(&["2/2", "About e2."]);
    let (inserted, reworded) =
        (step("e0", "a.txt", 5, 5), with(second, json!({"narration": "Reworded."})));
    record(&world, &[inserted.clone(), first.clone(), reworded.clone()]);
    terminal.shows(&["3/3", "Reworded.", " 80 ▌ old 80"]).hides("About e2.");

    let moved = with(reworded, json!({"range": {"startLine": 20, "endLine": 20}}));
    record(&world, &[moved, inserted, first]);
    terminal.shows(&["1/3", "Reworded.", " 20 ▌ old 20"]);
}

#[test]
fn saves_a_comment_on_the_second_of_two_equal_steps_after_an_insertion() {
    let [twin, other] = two_steps();
    let world = recorded(&[twin.clone(), twin.clone()]);
    let terminal = play(&world);
    terminal.press(RIGHT).shows(&["2/2"]).press("cThis one").shows(&["This one"]);
    record(&world, &[other, twin.clone(), twin]);
    terminal.press("\r").shows(&["Comment: This one", "3/3"]);
    assert_eq!(comments(&world), [Value::Null, Value::Null, json!("This one")]);
}

#[test]
fn saves_a_comment_on_a_step_that_was_reworded_meanwhile() {
    let [first, second] = two_steps();
    let world = recorded(&[first.clone(), second.clone()]);
    let terminal = play(&world);
    terminal.press("cWhy?").shows(&["Why?"]);
    record(&world, &[second, with(first, json!({"title": "Retitled", "narration": "Reworded."}))]);
    terminal.shows(&["Comment on Retitled"]);
    terminal.press("\r").shows(&["Comment: Why?", "Reworded.", "2/2"]);
    assert_eq!(comments(&world), [Value::Null, json!("Why?")]);
}

#[test]
fn pins_after_asking_and_says_why_it_cannot() {
    let world = recorded(&[]);
    world.write("a.txt", numbered("uncommitted", 100));
    record(&world, &two_steps());
    let terminal = play(&world);
    terminal.press("P").shows(&["Not pinned", "a.txt"]);
    world.git(&["commit", "-q", "-m", "Change a.txt", "a.txt"]);
    terminal.press("xPnn").shows(&["2/2"]);
    assert_eq!(world.json(&["list"])["traces"][0]["state"], "snapshot");
    let commit = world.git(&["rev-parse", "--short=7", "HEAD"]);
    terminal.press("P").shows(&["y/n"]).press("y").shows(&[
        "Pinned walk",
        "2 steps",
        "walk.pin.json",
    ]);
    terminal.press("x").shows(&[&format!("Pinned ({commit}) · exact")]);
}

#[test]
fn lends_the_terminal_to_an_editor() {
    let world = recorded(&[]);
    world.write("$(touch x) -b.txt", "one\ntwo\n");
    record(&world, &[step("e1", "$(touch x) -b.txt", 2, 2)]);
    world.write("../editor", r#"printf '%s\n' "$@" >../arguments; echo editing; read -r typed"#);
    let mut command = world.ctl_command(&["play", "walk"]);
    let terminal = Terminal::run(command.env("EDITOR", "sh ../editor"), (80, 24), BLACK);
    terminal.shows(&["2 ▌ two"]).press("e").shows(&["editing"]);
    assert_eq!(
        world.read("../arguments"),
        format!("+2\n{}/$(touch x) -b.txt\n", world.dir.display())
    );
    terminal.press("done\r").shows(&["2 ▌ two", "About e1."]).hides("editing");
}

#[test]
fn restores_the_terminal_however_it_ends() {
    let world = recorded(&two_steps());
    for keys in ["q", "\x03", "c\x03"] {
        let mut terminal = play(&world);
        terminal.press(keys);
        assert!(terminal.ends().success(), "{keys:?}");
    }
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut terminal = play(&world);
        terminal.signal(signal);
        assert!(terminal.ends().signal().is_some(), "{signal:?}");
    }
}

#[test]
fn suspends_to_the_shell_and_comes_back() {
    let world = recorded(&two_steps());
    let mut shell = world.command("sh");
    let script = r#""$0" play walk; echo stopped; read -r typed; fg"#;
    shell.args(["-mc", script, env!("CARGO_BIN_EXE_debriefctl")]);
    let mut terminal = Terminal::run(&shell, (80, 24), BLACK);
    terminal.shows(&["1/2"]).press("n\x1a").shows(&["stopped"]);
    terminal.press("\r").shows(&["2/2", "80 ▌ old 80"]).press("q");
    assert!(terminal.ends().success());
}

#[test]
fn a_late_answer_about_colours_is_taken_up_and_costs_no_key() {
    let world = recorded(&two_steps());
    let terminal = Terminal::run(&world.ctl_command(&["play", "walk"]), (80, 24), SILENT);
    terminal.shows(&["1/2"]).press("\x1b]11;rgb:cccc/DDDD/eeee\x1b\\n");
    terminal.shows(&["2/2", "q quit"]).until("a light theme", |screen| {
        let cell = find(screen, "old 80").and_then(|(row, col)| screen.cell(row, col));
        cell.is_some_and(|cell| cell.bgcolor() == Color::Idx(230))
    });
}

#[test]
fn refuses_without_a_terminal_or_a_trace() {
    let world = recorded(&two_steps());
    assert!(world.ctl(&["play", "walk"]).fails(1).contains("`debriefctl show` prints the same"));
    let mut terminal = Terminal::ctl(&world, &["play", "wakl"]);
    terminal.shows(&["Did you mean `walk`?"]);
    assert_eq!(terminal.ends().exit_code(), 1);
    assert_eq!(world.json(&["list"])["traces"][0]["unread"], true);
}

#[test]
fn long_work_shows_its_progress_on_a_terminal_and_wipes_it() {
    let world = crate::traces::captured();
    let mut terminal = Terminal::ctl(&world, &["doctor"]);
    terminal.shows(&["ok   hooks"]).hides("Checking");
    assert!(terminal.ends().success());
    assert!(terminal.bytes().contains("% Checking"), "{}", terminal.bytes());
}
