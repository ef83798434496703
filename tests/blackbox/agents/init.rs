//! `init`, on settings as people keep them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::path_with;
use crate::support::terminal::Terminal;
use crate::support::{Ran, World};

const CLAUDE: &str = ".claude/settings.json";
const CURSOR: &str = ".cursor/hooks.json";
const ALL: &str = "claude,codex,gemini,cursor,copilot,opencode";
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

fn init_finding(world: &World, programs: &[&str], options: &[&str]) -> Command {
    let mut command = world.ctl_command(&[&["init"], options].concat());
    command.env("PATH", path_with(world, programs));
    command
}

fn report_of(command: &mut Command) -> Value {
    serde_json::from_str(&Ran::of(command.arg("--json")).ok()).unwrap()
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
    let planned = world.json(&["init", "--dry-run", "--agent", ALL]);
    assert_eq!(tree(&world.dir), BTreeMap::new());
    assert!(!world.state().join("bin").exists());

    let report = world.json(&["init", "--agent", ALL]);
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
        ".opencode/plugins/debrief.js",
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
    // Cursor's command line passes that on as it is.
    assert_eq!(world.json(&["-C", "${workspaceFolder}", "list"]), world.json(&["list"]));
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
fn by_default_the_agents_that_are_found_are_set_up_and_the_others_are_named() {
    let world = World::repo();
    let report = report_of(&mut init_finding(&world, &[], &[]));
    assert_eq!(
        (actions(&report), &report["agents"]),
        ([(".gitignore", "created")].into(), &json!([]))
    );
    let said = Ran::of(&mut init_finding(&world, &[], &[])).ok();
    assert!(said.contains("No agent was set up") && said.contains("--agent"), "{said}");

    world.write("GEMINI.md", "");
    world.write("src/a.rs", "");
    fs::create_dir(world.home().join(".codex")).unwrap();
    let report = report_of(&mut init_finding(&world.at("src"), &["opencode"], &[]));
    assert_eq!(report["agents"], json!(["codex", "gemini", "opencode"]));
    assert_eq!(report["notFound"], json!(["claude", "cursor", "copilot"]));
    assert!(world.dir.join(".codex/hooks.json").exists() && !world.dir.join(CLAUDE).exists());
}

#[test]
fn on_a_terminal_it_asks_about_each_agent_that_is_not_set_up() {
    let world = World::repo();
    let init = |options| {
        Terminal::run(
            &init_finding(&world, &["claude", "codex", "gemini"], options),
            (100, 80),
            "0000/0000/0000",
        )
    };
    let mut first = init(&[]);
    first.shows(&["Set up Claude Code? (found `claude` on PATH)", "[l]ocally"]).press("l\r");
    first.shows(&["Set up Codex?"]).press("\r").shows(&["Set up Gemini CLI?"]).press("n\r");
    first.shows(&["Setting up for this project: Claude Code, Codex"]);
    assert!(first.ends().success());
    let has =
        || [".claude/settings.local.json", CLAUDE, ".codex", ".gemini"].map(|it| world.has(it));
    assert_eq!(has(), [true, false, true, false]);

    let mut second = init(&[]);
    second.shows(&["Set up Gemini CLI?"]).hides("Set up Codex?").press("\u{4}");
    assert!(second.ends().success());
    assert_eq!(has(), [true, false, true, false]);
    assert!(init(&["--yes"]).ends().success());
    assert_eq!(has(), [true, false, true, true]);
}

#[test]
fn a_local_set_up_leaves_nothing_to_commit_and_gives_way_to_a_shared_one() {
    let world = World::repo();
    let exclude = world.read(".git/info/exclude");
    let untracked = || world.git(&["status", "--porcelain", "-uall"]);
    world.ctl(&["init", "--local", "--agent", "claude,copilot"]).ok();
    world.write(".debrief/replay/a/.assets/snapshots/b", "");
    assert_eq!(untracked(), "");
    let state = settings(&world.at(world.home()), ".claude.json");
    assert!(state["projects"][world.dir.to_str().unwrap()]["mcpServers"]["debrief"].is_object());
    let refused = world.ctl(&["init", "--local", "--agent", "codex"]);
    assert!(
        refused.code == 1 && refused.stdout.contains("init --user --agent codex"),
        "{refused:#?}"
    );

    world.ctl(&["init", "--agent", "codex"]).ok();
    world.ctl(&["init", "--local", "--agent", "claude,copilot"]).ok();
    assert!(untracked().contains(SKILL) && untracked().contains(".gitignore"));
    fs::remove_dir_all(world.dir.join(".debrief")).unwrap();
    world.ctl(&["init", "--remove"]).ok();
    assert_eq!((tree(&world.dir), tree(&world.home())), Default::default());
    assert_eq!(world.read(".git/info/exclude"), exclude);
}

#[test]
fn what_was_empty_or_on_one_line_comes_back_as_it_was() {
    let world = World::repo();
    for (path, text) in [
        (CLAUDE, "{}"),
        (".mcp.json", "{\"mcpServers\": {}}\n"),
        (".gemini/settings.json", "{\"hooks\":{\"AfterTool\":[]},\"é\":1}"),
        (".cursor/hooks.json", "{\"version\": 1, \"hooks\": {}}"),
        (".codex/config.toml", "a = 1\r\nb = 2\n[mcp_servers]\n"),
        (".gitignore", ""),
    ] {
        world.write(path, text);
    }
    fs::create_dir(world.dir.join(".agents")).unwrap();
    let before = tree(&world.dir);
    world.ctl(&["init", "--agent", "claude,codex"]).ok();
    world.ctl(&["init", "--agent", ALL]).ok();
    world.ctl(&["init", "--remove"]).ok();
    assert_eq!(tree(&world.dir), before);
    assert_eq!(tree(&world.state().join("init")), BTreeMap::new());

    // What the user has added since is theirs too.
    world.ctl(&["init", "--agent", "claude"]).ok();
    world.write(CLAUDE, world.read(CLAUDE).replacen('{', "{\"model\": \"x\",", 1));
    world.ctl(&["init", "--remove"]).ok();
    assert_eq!(settings(&world, CLAUDE), json!({"model": "x"}));
}

#[test]
fn copilots_servers_stay_in_sight_and_those_that_an_earlier_release_hid_come_back() {
    let mine = json!({"mine": {"command": "serve"}});
    let wrapped = json!({"mcpServers": mine});
    for (path, own, list) in [
        (".mcp.json", &mine, ""),
        (".github/mcp.json", &mine, ""),
        (".github/mcp.json", &wrapped, "/mcpServers"),
    ] {
        let world = World::repo();
        world.ctl(&["init", "--agent", "claude,copilot"]).ok();
        let mut both = if path == ".mcp.json" { settings(&world, path) } else { json!({}) };
        both.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        world.write(path, format!("{both:#}"));
        assert!(world.ctl(&["doctor"]).stdout.contains("only one or the other"));

        let report = world.json(&["init", "--agent", "claude,copilot"]);
        assert!(report["notes"][0].as_str().unwrap().contains("init --local --agent claude"));
        let file = settings(&world, path);
        let mut names: Vec<_> = file.pointer(list).unwrap().as_object().unwrap().keys().collect();
        names.sort();
        assert_eq!(names, ["debrief", "mine"]);
        assert_eq!(world.has(".mcp.json"), path == ".mcp.json");
        world.ctl(&["doctor"]).ok();
        assert!(world.ctl(&["init", "--agent", "claude,copilot"]).ok().starts_with("Already"));
        world.ctl(&["init", "--remove"]).ok();
        assert_eq!(&settings(&world, path), own);
    }
}

#[test]
fn a_link_among_the_working_files_is_followed() {
    let world = World::repo();
    fs::create_dir(world.dir.join(".claude")).unwrap();
    symlink("../.agents/skills", world.dir.join(".claude/skills")).unwrap();
    let before = tree(&world.dir);
    world.ctl(&["init", "--agent", "claude,codex"]).ok();
    assert_eq!(world.read(".claude/skills/debrief/SKILL.md"), world.read(SKILL));
    world.ctl(&["init", "--remove", "--agent", "claude"]).ok();
    assert!(world.has(SKILL));
    world.ctl(&["init", "--remove"]).ok();
    assert_eq!(tree(&world.dir), before);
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
fn nothing_is_written_through_a_link_that_leaves_a_clones_files() {
    let world = World::repo();
    for target in [world.home(), world.home().join("absent"), ".git/hooks".into(), ".claude".into()]
    {
        let before = tree(&world.dir.join(".git/hooks"));
        symlink(target, world.dir.join(".claude")).unwrap();
        let ran = world.ctl(&["init", "--agent", "claude"]);
        assert!(ran.code == 1 && ran.stdout.contains("symbolic link"), "{ran:#?}");
        assert_eq!(
            (tree(&world.home()), tree(&world.dir.join(".git/hooks"))),
            (BTreeMap::new(), before)
        );
        fs::remove_file(world.dir.join(".claude")).unwrap();
    }
}

#[test]
fn hooks_need_no_path_and_do_not_hold_up_a_teammate_without_debrief() {
    let world = World::repo();
    world.ctl(&["init", "--agent", "claude"]).ok();
    world.ctl(&["daemon", "stop"]).ok();
    let hook = settings(&world, CLAUDE)["hooks"]["SessionStart"][0]["hooks"][0]["command"].take();
    let run = |user: &World, script: &str| {
        Ran::of(user.command("/bin/sh").args(["-c", script]).env("PATH", path_with(user, &[])))
    };
    assert_eq!(run(&world, hook.as_str().unwrap()).ok(), "{}\n");
    world.ctl(&["daemon", "status"]).ok();

    // This machine may have Debrief installed for everyone.
    let ran = run(&World::repo(), &hook.as_str().unwrap().replace("debriefctl", "not-installed"));
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (0, "", ""));
}

#[test]
fn the_first_releases_set_up_is_brought_up_to_date() {
    let (world, fresh) = (World::repo(), World::repo());
    let first = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blackbox/agents/first-release");
    for (path, text) in tree(&first).into_iter().filter(|(_, text)| !text.is_empty()) {
        world.write(&format!(".{path}"), text);
    }
    let body = "# An earlier skill\n";
    let hash = &blake3::hash(body.as_bytes()).to_hex()[..12];
    let seal = format!("<!-- `debriefctl init` updates this file unless it is edited: {hash} -->");
    world.write(SKILL, format!("{body}\n{seal}\n"));
    assert!(world.ctl(&["doctor"]).stdout.contains("debriefctl init --agent claude"));

    Ran::of(&mut init_finding(&world, &[], &[])).ok();
    fresh.ctl(&["init", "--agent", "claude,codex,gemini,cursor,copilot"]).ok();
    for (path, text) in tree(&fresh.dir).into_iter().filter(|(_, text)| !text.is_empty()) {
        match path.ends_with(".json") {
            true => assert_eq!(settings(&world, &path), settings(&fresh, &path)),
            false => assert_eq!(world.read(&path), text),
        }
    }

    let edited = world.read(CURSOR).replace("ApplyPatch|", "Mine|");
    world.write(CURSOR, &edited);
    Ran::of(&mut init_finding(&world, &[], &[])).ok();
    assert_eq!(world.read(CURSOR), edited);
}

#[test]
fn a_hook_gets_the_payload_that_cursor_puts_after_its_command() {
    let world = World::repo();
    world.ctl(&["init", "--agent", "claude,cursor"]).ok();
    let own = settings(&world, CURSOR)["hooks"]["beforeSubmitPrompt"][0]["command"].take();
    let borrowed = settings(&world, CLAUDE)["hooks"]["Stop"][0]["hooks"][0]["command"].take();
    for (command, file) in [(own, "during.txt"), (borrowed, "after.txt")] {
        let payload = json!({"cursor_version": "3", "conversation_id": "c", "prompt": "$(Add) it"});
        let script = format!("{} <<'END'\n{payload}\nEND", command.as_str().unwrap());
        Ran::of(world.command("/bin/sh").args(["-c", &script])).ok();
        world.write(file, "text\n");
    }
    let turns = world.json(&["turns"])["turns"].take();
    let turn = turns.as_array().unwrap().iter().find(|turn| turn["agent"] == "cursor").unwrap();
    assert_eq!(
        (&turn["prompt"], &turn["files"][0]["path"]),
        (&json!("$(Add) it"), &json!("during.txt"))
    );
}

#[test]
fn the_skills_way_of_sharing_commits_the_fingerprints_and_no_snapshot() {
    let world = super::project();
    world.ctl(&["init", "--agent", "codex"]).ok();
    world.ctl(&["record", "start", "t"]).ok();
    world.ctl(&["record", "step", "t", "--path", "src/a.rs", "--lines", "2"]).ok();
    world.ctl(&["record", "end", "t"]).ok();
    world.git(&["add", ".debrief/replay/t"]);
    let staged = world.git(&["diff", "--cached", "--name-only"]);
    assert!(staged.contains("t/t.fingerprints") && !staged.contains(".assets"), "{staged}");
    assert!(world.read(SKILL).contains("NAME.fingerprints"));
}
