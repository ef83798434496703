//! Hooks make turns, and a turn claims nothing that is not known.

use super::*;

#[test]
fn each_agents_hooks_make_a_turn_with_the_first_line_of_its_prompt() {
    let world = project();
    world.ctl(&["daemon", "start"]).ok();
    let agents = [
        ("claude", "session_id"),
        ("codex", "session_id"),
        ("gemini", "session_id"),
        ("cursor", "conversation_id"),
        ("copilot", "sessionId"),
    ];
    for (agent, field) in agents {
        let prompt = format!("Work, \u{1b}[2J{agent}\nThe password is hunter2");
        world.hook_with(agent, "turn-start", json!({field: agent, "prompt": prompt}));
        world.write(agent, "x\n");
        world.hook_with(agent, "turn-end", json!({field: agent}));
        let turn = world.json(&["turns"])["turns"][0].take();
        assert_eq!([&turn["agent"], &turn["session"]], [agent; 2]);
        assert_eq!(turn["prompt"], format!("Work, \u{1b}[2J{agent}"));
        assert_eq!(listed(&turn), [format!("added {agent}")]);
    }
    let printed = world.ctl(&["turns", "-n", "1"]).ok();
    assert_has(
        &printed,
        "5  copilot  just now  1 file +1\n  > Work, \\u{1b}[2Jcopilot\n  A copilot +1\n",
    );
    assert_has(&printed, "There are older turns");
}

#[test]
fn edits_between_turns_an_interrupt_and_a_second_session_are_told_apart() {
    let world = project();
    world.hear("s1", "sessionStart");
    world.write("mine", "x\n");
    world.hear("s1", "turnStart");
    world.write("cut", "x\n");
    assert_eq!(each(&world.json(&["turns"])["warnings"], "code"), json!(["turn-open"]));
    world.hear("s1", "turnStart");
    world.stop();
    world.hear("s2", "turnStart");
    world.write("shared", "x\n");
    world.hear("s2", "turnEnd");
    world.hear("s1", "turnEnd");
    world.write("after", "x\n");
    world.hear("s1", "sessionEnd");
    assert_eq!(
        world.entries(),
        [
            "- after",
            "claude shared !overlapped",
            "claude shared !overlapped",
            "claude cut !end-not-seen",
            "- mine",
        ]
    );
    assert_has(world.patch_of("last"), "b/shared");
    assert_has(world.ctl(&["review", "--turn", "9"]).fails(1), "there is no turn `9`");
}

#[test]
fn settings_without_the_prompt_hook_make_turns_and_doctor_misses_it() {
    let world = project();
    assert_has(world.ctl(&["init", "--agent", "claude"]).ok(), "What is kept");
    let mut settings: Value = world.read(".claude/settings.json").parse().unwrap();
    settings["hooks"].as_object_mut().unwrap().remove("UserPromptSubmit").unwrap();
    world.write(".claude/settings.json", settings.to_string());
    assert_has(world.ctl(&["doctor"]).stdout, "without `turn-start`");
    world.hear("s1", "sessionStart");
    for name in ["one", "two"] {
        world.write(name, "x\n");
        world.hear("s1", "turnEnd");
    }
    assert_eq!(world.entries(), ["claude two !start-not-seen", "claude one !start-not-seen"]);
    world.ctl(&["init", "--agent", "claude"]).ok();
    assert_lacks(world.ctl(&["doctor"]).stdout, "turn-start");
}

#[test]
fn a_pull_or_a_checkout_in_mid_turn_is_named() {
    let world = project();
    world.sh("git checkout -qb other; echo x >theirs; git add .; git commit -qm theirs; git checkout -q main");
    let turn = world
        .in_turn(|| world.sh("git checkout -qb work; echo x >own; git add .; git commit -qm own"));
    assert_eq!(turn["warnings"], json!([]));
    let turn = world.in_turn(|| world.sh("git pull -q --rebase . other"));
    assert_has(&turn["warnings"][0]["message"], "(pull)");
    let turn = world.in_turn(|| world.sh("git checkout -q main"));
    assert_has(&turn["warnings"][0]["message"], "(checkout)");
    assert_eq!(
        world.entries()[..2],
        ["claude own theirs !head-moved", "claude theirs !head-moved"]
    );
}

