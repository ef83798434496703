//! Source texts, and what it means for their lines to be the same.

use std::collections::HashMap;
use std::ops;
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};

use crate::digest::{ContentId, Digest, Key};
use crate::warning::Code;

pub const SOURCE_LIMIT: u64 = 16 << 20;
/// UTF-16 can pass for UTF-8, but one of its bytes in this many is a NUL, at the least.
const NUL_SHARE: usize = 20;
/// A text remembers where one line in this many starts.
const LINES_BETWEEN_MARKS: usize = 128;

/// A text, or why there is none.
pub type MaybeText = Result<Arc<Text>, NoText>;

/// Whole lines of a source, counted from 1, with the last included. Columns count from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Range {
    pub start_line: u32,
    #[serde(default)]
    pub start_col: u32,
    pub end_line: u32,
    #[serde(default)]
    pub end_col: u32,
}

impl Range {
    pub fn lines(start_line: u32, end_line: u32) -> Self {
        Self { start_line, end_line, ..Self::default() }
    }

    pub fn contains(self, line: u32) -> bool {
        (self.start_line..=self.end_line).contains(&line)
    }

    /// Where a line goes if it keeps its distance from this range's start, which goes to `to`'s.
    pub(crate) fn carry(self, line: u32, to: Self) -> Option<u32> {
        line.checked_add(to.start_line)?.checked_sub(self.start_line)
    }
}

/// A run of lines that differ between two texts, counted from 0.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedRun {
    pub left: ops::Range<usize>,
    pub right: ops::Range<usize>,
}

/// The texts that must be stored before the records that name them.
#[derive(Debug, Default)]
pub struct NewTexts(pub HashMap<ContentId, Arc<Text>>);

impl NewTexts {
    /// Adds a text, and gives the id by which records name it.
    pub(crate) fn keep(&mut self, text: &Arc<Text>) -> ContentId {
        self.0.insert(text.id(), text.clone());
        text.id()
    }
}

/// A UTF-8 file, byte for byte. Its lines have no BOM and no endings.
#[derive(Debug, Default)]
pub struct Text {
    content: String,
    id: OnceLock<ContentId>,
    line_count: OnceLock<usize>,
    all_lines_hash: OnceLock<Key>,
    line_hashes: OnceLock<Vec<u64>>,
    filled_lines: OnceLock<Vec<usize>>,
    marks: OnceLock<Vec<usize>>,
    /// An older text, and how this one differs from it.
    pub(crate) last_comparison: Mutex<Option<(ContentId, Arc<[ChangedRun]>)>>,
}

impl Text {
    pub fn new(content: String) -> Arc<Self> {
        Arc::new(Self { content, ..Self::default() })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> MaybeText {
        let is_wide = memchr::memchr_iter(0, &bytes).nth(bytes.len() / NUL_SHARE + 1).is_some();
        let content = String::from_utf8(bytes).ok().filter(|_| !is_wide);
        content.map(Self::new).ok_or(NoText::NotText)
    }

    pub fn id(&self) -> ContentId {
        *self.id.get_or_init(|| ContentId::of(self.content.as_bytes()))
    }

    pub fn content(&self) -> &str {
        &self.content
    }

    pub fn lines(&self) -> std::str::Lines<'_> {
        self.body().lines()
    }

    pub fn line_count(&self) -> usize {
        *self.line_count.get_or_init(|| {
            let body = self.body().as_bytes();
            memchr::memchr_iter(b'\n', body).count()
                + usize::from(body.last().is_some_and(|last| *last != b'\n'))
        })
    }

    /// Whether every line of the range exists.
    pub fn holds(&self, range: Option<Range>) -> bool {
        range.is_none_or(|range| {
            (1..=range.end_line).contains(&range.start_line)
                && range.end_line as usize <= self.line_count()
        })
    }

    /// Those lines of the range that exist. No range means the whole text.
    pub fn highlighted(&self, range: Option<Range>) -> impl Iterator<Item = &str> {
        let (first, last) = range
            .map_or((1, usize::MAX), |range| (range.start_line as usize, range.end_line as usize));
        let skipped = first.saturating_sub(1);
        let start = match (skipped / LINES_BETWEEN_MARKS).checked_sub(1) {
            Some(mark) => self.marks().get(mark).copied().unwrap_or(self.body().len()),
            None => 0,
        };
        let from_mark = self.body()[start..].lines();
        from_mark.skip(skipped % LINES_BETWEEN_MARKS).take(last.saturating_sub(skipped))
    }

