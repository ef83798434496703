//! What an agent and its tools do at random, and what the author of each step saw.

use std::collections::HashMap;
use std::iter::Sum;

use debrief_model::confidence::Confidence;
use debrief_model::dating::SECOND;
use fastrand::Rng;

use crate::capture::{Daemon, Store, Withheld, parse};
use crate::machine::{Events, Machine, SOURCES, TICK};

const MOVES: usize = 20;

/// A broken promise, with the moves that led to it.
#[derive(Debug)]
#[allow(dead_code, reason = "the moves are for whoever reads a failure")]
pub(crate) enum Fault {
    Wrong(Vec<String>),
    WatchedButNotExact(Vec<String>),
}

/// How many answers were checked.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) steps: u64,
    pub(crate) exact: u64,
    pub(crate) watched: u64,
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            steps: sum.steps + tally.steps,
            exact: sum.exact + tally.exact,
            watched: sum.watched + tally.watched,
        })
    }
}

#[derive(Debug, Clone, Copy)]
struct Step {
    words: u32,
    source: usize,
    line: u32,
    /// The version of the source that its author saw.
    seen: u32,
    /// Whether its line has a trailing comma.
    is_broken: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Writer {
    /// Where the trace only grows; otherwise it truncates.
    Appending,
    Truncating,
    /// Truncates, and then writes in two parts.
    InParts,
    /// Empties and closes the file before it opens it again.
    Reopening,
    Renaming,
}

pub(crate) struct History {
    random: Rng,
    withheld: Option<Withheld>,
    machine: Machine,
    store: Store,
    daemon: Option<Daemon>,
    /// How many chances the daemon gets between two system calls. At 0 it is stalled.
    pace: u8,
    steps: Vec<Step>,
    /// Each stash's steps, trace and versions of the sources.
    stashes: Vec<(Vec<Step>, Vec<u8>, [u32; 2])>,
    /// By words and ordinal, what the authors of such steps saw. Nothing tells those steps apart.
    truth: HashMap<(u32, usize), Vec<u32>>,
    /// Whether git has written the trace since the daemon last caught up.
    has_unread_tool_write: bool,
    /// Whether the first scan may meet a rewrite, which casts doubt on all for a second.
    began_unwatched: bool,
    serial: u32,
    tally: Tally,
    moves: Vec<String>,
}

impl History {
    pub(crate) fn play(seed: u64, withheld: Option<Withheld>) -> Result<Tally, Fault> {
        let mut random = Rng::with_seed(seed);
        let events = [Events::Ordered, Events::Ordered, Events::Merged, Events::Polled];
        let events = random.choice(events).unwrap();
        let mut history = Self {
            began_unwatched: random.u8(..8) == 0,
            random,
            withheld,
            machine: Machine::new(events),
            store: Store::default(),
            daemon: None,
            pace: 4,
            steps: Vec::new(),
            stashes: Vec::new(),
            truth: HashMap::new(),
            has_unread_tool_write: false,
            serial: 0,
            tally: Tally::default(),
            moves: vec![format!("seed {seed}, {events:?} events")],
        };
        if !history.began_unwatched {
            history.catch_up();
        }
        for _ in 0..MOVES {
            history.make_move()?;
            history.pass_time();
        }
        history.audit()?;
        Ok(history.tally)
    }

