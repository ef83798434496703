//! Nothing that changed is hidden, and a turn's patch undoes it.

use super::*;

#[test]
fn every_kind_of_text_change_is_listed_and_its_patch_undoes_it() {
    let world = project();
    world.sh(
        r"seq 30 >moved; echo x >gone; echo x >run; echo x >kind; ln -s a.txt link; echo f >folder",
    );
    world.write("crlf.txt", "\u{feff}one\r\ntwo\r\n");
    world.commit("more");
    world.write("a.txt", "dirty before the turn\n");
    world.write("untracked", "before the turn\n");
    let before = world.tree();
    let turn = world.in_turn(|| {
        world.sh(r#"printf 'no ending' >>a.txt; rm gone; mv moved src/there; echo 31 >>src/there; chmod +x run
            ln -sf src link; rm kind folder; ln -s a.txt kind; mkdir folder; echo in >folder/in; : >empty
            echo q >'a "b" c'; rm untracked"#);
        world.write("crlf.txt", "\u{feff}one\r\nthree\r\n");
        world.write(".debrief/replay/t/t.jsonl", "");
    });
    assert_eq!(
        listed(&turn),
        [
            r#"added a "b" c"#,
            "modified a.txt",
            "modified crlf.txt",
            "added empty",
            "deleted folder",
            "added folder/in",
            "deleted gone",
            "modified kind",
            "modified link",
            "modified run",
            "renamed moved src/there",
            "deleted untracked",
        ]
    );
    assert_eq!((&turn["added"], &turn["removed"]), (&json!(7), &json!(6)));
    assert_eq!(turn["traces"], json!([".debrief/replay/t/t.jsonl"]));
    assert_eq!(turn["warnings"], json!([]));
    assert_has(world.ctl(&["turns", "--files"]).ok(), "M run  mode 100644 → 100755");
    world.remove(".debrief");
    world.undo("last");
    assert_eq!(world.tree(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_is_quoted_as_git_does() {
    let world = project();
    let before = world.tree();
    let turn = world
        .in_turn(|| world.sh(r#"echo x >"$(printf 'caf\351')"; echo y >"$(printf 'a\n\033b')""#));
    assert_eq!(listed(&turn), [r#"added "a\012\033b""#, r#"added "caf\351""#]);
    world.undo("last");
    assert_eq!(world.tree(), before);
}

#[test]
fn a_file_without_a_text_is_listed_each_time_that_it_changes() {
    let world = project();
    world.ctl(&["config", "set", "capture.exclude", r#"["*.env"]"#]).ok();
    world.write(".gitattributes", "*.lfs filter=lfs\n");
    let write_all = |letter: u8| {
        world.write("binary", [0, letter]);
        world.write("latin", [0xe9, letter]);
        world.write("large", vec![letter; 17 << 20]);
        world.write("secret.env", [b's', b'3', letter]);
        world.write("x.lfs", [letter]);
    };
    let notes = [
        "binary binary",
        "large too-large",
        "latin not-utf8",
        "secret.env excluded",
        "x.lfs filtered",
    ];
    assert_eq!(listed(&world.in_turn(|| write_all(b'1'))), notes.map(|it| format!("added {it}")));
    let turn = world.in_turn(|| write_all(b'2'));
    assert_eq!(listed(&turn), notes.map(|it| format!("modified {it}")));
    let printed = world.ctl(&["review", "--turn", "last", "--all"]);
    ["binary", "large", "latin", "secret.env", "x.lfs"]
        .iter()
        .for_each(|it| assert_has(&printed.stderr, it));
    assert_eq!(printed.ok(), "");

    // Committing them is no change. File times are coarse, so that needs a pause to be known.
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!(world.in_turn(|| drop(world.commit("all")))["id"], turn["id"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let world = project();
    for round in 0..10 {
        // The first of each pair also gets into the index within a tick of being written.
        world.write("a.txt", format!("{round}a\n"));
        world.git(&["add", "a.txt"]);
        let time = fs::metadata(world.dir.join("a.txt")).unwrap().modified().unwrap();
        world.in_turn(|| {
            world.write("a.txt", format!("{round}b\n"));
            fs::File::open(world.dir.join("a.txt")).unwrap().set_modified(time).unwrap();
        });
        assert_has(world.patch_of("last"), &format!("-{round}a\n+{round}b\n"));
    }
}

#[test]
fn what_git_is_told_to_overlook_is_seen_and_what_a_sparse_checkout_lacks_is_not_deleted() {
    let world = project();
    world.write("far/c.txt", "c\n");
    world.commit("far");
    world.git(&["update-index", "--assume-unchanged", "a.txt"]);
    let turn = world.in_turn(|| {
        world.git(&["sparse-checkout", "set", "--sparse-index", "src"]);
        world.write("a.txt", "hidden from git status\n");
    });
    assert_eq!(listed(&turn), ["modified a.txt"]);
}

#[test]
fn a_turn_holds_its_commits_and_outlives_them() {
    let world = project();
    let (start, before) = (world.git(&["rev-parse", "HEAD"]), world.tree());
    let turn = world.in_turn(|| {
        world.write("a.txt", "committed\n");
        world.write("undone", "x\n");
        world.commit("one");
        world.sh("git rm -q undone; git commit -qm two; echo staged >src/b.txt; git add src");
    });
    assert_eq!(listed(&turn), ["modified a.txt", "modified src/b.txt"]);
    assert_eq!(turn["warnings"], json!([]));
    let patch = world.patch_of("last");
    world.sh("git checkout -q --orphan other; git rm -qrf .; git commit -q --allow-empty -m other; git branch -qD main
        git reflog expire --expire=now --all; git gc -q --prune=now");
    Ran::of(world.command("git").args(["cat-file", "-e", &start])).fails(1);
    world.stop();
    world.ctl(&["gc"]).ok();
    assert_eq!(world.patch_of("1"), patch);
    world.write("a.txt", "committed\n");
    world.write("src/b.txt", "staged\n");
    world.undo("1");
    assert_eq!(world.tree(), before);
}

#[test]
fn a_submodule_shows_when_its_commit_or_its_files_change() {
    let world = project();
    world.sh(
        "git init -q ../lib; cd ../lib; echo 1 >f; git add f; git commit -qm one; cd ../project
        git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib",
    );
    let steps = [
        "echo 2 >lib/f",
        "echo 3 >lib/f",
        "git -C lib commit -qam two",
        "git init -q own; echo x >own/x",
    ];
    let notes = steps
        .map(|script| world.in_turn(|| world.sh(script))["files"][0]["note"]["message"].take());
    assert_eq!(world.entries(), ["claude own", "claude lib", "claude lib", "claude lib"]);
    assert_has(&notes[0], "with uncommitted changes");
    assert_has(
        &notes[2],
        &format!("now {})", &world.git(&["-C", "lib", "rev-parse", "HEAD"])[..7]),
    );
    assert_eq!(world.in_turn(|| drop(world.git(&["commit", "-qam", "bump"])))["id"], "4");
}

#[test]
fn a_file_that_git_starts_or_stops_ignoring_is_neither_deleted_nor_added() {
    let world = project();
    world.write(".gitignore", "old.local\n");
    world.sh("echo mine >old.local; echo mine >new.local");
    // File times are coarse.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let turn = world.in_turn(|| world.sh("echo new.local >.gitignore; echo x >made"));
    assert_eq!(
        listed(&turn),
        [
            "modified .gitignore",
            "added made",
            "modified new.local ignored-by-git",
            "modified old.local ignored-by-git",
        ]
    );
    world.undo("last");
    assert_eq!([world.read("old.local"), world.read("new.local")], ["mine\n"; 2]);
}

#[test]
fn line_endings_that_git_converts_are_no_change() {
    let world = project();
    world.sh("git config core.autocrlf true; rm a.txt; git checkout -q a.txt");
    let turn = world.in_turn(|| {
        world.write("a.txt", world.read("a.txt").replace("a 2\r\n", "two\r\n"));
        world.write("src/b.txt", numbered("b", 10).replace('\n', "\r\n"));
    });
    assert_eq!((listed(&turn), &turn["added"]), (vec!["modified a.txt".to_owned()], &json!(1)));
    world.undo("last");
    assert_eq!(world.read("a.txt"), numbered("a", 10).replace('\n', "\r\n"));
}

#[test]
fn random_work_with_git_and_a_shell_is_undone_turn_by_turn() {
    let (world, mut random) = (project(), fastrand::Rng::with_seed(7));
    let mut trees = vec![world.tree()];
    for round in 0..12 {
        let mut script = format!("echo {round} >>log");
        for _ in 0..6 {
            let [a, b] = [(); 2].map(|()| {
                ["a.txt", "src", "src/b.txt", "src/c/d", "src.e", "f/g"][random.usize(..6)]
            });
            script += &match random.usize(..9) {
                0..=2 => {
                    format!("\nmkdir -p $(dirname {a}); seq {round} {} >{a}", random.usize(12..20))
                }
                3 => format!("\nrm -r {a}"),
                4 => format!("\nmv {a} {b}"),
                5 => format!("\nchmod +x {a}; git add {a}"),
                6 => format!("\ngit rm -rq --cached {a}; git add -N {b}"),
                7 => "\ngit commit -qm work".to_owned(),
                _ => format!("\ngit add -A; git commit -qm all; git checkout HEAD~ -- {a}"),
            };
        }
        // Many of these steps fail, which does no harm.
        world.in_turn(|| world.sh(&format!("set +e; {script}\ntrue")));
        trees.push(world.tree());
    }
    for (turn, tree) in trees[..12].iter().enumerate().rev() {
        world.undo(&(turn + 1).to_string());
        assert_eq!(world.tree(), *tree, "turn {}", turn + 1);
    }
}
