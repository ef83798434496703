//! Reviews of a turn and since a revision, which share the branch's marks.

use super::*;
use crate::support::Ran;

fn turn(world: &World, work: impl FnOnce()) {
    world.ctl(&["checkpoint", "--start"]).ok();
    work();
    world.ctl(&["checkpoint"]).ok();
}

#[test]
fn a_mark_in_a_turn_applies_only_its_own_lines() {
    let world = project();
    turn(&world, || edit(&world, "a.txt", "a 5", "first"));
    turn(&world, || edit(&world, "a.txt", "a 30", "second"));
    let last = review(&world, &["--turn", "last"]);
    turn(&world, || edit(&world, "b.txt", "b 5", "third"));
    let mut elsewhere = world.ctl_command(&["review", "mark", "--checkpoint", last["checkpoint"].as_str().unwrap()]);
    Ran::of(elsewhere.env("DEBRIEF_READER", "other")).ok();
    review(&world, &["mark", "--turn", "last"]);
    assert_eq!(shown(&world, &[]), "-a 5, +first, -b 5, +third");
    assert_eq!(shown(&world, &["--turn", "2"]), "");
    assert_eq!(shown(&world, &["--turn", "2", "--all"]), "-a 30, +second");

    review(&world, &["unmark"]);
    assert_eq!(shown(&world, &[]), "-a 5, +first, -a 30, +second, -b 5, +third");
    review(&world, &["mark", "--hunk", hunk_with(&review(&world, &[]), "+second")]);
    assert_eq!(shown(&world, &["--turn", "2"]), "");
    assert_eq!(shown(&world, &["--turn", "1"]), "-a 5, +first");
}

#[test]
fn a_turns_mark_that_rests_on_unread_lines_leaves_them_unread() {
    let world = project();
    turn(&world, || {
        edit(&world, "a.txt", "a 5", "first");
        edit(&world, "b.txt", "b 5", "before the move");
    });
    turn(&world, || {
        edit(&world, "a.txt", "first", "second");
        world.git(&["mv", "b.txt", "c.txt"]);
        edit(&world, "c.txt", "b 30", "after the move");
    });
    review(&world, &["--turn", "2"]);
    assert_eq!(codes(&review(&world, &["mark"])["warnings"]), ["not-marked"]);
    assert_eq!(shown(&world, &["--turn", "2"]), "");
    assert_eq!(shown(&world, &[]), "-a 5, +second, -b 5, +before the move");
}

#[test]
fn since_a_revision_shows_what_came_before_the_base_and_never_moves_it() {
    let world = project();
    edit(&world, "a.txt", "a 5", "old");
    world.commit("Before the base");
    review(&world, &[]);
    edit(&world, "a.txt", "a 15", "committed");
    world.commit("After the base");
    edit(&world, "a.txt", "a 25", "working");

    assert_eq!(shown(&world, &["--since", "HEAD"]), "-a 25, +working");
    review(&world, &["mark"]);
    assert_eq!(shown(&world, &[]), "-a 15, +committed");
    assert_eq!(shown(&world, &["--since", "HEAD~2"]), "-a 5, +old, -a 15, +committed");
    review(&world, &["mark"]);
    assert_eq!(shown(&world, &["--since", "HEAD~2"]), "");
    assert_eq!(shown(&world, &[]), "");
    assert_eq!(shown(&world, &["--all"]), "-a 15, +committed, -a 25, +working");
}

#[test]
fn a_mark_in_another_branchs_turn_goes_to_that_branch() {
    let world = project();
    world.git(&["checkout", "-q", "-b", "work"]);
    turn(&world, || {
        edit(&world, "a.txt", "a 5", "work");
        world.commit("Work");
    });
    world.git(&["checkout", "-q", "main"]);
    review(&world, &["mark", "--turn", "1"]);
    assert_eq!(shown(&world, &[]), "");
    world.git(&["checkout", "-q", "work"]);
    assert_eq!(shown(&world, &[]), "");
}
