//! The cost of a pin in a large repository.

use crate::fixture::{self, large_path};
use crate::report::{self, Target};
use crate::support::step;

const STEPS: usize = 20;
const ROUNDS: usize = 21;

pub(crate) fn run() {
    let world = fixture::large_repository();
    let steps =
        (0..STEPS).map(|number| step(&format!("e{number}"), &large_path(number * 997), 3, 9));
    world.write_trace("t", &steps.collect::<Vec<_>>());
    world.ctl(&["capture"]).ok();

    let (mut pins, mut statuses) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        pins.push(report::time(|| drop(world.ctl(&["pin", "t"]).ok())));
        statuses.push(report::time(|| drop(world.git(&["status"]))));
        world.ctl(&["unpin", "t"]).ok();
        world.ctl(&["capture"]).ok();
    }
    let [pin, status] = [pins, statuses].map(|times| report::percentile(times, 50));
    report::ratio(
        "`pin`, 20 steps, 20,000 files",
        pin,
        ("`git status`", status),
        Target::AtMost(1.5),
    );
}
