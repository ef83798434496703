//! Renders a view's cards, as the page asks for them.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use debrief_proto::resolve::Confidence;
use debrief_proto::trace::Step;
use debrief_proto::{ErrorKind, Warning};
use maud::{Markup, html};
use serde::Serialize;
use serde_json::{Value, json};

use super::daemon::Daemon;
use super::step_code::{Authored, Code};
use super::view::{Card, Kind, View};
use crate::Result;
use crate::cli::reading::page::rows::{BLOCK, Layout};
use crate::cli::reading::page::walkthrough::Figure;
use crate::cli::reading::page::{self, file, words};
use crate::cli::style;
use crate::cli::traces::{badge, list};

/// How many cards keep their rows.
const KEPT_CARDS: usize = 32;
/// How many bytes of the steps' texts are kept, so that they outlast a rewrite of their trace.
const KEPT_TEXT: usize = 32 << 20;
/// How many files the outline lays out at once.
const OUTLINE_GROUP: usize = 50;

/// A view, and the code that has been fetched for it.
pub(super) struct Cards {
    pub(super) view: View,
    daemon: Arc<Daemon>,
    authored: Mutex<HashMap<usize, Arc<Authored>>>,
    code: Mutex<VecDeque<(String, Arc<Code>)>>,
}

/// What a comment on a card, or on its lines, is tied to.
#[derive(Default, Serialize)]
struct Subject {
    label: String,
    path: Option<String>,
    left: Option<String>,
    right: Option<String>,
    trace: Option<String>,
    step: Option<String>,
    uri: Option<String>,
}

impl Cards {
    pub(super) fn new(daemon: Arc<Daemon>, view: View) -> Self {
        Self { view, daemon, authored: Mutex::default(), code: Mutex::default() }
    }

    /// Fetches the steps' texts before an agent can rewrite them.
    pub(super) fn hold_steps(&self) {
        for step in self.view.steps().iter().filter(|step| step.state.is_some()) {
            // Its card will say why.
            if self.authored(step).is_ok() && !self.kept_texts().contains_key(&step.index) {
                return;
            }
        }
    }

    /// For each card: its key, about how many rows it has, whether it starts folded, and whether it
    /// shows some of the change.
    pub(super) fn list(&self) -> Vec<(&str, usize, bool, bool)> {
        let view = &self.view;
        let entries = view.cards.iter().map(|card| {
            let changed: usize = view.hunks_on(card).iter().map(|hunk| hunk.lines.len() + 1).sum();
            let (rows, folded) = match &card.kind {
                Kind::Step(stop) => {
                    let step = &view.steps()[stop.position];
                    let lines = step
                        .range
                        .map_or(0, |it| it.end_line.saturating_sub(it.start_line).min(2000) + 10);
                    (changed.max(lines as usize).max(step.text.len() / 60), false)
                }
                Kind::File(at) => (changed + 1, view.files()[*at].fold.is_some()),
                _ => (3, false),
            };
            (card.key.as_str(), rows, folded, changed > 0 || matches!(card.kind, Kind::File(_)))
        });
        entries.collect()
    }

