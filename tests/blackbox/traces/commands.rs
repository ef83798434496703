//! What `list`, `show`, `rm`, `status` and `config` print and do.

use super::*;

#[test]
fn show_prints_the_walkthrough_on_the_authored_code() {
    let world = watched();
    let risky =
        with(step("e1", A, 2, 3), "risks", json!([{"category": "security", "label": "Open"}]));
    world.write(".debrief/replay/t/summary.md", "In short.\n");
    let section = json!({"type": "sectionStart", "title": "The fix"});
    world.record("t", &[section, with(risky, "comment", "Why?"), json!({"type": "sectionEnd"})]);
    world.edit("new");
    let page = world.ctl(&["show", "-U1"]).ok();
    let (heading, body) = page.split_once('\n').unwrap();
    assert_has(heading, "t  Snapshot · 1 step ·");
    let expected = "
In short.

━━━━ The fix ━━━━

e1  Title e1
  About e1.

  src/a.rs:2-3  Snapshot · exact
  src/a.rs:2-3 has changed since this step was written.
     1 │ old 1
  >  2 │ old 2
  >  3 │ old 3
     4 │ old 4

  risk: security: Open
  comment: Why?
";
    assert_eq!(body, expected);
    assert_has(world.ctl(&["show", "t", "e1", "--mode", "workspace"]).ok(), ">  2 │ new 2");
}

#[test]
fn doubt_is_loud_in_list_and_show_without_colour() {
    let world = watched();
    world.write(TRACE, format!("{}\noops\n{}\n", line("e1", 99), step("e2", "gone.rs", 1, 1)));
    assert_has(world.ctl(&["list"]).ok(), "unread, 1 suspect, 1 missing, 1 bad line");
    assert_has(world.ctl(&["show", "t", "e1"]).ok(), "SUSPECT");
    assert_has(world.ctl(&["show", "t", "e2"]).ok(), "MISSING");
}

#[test]
fn show_gives_a_quiet_note_once_and_only_the_first_bad_lines() {
    let world = unwatched();
    world.write(TRACE, format!("{}{}\n{}\n", "oops\n".repeat(13), line("e1", 2), line("e2", 3)));
    world.commit("Trace");
    let page = world.ctl(&["show"]).ok();
    let counts = ["· inferred", "note:", "warning:"].map(|word| page.matches(word).count());
    assert_eq!(counts, [2, 1, 10], "{page}");
    assert_has(page, "and 3 more");
}

#[test]
fn show_prints_the_frozen_sides_of_a_diff_step() {
    let world = watched();
    world.write(A, numbered("old", 9).replace("old 1", "new 1"));
    world.record("t", &[diff_step("e1", &format!("git:HEAD:{A}"), A)]);
    world.edit("later");
    world.commit("Later");
    assert_has(world.ctl(&["show"]).ok(), "       │- old 1\n     1 │+ new 1\n     2 │  old 2\n");
}

#[test]
fn a_trace_is_unread_until_shown_and_again_once_it_has_new_steps() {
    let world = captured();
    let unread = || world.json(&["list"])["traces"][0]["unread"] == true;
    assert!(unread());
    world.ctl(&["show", "t"]).ok();
    world.stop();
    assert!(!unread());
    world.record("t", &[with(line("e1", 2), "comment", "A reader's own remark")]);
    assert!(!unread());
    world.append_step("t", &line("e2", 3));
    assert!(unread());
}

#[test]
fn list_gives_ages_and_paths_where_names_clash() {
    let world = captured();
    // A running daemon could bind the step before its file is made to look old.
    world.stop();
    world.write(".debrief/t.jsonl", format!("{}\n", line("x1", 3)));
    let then = std::time::SystemTime::now() - std::time::Duration::from_secs(50 * 3600);
    fs::File::open(world.dir.join(".debrief/t.jsonl")).unwrap().set_modified(then).unwrap();
    let list = world.ctl(&["list"]).ok();
    let row: Vec<_> = list.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(row.join(" "), ".debrief/t.jsonl 2 days ago 1 Snapshot unread, 1 suspect Title x1");
    assert_has(world.ctl(&["show", "t"]).fails(1), TRACE);
}

