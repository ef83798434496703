//! SIGKILL at random moments of a capture, gc, a checkpoint, a mark and a comment.

use std::io::BufRead;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::*;
use crate::support::{Socket, fault_rounds};

/// How many rounds share a repository, which is checked whole after each.
const BATCH: usize = 10;

/// Kills the daemon in the course of calls, and counts where the kills fell.
struct Killer {
    random: fastrand::Rng,
    /// Grows when a kill comes before the answer and shrinks otherwise, so that it spans a call.
    span: Duration,
    answered: usize,
    cut_short: usize,
}

impl Killer {
    /// `rehearsal` is one such call.
    fn new(seed: u64, rehearsal: impl FnOnce()) -> Self {
        let started = Instant::now();
        rehearsal();
        let random = fastrand::Rng::with_seed(seed);
        Self { random, span: started.elapsed(), answered: 0, cut_short: 0 }
    }

    /// Gives whether the call was answered first.
    fn interrupt(
        &mut self,
        world: &World,
        mut socket: Socket,
        method: &str,
        params: Value,
    ) -> bool {
        socket
            .send(format!("{}\n", json!({"id": 1, "method": method, "params": params})).as_bytes());
        std::thread::sleep(self.span.mul_f64(self.random.f64()));
        world.signal(Signal::KILL);
        let lines = socket.stream.lines().map_while(Result::ok);
        let reply = lines.flat_map(|line| line.parse::<Value>()).find(|line| line["id"] == 1);
        assert!(reply.as_ref().is_none_or(|reply| reply["error"].is_null()), "{reply:?}");
        *(if reply.is_some() { &mut self.answered } else { &mut self.cut_short }) += 1;
        self.span = self.span.mul_f64(if reply.is_some() { 0.8 } else { 1.07 });
        reply.is_some()
    }

    #[expect(clippy::print_stdout, reason = "the figures of a long run")]
    fn report(&self, what: &str) {
        println!("{what}: {} kills before the answer, {} after", self.cut_short, self.answered);
    }
}

/// Gives several sources text of their own, and a step on each.
fn write_sources(world: &World, word: &str) -> Vec<Value> {
    world.tick();
    let write = |file: usize| {
        let path = format!("src/{file}.rs");
        world.write(&path, numbered(&format!("{word}-{file}"), 500));
        step(&format!("{word}-{file}"), &path, 2, 2)
    };
    (0..6).map(write).collect()
}

/// Checks the promise on each step, and gives whether all are exact.
fn are_exact(world: &World, trace: &str, steps: &[Value]) -> bool {
    let ids = steps.iter().map(|step| step["id"].as_str().unwrap());
    ids.filter(|id| is_exact(world, trace, id, &format!("{id} 2"))).count() == steps.len()
}

#[test]
fn a_kill_during_a_capture_loses_nothing_that_was_acknowledged() {
    let mut world = watched();
    let steps = write_sources(&world, "first");
    let mut killer = Killer::new(1, || world.record("first", &steps));
    let mut kept = Vec::new();
    for round in 0..fault_rounds() {
        if round % BATCH == 0 {
            (world, kept) = (watched(), Vec::new());
        }
        let (steps, socket) = (write_sources(&world, &format!("r{round}")), world.socket());
        // Every other round adds to the trace of the round before.
        let trace = format!("t{}", round / 2);
        let path = world.dir.join(World::trace_path(&trace));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        world.tick();
        let lines: String = steps.iter().map(|step| format!("{step}\n")).collect();
        let mut file = File::options().append(true).create(true).open(&path).unwrap();
        file.write_all(lines.as_bytes()).unwrap();
        drop(file);
        let answered = killer.interrupt(&world, socket, "capture", json!({"workspace": world.dir}));
        write_sources(&world, "later");

        let is_kept = are_exact(&world, &trace, &steps);
        assert!(is_kept || !answered, "round {round}");
        kept.extend(is_kept.then(|| (trace, steps[5..].to_vec())));
        assert!(kept.iter().all(|(trace, steps)| are_exact(&world, trace, steps)), "round {round}");
        world.ctl(&["doctor"]).ok();
        let metadata = fs::read(path.with_file_name("metadata.json")).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&metadata).unwrap()["sourceKind"], "snapshot");
    }
    killer.report("capture");
}

