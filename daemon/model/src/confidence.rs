//! How sure it is that a step's author saw a text.

use serde::{Deserialize, Serialize};

/// Later variants are less sure.
///
/// Other crates can match on a confidence and copy one, but cannot make one:
///
/// ```compile_fail,E0603
/// let _ = debrief_model::confidence::Confidence::Exact;
/// ```
///
/// Nor can they change one, since every field that holds a step's confidence is private.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Confidence {
    /// The file as it stood when the step was saved.
    #[non_exhaustive]
    Exact,
    /// Very likely right, without proof.
    #[non_exhaustive]
    Inferred,
    /// There is reason to think it wrong.
    #[non_exhaustive]
    Suspect,
    /// No authored text is known.
    #[non_exhaustive]
    Missing,
}

impl Confidence {
    /// Whether it is suspect or missing.
    pub fn is_in_doubt(self) -> bool {
        self >= Self::Suspect
    }

    pub fn is_suspect(self) -> bool {
        self == Self::Suspect
    }

    pub fn is_missing(self) -> bool {
        self == Self::Missing
    }
}
