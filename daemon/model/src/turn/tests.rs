use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::*;
use crate::checkpoint::{Checkpoint, Content, FileVersion, HeadMove, Mode};

const STOP: Event = Event::Stop { is_continued: false, is_interrupted: false };
const STOP_AGAIN: Event = Event::Stop { is_continued: true, is_interrupted: false };

/// A worktree in which files are only ever made or deleted.
#[derive(Default)]
struct Worktree {
    timeline: Timeline,
    now: Moment,
    stored: std::collections::BTreeMap<u64, Turn>,
}

fn version(text: &str) -> Option<FileVersion> {
    Some(FileVersion { mode: Mode::Plain, content: Content::Text(ContentId::of(text.as_bytes())) })
}

impl Worktree {
    fn toggle(&mut self, name: &str) -> &mut Self {
        let files = &mut self.now.checkpoint.files;
        if files.remove(&FilePath::new(name)).is_none() {
            files.insert(FilePath::new(name), version(name));
        }
        self
    }

    fn wait(&mut self, hours: i64) -> &mut Self {
        self.now.time += SignedDuration::from_hours(hours);
        self
    }

    fn hear(&mut self, agent: &str, event: Event) -> &mut Self {
        let author = Author { agent: agent.into(), session: None, prompt: None, transcript: None };
        if !self.timeline.needs_checkpoint(&author, event) {
            return self;
        }
        self.now.time += SignedDuration::from_secs(1);
        let now = &self.now.checkpoint.files;
        let since = |start: &Moment, _| {
            let then = &start.checkpoint.files;
            let paths: BTreeSet<_> = then.keys().chain(now.keys()).collect();
            let changes = paths.into_iter().map(|path| FileChange {
                path: path.clone(),
                renamed_from: None,
                before: then.get(path).cloned().flatten(),
                after: now.get(path).cloned().flatten(),
            });
            Ok(Difference {
                changes: changes.filter(|it| it.before != it.after).collect(),
                ..Difference::default()
            })
        };
        self.stored.extend(self.timeline.advance(author, event, self.now.clone(), &since).unwrap());
        // It is read from the store at each event.
        self.timeline =
            serde_json::from_value(serde_json::to_value(&self.timeline).unwrap()).unwrap();
        self
    }

    /// Oldest first: each entry's agent, files and warnings.
    fn entries(&self) -> Vec<String> {
        let describe = |turn: &Turn| {
            let agent = turn.author.as_ref().map_or("-", |author| &author.agent).to_owned();
            let files = turn.changes.iter().map(|change| change.path.to_string());
            let codes = turn.warnings.iter().map(|warning| format!("!{}", warning.code.name()));
            [agent].into_iter().chain(files).chain(codes).collect::<Vec<_>>().join(" ")
        };
        self.stored.values().filter(|turn| !turn.changes.is_empty()).map(describe).collect()
    }
}

#[test]
fn edits_between_turns_are_their_own_entry_and_an_idle_turn_is_none() {
    let mut tree = Worktree::default();
    tree.toggle("dirty").hear("A", Event::SessionStart).toggle("mine").hear("A", Event::Prompt);
    tree.toggle("a").hear("A", Event::SessionStart).toggle("b").hear("A", STOP);
    tree.hear("A", Event::Prompt).hear("A", STOP).toggle("later").hear("A", Event::SessionEnd);
    assert_eq!(tree.entries(), ["- mine", "A a b", "- later"]);
    assert_eq!(tree.timeline.last_turn, Some(2));
}

#[test]
fn without_the_prompt_hook_a_turn_starts_at_the_stop_before() {
    let mut tree = Worktree::default();
    tree.toggle("a").hear("A", STOP).toggle("b").hear("A", STOP);
    assert_eq!(tree.entries(), ["A a !start-not-seen", "A b !start-not-seen"]);
}

#[test]
fn an_interrupted_turn_ends_at_the_next_prompt_or_with_its_session() {
    let mut tree = Worktree::default();
    tree.hear("A", Event::Prompt).toggle("a").hear("A", Event::Prompt);
    tree.toggle("b").hear("A", Event::SessionEnd).hear("A", Event::Prompt).toggle("c");
    tree.hear("A", Event::Stop { is_continued: false, is_interrupted: true });
    assert_eq!(tree.entries(), ["A a !end-not-seen", "A b !end-not-seen", "A c !interrupted"]);
}

#[test]
fn a_turn_that_a_hook_prolongs_stays_one_turn() {
    let mut tree = Worktree::default();
    tree.hear("A", Event::Prompt).toggle("a").hear("A", STOP).toggle("b").hear("A", STOP_AGAIN);
    assert_eq!(tree.entries(), ["A a b"]);
    tree.toggle("a").toggle("b").hear("A", STOP_AGAIN);
    assert_eq!(tree.entries(), [""; 0]);
}

#[test]
fn turns_that_overlap_both_say_so() {
    let mut tree = Worktree::default();
    tree.hear("A", Event::Prompt).toggle("a").hear("B", Event::Prompt).toggle("b").hear("B", STOP);
    tree.toggle("c").hear("A", STOP).hear("B", Event::Prompt).toggle("d").hear("B", STOP);
    assert_eq!(tree.entries(), ["A a b c !overlapped", "B b !overlapped", "B d"]);
}

