//! A trace's steps and sections, as cards and in an outline.

use debrief_proto::Warning;
use debrief_proto::resolve::Confidence;
use debrief_proto::trace::{Section, Step};
use maud::{Markup, html};

use super::words;
use crate::cli::reading::outline;
use crate::cli::style;
use crate::cli::traces::{badge, code};

/// An event that has a place on a page.
#[derive(Clone)]
pub(in crate::cli) struct Stop {
    /// Its position among the trace's events, from 0.
    pub(in crate::cli) position: usize,
    /// Its number, if a reader stops there. One without a number only opens a section.
    pub(in crate::cli) number: Option<usize>,
    /// The titles of the sections around it, outermost first.
    within: Vec<String>,
    /// Whether a section ended just before it.
    resumes: bool,
}

/// A step's code, and what is known of it.
pub(in crate::cli) struct Figure {
    /// What to call the version, such as `Snapshot`.
    pub(in crate::cli) origin: String,
    pub(in crate::cli) confidence: Confidence,
    pub(in crate::cli) permalink: Option<String>,
    pub(in crate::cli) warnings: Vec<Warning>,
    pub(in crate::cli) code: Markup,
}

pub(in crate::cli) fn stops<'a>(
    steps: impl IntoIterator<Item = &'a Step>,
    sections: &[Section],
) -> Vec<Stop> {
    let (mut numbers, mut open) = (1.., 0);
    let steps = steps.into_iter().enumerate();
    let steps = steps.filter(|(_, step)| step.stop || outline::opens_section(step));
    let stop = |(position, step): (usize, &Step)| {
        let around = sections
            .iter()
            .filter(|it| it.start < step.index && it.end.is_none_or(|end| step.index < end));
        let within = around.map(|section| style::line(&section.title)).collect();
        let opens = outline::opens_section(step);
        let resumes =
            std::mem::replace(&mut open, step.depth + usize::from(opens)) > step.depth && !opens;
        Stop { position, number: step.stop.then(|| numbers.next()).flatten(), within, resumes }
    };
    steps.map(stop).collect()
}

impl Stop {
    /// `controls` stand in its header, and `foot` under its code.
    pub(in crate::cli) fn card(
        &self,
        id: &str,
        step: &Step,
        figure: Option<Figure>,
        controls: Markup,
        foot: Markup,
    ) -> Markup {
        let title = html! {
            @if let Some(number) = self.number { a.number href={ "#" (id) } { (number) } " " }
            (outline::label(step))
        };
        let heading = match step.depth {
            0 => html! { h2 { (title) } },
            1 => html! { h3 { (title) } },
            2 => html! { h4 { (title) } },
            3 => html! { h5 { (title) } },
            _ => html! { h6 { (title) } },
        };
        let depth = step.depth.min(3);
        if self.number.is_none() {
            return html! { div.section data-depth=(depth) { (heading) } };
        }
        html! {
            article.card.step.section[outline::opens_section(step)].resumes[self.resumes]
                data-depth=(depth) aria-label=(outline::label(step))
            {
                header {
                    (heading)
                    @if !self.within.is_empty() { span.within { (self.within.join(" › ")) } }
                    (doubt(step))
                    (controls)
                }
                div.body.beside[figure.is_some()] {
                    div.narration {
                        (words::narration(step))
                        @for risk in &step.risks {
                            p.callout.risk { b { "Risk: " } (style::block(&outline::risk(risk))) }
                        }
                    }
                    @if let Some(figure) = figure { (figure.markup(step)) }
                    div.foot { (foot) }
                }
            }
        }
    }

    /// Its row in the outline.
    pub(in crate::cli) fn link(&self, id: &str, step: &Step) -> Markup {
        html! {
            li.section[outline::opens_section(step)] data-depth=(step.depth.min(3)) {
                a href={ "#" (id) } {
                    @if let Some(number) = self.number { span.number { (number) } }
                    span.name {
                        (outline::label(step)) " " (doubt(step))
                        @if !step.risks.is_empty() { " " span.badge.risk { "risk" } }
                    }
                }
            }
        }
    }
}

impl Figure {
    fn markup(self, step: &Step) -> Markup {
        let place = code::location(step.path.as_deref().unwrap_or_default(), step.range);
        html! {
            figure.doubted[is_loud(self.confidence)] {
                figcaption {
                    @if let Some(address) = &self.permalink {
                        a.place href=(address) { (place) }
                    } @else {
                        span.place { (place) }
                    }
                    span { (self.origin) " " (confidence(self.confidence)) }
                }
                (words::warnings(&self.warnings))
                (self.code)
            }
        }
    }
}

/// The badge of a step whose code may not be what its author saw.
fn doubt(step: &Step) -> Markup {
    let level = step.state.as_ref().map(|state| state.confidence);
    html! { @if let Some(level) = level.filter(|level| is_loud(*level)) { (confidence(level)) } }
}

fn confidence(level: Confidence) -> Markup {
    let exact = level == Confidence::Exact;
    html! { span.badge.exact[exact].loud[is_loud(level)] { (badge::confidence(level).0) } }
}

fn is_loud(level: Confidence) -> bool {
    level >= Confidence::Suspect
}
