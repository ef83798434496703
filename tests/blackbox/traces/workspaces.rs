//! Which folder is the workspace, and what of it is watched.

use super::*;
use crate::support::Ran;

fn root(world: &World) -> PathBuf {
    world.json(&["status"])["workspace"]["root"].as_str().unwrap().into()
}

#[test]
fn the_workspace_is_the_nearest_debrief_folder_else_the_git_root_else_here() {
    let world = World::plain();
    world.write("app/src/a.rs", "");
    let deep = world.at("app/src");
    assert_eq!(root(&deep), deep.dir);
    world.git(&["init", "-q"]);
    assert_eq!(root(&deep), world.dir);
    world.write("app/.debrief/notes", "");
    assert_eq!(root(&deep), world.dir.join("app"));
}

#[test]
fn a_workspace_below_the_repository_root_has_its_own_paths() {
    let world = unwatched();
    world.write("app/src/a.rs", numbered("app", 9));
    world.at("app").write_trace("t", &[line("e1", 2)]);
    world.commit("Trace");
    world.at("app").edit("new");
    assert_eq!(world.at("app/src").verdict("t", "e1"), "inferred: app 2");
}

#[test]
fn a_nested_worktree_shows_its_own_files_and_never_the_parents() {
    let world = captured();
    world.git(&["worktree", "add", "-q", ".agents/one"]);
    let nested = world.at(".agents/one");
    nested.edit("nested");
    nested.tick();
    nested.watch();
    assert_eq!(root(&nested), nested.dir);
    nested.record("t", &[line("n1", 2)]);
    nested.edit("later");
    assert_eq!(nested.verdict("t", "@1"), "exact: nested 2");
    assert_eq!(world.verdict("t", "@1"), "exact: old 2");
    assert!(!nested.has(".debrief/.store"));
}

#[test]
fn sources_in_a_submodule_or_in_two_repositories_are_captured() {
    for in_git in [true, false] {
        let world = if in_git { unwatched() } else { World::plain() };
        for name in ["one", "two"] {
            world.git(&["init", "-q", name]);
            world.at(name).edit(name);
            world.at(name).commit("Start");
            if in_git {
                world.git(&["submodule", "-q", "add", &format!("./{name}"), name]);
            }
        }
        world.watch();
        world.record("t", &["one", "two"].map(|name| step(name, &format!("{name}/{A}"), 2, 2)));
        for name in ["one", "two"] {
            world.at(name).edit("new");
            assert_eq!(world.verdict("t", name), format!("exact: {name} 2"));
        }
    }
}

#[test]
fn reading_traces_starts_watching_and_unwatch_ends_it_across_restarts() {
    let world = unwatched();
    let watching = || world.json(&["status"])["workspace"]["watching"].take();
    assert_eq!(watching(), "no");
    world.ctl(&["list"]).ok();
    world.stop();
    assert_ne!(watching(), "no");
    assert_has(world.ctl(&["unwatch"]).ok(), "No longer watching");
    world.stop();
    assert_eq!(watching(), "no");
    assert_eq!(world.json(&["unwatch"])["wasWatched"], false);
    assert_eq!(world.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_debrief_folder_that_is_deleted_and_made_again_is_still_watched() {
    let world = captured();
    world.remove(".debrief");
    world.edit("new");
    world.noticed(2, || world.write_trace("u", &[line("u1", 2), line("u2", 3)]));
    world.edit("later");
    assert_eq!(world.verdict("u", "u1"), "exact: new 2");
}

#[test]
fn a_workspace_that_is_gone_holds_up_no_other() {
    let world = captured();
    let clone = world.cloned(&[]);
    clone.watch();
    world.stop();
    fs::remove_dir_all(&clone.dir).unwrap();
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn an_inherited_git_dir_leaves_that_repository_untouched() {
    let world = unwatched();
    let other = world.cloned(&[]).dir.join(".git");
    let before = files(&other);
    Ran::of(world.ctl_command(&["watch"]).env("GIT_DIR", &other)).ok();
    world.record("t", &[line("e1", 2)]);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(
        world.json(&["status"])["workspace"]["store"],
        json!(world.dir.join(".git/debrief"))
    );
    assert_eq!(files(&other), before);
}

#[cfg(target_os = "linux")]
#[test]
fn the_source_tree_costs_no_watches() {
    let watches = |folders: usize| {
        let world = unwatched();
        (0..folders).for_each(|at| world.write(&format!("node_modules/m{at}/index.js"), ""));
        world.watch();
        let open = format!("/proc/{}/fdinfo", world.json(&["daemon", "status"])["pid"]);
        let texts = files(open.as_ref()).into_iter().flat_map(fs::read_to_string);
        texts.map(|text| text.matches("inotify wd:").count()).sum::<usize>()
    };
    let bare = watches(0);
    assert!(bare > 0);
    assert_eq!(watches(500), bare);
}
