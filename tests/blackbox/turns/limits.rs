//! Input past a limit is named, and the rest of the turn is whole.

use super::*;

#[test]
fn a_folder_with_too_many_untracked_files_is_named_and_left_out() {
    let world = project();
    let fill = |folder: &str, count: usize| {
        (0..count).for_each(|number| world.write(&format!("{folder}/{number}"), ""));
    };
    let turn = world.in_turn(|| {
        (0..6).for_each(|part| fill(&format!("new/modules/{part}"), 900));
        fill("src", 5_001);
        world.sh("echo x >new/kept; echo x >src/b.txt");
    });
    assert_eq!(
        listed(&turn),
        [
            "added new/kept",
            "added new/modules/ files-left-out",
            "added src/* files-left-out",
            "modified src/b.txt",
        ]
    );
    assert_has(&turn["warnings"][0]["message"], "new/modules/, src/* are left out");
    assert_eq!(each(&world.json(&["turns"])["warnings"], "code"), json!(["files-left-out"]));

    // What is then found there may have been there all along.
    let turn = world.in_turn(|| world.sh("rm -r new/modules/*; echo x >new/modules/one"));
    assert_eq!(
        listed(&turn),
        ["deleted new/modules/ files-left-out", "modified new/modules/one files-left-out"]
    );
}

#[test]
fn a_huge_file_is_listed_without_being_read() {
    let world = project();
    let resize =
        |size: u64| fs::File::create(world.dir.join("huge")).unwrap().set_len(size).unwrap();
    // Reading this would outlast the test's patience.
    let turn = world.in_turn(|| resize(1 << 40));
    assert_has(&turn["files"][0]["note"]["message"], "(1099511627776 bytes)");
    assert_eq!(listed(&world.in_turn(|| resize(1 << 40))), ["modified huge too-large"]);
}

#[test]
fn of_a_large_checkout_between_turns_every_file_is_listed_and_some_are_copied() {
    let world = project();
    world.sh("git checkout -qb big; for n in $(seq 300); do echo $n >f$n; done; git add .; git commit -qm big; git checkout -q main");
    world.hear("s1", "session-start");
    world.git(&["checkout", "-q", "big"]);
    let entry = world.in_turn(|| ());
    assert_eq!((listed(&entry).len(), &entry["added"]), (300, &json!(200)));
    assert_eq!(each(&entry["warnings"], "code"), json!(["head-moved", "files-left-out"]));
}
