//! One event of a trace, and the key by which it keeps its text.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::fields::Fields;
use super::{Span, narration};
use crate::digest::Key;
use crate::path::{RelPath, Root};
use crate::text::{Range, Text};
use crate::words;

const KNOWN: [&str; 8] =
    ["id", "type", "title", "narration", "filePath", "range", "comment", "risks"];

/// How many characters of a narration may stand in for a title.
const LABEL_WIDTH: usize = 60;

#[derive(Debug)]
pub struct Event {
    /// Its position, from 1.
    pub index: usize,
    pub line: usize,
    pub span: Span,
    pub id: String,
    pub kind: String,
    pub title: String,
    pub narration: String,
    /// The source on show; for a diff step, its right side.
    pub shows: Option<Reference>,
    /// The left side of a diff step.
    pub left: Option<Reference>,
    pub range: Option<Range>,
    pub comment: Option<String>,
    pub risks: Vec<Risk>,
    pub extra: Vec<(String, Box<RawValue>)>,
    /// Why it cannot be played as its author meant.
    pub fault: Option<String>,
    /// Its type, sources and range.
    pub anchor: Key,
    /// Its anchor and words.
    pub(super) base: Key,
    /// Its anchor, its words, and how many equal steps come before it.
    pub key: Key,
    /// The key that it will have if the workspace moves away from its absolute paths.
    pub alias: Option<Key>,
    /// Its key and all the keys before it.
    pub chain: Key,
}

/// Something that a step's author flagged.
#[derive(Debug, Clone, PartialEq)]
pub struct Risk {
    pub category: String,
    pub label: String,
}

/// Which file of a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SideRole {
    /// The one on show; for a diff step, its right side.
    Shown,
    Left,
}

/// A version of a source, as a step names it.
#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    pub target: Target,
    /// `None` if it is outside the workspace.
    pub path: Option<RelPath>,
    written: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Workspace,
    Snapshot,
    Revision(String),
}

impl Event {
    pub(super) fn is_one(fields: &Fields<'_>) -> bool {
        ["type", "title", "narration", "filePath"].iter().any(|name| fields.raw(name).is_some())
            || fields.object("metadata").is_some_and(|metadata| metadata.raw("diffRef").is_some())
    }

    pub(super) fn read(
        fields: &Fields<'_>,
        root: Root<'_>,
        index: usize,
        line: usize,
        span: Span,
    ) -> Self {
        let file = fields
            .filled("filePath")
            .map(|written| Reference::new(Target::Workspace, &written, root));
        let (range, bad_range) = read_range(fields);
        let sides = fields
            .object("metadata")
            .and_then(|metadata| metadata.object("diffRef"))
            .unwrap_or_default();
        let side = |name| sides.filled(name).map(|written| Reference::parse(&written, root));
        let kind = fields.filled("type").unwrap_or_else(|| {
            match (side("left"), &file, range) {
                (Some(_), ..) => "showDiff",
                (_, Some(_), Some(_)) => "highlightRange",
                (_, Some(_), None) => "openFile",
                (_, None, _) => "say",
            }
            .to_owned()
        });
        let (left, shows) =
            if kind == "showDiff" { (side("left"), side("right").or(file)) } else { (None, file) };
        let fault = bad_range.or_else(|| match kind.as_str() {
            "showDiff" if left.is_none() || shows.is_none() => {
                Some("it needs `left` and `right` in `metadata.diffRef`".into())
            }
            "highlightRange" | "openFile" if shows.is_none() => Some("it has no `filePath`".into()),
            "highlightRange" if range.is_none() => Some("it has no `range`".into()),
            _ => None,
        });
        let mut event = Self {
            index,
            line,
            span,
            id: fields.filled("id").unwrap_or_else(|| format!("@{index}")),
            title: fields.text("title").unwrap_or_default(),
            narration: fields.text("narration").unwrap_or_default(),
            left: left.filter(|_| shows.is_some()),
            comment: fields.filled("comment"),
            risks: fields.items("risks").into_iter().filter_map(read_risk).collect(),
            extra: fields.others(&KNOWN),
            kind,
            shows,
            range,
            fault,
            anchor: Key::MIN,
            base: Key::MIN,
            key: Key::MIN,
            alias: None,
            chain: Key::MIN,
        };
        event.anchor = event.anchor_by(Reference::name);
        event.base = event.with_words(event.anchor);
        event
    }

