//! The table of dates in `docs/binding.md`, from the events onwards.

use std::time::Duration;

use super::FileChange::{Closed, Created, MovedIn, MovedOut, Removed, Touched, Written};
use super::*;
use crate::repairs::Repairs;
use crate::testing::{parse, path, trace};

const TRACE: &str = ".debrief/t/t.jsonl";
/// The last scan, the last moment at which no event was waiting, and the times of the trace.
const SCAN: FileTime = 10;
const HEARD: FileTime = 20;
const BORN: FileTime = 30;
const WRITTEN: FileTime = 50;
const TIMES: FileTimes = FileTimes { modified: WRITTEN, changed: WRITTEN, born: Some(BORN) };
const READ: Read = Read {
    times: Some(TIMES),
    extent: Extent::Whole,
    existed_before: true,
    has_changed: true,
    was_caught_up: true,
    is_current: true,
    uptime: Duration::ZERO,
};

fn watching() -> WriteLog {
    let mut log = WriteLog::new(Some(SCAN));
    log.detection = Detection::Events;
    log
}

fn hear(log: &mut WriteLog, trace: &str, changes: &[FileChange], until: FileTime) {
    changes.iter().for_each(|it| log.hear(WatchEvent::Trace(path(trace), *it), Some(until)));
}

fn after(changes: &[FileChange]) -> WriteLog {
    let mut log = watching();
    hear(&mut log, TRACE, changes, HEARD);
    log
}

/// Of a trace that the store knows.
fn evidence(log: &mut WriteLog, read: Read) -> WriteEvidence {
    let heard = log.take(&path(TRACE), read);
    WriteEvidence { heard, manifest: ManifestState::Present, had_steps: true, ..Default::default() }
}

fn dated(log: &mut WriteLog, read: Read) -> AbsentAt {
    date(&evidence(log, read)).absent_until()
}

fn one_write() -> WriteEvidence {
    evidence(&mut after(&[Written, Closed]), READ)
}

fn folder(born: Option<FileTime>, moved: bool, is_gone: bool) -> WatchEvent {
    WatchEvent::Folder { path: path(".debrief/t"), made: born.is_some(), born, moved, is_gone }
}

#[test]
fn each_run_of_events_has_its_date() {
    let table: [(&[FileChange], AbsentAt, bool); 9] = [
        (&[Written, Closed], Some(WRITTEN), true),
        (&[Written, Written, Written, Closed], Some(WRITTEN), true),
        (&[Created, Written, Closed], Some(WRITTEN), true),
        (&[Written, Closed, Touched], Some(WRITTEN), true),
        (&[MovedIn], Some(BORN), true),
        (&[Written, Closed, Written, Closed], Some(HEARD), false),
        (&[Created, Closed, Written, Closed], Some(BORN), false),
        (&[Written, Closed, MovedIn], Some(HEARD), false),
        (&[Written, Closed, Removed, Created, Closed], Some(HEARD), false),
    ];
    for (changes, absent_until, is_single) in table {
        let timing = date(&evidence(&mut after(changes), READ));
        assert_eq!(
            (timing.absent_until(), timing.is_single_write()),
            (absent_until, is_single),
            "{changes:?}"
        );
    }
}

#[test]
fn an_event_that_may_be_out_of_order_dates_nothing() {
    let mut log = WriteLog::new(Some(SCAN));
    log.hear(WatchEvent::Trace(path(TRACE), Created).into_hint(), Some(HEARD));
    let heard = log.take(&path(TRACE), READ);
    let evidence = WriteEvidence { heard, folder_born: Some(SCAN + 1), ..WriteEvidence::default() };
    assert_eq!(date(&evidence).absent_until(), Some(SCAN));
    assert_eq!(
        date(&WriteEvidence { is_witnessed: true, ..evidence }).absent_until(),
        Some(SCAN + 1)
    );
}

