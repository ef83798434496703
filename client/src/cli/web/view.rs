//! A review as one page shows it. It does not change while the agent works.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use debrief_proto::review::{GetReview, Review, ReviewFile, ReviewHunk, ReviewScope, ReviewStep};
use debrief_proto::trace::{GetTrace, Step, Trace};
use debrief_proto::{Error, ErrorKind, Level, Warning};

use super::daemon::Daemon;
use crate::Result;
use crate::cli::reading::page::file;
use crate::cli::reading::page::walkthrough::{self, Stop};

/// How often a trace that is being rewritten is read again.
const ATTEMPTS: usize = 5;

pub(super) struct View {
    /// What was asked for, without a checkpoint.
    pub(super) asked: ReviewScope,
    /// Gives this very change again.
    pub(super) held: ReviewScope,
    /// `None` for a trace whose change is not known.
    pub(super) review: Option<Review>,
    pub(super) trace: Option<Trace>,
    pub(super) warnings: Vec<Warning>,
    pub(super) cards: Vec<Card>,
    /// How long it took to get.
    pub(super) cost: Duration,
    /// Each hunk's file and its position there.
    hunks: HashMap<String, (usize, usize)>,
}

/// A part of the page that is loaded, and read, as one.
pub(super) struct Card {
    /// Names it in any view, and is fit for an element's id.
    pub(super) key: String,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Overview,
    Step(Stop),
    /// The heading over the files.
    Rest,
    File(usize),
    End,
}

impl View {
    pub(super) fn load(daemon: &Daemon, scope: ReviewScope) -> Result<Self> {
        let started = Instant::now();
        for _ in 0..ATTEMPTS {
            let view = Self::read(daemon, &scope)?;
            if view.is_consistent() {
                return Ok(Self { cost: started.elapsed(), ..view });
            }
        }
        Err(Error::new(ErrorKind::Refused, "the trace keeps changing while it is read")
            .hint("Try again once its author has finished."))
    }

    fn read(daemon: &Daemon, scope: &ReviewScope) -> Result<Self> {
        let trace = |trace| daemon.call(|workspace| GetTrace { workspace, trace });
        let error = match review(daemon, scope) {
            Ok(review) => {
                let trace = review.trace.clone().map(|path| trace(Some(path))).transpose()?;
                return Ok(Self::new(scope, review.warnings.clone(), Some(review), trace));
            }
            Err(error) => error,
        };
        // A trace plays without its change, and where there is no git.
        let is_plain = scope.since.is_none() && scope.turn.is_none() && scope.checkpoint.is_none();
        let is_expected = matches!(error.kind, ErrorKind::NotFound | ErrorKind::Refused);
        match (is_plain && is_expected).then(|| trace(scope.trace.clone())) {
            Some(Ok(trace)) => {
                let message = format!("Only the walkthrough is shown: {}.", error.cause);
                let note = Warning { level: Level::Note, ..Warning::new("no-change", message) };
                Ok(Self::new(scope, vec![note], None, Some(trace)))
            }
            Some(Err(no_trace)) if scope.trace.is_some() => Err(no_trace),
            _ => Err(error),
        }
    }

