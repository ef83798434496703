//! Which step of a rewritten trace is "the same step", so that a reader keeps their place.
//!
//! A step's identity is the key that it was first seen with. A new step takes the identity of one
//! that has left if they alone share their words, or else their anchor, or else their title. This
//! never decides which text a step shows.

use std::fmt;
use std::str::FromStr;

use foldhash::{HashMap, HashSet};

use crate::digest::{Digest, Key};
use crate::manifest::{Manifest, Note, SeenStep};
use crate::trace::{Event, TraceFile};

/// Written as `@` and a key, which no position can be mistaken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(Key);

/// Those of one state of a trace.
pub(crate) struct Identities {
    pub(crate) in_order: Vec<Identity>,
    /// Counted from 0.
    pub(crate) positions: HashMap<Identity, usize>,
}

impl Identities {
    pub(crate) fn of(file: &TraceFile, manifest: &Manifest) -> Self {
        let in_order = of_steps(file, manifest);
        Self { positions: in_order.iter().copied().zip(0..).collect(), in_order }
    }
}

/// The identity of each event, in order. No two are equal.
fn of_steps(file: &TraceFile, manifest: &Manifest) -> Vec<Identity> {
    // A step that comes back beside its later form has its own identity again.
    let mut taken: HashSet<_> = file.events.iter().map(|event| event.key).collect();
    let own = seen(manifest).filter(|step| taken.contains(&step.key));
    let earlier: HashMap<_, _> = own.filter_map(|step| Some((step.key, step.was?))).collect();
    let identity = |key| earlier.get(&key).copied().filter(|was| taken.insert(*was)).unwrap_or(key);
    file.events.iter().map(|event| event.key).map(identity).map(Identity).collect()
}

/// The note of the steps that the manifest has not seen, if there are any.
pub(crate) fn note(file: &TraceFile, manifest: &Manifest) -> Option<Note> {
    let keys = file.events.iter().map(|event| event.key);
    let mut unseen: HashSet<_> = keys.chain(manifest.unnoted.keys().copied()).collect();
    seen(manifest).for_each(|step| _ = unseen.remove(&step.key));
    let unknown = file.events.iter().filter(|event| unseen.contains(&event.key));
    let mut new: Vec<_> = unknown.map(|event| first_seen(event)).collect();
    if new.is_empty() {
        return None;
    }
    let mut departed = departed(file, manifest, &unseen, &new);
    for kind in 0..3 {
        let gone = only_holders(departed.iter().map(|(was, step)| (step.traits[kind], *was)));
        let unmatched = new.iter().enumerate().filter(|(_, step)| step.was.is_none());
        let arrived = only_holders(unmatched.map(|(at, step)| (step.traits[kind], at)));
        for (shared, position) in arrived {
            if let Some((position, was)) = position.zip(gone.get(&shared).copied().flatten()) {
                new[position].was = Some(was);
                departed.remove(&was);
            }
        }
    }
    Some(Note::Steps(new))
}

/// The note by which a step takes over the identity of one that it replaces, however unlike they are.
pub fn succession(of: Identity, event: &Event) -> Note {
    Note::Steps(vec![SeenStep {
        was: Some(of.0).filter(|was| *was != event.key),
        ..first_seen(event)
    }])
}

fn seen(manifest: &Manifest) -> impl Iterator<Item = &SeenStep> {
    manifest.notes().flat_map(|note| if let Note::Steps(steps) = note { &steps[..] } else { &[] })
}

/// By identity, the last form of each step that is not in the trace now, and is like a new one.
fn departed(
    file: &TraceFile,
    manifest: &Manifest,
    unseen: &HashSet<Key>,
    new: &[SeenStep],
) -> HashMap<Key, SeenStep> {
    // Of a step that is bound and was never noted, only the anchor is known.
    let bound = manifest.unnoted.iter();
    let bound =
        bound.filter(|(key, _)| unseen.contains(key) && !manifest.last_forms.contains_key(key));
    let bound = bound.map(|(key, anchor)| {
        let traits = [None, Some(Digest::of(anchor.bytes())), None];
        (*key, SeenStep { key: *key, was: None, traits })
    });
    let traits: HashSet<_> = new.iter().flat_map(|step| step.traits).flatten().collect();
    let forms = bound.chain(manifest.last_forms.iter().map(|(identity, step)| (*identity, *step)));
    let alike =
        forms.filter(|(_, step)| step.traits.iter().flatten().any(|it| traits.contains(it)));
    let mut departed: HashMap<_, _> = alike.collect();
    of_steps(file, manifest).iter().for_each(|present| _ = departed.remove(&present.0));
    departed
}