#[test]
fn a_time_that_a_tool_set_forward_takes_the_date_away() {
    let times = Some(FileTimes { modified: 99, ..TIMES });
    assert_eq!(dated(&mut after(&[Written]), Read { times, ..READ }), None);
}

#[test]
fn a_renamed_file_is_as_old_as_its_birth_or_else_as_the_last_quiet_moment() {
    let born = |born| Read { times: Some(FileTimes { born, ..TIMES }), ..READ };
    assert_eq!(dated(&mut after(&[MovedIn]), born(Some(5))), Some(5));
    assert_eq!(dated(&mut after(&[MovedIn]), born(None)), Some(HEARD));
    assert_eq!(dated(&mut after(&[MovedIn]), Read { is_current: false, ..READ }), Some(HEARD));
}

#[test]
fn a_write_whose_barrier_was_not_passed_may_be_many() {
    assert_eq!(dated(&mut after(&[Written]), Read { was_caught_up: false, ..READ }), Some(HEARD));
}

#[test]
fn a_change_that_raised_no_event_dates_from_the_last_scan_and_is_remembered() {
    let mut log = after(&[Touched]);
    assert_eq!(dated(&mut log, READ), Some(SCAN));
    assert_eq!((log.silent_since(), log.all_read_until()), (Some(Duration::ZERO), None));
    hear(&mut log, TRACE, &[Written], HEARD);
    assert_eq!(log.silent_since(), None);
}

#[test]
fn a_trace_that_nobody_wrote_has_no_date() {
    assert_eq!(dated(&mut after(&[Touched]), Read { has_changed: false, ..READ }), None);
}

#[test]
fn a_write_to_a_file_whose_creation_was_not_heard_dates_from_the_last_scan() {
    assert_eq!(dated(&mut after(&[Written]), Read { existed_before: false, ..READ }), Some(SCAN));
}

#[test]
fn after_lost_events_a_write_dates_from_before_the_loss() {
    let mut log = watching();
    log.hear(WatchEvent::Lost, Some(HEARD));
    hear(&mut log, TRACE, &[Written], 40);
    assert_eq!(dated(&mut log, READ), Some(HEARD));
}

#[test]
fn a_scan_dates_from_the_one_before_and_the_first_gives_no_date() {
    for last_scan in [Some(SCAN), None] {
        let mut log = WriteLog::new(last_scan);
        log.request_scan();
        assert_eq!(dated(&mut log, READ), last_scan);
    }
}

#[test]
fn a_file_that_is_older_than_the_scan_that_missed_it_has_no_date() {
    let mut log = WriteLog::new(Some(WRITTEN + 1));
    log.request_scan();
    assert_eq!(dated(&mut log, READ), None);
}

#[test]
fn what_events_proved_is_taken_back_once_they_are_found_wanting() {
    let mut log = watching();
    log.caught_up(Some(HEARD));
    log.stop_relying_on_events();
    log.request_scan();
    assert_eq!(dated(&mut log, READ), Some(SCAN));
}

#[test]
fn a_new_folder_dates_its_traces_and_one_that_is_moved_in_does_not() {
    let in_folder = |event, born| {
        let mut log = watching();
        log.hear(event, Some(HEARD));
        dated(&mut log, Read { times: Some(FileTimes { born: Some(born), ..TIMES }), ..READ })
    };
    assert_eq!(in_folder(folder(Some(25), false, false), BORN), Some(25));
    assert_eq!(in_folder(folder(None, true, false), 5), Some(5));
}

#[test]
fn steps_that_went_unread_may_turn_up_in_another_trace() {
    let losses: [fn(&mut WriteLog); 3] = [
        |log| hear(log, ".debrief/u.jsonl", &[Written, Removed], HEARD),
        |log| hear(log, ".debrief/u.jsonl", &[Written, Closed, Written, MovedOut], HEARD),
        |log| {
            [folder(Some(25), false, false), folder(None, false, true)]
                .into_iter()
                .for_each(|it| log.hear(it, Some(HEARD)))
        },
    ];
    for lose in losses {
        let mut log = watching();
        lose(&mut log);
        log.take_folders();
        hear(&mut log, TRACE, &[Written], 40);
        assert_eq!(dated(&mut log, READ), Some(HEARD));

        log.take(&path(".debrief/u.jsonl"), Read::default());
        log.take(&path(".debrief/u.jsonl"), Read { is_current: true, ..Read::default() });
        log.close_batch();
        hear(&mut log, TRACE, &[Written], 40);
        assert_eq!(dated(&mut log, READ), Some(WRITTEN));
    }
}