    /// A card, with the rows of `open` shown as well as its own.
    pub(super) fn render(
        &self,
        card: &Card,
        open: &[Range<usize>],
        layout: Layout,
    ) -> Result<Value> {
        let view = &self.view;
        let frame = |code: &Code| {
            html! {
                @if !code.shown.is_empty() { (code.rows.frame(&opened(code.shown.clone(), open), layout)) }
            }
        };
        let mut subject = Subject { label: "the whole change".to_owned(), ..Subject::default() };
        let code = self.code(card);
        if let Some(file) = code.as_ref().ok().and_then(|code| code.file.clone()) {
            (subject.path, subject.left, subject.right) = (Some(file.path), file.left, file.right);
        }
        let markup = match &card.kind {
            Kind::Overview => self.overview(),
            Kind::Rest => html! { div.section.rest { h2 { (file::UNEXPLAINED) } } },
            Kind::End => self.end(),
            Kind::File(at) => {
                let changed = &view.files()[*at];
                subject.label = style::line(&changed.path);
                file::card(changed, frame(&*code?), controls(true))
            }
            Kind::Step(stop) => {
                let step = &view.steps()[stop.position];
                (subject.trace, subject.step) =
                    (view.held.trace.clone(), Some(step.identity.clone()));
                subject.label = format!("the step “{}”", style::line(&step.label));
                subject.path = subject.path.or(step.path.clone());
                let figure = match step.state.as_ref().map(|_| Ok((self.authored(step)?, code?))) {
                    None => None,
                    Some(Ok((authored, code))) => {
                        subject.uri = Some(authored.uri().to_owned());
                        let (origin, confidence, warnings) = authored.remarks();
                        Some(Figure {
                            origin,
                            confidence,
                            warnings,
                            permalink: None,
                            code: frame(&code),
                        })
                    }
                    Some(Err(error)) => Some(not_shown(error)?),
                };
                // Nothing is marked that was not shown.
                let is_markable = subject.uri.is_some()
                    && view.part_of(step).is_some_and(|part| part.read || !part.hunks.is_empty());
                stop.card(&card.key, step, figure, controls(is_markable), html! {})
            }
        };
        Ok(json!({"key": card.key, "html": markup.0, "subject": subject}))
    }

    /// The rows of a gap, with those of `open` shown; or with no `open`, every row of a block.
    pub(super) fn rows(
        &self,
        card: &Card,
        range: Range<usize>,
        open: Option<Range<usize>>,
        split: bool,
    ) -> Result<Markup> {
        let code = self.code(card)?;
        let end = range.end.min(code.shown.len());
        let (range, layout) = (range.start.min(end)..end, Layout::Served { split, eager: BLOCK });
        Ok(match open {
            Some(open) => {
                code.rows.part(range, &opened(vec![false; code.shown.len()], &[open]), layout)
            }
            None if range.is_empty() => html! {},
            None => code.rows.block(range.start..range.end.min(range.start + BLOCK), layout),
        })
    }

    pub(super) fn code(&self, card: &Card) -> Result<Arc<Code>> {
        let kept = || self.code.lock().expect("nothing panics under it");
        if let Some((_, code)) = kept().iter().find(|(key, _)| *key == card.key) {
            return Ok(code.clone());
        }
        let view = &self.view;
        let code = Arc::new(match &card.kind {
            Kind::File(at) => {
                Code::of_hunks(&self.daemon, &view.files()[*at], &view.hunks_on(card))?
            }
            Kind::Step(stop) if view.steps()[stop.position].state.is_some() => {
                let step = &view.steps()[stop.position];
                self.authored(step)?.code(&self.daemon, view, step)?
            }
            _ => return Ok(Arc::default()),
        });
        let mut kept = kept();
        kept.truncate(KEPT_CARDS - 1);
        kept.push_front((card.key.clone(), code.clone()));
        Ok(code)
    }

    /// The outline's lists, in groups that a browser can skip while they are out of sight.
    pub(super) fn outline(&self) -> Vec<String> {
        let view = &self.view;
        let (mut steps, mut files, mut previous) = (Vec::new(), Vec::new(), None);
        for card in &view.cards {
            match &card.kind {
                Kind::Step(stop) => steps.push(stop.link(&card.key, &view.steps()[stop.position])),
                Kind::File(at) => {
                    let changed = &view.files()[*at];
                    files.push(file::link(&card.key, changed, previous.replace(changed)));
                }
                _ => {}
            }
        }
        let title = if view.trace.is_some() { "Not explained" } else { "Files" };
        let groups = [("Walkthrough", &steps), (title, &files)].into_iter().flat_map(|(title, links)| {
            links.chunks(OUTLINE_GROUP).enumerate().map(move |(nth, links)| {
                html! { @if nth == 0 { h2 { (title) } } ol.group { @for link in links { (link) } } }.0
            })
        });
        groups.collect()
    }

    pub(super) fn title(&self) -> String {
        let view = &self.view;
        let title = view.review.as_ref().map(|review| &review.title);
        style::line(
            title.or(view.trace.as_ref().map(|trace| &trace.info.name)).map_or("", String::as_str),
        )
    }

