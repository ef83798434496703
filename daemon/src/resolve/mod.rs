//! Which text is served for a step, from where, and with what warnings.

mod pinned;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use debrief_proto::Warning;
use debrief_proto::resolve::{Confidence, Mode, Range, Resolved, Source};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::bind::{Basis, Hand, Held};
use crate::error::{Error, ErrorKind, Result};
use crate::git::{Git, Ignores, ObjectId};
use crate::path::RelPath;
use crate::text::{Fetched, Flaw, Text};
use crate::trace::{Event, Reference, Target, layout};
use crate::words;
use crate::workspace::View;

const NO_SNAPSHOT: &str = "Authored snapshot missing; highlighting may be incorrect.";
const WORKSPACE_MODE: &str =
    "You are viewing workspace version; highlights may not match if file changed.";
pub(crate) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Answers for the steps of one view, reading each working file once.
pub(crate) struct Resolver<'a> {
    view: &'a View,
    git: OnceCell<Option<Git<'a>>>,
    /// The commit that the trace's `commitSha` names.
    claimed: OnceCell<Option<ObjectId>>,
    working: RefCell<HashMap<RelPath, Fetched>>,
}

/// One file of a step, in authored mode.
#[derive(Debug, Clone)]
pub(crate) struct Served {
    pub(crate) source: Source,
    pub(crate) confidence: Confidence,
    /// If the confidence is missing, this is the working file, or why there is none.
    pub(crate) text: Fetched,
    pub(crate) range: Option<Range>,
    pub(crate) commit: Option<String>,
    /// Whether the trace's pin covers it, even if git cannot supply it now.
    pub(crate) is_pinned: bool,
    /// Whether this is the side of a diff on which there is no file.
    pub(crate) is_absent: bool,
    pub(crate) warnings: Vec<Warning>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(view: &'a View) -> Self {
        Self { view, git: OnceCell::new(), claimed: OnceCell::new(), working: RefCell::default() }
    }

    pub(crate) fn resolve(&self, event: &Event, mode: Mode) -> Result<Resolved> {
        let (served, mut answer) = self.state(event, mode)?;
        answer.content =
            served.text.as_ref().map(|text| text.content().to_owned()).unwrap_or_default();
        answer.uri = uri(&self.view.ground.root, &served, &answer.path);
        Ok(answer)
    }

    /// The answer without its content or URI, and what those come from.
    pub(crate) fn state(&self, event: &Event, mode: Mode) -> Result<(Served, Resolved)> {
        let reference = event.shows.as_ref().ok_or_else(|| shows_no_code(self.view, event))?;
        let mut served = self.authored(event, Hand::Shown, reference);
        let working = self.working(reference);
        let differs = |range| match (&served.text, &working) {
            (Ok(text), Ok(working)) => !text.agrees(working, range),
            (text, _) => text.is_ok(),
        };
        let workspace_differs = differs(None);
        let lines_changed = workspace_differs && differs(served.range);
        if mode == Mode::Workspace {
            served = in_workspace(served, working, reference, lines_changed);
        }
        served.warnings.extend(crate::describe::backlog_warning(&self.view.ground));
        let Served { source, confidence, range, commit, warnings, .. } = served.clone();
        let path = reference.name().to_owned();
        Ok((
            served,
            Resolved {
                source,
                confidence,
                path,
                range,
                commit,
                workspace_differs,
                lines_changed,
                warnings,
                ..Resolved::default()
            },
        ))
    }

    /// Git if the step is pinned; else its binding; else the working file.
    pub(crate) fn authored(&self, event: &Event, hand: Hand, reference: &Reference) -> Served {
        let mut served = match self.view.pinned(event, hand) {
            Some(pinned) => self.by_pin(&pinned, event, hand, reference),
            None => self.by_claim(self.by_binding(event, hand, reference), reference),
        };
        if self.view.companions.has_pin_file && self.view.companions.pin.is_none() {
            let file = layout::pin_file(&self.view.path);
            let message =
                format!("{file} cannot be read, so this may not be the text that was pinned.");
            served.warnings.push(Warning::new("pin-unreadable", message));
        }
        self.with_faults(served, event, reference)
    }

