//! What a reader passed over. A format that has changed must never just come up empty.

use std::collections::BTreeMap;

use crate::note::{Note, NoteCode};

/// How many different names a warning lists.
const NAMED: usize = 8;

/// Things counted by name.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    named: BTreeMap<String, usize>,
    total: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, name: &str) {
        let name: String =
            if name.is_empty() { "no type" } else { name }.chars().take(60).collect();
        self.total += 1;
        if self.named.len() < NAMED || self.named.contains_key(&name) {
            *self.named.entry(name).or_default() += 1;
        }
    }

    /// Reads "3 `noun`s `predicate`: a (2), b."
    pub(crate) fn warning(&self, code: NoteCode, noun: &str, predicate: &str) -> Option<Note> {
        let entry = |(name, count): (&String, &usize)| match count {
            1 => name.clone(),
            _ => format!("{name} ({count})"),
        };
        let mut names: Vec<_> = self.named.iter().map(entry).collect();
        if self.named.values().sum::<usize>() < self.total {
            names.push("and others".to_owned());
        }
        let counted = debrief_model::words::count(self.total, noun);
        let message = format!("{counted} {predicate}: {}.", names.join(", "));
        (self.total > 0).then(|| Note::new(code, message))
    }

    pub(super) fn unknown_records(&self) -> Option<Note> {
        self.warning(NoteCode::UnknownRecords, "unknown record", "could not be interpreted")
    }
}
