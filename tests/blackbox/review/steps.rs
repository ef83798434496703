//! Which lines a trace explains.

use serde_json::json;

use super::*;
use crate::support::step;

/// Each hunk's steps, and its changed lines.
fn outline(review: &Value) -> Vec<String> {
    let describe = |hunk: &Value| format!("{} {}", hunk["steps"], Vec::from_iter(changed(hunk)).join(", "));
    hunks(review).map(describe).collect()
}

#[test]
fn three_lines_of_a_new_file_explain_three_lines_and_are_marked_alone() {
    let world = project();
    world.watch();
    world.write("new.txt", numbered("new", 6));
    edit(&world, "a.txt", "a 5", "explained");
    edit(&world, "a.txt", "a 6", "beside it");
    world.write_trace("t", &[step("e1", "new.txt", 2, 4), step("e2", "a.txt", 5, 5), step("e3", "b.txt", 1, 2)]);
    let first = review(&world, &[]);
    assert_eq!(
        outline(&first),
        [
            r#"["e2"] -a 5, +explained"#,
            "[] -a 6, +beside it",
            "[] +new 1",
            r#"["e1"] +new 2, +new 3, +new 4"#,
            "[] +new 5, +new 6"
        ]
    );
    assert_eq!(["lines", "explainedLines"].map(|it| &first["progress"][it]), [10, 5]);
    let removed = json!([{"before": 5, "lines": ["a 5"]}]);
    let hunks = [hunk_with(&first, "+explained")];
    assert_eq!(first["steps"][1], json!({"index": 2, "hunks": hunks, "read": false, "added": [5], "removed": removed}));

    review(&world, &["mark", "--step", "e1", "--step", "@2"]);
    let second = review(&world, &[]);
    assert_eq!(outline(&second), ["[] -a 6, +beside it", "[] +new 1", "[] +new 5, +new 6"]);
    assert_eq!(hunk_with(&second, "+new 5"), hunk_with(&first, "+new 5"));
    assert_eq!(Vec::from_iter(list(&second["steps"]).map(|step| &step["read"])), [true, true, false]);
    review(&world, &["unmark", "--step", "e2"]);
    assert_eq!(outline(&review(&world, &[]))[0], r#"["e2"] -a 5, +explained"#);
}

#[test]
fn what_changes_after_a_step_was_written_is_not_explained_by_it() {
    let world = project();
    world.watch();
    edit(&world, "a.txt", "a 5", "one\ntwo");
    world.write_trace("t", &[step("e1", "a.txt", 5, 12)]);
    world.resolve("t", "e1");
    edit(&world, "a.txt", "a 1", "above\na 1");
    edit(&world, "a.txt", "two", "two, changed");
    edit(&world, "a.txt", "a 9", "");
    assert_eq!(
        outline(&review(&world, &[])),
        ["[] +above", r#"["e1"] -a 5, +one"#, "[] +two, changed, -a 9"]
    );
}

#[test]
fn the_trace_is_the_newest_that_explains_something() {
    let world = project();
    world.watch();
    edit(&world, "a.txt", "a 5", "explained");
    world.write_trace("work", &[step("e1", "a.txt", 5, 5)]);
    world.write_trace("tour", &[step("e1", "a.txt", 20, 22)]);
    assert_eq!(review(&world, &[])["trace"], World::trace_path("work"));
    assert_eq!(outline(&review(&world, &["--trace", "tour"])), ["[] -a 5, +explained"]);
}

#[test]
fn a_trace_keeps_its_own_change_after_its_commits_are_gone() {
    let world = project();
    world.watch();
    world.git(&["checkout", "-q", "-b", "work"]);
    world.ctl(&["checkpoint", "--start"]).ok();
    edit(&world, "a.txt", "a 5", "explained");
    edit(&world, "b.txt", "b 5", "not explained");
    world.commit("Work");
    world.write_trace("t", &[step("e1", "a.txt", 5, 5)]);
    world.ctl(&["checkpoint"]).ok();
    world.git(&["checkout", "-q", "main"]);
    world.git(&["branch", "-q", "-D", "work"]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "-q", "--prune=now"]);
    world.write_trace("other", &[step("e1", "a.txt", 1, 1)]);

    let request = |trace| json!({"workspace": world.dir, "trace": trace, "asTraced": true, "all": true});
    let traced = world.socket().call("review", request("t"));
    assert_eq!(outline(&traced), [r#"["e1"] -a 5, +explained"#, "[] -b 5, +not explained"]);
    let refused = world.socket().request("review", request("other"));
    assert!(refused["error"]["message"].as_str().unwrap().contains("is not known"));
}

#[test]
fn a_diff_step_says_when_only_endings_changed() {
    let world = project();
    world.watch();
    world.write("a.txt", world.read("a.txt").trim_end().replace('\n', "\r\n"));
    let sides = json!({"left": "git:HEAD:a.txt", "right": "workspace:a.txt"});
    world.write_trace("t", &[json!({"id": "d", "type": "showDiff", "title": "Endings", "metadata": {"diffRef": sides}})]);
    assert_eq!(codes(&world.json(&["diff", "t", "d"])["warnings"]), ["line-endings", "final-newline"]);
}