    /// Completes the keys, given how many equal steps and which other keys come before.
    pub(super) fn number(&mut self, repeat: u32, earlier: Option<Key>) {
        let numbered = |base: Key| match repeat {
            0 => base,
            _ => Key::of_parts(&[base.bytes(), &repeat.to_le_bytes()]),
        };
        self.key = numbered(self.base);
        self.chain = Key::of_parts(&[earlier.unwrap_or(Key::MIN).bytes(), self.key.bytes()]);
        if self.references().any(Reference::is_absolute) {
            let moved =
                self.anchor_by(|side| if side.is_absolute() { &side.written } else { side.name() });
            self.alias = Some(numbered(self.with_words(moved))).filter(|alias| *alias != self.key);
        }
    }

    /// The whole file, which a step that was imported from a tour may carry.
    pub fn embedded(&self) -> Option<Arc<Text>> {
        let (_, metadata) = self.extra.iter().find(|(name, _)| name == "metadata")?;
        serde_json::from_str::<Fields<'_>>(metadata.get()).ok()?.text("contents").map(Text::new)
    }

    /// Whether a reader stops here. A section's marks are only headings, unless they say something.
    pub fn is_stop(&self, has_comment: bool) -> bool {
        !["sectionStart", "sectionEnd"].contains(&&*self.kind)
            || has_comment
            || !self.risks.is_empty()
            || self.shows.is_some()
            || !narration::split(&self.narration).0.trim().is_empty()
    }

    /// Its title on one line, or what stands in for one. `range` is the lines that it shows.
    pub fn label(&self, range: Option<Range>) -> String {
        if !self.title.trim().is_empty() {
            return self.title.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        if let Some(reference) = &self.shows {
            return words::place(reference.name(), range);
        }
        let text = narration::split(&self.narration).0;
        let mut words = text.trim().lines().next().unwrap_or_default().split_whitespace();
        let mut label = words::clipped(words.next().unwrap_or(&self.id), LABEL_WIDTH);
        for word in words {
            if label.chars().count() + 1 + word.chars().count() > LABEL_WIDTH {
                break;
            }
            label.extend([" ", word]);
        }
        label
    }

    /// The numbers that its narration's pointers have, sorted and each once.
    pub fn pointed_lines(&self) -> Vec<u32> {
        let pointers = narration::split(&self.narration).1;
        BTreeSet::from_iter(pointers.iter().map(|pointer| pointer.line)).into_iter().collect()
    }

    pub fn is_worded(&self) -> bool {
        !(self.title.trim().is_empty() && self.narration.trim().is_empty())
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.left.iter().chain(&self.shows)
    }

    /// Its files: a diff's left side, then the one on show.
    pub fn sides(&self) -> impl Iterator<Item = (SideRole, &Reference)> {
        let left = self.left.iter().map(|left| (SideRole::Left, left));
        left.chain(self.shows.iter().map(|shown| (SideRole::Shown, shown)))
    }

    pub fn side(&self, role: SideRole) -> Option<&Reference> {
        match role {
            SideRole::Shown => self.shows.as_ref(),
            SideRole::Left => self.left.as_ref(),
        }
    }

    /// Its key, and the one that it will have if the workspace moves.
    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        [self.key].into_iter().chain(self.alias)
    }

