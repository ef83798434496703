//! What has been read.

use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::support::Ran;

#[test]
fn the_second_round_shows_only_the_fixes_and_what_was_undone() {
    let world = project();
    edit(&world, "a.txt", "a 5", "one\ntwo\nthree");
    edit(&world, "b.txt", "b 5", "changed");
    world.write("new.txt", "fresh\n");
    read_all(&world);
    assert_eq!(world.ctl(&["review"]).ok(), "");

    edit(&world, "a.txt", "two", "two, fixed");
    world.git(&["checkout", "b.txt"]);
    std::fs::remove_file(world.dir.join("new.txt")).unwrap();
    world.signal(Signal::KILL);
    assert_eq!(shown(&world, &[]), "-two, +two, fixed, -changed, +b 5, -fresh");
    assert_eq!(shown(&world, &["--all"]), "-a 5, +one, +two, fixed, +three");
    read_all(&world);
    assert_eq!(review(&world, &[])["files"], json!([]));
}

#[test]
fn a_mark_is_on_what_this_reader_was_shown() {
    let world = project();
    edit(&world, "a.txt", "a 5", "seen");
    let first = review(&world, &[]);
    edit(&world, "a.txt", "a 30", "slipped in");
    let other = |arguments: &[&str]| Ran::of(world.ctl_command(arguments).env("DEBRIEF_READER", "other"));
    assert!(other(&["review", "mark"]).fails(1).contains("has not been shown"));
    assert!(other(&["review"]).ok().contains("+slipped in"));

    review(&world, &["mark"]);
    assert_eq!(shown(&world, &[]), "-a 30, +slipped in");
    review(&world, &["unmark"]);
    other(&["review", "mark", "--checkpoint", first["checkpoint"].as_str().unwrap()]).ok();
    assert_eq!(shown(&world, &[]), "-a 30, +slipped in");
}

#[test]
fn hunks_keep_their_ids_and_one_mark_can_be_taken_back() {
    let world = project();
    edit(&world, "a.txt", "a 5", "first\nround");
    read_all(&world);
    edit(&world, "a.txt", "round", "fix\nmore");
    edit(&world, "a.txt", "a 30", "late");
    let second = review(&world, &[]);
    let (fix, late) = (hunk_with(&second, "+fix"), hunk_with(&second, "+late"));

    for _ in 0..2 {
        assert_eq!(review(&world, &["mark", "--hunk", fix])["unreadLines"], 2);
    }
    assert_eq!(hunk_with(&review(&world, &[]), "+late"), late);
    let whole = review(&world, &["--all"]);
    assert_eq!(Vec::from_iter(hunks(&whole).map(|hunk| &hunk["read"])), [true, false]);
    review(&world, &["mark", "--hunk", late]);
    review(&world, &["unmark", "--hunk", fix]);
    assert_eq!(shown(&world, &[]), "-round, +fix, +more");

    review(&world, &["mark", "--hunk", hunk_with(&whole, "+fix")]);
    assert_eq!(shown(&world, &[]), "");
}

#[test]
fn files_and_folders_are_named_from_where_the_command_runs() {
    let world = project();
    for path in ["src/one.txt", "src/deep/two.txt", "srcs.txt"] {
        world.write(path, format!("{path}\n"));
    }
    let inside = world.at("src/deep");
    review(&inside, &[]);
    review(&inside, &["mark", "../one.txt"]);
    assert_eq!(shown(&inside, &[]), "+src/deep/two.txt, +srcs.txt");
    review(&world, &["mark", "src"]);
    assert_eq!(shown(&inside, &[]), "+srcs.txt");
    review(&inside, &["mark", "srcs.txt"]);
    review(&inside, &["unmark", "."]);
    assert_eq!(shown(&inside, &[]), "+src/deep/two.txt");
}

#[test]
fn what_cannot_be_found_is_refused_and_nothing_is_marked() {
    let world = project();
    edit(&world, "a.txt", "a 5", "old");
    let first = review(&world, &[]);
    edit(&world, "a.txt", "old", "new");
    review(&world, &[]);
    for (arguments, message) in [
        (&["mark", "a.txt", "--hunk", hunk_with(&first, "+old")][..], "has no hunk"),
        (&["mark", "--hunk", "é"], "has no hunk"),
        (&["mark", "a.txt", "b.txt"], "b.txt has no change"),
        (&["mark", "../elsewhere"], "outside the worktree"),
        (&["mark", "--step", "e1"], "no trace explains"),
        (&["mark", "--checkpoint", "0123456789abcdef"], "keeps no checkpoint"),
        (&["--since", "nowhere"], "`nowhere` names no commit"),
        (&["--turn", "9"], "there is no turn"),
        (&["--trace", "absent"], "there is no trace"),
    ] {
        let said = world.ctl(&[&["review"], arguments].concat()).fails(1);
        assert!(said.contains(message), "{said}");
    }
    assert_eq!(shown(&world, &[]), "-a 5, +new");
    assert!(World::plain().ctl(&["review"]).fails(1).contains("not in a git repository"));
}

