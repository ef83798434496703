//! Finding the steps that are right on this machine, and that a clone would not get.

use std::cell::OnceCell;
use std::collections::HashMap;

use debrief_model::digest::Key;
use debrief_model::shown::{self, Fate, ShownStep};
use debrief_model::trace::{Event, layout};
use debrief_model::warning::Code;
use debrief_proto::share::Finding;
use debrief_repo::git::history::{self, Origin};
use debrief_repo::git::{Git, ObjectId};
use debrief_repo::privacy::Privacy;
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use globset::GlobSet;

use super::finding;
use crate::commands::hints::trace_word;
use crate::commands::pin;

pub(super) struct Clones<'a> {
    view: &'a TraceView,
    resolver: &'a Resolver<'a>,
    git: &'a Git<'a>,
    head: ObjectId,
    excluded: &'a GlobSet,
    privacy: Privacy<'a>,
    /// Of the steps that HEAD has.
    origins: OnceCell<HashMap<Key, Origin>>,
    pin_command: OnceCell<Option<String>>,
}

pub(super) enum Loss {
    Now(Finding),
    OnceCommitted(Finding),
}

impl<'a> Clones<'a> {
    /// `None` where there is nothing to clone.
    pub(super) fn of(
        view: &'a TraceView,
        resolver: &'a Resolver<'a>,
        excluded: &'a GlobSet,
    ) -> Option<Self> {
        let git = resolver.git()?;
        let (head, privacy) = (git.head()?, Privacy::new(&view.context.root, excluded));
        let (origins, pin_command) = Default::default();
        Some(Self { view, resolver, git, head, excluded, privacy, origins, pin_command })
    }

    pub(super) fn loss(&self, event: &Event, step: &ShownStep) -> Option<Loss> {
        let (view, file) = (self.view, layout::fingerprint_file(&self.view.path));
        let binding = view.binding(event)?;
        if step.shown.is_pinned || binding.shown.basis().is_from_git() {
            return None;
        }
        let reaches = |commit: ObjectId, has_fingerprints| {
            let clone = (&*commit.to_string(), has_fingerprints);
            shown::reaches_clones(view, event, step, clone, self.resolver)
        };
        let Some(origin) = self.origins().get(&event.key) else {
            let is_at_hand =
                matches!(step.shown.fate(event, self.resolver), Fate::InPlace | Fate::Moved(_));
            return (!is_at_hand && !reaches(self.head, true)).then(|| {
                let cause =
                    "a clone would not get this step: no commit or working file has its lines.";
                Loss::OnceCommitted(self.finding(event, step, cause))
            });
        };
        if reaches(origin.commit, self.git.tracks(&file)) {
            return None;
        }
        Some(Loss::Now(if reaches(origin.commit, true) {
            let file = shlex::try_quote(file.as_str()).unwrap_or_default();
            let message = format!(
                "a clone would show other lines, for want of its fingerprint. `git add -f {file}`, and commit."
            );
            finding(view, event, Code::NotInClones, &message)
        } else {
            self.finding(event, step, "a clone would not get the lines that this step shows here.")
        }))
    }

    fn finding(&self, event: &Event, step: &ShownStep, cause: &str) -> Finding {
        let mut sides = step.sides();
        let private = sides.find(|side| {
            side.reference.path.as_ref().is_some_and(|it| self.privacy.of(it).is_some())
        });
        let find_command = || pin::working_command(self.view, self.resolver, self.excluded);
        let advice = if let Some(side) = private {
            format!("Nothing of {} is ever shared.", side.name())
        } else if let Some(command) = self.pin_command.get_or_init(find_command) {
            format!("`{command}` publishes them in a pin file.")
        } else {
            format!("`debriefctl show {}` has it here.", trace_word(self.view))
        };
        finding(self.view, event, Code::NotInClones, &format!("{cause} {advice}"))
    }

    fn origins(&self) -> &HashMap<Key, Origin> {
        self.origins.get_or_init(|| {
            let keys: Vec<_> = self.view.file.code_steps().map(|event| event.key).collect();
            history::origins(self.git, self.head, &self.view.path, &keys, &|bytes| {
                self.view.step_keys(bytes)
            })
        })
    }
}
