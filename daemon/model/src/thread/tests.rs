use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::manifest::{CommentNote, Note, OpenedComment, Record};
use crate::state::TraceState;
use crate::testing::{step, trace};

fn message(author: Author, text: &str) -> Message {
    Message::new(author, text, Timestamp::UNIX_EPOCH, None)
}

fn start(threads: &mut Threads, text: &str) -> String {
    let thread = threads.entry(&Thread::default());
    thread.add(message(Author::Reviewer, text));
    thread.name.clone()
}

fn add(threads: &mut Threads, name: &str, author: Author, text: &str) {
    threads.get_mut(name).unwrap().add(message(author, text));
}

/// Delivers all that is queued, and gives the messages that were new to the agent.
fn deliver(threads: &mut Threads) -> Vec<String> {
    let handback = threads.undelivered();
    threads.note_delivered(&handback);
    new_in(&handback)
}

fn new_in(handback: &Handback) -> Vec<String> {
    let messages = handback.threads.iter().flat_map(|thread| &thread.messages);
    messages.filter(|it| it.stage == Stage::Queued).map(|it| it.text.clone()).collect()
}

fn state(threads: &Threads, name: &str) -> State {
    threads.get(name).unwrap().state()
}

/// One thread, whose comment `A` the agent has been given.
fn delivered() -> Threads {
    let mut threads = Threads::default();
    start(&mut threads, "A");
    threads.send(Verdict::Changes, None, None);
    deliver(&mut threads);
    threads
}

#[test]
fn a_thread_goes_from_draft_to_done_and_opens_again() {
    let mut threads = Threads::default();
    let name = &start(&mut threads, "A");
    assert_eq!((state(&threads, name), threads.round_state()), (State::Draft, None));
    assert!(threads.undelivered().is_empty());
    threads.send(Verdict::Changes, None, None);
    assert_eq!((state(&threads, name), threads.round_state()), (State::Queued, Some(State::Queued)));
    assert_eq!(deliver(&mut threads), ["A"]);
    assert_eq!(threads.round_state(), Some(State::Delivered));
    assert!(threads.undelivered().is_empty());
    add(&mut threads, name, Author::Agent, "Fixed");
    assert_eq!((state(&threads, name), threads.round_state()), (State::Answered, Some(State::Answered)));
    threads.get_mut(name).unwrap().close(Author::Agent);
    assert_eq!(state(&threads, name), State::Done);

    add(&mut threads, name, Author::Reviewer, "Not quite");
    assert_eq!((state(&threads, name), threads.get(name).unwrap().request()), (State::Draft, "Not quite"));
}

#[test]
fn what_the_reviewer_wrote_meanwhile_outlives_the_agents_answer() {
    let mut threads = delivered();
    add(&mut threads, "t1", Author::Reviewer, "B");
    threads.send(Verdict::Changes, None, None);
    add(&mut threads, "t1", Author::Reviewer, "C");
    add(&mut threads, "t1", Author::Agent, "Did A");
    threads.get_mut("t1").unwrap().close(Author::Agent);
    assert!(!threads.get("t1").unwrap().is_done());
    assert_eq!(threads.undelivered().threads[0].messages.len(), 3, "the draft is not handed over");
    assert_eq!(deliver(&mut threads), ["B"]);
    threads.send(Verdict::Changes, None, None);
    assert_eq!(deliver(&mut threads), ["C"]);
    assert!(!threads.get("t1").unwrap().is_done());
}

#[test]
fn a_comment_that_was_answered_or_taken_back_first_is_not_delivered() {
    for author in [Author::Agent, Author::Reviewer] {
        let mut threads = Threads::default();
        start(&mut threads, "A");
        threads.send(Verdict::Changes, None, None);
        threads.get_mut("t1").unwrap().close(author);
        assert!(threads.undelivered().is_empty());
    }
}

#[test]
fn a_message_with_no_author_is_the_agents_only_while_it_owes_an_answer() {
    let mut threads = Threads::default();
    let next = |threads: &Threads| threads.get("t1").unwrap().next_author();
    start(&mut threads, "A");
    assert_eq!(next(&threads), Author::Reviewer);
    threads.send(Verdict::Changes, None, None);
    assert_eq!(next(&threads), Author::Reviewer);
    deliver(&mut threads);
    assert_eq!(next(&threads), Author::Agent);
    add(&mut threads, "t1", Author::Agent, "3 or 4?");
    assert_eq!(next(&threads), Author::Reviewer);
}

