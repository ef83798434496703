//! The daemon's part: it gathers evidence in the order that `capture/` does, a stage at a time.
//! Every judgement is the model's.

use std::path::Path;
use std::sync::Arc;

use debrief_model::binding::{
    Binding, Decision, Decisions, Evidence, FromGit, Present, SourceTimes,
};
use debrief_model::dating::{
    self, AbsentAt, Detection, Extent, Read, StepEvidence, TraceObject, WatchEvent, WriteEvidence,
    WriteLog,
};
use debrief_model::manifest::{Manifest, Record, Scope, Subject};
use debrief_model::path::{RelPath, Root};
use debrief_model::repairs::Repairs;
use debrief_model::state::TraceState;
use debrief_model::text::{MaybeText, NewTexts, Text};
use debrief_model::trace::{Event, SideRole, TraceFile};
use fastrand::Rng;

use crate::machine::{Events, Machine, Notice, SOURCES, Source, Stamp};

/// More than a history has steps.
const SOURCE_LINES: usize = 128;

/// Evidence that is kept from the model, which takes away the rule that rests on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Withheld {
    /// The events that a barrier would have waited for.
    Barrier,
    /// That events were lost.
    Overflow,
    /// That the system merges events.
    Merging,
    /// That a read found only a part of the trace.
    Extent,
    /// The dates of lines that could not be read.
    Repairs,
    /// That the repository had the trace's bytes.
    Object,
    /// That it had them up to a step that was appended.
    EarlierObject,
}

impl Withheld {
    pub(crate) const ALL: [Self; 7] = [
        Self::Barrier,
        Self::Overflow,
        Self::Merging,
        Self::Extent,
        Self::Repairs,
        Self::Object,
        Self::EarlierObject,
    ];
}

/// What outlives a daemon.
#[derive(Default)]
pub(crate) struct Store {
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) texts: NewTexts,
    scan_time: AbsentAt,
}

pub(crate) struct Daemon {
    path: RelPath,
    withheld: Option<Withheld>,
    log: WriteLog,
    heard_until: AbsentAt,
    /// The trace when it was last read or found, and whether it had steps.
    seen: Option<(Stamp, bool)>,
    last_bound: Option<Arc<TraceFile>>,
    observation: Option<Observation>,
}

/// A read of the trace, and what has been observed since.
struct Observation {
    event_count: u64,
    trace: Option<(Stamp, Arc<TraceFile>)>,
    sources: Option<[Source; 2]>,
    was_caught_up: Option<bool>,
}

pub(crate) fn parse(bytes: &[u8], earlier: Option<&TraceFile>) -> TraceFile {
    TraceFile::parse(bytes.to_vec(), Root::literal(Path::new("/workspace")), earlier).unwrap()
}

fn source_text(version: u32) -> MaybeText {
    Ok(Text::new(format!("{version}\n").repeat(SOURCE_LINES)))
}

