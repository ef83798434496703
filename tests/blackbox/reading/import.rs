//! `debriefctl import`.

use serde_json::{Value, json};

use super::{record, recorded, two_steps, with};
use crate::support::{World, highlighted, numbered};

const TOUR: &str = ".tours/intro.tour";

fn write_tour(world: &World, fields: Value) {
    world.tick();
    world.write(TOUR, with(json!({"title": "Intro"}), fields).to_string());
}

fn on_line(line: u32, description: &str) -> Value {
    json!({"file": "a.txt", "line": line, "description": description})
}

/// A repository in which `a.txt` and a tour were committed together.
fn toured(fields: Value) -> World {
    let world = World::repo();
    world.write("a.txt", numbered("first", 20));
    write_tour(&world, fields);
    world.commit("Add the tour");
    world
}

fn rewrite(world: &World, word: &str) -> String {
    world.write("a.txt", numbered(word, 20));
    world.commit(word)
}

fn import(world: &World) -> Value {
    world.watch();
    world.json(&["import", TOUR])
}

/// Commits the import, and gives this repository and a fresh clone of it.
fn here_and_cloned(world: World) -> [World; 2] {
    world.commit("Import the tour");
    world.git(&["clone", "-q", "--no-local", ".", "../clone"]);
    [world.at("../clone"), world]
}

#[track_caller]
fn assert_step(world: &World, step: &str, lines: &str, confidence: &str) {
    let answer = world.resolve("intro", step);
    assert_eq!(
        (highlighted(&answer).as_str(), &answer["confidence"]),
        (lines, &json!(confidence)),
        "{answer}"
    );
}

#[track_caller]
fn assert_flagged(world: &World, step: &str, confidence: &str, cause: &str) {
    let answer = world.resolve("intro", step);
    assert_eq!(answer["confidence"], confidence, "{answer}");
    assert!(answer["warnings"].to_string().contains(cause), "{answer}");
}

#[test]
fn a_drifted_tour_plays_on_the_text_of_each_step_here_and_in_a_clone() {
    let world = toured(json!({"steps": [on_line(3, "Old")]}));
    write_tour(&world, json!({"steps": [on_line(5, "New"), on_line(3, "Old")]}));
    rewrite(&world, "second");
    rewrite(&world, "third");
    world.git(&["mv", TOUR, ".tours/renamed.tour"]);
    world.commit("Rename the tour");
    world.watch();
    let report = world.ctl(&["import", ".tours/renamed.tour", "--name", "intro"]).ok();
    assert!(report.contains("2 steps, with code from 2 commits"), "{report}");
    assert_step(&world, "s2", "first 3", "inferred");
    for world in here_and_cloned(world) {
        assert_step(&world, "s1", "second 5", "inferred");
        assert_step(&world, "s2", "first 3", "inferred");
        world.ctl(&["check"]).ok();
    }
}

#[test]
fn a_rewording_is_suspect_only_over_changed_lines() {
    let world = toured(json!({"steps": [on_line(1, "Tpyo"), on_line(2, "Tpyo")]}));
    world.write("a.txt", numbered("first", 20).replace("first 2\n", "other\n"));
    write_tour(&world, json!({"steps": [on_line(1, "Typo"), on_line(2, "Typo")]}));
    world.commit("Reword");
    import(&world);
    for world in here_and_cloned(world) {
        assert_step(&world, "s1", "first 1", "inferred");
        assert_step(&world, "s2", "first 2", "suspect");
    }
}

#[test]
fn a_commit_or_tag_decides_and_a_branch_does_not() {
    for (reference, lines, confidence) in [
        ("COMMIT", "tagged 2", "inferred"),
        ("v1", "tagged 2", "inferred"),
        ("main", "toured 2", "inferred"),
        ("HEAD", "toured 2", "inferred"),
        ("0123abc", "toured 2", "suspect"),
    ] {
        let world = World::repo();
        let commit = rewrite(&world, "tagged");
        world.git(&["tag", "-a", "-m", "One", "v1"]);
        let reference = reference.replace("COMMIT", &commit[..7]);
        write_tour(&world, json!({"ref": reference, "steps": [on_line(2, "Two")]}));
        rewrite(&world, "toured");
        rewrite(&world, "latest");
        import(&world);
        assert_step(&world, "s1", lines, confidence);
    }
}

