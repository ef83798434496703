//! The user's settings, read afresh on each use so that an edit by hand needs no restart.

use std::fs;
use std::path::PathBuf;

use debrief_model::error::{self, Error, ErrorKind, Result};
use debrief_proto::daemon::{Setting, SettingList};
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::paths::Canonical;
use debrief_system::platform::{self, Access};
use globset::{Glob, GlobBuilder, GlobSet};
use parking_lot::Mutex;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

/// One setting. Its default, in JSON, also gives its type.
pub(crate) struct Key {
    name: &'static str,
    default: &'static str,
    description: &'static str,
}

pub(crate) const CAPTURE_EXCLUDE: Key = Key {
    name: "capture.exclude",
    default: "[]",
    description: "Globs of sources that are never captured",
};
pub(crate) const GC_KEEP_DAYS: Key = Key {
    name: "gc.keepDays",
    default: "30",
    description: "How many days gc keeps a trace whose file is gone",
};
pub(crate) const REPLAY_ENABLED: Key = Key {
    name: "replay.enabled",
    default: "false",
    description: "Offer chat replay, which reads prompts and agent transcripts",
};
pub(crate) const REPLAY_PERSIST: Key = Key {
    name: "replay.persist",
    default: "true",
    description: "Keep replay forks across restarts",
};
pub(crate) const REVIEW_ASK_FOR_WALKTHROUGH: Key = Key {
    name: "review.askForWalkthrough",
    default: "false",
    description: "At the end of a turn, ask the agent once to explain changes that no step shows",
};
pub(crate) const TURNS_ENABLED: Key = Key {
    name: "turns.enabled",
    default: "true",
    description: "Keep what changes in each of an agent's turns",
};
pub(crate) const TURNS_KEEP_DAYS: Key =
    Key { name: "turns.keepDays", default: "30", description: "How many days a turn is kept" };
pub(crate) const TURNS_MAX_MEGABYTES: Key = Key {
    name: "turns.maxMegabytes",
    default: "500",
    description: "How much disk a repository's turns may take before the oldest go",
};
pub(crate) const TURNS_PROMPTS: Key = Key {
    name: "turns.prompts",
    default: "true",
    description: "Keep the first line of each prompt with its turn",
};
pub(crate) const WATCH_POLL: Key = Key {
    name: "watch.poll",
    default: "false",
    description: "Look for traces at intervals instead of relying on file events",
};
const KEYS: [&Key; 10] = [
    &CAPTURE_EXCLUDE,
    &GC_KEEP_DAYS,
    &REPLAY_ENABLED,
    &REPLAY_PERSIST,
    &REVIEW_ASK_FOR_WALKTHROUGH,
    &TURNS_ENABLED,
    &TURNS_KEEP_DAYS,
    &TURNS_MAX_MEGABYTES,
    &TURNS_PROMPTS,
    &WATCH_POLL,
];

pub(crate) struct Config {
    file: PathBuf,
    editing: Mutex<()>,
    excluded: Mutex<GlobSet>,
}

impl Config {
    pub(crate) fn new(file: PathBuf) -> Self {
        Self { file, editing: Mutex::default(), excluded: Mutex::default() }
    }

    pub(crate) fn value(&self, key: &Key) -> Result<Value> {
        let document = self.load()?;
        let (table, field) = key.place();
        let Some(item) = document.get(table).and_then(|table| table.get(field)) else {
            return Ok(key.default());
        };
        key.checked(key.typed(item.as_value().map_or(Value::Null, to_json)))
            .map_err(|error| error.hint(format!("Correct it in {}.", self.file.display())))
    }

    pub(crate) fn number(&self, key: &Key) -> Result<u32> {
        Ok(self.value(key)?.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(u32::MAX))
    }

    /// Whether a switch is on. One that cannot be read is off.
    pub(crate) fn is_on(&self, key: &Key) -> bool {
        self.value(key).is_ok_and(|value| value == true)
    }

    /// The sources that are never captured. While the file cannot be read, they stay as they were.
    pub(crate) fn excluded(&self) -> GlobSet {
        let mut excluded = self.excluded.lock();
        if let Ok(Value::Array(patterns)) = self.value(&CAPTURE_EXCLUDE) {
            let globs = patterns.iter().filter_map(Value::as_str).flat_map(like_gitignore);
            *excluded = GlobSet::new(globs.collect::<Vec<_>>()).unwrap_or_default();
        }
        excluded.clone()
    }

    /// What the file says that has no effect.
    pub(crate) fn faults(&self) -> Vec<Error> {
        let document = match self.load() {
            Ok(document) => document,
            Err(error) => return vec![error],
        };
        let names = document.iter().flat_map(|(table, item)| match item.as_table_like() {
            Some(fields) => fields.iter().map(|(field, _)| format!("{table}.{field}")).collect(),
            None => vec![toml_edit::Key::new(table).to_string()],
        });
        let fault = |name: String| match Key::named(&name) {
            Ok(key) => self.value(key).err(),
            Err(error) => {
                Some(Error { cause: format!("{}: {}", self.file.display(), error.cause), ..error })
            }
        };
        names.filter_map(fault).collect()
    }

