//! Where traces are, and the forms in which agents and people write them.

use super::*;

/// Requires that `bytes`, as a trace, has two steps: one on `old 2`, one on `old 4` and `old 5`.
#[track_caller]
fn assert_plays(world: &World, name: &str, bytes: impl AsRef<[u8]>) {
    world.write(&World::trace_path(name), bytes);
    let trace = world.json(&["show", name]);
    assert_eq!(trace["problems"], json!([]), "{name}");
    assert_eq!(
        each(&trace["steps"], "type"),
        json!(["highlightRange", "highlightRange"]),
        "{name}"
    );
    assert_eq!(each(&trace["steps"], "path"), json!([A, A]), "{name}");
    assert_eq!(world.verdict(name, "@1"), "exact: old 2", "{name}");
    assert_eq!(world.verdict(name, "@2"), "exact: old 4\nold 5", "{name}");
}

fn clean() -> [Value; 2] {
    [line("e1", 2), step("e2", A, 4, 5)]
}

#[test]
fn every_way_to_save_the_file_gives_the_same_steps() {
    let world = watched();
    let [one, two] = clean();
    let text = format!("{one}\n{two}\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{one}\r\n{two}\r\n").encode_utf16().flat_map(order).collect()
    };
    assert_plays(&world, "clean", &text);
    assert_plays(&world, "no-last-newline", text.trim_end());
    assert_plays(&world, "blank-lines", format!("\n{one}\n \t\n\n{two}\n\n"));
    assert_plays(&world, "bom-crlf", format!("\u{feff}{one}\r\n{two}\r\n"));
    assert_plays(&world, "utf16le", utf16(u16::to_le_bytes));
    assert_plays(&world, "utf16be", utf16(u16::to_be_bytes));
    assert_plays(&world, "pretty", format!("{one:#}\n{two:#}\n"));
    assert_plays(&world, "array", format!("[{one},{two}]"));
    assert_plays(&world, "pretty-array", format!("{:#}\n", json!([one, two])));
}

#[test]
fn every_way_to_write_a_field_gives_the_same_steps() {
    let world = watched();
    let each_step = |name: &str, change: &dyn Fn(&mut serde_json::Map<String, Value>)| {
        let mut steps = clean();
        steps.iter_mut().for_each(|step| change(step.as_object_mut().unwrap()));
        assert_plays(&world, name, format!("{}\n{}\n", steps[0], steps[1]));
    };
    for field in ["id", "type", "title", "narration"] {
        each_step(&format!("no-{field}"), &|step| drop(step.remove(field)));
    }
    let absolute = world.dir.join(A);
    let values = [
        ("id", json!([7, "same", null])),
        ("filePath", json!(["./src/a.rs", "src\\a.rs", "src//a.rs", absolute])),
        ("type", json!([null])),
        ("title", json!([null])),
        ("comment", json!([null])),
        ("risks", json!([null])),
        ("metadata", json!([null])),
    ];
    for (field, values) in values {
        for (at, value) in values.as_array().unwrap().iter().enumerate() {
            each_step(&format!("{field}-{at}"), &|step| {
                drop(step.insert(field.into(), value.clone()))
            });
        }
    }
    let ranges = [
        [json!({"startLine": 2}), json!({"startLine": 4, "endLine": 5})],
        [json!({"startLine": "2", "endLine": null}), json!({"startLine": "4", "endLine": "5"})],
    ];
    for (at, [first, second]) in ranges.into_iter().enumerate() {
        let (one, two) =
            (with(line("e1", 1), "range", first), with(line("e2", 1), "range", second));
        assert_plays(&world, &format!("range-{at}"), format!("{one}\n{two}\n"));
    }
}

#[test]
fn every_layout_is_found_and_named() {
    let world = watched();
    let layouts = [
        ("current", ".debrief/replay/current/current.jsonl"),
        ("older", ".debrief/replay/older/trace.jsonl"),
        ("flat", ".debrief/replay/flat.jsonl"),
        ("deep", ".debrief/a/b/c/deep.jsonl"),
    ];
    for (name, path) in layouts {
        world.write(path, format!("{}\n", line(name, 2)));
        assert_eq!(world.verdict(name, "@1"), "exact: old 2", "{name}");
        world.tick();
    }
    let list = world.json(&["list"]);
    assert_eq!(each(&list["traces"], "name"), json!(["deep", "flat", "older", "current"]));
}

