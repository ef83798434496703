//! Requests and transcripts, built a record at a time.

use std::fmt::{self, Write};

use serde_json::{Value, json};

use crate::support::World;

pub(crate) fn opted_in() -> World {
    let world = World::plain();
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    world
}

/// A Copilot message.
pub(crate) fn raw(role: u8, text: &str) -> Value {
    json!({"role": role, "content": [{"type": 1, "text": text}]})
}

/// An EditableChatRequest with no edits, and no `messages` to keep in step with those of a test.
pub(crate) fn editable(session: &str, request: &str, messages: &[Value]) -> Value {
    let section = |(index, message): (usize, &Value)| {
        let text = &message["content"][0]["text"];
        json!({"message": message, "content": text, "originalContent": text, "sourceMessageIndex": index})
    };
    json!({
        "id": "unused", "sessionId": session, "location": 1, "model": "model-1",
        "sections": messages.iter().enumerate().map(section).collect::<Value>(),
        "originalMessages": messages, "metadata": {"requestId": request},
    })
}

/// Instructions, a prompt, a tool call, its result, a reply and a second prompt.
pub(crate) fn with_tools() -> Value {
    let (mut call, mut result) = (raw(2, "Looking."), raw(3, "Rain"));
    call["toolCalls"] = json!([
        {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{\"city\":\"Oslo\"}"}}
    ]);
    result["toolCallId"] = "c1".into();
    let messages = [
        raw(0, "Be terse."),
        raw(1, "Weather?"),
        call,
        result,
        raw(2, "Wet."),
        raw(1, "Tomorrow?"),
    ];
    editable("session-a", "request-a", &messages)
}

/// A file of JSON lines.
#[derive(Default, Clone)]
pub(crate) struct Lines {
    pub(crate) text: String,
    /// The Claude Code record that the next one follows.
    pub(crate) parent: Option<String>,
    pub(crate) folder: String,
}

impl fmt::Display for Lines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Lines {
    pub(crate) fn add(&mut self, record: Value) -> &mut Self {
        writeln!(self.text, "{record}").unwrap();
        self
    }

    pub(crate) fn under(&mut self, parent: &str) -> &mut Self {
        self.parent = Some(parent.to_owned());
        self
    }

    /// A Claude Code record with these fields.
    pub(crate) fn claude(&mut self, uuid: &str, mut fields: Value) -> &mut Self {
        let mut record = json!({
            "parentUuid": self.parent, "isSidechain": false, "cwd": self.folder,
            "sessionId": "claude-1", "uuid": uuid, "timestamp": "2026-03-04T05:06:07.000Z",
        });
        record.as_object_mut().unwrap().append(fields.as_object_mut().unwrap());
        self.add(record).under(uuid)
    }

    pub(crate) fn user(&mut self, uuid: &str, content: impl Into<Value>) -> &mut Self {
        self.claude(
            uuid,
            json!({"type": "user", "message": {"role": "user", "content": content.into()}}),
        )
    }

    /// One block of the reply with the id `reply`.
    pub(crate) fn block(&mut self, uuid: &str, reply: &str, block: Value) -> &mut Self {
        let message =
            json!({"id": reply, "role": "assistant", "model": "claude-x", "content": [block]});
        self.claude(
            uuid,
            json!({"type": "assistant", "requestId": format!("req-{reply}"), "message": message}),
        )
    }

    pub(crate) fn says(&mut self, uuid: &str, text: &str) -> &mut Self {
        self.block(uuid, uuid, json!({"type": "text", "text": text}))
    }

    /// A call whose id is its record's.
    pub(crate) fn calls(&mut self, uuid: &str, reply: &str, name: &str, input: Value) -> &mut Self {
        self.block(
            uuid,
            reply,
            json!({"type": "tool_use", "id": uuid, "name": name, "input": input}),
        )
    }

    pub(crate) fn result(&mut self, uuid: &str, call: &str, text: &str) -> &mut Self {
        self.user(uuid, json!([{"type": "tool_result", "tool_use_id": call, "content": text}]))
    }

    /// A boundary, then its summary with the id `uuid`.
    pub(crate) fn compacts(&mut self, uuid: &str, summary: &str, metadata: Value) -> &mut Self {
        let boundary = json!({"type": "system", "subtype": "compact_boundary",
            "logicalParentUuid": self.parent.take(), "compactMetadata": metadata});
        let message = json!({"role": "user", "content": summary});
        self.claude(&format!("{uuid}-boundary"), boundary)
            .claude(uuid, json!({"type": "user", "isCompactSummary": true, "message": message}))
    }

    pub(crate) fn codex(&mut self, kind: &str, payload: Value) -> &mut Self {
        self.add(json!({"timestamp": "2026-03-04T05:06:07.000Z", "type": kind, "payload": payload}))
    }

    pub(crate) fn item(&mut self, role: &str, text: &str) -> &mut Self {
        self.codex("response_item", item(role, text))
    }

    /// A whole Codex turn, as recent versions record one.
    pub(crate) fn task(&mut self, id: &str, prompt: &str, answer: &str) -> &mut Self {
        let typed = json!({"type": "UserMessage", "content": [{"type": "text", "text": prompt}]});
        self.codex("event_msg", json!({"type": "task_started", "turn_id": id}))
            .codex("turn_context", json!({"model": "gpt-x"}))
            .item("user", prompt)
            .codex("event_msg", json!({"type": "item_completed", "item": typed}))
            .item("assistant", answer)
            .codex("event_msg", json!({"type": "task_complete"}))
    }

    pub(crate) fn gemini(&mut self, id: &str, kind: &str, text: &str) -> &mut Self {
        self.add(message(id, kind, text))
    }
}

pub(crate) fn rollout(folder: &str) -> Lines {
    let mut lines = Lines::default();
    lines.codex(
        "session_meta",
        json!({"id": "codex-1", "cwd": folder, "base_instructions": {"text": "Rules"}}),
    );
    lines
}

pub(crate) fn item(role: &str, text: &str) -> Value {
    let kind = if role == "assistant" { "output_text" } else { "input_text" };
    json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]})
}

pub(crate) fn gemini_session() -> Lines {
    let mut lines = Lines::default();
    lines.add(json!({"sessionId": "gemini-1", "projectHash": "0f", "kind": "main"}));
    lines
}

pub(crate) fn message(id: &str, kind: &str, text: &str) -> Value {
    json!({"id": id, "type": kind, "content": [{"text": text}]})
}

/// Enough text that a few of them outgrow the part of a transcript that is read first.
pub(crate) fn bulk() -> String {
    "filler ".repeat(450_000)
}
