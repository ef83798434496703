//! `diff`.

use super::*;

#[test]
fn a_step_says_whether_its_own_lines_changed() {
    let world = recorded();
    append(&world, &step("e2", "src/a.rs", 10, 10));
    append(&world, &step("e3", "src/a.rs", 18, 19));
    edit(&world, "src/a.rs", "a 10", "ten\nand more");

    let diff = world.json(&["diff", "t", "e1"]);
    assert_eq!(diff["left"]["content"], numbered("a", 20));
    assert_eq!(diff["right"]["content"], world.read("src/a.rs"));
    assert_eq!((&diff["linesChanged"], &diff["warnings"]), (&json!(false), &json!([])));
    let lines = [" a 7", " a 8", " a 9", "-a 10", "+ten", "+and more", " a 11", " a 12", " a 13"];
    assert_eq!(
        diff["hunks"],
        json!([{"leftStart": 7, "leftLines": 7, "rightStart": 7, "rightLines": 8, "lines": lines}])
    );
    assert_eq!(world.json(&["diff", "t", "e2"])["linesChanged"], true);

    let piped = world.ctl(&["diff", "t"]);
    assert!(piped.stdout.starts_with("diff --git a/src/a.rs b/src/a.rs\n"));
    assert_has(
        &piped.stderr,
        &[
            "e1 src/a.rs:3-4: the highlighted lines are unchanged",
            "e2 src/a.rs:10 has changed",
            "e3 src/a.rs:18-19 has moved to src/a.rs:19-20",
        ],
    );
}

#[test]
fn a_diff_step_keeps_its_two_sides() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 1", "one");
    commit_sources(&world, "Second");
    append(&world, &diff_step("d1", "git:HEAD~1:src/a.rs", "workspace:src/a.rs"));
    let second = world.read("src/a.rs");
    for word in ["third", "fourth"] {
        world.write("src/a.rs", numbered(word, 3));
        commit_sources(&world, word);
    }
    let diff = world.json(&["diff", "t", "d1"]);
    assert_eq!(
        (&diff["left"]["content"], &diff["right"]["content"]),
        (&json!(numbered("a", 20)), &json!(second))
    );
}

#[test]
fn a_renamed_folder_reads_as_a_file_that_is_gone() {
    let world = recorded();
    world.git(&["mv", "src", "lib"]);
    let diff = world.json(&["diff", "t", "e1"]);
    assert_eq!((&diff["right"]["exists"], &diff["linesChanged"]), (&json!(false), &json!(true)));
    assert_has(&diff["warnings"].to_string(), &["src/a.rs is gone"]);
    assert_has(diff["patch"].as_str().unwrap(), &["deleted file", "+++ /dev/null"]);
}

#[test]
fn any_two_refs_compare() {
    let world = recorded();
    world.write("src/a.rs", "committed\n");
    commit_sources(&world, "Second");
    world.write("src/a.rs", "working\n");
    let sides = |words: &[&str]| {
        let diff = world.json(&[&["diff"], words].concat());
        ["left", "right"].map(|side| diff[side]["content"].as_str().unwrap().to_owned())
    };
    assert_eq!(sides(&["git:HEAD:src/a.rs", "workspace:src/a.rs"]), ["committed\n", "working\n"]);
    assert_eq!(
        sides(&["snapshot:src/a.rs", "git:main:./src/a.rs"]),
        [&*numbered("a", 20), "committed\n"]
    );
    assert_eq!(
        sides(&["t", "workspace:src/a.rs", "snapshot:src/a.rs"]),
        ["working\n", &*numbered("a", 20)]
    );

    for (left, cause) in [
        ("git:nowhere:src/a.rs", "`nowhere`"),
        ("workspace:../secret", "outside the workspace"),
        ("workspace:.git/config", "outside the workspace"),
        ("snapshot:src/b.rs", "no snapshot of src/b.rs"),
    ] {
        assert_has(&world.ctl(&["diff", left, "workspace:src/a.rs"]).fails(1), &[cause]);
    }
    assert_has(
        &world.ctl(&["diff", "git:HEAD:none", "workspace:none"]).fails(1),
        &["on neither side"],
    );
    assert_has(
        &world.ctl(&["diff", "git:HEAD", "workspace:src/a.rs"]).fails(2),
        &["git:<rev>:<path>"],
    );
    world.ctl(&["diff", "workspace:src/a.rs"]).fails(2);
}

#[test]
fn a_step_without_authored_text_is_not_passed_off_as_unchanged() {
    let world = recorded();
    append(&world, &step("e2", "late.rs", 1, 1));
    append(&world, &json!({"id": "e3", "type": "say", "title": "Hello"}));
    let diff = world.json(&["diff", "t", "e2"]);
    assert_eq!(
        (&diff["left"]["exists"], &diff["left"]["confidence"]),
        (&json!(false), &json!("missing"))
    );
    assert_ne!(diff["warnings"], json!([]));
    assert_has(&world.ctl(&["diff", "t", "e3"]).fails(1), &["no code"]);
}

