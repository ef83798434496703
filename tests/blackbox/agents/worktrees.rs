//! An MCP server whose agent has moved to another checkout.

use serde_json::{Value, json};

use super::mcp::Model;
use super::{assert_exact, hook, project};
use crate::support::{World, numbered};

/// A linked worktree whose `src/a.rs` has the lines `new 1` to `new 10`.
fn worktree(world: &World, path: &str) -> World {
    world.git(&["worktree", "add", "-q", "--detach", path]);
    world.write(&format!("{path}/src/a.rs"), numbered("new", 10));
    world.at(path)
}

/// A tool's arguments as Claude Code sends them from this folder, after its hook.
fn marked(world: &World, tool: &str, arguments: Value) -> Value {
    let tool = format!("mcp__debrief__{tool}");
    let payload = json!({"cwd": world.dir, "tool_name": tool, "tool_input": arguments});
    hook(world, "claude", "before-tool", &payload)["hookSpecificOutput"]["updatedInput"].take()
}

fn second_line() -> Value {
    json!({"trace": "demo", "path": "src/a.rs", "startLine": 2})
}

#[tokio::test]
async fn steps_stay_with_the_checkout_that_each_was_recorded_in() {
    let world = project();
    let model = Model::connect(&world).await;
    let sibling = worktree(&world, "../sibling");
    model.call("record_start", json!({"name": "demo", "agent": "claude"})).await;
    model.call("record_step", marked(&world.at("src"), "record_step", second_line())).await;
    let moved = model.call("record_step", marked(&sibling, "record_step", second_line())).await;
    assert!(moved["note"].as_str().unwrap().contains(world.dir.to_str().unwrap()), "{moved}");
    assert_exact(&world, "demo", "e1", "old 2");
    assert_exact(&sibling, "demo", "e1", "new 2");
    assert_eq!(sibling.json(&["show"])["metadata"]["agent"], "claude");
    let resolve = marked(&sibling, "resolve", json!({"trace": "demo", "step": "e1"}));
    assert_eq!(model.call("resolve", resolve).await["lines"], json!(["new 2"]));
}

#[tokio::test]
async fn a_path_into_another_worktree_is_refused_with_the_way_to_record_there() {
    let world = project();
    let model = Model::connect(&world).await;
    let nested = worktree(&world, ".claude/worktrees/w");
    model.call("record_start", json!({"name": "demo"})).await;
    let mut step = second_line();
    step["path"] = json!(nested.dir.join("src/a.rs"));
    let refusal = model.attempt("record_step", step.clone()).await.unwrap_err();
    step["workspace"] = refusal.rsplit("`workspace`: ").next().into();
    model.call("record_step", step).await;
    assert_exact(&nested, "demo", "e1", "new 2");
    assert_eq!(world.json(&["list"])["traces"], json!([]));
}

#[tokio::test]
async fn a_nested_repository_is_no_other_checkout() {
    let world = project();
    let model = Model::connect(&world).await;
    world.git(&["init", "-q", "vendor"]);
    model.call("record_start", json!({"name": "demo"})).await;
    model.call("record_step", marked(&world.at("vendor"), "record_step", second_line())).await;
    assert_exact(&world, "demo", "e1", "old 2");
}

#[test]
fn only_claude_codes_calls_to_debrief_are_marked() {
    let world = World::repo();
    let call = |tool: &str| json!({"cwd": world.dir, "tool_name": tool, "tool_input": {}});
    let mut from_cursor = call("mcp__debrief__check");
    from_cursor["cursor_version"] = "2.4".into();
    for payload in [call("Bash"), call("mcp__other__check"), from_cursor, json!("rubbish")] {
        assert_eq!(hook(&world, "claude", "before-tool", &payload), json!({}));
    }
}
