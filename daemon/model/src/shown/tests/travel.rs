//! What a step shows by its fingerprint or its excerpt, and when a fingerprint is written.

use serde_json::{Value, json};

use super::*;
use crate::binding::{Binding, Local};
use crate::digest::Key;
use crate::fingerprint_file::FingerprintFile;
use crate::manifest::Record;

const SEEN: &str = "one\ntwo\nthree\nown\nfive\nsix\nseven\npointed\n";
const MOVED: &str = "import\none\ntwo\nthree\nown\nfive\nsix\nseven\nnew\npointed\n";
const CHANGED: &str = "one\ntwo\nthree\nOwn\nfive\nsix\nseven\npointed\n";

#[derive(Default)]
struct Checkout {
    is_private: bool,
    is_committed: bool,
}

impl Publishing for Checkout {
    fn is_private(&self, _: &RelPath) -> bool {
        self.is_private
    }

    fn is_committed(&self, _: Key) -> bool {
        self.is_committed
    }
}

fn pointing() -> Value {
    step("One", "Here [line:4], there [line:8].", 4)
}

/// A machine that has bound the step to `content`.
fn met(step: Value, content: &str, basis: Basis) -> (TraceState, Machine) {
    let mut machine = Machine { working: "working", ..Machine::default() };
    let trace = trace(&[step]).bound(Decision::new(text(content), basis), &mut machine.store);
    let binding = Binding::clone(&trace.manifest.history[0]).found_here(None);
    (trace.with_records(&[Record::Rebind(Arc::new(binding))]), machine)
}

fn with_file(trace: &TraceState, file: &str) -> TraceState {
    let fingerprints = Arc::new(FingerprintFile::parse(file));
    trace.with_companions(Companions { fingerprints, ..Companions::default() })
}

fn written((trace, machine): &(TraceState, Machine), checkout: &Checkout) -> Option<String> {
    update_fingerprints(trace, machine, checkout).file.map(|file| file.to_text())
}

fn fingerprints(basis: Basis) -> String {
    written(&met(pointing(), SEEN, basis), &Checkout::default()).unwrap()
}

fn in_clone(step: Value, file: &str, committed: &'static str) -> ShownSide {
    let (trace, machine) = met(step, committed, Basis::History);
    side(&with_file(&trace, file), &Machine { committed: Some(committed), ..machine })
}

#[test]
fn a_clone_shows_the_authors_lines_or_says_loudly_that_it_cannot() {
    let file = fingerprints(Basis::Unchanged);
    assert_eq!(summary(&in_clone(pointing(), &file, SEEN)), "Exact Snapshot own");
    let moved =
        in_clone(pointing(), &file, "import\none\ntwo\nthree\nown\nfive\nsix\nseven\npointed\n");
    assert_eq!(summary(&moved), "Exact Git own same-lines");
    assert_eq!([4, 8].map(|line| moved.pointers.line_of(line)), [Some(5), Some(9)]);
    assert_eq!(
        summary(&in_clone(pointing(), &file, CHANGED)),
        "Missing Workspace - snapshot-missing! lines-not-found! range-past-end!"
    );
}

#[test]
fn a_pointer_whose_line_has_changed_is_dropped_with_a_warning() {
    let side = in_clone(
        pointing(),
        &fingerprints(Basis::Unchanged),
        "one\ntwo\nthree\nown\nfive\nsix\nseven\nother\n",
    );
    assert_eq!(summary(&side), "Exact Git own same-lines pointer-dropped!");
    assert_eq!([4, 8].map(|line| side.pointers.line_of(line)), [Some(4), None]);
}

#[test]
fn the_authors_doubt_travels_and_no_text_does() {
    let file = fingerprints(Basis::Newer);
    assert_eq!(
        summary(&in_clone(pointing(), &file, SEEN)),
        "Suspect Snapshot own not-exact-when-saved!"
    );
    assert!(
        SEEN.lines().all(|line| !fingerprints(Basis::Unchanged).contains(&format!("\"{line}")))
    );
}

#[test]
fn a_fingerprint_that_comes_after_its_step_overrules_the_working_file() {
    let (trace, machine) = met(pointing(), MOVED, Basis::Unchanged);
    let copied = (with_file(&trace, &fingerprints(Basis::Unchanged)), machine);
    assert_eq!(summary(&side(&copied.0, &copied.1)), "Exact Snapshot own same-lines");
    assert_eq!(written(&copied, &Checkout::default()), None);
}

#[test]
fn a_rewording_inherits_by_its_anchor_and_is_suspect_over_other_lines() {
    let (file, reworded) = (fingerprints(Basis::Unchanged), || step("One", "Other words.", 4));
    assert_eq!(summary(&in_clone(reworded(), &file, SEEN)), "Exact Snapshot own");
    assert_eq!(
        summary(&in_clone(reworded(), &file, MOVED)),
        "Suspect Git own same-lines reworded!"
    );
}

