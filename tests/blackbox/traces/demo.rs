//! `debriefctl demo`.

use super::*;
use crate::support::Ran;

#[test]
fn the_demo_shows_a_real_capture_and_leaves_nothing_behind() {
    let world = unwatched();
    let before = files(&world.dir);
    let demo = |arguments| {
        let mut command = world.ctl_command(arguments);
        Ran::of(command.env("TMPDIR", world.home()).env("GIT_DIR", world.dir.join(".git"))).ok()
    };
    let story: Value = demo(&["demo", "--json"]).parse().unwrap();
    assert_eq!(verdict(&story["authored"]), verdict(&story["written"]));
    assert_has(verdict(&story["authored"]), "exact:     if amount > order.paid:");
    assert_has(verdict(&story["workspace"]), "suspect:     db.drop");
    let second = story["rounds"]["second"]["files"].as_array().unwrap().iter();
    let second: Vec<_> = second.map(|file| (&file["path"], &file["added"], &file["hunks"][0]["steps"])).collect();
    assert_eq!(json!(second), json!([["bank.py", 1, []], ["refunds.py", 1, ["e1"]]]));
    let page = demo(&["demo"]);
    assert!(page.lines().any(|row| row.contains("if amount") && row.contains("db.drop")), "{page}");
    assert_has(page, "User: A negative amount gets through.");

    assert_eq!(fs::read_dir(world.home()).unwrap().count(), 0);
    assert!(!world.state().exists());
    assert_eq!(files(&world.dir), before);
}
