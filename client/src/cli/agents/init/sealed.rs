//! Files that are wholly Debrief's. The last line of each holds a hash of the rest, which tells any
//! release's copy from one that the user has edited.

use super::file::Unchanged;

pub(super) struct Sealed {
    body: &'static str,
    /// How a comment opens and closes.
    comment: (&'static str, &'static str),
}

impl Sealed {
    pub(super) const SKILL: Self =
        Self { body: include_str!("SKILL.md"), comment: ("<!--", " -->") };

    pub(super) fn script(body: &'static str) -> Self {
        Self { body, comment: ("//", "") }
    }

    pub(super) fn add(&self, text: &str) -> Result<String, Unchanged> {
        let current = self.seal(self.body);
        if text.replace("\r\n", "\n") == current {
            return Ok(text.to_owned());
        }
        self.remove(text).map(|_| current)
    }

    pub(super) fn remove(&self, text: &str) -> Result<String, Unchanged> {
        let text = text.replace("\r\n", "\n");
        let body = text.rsplit_once(&format!("\n{}", self.comment.0)).map_or("", |(body, _)| body);
        if text.is_empty() || self.seal(body).trim_end() == text.trim_end() {
            return Ok(String::new());
        }
        Err(Unchanged::Kept("it has been edited; delete it to have `init` write its own".into()))
    }

    fn seal(&self, body: &str) -> String {
        let (hash, (open, close)) = (&blake3::hash(body.as_bytes()).to_hex()[..12], self.comment);
        format!(
            "{body}\n{open} `debriefctl init` updates this file unless it is edited: {hash}{close}\n"
        )
    }
}
