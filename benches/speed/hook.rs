//! The cost of a hook.

use std::fs::File;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::report::{self, Target};
use crate::support::{World, numbered};

pub(crate) fn run() {
    let world = World::repo();
    world.watch();
    // Claude Code sends a file that it wrote twice, here 20 KB each time.
    let (path, content) = (world.dir.join("src/a.rs"), numbered("let some_name = value;", 750));
    let payload = json!({
        "session_id": "1", "transcript_path": world.home().join("1.jsonl"), "cwd": world.dir,
        "hook_event_name": "PostToolUse", "tool_name": "Write",
        "tool_input": {"file_path": path, "content": content},
        "tool_response": {"type": "create", "filePath": path, "content": content},
    });
    world.write("payload.json", payload.to_string());
    world.write("nothing.rs", "fn main() {}");
    let built = Command::new("rustc").args(["-O", "nothing.rs"]).current_dir(&world.dir).status();
    assert!(built.unwrap().success());

    let run = |command: &mut Command| {
        let input = File::open(world.dir.join("payload.json")).unwrap();
        assert!(command.stdin(input).stdout(Stdio::null()).status().unwrap().success());
    };
    let mut hook = world.ctl_command(&["hook", "claude", "after-write"]);
    let mut nothing = world.command(world.dir.join("nothing"));
    let [hook, nothing] = report::medians(500, [&mut || run(&mut hook), &mut || run(&mut nothing)]);
    let baseline = ("an empty Rust program", nothing);
    report::ratio("Hook after a write that is no trace", hook, baseline, Target::AtMost(2.0));
}
