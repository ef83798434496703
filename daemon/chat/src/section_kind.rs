//! What a section is to its reader.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SectionKind {
    System,
    History,
    Context,
    User,
    Assistant,
    Reasoning,
    Tool,
    Prediction,
    Metadata,
    #[default]
    #[serde(other)]
    Other,
}
