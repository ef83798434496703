//! What a comment can be on, and saving it there.

use debrief_proto::agent::{Comment, Thread};
use debrief_proto::resolve::Range;
use debrief_proto::thread::{ReplyToThread, StartThread};
use debrief_proto::trace::{Step, Trace};
use debrief_proto::{Error, ErrorKind};

use super::pane::Showing;
use super::{Bookmark, Player, Stop, threads};
use crate::Result;
use crate::cli::reading::outline;
use crate::cli::reading::player::entry::{Entry, Side};
use crate::cli::traces::code;
use crate::cli::traces::show::address;

const DRAFT_SAVED: &str = "Saved as a draft. s sends your comments to the agent.";

/// A step is kept as it was last read. It may since have left the trace.
pub(super) enum Subject {
    /// A step's `comment` field, which `play` edits and which counts as sent at once.
    StepField(Box<Step>),
    Step(Box<Step>),
    /// Lines of the text that a step showed, which had this `uri`.
    StepLines {
        step: Box<Step>,
        range: Range,
        uri: String,
    },
    /// A changed file or, with a text's name, lines of that text.
    File {
        path: String,
        lines: Option<(String, Range)>,
    },
    Review,
    Thread(Box<Thread>),
}

impl Subject {
    pub(super) fn title(&self) -> String {
        let place = match self {
            Self::StepField(step) | Self::Step(step) => outline::label(step),
            Self::StepLines { step, range, .. } => {
                code::location(step.path.as_deref().unwrap_or_default(), Some(*range))
            }
            Self::File { path, lines } => code::location(path, lines.as_ref().map(|lines| lines.1)),
            Self::Review => "the review".to_owned(),
            Self::Thread(thread) => return format!("Reply on {}", threads::subject(thread)),
        };
        format!("Comment on {place}")
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::StepField(_) | Self::Step(_) => "the step",
            Self::File { lines: None, .. } => "the file",
            Self::StepLines { .. } | Self::File { .. } => "the code",
            Self::Review => "the review",
            Self::Thread(_) => "the thread",
        }
    }

    /// The same for the same subject in a later run.
    pub(super) fn key(&self) -> String {
        match self {
            Self::StepField(step) | Self::Step(step) => format!("{} {}", step.identity, step.label),
            Self::Thread(thread) => thread.thread.clone(),
            _ => self.title(),
        }
    }

    /// The text that saving would replace.
    pub(super) fn present_text(&self) -> String {
        let Self::StepField(step) = self else { return String::new() };
        step.comment.clone().unwrap_or_default()
    }

    pub(super) fn step(&self) -> Option<&Step> {
        match self {
            Self::StepField(step) | Self::Step(step) | Self::StepLines { step, .. } => Some(step),
            _ => None,
        }
    }

    /// Takes its step from a later reading, if that has it.
    pub(super) fn update_step(&mut self, trace: &Trace) {
        if let Self::StepField(step) | Self::Step(step) = self
            && let Some(later) = trace.steps.iter().find(|later| later.identity == step.identity)
        {
            (**step).clone_from(later);
        }
    }
}