impl Daemon {
    pub(crate) fn start(machine: &mut Machine, store: &Store, withheld: Option<Withheld>) -> Self {
        machine.notices.clear();
        let mut log = WriteLog::new(store.scan_time);
        log.request_scan();
        Self {
            path: RelPath::parse(".debrief/t.jsonl").unwrap(),
            withheld,
            log,
            heard_until: None,
            seen: None,
            last_bound: None,
            observation: None,
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.observation.is_none() && self.log.is_idle()
    }

    pub(crate) fn hear_next(&mut self, machine: &mut Machine, random: &mut Rng) {
        let changes = machine.notices.len() - usize::from(machine.has_overflowed());
        let is_shuffled = machine.events == Events::Merged && changes > 0;
        let event =
            match machine.notices.remove(if is_shuffled { random.usize(..changes) } else { 0 }) {
                Some(Notice::Change(change)) => WatchEvent::Trace(self.path.clone(), change),
                Some(Notice::Overflow) if self.withheld != Some(Withheld::Overflow) => {
                    WatchEvent::Lost
                }
                _ => return,
            };
        let event = if self.relies_on_events(machine) { event } else { event.into_hint() };
        self.log.hear(event, self.heard_until);
    }

    fn relies_on_events(&self, machine: &Machine) -> bool {
        match machine.events {
            Events::Ordered => true,
            Events::Merged => self.withheld == Some(Withheld::Merging),
            Events::Polled => false,
        }
    }

    /// What it does at intervals: it polls or passes a barrier, and saves the scan time.
    pub(crate) fn beat(&mut self, machine: &mut Machine, store: &mut Store, random: &mut Rng) {
        if self.observation.is_none() {
            self.pass_barrier(machine, random);
            store.scan_time = store.scan_time.max(self.log.all_read_until());
        }
        if !self.relies_on_events(machine) {
            self.log.request_scan();
        }
    }

    /// Does the next stage of observing the trace.
    pub(crate) fn advance(&mut self, machine: &mut Machine, store: &mut Store, random: &mut Rng) {
        self.observation = match self.observation.take() {
            None => self.read(machine, store),
            Some(it @ Observation { sources: None, .. }) => {
                Some(Observation { sources: Some(machine.sources), ..it })
            }
            Some(it @ Observation { was_caught_up: None, .. }) => {
                let was_caught_up = self.log.detection == Detection::Events
                    && (self.withheld == Some(Withheld::Barrier)
                        || self.pass_barrier(machine, random));
                Some(Observation { was_caught_up: Some(was_caught_up), ..it })
            }
            Some(observation) => {
                let write = self.count_writes(machine, store, &observation);
                self.bind(machine, store, observation, write);
                None
            }
        }
    }

    fn pass_barrier(&mut self, machine: &mut Machine, random: &mut Rng) -> bool {
        let is_passed = !machine.has_overflowed() || self.withheld == Some(Withheld::Overflow);
        // Where events are out of order, nothing waits for them.
        while self.relies_on_events(machine) && !machine.notices.is_empty() {
            self.hear_next(machine, random);
        }
        if is_passed {
            self.heard_until = Some(machine.now);
            self.log.caught_up(self.heard_until);
        }
        is_passed
    }

    fn read(&mut self, machine: &Machine, store: &Store) -> Option<Observation> {
        for scan in self.log.take_folders().0 {
            match machine.stamp() {
                Some(stamp)
                    if Some(stamp.times.changed) < scan.since
                        && self.seen.is_none_or(|(seen, _)| seen == stamp)
                        && store.manifest.subject.is_some() =>
                {
                    self.seen = Some((stamp, true))
                }
                Some(_) => self.log.found(&self.path, &scan),
                None if self.seen.is_some() => self.log.touch(&self.path),
                None => {}
            }
            self.log.note_full_scan(Some(machine.now));
            let is_polled = !self.relies_on_events(machine);
            self.log.detection = if is_polled { Detection::ScansOnly } else { Detection::Events };
        }
        let Some((_, event_count)) = self.log.waiting(1).pop() else {
            if machine.notices.is_empty() {
                self.log.close_batch();
            }
            return None;
        };
        let read = |bytes| Arc::new(parse(bytes, self.last_bound.as_deref()));
        let trace = machine.trace.as_ref().map(|(stamp, bytes)| (*stamp, read(bytes)));
        Some(Observation { event_count, trace, sources: None, was_caught_up: None })
    }

    fn count_writes(
        &mut self,
        machine: &Machine,
        store: &Store,
        observation: &Observation,
    ) -> WriteEvidence {
        let has_new_events = self.log.event_count(&self.path) != observation.event_count;
        let trace = observation.trace.as_ref();
        let extent = trace
            .filter(|_| self.withheld != Some(Withheld::Extent))
            .map(|(_, file)| Extent::of(file, self.last_bound.as_deref()));
        let is_current = match (&observation.trace, &machine.trace) {
            (Some((stamp, file)), Some((now, bytes))) => {
                stamp == now
                    && (!has_new_events
                        || (extent.is_some_and(Extent::can_be_confirmed) && file.bytes == *bytes))
            }
            (Some(_), None) => false,
            (None, _) => !has_new_events,
        };
        let seen = trace.map(|(stamp, file)| (*stamp, !file.events.is_empty()));
        let before = std::mem::replace(&mut self.seen, seen);
        let read = Read {
            times: seen.map(|(stamp, _)| stamp.times),
            extent: extent.unwrap_or_default(),
            existed_before: before.is_some(),
            has_changed: seen.map(|(stamp, _)| stamp) != before.map(|(stamp, _)| stamp),
            was_caught_up: observation.was_caught_up == Some(true),
            is_current,
            ..Read::default()
        };
        let heard = self.log.take(&self.path, read);
        self.log.close_batch();
        WriteEvidence {
            heard,
            had_steps: before.is_some_and(|(_, had_steps)| had_steps),
            manifest: store.manifest.state(),
            last_stash: machine.last_stash,
            ..WriteEvidence::default()
        }
    }

    fn bind(
        &mut self,
        machine: &Machine,
        store: &mut Store,
        observation: Observation,
        write: WriteEvidence,
    ) {
        self.last_bound = observation.trace.as_ref().map(|(_, file)| file.clone());
        let Some((stamp, file)) = observation.trace else {
            if store.manifest.subject.is_some() {
                Arc::make_mut(&mut store.manifest).apply(&Record::Gone(Default::default()));
            }
            return;
        };
        let trace =
            TraceState::new(self.path.clone(), file, Arc::default(), store.manifest.clone());
        if trace.is_recorded() {
            return;
        }
        let unbound = trace.file.code_steps().filter(|event| trace.binding(event).is_none());
        let steps: Vec<&Event> = unbound.map(Arc::as_ref).collect();
        let object = self.objects(machine, &trace, &steps, stamp, write.heard.is_single_write());
        let (departed, repairs) =
            (trace.departed_by_anchor(&steps), Repairs::find(&trace.file, &trace.manifest));
        let staged = machine.staged.as_ref().filter(|_| !steps.is_empty());
        let staged = staged.map(|(bytes, versions)| (parse(bytes, None), versions));
        let subject = Subject { scope: Scope::default(), path: self.path.clone() };
        let mut records = vec![Record::Trace(subject)];
        for event in &steps {
            let name = event.shows.as_ref().unwrap().name();
            let number = SOURCES.iter().position(|source| *source == name).unwrap();
            let source = observation.sources.unwrap()[number];
            let repaired_line =
                repairs.date_of(event).filter(|_| self.withheld != Some(Withheld::Repairs));
            let step = StepEvidence { repaired_line, is_retried: false };
            let timing =
                dating::date(&WriteEvidence { step, object: object(event.index), ..write });
            let staged = staged
                .as_ref()
                .filter(|(file, _)| file.events.iter().any(|it| it.key == event.key));
            let load = |id| Ok(store.texts.0[&id].clone());
            let recall = |it: &Arc<Binding>| Decision::recalled(it, SideRole::Shown, load);
            let evidence = Evidence {
                range: event.range,
                timing,
                is_last_step: steps.last().is_some_and(|last| last.index == event.index),
                is_excluded: false,
                earlier: None,
                pinned: None,
                claim: None,
                from_git: staged
                    .map(|(_, versions)| FromGit::Staged(source_text(versions[number]))),
                was_added_as_is: staged.is_some_and(|(file, _)| file.bytes == trace.file.bytes),
                bundled: None,
                replaced: departed[&event.anchor].iter().filter_map(recall).collect(),
                present: Present::File {
                    text: source_text(source.version),
                    times: SourceTimes { file: source.changed, ..SourceTimes::default() },
                    earlier_step: None,
                },
                elsewhere: Vec::new(),
            };
            let decisions = Decisions { left: None, shown: evidence.decide() };
            let binding = Binding::new(event, decisions, timing.written(), &mut store.texts);
            records.push(Record::Bind(Arc::new(binding)));
        }
        records.extend(
            trace.seen_records(dating::date(&WriteEvidence { object: object(0), ..write })),
        );
        store.manifest = Arc::new(records.iter().fold(
            Manifest::clone(&trace.manifest),
            |mut manifest, record| {
                manifest.apply(record);
                manifest
            },
        ));
    }

    /// Looks the trace up in the repository, and gives the object for the step at each position.
    fn objects(
        &self,
        machine: &Machine,
        trace: &TraceState,
        new_steps: &[&Event],
        stamp: Stamp,
        is_single_write: bool,
    ) -> impl Fn(usize) -> Option<TraceObject> + use<> {
        let look_up = |bytes: &[u8], is_whole, withheld| {
            let stored = *machine.objects.get(bytes).filter(|_| self.withheld != Some(withheld))?;
            let is_staged = machine.staged.as_ref().is_some_and(|(staged, _)| staged == bytes);
            Some(TraceObject { stored, is_staged, is_whole })
        };
        let whole = look_up(&trace.file.bytes, true, Withheld::Object);
        let is_older = whole.is_some_and(|whole| whole.stored < Some(stamp.times.changed));
        let first_new = new_steps.first().filter(|_| !is_single_write && !is_older);
        let earlier = first_new.and_then(|first| {
            trace.file.events[first.index - 1..].iter().rev().find_map(|event| {
                let bytes = &trace.file.bytes;
                let state =
                    bytes.get(..=event.span.end).filter(|state| state.len() < bytes.len())?;
                Some((look_up(state, false, Withheld::EarlierObject)?, event.index))
            })
        });
        move |position| earlier.filter(|(_, steps)| position <= *steps).map(|it| it.0).or(whole)
    }
}
