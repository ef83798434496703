//! A file's name as git has it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::path::RelPath;
use crate::trace::layout::DEBRIEF;

/// The bytes of a path from the root of a work tree. They need not be UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilePath(Arc<[u8]>);

impl FilePath {
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().into())
    }

    /// Reads a name as it is displayed.
    pub fn parse(shown: &str) -> Self {
        let quoted = shown.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        Self::new(quoted.and_then(unescape).unwrap_or_else(|| shown.into()))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The name by which a trace knows it, in the workspace at `prefix`.
    pub fn in_workspace(&self, prefix: &str) -> Option<RelPath> {
        let below = str::from_utf8(&self.0).ok()?.strip_prefix(prefix)?;
        RelPath::parse(below).filter(|path| path.as_str() == below)
    }

    pub fn file_name(&self) -> &[u8] {
        self.0.rsplit(|byte| *byte == b'/').next().unwrap_or_default()
    }

    /// Whether this is `folder`, or inside it. The empty name is the root's.
    pub fn is_within(&self, folder: &Self) -> bool {
        let folder = folder.0.strip_suffix(b"/").unwrap_or(&folder.0);
        let is_below = |rest: &[u8]| folder.is_empty() || matches!(rest, [] | [b'/', ..]);
        self.0.strip_prefix(folder).is_some_and(is_below)
    }

    /// Whether this name of left-out files covers another: `a/` is all below `a`, and `a/*` is
    /// the files directly in it.
    pub fn stands_for(&self, path: &Self) -> bool {
        let covers = match self.0.strip_suffix(b"*") {
            Some(folder) => path.0.strip_prefix(folder).is_some_and(|name| !name.contains(&b'/')),
            None => path.0.starts_with(&self.0),
        };
        covers && path != self
    }

    /// Whether it is a trace, or another file in a `.debrief/`.
    pub fn is_debriefs(&self) -> bool {
        self.0.split(|byte| *byte == b'/').any(|part| part == DEBRIEF.as_bytes())
    }

    /// The name after `prefix`, as git writes it under `core.quotePath=false`.
    pub fn quoted(&self, prefix: &str) -> String {
        let is_special = |letter: char| letter.is_control() || matches!(letter, '"' | '\\');
        let octal = |bytes: &[u8]| bytes.iter().map(|it| format!("\\{it:03o}")).collect::<String>();
        let mut name = String::new();
        for chunk in self.0.utf8_chunks() {
            for letter in chunk.valid().chars() {
                if is_special(letter) {
                    name += &octal(letter.to_string().as_bytes());
                } else {
                    name.push(letter);
                }
            }
            name += &octal(chunk.invalid());
        }
        if name.contains('\\') { format!("\"{prefix}{name}\"") } else { format!("{prefix}{name}") }
    }
}

fn unescape(quoted: &str) -> Option<Vec<u8>> {
    let mut parts = quoted.split('\\');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        let (digits, rest) = part.split_at_checked(3)?;
        bytes.push(u8::from_str_radix(digits, 8).ok()?);
        bytes.extend(rest.bytes());
    }
    (bytes.len() < quoted.len()).then_some(bytes)
}

/// The name itself if it is UTF-8 with no control character, and otherwise quoted.
impl fmt::Display for FilePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |name: &&str| !name.starts_with('"') && !name.contains(char::is_control);
        match str::from_utf8(&self.0).ok().filter(is_plain) {
            Some(plain) => formatter.write_str(plain),
            None => formatter.write_str(&self.quoted("")),
        }
    }
}

impl fmt::Debug for FilePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for FilePath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for FilePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let path = Self::parse(&String::deserialize(deserializer)?);
        let mut parts = path.0.split(|byte| *byte == b'/');
        if path.0.starts_with(b"/") || parts.any(|part| part == b"..") {
            return Err(de::Error::custom(format!("{path} is not inside the work tree")));
        }
        Ok(path)
    }
}