#[test]
fn a_trace_is_opened_by_any_path_to_it_even_outside_debrief() {
    let world = captured();
    world.write("examples/tour.jsonl", format!("{}\n", line("x1", 3)));
    for path in [TRACE, ".debrief/replay/t", world.dir.join(TRACE).to_str().unwrap()] {
        assert_eq!(world.verdict(path, "e1"), "exact: old 2", "{path}");
    }
    assert_eq!(world.at("src").verdict(&format!("../{TRACE}"), "e1"), "exact: old 2");
    assert_eq!(highlighted(&world.at("examples").resolve("tour.jsonl", "x1")), "old 3");
    assert_eq!(each(&world.json(&["list"])["traces"], "name"), json!(["t"]));
}

#[test]
fn a_numeric_id_names_its_step_and_a_repeated_one_lists_the_choices() {
    let world = watched();
    world.record("t", &[with(line("a", 1), "id", 7), line("twice", 2), line("twice", 3)]);
    assert_eq!(world.verdict("t", "7"), "exact: old 1");
    let refusal = world.ctl(&["resolve", "t", "twice"]).fails(1);
    assert_has(&refusal, "@2");
    assert_has(&refusal, "@3");
}

#[test]
fn a_bad_line_is_reported_by_number_and_the_rest_plays() {
    let world = watched();
    let bad: [&[u8]; 6] = [
        b"Here is the trace:",
        br#"{"id": "cut", "title": "never closed"#,
        br#"{"id": "open", "range": {"#,
        b"42",
        b"{\"type\": \"say\", \"title\": \"caf\xe9\"}",
        br#"{"filePath": "src/a.rs", "range": {"startLine": "two"}}"#,
    ];
    for (at, bad) in bad.into_iter().enumerate() {
        let (name, [one, two]) = (format!("t{at}"), clean().map(|step| step.to_string()));
        let (path, bytes) = (World::trace_path(&name), [one.as_bytes(), bad, two.as_bytes(), b""]);
        world.write(&path, bytes.join(&b'\n'));
        assert_eq!(world.verdict(&name, "e2"), "exact: old 4\nold 5", "{name}");
        assert_eq!(each(&world.json(&["show", &name])["problems"], "line"), json!([2]), "{name}");
        assert_has(world.ctl(&["show", &name]).ok(), &format!("{path}:2: "));
        assert_eq!(fs::read(world.dir.join(path)).unwrap(), bytes.join(&b'\n'));
    }
}

#[test]
fn an_unfinished_last_line_is_no_error_and_plays_once_finished() {
    let world = watched();
    let text = format!("{}\n{}\n", line("e1", 2), line("e2", 3));
    world.write(TRACE, &text[..text.len() - 20]);
    let trace = world.json(&["show", "t"]);
    assert_eq!((each(&trace["steps"], "id"), &trace["problems"]), (json!(["e1"]), &json!([])));
    world.write(TRACE, text);
    assert_eq!(world.verdict("t", "e2"), "exact: old 3");
}

#[test]
fn sections_pointers_metadata_and_unknown_things_all_reach_the_reader() {
    let world = watched();
    let mark = |kind: &str, title: &str| json!({"type": kind, "title": title});
    let pointing = with(line("e1", 2), "narration", "[line:2]Here, <line:3>and here</line:3>.");
    world.write(METADATA, r#"{"agent": "from-file", "duration": 5}"#);
    world.write(".debrief/replay/t/summary.md", "# In short\n");
    world.record(
        "t",
        &[
            json!({"sourceKind": "snapshot", "agent": "from-header"}),
            mark("sectionStart", "Outer"),
            mark("sectionStart", "Inner"),
            with(pointing, "mood", "calm"),
            mark("sectionEnd", ""),
            mark("dance", "New in a later release"),
        ],
    );
    let trace = world.json(&["show", "t"]);
    assert_eq!(trace["summary"], "# In short\n");
    assert_eq!(trace["metadata"]["agent"], "from-header");
    assert_eq!(trace["metadata"]["duration"], 5);
    assert_eq!(each(&trace["steps"], "depth"), json!([0, 1, 2, 1, 1]));
    assert_eq!(each(&trace["sections"], "end"), json!([null, 4]));
    assert_eq!(trace["steps"][4]["type"], "dance");
    let step = &trace["steps"][2];
    assert_eq!((&step["line"], &step["extra"]["mood"]), (&json!(4), &json!("calm")));
    assert_eq!(step["text"], "Here, and here.");
    assert_eq!(step["pointers"], json!([{"line": 2, "offset": 0}, {"line": 3, "offset": 6}]));
}
