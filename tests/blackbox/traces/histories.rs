//! Random histories, played against a model of what each step's author saw.
//!
//! No exact answer may be wrong, and a step written under the daemon's eye must be exact.
//! A clone must show no other lines without doubt, and every pinned step as it reads at home,
//! after moves, formatters, rebases and squashes.
//! `DEBRIEF_SEEDS=100..200` plays other histories.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use rustix::process::Signal;

use super::*;

const SEEDS: &str = "0..12";
const MOVES: usize = 50;
const SOURCES: [&str; 3] = ["top.rs", "src/a.rs", "src/deep/b.rs"];
const LINES: u32 = 12;

#[test]
#[expect(clippy::print_stdout, reason = "the figure for a watcher whose events are out of order")]
fn no_exact_answer_is_wrong_and_every_watched_step_is_exact() {
    let seeds = std::env::var("DEBRIEF_SEEDS").unwrap_or(SEEDS.into());
    let (first, end) = seeds.split_once("..").unwrap();
    let (mut watched, mut exact, mut shared) = (0, 0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut game = Game::new(seed);
        (0..MOVES).for_each(|_| game.play());
        game.wake();
        game.audit(&game.world);
        watched += game.watched;
        exact += game.exact;
        shared += game.shared;
    }
    println!("{exact} of {watched} watched steps were exact");
    assert!(exact > 0, "no step was written while watched");
    assert!(shared > 0, "no pinned step reached a clone");
}

#[derive(Clone, Copy, PartialEq)]
enum Daemon {
    /// Running, and it has answered a query since the last change under `.debrief/`.
    Ready,
    /// Running, perhaps with events still to read.
    Behind,
    Paused,
    Down,
}

struct Game {
    world: World,
    random: Rng,
    daemon: Daemon,
    /// The highlighted lines that the author saw, by the step's title, which is never reused.
    truth: HashMap<String, String>,
    anchors: HashSet<String>,
    /// How many steps were written under the daemon's eye, and how many of those were exact.
    watched: usize,
    exact: usize,
    /// How many pinned steps were read in a clone.
    shared: usize,
    serial: usize,
    log: Vec<String>,
}

impl Game {
    fn new(seed: u64) -> Self {
        let world = World::repo();
        SOURCES.iter().for_each(|path| world.write(path, numbered(path, LINES)));
        world.commit("Start");
        world.git(&["tag", "start"]);
        world.watch();
        Self {
            world,
            random: Rng::with_seed(seed),
            daemon: Daemon::Ready,
            truth: HashMap::new(),
            anchors: HashSet::new(),
            watched: 0,
            exact: 0,
            shared: 0,
            serial: 0,
            log: vec![format!("seed {seed}")],
        }
    }

    fn play(&mut self) {
        let traces = traces(&self.world);
        let (roll, trace) = (self.random.u8(..100), self.random.choice(traces));
        match (roll, trace) {
            (0..17, _) => self.edit(),
            (17..20, _) => self.move_block(),
            (20..23, _) => self.format(),
            (23..25, _) => self.rebase(),
            (25..32, _) | (32..60, None) => {
                let name = self.fresh("t");
                self.write(&name, Vec::new(), "create");
            }
            (32..45, Some(name)) => self.write(&name, self.steps(&name), "append to"),
            (45..50, Some(name)) => self.write(&name, Vec::new(), "rewrite"),
            (50..56, Some(name)) => self.reword(&name),
            (56..60, Some(name)) => {
                let to = self.fresh("t");
                self.disturb(format!("rename {name} to {to}"));
                self.world.rename(&folder(&name), &folder(&to));
            }
            (60..65, _) => self.commit(),
            (65..70, _) => self.switch(),
            (70..73, _) => self.stash(),
            (73..82, _) if self.is_running() => self.halt(),
            (82..87, Some(name)) => self.share(&name),
            (87..89, _) => self.squash(),
            (89..92, _) => self.clone_unpinned(),
            _ => {
                self.wake();
                self.audit(&self.world);
            }
        }
    }

    fn edit(&mut self) {
        let path = self.random.choice(SOURCES).unwrap();
        let (text, new) = (self.world.read(path), self.fresh("line"));
        let mut lines: Vec<_> = text.lines().collect();
        let at = self.random.usize(..lines.len());
        if self.random.bool() {
            lines.insert(at / 2, &new)
        } else {
            lines[at] = &new
        }
        self.log.push(format!("edit {path}"));
        if self.random.bool() {
            self.world.write(path, lines.join("\n") + "\n");
        } else {
            self.world.write("../saving", lines.join("\n") + "\n");
            self.world.rename("../saving", path);
        }
    }

    fn move_block(&mut self) {
        let path = self.random.choice(SOURCES).unwrap();
        let text = self.world.read(path);
        let mut lines: Vec<_> = text.lines().collect();
        lines.rotate_left(self.random.usize(1..LINES as usize));
        self.log.push(format!("move lines in {path}"));
        self.world.write(path, lines.join("\n") + "\n");
    }

