//! Collecting the evidence on a trace's unbound steps, and recording what is decided from it.

use std::sync::Arc;

use debrief_proto::resolve::Confidence;
use foldhash::{HashMap, HashMapExt, HashSet};
use globset::GlobSet;

use super::committed::{self, Committed};
use super::decide::{Claimed, Decision, Evidence};
use super::{Awaited, Basis, Binding, Hand, Side, Sources, Timing};
use crate::bundle::Bundles;
use crate::digest::Key;
use crate::git::{Git, Traffic};
use crate::source;
use crate::store::{Change, Manifest, Record};
use crate::text::{Fetched, Flaw, Text};
use crate::trace::companions::Claim;
use crate::trace::{Event, Reference, Target};
use crate::workspace::View;

/// How many other traces with the same step are compared with it.
const NAMESAKE_LIMIT: usize = 4;

/// One state of a trace, and what was observed along with it.
pub(crate) struct Occasion<'a> {
    pub(crate) view: &'a View,
    pub(crate) git: Option<&'a Git<'a>>,
    pub(crate) timing: Timing,
    pub(crate) traffic: Traffic,
    pub(crate) sources: &'a mut Sources,
    pub(crate) excluded: &'a GlobSet,
}

/// What bears on all the steps of one occasion.
struct Background<'a> {
    claim: Option<Claim>,
    committed: Committed,
    bundles: Bundles<'a>,
    /// By anchor, the steps that have left the trace and have no successor yet.
    departed: HashMap<Key, Vec<Arc<Binding>>>,
    namesakes: HashMap<Key, Vec<Arc<Binding>>>,
    last_step: usize,
}

