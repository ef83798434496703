//! Which added files are deleted ones under another name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Content, FileChange, FileVersion, Omission};
use crate::digest::ContentId;
use crate::text::Text;

/// The most pairs of a deleted and an added file whose lines are compared.
const PAIR_LIMIT: usize = 250_000;
/// The most lines that those comparisons may cover.
const LINE_LIMIT: usize = 20_000_000;

/// Joins each deleted file to an added one that is equal, or has at least half of its lines.
/// A file whose name is kept is preferred. The changes stay in order of their paths.
pub fn pair_renames(
    mut changes: Vec<FileChange>,
    text: &dyn Fn(ContentId) -> Option<Arc<Text>>,
) -> Vec<FileChange> {
    let only = |side: fn(&FileChange) -> Option<&FileVersion>| -> Vec<(usize, FileVersion)> {
        let sides = changes.iter().enumerate().filter_map(|(at, it)| Some((at, side(it)?.clone())));
        sides.filter(|(_, version)| can_be_followed(version)).collect()
    };
    let deleted = only(|change| change.before.as_ref().filter(|_| change.after.is_none()));
    let added = only(|change| change.after.as_ref().filter(|_| change.before.is_none()));
    let mut pairs = Pairs { changes: &changes, taken: HashSet::new(), found: Vec::new() };
    pairs.equal(&deleted, &added);
    pairs.alike(&deleted, &added, text);

    let found = pairs.found;
    for (old, new) in &found {
        changes[*new].renamed_from = Some(changes[*old].path.clone());
        changes[*new].before = changes[*old].before.take();
    }
    changes.retain(|change| change.before.is_some() || change.after.is_some());
    changes
}

/// Empty files are all equal, so their equality says nothing.
fn can_be_followed(version: &FileVersion) -> bool {
    match version.text() {
        Ok(id) => id != ContentId::of(b""),
        Err(reason) => matches!(reason, Omission::Binary | Omission::NotUtf8 | Omission::TooLarge),
    }
}

struct Pairs<'a> {
    changes: &'a [FileChange],
    taken: HashSet<usize>,
    /// Positions of a deleted and an added file.
    found: Vec<(usize, usize)>,
}

type Sides = [(usize, FileVersion)];

impl Pairs<'_> {
    fn equal(&mut self, deleted: &Sides, added: &Sides) {
        let changes = self.changes;
        for by_name in [true, false] {
            let key = |(at, version): &'_ (usize, FileVersion)| -> (Content, bool, &[u8]) {
                let name = if by_name { changes[*at].path.file_name() } else { &[] };
                (version.content.clone(), version.mode.is_regular(), name)
            };
            let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
            for side in deleted.iter().rev().filter(|(at, _)| !self.taken.contains(at)) {
                waiting.entry(key(side)).or_default().push(side.0);
            }
            for side in added {
                if !self.taken.contains(&side.0)
                    && let Some(old) = waiting.get_mut(&key(side)).and_then(Vec::pop)
                {
                    self.join(old, side.0);
                }
            }
        }
    }

    fn alike(
        &mut self,
        deleted: &Sides,
        added: &Sides,
        text: &dyn Fn(ContentId) -> Option<Arc<Text>>,
    ) {
        let [deleted, added] = [deleted, added].map(|sides| {
            let left =
                sides.iter().filter(|(at, it)| it.mode.is_regular() && !self.taken.contains(at));
            left.filter_map(|(at, it)| Some((*at, it.text().ok()?))).collect::<Vec<_>>()
        });
        if !(1..=PAIR_LIMIT).contains(&(deleted.len() * added.len())) {
            return;
        }
        let [deleted, added] = [deleted, added].map(|sides| {
            let lines = |(at, id)| Some((at, sorted_lines(&*text(id)?)));
            sides.into_iter().filter_map(lines).collect::<Vec<_>>()
        });
        let (mut scored, mut work) = (Vec::new(), 0);
        for ((old, before), (new, after)) in
            deleted.iter().flat_map(|old| added.iter().map(move |new| (old, new)))
        {
            let longer = before.len().max(after.len()).max(1);
            if 2 * before.len().min(after.len()) < longer || work > LINE_LIMIT {
                continue;
            }
            work += longer;
            let percent = 100 * shared(before, after) / longer;
            let keeps_name =
                self.changes[*old].path.file_name() == self.changes[*new].path.file_name();
            scored.extend((percent >= 50).then_some((percent, keeps_name, *old, *new)));
        }
        scored.sort_by_key(|(percent, keeps_name, ..)| std::cmp::Reverse((*percent, *keeps_name)));
        for (.., old, new) in scored {
            if !self.taken.contains(&old) && !self.taken.contains(&new) {
                self.join(old, new);
            }
        }
    }

    fn join(&mut self, old: usize, new: usize) {
        self.taken.extend([old, new]);
        self.found.push((old, new));
    }
}

/// The hashes of the lines that are not blank.
fn sorted_lines(text: &Text) -> Vec<u64> {
    let mut lines: Vec<_> =
        text.line_hashes().iter().copied().filter(|line| !Text::is_blank(*line)).collect();
    lines.sort_unstable();
    lines
}

fn shared(left: &[u64], right: &[u64]) -> usize {
    let mut right = right.iter().peekable();
    let is_shared = |line: &&u64| {
        while right.next_if(|other| other < line).is_some() {}
        right.next_if_eq(line).is_some()
    };
    left.iter().filter(is_shared).count()
}
