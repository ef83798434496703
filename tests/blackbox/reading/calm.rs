//! A trace that shows the right lines shows no warning, however it is read.

use serde_json::{Value, json};

use super::{commit_source, record, recorded, two_steps, with};
use crate::support::terminal::Terminal;
use crate::support::{World, numbered, step};

fn clone(world: &World) -> World {
    world.commit("Share the walk");
    world.cloned(&["--depth=1"])
}

fn since(world: &World, step: &str) -> String {
    world.resolve("walk", step)["since"]["message"].as_str().unwrap().to_owned()
}

fn tour(world: &World, options: &[&str]) -> Value {
    let text = world.ctl(&[&["export", "--format", "tour"], options].concat()).ok();
    serde_json::from_str(&text).unwrap()
}

#[track_caller]
fn assert_calm(world: &World) {
    for command in [
        &["list"][..],
        &["show"],
        &["resolve", "walk", "e1"],
        &["diff", "walk"],
        &["comments"],
        &["export"],
        &["export", "--format", "tour"],
        &["export", "--format", "html"],
    ] {
        let ran = world.ctl(command);
        let text = format!("{}{}", ran.stdout, ran.stderr).to_lowercase();
        assert!(
            ran.code == 0 && !text.contains("warning") && !text.contains(" loud\""),
            "{ran:#?}"
        );
    }
    let terminal = Terminal::ctl(world, &["play", "walk"]);
    terminal.shows(&["q quit"]).press("i").shows(&["Esc closes"]).hides("! ").hides("warning");
}

#[test]
fn readers_get_the_same_words_for_moved_and_changed_and_exports_have_none() {
    let world = recorded(&two_steps());
    world.ctl(&["comment", "walk", "e1", "Why?"]).ok();
    world.write("a.txt", format!("added\n{}", numbered("old", 100).replace("old 80", "new 80")));
    let (moved, changed) = (since(&world, "e1"), since(&world, "e2"));
    assert!(moved.contains("moved") && changed.contains("has changed"), "{moved} {changed}");
    for command in [&["show"][..], &["diff", "walk"]] {
        let ran = world.ctl(command);
        let text = ran.stdout + &ran.stderr;
        assert!(text.contains(&moved) && text.contains(&changed), "{text}");
    }
    assert!(world.ctl(&["resolve", "walk", "e1"]).ok().contains(&moved));
    Terminal::ctl(&world, &["play", "walk"]).shows(&[&moved]).press("n").shows(&[&changed]);
    for format in ["markdown", "html", "tour"] {
        let text = world.ctl(&["export", "--format", format]).ok();
        assert!(!text.contains("moved to") && !text.contains("has changed"), "{text}");
    }
    assert_calm(&world);
    world.git(&["rm", "-q", "--force", "a.txt"]);
    assert!(world.ctl(&["diff", "walk"]).stderr.contains(&since(&world, "e1")));
    assert_calm(&world);
}

#[test]
fn a_diff_step_says_when_its_file_has_changed_since() {
    let world = recorded(&[]);
    world.write("a.txt", numbered("old", 100).replace("old 7\n", "seen 7\n"));
    let sides = json!({"diffRef": {"left": "git:HEAD:a.txt", "right": "workspace:a.txt"}});
    record(&world, &[json!({"id": "e1", "type": "showDiff", "metadata": sides})]);
    assert!(!world.ctl(&["show"]).ok().contains("changed"));
    world.write("a.txt", "later\n");
    let changed = since(&world, "e1");
    assert!(world.ctl(&["show"]).ok().contains(&changed));
    assert!(world.ctl(&["diff", "walk", "e1"]).stderr.contains(&changed));
    Terminal::ctl(&world, &["play", "walk"]).shows(&["7 + seen 7", &changed]);
    assert_calm(&world);
}

#[test]
fn an_export_after_a_rebind_and_a_squash_gives_each_note_once() {
    let world = recorded(&two_steps());
    commit_source(&world, &format!("added\n{}", numbered("old", 100)));
    world.ctl(&["rebind", "walk", "--follow"]).ok();
    world.ctl(&["pin"]).ok();
    world.write("a.txt", format!("upstream\nadded\n{}", numbered("old", 100)));
    let clone = clone(&world);
    let text = clone.ctl(&["export"]).ok();
    assert!(text.contains("│ old 40") && text.contains("│ old 80"), "{text}");
    let mut notes: Vec<_> = text.lines().filter(|line| line.starts_with('*')).collect();
    notes.sort_unstable();
    assert!(!notes.is_empty() && notes.windows(2).all(|pair| pair[0] != pair[1]), "{text}");
    assert_calm(&clone);
}

#[test]
fn a_followed_step_takes_its_pointers_and_its_selection_along() {
    let words = json!({"narration": "[line:41] Here."});
    let world = recorded(&[with(step("e1", "a.txt", 40, 41), words)]);
    world.write("a.txt", format!("one\ntwo\n{}", numbered("old", 100)));
    let clone = clone(&world);
    Terminal::ctl(&clone, &["play", "walk"]).shows(&[" 42 ▌ old 40", " 43▸▌ old 41"]);
    let step = &tour(&clone, &[])["steps"][0];
    assert_eq!((&step["selection"]["start"]["line"], &step["line"]), (&json!(42), &json!(43)));
    assert_calm(&clone);
}

#[test]
fn an_excerpt_is_never_taken_for_its_file() {
    let world = recorded(&[]);
    world.write("a.txt", numbered("draft", 100));
    record(&world, &[step("e1", "a.txt", 40, 41)]);
    commit_source(&world, &numbered("final", 100));
    world.ctl(&["pin", "--embed"]).ok();
    let clone = clone(&world);

    let resolved = clone.ctl(&["resolve", "walk", "e1", "--json"]);
    assert!(resolved.stderr.contains("not the whole file"), "{resolved:#?}");
    for command in
        [&["show", "-U9"][..], &["export", "--context", "9"], &["export", "--whole-files"]]
    {
        let text = clone.ctl(command).ok();
        assert!(text.contains("41 │ draft 41") && !text.contains("│\n"), "{text}");
    }
    let diff = clone.ctl(&["diff", "walk", "e1"]);
    assert!(diff.stdout.is_empty() && !diff.stderr.contains("no difference"), "{diff:#?}");
    for options in [&[][..], &["--whole-files"]] {
        let step = &tour(&clone, options)["steps"][0];
        assert!(step["contents"].is_null() && step["file"].is_null(), "{step}");
        assert!(step["description"].as_str().unwrap().contains("draft 41"), "{step}");
    }
    let terminal = Terminal::ctl(&clone, &["play", "walk"]);
    terminal.shows(&[" 41 ▌ draft 41", "Excerpt · exact"]).hides(" 35 ");
    terminal.press("d").shows(&["no whole file to compare"]).hides("the same");
    assert_calm(&clone);
}
