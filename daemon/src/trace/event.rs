//! One event of a trace, and the key by which it keeps its text.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use debrief_proto::resolve::Range;
use debrief_proto::trace::Risk;
use serde_json::value::RawValue;

use super::Span;
use super::fields::Fields;
use crate::bind::Hand;
use crate::digest::Key;
use crate::path::RelPath;
use crate::text::Text;

const KNOWN: [&str; 8] =
    ["id", "type", "title", "narration", "filePath", "range", "comment", "risks"];

#[derive(Debug)]
pub(crate) struct Event {
    /// Its position, from 1.
    pub(crate) index: usize,
    pub(crate) line: usize,
    pub(crate) span: Span,
    pub(crate) id: String,
    pub(crate) kind: String,
    pub(crate) title: String,
    pub(crate) narration: String,
    /// The source on show; for a diff step, its right side.
    pub(crate) shows: Option<Reference>,
    /// The left side of a diff step.
    pub(crate) left: Option<Reference>,
    pub(crate) range: Option<Range>,
    pub(crate) comment: Option<String>,
    pub(crate) risks: Vec<Risk>,
    pub(crate) extra: Vec<(String, Box<RawValue>)>,
    /// Why it cannot be played as its author meant.
    pub(crate) fault: Option<String>,
    /// Its type, sources and range.
    pub(crate) anchor: Key,
    /// Its anchor and words.
    pub(super) base: Key,
    /// Its anchor, its words, and how many equal steps come before it.
    pub(crate) key: Key,
    /// The key that it will have if the workspace moves away from its absolute paths.
    pub(crate) alias: Option<Key>,
    /// Its key and all the keys before it.
    pub(crate) chain: Key,
}

/// A version of a source, as a step names it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reference {
    pub(crate) target: Target,
    /// `None` if it is outside the workspace.
    pub(crate) path: Option<RelPath>,
    written: String,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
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
        root: &Path,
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
    pub(crate) fn embedded(&self) -> Option<Arc<Text>> {
        let (_, metadata) = self.extra.iter().find(|(name, _)| name == "metadata")?;
        serde_json::from_str::<Fields<'_>>(metadata.get()).ok()?.text("contents").map(Text::new)
    }

    /// Whether it only opens or closes a section, with nothing for a reader to stop at.
    pub(crate) fn is_bare_mark(&self) -> bool {
        ["sectionStart", "sectionEnd"].contains(&&*self.kind)
            && self.narration.trim().is_empty()
            && self.risks.is_empty()
            && self.shows.is_none()
    }

    pub(crate) fn is_worded(&self) -> bool {
        !(self.title.trim().is_empty() && self.narration.trim().is_empty())
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.left.iter().chain(&self.shows)
    }

    /// Its files: a diff's left side, then the one on show.
    pub(crate) fn sides(&self) -> impl Iterator<Item = (Hand, &Reference)> {
        let left = self.left.iter().map(|left| (Hand::Left, left));
        left.chain(self.shows.iter().map(|shown| (Hand::Shown, shown)))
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
    pub(crate) fn parse(written: &str, root: &Path) -> Self {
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

    fn new(target: Target, written: &str, root: &Path) -> Self {
        Self { target, path: RelPath::parse_in(root, written), written: written.to_owned() }
    }

    /// The normal form of its path; as written, if that is outside the workspace.
    pub(crate) fn name(&self) -> &str {
        self.path.as_ref().map_or(&self.written, RelPath::as_str)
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
