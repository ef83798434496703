//! The form in which each agent takes feedback.

use serde_json::{Value, json};

use super::{Agent, Event, Payload};

/// Adds Claude Code's current folder to a call of an MCP tool. Its permissions are left to it.
pub(super) fn with_agent_folder(agent: Agent, payload: &Payload) -> Option<Value> {
    let mut input = payload.debrief_tool_input().filter(|_| agent == Agent::Claude)?.clone();
    input.insert("agentFolder".into(), payload.current_folder()?.into());
    Some(json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}}))
}

pub(super) fn with_feedback(
    agent: Agent,
    event: Event,
    payload: &Payload,
    text: &str,
) -> Option<Value> {
    let context = |event: &str| json!({"hookEventName": event, "additionalContext": text});
    // Copilot CLI reads the top level and VS Code the nested form, and their payloads can be alike.
    let maybe_vs_code = agent == Agent::Copilot && payload.names_its_event();
    Some(match (event, agent) {
        (Event::SessionStart | Event::TurnStart | Event::BeforeTool | Event::SessionEnd, _) => {
            return None;
        }
        (Event::AfterWrite, Agent::Claude | Agent::Codex) => {
            json!({"hookSpecificOutput": context("PostToolUse")})
        }
        (Event::AfterWrite, Agent::Gemini) => json!({"hookSpecificOutput": context("AfterTool")}),
        (Event::AfterWrite, Agent::Cursor) => json!({"additional_context": text}),
        (Event::AfterWrite, Agent::Copilot) if maybe_vs_code => {
            json!({"additionalContext": text, "hookSpecificOutput": context("PostToolUse")})
        }
        (Event::AfterWrite, Agent::Copilot) => json!({"additionalContext": text}),
        (Event::TurnEnd, Agent::Gemini) => json!({"decision": "deny", "reason": text}),
        (Event::TurnEnd, Agent::Cursor) => json!({"followup_message": text}),
        (Event::TurnEnd, _) if maybe_vs_code => json!({
            "decision": "block", "reason": text,
            "hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": text},
        }),
        (Event::TurnEnd, _) => json!({"decision": "block", "reason": text}),
    })
}
