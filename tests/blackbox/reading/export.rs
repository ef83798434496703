//! `debriefctl export`. The page is tested in a browser by `.ci/suites/html`.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{record, recorded, two_steps, with};
use crate::support::{World, numbered, step};

const FORMATS: [&str; 3] = ["html", "markdown", "tour"];

fn export(world: &World, format: &str, options: &[&str]) -> String {
    world.ctl(&[&["export", "walk", "--format", format], options].concat()).ok()
}

fn tour(world: &World, options: &[&str]) -> Value {
    serde_json::from_str(&export(world, "tour", options)).unwrap()
}

fn diff(left: &str, right: &str) -> Value {
    json!({"type": "showDiff", "title": right, "metadata": {"diffRef": {"left": left, "right": right}}})
}

#[test]
fn markdown_has_the_authored_lines_and_the_words() {
    let words = json!({"narration": "Calls `__init__` on **each** __item__:\n- one\n- two", "comment": "Why?", "risks": ["Slow"]});
    let section = json!({"type": "sectionStart", "title": "Part"});
    let world = recorded(&[section, with(step("e1", "a.txt", 9, 10), words)]);
    world.write(".debrief/replay/walk/summary.md", "# Aim\n\nSee [docs](https://example.com/a).\n");
    world.write("a.txt", numbered("new", 100));
    let expected = r"# walk

Snapshot · 1 step

**Aim**

See [docs](https://example.com/a).

## Part

### 1. Title e1

Calls `__init__` on **each** \_\_item\_\_:

- one
- two

`a.txt:9-10` · Snapshot · exact

```txt
   8 │ old 8
>  9 │ old 9
> 10 │ old 10
  11 │ old 11
```

> **Risk:** Slow

> **Comment:** Why?
";
    assert_eq!(export(&world, "markdown", &["--context", "1"]), expected);
}

#[test]
fn holds_only_the_highlight_and_its_context_unless_asked() {
    let opened = json!({"type": "openFile", "filePath": "a.txt", "metadata": {"note": "old 99"}});
    let world = recorded(&[step("e1", "a.txt", 40, 41), opened]);
    world.write("a.txt", numbered("unseen", 100));
    for format in FORMATS {
        let (plain, whole) =
            (export(&world, format, &[]), export(&world, format, &["--whole-files"]));
        let held: Vec<_> =
            (10..=99).filter(|line| plain.contains(&format!("old {line}"))).collect();
        assert_eq!(held, Vec::from_iter(37..=44), "{format}");
        assert!(whole.contains("old 100") && !whole.contains("unseen"), "{format}");
        assert!(!plain.contains(world.dir.to_str().unwrap()), "{format}");
    }
}

#[test]
fn an_ignored_file_is_left_out_by_whatever_way_a_step_reaches_it() {
    let world = recorded(&[]);
    world.write(".gitignore", ".env\n");
    world.write(".env", "KEY=hunter2\n");
    std::os::unix::fs::symlink(".env", world.dir.join("link")).unwrap();
    let steps = [
        step("e1", ".env", 1, 1),
        step("e2", "link", 1, 1),
        diff("workspace:.env", "workspace:a.txt"),
        diff("git:HEAD:a.txt", "./.env"),
        step("e5", "a.txt", 50, 50),
    ];
    record(&world, &steps);
    assert_eq!(world.resolve("walk", "e1")["content"], "KEY=hunter2\n");
    for format in FORMATS {
        let ran = world.ctl(&["export", "walk", "--format", format, "--whole-files"]);
        assert!(ran.stderr.contains("git ignores .env"), "{ran:?}");
        let text = ran.ok();
        assert!(!text.contains("hunter2") && text.contains("old 50"), "{text}");
        assert!(text.matches("so its text is left out").count() >= 4, "{text}");
    }
}

#[test]
fn doubts_are_carried_and_a_working_file_never_stands_in() {
    let world = recorded(&[step("e1", "a.txt", 100, 105), step("e2", "later.txt", 1, 1)]);
    world.write("later.txt", "private\n");
    for format in FORMATS {
        let text = export(&world, format, &[]);
        assert!(text.contains("past the end") && text.contains("MISSING"), "{text}");
        assert!(!text.contains("private"), "{text}");
    }
}

#[test]
fn a_diff_step_exports_its_hunks() {
    let world = recorded(&[]);
    world.write("a.txt", numbered("old", 100).replace("old 50\n", "seen 50\n"));
    record(&world, &[diff("git:HEAD:a.txt", "workspace:a.txt")]);
    world.write("a.txt", "later\n");
    let text = export(&world, "markdown", &[]);
    assert!(
        text.contains("```diff\n  47 │ old 47\n")
            && text.contains("- 50 │ old 50\n+ 50 │ seen 50\n"),
        "{text}"
    );
    assert!(!text.contains("old 46") && !text.contains("later"), "{text}");
}

#[test]
fn a_pinned_trace_links_to_github_and_gitlab() {
    let repository = World::repo();
    repository.write("app/my (a).md", numbered("old", 9));
    repository.write("app/.debrief/.keep", "");
    let commit = repository.commit("Add the app");
    repository.git(&["remote", "add", "origin", "https://github.com/team/app"]);
    let world = repository.at("app");
    world.watch();
    record(&world, &[step("e1", "my (a).md", 2, 3)]);
    assert!(!export(&world, "markdown", &[]).contains("github.com"));
    world.ctl(&["pin", "walk"]).ok();
    let file = format!("blob/{commit}/app/my%20%28a%29.md?plain=1");
    for (remote, link) in [
        ("git@github.com:team/app.git", format!("https://github.com/team/app/{file}#L2-L3")),
        (
            "https://me:token@github.com/team/app/",
            format!("https://github.com/team/app/{file}#L2-L3"),
        ),
        ("ssh://git@gitlab.com:22/a/b/c.git", format!("https://gitlab.com/a/b/c/-/{file}#L2-3")),
    ] {
        world.git(&["remote", "set-url", "origin", remote]);
        let text = export(&world, "markdown", &[]);
        assert!(text.contains(&format!("[`my (a).md:2-3`]({link})")), "{text}");
        assert!(export(&world, "html", &[]).contains(&link));
    }
    world.git(&["remote", "set-url", "origin", "https://example.com/team/app"]);
    assert!(!export(&world, "markdown", &[]).contains("example.com"));
}

/// Random runs of Markdown's own syntax, in every field and in the code.
#[test]
fn no_text_becomes_markup() {
    let parts = [
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "\t",
        "\\",
        "*",
        "**",
        "_",
        "[",
        "]",
        "(",
        ")",
        "!",
        "<",
        ">",
        ">> ",
        "# ",
        "- ",
        "2. ",
        "===",
        "|",
        "\n\n|a|b|\n|-|-|\n|",
        "\n- [ ] ",
        "&lt;",
        "&#10;",
        "&#27;",
        "a",
        "<script>",
        "</script>",
        "<!--",
        "<img src=x>",
        "[x](javascript:go())",
        "<javascript:go()>",
        "[x]: /y",
        "[x](command:go)",
        "![x](https://example.com/i.png)",
        "[x](https://example.com/`)",
        "/merge",
        "\x1b",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut text =
        || (0..random.usize(1..14)).map(|_| parts[random.usize(..parts.len())]).collect::<String>();
    let world = recorded(&[]);
    world.write("b.txt", (0..400).map(|_| text() + "\n").collect::<String>());
    let steps = (1..=400).map(|line| {
        let words =
            json!({"title": text(), "narration": text(), "comment": text(), "risks": [text()]});
        with(step("e", "b.txt", line, line), words)
    });
    record(&world, &steps.collect::<Vec<_>>());

    let headings = |markdown: &str| {
        assert!(!markdown.contains('\x1b'));
        let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_GFM)
            .into_offset_iter();
        let headings = events.filter(|(event, at)| match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                panic!("{event:?} in {:?}", &markdown[at.clone()])
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                assert!(dest_url.starts_with("https://example.com/"), "{dest_url}");
                false
            }
            other => matches!(other, Event::Start(Tag::Heading { .. })),
        });
        headings.count()
    };
    assert_eq!(headings(&export(&world, "markdown", &["--max-size", "0"])), 401);
    for step in tour(&world, &[])["steps"].as_array().unwrap() {
        assert_eq!(headings(step["description"].as_str().unwrap()), 0);
    }
}

