//! The binding table.

use super::*;
use crate::confidence::Confidence::{Exact, Inferred, Missing, Suspect};
use crate::dating::Timing;
use crate::pin_file::{Pinned, PinnedSide};
use crate::testing::text;
use crate::text::MaybeText;

/// The times of a source, for a step that was heard being written at 50.
const PROVEN: FileTime = 49;
const TIED: FileTime = 50;
const NEWER: FileTime = 51;

fn file(text: MaybeText, times: SourceTimes) -> Evidence<'static> {
    Evidence {
        range: Some(Range::lines(1, 1)),
        timing: Timing::for_tests(Some(50), true),
        is_last_step: false,
        is_excluded: false,
        earlier: None,
        pinned: None,
        claim: None,
        from_git: None,
        was_added_as_is: false,
        bundled: None,
        replaced: vec![],
        present: Present::File { text, times, earlier_step: None },
        elsewhere: vec![],
    }
}

fn on_disk(content: &str, changed: FileTime) -> Evidence<'static> {
    file(text(content), SourceTimes { file: changed, ..SourceTimes::default() })
}

fn claim(shared: bool, content: Option<&str>) -> Option<ClaimedText> {
    Some(ClaimedText { commit: "abcdef0".into(), shared, text: content.map(text) })
}

/// The file when the step was introduced, and then at each rewording.
fn history(versions: &[&str], is_cut_short: bool) -> Option<FromGit> {
    let range = Some(Range::lines(1, 1));
    let mut versions =
        versions.iter().map(|it| CommittedText { commit: "c".into(), text: text(it), range });
    let introduced = versions.next()?;
    Some(FromGit::Committed(History {
        introduced,
        reworded: versions.collect(),
        is_cut_short,
        is_partial_clone: false,
        awaits: None,
    }))
}

fn bundled(content: &str, recorded: Option<Confidence>) -> Option<BundledText> {
    Some(BundledText { text: text(content).ok()?, recorded, range: None })
}

/// `<confidence>: <text>`, and then the other text of a suspect step.
fn verdict(evidence: &Evidence<'_>) -> String {
    let decided = evidence.decide();
    let other = decided.other.map(|other| format!(" or {}", other.content())).unwrap_or_default();
    let own = decided.text.map_or_else(|why| format!("{why:?}"), |text| text.content().to_owned());
    format!("{:?}: {own}{other}", decided.confidence)
}