#[test]
fn a_kill_during_gc_leaves_each_trace_whole_or_gone() {
    let world = watched();
    let staying = write_sources(&world, "staying");
    world.record("t", &staying);
    let litter = |round: usize| {
        let doomed = [0, 1, 2].map(|number| {
            let name = format!("d{number}");
            let steps = write_sources(&world, &format!("r{round}{name}"));
            world.record(&name, &steps);
            (name, steps)
        });
        doomed.iter().for_each(|(name, _)| world.remove(&World::trace_path(name)));
        write_sources(&world, "later");
        world.capture();
        doomed
    };
    let params = json!({"workspace": world.dir, "keepDays": 0});
    litter(usize::MAX);
    let mut socket = world.socket();
    let mut killer = Killer::new(2, || drop(socket.call("gc", params.clone())));
    let texts = || files(&world.dir.join(STORE).join("blobs")).len();
    let needed = texts();
    for round in 0..fault_rounds() {
        let doomed = litter(round);
        let answered = killer.interrupt(&world, world.socket(), "gc", params.clone());

        assert!(are_exact(&world, "t", &staying), "round {round}");
        let restored = each(&world.json(&["restore", "--all"])["restored"], "name");
        assert!(!answered || (restored == json!([]) && texts() == needed), "round {round}");
        world.ctl(&["doctor"]).ok();
        for (name, steps) in doomed.iter().filter(|(name, _)| world.has(&World::trace_path(name))) {
            assert!(are_exact(&world, name, steps), "round {round}");
            world.remove(&World::trace_path(name));
        }
        world.ctl(&["gc", "--keep-days", "0"]).ok();
        assert_eq!(texts(), needed, "round {round}");
    }
    killer.report("gc");
}

#[test]
fn a_kill_during_a_checkpoint_loses_nothing_that_was_acknowledged() {
    let start = || {
        let world = watched();
        world.ctl(&["checkpoint"]).ok();
        world
    };
    let mut world = start();
    write_sources(&world, "first");
    let mut killer = Killer::new(3, || drop(world.json(&["checkpoint"])));
    for round in 0..fault_rounds() {
        if round % BATCH == 0 {
            world = start();
        }
        write_sources(&world, &format!("r{round}"));
        let (earlier, params) = (world.entries().len(), json!({"workspace": world.dir}));
        let answered = killer.interrupt(&world, world.socket(), "checkpoint", params);

        let is_kept = world.entries().len() == earlier + 1;
        assert!(is_kept || !answered, "round {round}");
        // One that was lost is made good by the next.
        let later = world.json(&["checkpoint"])["turns"].take();
        assert_eq!(later.as_array().unwrap().len(), usize::from(!is_kept), "round {round}");
        write_sources(&world, "later");
        assert_eq!(world.patch_of("last").matches(&format!("\n+r{round}-")).count(), 3_000);
        world.ctl(&["doctor"]).ok();
    }
    killer.report("checkpoint");
}

#[test]
fn a_kill_during_a_mark_or_a_comment_loses_nothing_that_was_acknowledged() {
    let mut world = watched();
    let mut killer = Killer::new(4, || drop(world.json(&["review", "comment", "First"])));
    for round in 0..fault_rounds() {
        if round % BATCH == 0 {
            world = watched();
        }
        write_sources(&world, &format!("r{round}"));
        let before = world.json(&["review"]);
        let params =
            json!({"workspace": world.dir, "checkpoint": before["checkpoint"], "paths": ["src"]});
        let answered = killer.interrupt(&world, world.socket(), "review.mark", params);
        let unread = world.json(&["review"])["progress"]["unreadLines"].take();
        assert!(unread == 0 || !answered, "round {round}");

        let text = format!("Round {round}");
        let range = json!({"startLine": 2, "endLine": 2});
        let params =
            json!({"workspace": world.dir, "path": "src/0.rs", "range": range, "text": text});
        let answered = killer.interrupt(&world, world.socket(), "review.comment", params);
        write_sources(&world, "later");
        let threads = world.json(&["comments"])["comments"].take();
        let own = threads.as_array().unwrap().iter().find(|it| it["messages"][0]["text"] == text);
        assert!(own.is_some() || !answered, "round {round}");
        assert!(own.is_none_or(|it| it["code"]["lines"] == json!([format!("r{round}-0 2")])));
        world.ctl(&["doctor"]).ok();
    }
    killer.report("mark and comment");
}
