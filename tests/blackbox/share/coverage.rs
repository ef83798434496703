//! `coverage`.

use super::*;

fn unmentioned(report: &Value) -> Vec<String> {
    let hunks = report["unmentioned"].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    hunks
        .map(|at| {
            format!(
                "{}:{} +{} -{} {}",
                text(&at["path"]),
                at["line"],
                at["added"],
                at["removed"],
                text(&at["preview"])
            )
        })
        .collect()
}

#[test]
fn lists_what_no_step_mentions_committed_or_not() {
    let world = World::repo();
    world.write("a.rs", numbered("a", 30));
    world.write("old.rs", "old\n");
    world.write(".gitignore", "*.log\n");
    std::fs::write(world.home().join(".gitconfig"), "[core]\nexcludesFile = ~/ignored\n").unwrap();
    std::fs::write(world.home().join("ignored"), "*.swp\n").unwrap();
    let base = world.commit("Base");
    world.git(&["switch", "-q", "-c", "topic"]);
    edit(&world, "a.rs", "a 5", "told");
    edit(&world, "a.rs", "a 10", "committed, untold");
    world.git(&["rm", "-q", "old.rs"]);
    world.commit("Work");
    edit(&world, "a.rs", "a 20", "uncommitted\nuntold");
    world.write("deep/new.rs", "new\nfile\n");
    world.write("image.png", [0x89, 0xff, 0]);
    world.write("run.log", "ignored\n");
    world.write("a.swp", "ignored\n");
    world.watch();
    capture(&world, &[step("e1", "a.rs", 4, 6)]);

    let report = world.json(&["coverage", "t"]);
    assert_eq!((&report["since"], &report["hunks"]), (&json!(base), &json!(6)), "{report:#}");
    assert_eq!(
        unmentioned(&report),
        [
            "a.rs:10 +1 -1 committed, untold",
            "a.rs:20 +2 -1 uncommitted",
            "deep/new.rs:1 +2 -0 new file",
            "image.png:1 +0 -0 new file, which is not UTF-8 text",
            "old.rs:1 +0 -1 deleted file",
        ]
    );
    assert_eq!(world.json(&["coverage", "t", "--since", "HEAD"])["hunks"], 3);
    assert_has(&world.ctl(&["coverage", "t"]).ok(), &["mentions 1 of 6 hunks", "a.rs:10"]);
}

#[test]
fn a_step_mentions_the_lines_that_it_showed_wherever_they_are_now() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 10", "told");
    edit(&world, "src/a.rs", "a 15", "draft");
    capture(&world, &[step("e1", "src/a.rs", 10, 10), step("e2", "src/a.rs", 15, 15)]);
    edit(&world, "src/a.rs", "draft", "rewritten after it was shown");
    edit(&world, "src/a.rs", "a 8", "a 8\nuntold\nuntold");
    assert_eq!(
        unmentioned(&world.json(&["coverage", "t"])),
        ["src/a.rs:9 +2 -0 untold", "src/a.rs:17 +1 -1 rewritten after it was shown",]
    );
}

#[test]
fn a_deletion_is_mentioned_by_its_place_or_by_a_diff_step() {
    let world = recorded();
    world.write("src/a.rs", numbered("a", 20).replace("a 7\n", "").replace("a 15\n", ""));
    capture(&world, &[step("e1", "src/a.rs", 6, 7)]);
    assert_eq!(unmentioned(&world.json(&["coverage", "t"])), ["src/a.rs:14 +0 -1 a 15"]);
    append(&world, &diff_step("d1", "git:HEAD:src/a.rs", "src/a.rs"));
    edit(&world, "src/a.rs", "a 1", "after the diff");
    assert_eq!(unmentioned(&world.json(&["coverage", "t"])), ["src/a.rs:1 +1 -1 after the diff"]);
}

#[test]
fn needs_a_repository_and_a_revision_that_exists() {
    let world = World::plain();
    world.write("a.rs", "a\n");
    capture(&world, &[step("e1", "a.rs", 1, 1)]);
    assert_has(&world.ctl(&["coverage", "t"]).fails(1), &["not in a git repository"]);
    world.git(&["init", "-q"]);
    assert_has(&world.ctl(&["coverage", "t"]).fails(1), &["no commits yet"]);
    world.commit("First");
    assert_has(&world.ctl(&["coverage", "t", "--since", "nowhere"]).fails(1), &["`nowhere`"]);
    assert_has(&world.ctl(&["coverage", "t"]).ok(), &["Nothing has changed"]);
}
