//! Random histories. Every line that was added or removed here is marked, or is shown as unread.
//!
//! No two lines are equal, so a line's text says who wrote it and whether it was marked.
//! `DEBRIEF_SEEDS=0..500` plays more.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use rustix::process::Signal;

use super::*;
use crate::support::Ran;

const FILES: [&str; 2] = ["a.txt", "b.txt"];
const MOVES: usize = 30;

struct History {
    world: World,
    other: World,
    random: Rng,
    log: Vec<String>,
    branches: Vec<String>,
    /// Each with its sign.
    marked: HashSet<String>,
    /// The lines that were removed here.
    removed: HashSet<String>,
    /// What this terminal was last shown.
    last: Value,
}

#[test]
fn every_changed_line_is_marked_or_shown() {
    let seeds = std::env::var("DEBRIEF_SEEDS").unwrap_or("0..6".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let (world, other) = shared_project();
        let mut history = History {
            last: review(&world, &[]),
            world,
            other,
            random: Rng::with_seed(seed),
            log: vec![format!("seed {seed}")],
            branches: vec!["main".to_owned()],
            marked: HashSet::new(),
            removed: HashSet::new(),
        };
        if seed % 2 == 1 {
            history.branch();
        }
        for _ in 0..MOVES {
            history.play();
        }
        history.check();
        read_all(&history.world);
        assert_eq!(shown(&history.world, &[]), "", "{:#?}", history.log);
    }
}

impl History {
    fn play(&mut self) {
        match self.random.u8(..20) {
            0..=5 => self.edit(),
            6..=8 => self.check(),
            9..=11 => self.mark(),
            12 => self.commit(),
            13 => self.push(),
            14 | 15 => self.pull(),
            16 => self.branch(),
            17 => self.switch(),
            18 => self.turn(),
            _ => {
                self.log.push("restart".to_owned());
                self.world.socket();
                self.world.signal(Signal::KILL);
            }
        }
    }

    fn edit(&mut self) {
        let change = self.change(&self.world.clone(), "ours");
        self.removed.extend(change);
    }

    /// Adds, replaces or removes a line, and gives the one that went.
    fn change(&mut self, world: &World, author: &str) -> Option<String> {
        let (path, new) = (FILES[self.random.usize(..2)], format!("{author} {}", self.log.len()));
        let text = world.read(path);
        let old = self.random.choice(Vec::from_iter(text.lines())).unwrap();
        let choices = [format!("{old}\n{new}"), new, String::new()];
        let kind = self.random.usize(..3);
        self.log.push(format!("{author}: {path} {old:?} to {:?}", choices[kind]));
        edit(world, path, old, &choices[kind]);
        (kind > 0).then(|| old.to_owned())
    }

    /// The files may have changed since the review was shown.
    fn mark(&mut self) {
        let files = Vec::from_iter(list(&self.last["files"]).cloned());
        let Some(file) = self.random.choice(&files) else { return };
        let hunk = self.random.choice(Vec::from_iter(list(&file["hunks"]))).unwrap();
        let (arguments, lines): (_, Vec<_>) = match self.random.u8(..4) {
            0 => (vec!["mark"], hunks(&self.last).flat_map(changed).collect()),
            1 => (vec!["mark", file["path"].as_str().unwrap()], list(&file["hunks"]).flat_map(changed).collect()),
            _ => (vec!["mark", "--hunk", hunk["id"].as_str().unwrap()], changed(hunk).collect()),
        };
        self.log.push(format!("{arguments:?}: {lines:?}"));
        let ran = self.world.ctl(&[&["review"], &arguments[..]].concat());
        // A hunk or a file that an earlier mark has settled may be gone.
        assert!(ran.code == 0 || ran.stderr.contains("has no"), "{ran:?} {:#?}", self.log);
        self.marked.extend(lines.into_iter().filter(|_| ran.code == 0).map(str::to_owned));
    }

    fn commit(&mut self) {
        self.log.push("commit".to_owned());
        let is_unpushed = !self.world.git(&["rev-list", "-1", "HEAD", "--not", "--remotes"]).is_empty();
        let amend = (is_unpushed && self.random.bool()).then_some("--amend");
        self.world.git(&Vec::from_iter(["commit", "-qam", "Work", "--allow-empty"].into_iter().chain(amend)));
    }

    fn push(&mut self) {
        self.commit();
        if self.world.git(&["branch", "--show-current"]) == "main" {
            self.attempt(&["push", "-q"]);
        } else {
            self.attempt(&["push", "-qf", "origin", "HEAD"]);
        }
    }

    fn pull(&mut self) {
        self.other.git(&["pull", "-q"]);
        self.change(&self.other.clone(), "theirs");
        self.other.commit("Upstream");
        self.other.git(&["push", "-q"]);
        self.commit();
        let (how, command) = [("--rebase", "rebase"), ("--no-rebase", "merge")][self.random.usize(..2)];
        if !self.attempt(&["pull", "-q", "--no-edit", how, "origin", "main"]) {
            review(&self.world, &[]);
            self.attempt(&[command, "--abort"]);
            self.check();
        }
    }

    fn branch(&mut self) {
        let name = format!("work-{}", self.branches.len());
        self.attempt(&["checkout", "-q", "-b", &name]);
        self.branches.push(name);
    }

    fn switch(&mut self) {
        self.commit();
        let name = self.random.choice(&self.branches).unwrap().clone();
        self.attempt(&["checkout", "-q", &name]);
    }

    fn turn(&mut self) {
        self.world.ctl(&["checkpoint", "--start"]).ok();
        self.edit();
        self.world.ctl(&["checkpoint"]).ok();
        self.log.push("review the turn".to_owned());
        self.last = review(&self.world, &["--turn", "last"]);
    }

    fn attempt(&mut self, arguments: &[&str]) -> bool {
        let code = Ran::of(self.world.command("git").args(arguments)).code;
        self.log.push(format!("git {} gave {code}", arguments.join(" ")));
        code == 0
    }

    fn check(&mut self) {
        self.log.push("review".to_owned());
        let whole = review(&self.world, &["--all"]);
        self.last = review(&self.world, &[]);
        let unread: BTreeSet<_> = hunks(&self.last).flat_map(changed).collect();
        let text = FILES.map(|path| self.world.read(path)).concat();
        let present: HashSet<_> = text.lines().collect();

        // What the review says has changed, and what has changed whatever it says.
        let mut due: BTreeSet<_> = hunks(&whole).flat_map(changed).map(str::to_owned).collect();
        let is_main = self.world.git(&["branch", "--show-current"]) == "main";
        let upstream = FILES.map(|path| {
            let root = self.world.git(&["rev-list", "--max-parents=0", "HEAD"]);
            let fork = if is_main { root } else { self.world.git(&["merge-base", "HEAD", "origin/main"]) };
            self.world.git(&["show", &format!("{fork}:{path}")]) + "\n"
        });
        let upstream = upstream.concat();
        let upstream: HashSet<_> = upstream.lines().collect();
        let theirs_removed = |line: &str| self.log.iter().any(|it| it.starts_with("theirs") && it.contains(&format!(" {line:?} to")));
        let added = present.difference(&upstream).filter(|line| line.starts_with("ours"));
        let gone = upstream.difference(&present).filter(|it| self.removed.contains(**it) && !theirs_removed(it));
        due.extend(added.map(|line| format!("+{line}")).chain(gone.map(|line| format!("-{line}"))));
        due.retain(|line| !self.marked.contains(line) && !unread.contains(&**line));
        assert!(due.is_empty(), "{due:?} are hidden; {unread:?} are shown; {:#?}", self.log);
    }
}