impl Player<'_> {
    /// What a comment that is started now could be on, the likeliest first.
    pub(super) fn subjects_here(&self) -> std::result::Result<Vec<Subject>, &'static str> {
        let mut subjects = self.subjects_of_stop();
        let Some(listing) = self.pane.as_ref().map(|pane| &pane.listing) else {
            return Ok(subjects);
        };
        let (selection, cursor) = (listing.selection(), listing.cursor());
        let chosen = selection.clone().unwrap_or(cursor..=cursor);
        match self.lines_among(listing.entries().get(chosen).unwrap_or_default()) {
            Some(lines) if selection.is_some() || (self.is_review() && listing.has_moved()) => {
                subjects.insert(0, lines);
            }
            Some(lines) => subjects.insert(1, lines),
            None if selection.is_none() => {}
            None if self.showing != Showing::Authored => {
                return Err("Comments go on the step's own text. z returns to it.");
            }
            None => return Err("A comment cannot go on these lines."),
        }
        Ok(subjects)
    }

    pub(super) fn subjects_of_stop(&self) -> Vec<Subject> {
        let own = self.stop().map(|stop| match stop {
            Stop::Step(place) if self.is_review() => {
                Subject::Step(self.steps()[place].clone().into())
            }
            Stop::Step(place) => Subject::StepField(self.steps()[place].clone().into()),
            Stop::File(place) => {
                Subject::File { path: self.files()[place].path.clone(), lines: None }
            }
            Stop::Thread(place) => Subject::Thread(self.threads[place].clone().into()),
        });
        own.into_iter().chain([Subject::Review]).collect()
    }

    /// The new lines among these entries or, if there are none, the removed ones.
    fn lines_among(&self, entries: &[Entry]) -> Option<Subject> {
        let (side, range) = [Side::Right, Side::Left].into_iter().find_map(|wanted| {
            let sources = entries.iter().filter_map(|entry| entry.source);
            let mut lines = sources.filter(|(side, _)| *side == wanted).map(|(_, line)| line);
            let start_line = lines.next()?;
            let end_line = lines.next_back().unwrap_or(start_line);
            Some((wanted, Range { start_line, end_line, ..Range::default() }))
        })?;
        let file = match (self.step(), side) {
            (Some(step), Side::Right) => {
                let uri = self.pane.as_ref()?.uri.clone();
                return Some(Subject::StepLines { step: step.clone().into(), range, uri });
            }
            (Some(step), Side::Left) => self.change.as_ref()?.hunks_of(step).first()?.0,
            (None, _) => self.file()?,
        };
        let text = if side == Side::Left { &file.left } else { &file.right };
        Some(Subject::File { path: file.path.clone(), lines: Some((text.clone()?, range)) })
    }

    /// Gives the words to show once it is saved.
    pub(super) fn save_on(
        &mut self,
        subject: &Subject,
        text: &str,
        once: &str,
    ) -> Result<&'static str> {
        let (workspace, text, once) =
            (self.daemon.workspace(), text.to_owned(), Some(once.to_owned()));
        let trace = subject.step().and(self.trace.as_ref()).map(address);
        let step = subject.step().map(|step| step.identity.clone());
        let mut request =
            StartThread { workspace, text, once, trace, step, ..StartThread::default() };
        match subject {
            Subject::StepField(_) => {
                let StartThread { workspace, text, trace, step, .. } = request;
                let (trace, step) = (trace.unwrap_or_default(), step.unwrap_or_default());
                let saved = self.daemon.call(&Comment { workspace, trace, step, text })?;
                return Ok(saved.comment.map_or("No comment on this step.", |_| "Comment saved."));
            }
            _ if request.text.is_empty() => return Ok("Nothing was typed, so nothing is saved."),
            Subject::Thread(thread) => {
                let (text, once) = (Some(request.text), request.once);
                self.daemon.call(&ReplyToThread { text, once, ..self.reply_to(thread) })?;
                return Ok(DRAFT_SAVED);
            }
            Subject::StepLines { step, range, uri } => {
                let stop =
                    self.find(&Bookmark::Step(step.identity.clone())).map(|at| self.stops[at]);
                let pane = stop.and_then(|stop| self.load_pane(stop, Showing::Authored));
                if pane.is_none_or(|pane| pane.uri != *uri) {
                    return Err(Error::new(ErrorKind::NotFound, "its step now shows other code"));
                }
                request.range = Some(*range);
            }
            Subject::File { path, lines } => {
                (request.in_text, request.range) = lines.clone().unzip();
                request.path = Some(path.clone());
            }
            Subject::Step(_) | Subject::Review => {}
        }
        request.checkpoint = self.change.as_ref().map(|change| change.review.checkpoint.clone());
        self.daemon.call(&request).map(|_| DRAFT_SAVED)
    }
}
