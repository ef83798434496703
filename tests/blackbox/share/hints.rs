//! The commands that hints name, run as they are printed.

use super::*;
use crate::support::Ran;

/// Runs the first command in backticks, or else the last line, that `arguments` print.
#[track_caller]
fn obey(world: &World, arguments: &[&str]) -> String {
    let Ran { stdout, stderr, .. } = world.ctl(arguments);
    let said = stdout + &stderr;
    let hint = said.rsplit("hint:").next().unwrap();
    let quoted = hint.split('`').skip(1).step_by(2);
    let mut commands = quoted.chain(said.lines().last().map(str::trim));
    let is_whole = |it: &&str| it.starts_with("debriefctl ") || it.starts_with("git ");
    let command = commands.find(is_whole).expect(&said);
    let script = format!("debriefctl() {{ \"$0\" \"$@\"; }}; {command}");
    Ran::of(world.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_debriefctl")])).ok()
}

/// Of its three steps, one has moved, one has changed and one has no file.
fn drifted() -> World {
    let world = recorded();
    append(&world, &step("e2", "src/a.rs", 10, 10));
    append(&world, &step("e3", "typo.rs", 1, 1));
    prepend(&world, "src/a.rs", "use one;");
    edit(&world, "src/a.rs", "a 10", "ten");
    world
}

#[test]
fn a_refused_pin_names_the_one_command_that_works() {
    for (is_committed, arguments) in [
        (true, &["pin"][..]),
        (true, &["pin", "--follow"]),
        (true, &["pin", "--commit", "HEAD"]),
        (false, &["pin"]),
    ] {
        let world = drifted();
        if is_committed {
            commit_sources(&world, "Work");
        }
        assert_has(&obey(&world, arguments), &["2 of 3 steps"]);
    }
}

#[test]
fn check_names_what_settles_each_finding() {
    let world = drifted();
    obey(&world, &["check", "--fresh"]);
    assert_has(&obey(&world, &["check", "--fresh"]), &["--to lines:11-11", "ten"]);
    world.ctl(&["rebind", "t", "e2", "--to", "lines:11-11"]).ok();
    world.write("typo.rs", "now\n");
    obey(&world, &["check", "--fresh"]);
    world.ctl(&["check", "--fresh"]).ok();

    append(&world, &diff_step("d1", "git:HEAD:src/a.rs", "src/a.rs"));
    edit(&world, "src/a.rs", "a 20", "twenty");
    assert_has(&obey(&world, &["check", "--fresh"]), &["+twenty"]);
}

#[test]
fn check_names_what_gets_a_step_to_clones() {
    let world = recorded();
    prepend(&world, "src/a.rs", "use one;");
    world.git(&["add", "-A", "--", ".", ":!*.fingerprints"]);
    world.git(&["commit", "-q", "-m", "Work"]);
    obey(&world, &["check"]);
    world.ctl(&["check"]).ok();

    edit(&world, "src/a.rs", "a 9", "draft");
    append(&world, &step("e2", "src/a.rs", 10, 10));
    edit(&world, "src/a.rs", "draft", "final");
    world.commit("More");
    obey(&world, &["check"]);
    world.ctl(&["check"]).ok();
    world.commit("Pin");
    assert_calm(&clone(&world, &["--depth=1"]), "e2", "draft");
}

#[test]
fn a_rebind_names_the_pin_that_shares_it_and_purge_the_unpin() {
    let world = recorded();
    world.ctl(&["pin"]).ok();
    prepend(&world, "src/a.rs", "use one;");
    commit_sources(&world, "Work");
    obey(&world, &["rebind", "t", "--follow"]);
    assert_eq!(state(&world), "pinned");
    obey(&world, &["purge", "src/a.rs"]);
    assert!(!world.dir.join(PIN).exists());
}

#[test]
fn the_git_add_that_pin_prints_works_in_a_sparse_checkout_and_where_traces_are_ignored() {
    for is_sparse in [true, false] {
        let world = recorded();
        if is_sparse {
            world.git(&["sparse-checkout", "set", "--cone", "src"]);
        } else {
            world.write(".git/info/exclude", ".debrief\n");
        }
        let said = world.ctl(&["pin"]).ok();
        Ran::of(world.command("sh").args(["-c", said.lines().last().unwrap()])).ok();
        assert_has(&world.git(&["diff", "--cached", "--name-only"]), &[PIN, FINGERPRINTS]);
    }
}

#[test]
fn a_clone_that_left_out_a_steps_commit_names_the_fetch_that_brings_it() {
    for option in ["--depth=1", "--filter=blob:none", "--filter=tree:0"] {
        let world = recorded();
        world.git(&["config", "uploadpack.allowFilter", "true"]);
        world.commit("Explain");
        world.write("src/a.rs", "later\n");
        world.commit("Later");
        let clone = clone(&world, &[option]);
        obey(&clone, &["check"]);
        assert_calm(&clone, "e1", LINES);
    }
}
