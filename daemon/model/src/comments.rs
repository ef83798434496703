//! The comments that have stood in steps' `comment` fields, and the steps that they are on now.
//!
//! A comment in the file is always open. One that has left the file is open until it is closed.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::digest::Key;
use crate::manifest::{Change, CommentNote, CommentedCode, Note, OpenedComment};
use crate::shown::{Texts, show_step};
use crate::state::TraceState;
use crate::trace::Event;

pub struct FieldComment<'a> {
    pub number: usize,
    pub opening: &'a OpenedComment,
    pub replies: Vec<String>,
    pub done: bool,
    /// Its step now.
    pub event: Option<&'a Event>,
}

impl FieldComment<'_> {
    pub fn id(&self) -> String {
        format!("c{}", self.number)
    }

    pub fn is_open_on(&self, event: &Event) -> bool {
        !self.done && self.event.is_some_and(|own| own.key == event.key)
    }
}

/// Oldest first. One that was withdrawn before any reply is left out.
pub fn all(trace: &TraceState) -> Vec<FieldComment<'_>> {
    let mut comments: BTreeMap<usize, FieldComment<'_>> = BTreeMap::new();
    let (mut open, mut number) = (HashSet::new(), 0);
    let identity = |opening: &OpenedComment| (opening.key, opening.text.clone());
    for note in trace.manifest.notes() {
        let Note::Comment(entry) = note else { continue };
        match entry {
            // The watcher and a request may both have come upon it.
            CommentNote::Open(opening) if !open.insert(identity(opening)) => {}
            CommentNote::Open(opening) => {
                number += 1;
                comments.insert(
                    number,
                    FieldComment { number, opening, replies: Vec::new(), done: false, event: None },
                );
            }
            CommentNote::Reply(to, text) => {
                comments.entry(*to).and_modify(|comment| comment.replies.push(text.clone()));
            }
            CommentNote::Done(closed) | CommentNote::Withdrawn(closed) => {
                let Some(mut comment) = comments.remove(closed) else { continue };
                open.remove(&identity(comment.opening));
                comment.done = true;
                if matches!(entry, CommentNote::Done(_)) || !comment.replies.is_empty() {
                    comments.insert(*closed, comment);
                }
            }
        }
    }
    let mut comments: Vec<_> = comments.into_values().collect();
    if !comments.is_empty() {
        place(trace, &mut comments, &open);
    }
    comments
}

/// Records each comment in the file that is not yet recorded, whoever wrote it there.
pub fn unrecorded(trace: &TraceState, texts: &dyn Texts) -> Change {
    let mut written = trace
        .file
        .events
        .iter()
        .filter_map(|event| Some((event, event.comment.as_ref()?)))
        .peekable();
    let comments = written.peek().map(|_| all(trace)).unwrap_or_default();
    let open = comments.iter().filter(|comment| !comment.done);
    let known: HashSet<_> =
        open.filter_map(|comment| Some((comment.event?.key, &comment.opening.text))).collect();
    let mut change = Change::default();
    for (event, text) in written.filter(|(event, text)| !known.contains(&(event.key, *text))) {
        let code = show_step(trace, event, texts).map(|step| CommentedCode {
            path: step.shown.name().to_owned(),
            side: step.shown.record(&mut change.texts),
            range: step.shown.range,
            anchor: event.anchor,
        });
        let comment = OpenedComment {
            text: text.clone(),
            step: event.id.clone(),
            title: event.title.clone(),
            narration: event.narration.clone(),
            code,
            key: event.key,
        };
        change.records.push(Note::Comment(CommentNote::Open(Box::new(comment))).into());
    }
    change
}

/// What a step can be known by after a rewrite. Never its id, which agents reuse.
#[derive(PartialEq, Eq, Hash)]
enum Trait<'a> {
    Key(Key),
    Comment(&'a str),
    Anchor(Key),
    Title(&'a str),
}

/// Gives each comment the step that alone has the best of its traits.
fn place<'a>(trace: &'a TraceState, comments: &mut [FieldComment<'a>], open: &HashSet<(Key, String)>) {
    let mut steps: HashMap<Trait<'_>, Option<&Event>> = HashMap::new();
    for event in &trace.file.events {
        let carried = event
            .comment
            .as_deref()
            .filter(|text| !open.contains(&(event.key, (*text).to_owned())));
        for shared in
            traits(event.key, carried, event.shows.as_ref().map(|_| event.anchor), &event.title)
        {
            steps.entry(shared).and_modify(|step| *step = None).or_insert(Some(event));
        }
    }
    let find = |opening: &OpenedComment| {
        let anchor = opening.code.as_ref().map(|code| code.anchor);
        let steps: &HashMap<Trait<'_>, Option<&'a Event>> = &steps;
        traits(opening.key, Some(&opening.text), anchor, &opening.title)
            .find_map(|shared| *steps.get(&shared)?)
    };
    for comment in comments {
        comment.event = find(comment.opening);
    }
}

fn traits<'a>(
    key: Key,
    comment: Option<&'a str>,
    anchor: Option<Key>,
    title: &'a str,
) -> impl Iterator<Item = Trait<'a>> {
    let title = Some(title).filter(|title| !title.trim().is_empty());
    [
        Some(Trait::Key(key)),
        comment.map(Trait::Comment),
        anchor.map(Trait::Anchor),
        title.map(Trait::Title),
    ]
    .into_iter()
    .flatten()
}
