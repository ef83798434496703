//! What the page can ask for. Each call is JSON, and is about this workspace only.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use debrief_proto::review::{GetReviewStatus, ReviewScope};
use debrief_proto::thread::SendReview;
use debrief_proto::trace::{GetTrace, MarkRead, Step, Trace};
use debrief_proto::{Error, ErrorKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cards::Cards;
use super::daemon::Daemon;
use super::view::{self, View};
use super::{choices, marks, threads};
use crate::Result;
use crate::cli::reading::page::rows::{BLOCK, Layout};

/// How many views are kept for open pages. A page whose view has gone loads it again.
const KEPT_VIEWS: usize = 8;
/// A view that took longer to get is shown again as it was, while the page checks it.
const SLOW: Duration = Duration::from_millis(150);
/// About how many rows fill a screen.
const SCREENFUL: usize = 40;

pub(super) struct Api {
    pub(super) daemon: Arc<Daemon>,
    /// What the command line asked for.
    first_scope: ReviewScope,
    /// Newest first, each with its id.
    views: Mutex<VecDeque<(u64, Arc<Cards>)>>,
    last_view: AtomicU64,
}

#[derive(Deserialize)]
struct OpenView {
    /// By default, what the command line asked for.
    scope: Option<ReviewScope>,
    /// Whether a view that was made earlier will do for now.
    #[serde(default)]
    hurry: bool,
    /// The card that the page starts at.
    at: Option<String>,
    #[serde(flatten)]
    look: Look,
}

#[derive(Deserialize)]
struct Look {
    #[serde(default)]
    split: bool,
    /// By card, the rows that the reader has opened.
    #[serde(default)]
    open: HashMap<String, Vec<Range<usize>>>,
}

#[derive(Deserialize)]
struct InView<T> {
    view: u64,
    #[serde(flatten)]
    rest: T,
}

#[derive(Deserialize)]
struct GetCard {
    card: String,
    folded: bool,
    #[serde(flatten)]
    look: Look,
}

#[derive(Deserialize)]
struct GetRows {
    card: String,
    range: Range<usize>,
    open: Option<Range<usize>>,
    split: bool,
}

#[derive(Deserialize)]
struct GetThreads {
    homes: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Send {
    approve: bool,
    once: String,
}

#[derive(Deserialize)]
struct Nothing {}

impl Api {
    /// Fails as `review` would, if there is no such change.
    pub(super) fn open(daemon: Daemon, first_scope: ReviewScope) -> Result<Self> {
        let api = Self {
            daemon: Arc::new(daemon),
            first_scope,
            views: Mutex::default(),
            last_view: AtomicU64::new(0),
        };
        let (_, cards) = api.load(api.first_scope.clone())?;
        // Grammars take a while to load, and so does a browser.
        std::thread::spawn(move || {
            first_cards(&cards, None, &Look { split: false, open: HashMap::new() })
        });
        Ok(api)
    }

    pub(super) fn call(&self, name: &str, body: &[u8]) -> Result<String> {
        let daemon = &self.daemon;
        match name {
            "view" => encode(self.open_view(decode(body)?)?),
            "choices" => encode(choices::list(daemon)?.0),
            "comment" => encode(threads::start(daemon, decode(body)?)?.thread),
            "reply" => encode(threads::reply(daemon, decode(body)?)?.thread),
            "outline" => self.in_view(body, |cards, Nothing {}| encode(cards.outline())),
            "card" => self.in_view(body, |cards, GetCard { card, folded, look }| {
                encode(look.render(cards, &card, if folded { 0 } else { BLOCK })?)
            }),
            "rows" => self.in_view(body, |cards, GetRows { card, range, open, split }| {
                encode(cards.rows(cards.view.card(&card)?, range, open, split)?.0)
            }),
            "threads" => self.in_view(body, |cards, GetThreads { homes }| {
                encode(threads::list(daemon, cards, &homes)?)
            }),
            "mark" => {
                self.in_view(body, |cards, mark| encode(marks::mark(daemon, &cards.view, mark)?))
            }
            "marks" => self.in_view(body, |cards, Nothing {}| self.marks(&cards.view)),
            "newer" => {
                self.in_view(body, |cards, Nothing {}| encode(self.has_newer_files(&cards.view)?))
            }
            "send" => self.in_view(body, |cards, Send { approve, once }| {
                let (checkpoint, once) = (cards.view.held.checkpoint.clone(), Some(once));
                encode(daemon.call(|workspace| SendReview {
                    workspace,
                    approve,
                    checkpoint,
                    once,
                    ..SendReview::default()
                })?)
            }),
            _ => Err(Error::new(ErrorKind::UnknownMethod, "the review has no such call")),
        }
    }

    fn open_view(&self, OpenView { scope, hurry, at, look }: OpenView) -> Result<Value> {
        let scope = scope.unwrap_or_else(|| self.first_scope.clone());
        scope.trace.iter().try_for_each(|trace| self.daemon.require_own_trace(trace))?;
        let fits =
            |(_, cards): &&(u64, Arc<Cards>)| cards.view.asked == scope && cards.view.cost > SLOW;
        let earlier = self.views().iter().find(fits).filter(|_| hurry).cloned();
        let is_earlier = earlier.is_some();
        let (id, cards) = earlier.map_or_else(|| self.load(scope), Ok)?;
        let view = &cards.view;
        if let Some(info) = view.trace.as_ref().map(|trace| &trace.info).filter(|info| info.unread)
        {
            // A full disk is no reason to keep a reader from the page.
            let _ = self.daemon.call(|workspace| MarkRead { workspace, trace: info.path.clone() });
        }
        Ok(json!({
            "id": id,
            "earlier": is_earlier,
            "title": cards.title(),
            "scope": view.asked,
            "checkpoint": view.held.checkpoint,
            "turn": view.held.turn,
            "cards": cards.list(),
            "first": first_cards(&cards, at.as_deref(), &look),
            "marks": marks::of(view, view.review.as_ref()),
        }))
    }

    fn load(&self, scope: ReviewScope) -> Result<(u64, Arc<Cards>)> {
        let cards = Arc::new(Cards::new(self.daemon.clone(), View::load(&self.daemon, scope)?));
        let held = cards.clone();
        std::thread::spawn(move || held.hold_steps());
        let id = self.last_view.fetch_add(1, Ordering::Relaxed) + 1;
        let mut views = self.views();
        views.truncate(KEPT_VIEWS - 1);
        views.push_front((id, cards.clone()));
        Ok((id, cards))
    }

    fn in_view<T: DeserializeOwned>(
        &self,
        body: &[u8],
        answer: impl FnOnce(&Cards, T) -> Result<String>,
    ) -> Result<String> {
        let InView { view, rest } = decode(body)?;
        let found = self.views().iter().find(|(id, _)| *id == view).cloned();
        // The page knows this kind from any other.
        let (_, cards) = found.ok_or_else(|| {
            Error::new(ErrorKind::Disabled, "this view of the review has expired")
        })?;
        answer(&cards, rest)
    }

    fn views(&self) -> MutexGuard<'_, VecDeque<(u64, Arc<Cards>)>> {
        self.views.lock().expect("nothing panics under it")
    }

    /// What is read now, and whether the walkthrough is still the one that the view shows.
    fn marks(&self, view: &View) -> Result<String> {
        let scope = ReviewScope { trace: view.asked.trace.clone(), ..view.held.clone() };
        let now = view.review.as_ref().map(|_| view::review(&self.daemon, &scope)).transpose()?;
        let path = now.as_ref().map_or(view.held.trace.clone(), |now| now.trace.clone());
        let trace = path
            .map(|path| self.daemon.call(|workspace| GetTrace { workspace, trace: Some(path) }));
        let is_rewritten = trace.transpose()?.as_ref().map(words) != view.trace.as_ref().map(words);
        encode(json!({"marks": marks::of(view, now.as_ref()), "rewritten": is_rewritten}))
    }

    fn has_newer_files(&self, view: &View) -> Result<bool> {
        if view.review.is_none() {
            return Ok(false);
        }
        let scope = ReviewScope { checkpoint: view.held.checkpoint.clone(), ..view.asked.clone() };
        Ok(self.daemon.call(|workspace| GetReviewStatus { workspace, scope })?.newer)
    }
}

impl Look {
    fn render(&self, cards: &Cards, key: &str, eager: usize) -> Result<Value> {
        let open = self.open.get(key).map_or(&[][..], Vec::as_slice);
        cards.render(cards.view.card(key)?, open, Layout::Served { split: self.split, eager })
    }
}

/// Enough cards to fill the screen. The page asks again for one that fails, and then shows why.
fn first_cards(cards: &Cards, at: Option<&str>, look: &Look) -> Vec<Value> {
    let list = cards.list();
    let start = list.iter().position(|(key, ..)| Some(*key) == at).unwrap_or(0);
    let mut room = SCREENFUL;
    let first = list[start..].iter().map_while(|(key, rows, folded, _)| {
        let card = (room > 0).then(|| look.render(cards, key, if *folded { 0 } else { room }).ok());
        room = room.saturating_sub(if *folded { 2 } else { rows + 2 });
        card.flatten()
    });
    first.collect()
}

/// What a reader would notice in a rewrite. A comment or a pin is none.
fn words(trace: &Trace) -> impl PartialEq + use<> {
    let of = |step: &Step| {
        let Step { identity, kind, title, narration, path, range, risks, .. } = step.clone();
        (identity, kind, title, narration, path, range, risks)
    };
    (trace.info.path.clone(), trace.summary.clone(), trace.steps.iter().map(of).collect::<Vec<_>>())
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .map_err(|cause| Error::new(ErrorKind::InvalidRequest, cause.to_string()))
}

fn encode(answer: impl Serialize) -> Result<String> {
    serde_json::to_string(&answer)
        .map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))
}
