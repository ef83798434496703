//! What a path holds at one moment.

use serde::{Deserialize, Serialize};

use crate::digest::{ContentId, PURGED};
use crate::warning::Code;

/// Two versions of a file are the same exactly when they are equal.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileVersion {
    #[serde(default, skip_serializing_if = "Mode::is_plain")]
    pub mode: Mode,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Plain,
    Executable,
    /// Its text is its target.
    Symlink,
    /// A submodule, or any other repository inside this one.
    Repository,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    /// As git would store it: after the conversion of line endings, and before any filter.
    Text(ContentId),
    Omitted {
        reason: Omission,
        /// Tells versions apart: a git object id or, where the file is not read, a hash of its times.
        id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        size: Option<u64>,
    },
}

/// Why a version's text is not kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Omission {
    Binary,
    NotUtf8,
    TooLarge,
    Excluded,
    Filtered,
    Unreadable,
    NotInClone,
    /// Git ignored the file at this moment, and not at the other.
    Ignored,
    /// A folder that stands for all the untracked files in it.
    TooManyFiles,
    /// The texts before it took all the room that one checkpoint or comparison has.
    PastBudget,
    /// The id is its commit, and after a `+` a hash of what it has not committed.
    Repository,
    Purged,
}

impl FileVersion {
    pub fn omitted(mode: Mode, reason: Omission, id: impl ToString, size: Option<u64>) -> Self {
        Self { mode, content: Content::Omitted { reason, id: id.to_string(), size } }
    }

    /// The id of its text, or why it has none.
    pub fn text(&self) -> Result<ContentId, Omission> {
        match self.content {
            Content::Text(PURGED) => Err(Omission::Purged),
            Content::Text(id) => Ok(id),
            Content::Omitted { reason, .. } => Err(reason),
        }
    }
}

impl Mode {
    /// As git writes it.
    pub fn octal(self) -> &'static str {
        match self {
            Self::Plain => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Repository => "160000",
        }
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::Plain | Self::Executable)
    }

    pub(crate) fn is_plain(&self) -> bool {
        *self == Self::Plain
    }
}

impl Omission {
    pub fn code(self) -> Code {
        match self {
            Self::Binary => Code::Binary,
            Self::NotUtf8 => Code::NotUtf8,
            Self::TooLarge => Code::TooLarge,
            Self::Excluded => Code::Excluded,
            Self::Filtered => Code::Filtered,
            Self::Unreadable => Code::Unreadable,
            Self::NotInClone => Code::NotInClone,
            Self::Ignored => Code::IgnoredByGit,
            Self::TooManyFiles | Self::PastBudget => Code::FilesLeftOut,
            Self::Repository => Code::InSubmodule,
            Self::Purged => Code::Purged,
        }
    }

    /// Completes a sentence that begins with the file's name.
    pub fn predicate(self) -> &'static str {
        match self {
            Self::Binary => "is binary",
            Self::NotUtf8 => "is not UTF-8 text",
            Self::TooLarge => "is past the limit of 16 MiB for a text",
            Self::Excluded => "is excluded by the setting `capture.exclude`",
            Self::Filtered => {
                "passes through a git filter, such as LFS, which Debrief does not run"
            }
            Self::Unreadable => "cannot be read",
            Self::NotInClone => "has a version that this clone lacks",
            Self::Ignored => "was ignored by git for part of the time, so its change is not known",
            Self::TooManyFiles => {
                "has more untracked files than the limit allows, and they are left out"
            }
            Self::PastBudget => "came after the limit on the texts of one change was reached",
            Self::Repository => "is a repository of its own",
            Self::Purged => "was stored, and has since been purged",
        }
    }
}
