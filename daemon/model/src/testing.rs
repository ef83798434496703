//! Traces, manifests and texts for the tests of this crate.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::binding::{Binding, Decision, Decisions};
use crate::dating::{self, WriteEvidence};
use crate::manifest::{Manifest, Record};
use crate::path::{RelPath, Root};
use crate::state::{Companions, TraceState};
use crate::text::{MaybeText, NewTexts, Text};
use crate::trace::TraceFile;

pub(crate) fn text(content: &str) -> MaybeText {
    Ok(Text::new(content.to_owned()))
}

pub(crate) fn path(path: &str) -> RelPath {
    RelPath::parse(path).unwrap()
}

/// A step on one line of `a.txt`.
pub(crate) fn step(title: &str, narration: &str, line: u32) -> Value {
    json!({"title": title, "narration": narration, "filePath": "a.txt", "range": {"startLine": line}})
}

pub(crate) fn parse(text: &str) -> TraceFile {
    TraceFile::parse(text.into(), Root::literal(Path::new("/workspace")), None).unwrap()
}

/// A trace that no store has seen.
pub(crate) fn trace(steps: &[Value]) -> TraceState {
    let file = parse(&steps.iter().map(|step| format!("{step}\n")).collect::<String>());
    TraceState::new(path(".debrief/t.jsonl"), Arc::new(file), Arc::default(), Arc::default())
}

impl TraceState {
    pub(crate) fn with_records(&self, records: &[Record]) -> Self {
        let mut manifest = Manifest::clone(&self.manifest);
        records.iter().for_each(|record| manifest.apply(record));
        Self::new(self.path.clone(), self.file.clone(), self.companions.clone(), Arc::new(manifest))
    }

    pub(crate) fn with_companions(&self, companions: Companions) -> Self {
        Self::new(self.path.clone(), self.file.clone(), Arc::new(companions), self.manifest.clone())
    }

    /// The trace after a rewrite, once the store has seen both versions.
    pub(crate) fn rewritten(&self, steps: &[Value]) -> Self {
        let seen = |trace: &Self| {
            trace.with_records(&trace.seen_records(dating::date(&WriteEvidence::default())))
        };
        let manifest = seen(self).manifest;
        seen(&Self::new(self.path.clone(), trace(steps).file, self.companions.clone(), manifest))
    }

    /// The trace with its first step bound.
    pub(crate) fn bound(&self, shown: Decision, texts: &mut NewTexts) -> Self {
        let binding = Binding::new(&self.file.events[0], Decisions { left: None, shown }, 0, texts);
        self.with_records(&[Record::Rebind(Arc::new(binding))])
    }
}
