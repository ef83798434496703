//! The rules of a review, on texts whose lines are single words.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::checkpoint::{Content, FileChange, FilePath, FileVersion, HeadMove, Mode};
use crate::diff::{merge, within_lines};
use crate::digest::ContentId;
use crate::testing::path;
use crate::text::Text;
use crate::trace::SideRole;

fn lines(words: &str) -> String {
    words.split_whitespace().flat_map(|word| [word, "\n"]).collect()
}

/// One file, with a store for its texts and its marks.
#[derive(Default)]
struct Desk {
    base: String,
    now: String,
    marks: Marks,
    explanation: Explanation,
    stored: RefCell<HashMap<ContentId, Arc<Text>>>,
}

impl Desk {
    fn new(base: &str, now: &str) -> Self {
        Self { base: lines(base), now: lines(now), ..Self::default() }
    }

    /// Adds a step on the file as it is now. Its lines count from 1.
    fn step(&mut self, step: usize, first: usize, last: usize) {
        let (text, runs) = (Text::new(self.now.clone()), Vec::from_iter(Some(first - 1..last)));
        let shown =
            ShownLines { path: path("f"), text, runs, role: SideRole::Shown, shows_removed: true };
        self.explanation.add(step, "", shown);
    }

    fn version(&self, content: &str) -> Version {
        let text = Text::new(content.to_owned());
        self.stored.borrow_mut().insert(text.id(), text.clone());
        Some(FileVersion { mode: Mode::Plain, content: Content::Text(text.id()) })
    }

