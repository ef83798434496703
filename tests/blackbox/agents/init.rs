//! `init`, on settings as people keep them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Ran, World};

const CLAUDE: &str = ".claude/settings.json";
const SKILL: &str = ".agents/skills/debrief/SKILL.md";

/// Every file and folder, but git's own.
fn tree(root: &Path) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(root).min_depth(1).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git").map(Result::unwrap);
    entries
        .map(|entry| {
            let name = entry.path().strip_prefix(root).unwrap().display().to_string();
            (name, fs::read_to_string(entry.path()).unwrap_or_default())
        })
        .collect()
}

fn settings(world: &World, path: &str) -> Value {
    serde_json::from_str(&world.read(path)).unwrap()
}

fn actions(report: &Value) -> BTreeMap<&str, &str> {
    let files = report["files"].as_array().unwrap().iter();
    let files =
        files.map(|file| (file["path"].as_str().unwrap(), file["action"].as_str().unwrap()));
    files.filter(|(path, _)| !path.ends_with("/bin")).collect()
}

#[test]
fn sets_up_every_agent_once_and_takes_it_all_out_again() {
    let world = World::repo();
    let planned = world.json(&["init", "--dry-run"]);
    assert_eq!(tree(&world.dir), BTreeMap::new());
    assert!(!world.state().join("bin").exists());

    let report = world.json(&["init"]);
    assert_eq!(actions(&report), actions(&planned));
    let expected = [
        SKILL,
        CLAUDE,
        ".claude/skills/debrief/SKILL.md",
        ".codex/config.toml",
        ".codex/hooks.json",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".gemini/settings.json",
        ".github/hooks/debrief.json",
        ".gitignore",
        ".mcp.json",
    ];
    assert_eq!(actions(&report), expected.map(|path| (path, "created")).into());
    assert!(report["approvals"].to_string().contains("/hooks"));
    world.git(&["check-ignore", ".debrief/replay/a/.assets/snapshots/b"]);

    let written = tree(&world.dir);
    let machine = world.dir.parent().unwrap().to_str().unwrap();
    assert!(written.values().all(|text| !text.contains(machine) && !text.contains("target/")));
    assert!(world.ctl(&["init"]).ok().starts_with("Already set up"));
    assert_eq!(tree(&world.dir), written);

    world.ctl(&["init", "--remove"]).ok();
    assert_eq!(tree(&world.dir), BTreeMap::new());
}

#[test]
fn cursor_gets_its_documented_form() {
    let world = World::repo();
    world.ctl(&["init", "--agent", "cursor"]).ok();
    let file = settings(&world, ".cursor/hooks.json");
    assert_eq!(file["version"], 1);
    for (name, event) in [
        ("sessionStart", "session-start"),
        ("postToolUse", "after-write"),
        ("stop", "turn-end"),
        ("sessionEnd", "session-end"),
    ] {
        let command = file["hooks"][name][0]["command"].as_str().unwrap();
        assert!(command.contains(&format!("debriefctl hook cursor {event} ")), "{command}");
    }
    let server = &settings(&world, ".cursor/mcp.json")["mcpServers"]["debrief"];
    assert_eq!(server["args"].as_array().unwrap().last().unwrap(), "${workspaceFolder}");
}

#[test]
fn other_settings_keep_their_order_comments_and_bytes() {
    let json = "{\n\t// mine\n\t\"theme\": \"dark\", /* also mine */\n\t\"hooks\": {\n\t\t\"AfterTool\": [\n\t\t\t\
        {\"matcher\": \"x\", \"hooks\": [{\"type\": \"command\", \"command\": \"fmt\"}]}\n\t\t]\n\t},\n\t\"a\": 1.50\n}\n";
    let toml =
        "# mine\nmodel = 'x'  # why\n\n[mcp_servers.other]\ncommand = \"other\"\n\n[z]\nb = 0x10\n";
    let saved_as: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| text.trim_end().to_owned(),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
    ];
    for save in saved_as {
        let world = World::repo();
        let files = [
            (".gemini/settings.json", json),
            (".codex/config.toml", toml),
            (".gitignore", "/x\n/y\n"),
        ];
        files.iter().for_each(|(path, text)| world.write(path, save(text)));
        let before = tree(&world.dir);

        world.ctl(&["init", "--agent", "gemini,codex"]).ok();
        for (path, _) in files {
            let (old, new) = (&before[path], world.read(path));
            assert!(new.contains("debrief"), "{new}");
            let mut rest = new.lines();
            assert!(old.lines().all(|line| rest.any(|kept| kept.starts_with(line))), "{new}");
            let bare_endings = new.replace("\r\n", "").contains('\n');
            assert_eq!(bare_endings, !old.contains('\r'), "{new:?}");
        }
        world.ctl(&["init", "--remove"]).ok();
        assert_eq!(tree(&world.dir), before);
    }
}

