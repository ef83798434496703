//! What every command is given: its folder, the daemon, and a way to print.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use debrief_proto::{Error, ErrorKind, Request};
use serde::Serialize;
use serde_json::json;

use super::Outcome;
use super::progress::ProgressLine;
use super::style::{self, block, paint};
use crate::{Client, Home, Result};

pub(super) struct Context {
    pub(super) home: Home,
    /// The current folder or `-C`, as an absolute path.
    pub(super) dir: PathBuf,
    pub(super) json: bool,
    client: Option<Client>,
}

impl Context {
    pub(super) fn new(dir: Option<PathBuf>, json: bool) -> Result<Self> {
        let dir = dir.filter(|dir| dir != Path::new(super::agents::WORKSPACE_VARIABLE));
        let given = dir.unwrap_or_else(|| ".".into());
        let dir = dunce::canonicalize(&given).map_err(|cause| {
            Error::new(ErrorKind::NotFound, format!("cannot work in {}: {cause}", given.display()))
        })?;
        Ok(Self { home: Home::from_env()?, dir, json, client: None })
    }

    /// The `workspace` parameter of a request.
    pub(super) fn workspace(&self) -> String {
        self.dir.to_string_lossy().into_owned()
    }

    /// Calls the daemon, starting it if need be. Long work shows its progress on a terminal.
    pub(super) fn call<R: Request>(&mut self, request: &R) -> Result<R::Reply> {
        let mut client = self.client.take().map_or_else(|| Client::start(&self.home), Ok)?;
        let mut progress_line = ProgressLine::default();
        let reply = client.call_with_progress(request, |progress| progress_line.show(&progress));
        drop(progress_line);
        if !reply.as_ref().is_err_and(|error| error.kind == ErrorKind::Unavailable) {
            self.client = Some(client);
        }
        reply
    }

    /// Prints `value` under `--json`, and what `for_people` writes otherwise.
    pub(super) fn emit(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Outcome> {
        printed(self.write(value, for_people)?).map(|()| Outcome::Done)
    }

    /// The same, for what must not be lost: it fails if its reader has gone.
    pub(super) fn emit_whole(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.write(value, for_people)?.map_err(not_written)
    }

    fn write(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<io::Result<()>> {
        let mut page = Vec::new();
        let written = if self.json {
            io::stdout().write_all(json_line(value)?.as_bytes())
        } else {
            for_people(&mut page).and_then(|()| anstream::stdout().write_all(&page))
        };
        Ok(written.and_then(|()| io::stdout().flush()))
    }
}

/// Prints bytes that are meant for a file or a program, unchanged.
pub(super) fn print_verbatim(bytes: &[u8]) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    printed(out.write_all(bytes).and_then(|()| out.flush()))
}

/// Says on standard error why a command failed; under `--json`, on standard output too.
pub(super) fn report(error: &Error, json: bool) {
    let mut text = format!("{} {}\n", paint(style::BAD, "error:"), block(&error.cause));
    for detail in &error.details {
        text += &textwrap::indent(&format!("{}\n", block(detail)), "  ");
    }
    if let Some(hint) = &error.hint {
        text += &format!("{} {}\n", paint(style::NAME, "hint:"), block(hint));
    }
    // With its streams closed, the exit code is all that a command has left to say.
    let _ = anstream::stderr().write_all(text.as_bytes());
    if json {
        let _ =
            json_line(&json!({"error": error})).and_then(|line| print_verbatim(line.as_bytes()));
    }
}

fn json_line(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string(value)
        .map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))?;
    Ok(style::json(&text) + "\n")
}

/// A reader that has seen enough, such as `head`, is no failure.
fn printed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(not_written(cause)),
        _ => Ok(()),
    }
}

fn not_written(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write to standard output: {cause}"))
}
