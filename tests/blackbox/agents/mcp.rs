//! The MCP server, driven by the official client.

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::service::{RoleClient, RunningService};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use super::{assert_exact, project};
use crate::support::{World, eventually, numbered};

pub(super) struct Model(RunningService<RoleClient, ()>);

impl Model {
    /// Starts the server as Cursor does from the settings of `init`: elsewhere, and with no PATH.
    pub(super) async fn connect(world: &World) -> Self {
        world.ctl(&["init", "--agent", "cursor"]).ok();
        let settings = world.read(".cursor/mcp.json");
        let settings = settings.replace("${workspaceFolder}", world.dir.to_str().unwrap());
        let server =
            serde_json::from_str::<Value>(&settings).unwrap()["mcpServers"]["debrief"].take();
        let mut command = world.at(world.home()).command(server["command"].as_str().unwrap());
        command.args(server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
        command.env("PATH", super::path_with(world, &[]));
        let transport = TokioChildProcess::new(tokio::process::Command::from(command)).unwrap();
        world.commit("settings");
        Self(().serve(transport).await.unwrap())
    }

    pub(super) async fn attempt(
        &self,
        tool: &'static str,
        arguments: Value,
    ) -> Result<Value, String> {
        let call =
            CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.0.call_tool(call).await.map_err(|cause| cause.to_string())?;
        let text = result.content[0].as_text().unwrap().text.clone();
        if result.is_error == Some(true) {
            Err(text)
        } else {
            Ok(serde_json::from_str(&text).unwrap())
        }
    }

    pub(super) async fn call(&self, tool: &'static str, arguments: Value) -> Value {
        self.attempt(tool, arguments).await.unwrap()
    }
}

#[tokio::test]
async fn a_model_records_a_walkthrough_and_acts_on_its_review() {
    let world = project();
    let model = Model::connect(&world).await;
    world.write("src/a.rs", numbered("old", 10).replace("old 2", "two").replace("old 9", "nine"));
    model.call("record_start", json!({"name": "demo"})).await;
    let step = json!({"trace": "demo", "title": "Two", "path": "src/a.rs", "quote": "two\nold 3"});
    assert_eq!(model.call("record_step", step).await["code"]["lines"], json!(["two", "old 3"]));
    model.call("record_end", json!({"trace": "demo"})).await;
    assert_exact(&world, "demo", "e1", "two\nold 3");
    assert_eq!(model.call("check", json!({})).await["findings"], json!([]));
    let coverage = model.call("coverage", json!({"trace": "demo", "since": "HEAD"})).await;
    assert_eq!(coverage["unmentioned"][0]["line"], 9, "{coverage}");

    world.ctl(&["comment", "demo", "e1", "Use a digit"]).ok();
    world.ctl(&["daemon", "stop"]).ok();
    let comment = model.call("comments", json!({})).await["comments"][0].take();
    assert_eq!(comment["text"], "Use a digit");
    world.write("src/a.rs", world.read("src/a.rs").replace("two", "2"));
    let place = json!({"trace": "demo", "step": "e1"});
    assert_eq!(model.call("resolve", place.clone()).await["lines"][0], "two");
    model.call("rebind", json!({"trace": "demo", "step": "e1", "to": "workspace"})).await;
    assert_eq!(model.call("resolve", place).await["lines"][0], "2");
    model
        .call("comment_reply", json!({"trace": "demo", "comment": comment["id"], "done": true}))
        .await;
    assert_eq!(model.call("comments", json!({})).await["comments"], json!([]));
    assert_eq!(model.call("check", json!({"fresh": true})).await["findings"], json!([]));
}

#[tokio::test]
async fn a_mistake_comes_back_in_words_that_let_the_model_try_again() {
    let world = project();
    let model = Model::connect(&world).await;
    let tools = model.0.list_all_tools().await.unwrap();
    assert_eq!(tools.iter().filter(|tool| tool.description.is_some()).count(), 10);
    model.call("record_start", json!({"name": "demo"})).await;
    for (arguments, cause) in [
        (json!({"trace": "demo", "path": "src/a.rs", "quote": "old 1"}), "src/a.rs:10 | old 10"),
        (json!({"trace": "demo", "source": "src/a.rs"}), "unknown field `source`"),
        (json!({"trace": "demo", "path": "src/a.rs", "file": "b"}), "duplicate field `path`"),
        (json!({"trace": "dmeo", "title": "x"}), "Did you mean `demo`?"),
    ] {
        let refusal = model.attempt("record_step", arguments).await.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(world.read(&World::trace_path("demo")), "");
}

#[tokio::test]
async fn the_path_of_a_step_is_taken_under_its_other_names() {
    let world = project();
    let model = Model::connect(&world).await;
    model.call("record_start", json!({"name": "demo"})).await;
    for name in ["path", "file", "filePath"] {
        let step = json!({"trace": "demo", "title": name, name: "src/a.rs", "startLine": 2});
        assert_eq!(model.call("record_step", step).await["code"]["lines"], json!(["old 2"]));
    }
}

#[tokio::test]
async fn a_model_follows_lines_that_have_moved() {
    let world = project();
    let model = Model::connect(&world).await;
    model.call("record_start", json!({"name": "demo"})).await;
    model.call("record_step", json!({"trace": "demo", "path": "src/a.rs", "startLine": 5})).await;
    world.write("src/a.rs", format!("added\n{}", numbered("old", 10)));
    let findings = async |arguments| model.call("check", arguments).await["findings"].take();
    assert_eq!(findings(json!({"fresh": true})).await[0]["code"], "lines-moved");
    for name in ["allowMoves", "allow_moves"] {
        assert_eq!(findings(json!({"fresh": true, name: true})).await, json!([]));
    }
    model.call("rebind", json!({"trace": "demo", "follow": true})).await;
    assert_eq!(world.resolve("demo", "e1")["range"]["startLine"], 6);
    assert_eq!(findings(json!({"fresh": true})).await, json!([]));
}

#[tokio::test]
async fn a_model_waits_for_its_review_and_answers_it_and_can_neither_mark_nor_approve() {
    let world = project();
    let model = Model::connect(&world).await;
    let tools = model.0.list_all_tools().await.unwrap();
    let names: String = tools.iter().map(|tool| &*tool.name).collect();
    assert!(!["mark", "approve", "send"].iter().any(|verb| names.contains(verb)), "{names}");
    let wait = async |seconds: u32| model.call("review_wait", json!({"timeout": seconds})).await;
    assert_eq!(wait(0).await, json!({"verdict": null, "comments": []}));

    // Other tools answer while it waits.
    let (review, _) = tokio::join!(wait(50), async {
        model.call("record_start", json!({"name": "demo"})).await;
        world.ctl(&["review", "comment", "src/a.rs:2", "Use a word"]).ok();
        world.ctl(&["review", "send"]).ok();
    });
    assert_eq!(review["verdict"], "changes");
    assert_eq!(review["comments"][0]["code"]["lines"], json!(["old 2"]));
    eventually("it is delivered", || {
        (world.json(&["comments"])["comments"][0]["state"] == "delivered").then_some(())
    });
    assert_eq!(wait(0).await["verdict"], Value::Null);

    let reply = json!({"thread": review["comments"][0]["thread"], "text": "Which?"});
    let thread = model.call("comment_reply", reply).await;
    assert_eq!(
        (&thread["state"], &thread["messages"][1]["author"]),
        (&json!("answered"), &json!("agent"))
    );
}

#[tokio::test]
async fn a_model_replaces_and_removes_steps() {
    let world = project();
    let model = Model::connect(&world).await;
    model.call("record_start", json!({"name": "demo", "title": "Count to ten"})).await;
    let step = async |arguments| model.attempt("record_step", arguments).await;
    for line in [2, 3] {
        step(json!({"trace": "demo", "path": "src/a.rs", "startLine": line})).await.unwrap();
    }
    step(json!({"trace": "demo", "replace": "e2", "quote": "old 7"})).await.unwrap();
    let both = step(json!({"trace": "demo", "remove": "e1", "title": "New"})).await;
    assert!(both.unwrap_err().contains("use `replace`"));
    step(json!({"trace": "demo", "remove": "e1"})).await.unwrap();
    assert_exact(&world, "demo", "@1", "old 7");
    assert_eq!(world.json(&["list"])["traces"][0]["title"], "Count to ten");
}