#[test]
fn nothing_in_a_description_acts_on_a_forge_or_in_codetour() {
    let narration = "/merge\n\n>> rm -rf x\n\nAsk @someone";
    let words = json!({"title": "a](command:go) [b", "narration": narration});
    let world = recorded(&[with(step("e1", "a.txt", 1, 1), words)]);
    let step = &tour(&world, &[])["steps"][0];
    assert_eq!(step["description"], "\\/merge\n\n> > rm -rf x\n\nAsk @&#8203;someone");
    assert_eq!(step["title"], r"a\]\(command:go) \[b");
}

#[test]
fn a_tour_selects_the_same_lines_or_quotes_them_if_they_have_changed() {
    let world = recorded(&[]);
    world.write("b.txt", "one\n𝄞é\n\nfour\n");
    let commit = world.commit("Add b.txt");
    let say = json!({"type": "say", "title": "Hello", "narration": "Hi."});
    record(&world, &[say, step("e1", "b.txt", 1, 2), step("e2", "b.txt", 2, 3)]);
    let at = |line: u32, character: u32| json!({"line": line, "character": character});
    let mut expected = json!({
        "$schema": "https://aka.ms/codetour-schema", "title": "walk",
        "steps": [
            {"title": "Hello", "description": "Hi."},
            {"title": "Title e1", "description": "About e1.", "file": "b.txt", "line": 2,
             "selection": {"start": at(1, 1), "end": at(2, 4)}},
            {"title": "Title e2", "description": "About e2.", "file": "b.txt", "line": 3,
             "selection": {"start": at(2, 1), "end": at(4, 1)}},
        ],
    });
    assert_eq!(tour(&world, &[]), expected);

    world.write("b.txt", "moved\none\n");
    let drifted = tour(&world, &[])["steps"][1].take();
    assert!(drifted["description"].as_str().unwrap().contains("> 2 │ 𝄞é"), "{drifted}");
    assert!(drifted["file"].is_null() && drifted["selection"].is_null(), "{drifted}");
    assert_eq!(tour(&world, &["--whole-files"])["steps"][1]["contents"], "one\n𝄞é\n\nfour\n");
    world.ctl(&["pin", "walk", "--commit", &commit]).ok();
    expected["ref"] = commit.into();
    assert_eq!(tour(&world, &[]), expected);
}

#[test]
fn json_wraps_the_same_text_and_a_bad_format_is_a_usage_error() {
    let world = recorded(&two_steps());
    assert_eq!(world.json(&["export"])["content"], export(&world, "markdown", &[]));
    assert!(
        world.ctl(&["export", "walk", "--format", "pdf"]).fails(2).contains("html, markdown, tour")
    );
}
