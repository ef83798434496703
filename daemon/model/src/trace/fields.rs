//! A JSON object's fields, read as leniently as agents write them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// A field that is `null` counts as absent.
#[derive(Deserialize, Default)]
pub struct Fields<'a>(#[serde(borrow)] BTreeMap<Cow<'a, str>, &'a RawValue>);

impl<'a> Fields<'a> {
    /// Whether the field is there, even as `null`.
    pub fn names(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.get()).filter(|value| *value != "null")
    }

    /// A string's text, or any other value as written.
    pub fn text(&self, name: &str) -> Option<String> {
        self.raw(name).map(|raw| serde_json::from_str(raw).unwrap_or_else(|_| raw.to_owned()))
    }

    /// A text that is not blank.
    pub(crate) fn filled(&self, name: &str) -> Option<String> {
        self.text(name).filter(|text| !text.trim().is_empty())
    }

    /// A whole number, in quotes or not.
    pub fn number(&self, name: &str) -> Result<Option<u32>, String> {
        let Some(text) = self.filled(name) else {
            return Ok(None);
        };
        let whole = text
            .trim()
            .parse::<f64>()
            .ok()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0);
        let shown = || text.chars().take(40).collect::<String>();
        whole
            .map(|number| Some(number as u32))
            .ok_or_else(|| format!("`{name}` is {}, not a whole number", shown()))
    }

    pub fn object(&self, name: &str) -> Option<Self> {
        serde_json::from_str(self.raw(name)?).ok()
    }

    pub fn items(&self, name: &str) -> Vec<&'a RawValue> {
        self.raw(name).and_then(|raw| serde_json::from_str(raw).ok()).unwrap_or_default()
    }

    /// The fields that are not `known`.
    pub fn others(&self, known: &[&str]) -> Vec<(String, Box<RawValue>)> {
        let others = self
            .0
            .iter()
            .filter(|(name, value)| !known.contains(&name.as_ref()) && value.get() != "null");
        others.map(|(name, value)| (name.to_string(), (*value).to_owned())).collect()
    }
}
