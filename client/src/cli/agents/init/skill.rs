//! The authoring skill. Its last line holds a hash of the rest, which tells any release's copy from
//! one that the user has edited.

use super::file::{Edited, Unchanged};

const SKILL: &str = include_str!("SKILL.md");

pub(super) fn add(text: &str) -> Edited {
    let current = with_checksum(SKILL);
    if text.replace("\r\n", "\n") == current {
        return Ok(text.to_owned());
    }
    remove(text).map(|_| current)
}

pub(super) fn remove(text: &str) -> Edited {
    let text = text.replace("\r\n", "\n");
    let body = text.rsplit_once("\n<!--").map_or("", |(body, _)| body);
    if text.is_empty() || with_checksum(body).trim_end() == text.trim_end() {
        return Ok(String::new());
    }
    Err(Unchanged::Kept("it has been edited; delete it to have `init` write its own".into()))
}

fn with_checksum(body: &str) -> String {
    let hash = &blake3::hash(body.as_bytes()).to_hex()[..12];
    format!("{body}\n<!-- `debriefctl init` updates this file unless it is edited: {hash} -->\n")
}
