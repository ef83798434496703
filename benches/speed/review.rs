//! The cost of a review, and of a mark in it, in a large repository.

use std::time::Duration;

use serde_json::Value;

use crate::fixture::{self, large_path};
use crate::report::{self, Target, percentile, time};
use crate::support::World;

const ROUNDS: usize = 21;

pub(crate) fn run() {
    let world = fixture::large_repository();
    let mut marks = Vec::new();
    for (files, limit) in [(200, 1.5), (2_000, 12.0)] {
        (0..files).for_each(|file| change(&world, file, 0));
        let work = format!("`review`, {files} of 20,000 files changed");
        let first = time(|| drop(world.ctl(&["review"]).ok()));
        let mut round = 0;
        let [patch, json, git] = report::medians(
            ROUNDS,
            [
                &mut || drop(world.ctl(&["review"]).ok()),
                &mut || drop(world.ctl(&["review", "--json"]).ok()),
                &mut || drop([world.git(&["status"]), world.git(&["diff"])]),
            ],
        );
        let mut after_edits = || {
            round += 1;
            (0..20).for_each(|file| change(&world, file, round));
            time(|| drop(world.ctl(&["review"]).ok()))
        };
        let edited = percentile((0..ROUNDS).map(|_| after_edits()).collect(), 50);
        // The larger review is also held to the time that git takes for the smaller.
        let baseline = marks.first().map_or(git, |(_, smaller)| *smaller);
        for (form, figure) in [
            ("as a patch", patch),
            ("as JSON", json),
            ("20 of them anew", edited),
            ("for the first time", first),
        ] {
            let baseline = ("`git status` and `git diff` of 200", baseline);
            report::ratio(&format!("{work}, {form}"), figure, baseline, Target::AtMost(limit));
        }
        marks.push((mark(&world), git));
    }
    let work = "`review mark --hunk`, 2,000 files changed";
    report::ratio(work, marks[1].0, ("with 200", marks[0].0), Target::AtMost(1.2));
}

/// Rewrites two lines of a file, far enough apart to be two hunks.
fn change(world: &World, file: usize, round: usize) {
    let path = large_path(file * 10);
    let text = world.read(&path);
    let line = |(number, line): (usize, &str)| match number {
        9 | 29 => format!("file {}, line {number}, as of round {round}\n", file * 10),
        _ => format!("{line}\n"),
    };
    world.write(&path, text.lines().enumerate().map(line).collect::<String>());
}

/// The median time that it takes to mark a hunk.
fn mark(world: &World) -> Duration {
    let review = world.json(&["review"]);
    let mark = |file: &Value| {
        let id = file["hunks"][0]["id"].as_str().unwrap();
        time(|| drop(world.ctl(&["review", "mark", "--hunk", id]).ok()))
    };
    let median =
        percentile(review["files"].as_array().unwrap()[..ROUNDS].iter().map(mark).collect(), 50);
    world.ctl(&["review", "unmark"]).ok();
    median
}
