//! What a reader is told besides an answer.

use serde::{Deserialize, Serialize};

use crate::confidence::Confidence;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub code: Code,
    pub level: Level,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Shown quietly.
    Note,
    Warning,
}

impl Warning {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, level: code.level(), message: message.into() }
    }

    /// The same, where it casts no doubt on the lines that are shown.
    #[must_use]
    pub fn into_note(self) -> Self {
        Self { level: Level::Note, ..self }
    }

    /// Where a text is from is no mere note once that text is in doubt.
    pub(crate) fn for_confidence(self, confidence: Confidence) -> Self {
        if confidence.is_in_doubt() { Self { level: Level::Warning, ..self } } else { self }
    }
}

/// Adds those of `more` that `warnings` lacks.
pub fn add_new(warnings: &mut Vec<Warning>, more: impl IntoIterator<Item = Warning>) {
    for warning in more {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

macro_rules! codes {
    ($($code:ident = $name:literal, $level:ident;)*) => {
        /// The kind of a warning, or of a finding of `check`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Code {
            $(#[serde(rename = $name)] $code,)*
        }

        impl Code {
            /// What scripts know it by. Once released, it never changes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }

            fn level(self) -> Level {
                match self {
                    $(Self::$code => Level::$level,)*
                }
            }
        }
    };
}

codes! {
    // Where a text that is very likely right has come from.
    Excerpt = "excerpt", Note;
    FromBundle = "from-bundle", Note;
    FromCommit = "from-commit", Note;
    FromEarlierStep = "from-earlier-step", Note;
    FromHistory = "from-history", Note;
    FromIndex = "from-index", Note;
    NoFile = "no-file", Note;
    NotExactWhenPinned = "not-exact-when-pinned", Note;
    NotExactWhenSaved = "not-exact-when-saved", Note;
    Rebound = "rebound", Note;
    RefUnseen = "ref-unseen", Note;
    SameLines = "same-lines", Note;
    SavedUnseen = "saved-unseen", Note;

    // Why a step's text is in doubt.
    BadStep = "bad-step", Warning;
    BoundElsewhere = "bound-elsewhere", Warning;
    BundleDisagrees = "bundle-disagrees", Warning;
    ChangedAfterTrace = "changed-after-trace", Warning;
    ChangedBetweenSteps = "changed-between-steps", Warning;
    CommitAbsent = "commit-absent", Warning;
    CommitDisagrees = "commit-disagrees", Warning;
    CommitMissing = "commit-missing", Warning;
    CommitsDisagree = "commits-disagree", Warning;
    FingerprintsUnreadable = "fingerprints-unreadable", Warning;
    IndexDisagrees = "index-disagrees", Warning;
    LeftOut = "left-out", Warning;
    LinesNotFound = "lines-not-found", Warning;
    PinDiffers = "pin-differs", Warning;
    PinUnreadable = "pin-unreadable", Warning;
    PointerDropped = "pointer-dropped", Warning;
    PutByTool = "put-by-tool", Warning;
    RangePastEnd = "range-past-end", Warning;
    RefMoved = "ref-moved", Warning;
    Reworded = "reworded", Warning;
    ShallowHistory = "shallow-history", Warning;
    SnapshotDamaged = "snapshot-damaged", Warning;
    SnapshotMissing = "snapshot-missing", Warning;

    // Why a source has no text.
    Excluded = "excluded", Warning;
    FileAbsent = "file-absent", Warning;
    Filtered = "filtered", Warning;
    InLfs = "in-lfs", Warning;
    InSubmodule = "in-submodule", Warning;
    NotAFile = "not-a-file", Warning;
    NotInClone = "not-in-clone", Warning;
    NotUtf8 = "not-utf8", Warning;
    OutsideWorkspace = "outside-workspace", Warning;
    Purged = "purged", Warning;
    TooLarge = "too-large", Warning;
    UnknownRevision = "unknown-revision", Warning;
    Unreadable = "unreadable", Warning;

    // What has become of a step's lines.
    FileChanged = "file-changed", Warning;
    FileGone = "file-gone", Warning;
    LinesChanged = "lines-changed", Warning;
    LinesMoved = "lines-moved", Warning;
    WorkspaceMode = "workspace-mode", Warning;

    // What only `check` and `pin` find.
    BadLine = "bad-line", Warning;
    Ignored = "ignored", Warning;
    LinesDiffer = "lines-differ", Warning;
    Missing = "missing", Warning;
    NotFetched = "not-fetched", Warning;
    NotInClones = "not-in-clones", Warning;
    NotInCommit = "not-in-commit", Warning;
    PinUnresolved = "pin-unresolved", Warning;
    Suspect = "suspect", Warning;
    UnbalancedSection = "unbalanced-section", Warning;

    // What a command did not do, or left to be done.
    BadLines = "bad-lines", Warning;
    CodeNotCommitted = "code-not-committed", Warning;
    CommandsDropped = "commands-dropped", Warning;
    CutShort = "cut-short", Warning;
    DoubtfulSteps = "doubtful-steps", Warning;
    ForeignCopy = "foreign-copy", Warning;
    IgnoredByGit = "ignored-by-git", Warning;
    InFingerprints = "in-fingerprints", Warning;
    InGit = "in-git", Warning;
    InPinFile = "in-pin-file", Warning;
    KeptEarlierPin = "kept-earlier-pin", Warning;
    LeftPin = "left-pin", Warning;
    NoCandidate = "no-candidate", Warning;
    NoExcerpt = "no-excerpt", Warning;
    NotPushed = "not-pushed", Warning;
    NotRestored = "not-restored", Warning;
    OlderCopy = "older-copy", Warning;
    TraceIgnored = "trace-ignored", Warning;
    WriterInferred = "writer-inferred", Warning;

    // What is not known of a turn, or was left out of a checkpoint.
    Binary = "binary", Note;
    CheckpointLate = "checkpoint-late", Warning;
    EndNotSeen = "end-not-seen", Warning;
    FilesLeftOut = "files-left-out", Warning;
    HeadMoved = "head-moved", Warning;
    Interrupted = "interrupted", Note;
    NoTurns = "no-turns", Warning;
    Overlapped = "overlapped", Warning;
    StartNotSeen = "start-not-seen", Warning;
    TurnOpen = "turn-open", Note;

    // How a review shows a change.
    BaseMoved = "base-moved", Note;
    BaseUnknown = "base-unknown", Warning;
    CoarseDiff = "coarse-diff", Note;
    Conflict = "conflict", Warning;
    FinalNewline = "final-newline", Note;
    Generated = "generated", Note;
    LineEndings = "line-endings", Note;
    LockFile = "lock-file", Note;
    ModeChanged = "mode-changed", Note;
    NotMarked = "not-marked", Warning;
    WhiteSpace = "white-space", Note;

    // What is wrong with a workspace or the daemon.
    BadSetting = "bad-setting", Warning;
    EventsLost = "events-lost", Warning;
    GitUnusable = "git-unusable", Warning;
    ManifestDamaged = "manifest-damaged", Warning;
    NoBundle = "no-bundle", Warning;
    NoFingerprints = "no-fingerprints", Warning;
    NotCaptured = "not-captured", Warning;
    NotDurable = "not-durable", Warning;
    NotRemembered = "not-remembered", Warning;
    Polling = "polling", Warning;
    StoreUnusable = "store-unusable", Warning;
    Symlink = "symlink", Warning;
    WorkspaceAbsent = "workspace-absent", Warning;
}