    /// Whether both have the same lines at the same numbers.
    pub fn agrees(&self, other: &Self, range: Option<Range>) -> bool {
        match range {
            _ if std::ptr::eq(self, other) => true,
            Some(_) => self.highlighted(range).eq(other.highlighted(range)),
            // Every step on a file asks this, so it is answered from what each text remembers.
            None => self.lines_hash(None) == other.lines_hash(None),
        }
    }

    /// Whether any of its lines is this one.
    pub(crate) fn has_line(&self, line: &str) -> bool {
        let wanted = line_hash(line);
        let mut alike = (1..).zip(self.line_hashes()).filter(|(_, hash)| **hash == wanted);
        alike.any(|(number, _)| self.line(number) == Some(line))
    }

    /// Counted from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        self.highlighted(Some(Range::lines(number, number))).next()
    }

    /// Equal for two texts exactly when they agree.
    pub(crate) fn lines_hash(&self, range: Option<Range>) -> Key {
        let hash = || {
            let lines: String = self.highlighted(range).flat_map(|line| [line, "\n"]).collect();
            Key::of(lines.as_bytes())
        };
        if range.is_none() { *self.all_lines_hash.get_or_init(hash) } else { hash() }
    }

    pub(crate) fn line_hashes(&self) -> &[u64] {
        self.line_hashes.get_or_init(|| self.lines().map(line_hash).collect())
    }

    pub(crate) fn is_blank(line_hash: u64) -> bool {
        line_hash & 1 == 1
    }

    /// The lines that are not blank, counted from 0.
    pub(crate) fn filled_lines(&self) -> &[usize] {
        let hashes = self.line_hashes();
        self.filled_lines
            .get_or_init(|| (0..hashes.len()).filter(|at| !Self::is_blank(hashes[*at])).collect())
    }

    fn body(&self) -> &str {
        self.content.strip_prefix('\u{feff}').unwrap_or(&self.content)
    }

    fn marks(&self) -> &[usize] {
        self.marks.get_or_init(|| {
            let starts = memchr::memchr_iter(b'\n', self.body().as_bytes()).map(|end| end + 1);
            starts.skip(LINES_BETWEEN_MARKS - 1).step_by(LINES_BETWEEN_MARKS).collect()
        })
    }
}

/// 60 bits of its hash, and then a bit that says whether it is blank.
fn line_hash(line: &str) -> u64 {
    let bits = u64::from_be_bytes(*Digest::of(line.as_bytes()).bytes()) >> 4;
    bits << 1 | u64::from(line.trim_ascii().is_empty())
}

/// Why a source has no text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoText {
    Absent,
    NotText,
    TooLarge,
    NotRegular,
    Outside,
    Unreadable,
    Excluded,
    Purged,
    Collected,
    NotInGit,
    InSubmodule,
    InLfs,
    UnknownRevision,
    Filtered,
    NotInClone,
}

impl NoText {
    pub fn code(self) -> Code {
        match self {
            Self::Absent | Self::NotInGit => Code::FileAbsent,
            Self::NotText => Code::NotUtf8,
            Self::TooLarge => Code::TooLarge,
            Self::NotRegular => Code::NotAFile,
            Self::Outside => Code::OutsideWorkspace,
            Self::Unreadable => Code::Unreadable,
            Self::Excluded => Code::Excluded,
            Self::Purged | Self::Collected => Code::Purged,
            Self::InSubmodule => Code::InSubmodule,
            Self::InLfs => Code::InLfs,
            Self::UnknownRevision => Code::UnknownRevision,
            Self::Filtered => Code::Filtered,
            Self::NotInClone => Code::NotInClone,
        }
    }

    /// Completes a sentence that begins with the file's name.
    pub fn predicate(self) -> &'static str {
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
            Self::Collected => {
                "was stored, but `gc` deleted it while this step was out of its trace"
            }
            Self::InSubmodule => "is in a submodule",
            Self::InLfs => "is stored in Git LFS",
            Self::UnknownRevision => "is named at a revision that git does not have",
            Self::Filtered => "passes through a git filter, so git's copy may not be its text",
            Self::NotInClone => {
                "is not in this partial clone until `git fetch --refetch --no-filter` brings it"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_by_its_number() {
        for count in [0, 127, 128, 129, 256, 300] {
            let text = Text::new((1..=count).map(|number| format!("{number}\r\n")).collect());
            for number in 0..600 {
                let wanted = (1..=count).contains(&number).then(|| number.to_string());
                assert_eq!(text.line(number), wanted.as_deref(), "{number} of {count}");
            }
        }
    }

    #[test]
    fn utf_16_without_a_mark_is_no_text() {
        let wide = "one\ntwo\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Text::from_bytes(wide).err(), Some(NoText::NotText));
    }
}