    fn new(
        scope: &ReviewScope,
        warnings: Vec<Warning>,
        review: Option<Review>,
        trace: Option<Trace>,
    ) -> Self {
        let files = review.as_ref().map_or(&[][..], |review| &review.files);
        let card = |key: &str, kind| Card { key: key.to_owned(), kind };
        let mut cards = vec![card("overview", Kind::Overview)];
        if let Some(trace) = &trace {
            cards.extend(walkthrough::stops(&trace.steps, &trace.sections).into_iter().map(
                |stop| card(&key("step", &trace.steps[stop.position].identity), Kind::Step(stop)),
            ));
        }
        if trace.is_some() && files.iter().any(file::has_card) {
            cards.push(card("unexplained", Kind::Rest));
        }
        let rest = files.iter().enumerate().filter(|(_, changed)| file::has_card(changed));
        cards.extend(rest.map(|(at, changed)| card(&key("file", &changed.path), Kind::File(at))));
        cards.push(card("end", Kind::End));
        let hunks = files.iter().enumerate().flat_map(|(at, changed)| {
            changed.hunks.iter().enumerate().map(move |(nth, hunk)| (hunk.id.clone(), (at, nth)))
        });
        let held = ReviewScope {
            checkpoint: review.as_ref().map(|review| review.checkpoint.clone()),
            turn: review.as_ref().and_then(|review| review.turn.clone()),
            trace: trace.as_ref().map(|trace| trace.info.path.clone()),
            ..scope.clone()
        };
        let asked = ReviewScope { checkpoint: None, ..scope.clone() };
        let hunks = hunks.collect();
        Self { asked, held, review, trace, warnings, cards, cost: Duration::ZERO, hunks }
    }

    /// Whether the trace still had the review's steps when it was read.
    fn is_consistent(&self) -> bool {
        self.review.iter().flat_map(|review| &review.steps).all(|part| {
            let step = self.steps().iter().find(|step| step.index == part.index);
            step.is_some_and(|step| self.hunks_of(step).all(|hunk| hunk.steps.contains(&step.id)))
        })
    }

    pub(super) fn card(&self, key: &str) -> Result<&Card> {
        let card = self.cards.iter().find(|card| card.key == key);
        card.ok_or_else(|| Error::new(ErrorKind::NotFound, "the review has no such step or file"))
    }

    pub(super) fn files(&self) -> &[ReviewFile] {
        self.review.as_ref().map_or(&[], |review| &review.files)
    }

    pub(super) fn steps(&self) -> &[Step] {
        self.trace.as_ref().map_or(&[], |trace| &trace.steps)
    }

    pub(super) fn part_of(&self, step: &Step) -> Option<&ReviewStep> {
        self.review.as_ref()?.steps.iter().find(|part| part.index == step.index)
    }

    pub(super) fn has_hunk(&self, id: &str) -> bool {
        self.hunks.contains_key(id)
    }

    pub(super) fn hunks_of(&self, step: &Step) -> impl Iterator<Item = &ReviewHunk> {
        let ids = self.part_of(step).into_iter().flat_map(|part| &part.hunks);
        ids.filter_map(|id| self.hunks.get(id)).map(|(at, nth)| &self.files()[*at].hunks[*nth])
    }

    /// The hunks that are read with a card.
    pub(super) fn hunks_on(&self, card: &Card) -> Vec<&ReviewHunk> {
        match &card.kind {
            Kind::Step(stop) => self.hunks_of(&self.steps()[stop.position]).collect(),
            Kind::File(at) => file::hunks(&self.files()[*at]).collect(),
            _ => Vec::new(),
        }
    }

    /// The changed file that a step is in.
    pub(super) fn file_of(&self, step: &Step) -> Option<&ReviewFile> {
        if let Some(hunk) = self.hunks_of(step).next() {
            return Some(&self.files()[self.hunks[&hunk.id].0]);
        }
        let (review, trace) = (self.review.as_ref()?, self.trace.as_ref()?);
        let folder = std::path::Path::new(&trace.workspace).strip_prefix(&review.root).ok()?;
        let path = folder.join(step.path.as_ref()?);
        self.files().iter().find(|file| path.as_os_str() == file.path.as_str())
    }
}

pub(super) fn review(daemon: &Daemon, scope: &ReviewScope) -> Result<Review> {
    let reader = Some("web".to_owned());
    daemon.call(|workspace| GetReview {
        workspace,
        scope: scope.clone(),
        reader,
        ..GetReview::default()
    })
}

pub(super) fn key(kind: &str, name: &str) -> String {
    format!("{kind}-{}", &blake3::hash(name.as_bytes()).to_hex()[..16])
}
