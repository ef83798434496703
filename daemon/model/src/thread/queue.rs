//! A worktree's threads, its last round, and what of those the agent is yet to get.

use serde::{Deserialize, Serialize};

use super::{Author, Stage, State, Thread};
use crate::checkpoint::{CheckpointId, FilePath};
use crate::digest::ContentId;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};

/// How many bytes of messages the open threads may hold. Hooks read all of them.
const OPEN_LIMIT: usize = 16 << 20;

/// The store keeps two: the round with the threads that are in play, and the closed threads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Threads {
    /// How many have ever been stored.
    #[serde(default)]
    count: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    /// Oldest first.
    threads: Vec<Thread>,
}

/// What the reviewer last sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub number: usize,
    pub verdict: Verdict,
    /// The files that the verdict is on.
    pub checkpoint: Option<CheckpointId>,
    pub threads: Vec<String>,
    /// Whether an agent has had the verdict.
    taken: bool,
    /// Whether the files were found to differ from those that were approved.
    pub void: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub once: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Changes,
    Approved,
}

/// What is given to an agent at one time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Handback {
    /// The round whose verdict it carries.
    pub round: Option<Round>,
    /// Each as it was when it was offered.
    pub threads: Vec<Thread>,
}

impl Threads {
    pub fn iter(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter()
    }

