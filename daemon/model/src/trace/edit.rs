//! Changing one object of a JSON file, and no other byte of it.

use std::sync::Arc;

use encoding_rs::{UTF_8, UTF_16BE};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};

use super::read::body;
use super::{Event, Span, TRACE_LIMIT, TraceFile};
use crate::error::{Error, ErrorKind, Result};
use crate::path::Root;

/// Sets string fields of the object at `span`, or removes those given as `None`.
/// With no span, the object is the whole file.
pub fn set_fields(
    file: &[u8],
    span: Option<Span>,
    changes: &[(&str, Option<&str>)],
) -> Result<Vec<u8>> {
    let bad = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::BadInput, format!("cannot edit the JSON: {cause}"))
    };
    let text = body(file).0;
    let span = span.unwrap_or(0..text.len());
    let old = str::from_utf8(&text[span.clone()]).map_err(|cause| bad(&cause))?;
    let root = CstRootNode::parse(old, &ParseOptions::default()).map_err(|cause| bad(&cause))?;
    let object = root.object_value().ok_or_else(|| bad(&"it is not an object"))?;
    let mut added = Vec::new();
    for (name, value) in changes {
        // Of fields that share a name, the last is the one that is read.
        let named = |field: &jsonc_parser::cst::CstObjectProp| {
            field.name().and_then(|own| own.decoded_value().ok()).as_deref() == Some(name)
        };
        let mut existing: Vec<_> = object.properties().into_iter().filter(named).collect();
        match (value, existing.last()) {
            (Some(value), Some(field)) => {
                field.set_value(CstInputValue::String((*value).to_owned()))
            }
            (Some(value), None) => added.push((*name, *value)),
            (None, _) => existing.drain(..).for_each(|field| field.remove()),
        }
    }
    let new = if old.trim().contains('\n') {
        added.into_iter().for_each(|(name, value)| {
            drop(object.append(name, CstInputValue::String(value.to_owned())))
        });
        root.to_string()
    } else {
        append_on_one_line(root.to_string(), object.properties().is_empty(), &added)
    };
    Ok(splice(file, span, &new))
}

/// The library would spread the object over several lines, which a JSONL reader cannot take.
fn append_on_one_line(mut object: String, is_empty: bool, added: &[(&str, &str)]) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let fields = added.iter().enumerate().map(|(position, (name, value))| {
        format!(
            "{}{}:{}",
            if is_empty && position == 0 { "" } else { "," },
            quoted(name),
            quoted(value)
        )
    });
    let end = object.rfind('}').map_or(0, |brace| object[..brace].trim_end().len());
    object.insert_str(end, &fields.collect::<String>());
    object
}

/// Replaces `span` of the file's body, in the file's own encoding.
pub fn splice(file: &[u8], span: Span, replacement: &str) -> Vec<u8> {
    let (text, encoding, bom) = body(file);
    if encoding == UTF_8 {
        return [bom, &text[..span.start], replacement.as_bytes(), &text[span.end..]].concat();
    }
    let offset = |end: usize| {
        (bom.len() + 2 * String::from_utf8_lossy(&text[..end]).encode_utf16().count())
            .min(file.len())
    };
    let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    let encoded: Vec<u8> = replacement.encode_utf16().flat_map(unit).collect();
    [&file[..offset(span.start)], &encoded, &file[offset(span.end)..]].concat()
}

/// An object's span with its comma, if it is in an array, and with its lines if it has them alone.
fn with_separators(text: &[u8], span: Span) -> Span {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    if let Some(rest) = after.trim_ascii_start().strip_prefix(b",") {
        return span.start..text.len() - rest.trim_ascii_start().len();
    }
    if let Some(rest) = before.trim_ascii_end().strip_suffix(b",") {
        return rest.len()..span.end;
    }
    let start = memchr::memrchr(b'\n', before).map_or(0, |ending| ending + 1);
    let end = memchr::memchr(b'\n', after).map_or(text.len(), |ending| span.end + ending + 1);
    let is_blank = |part: Span| text[part].trim_ascii().is_empty();
    if is_blank(start..span.start) && is_blank(span.end..end) { start..end } else { span }
}

/// The line ending that the file uses.
pub fn line_ending(file: &[u8]) -> &'static str {
    if memchr::memmem::find(&body(file).0, b"\r\n").is_some() { "\r\n" } else { "\n" }
}

impl TraceFile {
    /// The file with an event's comment set, or removed.
    pub fn commented(&self, event: &Event, text: Option<&str>) -> Result<Vec<u8>> {
        set_fields(&self.bytes, Some(event.span.clone()), &[("comment", text)])
    }

    /// The file with another event in the place of `old`, or with none there.
    pub fn revised(&self, root: Root<'_>, old: &Event, new: Option<&str>) -> Result<Self> {
        let span = match new {
            Some(_) => old.span.clone(),
            None => with_separators(&body(&self.bytes).0, old.span.clone()),
        };
        let file = Self::parse(splice(&self.bytes, span, new.unwrap_or_default()), root, None)?;
        if file.events.len() + usize::from(new.is_none()) != self.events.len() {
            return Err(Error::new(ErrorKind::BadInput, "that would change how other lines are read")
                .hint("Fix the lines that `debriefctl check` lists first."));
        }
        Ok(file)
    }

    /// The bytes that append an event on a line of its own, and the event as it will then be read.
    pub fn extended(&self, root: Root<'_>, event: &str) -> Result<(Vec<u8>, Arc<Event>)> {
        let (text, ending) = (body(&self.bytes).0, line_ending(&self.bytes));
        let lead = if text.is_empty() || text.ends_with(b"\n") { "" } else { ending };
        let whole = splice(&self.bytes, text.len()..text.len(), &format!("{lead}{event}{ending}"));
        if whole.len() as u64 > TRACE_LIMIT {
            return Err(Error::new(
                ErrorKind::TooLarge,
                "the trace would be past the limit of 64 MiB",
            ));
        }
        let mut file = Self::parse(whole, root, Some(self))?;
        let added = file.events.pop().filter(|last| last.span.start >= text.len());
        let added = added.filter(|_| file.bytes.starts_with(&self.bytes)).ok_or_else(|| {
            Error::new(ErrorKind::BadInput, "the trace ends in the middle of an event")
                .hint("Finish or delete its last line.")
        })?;
        Ok((file.bytes.split_off(self.bytes.len()), added))
    }
}