impl Occasion<'_> {
    /// The records that bring the manifest up to date with the trace.
    pub(crate) fn bind(mut self) -> Change {
        let (view, mut change) = (self.view, Change::default());
        if view.file.is_blank() {
            return change;
        }
        let unbound = view.file.code_steps().filter(|event| view.binding(event).is_none());
        let steps: Vec<&Event> = unbound
            .chain(self.git.iter().flat_map(|git| view.retriable(git)))
            .map(|event| &**event)
            .collect();
        let bundles = Bundles::find(view, Some(&self.timing));
        let has_new_bundle = bundles.has_foreign() && !view.manifest.saw_bundle;
        if !steps.is_empty() {
            let background = self.background(&steps, bundles);
            for event in steps {
                let binding = Arc::new(self.bind_step(event, &background, &mut change));
                change.records.push(if view.binding(event).is_some() {
                    Record::Rebind(binding)
                } else {
                    Record::Bind(binding)
                });
            }
        }
        // These come last, so that a write cut short never says that steps were seen when they were not.
        change.records.extend(has_new_bundle.then_some(Record::SawBundle));
        change
            .records
            .extend(view.unseen_claim().map(|claim| Record::SawCommit(claim.commit.clone())));
        if view.has_new_bad_lines() {
            let timing =
                |line| (line, view.manifest.bad_lines.get(&line).copied().unwrap_or(self.timing));
            change.records.push(Record::BadLines(view.bad_lines().map(timing).collect()));
        }
        let is_new =
            |version: &Key| view.manifest.version != Some(*version) || view.manifest.gone.is_some();
        change.records.extend(view.file.version().filter(is_new).map(Record::Version));
        change
    }

    fn background<'b>(&self, steps: &[&Event], bundles: Bundles<'b>) -> Background<'b> {
        let view = self.view;
        let unpinned: Vec<_> = steps
            .iter()
            .filter(|event| self.pinned(event, Hand::Shown).is_none() || event.left.is_some())
            .map(|event| event.key)
            .collect();
        let git = self.git.filter(|_| !unpinned.is_empty());
        Background {
            claim: view.unseen_claim().filter(|_| !view.companions.has_pin_file).cloned(),
            committed: git
                .map(|git| Committed::find(git, view, &unpinned, &self.timing, self.traffic))
                .unwrap_or_default(),
            departed: departed(view, steps),
            namesakes: namesakes(view, steps),
            last_step: steps.iter().map(|event| event.index).max().unwrap_or_default(),
            bundles,
        }
    }

    fn bind_step(
        &mut self,
        event: &Event,
        background: &Background<'_>,
        change: &mut Change,
    ) -> Binding {
        let earlier = self.view.binding(event);
        let mut decide = |hand, reference: &Reference| match earlier
            .and_then(|earlier| Some((earlier, earlier.side(hand)?)))
        {
            Some((earlier, side)) if side.awaits.is_none() => self.recalled(earlier, side, hand),
            _ if self.is_excluded(reference) => Decision::new(Err(Flaw::Excluded), Basis::Older),
            _ => self.evidence(event, hand, reference, background).decide(),
        };
        let mut left = event.left.as_ref().map(|left| decide(Hand::Left, left));
        let mut shown =
            event.shows.as_ref().map_or(Decision::new(Err(Flaw::Absent), Basis::Older), |shown| {
                decide(Hand::Shown, shown)
            });
        let is_one_file =
            event.left.as_ref().map(Reference::name) == event.shows.as_ref().map(Reference::name);
        if let Some(left) = left.as_mut().filter(|_| is_one_file) {
            allow_absence(left, &shown);
            allow_absence(&mut shown, left);
        }
        let path = |reference: &Option<Reference>| {
            reference.as_ref().and_then(|reference| reference.path.clone())
        };
        Binding {
            key: event.key,
            alias: event.alias,
            anchor: event.anchor,
            replaces: earlier.map_or(shown.replaces, |earlier| earlier.replaces),
            saved: earlier.map_or(self.timing.written, |earlier| earlier.saved),
            range: shown.range,
            left: left.map(|left| left.record(path(&event.left), change)),
            shown: shown.record(path(&event.shows), change),
        }
    }

    fn evidence(
        &mut self,
        event: &Event,
        hand: Hand,
        reference: &Reference,
        background: &Background<'_>,
    ) -> Evidence {
        // A step whose JSON has been repaired is as old as the line that it stands on.
        let mut timing =
            self.view.manifest.bad_lines.get(&event.line).copied().unwrap_or(self.timing);
        let earlier =
            self.view.binding(event).and_then(|earlier| Some((earlier, earlier.side(hand)?)));
        if background.committed.is_stashed(event.key) || earlier.is_some() {
            timing.absent_until = None;
        }
        // On a second try, what was captured on the first stands for the working file.
        let captured = earlier.filter(|(_, side)| side.commit.is_none() && side.text().is_ok());
        let present = match captured {
            Some((earlier, side)) => {
                Decision { awaits: None, ..self.recalled(earlier, side, hand) }
            }
            None => {
                self.present(event, hand, reference, &timing, event.index == background.last_step)
            }
        };
        let claim = match earlier.and_then(|(_, side)| side.awaits.as_ref()) {
            Some(Awaited::Claim(commit)) => Some(Claim { commit: commit.clone(), shared: false }),
            Some(_) => None,
            None => background.claim.clone(),
        };
        let recall_all = |bindings: Option<&Vec<Arc<Binding>>>| -> Vec<Decision> {
            let bindings = bindings.filter(|_| earlier.is_none()).into_iter().flatten();
            bindings
                .filter_map(|binding| {
                    Some(Decision {
                        replaces: Some(binding.key),
                        ..self.recalled(binding, binding.side(hand)?, hand)
                    })
                })
                .collect()
        };
        let is_settled = present.basis == Basis::Revision
            && present.text.is_ok()
            && self.git.is_some_and(|git| is_fixed(git, reference));
        Evidence {
            range: event.range.filter(|_| hand == Hand::Shown),
            pinned: self.pinned(event, hand),
            claim: claim.and_then(|claim| self.claimed(claim, reference)),
            committed: self
                .git
                .filter(|_| captured.is_none())
                .and_then(|git| background.committed.evidence(git, event.key, reference, &present)),
            bundled: background
                .bundles
                .evidence(event, hand)
                .filter(|_| !is_settled && earlier.is_none()),
            replaced: recall_all(background.departed.get(&event.anchor)),
            namesakes: recall_all(background.namesakes.get(&event.key))
                .into_iter()
                .filter_map(|namesake| namesake.text.ok())
                .collect(),
            present,
        }
    }

    /// What the reference meant when the trace was read.
    fn present(
        &mut self,
        event: &Event,
        hand: Hand,
        reference: &Reference,
        timing: &Timing,
        is_last: bool,
    ) -> Decision {
        if let Target::Revision(revision) = &reference.target {
            return match (self.sources.revision(self.git, revision), self.git) {
                ((Some(commit), moved), Some(git)) => Decision::new(
                    committed::file(git, commit, reference),
                    timing.of_revision(moved),
                )
                .at(commit),
                ((_, moved), _) => {
                    let awaits = moved.is_none().then(|| Awaited::Revision(revision.clone()));
                    Decision { awaits, ..Decision::new(Err(Flaw::UnknownRevision), Basis::Ref) }
                }
            };
        }
        let Some(path) = &reference.path else {
            return Decision::new(Err(Flaw::Outside), Basis::Older);
        };
        let reading = self.sources.file(&self.view.ground.root, path);
        if (hand, &reference.target) == (Hand::Left, &Target::Snapshot)
            && let Some((earlier, text)) = self.view.snapshot(path, event.index)
            && reading.text.as_ref().is_ok_and(|working| working.id() != text.id())
        {
            return Decision::new(Ok(text), Basis::EarlierStep).no_surer_than(earlier.confidence);
        }
        Decision::new(reading.text, timing.of_file(reading.times, is_last))
    }

    fn pinned(&self, event: &Event, hand: Hand) -> Option<Decision> {
        let pinned = self.view.pinned(event, hand)?;
        let path = event.sides().find(|(own, _)| *own == hand)?.1.path.as_ref();
        let (text, basis, commit) = match pinned.side.absent {
            true => (Text::new(String::new()), Basis::NoFile, None),
            false => {
                pinned.locate(self.git?, path, None).map(|at| (at.text, Basis::Pin, at.commit))?
            }
        };
        let decision = Decision::new(Ok(text), basis).no_surer_than(pinned.side.confidence);
        Some(Decision {
            commit,
            range: pinned.range.filter(|range| Some(*range) != event.range),
            ..decision
        })
    }

    fn claimed(&self, claim: Claim, reference: &Reference) -> Option<Claimed> {
        let revision = match &reference.target {
            Target::Revision(revision) => committed::from_head(revision, &claim.commit)?,
            Target::Workspace | Target::Snapshot => claim.commit.clone(),
        };
        Some(match self.git.and_then(|git| Some((git, git.revision(&revision)?))) {
            Some((git, commit)) => Claimed {
                commit: commit.to_string(),
                shared: claim.shared,
                text: Some(committed::file(git, commit, reference)),
            },
            None if self.git.is_some_and(|git| git.revision(&claim.commit).is_some()) => {
                return None;
            }
            None => Claimed { commit: claim.commit, shared: claim.shared, text: None },
        })
    }

    /// A side that was recorded earlier, with its texts.
    fn recalled(&self, binding: &Binding, side: &Side, hand: Hand) -> Decision {
        let load =
            |id| -> Fetched { self.view.ground.store.text(id).map_err(|_| Flaw::Unreadable) };
        Decision {
            commit: side.commit.clone(),
            other: side.other.and_then(|other| load(other).ok()),
            awaits: side.awaits.clone(),
            range: binding.range.filter(|_| hand == Hand::Shown),
            ..Decision::new(side.text().and_then(load), side.basis).no_surer_than(side.confidence)
        }
    }

    fn is_excluded(&self, reference: &Reference) -> bool {
        reference
            .path
            .as_ref()
            .is_some_and(|path| source::is_excluded(&self.view.ground.root, path, self.excluded))
    }
}

