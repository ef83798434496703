//! Reading the JSON and the text of formats that promise nothing.

use debrief_model::error::{Error, ErrorKind, Result};
use serde_json::Value;

/// Leaves room for what a fork file and a reply wrap around a message, within a parser's 128.
const DEPTH_LIMIT: usize = 100;

/// The start of a text, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 120;
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let start: String = characters.by_ref().skip(1).take(LENGTH).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// What stands between `<tag>` and `</tag>`.
pub(crate) fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

pub(crate) trait Loose {
    /// The string, or an empty one.
    fn text(&self) -> &str;
    /// The list, or an empty one.
    fn items(&self) -> &[Value];
    /// The string, unless it is empty.
    fn name(&self) -> Option<String>;
    /// Moves out what a JSON pointer names; null if there is no such thing.
    fn pluck(&mut self, pointer: &str) -> Value;
    /// A list's items, nothing for null, and anything else alone.
    fn into_items(self) -> Vec<Value>;
}

impl Loose for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn name(&self) -> Option<String> {
        // Names are logged and listed, so a file must not be able to make them any length.
        Some(self.text().chars().take(256).collect::<String>()).filter(|name| !name.is_empty())
    }

    fn pluck(&mut self, pointer: &str) -> Value {
        self.pointer_mut(pointer).map(Value::take).unwrap_or_default()
    }

    fn into_items(self) -> Vec<Value> {
        match self {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            other => vec![other],
        }
    }
}

/// About how long a value is as JSON. One that is nested too deeply to be stored is refused.
pub(crate) fn weigh(value: &Value) -> Result<u64> {
    fn within(value: &Value, depth: usize) -> Option<u64> {
        let inner = |value| within(value, depth.checked_sub(1)?);
        match value {
            Value::String(text) => Some(text.len() as u64),
            Value::Array(items) => items.iter().map(|item| Some(1 + inner(item)?)).sum(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| Some(key.len() as u64 + 4 + inner(value)?)).sum()
            }
            _ => Some(1),
        }
    }
    within(value, DEPTH_LIMIT).ok_or_else(|| {
        let cause = format!("its JSON is nested past the limit of {DEPTH_LIMIT} levels");
        Error::new(ErrorKind::TooLarge, cause)
    })
}