#[test]
fn handles_every_kind_of_step() {
    let selection = |from: [u32; 2], to: [u32; 2]| {
        let at = |[line, character]: [u32; 2]| json!({"line": line, "character": character});
        json!({"file": "a.txt", "description": "", "selection": {"start": at(from), "end": at(to)}})
    };
    let world = toured(json!({"description": "All kinds.", "steps": [
        selection([2, 3], [3, 4]),
        selection([2, 1], [4, 1]),
        with(selection([2, 1], [3, 2]), json!({"line": 3})),
        with(selection([2, 1], [3, 2]), json!({"line": 15})),
        {"file": "a.txt", "pattern": r"^[^\S\n]*first 1\d$", "description": "## Pattern\n\nBody"},
        {"file": "a.txt", "line": 2, "contents": "own 1\r\nown 2\r\n", "description": "Embedded"},
        {"directory": "src", "title": "Layout", "description": "Folder"},
        {"description": "Only words", "commands": ["workbench.action.terminal.sendSequence?[\"touch ran\"]"]},
    ]}));
    rewrite(&world, "second");
    let imported = import(&world);
    assert_eq!(imported["warnings"][0]["code"], "commands-dropped");
    assert_step(&world, "s6", "own 2", "inferred");
    for world in here_and_cloned(world) {
        let lines = [
            "first 2\nfirst 3",
            "first 2\nfirst 3",
            "first 2\nfirst 3",
            "first 15",
            "first 10",
            "own 2",
        ];
        for (step, lines) in (1..).zip(lines) {
            assert_step(&world, &format!("s{step}"), lines, "inferred");
        }
        let trace = world.json(&["show", "intro"]);
        let words = |step: usize| {
            ["type", "title", "narration"].map(|field| trace["steps"][step][field].clone())
        };
        assert_eq!(words(4), ["highlightRange", "Pattern", "Body"]);
        assert_eq!(words(6), ["say", "Layout", "Folder\n\nFolder: `src`"]);
        assert_eq!(words(7), ["say", "", "Only words"]);
        assert_eq!(trace["summary"], "# Intro\n\nAll kinds.\n");
        assert!(!world.dir.join("ran").exists());
    }
}

#[test]
fn finds_markers_and_the_bare_names_of_intellij() {
    let world = World::repo();
    world.write("src/deep/Main.java", "// CT2.10\n// CT2.1 - Start\n");
    world.write("one/Twin.java", "1\n");
    world.write("two/Twin.java", "2\n");
    let steps = json!([{"file": "Main.java", "description": "A"}, {"file": "Twin.java", "line": 1, "description": "B"}]);
    write_tour(&world, json!({"title": "2 - Next", "tourFile": "intro.tour", "steps": steps}));
    world.commit("Add the tour");
    import(&world);
    assert_step(&world, "s1", "// CT2.1 - Start", "inferred");
    assert_flagged(&world, "s2", "missing", "2 files have that name");
}

#[test]
fn what_cannot_be_placed_is_flagged_even_once_it_could_be_guessed() {
    let world = toured(json!({"steps": [
        {"file": "later.txt", "line": 1, "description": "Absent then"},
        {"file": "a.txt", "pattern": "second", "description": "No match then"},
        {"file": "a.txt", "pattern": "(?<=first) 2", "description": "Looks behind"},
        on_line(21, "Past the end"),
        {"file": "../outside.txt", "line": 1, "description": "Outside"},
    ]}));
    world.write("later.txt", "later\n");
    world.write("../outside.txt", "outside\n");
    rewrite(&world, "second");
    import(&world);
    for world in here_and_cloned(world) {
        assert_flagged(&world, "s1", "missing", "later.txt does not exist");
        assert_flagged(&world, "s2", "suspect", "matches nothing");
        assert_flagged(&world, "s3", "suspect", "cannot be used");
        assert_flagged(&world, "s4", "suspect", "past the end");
        assert_flagged(&world, "s5", "missing", "outside the workspace");
        assert_eq!(world.resolve("intro", "s2")["range"], Value::Null);
    }
}

#[test]
fn a_shallow_clone_cannot_tell() {
    let world = toured(json!({"steps": [on_line(1, "One")]}));
    rewrite(&world, "second");
    world.git(&["clone", "-q", "--no-local", "--depth=1", ".", "../shallow"]);
    let shallow = world.at("../shallow");
    import(&shallow);
    assert_flagged(&shallow, "s1", "suspect", "--unshallow");
}

