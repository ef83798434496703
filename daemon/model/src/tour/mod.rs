//! From a CodeTour file's bytes to its steps.

pub mod pattern;
mod placement;

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::value::RawValue;

use crate::digest::Key;
use crate::text::Range;
use crate::trace::{Fields, StepKeys};
pub use placement::{Found, Placement};

/// A title such as `2 - Routing` implies the step marker `CT2`.
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^#?0*([1-9][0-9]*)\s+-").expect("the pattern is constant"));

#[derive(Debug)]
pub struct Tour {
    pub title: String,
    pub description: String,
    /// Its `ref`.
    pub revision: Option<String>,
    /// Whether the IntelliJ plugin wrote it, which names a file without its folder.
    pub has_bare_names: bool,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Step {
    pub title: String,
    pub description: String,
    pub file: Option<String>,
    /// The whole text of its file, if the tour carries that.
    pub contents: Option<String>,
    pub anchor: Anchor,
    pub directory: Option<String>,
    pub uri: Option<String>,
    pub has_commands: bool,
    pub keys: StepKeys,
}

/// Where in its file a step is.
#[derive(Debug)]
pub enum Anchor {
    Lines(Range),
    /// A JavaScript regular expression.
    Pattern(String),
    /// A word in the code, such as `CT2.1`.
    Marker(String),
    WholeFile,
}

impl Tour {
    /// A failure says what is wrong, and where.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let fields: Fields<'_> = serde_json::from_str(&text)
            .map_err(|cause| format!("it is not a JSON object: {cause}"))?;
        let items: Vec<&RawValue> =
            (fields.raw("steps").and_then(|raw| serde_json::from_str(raw).ok()))
                .ok_or("it has no `steps` list")?;
        if items.len() > crate::trace::STEP_LIMIT {
            return Err("it is past the limit of 100,000 steps".to_owned());
        }
        let title = fields.text("title").unwrap_or_default();
        let implied = || Some(format!("CT{}", &NUMBERED.captures(&title)?[1]));
        let marker = fields.filled("stepMarker").or_else(implied);
        let mut repeats = HashMap::new();
        let steps = (1..).zip(items).map(|(number, item)| {
            let marker = marker.as_ref().map(|prefix| format!("{prefix}.{number}"));
            let mut step =
                Step::read(item, marker).map_err(|cause| format!("step {number}: {cause}"))?;
            let earlier: &mut u32 = repeats.entry(step.keys.key).or_default();
            step.keys.key = Key::of_parts(&[step.keys.key.bytes(), &earlier.to_le_bytes()]);
            *earlier += 1;
            Ok(step)
        });
        Ok(Self {
            steps: steps.collect::<Result<_, String>>()?,
            description: fields.text("description").unwrap_or_default(),
            revision: fields.filled("ref").map(|revision| revision.trim().to_owned()),
            has_bare_names: fields.raw("tourFile").is_some(),
            title,
        })
    }
}

impl Step {
    fn read(item: &RawValue, marker: Option<String>) -> Result<Self, String> {
        let fields: Fields<'_> =
            serde_json::from_str(item.get()).map_err(|_| "it is not an object")?;
        let anchor = match (lines(&fields)?, fields.filled("pattern"), marker) {
            (Some(range), ..) => Anchor::Lines(range),
            (None, Some(pattern), _) => Anchor::Pattern(pattern),
            (None, None, Some(marker)) => Anchor::Marker(marker),
            (None, None, None) => Anchor::WholeFile,
        };
        let written = fields.text("description").unwrap_or_default().replace("\r\n", "\n");
        let (title, description) = words(fields.filled("title"), written.trim());
        let file = fields.filled("file");
        let place = match &anchor {
            Anchor::Lines(range) => format!("{range:?} {:?}", fields.number("line")),
            other => format!("{other:?}"),
        };
        let place =
            Key::of_parts(&[file.as_deref().unwrap_or_default().as_bytes(), place.as_bytes()]);
        let key = Key::of_parts(&[place.bytes(), title.as_bytes(), description.as_bytes()]);
        Ok(Self {
            contents: fields.text("contents").filter(|text| !text.is_empty()),
            directory: fields.filled("directory"),
            uri: fields.filled("uri"),
            has_commands: !fields.items("commands").is_empty(),
            keys: StepKeys { key, anchor: place },
            title,
            description,
            file,
            anchor,
        })
    }
}

/// A description's opening heading serves as the title, and is then not said twice.
fn words(title: Option<String>, description: &str) -> (String, String) {
    let (first, rest) = description.split_once('\n').unwrap_or((description, ""));
    let heading = first.starts_with('#').then(|| first.trim_start_matches('#').trim());
    match (title, heading) {
        (Some(title), heading) if heading != Some(title.trim()) => (title, description.to_owned()),
        (_, Some(heading)) => (heading.to_owned(), rest.trim_start_matches('\n').to_owned()),
        _ => (String::new(), description.to_owned()),
    }
}

/// The selection, unless `line` is elsewhere: CodeTour goes to `line`, and moving a step leaves
/// its old selection behind.
fn lines(step: &Fields<'_>) -> Result<Option<Range>, String> {
    let line = step.number("line")?.filter(|line| *line > 0);
    let selection = step.object("selection").map(|fields| selection(&fields)).transpose()?;
    let touches = |range: &Range| {
        line.is_none_or(|line| {
            (range.start_line - 1..=range.end_line.saturating_add(1)).contains(&line)
        })
    };
    let single = line.map(|line| Range { start_line: line, end_line: line, ..Range::default() });
    Ok(selection.filter(touches).or(single))
}

fn selection(fields: &Fields<'_>) -> Result<Range, String> {
    let position = |name: &str| {
        let position = fields.object(name).unwrap_or_default();
        let line = position.number("line")?.filter(|line| *line > 0);
        let line = line.ok_or_else(|| format!("`selection.{name}` needs a `line` from 1"))?;
        Ok::<_, String>((line, position.number("character")?.unwrap_or(1).saturating_sub(1)))
    };
    let (from, to) = (position("start")?, position("end")?);
    let ((start_line, start_col), (end_line, end_col)) = (from.min(to), from.max(to));
    // The end is not included, so one in the first column takes in nothing of its line.
    let end_line = end_line - u32::from(end_col == 0 && end_line > start_line);
    Ok(Range { start_line, start_col, end_line, end_col })
}
