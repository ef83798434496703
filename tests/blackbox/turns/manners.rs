//! A checkpoint never harms the work, and keeps no more than it is allowed to.

use super::*;
use crate::support::step;
use crate::traces::files;

#[test]
fn nothing_of_gits_is_written_locked_or_run() {
    let world = project();
    world.write(".gitattributes", "*.txt filter=trap diff=trap\n");
    let trap = format!("touch {}; cat", world.dir.join("../sprung").display());
    for key in ["filter.trap.clean", "filter.trap.process", "diff.trap.textconv", "core.fsmonitor"]
    {
        world.git(&["config", key, &trap]);
    }
    world.write(".git/index.lock", "");
    let gits_files = || {
        let mut all = files(&world.dir.join(".git"));
        all.retain(|file| !file.starts_with(world.dir.join(".git/debrief")));
        all.into_iter()
            .map(|file| (fs::metadata(&file).unwrap().modified().unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = gits_files();
    let turn = world.in_turn(|| world.sh("echo new >a.txt; echo new >c.md; mkfifo pipe"));
    assert_eq!(listed(&turn), ["modified a.txt filtered", "added c.md"]);
    world.patch_of("last");
    assert_eq!(gits_files(), before);
    assert!(!world.has("../sprung"));
}

#[test]
fn a_folder_that_becomes_a_symlink_is_not_followed() {
    let world = project();
    world.write("../outside/b.txt", "private\n");
    let turn = world.in_turn(|| world.sh("rm -r src; ln -s ../outside src"));
    assert_eq!(listed(&turn), ["added src", "deleted src/b.txt"]);
    assert_lacks(world.patch_of("last"), "private");
}

/// All that the store holds, unpacked.
pub(super) fn stored(world: &World) -> String {
    let unpack = |file| {
        let bytes = fs::read(file).unwrap_or_default();
        String::from_utf8_lossy(&zstd::decode_all(&bytes[..]).unwrap_or(bytes)).into_owned()
    };
    files(&world.dir.join(".git/debrief")).into_iter().map(unpack).collect()
}

#[test]
fn ignored_and_excluded_texts_and_the_rest_of_a_prompt_are_never_stored() {
    let world = project();
    world.ctl(&["config", "set", "capture.exclude", r#"["/src/keys"]"#]).ok();
    world.write(".gitignore", "*.log\n");
    world.hook_with("claude", "turn-start", json!({"prompt": "First line\nsecret prompt"}));
    world.sh("echo secret log >x.log; mkdir src/keys; echo secret key >src/keys/k; echo open text >a.txt");
    world.write_trace("t", &[step("e1", "a.txt", 1, 1)]);
    world.hook_with("claude", "turn-end", json!({}));
    let all = stored(&world);
    ["First line", "open text", "src/keys/k"].iter().for_each(|part| assert_has(&all, part));
    assert_lacks(&all, "secret");
    assert_lacks(&all, &world.git(&["hash-object", "src/keys/k"]));

    world.git(&["commit", "-qam", "work"]);
    world.ctl(&["pin", "t"]).ok();
    for format in ["html", "markdown", "codetour"] {
        assert_lacks(world.ctl(&["export", "t", "--format", format]).ok(), "First line");
    }
    for file in files(&world.dir.join(".debrief")) {
        assert_lacks(fs::read_to_string(file).unwrap(), "First line");
    }
}

#[test]
fn settings_turn_off_the_prompts_line_or_all_checkpoints() {
    let world = project();
    world.ctl(&["config", "set", "turns.prompts", "false"]).ok();
    world.hook_with("claude", "turn-start", json!({"prompt": "private words"}));
    world.write("one", "x\n");
    world.hook_with("claude", "turn-end", json!({}));
    world.ctl(&["config", "set", "turns.enabled", "false"]).ok();
    world.in_turn(|| world.write("two", "private text\n"));
    assert_eq!(world.entries(), ["claude one"]);
    assert_lacks(stored(&world), "private");
    assert_has(world.ctl(&["turns"]).ok(), "`turns.enabled` is false");
    assert_has(world.ctl(&["checkpoint"]).fails(1), "turned off");
}
