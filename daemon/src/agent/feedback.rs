//! What an agent is told of a trace that it wrote. Nothing is said twice.

use std::collections::HashSet;
use std::path::Path;

use debrief_proto::resolve::Confidence;

use super::{clipped, located_line};
use crate::bind::Hand;
use crate::digest::Key;
use crate::resolve::Resolver;
use crate::store::Record;
use crate::trace::Event;
use crate::workspace::View;

const TOPIC: &str = "told";
/// The bytes that faults may take, and as many for first lines. Agents cut feedback at about 10,000.
const BUDGET: usize = 3_000;

/// Feedback in the making, and the marks by which it is known to have been given.
pub(super) struct Report<'a> {
    view: &'a View,
    resolver: Resolver<'a>,
    /// The folder that the agent works in.
    folder: &'a Path,
    told: HashSet<Key>,
    new: Vec<Key>,
    text: String,
}

/// The record that a step's first line needs no telling.
pub(super) fn shown(event: &Event) -> Record {
    super::note(TOPIC, &[event.key])
}

impl<'a> Report<'a> {
    pub(super) fn new(view: &'a View, folder: &'a Path) -> Self {
        let told = view.manifest.notes::<Vec<Key>>(TOPIC).flatten().collect();
        Self {
            view,
            resolver: Resolver::new(view),
            folder,
            told,
            new: Vec::new(),
            text: String::new(),
        }
    }

    /// Adds the lines that cannot be read, and the steps that are bad, suspect or missing.
    pub(super) fn faults(&mut self) {
        let (view, mut list) = (self.view, List::default());
        let own = view
            .file
            .problems
            .iter()
            .map(|problem| format!("line {}: {}", problem.line, problem.message));
        let beside = view
            .companions
            .problems
            .iter()
            .map(|problem| format!("{}:{}: {}", problem.file, problem.line, problem.message));
        for fault in own
            .chain(beside)
            .chain(crate::describe::backlog_warning(&view.ground).map(|warning| warning.message))
        {
            if self.is_news(Key::of(fault.as_bytes())) {
                list.add(|| fault);
            }
        }
        for event in &view.file.events {
            if self.is_faulty(event) && self.is_news(Key::of_parts(&[event.key.bytes(), b"fault"]))
            {
                list.add(|| format!("{}: {}", view.file.address(event), self.explain(event)));
            }
        }
        self.text += &list.under("Fix these:");
    }

    /// Adds the first highlighted line of each new step.
    pub(super) fn first_lines(&mut self) {
        let (view, mut list) = (self.view, List::default());
        for event in view.file.code_steps().filter(|event| event.range.is_some()) {
            let is_own =
                view.binding(event).is_some_and(|binding| !binding.shown.basis.is_from_git());
            if is_own && self.is_news(event.key) && !self.is_faulty(event) {
                list.add(|| {
                    format!(
                        "{} {}",
                        view.file.address(event),
                        self.first_line(event).unwrap_or_default()
                    )
                });
            }
        }
        self.text += &list.under(
            "Each new step starts on the line shown. If you meant another, correct its range:",
        );
    }

    /// The text, and the record that it was given.
    pub(super) fn finish(self) -> (Option<String>, Option<Record>) {
        let path = self.view.path.unchecked(&self.view.ground.root);
        let path = path.strip_prefix(self.folder).unwrap_or(&path).display();
        let text = (!self.text.is_empty())
            .then(|| format!("Debrief has read {path}.\n{}", self.text.trim_end()));
        (text, (!self.new.is_empty()).then(|| super::note(TOPIC, &self.new)))
    }

    fn is_news(&mut self, mark: Key) -> bool {
        let is_news = self.told.insert(mark);
        self.new.extend(is_news.then_some(mark));
        is_news
    }

    fn is_faulty(&self, event: &Event) -> bool {
        event.fault.is_some()
            || (event.shows.is_some() && self.resolver.grade(event).0 >= Confidence::Suspect)
    }

    fn first_line(&self, event: &Event) -> Option<String> {
        let reference = event.shows.as_ref()?;
        let served = self.resolver.authored(event, Hand::Shown, reference);
        let line = served.known_text()?.highlighted(served.range).next()?;
        Some(located_line(reference.name(), served.range?.start_line as usize, line))
    }

    fn explain(&self, event: &Event) -> String {
        if let Some(fault) = &event.fault {
            return format!("{fault}.");
        }
        let sides = [(Hand::Left, &event.left), (Hand::Shown, &event.shows)].into_iter();
        let served = sides.filter_map(|(hand, reference)| {
            Some(self.resolver.authored(event, hand, reference.as_ref()?))
        });
        let doubtful = served.filter(|served| served.confidence >= Confidence::Suspect);
        let warnings: Vec<_> = doubtful
            .flat_map(|served| served.warnings)
            .filter(|warning| warning.code != "snapshot-missing")
            .collect();
        let bound = self.view.binding(event).map(|binding| binding.shown.confidence);
        let remedy = match bound {
            Some(Confidence::Missing) => {
                format!("Correct its path, or once the file is there run {}.", self.rebind(event))
            }
            Some(Confidence::Suspect) => format!(
                "If it means the code as it is now, run {}, or use the MCP tool of that name.",
                self.rebind(event)
            ),
            _ if warnings.iter().any(|warning| warning.code == "range-past-end") => {
                "Correct its range.".to_owned()
            }
            _ => "Correct the step.".to_owned(),
        };
        warnings
            .into_iter()
            .map(|warning| warning.message)
            .chain([remedy])
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn rebind(&self, event: &Event) -> String {
        let root = &self.view.ground.root;
        let (label, name, step) =
            (root.to_string_lossy(), self.view.name(), self.view.file.address(event));
        let elsewhere = ["-C", &label].into_iter().filter(|_| !self.folder.starts_with(root));
        let words = elsewhere.chain(["rebind", &name, &step, "--to", "workspace"]);
        format!("`debriefctl {}`", shlex::try_join(words).unwrap_or_else(|_| "rebind".into()))
    }
}

/// Entries up to the budget, and a count of the rest.
#[derive(Default)]
struct List {
    text: String,
    left_out: usize,
}

impl List {
    fn add(&mut self, entry: impl FnOnce() -> String) {
        if self.text.len() >= BUDGET {
            self.left_out += 1;
            return;
        }
        // Agents also print feedback on a terminal.
        self.text += &format!("- {}\n", clipped(&entry(), 500).replace(char::is_control, " "));
    }

    fn under(self, heading: &str) -> String {
        match self.left_out {
            _ if self.text.is_empty() => String::new(),
            0 => format!("{heading}\n{}", self.text),
            more => format!(
                "{heading}\n{}- and {more} more; `debriefctl show` lists every step.\n",
                self.text
            ),
        }
    }
}
