//! opencode's database and exports. `tests/agents` checks those of the real program.

use rusqlite::{Connection, params};
use serde_json::json;

use super::*;

const TABLES: &str = "PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, directory, parent_id, revert, time_updated);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, data);";

fn message(id: &str, mut info: Value, parts: Value) -> Value {
    info["id"] = id.into();
    json!({"info": info, "parts": parts})
}

fn says(id: &str, role: &str, text: &str) -> Value {
    message(id, json!({"role": role}), json!([{"type": "text", "text": text}]))
}

fn add(database: &Connection, session: &str, id: &str, role: &str, text: &str) {
    let (info, part) = (json!({"role": role}), json!({"type": "text", "text": text}));
    let add = "INSERT INTO message VALUES (?1, ?2, 0, ?3)";
    database.execute(add, params![id, session, info.to_string()]).unwrap();
    database.execute("INSERT INTO part VALUES (?1, ?1, ?2)", [id, &part.to_string()]).unwrap();
}

#[test]
fn a_summary_comes_before_the_tail_that_it_kept_and_an_undone_turn_is_rewound() {
    let world = opted_in();
    let cleared =
        json!({"status": "completed", "input": {}, "output": "x", "time": {"compacted": 1}});
    let summary = json!({"role": "assistant", "summary": true, "finish": "stop", "parentID": "m5"});
    let messages = [
        says("m1", "user", "One"),
        says("m2", "assistant", "First"),
        says("m3", "user", "Two"),
        message(
            "m4",
            json!({"role": "assistant"}),
            json!([{"type": "tool", "tool": "read", "callID": "c", "state": cleared}]),
        ),
        message(
            "m5",
            json!({"role": "user"}),
            json!([{"type": "compaction", "tail_start_id": "m3"}]),
        ),
        message("m6", summary, json!([{"type": "text", "text": "So far"}])),
        says("m7", "user", "Three"),
        says("m8", "user", "Undone"),
    ];
    let export =
        json!({"info": {"id": "ses_1", "revert": {"messageID": "m8"}}, "messages": messages});
    for file in [format!("{export}"), format!("{export:#}")] {
        let expected = [
            "history: What did we do so far?",
            "history: So far",
            "user: Two",
            "assistant read():",
            "tool read(): [Old tool result content cleared]",
            "user: Three",
        ];
        assert_eq!(bubbles(&open(&world, file)), expected);
        assert_eq!(turns(&world), ["One", "Two", "Three", "-Undone"]);
    }
}

#[test]
fn a_session_is_found_or_named_in_a_database_that_is_in_use() {
    let world = opted_in();
    let file = world.home().join(".local/share/opencode/opencode.db");
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    let database = Connection::open(&file).unwrap();
    database.execute_batch(TABLES).unwrap();
    let here = world.dir.to_str().unwrap();
    let sessions =
        [("own", here, None), ("other", "/elsewhere", None), ("child", here, Some("own"))];
    for ((id, folder, parent), time) in sessions.into_iter().zip(1..) {
        let insert = "INSERT INTO session VALUES (?1, ?2, ?3, NULL, ?4)";
        database.execute(insert, params![id, folder, parent, time]).unwrap();
        add(&database, id, id, "user", id);
    }
    let named = |end: &str| world.ctl(&["replay", "open", &format!("{}{end}", file.display())]);
    assert!(named("").ok().contains("│ other") && named("#child").ok().contains("│ child"));
    assert!(named("#absent").fails(1).contains("no such session"));
    let own = world.json(&["replay", "open"]);
    assert_eq!(bubbles(&own), ["user: own"]);

    assert_eq!(world.json(&["replay", "show", id(&own)])["stale"], false);
    add(&database, "own", "reply", "assistant", "Done");
    assert_eq!(world.json(&["replay", "show", id(&own)])["stale"], true);
}

#[test]
fn another_database_is_refused_without_running_its_views() {
    let world = opted_in();
    let endless = "CREATE VIEW session AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n)
        SELECT i id, i directory, i parent_id, i time_updated FROM n; CREATE TABLE message (session_id)";
    Connection::open(world.dir.join("chat")).unwrap().execute_batch(endless).unwrap();
    assert!(world.ctl(&["replay", "open", "chat"]).fails(1).contains("as opencode's database"));
}