#[test]
fn a_trace_that_was_written_again_during_its_read_stays_waiting() {
    let mut log = after(&[Written, Closed, Written]);
    assert_eq!(dated(&mut log, Read { is_current: false, ..READ }), Some(HEARD));
    assert_eq!((log.waiting(9).len(), log.all_read_until()), (1, None));
    let times = Some(FileTimes { modified: 60, changed: 60, ..TIMES });
    assert_eq!(dated(&mut log, Read { times, ..READ }), Some(WRITTEN));
    assert_eq!(log.all_read_until(), Some(HEARD));
}

#[test]
fn any_reason_to_think_the_steps_older_takes_the_date_away() {
    let reasons: [fn(&mut WriteEvidence); 6] = [
        |it| it.is_unwatched = true,
        |it| it.is_git_unreadable = true,
        |it| it.manifest = ManifestState::Salvaged,
        |it| it.manifest = ManifestState::Absent,
        |it| it.unbound_read = Some(None),
        |it| it.step.is_retried = true,
    ];
    for (number, reason) in reasons.into_iter().enumerate() {
        let mut evidence = one_write();
        reason(&mut evidence);
        assert_eq!(date(&evidence).absent_until(), None, "reason {number}");
    }
}

#[test]
fn steps_that_could_not_be_bound_keep_their_earlier_date() {
    let timing = date(&WriteEvidence { unbound_read: Some(Some(15)), ..one_write() });
    assert_eq!((timing.absent_until(), timing.is_single_write()), (Some(15), false));
}

#[test]
fn a_repaired_line_is_as_old_as_its_first_writing() {
    let first = date(&WriteEvidence { heard: HeardWrites::polled(3, 7), ..Default::default() });
    let step = StepEvidence { repaired_line: Some(first), is_retried: false };
    let timing = date(&WriteEvidence { step, ..one_write() });
    assert_eq!((timing.absent_until(), timing.written()), (Some(3), 7));
}

#[test]
fn a_trace_that_the_store_has_never_seen_is_no_younger_than_its_file() {
    let times = Some(FileTimes { born: Some(5), ..TIMES });
    let known = evidence(&mut after(&[Written, Closed, Written]), Read { times, ..READ });
    let unknown = WriteEvidence { manifest: ManifestState::Absent, had_steps: false, ..known };
    assert_eq!((date(&known).absent_until(), date(&known).born()), (Some(HEARD), None));
    assert_eq!((date(&unknown).absent_until(), date(&unknown).born()), (Some(5), Some(5)));
}

#[test]
fn a_write_is_a_tools_if_the_repository_had_its_bytes_first_and_no_hook_saw_it() {
    let by_tool = |stored, is_staged, evidence| {
        let object = Some(TraceObject { stored, is_staged, is_whole: true });
        let timing = date(&WriteEvidence { object, ..evidence });
        assert_eq!(timing.absent_until().is_none(), timing.is_by_tool());
        timing.is_by_tool()
    };
    let times = [None, Some(WRITTEN - 1), Some(WRITTEN), Some(WRITTEN + 1)];
    assert_eq!(times.map(|it| by_tool(it, false, one_write())), [true, true, true, false]);
    assert_eq!(times.map(|it| by_tool(it, true, one_write())), [true, true, false, false]);
    assert!(by_tool(Some(WRITTEN), true, evidence(&mut after(&[Removed, Created]), READ)));
    assert!(!by_tool(None, false, WriteEvidence { is_witnessed: true, ..one_write() }));
}

