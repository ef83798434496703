//! Showing threads: under their lines, with their step or file, or alone with their code then and now.

use std::collections::HashMap;

use debrief_proto::agent::{Excerpt, Thread};
use debrief_proto::resolve::{Confidence, Range};
use debrief_proto::thread::{Author, ReplyToThread, ThreadState};
use debrief_proto::trace::Step;
use ratatui::style::Style;
use ratatui::text::Span;

use super::live::Stale;
use super::pane::Pane;
use super::{Bookmark, Player, Stop};
use crate::cli::reading::outline::{self, Mark};
use crate::cli::reading::player::Theme;
use crate::cli::reading::player::entry::{Entry, Role, Side};
use crate::cli::reading::player::listing::Listing;
use crate::cli::reading::player::text::{self, Rows};
use crate::cli::reading::player::widgets::Popup;
use crate::cli::traces::code;

impl Player<'_> {
    pub(super) fn listed_threads(&self) -> impl Iterator<Item = &Thread> {
        self.stops[self.starts()[1]..].iter().filter_map(|stop| match stop {
            Stop::Thread(place) => self.threads.get(*place),
            _ => None,
        })
    }

    pub(super) fn is_on_step(&self, thread: &Thread, step: &Step) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.info.path == thread.trace)
            && (thread.step.as_ref())
                .is_some_and(|id| *id == step.id || *id == format!("@{}", step.index))
    }

    /// The threads of this stop that stand under none of its lines.
    pub(super) fn threads_above_code(&self) -> Vec<&Thread> {
        let entries = self.pane.iter().flat_map(|pane| pane.listing.entries());
        let inline: Vec<_> = entries.filter_map(thread_of).collect();
        let threads = self.listed_threads().filter(|thread| match self.stop() {
            Some(Stop::Step(place)) => self.is_on_step(thread, &self.steps()[place]),
            Some(Stop::File(place)) => {
                thread.trace.is_empty() && is_in(thread, &self.files()[place].path)
            }
            Some(Stop::Thread(place)) => thread.thread == self.threads[place].thread,
            None => false,
        });
        threads.filter(|thread| !inline.contains(&&*thread.thread)).collect()
    }

    /// The thread at the cursor or just under its line, or else the last one above the code.
    pub(super) fn thread_here(&self) -> Option<&Thread> {
        let inline = self.pane.as_ref().and_then(|Pane { listing, .. }| {
            listing.entries().iter().skip(listing.cursor()).take(2).find_map(thread_of)
        });
        match inline {
            Some(name) => self.threads.iter().find(|thread| thread.thread == name),
            None => self.threads_above_code().pop(),
        }
    }

    /// Puts each thread under its last line. `texts` names the left and the right text, if known.
    ///
    /// A thread is put only under lines that read as its own do, or as those that replaced them do.
    pub(super) fn with_threads(
        &self,
        entries: Vec<Entry>,
        path: &str,
        texts: [&Option<String>; 2],
        step: Option<&Step>,
    ) -> Vec<Entry> {
        let threads: Vec<_> = self.listed_threads().filter(|thread| is_in(thread, path)).collect();
        if threads.is_empty() {
            return entries;
        }
        let sourced = entries.iter().enumerate().filter_map(|(at, it)| Some((it.source?, at)));
        let positions: HashMap<_, _> = sourced.collect();
        let find = |side, range: Option<Range>, excerpt: &Excerpt| {
            let Range { start_line, end_line, .. } = range?;
            let mut lines = (start_line..=end_line).zip(&excerpt.lines);
            let is_same = lines.all(|(number, line)| {
                positions
                    .get(&(side, number))
                    .is_none_or(|at| entries[*at].text == text::safe(line))
            });
            positions
                .get(&(side, end_line))
                .filter(|_| is_same && !excerpt.lines.is_empty())
                .copied()
        };
        let mut under: HashMap<usize, Vec<Entry>> = HashMap::new();
        for thread in threads {
            let Some(code) = &thread.code else { continue };
            let own_step = step.filter(|step| self.is_on_step(thread, step));
            let lines = |range: Option<Range>| range.map(|it| (it.start_line, it.end_line));
            if own_step.is_some_and(|step| lines(step.range) == lines(code.range)) {
                continue;
            }
            let [in_left, in_right] = texts.map(|text| text.is_some() && *text == thread.in_text);
            let own = |side, applies: bool| find(side, code.range.filter(|_| applies), code);
            let same = (own(Side::Right, in_right || own_step.is_some()))
                .or_else(|| find(Side::Right, thread.place, code))
                .map(|at| (at, ""));
            let changed = || {
                let now = thread.now.as_ref()?;
                Some((find(Side::Right, now.range, now)?, " · on earlier code: Enter shows it"))
            };
            let removed = || Some((own(Side::Left, in_left)?, ""));
            if let Some((at, remark)) = same.or_else(changed).or_else(removed) {
                under.entry(at).or_default().extend(inline(thread, remark, entries[at].hunk));
            }
        }
        let entries = entries.into_iter().enumerate();
        entries
            .flat_map(|(at, it)| [it].into_iter().chain(under.remove(&at).unwrap_or_default()))
            .collect()
    }

    pub(super) fn go_to_thread(&mut self) {
        let thread = self.thread_here().map(|thread| Bookmark::Thread(thread.thread.clone()));
        if let Some(stop) = thread.and_then(|bookmark| self.find(&bookmark)) {
            self.go(stop);
        }
    }

    pub(super) fn close_thread(&mut self) {
        let Some(thread) = self.thread_here().filter(|thread| !thread.done) else {
            return self.message = "There is no open thread here.".into();
        };
        let request = ReplyToThread { done: true, ..self.reply_to(thread) };
        match self.daemon.call(&request) {
            Ok(_) => self.message = "The thread is done. A reply opens it again.".into(),
            Err(error) => self.popup = Some(Popup::error("The thread is still open", error)),
        }
        let reloaded = self.reload(Stale { threads: true, ..Stale::default() });
        self.report(reloaded);
    }

    pub(super) fn reply_to(&self, thread: &Thread) -> ReplyToThread {
        ReplyToThread {
            workspace: self.daemon.workspace(),
            thread: thread.thread.clone(),
            author: Some(Author::Reviewer),
            ..ReplyToThread::default()
        }
    }
}

