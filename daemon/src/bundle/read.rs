//! What a bundle says of steps: ones that arrived with it, and ones that came just before it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use debrief_proto::resolve::Confidence;

use super::{Contents, Index, LATENESS, Places, UNTOUCHED};
use crate::bind::{Basis, Binding, Decision, Hand, Side, Timing};
use crate::disk;
use crate::path::RelPath;
use crate::platform::{self, FileTime, Stamp};
use crate::store::{Change, Record};
use crate::text::{SOURCE_LIMIT, Text};
use crate::trace::{Event, Target, layout};
use crate::workspace::View;

/// A text in a bundle, and the state of its file.
type Found = (Arc<Text>, Stamp);

/// The bundles beside one trace.
pub(crate) struct Bundles<'a> {
    places: Places<'a>,
    /// By step. It speaks only of steps that it names, so it holds whenever it came.
    index: OnceCell<Option<Index>>,
    /// What Debrief put under `.assets/snapshots/`, unless someone else did.
    own: Option<Contents>,
    /// Other people's folders of copies by path, in the order in which they are tried.
    foreign: Vec<RelPath>,
    /// Whether those came with the steps that are unbound now.
    have_arrived: bool,
    texts: RefCell<HashMap<RelPath, Option<Found>>>,
}

impl<'a> Bundles<'a> {
    pub(crate) fn find(view: &'a View, timing: Option<&Timing>) -> Self {
        let places = Places::of(view);
        let own = places.own_contents(
            &view.ground.store.folder.check_format().ok().flatten().unwrap_or_default(),
        );
        let mut foreign = folders(view);
        foreign.retain(|folder| {
            (own.is_none() || *folder != places.snapshots) && folder.unchecked(places.root).is_dir()
        });
        // In a folder that traces share, an old bundle is about the others.
        let is_new = |folder: &RelPath, timing: &Timing| {
            let oldest = timing.absent_until.map(|time| time - nanoseconds(LATENESS));
            Stamp::at(&folder.unchecked(places.root)).map(|stamp| stamp.changed) >= oldest
        };
        let is_this_traces = |timing: &Timing| {
            foreign.iter().any(|folder| is_new(folder, timing))
                || !layout::shares_folder(places.root, &view.path)
        };
        let have_arrived =
            !foreign.is_empty() && !view.manifest.saw_bundle && timing.is_some_and(is_this_traces);
        Self {
            index: OnceCell::new(),
            places,
            own,
            foreign,
            have_arrived,
            texts: Default::default(),
        }
    }

    pub(crate) fn has_foreign(&self) -> bool {
        !self.foreign.is_empty()
    }

    /// The text that a bundle has for an unbound step.
    pub(crate) fn evidence(&self, event: &Event, hand: Hand) -> Option<Decision> {
        if let Some((decision, _)) = self.by_key(event, hand) {
            return Some(decision);
        }
        let reference =
            if hand == Hand::Left { event.left.as_ref() } else { event.shows.as_ref() }?;
        let path = reference
            .path
            .as_ref()
            .filter(|_| self.have_arrived && !matches!(reference.target, Target::Revision(_)))?;
        let (text, _) = self.unindexed().find_map(|folder| self.text(&folder.join(path)))?;
        Some(Decision::new(Ok(text), Basis::Bundle))
    }

