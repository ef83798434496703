//! A reviewer's comments and the answers to them, and how each message reaches the agent.

mod asked;
mod code;
mod queue;
mod steps;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::checkpoint::FilePath;
pub use asked::Asked;
pub use code::{Code, KeptText, ShownCode};
pub use queue::{Handback, Round, Threads, Verdict};
pub use steps::{StepComments, StepThread, ThreadStep};

/// A comment on a step, on lines, on a file or on the review. Its messages are only added to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// Unique in its worktree.
    pub name: String,
    /// Its place among the worktree's threads, from 1; 0 until it is stored.
    number: usize,
    /// The folder of the worktree that its paths start from, with a final `/`; empty at the root.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub workspace: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<ThreadStep>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    pub messages: Vec<Message>,
    /// The position of the message that last opened it.
    request: usize,
    closed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub author: Author,
    pub text: String,
    pub time: Option<Timestamp>,
    pub stage: Stage,
    /// The word by which its request is known if it is made again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub once: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    Reviewer,
    Agent,
}

/// How far a message is on its way to the agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Draft,
    Queued,
    Delivered,
    /// It needs no delivery: the agent wrote it or read it unprompted, or the reviewer took it back.
    Settled,
    /// It was found in a trace, and may be a stranger's.
    Found,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    Draft,
    Queued,
    Delivered,
    Answered,
    Done,
    /// Nothing is passed on.
    Open,
}

impl Message {
    /// A reviewer's is a draft.
    pub fn new(author: Author, text: &str, time: Timestamp, once: Option<&str>) -> Self {
        let once = once.map(str::to_owned);
        let stage = if author == Author::Reviewer { Stage::Draft } else { Stage::Settled };
        Self { author, text: text.to_owned(), time: Some(time), stage, once }
    }
}

impl Thread {
    /// It has no name until it is added to [`Threads`].
    pub fn new(workspace: &str, step: Option<ThreadStep>, code: Option<Code>) -> Self {
        Self { workspace: workspace.to_owned(), step, code, ..Self::default() }
    }

    pub fn state(&self) -> State {
        match self.messages.last() {
            _ if self.has(Stage::Draft) => State::Draft,
            _ if self.has(Stage::Queued) => State::Queued,
            _ if self.closed => State::Done,
            Some(last) if last.author == Author::Agent => State::Answered,
            Some(last) if last.stage == Stage::Delivered => State::Delivered,
            _ => State::Open,
        }
    }

    /// A draft keeps a thread in sight, even if the agent has closed it meanwhile.
    pub fn is_done(&self) -> bool {
        self.closed && !self.has(Stage::Draft)
    }

    /// What the reviewer is asking for.
    pub fn request(&self) -> &str {
        self.messages.get(self.request).map_or("", |message| &message.text)
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.messages.iter().any(|message| message.stage == stage)
    }

    /// The file that it is about, from the root of the worktree.
    pub fn file(&self) -> Option<FilePath> {
        self.code.as_ref().map(|code| code.file(&self.workspace))
    }

    /// Who is taken to write a message that names no author. Taking a reviewer for the agent would
    /// keep their words from it, so it is the agent only if it owes an answer.
    pub fn next_author(&self) -> Author {
        let last = self.messages.iter().rfind(|message| message.stage != Stage::Draft);
        match last.map(|message| message.stage) {
            Some(Stage::Delivered | Stage::Found) if !self.closed => Author::Agent,
            _ => Author::Reviewer,
        }
    }

    /// A reviewer's message opens it again.
    pub fn add(&mut self, message: Message) {
        match message.author {
            Author::Reviewer if self.closed => {
                (self.closed, self.request) = (false, self.messages.len());
            }
            Author::Reviewer => {}
            Author::Agent => self.note_read_by_agent(),
        }
        self.messages.push(message);
    }

    pub fn close(&mut self, author: Author) {
        match author {
            Author::Reviewer => self.settle(),
            Author::Agent => self.note_read_by_agent(),
        }
        self.closed = true;
    }

    /// As the agent is given it.
    #[must_use]
    pub fn without_drafts(&self) -> Self {
        let mut thread = self.clone();
        thread.messages.retain(|message| message.stage != Stage::Draft);
        thread
    }

    /// An agent that was never given this thread has read it in a list. One that was given it may be
    /// answering only that, so whatever came later is still delivered.
    fn note_read_by_agent(&mut self) {
        if !self.has(Stage::Delivered) {
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.advance(Stage::Draft, Stage::Settled);
        self.advance(Stage::Queued, Stage::Settled);
    }

    fn advance(&mut self, from: Stage, to: Stage) {
        for message in self.messages.iter_mut().filter(|message| message.stage == from) {
            message.stage = to;
        }
    }
}
