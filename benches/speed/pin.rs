//! The cost of a pin in a large repository.

use crate::report::{self, Target};
use crate::support::{World, numbered, step};

const FILES: usize = 20_000;
const STEPS: usize = 20;
const ROUNDS: usize = 21;

pub(crate) fn run() {
    let world = World::repo();
    let path = |number: usize| format!("src/{}/{}/{number}.rs", number / 400, number / 20 % 20);
    for number in 0..FILES {
        world.write(&path(number), numbered(&format!("file {number}, line"), 40));
    }
    // Git rereads the files that are from the same second as its index.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    world.git(&["config", "gc.auto", "0"]);
    world.commit("Add the sources");
    world.git(&["gc", "-q"]);
    world.watch();
    let steps = (0..STEPS).map(|number| step(&format!("e{number}"), &path(number * 997), 3, 9));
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
