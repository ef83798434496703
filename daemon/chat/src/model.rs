//! The one form into which every format is read.

use debrief_model::digest::{Digest, Key};
use debrief_proto::replay::Turn;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dialect::Dialect;
use crate::loose::Loose;
use crate::note::{Note, NoteCode};
use crate::section_kind::SectionKind;

/// What a model was sent for one turn, and what it answered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub(crate) origin: Origin,
    pub(crate) dialect: Dialect,
    /// The request's body without its messages; null for a bare list of them.
    pub(crate) frame: Value,
    pub(crate) sections: Vec<Section>,
    pub(crate) reconstructed: bool,
    pub(crate) last_logged_hash: Option<i32>,
    /// What was noticed while reading.
    pub(crate) notes: Vec<Note>,
}

/// Which turn of which session a request belongs to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Origin {
    pub(crate) format: Format,
    pub(crate) session: String,
    pub(crate) location: String,
    pub(crate) turn: String,
    pub(crate) request: String,
    pub(crate) model: Option<String>,
    /// The start of the prompt, on one line.
    pub(crate) prompt: String,
    pub(crate) rewound: bool,
}

pub(crate) type ForkId = Digest<6>;

/// A message, or a run of one message's parts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Section {
    pub(crate) id: String,
    pub(crate) kind: SectionKind,
    pub(crate) label: String,
    pub(crate) place: Place,
    /// A message in the request's dialect, before any edit.
    pub(crate) original: Value,
    /// As the source file has it.
    pub(crate) recorded: Changes,
    /// As `replay.edit` has left it, which overrides the source.
    pub(crate) own: Option<Changes>,
}

/// Where a section goes in the payload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Place {
    /// In the list of messages. Neighbours with one number are parts of one message.
    Message(usize),
    /// Its content is this field of the body.
    Field(String),
    /// Nowhere: it is what the model answered.
    Answer,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Changes {
    pub(crate) deleted: bool,
    /// The edited message.
    pub(crate) message: Option<Value>,
    /// Its text, where the editor that wrote the source shows something of its own.
    pub(crate) shown: Option<String>,
}

/// The kind of file that a request was read from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Format {
    EditableRequest,
    MessageList,
    CopilotLog,
    OpenaiChat,
    OpenaiResponses,
    AnthropicMessages,
    ClaudeCode,
    Codex,
    GeminiCli,
    CopilotCli,
    Opencode,
    VsCodeChat,
    #[default]
    #[serde(other)]
    Other,
}

/// How many sections are left, how many of those are edited, and how many are deleted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(crate) total: usize,
    pub(crate) edited: usize,
    pub(crate) deleted: usize,
}

/// The turns of one file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Turns {
    pub(crate) file: String,
    pub(crate) format: Format,
    pub(crate) session_id: String,
    pub(crate) turns: Vec<Turn>,
    pub(crate) tool_calls: usize,
    pub(crate) tool_results: usize,
    pub(crate) warnings: Vec<Note>,
}

impl Origin {
    /// There is one fork for each turn of each session and location.
    pub(crate) fn fork_id(&self) -> ForkId {
        ForkId::of_parts(&[&self.session, &self.location, &self.turn].map(String::as_bytes))
    }
}

impl Request {
    pub(crate) fn new(dialect: Dialect, frame: Value) -> Self {
        Self {
            origin: Origin::default(),
            dialect,
            frame,
            sections: Vec::new(),
            reconstructed: false,
            last_logged_hash: None,
            notes: Vec::new(),
        }
    }

    /// Adds a message, as one section or as several.
    pub(crate) fn push(&mut self, message: Value) {
        self.push_at(Place::Message(self.sections.len()), message, None);
    }

    /// Adds a message. `prose` says what its text is, where its role does not.
    pub(crate) fn push_at(&mut self, place: Place, message: Value, prose: Option<SectionKind>) {
        for (kind, original) in self.dialect.split(message) {
            let is_prose = matches!(kind, SectionKind::User | SectionKind::Assistant);
            let kind = prose.filter(|_| is_prose).unwrap_or(kind);
            let position = self.sections.len();
            let word = word(kind);
            let heading = word[..1].to_uppercase() + &word[1..];
            self.sections.push(Section {
                id: format!("{word}-{position}"),
                kind,
                label: match original["name"].as_str().filter(|_| original.get("role").is_some()) {
                    Some(name) => format!("{heading}: {name}"),
                    None => format!("{heading} #{}", position + 1),
                },
                place: place.clone(),
                original,
                recorded: Changes::default(),
                own: None,
            });
        }
    }

