//! opencode keeps all its sessions in one SQLite file. A session there is named `FILE#ID`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_system::paths::Canonical;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde_json::{Value, json};

use crate::read::input::Input;
use crate::read::nothing;

const MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// A session is held whole.
const SESSION_LIMIT: usize = 256 << 20;

/// A session of the user's own, with at least one message.
pub(crate) struct Listed {
    pub(crate) path: PathBuf,
    pub(crate) id: String,
    pub(crate) folder: String,
    pub(crate) updated: SystemTime,
}

/// The database and the session's id, if a path is such a name.
pub(crate) fn split(path: &Path) -> Option<(&Path, &str)> {
    let (file, id) = path.to_str()?.rsplit_once('#')?;
    (!path.exists() && is_database(Path::new(file))).then_some((Path::new(file), id))
}

pub(crate) fn join(file: &Path, id: &str) -> PathBuf {
    format!("{}#{id}", file.display()).into()
}

pub(crate) fn is_database(file: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let opened = file.canonical().ok().and_then(|file| crate::read::open(&file).ok());
    opened.is_some_and(|mut file| file.read_exact(&mut start).is_ok() && start == *MAGIC)
}

/// The latest first.
pub(crate) fn sessions(file: &Path) -> Result<Vec<Listed>> {
    let list = |database: Connection| {
        let mut query = database.prepare(
            "SELECT id, directory, time_updated FROM session
             WHERE parent_id IS NULL AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
             ORDER BY time_updated DESC",
        )?;
        let rows = query.query_map([], |row| {
            let (id, updated): (String, i64) = (row.get(0)?, row.get(2)?);
            let updated = SystemTime::UNIX_EPOCH + Duration::from_millis(updated.unsigned_abs());
            Ok(Listed { path: join(file, &id), id, folder: row.get(1)?, updated })
        })?;
        rows.collect()
    };
    open(file).and_then(list).map_err(unreadable)
}

/// The session as `opencode export` would print it, without the bulk that no model is sent.
pub(in crate::read) fn export(file: &Path, id: &str, input: &Input) -> Result<Value> {
    let mut database = open(file).map_err(unreadable)?;
    let database = database.transaction().map_err(unreadable)?;
    let about = "SELECT directory, parent_id, revert FROM session WHERE id = ?1";
    let about = database.query_row(about, [id], |row| row.try_into()).optional();
    let (folder, parent, revert): (String, Option<String>, Option<String>) =
        about.map_err(unreadable)?.ok_or_else(|| nothing("there is no such session"))?;
    let mut query = database
        .prepare(
            "SELECT message.id, json_remove(message.data, '$.summary.diffs'),
                json_remove(part.data, '$.url', '$.state.attachments', '$.state.metadata.diff',
                    '$.state.metadata.filediff', '$.state.metadata.files', '$.state.metadata.diagnostics')
             FROM message LEFT JOIN part ON part.message_id = message.id
             WHERE message.session_id = ?1 ORDER BY message.time_created, message.id, part.id",
        )
        .map_err(unreadable)?;
    let parse = |text: &str| input.parse(text.as_bytes()).map_err(unreadable);
    let (mut messages, mut size) = (Vec::<(String, Value, Vec<Value>)>::new(), 0);
    for row in query.query_map([id], |row| row.try_into()).map_err(unreadable)? {
        let (id, info, part): (String, String, Option<String>) = row.map_err(unreadable)?;
        if messages.last().is_none_or(|(last, ..)| *last != id) {
            size += info.len();
            messages.push((id, parse(&info)?, Vec::new()));
        }
        if let Some((part, (.., parts))) = part.zip(messages.last_mut()) {
            size += part.len();
            parts.push(parse(&part)?);
        }
        if size > SESSION_LIMIT {
            let cause = "it is past the limit of 256 MiB for a session of opencode";
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
    }
    let messages = messages.into_iter().map(|(id, mut info, parts)| {
        info.as_object_mut().map(|info| info.insert("id".to_owned(), id.into()));
        Value::from_iter([("info", info), ("parts", parts.into())])
    });
    let revert = revert.as_deref().map(parse).transpose()?;
    let info = json!({"id": id, "directory": folder, "parentID": parent, "revert": revert});
    Ok(Value::from_iter([("info", info), ("messages", messages.collect())]))
}

fn open(file: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // A view in a stranger's file could compute for ever.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    Ok(database)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadInput, format!("it cannot be read as opencode's database: {cause}"))
}