fn first_seen(event: &Event) -> SeenStep {
    let hash = |words: &[&String]| {
        let parts: Vec<_> = [&event.kind].iter().chain(words).map(|it| it.as_bytes()).collect();
        words.iter().any(|word| !word.trim().is_empty()).then(|| Digest::of_parts(&parts))
    };
    let anchor = event.shows.as_ref().map(|_| Digest::of(event.anchor.bytes()));
    let traits = [hash(&[&event.title, &event.narration]), anchor, hash(&[&event.title])];
    SeenStep { key: event.key, was: None, traits }
}

/// By each trait, the step that has it; `None` if several do.
fn only_holders<T>(
    steps: impl Iterator<Item = (Option<Digest<8>>, T)>,
) -> HashMap<Digest<8>, Option<T>> {
    let mut holders = HashMap::default();
    for (shared, step) in steps.filter_map(|(shared, step)| Some((shared?, step))) {
        holders.entry(shared).and_modify(|holder| *holder = None).or_insert(Some(step));
    }
    holders
}

/// That of a step which was first seen with this key.
impl From<Key> for Identity {
    fn from(key: Key) -> Self {
        Self(key)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "@{}", self.0)
    }
}

impl FromStr for Identity {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        text.strip_prefix('@').and_then(|key| key.parse().ok()).map(Self).ok_or(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::binding::{Basis, Decision};
    use crate::state::TraceState;
    use crate::testing::{step, text, trace};

    /// For each step of `before`, its position in `after`, or 0.
    fn places(before: &TraceState, after: &TraceState) -> Vec<usize> {
        let place =
            |event| after.step(&before.identity(event).to_string()).map_or(0, |it| it.index);
        before.file.events.iter().map(|event| place(event)).collect()
    }

    fn moves(before: &[Value], after: &[Value]) -> Vec<usize> {
        places(&trace(before), &trace(before).rewritten(after))
    }

    #[test]
    fn a_step_keeps_its_identity_while_its_words_or_anchor_or_title_stay() {
        let (old, inserted) = (step("Guard", "Why.", 3), step("New", "Other.", 9));
        for new in [
            old.clone(),
            step("Guard", "Why.", 4),
            step("Check", "How.", 3),
            step("Guard", "How.", 4),
        ] {
            assert_eq!(moves(std::slice::from_ref(&old), &[inserted.clone(), new]), [2]);
        }
        assert_eq!(moves(&[old], &[inserted]), [0]);
        let say = |narration| json!({"title": "Summary", "narration": narration});
        assert_eq!(moves(&[say("Old.")], &[step("Summary", "", 1), say("New.")]), [2]);
    }

    #[test]
    fn steps_with_the_same_words_stay_apart() {
        let alike = [step("Same", "", 1), step("Same", "", 2), step("Same", "", 2)];
        assert_eq!(moves(&alike, &[&[step("Same", "", 7)], &alike[..]].concat()), [2, 3, 4]);
        assert_eq!(moves(&alike[..2], &alike[1..2]), [0, 1]);
    }

    #[test]
    fn a_trait_that_several_steps_share_identifies_none() {
        assert_eq!(
            moves(&[step("Same", "", 1), step("Same", "", 2)], &[step("Same", "", 3)]),
            [0, 0]
        );
        assert_eq!(moves(&[step("A", "", 1)], &[step("B", "", 1), step("C", "", 1)]), [0]);
    }

    #[test]
    fn it_lasts_through_many_rewrites_and_a_trace_that_is_written_line_by_line() {
        let first = trace(&[step("A", "", 1), step("B", "", 2)]);
        let cut = first.rewritten(&[step("A", "Again.", 1)]);
        let whole = cut.rewritten(&[step("A", "Again.", 5), step("C", "", 2)]);
        assert_eq!((places(&first, &cut), places(&first, &whole)), (vec![1, 0], vec![1, 2]));
        let both = whole.rewritten(&[step("C", "", 2), step("B", "", 2)]);
        assert_eq!(places(&first, &both), [0, 2]);
    }

    #[test]
    fn a_step_that_an_earlier_release_bound_is_known_by_its_anchor() {
        let shown = Decision::new(text("a"), Basis::Unchanged);
        let old = trace(&[step("Old", "", 1)]).bound(shown, &mut Default::default());
        let file = trace(&[step("New", "", 1)]).file;
        let new = TraceState::new(old.path.clone(), file, Default::default(), old.manifest.clone());
        assert_eq!(places(&old, &new.rewritten(&[step("New", "", 1)])), [1]);
    }
}
