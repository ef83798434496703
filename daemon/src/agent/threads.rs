//! The comments that the store keeps for a trace, and the steps that they are on now.
//!
//! A comment in the file is always open. One that has left the file is open until it is closed.

use std::collections::{BTreeMap, HashMap, HashSet};

use debrief_proto::resolve::Range;
use serde::{Deserialize, Serialize};

use crate::bind::Side;
use crate::digest::Key;
use crate::store::{Change, Record};
use crate::trace::Event;
use crate::workspace::View;

const TOPIC: &str = "comment";

/// A note in the manifest. Comments are numbered from 1, in the order in which they were opened.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Entry {
    Open(Box<Opening>),
    Reply(usize, String),
    Done(usize),
    /// The reviewer took it back, or replaced it.
    Withdrawn(usize),
}

/// A comment, and its step as it was then.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub(super) text: String,
    pub(super) step: String,
    pub(super) title: String,
    pub(super) narration: String,
    pub(super) code: Option<Code>,
    key: Key,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Code {
    pub(super) path: String,
    pub(super) side: Side,
    pub(super) range: Option<Range>,
    anchor: Key,
}

pub(super) struct Thread<'a> {
    pub(super) number: usize,
    pub(super) opening: Box<Opening>,
    pub(super) replies: Vec<String>,
    pub(super) done: bool,
    /// Its step now.
    pub(super) event: Option<&'a Event>,
}

impl Entry {
    pub(super) fn record(&self) -> Record {
        super::note(TOPIC, self)
    }
}

impl Thread<'_> {
    pub(super) fn id(&self) -> String {
        format!("c{}", self.number)
    }

    pub(super) fn is_open_on(&self, event: &Event) -> bool {
        !self.done && self.event.is_some_and(|own| own.key == event.key)
    }
}

/// The open comments and the done ones, oldest first.
pub(super) fn all(view: &View) -> Vec<Thread<'_>> {
    let mut threads: BTreeMap<usize, Thread<'_>> = BTreeMap::new();
    let (mut open, mut number) = (HashSet::new(), 0);
    let identity = |opening: &Opening| (opening.key, opening.text.clone());
    for entry in view.manifest.notes(TOPIC) {
        match entry {
            // The watcher and a request may both have come upon it.
            Entry::Open(opening) if !open.insert(identity(&opening)) => {}
            Entry::Open(opening) => {
                number += 1;
                threads.insert(
                    number,
                    Thread { number, opening, replies: Vec::new(), done: false, event: None },
                );
            }
            Entry::Reply(to, text) => {
                threads.entry(to).and_modify(|thread| thread.replies.push(text));
            }
            Entry::Done(closed) | Entry::Withdrawn(closed) => {
                let Some(mut thread) = threads.remove(&closed) else { continue };
                open.remove(&identity(&thread.opening));
                thread.done = true;
                threads.extend(matches!(entry, Entry::Done(_)).then_some((closed, thread)));
            }
        }
    }
    let mut threads: Vec<_> = threads.into_values().collect();
    if !threads.is_empty() {
        place(view, &mut threads, &open);
    }
    threads
}

/// By a step's position, the comments that are open on it, a paragraph each.
pub(crate) fn shown(view: &View) -> HashMap<usize, String> {
    let written =
        view.file.events.iter().filter_map(|event| Some((event.index, event.comment.clone()?)));
    let mut shown: HashMap<usize, String> = written.collect();
    for Thread { opening, event, .. } in all(view).into_iter().filter(|thread| !thread.done) {
        if let Some(event) = event.filter(|event| event.comment.as_ref() != Some(&opening.text)) {
            let add = |text: &mut String| *text += &format!("\n\n{}", opening.text);
            shown.entry(event.index).and_modify(add).or_insert(opening.text);
        }
    }
    shown
}

/// Opens a thread for each comment in the file that has none, whoever wrote it there.
pub(crate) fn unrecorded(view: &View) -> Change {
    let mut written = view
        .file
        .events
        .iter()
        .filter_map(|event| Some((event, event.comment.as_ref()?)))
        .peekable();
    let threads = written.peek().map(|_| all(view)).unwrap_or_default();
    let open = threads.iter().filter(|thread| !thread.done);
    let known: HashSet<_> =
        open.filter_map(|thread| Some((thread.event?.key, &thread.opening.text))).collect();
    let records = written.filter(|(event, text)| !known.contains(&(event.key, *text))).map(
        |(event, text)| {
            let code =
                event.shows.as_ref().zip(view.binding(event)).map(|(reference, binding)| Code {
                    path: reference.name().to_owned(),
                    side: binding.shown.clone(),
                    range: binding.range.or(event.range),
                    anchor: event.anchor,
                });
            let (step, title, narration) =
                (event.id.clone(), event.title.clone(), event.narration.clone());
            Entry::Open(Box::new(Opening {
                text: text.clone(),
                step,
                title,
                narration,
                code,
                key: event.key,
            }))
            .record()
        },
    );
    Change { records: records.collect(), ..Change::default() }
}

/// What a step can be known by after a rewrite. Never its id, which agents reuse.
#[derive(PartialEq, Eq, Hash)]
enum Mark<'a> {
    Key(Key),
    Comment(&'a str),
    Anchor(Key),
    Title(&'a str),
}

/// Gives each thread the step that alone has the best of its marks.
fn place<'a>(view: &'a View, threads: &mut [Thread<'a>], open: &HashSet<(Key, String)>) {
    let mut steps: HashMap<Mark<'_>, Option<&Event>> = HashMap::new();
    for event in &view.file.events {
        let carried = event
            .comment
            .as_deref()
            .filter(|text| !open.contains(&(event.key, (*text).to_owned())));
        for mark in
            marks(event.key, carried, event.shows.as_ref().map(|_| event.anchor), &event.title)
        {
            steps.entry(mark).and_modify(|step| *step = None).or_insert(Some(event));
        }
    }
    let find = |opening: &Opening| {
        let anchor = opening.code.as_ref().map(|code| code.anchor);
        let steps: &HashMap<Mark<'_>, Option<&'a Event>> = &steps;
        marks(opening.key, Some(&opening.text), anchor, &opening.title)
            .find_map(|mark| *steps.get(&mark)?)
    };
    for thread in threads {
        thread.event = find(&thread.opening);
    }
}

fn marks<'a>(
    key: Key,
    comment: Option<&'a str>,
    anchor: Option<Key>,
    title: &'a str,
) -> impl Iterator<Item = Mark<'a>> {
    let title = Some(title).filter(|title| !title.trim().is_empty());
    [
        Some(Mark::Key(key)),
        comment.map(Mark::Comment),
        anchor.map(Mark::Anchor),
        title.map(Mark::Title),
    ]
    .into_iter()
    .flatten()
}