    fn make_move(&mut self) -> Result<(), Fault> {
        // Once a tool's trace has been rewritten unread, no object shows where it came from.
        let may_rewrite = !self.has_unread_tool_write && !self.steps.is_empty();
        match self.random.u8(..100) {
            0..24 => self.edit(),
            24..42 => self.add_step(),
            42..49 if may_rewrite => self.rearrange(),
            49..52 if may_rewrite => self.reword(),
            52..58 if may_rewrite => self.repair(),
            58..61 => self.check_out(),
            61..64 => self.stash(),
            64..69 => self.pop(),
            69..72 => {
                self.note("git add");
                self.machine.stage();
            }
            72..74 => {
                self.note("overflow");
                self.machine.overflow();
            }
            74..76 => {
                self.note("kill");
                self.daemon = None;
            }
            76..86 => self.pace = self.random.choice([0, 0, 2, 8]).unwrap(),
            86..89 => self.machine.now += 2 * SECOND,
            89..94 => return self.add_watched_step(),
            94.. => return self.audit(),
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self) {
        let (source, version) = (self.random.usize(..SOURCES.len()), self.fresh());
        self.note(&format!("edit {source} to {version}"));
        self.machine.write_source(source, version);
    }

    /// Appends a new step, which may be broken, or repeat another word for word.
    fn add_step(&mut self) {
        let mut step = Step { is_broken: self.random.u8(..5) == 0, ..self.new_step() };
        if let Some(earlier) =
            self.random.choice(&self.steps).filter(|it| !it.is_broken && self.random.u8(..4) == 0)
        {
            step = Step { seen: self.machine.sources[earlier.source].version, ..*earlier };
        }
        self.steps.push(step);
        let writer = if self.has_unread_tool_write { Writer::Appending } else { self.any_writer() };
        self.save(writer);
    }

    fn rearrange(&mut self) {
        let position = self.random.usize(..self.steps.len());
        if self.random.bool() {
            self.steps.remove(position);
        } else {
            let step = self.new_step();
            self.steps.insert(position, step);
        }
        let writer = self.any_writer();
        self.save(writer);
    }

    /// New words may be about the text as it was, or as it is.
    fn reword(&mut self) {
        let (position, words) = (self.random.usize(..self.steps.len()), self.fresh());
        let old = self.steps[position];
        if !old.is_broken {
            let earlier = self.truth.iter().filter(|((words, _), _)| *words == old.words);
            let earlier = earlier.flat_map(|(_, seen)| seen.clone()).collect();
            self.truth.insert((words, 0), earlier);
            self.steps[position] =
                Step { words, seen: self.machine.sources[old.source].version, ..old };
            let writer = self.any_writer();
            self.save(writer);
        }
    }

    /// A repaired step still means what it did, even with steps above it or in other words.
    fn repair(&mut self) {
        let Some(position) = self.steps.iter().position(|step| step.is_broken) else {
            return;
        };
        let writer = self.any_writer();
        let is_reworded = writer != Writer::InParts && self.random.bool();
        if is_reworded {
            // The agent has been told of the line, and changes more than its punctuation.
            self.catch_up();
            self.steps[position].words = self.fresh();
        }
        self.steps[position].is_broken = false;
        for _ in 0..self.random.u8(..3) {
            let step = self.new_step();
            self.steps.insert(0, step);
        }
        self.save(writer);
        if is_reworded {
            self.catch_up();
        }
    }

    /// Fetches a colleague's trace and puts it here, with or without their sources.
    fn check_out(&mut self) {
        let theirs = [self.fresh(), self.fresh()];
        self.steps = (0..2).map(|_| self.new_step()).collect();
        self.steps.iter_mut().for_each(|step| step.seen = theirs[step.source]);
        let bytes = self.publish("check out");
        let stored = self.random.bool().then_some(self.machine.now);
        self.machine.objects.insert(bytes.clone(), stored);
        self.machine.now += TICK;
        self.has_unread_tool_write = true;
        let versions = if self.random.bool() { theirs } else { self.machine.versions() };
        self.write_as_git(&bytes, versions);
        if self.random.bool() {
            self.machine.stage();
        }
    }

    fn stash(&mut self) {
        let Some((_, bytes)) = self.machine.trace.clone() else {
            return;
        };
        self.note("stash");
        self.machine.store(&bytes);
        self.stashes.push((std::mem::take(&mut self.steps), bytes, self.machine.versions()));
        (self.machine.staged, self.machine.last_stash) = (None, Some(self.machine.now));
        self.machine.remove();
        self.pass_time();
        self.edit();
    }

    fn pop(&mut self) {
        let Some((steps, bytes, versions)) = self.stashes.pop() else {
            return;
        };
        self.steps = steps;
        self.publish("pop");
        self.has_unread_tool_write = true;
        let versions = if self.random.bool() { versions } else { self.machine.versions() };
        self.write_as_git(&bytes, versions);
        self.machine.last_stash = Some(self.machine.now);
    }

    /// Git deletes a file before it writes it, and comes to `.debrief/` first.
    fn write_as_git(&mut self, bytes: &[u8], versions: [u32; 2]) {
        self.machine.remove();
        self.pass_time();
        self.machine.truncate();
        self.pass_time();
        self.machine.append(bytes);
        self.machine.close();
        for (source, version) in versions.into_iter().enumerate() {
            self.pass_time();
            if self.machine.sources[source].version != version {
                self.machine.write_source(source, version);
            }
        }
    }

    /// With the daemon caught up, an agent edits a source and saves a step on it.
    fn add_watched_step(&mut self) -> Result<(), Fault> {
        self.catch_up();
        // After these, a step may be the rest of a rewrite, or a repair, or be heard out of order.
        let is_unclear = match self.machine.trace {
            Some(_) => self.steps.is_empty(),
            None => {
                !self.store.manifest.bad_lines.is_empty() || self.machine.events == Events::Merged
            }
        };
        if is_unclear {
            return Ok(());
        }
        self.machine.now += if self.began_unwatched { SECOND } else { TICK };
        let step = Step { seen: self.fresh(), ..self.new_step() };
        self.machine.write_source(step.source, step.seen);
        self.machine.now += TICK;
        let is_counted = self.machine.events == Events::Ordered;
        if !is_counted {
            // Such a write is dated from the last barrier or scan, and its rewrite may last a second.
            self.machine.now += SECOND;
            self.catch_up();
        }
        let is_created = self.machine.trace.is_none();
        self.steps.push(step);
        let writers = [Writer::Appending, Writer::Truncating, Writer::InParts, Writer::Renaming];
        let writer = self.random.choice(writers).unwrap();
        self.save(writer);
        if self.random.bool() {
            // A file that is made and staged in one tick may be a merge's.
            self.machine.now += if is_created || !is_counted { TICK } else { 0 };
            self.note("git add");
            self.machine.stage();
        }
        self.catch_up();
        self.tally.watched += 1;
        if self.exact_answers().last() != Some(&Some(step.seen)) {
            return Err(Fault::WatchedButNotExact(self.moves.clone()));
        }
        Ok(())
    }

    fn save(&mut self, writer: Writer) {
        let bytes = self.publish(&format!("{writer:?}"));
        let written = self.machine.trace.as_ref().map(|(_, old)| old);
        let kept = written.filter(|old| bytes.starts_with(old)).map(Vec::len);
        let start = match (writer, kept) {
            (Writer::Renaming, _) => {
                let written = self.machine.now;
                self.pass_time();
                return self.machine.rename(bytes, written);
            }
            (Writer::Appending, Some(kept)) => kept,
            _ => {
                self.machine.truncate();
                if writer == Writer::Reopening {
                    self.machine.close();
                }
                self.pass_time();
                let cut = if writer == Writer::InParts { self.cut(&bytes) } else { 0 };
                if cut > 0 {
                    self.machine.append(&bytes[..cut]);
                    self.pass_time();
                }
                cut
            }
        };
        self.machine.append(&bytes[start..]);
        self.machine.close();
    }

    /// Where a write pauses. Between lines, only an open file shows that more is to come.
    fn cut(&mut self, bytes: &[u8]) -> usize {
        let starts = (0..bytes.len()).filter(|at| *at == 0 || bytes[at - 1] == b'\n');
        let Some(start) = self.random.choice(starts.collect::<Vec<_>>()) else {
            return 0;
        };
        let is_open_known = self.machine.events == Events::Ordered
            && self.daemon.is_some()
            && !self.machine.has_overflowed();
        if is_open_known && self.random.bool() { start } else { start + self.random.usize(1..30) }
    }

    /// Notes what the steps' authors saw, and gives the trace's bytes.
    fn publish(&mut self, how: &str) -> Vec<u8> {
        let listed = self.steps.iter().map(|it| (it.words, it.source, it.seen, it.is_broken));
        self.note(&format!("{how} {:?}", listed.collect::<Vec<_>>()));
        for (key, step) in self.readable_steps() {
            self.truth.entry(key).or_default().push(step.seen);
        }
        let lines = (1..).zip(&self.steps).map(|(id, Step { words, source, line, is_broken, .. })| {
            let (path, comma) = (SOURCES[*source], if *is_broken { "," } else { "" });
            format!(r#"{{"id":"e{id}","title":"s{words}","filePath":"{path}","range":{{"startLine":{line}}}{comma}}}"#) + "\n"
        });
        lines.collect::<String>().into_bytes()
    }

    /// Each step that is not broken, with its words and ordinal.
    fn readable_steps(&self) -> Vec<((u32, usize), Step)> {
        let mut readable: Vec<(_, Step)> = Vec::new();
        for step in self.steps.iter().filter(|step| !step.is_broken) {
            let ordinal = readable.iter().filter(|(_, other)| other.words == step.words).count();
            readable.push(((step.words, ordinal), *step));
        }
        readable
    }

    fn audit(&mut self) -> Result<(), Fault> {
        self.catch_up();
        for ((key, step), answer) in self.readable_steps().into_iter().zip(self.exact_answers()) {
            self.tally.steps += 1;
            self.tally.exact += u64::from(answer.is_some());
            if answer.is_some_and(|version| !self.truth[&key].contains(&version)) {
                self.note(&format!("{step:?} is exact with {answer:?}"));
                return Err(Fault::Wrong(self.moves.clone()));
            }
        }
        Ok(())
    }

    /// For each step that is exact, the version of the source that it shows.
    fn exact_answers(&self) -> Vec<Option<u32>> {
        let file = parse(self.machine.trace.as_ref().map_or(&[], |(_, bytes)| bytes), None);
        assert_eq!(file.events.len(), self.readable_steps().len());
        let answers = file.events.iter().map(|event| {
            let side = &self.store.manifest.binding(event.key)?.shown;
            let text = &self.store.texts.0[&side.text().ok()?];
            let version = text.highlighted(event.range).next().unwrap().parse().unwrap();
            matches!(side.confidence(), Confidence::Exact { .. }).then_some(version)
        });
        answers.collect()
    }

    /// Between two system calls the clock may tick, and the daemon may do anything.
    fn pass_time(&mut self) {
        if self.daemon.is_none() && self.random.u8(..16) == 0 {
            self.start();
        }
        for _ in 0..self.random.u8(..=2 * self.pace) {
            let Self { daemon: Some(daemon), machine, store, random, .. } = self else { break };
            match random.u8(..16) {
                0 => machine.now += TICK,
                1..3 => daemon.beat(machine, store, random),
                3..7 => daemon.hear_next(machine, random),
                _ => daemon.advance(machine, store, random),
            }
        }
        self.machine.now += TICK * i64::from(self.random.bool());
    }

    fn catch_up(&mut self) {
        if self.daemon.is_none() {
            self.start();
        }
        self.note("catch up");
        let Self { daemon: Some(daemon), machine, store, random, .. } = self else { return };
        for _ in 0..2 {
            daemon.beat(machine, store, random);
            while !daemon.is_idle() {
                daemon.advance(machine, store, random);
            }
        }
        self.has_unread_tool_write = false;
    }

    fn start(&mut self) {
        self.note("start");
        self.daemon = Some(Daemon::start(&mut self.machine, &self.store, self.withheld));
    }

    fn any_writer(&mut self) -> Writer {
        use Writer::*;
        self.random.choice([Appending, Truncating, InParts, Reopening, Renaming]).unwrap()
    }

    fn new_step(&mut self) -> Step {
        let (words, source) = (self.fresh(), self.random.usize(..SOURCES.len()));
        let seen = self.machine.sources[source].version;
        Step { words, source, line: words, seen, is_broken: false }
    }

    fn fresh(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn note(&mut self, what: &str) {
        self.moves.push(format!("tick {}: {what}", self.machine.now / TICK));
    }
}
