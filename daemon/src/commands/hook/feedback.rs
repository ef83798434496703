//! What an agent is told of a trace that it wrote. Nothing is said twice.

use std::collections::HashSet;
use std::path::Path;

use debrief_model::confidence::Confidence;
use debrief_model::digest::Key;
use debrief_model::manifest::{Note, Record};
use debrief_model::path::RelPath;
use debrief_model::shown::ShownStep;
use debrief_model::trace::Event;
use debrief_model::warning::Code;
use debrief_model::words::{clipped, located_line};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use debrief_system::paths::OnDisk;

/// The bytes that faults may take, and as many for first lines. Agents cut feedback at about 10,000.
const BUDGET: usize = 3_000;

/// Feedback in the making, and the marks by which it is known to have been given.
pub(super) struct Report<'a> {
    view: &'a TraceView,
    resolver: Resolver<'a>,
    /// The folder that the agent works in.
    folder: &'a Path,
    told: HashSet<Key>,
    new: Vec<Key>,
    text: String,
}

impl<'a> Report<'a> {
    pub(super) fn new(view: &'a TraceView, folder: &'a Path) -> Self {
        let told = view.manifest.notes().flat_map(|note| match note {
            Note::Told(keys) => &keys[..],
            _ => &[],
        });
        let told = told.copied().collect();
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
        for fault in
            own.chain(beside).chain(view.context.backlog_warning().map(|warning| warning.message))
        {
            if self.is_untold(Key::of(fault.as_bytes())) {
                list.add(|| fault);
            }
        }
        for event in &view.file.events {
            if self.is_faulty(event)
                && self.is_untold(Key::of_parts(&[event.key.bytes(), b"fault"]))
            {
                list.add(|| format!("{}: {}", view.file.address(event), self.explain(event)));
            }
        }
        for event in view.file.code_steps() {
            let written = event.shows.as_ref().and_then(|shown| RelPath::parse(shown.name()));
            if let Some(spelled) = written.and_then(|path| path.respelled(&view.context.root))
                && self.is_untold(Key::of_parts(&[event.key.bytes(), b"case"]))
            {
                let step = view.file.address(event);
                list.add(|| format!("{step}: The file is spelled {spelled}. In another case, git and other systems will not find it."));
            }
        }
        self.text += &list.under("Fix these:");
    }

    /// Adds the first highlighted line of each new step.
    pub(super) fn first_lines(&mut self) {
        let (view, mut list) = (self.view, List::default());
        for event in view.file.code_steps().filter(|event| event.range.is_some()) {
            let is_own =
                view.binding(event).is_some_and(|binding| !binding.shown.basis().is_from_git());
            if is_own && self.is_untold(event.key) && !self.is_faulty(event) {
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
        let path = self.view.path.unchecked(&self.view.context.root);
        let path = path.strip_prefix(self.folder).unwrap_or(&path).display();
        let text = (!self.text.is_empty())
            .then(|| format!("Debrief has read {path}.\n{}", self.text.trim_end()));
        (text, (!self.new.is_empty()).then(|| Note::Told(self.new).into()))
    }

    fn is_untold(&mut self, mark: Key) -> bool {
        let is_untold = self.told.insert(mark);
        self.new.extend(is_untold.then_some(mark));
        is_untold
    }

    fn is_faulty(&self, event: &Event) -> bool {
        event.fault.is_some()
            || self.resolver.show(event).is_some_and(|step| step.confidence().is_in_doubt())
    }

    fn first_line(&self, event: &Event) -> Option<String> {
        let side = self.resolver.show(event)?.shown;
        let line = side.known_text()?.highlighted(side.range).next()?;
        Some(located_line(side.name(), side.range?.start_line as usize, line))
    }

    fn explain(&self, event: &Event) -> String {
        if let Some(fault) = &event.fault {
            return format!("{fault}.");
        }
        let step = self.resolver.show(event);
        let doubtful =
            step.iter().flat_map(ShownStep::sides).filter(|side| side.confidence().is_in_doubt());
        let warnings: Vec<_> = doubtful
            .flat_map(|side| side.warnings.clone())
            .filter(|warning| warning.code != Code::SnapshotMissing)
            .collect();
        let bound = self.view.binding(event).map(|binding| binding.shown.confidence());
        let remedy = match bound {
            Some(Confidence::Missing { .. }) => {
                format!("Correct its path, or once the file is there run {}.", self.rebind(event))
            }
            Some(Confidence::Suspect { .. }) => format!(
                "If it means the code as it is now, run {}, or use the MCP tool of that name.",
                self.rebind(event)
            ),
            _ if warnings.iter().any(|warning| warning.code == Code::RangePastEnd) => {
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
        let root = &self.view.context.root;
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
