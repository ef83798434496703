//! Repositories that jj manages. These need the real program: `.ci/run jj` installs it.

use rustix::process::Signal;

use super::*;
use crate::support::Ran;

const LAYOUTS: [&str; 2] = ["--colocate", "--no-colocate"];

impl World {
    #[track_caller]
    fn jj(&self, arguments: &[&str]) -> String {
        let mut jj = self.command("jj");
        Ran::of(jj.envs([("JJ_USER", "Test"), ("JJ_EMAIL", "test@example.com")]).args(arguments))
            .ok()
    }
}

/// No daemon has seen it. The bookmark `main` has `old`, and an empty change is on top of that.
fn started(layout: &str) -> World {
    let world = World::plain();
    world.jj(&["git", "init", layout]);
    world.edit("old");
    world.jj(&["bookmark", "create", "main", "-r", "@"]);
    world.jj(&["commit", "-m", "Start"]);
    world
}

/// The same, with the bookmark `f` on a change that has a trace, `theirs` and many other files.
fn with_an_unseen_trace(layout: &str) -> World {
    let world = started(layout);
    world.edit("theirs");
    world.write_trace("t", &[line("e1", 2)]);
    (0..300).for_each(|number| world.write(&format!("many/{number}"), "x"));
    world.jj(&["bookmark", "create", "f", "-r", "@"]);
    world.jj(&["new", "main"]);
    world
}

#[test]
#[ignore = "needs jj"]
fn a_trace_that_jj_brings_takes_the_text_of_its_change() {
    let ways: [&[&str]; 3] =
        [&["edit", "f"], &["new", "f"], &["restore", "--from", "f", ".debrief"]];
    for (layout, way) in LAYOUTS.into_iter().flat_map(|layout| ways.map(|way| (layout, way))) {
        let world = with_an_unseen_trace(layout);
        world.watch();
        world.noticed(1, || drop(world.jj(way)));
        let verdict = world.verdict("t", "e1");
        // A restore makes a second commit with the trace, beside other lines.
        let is_doubted = way[0] == "restore" && verdict.starts_with("suspect: ");
        assert!(verdict == "inferred: theirs 2" || is_doubted, "{layout} {way:?}: {verdict}");
    }
}

#[test]
#[ignore = "needs jj"]
fn a_step_is_exact_though_jj_snapshots_it_before_the_daemon_reads_it() {
    for layout in LAYOUTS {
        let world = started(layout);
        world.edit("new");
        world.watch();
        world.signal(Signal::STOP);
        world.write_trace("t", &[line("e1", 2)]);
        world.jj(&["status"]);
        world.signal(Signal::CONT);
        assert_eq!(world.verdict("t", "e1"), "exact: new 2", "{layout}");

        world.capture();
        world.edit("later");
        world.signal(Signal::STOP);
        world.append_step("t", &line("e2", 3));
        world.jj(&["commit", "-m", "Trace"]);
        world.signal(Signal::CONT);
        assert_eq!(world.verdict("t", "e2"), "exact: later 3", "{layout}");

        world.capture();
        world.jj(&["new", "main"]);
        world.capture();
        world.jj(&["undo"]);
        assert_eq!(world.verdict("t", "e1"), "exact: new 2", "{layout}");
        let tracked = world.jj(&["file", "list", ".debrief"]);
        assert!(tracked.lines().all(|path| !path.contains("/.")), "{layout}: {tracked}");
    }
}

#[test]
#[ignore = "needs jj"]
fn an_added_workspace_is_its_own_and_reads_the_first_ones_history() {
    for layout in LAYOUTS {
        let world = with_an_unseen_trace(layout);
        world.jj(&["workspace", "add", "second"]);
        let second = world.at("second");
        second.at("src").watch();
        second.noticed(1, || drop(second.jj(&["restore", "--from", "f"])));
        second.edit("later");
        assert_eq!(second.verdict("t", "e1"), "inferred: theirs 2", "{layout}");
    }
}

#[test]
#[ignore = "needs jj"]
fn a_clone_shows_the_commit_that_introduced_each_step() {
    let world = unwatched();
    world.write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.edit("new");
    world.commit("New");
    for layout in LAYOUTS {
        let folder = format!("../clone{layout}");
        world.jj(&["git", "clone", layout, ".", &folder]);
        assert_eq!(world.at(folder).verdict("t", "e1"), "inferred: old 2", "{layout}");
    }
}