#[test]
fn a_file_that_cannot_be_merged_is_named_and_left_alone() {
    for (content, cause) in [
        (&b"{\"hooks\": {"[..], "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (b"{\"hooks\": {}, \"hooks\": {}}", "`hooks` twice"),
        (b"\xff\xfe{\0}\0", "not UTF-8"),
    ] {
        let world = World::repo();
        world.write(CLAUDE, content);
        let ran = world.ctl(&["init", "--agent", "claude"]);
        assert!(ran.code == 1 && ran.stdout.contains(cause), "{ran:#?}");
        assert_eq!(fs::read(world.dir.join(CLAUDE)).unwrap(), content);
        assert!(world.dir.join(".mcp.json").exists());
    }
}

#[test]
fn by_default_only_the_agents_in_use_are_set_up() {
    let world = World::repo();
    world.write("GEMINI.md", "");
    world.write("src/a.rs", "");
    fs::create_dir(world.home().join(".codex")).unwrap();
    assert_eq!(world.at("src").json(&["init"])["agents"], json!(["codex", "gemini"]));
    assert!(world.dir.join(".codex/hooks.json").exists() && !world.dir.join(CLAUDE).exists());
}

#[test]
fn what_agents_share_goes_with_the_last_of_them() {
    let world = World::repo();
    world.ctl(&["init", "--agent", "codex", "--agent", "gemini"]).ok();
    world.ctl(&["init", "--remove", "--agent", "codex"]).ok();
    assert!(world.dir.join(SKILL).exists() && !world.dir.join(".codex").exists());
    world.ctl(&["init", "--remove", "--agent", "gemini"]).ok();
    assert_eq!(tree(&world.dir), BTreeMap::new());
}

#[test]
fn an_edited_skill_and_an_ignore_rule_of_the_users_own_stay() {
    let world = World::repo();
    world.write(".gitignore", ".debrief/\n");
    world.ctl(&["init", "--agent", "codex"]).ok();
    let edited = world.read(SKILL).replace("Give one idea a step", "Be brief");
    world.write(SKILL, &edited);
    assert_eq!(actions(&world.json(&["init", "--agent", "codex"]))[SKILL], "kept");
    world.ctl(&["init", "--remove"]).ok();
    assert_eq!((world.read(SKILL), &*world.read(".gitignore")), (edited, ".debrief/\n"));
}

#[test]
fn user_settings_go_home_and_keep_their_links_and_modes() {
    let world = World::repo();
    let home = world.at(world.home());
    home.write("dotfiles/claude.json", "{\"model\": \"x\"}\n");
    home.write(".claude.json", "{\n  \"token\": \"secret\"\n}\n");
    let private = home.dir.join(".claude.json");
    fs::set_permissions(&private, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(home.dir.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", home.dir.join(CLAUDE)).unwrap();

    let mut init = world.ctl_command(&["init", "--user", "--agent", "claude,codex"]);
    Ran::of(init.env("CODEX_HOME", home.dir.join("elsewhere"))).ok();
    assert_eq!(tree(&world.dir), BTreeMap::new());
    assert!(home.dir.join(CLAUDE).is_symlink());
    assert!(settings(&home, "dotfiles/claude.json")["hooks"]["Stop"].is_array());
    assert!(settings(&home, ".claude.json")["mcpServers"]["debrief"].is_object());
    assert_eq!(fs::metadata(private).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(settings(&home, "elsewhere/hooks.json")["hooks"]["Stop"].is_array());
}

#[test]
fn nothing_is_written_through_a_link_in_a_clone() {
    let world = World::repo();
    symlink(world.home(), world.dir.join(".claude")).unwrap();
    let ran = world.ctl(&["init", "--agent", "claude"]);
    assert!(ran.code == 1 && ran.stdout.contains(".claude is a symbolic link"), "{ran:#?}");
    assert_eq!(tree(&world.home()), BTreeMap::new());
}

#[test]
fn hooks_need_no_path_and_do_not_hold_up_a_teammate_without_debrief() {
    let world = World::repo();
    world.ctl(&["init", "--agent", "claude"]).ok();
    world.ctl(&["daemon", "stop"]).ok();
    let hook = settings(&world, CLAUDE)["hooks"]["SessionStart"][0]["hooks"][0]["command"].take();
    let run = |user: &World, script: &str| {
        Ran::of(user.command("/bin/sh").args(["-c", script]).env("PATH", "/nowhere"))
    };
    assert_eq!(run(&world, hook.as_str().unwrap()).ok(), "{}\n");
    world.ctl(&["daemon", "status"]).ok();

    // This machine may have Debrief installed for everyone.
    let ran = run(&World::repo(), &hook.as_str().unwrap().replace("debriefctl", "not-installed"));
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (0, "", ""));
}

#[test]
fn an_earlier_releases_skill_and_hooks_are_brought_up_to_date() {
    let world = World::repo();
    world.ctl(&["init", "--agent", "claude,codex"]).ok();
    let current = (world.read(SKILL), settings(&world, CLAUDE));
    let body = "# An earlier skill\n";
    let hash = &blake3::hash(body.as_bytes()).to_hex()[..12];
    let seal = format!("<!-- `debriefctl init` updates this file unless it is edited: {hash} -->");
    world.write(SKILL, format!("{body}\n{seal}\n"));
    let mut earlier = current.1.clone();
    earlier["hooks"].as_object_mut().unwrap().remove("PreToolUse").unwrap();
    world.write(CLAUDE, earlier.to_string());
    assert!(world.ctl(&["doctor"]).stdout.contains("debriefctl init --agent claude"));

    world.ctl(&["init", "--agent", "claude,codex"]).ok();
    assert_eq!((world.read(SKILL), settings(&world, CLAUDE)), current);
}

#[test]
fn the_skills_way_of_sharing_commits_the_fingerprints_and_no_snapshot() {
    let world = super::project();
    world.ctl(&["init"]).ok();
    world.ctl(&["record", "start", "t"]).ok();
    world.ctl(&["record", "step", "t", "--path", "src/a.rs", "--lines", "2"]).ok();
    world.ctl(&["record", "end", "t"]).ok();
    world.git(&["add", ".debrief/replay/t"]);
    let staged = world.git(&["diff", "--cached", "--name-only"]);
    assert!(staged.contains("t/t.fingerprints") && !staged.contains(".assets"), "{staged}");
    assert!(world.read(SKILL).contains("NAME.fingerprints"));
}
