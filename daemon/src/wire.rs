//! From the model's types to those that clients are sent, so that neither can change the other.

use debrief_model::checkpoint::FileStatus;
use debrief_model::confidence::Confidence;
use debrief_model::diff::Hunk;
use debrief_model::error::{Error, ErrorKind};
use debrief_model::shown::Source;
use debrief_model::state::FileProblem;
use debrief_model::text::Range;
use debrief_model::trace::Risk;
use debrief_model::trace::narration::Pointer;
use debrief_model::warning::{Level, Warning};
use debrief_proto as proto;

pub(crate) trait ToWire {
    type Wire;

    fn to_wire(self) -> Self::Wire;
}

/// The lines that a request names.
pub(crate) fn range_from(range: proto::resolve::Range) -> Range {
    let proto::resolve::Range { start_line, start_col, end_line, end_col } = range;
    Range { start_line, start_col, end_line, end_col }
}

impl<T: ToWire> ToWire for Option<T> {
    type Wire = Option<T::Wire>;

    fn to_wire(self) -> Self::Wire {
        self.map(T::to_wire)
    }
}

impl<T: ToWire> ToWire for Vec<T> {
    type Wire = Vec<T::Wire>;

    fn to_wire(self) -> Self::Wire {
        self.into_iter().map(T::to_wire).collect()
    }
}

impl ToWire for Confidence {
    type Wire = proto::resolve::Confidence;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::Exact { .. } => Self::Wire::Exact,
            Self::Inferred { .. } => Self::Wire::Inferred,
            Self::Suspect { .. } => Self::Wire::Suspect,
            Self::Missing { .. } => Self::Wire::Missing,
        }
    }
}

impl ToWire for Source {
    type Wire = proto::resolve::Source;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::Git => Self::Wire::Git,
            Self::Snapshot => Self::Wire::Snapshot,
            Self::Workspace => Self::Wire::Workspace,
        }
    }
}

impl ToWire for FileStatus {
    type Wire = proto::turn::FileStatus;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::Added => Self::Wire::Added,
            Self::Deleted => Self::Wire::Deleted,
            Self::Renamed => Self::Wire::Renamed,
            Self::Modified => Self::Wire::Modified,
        }
    }
}

impl ToWire for Level {
    type Wire = proto::Level;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::Note => Self::Wire::Note,
            Self::Warning => Self::Wire::Warning,
        }
    }
}

impl ToWire for ErrorKind {
    type Wire = proto::ErrorKind;

    fn to_wire(self) -> Self::Wire {
        match self {
            Self::InvalidRequest => Self::Wire::InvalidRequest,
            Self::UnknownMethod => Self::Wire::UnknownMethod,
            Self::NotFound => Self::Wire::NotFound,
            Self::Ambiguous => Self::Wire::Ambiguous,
            Self::Refused => Self::Wire::Refused,
            Self::DirtyTree => Self::Wire::DirtyTree,
            Self::Disabled => Self::Wire::Disabled,
            Self::BadInput => Self::Wire::BadInput,
            Self::TooLarge => Self::Wire::TooLarge,
            Self::Io => Self::Wire::Io,
            Self::Store => Self::Wire::Store,
            Self::Internal => Self::Wire::Internal,
        }
    }
}

impl ToWire for Error {
    type Wire = proto::Error;

    fn to_wire(self) -> Self::Wire {
        let Self { kind, cause, hint, details } = self;
        Self::Wire { kind: kind.to_wire(), cause, hint, details }
    }
}

impl ToWire for Warning {
    type Wire = proto::Warning;

    fn to_wire(self) -> Self::Wire {
        let Self { code, level, message } = self;
        Self::Wire { code: code.name().to_owned(), level: level.to_wire(), message }
    }
}

impl ToWire for Range {
    type Wire = proto::resolve::Range;

    fn to_wire(self) -> Self::Wire {
        let Self { start_line, start_col, end_line, end_col } = self;
        Self::Wire { start_line, start_col, end_line, end_col }
    }
}

impl ToWire for Hunk {
    type Wire = proto::diff::Hunk;

    fn to_wire(self) -> Self::Wire {
        let Self { left_start, left_lines, right_start, right_lines, lines } = self;
        Self::Wire { left_start, left_lines, right_start, right_lines, lines }
    }
}

impl ToWire for Risk {
    type Wire = proto::trace::Risk;

    fn to_wire(self) -> Self::Wire {
        let Self { category, label } = self;
        Self::Wire { category, label }
    }
}

impl ToWire for Pointer {
    type Wire = proto::trace::Pointer;

    fn to_wire(self) -> Self::Wire {
        let Self { line, offset } = self;
        Self::Wire { line, offset }
    }
}

impl ToWire for FileProblem {
    type Wire = proto::trace::Problem;

    fn to_wire(self) -> Self::Wire {
        let Self { file, line, message } = self;
        Self::Wire { file: file.to_string(), line, message }
    }
}