#[test]
fn a_killed_agents_turn_shows_at_once_and_casts_doubt_for_half_a_day() {
    let mut tree = Worktree::default();
    tree.hear("A", Event::Prompt).toggle("a").hear("B", Event::SessionStart);
    tree.toggle("mine").hear("B", Event::Prompt).toggle("b").hear("B", STOP);
    tree.wait(13).hear("B", Event::Prompt).toggle("c").hear("B", STOP);
    assert_eq!(
        tree.entries(),
        ["A a !end-not-seen", "- mine !overlapped", "B b !overlapped", "B c"]
    );
}

#[test]
fn a_late_checkpoint_casts_doubt_on_the_entries_on_both_sides() {
    let mut tree = Worktree::default();
    tree.hear("A", Event::SessionStart).toggle("a").now.is_late = true;
    tree.hear("A", Event::Prompt).toggle("b").now.is_late = false;
    assert_eq!(tree.hear("A", STOP).entries(), ["- a !checkpoint-late", "A b !checkpoint-late"]);
}

#[test]
fn checkpoints_by_hand_end_one_turn_and_start_the_next() {
    let mut tree = Worktree::default();
    tree.toggle("dirty").hear("M", Event::ByHand).toggle("a").hear("M", Event::ByHand);
    tree.toggle("mine").hear("M", Event::Prompt).toggle("b").hear("M", Event::ByHand);
    tree.hear("A", Event::SessionStart).toggle("c").hear("M", Event::ByHand);
    assert_eq!(tree.entries(), ["M a", "- mine", "M b", "M c !start-not-seen"]);
}

#[test]
fn every_change_is_in_an_entry_and_one_without_a_warning_is_a_single_sessions() {
    let events = [
        Event::SessionStart,
        Event::Prompt,
        Event::Prompt,
        STOP,
        STOP,
        STOP_AGAIN,
        Event::SessionEnd,
        Event::ByHand,
    ];
    for seed in 0..100 {
        let (mut random, mut tree) = (fastrand::Rng::with_seed(seed), Worktree::default());
        tree.hear("A", Event::Prompt);
        let (mut working, mut makers) = (BTreeSet::from(["A"]), Vec::new());
        for step in 0..30 {
            tree.toggle(&step.to_string());
            makers.push(working.clone());
            let (agent, event) = (["A", "B", "C"][random.usize(..3)], events[random.usize(..8)]);
            match event {
                Event::Prompt => _ = working.insert(agent),
                Event::SessionStart => {}
                _ => _ = working.remove(agent),
            }
            tree.hear(agent, event);
            let listed = |name: &FilePath| {
                tree.stored.values().any(|turn| turn.changes.iter().any(|it| it.path == *name))
            };
            let last = tree.timeline.last.as_ref().unwrap();
            assert!(last.checkpoint.files.keys().all(listed), "seed {seed}, step {step}");
        }
        for turn in tree.stored.values().filter(|turn| turn.warnings.is_empty()) {
            let agent = turn.author.as_ref().map(|author| author.agent.as_str());
            for change in &turn.changes {
                let open = &makers[change.path.to_string().parse::<usize>().unwrap()];
                assert!(open.iter().all(|other| Some(*other) == agent), "seed {seed}: {turn:?}");
            }
        }
    }
}

#[test]
fn only_a_move_of_head_that_is_no_commit_is_a_warning() {
    let at = |head: &str| Moment {
        checkpoint: Checkpoint::of_commit(Some(head.into())),
        ..Moment::default()
    };
    let warning = |messages: &[&str]| {
        let step = |(at, message): (usize, &&str)| HeadMove {
            from: Some(at.to_string()),
            to: (at + 1).to_string(),
            seconds: 0,
            message: (*message).to_owned(),
        };
        let moves: Vec<_> = messages.iter().enumerate().map(step).collect();
        head_warning(&at("0"), &at("2"), &moves).map(|warning| warning.message).unwrap_or_default()
    };
    assert_eq!(warning(&["commit: a", "commit (amend): b"]), "");
    assert!(warning(&["commit: a", "pull --rebase (finish): b"]).contains("from 0 to 2 (pull)"));
    assert!(warning(&["commit (merge): a", "checkout: moving"]).contains("(checkout, merge)"));
    assert!(warning(&["commit: a"]).contains("does not say"));
    assert_eq!(head_warning(&at("0"), &at("0"), &[]), None);
}

#[test]
fn a_prompt_is_kept_as_the_start_of_its_first_line() {
    assert_eq!(first_line("\r\n  Fix it  \r\nThe password is x").as_deref(), Some("Fix it"));
    assert_eq!(first_line(&"é".repeat(300)), Some("é".repeat(200) + "…"));
    assert_eq!(first_line(" \n"), None);
}

#[test]
fn lines_are_counted_as_the_patch_has_them() {
    let texts = ["a\nb\n", "a\r\nb\nc"].map(|text| Text::new(text.into()));
    let text = |id| texts.iter().find(|text| text.id() == id).cloned();
    let count = |before, after| {
        count_lines(
            &FileChange { path: FilePath::new("a"), renamed_from: None, before, after },
            &text,
        )
    };
    assert_eq!(count(version("a\nb\n"), version("a\r\nb\nc")), Some((2, 1)));
    assert_eq!(count(None, version("a\nb\n")), Some((2, 0)));
    assert_eq!(count(None, version("lost")), None);
}
