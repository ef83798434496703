//! One fork, and its file: a line of JSON for its header, then one for each revision.

use std::io::{self, BufRead};

use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::ForkInfo;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Counts, ForkId, Origin, Request};
use crate::source::Source;

const FORMAT: u32 = 1;
const HEADER_LIMIT: u64 = 1 << 20;

pub(crate) struct Fork {
    pub(crate) version: u64,
    updated_at: Timestamp,
    pub(crate) current: Revision,
    previous: Option<Revision>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Revision {
    pub(crate) source: Source,
    pub(crate) request: Request,
}

/// All that a list of forks needs.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    format: u32,
    version: u64,
    pub(crate) updated_at: Timestamp,
    pub(crate) origin: Origin,
    pub(crate) source: Source,
    counts: Counts,
    can_undo: bool,
    /// Of the lines that follow.
    digest: Key,
}

impl Fork {
    /// The fork that replaces `old`. One that changes nothing does not use up the undo.
    pub(crate) fn after(old: Option<Self>, current: Revision) -> Self {
        let version = old.as_ref().map_or(0, |old| old.version).saturating_add(1);
        let previous = old.map(|old| {
            let is_same = old.current.request.sections == current.request.sections;
            old.previous.filter(|_| is_same).unwrap_or(old.current)
        });
        Self { version, updated_at: Timestamp::now(), current, previous }
    }

    pub(crate) fn undone(self) -> Result<Self> {
        let Some(current) = self.previous else {
            return Err(Error::new(ErrorKind::Refused, "this fork has no earlier version"));
        };
        let version = self.version.saturating_add(1);
        Ok(Self { version, updated_at: Timestamp::now(), current, previous: Some(self.current) })
    }

    pub(crate) fn header(&self) -> Header {
        Header {
            format: FORMAT,
            version: self.version,
            updated_at: self.updated_at,
            origin: self.current.request.origin.clone(),
            source: self.current.source.clone(),
            counts: self.current.request.counts(),
            can_undo: self.previous.is_some(),
            digest: Key::MIN,
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut body = Vec::new();
        [&self.current].into_iter().chain(&self.previous).for_each(|each| line(&mut body, each));
        let mut header = Vec::new();
        line(&mut header, &Header { digest: Key::of(&body), ..self.header() });
        body.splice(..0, header);
        body
    }

    pub(super) fn decode(id: ForkId, mut reader: impl BufRead) -> Result<Self> {
        let header = Header::decode(id, &mut reader)?;
        let mut body = Vec::new();
        reader.read_to_end(&mut body).map_err(|cause| unreadable(id, &cause))?;
        let body = Some(&body).filter(|body| Key::of(body) == header.digest);
        let mut revisions =
            serde_json::Deserializer::from_slice(body.ok_or_else(|| damaged(id))?).into_iter();
        let mut next = || revisions.next().transpose().map_err(|_| damaged(id));
        let (current, previous) = (next()?.ok_or_else(|| damaged(id))?, next()?);
        Ok(Self { version: header.version, updated_at: header.updated_at, current, previous })
    }
}

impl Header {
    pub(super) fn decode(id: ForkId, reader: impl BufRead) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let mut line = Vec::new();
        let read = reader.take(HEADER_LIMIT).read_until(b'\n', &mut line);
        read.map_err(|cause| unreadable(id, &cause))?;
        if serde_json::from_slice(&line).is_ok_and(|Versioned { format }| format > FORMAT) {
            let cause = format!("the fork {id} was written by a newer release of Debrief");
            return Err(Error::new(ErrorKind::Refused, cause).hint("Upgrade Debrief to use it."));
        }
        let header = serde_json::from_slice::<Self>(&line).ok();
        header.filter(|header| header.origin.fork_id() == id).ok_or_else(|| damaged(id))
    }

    pub(crate) fn info(&self, stale: bool) -> ForkInfo {
        let origin = self.origin.clone();
        ForkInfo {
            id: origin.fork_id().to_string(),
            session_id: origin.session,
            location: origin.location,
            request_id: origin.request,
            replay_parent_turn_id: origin.turn,
            workspace: self.source.workspace.clone(),
            file: self.source.file.clone(),
            format: origin.format.into(),
            model: origin.model,
            prompt: origin.prompt,
            version: self.version,
            updated_at: self.updated_at.to_string(),
            stale,
            can_undo: self.can_undo,
            counts: self.counts.into(),
        }
    }
}

fn line(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *out, value).expect("forks have only string keys");
    out.push(b'\n');
}

fn damaged(id: ForkId) -> Error {
    Error::new(ErrorKind::Store, format!("the fork {id} is damaged")).hint(format!(
        "`debriefctl replay rm {id}` removes it; `debriefctl replay open --fresh` makes it anew."
    ))
}

pub(super) fn unreadable(id: ForkId, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read the fork {id}: {cause}"))
}