    fn read<T>(&self, work: impl FnOnce(&Reading<'_>) -> T) -> T {
        let (before, after) = (self.version(&self.base), self.version(&self.now));
        let find = |id| self.stored.borrow().get(&id).cloned();
        let (texts, base) = (ReviewTexts::new(&find), |_: &FilePath| Ok(before.clone()));
        let file = FileChange {
            path: FilePath::new("f"),
            renamed_from: None,
            before: before.clone(),
            after,
        };
        let change = Change::new(Vec::from_iter(
            (self.base != self.now).then(|| ChangedFile::new(file, &texts)),
        ));
        let result =
            work(&Reading::new(&change, &Extent::Branch, &self.marks, &texts, &base).unwrap());
        self.stored.borrow_mut().extend(texts.made().into_iter().map(|text| (text.id(), text)));
        result
    }

    /// Each hunk's id, its steps, and its changed lines.
    fn hunks(&self, all: bool) -> Vec<(String, Vec<usize>, Vec<String>)> {
        self.read(|reading| {
            let files = if all { &reading.change.files } else { &reading.unread };
            let of_file = |file: &Arc<ChangedFile>| {
                let hunks = file.hunks(&self.explanation);
                let shown = file.hunk_lines(&hunks);
                assert_rebuilds(file, &shown);
                hunks.into_iter().zip(shown).map(|(hunk, mut shown)| {
                    shown.hunk.lines.retain(|line| !line.starts_with(' '));
                    (shown.id, hunk.steps, shown.hunk.lines)
                })
            };
            files.iter().flat_map(of_file).collect()
        })
    }

    fn outline(&self) -> String {
        let hunks = self.hunks(false).into_iter();
        hunks
            .map(|(_, steps, lines)| format!("{steps:?} {}", lines.join(" ")))
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn mark(&mut self, selection: Selection, undo: bool) {
        let marked = self.read(|reading| match undo {
            false => reading.mark(&selection, &self.explanation),
            true => reading.unmark(&selection, &self.explanation),
        });
        let shards = marked.unwrap().marks.copied().changed_shards("main");
        let reread =
            |(_, shard)| serde_json::from_value(serde_json::to_value(shard).unwrap()).unwrap();
        self.marks = Marks::from_shards(shards.into_iter().map(reread));
    }
}

/// The hunks, by their headers alone, turn the left text into the right.
fn assert_rebuilds(file: &ChangedFile, hunks: &[HunkLines]) {
    let [left, right] = file.contents().map(|text| Vec::from_iter(text.lines()));
    let (mut rebuilt, mut at) = (Vec::new(), 0);
    for HunkLines { hunk, .. } in hunks {
        let start = (hunk.left_start - u32::from(hunk.left_lines > 0)) as usize;
        rebuilt.extend(&left[at..start]);
        assert_eq!(rebuilt.len() as u32, hunk.right_start - u32::from(hunk.right_lines > 0));
        let without =
            |sign| hunk.lines.iter().filter(move |it| !it.starts_with(sign)).map(|it| &it[1..]);
        at = start + hunk.left_lines as usize;
        assert_eq!(Vec::from_iter(without('+')), left[start..at]);
        rebuilt.extend(without('-'));
    }
    rebuilt.extend(&left[at..]);
    assert_eq!(rebuilt, right);
}

fn hunk(id: &str) -> Selection {
    Selection { hunks: vec![id.to_owned()], ..Selection::default() }
}

#[test]
fn a_step_explains_its_own_lines_and_those_that_they_replace() {
    for (base, now, steps, expected) in [
        ("a b c", "a B C", &[(2, 2)][..], "[1] -b +B; [] -c +C"),
        ("a b c", "a X c", &[(1, 3)], "[1] -b +X"),
        ("a b c d", "a d", &[(1, 1)], "[1] -b -c"),
        ("a b c d e", "a b c e", &[(1, 2)], "[] -d"),
        ("", "a b c d", &[(1, 3), (3, 4)], "[1] +a +b; [1, 2] +c; [2] +d"),
        ("f(x) g(y)", "new f(x,1) other", &[(2, 2)], "[] +new; [1] -f(x) +f(x,1); [] -g(y) +other"),
        ("a b c", "X Y", &[(1, 1)], "[1] +X; [] -a -b -c +Y"),
    ] {
        let mut desk = Desk::new(base, now);
        (1..).zip(steps).for_each(|(step, (first, last))| desk.step(step, *first, *last));
        assert_eq!(desk.outline(), expected, "{base} to {now}");
    }
}

#[test]
fn a_line_that_is_changed_after_its_step_takes_the_removed_one_with_it() {
    let mut desk = Desk::new("a b c", "a B c");
    desk.step(1, 1, 3);
    desk.now = lines("a sneaky c");
    assert_eq!(desk.outline(), "[] -b +sneaky");
}

#[test]
fn marking_part_of_a_text_that_has_no_final_newline_joins_no_lines() {
    let mut desk = Desk { base: "a\nb".to_owned(), now: "a\nX\nY".to_owned(), ..Desk::default() };
    desk.step(1, 3, 3);
    desk.mark(Selection { steps: vec![1], ..Selection::default() }, false);
    assert_eq!(desk.outline(), "[] -b +X");
}

#[test]
fn a_merge_keeps_its_target_where_the_two_changes_touch() {
    for (changed, onto, expected, is_clean) in [
        ("A b c d e", "a b c d E", "A b c d E", true),
        ("A b c d e", "A b c d E", "A b c d E", true),
        ("A b c d E", "X b c d e", "X b c d E", false),
        ("a B c d e", "a b C d e", "a b C d e", false),
        ("a x b c d e", "a y b c d e", "a y b c d e", false),
        ("a e", "a b C d e", "a b C d e", false),
    ] {
        let merged = merge::merge(&lines("a b c d e"), &lines(changed), &lines(onto));
        assert_eq!(
            (merged.text, merged.is_clean),
            (lines(expected), is_clean),
            "{changed} onto {onto}"
        );
    }
}

/// With few kinds of line a diff has many ways to pair them. With many, a line's text tells whether
/// it was marked.
#[test]
fn every_changed_line_is_marked_or_unread_and_marking_each_hunk_leaves_none() {
    for seed in 0..600 {
        let (mut random, are_unique) = (Rng::with_seed(seed), seed % 3 > 0);
        let mut count = 0;
        let mut word = |random: &mut Rng| {
            count += 1;
            format!("w{}\n", if are_unique { count } else { random.u32(..3) })
        };
        let base: String = (0..12).map(|_| word(&mut random)).collect();
        let mut desk = Desk { now: base.clone(), base, ..Desk::default() };
        let mut marked = BTreeSet::new();
        for number in 1..30 {
            let mut edited = |text: &str, random: &mut Rng| {
                let mut all = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
                let start = random.usize(..=all.len());
                let new = Vec::from_iter((0..random.usize(..3)).map(|_| word(random)));
                all.splice(start..(start + random.usize(..3)).min(all.len()), new);
                all.concat()
            };
            let (all, length) = (random.bool(), desk.now.lines().count());
            match (random.u8(..10), random.choice(desk.hunks(all))) {
                (0..=2, _) => desk.now = edited(&desk.now, &mut random),
                (3, _) => {
                    let base = edited(&desk.base, &mut random);
                    desk.now = merge::merge(&desk.base, &base, &desk.now).text;
                    desk.base = base;
                }
                (4, _) if length > 0 => {
                    let first = random.usize(1..=length);
                    desk.step(number, first, random.usize(first..=length.min(first + 3)));
                }
                (5, Some((id, _, lines))) if all => {
                    desk.mark(hunk(&id), true);
                    lines.iter().for_each(|line| _ = marked.remove(line));
                }
                (6, Some((id, ..))) if !all && are_unique => {
                    let unread = |desk: &Desk| {
                        BTreeSet::from_iter(desk.hunks(false).into_iter().flat_map(|it| it.2))
                    };
                    let before = unread(&desk);
                    desk.mark(hunk(&id), false);
                    desk.mark(hunk(&id), true);
                    assert!(unread(&desk).is_superset(&before), "seed {seed}");
                }
                (_, Some((id, _, lines))) => {
                    desk.mark(hunk(&id), false);
                    marked.extend(lines);
                }
                _ => {}
            }
            let unread = BTreeSet::from_iter(desk.hunks(false).into_iter().flat_map(|it| it.2));
            for line in desk.hunks(true).into_iter().flat_map(|it| it.2).filter(|_| are_unique) {
                assert!(marked.contains(&line) || unread.contains(&line), "seed {seed}: {line}");
            }
        }
        // A step can claim another of two equal lines once a hunk is marked, and that one stays unread.
        for _ in 0..if are_unique { 1 } else { 2 } {
            for (id, ..) in desk.hunks(false) {
                desk.mark(hunk(&id), false);
            }
        }
        assert_eq!(desk.outline(), "", "seed {seed}");
    }
}

#[test]
fn changed_words_are_counted_in_characters_and_left_out_of_unlike_lines() {
    let marked = |left: &str, right: &str| {
        let [_, spans] = within_lines::changed_words(left, right);
        Vec::from_iter(
            spans
                .into_iter()
                .map(|it| String::from_iter(right.chars().take(it.end).skip(it.start))),
        )
    };
    assert_eq!(marked("let é = old(a, b);", "let é = new(a, c);"), ["new", "c"]);
    assert_eq!(marked("return one two;", "return three four;"), ["three four"]);
    assert_eq!(marked("名前は太郎です", "名前は花子です"), ["花子"]);
    assert_eq!(marked("    pay(order)", "      pay(order)"), ["  "]);
    assert_eq!(marked("first(line)", "something else entirely"), [""; 0]);
}

#[test]
fn white_space_that_can_change_a_meaning_is_not_folded() {
    let folds = |name, removed: &[&str], added: &[&str]| {
        folds::is_white_space(&FilePath::new(name), removed, added)
    };
    assert!(folds("a.rs", &["f(a,b)"], &["f(", "    a, b", ")"]));
    assert!(folds("a.py", &["  x=1"], &["  x = 1", ""]));
    assert!(!folds("a.py", &["    pay()"], &["pay()"]));
    assert!(!folds("a.sh", &["rm -r build"], &["rm -r bu ild"]));
}

#[test]
fn own_commits_are_peeled_off_the_top_and_undone_below_upstreams() {
    // Each commit is a letter, followed by its parents. Capitals are this worktree's own.
    for (history, expected) in [
        ("uv vs", "u"),
        ("BA As", "s"),
        ("uB BA Av vs", "u B>v"),
        ("MAu As us", "u"),
        ("vM MAu As us", "v M>u"),
        ("mAu As us", "m A>s"),
        ("Bu uA As", "u A>s"),
        ("uA A", "u A>"),
    ] {
        let commit =
            |word: &str| (word[..1].to_owned(), word[1..].chars().map(String::from).collect());
        let graph = CommitGraph::new(&history[..1], history.split(' ').map(commit));
        let own = history.chars().filter(char::is_ascii_uppercase).map(String::from).collect();
        let (newest, undo) = graph.without(&own);
        let undo = undo.iter().map(|(from, to)| format!(" {from}>{}", to.unwrap_or_default()));
        assert_eq!(newest.unwrap().to_owned() + &String::from_iter(undo), expected, "{history}");
    }
}

#[test]
fn the_reflog_says_which_commits_were_made_here_and_on_which_branch() {
    let messages = [
        "clone: from elsewhere",
        "commit: Fast-forward: fast-forward",
        "checkout: moving from main to work",
        "cherry-pick: Fix",
        "checkout: moving from work to main",
        "pull -q: Fast-forward",
        "rebase (start): checkout main",
        "rebase (pick): Fix",
        "rebase (finish): returning to refs/heads/work",
        "reset: moving to HEAD~1",
        "Branch: renamed refs/heads/work to refs/heads/done",
        "some new tool",
    ];
    let entry = |(number, message): (usize, &str)| HeadMove {
        from: None,
        to: number.to_string(),
        seconds: 0,
        message: message.to_owned(),
    };
    let reflog = Reflog::new(messages.into_iter().enumerate().map(entry).collect(), "done");
    assert_eq!(
        Vec::from_iter(reflog.made()),
        [("1", "main"), ("3", "done"), ("7", "done"), ("11", "done")]
    );
}