pub(super) fn is_in(thread: &Thread, path: &str) -> bool {
    thread.code.as_ref().is_some_and(|code| code.path == path)
}

fn thread_of(entry: &Entry) -> Option<&str> {
    let Role::Thread(name) = &entry.role else { return None };
    Some(name)
}

/// What a thread is on.
pub(super) fn subject(thread: &Thread) -> String {
    match &thread.code {
        Some(code) => code::location(&code.path, code.range),
        None if thread.trace.is_empty() => "the review".to_owned(),
        None if thread.title.is_empty() => "a step".to_owned(),
        None => thread.title.clone(),
    }
}

pub(super) fn state_word(state: ThreadState) -> &'static str {
    match state {
        ThreadState::Draft => "draft",
        ThreadState::Queued => "queued",
        ThreadState::Delivered => "delivered",
        ThreadState::Answered => "answered",
        ThreadState::Done => "done",
        _ => "open",
    }
}

/// Each message, after the word for who wrote it.
fn messages(thread: &Thread) -> impl Iterator<Item = (&'static str, &str)> {
    thread.messages.iter().enumerate().map(|(place, message)| match message.author {
        Author::Agent => ("Agent: ", &*message.text),
        _ if place == 0 => ("Comment: ", &*message.text),
        _ => ("Reviewer: ", &*message.text),
    })
}

/// A whole thread as prose, under what it is on and where it stands.
pub(super) fn rows(thread: &Thread, theme: &Theme, width: usize) -> Rows {
    let heading = format!("✎ {} · {}", state_word(thread.state), subject(thread));
    let mut rows = text::plain(&heading, theme.quiet, width);
    for (label, words) in messages(thread) {
        rows.extend(text::labelled(
            Span::styled(label, theme.remark.bold()),
            words,
            Style::new(),
            width,
        ));
    }
    rows
}

fn inline(thread: &Thread, remark: &str, hunk: Option<usize>) -> Vec<Entry> {
    let entry = |label: &str, words: &str| Entry {
        hunk,
        ..Entry::labelled(Role::Thread(thread.thread.clone()), label, words)
    };
    let mut entries = vec![entry(&format!("✎ {}", state_word(thread.state)), remark)];
    for (label, words) in messages(thread) {
        let indent = " ".repeat(label.len());
        let labels = [label].into_iter().chain(std::iter::repeat(&*indent));
        entries.extend(labels.zip(words.lines()).map(|(label, line)| entry(label, line)));
    }
    entries
}

/// The lines that a thread was started on and, if they have changed, those in their stead.
pub(super) fn then_and_now(thread: &Thread) -> Option<Pane> {
    let code = thread.code.as_ref()?;
    let lines = |excerpt: &Excerpt, mark| {
        let first = excerpt.range.map_or(1, |range| range.start_line);
        let lines = outline::source_lines(first, excerpt.lines.iter().map(String::as_str), None);
        lines.map(|line| Entry { mark, ..line.into() }).collect::<Vec<_>>()
    };
    let title = |words: &str| vec![Entry::labelled(Role::Gap(0..0), "", words)];
    let (entries, label) = match &thread.now {
        None => (lines(code, Mark::Highlight), "as commented on"),
        Some(now) => {
            let after = if now.lines.is_empty() { "Now: these lines are gone" } else { "Now" };
            let parts =
                [title("Then"), lines(code, Mark::Removed), title(after), lines(now, Mark::Added)];
            (parts.concat(), "then → now")
        }
    };
    let mut listing = Listing::new(&code.path, entries);
    listing.start_at(0);
    let now = thread.now.iter().flat_map(|now| &now.warnings);
    let moved =
        thread.place.filter(|place| Some(place.start_line) != code.range.map(|it| it.start_line));
    let moved =
        moved.map(|place| format!("They are now at {}.", code::location(&code.path, Some(place))));
    Some(Pane {
        label: label.to_owned(),
        confidence: (code.confidence >= Confidence::Suspect).then_some(code.confidence),
        warnings: code.warnings.iter().chain(now).cloned().collect(),
        remarks: Vec::from_iter(moved),
        ..Pane::new(code::location(&code.path, code.range), listing)
    })
}