#[test]
fn rows_win_in_their_order() {
    let side: PinnedSide = serde_json::from_str(r#"{"confidence": "exact"}"#).unwrap();
    let entry = Pinned { side: &side, commit: None, range: Some(Range::lines(1, 1)) };
    let mut evidence = Evidence {
        earlier: Some(Decision::new(text("earlier"), Basis::Older)),
        is_excluded: true,
        pinned: Some(PinnedText { entry, text: text("pin").unwrap(), commit: None }),
        claim: claim(false, Some("commit")),
        from_git: history(&["history"], false),
        bundled: bundled("bundle", None),
        replaced: vec![Decision::new(text("disk\nthen"), Basis::Unchanged)],
        ..on_disk("disk", TIED)
    };
    type Addition = fn(&mut Evidence<'_>);
    let rows: [(&str, Addition); 8] = [
        ("Inferred: earlier", |it| it.earlier = None),
        ("Missing: Excluded", |it| it.is_excluded = false),
        ("Exact: pin", |it| it.pinned = None),
        ("Inferred: commit", |it| it.claim = None),
        ("Inferred: history", |it| it.from_git = None),
        ("Inferred: bundle", |it| it.bundled = None),
        ("Exact: disk\nthen", |it| it.replaced.clear()),
        ("Inferred: disk", |_| {}),
    ];
    for (expected, remove) in rows {
        assert_eq!(verdict(&evidence), expected);
        remove(&mut evidence);
    }
}

#[test]
fn a_working_file_is_exact_only_if_it_is_older_than_the_step_and_a_tie_proves_nothing() {
    let confidences = [PROVEN, TIED, NEWER].map(|time| on_disk("a", time).decide().confidence);
    assert_eq!(confidences, [Exact, Inferred, Suspect]);
    assert_eq!(file(Err(NoText::Absent), SourceTimes::default()).decide().confidence, Missing);
}

#[test]
fn a_swapped_folder_or_an_unsteady_read_is_not_exact() {
    let weigh = |timing, folders, unsteady| {
        Evidence { timing, ..file(text("a"), SourceTimes { file: 5, folders, unsteady }) }
            .decide()
            .confidence
    };
    let (single, several) = (Timing::for_tests(Some(50), true), Timing::for_tests(Some(20), false));
    assert_eq!([19, 20].map(|folders| weigh(several, folders, false)), [Exact, Inferred]);
    assert_eq!([50, 51].map(|folders| weigh(single, folders, false)), [Exact, Inferred]);
    assert_eq!(weigh(single, 0, true), Suspect);
}

#[test]
fn of_steps_saved_unseen_around_a_change_only_the_last_is_inferred() {
    let weigh = |changed, is_last_step| {
        let timing = Timing::for_tests(Some(20), false);
        Evidence { timing, is_last_step, ..on_disk("a", changed) }.decide().confidence
    };
    assert_eq!(
        [weigh(40, false), weigh(40, true), weigh(25, false)],
        [Suspect, Inferred, Inferred]
    );
}

#[test]
fn a_step_with_no_date_is_never_exact() {
    let evidence = Evidence { timing: Timing::for_tests(None, false), ..on_disk("a", 0) };
    assert_eq!(verdict(&evidence), "Inferred: a");
}

#[test]
fn a_revision_is_exact_only_if_it_cannot_have_moved() {
    let weigh = |absent_until, moved| {
        let present = Present::Revision { commit: "c".into(), text: text("a"), moved };
        let timing = Timing::for_tests(absent_until, true);
        Evidence { present, timing, ..on_disk("", 0) }.decide().confidence
    };
    assert_eq!(
        [None, Some(49), Some(50)].map(|moved| weigh(Some(50), moved)),
        [Exact, Exact, Suspect]
    );
    assert_eq!(
        [None, Some(50), Some(51)].map(|moved| weigh(None, moved)),
        [Exact, Inferred, Suspect]
    );
}

#[test]
fn an_own_commit_is_checked_against_a_proven_file() {
    let mut evidence =
        Evidence { claim: claim(false, Some("same\nold")), ..on_disk("same\nnew", PROVEN) };
    assert_eq!(verdict(&evidence), "Exact: same\nnew");
    evidence.claim = claim(false, Some("other"));
    assert_eq!(verdict(&evidence), "Suspect: other or same\nnew");
    evidence.from_git = history(&["history"], false);
    assert_eq!(verdict(&evidence), "Inferred: other");
}

#[test]
fn an_absent_commit_falls_through_and_is_tried_again_on_what_was_captured() {
    let first = Evidence { claim: claim(false, None), ..on_disk("disk", TIED) };
    assert_eq!(verdict(&first), "Suspect: disk");
    assert_eq!(first.decide().awaits, Some(Awaited::Claim("abcdef0".into())));
    let second = Evidence {
        earlier: Some(first.decide()),
        claim: claim(false, Some("commit")),
        ..on_disk("later", TIED)
    };
    assert_eq!((verdict(&second), second.decide().awaits), ("Inferred: commit".into(), None));
}

#[test]
fn a_shared_commit_yields_to_proof_and_to_history() {
    let shared =
        |content, time| Evidence { claim: claim(true, Some("commit")), ..on_disk(content, time) };
    assert_eq!(verdict(&shared("disk", PROVEN)), "Exact: disk");
    assert_eq!(verdict(&shared("disk", TIED)), "Suspect: commit or disk");
    assert_eq!(verdict(&shared("commit\nmore", NEWER)), "Inferred: commit");
    let from_git = history(&["history"], false);
    assert_eq!(verdict(&Evidence { from_git, ..shared("disk", TIED) }), "Inferred: history");
}

#[test]
fn history_is_in_doubt_if_it_is_cut_short_or_a_rewording_saw_other_lines() {
    let from = |versions, is_cut| {
        verdict(&Evidence { from_git: history(versions, is_cut), ..on_disk("disk", PROVEN) })
    };
    assert_eq!(from(&["a\nold", "a\nnew"], false), "Inferred: a\nold");
    assert_eq!(from(&["old", "new"], false), "Suspect: old or new");
    assert_eq!(from(&["old"], true), "Suspect: old");
}

#[test]
fn a_staged_source_is_in_doubt_if_an_older_working_file_disagrees() {
    let staged = |time| Evidence {
        from_git: Some(FromGit::Staged(text("staged"))),
        ..on_disk("disk", time)
    };
    assert_eq!(verdict(&staged(NEWER)), "Inferred: staged");
    assert_eq!(verdict(&staged(PROVEN)), "Suspect: staged or disk");
}

#[test]
fn a_step_that_a_tool_brought_is_suspect_unless_the_commits_that_hold_it_agree() {
    let brought = |from_git| Evidence {
        from_git,
        timing: Timing::by_tool_for_tests(),
        ..on_disk("disk", PROVEN)
    };
    let in_commits = |texts: [&str; 2]| {
        let [oldest, later] = texts.map(|text| match history(&[text], false) {
            Some(FromGit::Committed(history)) => history,
            _ => unreachable!(),
        });
        brought(Some(FromGit::OtherCommits { oldest, later: vec![later] }))
    };
    assert_eq!(verdict(&brought(None)), "Suspect: disk");
    assert_eq!(verdict(&brought(Some(FromGit::Staged(text("staged"))))), "Suspect: staged");
    assert_eq!(verdict(&in_commits(["a\nold", "a\nnew"])), "Inferred: a\nold");
    assert_eq!(verdict(&in_commits(["old", "new"])), "Suspect: old or new");
    let replaced = vec![Decision::new(text("disk"), Basis::Unchanged)];
    assert_eq!(verdict(&Evidence { replaced, ..brought(None) }), "Suspect: disk");
}

#[test]
fn a_proven_step_that_git_got_afterwards_stays_exact() {
    let added = |time| Evidence {
        from_git: history(&["history"], false),
        was_added_as_is: true,
        ..on_disk("disk", time)
    };
    assert_eq!([PROVEN, TIED].map(|it| verdict(&added(it))), ["Exact: disk", "Inferred: history"]);
}

#[test]
fn a_step_from_git_never_takes_the_working_file() {
    let from_git = Some(FromGit::Staged(Err(NoText::NotInGit)));
    assert_eq!(verdict(&Evidence { from_git, ..on_disk("secret", PROVEN) }), "Missing: NotInGit");
}

#[test]
fn a_bundle_is_never_surer_than_inferred_or_than_it_says() {
    let from =
        |recorded| verdict(&Evidence { bundled: bundled("b", recorded), ..on_disk("a", PROVEN) });
    assert_eq!([Some(Exact), Some(Suspect)].map(from), ["Inferred: b", "Suspect: b"]);
}

#[test]
fn a_rewording_over_changed_lines_keeps_both_texts() {
    let over = |earlier| Evidence {
        replaced: vec![Decision::new(earlier, Basis::Unchanged)],
        ..on_disk("new", PROVEN)
    };
    assert_eq!(verdict(&over(text("old"))), "Suspect: old or new");
    assert_eq!(verdict(&over(Err(NoText::Absent))), "Suspect: new");
    assert_eq!(verdict(&over(text("\u{feff}new\r\n"))), "Exact: \u{feff}new\r\n");
}

#[test]
fn a_step_that_another_trace_binds_to_other_lines_is_suspect() {
    let beside =
        |other| Evidence { elsewhere: vec![text(other).unwrap()], ..on_disk("a\nb", PROVEN) };
    assert_eq!(verdict(&beside("a\nc")), "Exact: a\nb");
    assert_eq!(verdict(&beside("c")), "Suspect: a\nb or c");
}

#[test]
fn a_diff_with_a_file_on_one_side_shows_it_added_and_one_with_none_is_missing() {
    let sides = |left, shown| {
        let left = Some(Decision::new(left, Basis::Revision));
        let both =
            Decisions { left, shown: Decision::new(shown, Basis::Unchanged) }.allowing_absence();
        (both.left.unwrap().confidence, both.shown.confidence)
    };
    assert_eq!(sides(Err(NoText::NotInGit), text("a")), (Exact, Exact));
    assert_eq!(sides(text("a"), Err(NoText::Absent)), (Exact, Inferred));
    assert_eq!(sides(Err(NoText::NotInGit), Err(NoText::Absent)), (Missing, Missing));
}
