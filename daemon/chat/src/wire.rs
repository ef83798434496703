//! From the types that forks store to those that clients are sent.

use debrief_model::diff::Hunk;
use debrief_proto::Warning;
use debrief_proto::replay::{BubbleKind, ChatFormat, SectionCounts, TurnList};

use crate::model::{Counts, Format, Turns};
use crate::note::Note;
use crate::section_kind::SectionKind;

pub(crate) fn warnings(notes: impl IntoIterator<Item = Note>) -> Vec<Warning> {
    let warning = |note: Note| {
        let code = serde_json::to_value(note.code).unwrap_or_default();
        Warning::new(code.as_str().unwrap_or_default(), note.message)
    };
    notes.into_iter().map(warning).collect()
}

pub(crate) fn hunks(hunks: Vec<Hunk>) -> Vec<debrief_proto::diff::Hunk> {
    let hunk = |Hunk { left_start, left_lines, right_start, right_lines, lines }| {
        debrief_proto::diff::Hunk { left_start, left_lines, right_start, right_lines, lines }
    };
    hunks.into_iter().map(hunk).collect()
}

impl From<Turns> for TurnList {
    fn from(list: Turns) -> Self {
        Self {
            file: list.file,
            format: list.format.into(),
            session_id: list.session_id,
            turns: list.turns,
            tool_calls: list.tool_calls,
            tool_results: list.tool_results,
            warnings: warnings(list.warnings),
        }
    }
}

impl From<Counts> for SectionCounts {
    fn from(Counts { total, edited, deleted }: Counts) -> Self {
        Self { total, edited, deleted }
    }
}

impl From<Format> for ChatFormat {
    fn from(own: Format) -> Self {
        match own {
            Format::EditableRequest => Self::EditableRequest,
            Format::MessageList => Self::MessageList,
            Format::CopilotLog => Self::CopilotLog,
            Format::OpenaiChat => Self::OpenaiChat,
            Format::OpenaiResponses => Self::OpenaiResponses,
            Format::AnthropicMessages => Self::AnthropicMessages,
            Format::ClaudeCode => Self::ClaudeCode,
            Format::Codex => Self::Codex,
            Format::GeminiCli => Self::GeminiCli,
            Format::CopilotCli => Self::CopilotCli,
            Format::Opencode => Self::Opencode,
            Format::VsCodeChat => Self::VsCodeChat,
            Format::Other => Self::Other,
        }
    }
}

impl From<SectionKind> for BubbleKind {
    fn from(own: SectionKind) -> Self {
        match own {
            SectionKind::System => Self::System,
            SectionKind::History => Self::History,
            SectionKind::Context => Self::Context,
            SectionKind::User => Self::User,
            SectionKind::Assistant => Self::Assistant,
            SectionKind::Reasoning => Self::Reasoning,
            SectionKind::Tool => Self::Tool,
            SectionKind::Prediction => Self::Prediction,
            SectionKind::Metadata => Self::Metadata,
            SectionKind::Other => Self::Other,
        }
    }
}
