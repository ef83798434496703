//! Copilot's EditableChatRequest: a request, with the edits that were made to it.

use debrief_model::error::Result;
use serde_json::Value;

use super::document::check;
use super::misshapen;
use crate::dialect::Dialect;
use crate::loose::Loose;
use crate::model::{Changes, Format, Origin, Request};
use crate::note::NoteCode;
use crate::section_kind::SectionKind;

const DIALECT: Dialect = Dialect::Copilot;

pub(super) fn read(mut source: Value, origin: Origin) -> Result<Request> {
    let (sections, originals) = (source["sections"].take(), source["originalMessages"].take());
    for (list, name) in [(&sections, "sections"), (&originals, "originalMessages")] {
        list.as_array().ok_or_else(|| misshapen(name, "is not a list"))?;
    }
    let mut request = Request::new(DIALECT, Value::Null);
    for (position, section) in sections.items().iter().enumerate() {
        push(&mut request, section, originals.items(), &format!("sections[{position}]"))?;
    }
    if source.pluck("/messages").as_array().is_some_and(|sent| *sent != request.messages()) {
        request.note(
            NoteCode::MessagesDiffer,
            "The file's `messages` are not what its `sections` give. This replay follows the sections.",
        );
    }
    let metadata = &source["metadata"];
    request.origin = Origin {
        format: Format::EditableRequest,
        session: source["sessionId"].name().unwrap_or(origin.session),
        location: location(&source["location"]),
        request: metadata["requestId"].name().or_else(|| source["id"].name()).unwrap_or_default(),
        model: source["model"].name(),
        ..origin
    };
    request.last_logged_hash =
        metadata["lastLoggedHash"].as_i64().and_then(|hash| hash.try_into().ok());
    let counted = sections.items().iter().filter_map(|section| section["tokenCount"].as_u64());
    let tokens = metadata["tokenCount"].as_u64().unwrap_or(counted.fold(0, u64::saturating_add));
    note_trimming(&mut request, tokens, &metadata["maxPromptTokens"]);
    if let Some(fields) = source.as_object_mut() {
        let editors = ["sections", "originalMessages", "editHistory", "isDirty"];
        fields.retain(|field, _| !editors.contains(&field.as_str()));
    }
    request.frame = source;
    Ok(request)
}

fn push(request: &mut Request, section: &Value, originals: &[Value], place: &str) -> Result<()> {
    let index = section["sourceMessageIndex"].as_u64().and_then(|index| index.try_into().ok());
    let own = section.get("message").filter(|message| !message.is_null());
    let listed = index.and_then(|index: usize| Some((index, originals.get(index)?)));
    if let Some(own) = own {
        check(DIALECT, own, &format!("{place}.message"))?;
    }
    if let Some((index, listed)) = listed {
        check(DIALECT, listed, &format!("originalMessages[{index}]"))?;
    }
    let original = listed.map(|(_, message)| message).or(own).ok_or_else(|| {
        misshapen(place, "has no `message`, and no `sourceMessageIndex` into `originalMessages`")
    })?;
    let mut message = own.unwrap_or(original).clone();
    let differs = section["originalContent"].as_str().is_some_and(|old| section["content"] != old);
    // Text that differs while the message does not was typed into the section alone.
    let typed = section["content"].as_str().filter(|_| differs && message == *original);
    let shown = section["editedContent"].as_str().or(typed);
    if let Some(text) = shown {
        DIALECT.set_text(&mut message, text)?;
    }
    let is_edited =
        differs || shown.is_some() || message != *original || !section["overrideState"].is_null();
    request.push(original.clone());
    let added = request.sections.last_mut().expect("a raw message is one section");
    added.recorded = Changes {
        deleted: section["deleted"] == true,
        message: is_edited.then_some(message),
        shown: shown.map(str::to_owned),
    };
    if let Some(id) = section["id"].name() {
        added.id = id;
    }
    if let Some(label) = section["label"].name() {
        added.label = label;
    }
    added.kind = serde_json::from_value(section["kind"].clone()).unwrap_or(added.kind);
    Ok(())
}

pub(super) fn note_trimming(request: &mut Request, tokens: u64, limit: &Value) {
    if let Some(limit) = limit.as_u64().filter(|limit| (1..tokens).contains(limit)) {
        let message = format!(
            "The prompt has {tokens} tokens against a limit of {limit}, so it was trimmed: this \
             replay may omit truncated content."
        );
        request.note(NoteCode::Trimmed, message);
    }
    // The system prompt speaks of the tag whether or not there is a summary.
    let is_summarised = request.survivors().any(|section| {
        !matches!(section.kind, SectionKind::System | SectionKind::Tool | SectionKind::Assistant)
            && section.text(DIALECT).contains("<conversation-summary>")
    });
    if is_summarised {
        request.note(NoteCode::Trimmed, super::body::COMPACTED);
    }
}

pub(super) fn location(number: &Value) -> String {
    const NAMES: [&str; 8] = [
        "panel",
        "terminal",
        "notebook",
        "editor",
        "editing-session",
        "other",
        "agent",
        "responses-proxy",
    ];
    match number.as_u64() {
        Some(known @ 1..=8) => NAMES[known as usize - 1].to_owned(),
        Some(unknown) => unknown.to_string(),
        None => number.name().unwrap_or_else(|| "other".to_owned()),
    }
}
