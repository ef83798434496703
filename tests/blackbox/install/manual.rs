//! The manual's commands work, and its links lead somewhere.

use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::{Ran, World};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The text of each element that `is_wanted`.
fn texts(page: &Path, is_wanted: impl Fn(&Tag<'_>) -> bool) -> Vec<String> {
    let (page, mut texts, mut is_inside) = (fs::read_to_string(page).unwrap(), Vec::new(), false);
    for event in Parser::new(&page) {
        match event {
            Event::Start(tag) if is_wanted(&tag) => {
                texts.push(String::new());
                is_inside = true;
            }
            Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => is_inside = false,
            Event::Text(text) | Event::Code(text) if is_inside => {
                *texts.last_mut().unwrap() += &text
            }
            _ => {}
        }
    }
    texts
}

#[test]
fn getting_started_runs_as_written_and_prints_what_it_shows() {
    let page = Path::new(ROOT).join("docs/getting-started.md");
    let blocks = |wanted: &str| {
        texts(
            &page,
            |tag| matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(kind)) if **kind == *wanted),
        )
    };
    let world = World::plain();
    let programs = Path::new(env!("CARGO_BIN_EXE_debriefctl")).parent().unwrap().display();
    let mut shell = world.command("sh");
    shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    // This reader closes the page as soon as it opens.
    shell.env("BROWSER", "sh -c 'kill -TERM $PPID'");
    let closing = r#"debriefctl() { command debriefctl "$@" || [ "$? $2" = "143 --web" ]; }"#;
    let printed =
        Ran::of(shell.args(["-ec", &format!("{closing}\n{}", blocks("sh").concat())])).ok();
    let shown = [blocks("diff"), blocks("text")].concat();
    assert_eq!(shown.len(), 2);
    for text in shown {
        assert!(printed.contains(&text), "{text} is not in {printed}");
    }
    let step = world.at("teammate").resolve("refunds", "e1");
    assert_eq!(
        (step["source"].as_str(), step["confidence"].as_str()),
        (Some("git"), Some("exact"))
    );
    assert_eq!(world.at("shop").json(&["review"])["progress"]["unreadLines"], 0);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let anchor = |heading: &String| {
        let words = heading.to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for page in pages.filter(|page| page.is_file()).chain([Path::new(ROOT).join("README.md")]) {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let (file, wanted) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings = || texts(&target, |tag| matches!(tag, Tag::Heading { .. }));
            let is_there = target.exists()
                && (wanted.is_empty() || headings().iter().any(|it| anchor(it) == wanted));
            assert!(is_there || file.starts_with("https:"), "{dest_url} in {}", page.display());
        }
    }
}
