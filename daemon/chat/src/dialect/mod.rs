//! The shapes of a message in each model's API.
//!
//! Messages stay in the shape in which they came, so that a payload keeps every field that is not
//! edited. A dialect only says where in a message its text and its tool calls are.

mod anthropic;
mod copilot;
mod gemini;
mod openai_chat;
mod responses;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::ToolCall;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::loose::Loose;
use crate::section_kind::SectionKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Dialect {
    Copilot,
    OpenaiChat,
    Responses,
    Anthropic,
    Gemini,
}

trait Shape {
    /// The field of a message that lists its parts.
    fn parts_field(&self) -> &'static str {
        "content"
    }
    /// What a message is, by its role.
    fn kind(&self, message: &Value) -> SectionKind;
    /// What a part is, if it makes a section of its own.
    fn stands_alone(&self, _part: &Value) -> Option<SectionKind> {
        None
    }
    fn text_at(&self, message: &Value) -> TextAt;
    fn part(&self, part: &Value) -> Part;
    /// A part of this message with no text in it yet.
    fn empty_part(&self, _message: &Value) -> Value {
        json!({"type": "text", "text": ""})
    }
    fn calls(&self, message: &Value) -> Vec<CallAt>;
    /// The id of the call whose result this is.
    fn answers(&self, message: &Value) -> Option<String>;
}