    /// By its name, or by that of a comment in a trace which it has taken over.
    pub fn get(&self, name: &str) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.is_called(name))
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut Thread> {
        self.threads.iter_mut().find(|thread| thread.is_called(name))
    }

    /// The thread in which a request with this word has already put a message.
    pub fn repeated(&self, once: Option<&str>) -> Option<&Thread> {
        let once = once?;
        self.iter().find(|it| it.messages.iter().any(|message| message.once.as_deref() == Some(once)))
    }

    /// The stored form of a thread. One that is new is added, and named if it has no name.
    pub fn entry(&mut self, thread: &Thread) -> &mut Thread {
        let known = self.threads.iter().position(|own| own.is_called(&thread.name));
        let position = known.unwrap_or_else(|| {
            self.count += 1;
            let own = Some(thread.name.clone()).filter(|name| !name.is_empty());
            let name = own.unwrap_or_else(|| format!("t{}", self.count));
            self.threads.push(Thread { name, number: self.count, ..thread.clone() });
            self.threads.len() - 1
        });
        &mut self.threads[position]
    }

    /// Closes a thread. A lone comment that the agent never had is forgotten.
    pub(super) fn withdraw(&mut self, name: &str) {
        let is_unseen = |thread: &Thread| thread.messages.len() == 1 && !thread.has(Stage::Delivered);
        self.threads.retain(|thread| !(thread.is_called(name) && is_unseen(thread)));
        self.get_mut(name).into_iter().for_each(|thread| thread.close(Author::Reviewer));
    }

    /// Ends a round. Its verdict replaces any that has not been taken.
    pub fn send(&mut self, verdict: Verdict, checkpoint: Option<CheckpointId>, once: Option<&str>) {
        for thread in self.threads.iter_mut().filter(|thread| thread.has(Stage::Draft)) {
            thread.advance(Stage::Draft, Stage::Queued);
            thread.closed = false;
        }
        self.start_round(verdict, checkpoint, once);
    }

    /// Sends one thread's last message, and leaves other drafts as they are.
    pub(super) fn send_at_once(&mut self, name: &str) {
        let Some(thread) = self.get_mut(name) else { return };
        thread.request = thread.messages.len().saturating_sub(1);
        thread.messages.last_mut().into_iter().for_each(|last| last.stage = Stage::Queued);
        let waiting = self.untaken_round().filter(|round| round.verdict == Verdict::Changes);
        self.start_round(Verdict::Changes, waiting.and_then(|round| round.checkpoint), None);
    }

    /// All that the agent is yet to get.
    pub fn undelivered(&self) -> Handback {
        let threads = self.queued().map(Thread::without_drafts).collect();
        Handback { round: self.untaken_round().cloned(), threads }
    }

    /// Notes that an agent has this. What was sent after it was offered stays in the queue.
    pub fn note_delivered(&mut self, handback: &Handback) {
        let number = handback.round.as_ref().map(|round| round.number);
        if let Some(round) = self.round.as_mut().filter(|round| Some(round.number) == number) {
            round.taken = true;
        }
        for given in &handback.threads {
            let Some(thread) = self.get_mut(&given.name) else { continue };
            for message in thread.messages.iter_mut().filter(|it| given.messages.contains(it)) {
                if message.stage == Stage::Queued {
                    // If the agent closed the thread, that was without having read this.
                    (message.stage, thread.closed) = (Stage::Delivered, false);
                }
            }
        }
    }

    /// Where the last round stands: queued, delivered or answered.
    pub fn round_state(&self) -> Option<State> {
        let round = self.round.as_ref()?;
        let own: Vec<_> = round.threads.iter().filter_map(|name| self.get(name)).collect();
        let is_answered = |thread: &&Thread| {
            thread.closed || thread.without_drafts().state() == State::Answered
        };
        if self.untaken_round().is_some() || own.iter().any(|thread| thread.has(Stage::Queued)) {
            Some(State::Queued)
        } else if !own.is_empty() && own.iter().all(is_answered) {
            Some(State::Answered)
        } else {
            round.taken.then_some(State::Delivered)
        }
    }

    /// These with the closed ones. Of a thread that is in both, this one's form is the later.
    #[must_use]
    pub fn with_closed(mut self, closed: &Self) -> Self {
        let others = closed.iter().filter(|thread| self.numbered(thread.number).is_none());
        let others: Vec<_> = others.cloned().collect();
        self.count = others.iter().map(|thread| thread.number).fold(self.count, usize::max);
        self.threads.extend(others);
        self.threads.sort_by_key(|thread| thread.number);
        self
    }

    /// Moves the closed threads to `closed`, which is to be stored first. It keeps the old form of
    /// a thread that was opened again, so no thread is in neither if only one of the two is stored.
    #[must_use]
    pub fn without_closed(mut self, closed: &mut Self) -> Self {
        for thread in self.threads.extract_if(.., |thread| thread.state() == State::Done) {
            match closed.threads.binary_search_by_key(&thread.number, |own| own.number) {
                Ok(position) => closed.threads[position] = thread,
                Err(position) => closed.threads.insert(position, thread),
            }
        }
        self
    }

    /// The threads that have come, gone or changed.
    pub fn changed_since(&self, old: &Self) -> Vec<Thread> {
        let gone = old.iter().filter(|thread| self.numbered(thread.number).is_none());
        let other = self.iter().filter(|thread| old.numbered(thread.number) != Some(thread));
        gone.chain(other).cloned().collect()
    }

    /// Refuses another comment once the open threads are past their limit.
    pub fn check_room(&self) -> Result<()> {
        let open = self.iter().filter(|thread| !thread.closed).flat_map(|thread| &thread.messages);
        if open.map(|message| message.text.len()).sum::<usize>() < OPEN_LIMIT {
            return Ok(());
        }
        Err(Error::new(ErrorKind::TooLarge, "the open threads have reached their limit of 16 MiB")
            .hint("Close some with `debriefctl review reply THREAD --done`."))
    }

    fn numbered(&self, number: usize) -> Option<&Thread> {
        let position = self.threads.binary_search_by_key(&number, |thread| thread.number);
        Some(&self.threads[position.ok()?])
    }

    fn queued(&self) -> impl Iterator<Item = &Thread> {
        self.iter().filter(|thread| thread.has(Stage::Queued))
    }

    fn start_round(&mut self, verdict: Verdict, checkpoint: Option<CheckpointId>, once: Option<&str>) {
        let once = once.map(str::to_owned);
        let number = self.round.as_ref().map_or(1, |last| last.number + 1);
        let threads = self.queued().map(|thread| thread.name.clone()).collect();
        self.round = Some(Round { number, verdict, checkpoint, threads, taken: false, void: false, once });
    }

    /// A request for changes lapses with its comments, if those are answered or taken back first.
    fn untaken_round(&self) -> Option<&Round> {
        self.round.as_ref().filter(|round| {
            let has_lapsed = round.verdict == Verdict::Changes
                && !round.threads.is_empty()
                && self.queued().next().is_none();
            !round.taken && !round.void && !has_lapsed
        })
    }
}

impl Handback {
    pub fn is_empty(&self) -> bool {
        self.round.is_none() && self.threads.is_empty()
    }

    /// Leaves out what is on its way to another agent.
    pub fn remove(&mut self, other: &Self) {
        let number = other.round.as_ref().map(|round| round.number);
        self.round.take_if(|round| Some(round.number) == number);
        let before = self.threads.len();
        self.threads.retain(|own| other.threads.iter().all(|thread| thread.name != own.name));
        if self.threads.len() < before && self.threads.is_empty() {
            // It would ask for changes, and name none.
            self.round.take_if(|round| round.verdict == Verdict::Changes);
        }
    }

    /// Whether all of `part` is in this.
    pub fn covers(&self, part: &Self) -> bool {
        (part.round.is_none() || part.round == self.round)
            && part.threads.iter().all(|thread| self.threads.contains(thread))
    }
}

impl Document for Threads {
    const KIND: &'static str = "threads";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        let sides = self.iter().filter_map(|it| Some((it.file()?, it.code.as_ref()?.side()?)));
        sides.flat_map(|(file, side)| side.texts().map(move |id| (file.clone(), id))).collect()
    }
}