    /// Indents some lines, and puts a blank line before others.
    fn format(&mut self) {
        let path = self.random.choice(SOURCES).unwrap();
        let text = self.world.read(path);
        let line = |line| format!("{}{line}\n", ["", "", "", "  ", "\n"][self.random.usize(..5)]);
        self.world.write(path, text.lines().map(line).collect::<String>());
        self.log.push(format!("format {path}"));
    }

    /// Puts the whole branch on a commit that has added a line to a source, and loses the old ones.
    fn rebase(&mut self) {
        self.commit();
        let (path, line) = (self.random.choice(SOURCES).unwrap(), self.fresh("upstream"));
        let upstream = self.world.cloned(&[]);
        upstream.git(&["switch", "-qc", "upstream", "start"]);
        upstream.write(path, format!("{line}\n{}", upstream.read(path)));
        upstream.commit("Upstream");
        self.disturb(format!("rebase onto {line} in {path}"));
        self.world.git(&["fetch", "-q", upstream.dir.to_str().unwrap(), "upstream"]);
        self.world.git(&["rebase", "-q", "-X", "theirs", "FETCH_HEAD"]);
    }

    /// Reads the repository in a fresh clone, which has only the fingerprints to go on.
    fn clone_unpinned(&mut self) {
        self.wake();
        self.commit();
        self.log.push("clone".into());
        let clone = self.world.cloned(&["--single-branch", "--no-tags"]);
        self.audit(&clone);
        for name in traces(&self.world) {
            let fingerprints =
                fs::read_to_string(clone.dir.join(folder(&name)).join("trace.fingerprints"));
            let steps = self.steps(&name);
            if fingerprints.is_ok_and(|file| file.lines().count() >= steps.len()) {
                for id in steps.iter().map(|step| step["id"].as_str().unwrap()) {
                    let (there, here) = (clone.resolve(&name, id), self.world.resolve(&name, id));
                    if there["confidence"] != "missing" && here["confidence"] == "exact" {
                        assert_eq!(
                            verdict(&there),
                            verdict(&here),
                            "{id} in {name}\n{:#?}",
                            self.log
                        );
                    }
                }
            }
        }
        clone.capture();
        assert_eq!(clone.git(&["status", "--porcelain"]), "", "{:#?}", self.log);
        clone.ctl(&["unwatch"]).ok();
    }

    /// Saves a trace with new steps after `kept`.
    fn write(&mut self, name: &str, kept: Vec<Value>, verb: &str) {
        let (mut steps, mut promised) = (kept.clone(), Vec::new());
        for _ in 0..self.random.usize(1..3) {
            let (path, first) = (self.random.choice(SOURCES).unwrap(), self.random.u32(1..LINES));
            let (id, last) = (format!("e{}", steps.len() + 1), first + self.random.u32(..2));
            steps.push(self.worded(step(&id, path, first, last)));
            // New words on an earlier step's lines may be a correction of that step.
            if self.anchors.insert(format!("{path}:{first}-{last}")) {
                promised.push(id);
            }
        }
        let is_watched = self.daemon == Daemon::Ready && self.random.u8(..4) > 0;
        self.disturb(format!("{verb} {name}: {}", each(&json!(steps), "title")));
        self.save(name, &steps, kept.len());
        if is_watched {
            // Events that may be out of order promise nothing, so there only the audits judge.
            let is_promised = std::env::var_os("DEBRIEF_IMITATE_FSEVENTS").is_none();
            for id in promised {
                let answer = self.world.resolve(name, &id);
                let is_exact = answer["confidence"] == "exact";
                assert!(is_exact || !is_promised, "{id}: {answer}\n{:#?}", self.log);
                self.watched += 1;
                self.exact += usize::from(is_exact);
            }
            self.wake();
        }
    }

    fn reword(&mut self, name: &str) {
        let mut steps = self.steps(name);
        let at = self.random.usize(..steps.len());
        if steps[at]["filePath"].is_string() {
            steps[at] = self.worded(steps[at].take());
            self.disturb(format!("reword {name}: {}", each(&json!(steps), "title")));
            self.save(name, &steps, 0);
        }
    }

    /// Gives a step a new title, and notes what its author sees now.
    fn worded(&mut self, step: Value) -> Value {
        let (title, text) = (self.fresh("s"), self.world.read(step["filePath"].as_str().unwrap()));
        let seen = highlighted(&json!({"content": text, "range": step["range"]}));
        self.truth.insert(title.clone(), seen);
        with(step, "title", title)
    }

    /// Writes in one of the ways that tools do. The first `kept` steps are in the file already.
    fn save(&mut self, name: &str, steps: &[Value], kept: usize) {
        use std::io::Write;
        let text =
            |steps: &[Value]| steps.iter().map(|step| format!("{step}\n")).collect::<String>();
        let (path, temporary) = (file(name), format!("{}/saving", folder(name)));
        self.world.tick();
        match self.random.u8(..3) {
            0 => self.world.write(&path, text(steps)),
            1 if kept > 0 => {
                let mut file = fs::File::options().append(true).open(self.world.dir.join(path));
                file.as_mut().unwrap().write_all(text(&steps[kept..]).as_bytes()).unwrap();
            }
            _ => {
                self.world.write(&temporary, text(steps));
                self.world.rename(&temporary, &path);
            }
        }
    }

