//! Work whose cost must not be a product of two sizes, or grow with a trace's past.

use std::fs;
use std::thread;
use std::time::Duration;

use crate::capture::race;
use crate::fixture::{self, capture, resolve};
use crate::report::{Target, medians, percentile, ratio, row, time};
use crate::support::{World, step};

pub(crate) fn run() {
    pin_large_files();
    show_large_file();
    rewrites();
    repetitive_file();
    race_during_upkeep();
}

/// A repository with a trace `t` whose steps take turns among files of this size, all committed.
fn with_large_files(files: usize, size: usize, steps: usize) -> World {
    let world = World::repo();
    let parts = size / (fixture::SOURCE_SIZE + 100);
    for file in 0..files {
        let text: String =
            (0..parts).map(|it| fixture::source((file * parts + it) as u64)).collect();
        world.write(&fixture::source_path(file), text);
    }
    world.commit("Start");
    world.watch();
    world.tick();
    let step_at = |number: usize| {
        let line = (number * parts * 350 / steps) as u32 + 1;
        step(&format!("e{number}"), &fixture::source_path(number % files), line, line + 5)
    };
    world.write_trace("t", &(0..steps).map(step_at).collect::<Vec<_>>());
    capture(&mut world.socket(), &world, None);
    world
}

fn pin_large_files() {
    let [few, many] = [20, 200].map(|steps| {
        let world = with_large_files(2, 5_000_000, steps);
        world.ctl(&["daemon", "stop"]).ok();
        (time(|| drop(world.ctl(&["pin", "t"]).ok())), fixture::memory(&world, "VmHWM"))
    });
    let work = "`pin`, 200 steps on two 5 MB files";
    row([work, &format!("{:.0} MB at most", many.1), "", "", "under 150 MB"], many.1 < 150.0);
    ratio(work, many.0, ("20 steps", few.0), Target::AtMost(2.0));
}

fn show_large_file() {
    let world = with_large_files(1, 16 << 20, 50);
    let [show, export] = medians(
        5,
        [&mut || drop(world.ctl(&["show", "t"]).ok()), &mut || {
            drop(world.ctl(&["export", "t", "--format", "markdown"]).ok())
        }],
    );
    ratio("`show`, 50 steps on a 16 MiB file", show, ("`export`", export), Target::AtMost(1.2));
}

/// Each rewrite has new words for all ten steps.
fn rewrites() {
    let world = fixture::repository(5);
    let mut socket = world.socket();
    let mut rewrite = |name: &str, round: usize| {
        let text = fixture::trace_text(&format!("{name}, version {round}"), 10, 5);
        time(|| {
            world.write(&World::trace_path(name), text);
            resolve(&mut socket, &world, name, "e10");
        })
    };
    (0..1_000).for_each(|round| _ = rewrite("old", round));
    let (late, early): (Vec<_>, Vec<_>) =
        (0..31).map(|round| (rewrite("old", 1_000 + round), rewrite("new", round))).unzip();
    let [late, early] = [late, early].map(|times| percentile(times, 50));
    ratio(
        "The thousandth rewrite of a 10-step trace",
        late,
        ("its first", early),
        Target::AtMost(1.2),
    );

    let stored = || -> f64 {
        let manifests = fs::read_dir(world.dir.join(".git/debrief/manifests")).unwrap();
        manifests.map(|entry| entry.unwrap().metadata().unwrap().len() as f64 / 1e6).sum()
    };
    let before = stored();
    world.ctl(&["gc", "--keep-days", "0"]).ok();
    let (after, work) = (stored(), "Its manifest after `gc --keep-days 0`");
    let sizes = [format!("{after:.2} MB"), format!("before {before:.2} MB")];
    let share = format!("{:.2} times", after / before);
    row([work, &sizes[0], &sizes[1], &share, "at most 0.1"], after <= before / 10.0);
}

fn repetitive_file() {
    let (world, mut random) = (World::repo(), fastrand::Rng::with_seed(1));
    let mut text = || (0..200_000).map(|_| ["a\n", "b\n"][random.usize(..2)]).collect::<String>();
    world.write("a.txt", text());
    world.commit("Start");
    world.write("a.txt", text());
    world.write_trace("t", &[step("e1", "a.txt", 1, 2)]);
    let [own, git] = medians(
        3,
        [&mut || assert!(world.ctl(&["coverage", "t"]).code < 2), &mut || {
            drop(world.git(&["diff", "--stat"]))
        }],
    );
    ratio("`coverage`, 200,000 lines of two values", own, ("`git diff`", git), Target::AtMost(1.5));
}

fn race_during_upkeep() {
    let world = fixture::repository(5);
    fixture::write_traces(&world, 1_500, 5, 5);
    capture(&mut world.socket(), &world, None);
    for command in ["gc", "doctor"] {
        let during = format!(", during `{command}` on 1,500 traces");
        thread::scope(|scope| {
            let racing = scope.spawn(|| race(&world, 1, Duration::from_millis(10), &during));
            while !racing.is_finished() {
                assert!(world.ctl(&[command]).code < 2);
            }
        });
    }
}
