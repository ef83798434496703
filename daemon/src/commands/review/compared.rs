//! From the scope of a request to its change, and to what is unread of that.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use debrief_model::checkpoint::{Checkpoint, CheckpointId, FileChange, FilePath, pair_renames};
use debrief_model::digest::{ContentId, Key};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::review::{
    Base, Change, ChangedFile, Extent, Named, Reader, Reading, ReviewTexts, ShownReview,
};
use debrief_model::text::Text;
use debrief_model::warning::{Code, Warning};
use debrief_model::words;
use debrief_proto::review::ReviewScope;
use debrief_repo::checkpoints::{Checkpoints, Taken};
use debrief_repo::context::WorkspaceContext;

use super::branch::{BranchState, commit};
use super::{names, traced};
use crate::capture::OpenedWorkspace;
use crate::commands::{Daemon, turns};

/// The most files that only commits changed whose lines are compared. Any more are only listed.
pub(super) const COMMITTED_FILE_LIMIT: usize = 20_000;

/// A change, with all that is known of it whatever has been read.
pub(super) struct Compared {
    pub(super) change: Arc<Change>,
    pub(super) extent: Extent,
    pub(super) shown: ShownReview,
    pub(super) title: String,
    /// The commit that it starts from.
    pub(super) commit: Option<String>,
    /// The files at its end. For a change of the past, it only names the branch.
    pub(super) end: Arc<Checkpoint>,
    /// The base of that branch.
    pub(super) base: Arc<Checkpoint>,
    /// The traces that were written in it, where that is known.
    pub(super) traces: Option<Vec<String>>,
    pub(super) warnings: Vec<Warning>,
}

/// A change that was stored when it was made.
pub(super) struct PastChange {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) commit: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) changes: Vec<FileChange>,
    pub(super) shown: ShownReview,
    pub(super) traces: Vec<String>,
    pub(super) warnings: Vec<Warning>,
}

/// One request's work on a review.
pub(super) struct Reviewer<'a> {
    pub(super) daemon: &'a Daemon,
    pub(super) context: &'a WorkspaceContext,
    pub(super) checkpoints: Checkpoints<'a>,
    has_left: &'a dyn Fn() -> bool,
    is_only_looking: bool,
    /// Each is read once.
    texts: RefCell<HashMap<ContentId, Arc<Text>>>,
}

impl Compared {
    /// Whether it runs up to working files, and not from one moment of the past to another.
    pub(super) fn is_live(&self) -> bool {
        self.shown.start.is_some()
    }
}

impl<'a> Reviewer<'a> {
    pub(super) fn new(
        daemon: &'a Daemon,
        context: &'a WorkspaceContext,
        has_left: &'a dyn Fn() -> bool,
    ) -> Result<Self> {
        let (checkpoints, texts) = (daemon.checkpoints(context)?, RefCell::default());
        Ok(Self { daemon, context, checkpoints, has_left, is_only_looking: false, texts })
    }

    /// The same, but it stores nothing.
    pub(super) fn only_looking(self) -> Self {
        Self { is_only_looking: true, ..self }
    }

    pub(super) fn is_only_looking(&self) -> bool {
        self.is_only_looking
    }

    /// Ends work that is of no more use.
    pub(super) fn check_caller(&self) -> Result<()> {
        if (self.has_left)() { Err(Error::new(ErrorKind::Refused, "the caller has gone")) } else { Ok(()) }
    }

    pub(super) fn text(&self, id: ContentId) -> Option<Arc<Text>> {
        let known = self.texts.borrow().get(&id).cloned();
        known.or_else(|| {
            self.checkpoints.text(id).ok().inspect(|it| _ = self.texts.borrow_mut().insert(id, it.clone()))
        })
    }