#[test]
fn a_hook_that_runs_out_of_time_lets_the_agent_go_on_and_the_turn_says_so() {
    let world = project();
    world.hear("s1", "sessionStart");
    world.signal(rustix::process::Signal::STOP);
    world.write("../payload", json!({"session_id": "s1", "cwd": world.dir}).to_string());
    let payload = fs::File::open(world.dir.join("../payload")).unwrap();
    assert_eq!(
        Ran::of(world.ctl_command(&["hook", "claude", "turn-start"]).stdin(payload)).ok(),
        "{}\n"
    );
    world.write("early", "x\n");
    world.signal(rustix::process::Signal::CONT);
    world.hear("s1", "turnEnd");
    assert_eq!(world.entries(), ["claude early !start-not-seen"]);

    // This time the daemon has the request, and is done only after the hook has given up.
    world.write("second", "x\n");
    let hook = json!({"workspace": world.dir, "agent": "claude", "session": "s1", "event": "turnStart", "deadline": 1});
    world.socket().call("hook", hook);
    world.write("later", "x\n");
    world.hear("s1", "turnEnd");
    assert_eq!(
        world.entries()[..2],
        ["claude later !checkpoint-late", "- second !checkpoint-late"]
    );
}

#[test]
fn each_worktree_has_its_own_turns_and_a_turn_ends_where_it_began() {
    let world = project();
    world.git(&["worktree", "add", "-q", "../other"]);
    let other = world.at("../other");
    world.at("src").hear("s1", "turnStart");
    world.write("here", "x\n");
    other.write("there", "x\n");
    other.hear("s1", "turnEnd");
    assert_eq!(world.entries(), ["claude here"]);
    assert_eq!(other.entries(), ["claude there !start-not-seen"]);
}

#[test]
fn checkpoints_by_hand_make_turns_even_before_the_first_commit() {
    let world = World::repo();
    world.write("before", "x\n");
    assert_has(world.ctl(&["checkpoint"]).ok(), "will be a turn");
    world.write("one", "x\n");
    assert_has(world.ctl(&["checkpoint"]).ok(), "A one +1");
    world.write("mine", "x\n");
    world.ctl(&["checkpoint", "--start", "--agent", "aider", "--prompt", "-fix\nit"]).ok();
    world.write("two", "x\n");
    world.commit("first");
    assert_eq!(world.json(&["checkpoint", "--agent", "aider"])["turns"][0]["prompt"], "-fix");
    assert_eq!(world.entries(), ["aider two", "- mine", "manual one"]);
}

#[test]
fn outside_git_there_are_no_turns_and_the_list_says_why() {
    let world = World::plain();
    world.in_turn(|| world.write("a", "x\n"));
    assert_has(world.ctl(&["turns"]).ok(), "is not in a git repository");
    assert_eq!(world.json(&["turns"])["turns"], json!([]));
    assert_has(world.ctl(&["checkpoint"]).fails(1), "git init");
    assert!(!world.has(".debrief"));
}

#[test]
fn with_replay_on_a_turn_leads_to_its_prompt() {
    let world = project();
    let line = |prompt: &str, parent: Option<&str>, year: u32| {
        let time = format!("{year}-01-01T00:00:00Z");
        json!({"type": "user", "uuid": prompt, "parentUuid": parent, "sessionId": "s1", "timestamp": time, "message": {"content": prompt}})
    };
    world.write(
        "../chat",
        format!("{}\n{}\n", line("Do it", None, 2001), line("Later", Some("Do it"), 2999)),
    );
    let payload = json!({"session_id": "s1", "transcript_path": world.dir.join("../chat")});
    world.ctl(&["daemon", "start"]).ok();
    world.hook_with("claude", "turn-start", payload.clone());
    world.write("done", "x\n");
    world.hook_with("claude", "turn-end", payload);
    assert_lacks(world.ctl(&["turns"]).ok(), "replay");
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    assert_has(world.ctl(&["turns"]).ok(), "replay open --agent-turn 1");
    let timeline = world.ctl(&["replay", "open", "--agent-turn", "1"]).ok();
    assert_has(&timeline, "Do it");
    assert_lacks(&timeline, "Later");
}

#[test]
fn show_says_when_an_agent_has_worked_since_the_newest_trace() {
    let world = project();
    world.in_turn(|| {
        world.write("a.txt", "first\n");
        world.record("t", &[crate::support::step("e1", "a.txt", 1, 1)]);
    });
    assert_lacks(world.ctl(&["show"]).ok(), "--turn");
    world.in_turn(|| world.write("a.txt", "second\n"));
    assert_has(world.ctl(&["show"]).ok(), "Turn 2 has changed 1 file since, and wrote no trace");
    assert_lacks(world.ctl(&["show", "t"]).ok(), "--turn");
}
