//! What a Markdown export keeps, and how it stays within its size.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{record, recorded, with};
use crate::support::{World, numbered, step};

fn markdown(world: &World, options: &[&str]) -> String {
    world.ctl(&[&["export", "walk"], options].concat()).ok()
}

fn narrated(narration: &str) -> World {
    recorded(&[with(step("e1", "a.txt", 2, 3), json!({"narration": narration}))])
}

fn parsed(text: &str) -> Vec<Event<'_>> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS).collect()
}

/// The words that a reader sees, with `¦` before each cell of a table.
fn rendered(text: &str) -> String {
    let words = parsed(text).into_iter().map(|event| match event {
        Event::Text(text) | Event::Code(text) => text.to_string(),
        Event::Start(Tag::TableCell) => "¦".to_owned(),
        Event::TaskListMarker(done) => if done { "☑" } else { "☐" }.to_owned(),
        _ => String::new(),
    });
    words.collect()
}

#[test]
fn a_pointer_is_named_and_its_line_is_marked_wherever_it_lies() {
    let text =
        markdown(&narrated("Set at [line:3], it is used at [line:11]."), &["--context", "1"]);
    assert!(text.contains("Set at line 3, it is used at line 11."), "{text}");
    let code = "   1 │ old 1\n>  2 │ old 2\n>  3 ▶ old 3\n   4 │ old 4\n     ┆\n  11 ▶ old 11\n";
    assert!(text.contains(code), "{text}");
}

#[test]
fn patterns_tables_and_task_lists_are_kept() {
    let table = "| Flag | Means |\n|:--|--:|\n| `a\\|b` | **x** \\| <y> |";
    let narration = format!("**/*.py and src/**/*.ts\n\n{table}\n\n- [x] Parse\n- [ ] *Print*");
    let text = markdown(&narrated(&narration), &[]);
    let expected = "**/*.py and src/**/*.ts¦Flag¦Means¦a|b¦x | <y>☑Parse☐Print";
    assert!(rendered(&text).contains(expected), "{text}");
    assert!(text.contains("|:--|--:|"), "{text}");
}

#[test]
fn each_step_stands_under_its_own_section() {
    let start = |title: &str| json!({"type": "sectionStart", "title": title});
    let say = |title: &str| json!({"type": "say", "title": title, "narration": "Words."});
    let end = || json!({"type": "sectionEnd"});
    let mut steps = vec![with(start("Outer"), json!({"narration": "Told."})), start("Inner")];
    steps.extend([say("In"), end(), say("After"), end(), say("Outside")]);
    steps.extend(["A", "B", "C", "D", "E"].map(start));
    steps.extend([say("Deep"), end(), say("Beside")]);
    let text = markdown(&recorded(&steps), &[]);
    let headings: Vec<_> = text.lines().filter(|line| line.starts_with("##")).collect();
    let expected = "## 1. Outer,### Inner,#### 2. In,### 3. After,## 4. Outside,\
        ## A,### B,#### C,##### D,###### E,###### 5. E › Deep,###### 6. Beside";
    assert_eq!(headings.join(","), expected);
}

