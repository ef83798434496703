//! What a step shows.

mod travel;

use std::collections::BTreeMap;

use super::*;
use crate::binding::Basis;
use crate::comments;
use crate::error::{Error, ErrorKind};
use crate::pin_file::PinFile;
use crate::state::{CommitClaim, Companions};
use crate::testing::{step, text, trace};
use crate::text::NewTexts;
use crate::warning::Level;

#[derive(Default)]
struct Machine {
    store: NewTexts,
    working: &'static str,
    is_ignored: bool,
    /// The file in every commit.
    committed: Option<&'static str>,
}

impl Texts for Machine {
    fn stored(&self, id: ContentId) -> Result<Arc<Text>> {
        self.store.0.get(&id).cloned().ok_or_else(|| Error::new(ErrorKind::Io, "gone"))
    }

    fn working(&self, _: &RelPath) -> MaybeText {
        text(self.working)
    }

    fn is_ignored(&self, _: &RelPath) -> bool {
        self.is_ignored
    }

    fn commit(&self, revision: &str) -> Option<String> {
        self.committed.map(|_| revision.to_owned())
    }

    fn committed(&self, _: &str, _: &RelPath) -> MaybeText {
        text(self.committed.ok_or(NoText::UnknownRevision)?)
    }

    fn blob(&self, _: &str) -> Option<Arc<Text>> {
        None
    }

    fn blob_id(&self, text: &Text) -> String {
        text.id().to_string()
    }

    fn versions(&self, _: &RelPath) -> Vec<(String, String)> {
        Vec::new()
    }

    fn renamed(&self, _: &RelPath, _: Option<&str>) -> Option<RelPath> {
        None
    }

    fn omission(&self) -> Option<Omission> {
        None
    }
}

/// A commented step on line 2, bound to `content`, on a machine whose working file differs.
fn bound(content: &str, basis: Basis) -> (TraceState, Machine) {
    let (mut machine, mut step) =
        (Machine { working: "x\nworking", ..Machine::default() }, step("One", "", 2));
    step["comment"] = "Why?".into();
    (trace(&[step]).bound(Decision::new(text(content), basis), &mut machine.store), machine)
}

fn pinned_to(trace: &TraceState, content: &str) -> TraceState {
    let (author, machine) = bound(content, Basis::Unchanged);
    let event = &author.file.events[0];
    let mut entry = show_step(&author, event, &machine).unwrap().to_hashes(event, &machine);
    entry.shown.blob = Some("b".into());
    let steps = BTreeMap::from([(trace.file.events[0].key, entry)]);
    let pin = Some(PinFile { steps, commit: Some("abcdef0".into()), ..PinFile::default() });
    trace.with_companions(Companions { pin, has_pin_file: true, ..Companions::default() })
}

fn side(trace: &TraceState, machine: &Machine) -> ShownSide {
    show_step(trace, &trace.file.events[0], machine).unwrap().shown
}

/// The confidence, the source, the highlighted line and the codes. A loud code ends in `!`.
fn summary(side: &ShownSide) -> String {
    let line = side.text.as_ref().ok().and_then(|text| text.highlighted(side.range).next());
    let loud = |level| if level == Level::Warning { "!" } else { "" };
    let codes: String =
        side.warnings.iter().map(|it| format!(" {}{}", it.code.name(), loud(it.level))).collect();
    format!("{:?} {:?} {}{codes}", side.confidence(), side.source, line.unwrap_or("-"))
}

#[test]
fn only_an_exact_step_has_no_warning_and_only_doubt_is_loud() {
    let shows = |basis| {
        let (trace, machine) = bound("x\nown", basis);
        summary(&side(&trace, &machine))
    };
    assert_eq!(shows(Basis::Unchanged), "Exact Snapshot own");
    assert_eq!(shows(Basis::Rebound), "Exact Snapshot own rebound");
    assert_eq!(shows(Basis::Older), "Inferred Snapshot own saved-unseen");
    assert_eq!(shows(Basis::Newer), "Suspect Snapshot own changed-after-trace!");
}

