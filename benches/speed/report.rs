//! Timing, and the table of results.

#![allow(clippy::print_stdout, reason = "the table is the program's output")]

use std::time::{Duration, Instant};

/// What the ratio of a figure to its baseline must be.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// Figure over baseline is at most this.
    AtMost(f64),
    /// Baseline over figure is at least this.
    TimesAsFast(f64),
}

pub(crate) fn heading() {
    println!("| Work | Debrief | Baseline | Result | Target | Met |\n|---|---|---|---|---|---|");
}

/// Prints a row that compares two times.
pub(crate) fn ratio(work: &str, figure: Duration, baseline: (&str, Duration), target: Target) {
    let cost = figure.div_duration_f64(baseline.1);
    let (result, wanted, met) = match target {
        Target::AtMost(limit) => {
            (format!("{cost:.2} times"), format!("at most {limit}"), cost <= limit)
        }
        Target::TimesAsFast(least) => (
            format!("{:.1} times as fast", cost.recip()),
            format!("at least {least}"),
            cost.recip() >= least,
        ),
    };
    row(
        [
            work,
            &format!("{figure:.1?}"),
            &format!("{} {:.1?}", baseline.0, baseline.1),
            &result,
            &wanted,
        ],
        met,
    );
}

/// Prints a row that counts the steps that are right. `least` is a percentage.
pub(crate) fn share(work: &str, right: usize, all: usize, least: Option<usize>) {
    let result = format!("{:.1}%", 100.0 * right as f64 / all as f64);
    let target = least.map(|least| format!("{least}%")).unwrap_or_default();
    let cells = [work, &format!("{right} right"), &format!("{all} steps"), &result, &target];
    row(cells, least.is_none_or(|least| right * 100 >= all * least));
}

/// Prints a row: the work, the figure, its baseline, the result and the target.
pub(crate) fn row(cells: [&str; 5], met: bool) {
    println!("| {} | {} |", cells.join(" | "), if met { "yes" } else { "NO" });
}

pub(crate) fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub(crate) fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() - 1) * percent / 100]
}

/// The median time of each piece of work, taken in turns so that all meet the same noise.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    mut works: [&mut dyn FnMut(); N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (work, times) in works.iter_mut().zip(&mut times) {
            times.push(time(work));
        }
    }
    times.map(|times| percentile(times, 50))
}