/// Where a message's text is, as a JSON pointer.
enum TextAt {
    /// A string, or a list of parts.
    Parts(&'static str),
    /// Data that is shown and edited as JSON.
    Json(&'static str),
    /// Nowhere; this stands for it.
    Fixed(&'static str),
}

enum Part {
    /// Its `text` field is its text.
    Text,
    /// A tool call, which is shown apart.
    Call,
    /// Something that is not text, and what stands for it.
    Marker(String),
    Unknown,
}

struct CallAt {
    id: String,
    name: String,
    /// A JSON pointer to its arguments.
    arguments: String,
}

impl Dialect {
    fn shape(self) -> &'static dyn Shape {
        match self {
            Self::Copilot => &copilot::Copilot,
            Self::OpenaiChat => &openai_chat::OpenaiChat,
            Self::Responses => &responses::Responses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
        }
    }

    /// The field of a request that lists its messages.
    pub(super) fn list_field(self) -> &'static str {
        match self {
            Self::Responses => "input",
            Self::Gemini => "contents",
            _ => "messages",
        }
    }

    pub(super) fn kind(self, message: &Value) -> SectionKind {
        self.shape().kind(message)
    }

    /// Cuts a message into one for each thought and tool result, and for each run of the rest.
    pub(super) fn split(self, mut message: Value) -> Vec<(SectionKind, Value)> {
        let (shape, field) = (self.shape(), self.shape().parts_field());
        let kind = shape.kind(&message);
        if !message[field].items().iter().any(|part| shape.stands_alone(part).is_some()) {
            return vec![(kind, message)];
        }
        let mut runs: Vec<(Option<SectionKind>, Vec<Value>)> = Vec::new();
        for part in message[field].take().into_items() {
            match (shape.stands_alone(&part), runs.last_mut()) {
                (None, Some((None, run))) => run.push(part),
                (own, _) => runs.push((own, vec![part])),
            }
        }
        let piece = |(own, run): (Option<SectionKind>, Vec<Value>)| {
            let mut piece = message.clone();
            piece[field] = run.into();
            (own.unwrap_or(kind), piece)
        };
        runs.into_iter().map(piece).collect()
    }

    /// Adds the parts of `more` to those of `message`.
    pub(super) fn join(self, message: &mut Value, more: &Value) {
        let field = self.shape().parts_field();
        let mut parts = message[field].take().into_items();
        parts.extend(more[field].clone().into_items());
        message[field] = parts.into_iter().map(|part| self.as_part(more, part)).collect();
    }

    /// Makes a part of a bare string.
    pub(super) fn as_part(self, message: &Value, part: Value) -> Value {
        if !part.is_string() {
            return part;
        }
        let mut wrapped = self.shape().empty_part(message);
        wrapped["text"] = part;
        wrapped
    }

    pub(super) fn has_text(self, message: &Value) -> bool {
        !matches!(self.shape().text_at(message), TextAt::Fixed(_))
    }

    /// A message's parts, with a blank line between them.
    pub(super) fn text(self, message: &Value) -> String {
        let parts = match self.shape().text_at(message) {
            TextAt::Fixed(text) => return text.to_owned(),
            TextAt::Json(pointer) => return format!("{:#}", at(message, pointer)),
            TextAt::Parts(pointer) => parts(at(message, pointer)),
        };
        let shown = |part: &Value| match self.part(part) {
            Part::Text => Some(part.get("text").unwrap_or(part).text().to_owned()),
            _ => self.marker(part),
        };
        let text = parts.iter().filter_map(shown).collect::<Vec<_>>().join("\n\n");
        if self == Self::Copilot { text.trim().to_owned() } else { text }
    }

    /// The types of those parts of a message that are not understood.
    pub(super) fn unknown_parts(self, message: &Value) -> Vec<String> {
        let TextAt::Parts(pointer) = self.shape().text_at(message) else {
            return Vec::new();
        };
        let parts = parts(at(message, pointer)).iter();
        parts.filter(|part| matches!(self.part(part), Part::Unknown)).map(type_of).collect()
    }

    /// Puts `text` in place of all of a message's text. Its other parts stay.
    pub(super) fn set_text(self, message: &mut Value, text: &str) -> Result<()> {
        let mut fresh = self.shape().empty_part(message);
        let pointer = match self.shape().text_at(message) {
            TextAt::Parts(pointer) => pointer,
            TextAt::Json(pointer) => return put(message, pointer, json_from(text, "text")?),
            TextAt::Fixed(_) => {
                return Err(Error::new(ErrorKind::Refused, "this section has no text to change"));
            }
        };
        let content = message.pluck(pointer);
        if content.is_string() || (content.is_null() && self != Self::Copilot) {
            return put(message, pointer, text.into());
        }
        let mut parts = content.into_items();
        let is_text = |part: &Value| matches!(self.part(part), Part::Text);
        // Copilot's editor puts the text first, and the parity hash depends on doing the same.
        let first = parts.iter().position(is_text).filter(|_| self != Self::Copilot);
        if let Some(kept) = first.map(|first| &parts[first]).filter(|part| part.is_object()) {
            fresh = kept.clone();
        }
        parts.retain(|part| !is_text(part));
        fresh["text"] = text.into();
        parts.insert(first.unwrap_or(0), fresh);
        put(message, pointer, parts.into())
    }

    /// Takes out of an edited text what only stands for the message's other parts.
    pub(super) fn without_markers(self, message: &Value, text: &str) -> String {
        let mut paragraphs: Vec<&str> = text.split("\n\n").collect();
        if let TextAt::Parts(pointer) = self.shape().text_at(message) {
            for marker in parts(at(message, pointer)).iter().filter_map(|part| self.marker(part)) {
                if let Some(found) = paragraphs.iter().rposition(|text| text.trim() == marker) {
                    paragraphs.remove(found);
                }
            }
        }
        paragraphs.join("\n\n")
    }

    pub(super) fn calls(self, message: &Value) -> Vec<ToolCall> {
        let shown = |call: CallAt| {
            let arguments = match at(message, &call.arguments) {
                Value::Null => String::new(),
                Value::String(text) => text
                    .parse::<Value>()
                    .map_or_else(|_| text.trim().to_owned(), |parsed| format!("{parsed:#}")),
                other => format!("{other:#}"),
            };
            ToolCall { id: call.id, name: call.name, arguments }
        };
        self.shape().calls(message).into_iter().map(shown).collect()
    }

    /// Sets the arguments of the call at `position`, which `calls` has shown to exist.
    pub(super) fn set_arguments(
        self,
        message: &mut Value,
        position: usize,
        text: &str,
    ) -> Result<()> {
        let pointer = self.shape().calls(message).swap_remove(position).arguments;
        let arguments = match at(message, &pointer).as_str().map(str::parse::<Value>) {
            Some(Ok(_)) => json_from(text, "arguments")?.to_string().into(),
            Some(Err(_)) => text.into(),
            None => json_from(text, "arguments")?,
        };
        put(message, &pointer, arguments)
    }

    pub(super) fn answers(self, message: &Value) -> Option<String> {
        self.shape().answers(message)
    }

    fn part(self, part: &Value) -> Part {
        if part.is_string() { Part::Text } else { self.shape().part(part) }
    }

    fn marker(self, part: &Value) -> Option<String> {
        match self.part(part) {
            Part::Text | Part::Call => None,
            Part::Marker(marker) => Some(marker),
            Part::Unknown => Some(format!("[unknown content: {}]", type_of(part))),
        }
    }
}

/// What the roles that most APIs share mean.
fn kind_of_role(message: &Value) -> SectionKind {
    match message["role"].text() {
        "system" | "developer" => SectionKind::System,
        "user" => SectionKind::User,
        "assistant" | "model" => SectionKind::Assistant,
        "tool" | "function" => SectionKind::Tool,
        _ => SectionKind::Other,
    }
}

/// The calls that a message lists in `field`, in OpenAI's form.
fn function_calls(message: &Value, field: &str) -> Vec<CallAt> {
    let call = |(position, call): (usize, &Value)| {
        let (holder, input) =
            if call["type"] == "custom" { ("custom", "input") } else { ("function", "arguments") };
        CallAt {
            id: call["id"].text().to_owned(),
            name: call[holder]["name"].text().to_owned(),
            arguments: format!("/{field}/{position}/{holder}/{input}"),
        }
    };
    message[field].items().iter().enumerate().map(call).collect()
}

fn marker(what: &str) -> Part {
    Part::Marker(format!("[{what}]"))
}

fn type_of(part: &Value) -> String {
    match &part["type"] {
        Value::Number(number) => format!("type {number}"),
        other => other.name().unwrap_or_else(|| "no type".to_owned()),
    }
}

fn at<'a>(message: &'a Value, pointer: &str) -> &'a Value {
    message.pointer(pointer).unwrap_or(&Value::Null)
}

fn parts(content: &Value) -> &[Value] {
    match content {
        Value::Array(_) | Value::Null => content.items(),
        alone => std::slice::from_ref(alone),
    }
}

fn put(message: &mut Value, pointer: &str, value: Value) -> Result<()> {
    let (holder, field) = pointer.rsplit_once('/').expect("no pointer here is empty");
    let holder = message.pointer_mut(holder).and_then(Value::as_object_mut).ok_or_else(|| {
        Error::new(ErrorKind::BadInput, format!("the message has no place for `{pointer}`"))
    })?;
    holder.insert(field.to_owned(), value);
    Ok(())
}

fn json_from(text: &str, what: &str) -> Result<Value> {
    let value = text.parse().map_err(|cause| {
        Error::new(ErrorKind::BadInput, format!("the new {what} must be JSON: {cause}"))
    })?;
    crate::loose::weigh(&value)?;
    Ok(value)
}