#[test]
fn where_a_suspect_text_is_from_is_said_loudly() {
    let (trace, mut machine) = bound("", Basis::Older);
    let doubtful = Decision::new(text("x\nown"), Basis::Bundle).no_surer_than(Confidence::Suspect);
    let trace = trace.bound(doubtful, &mut machine.store);
    assert_eq!(summary(&side(&trace, &machine)), "Suspect Snapshot own from-bundle!");
}

#[test]
fn a_range_past_the_end_is_suspect_and_is_never_clamped() {
    let (trace, machine) = bound("x", Basis::Unchanged);
    assert_eq!(summary(&side(&trace, &machine)), "Suspect Snapshot - range-past-end!");
}

#[test]
fn a_lost_snapshot_is_missing_and_a_step_from_git_is_then_shown_no_ignored_file() {
    for (basis, line) in [(Basis::Unchanged, "working"), (Basis::History, "-")] {
        let (trace, machine) = bound("x\nown", basis);
        let machine = Machine { store: NewTexts::default(), is_ignored: true, ..machine };
        let expected = format!("Missing Workspace {line} snapshot-missing! snapshot-damaged!");
        assert_eq!(summary(&side(&trace, &machine)), expected);
        assert_eq!(side(&trace, &machine).in_workspace(&machine).text.is_ok(), line != "-");
    }
}

#[test]
fn the_working_file_is_suspect_where_its_lines_have_changed() {
    let (trace, machine) = bound("x\nown", Basis::Unchanged);
    let in_workspace = |machine: &Machine| summary(&side(&trace, machine).in_workspace(machine));
    assert_eq!(in_workspace(&machine), "Suspect Workspace working workspace-mode! lines-changed!");
    assert_eq!(
        in_workspace(&Machine { working: "y\nown", ..machine }),
        "Exact Workspace own workspace-mode!"
    );
}

#[test]
fn a_pin_outranks_a_binding_and_takes_only_a_text_with_its_lines() {
    let (trace, machine) = bound("x\nown", Basis::History);
    let (other, same) = (pinned_to(&trace, "x\npinned"), pinned_to(&trace, "y\nown"));
    assert_eq!(
        summary(&side(&other, &machine)),
        "Missing Workspace working snapshot-missing! commit-missing!"
    );
    assert_eq!(summary(&side(&same, &machine)), "Exact Snapshot own same-lines");
    let machine = Machine { committed: Some("x\npinned"), ..machine };
    assert_eq!(summary(&side(&other, &machine)), "Exact Git pinned");
}

#[test]
fn a_commit_named_without_a_pin_file_is_shown_only_where_it_agrees() {
    let (trace, mut machine) = bound("x\nown", Basis::Unchanged);
    let commit = Some(CommitClaim { commit: "abcdef0".into(), shared: false });
    let trace = trace.with_companions(Companions { commit, ..Companions::default() });
    for (committed, expected) in [
        (Some("x\nown"), "Exact Git own"),
        (Some("y\nown"), "Exact Snapshot own"),
        (Some("x\nother"), "Exact Snapshot own pin-differs"),
        (None, "Exact Snapshot own commit-missing"),
    ] {
        machine.committed = committed;
        assert_eq!(summary(&side(&trace, &machine)), expected);
    }
}

#[test]
fn a_comment_keeps_what_its_step_showed_and_not_what_it_was_bound_to() {
    let (trace, machine) = bound("x\nown", Basis::History);
    let machine = Machine { committed: Some("x\npinned"), ..machine };
    let change = comments::unrecorded(&pinned_to(&trace, "x\npinned"), &machine);
    let (trace, later) = (
        trace.with_records(&change.records),
        Machine { store: change.texts, ..Machine::default() },
    );
    let code = comments::all(&trace)[0].opening.code.clone().unwrap();
    assert_eq!(
        summary(&show_recorded(&code.side, &code.path, code.range, &later)),
        "Exact Snapshot pinned"
    );
}