    fn commit(&mut self) {
        self.settle();
        self.log.push("commit".into());
        self.world.commit("Work");
    }

    fn switch(&mut self) {
        self.commit();
        let branch = format!("b{}", self.random.u8(..3));
        self.disturb(format!("switch to {branch}"));
        let is_new = self.world.git(&["branch", "--list", &branch]).is_empty();
        self.world.git(&["switch", if is_new { "-qfc" } else { "-qf" }, &branch]);
    }

    /// The daemon does not restart in between: a step that it never saw leave would come back
    /// as a stranger's trace does, copied in bare.
    fn stash(&mut self) {
        self.edit();
        self.settle();
        self.disturb("stash and pop".into());
        self.world.git(&["stash", "-qu"]);
        if self.is_running() {
            self.audit(&self.world);
            self.settle();
        }
        self.world.git(&["stash", "pop", "-q"]);
    }

    /// Pins what can be pinned, and reads the repository in a fresh clone.
    fn share(&mut self, name: &str) {
        self.wake();
        self.commit();
        self.disturb(format!("pin {name}"));
        let ran = self.world.ctl(&["pin", name, "--follow", "--embed", "--partial", "--json"]);
        let pin: Value = ran.stdout.parse().unwrap();
        assert!(ran.code == 0 || pin["error"]["kind"] == "refused", "{ran:?}\n{:#?}", self.log);
        if self.random.bool() {
            self.squash()
        } else {
            self.commit()
        }
        let depth = if self.random.bool() { "--depth=1" } else { "--single-branch" };
        self.log.push(format!("clone {depth}"));
        let clone = self.world.cloned(&[depth, "--no-tags"]);
        self.audit(&clone);
        if let Some(skipped) = pin["skipped"].as_array() {
            for step in self.steps(name) {
                let id = step["id"].as_str().unwrap();
                let answer = self.world.resolve(name, id);
                if skipped.iter().all(|left| left["step"] != id) {
                    let (there, here) = (clone.verdict(name, id), verdict(&answer));
                    assert_eq!(there, here, "{id} in {name}\n{:#?}", self.log);
                    self.shared += 1;
                }
            }
        }
        clone.ctl(&["unwatch"]).ok();
    }

    /// Makes the branch one commit, which loses those that pins name.
    fn squash(&mut self) {
        self.log.push("squash".into());
        self.world.git(&["reset", "-q", "--soft", "start"]);
        self.commit();
    }

    fn halt(&mut self) {
        let ways = [
            ("stop", Signal::TERM, Daemon::Down),
            ("kill", Signal::KILL, Daemon::Down),
            ("pause", Signal::STOP, Daemon::Paused),
        ];
        let (what, signal, state) = self.random.choice(ways).unwrap();
        self.log.push(what.into());
        self.world.signal(signal);
        self.daemon = state;
    }

    fn wake(&mut self) {
        if self.daemon == Daemon::Paused {
            self.world.signal(Signal::CONT);
        }
        self.log.push("query".into());
        self.world.ctl(&["list"]).ok();
        self.daemon = Daemon::Ready;
    }

    /// Lets a running daemon finish its own writes, which git would trip over.
    fn settle(&self) {
        if self.is_running() {
            self.world.capture();
        }
    }

    fn audit(&self, world: &World) {
        let mut socket = world.socket();
        for name in traces(world) {
            let mut request = json!({"workspace": world.dir, "trace": name});
            for step in socket.call("trace.get", request.clone())["steps"].as_array().unwrap() {
                request["step"] = step["id"].clone();
                let answer = socket.call("resolve", request.clone());
                let (verdict, title) = (verdict(&answer), step["title"].as_str().unwrap());
                if let Some(lines) = verdict.strip_prefix("exact: ") {
                    assert_eq!(lines, self.truth[title], "{title} in {name}\n{:#?}", self.log);
                }
            }
        }
    }

    /// Notes a change under `.debrief/`.
    fn disturb(&mut self, what: String) {
        self.log.push(what);
        if self.daemon == Daemon::Ready {
            self.daemon = Daemon::Behind;
        }
    }

    fn is_running(&self) -> bool {
        matches!(self.daemon, Daemon::Ready | Daemon::Behind)
    }

    fn steps(&self, name: &str) -> Vec<Value> {
        self.world.read(&file(name)).lines().map(|line| line.parse().unwrap()).collect()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}{}", self.serial)
    }
}

fn folder(name: &str) -> String {
    format!(".debrief/replay/{name}")
}

fn file(name: &str) -> String {
    format!("{}/trace.jsonl", folder(name))
}

fn traces(world: &World) -> Vec<String> {
    let folders = fs::read_dir(world.dir.join(folder(""))).into_iter().flatten().flatten();
    let mut names: Vec<_> = folders.flat_map(|entry| entry.file_name().into_string()).collect();
    names.retain(|name| world.has(&file(name)));
    names.sort();
    names
}
