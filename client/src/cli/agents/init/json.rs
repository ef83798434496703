//! Hooks and the MCP server in JSON settings. All else in the file stays as it was written.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::file::Unchanged;
use super::launcher::HOOK;
use super::part::HookEntry;

const HOOKS: &str = "hooks";
const SERVER: &str = "debrief";
const VERSION: &str = "version";

/// A hook that an earlier release wrote is replaced. One that the user has changed is left alone.
pub(super) fn add_hooks(
    text: &str,
    is_versioned: bool,
    entries: &[HookEntry],
) -> Result<String, Unchanged> {
    let (root, settings) = parse(text)?;
    if is_versioned && settings.get(VERSION).is_none() {
        settings.insert(0, VERSION, CstInputValue::Number("1".into()));
    }
    let hooks = object(&settings, HOOKS)?;
    for HookEntry { event, value: entry, former } in entries {
        let list = hooks.array_value_or_create(event).ok_or_else(|| wrong_type(event, "a list"))?;
        let mut present = list.elements().into_iter();
        match present.find(|entry| handlers(entry).iter().any(is_ours)) {
            None => drop(list.append(input(entry))),
            Some(ours) if value(&ours.to_string()) == *former => {
                ours.as_object().map(|ours| ours.replace_with(input(entry)));
            }
            Some(_) => {}
        }
    }
    Ok(root.to_string())
}

pub(super) fn remove_hooks(text: &str) -> Result<String, Unchanged> {
    if !text.contains(HOOK) {
        return Ok(text.to_owned());
    }
    let (root, settings) = parse(text)?;
    let Some(hooks) = settings.object_value(HOOKS) else { return Ok(text.to_owned()) };
    let mut found = false;
    for event in hooks.properties() {
        let Some(list) = event.array_value() else { continue };
        if remove_ours(&list) {
            found = true;
            if is_bare(&list.to_string()) {
                event.remove();
            }
        }
    }
    Ok(if found { remove_if_empty(&root, &settings, &[HOOKS]) } else { text.to_owned() })
}

/// Null if the text is not JSON.
pub(super) fn value(text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).unwrap_or_default()
}

/// Whether the settings switch every hook off, in the way of any agent.
pub(super) fn disables_hooks(text: &str) -> bool {
    let settings = value(text);
    settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
}

/// `keys` lead to the object that holds the servers.
pub(super) fn add_server(
    text: &str,
    keys: &[String],
    server: &Value,
    former: &Value,
) -> Result<String, Unchanged> {
    let (root, settings) = parse(text)?;
    let servers = keys.iter().try_fold(settings, |outer, key| object(&outer, key))?;
    match servers.get(SERVER) {
        None => drop(servers.append(SERVER, input(server))),
        Some(present) if present.value().is_some_and(|it| value(&it.to_string()) == *former) => {
            present.set_value(input(server));
        }
        Some(present) if present.to_string().contains("debriefctl") => {}
        Some(_) => {
            return Err(Unchanged::Skipped("it has another MCP server named `debrief`".into()));
        }
    }
    Ok(root.to_string())
}

pub(super) fn remove_server(text: &str, keys: &[String]) -> Result<String, Unchanged> {
    if !text.contains("debriefctl") {
        return Ok(text.to_owned());
    }
    let (root, settings) = parse(text)?;
    let server = nested(&settings, keys).and_then(|servers| servers.get(SERVER));
    let Some(server) = server.filter(|server| server.to_string().contains("debriefctl")) else {
        return Ok(text.to_owned());
    };
    server.remove();
    Ok(remove_if_empty(&root, &settings, keys))
}

/// The root must outlive its nodes.
fn parse(text: &str) -> Result<(CstRootNode, CstObject), Unchanged> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options)
        .map_err(|cause| Unchanged::Skipped(format!("it is not valid JSON: {cause}")))?;
    let settings = root.object_value_or_create();
    Ok((root, settings.ok_or_else(|| Unchanged::Skipped("it is not a JSON object".into()))?))
}

fn object(settings: &CstObject, key: &str) -> Result<CstObject, Unchanged> {
    // Agents read the last of a repeated key, and the editor here finds the first.
    let properties = settings.properties();
    if properties.iter().filter(|found| found.decoded_name().as_deref() == Some(key)).count() > 1 {
        return Err(Unchanged::Skipped(format!("it has `{key}` twice")));
    }
    settings.object_value_or_create(key).ok_or_else(|| wrong_type(key, "an object"))
}

fn wrong_type(key: &str, expected: &str) -> Unchanged {
    Unchanged::Skipped(format!("its `{key}` is not {expected}"))
}

/// An entry is a handler, or a group of them under a matcher.
fn handlers(entry: &CstNode) -> Vec<CstNode> {
    group(entry).map_or_else(|| vec![entry.clone()], |group| group.elements())
}

fn group(entry: &CstNode) -> Option<CstArray> {
    entry.as_object()?.array_value(HOOKS)
}

fn is_ours(handler: &CstNode) -> bool {
    let command = |key| handler.as_object()?.get(key)?.value();
    ["command", "bash"].into_iter().filter_map(command).any(|text| text.to_string().contains(HOOK))
}

fn remove_ours(list: &CstArray) -> bool {
    let mut found = false;
    for entry in list.elements() {
        let all = handlers(&entry);
        let ours: Vec<CstNode> = all.iter().filter(|handler| is_ours(handler)).cloned().collect();
        found |= !ours.is_empty();
        if !ours.is_empty() && ours.len() == all.len() {
            entry.remove();
        } else {
            ours.into_iter().for_each(CstNode::remove);
        }
    }
    found
}

fn nested(settings: &CstObject, keys: &[impl AsRef<str>]) -> Option<CstObject> {
    keys.iter().try_fold(settings.clone(), |outer, key| outer.object_value(key.as_ref()))
}

/// Drops the objects along `keys` that are now empty, and the whole text if nothing of the user's
/// is in it.
fn remove_if_empty(root: &CstRootNode, settings: &CstObject, keys: &[impl AsRef<str>]) -> String {
    for (depth, key) in keys.iter().enumerate().rev() {
        let property = nested(settings, &keys[..depth]).and_then(|outer| outer.get(key.as_ref()));
        let is_empty = nested(settings, &keys[..=depth]).is_some_and(|it| is_bare(&it.to_string()));
        if let Some(property) = property.filter(|_| is_empty) {
            property.remove();
        }
    }
    let text = root.to_string();
    let packed: String = text.split_whitespace().collect();
    if matches!(&*packed, "{}" | r#"{"version":1}"#) { String::new() } else { text }
}

/// Whether a list or object holds nothing, not even a comment.
fn is_bare(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || "[]{}".contains(character))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