    /// The same, as it would be if the trace were not pinned.
    pub(crate) fn bound(&self, event: &Event, hand: Hand, reference: &Reference) -> Served {
        self.with_faults(self.by_binding(event, hand, reference), event, reference)
    }

    fn with_faults(&self, mut served: Served, event: &Event, reference: &Reference) -> Served {
        if let Some(fault) = &event.fault {
            served.doubt(Warning::new(
                "bad-step",
                format!("{}:{}: {fault}.", self.view.path, event.line),
            ));
        } else if let Some((text, range)) = served
            .text
            .clone()
            .ok()
            .zip(served.range)
            .filter(|(text, range)| !text.holds(Some(*range)))
        {
            let message = format!("Line{}.", words::past_end(range, reference.name(), &text));
            served.doubt(Warning::new("range-past-end", message));
        }
        served
    }

    /// A step's confidence, and whether it is pinned, reading no text unless the trace is.
    pub(crate) fn grade(&self, event: &Event) -> (Confidence, bool) {
        let companions = &self.view.companions;
        match self
            .view
            .binding(event)
            .filter(|_| companions.commit.is_none() && companions.pin.is_none())
        {
            Some(binding) => {
                let last = binding.range.or(event.range).map_or(0, |range| range.end_line as usize);
                let is_flawed = event.fault.is_some()
                    || matches!(binding.shown.held, Held::Text { lines, .. } if lines < last);
                let least = if is_flawed { Confidence::Suspect } else { Confidence::Exact };
                (binding.sides().map(|side| side.confidence).fold(least, Confidence::max), false)
            }
            None => {
                let served =
                    event.sides().map(|(hand, reference)| self.authored(event, hand, reference));
                served.fold((Confidence::Exact, false), |(worst, _), served| {
                    (worst.max(served.confidence), served.is_pinned)
                })
            }
        }
    }

    /// The working file that a reference names.
    pub(crate) fn working(&self, reference: &Reference) -> Fetched {
        let path = reference.path.as_ref().ok_or(Flaw::Outside)?;
        self.working
            .borrow_mut()
            .entry(path.clone())
            .or_insert_with(|| self.view.ground.working.text(&self.view.ground.root, path))
            .clone()
    }

    pub(crate) fn git(&self) -> Option<&Git<'a>> {
        self.git.get_or_init(|| self.view.ground.git()).as_ref()
    }

    /// How to get a commit that the repository lacks.
    pub(crate) fn fetch_advice(&self) -> &'static str {
        match self.git().is_some_and(|git| git.is_shallow()) {
            true => "This clone is shallow: `git fetch --unshallow` may bring it.",
            false => "`git fetch` may bring it.",
        }
    }

    fn by_binding(&self, event: &Event, hand: Hand, reference: &Reference) -> Served {
        let binding = self.view.binding(event);
        let side = binding.and_then(|binding| binding.side(hand));
        let range = binding
            .and_then(|binding| binding.range)
            .or(event.range)
            .filter(|_| hand == Hand::Shown);
        let name = reference.name();
        let from_git = side.is_some_and(|side| side.basis.is_from_git());
        let (side, id) = match side.ok_or(Flaw::Absent).and_then(|side| Ok((side, side.text()?))) {
            Ok(found) => found,
            Err(flaw) => {
                let when = if flaw == Flaw::Purged { "" } else { "When this step was captured: " };
                let cause =
                    Warning::new(flaw.code(), format!("{when}{name} {}.", flaw.predicate()));
                return self.missing(reference, range, from_git, vec![cause]);
            }
        };
        let from_commit = || {
            let git = self.git()?;
            git.file(git.revision(side.commit.as_ref()?)?, side.path.as_ref()?)
                .ok()
                .filter(|text| text.id() == id)
        };
        match self.view.ground.store.text(id).or_else(|error| from_commit().ok_or(error)) {
            Ok(text) => {
                let is_revision =
                    matches!(reference.target, Target::Revision(_)) && side.commit.is_some();
                let warnings = side
                    .basis
                    .warning(name, side.commit.as_deref(), side.confidence)
                    .into_iter()
                    .collect();
                let source = if is_revision { Source::Git } else { Source::Snapshot };
                Served {
                    source,
                    confidence: side.confidence,
                    text: Ok(text),
                    range,
                    commit: side.commit.clone(),
                    is_pinned: false,
                    is_absent: side.basis == Basis::NoFile,
                    warnings,
                }
            }
            Err(error) => self.missing(
                reference,
                range,
                from_git,
                vec![Warning::new("snapshot-damaged", format!("The snapshot is lost: {error}. `debriefctl doctor --repair` looks for another copy."))],
            ),
        }
    }

    /// Falls back to the working file, except that a step from git is never shown an ignored one.
    fn missing(
        &self,
        reference: &Reference,
        range: Option<Range>,
        from_git: bool,
        causes: Vec<Warning>,
    ) -> Served {
        let is_private = from_git
            && reference
                .path
                .as_ref()
                .is_some_and(|path| Ignores::new(&self.view.ground.root).covers(path));
        let text = if is_private { Err(Flaw::NotInGit) } else { self.working(reference) };
        let warnings =
            [Warning::new("snapshot-missing", NO_SNAPSHOT)].into_iter().chain(causes).collect();
        Served {
            source: Source::Workspace,
            confidence: Confidence::Missing,
            text,
            range,
            commit: None,
            is_pinned: false,
            is_absent: false,
            warnings,
        }
    }
}

