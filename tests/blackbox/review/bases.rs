//! Where a review starts, as commits are made, pushed, pulled and rebased.

use serde_json::json;

use super::*;
use crate::support::Ran;

#[test]
fn a_branch_starts_where_it_left_the_default_one_and_marks_move_with_a_rebase() {
    let (world, other) = shared_project();
    world.git(&["checkout", "-q", "-b", "work"]);
    edit(&world, "a.txt", "a 5", "read");
    read_all(&world);
    edit(&world, "a.txt", "a 15", "unread");
    world.commit("Work");
    push_edit(&other, "a.txt", "a 30", "upstream");
    world.git(&["pull", "-q", "--rebase", "origin", "main"]);
    let rebased = review(&world, &[]);
    assert_eq!(rebased["base"], world.git(&["rev-parse", "origin/main"]));
    assert_eq!(shown(&world, &[]), "-a 15, +unread");

    push_edit(&other, "b.txt", "b 30", "upstream");
    world.git(&["pull", "-q", "--no-rebase", "--no-edit", "origin", "main"]);
    assert_eq!(shown(&world, &["--all"]), "-a 5, +read, -a 15, +unread");
    let left = json!({"workspace": world.dir, "text": rebased["files"][0]["left"]});
    let left = world.socket().call("review.text", left);
    assert!(["\nread\n", "\nupstream\n"].iter().all(|it| left["content"].as_str().unwrap().contains(it)));
}

#[test]
fn a_conflict_is_named_and_what_it_touched_is_unread_again() {
    let (world, other) = shared_project();
    world.git(&["checkout", "-q", "-b", "work"]);
    edit(&world, "a.txt", "a 5", "ours");
    edit(&world, "a.txt", "a 30", "read");
    world.commit("Work");
    read_all(&world);
    push_edit(&other, "a.txt", "a 5", "theirs");
    Ran::of(world.command("git").args(["pull", "--rebase", "origin", "main"])).fails(1);
    assert_eq!(codes(&review(&world, &[])["warnings"]), ["conflict", "conflict"]);
    assert!(world.ctl(&["review", "mark"]).fails(1).contains("a rebase of work is in progress"));

    world.git(&["checkout", "--theirs", "a.txt"]);
    world.git(&["add", "a.txt"]);
    world.git(&["-c", "core.editor=true", "rebase", "--continue"]);
    assert_eq!(shown(&world, &[]), "-theirs, +ours");
}

#[test]
fn own_commits_stay_in_view_between_upstreams_on_the_default_branch() {
    for pull in ["--rebase", "--no-rebase"] {
        let (world, other) = shared_project();
        world.ctl(&["checkpoint"]).ok();
        edit(&world, "a.txt", "a 5", "pushed");
        world.commit("One");
        world.git(&["push", "-q"]);
        push_edit(&other, "a.txt", "a 15", "upstream");
        edit(&world, "a.txt", "a 25", "pulled over");
        world.commit("Two");
        world.git(&["pull", "-q", "--no-edit", pull]);
        world.git(&["push", "-q"]);
        push_edit(&other, "b.txt", "b 15", "upstream");
        world.git(&["pull", "-q"]);
        assert_eq!(shown(&world, &[]), "-a 5, +pushed, -a 25, +pulled over", "{pull}");

        // What upstream then does to those very lines cannot be taken out.
        push_edit(&other, "a.txt", "pushed", "pushed, and changed");
        world.git(&["pull", "-q"]);
        assert_eq!(shown(&world, &[]), "-a 5, +pushed, and changed, -a 25, +pulled over");
    }
}

#[test]
fn own_commits_stay_in_view_without_a_reflog_or_when_upstream_moves_their_file() {
    for has_reflog in [false, true] {
        let (world, other) = shared_project();
        world.ctl(&["checkpoint"]).ok();
        edit(&world, "a.txt", "a 5", "pushed");
        world.commit("One");
        world.git(&["push", "-q"]);
        if has_reflog {
            other.git(&["pull", "-q"]);
            other.git(&["mv", "a.txt", "c.txt"]);
            push_edit(&other, "c.txt", "a 15", "a 15");
            world.git(&["pull", "-q"]);
        } else {
            world.git(&["reflog", "expire", "--expire=now", "--all"]);
        }
        assert_eq!(shown(&world, &[]), "-a 5, +pushed");
    }
}