#[test]
fn a_stash_takes_the_date_only_from_several_writes() {
    let stashed = |evidence| date(&WriteEvidence { last_stash: Some(99), ..evidence });
    let several = evidence(&mut after(&[Written, Closed, Written]), READ);
    assert_eq!([one_write(), several].map(|it| stashed(it).absent_until()), [Some(WRITTEN), None]);
}

#[test]
fn writes_that_a_rewrite_wiped_unread_bear_on_the_rest_of_that_rewrite() {
    let doubts = |changes: &[FileChange], extent, next_write| {
        let mut log = after(changes);
        evidence(&mut log, Read { extent, ..READ });
        hear(&mut log, TRACE, &[Written, Closed], WRITTEN);
        let times = Some(FileTimes { modified: next_write, changed: next_write, ..TIMES });
        let unread = date(&evidence(&mut log, Read { times, ..READ })).unread();
        [HEARD - 1, 40, WRITTEN + 1].map(|time| unread.is_some_and(|span| span.contains(time)))
    };
    let (open, closed) = (&[Written, Closed, Written], &[Written, Closed, Written, Closed]);
    assert_eq!(doubts(closed, Extent::Unfinished, 9 * SECOND), [false, true, true]);
    assert_eq!(doubts(closed, Extent::Shortened, 60), [false, true, false]);
    assert_eq!(doubts(open, Extent::Whole, 60), [false, true, false]);
    assert_eq!(doubts(open, Extent::Whole, 9 * SECOND), [false; 3]);
    assert_eq!(doubts(closed, Extent::Whole, 60), [false; 3]);
    assert_eq!(doubts(&[Written], Extent::Unfinished, 60), [false; 3]);
}

#[test]
fn a_new_step_takes_the_date_of_its_own_bad_line_or_of_any_that_has_gone_unmatched() {
    let first = Timing::for_tests(Some(3), true);
    let repaired = |before: &str, after: &str| {
        let mut state = trace(&[]);
        state.file = parse(before).into();
        let manifest = state.with_records(&state.seen_records(first)).manifest;
        let file = parse(after);
        let repairs = Repairs::find(&file, &manifest);
        file.events.iter().map(|event| repairs.date_of(event).is_some()).collect::<Vec<_>>()
    };
    let (bad, new) = ("{\"id\": \"e1\", \"title\": \"Old\",}\n", "{\"title\": \"New\"}\n");
    let same = "{\"id\":\"e2\",\"title\":\"Old\"}\n";
    assert_eq!(repaired(bad, &format!("{new}{same}")), [false, true]);
    assert_eq!(repaired(bad, &format!("{new}{bad}{same}")), [false, true]);
    assert_eq!(repaired(bad, &format!("{new}{{\"title\": \"Other\"}}")), [true, true]);
    assert_eq!(repaired("```json\n", new), [false]);
}

#[test]
fn a_bad_line_that_format_1_recorded_is_read_and_dates_every_step_once_it_has_gone() {
    let record = r#"{"bad-lines":{"2":{"absent-until":3,"single":true,"written":7,"born":null}}}"#;
    let state = trace(&[]).with_records(&[serde_json::from_str(record).unwrap()]);
    let file = parse("{\"title\": \"One\"}\n");
    let timing = Repairs::find(&file, &state.manifest).date_of(&file.events[0]).unwrap();
    assert_eq!((timing.absent_until(), timing.written()), (Some(3), 7));
}

impl Timing {
    pub(crate) fn by_tool_for_tests() -> Self {
        Self { by_tool: true, ..Self::for_tests(None, true) }
    }

    /// Written at 50, in a file that was born at 30.
    pub(crate) fn for_tests(absent_until: AbsentAt, single: bool) -> Self {
        Self {
            absent_until,
            single,
            written: WRITTEN,
            born: Some(BORN),
            unread: None,
            by_tool: false,
        }
    }
}