    /// A review that is held still keeps what `last` or a revision meant when `reader` was shown it.
    pub(super) fn compare(
        &self,
        opened: &OpenedWorkspace,
        scope: &ReviewScope,
        reader: Option<&Reader>,
    ) -> Result<Arc<Compared>> {
        if usize::from(scope.since.is_some()) + usize::from(scope.turn.is_some()) + usize::from(scope.as_traced) > 1 {
            let cause = "only one of `since`, `turn` and `asTraced` can say where a review starts";
            return Err(Error::new(ErrorKind::InvalidRequest, cause));
        }
        let held = scope.checkpoint.as_deref().map(names::checkpoint_id).transpose()?;
        let earlier = reader.iter().flat_map(|reader| &reader.shown).filter(|it| Some(it.checkpoint) == held);
        let meant = |asked: &String, part: fn(&ShownReview) -> &Option<Named>| {
            let known = earlier.clone().filter_map(|it| part(it).as_ref()).find(|it| it.is(asked));
            Named { id: known.map_or(asked, |known| &known.id).clone(), asked: asked.clone() }
        };
        if let Some(turn) = &scope.turn {
            return self.of_turn(meant(turn, |it| &it.turn), held);
        }
        if scope.as_traced {
            return self.of_the_past(traced::change(self, opened, scope.trace.as_deref())?, held);
        }
        let since = scope.since.as_ref().map(|since| meant(since, |it| &it.since));
        match held {
            Some(held) => self.of_checkpoint(held, since, None),
            None => self.of_working_files(since),
        }
    }

    /// The very change that a reader was shown.
    pub(super) fn compare_as(&self, opened: &OpenedWorkspace, shown: &ShownReview) -> Result<Arc<Compared>> {
        let held = Some(shown.checkpoint);
        match &shown.turn {
            Some(turn) => self.of_turn(turn.clone(), held),
            None if shown.as_traced => {
                self.of_the_past(traced::change(self, opened, shown.trace.as_deref())?, held)
            }
            None => self.of_checkpoint(shown.checkpoint, shown.since.clone(), shown.start),
        }
    }

    /// Gives what is unread of a change, as the marks are now, to some work.
    pub(super) fn read<T>(
        &self,
        compared: &Compared,
        work: impl FnOnce(&Reading<'_>, &ReviewTexts<'_>) -> Result<T>,
    ) -> Result<T> {
        self.read_on(&mut BranchState::find(&self.checkpoints, &compared.end)?, compared, |_, reading, texts| work(reading, texts))
    }

    pub(super) fn read_on<'s, T>(
        &self,
        state: &mut BranchState<'s>,
        compared: &Compared,
        work: impl FnOnce(&mut BranchState<'s>, &Reading<'_>, &ReviewTexts<'_>) -> Result<T>,
    ) -> Result<T> {
        let marks = state.marks(self.context)?;
        let find = |id| compared.change.text(id).or_else(|| self.text(id));
        let base = |path: &FilePath| self.checkpoints.version_at(&compared.base, path);
        let texts = ReviewTexts::new(&find);
        work(state, &Reading::new(&compared.change, &compared.extent, &marks, &texts, &base)?, &texts)
    }

    /// Makes the files of a review durable, so that marks and comments can name them.
    pub(super) fn keep(&self, compared: &Compared) -> Result<()> {
        if compared.is_live() {
            self.checkpoints.keep(&compared.end)?;
            self.checkpoints.keep(&compared.base)?;
        } else if !compared.shown.as_traced && self.checkpoints.kept(compared.shown.checkpoint)?.is_none() {
            let now = self.checkpoints.take()?.checkpoint;
            (now.id() == compared.shown.checkpoint).then(|| self.checkpoints.keep(&now)).transpose()?;
        }
        self.daemon.expiry.request(self.context);
        Ok(())
    }

    /// A commit makes another checkpoint of the same files.
    pub(super) fn has_other_files(&self, compared: &Compared, held: CheckpointId) -> bool {
        let is_same = |held: Checkpoint| {
            let between = self.checkpoints.compare(&held, &compared.end, COMMITTED_FILE_LIMIT);
            held.branch == compared.end.branch
                && between.is_ok_and(|it| it.changes.is_empty() && it.warnings.is_empty())
        };
        held != compared.shown.checkpoint
            && !(compared.is_live() && self.checkpoints.kept(held).ok().flatten().is_some_and(is_same))
    }