impl Served {
    fn doubt(&mut self, warning: Warning) {
        self.confidence = self.confidence.max(Confidence::Suspect);
        self.warnings.push(warning);
    }

    /// Whether someone chose this text with `rebind`, here or before it was pinned.
    pub(crate) fn is_rebound(&self) -> bool {
        self.warnings.iter().any(|warning| warning.code == "rebound")
    }

    /// The authored text, if one is known.
    pub(crate) fn known_text(&self) -> Option<&Arc<Text>> {
        self.text.as_ref().ok().filter(|_| self.confidence != Confidence::Missing)
    }
}

fn in_workspace(
    authored: Served,
    working: Fetched,
    reference: &Reference,
    lines_changed: bool,
) -> Served {
    let is_withheld =
        authored.known_text().is_none() && matches!(authored.text, Err(Flaw::NotInGit));
    let mut served = Served {
        source: Source::Workspace,
        commit: None,
        text: if is_withheld { authored.text.clone() } else { working },
        ..authored
    };
    served.warnings.insert(0, Warning::new("workspace-mode", WORKSPACE_MODE));
    match served.text {
        Err(flaw) if served.confidence != Confidence::Missing => {
            served.confidence = Confidence::Missing;
            served.warnings.push(Warning::new(
                flaw.code(),
                format!("{} {}.", reference.name(), flaw.predicate()),
            ));
        }
        Ok(_) if lines_changed => served.doubt(Warning::new(
            "lines-changed",
            "These lines have changed since this step was written.",
        )),
        _ => {}
    }
    served
}

pub(crate) fn uri(root: &Path, served: &Served, path: &str) -> String {
    let encoded = utf8_percent_encode(path, ESCAPED);
    match (served.source, &served.commit, &served.text) {
        (Source::Git, Some(commit), _) => format!("debrief-git:/{commit}/{encoded}"),
        (Source::Git | Source::Snapshot, _, Ok(text)) => {
            format!("debrief-snapshot:/{}/{encoded}", text.id())
        }
        // A path that leaves the workspace is not offered to anything that would open it.
        (.., Err(Flaw::Outside)) => {
            format!("file://{}", utf8_percent_encode(&root.to_string_lossy(), ESCAPED))
        }
        _ => format!("file://{}", utf8_percent_encode(&root.join(path).to_string_lossy(), ESCAPED)),
    }
}

pub(crate) fn shows_no_code(view: &View, event: &Event) -> Error {
    match &event.fault {
        Some(fault) => {
            Error::new(ErrorKind::BadInput, format!("{}:{}: {fault}", view.path, event.line))
        }
        None => Error::new(
            ErrorKind::NotFound,
            format!("the step `{}` shows no code: its type is `{}`", event.id, event.kind),
        ),
    }
    .hint(format!("`debriefctl show {}` lists the steps.", crate::check::trace_word(view)))
}