#[test]
fn a_branch_that_is_pushed_to_the_default_one_keeps_its_commits_in_view() {
    let (world, _) = shared_project();
    world.git(&["checkout", "-q", "-b", "work"]);
    edit(&world, "a.txt", "a 5", "pushed");
    world.commit("Work");
    world.git(&["push", "-q", "origin", "HEAD:main"]);
    assert_eq!(shown(&world, &[]), "-a 5, +pushed");

    world.git(&["checkout", "-q", "main"]);
    world.git(&["pull", "-q"]);
    world.git(&["checkout", "-q", "-b", "next"]);
    assert_eq!(shown(&world, &[]), "");
}

#[test]
fn making_a_branch_hides_no_commit_and_later_ones_on_the_default_branch_are_upstreams() {
    let world = project();
    world.ctl(&["checkpoint"]).ok();
    edit(&world, "a.txt", "a 5", "before the branch");
    world.commit("On main");
    world.git(&["checkout", "-q", "-b", "work"]);
    edit(&world, "a.txt", "a 15", "on the branch");
    world.commit("Work");
    world.git(&["checkout", "-q", "main"]);
    edit(&world, "a.txt", "a 25", "after the branch");
    world.commit("On main again");
    world.git(&["rebase", "-q", "main", "work"]);
    assert_eq!(shown(&world, &[]), "-a 5, +before the branch, -a 15, +on the branch");
}

#[test]
fn approval_moves_the_default_branchs_base_to_the_approved_files() {
    let (world, other) = shared_project();
    review(&world, &[]);
    edit(&world, "a.txt", "a 5", "committed");
    world.commit("One");
    edit(&world, "a.txt", "a 15", "uncommitted");
    review(&world, &[]);
    review(&world, &["send", "--approve"]);
    assert_eq!(shown(&world, &["--all"]), "");

    edit(&world, "a.txt", "a 25", "later");
    world.commit("Two");
    push_edit(&other, "a.txt", "a 35", "upstream");
    world.git(&["pull", "-q", "--rebase"]);
    world.git(&["push", "-q"]);
    assert_eq!(shown(&world, &[]), "-a 25, +later");
    assert_eq!(shown(&world, &["--all"]), "-a 25, +later");
}

#[test]
fn a_start_that_was_amended_and_pruned_gives_way_to_an_older_one() {
    let world = project();
    edit(&world, "a.txt", "a 5", "first");
    world.commit("One");
    assert_eq!(shown(&world, &[]), "");
    edit(&world, "a.txt", "a 15", "amended");
    world.git(&["commit", "-q", "-a", "--amend", "--no-edit"]);
    assert_eq!(shown(&world, &[]), "-a 15, +amended");
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(shown(&world, &[]), "-a 5, +first, -a 15, +amended");
    assert_eq!(codes(&review(&world, &[])["warnings"]), ["base-unknown"]);
}

#[test]
fn unborn_detached_and_unusually_named_branches_and_other_worktrees_have_bases() {
    let world = World::plain();
    world.git(&["init", "-q", "-b", "trunk"]);
    world.write("a.txt", "first\n");
    assert_eq!(shown(&world, &[]), "+first");
    world.commit("Start");
    read_all(&world);
    for (command, line) in [(&["-b", "work"][..], "second"), (&["--detach"], "third")] {
        world.git(&[&["checkout", "-q"], command].concat());
        world.write("a.txt", format!("{}{line}\n", world.read("a.txt")));
        world.commit("More");
        assert_eq!(shown(&world, &[]), format!("+{line}"));
        read_all(&world);
    }

    let world = project();
    world.git(&["worktree", "add", "-q", "-b", "side", "../side"]);
    let side = world.at("../side");
    [&world, &side].into_iter().for_each(|it| edit(it, "a.txt", "a 5", "both"));
    side.commit("Side");
    read_all(&world);
    assert_eq!(shown(&side, &[]), "-a 5, +both");
}
