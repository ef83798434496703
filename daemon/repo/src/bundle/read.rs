//! What a bundle says of steps: ones that arrived with it, and ones that came just before it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use debrief_model::binding::{Binding, BundledText};
use debrief_model::dating::{FileTime, Timing};
use debrief_model::digest::ContentId;
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_model::text::{SOURCE_LIMIT, Text};
use debrief_model::trace::{Event, SideRole};
use debrief_system::disk;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Stamp};

use super::{BUNDLE_MTIME, BundlePaths, Contents, Index, LATE_BUNDLE_WINDOW, Newest};
use crate::view::TraceView;
use crate::{source, trace_files};

/// A text in a bundle, and the state of its file.
type Found = (Arc<Text>, Stamp);

/// The bundles beside one trace.
pub struct Bundles<'a> {
    paths: BundlePaths<'a>,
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
    pub fn find(view: &'a TraceView, timing: Option<&Timing>) -> Self {
        let paths = BundlePaths::of(view);
        let own = paths.own_contents(
            &view.context.store.folder.check_format().ok().flatten().unwrap_or_default(),
        );
        let mut foreign = folders(view);
        foreign.retain(|folder| {
            (own.is_none() || *folder != paths.snapshots) && folder.unchecked(paths.root).is_dir()
        });
        // In a folder that traces share, an old bundle is about the others.
        let is_new = |folder: &RelPath, timing: &Timing| {
            let oldest = timing.absent_until().map(|time| time - nanoseconds(LATE_BUNDLE_WINDOW));
            Stamp::at(&folder.unchecked(paths.root)).map(|stamp| stamp.changed) >= oldest
        };
        let is_this_traces = |timing: &Timing| {
            foreign.iter().any(|folder| is_new(folder, timing))
                || !trace_files::shares_folder(paths.root, &view.path)
        };
        let have_arrived =
            !foreign.is_empty() && !view.manifest.saw_bundle && timing.is_some_and(is_this_traces);
        Self {
            index: OnceCell::new(),
            paths,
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
    pub(crate) fn evidence(&self, event: &Event, role: SideRole) -> Option<BundledText> {
        if let Some((bundled, _)) = self.by_key(event, role) {
            return Some(bundled);
        }
        let reference = event.side(role).filter(|it| self.have_arrived && !it.is_revision())?;
        let path = reference.path.as_ref()?;
        let (text, _) = self.unindexed().find_map(|folder| self.text(&folder.join(path)))?;
        Some(BundledText { text, recorded: None, range: None })
    }

    /// A quick test of whether [`Self::disputes`] could find anything about these steps.
    pub fn may_be_late<'e>(view: &TraceView, steps: impl Iterator<Item = &'e Arc<Event>>) -> bool {
        let mut disputable_steps = disputable_steps(view, steps).peekable();
        let folders = disputable_steps.peek().map(|_| folders(view)).unwrap_or_default();
        let mut stamps = HashMap::new();
        disputable_steps
            .filter_map(|(_, binding)| Some((binding.shown.path.as_ref()?, binding)))
            .any(|(path, binding)| {
                let touched = |folder: &RelPath| {
                    Stamp::at(&folder.join(path).unchecked(&view.context.root))
                        .filter(|stamp| stamp.modified != BUNDLE_MTIME)
                };
                let stamps: &Vec<_> = stamps
                    .entry(path)
                    .or_insert_with(|| folders.iter().filter_map(touched).collect());
                stamps.iter().any(|stamp| is_late(stamp, binding))
            })
    }

    /// Makes suspect the steps that were bound to working files just before a bundle that disagrees.
    pub fn disputes(view: &TraceView) -> Change {
        let mut change = Change::default();
        let assets = BundlePaths::of(view).assets;
        if !folders(view)
            .iter()
            .chain([&assets])
            .any(|folder| folder.unchecked(&view.context.root).exists())
        {
            return change;
        }
        let mut steps = disputable_steps(view, view.file.code_steps()).peekable();
        let Some(bundles) = steps.peek().map(|_| Bundles::find(view, None)) else {
            return change;
        };
        let mut by_path = HashMap::new();
        for (event, binding) in steps {
            let copy = if bundles.own.is_none() && bundles.index().is_some() {
                bundles.by_key(event, SideRole::Shown).map(|(bundled, stamp)| (bundled.text, stamp))
            } else {
                binding.shown.path.as_ref().and_then(|path| {
                    by_path.entry(path).or_insert_with(|| bundles.copy(path)).clone()
                })
            };
            let copy = copy.filter(|(_, stamp)| is_late(stamp, binding));
            let bound = copy
                .as_ref()
                .and_then(|_| view.context.store.text(binding.shown.text().ok()?).ok());
            if let Some(((copy, _), bound)) = copy.zip(bound)
                && !bound.agrees(&copy, event.range)
            {
                let disputed = binding.disputed_by_bundle(&copy, &mut change.texts);
                change.records.push(Record::Rebind(Arc::new(disputed)));
            }
        }
        change
    }

    fn index(&self) -> Option<&Index> {
        self.index.get_or_init(|| self.paths.json(&self.paths.index)).as_ref()
    }

    /// The copy of a source that someone else has put beside the trace.
    fn copy(&self, path: &RelPath) -> Option<Found> {
        let overwritten = || {
            let (file, newest) =
                (self.paths.snapshots.join(path), self.own.as_ref()?.newest.get(path));
            Stamp::at(&file.unchecked(self.paths.root))
                .filter(|stamp| stamp.modified != BUNDLE_MTIME)?;
            let (text, stamp) = self.text(&file)?;
            let is_own = |newest: &Newest| {
                newest.text == text.id() || self.was_edited_in_bulk(path, newest.text, &text)
            };
            (!newest.is_some_and(is_own)).then_some((text, stamp))
        };
        self.unindexed().find_map(|folder| self.text(&folder.join(path))).or_else(overwritten)
    }

    /// Whether a copy of the text `id` became `now` by a search and replace over the workspace,
    /// which does the same to the source and to the bundle's other copy.
    fn was_edited_in_bulk(&self, path: &RelPath, id: ContentId, now: &Text) -> bool {
        let is_same = |text: &Text| text.id() == now.id();
        self.text(&self.paths.text(id)).is_some_and(|(text, _)| is_same(&text))
            || source::text(self.paths.root, path).is_ok_and(|text| is_same(&text))
    }

    /// The foreign folders that no index explains better.
    fn unindexed(&self) -> impl Iterator<Item = &RelPath> {
        let has_index = self.paths.contents.unchecked(self.paths.root).exists();
        self.foreign.iter().filter(move |folder| !has_index || **folder != self.paths.snapshots)
    }

    fn by_key(&self, event: &Event, role: SideRole) -> Option<(BundledText, Stamp)> {
        let entry = self.index()?.steps.get(&event.key)?;
        let copied = if role == SideRole::Left { entry.left } else { entry.shown }?;
        let (text, stamp) = self
            .text(&self.paths.text(copied.text))
            .filter(|(text, _)| text.id() == copied.text)?;
        let range = entry.range.filter(|_| role == SideRole::Shown);
        Some((BundledText { text, recorded: Some(copied.confidence), range }, stamp))
    }

    fn text(&self, file: &RelPath) -> Option<Found> {
        let read = || {
            let contents = disk::read(&file.on_disk(self.paths.root).ok()?, SOURCE_LIMIT).ok()?;
            Some((Text::from_bytes(contents.bytes).ok()?, contents.after))
        };
        self.texts.borrow_mut().entry(file.clone()).or_insert_with(read).clone()
    }
}

/// Where copies by path may be: where the metadata says, else in the usual places.
fn folders(view: &TraceView) -> Vec<RelPath> {
    let usual = [view.path.sibling("snapshots"), BundlePaths::of(view).snapshots];
    let declared = view.companions.bundle(&view.path).filter(|declared| !usual.contains(declared));
    declared.into_iter().chain(usual).collect()
}

/// The steps that are bound to working files, and for which a bundle may yet come.
fn disputable_steps<'v, 'e>(
    view: &'v TraceView,
    steps: impl Iterator<Item = &'e Arc<Event>>,
) -> impl Iterator<Item = (&'e Arc<Event>, &'v Arc<Binding>)> {
    let recent = platform::recent(2 * LATE_BUNDLE_WINDOW);
    steps
        .filter_map(|event| Some((event, view.binding(event)?)))
        .filter(move |(_, binding)| recent.contains(&binding.saved) && binding.is_open_to_dispute())
}

fn is_late(file: &Stamp, binding: &Binding) -> bool {
    (binding.saved..binding.saved + nanoseconds(LATE_BUNDLE_WINDOW)).contains(&file.changed)
        && file.size > 0
}

fn nanoseconds(duration: std::time::Duration) -> FileTime {
    duration.as_nanos() as FileTime
}