#[test]
fn marks_follow_commits_amends_new_branches_and_renames_of_branches() {
    let world = project();
    world.git(&["checkout", "-q", "-b", "one"]);
    edit(&world, "a.txt", "a 5", "read");
    read_all(&world);
    edit(&world, "a.txt", "a 30", "unread");
    world.commit("Work");
    for command in [
        &["commit", "-q", "--amend", "-m", "Reworded"][..],
        &["checkout", "-q", "-b", "two"],
        &["branch", "-m", "three"],
    ] {
        world.git(command);
        assert_eq!(shown(&world, &[]), "-a 30, +unread", "after {command:?}");
    }
    read_all(&world);
    world.git(&["checkout", "-q", "main"]);
    assert_eq!(shown(&world, &[]), "");
    world.git(&["checkout", "-q", "one"]);
    assert_eq!(shown(&world, &[]), "-a 30, +unread");

    // A new branch with an old name has nothing of the old one's.
    world.git(&["checkout", "-q", "main"]);
    world.git(&["branch", "-q", "-D", "three"]);
    world.git(&["checkout", "-q", "-b", "three"]);
    assert_eq!(shown(&world, &[]), "");
}

#[test]
fn a_file_that_was_read_and_then_renamed_shows_only_that() {
    let world = project();
    edit(&world, "a.txt", "a 5", "read");
    read_all(&world);
    world.git(&["mv", "a.txt", "c.txt"]);
    edit(&world, "c.txt", "a 30", "unread");
    let renamed = review(&world, &[]);
    assert_eq!(renamed["files"][0]["oldPath"], "a.txt");
    assert_eq!(shown(&world, &[]), "-a 30, +unread");
    review(&world, &["mark", "--hunk", hunk_with(&renamed, "+unread")]);
    assert_eq!(review(&world, &[])["files"], json!([]));
    review(&world, &["unmark", "c.txt"]);
    assert_eq!(shown(&world, &[]), "-a 5, +read, -a 30, +unread");
}

#[test]
fn changes_without_lines_are_marked_by_their_paths() {
    let world = project();
    world.write("picture.png", b"\0one");
    world.write("empty", "");
    edit(&world, "a.txt", "a 5", "edited");
    Ran::of(world.command("chmod").args(["+x", "a.txt"])).ok();
    let first = review(&world, &[]);
    assert_eq!(first["progress"]["unreadLines"], 4);
    review(&world, &["mark", "picture.png", "empty", "--hunk", hunk_with(&first, "+edited")]);
    assert!(world.ctl(&["review"]).ok().ends_with("old mode 100644\nnew mode 100755\n"));
    read_all(&world);
    world.write("picture.png", b"\0two");
    assert_eq!(codes(&review(&world, &[])["files"][0]["notes"]), ["binary"]);
}

#[test]
fn an_open_review_holds_still_and_its_texts_can_be_read() {
    let world = project();
    edit(&world, "a.txt", "a 5", "held");
    let (mut socket, workspace) = (world.socket(), &world.dir);
    socket.call("review.status", json!({"workspace": workspace}));
    assert!(!world.dir.join(".git/debrief/bases").exists(), "looking stores nothing");
    let open = socket.call("review", json!({"workspace": workspace}));
    let held = json!({"workspace": workspace, "checkpoint": open["checkpoint"]});
    world.commit("The same files");
    assert_eq!(socket.call("review.status", held.clone())["newer"], false);

    edit(&world, "a.txt", "held", "newer");
    world.signal(Signal::KILL);
    let mut socket = world.socket();
    assert_eq!(socket.call("review.status", held.clone())["newer"], true);
    assert_eq!(socket.call("review", held)["files"], open["files"]);
    for (side, line) in [("left", "\na 5\n"), ("right", "\nheld\n")] {
        let text = socket.call("review.text", json!({"workspace": workspace, "text": open["files"][0][side]}));
        assert!(text["content"].as_str().unwrap().contains(line));
    }
}

#[test]
fn marks_outlast_gc_and_a_purged_file_is_unread_again() {
    let world = project();
    edit(&world, "a.txt", "a 5", "secret");
    edit(&world, "b.txt", "b 5", "read");
    read_all(&world);
    edit(&world, "a.txt", "secret", "public");
    edit(&world, "b.txt", "read", "fixed");
    world.ctl(&["gc"]).ok();
    world.ctl(&["purge", "a.txt", "--yes"]).ok();
    assert_eq!(shown(&world, &[]), "-a 5, +public, -read, +fixed");
}
