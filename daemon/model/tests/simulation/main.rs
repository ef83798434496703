//! Seeded histories of one trace, played against the model's rules with no disk.
//!
//! No exact answer may be wrong, and a step that is plainly watched must be exact.
//! `DEBRIEF_SEEDS=0..1000000` plays other histories.

mod capture;
mod history;
mod machine;

use std::ops::Range;
use std::thread;

use capture::Withheld;
use history::{Fault, History, Tally};

const QUICK_SEEDS: Range<u64> = 0..1_000;
/// How many histories may pass before one shows that a rule is missing.
const SEARCH_LIMIT: u64 = 20_000;

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("DEBRIEF_SEEDS") else {
        return QUICK_SEEDS;
    };
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
#[allow(clippy::print_stdout, reason = "`--nocapture` shows the figures")]
fn no_exact_answer_is_wrong_and_every_watched_step_is_exact() {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let play = |first| {
        let played = seeds().skip(first).step_by(threads).map(|seed| History::play(seed, None));
        played.map(|result| result.unwrap_or_else(|fault| panic!("{fault:#?}"))).sum::<Tally>()
    };
    let tally: Tally = thread::scope(|scope| {
        let players: Vec<_> = (0..threads).map(|first| scope.spawn(move || play(first))).collect();
        players.into_iter().map(|player| player.join().unwrap()).sum()
    });
    println!("{tally:?}");
    assert!(0 < tally.watched && tally.watched < tally.exact && tally.exact < tally.steps);
}

#[test]
fn a_file_that_is_emptied_in_the_tick_of_its_birth_hides_no_step() {
    for seed in [87_451, 911_646] {
        assert!(History::play(seed, None).is_ok(), "{seed}");
    }
}

#[test]
fn each_piece_of_evidence_keeps_a_wrong_answer_from_being_exact() {
    for withheld in Withheld::ALL {
        let is_wrong = |seed| matches!(History::play(seed, Some(withheld)), Err(Fault::Wrong(_)));
        assert!((0..SEARCH_LIMIT).any(is_wrong), "nothing went wrong without {withheld:?}");
    }
}
