//! A read that caught a trace being rewritten. Steps that the rewrite wiped before they were read
//! may come back with the rest of it, and are older than the write that then brings them.

use serde::{Deserialize, Serialize};

use super::{AbsentAt, FileTime, SECOND};
use crate::trace::TraceFile;

/// A writer that has paused for this long, with whole steps in its file, has finished.
const REWRITE_PAUSE: FileTime = SECOND;

/// How much of a trace a read found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Whole,
    /// Only the start of what the read before it found.
    Shortened,
    /// Nothing, or an object that is cut short.
    Unfinished,
}

impl Extent {
    /// Whether a second read with the same bytes shows that this one missed nothing. A file can be
    /// filled and emptied again between two reads, within one tick.
    pub fn can_be_confirmed(self) -> bool {
        self == Self::Whole
    }

    /// `earlier` is what the read before found.
    pub fn of(file: &TraceFile, earlier: Option<&TraceFile>) -> Self {
        let continues =
            |it: &TraceFile| it.bytes.len() > file.bytes.len() && it.bytes.starts_with(&file.bytes);
        if file.is_unfinished() {
            Self::Unfinished
        } else if earlier.is_some_and(continues) {
            Self::Shortened
        } else {
            Self::Whole
        }
    }
}

/// The span in which steps may have been saved that no read has found.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct UnreadSpan {
    pub(super) since: AbsentAt,
    pub(super) until: FileTime,
    /// Whether an earlier write is known of, or only possible because the read was overtaken.
    pub(crate) is_certain: bool,
}

impl UnreadSpan {
    /// Whether a source that changed at this time may have changed after one of those steps.
    pub(crate) fn contains(&self, time: FileTime) -> bool {
        self.since <= Some(time) && time <= self.until
    }

    /// The same, where the change is not in the very tick at which the span starts.
    pub(crate) fn surrounds(&self, time: FileTime) -> bool {
        self.since < Some(time) && time <= self.until
    }

    pub(super) fn joined(self, other: Self) -> Self {
        Self {
            since: self.since.min(other.since),
            until: self.until.max(other.until),
            is_certain: self.is_certain || other.is_certain,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Rewrite {
    pub(super) span: UnreadSpan,
    pub(super) last_written: FileTime,
    /// Whether the last read found only a part of it.
    pub(super) is_midway: bool,
    /// Whether the rest is certain to come, however long that takes.
    pub(super) is_unfinished: bool,
}

impl Rewrite {
    pub(super) fn may_continue_at(&self, time: FileTime) -> bool {
        self.is_unfinished || self.is_recent_at(time)
    }

    pub(super) fn is_recent_at(&self, time: FileTime) -> bool {
        time <= self.last_written.saturating_add(REWRITE_PAUSE)
    }

    /// The span for the next write's steps.
    pub(super) fn unread_span(&self) -> UnreadSpan {
        if self.is_unfinished {
            UnreadSpan { until: FileTime::MAX, ..self.span }
        } else {
            self.span
        }
    }

    /// Adds a later rewrite to this one.
    pub(super) fn joined(self, later: Self) -> Self {
        let span = self.span.joined(later.span);
        Self { span, is_unfinished: self.is_unfinished || later.is_unfinished, ..later }
    }
}