#[test]
fn with_no_traces_each_command_says_what_to_do() {
    let world = unwatched();
    assert_has(world.ctl(&["list"]).ok(), "debriefctl init");
    assert_has(world.ctl(&["show"]).fails(1), "hint:");
    assert_eq!(world.json(&["capture"]), json!({"traces": []}));
}

#[test]
fn rm_deletes_what_belongs_to_the_trace_alone() {
    let world = captured();
    for name in ["one", "two"] {
        world.write(&format!(".debrief/replay/{name}.jsonl"), format!("{}\n", line(name, 3)));
    }
    world.write(".debrief/replay/t/my-notes.txt", "mine");
    world.capture();
    assert_has(world.ctl(&["rm", "t"]).ok(), TRACE);
    world.ctl(&["rm", "one"]).ok();
    world.stop();
    let folder = world.dir.join(".debrief/replay/t");
    assert_eq!(files(&folder), [folder.join("my-notes.txt")]);
    assert!(world.has(".debrief/replay/metadata.json"));
    assert_eq!(each(&world.json(&["list"])["traces"], "name"), json!(["two"]));
    world.ctl(&["rm", A]).fails(1);
    assert!(world.has(A));
}

#[test]
fn status_names_the_workspace_its_store_and_the_others() {
    let world = captured();
    let other = world.cloned(&[]);
    other.watch();
    let status = world.ctl(&["status"]).ok();
    assert_has(
        &status,
        &format!("Workspace  {}\nWatching   yes\nTraces     1\n", world.dir.display()),
    );
    assert_has(&status, &format!("Store      {}/.git/debrief\n", world.dir.display()));
    assert_has(&status, &format!("Others     {}\n", other.dir.display()));
}

#[test]
fn config_changes_one_setting_and_keeps_the_rest_of_the_file() {
    let world = World::plain();
    let file = world.json(&["config", "list"])["file"].as_str().unwrap().to_owned();
    world.write(&file, "\u{feff}# Mine\r\n[gc]\r\nkeepDays = 7 # a week\r\n");
    world.ctl(&["config", "set", "capture.exclude", "*.pem, secrets/**"]).ok();
    assert_eq!(
        world.json(&["config", "get", "capture.exclude"])["value"],
        json!(["*.pem", "secrets/**"])
    );
    assert_has(world.read(&file), "keepDays = 7 # a week");
    assert_has(world.ctl(&["config", "list"]).ok(), "gc.keepDays = 7  (default: 30)");
    assert_has(world.ctl(&["config", "set", "gc.keepDays", "-1"]).fails(1), "whole number");
    world.ctl(&["config", "unset", "gc.keepDays"]).ok();
    assert_eq!(world.ctl(&["config", "get", "gc.keepDays"]).ok(), "30\n");
    world.write(&file, "[gc]\nkeepDays = \n");
    assert_has(world.ctl(&["config", "list"]).fails(1), "line 2");
}

#[test]
fn a_setting_takes_effect_as_people_write_it_or_is_reported() {
    let world = watched();
    let file = world.json(&["config", "list"])["file"].as_str().unwrap().to_owned();
    let value = |key| world.json(&["config", "get", key])["value"].take();
    world.ctl(&["config", "set", "capture.exclude", "*.{pem,key},.env"]).ok();
    assert_eq!(value("capture.exclude"), json!(["*.{pem,key}", ".env"]));
    world.write(&file, "capture.exclude = '*.pem'\ngc.keepDays = '7'\n");
    assert_eq!([value("capture.exclude"), value("gc.keepDays")], [json!(["*.pem"]), json!(7)]);
    assert_eq!(world.json(&["status"])["workspace"]["warnings"], json!([]));
    for (text, report) in [
        ("[capture]\nexlude = ['*.pem']\n", "Did you mean `capture.exclude`?"),
        ("'capture.exclude' = ['*.pem']\n", "there is no setting"),
        ("[capture]\nexclude = 3\n", "must be a list of globs"),
        ("[capture]\nexclude = [*.pem]\n", "config.toml: line 2: "),
    ] {
        world.write(&file, text);
        let warning = world.json(&["status"])["workspace"]["warnings"][0].take();
        assert_eq!(warning["code"], "bad-setting");
        assert_has(warning["message"].as_str().unwrap(), report);
        assert_has(world.ctl(&["doctor"]).stdout, report);
    }
}
