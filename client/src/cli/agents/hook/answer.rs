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
    let nested = |event: &str| json!({"hookSpecificOutput": context(event)});
    // Copilot CLI reads the top level and VS Code the nested form, and their payloads can be alike.
    let maybe_vs_code = agent == Agent::Copilot && payload.names_its_event();
    Some(match (event, agent) {
        (Event::BeforeTool | Event::SessionEnd, _) => return None,
        // Cursor's answer to a prompt can only stop it, and Copilot's is dropped.
        (Event::TurnStart, Agent::Cursor | Agent::Copilot) => return None,
        (Event::TurnStart, Agent::Claude | Agent::Codex) => nested("UserPromptSubmit"),
        (Event::TurnStart, Agent::Gemini) => nested("BeforeAgent"),
        (Event::AfterWrite, Agent::Gemini) => nested("AfterTool"),
        (Event::SessionStart | Event::AfterWrite, _) => {
            let name = if event == Event::SessionStart { "SessionStart" } else { "PostToolUse" };
            match agent {
                Agent::Claude | Agent::Codex | Agent::Gemini => nested(name),
                Agent::Cursor => json!({"additional_context": text}),
                Agent::Copilot if maybe_vs_code => {
                    json!({"additionalContext": text, "hookSpecificOutput": context(name)})
                }
                Agent::Copilot => json!({"additionalContext": text}),
            }
        }
        (Event::TurnEnd, Agent::Gemini) => json!({"decision": "deny", "reason": text}),
        (Event::TurnEnd, Agent::Cursor) => json!({"followup_message": text}),
        (Event::TurnEnd, _) if maybe_vs_code => json!({
            "decision": "block", "reason": text,
            "hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": text},
        }),
        (Event::TurnEnd, _) => json!({"decision": "block", "reason": text}),
    })
}
