//! What a bundle says of steps: ones that arrived with it, and ones that came just before it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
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
    index: Option<Index>,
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
            index: places.json(&places.index),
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
        let young: HashMap<_, _> = steps
            .filter_map(|event| young(view, event))
            .filter_map(|binding| Some((binding.shown.path.as_ref()?, binding)))
            .collect();
        let folders = if young.is_empty() { Vec::new() } else { folders(view) };
        let files = young.iter().flat_map(|(path, binding)| {
            folders
                .iter()
                .map(move |folder| (folder.join(path).unchecked(&view.ground.root), binding))
        });
        files.into_iter().any(|(file, binding): (PathBuf, _)| {
            Stamp::at(&file)
                .is_some_and(|stamp| stamp.modified != UNTOUCHED && is_late(&stamp, binding))
        })
    }

    /// Makes suspect the steps that were bound to working files just before a bundle that disagrees.
    pub(crate) fn disputes(view: &View) -> Change {
        let mut change = Change::default();
        let mut steps = view
            .file
            .code_steps()
            .filter_map(|event| Some((event, young(view, event)?)))
            .peekable();
        let Some(bundles) = steps.peek().map(|_| Bundles::find(view, None)) else {
            return change;
        };
        for (event, binding) in steps {
            let rival = bundles.rival(event, binding).filter(|(_, stamp)| is_late(stamp, binding));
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

    /// The text that someone else has put beside the trace for this step.
    fn rival(&self, event: &Event, binding: &Binding) -> Option<Found> {
        if self.own.is_none() && self.index.is_some() {
            let (decision, stamp) = self.by_key(event, Hand::Shown)?;
            return Some((decision.text.ok()?, stamp));
        }
        let path = binding.shown.path.as_ref()?;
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
        let entry = self.index.as_ref()?.steps.get(&event.key)?;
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

/// The step's binding, if it is to a working file and a bundle may yet come for it.
fn young<'v>(view: &'v View, event: &Event) -> Option<&'v Arc<Binding>> {
    let is_open = |binding: &&Arc<Binding>| {
        binding.shown.basis.is_working_file() && binding.shown.confidence <= Confidence::Inferred
    };
    view.binding(event)
        .filter(is_open)
        .filter(|binding| platform::is_recent(binding.saved, 2 * LATENESS))
}

fn is_late(file: &Stamp, binding: &Binding) -> bool {
    (binding.saved..binding.saved + nanoseconds(LATENESS)).contains(&file.changed) && file.size > 0
}

fn nanoseconds(duration: std::time::Duration) -> FileTime {
    duration.as_nanos() as FileTime
}
