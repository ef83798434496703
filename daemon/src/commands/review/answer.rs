//! A review as clients are sent it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use debrief_model::checkpoint::FilePath;
use debrief_model::error::Result;
use debrief_model::review::{self, ChangedFile, HunkLines, Progress, Reading, Version, folds};
use debrief_proto::review::{
    ChangedWords, GetReview, RemovedLines, Review, ReviewFile, ReviewHunk, ReviewProgress,
    ReviewStep,
};

use super::compared::{Compared, Reviewer};
use super::names::text_name;
use super::steps::{Steps, doubtful_steps};
use crate::wire::ToWire;

/// `paths` are the files and folders that are asked for, unless there are none.
pub(super) fn describe(
    reviewer: &Reviewer<'_>,
    compared: &Compared,
    reading: &Reading<'_>,
    steps: &Steps,
    request: &GetReview,
    paths: &[FilePath],
) -> Result<Review> {
    let (git, all) = (reviewer.checkpoints.git(), request.scope.all);
    let is_asked_for = |file: &&Arc<ChangedFile>| {
        paths.is_empty() || file.names().any(|name| paths.iter().any(|path| name.is_within(path)))
    };
    // Attributes that come with the change must not fold it.
    let has_new_rules =
        compared.change.files.iter().any(|it| it.change.path.file_name() == b".gitattributes");
    let mut is_generated = (!has_new_rules).then(|| git.generated_files());
    let mut by_step = describe_steps(reading, steps, all);
    let (mut files, mut patch) = (Vec::new(), request.patch.then(String::new));
    for file in
        if all { &compared.change.files } else { &reading.unread }.iter().filter(is_asked_for)
    {
        reviewer.check_caller()?;
        patch.iter_mut().for_each(|patch| patch.extend(file.patch()));
        let described =
            ReviewFile { read: all && reading.is_read(file), ..describe_file(compared, file) };
        if request.without_hunks {
            files.push(described);
            continue;
        }
        let hunks = file.hunks(&steps.explanation);
        let lines = file.hunk_lines(&hunks);
        let are_read = if all { reading.are_read(file, &hunks) } else { vec![false; hunks.len()] };
        let is_generated = is_generated.as_mut().and_then(|test| test(&file.change.path));
        let fold = folds::of_file(file, &lines, is_generated).to_wire();
        for (hunk, lines) in hunks.iter().zip(&lines) {
            for step in &hunk.steps {
                by_step.entry(*step).or_default().hunks.push(lines.id.clone());
            }
        }
        let hunks = hunks.iter().zip(lines).zip(are_read);
        let hunks =
            hunks.map(|((hunk, lines), read)| describe_hunk(steps, hunk, lines, read)).collect();
        files.push(ReviewFile { fold, hunks, ..described });
    }
    let doubt = doubtful_steps(steps.doubtful, "are not counted as explaining anything");
    Ok(Review {
        root: git.location.work_tree.display().to_string(),
        checkpoint: compared.shown.checkpoint.to_string(),
        title: compared.title.clone(),
        base: compared.commit.clone(),
        turn: compared.shown.turn.as_ref().map(|turn| turn.id.clone()),
        trace: steps.view.as_ref().map(|view| view.path.to_string()),
        steps: by_step.into_values().collect(),
        files,
        progress: reading.progress(&steps.explanation).to_wire(),
        patch,
        warnings: compared.warnings.iter().cloned().chain(doubt).map(ToWire::to_wire).collect(),
    })
}

/// Each step that shows code, by its position, still without its hunks.
fn describe_steps(reading: &Reading<'_>, steps: &Steps, all: bool) -> BTreeMap<usize, ReviewStep> {
    let explanation = &steps.explanation;
    let events = steps.view.iter().flat_map(|view| view.file.code_steps());
    let mut described: BTreeMap<_, _> = events
        .map(|it| (it.index, ReviewStep { index: it.index, ..ReviewStep::default() }))
        .collect();
    let explaining = |files: &[Arc<ChangedFile>]| -> BTreeSet<usize> {
        let mentioned = files.iter().filter(|file| explanation.mentions(&file.change));
        mentioned.flat_map(|file| file.hunks(explanation)).flat_map(|hunk| hunk.steps).collect()
    };
    let unread = explaining(&reading.unread);
    for index in explaining(&reading.change.files).difference(&unread) {
        described.entry(*index).or_default().read = true;
    }
    // In a later round, a step marks only what is new in it.
    let is_news = |index: &usize| !all && unread.contains(index);
    let lines_in = |files: &[Arc<ChangedFile>], are_news: bool| {
        let lines = files.iter().flat_map(|file| explanation.step_lines(file));
        Vec::from_iter(lines.filter(|(index, _)| is_news(index) == are_news))
    };
    for (index, lines) in
        lines_in(&reading.change.files, false).into_iter().chain(lines_in(&reading.unread, true))
    {
        let step = described.entry(index).or_default();
        step.added = lines.added.into_iter().map(|line| line as u32 + 1).collect();
        let removed = lines.removed.into_iter();
        step.removed =
            removed.map(|(line, lines)| RemovedLines { before: line as u32 + 1, lines }).collect();
    }
    described
}

fn describe_file(compared: &Compared, file: &ChangedFile) -> ReviewFile {
    let (change, (added, removed)) = (&file.change, file.counts());
    let mode = |version: &Version| version.as_ref().map(|it| it.mode.octal().to_owned());
    let name = |version: &Version, commit: Option<&String>, path| {
        let commit = commit.filter(|_| compared.is_live()).map(String::as_str);
        Some(text_name(version.as_ref()?.text().ok()?, commit, path))
    };
    let is_committed = !compared.end.files.contains_key(&change.path);
    ReviewFile {
        path: change.path.to_string(),
        old_path: change.renamed_from.as_ref().map(FilePath::to_string),
        status: change.status().to_wire(),
        old_mode: mode(&change.before),
        new_mode: mode(&change.after),
        left: name(&change.before, compared.commit.as_ref(), change.old_path()),
        right: name(
            &change.after,
            compared.end.head.as_ref().filter(|_| is_committed),
            &change.path,
        ),
        added: added as u32,
        removed: removed as u32,
        notes: file.notes().to_wire(),
        ..ReviewFile::default()
    }
}

fn describe_hunk(
    steps: &Steps,
    hunk: &review::ReviewHunk,
    lines: HunkLines,
    read: bool,
) -> ReviewHunk {
    let id_of = |index: &usize| Some(steps.view.as_ref()?.file.events.get(index - 1)?.id.clone());
    let words = lines.words.into_iter();
    ReviewHunk {
        id: lines.id,
        steps: hunk.steps.iter().filter_map(id_of).collect(),
        left_start: lines.hunk.left_start,
        left_lines: lines.hunk.left_lines,
        right_start: lines.hunk.right_start,
        right_lines: lines.hunk.right_lines,
        lines: lines.hunk.lines,
        words: words
            .map(|(line, span)| ChangedWords { line, start: span.start, end: span.end })
            .collect(),
        read,
        white_space: lines.is_white_space,
    }
}

impl ToWire for Progress {
    type Wire = ReviewProgress;

    fn to_wire(self) -> Self::Wire {
        let Self { files, unread_files, lines, unread_lines, explained_lines } = self;
        Self::Wire {
            files,
            unread_files,
            lines,
            unread_lines,
            explained_lines,
            warnings: Vec::new(),
        }
    }
}