    fn anchor_by(&self, name: impl Fn(&Reference) -> &str) -> Key {
        let side = |side: &Option<Reference>| {
            side.as_ref().map(|side| format!("{}{}", side.target, name(side)))
        };
        let range = self
            .range
            .map(|at| format!("{}:{}-{}:{}", at.start_line, at.start_col, at.end_line, at.end_col));
        let [left, shows, range] =
            [side(&self.left), side(&self.shows), range].map(Option::unwrap_or_default);
        Key::of_parts(&[&self.kind, &left, &shows, &range].map(|part| part.as_bytes()))
    }

    fn with_words(&self, anchor: Key) -> Key {
        Key::of_parts(&[anchor.bytes(), self.title.as_bytes(), self.narration.as_bytes()])
    }
}

impl Reference {
    /// Reads `git:<rev>:<path>`, `snapshot:<path>`, `workspace:<path>` or a bare path.
    pub fn parse(written: &str, root: Root<'_>) -> Self {
        if let Some((revision, path)) =
            written.strip_prefix("git:").and_then(|rest| rest.split_once(':'))
        {
            return Self::new(Target::Revision(revision.to_owned()), path, root);
        }
        match written.split_once(':') {
            Some(("snapshot", path)) => Self::new(Target::Snapshot, path, root),
            Some(("workspace", path)) => Self::new(Target::Workspace, path, root),
            _ => Self::new(Target::Workspace, written, root),
        }
    }

    /// A working file whose path has been read already.
    pub(crate) fn working_file(path: Option<RelPath>, written: &str) -> Self {
        Self { target: Target::Workspace, path, written: written.to_owned() }
    }

    /// The same version of a file that has been followed to `path`, if it has.
    pub(crate) fn renamed(&self, path: Option<&RelPath>) -> Self {
        let path = self.path.as_ref().map(|own| path.unwrap_or(own).clone());
        Self { target: self.target.clone(), path, written: self.written.clone() }
    }

    fn new(target: Target, written: &str, root: Root<'_>) -> Self {
        Self { target, path: root.parse(written), written: written.to_owned() }
    }

    /// The normal form of its path; as written, if that is outside the workspace.
    pub fn name(&self) -> &str {
        self.path.as_ref().map_or(&self.written, RelPath::as_str)
    }

    pub fn is_revision(&self) -> bool {
        matches!(self.target, Target::Revision(_))
    }

    fn is_absolute(&self) -> bool {
        self.written.starts_with('/')
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Workspace => formatter.write_str("workspace:"),
            Self::Snapshot => formatter.write_str("snapshot:"),
            Self::Revision(revision) => write!(formatter, "git:{revision}:"),
        }
    }
}

/// Gives the range if it has line numbers at all, and what is wrong with it.
fn read_range(event: &Fields<'_>) -> (Option<Range>, Option<String>) {
    if event.raw("range").is_none() {
        return (None, None);
    }
    let read = || {
        let fields = event
            .object("range")
            .ok_or("`range` is not an object with `startLine` and `endLine`")?;
        let start_line = fields.number("startLine")?.ok_or("`range` has no `startLine`")?;
        let column = |name| fields.number(name).ok().flatten().unwrap_or(0);
        let end_line = fields.number("endLine")?.unwrap_or(start_line);
        Ok(Range { start_line, start_col: column("startCol"), end_line, end_col: column("endCol") })
    };
    match read() {
        Ok(range) if range.start_line == 0 => {
            (Some(range), Some("`startLine` is 0, and lines count from 1".into()))
        }
        Ok(range) if range.end_line < range.start_line => {
            (Some(range), Some("`endLine` is before `startLine`".into()))
        }
        Ok(range) => (Some(range), None),
        Err(fault) => (None, Some(fault)),
    }
}

fn read_risk(item: &RawValue) -> Option<Risk> {
    if let Ok(label) = serde_json::from_str(item.get()) {
        return Some(Risk { category: String::new(), label });
    }
    let fields: Fields<'_> = serde_json::from_str(item.get()).ok()?;
    Some(Risk {
        category: fields.text("category").unwrap_or_default(),
        label: fields.text("label").unwrap_or_default(),
    })
}
