//! Marking hunks, files and steps as read, and as unread again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::hunks::id_prefix;
use super::marks::{ReadText, Round};
use super::{ChangedFile, Explanation, Extent, Marks, Reading, Version};
use crate::checkpoint::{FileChange, FilePath};
use crate::diff::{self, ChangedRun, merge};
use crate::error::{Error, ErrorKind, Result};

/// What to mark. If it names nothing, that is everything.
#[derive(Debug, Default)]
pub struct Selection {
    /// Files and folders.
    pub paths: Vec<FilePath>,
    pub hunks: Vec<String>,
    /// By their positions in the trace.
    pub steps: Vec<usize>,
}

/// The marks after a change to them.
pub struct Marked {
    pub marks: Marks,
    /// The files in which a part's mark did not apply cleanly to the branch's read text.
    pub not_carried: Vec<FilePath>,
}

/// Some runs of one comparison of a file.
type Chosen = (Arc<ChangedFile>, Vec<ChangedRun>);

impl Reading<'_> {
    pub fn mark(&self, selection: &Selection, explanation: &Explanation) -> Result<Marked> {
        let (mut updates, mut remaining) = (BTreeMap::new(), BTreeMap::new());
        for (file, runs) in self.chosen_runs(selection, explanation, false)? {
            let path = &file.change.path;
            let update =
                updates.entry(path.clone()).or_insert_with(|| unchanged(self.pending(path)));
            let read = self.carried(&update.after, &file, &runs, false);
            let is_exact = update.after == file.change.before;
            if read != update.after {
                let rest = is_exact.then(|| remaining_runs(&file, explanation, &runs));
                remaining.insert(path.clone(), rest.unwrap_or_default());
            }
            update.after = read;
        }
        let paths = self.chosen_paths(selection)?;
        for file in self.unread.iter().filter(|file| file.names().any(|it| paths.contains(it))) {
            updates.insert(file.change.path.clone(), file.change.clone());
            remaining.remove(&file.change.path);
        }
        let mut marked = Marked { marks: self.marks.clone(), not_carried: Vec::new() };
        let is_change = |it: &&FileChange| it.before != it.after || it.renamed_from.is_some();
        for update in updates.values().filter(is_change) {
            self.record(
                &mut marked.marks,
                update,
                remaining.remove(&update.path).unwrap_or_default(),
            );
            if *self.extent != Extent::Branch && !self.carry_to_branch(&mut marked.marks, update)? {
                marked.not_carried.push(update.path.clone());
            }
        }
        Ok(marked)
    }

    /// A hunk goes back to what it was shown against, and a file to the start of the change.
    pub fn unmark(&self, selection: &Selection, explanation: &Explanation) -> Result<Marked> {
        let mut updates = BTreeMap::new();
        let start = |path: &FilePath| {
            let read = self.sides(path).read;
            FileChange { path: path.clone(), renamed_from: None, before: read.clone(), after: read }
        };
        for (file, runs) in self.chosen_runs(selection, explanation, true)? {
            let update = updates.entry(file.change.path.clone()).or_insert_with_key(start);
            if update.after.is_some() || file.change.after.is_none() {
                update.after = self.carried(&update.after, &file, &runs, true);
            }
        }
        let paths = self.chosen_paths(selection)?;
        for path in &paths {
            updates
                .insert(path.clone(), FileChange { after: self.sides(path).left, ..start(path) });
        }
        let mut marks = self.marks.clone();
        for (path, update) in &updates {
            if *self.extent == Extent::Branch {
                marks.forget_parts(path);
            } else if update.before != update.after {
                self.withdraw_from_branch(&mut marks, update)?;
            }
            if paths.contains(path) {
                marks.set(path, self.extent.part(), None);
            } else if update.before != update.after {
                self.record(&mut marks, update, Vec::new());
            }
        }
        Ok(Marked { marks, not_carried: Vec::new() })
    }

    /// Both names of each file that is selected whole.
    fn chosen_paths(&self, selection: &Selection) -> Result<BTreeSet<FilePath>> {
        let everything = [FilePath::new("")];
        let folders = match selection {
            Selection { paths, .. } if !paths.is_empty() => &paths[..],
            Selection { hunks, steps, .. } if hunks.is_empty() && steps.is_empty() => &everything,
            _ => &[],
        };
        let mut chosen = BTreeSet::new();
        for folder in folders {
            // A file's other name is the one under which it is unread, if it is.
            let files =
                self.unread.iter().chain(self.change.files.iter().filter(|it| self.is_read(it)));
            let files = files.filter(|file| file.names().any(|name| name.is_within(folder)));
            let whole = self.change.files.iter().flat_map(|file| file.names());
            let others = whole.chain(self.marked_paths()).filter(|path| path.is_within(folder));
            let found: Vec<_> =
                files.flat_map(|file| file.names()).chain(others).cloned().collect();
            if found.is_empty() && !folder.bytes().is_empty() {
                let cause = format!("{folder} has no change in the review that was shown");
                return Err(Error::new(ErrorKind::NotFound, cause).hint(
                    "`debriefctl review` shows the files as they are now. Nothing was marked.",
                ));
            }
            chosen.extend(found);
        }
        Ok(chosen)
    }

    fn chosen_runs(
        &self,
        selection: &Selection,
        explanation: &Explanation,
        undo: bool,
    ) -> Result<Vec<Chosen>> {
        let mut chosen: Vec<Chosen> = Vec::new();
        let mut choose = |file: &Arc<ChangedFile>, runs: Vec<ChangedRun>| match chosen
            .iter_mut()
            .find(|(other, _)| other.change == file.change)
        {
            Some((_, all)) => all.extend(runs),
            None => chosen.push((file.clone(), runs)),
        };
        for id in &selection.hunks {
            let (file, runs) = self.find_hunk(id, explanation).ok_or_else(|| {
                Error::new(ErrorKind::NotFound, format!("the review that was shown has no hunk `{id}`"))
                    .hint("A hunk's id changes with its file. `debriefctl review --json` gives the present ones. Nothing was marked.")
            })?;
            choose(&file, runs);
        }
        let files = if undo { &self.change.files } else { &self.unread };
        for file in files
            .iter()
            .filter(|it| !selection.steps.is_empty() && explanation.mentions(&it.change))
        {
            for hunk in file.hunks(explanation) {
                if hunk.steps.iter().any(|step| selection.steps.contains(step)) {
                    choose(file, hunk.runs);
                }
            }
        }
        for (_, runs) in &mut chosen {
            runs.sort_by_key(|run| (run.left.start, run.right.start));
            runs.dedup();
        }
        Ok(chosen)
    }

    /// Looks among a file's unread hunks, those from before its latest marks, and all of them.
    fn find_hunk(&self, id: &str, explanation: &Explanation) -> Option<Chosen> {
        let prefix = id.get(..6)?;
        let paths =
            self.change.files.iter().map(|file| &file.change.path).chain(self.marked_paths());
        paths.filter(|path| id_prefix(path) == prefix).find_map(|path| {
            let before_marks = self.round(path).into_iter().flat_map(|round| {
                let earlier =
                    round.previous.clone().into_iter().chain([(round.from.clone(), Vec::new())]);
                earlier.map(|(before, runs)| {
                    let after = round.to.clone();
                    let change =
                        FileChange { path: path.clone(), renamed_from: None, before, after };
                    ChangedFile::with_runs(change, self.texts, &runs)
                })
            });
            let unread = self.unread_file(path).cloned().into_iter();
            let whole = self.change.file(path).cloned();
            unread.chain(before_marks).chain(whole).find_map(|file| {
                let left = diff::exact_lines(file.contents()[0]);
                let mut hunks = file.hunks(explanation).into_iter();
                let runs = hunks.find(|hunk| file.hunk_id(hunk, &left) == id)?.runs;
                Some((file, runs))
            })
        })
    }

    /// A read text with some runs of a comparison made, or undone. A change of mode is no part of
    /// a hunk, but a file comes and goes with its lines.
    fn carried(
        &self,
        read: &Version,
        file: &ChangedFile,
        runs: &[ChangedRun],
        undo: bool,
    ) -> Version {
        let ([left, right], FileChange { before, after, .. }) = (file.contents(), &file.change);
        let Some(target) = self.texts.of(read) else { return read.clone() };
        let (text, goal) = if undo {
            (merge::carry(target.content(), right, left, &diff::reversed(runs)), before)
        } else {
            (merge::carry(target.content(), left, right, runs), after)
        };
        let mode = read.as_ref().or(goal.as_ref()).map(|version| version.mode);
        mode.filter(|_| goal.is_some() || !text.is_empty()).map(|mode| self.texts.make(mode, text))
    }

    /// Makes `update.after` this change's read text of a file.
    fn record(&self, marks: &mut Marks, update: &FileChange, remaining: Vec<ChangedRun>) {
        let mut set = |path: &FilePath, read: &Version, remaining| {
            let sides = self.sides(path);
            let earlier = self.round(path);
            let from = earlier.map_or(&update.before, |round| &round.from).clone();
            let previous = earlier.map(|round| (update.before.clone(), round.remaining.clone()));
            let round = Some(Round { from, to: sides.right, remaining, previous });
            let read = ReadText { base: sides.left, read: read.clone(), round };
            marks.set(path, self.extent.part(), Some(read));
        };
        set(&update.path, &update.after, remaining);
        update.renamed_from.iter().for_each(|old| set(old, &None, Vec::new()));
    }

    /// A file's version in the branch's base, and what has been read of it in the branch's review.
    fn in_branch(&self, path: &FilePath) -> Result<(Version, Version)> {
        let base = (self.base)(path)?;
        let read = self.marks.get(path, None).map(|it| it.on(&base, &base, self.texts));
        Ok((base.clone(), read.unwrap_or(base)))
    }

    /// Applies a part's mark to the branch's read text. Gives whether all of it applied.
    fn carry_to_branch(&self, marks: &mut Marks, update: &FileChange) -> Result<bool> {
        let (base, present) = self.in_branch(&update.path)?;
        let old = update.renamed_from.as_ref().filter(|_| present.is_none());
        let old = old.map(|old| Ok::<_, Error>((old, self.in_branch(old)?))).transpose()?;
        let onto = old.as_ref().map_or(&present, |(_, (_, read))| read);
        let (read, is_clean) = self.texts.merge(&update.before, &update.after, onto);
        if read != present {
            marks.set(&update.path, None, Some(ReadText { base, read, round: None }));
            if let Some((old, (base, _))) = old {
                marks.set(old, None, Some(ReadText { base, read: None, round: None }));
            }
        }
        Ok(is_clean)
    }

    /// Takes a part's mark out of the branch's read text. In doubt, all of the file is unread.
    fn withdraw_from_branch(&self, marks: &mut Marks, update: &FileChange) -> Result<()> {
        let (base, present) = self.in_branch(&update.path)?;
        let (read, is_clean) = self.texts.merge(&update.before, &update.after, &present);
        let is_renamed = self.change.file(&update.path).is_some_and(|it| it.names().count() > 1);
        let is_inside = matches!(self.extent, Extent::Part { is_inside: true, .. });
        let is_sure = is_clean && is_inside && !is_renamed && present != base;
        marks.set(&update.path, None, is_sure.then_some(ReadText { base, read, round: None }));
        Ok(())
    }
}

/// A change with its names, of which nothing has been made yet.
fn unchanged(change: FileChange) -> FileChange {
    FileChange { after: change.before.clone(), ..change }
}

/// A file's other runs, numbered as they are once these have been made in its left text.
fn remaining_runs(
    file: &ChangedFile,
    explanation: &Explanation,
    made: &[ChangedRun],
) -> Vec<ChangedRun> {
    let (mut remaining, mut made) = (Vec::<ChangedRun>::new(), made.iter().peekable());
    let (mut added, mut removed) = (0, 0);
    for run in file.hunks(explanation).into_iter().flat_map(|hunk| hunk.runs) {
        if made.next_if_eq(&&run).is_some() {
            (added, removed) = (added + run.right.len(), removed + run.left.len());
            continue;
        }
        let left = run.left.start + added - removed..run.left.end + added - removed;
        match remaining.last_mut().filter(|last| last.right.end == run.right.start) {
            Some(last) => (last.left.end, last.right.end) = (left.end, run.right.end),
            None => remaining.push(ChangedRun { left, right: run.right }),
        }
    }
    remaining
}