    pub(super) fn of_working_files(&self, since: Option<Named>) -> Result<Arc<Compared>> {
        let since = self.resolve(since)?;
        let Taken { mut checkpoint, conflicts } = self.checkpoints.take()?;
        self.check_caller()?;
        let git = self.checkpoints.git();
        let rebasing = git.rebasing();
        let unfinished = match &rebasing {
            Some(_) => Some("A rebase is in progress, so the review lacks the commits that it has yet to apply."),
            None if git.is_merging() => Some("A merge is in progress, so what it brings is shown as changed until it is committed."),
            None => None,
        };
        let mut warnings = Vec::from_iter(unfinished.map(|it| Warning::new(Code::Conflict, it)));
        warnings.extend(conflicts.iter().map(|path| {
            let message = format!("{path} has a conflict that is not resolved yet, and is shown as it stands.");
            Warning::new(Code::Conflict, message)
        }));
        checkpoint.branch = checkpoint.branch.or(rebasing);
        self.of_files(Arc::new(checkpoint), since, None, Some(warnings))
    }

    fn of_checkpoint(&self, id: CheckpointId, since: Option<Named>, base: Option<CheckpointId>) -> Result<Arc<Compared>> {
        let since = self.resolve(since)?;
        let cached = self.daemon.reviews.cache.get(self.key(id, since.as_ref().map(|it| &*it.id)));
        let kept = |id| self.checkpoints.kept(id)?.map(Arc::new).ok_or_else(|| names::unknown_checkpoint(id));
        match cached {
            Some(cached) if base.is_some() && cached.shown.start == base => Ok(cached),
            cached => {
                let end = cached.map_or_else(|| kept(id), |cached| Ok(cached.end.clone()))?;
                self.of_files(end, since, base.map(kept).transpose()?, None)
            }
        }
    }

    /// `taken` has the warnings of files that were taken just now. `base` is by default the branch's.
    pub(super) fn of_files(
        &self,
        end: Arc<Checkpoint>,
        since: Option<Named>,
        base: Option<Arc<Checkpoint>>,
        taken: Option<Vec<Warning>>,
    ) -> Result<Arc<Compared>> {
        let mut state = BranchState::find(&self.checkpoints, &end)?;
        let Base { files, warnings: of_base } = self.base(&mut state, end.head.as_deref())?;
        let base = base.unwrap_or_else(|| Arc::new(files));
        let shown = ShownReview {
            checkpoint: end.id(),
            start: Some(base.id()),
            since: since.clone(),
            turn: None,
            trace: None,
            as_traced: false,
        };
        let key = self.key(shown.checkpoint, since.as_ref().map(|it| &*it.id));
        // A review that is asked for anew is made anew, since the settings may have changed.
        let cached = self.daemon.reviews.cache.get(key).filter(|_| taken.is_none() || self.is_only_looking);
        if let Some(cached) = cached.filter(|cached| cached.shown == shown) {
            return Ok(cached);
        }
        let start = since.as_ref().map_or(base.clone(), |it| Arc::new(Checkpoint::of_commit(Some(it.id.clone()))));
        let comparison = self.checkpoints.compare(&start, &end, COMMITTED_FILE_LIMIT)?;
        self.check_caller()?;
        let of_base = of_base.into_iter().filter(|_| since.is_none());
        let compared = Arc::new(Compared {
            change: self.change(pair_renames(comparison.changes, &|id| self.text(id)))?,
            extent: self.extent(&start, &base),
            title: title(&state, &start, since.as_ref()),
            commit: start.head.clone(),
            warnings: taken.into_iter().flatten().chain(of_base).chain(comparison.warnings).collect(),
            traces: None,
            shown,
            end,
            base,
        });
        self.daemon.reviews.cache.put(key, &compared);
        Ok(compared)
    }

    fn of_turn(&self, turn: Named, held: Option<CheckpointId>) -> Result<Arc<Compared>> {
        let (id, found) = turns::find(self.context, &turn.id)?;
        let title = match &found.author {
            Some(author) => format!("Turn {id} ({})", author.agent),
            None => format!("Entry {id}, between turns"),
        };
        let shown = ShownReview {
            checkpoint: found.checkpoint,
            start: None,
            since: None,
            turn: Some(Named { id: id.clone(), ..turn }),
            trace: None,
            as_traced: false,
        };
        let past = PastChange {
            name: format!("turn {id}"),
            title,
            commit: None,
            branch: found.branch,
            changes: found.changes,
            shown,
            traces: found.traces,
            warnings: found.warnings,
        };
        self.of_the_past(past, held)
    }

