//! Files that are one JSON value, and hold requests as they were sent.

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::Turn;
use serde_json::Value;

use super::{Pick, Tally, body, copilot_log, editable, misshapen};
use crate::dialect::Dialect;
use crate::loose::weigh;
use crate::loose::{Loose, excerpt, tagged};
use crate::model::{Format, Origin, Request, Section, Turns};
use crate::note::NoteCode;
use crate::section_kind::SectionKind;

#[derive(Default)]
pub(super) struct Document {
    pub(super) list: Turns,
    pub(super) requests: Vec<Result<Request>>,
    /// For each turn, its request; and where it ends in that, unless it is all of it.
    pub(super) extents: Vec<(usize, Option<usize>)>,
}

impl Document {
    pub(super) fn read(value: Value, session: &str) -> Result<Self> {
        weigh(&value)?;
        let has = |field: &str| value.get(field).is_some();
        let origin =
            Origin { session: session.to_owned(), location: "api".into(), ..Origin::default() };
        let request = if value.is_null() {
            return Ok(Self::default());
        } else if has("sections") && has("originalMessages") {
            editable::read(value, origin)?
        } else if value.as_array().is_some_and(|all| all.is_empty() || all[0]["role"].is_number()) {
            let mut request = Request::new(Dialect::Copilot, Value::Null);
            request.origin =
                Origin { format: Format::MessageList, location: "other".into(), ..origin };
            push_all(&mut request, value, "")?;
            request
        } else if has("prompts") || has("logs") {
            return copilot_log::read(value, &origin);
        } else if has("input") || has("messages") {
            body::read(value, origin)?
        } else {
            return Err(Error::new(ErrorKind::BadInput, "it is in no known format").hint(
                "Replay reads Copilot requests and logs, OpenAI and Anthropic request bodies, \
                 VS Code's exported chats, and the sessions of Claude Code, Codex, Gemini CLI, \
                 the Copilot CLI and opencode.",
            ));
        };
        Ok(Self::of_request(request))
    }

    /// One request holds the turns before its own as well.
    fn of_request(mut request: Request) -> Self {
        let dialect = request.dialect;
        let mut list = Turns {
            format: request.origin.format,
            session_id: request.origin.session.clone(),
            ..Turns::default()
        };
        let mut unknown = Tally::default();
        let mut extents: Vec<(usize, Option<usize>)> = Vec::new();
        let mut previous: Option<&Section> = None;
        let mut calls = 0;
        for (position, section) in request.sections.iter().enumerate() {
            if section.changes().deleted {
                continue;
            }
            let message = section.message();
            let is_prompt = section.kind == SectionKind::User || message["role"] == 1;
            if is_prompt && previous.is_none_or(|previous| previous.place != section.place) {
                if let (Some(turn), Some(extent)) = (list.turns.last_mut(), extents.last_mut()) {
                    (turn.tool_calls, extent.1) = (std::mem::take(&mut calls), Some(position));
                }
                let text = section.text(dialect);
                let prompt = excerpt(tagged(&text, "userRequest").unwrap_or(&text));
                list.turns.push(Turn { prompt, ..Turn::default() });
                extents.push((0, None));
            }
            if section.kind == SectionKind::Other {
                let name = message.get("type").unwrap_or(&message["role"]);
                unknown.add(&name.name().unwrap_or_else(|| format!("role {name}")));
            }
            let made = dialect.calls(message).len();
            (calls, list.tool_calls) = (calls + made, list.tool_calls + made);
            list.tool_results += usize::from(section.kind == SectionKind::Tool);
            previous = Some(section);
        }
        if list.turns.is_empty() && !request.sections.is_empty() {
            list.turns.push(Turn::default());
            extents.push((0, None));
        }
        let (own, count) = (&request.origin.request, list.turns.len());
        for (turn, index) in list.turns.iter_mut().zip(1..) {
            (turn.index, turn.live) = (index, true);
            turn.id = match own.as_str() {
                "" => format!("turn-{index}"),
                own if index == count => own.to_owned(),
                own => format!("{own}.{index}"),
            };
        }
        if let Some(last) = list.turns.last_mut() {
            last.tool_calls = calls;
        }
        list.warnings.extend(unknown.unknown_records());
        request.notes.extend(unknown.unknown_records());
        Self { list, requests: vec![Ok(request)], extents }
    }

    pub(super) fn request(&self, pick: Pick) -> Result<Request> {
        let position = pick.among(&self.list)?;
        let (turn, (whole, end)) = (&self.list.turns[position], self.extents[position]);
        let mut request = self.requests[whole].clone()?;
        request.origin.turn = turn.id.clone();
        request.origin.prompt = turn.prompt.clone();
        if request.origin.request.is_empty() {
            request.origin.request = turn.id.clone();
        }
        if let Some(end) = end {
            request.sections.truncate(end);
            request.mark_answer();
            (request.reconstructed, request.last_logged_hash) = (true, None);
            request.note(
                NoteCode::Reconstructed,
                "This is a reconstruction: the start of a later request, up to the next prompt.",
            );
        }
        Ok(request)
    }
}

/// Adds a list of messages that the file has at `place`.
pub(super) fn push_all(request: &mut Request, messages: Value, place: &str) -> Result<()> {
    if !messages.is_array() {
        return Err(misshapen(place, "is not a list"));
    }
    for (position, message) in messages.into_items().into_iter().enumerate() {
        check(request.dialect, &message, &format!("{place}[{position}]"))?;
        request.push(message);
    }
    Ok(())
}

/// Refuses what cannot be a message.
pub(super) fn check(dialect: Dialect, message: &Value, place: &str) -> Result<()> {
    if !message.is_object() {
        return Err(misshapen(place, "is not a message"));
    }
    let wrong = |field: &str, problem: &str| Err(misshapen(&format!("{place}.{field}"), problem));
    match dialect {
        Dialect::Copilot if !message["role"].is_number() => {
            return wrong("role", "is not a number");
        }
        Dialect::Copilot => {}
        Dialect::Responses if message["type"].is_string() && message["type"] != "message" => {}
        _ if !message["role"].is_string() => return wrong("role", "is not a string"),
        _ => {}
    }
    if !matches!(message["content"], Value::Null | Value::String(_) | Value::Array(_)) {
        return wrong("content", "is neither text nor a list of parts");
    }
    let is_no_list = |field: &&str| !matches!(message[field], Value::Null | Value::Array(_));
    let calls = ["toolCalls", "tool_calls"].into_iter().find(is_no_list);
    calls.map_or(Ok(()), |field| wrong(field, "is not a list"))
}