#[test]
fn a_tour_without_history_takes_the_working_files_and_is_never_exact() {
    for world in [World::plain(), World::repo()] {
        world.write("a.txt", numbered("first", 3));
        write_tour(
            &world,
            json!({"steps": [on_line(2, "A"), {"file": "b.txt", "line": 1, "description": "B"}]}),
        );
        world.tick();
        world.write("b.txt", "newer\n");
        import(&world);
        world.write("a.txt", "edited\n");
        assert_step(&world, "s1", "first 2", "inferred");
        assert_step(&world, "s2", "newer", "suspect");
    }
}

#[test]
fn an_ignored_file_is_not_imported() {
    let world = World::repo();
    world.write(".gitignore", ".env\n");
    world.write(".env", "KEY=hunter2\n");
    write_tour(&world, json!({"steps": [{"file": ".env", "line": 1, "description": "Keys"}]}));
    import(&world);
    assert_flagged(&world, "s1", "missing", "git ignores");
    assert!(!world.read(".debrief/replay/intro/intro.pin.json").contains("\"lines\""));
}

#[test]
fn paths_count_from_the_folder_that_holds_the_tours() {
    let world = World::repo();
    world.write("a.txt", "root\n");
    world.write("app/a.txt", "app\n");
    write_tour(&world.at("app"), json!({"steps": [on_line(1, "One")]}));
    world.commit("Add the tour");
    world.at("app").ctl(&["import", TOUR]).ok();
    assert_step(&world, "s1", "app", "inferred");
}

#[test]
fn an_exported_tour_comes_back_on_the_same_lines() {
    let world = recorded(&[]);
    record(&world, &two_steps());
    world.write(TOUR, world.ctl(&["export", "walk", "--format", "tour", "--whole-files"]).ok());
    rewrite(&world, "second");
    import(&world);
    assert_step(&world, "s1", "old 40\nold 41", "inferred");
    assert_step(&world, "s2", "old 80", "inferred");
}

#[test]
fn reads_a_tour_as_people_save_it() {
    let world = toured(json!({"steps": []}));
    let text =
        "{\"steps\": [\r\n{\"file\": \".\\\\a.txt\", \"line\": \"2\", \"pattern\": null}]}\r\n";
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    for (name, bytes) in
        [("bom", format!("\u{feff}{text}").into_bytes()), ("wide", utf16.collect())]
    {
        world.write(TOUR, bytes);
        world.ctl(&["import", TOUR, "--name", name]).ok();
        assert_eq!(highlighted(&world.resolve(name, "s1")), "first 2");
    }
}

#[test]
fn refusals_name_their_cause_and_write_nothing() {
    let world = toured(json!({"steps": [on_line(1, "One")]}));
    for (text, cause) in [
        ("{\n\"steps\": [1,\n", "line 3"),
        (r#"{"title": "No steps"}"#, "no `steps`"),
        (r#"{"steps": [{"file": "a.txt", "line": "ten"}]}"#, "step 1: `line` is ten"),
    ] {
        world.write("bad.tour", text);
        let complaint = world.ctl(&["import", "bad.tour"]).fails(1);
        assert!(complaint.contains(cause), "{complaint}");
    }
    assert!(world.ctl(&["import", "absent.tour"]).fails(1).contains("absent.tour"));
    assert!(world.ctl(&["import", TOUR, "--name", "../x"]).fails(1).contains("name"));
    assert!(!world.dir.join(".debrief/replay").exists());

    import(&world);
    let before = world.read(&World::trace_path("intro"));
    write_tour(&world, json!({"steps": [on_line(2, "Two")]}));
    assert!(world.ctl(&["import", TOUR]).fails(1).contains("--name"));
    assert_eq!(world.read(&World::trace_path("intro")), before);
}

#[test]
fn says_which_code_a_clone_would_lack() {
    let world = World::repo();
    rewrite(&world, "first");
    world.write("b.txt", numbered("new", 20));
    let steps = json!([
        on_line(1, "Committed"),
        {"file": "b.txt", "line": 2, "description": "Not yet"},
        {"file": "c.txt", "line": 1, "contents": "own\n", "description": "Embedded"},
    ]);
    write_tour(&world, json!({"steps": steps}));
    let message = "No commit holds the code of s2. A clone needs it committed too, as it is now.";
    assert_eq!(
        import(&world)["warnings"],
        json!([{"code": "code-not-committed", "message": message, "level": "warning"}])
    );
    for world in here_and_cloned(world) {
        assert_step(&world, "s2", "new 2", "inferred");
    }
}
