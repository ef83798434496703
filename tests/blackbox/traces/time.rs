//! Steps bound to the working file, and what file times can prove about it.

use std::fs::File;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use super::*;

#[test]
fn the_watcher_captures_a_trace_whose_folder_is_made_in_the_same_instant() {
    let world = watched();
    for round in 0..15 {
        let (name, word) = (format!("t{round}"), format!("v{round}"));
        world.edit(&word);
        let mut socket = world.socket();
        socket.call("subscribe", json!({}));
        world.write_trace(&name, &[with(line("e1", 2), "title", &*name)]);
        socket.change(|change| change["name"] == name);
        world.edit("later");
        assert_eq!(world.verdict(&name, "e1"), format!("exact: {word} 2"));
    }
}

#[test]
fn a_trace_is_captured_with_no_client_connected() {
    let world = watched();
    world.write_trace("t", &[line("e1", 2)]);
    crate::support::eventually("the bundle is written", || {
        world.has(&format!("{BUNDLE}/{A}")).then_some(())
    });
    world.edit("new");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
}

#[test]
fn two_steps_show_two_versions_of_one_file() {
    let world = captured();
    world.edit("new");
    world.noticed(2, || world.append_step("t", &line("e2", 2)));
    world.edit("later");
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.verdict("t", "e2"), "exact: new 2");
}

#[test]
fn a_query_sees_the_write_before_it() {
    let world = captured();
    let mut socket = world.socket();
    for round in 2..22 {
        let id = format!("e{round}");
        world.edit(&id);
        world.append_step("t", &line(&id, 3));
        let answer =
            socket.call("resolve", json!({"workspace": world.dir, "trace": "t", "step": id}));
        assert_eq!(verdict(&answer), format!("exact: {id} 3"));
    }
}

#[test]
fn a_trace_saved_by_renaming_a_temporary_file_is_exact() {
    let world = captured();
    world.edit("new");
    world.tick();
    world.noticed(2, || {
        world.write(".debrief/replay/t/t.tmp", format!("{}{}\n", world.read(TRACE), line("e2", 3)));
        world.rename(".debrief/replay/t/t.tmp", TRACE);
    });
    world.edit("later");
    assert_eq!(world.verdict("t", "e2"), "exact: new 3");
}

#[test]
fn after_downtime_only_a_source_older_than_the_last_look_is_exact() {
    let world = watched();
    world.stop();
    world.write("before.rs", "before\n");
    let steps = [line("e1", 2), step("e2", "before.rs", 1, 1), step("e3", "after.rs", 1, 1)];
    steps
        .into_iter()
        .enumerate()
        .for_each(|(at, one)| world.write_trace(&format!("t{at}"), &[one]));
    world.tick();
    world.write("after.rs", "after\n");
    assert_eq!(world.verdict("t0", "e1"), "exact: old 2");
    assert_eq!(world.verdict("t1", "e2"), "inferred: before");
    assert_eq!(world.verdict("t2", "e3"), "suspect: after");
}

#[test]
fn an_edit_that_sets_its_mtime_back_is_still_seen() {
    let world = watched();
    world.stop();
    world.write_trace("t", &[line("e1", 2)]);
    world.edit("new");
    let yesterday = SystemTime::now() - Duration::from_secs(24 * 3600);
    File::open(world.dir.join(A)).unwrap().set_modified(yesterday).unwrap();
    assert_eq!(world.verdict("t", "e1"), "suspect: new 2");
}

#[test]
fn a_folder_swapped_in_during_downtime_is_not_exact() {
    let world = unwatched();
    world.write("other/a.rs", numbered("other", 9));
    world.tick();
    world.watch();
    world.stop();
    world.write_trace("t", &[line("e1", 2)]);
    world.rename("src", "gone");
    world.rename("other", "src");
    assert_ne!(world.resolve("t", "e1")["confidence"], "exact");
}

#[test]
fn of_steps_that_appeared_unseen_around_an_edit_only_the_last_is_inferred() {
    for (halt, resume) in [(Signal::TERM, None), (Signal::STOP, Some(Signal::CONT))] {
        let world = captured();
        world.signal(halt);
        world.append_step("t", &line("e2", 3));
        world.edit("new");
        world.append_step("t", &line("e3", 4));
        resume.inspect(|signal| world.signal(*signal));
        assert_eq!(world.verdict("t", "e1"), "exact: old 2");
        assert_eq!(world.verdict("t", "e2"), "suspect: new 3", "{halt:?}");
        assert_eq!(world.verdict("t", "e3"), "inferred: new 4", "{halt:?}");
    }
}

#[test]
fn touching_a_trace_does_not_make_its_unseen_steps_younger() {
    let world = captured();
    world.signal(Signal::STOP);
    world.append_step("t", &line("e2", 3));
    world.edit("new");
    world.tick();
    File::open(world.dir.join(TRACE)).unwrap().set_modified(SystemTime::now()).unwrap();
    world.signal(Signal::CONT);
    assert_ne!(world.resolve("t", "e2")["confidence"], "exact");
}