    fn kept_texts(&self) -> std::sync::MutexGuard<'_, HashMap<usize, Arc<Authored>>> {
        self.authored.lock().expect("nothing panics under it")
    }

    fn authored(&self, step: &Step) -> Result<Arc<Authored>> {
        if let Some(authored) = self.kept_texts().get(&step.index) {
            return Ok(authored.clone());
        }
        let trace = self.view.trace.as_ref().expect("a step is from the view's trace");
        let authored = Arc::new(Authored::read(&self.daemon, trace, step)?);
        let mut kept = self.kept_texts();
        if kept.values().chain([&authored]).map(|it| it.size()).sum::<usize>() <= KEPT_TEXT {
            kept.insert(step.index, authored.clone());
        }
        Ok(authored)
    }

    fn overview(&self) -> Markup {
        let View { review, trace, warnings, .. } = &self.view;
        let titled = trace.as_ref().filter(|trace| trace.info.has_own_title);
        let mut facts = Vec::from_iter(titled.and(review.as_ref()).map(|_| self.title()));
        if let Some(progress) = review.as_ref().map(|review| &review.progress) {
            facts.push(style::count(progress.files, "file"));
            facts.push(style::count(progress.lines as usize, "changed line"));
            facts.extend(match trace {
                Some(_) => Some(format!("{} explained", progress.explained_lines)),
                None => (progress.lines > 0).then(|| "no walkthrough".to_owned()),
            });
        }
        let about = trace.as_ref().map(|trace| {
            let info = &trace.info;
            let mut facts =
                vec![style::line(&info.name), badge::state(info), style::count(info.steps, "step")];
            facts.extend(trace.metadata.get("agent").and_then(Value::as_str).map(style::line));
            facts.push(list::age(&info.modified));
            facts.join(" · ")
        });
        html! {
            section.overview aria-label="Overview" {
                h1 { (titled.map_or_else(|| self.title(), |trace| style::line(&trace.info.title))) }
                @if !facts.is_empty() { p.facts { (facts.join(" · ")) } }
                @if let Some(about) = about { p.facts { "Walkthrough " (about) } }
                (words::warnings(warnings))
                @if let Some(trace) = trace {
                    (words::warnings(&trace.info.warnings))
                    @for fault in page::faults(&trace.info, &trace.problems).iter().take(10) {
                        p.note.loud { (style::block(fault)) }
                    }
                    @if let Some(summary) = &trace.summary { (words::prose(summary)) }
                }
                div.foot {}
            }
        }
    }

    fn end(&self) -> Markup {
        let progress = self.view.review.as_ref().map(|review| &review.progress);
        let is_empty = self.view.files().is_empty();
        html! {
            section.end aria-label="End of the review" {
                @match progress {
                    Some(progress) if is_empty && progress.files == 0 => {
                        p { "Nothing has changed here." }
                        button data-action="choose" { "Choose a turn or a trace" }
                    }
                    Some(_) if is_empty => {
                        p { "You have read all of this change." }
                        button data-action="showAll" { "Show everything" }
                    }
                    _ => p { "That is the end." },
                }
                button data-action="commentOnReview" { "Comment on the whole change" }
                button.primary data-action="finish" { "Finish review" }
            }
        }
    }
}

fn controls(is_markable: bool) -> Markup {
    html! {
        span.controls {
            button.quiet data-action="commentOnCard" { "Comment" }
            @if is_markable { button.read data-action="markCard" aria-pressed="false" { "Read" } }
        }
        button.fold data-action="fold" aria-expanded="true" aria-label="Fold or unfold" {}
    }
}

/// A step that cannot be shown says why, and the rest still are.
fn not_shown(error: debrief_proto::Error) -> Result<Figure> {
    if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Io) {
        return Err(error);
    }
    let warnings =
        vec![Warning::new("not-shown", format!("Its code cannot be shown: {}.", error.cause))];
    Ok(Figure {
        origin: String::new(),
        confidence: Confidence::Missing,
        permalink: None,
        warnings,
        code: html! {},
    })
}

fn opened(mut shown: Vec<bool>, open: &[Range<usize>]) -> Vec<bool> {
    for range in open {
        shown.iter_mut().take(range.end).skip(range.start).for_each(|row| *row = true);
    }
    shown
}
