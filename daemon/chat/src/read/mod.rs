//! From a file in any known format to its turns, and to the request of one of them.

mod body;
mod claude;
mod codex;
mod copilot_cli;
mod copilot_log;
mod document;
mod editable;
mod gemini;
mod head;
mod input;
mod opencode;
mod tally;
mod transcript;
mod vs_code;

use std::fs::{self, File};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use debrief_model::digest::Digest;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::Turn;
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::paths::Canonical;
use jiff::Timestamp;
use serde_json::Value;

use super::model::Request;
use crate::model::{Format, Turns};
use crate::note::{Note, NoteCode};
use document::Document;
pub(super) use head::Head;
pub use input::Progress;
use input::{Input, LIMIT};
pub(super) use opencode::database;
pub(super) use tally::Tally;
use transcript::{FIRST_WINDOW, Transcript};

/// A file of requests, or a transcript.
pub(super) struct Chat<'a> {
    name: String,
    input: Input<'a>,
    content: Content,
}

enum Content {
    Document(Document),
    Transcript(Transcript),
}

/// Which turn is wanted.
#[derive(Debug, Clone, Copy)]
pub enum Pick<'a> {
    /// The last that is live.
    Last,
    Id(&'a str),
    /// As a user types it: an id, the start of one, or a position.
    Typed(&'a str),
    /// The last that had begun by then.
    At(Timestamp),
}

impl<'a> Chat<'a> {
    /// `path` has no symlink in it.
    pub(super) fn of_file(path: &Path, progress: Progress<'a>) -> Result<Self> {
        let name = path.display().to_string();
        if let Some((file, id)) = database::split(path) {
            let input = Input::of_bytes(&[]);
            let record = database::export(file, id, &input).map_err(|it| in_file(&name, it))?;
            let head = Head { format: Format::Opencode, record };
            let content = Content::Transcript(Transcript::of_document(head, id.to_owned()));
            return Ok(Self { name, input, content });
        }
        let input = Input::of_file(open(path)?, FIRST_WINDOW, progress);
        input.and_then(|input| Self::new(&name, input)).map_err(|error| in_file(&name, error))
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Result<Self> {
        Self::new("the input", Input::of_bytes(bytes))
    }

    fn new(name: &str, input: Input<'a>) -> Result<Self> {
        // Request bodies name no session, so their file stands for one.
        let session = format!("file-{}", Digest::<6>::of(name.as_bytes()));
        let content = match Head::of_lines(&input)? {
            Some(head) => Content::Transcript(Transcript::of_lines(head, session)),
            None => match Head::of_document(document(&input)?) {
                Ok(head) => Content::Transcript(Transcript::of_document(head, session)),
                Err(other) => Content::Document(Document::read(other, &session)?),
            },
        };
        Ok(Self { name: name.to_owned(), input, content })
    }

    pub(super) fn turns(&mut self) -> Result<Turns> {
        let mut list = match &mut self.content {
            Content::Document(document) => document.list.clone(),
            Content::Transcript(transcript) => {
                transcript.turns(&self.input).map_err(|error| in_file(&self.name, error))?
            }
        };
        list.warnings.extend(self.loss());
        Ok(Turns { file: self.name.clone(), ..list })
    }

    pub(super) fn request(&mut self, pick: Pick) -> Result<Request> {
        let request = match &mut self.content {
            Content::Document(document) => document.request(pick),
            Content::Transcript(transcript) => transcript.request(&self.input, pick),
        };
        let mut request = request.map_err(|error| in_file(&self.name, error))?;
        request.notes.extend(self.loss());
        Ok(request)
    }

    fn loss(&self) -> Option<Note> {
        let message = "The file holds text that is not valid Unicode, which is shown as \u{fffd}.";
        self.input.is_lossy().then(|| Note::new(NoteCode::InvalidText, message))
    }
}

impl Pick<'_> {
    /// The position in `list` of the turn that is meant.
    fn among(self, list: &Turns) -> Result<usize> {
        let turns = &list.turns;
        let with_id = |id: &str| turns.iter().rposition(|turn| turn.id == id);
        let (name, found) = match self {
            Self::Last => ("", turns.iter().rposition(|turn| turn.live)),
            Self::Id(id) => (id, with_id(id)),
            Self::At(moment) => {
                let began = |turn: &Turn| turn.time.as_ref()?.parse::<Timestamp>().ok();
                ("", turns.iter().rposition(|turn| began(turn).is_some_and(|time| time <= moment)))
            }
            Self::Typed(name) => {
                let begins = |turn: &&Turn| turn.id.starts_with(name) && name.len() >= 4;
                let only = match turns.iter().filter(begins).collect::<Vec<_>>()[..] {
                    [turn] => Some(turn.index - 1),
                    _ => None,
                };
                (name, position(name, turns.len()).or_else(|| with_id(name)).or(only))
            }
        };
        found.ok_or_else(|| {
            let error = match (self, turns.len()) {
                (_, 0) => nothing("it holds no request"),
                (Self::Last, _) => nothing("every turn was rewound")
                    .hint("`--turn` replays one that `debriefctl replay turns` lists."),
                (Self::At(moment), _) => nothing(&format!("no turn had begun by {moment}")),
                (_, count) => {
                    let cause = format!("there is no turn `{name}` among its {count}");
                    Error::new(ErrorKind::NotFound, cause)
                        .hint("`debriefctl replay turns` lists them.")
                }
            };
            error.details(list.warnings.iter().map(|warning| warning.message.clone()))
        })
    }
}

/// The input as one value, once it is known not to be a transcript.
fn document(input: &Input) -> Result<Value> {
    input.document().or_else(|error| {
        let mut records = 0;
        input.lines(0, |line| {
            records += usize::from(line.record.is_some());
            if line.record.is_some() && records < 2 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        let cause = "it has a record on each line, but is no transcript that can be read";
        let foreign = Error::new(ErrorKind::BadInput, cause).hint(
            "Replay reads those of Claude Code, Codex, Gemini CLI and the Copilot CLI, and one request to a file.",
        );
        Err(if records == 2 { foreign } else { error })
    })
}

/// Reads `N` or `@N`, counted from 1 up to `count`, as a position from 0.
pub(super) fn position(name: &str, count: usize) -> Option<usize> {
    let number: usize = name.strip_prefix('@').unwrap_or(name).parse().ok()?;
    (1..=count).contains(&number).then(|| number - 1)
}

const NOTHING: &str = "Nothing to replay";

pub fn nothing(reason: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("{NOTHING}: {reason}"))
}

fn open(path: &Path) -> Result<File> {
    match optional(fs::symlink_metadata(path)).cannot("read", path)? {
        None => Err(absent(path)),
        // Opening a FIFO or a device has effects of its own.
        Some(metadata) if !metadata.is_file() => {
            let cause = format!("cannot read {}: it is not a regular file", path.display());
            Err(Error::new(ErrorKind::BadInput, cause))
        }
        Some(_) => disk::open(path).cannot("read", path),
    }
}

/// What a path names, without symlinks. A database alone stands for its latest session.
pub fn locate(path: &Path) -> Result<PathBuf> {
    let (file, id) = database::split(path).map_or((path, None), |(file, id)| (file, Some(id)));
    let file = optional(file.canonical()).cannot("read", file)?.ok_or_else(|| absent(file))?;
    match id {
        Some(id) => Ok(database::join(&file, id)),
        None if database::is_database(&file) => database::sessions(&file)
            .and_then(|all| all.into_iter().next().ok_or_else(|| nothing("it has no session")))
            .map(|latest| latest.path)
            .map_err(|error| in_file(&file.display().to_string(), error)),
        None => Ok(file),
    }
}

fn absent(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no file {}", path.display()))
}

/// A request that cannot be mapped, and the place in the file that is to blame.
fn misshapen(place: &str, problem: &str) -> Error {
    Error::new(ErrorKind::BadInput, format!("`{place}` {problem}"))
}

fn in_file(name: &str, error: Error) -> Error {
    let cause = match error.cause.strip_prefix(NOTHING) {
        Some(reason) => format!("{NOTHING} in {name}{reason}"),
        None => format!("cannot replay {name}: {}", error.cause),
    };
    Error { cause, ..error }
}
