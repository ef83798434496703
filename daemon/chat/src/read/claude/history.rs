//! Walks up Claude Code's tree of records.

use std::collections::{HashMap, HashSet};

use super::{Claude, Compaction, Id};
use crate::note::{Note, NoteCode};
use crate::read::transcript::{Link, Outline};

/// The messages that a compaction kept, and where they now belong.
struct Splice {
    boundary: usize,
    anchor: usize,
    kept: Option<Vec<usize>>,
}

impl Claude {
    /// A turn is live if the last message descends from it, through any compactions.
    pub(super) fn mark_live(&self, outline: &mut Outline) {
        outline.list.turns.iter_mut().for_each(|turn| turn.live = false);
        let follows: HashMap<_, _> =
            self.compactions.iter().map(|each| (each.node, each.follows)).collect();
        let mut seen = vec![false; outline.nodes.len()];
        let mut next = self.leaf;
        while let Some(node) = next.filter(|&node| !std::mem::replace(&mut seen[node], true)) {
            if let Some(turn) = self.facts[node].turn {
                outline.list.turns[turn].live = true;
            }
            let bridge = node.checked_sub(1).filter(|_| !outline.is_partial);
            next = match (follows.get(&node), outline.nodes[node].parent) {
                (Some(&before), _) => self.node(before).filter(|&before| before < node).or(bridge),
                (_, Link::Node(parent)) => Some(parent),
                (_, Link::Unseen) => bridge,
                // A prompt with no parent replaces the first. Any other root is a fresh start.
                (_, Link::Root) => {
                    bridge.filter(|&before| self.facts[before].turn == self.facts[node].turn)
                }
            };
        }
    }

    /// The ancestors of `tip` back to the last compaction, with what that kept. Oldest first.
    pub(super) fn chain(
        &self,
        outline: &Outline,
        tip: usize,
        notes: &mut Vec<Note>,
    ) -> Option<Vec<usize>> {
        let earlier = self.compactions.iter().filter(|compaction| compaction.node < tip);
        let splices: Vec<_> = earlier.filter_map(|each| self.splice(outline, each)).collect();
        // What follows a compaction names either its anchor or a message that it kept.
        let mut entrances = HashMap::new();
        for splice in &splices {
            let nodes = splice.kept.iter().flatten().chain([&splice.anchor]);
            entrances.extend(nodes.map(|&node| (node, splice)));
        }
        let (mut chain, mut seen, mut is_broken) = (Vec::new(), HashSet::new(), false);
        let mut next = Some(tip);
        while let Some(node) = next.filter(|&node| seen.insert(node)) {
            chain.push(node);
            next = match outline.nodes[node].parent {
                Link::Root => None,
                Link::Node(parent) => Some(parent),
                Link::Unseen if outline.is_partial => return None,
                // A session that was cleared opens with a note on the one before it.
                Link::Unseen if node == 0 && !self.facts[node].is_message => None,
                Link::Unseen => {
                    is_broken = true;
                    node.checked_sub(1)
                }
            };
            let entered = next.and_then(|parent| entrances.get(&parent));
            let Some(splice) = entered.filter(|splice| splice.boundary <= node) else { continue };
            match &splice.kept {
                Some(kept) if kept.contains(&node) => continue,
                Some(kept) => {
                    let last = kept.iter().position(|&node| Some(node) == next);
                    let reached = kept[..last.map_or(kept.len(), |last| last + 1)].iter().rev();
                    chain.extend(reached.filter(|&&node| seen.insert(node)));
                }
                None if outline.is_partial => return None,
                None => is_broken = true,
            }
            next = Some(splice.anchor);
        }
        if is_broken || next.is_some() {
            notes.push(Note::new(
                NoteCode::BrokenHistory,
                "Some records of this turn's history are missing or name the wrong parent. Across \
                 a gap this replay follows the order of the file, so it may differ from what was \
                 sent.",
            ));
        }
        chain.reverse();
        Some(chain)
    }