    /// Adds a message that the model's API takes as more of the last, if that has the same role.
    pub(crate) fn append(&mut self, message: Value, prose: Option<SectionKind>) {
        let last = self.sections.last().filter(|last| last.original["role"] == message["role"]);
        let place = last.map_or(Place::Message(self.sections.len()), |last| last.place.clone());
        self.push_at(place, message, prose);
    }

    /// Takes whatever the model said last for its answer.
    pub(crate) fn mark_answer(&mut self) {
        let said = |section: &&mut Section| {
            matches!(section.kind, SectionKind::Assistant | SectionKind::Reasoning)
        };
        let answer = self.sections.iter_mut().rev().take_while(said);
        answer.for_each(|section| section.place = Place::Answer);
    }

    pub(crate) fn note(&mut self, code: NoteCode, message: impl Into<String>) {
        let note = Note::new(code, message);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(crate) fn survivors(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.changes().deleted)
    }

    pub(crate) fn counts(&self) -> Counts {
        let total = self.survivors().count();
        let edited = self.survivors().filter(|section| section.is_edited()).count();
        Counts { total, edited, deleted: self.sections.len() - total }
    }

    /// Differs exactly when the source turn does. Our own edits are no part of it.
    pub(crate) fn fingerprint(&self) -> Key {
        let sections: Vec<_> =
            self.sections.iter().map(|section| (&section.original, &section.recorded)).collect();
        // What a transcript says of a turn's settings depends on how much of it was read.
        let frame = (!self.reconstructed).then_some(&self.frame);
        let mut hasher = blake3::Hasher::new();
        let mut out = std::io::BufWriter::new(&mut hasher);
        serde_json::to_writer(&mut out, &(self.origin.rewound, frame, sections))
            .expect("JSON values have only string keys");
        drop(out);
        Key::of(hasher.finalize().as_bytes())
    }

    /// The edited messages, in order.
    pub(crate) fn messages(&self) -> Vec<Value> {
        let mut messages: Vec<Value> = Vec::new();
        let mut last = None;
        for section in self.survivors() {
            let Place::Message(number) = section.place else { continue };
            match messages.last_mut().filter(|_| last == Some(number)) {
                Some(message) => self.dialect.join(message, section.message()),
                None => messages.push(section.message().clone()),
            }
            last = Some(number);
        }
        messages
    }

    /// The edited request.
    pub(crate) fn payload(&self) -> Value {
        let mut body = self.frame.clone();
        if !body.is_object() {
            return self.messages().into();
        }
        body[self.dialect.list_field()] = self.messages().into();
        for section in self.survivors() {
            if let Place::Field(name) = &section.place {
                body[name] = section.message()["content"].clone();
            }
        }
        body
    }
}

impl Section {
    pub(crate) fn changes(&self) -> &Changes {
        self.own.as_ref().unwrap_or(&self.recorded)
    }

    pub(crate) fn message(&self) -> &Value {
        self.changes().message.as_ref().unwrap_or(&self.original)
    }

    pub(crate) fn text(&self, dialect: Dialect) -> String {
        self.changes().shown.clone().unwrap_or_else(|| dialect.text(self.message()))
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.changes().message.is_some()
    }

    pub(crate) fn is_editable(&self, dialect: Dialect) -> bool {
        self.place != Place::Answer
            && self.kind != SectionKind::Metadata
            && (dialect.has_text(&self.original) || !dialect.calls(&self.original).is_empty())
    }

    pub(crate) fn is_deletable(&self) -> bool {
        self.place != Place::Answer
            && !matches!(self.kind, SectionKind::System | SectionKind::Metadata)
    }
}

fn word(kind: SectionKind) -> String {
    serde_json::json!(kind).text().to_owned()
}
