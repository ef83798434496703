//! Source texts, and what it means for their lines to be the same.

use std::sync::{Arc, OnceLock};

use debrief_proto::resolve::Range;
use serde::{Deserialize, Serialize};

use crate::digest::{ContentId, Key};

pub(crate) const SOURCE_LIMIT: u64 = 16 << 20;

/// A text, or why there is none.
pub(crate) type Fetched = Result<Arc<Text>, Flaw>;

/// A UTF-8 file, byte for byte. Its lines have no BOM and no endings.
#[derive(Debug)]
pub(crate) struct Text {
    content: String,
    id: OnceLock<ContentId>,
}

impl Text {
    pub(crate) fn new(content: String) -> Arc<Self> {
        Arc::new(Self { content, id: OnceLock::new() })
    }

    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Fetched {
        String::from_utf8(bytes).map(Self::new).map_err(|_| Flaw::NotText)
    }

    pub(crate) fn id(&self) -> ContentId {
        *self.id.get_or_init(|| ContentId::of(self.content.as_bytes()))
    }

    pub(crate) fn content(&self) -> &str {
        &self.content
    }

    pub(crate) fn lines(&self) -> std::str::Lines<'_> {
        self.body().lines()
    }

    pub(crate) fn line_count(&self) -> usize {
        let body = self.body().as_bytes();
        memchr::memchr_iter(b'\n', body).count()
            + usize::from(body.last().is_some_and(|last| *last != b'\n'))
    }

    /// Whether every line of the range exists.
    pub(crate) fn holds(&self, range: Option<Range>) -> bool {
        range.is_none_or(|range| {
            (1..=range.end_line).contains(&range.start_line)
                && range.end_line as usize <= self.line_count()
        })
    }

    /// Those lines of the range that exist. No range means the whole text.
    pub(crate) fn highlighted(&self, range: Option<Range>) -> impl Iterator<Item = &str> {
        let (first, last) = range
            .map_or((1, usize::MAX), |range| (range.start_line as usize, range.end_line as usize));
        let (body, skipped) = (self.body(), first.saturating_sub(1));
        let start = skipped.checked_sub(1).map_or(0, |endings| {
            memchr::memchr_iter(b'\n', body.as_bytes())
                .nth(endings)
                .map_or(body.len(), |ending| ending + 1)
        });
        body[start..].lines().take(last.saturating_sub(skipped))
    }

    /// Whether both have the same lines at the same numbers.
    pub(crate) fn agrees(&self, other: &Self, range: Option<Range>) -> bool {
        self.content == other.content || self.highlighted(range).eq(other.highlighted(range))
    }

    /// Equal for two texts exactly when they agree.
    pub(crate) fn lines_hash(&self, range: Option<Range>) -> Key {
        Key::of(
            self.highlighted(range).flat_map(|line| [line, "\n"]).collect::<String>().as_bytes(),
        )
    }

    fn body(&self) -> &str {
        self.content.strip_prefix('\u{feff}').unwrap_or(&self.content)
    }
}

/// Why a source has no text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Flaw {
    Absent,
    NotText,
    TooLarge,
    NotRegular,
    Outside,
    Unreadable,
    Excluded,
    Purged,
    NotInGit,
    InSubmodule,
    InLfs,
    UnknownRevision,
}

impl Flaw {
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::Absent | Self::NotInGit => "file-absent",
            Self::NotText => "not-utf8",
            Self::TooLarge => "too-large",
            Self::NotRegular => "not-a-file",
            Self::Outside => "outside-workspace",
            Self::Unreadable => "unreadable",
            Self::Excluded => "excluded",
            Self::Purged => "purged",
            Self::InSubmodule => "in-submodule",
            Self::InLfs => "in-lfs",
            Self::UnknownRevision => "unknown-revision",
        }
    }

    /// Completes a sentence that begins with the file's name.
    pub(crate) fn predicate(self) -> &'static str {
        match self {
            Self::Absent => "does not exist",
            Self::NotText => "is not UTF-8 text",
            Self::TooLarge => "is past the limit of 16 MiB for a source",
            Self::NotRegular => "is not a regular file",
            Self::Outside => "is outside the workspace, or inside .git",
            Self::Unreadable => "cannot be read",
            Self::Excluded => "is excluded by the setting `capture.exclude`",
            Self::NotInGit => "does not exist in git at that revision",
            Self::Purged => "was stored, and has since been purged",
            Self::InSubmodule => "is in a submodule",
            Self::InLfs => "is stored in Git LFS",
            Self::UnknownRevision => "is named at a revision that git does not have",
        }
    }
}
