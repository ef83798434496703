//! What a line of a trace keeps when its JSON is repaired.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

static ID_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)["']id["']\s*:\s*["']?[\w.-]*"#).expect("it is valid"));

/// A hash of an object's letters and digits. Its id is left out, since a rewrite renumbers steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Letters(Digest<8>);

impl Letters {
    /// Of a line that opens no object, such as a Markdown fence.
    const NO_OBJECT: Self = Self(Digest::MIN);

    pub(super) fn of(text: &[u8]) -> Self {
        if !text.contains(&b'{') {
            return Self::NO_OBJECT;
        }
        let mut letters = ID_FIELD.replace(text, b"").into_owned();
        letters.retain(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
        Self(Digest::of(&letters))
    }

    pub(crate) fn may_be_step(self) -> bool {
        self != Self::NO_OBJECT
    }
}