    /// A quick test of whether [`Self::disputes`] could find anything about these steps.
    pub(crate) fn may_be_late<'e>(
        view: &View,
        steps: impl Iterator<Item = &'e Arc<Event>>,
    ) -> bool {
        let mut young = young(view, steps).peekable();
        let folders = young.peek().map(|_| folders(view)).unwrap_or_default();
        let mut stamps = HashMap::new();
        young.filter_map(|(_, binding)| Some((binding.shown.path.as_ref()?, binding))).any(
            |(path, binding)| {
                let touched = |folder: &RelPath| {
                    Stamp::at(&folder.join(path).unchecked(&view.ground.root))
                        .filter(|stamp| stamp.modified != UNTOUCHED)
                };
                let stamps: &Vec<_> = stamps
                    .entry(path)
                    .or_insert_with(|| folders.iter().filter_map(touched).collect());
                stamps.iter().any(|stamp| is_late(stamp, binding))
            },
        )
    }

    /// Makes suspect the steps that were bound to working files just before a bundle that disagrees.
    pub(crate) fn disputes(view: &View) -> Change {
        let mut change = Change::default();
        let assets = Places::of(view).assets;
        if !folders(view)
            .iter()
            .chain([&assets])
            .any(|folder| folder.unchecked(&view.ground.root).exists())
        {
            return change;
        }
        let mut steps = young(view, view.file.code_steps()).peekable();
        let Some(bundles) = steps.peek().map(|_| Bundles::find(view, None)) else {
            return change;
        };
        let mut by_path = HashMap::new();
        for (event, binding) in steps {
            let rival = if bundles.own.is_none() && bundles.index().is_some() {
                bundles
                    .by_key(event, Hand::Shown)
                    .and_then(|(decision, stamp)| Some((decision.text.ok()?, stamp)))
            } else {
                binding.shown.path.as_ref().and_then(|path| {
                    by_path.entry(path).or_insert_with(|| bundles.rival(path)).clone()
                })
            };
            let rival = rival.filter(|(_, stamp)| is_late(stamp, binding));
            let bound = rival
                .as_ref()
                .and_then(|_| view.ground.store.text(binding.shown.text().ok()?).ok());
            if let Some(((rival, _), bound)) = rival.zip(bound)
                && !bound.agrees(&rival, event.range)
            {
                let shown = Side {
                    basis: Basis::LateBundle,
                    confidence: Confidence::Suspect,
                    other: Some(change.keep(&rival)),
                    ..binding.shown.clone()
                };
                change
                    .records
                    .push(Record::Rebind(Arc::new(Binding { shown, ..Binding::clone(binding) })));
            }
        }
        change
    }

    fn index(&self) -> Option<&Index> {
        self.index.get_or_init(|| self.places.json(&self.places.index)).as_ref()
    }

    /// The copy of a source that someone else has put beside the trace.
    fn rival(&self, path: &RelPath) -> Option<Found> {
        let intruder = || {
            let (file, newest) =
                (self.places.snapshots.join(path), self.own.as_ref()?.newest.get(path));
            Stamp::at(&file.unchecked(self.places.root))
                .filter(|stamp| stamp.modified != UNTOUCHED)?;
            self.text(&file)
                .filter(|(text, _)| newest.is_none_or(|newest| newest.text != text.id()))
        };
        self.unindexed().find_map(|folder| self.text(&folder.join(path))).or_else(intruder)
    }

    /// The foreign folders that no index explains better.
    fn unindexed(&self) -> impl Iterator<Item = &RelPath> {
        let has_index = self.places.contents.unchecked(self.places.root).exists();
        self.foreign.iter().filter(move |folder| !has_index || **folder != self.places.snapshots)
    }

    fn by_key(&self, event: &Event, hand: Hand) -> Option<(Decision, Stamp)> {
        let entry = self.index()?.steps.get(&event.key)?;
        let copied = if hand == Hand::Left { entry.left } else { entry.shown }?;
        let (text, stamp) = self
            .text(&self.places.text(copied.text))
            .filter(|(text, _)| text.id() == copied.text)?;
        let decision = Decision::new(Ok(text), Basis::Bundle).no_surer_than(copied.confidence);
        Some((Decision { range: entry.range.filter(|_| hand == Hand::Shown), ..decision }, stamp))
    }

    fn text(&self, file: &RelPath) -> Option<Found> {
        let read = || {
            let contents = disk::read(&file.on_disk(self.places.root).ok()?, SOURCE_LIMIT).ok()?;
            Some((Text::from_bytes(contents.bytes).ok()?, contents.after))
        };
        self.texts.borrow_mut().entry(file.clone()).or_insert_with(read).clone()
    }
}

/// Where copies by path may be: where the metadata says, else in the usual places.
fn folders(view: &View) -> Vec<RelPath> {
    let usual = [view.path.sibling("snapshots"), Places::of(view).snapshots];
    let declared = view.companions.bundle(&view.path).filter(|declared| !usual.contains(declared));
    declared.into_iter().chain(usual).collect()
}

/// The steps that are bound to working files, and for which a bundle may yet come.
fn young<'v, 'e>(
    view: &'v View,
    steps: impl Iterator<Item = &'e Arc<Event>>,
) -> impl Iterator<Item = (&'e Arc<Event>, &'v Arc<Binding>)> {
    let recent = platform::recent(2 * LATENESS);
    steps.filter_map(|event| Some((event, view.binding(event)?))).filter(move |(_, binding)| {
        recent.contains(&binding.saved)
            && binding.shown.basis.is_working_file()
            && binding.shown.confidence <= Confidence::Inferred
    })
}

fn is_late(file: &Stamp, binding: &Binding) -> bool {
    (binding.saved..binding.saved + nanoseconds(LATENESS)).contains(&file.changed) && file.size > 0
}

fn nanoseconds(duration: std::time::Duration) -> FileTime {
    duration.as_nanos() as FileTime
}