#[test]
fn a_verdict_is_taken_once_and_a_late_receipt_does_not_take_the_next() {
    let mut threads = Threads::default();
    threads.send(Verdict::Changes, None, None);
    let first = threads.undelivered();
    threads.send(Verdict::Approved, None, None);
    threads.note_delivered(&first);
    assert_eq!(threads.undelivered().round.unwrap().verdict, Verdict::Approved);
    deliver(&mut threads);
    assert!(threads.undelivered().is_empty());
}

#[test]
fn a_thread_is_in_the_store_whichever_of_the_two_documents_was_written_last() {
    let (mut threads, mut closed) = (delivered(), Threads::default());
    let before = threads.clone();
    threads.get_mut("t1").unwrap().close(Author::Agent);
    let open = threads.without_closed(&mut closed);
    assert_eq!((open.iter().count(), closed.iter().count()), (0, 1));
    assert_eq!(state(&before.with_closed(&closed), "t1"), State::Delivered);

    let mut threads = open.clone().with_closed(&closed);
    add(&mut threads, "t1", Author::Reviewer, "B");
    let reopened = threads.without_closed(&mut closed);
    assert_eq!(state(&open.with_closed(&closed), "t1"), State::Done);
    assert_eq!(state(&reopened.with_closed(&closed), "t1"), State::Draft);
    assert_eq!(start(&mut Threads::default().with_closed(&closed), "New"), "t2");
}

#[test]
fn open_threads_have_a_limit() {
    let mut threads = Threads::default();
    start(&mut threads, &"x".repeat(16 << 20));
    assert!(threads.check_room().is_err());
    threads.get_mut("t1").unwrap().close(Author::Reviewer);
    assert!(threads.check_room().is_ok());
}

/// Reviewers write and send, and agents take offers, confirm them late or never, answer and close.
#[test]
fn no_message_is_lost_and_each_sent_one_is_delivered_once() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut threads, mut closed) = (delivered(), Threads::default());
        let (mut offers, mut written) = (Vec::<Handback>::new(), 1);
        // For each message that must reach the agent, how often it has.
        let mut deliveries = BTreeMap::new();
        for turn in 0..40 {
            let name = &format!("t{}", random.usize(1..=threads.iter().count()));
            let (text, is_known) = (format!("m{turn}"), threads.get(name).unwrap().has(Stage::Delivered));
            match random.u8(..8) {
                0 => _ = start(&mut threads, &text),
                1 => add(&mut threads, name, Author::Reviewer, &text),
                2 if is_known => add(&mut threads, name, Author::Agent, &text),
                3 if is_known => threads.get_mut(name).unwrap().close(Author::Agent),
                4 => threads.send(Verdict::Changes, None, None),
                5 => {
                    let mut offer = threads.undelivered();
                    offers.iter().for_each(|other| offer.remove(other));
                    offers.push(offer);
                }
                _ if offers.is_empty() => {}
                _ => {
                    let offer = offers.swap_remove(random.usize(..offers.len()));
                    if random.bool() {
                        threads.note_delivered(&offer);
                        new_in(&offer).into_iter().for_each(|it| *deliveries.entry(it).or_insert(0) += 1);
                    }
                }
            }
            let messages = || threads.iter().flat_map(|thread| &thread.messages);
            if let Some(new) = messages().find(|message| message.text == text) {
                written += 1;
                deliveries.extend((new.author == Author::Reviewer).then_some((text, 0)));
            }
            threads = threads.without_closed(&mut closed).with_closed(&closed);
        }
        threads.send(Verdict::Changes, None, None);
        deliver(&mut threads).into_iter().for_each(|it| *deliveries.entry(it).or_insert(0) += 1);
        assert!(deliveries.values().all(|times| *times == 1), "seed {seed}: {deliveries:?}");
        assert_eq!(threads.iter().map(|it| it.messages.len()).sum::<usize>(), written, "seed {seed}");
    }
}

fn note(note: CommentNote) -> Record {
    Note::Comment(note).into()
}