#[test]
fn a_whole_trace_gives_one_patch_even_with_two_versions_of_a_file() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 3", "three");
    let second = world.read("src/a.rs");
    append(&world, &step("e2", "src/a.rs", 3, 3));
    edit(&world, "src/a.rs", "a 4", "four");
    assert_eq!(world.json(&["diff", "t"])["files"].as_array().unwrap().len(), 2);
    world.write("../undo.patch", world.ctl(&["diff", "t"]).ok());
    world.git(&["apply", "-R", "../undo.patch"]);
    assert_eq!(world.read("src/a.rs"), second);
}

#[test]
fn git_applies_every_patch_to_give_the_right_side() {
    let world = World::repo();
    let mut random = fastrand::Rng::with_seed(7);
    let mut socket = world.socket();
    let names = ["plain", "with space", "quote\"d", "tab\there", "漢字"];
    let files: Vec<_> =
        (0..150).map(|number| format!("{number} {}", names[number % names.len()])).collect();
    let versions: Vec<[Option<String>; 2]> = files
        .iter()
        .map(|_| {
            let (bom, ending) =
                (["", "", "\u{feff}"][random.usize(..3)], ["\n", "\r\n"][random.usize(..2)]);
            let base: Vec<_> = (0..random.usize(..30))
                .map(|_| ["a", "b", "", "-- c", "\\"][random.usize(..5)])
                .collect();
            [0, 1].map(|_| {
                let kept: Vec<_> = base.iter().copied().filter(|_| random.usize(..8) > 0).collect();
                let last = if random.bool() { ending } else { "" };
                (random.usize(..12) > 0).then(|| format!("{bom}{}{last}", kept.join(ending)))
            })
        })
        .collect();
    let lay_out = |side: usize| {
        for (file, texts) in files.iter().zip(&versions) {
            match &texts[side] {
                Some(text) => world.write(file, text),
                None => drop(std::fs::remove_file(world.dir.join(file))),
            }
        }
    };
    lay_out(0);
    world.commit("Left");
    lay_out(1);
    let mut patch = String::new();
    for (file, _) in
        files.iter().zip(&versions).filter(|(_, texts)| texts.iter().any(Option::is_some))
    {
        let refs = json!({"workspace": world.dir, "left": format!("git:HEAD:{file}"), "right": format!("workspace:{file}")});
        patch += socket.call("diff.refs", refs)["patch"].as_str().unwrap();
    }
    lay_out(0);
    world.write("../all.patch", patch);
    world.git(&["apply", "--whitespace=nowarn", "../all.patch"]);
    for (file, [_, right]) in files.iter().zip(&versions) {
        assert_eq!(&std::fs::read_to_string(world.dir.join(file)).ok(), right, "{file}");
    }
}

#[test]
fn a_bom_and_line_endings_are_no_difference() {
    let world = recorded();
    world.write("src/a.rs", format!("\u{feff}{}", numbered("a", 20).replace('\n', "\r\n")));
    assert_eq!(world.ctl(&["diff", "t", "e1"]).ok(), "");
    world.write("src/a.rs", world.read("src/a.rs").replace("a 1\r", "one\r"));
    assert_has(&world.ctl(&["diff", "t", "e1"]).ok(), &["@@ -1,4 +1,4 @@\n-a 1\n+one\n a 2\n"]);
}

#[test]
fn colour_is_for_people_and_control_characters_reach_only_a_patch() {
    let world = recorded();
    edit(&world, "src/a.rs", "a 3", "\u{1b}]0;title\u{7}");
    assert_has(&world.ctl(&["diff", "t"]).ok(), &["\n+\u{1b}]0;title\u{7}\n"]);
    let shown =
        crate::support::Ran::of(world.ctl_command(&["diff", "t"]).env("CLICOLOR_FORCE", "1")).ok();
    assert_has(&shown, &["\u{1b}[31m- a 3", "\u{1b}[32m+ \\u{1b}]0;title\\u{7}", "has changed"]);
}

#[test]
fn a_cloned_trace_is_not_shown_an_ignored_file() {
    let world = recorded();
    world.write(".gitignore", ".env\n");
    append(&world, &step("e2", ".env", 1, 1));
    world.commit("Share");
    let clone = clone(&world, &[]);
    clone.write(".env", "KEY=secret\n");
    for command in [&["diff", "t"][..], &["diff", "t", "e2"], &["rebind", "t"], &["coverage", "t"]]
    {
        assert!(!clone.json(command).to_string().contains("secret"), "{command:?}");
    }
    clone.ctl(&["rebind", "t", "e2", "--to", "workspace"]).fails(1);
}
