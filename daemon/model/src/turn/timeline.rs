//! Which entries each checkpoint of a worktree ends.
//!
//! Every stretch between two checkpoints is in some entry as soon as the later one is taken, so an
//! agent that is killed hides nothing. Stretches that two sessions share are in the turns of both.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Author, Turn, doubts};
use crate::checkpoint::{Checkpoint, FileChange, FilePath};
use crate::dating::FileTime;
use crate::digest::ContentId;
use crate::document::Document;
use crate::error::Result;
use crate::warning::Warning;

/// A turn that has been open for this long is taken to be a killed agent's, and to overlap nothing.
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(12);
const FORGET_AFTER: SignedDuration = SignedDuration::from_hours(7 * 24);
const SESSION_LIMIT: usize = 16;

/// A checkpoint, with what else was so when it was taken.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub checkpoint: Checkpoint,
    pub time: Timestamp,
    /// The agent was let go on before it was complete.
    pub is_late: bool,
    /// When the newest trace had been written.
    pub newest_trace: FileTime,
    /// How many entries the reflog had.
    pub head_moves: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    SessionStart,
    Prompt,
    Stop {
        /// A hook had sent the agent back to work after an earlier stop.
        is_continued: bool,
        is_interrupted: bool,
    },
    SessionEnd,
    /// A checkpoint taken by hand, which ends one turn and may be the start of the next.
    ByHand,
}

/// What changed from an earlier moment to the present one.
#[derive(Debug, Default)]
pub struct Difference {
    pub changes: Vec<FileChange>,
    pub lines: Vec<Option<(u32, u32)>>,
    pub traces: Vec<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// The highest number that an entry has.
    pub count: u64,
    /// The agent's turn that ended last.
    pub last_turn: Option<u64>,
    pub last: Option<Moment>,
    last_was_by_hand: bool,
    /// The one that was heard from last comes last.
    sessions: Vec<Session>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Session {
    agent: String,
    id: Option<String>,
    heard: Timestamp,
    turn: Option<Running>,
}

/// A turn that may yet grow.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Running {
    author: Author,
    start: Moment,
    start_was_seen: bool,
    has_stopped: bool,
    /// The agents of the other sessions that had a turn open beside it.
    overlapping: BTreeSet<String>,
    /// Set once it has been stored.
    number: Option<u64>,
}

/// The work of one event.
struct Advance<'a> {
    timeline: &'a mut Timeline,
    now: &'a Moment,
    /// Is told whether the entry is an agent's.
    since: &'a dyn Fn(&Moment, bool) -> Result<Difference>,
    entries: Vec<(u64, Turn)>,
}

impl Timeline {
    /// A worktree has one.
    pub const NAME: &str = "timeline";

    /// One that knows only how many entries there have been.
    pub fn after(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    /// Takes in a checkpoint, and gives the entries to store under their numbers. `since` compares
    /// an earlier moment with `now`. After an error the timeline is not to be stored.
    pub fn advance(
        &mut self,
        author: Author,
        event: Event,
        now: Moment,
        since: &dyn Fn(&Moment, bool) -> Result<Difference>,
    ) -> Result<Vec<(u64, Turn)>> {
        self.forget_old_sessions(now.time);
        let own = self.position(&author).and_then(|at| self.sessions.remove(at).turn);
        let mut advance = Advance { timeline: self, now: &now, since, entries: Vec::new() };
        let turn = advance.take(&author, event, own)?;
        let entries = advance.entries;
        if event != Event::SessionEnd {
            let Author { agent, session: id, .. } = author;
            self.sessions.push(Session { agent, id, heard: now.time, turn });
        }
        (self.last, self.last_was_by_hand) = (Some(now), event == Event::ByHand);
        Ok(entries)
    }

    /// Agents send a session's start again when they compact their context, in mid-turn.
    pub fn needs_checkpoint(&self, author: &Author, event: Event) -> bool {
        event != Event::SessionStart || self.position(author).is_none()
    }

    /// The turns that have started and not stopped, with when they started.
    pub fn open_turns(&self, now: Timestamp) -> impl Iterator<Item = (&Author, Timestamp)> {
        let turns = self.sessions.iter().filter_map(|session| session.turn.as_ref());
        turns.filter(move |turn| turn.is_open(now)).map(|turn| (&turn.author, turn.start.time))
    }

    /// When a session's last checkpoint was taken. `None` once it has ended.
    pub fn last_heard(&self, agent: &str, session: Option<&str>) -> Option<Timestamp> {
        let mut sessions = self.sessions.iter();
        sessions.find(|it| it.agent == agent && it.id.as_deref() == session).map(|it| it.heard)
    }

    fn position(&self, author: &Author) -> Option<usize> {
        self.sessions.iter().position(|it| it.agent == author.agent && it.id == author.session)
    }

    fn forget_old_sessions(&mut self, now: Timestamp) {
        let is_open = |it: &Session| it.turn.as_ref().is_some_and(|turn| turn.is_open(now));
        let mut excess = self.sessions.len().saturating_sub(SESSION_LIMIT);
        self.sessions.retain_mut(|session| {
            let silence = now.duration_since(session.heard);
            session.turn.take_if(|turn| turn.has_stopped && silence > STALE_AFTER);
            let is_spare = excess > 0 && !is_open(session);
            excess -= usize::from(is_spare);
            silence < FORGET_AFTER && !is_spare
        });
    }
}

impl Running {
    fn new(author: &Author, start: Moment, start_was_seen: bool) -> Self {
        let (author, overlapping) = (author.clone(), BTreeSet::new());
        Self { author, start, start_was_seen, has_stopped: false, overlapping, number: None }
    }

