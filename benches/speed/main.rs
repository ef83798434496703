//! Prints each figure beside its baseline from the same run. Arguments choose groups by name.

mod capture;
mod costs;
mod fixture;
mod history;
mod hook;
mod pin;
mod replay;
mod report;
mod resolve;
mod review;
mod scale;
#[allow(
    dead_code,
    unused_imports,
    reason = "the tests use more of their harness than the benchmarks do"
)]
#[path = "../../tests/blackbox/support/mod.rs"]
mod support;
mod tenfold;
mod turns;

const GROUPS: &[(&str, fn())] = &[
    ("resolve", resolve::run),
    ("capture", capture::run),
    ("traces", scale::traces),
    ("steps", scale::steps),
    ("idle", scale::idle),
    ("hook", hook::run),
    ("pin", pin::run),
    ("turns", turns::run),
    ("replay", replay::run),
    ("review", review::run),
    ("costs", costs::run),
    ("tenfold", tenfold::run),
];

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    report::heading();
    if let [group, repository] = &chosen[..]
        && group == "history"
    {
        return history::run(repository);
    }
    for (name, run) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            run();
        }
    }
}
