//! A file's bytes as JSON records, without ever holding all of a large one.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::sync::LazyLock;

use debrief_model::error::{Error, ErrorKind, Result};
use regex::{Captures, Regex};
use serde_json::Value;

/// The most that one request, or one record of a transcript, may hold.
pub(super) const LIMIT: u64 = 64 << 20;
const BUFFER: usize = 1 << 16;
const PROGRESS_STEP: u64 = 16 << 20;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Is told how many bytes of how many have been read.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

pub(super) struct Input<'a> {
    bytes: Bytes,
    /// What an agent appends while the file is being read is left for next time.
    size: u64,
    progress: Progress<'a>,
    lossy: Cell<bool>,
}

enum Bytes {
    Held(String),
    Plain(File),
    Compressed(File),
}

/// Where a record is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    offset: u64,
    length: u32,
    /// Which of the record's messages is meant, where it has a list of them.
    pub(super) item: Option<u32>,
}

impl Span {
    pub(super) fn of_item(self, item: u32) -> Self {
        Self { item: Some(item), ..self }
    }
}

/// One line that is not blank.
pub(super) struct Line {
    pub(super) span: Span,
    /// Counted from where reading began.
    pub(super) number: u64,
    /// Absent unless the line is a JSON object.
    pub(super) record: Option<Value>,
}

impl<'a> Input<'a> {
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        let (text, lossy) = decode(bytes);
        let (size, bytes) = (text.len() as u64, Bytes::Held(text.into_owned()));
        Self { bytes, size, progress: &|_, _| {}, lossy: lossy.into() }
    }

    /// A file of at most `hold` bytes is read at once.
    pub(super) fn of_file(file: File, hold: u64, progress: Progress<'a>) -> Result<Self> {
        let size = file.metadata().map_err(unreadable)?.len();
        let mut start = Vec::new();
        let wanted = if size <= hold { size } else { ZSTD_MAGIC.len() as u64 };
        (&file).take(wanted).read_to_end(&mut start).map_err(unreadable)?;
        let bytes = match start.starts_with(&ZSTD_MAGIC) {
            true => Bytes::Compressed(file),
            false if size <= hold => return Ok(Self::of_bytes(&start)),
            false => Bytes::Plain(file),
        };
        Ok(Self { bytes, size, progress, lossy: false.into() })
    }

    /// Its length, if reading can begin anywhere in it.
    pub(super) fn seekable_size(&self) -> Option<u64> {
        matches!(self.bytes, Bytes::Plain(_)).then_some(self.size)
    }

    /// Whether anything read so far was not Unicode text.
    pub(super) fn is_lossy(&self) -> bool {
        self.lossy.get()
    }

    /// All of the input, as one JSON value; null if it is blank.
    pub(super) fn document(&self) -> Result<Value> {
        let mut bytes = Vec::new();
        if self.size <= LIMIT {
            self.reader(0)?.take(LIMIT + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        if self.size.max(bytes.len() as u64) > LIMIT {
            return Err(too_large("a request"));
        }
        if bytes.trim_ascii().is_empty() {
            return Ok(Value::Null);
        }
        self.parse(&bytes).map_err(|cause| {
            Error::new(ErrorKind::BadInput, format!("it is not one JSON value: {cause}"))
        })
    }

    /// Visits each line that begins at or after `from`.
    pub(super) fn lines(
        &self,
        from: u64,
        mut visit: impl FnMut(Line) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut offset = from.saturating_sub(1);
        let mut reader = self.reader(offset)?;
        if from > 0 {
            offset += reader.skip_until(b'\n').map_err(unreadable)? as u64;
        }
        let (mut line, mut reported) = (Vec::new(), offset);
        for number in 1.. {
            line.clear();
            (&mut reader).take(LIMIT + 1).read_until(b'\n', &mut line).map_err(unreadable)?;
            if line.len() as u64 > LIMIT {
                return Err(too_large("a request, or one record of a transcript"));
            }
            let span = Span { offset, length: line.len() as u32, item: None };
            offset += line.len() as u64;
            if offset - reported > PROGRESS_STEP {
                reported = offset;
                self.report(from);
            }
            let record = || self.parse(&line).ok().filter(Value::is_object);
            if line.is_empty()
                || !line.trim_ascii().is_empty()
                    && visit(Line { span, number, record: record() }).is_break()
            {
                break;
            }
        }
        Ok(())
    }

    /// Reads records again, in one pass. `visit` is given each with its positions in `spans`.
    pub(super) fn fetch(
        &self,
        spans: &[Span],
        mut visit: impl FnMut(Value, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let mut order: Vec<usize> = (0..spans.len()).collect();
        order.sort_by_key(|&position| spans[position]);
        let (mut reader, mut offset) = (self.reader(0)?, 0);
        for sharing in order.chunk_by(|&a, &b| spans[a].offset == spans[b].offset) {
            let span = spans[sharing[0]];
            let gap = span.offset - offset;
            if gap > BUFFER as u64 && !matches!(self.bytes, Bytes::Compressed(_)) {
                reader = self.reader(span.offset)?;
            } else {
                io::copy(&mut (&mut reader).take(gap), &mut io::sink()).map_err(unreadable)?;
            }
            let mut line = vec![0; span.length as usize];
            let record = reader.read_exact(&mut line).ok().and_then(|()| self.parse(&line).ok());
            let record = record.ok_or_else(|| {
                Error::new(ErrorKind::Io, "it was rewritten while being read").hint("Try again.")
            })?;
            visit(record, sharing)?;
            offset = span.offset + u64::from(span.length);
        }
        Ok(())
    }

    /// Compressed input is only ever read from its start.
    fn reader(&self, from: u64) -> Result<Box<dyn BufRead + '_>> {
        let file_at = |mut file: &File| file.seek(SeekFrom::Start(from)).map_err(unreadable);
        Ok(match &self.bytes {
            Bytes::Held(text) => Box::new(&text.as_bytes()[from as usize..]),
            Bytes::Plain(file) => {
                file_at(file)?;
                Box::new(BufReader::with_capacity(BUFFER, file.take(self.size - from)))
            }
            Bytes::Compressed(file) => {
                file_at(file)?;
                let decoder = zstd::Decoder::new(file).map_err(unreadable)?;
                Box::new(BufReader::with_capacity(BUFFER, decoder))
            }
        })
    }

    fn report(&self, from: u64) {
        if let Bytes::Plain(file) | Bytes::Compressed(file) = &self.bytes
            && let Ok(position) = (&*file).stream_position()
        {
            (self.progress)(position.min(self.size).saturating_sub(from), self.size - from);
        }
    }

    pub(super) fn parse(&self, bytes: &[u8]) -> serde_json::Result<Value> {
        let (text, mut lossy) = decode(bytes);
        let parsed = text.parse().or_else(|_| {
            lossy = true;
            without_lone_surrogates(&text).parse()
        });
        self.lossy.set(self.lossy.get() || lossy && parsed.is_ok());
        parsed
    }
}

fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
    (text, lossy)
}

/// JavaScript writes half of a character as an escape that no Rust string can hold.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}";
        Regex::new(&format!(r"(?i-u)\\\\|{pair}|(\\ud[89a-f][0-9a-f]{{2}})"))
            .expect("the pattern is constant")
    });
    ESCAPES.replace_all(json, |found: &Captures| {
        if found.get(1).is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() }
    })
}

pub(super) fn too_large(what: &str) -> Error {
    Error::new(ErrorKind::TooLarge, format!("it is past the limit of 64 MiB for {what}"))
}

fn unreadable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, cause.to_string())
}