/// The trace with a comment recorded on its first step.
fn commented(trace: &TraceState, text: &str) -> TraceState {
    let event = &trace.file.events[0];
    trace.with_records(&[note(CommentNote::Open(Box::new(OpenedComment {
        text: text.to_owned(),
        step: event.id.clone(),
        title: event.title.clone(),
        narration: event.narration.clone(),
        code: None,
        key: event.key,
    })))])
}

/// What the `comment` command does to the first step.
fn set_field(threads: &mut Threads, trace: &TraceState, text: Option<&str>) -> TraceState {
    let trace = text.map_or_else(|| trace.clone(), |text| commented(trace, text));
    let on_trace = threads.on_trace("", &trace);
    let replaced = threads.note_field(&on_trace, &trace.file.events[0], text, Timestamp::UNIX_EPOCH);
    trace.with_records(&replaced.into_iter().map(|it| note(CommentNote::Withdrawn(it))).collect::<Vec<_>>())
}

fn listed(threads: &Threads, trace: &TraceState) -> Value {
    let row = |own: &StepThread<'_>| {
        let texts: Vec<_> = own.thread.messages.iter().map(|message| &*message.text).collect();
        format!("{} {:?} {}", own.thread.id(), own.thread.state(), texts.join("|"))
    };
    threads.on_trace("", trace).iter().map(row).collect()
}

#[test]
fn a_comment_that_is_found_in_a_trace_is_listed_and_never_queued() {
    let trace = commented(&trace(&[step("A", "", 1)]), "Stranger's");
    let mut threads = Threads::default();
    threads.send(Verdict::Changes, None, None);
    assert_eq!(listed(&threads, &trace), json!(["c1 Open Stranger's"]));
    assert_eq!(threads.undelivered().threads, []);
}

#[test]
fn a_steps_comment_is_replaced_until_it_has_a_reply_and_is_then_added_to() {
    let mut threads = Threads::default();
    let trace = set_field(&mut threads, &trace(&[step("A", "", 1)]), Some("Typo"));
    let trace = set_field(&mut threads, &trace, Some("Retry more"));
    let trace = set_field(&mut threads, &trace, Some("Retry more"));
    assert_eq!(listed(&threads, &trace), json!(["c2 Queued Retry more"]));
    assert_eq!(deliver(&mut threads), ["Retry more"]);

    add(&mut threads, "t2", Author::Agent, "3 or 4?");
    let trace = set_field(&mut threads, &trace, Some("4"));
    assert_eq!(listed(&threads, &trace), json!(["c2 Queued Retry more|3 or 4?|4"]));
    assert_eq!(StepComments::of(&trace, &threads.on_trace("", &trace)).by_step[&1], "4");

    let trace = set_field(&mut threads, &trace, None);
    assert_eq!(listed(&threads, &trace), json!(["c2 Done Retry more|3 or 4?|4"]));
    assert!(threads.undelivered().is_empty());
}

#[test]
fn what_an_earlier_release_replaced_keeps_its_replies() {
    let first = commented(&trace(&[step("A", "", 1)]), "Retry more");
    let replaced = [CommentNote::Reply(1, "3 or 4?".into()), CommentNote::Withdrawn(1)].map(note);
    let trace = commented(&first.with_records(&replaced), "4");
    assert_eq!(listed(&Threads::default(), &trace), json!(["c1 Done Retry more|3 or 4?", "c2 Open 4"]));
}

#[test]
fn many_threads_stand_on_a_step_and_follow_it_or_lose_it() {
    let first = trace(&[step("A", "", 1)]);
    let mut threads = Threads::default();
    for text in ["One", "Two"] {
        let thread = Thread::new("", Some(ThreadStep::of(&first, &first.file.events[0])), None);
        threads.entry(&thread).add(message(Author::Reviewer, text));
    }
    let sum = |trace: &TraceState| {
        let StepComments { by_step, adrift, .. } = StepComments::of(trace, &threads.on_trace("", trace));
        (Vec::from_iter(by_step), adrift)
    };
    let moved = first.rewritten(&[step("New", "", 9), step("A", "Reworded.", 4)]);
    assert_eq!(sum(&moved), (vec![(2, "One\n\nTwo".to_owned())], 0));
    assert_eq!(sum(&moved.rewritten(&[step("New", "", 9)])), (vec![], 2));
    assert!(threads.on_trace("other/", &first).is_empty());
}