    pub(crate) fn list(&self) -> Result<SettingList> {
        let settings = KEYS.iter().map(|key| self.get(key.name)).collect::<Result<_>>()?;
        Ok(SettingList { file: self.file.display().to_string(), settings })
    }

    pub(crate) fn get(&self, name: &str) -> Result<Setting> {
        let key = Key::named(name)?;
        Ok(Setting {
            key: key.name.to_owned(),
            value: self.value(key)?,
            default: key.default(),
            description: key.description.to_owned(),
        })
    }

    /// Changes one setting, and keeps the rest of the file as it was.
    pub(crate) fn set(&self, name: &str, value: Value) -> Result<Setting> {
        let key = Key::named(name)?;
        let _editing = self.editing.lock();
        let mut document = self.load()?;
        let (table, field) = key.place();
        let section = document.entry(table).or_insert_with(toml_edit::table).as_table_like_mut();
        let section =
            section.ok_or(format!("`{table}` is not a table")).cannot("change", &self.file)?;
        if value.is_null() {
            section.remove(field);
        } else {
            *section.entry(field).or_insert(Item::None) =
                Item::Value(to_toml(&key.checked(key.typed(value))?));
        }
        // A dotfile manager's symlink stays a symlink.
        let file = self.file.canonical().unwrap_or_else(|_| self.file.clone());
        if let Some(folder) = file.parent().filter(|folder| !folder.exists()) {
            platform::create_private_folder(folder).cannot("create", folder)?;
        }
        disk::write(&file, document.to_string().as_bytes(), Access::Private)
            .cannot("write", &file)?;
        self.get(name)
    }

    fn load(&self) -> Result<DocumentMut> {
        let bytes = optional(fs::read(&self.file)).cannot("read", &self.file)?.unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        text.parse().map_err(|cause: toml_edit::TomlError| {
            let at = cause.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(at).filter(|byte| *byte == b'\n').count();
            let cause =
                format!("cannot read {}: line {line}: {}", self.file.display(), cause.message());
            Error::new(ErrorKind::BadInput, cause)
                .hint("Correct the file, or delete it to restore the defaults.")
        })
    }
}

impl Key {
    fn named(name: &str) -> Result<&'static Self> {
        KEYS.into_iter().find(|key| key.name == name).ok_or_else(|| {
            error::unknown(
                "setting",
                name,
                KEYS.map(|key| key.name),
                "`debriefctl config list` shows them all.",
            )
        })
    }

    fn place(&self) -> (&str, &str) {
        self.name.split_once('.').expect("every key is dotted")
    }

    fn default(&self) -> Value {
        self.default.parse().expect("every default is JSON")
    }

    /// Reads a value that is given as text: JSON, or for a list its items between commas.
    fn typed(&self, value: Value) -> Value {
        let Value::String(text) = &value else {
            return value;
        };
        match text.parse::<Value>() {
            Ok(parsed) if parsed.is_array() || !self.default().is_array() => parsed,
            _ if self.default().is_array() => {
                // The comma in `*.{pem,key}` is part of the glob.
                let mut depth = 0;
                let items = text.split(|letter| {
                    depth += i32::from(letter == '{') - i32::from(letter == '}');
                    letter == ',' && depth == 0
                });
                items.map(str::trim).filter(|item| !item.is_empty()).collect()
            }
            _ => value,
        }
    }

    fn checked(&self, value: Value) -> Result<Value> {
        let is_glob = |item: &Value| item.as_str().is_some_and(|glob| Glob::new(glob).is_ok());
        let (fits, expected) = match self.default() {
            Value::Bool(_) => (value.is_boolean(), "true or false"),
            Value::Number(_) => {
                (value.as_i64().is_some_and(|number| number >= 0), "a whole number")
            }
            _ => {
                (value.as_array().is_some_and(|items| items.iter().all(is_glob)), "a list of globs")
            }
        };
        if fits {
            return Ok(value);
        }
        Err(Error::new(
            ErrorKind::BadInput,
            format!("`{}` must be {expected}, not {value}", self.name),
        ))
    }
}

/// A pattern with no `/` in it matches at any depth, and one that matches a folder covers it all.
fn like_gitignore(pattern: &str) -> impl Iterator<Item = Glob> {
    let pattern = pattern.trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "**/" };
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    let globs = ["", "/**"].map(|inside| {
        GlobBuilder::new(&format!("{depth}{pattern}{inside}")).literal_separator(true).build()
    });
    globs.into_iter().flatten()
}

fn to_json(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::Boolean(switch) => (*switch.value()).into(),
        toml_edit::Value::Integer(number) => (*number.value()).into(),
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Array(items) => items.iter().map(to_json).collect(),
        other => other.to_string().trim().into(),
    }
}

fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(switch) => (*switch).into(),
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        number => number.as_i64().unwrap_or_default().into(),
    }
}