    fn is_open(&self, now: Timestamp) -> bool {
        !self.has_stopped && now.duration_since(self.start.time) < STALE_AFTER
    }
}

impl Advance<'_> {
    /// Gives the turn that the session has afterwards.
    fn take(
        &mut self,
        author: &Author,
        event: Event,
        own: Option<Running>,
    ) -> Result<Option<Running>> {
        let goes_on = matches!(event, Event::Stop { is_continued: true, .. });
        let own = own.filter(|turn| goes_on || !turn.has_stopped);
        let last = self.timeline.last.clone();
        let (mut turn, doubt) = match event {
            Event::SessionStart | Event::Prompt | Event::SessionEnd => {
                match own {
                    Some(mut turn) => self.store(&mut turn, Some(doubts::end_not_seen()))?,
                    None => self.cover_gap()?,
                }
                let mut turn = Running::new(author, self.now.clone(), true);
                return Ok((event == Event::Prompt).then(|| {
                    self.overlap(&mut turn);
                    turn
                }));
            }
            Event::Stop { is_interrupted, .. } => {
                let committed = Checkpoint::of_commit(self.now.checkpoint.head.clone());
                let start = last.unwrap_or(Moment { checkpoint: committed, ..self.now.clone() });
                let mut turn = own.unwrap_or_else(|| Running::new(author, start, false));
                turn.author.transcript = author.transcript.clone().or(turn.author.transcript);
                (turn, is_interrupted.then(doubts::interrupted))
            }
            Event::ByHand => {
                let from_last = |last| Running::new(author, last, self.timeline.last_was_by_hand);
                let Some(mut turn) = own.or_else(|| last.map(from_last)) else {
                    return Ok(None);
                };
                turn.author.prompt = author.prompt.clone().or(turn.author.prompt);
                (turn, None)
            }
        };
        if turn.has_stopped || !turn.start_was_seen || event == Event::ByHand {
            self.overlap(&mut turn);
        }
        self.store(&mut turn, doubt)?;
        Ok(Some(Running { has_stopped: true, ..turn }))
    }

    /// Notes that a turn shares the worktree with each one that is open.
    fn overlap(&mut self, turn: &mut Running) {
        let others = self.timeline.sessions.iter_mut().filter_map(|it| it.turn.as_mut());
        for other in others.filter(|other| other.is_open(self.now.time)) {
            other.overlapping.insert(turn.author.agent.clone());
            turn.overlapping.insert(other.author.agent.clone());
        }
    }

    /// Stores what has changed since the last checkpoint, at an event that ends no turn.
    fn cover_gap(&mut self) -> Result<()> {
        let Some(last) = self.timeline.last.clone() else {
            return Ok(());
        };
        // Another session's turn began there. It is stored again if its stop ever comes.
        let newest = self.timeline.sessions.last_mut().and_then(|session| {
            session.turn.take_if(|turn| !turn.has_stopped && turn.start.time == last.time)
        });
        if let Some(mut turn) = newest {
            self.store(&mut turn, Some(doubts::end_not_seen()))?;
            self.timeline.sessions.last_mut().expect("it was taken from there").turn = Some(turn);
            return Ok(());
        }
        let open = self.timeline.open_turns(self.now.time).map(|(author, _)| author.agent.clone());
        let doubt = doubts::overlapped(&open.collect());
        self.add(None, &last, doubt.into_iter().collect(), &mut None)
    }

    fn store(&mut self, turn: &mut Running, doubt: Option<Warning>) -> Result<()> {
        let doubts = [
            (!turn.start_was_seen).then(doubts::start_not_seen),
            doubt,
            doubts::overlapped(&turn.overlapping),
        ];
        let doubts = doubts.into_iter().flatten().collect();
        self.add(Some(turn.author.clone()), &turn.start, doubts, &mut turn.number)
    }

    fn add(
        &mut self,
        author: Option<Author>,
        start: &Moment,
        mut warnings: Vec<Warning>,
        number: &mut Option<u64>,
    ) -> Result<()> {
        let found = (self.since)(start, author.is_some())?;
        if found.changes.is_empty() && number.is_none() {
            return Ok(());
        }
        let number = *number.get_or_insert_with(|| {
            self.timeline.count += 1;
            self.timeline.count
        });
        if author.is_some() {
            self.timeline.last_turn = Some(number);
        }
        warnings.extend(doubts::late(start, self.now).into_iter().chain(found.warnings));
        let turn = Turn {
            author,
            started: start.time,
            ended: self.now.time,
            checkpoint: self.now.checkpoint.id(),
            branch: self.now.checkpoint.branch.clone(),
            changes: found.changes,
            lines: found.lines,
            traces: found.traces,
            warnings,
        };
        self.entries.push((number, turn));
        Ok(())
    }
}

impl Document for Timeline {
    const KIND: &'static str = "sessions";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        let starts = self.sessions.iter().filter_map(|it| Some(&it.turn.as_ref()?.start));
        self.last.iter().chain(starts).flat_map(|moment| moment.checkpoint.texts()).collect()
    }
}