#[test]
fn a_thread_keeps_every_message_that_was_sent() {
    let world = narrated("Words.");
    world.ctl(&["comment", "walk", "e1", "Retry less."]).ok();
    world.ctl(&["comment", "walk", "e1", "--reply", "Like this?\n\n```\nretry(3)\n```"]).ok();
    let thread = world.json(&["comments"])["comments"][0]["thread"].take();
    world.ctl(&["review", "reply", thread.as_str().unwrap(), "Yes, @bot."]).ok();
    assert!(!markdown(&world, &[]).contains("Yes"));
    world.ctl(&["review"]).ok();
    world.ctl(&["review", "send"]).ok();
    let expected = "> **Comment:** Retry less.\n>\n> **Agent:**\n>\n> Like this?\n>\n\
        > ```\n> retry(3)\n> ```\n>\n> **Reviewer:** Yes, @&#8203;bot.\n";
    let text = markdown(&world, &[]);
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn a_diff_of_line_endings_says_so() {
    let world = recorded(&[]);
    world.write("a.txt", numbered("old", 100).replace('\n', "\r\n"));
    let sides = json!({"left": "git:HEAD:a.txt", "right": "workspace:a.txt"});
    record(&world, &[json!({"type": "showDiff", "metadata": {"diffRef": sides}})]);
    let text = markdown(&world, &[]);
    assert!(text.contains("line endings") && !text.contains("the same"), "{text}");
}

/// A change of `a.txt`, which a step explains, and of as many other files as asked.
fn changed(others: usize) -> World {
    let world = recorded(&[]);
    world.git(&["switch", "-q", "-c", "work"]);
    world.write("a.txt", numbered("old", 100).replace("old 50\n", "seen 50\n"));
    for file in 0..others {
        world.write(&format!("other/{file}.txt"), numbered("aside", 30));
    }
    record(&world, &[step("e1", "a.txt", 50, 50)]);
    world.ctl(&["record", "end", "walk"]).ok();
    world
}

#[test]
fn says_how_much_is_explained_and_holds_the_whole_change_on_request() {
    let world = changed(1);
    let plain = markdown(&world, &[]);
    assert!(
        plain.contains("explains 2 of 32 changed lines") && !plain.contains("aside"),
        "{plain}"
    );
    let whole = markdown(&world, &["--change"]);
    let rest = whole.split_once("## Not explained\n\n`other/0.txt` · new · +30 −0").unwrap().1;
    let (unexplained, explained) = rest.split_once("## What the steps change").unwrap();
    assert!(
        unexplained.contains("<details>") && unexplained.contains("+ 30 │ aside 30"),
        "{whole}"
    );
    assert!(explained.contains("- 50 │ old 50\n+ 50 │ seen 50"), "{whole}");
}

#[test]
fn the_rest_of_the_change_is_trimmed_before_the_steps() {
    let text = markdown(&changed(60), &["--change", "--max-size", "4000"]);
    assert!(text.chars().count() <= 4000, "{text}");
    assert!(text.contains("  47 │ old 47") && text.contains("lines of the change"), "{text}");
}

fn sixty_steps() -> World {
    let world = recorded(&[]);
    world.write("b.txt", numbered(&"wide ".repeat(10), 1300));
    let steps = (0..60).map(|at| {
        let narration =
            format!("Step {at} ends at [line:{}]. {}", at * 20 + 20, "Léger. ".repeat(20));
        with(
            step(&format!("e{at}"), "b.txt", at * 20 + 1, at * 20 + 20),
            json!({"narration": narration}),
        )
    });
    record(&world, &steps.collect::<Vec<Value>>());
    world
}

#[test]
fn a_long_trace_fits_a_comment_with_all_its_words_and_says_what_went() {
    let world = sixty_steps();
    let ran = world.ctl(&["export", "walk"]);
    assert!(ran.stderr.contains("--max-size 0"), "{ran:?}");
    let text = ran.ok();
    assert!((58_000..=65_000).contains(&text.chars().count()), "{}", text.chars().count());
    assert_eq!(text.matches("Léger.").count(), 60 * 20);
    assert_eq!(text.matches('▶').count(), 60);
    let missing = 60 * 20
        - text.lines().filter(|line| line.starts_with("> ") && line.contains("wide")).count();
    let note =
        format!("this export leaves out {missing} lines of the steps' code and 357 lines around");
    assert!(text.lines().nth(4).unwrap().contains(&note), "{text}");

    let whole = markdown(&world, &["--max-size", "0"]);
    assert!(whole.chars().count() > 65_536 && !whole.contains("left out"));
}

#[test]
fn any_size_is_kept_and_leaves_no_block_open() {
    let world = sixty_steps();
    let summary = format!("```\n{}", "An endless block.\n".repeat(9000));
    world.write(".debrief/replay/walk/summary.md", summary);
    for size in [1000, 2500, 9000, 20_000, 70_000] {
        let text = markdown(&world, &["--max-size", &size.to_string()]);
        assert!(text.chars().count() <= size && text.contains("**Shortened:**"), "{size}: {text}");
        let followed = format!("{text}\n# After");
        assert!(parsed(&followed).contains(&Event::Text("After".into())), "{size}: {text}");
    }
    assert!(markdown(&world, &["--max-size", "1000"]).contains("leaves out the last"));
    assert!(world.ctl(&["export", "walk", "--max-size", "999"]).fails(2).contains("1000"));
    assert!(
        world
            .ctl(&["export", "--format", "html", "--max-size", "2000"])
            .fails(1)
            .contains("Markdown")
    );
}