/// Whether the reference counts from an object id.
fn is_fixed(git: &Git<'_>, reference: &Reference) -> bool {
    matches!(&reference.target, Target::Revision(revision) if git.last_moved(revision).is_none())
}

/// A diff whose other side has a text shows a file being added or deleted.
pub(crate) fn allow_absence(side: &mut Decision, other: &Decision) {
    let confidence = match (&side.text, &other.text) {
        (Err(Flaw::NotInGit), Ok(_)) => side.basis.confidence(),
        (Err(Flaw::Absent), Ok(_)) => Confidence::Inferred,
        _ => return,
    };
    if other.basis != Basis::NoFile {
        *side = Decision {
            commit: side.commit.take(),
            ..Decision::new(Ok(Text::new(String::new())), Basis::NoFile).no_surer_than(confidence)
        };
    }
}

fn departed(view: &View, steps: &[&Event]) -> HashMap<Key, Vec<Arc<Binding>>> {
    let mut departed: HashMap<_, _> =
        steps.iter().map(|event| (event.anchor, Vec::new())).collect();
    let rivals: Vec<_> =
        view.manifest.bindings().filter(|binding| departed.contains_key(&binding.anchor)).collect();
    if !rivals.is_empty() {
        let staying = view.file.events.iter().map(|event| event.key);
        let accounted: HashSet<_> =
            staying.chain(rivals.iter().filter_map(|binding| binding.replaces)).collect();
        for binding in rivals.into_iter().filter(|binding| !accounted.contains(&binding.key)) {
            departed.entry(binding.anchor).or_default().push(binding.clone());
        }
    }
    departed
}

fn namesakes(view: &View, steps: &[&Event]) -> HashMap<Key, Vec<Arc<Binding>>> {
    let (store, keys) =
        (&view.ground.store, steps.iter().filter(|event| event.is_worded()).map(|event| event.key));
    let mut loaded: HashMap<Key, Option<Arc<Manifest>>> = HashMap::new();
    let mut binding_in = |name: Key, key: Key| {
        let manifest = loaded.entry(name).or_insert_with(|| {
            store.manifest(name, None).ok().filter(|other| view.ground.shares_sources_with(other))
        });
        manifest.as_ref()?.binding(key).cloned()
    };
    let holders = keys.clone().zip(store.holders(keys, NAMESAKE_LIMIT));
    holders
        .map(|(key, names)| {
            (key, names.into_iter().filter_map(|name| binding_in(name, key)).collect())
        })
        .collect()
}