#[test]
fn lost_events_cost_certainty_and_nothing_else() {
    let world = captured();
    world.signal(Signal::STOP);
    // Linux queues 16,384 events, and merges equal neighbours.
    for round in 0..10_000 {
        world.write(&format!(".debrief/noise{}", round % 2), "x");
    }
    world.write_trace("u", &[line("u1", 3)]);
    world.edit("new");
    world.append_step("u", &line("u2", 4));
    world.signal(Signal::CONT);
    assert_eq!(world.verdict("u", "u1"), "suspect: new 3");
    world.noticed(3, || world.append_step("u", &line("u3", 5)));
    world.edit("later");
    assert_eq!(highlighted(&world.resolve("u", "u3")), "new 5");
}

#[test]
fn polling_finds_traces_and_status_says_so() {
    let world = unwatched();
    world.ctl(&["config", "set", "watch.poll", "true"]).ok();
    world.watch();
    assert_has(world.ctl(&["status"]).ok(), "polling");
    world.noticed(1, || world.write_trace("t", &[line("e1", 2)]));
    world.signal(Signal::STOP);
    world.append_step("t", &line("e2", 3));
    world.edit("new");
    world.append_step("t", &line("e3", 4));
    world.signal(Signal::CONT);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.verdict("t", "e2"), "suspect: new 3");
}

#[test]
fn each_of_a_burst_of_traces_is_right_or_flagged() {
    let world = watched();
    for round in 0..500 {
        match round {
            200 => world.signal(Signal::KILL),
            300 => drop(world.socket()),
            _ => {}
        }
        world.write(A, numbered(&format!("v{round}"), 3));
        let name = format!("t{round}");
        world.write(&World::trace_path(&name), format!("{}\n", line(&name, 2)));
    }
    let mut socket = world.socket();
    let list = socket.call("trace.list", json!({"workspace": world.dir}));
    assert_eq!(list["traces"].as_array().unwrap().len(), 500);
    for round in 0..500 {
        let request = json!({"workspace": world.dir, "trace": format!("t{round}"), "step": "@1"});
        let verdict = verdict(&socket.call("resolve", request));
        let right = verdict.ends_with(&format!(": v{round} 2"));
        assert!(right || !verdict.starts_with("exact"), "t{round} is {verdict}");
    }
}

#[test]
fn a_repaired_line_is_as_old_as_its_first_writing() {
    let world = watched();
    let broken =
        |id: &str, number| line(id, number).to_string().replace("}}", "},}").replace("\"}", "\",}");
    world.write(TRACE, format!("{}\n", broken("e1", 2)));
    world.capture();
    world.write(TRACE, format!("{}\n{}\n", line("e1", 2), broken("e2", 3)));
    world.capture();
    world.stop();
    world.edit("new");
    world.watch();
    world.record("t", &[line("e1", 2), line("e2", 3), line("e3", 4)]);
    let verdicts = ["e1", "e2", "e3"].map(|id| world.verdict("t", id));
    assert_eq!(verdicts, ["exact: old 2", "suspect: new 3", "exact: new 4"]);
}

#[test]
fn a_repaired_line_is_found_wherever_it_has_moved_and_whatever_its_id() {
    let world = watched();
    world.write(
        TRACE,
        format!("{}\n", line("e1", 2).to_string().replace("\"}", "\",}").replace("}}", "},}")),
    );
    world.capture();
    world.edit("new");
    world.record("t", &[line("n1", 4), line("n2", 5), with(line("e1", 2), "id", "e3")]);
    let verdicts = ["n1", "n2", "e3"].map(|id| world.verdict("t", id));
    assert_eq!(verdicts, ["exact: new 4", "exact: new 5", "suspect: new 2"]);
}

#[test]
fn a_step_that_a_rewrite_wiped_before_it_was_read_keeps_its_age() {
    let world = watched();
    world.record("t", &[line("e0", 1)]);
    world.signal(Signal::STOP);
    world.append_step("t", &line("e1", 2));
    world.edit("new");
    world.write(TRACE, "");
    world.signal(Signal::CONT);
    world.capture();
    world.record("t", &[line("e0", 1), line("e1", 2), line("e2", 3)]);
    assert_eq!(world.verdict("t", "e1"), "suspect: new 2");
    world.edit("later");
    world.append_step("t", &line("e3", 4));
    assert_eq!(world.verdict("t", "e3"), "exact: later 4");
}

#[test]
fn a_trace_that_is_made_empty_and_filled_later_is_exact() {
    let world = watched();
    world.write(TRACE, "");
    world.capture();
    world.edit("new");
    world.append_step("t", &line("e1", 2));
    assert_eq!(world.verdict("t", "e1"), "exact: new 2");
}

#[test]
fn a_link_in_the_middle_of_a_chain_that_is_retargeted_is_seen() {
    let world = unwatched();
    let link = |target, name| std::os::unix::fs::symlink(target, world.dir.join(name)).unwrap();
    world.write("other.rs", numbered("other", 9));
    link(A, "middle");
    link("middle", "first");
    world.watch();
    world.record("t", &[step("e1", "first", 2, 2)]);
    world.signal(Signal::STOP);
    world.append_step("t", &step("e2", "first", 3, 3));
    world.tick();
    world.remove("middle");
    link("other.rs", "middle");
    world.signal(Signal::CONT);
    assert_eq!(world.verdict("t", "e1"), "exact: old 2");
    assert_eq!(world.verdict("t", "e2"), "suspect: other 3");
}
