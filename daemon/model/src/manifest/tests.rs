//! The lines of a manifest, as format 1 has them.

use serde_json::{Value, json};

use super::*;
use crate::binding::{Basis, Decision, Decisions};
use crate::testing::{step, text, trace};

fn bind(content: &str) -> Arc<Binding> {
    let decisions = Decisions { left: None, shown: Decision::new(text(content), Basis::Unchanged) };
    let event = &trace(&[step("One", "", 1)]).file.events[0];
    Arc::new(Binding::new(event, decisions, 0, &mut NewTexts::default()))
}

fn lines(records: &[Record]) -> String {
    records.iter().map(Record::to_line).collect()
}

#[test]
fn each_released_note_is_read_as_its_type_and_written_as_it_was() {
    let (key, id) = (Key::of(b"key"), ContentId::of(b"text"));
    let side =
        json!({"path": "a", "text": id, "lines": 1, "confidence": "suspect", "basis": "namesake"});
    let code = json!({"path": "a", "side": side, "range": null, "anchor": key});
    let open = json!({"text": "Why?", "step": "e1", "title": "", "narration": "", "code": code, "key": key});
    let time = "2026-01-01T00:00:00Z";
    let session = json!({
        "agent": "codex", "session": null, "transcript": null, "written": time, "witnessed": true, "version": key,
    });
    let notes = [
        ("comment", json!({"open": open})),
        ("comment", json!({"reply": [1, "Because."]})),
        ("comment", json!({"withdrawn": 1})),
        ("departures", json!({"time": time, "left": [key], "back": []})),
        ("recording", Value::Null),
        ("session", session),
        ("told", json!([key])),
        ("later", json!({"any": ["thing"]})),
    ];
    for (topic, value) in notes {
        let written = json!({"note": {"topic": topic, "value": value}});
        let record: Record = serde_json::from_str(&written.to_string()).unwrap();
        let is_unknown =
            matches!(&record, Record::Note(note) if matches!(**note, Note::Unknown { .. }));
        assert_eq!((is_unknown, json!(record)), (topic == "later", written));
        assert_eq!(record.blobs(), Vec::from_iter(value.get("open").map(|_| id)));
    }
}

#[test]
fn the_first_binding_stands_until_it_is_rebound() {
    let (old, new) = (bind("old"), bind("new"));
    let present =
        |second| Manifest::of(&[Record::Bind(old.clone()), second]).binding(old.key).cloned();
    assert_eq!(present(Record::Bind(new.clone())), Some(old.clone()));
    assert_eq!(present(Record::Rebind(new.clone())), Some(new.clone()));
}

#[test]
fn a_line_that_was_cut_short_is_dropped_and_any_other_bad_line_is_damage() {
    let whole = lines(&[Record::SawBundle, Record::Salvaged]);
    let read =
        |text: &str| parse(text.as_bytes()).map(|all| all.len()).map_err(|damage| damage.line);
    assert_eq!(read(&whole), Ok(2));
    assert_eq!(read(&whole[..whole.len() - 3]), Ok(1));
    assert_eq!(read(&whole.replace("saw", "sow")), Err(1));
    assert_eq!(read(&format!("{}x", whole.trim_end())), Err(2));
}

#[test]
fn salvage_drops_a_binding_that_a_damaged_line_may_have_replaced() {
    let whole = lines(&[Record::Bind(bind("old")), Record::SawBundle, Record::Rebind(bind("new"))]);
    let (records, lost) = salvage(whole.replace("rebind", "rebond").as_bytes());
    assert_eq!((lines(&records), lost), (lines(&[Record::SawBundle]), 1));
}

#[test]
fn compacting_keeps_all_but_replaced_records_and_steps_that_left_long_ago() {
    let (binding, [first, last]) = (bind("a"), [b"1", b"2"].map(|it| Key::of(it)));
    let (time, left) = (Timestamp::UNIX_EPOCH, vec![binding.key]);
    let records = vec![
        Record::Bind(binding.clone()),
        Record::Version(first),
        Record::Read(first),
        Note::Departures(Departures { time, left, back: Vec::new() }).into(),
        Record::Version(last),
        Record::Gone(time),
    ];
    for (is_old, length) in [(false, 5), (true, 4)] {
        let compacted = compact(records.clone(), |_| is_old);
        let manifest = Manifest::of(&parse(lines(&compacted).as_bytes()).unwrap());
        assert_eq!(compacted.len(), length);
        assert_eq!((manifest.version, manifest.read), (Some(last), Some(first)));
        assert_eq!(manifest.gone, Some(time));
        assert_eq!(manifest.binding(binding.key).is_none(), is_old);
        assert_eq!(manifest.has_forgotten(binding.key), is_old);
    }
}