#[test]
fn a_damaged_line_costs_only_itself_and_is_a_warning() {
    let file = format!("<<<<<<< HEAD\r\n{}=======\n", fingerprints(Basis::Unchanged));
    assert_eq!(summary(&in_clone(pointing(), &file, SEEN)), "Exact Snapshot own");
    let other = in_clone(step("Two", "", 1), &file, SEEN);
    assert_eq!(summary(&other), "Suspect Snapshot one from-history fingerprints-unreadable!");
}

#[test]
fn only_a_public_step_that_was_authored_here_is_fingerprinted() {
    let write = |basis, checkout| written(&met(pointing(), SEEN, basis), &checkout).is_some();
    assert!(write(Basis::Older, Checkout { is_committed: true, ..Checkout::default() }));
    assert!(!write(Basis::Unchanged, Checkout { is_private: true, ..Checkout::default() }));
    for basis in [Basis::History, Basis::Staged, Basis::Bundle, Basis::Commit, Basis::Pin] {
        assert!(!write(basis, Checkout::default()), "{basis:?}");
    }
}

#[test]
fn a_lost_fingerprint_is_written_again_unless_its_step_is_committed() {
    let (trace, machine) = met(pointing(), SEEN, Basis::Unchanged);
    let note = update_fingerprints(&trace, &machine, &Checkout::default()).note.unwrap();
    let later = (trace.with_records(&[note.into()]), machine);
    assert!(written(&later, &Checkout::default()).is_some());
    assert_eq!(written(&later, &Checkout { is_committed: true, ..Checkout::default() }), None);
}

#[test]
fn a_rebind_replaces_its_own_line_and_keeps_the_others_as_they_are() {
    let theirs =
        written(&met(step("Two", "", 1), SEEN, Basis::Older), &Checkout::default()).unwrap();
    let theirs = theirs.replacen('{', r#"{"later": 1, "#, 1);
    let (trace, machine) = met(pointing(), CHANGED, Basis::Rebound);
    let stated =
        Binding { local: Some(Local::Stated), ..Binding::clone(&trace.manifest.history[0]) };
    let trace = with_file(
        &trace.with_records(&[Record::Rebind(Arc::new(stated))]),
        &(fingerprints(Basis::Unchanged) + &theirs),
    );
    assert_eq!(summary(&side(&trace, &machine)), "Exact Snapshot Own rebound");
    let file = written(&(trace, machine), &Checkout::default()).unwrap();
    assert!(file.contains(&theirs) && file.lines().count() == 2, "{file}");
    assert_eq!(summary(&in_clone(pointing(), &file, CHANGED)), "Exact Snapshot Own rebound");
}

/// What a machine with no git and no snapshot shows of an embedded step, after `alter`.
fn by_excerpt(public: &str, alter: impl Fn(&mut Value)) -> ShownSide {
    let (author, machine) = met(pointing(), SEEN, Basis::Unchanged);
    let (event, public) = (&author.file.events[0], text(public).unwrap());
    let step = show_step(&author, event, &machine).unwrap();
    let mut entry = json!(step.to_entry_with_lines(event, Some(&public), &machine));
    alter(&mut entry);
    let steps = BTreeMap::from([(event.key, serde_json::from_value(entry).unwrap())]);
    let pin = Some(PinFile { steps, ..PinFile::default() });
    let reader = trace(&[pointing()]).with_companions(Companions {
        pin,
        has_pin_file: true,
        ..Companions::default()
    });
    side(&reader, &Machine::default())
}

#[test]
fn an_excerpt_keeps_its_numbers_and_has_only_context_that_is_public() {
    let side = by_excerpt("one\nthree\nfive\n", |_| {});
    assert_eq!(summary(&side), "Exact Snapshot own excerpt");
    assert_eq!(side.text.as_ref().unwrap().content(), "\n\nthree\nown\nfive\n\n\npointed\n");
    assert_eq!(side.known, Some(vec![Range::lines(3, 5), Range::lines(8, 8)]));
    assert!(side.to_decision().text().is_err());
}

#[test]
fn an_excerpt_that_was_altered_is_never_shown() {
    for (field, value) in [
        ("lines", json!(["Own"])),
        ("lines", json!(["own\n"])),
        ("first", json!(0)),
        ("first", json!(4_000_000_000_u32)),
    ] {
        let side = by_excerpt("", |entry| entry["excerpt"][0][field] = value.clone());
        assert!(side.confidence().is_missing(), "{field}: {value}");
    }
}

#[test]
fn a_range_past_the_end_is_said_once() {
    let author = met(pointing(), "short", Basis::Unchanged);
    let trace = with_file(&author.0, &written(&author, &Checkout::default()).unwrap());
    assert_eq!(summary(&side(&trace, &author.1)), "Suspect Snapshot - range-past-end!");
}