    /// A rewind drops whole turns, so a chain that leaves a turn early has lost its end. Where it
    /// leaves by a hook's record, that record only named the wrong parent, and the end is put back.
    pub(super) fn with_ends_of_turns(
        &self,
        outline: &Outline,
        chain: Vec<usize>,
        notes: &mut Vec<Note>,
    ) -> Vec<usize> {
        let present: HashSet<usize> = self.with_whole_replies(chain.clone()).into_iter().collect();
        let positions: HashMap<usize, usize> = chain.iter().copied().zip(0..).collect();
        let mut ends: HashMap<usize, Vec<usize>> = HashMap::new();
        for pair in chain.windows(2) {
            let (turn, next) = (self.facts[pair[0]].turn, pair[1]);
            let Some(turn) = turn.filter(|&turn| Some(turn) != self.facts[next].turn) else {
                continue;
            };
            let (mut end, mut node) = (Vec::new(), outline.ends[turn].tip);
            if present.contains(&node) || node > next || !self.facts[node].is_message {
                continue;
            }
            while let (false, Link::Node(parent)) =
                (positions.contains_key(&node), outline.nodes[node].parent)
                && parent < node
            {
                end.push(std::mem::replace(&mut node, parent));
            }
            let Some(&fork) = positions.get(&node) else { continue };
            let prompt = &outline.list.turns[turn].prompt;
            let message = if chain.get(fork + 1).is_some_and(|&node| !self.facts[node].is_message) {
                ends.insert(node, end);
                format!(
                    "The end of the turn \"{prompt}\" lies beside this turn's chain of records. It \
                     is shown, though a session that was resumed would not have sent it."
                )
            } else {
                format!(
                    "The end of the turn \"{prompt}\" is left out: this turn's chain of records \
                     branches off before it."
                )
            };
            notes.push(Note::new(NoteCode::BrokenHistory, message));
        }
        let with_end =
            |node| [node].into_iter().chain(ends.remove(&node).into_iter().flatten().rev());
        chain.into_iter().flat_map(with_end).collect()
    }

    /// A reply is written as several records, and the results of its calls branch off them. This
    /// puts all of each reply together, then all of its results.
    pub(super) fn with_whole_replies(&self, chain: Vec<usize>) -> Vec<usize> {
        let mut replies: HashMap<Id, Vec<usize>> = chain
            .iter()
            .filter_map(|&node| self.facts[node].reply)
            .map(|reply| (reply, Vec::new()))
            .collect();
        for (node, facts) in self.facts.iter().enumerate() {
            if let Some(records) = facts.reply.and_then(|reply| replies.get_mut(&reply)) {
                records.push(node);
            }
        }
        let mut history = Vec::new();
        for node in chain {
            let Some(reply) = self.facts[node].reply else {
                history.push(node);
                continue;
            };
            let mut records = replies.remove(&reply).unwrap_or_default();
            records.sort_by_key(|&node| self.facts[node].is_result);
            history.extend(records);
        }
        history
    }

    fn splice(&self, outline: &Outline, compaction: &Compaction) -> Option<Splice> {
        let listed = compaction.kept.iter().map(|&id| self.node(Some(id)));
        let kept = match compaction.kept_between {
            // Not everything that is listed was ever written.
            _ if listed.len() > 0 && !outline.is_partial => Some(listed.flatten().collect()),
            _ if listed.len() > 0 => listed.collect(),
            Some((first, last)) => self.between(outline, first, last),
            None => return None,
        };
        Some(Splice { boundary: compaction.node, anchor: self.node(compaction.anchor)?, kept })
    }

    fn between(&self, outline: &Outline, first: Id, last: Id) -> Option<Vec<usize>> {
        let (first, mut node) = (self.node(Some(first))?, self.node(Some(last))?);
        let mut nodes = vec![node];
        while node != first {
            match outline.nodes[node].parent {
                Link::Node(parent) if nodes.len() < outline.nodes.len() => node = parent,
                _ => return None,
            }
            nodes.push(node);
        }
        nodes.reverse();
        Some(nodes)
    }
}