    fn of_the_past(&self, past: PastChange, held: Option<CheckpointId>) -> Result<Arc<Compared>> {
        let PastChange { name, title, commit, branch, changes, mut shown, traces, warnings } = past;
        let is_as_held = held.is_none_or(|held| held == shown.checkpoint);
        shown.checkpoint = held.unwrap_or(shown.checkpoint);
        let key = self.key(shown.checkpoint, Some(&name));
        let change = match held.and_then(|_| self.daemon.reviews.cache.get(key)) {
            Some(cached) => cached.change.clone(),
            None if is_as_held => self.change(changes)?,
            None => {
                let cause = format!("{name} does not end at checkpoint {}", shown.checkpoint);
                return Err(Error::new(ErrorKind::NotFound, cause).hint("It may have gone on since. Review it again."));
            }
        };
        let git = self.checkpoints.git();
        let tip = |name: String| Some((git.revision(&format!("refs/heads/{name}"))?, name));
        let (head, branch) = branch.and_then(tip).map_or((git.head(), git.branch()), |it| (Some(it.0), Some(it.1)));
        let end = Checkpoint { branch, ..Checkpoint::of_commit(head.map(|it| it.to_string())) };
        let base = self.base(&mut BranchState::find(&self.checkpoints, &end)?, end.head.as_deref())?;
        let compared = Arc::new(Compared {
            change,
            extent: Extent::Part { name, is_inside: true },
            shown,
            title,
            commit,
            end: Arc::new(end),
            base: Arc::new(base.files),
            traces: Some(traces),
            warnings,
        });
        self.daemon.reviews.cache.put(key, &compared);
        Ok(compared)
    }

    fn base(&self, state: &mut BranchState<'_>, head: Option<&str>) -> Result<Base> {
        let find = |id| self.text(id);
        let texts = ReviewTexts::new(&find);
        let mut base = state.base(&self.checkpoints, &texts, head)?;
        self.texts.borrow_mut().extend(texts.made().into_iter().map(|text| (text.id(), text)));
        if !self.is_only_looking
            && let Err(error) = state.save_with(self.daemon, self.context, &self.checkpoints, &texts)
        {
            let message = format!("The base of this review was not stored: {error}.");
            base.warnings.push(Warning::new(Code::NotDurable, message));
        }
        Ok(base)
    }

    pub(super) fn change(&self, changes: Vec<FileChange>) -> Result<Arc<Change>> {
        let find = |id| self.text(id);
        let texts = ReviewTexts::new(&find);
        let files = changes.into_iter().map(|it| self.check_caller().map(|()| ChangedFile::new(it, &texts)));
        Ok(Arc::new(Change::new(files.collect::<Result<_>>()?)))
    }

    fn resolve(&self, since: Option<Named>) -> Result<Option<Named>> {
        let resolve = |it: Named| Ok(Named { id: self.checkpoints.git().require(Some(&it.id))?.to_string(), ..it });
        since.map(resolve).transpose()
    }

    fn extent(&self, start: &Checkpoint, base: &Checkpoint) -> Extent {
        if start == base {
            return Extent::Branch;
        }
        let [from, base] = [start, base].map(|it| commit(it.head.as_deref()));
        let shared = from.and_then(|from| self.checkpoints.git().merge_base(from, base.as_slice()));
        let name = format!("since {}", start.head.as_deref().unwrap_or_default());
        Extent::Part { name, is_inside: shared == base }
    }

    fn key(&self, checkpoint: CheckpointId, start: Option<&str>) -> Key {
        let (store, worktree) = (self.context.store.folder.path.as_os_str(), &self.context.scope.worktree);
        let start = start.unwrap_or_default().as_bytes();
        Key::of_parts(&[store.as_encoded_bytes(), worktree.as_bytes(), checkpoint.bytes(), start])
    }
}

/// `refunds since main (a1b2c3d)`.
fn title(state: &BranchState<'_>, start: &Checkpoint, since: Option<&Named>) -> String {
    let name = &state.branch.name;
    let Some(commit) = start.head.as_deref().map(words::short) else {
        return format!("{name} from its beginning");
    };
    let approved = (state.is_default() && !state.branch.start.files.is_empty()).then_some("its approval");
    let default = state.default.as_deref().filter(|_| !state.is_default());
    match since.map(|since| &*since.asked).or(approved).or(default) {
        Some(start) if !start.starts_with(commit) => format!("{name} since {start} ({commit})"),
        _ => format!("{name} since {commit}"),
    }
}
